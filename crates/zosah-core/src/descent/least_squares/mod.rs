//! Least squares from residual vectors: a trust-region method on one surrogate of all residuals.

pub mod cases;
pub mod fit;
pub mod method;
pub mod misfit;
pub mod model;
pub mod opening;
pub mod outlook;
pub mod probes;
pub mod rest;
pub mod slopes;
pub mod steps;
pub mod trials;

pub use self::method::LeastSquares;
