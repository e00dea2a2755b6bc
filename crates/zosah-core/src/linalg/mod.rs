//! Dense linear algebra, and the quadratic program behind every constrained step.

pub mod arrow;
pub mod basis;
pub mod dense;
pub mod order;
pub mod qp;
pub mod root;
pub mod spectrum;
pub mod vecchia;

pub use self::{
    basis::Basis,
    dense::column_norms,
    qp::{Qp, QpSolution, Range},
    root::{Power, Root},
    spectrum::{Spectrum, fit_each},
    vecchia::Vecchia,
};
