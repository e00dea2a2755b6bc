//! From a model to the next iterate.

pub mod boundary;
pub mod line_search;
pub mod newton;
pub mod thresholds;
pub mod trials;
pub mod trust_region;
