//! A fit of more variables than a Jacobian could be paid for, in the leading modes of their priors.
//!
//! It minimises Φ = ‖r‖² + ‖z‖². Each round runs a few Gauss-Newton trials, and probes around the
//! boldest in the directions where the slopes are least known.

mod bounds;
mod linearisation;
mod method;
mod plan;
mod relevance;
mod runs;

pub use self::method::{Subspace, suits_modes};
