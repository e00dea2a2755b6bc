//! The choice of a method, and strategies that run several searches as one.

pub mod choice;
pub mod discrete;
pub mod multistart;
