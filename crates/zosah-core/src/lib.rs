//! The mathematics of zosah, and the words that its crates share.
//!
//! Nothing here reads a clock, opens a file or calls an objective.

mod outcome;
mod point;
mod settings;
mod variable;

pub use outcome::{Cause, EvalId, Failure, Outcome};
pub use point::{Expander, Point, PointKey};
pub use settings::{Adaptive, Classic, Method, Planes, Settings};
pub use variable::{Rounding, Variable};
