//! What the evaluations so far add up to.

use zosah_cache::{Evaluation, Simulation};
use zosah_core::Failure;

#[derive(Debug, Default)]
pub(crate) struct Counters {
    /// With cases, these two count simulations.
    pub evaluations: u64,
    pub failures: u64,
    pub points: u64,
    pub failed_points: u64,
    pub rounds: u64,
    pub steps: u64,
    pub cache_hits: u64,
    /// The evaluations that a search went on without, and those that were ended.
    pub late: u64,
    pub abandoned: u64,
    pub last_failure: Option<Failure>,
    /// How many simulations the latest round has, or 0 once its batch is over.
    in_round: usize,
}

impl Counters {
    /// The round of the next simulation to end.
    pub fn next_round(&self, width: usize) -> u64 {
        self.rounds + u64::from(self.in_round == 0 || self.in_round >= width)
    }

    pub(super) fn end_batch(&mut self) {
        self.in_round = 0;
    }

    pub(super) fn count(&mut self, evaluation: &Evaluation, has_cases: bool) {
        self.points += 1;
        self.evaluations += u64::from(!has_cases);
        self.rounds = self.rounds.max(evaluation.round);
        self.steps = self.steps.max(evaluation.step);
        if let Some(failure) = evaluation.outcome.failure() {
            // A case that has failed was counted, but not outputs that have no score.
            self.count_failure(failure, !has_cases || !evaluation.simulations.is_empty());
        }
    }

    pub(super) fn count_failure(&mut self, failure: &Failure, is_new: bool) {
        self.failed_points += 1;
        self.failures += u64::from(is_new);
        self.last_failure = Some(failure.clone());
    }

    pub(super) fn count_simulation(&mut self, simulation: &Simulation) {
        self.evaluations += 1;
        self.failures += u64::from(simulation.outcome.failure().is_some());
        self.in_round = if simulation.round > self.rounds { 1 } else { self.in_round + 1 };
        self.rounds = self.rounds.max(simulation.round);
    }
}
