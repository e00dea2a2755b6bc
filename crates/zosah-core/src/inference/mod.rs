//! TODO

pub mod covariance;
