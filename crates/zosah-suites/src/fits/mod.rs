//! The suites for the least-squares method, which is shown residuals.

mod models;

use crate::{
    problem::{Flaw, Problem},
    suite::Suite,
};

/// Simulations that are fitted to noisy measurements. Every suite of sums of squares serves as a
/// suite of fits too.
pub const FIT_SUITES: [Suite; 2] =
    [("data", || models::fits().map(|(problem, _)| problem).collect()), ("digits", printed)];

fn printed() -> Vec<Problem> {
    let print = |(mut problem, measured): (Problem, Vec<f64>)| {
        problem.flaw = Flaw::Summed(measured);
        problem
    };
    models::fits().map(print).collect()
}
