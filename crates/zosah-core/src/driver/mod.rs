//! The one loop behind every goal: descend, check, and go on from what the check has found.

pub mod outer_loop;
pub mod profile;
pub mod relief;
pub mod strikes;

pub use self::outer_loop::{add_errors, minimize, solution_for};
