//! Least squares over cases that have variables of their own. Each case has a surrogate in the few
//! variables that it sees, so one point probes all cases at once.
//!
//! `steps` is the loop, and `evidence` measures what its check needs.

mod errors;
mod evidence;
mod method;
mod models;
mod probes;
mod steps;
mod structure;

pub use self::{
    errors::{dense_jacobian, errors_alone},
    method::ByCase,
    probes::first_points,
    steps::Steps,
    structure::Structure,
};
