//! Which gains matter near a surrogate's optimum, and what a run that ends there may claim.

use super::good::GOOD_SHARE;
use crate::{
    Reason,
    noise::{RESOLVED, SIGNIFICANCE},
    search::{Oracle, RETRIES},
};

/// A run that leaves more than this share of |f| has stalled.
pub const MOST_LEFT: f64 = 0.1;
/// After so many gradients' worth of evaluations that gain nothing, a smooth descent is stuck and a
/// rough one grows less demanding.
pub const PATIENCE: f64 = 6.0;
/// The longest shell, in the sizes. Without noise or `good_to`, a bowl is far smaller.
pub const WIDEST_SHELL: f64 = 0.5;
const WIDEST_BOWL: f64 = 0.1;
/// A last step rides in a spare slot if it gains this share of a negligible gain.
pub const WORTH_A_SLOT: f64 = 1e-3;
/// What is left counts the noise this many times, since a mesh's offset may last.
const NOISE_LEFT: f64 = 1.5;

#[derive(Clone, Copy, Default)]
pub struct Precision {
    /// The gain that would not matter without noise, and what the noise is worth.
    pub fine: f64,
    pub sigma: f64,
    /// Whether that is so heavy that no minimum can be shown, and the gradients that have gained nothing.
    pub is_rough: bool,
    pub idle: f64,
    /// Whether it is so much of f that nothing can be called good.
    pub is_swamped: bool,
}

impl Precision {
    /// At the value `f`, whose noise `is_heavy` beside the outputs. If it is much of f too, as near a
    /// zero, nothing can be called good, and only a bowl will do.
    pub fn new(oracle: &Oracle, f: f64, fine: f64, sigma: f64, is_heavy: bool) -> Self {
        let fine = fine.max(GOOD_SHARE * oracle.margin(f)).max(1e-100);
        let is_swamped = sigma > fine && NOISE_LEFT * sigma >= most_left(oracle, f);
        Self {
            fine,
            sigma,
            is_rough: is_heavy && sigma > fine && !is_swamped,
            idle: 0.0,
            is_swamped,
        }
    }

    pub fn is_noisy(self) -> bool {
        self.sigma > self.fine
    }

    /// The gain that does not matter.
    pub fn negligible(self) -> f64 {
        self.fine.max(self.sigma)
            * if self.is_rough { (self.idle / PATIENCE).max(1.0).powi(2) } else { 1.0 }
    }

    /// Whether a rough run has gained nothing for so long that it ends with what it has.
    pub fn is_spent(self) -> bool {
        self.is_rough && self.idle > RETRIES as f64 * PATIENCE
    }

    /// That of the shell on which to look for a gain. A bowl must stand well clear of the noise.
    pub fn level(self) -> f64 {
        (SIGNIFICANCE * self.negligible()).max(if self.is_rough {
            0.0
        } else {
            RESOLVED * self.sigma
        })
    }

    pub fn cap(self, oracle: &Oracle) -> f64 {
        if self.is_noisy() || oracle.settings.good_to.is_some() {
            WIDEST_SHELL
        } else {
            WIDEST_BOWL
        }
    }

    /// The end at the value `f`, from which the model sees this `gain` and may hide the `doubt`.
    pub fn reason(self, oracle: &Oracle, f: f64, gain: f64, doubt: f64) -> Reason {
        let (gain, sigma, margin) = (gain.abs(), self.sigma, oracle.margin(f));
        let is_blurred = self.is_rough || self.is_noisy() && doubt > 2.0 * sigma;
        match (gain + doubt + NOISE_LEFT * sigma, self.negligible()) {
            (left, _) if is_blurred && left <= most_left(oracle, f) => {
                Reason::Rough { left, sigma }
            }
            _ if is_blurred => Reason::Noise { sigma, limit: most_left(oracle, f) },
            (left, limit) if limit < 1.01 * GOOD_SHARE * margin => {
                Reason::Good { left, limit: margin }
            }
            (_, limit) if self.is_noisy() => Reason::SmallGain { gain, limit },
            (_, limit) => Reason::Bowl { gain, limit },
        }
    }
}

/// The most that a good point with the value `f` may leave.
pub fn most_left(oracle: &Oracle, f: f64) -> f64 {
    (MOST_LEFT * f.abs()).max(oracle.margin(f))
}
