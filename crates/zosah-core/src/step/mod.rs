//! From a model to the next iterate.

pub mod branching;
pub mod dual_qp;
pub mod gauss_newton;
pub mod hidden_constraint;
pub mod line_search;
pub mod newton;
pub mod qp;
pub mod sqp;
pub mod subproblem;
pub mod trust_region;
pub mod watchdog;
