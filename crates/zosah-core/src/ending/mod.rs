//! When to stop. `converged` is said only of a point that has passed an audit.

mod audit;
mod curvature;
mod smoothness;
mod verdicts;
mod walk;

use crate::run::Run;
pub use audit::{Finding, audit};
pub use curvature::is_within_reach;
pub use verdicts::{Doubt, unbounded};

/// The run has stalled when this many audits in a row had no real gain before them.
const STRIKES: usize = 3;
/// A gain below this share of all that was gained does not clear the strikes.
const REAL_GAIN: f64 = 1e-8;

pub fn least_real_gain(run: &Run) -> f64 {
    let f = run.lowest_value();
    (REAL_GAIN.max(run.tolerance) * (run.first - f)).max(run.noise.nothing(f))
}

/// Counts the audits that found no minimum since the last real gain.
#[derive(Default)]
pub struct Strikes {
    /// In halves, for an audit that found a lower point counts as half.
    halves: usize,
    mark: Option<f64>,
}

impl Strikes {
    /// Whether this doubt is the last that the run may have.
    pub fn after_doubt(&mut self, run: &Run) -> bool {
        self.add(run, 2) || !run.varied
    }

    /// Whether this lower point is the last that the run may follow.
    pub fn after_gain(&mut self, run: &Run) -> bool {
        self.add(run, 1)
    }

    fn add(&mut self, run: &Run, halves: usize) -> bool {
        if self.mark.is_none_or(|mark| mark - run.lowest_value() > least_real_gain(run)) {
            (self.halves, self.mark) = (0, Some(run.lowest_value()));
        }
        self.halves += halves;
        self.halves >= 2 * STRIKES
    }
}
