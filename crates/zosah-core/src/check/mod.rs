//! When to stop. `converged` is said only of a point that has passed the check of a minimum.

pub mod doubt;
pub mod finding;
pub mod good;
pub mod inspection;
pub mod irregular;
pub mod jump;
pub mod lanczos;
pub mod minimum;
pub mod passes;
pub mod poll;
pub mod random_poll;
pub mod regular;
pub mod smoothness;
pub mod unbounded;
pub mod valley;
pub mod zero;
