//! Dense linear algebra, and the quadratic program behind every constrained step.

pub mod arrow;
pub mod dense;
pub mod qp;
pub mod spectrum;

pub use self::{
    dense::{Basis, column_norms},
    qp::{Qp, QpSolution, Range},
    spectrum::{Spectrum, fit_each},
};
