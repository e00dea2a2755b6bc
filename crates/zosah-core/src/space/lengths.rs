//! The lengths that probes, steps and checks agree on, as shares of the variables' sizes.

/// A fit's or a chart's derivatives speak for points this near.
pub const NEARBY: f64 = 0.02;
/// The poll's first and longest stride.
pub const FIRST_STRIDE: f64 = 0.01;
pub const LAST_STRIDE: f64 = 1e4;
/// The longest stride of a difference table.
pub const MAX_TABLE_STRIDE: f64 = 1e-3;
/// A check's first stencil spans this much at least, which clears the round-off of a sum of squares near zero.
pub const FIRST_CHECK_SHARE: f64 = 1e-7;
/// Where f is no parabola, a step must be this many times the default tolerance to count as none.
pub const FINER: f64 = 1e-4;
/// The factor by which a length must be wrong to be taken again, and by which blind probes grow.
pub const MISJUDGED: f64 = 30.0;
