//! Integer and catalogue variables. Neighbouring values give the slopes of the design method's models,
//! and the models choose which designs to try.

mod candidates;
mod interpolation;
mod polish;
pub mod walk;
