//! Designs: limits on outputs, and objectives with kinks. Each step goes to the solution of a program
//! on quadratic models of all outputs.

pub mod blur;
pub mod check;
pub mod curvature;
pub mod descent;
pub mod differences;
pub mod model;
pub mod opening;
pub mod poll;
pub mod power_law;
pub mod progress;
pub mod projection;
pub mod reduced;
pub mod restarts;
pub mod restoration;
pub mod secant;
pub mod sizes;
pub mod smoothness;
pub mod state;
pub mod stencil;
pub mod step;
pub mod study;
pub mod subproblem;
pub mod tangent;
pub mod trials;
pub mod uncertainty;
pub mod walls;
