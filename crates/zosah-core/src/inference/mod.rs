//! How well the data fix a fit's parameters and its predictions.
//!
//! | File | Holds |
//! |---|---|
//! | `scatter` | the variance of the residuals, as they show it themselves |
//! | `linear`, `covariance` | the ellipsoid of one standard error, and what it says of each variable |
//! | `errors` | the probes for that at the end of a search |
//! | `ledger`, `afterwards` | the points that a run has paid for, and what they tell without any more |
//! | `profile` | the ends of profile intervals |
//! | `modal` | the errors of a fit in the prior's modes |
//! | `draws` | draws from the posterior, checked and corrected by real runs |
//! | `effects` | what each variable does to each output, over a sample and near a point |

mod afterwards;
mod covariance;
mod draws;
pub mod effects;
mod errors;
mod ledger;
mod linear;
mod modal;
mod profile;
mod scatter;

pub use self::{
    draws::Draws, errors::standard_errors, ledger::Ledger, linear::Ellipsoid,
    scatter::error_of_mean,
};
