//! Limits on outputs, and objectives with kinks. Each step goes to the solution of a program on
//! quadratic models of all outputs.

pub mod active_set;
pub mod curvature;
pub mod differences;
pub mod headway;
pub mod method;
pub mod model;
pub mod opening;
pub mod outputs;
pub mod power_law;
pub mod projection;
pub mod restoration;
pub mod secant;
pub mod state;
pub mod stencil;
pub mod step;
pub mod steps;
pub mod subproblem;
pub mod tangent;
pub mod trials;
pub mod walls;

pub use self::{
    method::Sqp,
    model::KEPT_NUMBERS,
    opening::{first_state, remeasure},
    outputs::{finds_other_noise, short_stride},
    state::State,
    step::QPS,
    subproblem::{Linear, Multipliers, Subproblem},
    trials::RADIUS_GROWTH,
};
