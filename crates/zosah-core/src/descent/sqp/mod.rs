//! Limits on outputs, and objectives with kinks. Each step goes to the solution of a program on
//! quadratic models of all outputs.

pub mod active_set;
pub mod differences;
pub mod fitting;
pub mod headway;
pub mod method;
pub mod model;
pub mod opening;
pub mod outputs;
pub mod plan;
pub mod projection;
pub mod restoration;
pub mod result;
pub mod secant;
pub mod state;
pub mod step;
pub mod steps;
pub mod subproblem;
pub mod trials;
pub mod wall;

pub use self::{
    headway::PATIENCE,
    method::Sqp,
    opening::{first_state, probe_axes},
    outputs::{finds_other_noise, short_stride},
    state::{State, sizes_at},
    step::QPS,
    subproblem::{Linear, Multipliers, Subproblem},
    trials::{PROBE_LEVEL, RADIUS_GROWTH},
};
