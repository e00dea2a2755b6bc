//! How many draws pass.

use crate::LimitState;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// The shares of a [`Sample`](crate::Sample) that pass. A point without a value passes nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Yield {
    /// Those that meet every limit.
    pub passed: Share,
    /// How many simulations of points failed.
    pub failed: usize,
    /// How many draws break a limit on parameters alone.
    pub unsimulated: usize,
    /// Each limited number as it was at the first point with a value, and the share that meets its limit.
    pub limits: Vec<(LimitState, Share)>,
}

/// So many points out of so many.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Share {
    /// How many pass.
    pub count: usize,
    /// How many there are.
    pub of: usize,
    /// Their ratio, or NaN if there are none.
    pub share: f64,
    /// Wilson's 95% interval of the true share, if the points are independent draws.
    pub interval: [f64; 2],
}

impl Share {
    pub(super) fn new(count: usize, of: usize) -> Self {
        let n = of as f64;
        // The upper end is the lower one of those that do not pass, so that 0 and 1 are exact.
        let lower = |k: f64| {
            let root = (Z * Z / 4.0 + k * (n - k) / n.max(1.0)).sqrt();
            k * k / n.max(1.0) / (k + Z * Z / 2.0 + Z * root)
        };
        let k = count as f64;
        Self { count, of, share: k / n, interval: [lower(k), 1.0 - lower(n - k)] }
    }
}
