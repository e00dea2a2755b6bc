//! TODO

pub mod dense;
pub mod pivoting;
pub mod qp;
pub mod spectrum;
