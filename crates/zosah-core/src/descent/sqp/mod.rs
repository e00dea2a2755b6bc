//! Limits on outputs, and objectives with kinks. Each step goes to the solution of a program on
//! one surrogate of all outputs.
//!
//! `steps` is the loop. It makes a `plan`, asks at `rest` what the model can show, and sends a `round` of
//! `trials` and `probes`, after which `fitting` brings the model up to date.

pub mod active_set;
pub mod bundle;
pub mod differences;
pub mod fitting;
pub mod headway;
pub mod kinks;
pub mod margins;
pub mod method;
pub mod model;
pub mod opening;
pub mod outputs;
pub mod pace;
pub mod plan;
pub mod probes;
pub mod projection;
pub mod rest;
pub mod restoration;
pub mod round;
pub mod secant;
pub mod state;
pub mod step;
pub mod steps;
pub mod subproblem;
pub mod trials;
pub mod wall;

pub use self::{
    method::Sqp,
    opening::{first_state, probe_axes},
    outputs::{finds_other_noise, short_stride},
    state::{State, sizes_at},
    step::QPS,
    subproblem::{Linearisation, Multipliers, Subproblem},
};
