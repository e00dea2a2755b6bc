//! The methods. Each is a short loop over the parts in the other folders.

pub mod classic;
pub mod least_squares;
pub mod quasi_newton;
pub mod sqp;
