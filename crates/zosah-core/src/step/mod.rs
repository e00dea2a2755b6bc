//! From a model to the next iterate.

pub mod boundary;
pub mod line_search;
pub mod newton;
pub mod radius;
pub mod thresholds;
pub mod trials;
pub mod trust_region;

pub use self::{
    boundary::find_hidden_constraint,
    line_search::{DELIVERED, LineSearch, MAX_STEP, VANISHING},
    newton::{cauchy_line, step_within},
    radius::{FAIR_RATIO, GOOD_RATIO, is_cramped, next_radius, probes_owed},
    thresholds::{Thresholds, UNCERTAIN, UNKEPT},
    trials::{LINE_ROUNDS, search_line, try_lengths},
    trust_region::{Quadratic, TrustRegion},
};
