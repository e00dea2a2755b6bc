//! Designs: limits on outputs, and objectives with kinks. Each step goes to the solution of a program
//! on quadratic models of all outputs.

mod blur;
mod check;
mod curvature;
pub mod descent;
mod differences;
mod landing;
pub mod opening;
mod poll;
mod progress;
mod reduced;
pub mod restarts;
pub mod restoration;
mod secant;
pub mod sizes;
pub mod smoothness;
pub mod state;
mod stencil;
pub mod study;
mod tangent;
mod trials;
mod uncertainty;
mod walls;
