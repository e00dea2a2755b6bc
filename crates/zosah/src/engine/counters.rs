//! What the evaluations so far add up to.

use zosah_cache::Evaluation;
use zosah_core::Failure;

#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub evaluations: u64,
    pub failures: u64,
    pub rounds: u64,
    pub steps: u64,
    pub cache_hits: u64,
    /// The evaluations that a search went on without, and those that were ended.
    pub late: u64,
    pub abandoned: u64,
    pub last_failure: Option<Failure>,
}

impl Counters {
    pub(super) fn count(&mut self, evaluation: &Evaluation) {
        self.evaluations += 1;
        self.rounds = self.rounds.max(evaluation.round);
        self.steps = self.steps.max(evaluation.step);
        if let Some(failure) = evaluation.outcome.failure() {
            self.failures += 1;
            self.last_failure = Some(failure.clone());
        }
    }
}
