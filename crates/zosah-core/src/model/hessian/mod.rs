//! TODO

pub mod approximation;
pub mod direction;
pub mod factor;
pub mod lbfgs;
