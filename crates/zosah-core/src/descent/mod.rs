//! The ways down. Each ends by handing a candidate to the check.

pub mod classic;
pub mod least_squares;
pub mod method;
pub mod quasi_newton;
pub mod sqp;
pub mod subspace;

pub use self::method::{Descent, RESTART_RADIUS};
