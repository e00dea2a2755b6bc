//! Ends a search whose checks keep failing with no real gain between them.

use crate::{
    Solution,
    check::{doubt::Doubt, finding::Finding},
    search::oracle::Oracle,
    tuning,
};

#[derive(Default)]
pub struct FailedChecks {
    /// In halves, for a check that found a lower point counts as half.
    halves: usize,
    /// The lowest value at the last real gain.
    mark: Option<f64>,
}

impl FailedChecks {
    /// Counts `finding`, and gives the solution if it is a minimum or one failure too many.
    pub fn solution_after(&mut self, oracle: &Oracle, finding: &Finding) -> Option<Solution> {
        let stalled = |doubt: &Doubt| oracle.solution(doubt.reason(oracle));
        match finding {
            Finding::Success(solution) => Some(solution.clone()),
            Finding::TooSoon => None,
            Finding::Doubt(jump @ Doubt::Jump(_)) => Some(stalled(jump)),
            Finding::Doubt(doubt) => {
                (self.add(oracle, 2) || !oracle.varied).then(|| stalled(doubt))
            }
            Finding::Lower(_) | Finding::Elsewhere(_) => {
                self.add(oracle, 1).then(|| stalled(&Doubt::Crawl))
            }
        }
    }

    fn add(&mut self, oracle: &Oracle, halves: usize) -> bool {
        let f = oracle.lowest_value();
        if self.mark.is_none_or(|mark| mark - f > oracle.thresholds().least_real_gain(f)) {
            (self.halves, self.mark) = (0, Some(f));
        }
        self.halves += halves;
        self.halves >= 2 * tuning::FAILED_CHECKS
    }
}
