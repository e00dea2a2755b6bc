//! The quasi-Newton Hessian: factored BFGS, and L-BFGS for very many variables.

pub mod approximation;
pub mod direction;
pub mod factor;
pub mod lbfgs;

pub use self::{
    approximation::Hessian,
    direction::Direction,
    factor::{Factor, MAX_GROWTH, SelfScaling},
    lbfgs::MEMORY,
};
