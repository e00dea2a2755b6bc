//! Least squares over cases that have variables of their own. Each case has a surrogate in the few
//! variables that it sees, so one point probes all cases at once.
//!
//! `steps` is the loop, and `evidence` its check. What that cannot settle goes to the dense method.

mod evidence;
mod method;
mod models;
mod probes;
mod steps;
mod structure;

pub use self::{method::fit_by_case, structure::Structure};
