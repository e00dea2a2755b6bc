//! What follows a fit: its errors, and the search for its profile intervals.

use zosah_cache::{Evaluation, Given, Launch, Record};
use zosah_core::{Numbers, Score, Uncertainty, Verdict};

use super::{best::Best, search::SearchTask, state::Engine};

impl Engine {
    /// Enters a scored record that has this `row` in the ledger.
    pub(super) fn enter(&mut self, record: &Record, row: &Numbers) {
        let (point, outcome) = match record {
            Record::Evaluation(done)
                if done.purpose.is_replicate() || done.purpose == zosah_cache::Purpose::Draw =>
            {
                return;
            }
            Record::Evaluation(Evaluation { point, outcome, .. })
            | Record::Given(Given { point, outcome, .. }) => (point, outcome),
            _ => return,
        };
        if let Some((ledger, value)) = self.ledger.as_mut().zip(outcome.value()) {
            ledger.enter(point, value, row.clone().into());
        }
    }

    /// What the goal makes of a `result`.
    pub fn score_of(&self, result: &Best) -> Option<Score> {
        (!result.outputs.is_empty())
            .then(|| self.problem.score(&result.point, &result.outputs).ok())?
    }

    /// What is known at a fit's `result`. It is rough unless the search has ended and measured it.
    pub fn uncertainty(&self, result: &Best) -> Option<Uncertainty> {
        self.problem.goal.settle(&result.outputs);
        let measured = self.solution().and_then(|solution| solution.uncertainty.as_deref());
        // A fit by cases may have no more than its standard errors.
        if let Some(mut alone) = measured.filter(|known| known.covariance.is_empty()).cloned() {
            alone.prediction_errors = vec![None; self.score_of(result)?.predictions.len()];
            return Some(alone);
        }
        let ledger = self.ledger.as_ref();
        let known = ledger
            .and_then(|ledger| ledger.conclude(&result.point, &self.score_of(result)?, measured));
        let mut known = known.or_else(|| measured.cloned())?;
        known.intervals = known.intervals.or_else(|| self.search.as_ref()?.intervals());
        Some(known)
    }

    /// The launch of the intervals, if they are wanted and the `search` has ended without them.
    pub(super) fn intervals_due(&self, search: &SearchTask) -> Option<Launch> {
        let solution = search.solution.as_ref()?;
        matches!(solution.reason.verdict(), Verdict::Converged | Verdict::Good | Verdict::Stalled)
            .then_some(())?;
        let is_due =
            solution.intervals().is_none() && !search.has_profiled && self.ledger.is_some();
        let intervals = Some(self.problem.intervals.filter(|_| is_due)?);
        Some(Launch { width: self.width, start: solution.x.to_vec(), intervals })
    }

    /// Sets out from the ended search. Intervals at another level than this run's are not followed,
    /// and their points only enter the memo.
    pub(super) fn launch_intervals(&mut self, launch: &Launch, level: f64) {
        self.leave_intervals();
        let is_wanted = self.problem.intervals == Some(level);
        let method = self.solution().zip(self.ledger.as_ref()).filter(|_| is_wanted).and_then(
            |(solution, ledger)| {
                let known = self.uncertainty(self.incumbent.best()?)?;
                ledger.intervals(solution, known, level, self.problem.points_in(launch.width))
            },
        );
        let Self { search: Some(search), table, counters, .. } = self else { return };
        if search.solution.is_none() {
            return self.retire();
        }
        counters.end_batch();
        search.profile(method, launch.width, table, counters);
        search.has_profiled = is_wanted;
    }

    /// Drops any search for intervals, and says whether there is a fit that had one.
    pub(super) fn leave_intervals(&mut self) -> bool {
        let has_fit = self.search.as_mut().is_some_and(SearchTask::leave_profile);
        if has_fit {
            self.clear_done();
            self.table.clear_late();
        }
        has_fit
    }
}
