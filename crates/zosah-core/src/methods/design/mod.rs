//! Designs: limits on outputs, objectives with kinks, and discrete variables. Each step goes to the
//! solution of a program on quadratic models of all outputs.

mod check;
mod descent;
mod differences;
mod opening;
mod reduced;
pub mod restarts;
mod restoration;
mod secant;
mod smoothness;
mod state;
mod stencil;
mod study;
