//! The one loop behind every goal: descend, check, and go on from what the check has found.

pub mod by_case;
pub mod outer_loop;
pub mod profile;
pub mod relief;
pub mod scheduler;
pub mod strikes;

pub use self::{
    by_case::fit_by_case,
    outer_loop::{minimize, solution_for},
};
