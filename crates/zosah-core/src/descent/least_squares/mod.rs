//! Least squares from residual vectors: a trust-region method on one surrogate of all residuals,
//! whose minima are checked with a fresh Jacobian.

pub mod check;
pub mod curvature;
pub mod descent;
pub mod fit;
pub mod misfit;
pub mod model;
pub mod opening;
pub mod poll;
pub mod probes;
pub mod progress;
pub mod restarts;
pub mod thresholds;
pub mod trials;
