//! Models of f and of residuals. They ask for no values.

pub mod archive;
pub mod hessian;
pub mod process;
pub mod quadratic;
pub mod residuals;

pub use self::{
    archive::{ARCHIVED_NUMBERS, Archive, MODEL_POINTS},
    process::{Kernel, Surrogate},
    quadratic::{Depth, Maturity, Model},
    residuals::{Weights, residual_variance},
};
