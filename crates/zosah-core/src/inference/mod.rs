//! How well the data fix a fit's parameters.

pub mod covariance;
pub mod errors;

pub use self::errors::standard_errors;
