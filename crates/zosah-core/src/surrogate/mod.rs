//! One model of all of an objective's outputs, fitted to the points near the iterate. It knows
//! nothing of what the outputs mean.

pub mod archive;
pub mod power_law;
pub mod process;
pub mod quadratic;
