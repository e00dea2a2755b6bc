//! TODO

pub mod archive;
pub mod hessian;
pub mod process;
pub mod quadratic;
pub mod weights;
