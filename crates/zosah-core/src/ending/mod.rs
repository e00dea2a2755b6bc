//! When to stop. `converged` is said only of a point that has passed an audit.

mod audit;
mod curvature;
mod smoothness;
mod verdicts;
mod walk;

use crate::{Ending, run::Run};
pub use audit::{Finding, audit};
pub use curvature::is_within_reach;
use verdicts::Doubt;
pub use verdicts::unbounded;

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
    /// Counts `finding`, and gives the ending if it is a minimum or the last strike.
    pub fn ending_after(&mut self, run: &Run, finding: &Finding) -> Option<Ending> {
        match finding {
            Finding::Minimum(ending) => Some(ending.clone()),
            Finding::Doubt(doubt) => (self.add(run, 2) || !run.varied).then(|| doubt.ending(run)),
            Finding::Lower(_) | Finding::Elsewhere(_) => {
                self.add(run, 1).then(|| Doubt::Crawl.ending(run))
            }
        }
    }

    fn add(&mut self, run: &Run, halves: usize) -> bool {
        if self.mark.is_none_or(|mark| mark - run.lowest_value() > least_real_gain(run)) {
            (self.halves, self.mark) = (0, Some(run.lowest_value()));
        }
        self.halves += halves;
        self.halves >= 2 * STRIKES
    }
}
