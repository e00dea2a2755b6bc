//! The methods. Each is a short loop over the parts in the other folders.

pub mod adaptive;
pub mod classic;
pub mod design;
pub mod discrete;
pub mod least_squares;
