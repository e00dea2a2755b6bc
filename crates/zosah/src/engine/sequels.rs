//! What follows a fit: its errors, and the searches for its profile intervals and its draws.

use zosah_cache::{Evaluation, Given, Launch, Purpose, Record};
use zosah_core::{Draws, Numbers, Posterior, Reason, Score, Search, Uncertainty, Verdict};

use super::{best::Best, search::SearchTask, state::Engine};
use crate::problem::Problem;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sequel {
    Intervals,
    Draws,
}

/// What the journal has launched after a fit.
#[derive(Default)]
pub(super) struct Sequels {
    pub running: Option<(Sequel, Search)>,
    /// Those that this run wants, and that have begun or were found to be impossible.
    pub begun: Vec<Sequel>,
    /// Whether the intervals have met a better fit.
    pub is_beaten: bool,
    draws: Option<Draws>,
}

impl Engine {
    /// Enters a scored record that has this `row` in the ledger.
    pub(super) fn enter(&mut self, record: &Record, row: &Numbers) {
        let (point, outcome) = match record {
            Record::Evaluation(done)
                if done.purpose.is_replicate()
                    || done.purpose == Purpose::Draw
                    || done.purpose == Purpose::Search && self.incumbent.is_drawing =>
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

    /// What is known at a fit's `result`, which has this `score`, and its draws if they are wanted.
    pub fn conclusions(
        &self,
        result: &Best,
        score: &Score,
    ) -> (Option<Uncertainty>, Option<Posterior>) {
        let mut known = self.uncertainty(result, score);
        let begun = self.sequels().and_then(|sequels| sequels.draws.clone());
        let draws = begun.or_else(|| self.draws(result, score, known.as_ref()?));
        let posterior = draws.map(|draws| draws.posterior());
        if let (Some(known), Some(posterior)) = (&mut known, &posterior) {
            posterior.correct(known, &result.point);
        }
        (known, posterior)
    }

    /// It is rough unless the search has ended and measured it.
    fn uncertainty(&self, result: &Best, score: &Score) -> Option<Uncertainty> {
        self.problem.goal.settle(&result.outputs);
        let measured = self.solution().and_then(|solution| solution.uncertainty.as_deref());
        // A fit by cases or in the prior's modes may have no more than its standard errors.
        let alone = measured.filter(|known| known.covariance.is_empty()).cloned();
        let Problem { variables, goal, .. } = &self.problem;
        if let Some(mut alone) = alone
            .or_else(|| self.search.as_ref()?.method.rough_errors(variables, goal, &result.point))
        {
            alone.prediction_errors = vec![None; score.predictions.len()];
            return Some(alone);
        }
        let ledger = self.ledger.as_ref();
        let known = ledger.and_then(|ledger| ledger.conclude(&result.point, score, measured));
        let mut known = known.or_else(|| measured.cloned())?;
        known.intervals =
            known.intervals.or_else(|| self.sequels()?.running.as_ref()?.1.intervals());
        Some(known)
    }

    fn draws(&self, result: &Best, score: &Score, known: &Uncertainty) -> Option<Draws> {
        let Problem { variables, settings, goal, samples, .. } = &self.problem;
        Draws::new(variables, settings, goal, (&result.point, score, known), (*samples)?)
    }

    pub(super) fn sequels(&self) -> Option<&Sequels> {
        self.search.as_ref()?.sequels.as_ref()
    }

    /// The launch of a sequel that is wanted: the next, or the running one if the width has changed.
    pub(super) fn sequel_due(&self, search: &SearchTask) -> Option<Launch> {
        let solution = search.solution.as_ref()?;
        matches!(solution.reason.verdict(), Verdict::Converged | Verdict::Good | Verdict::Stalled)
            .then_some(())?;
        let is_due = |sequel: Sequel| match self.sequels() {
            Some(Sequels { running: Some((running, _)), .. }) => {
                *running == sequel && search.width != self.width
            }
            sequels => sequels.is_none_or(|sequels| !sequels.begun.contains(&sequel)),
        };
        let intervals =
            self.problem.intervals.filter(|_| is_due(Sequel::Intervals) && self.ledger.is_some());
        let samples = self.problem.samples.filter(|_| intervals.is_none() && is_due(Sequel::Draws));
        (intervals.is_some() || samples.is_some()).then(|| Launch {
            width: self.width,
            start: solution.x.to_vec(),
            intervals,
            samples,
        })
    }

    /// Sets out from the ended search. Intervals at another level than this run's are not followed,
    /// nor are more or fewer draws. Their points only enter the memo.
    pub(super) fn launch_sequel(&mut self, launch: &Launch) {
        self.leave_sequel();
        let Some(solution) = self.solution() else { return self.retire() };
        let (sequel, is_wanted) = match launch.samples {
            Some(_) => (Sequel::Draws, launch.samples == self.problem.samples),
            None => (Sequel::Intervals, launch.intervals == self.problem.intervals),
        };
        let mut settings = self.problem.settings.clone();
        settings.width = self.problem.points_in(launch.width);
        let mut draws = None;
        let method = self.incumbent.best().filter(|_| is_wanted).and_then(|best| {
            let score = self.score_of(best)?;
            let known = self.uncertainty(best, &score)?;
            match launch.intervals {
                Some(level) => {
                    self.ledger.as_ref()?.intervals(solution, known, level, settings.width)
                }
                None => Some(
                    draws.insert(self.draws(best, &score, &known)?).search(solution, &settings),
                ),
            }
        });
        let Self { search: Some(search), table, counters, .. } = self else { return };
        let lacks_draws = is_wanted && sequel == Sequel::Draws && method.is_none();
        if let Some(solution) = search
            .solution
            .as_mut()
            .filter(|end| lacks_draws && end.reason.verdict() != Verdict::Stalled)
        {
            solution.reason = Reason::NoPosterior;
        }
        let sequels = search.sequels.get_or_insert_default();
        sequels.running = method.map(|method| (sequel, method));
        sequels.begun.extend(is_wanted.then_some(sequel));
        sequels.draws = draws.or(sequels.draws.take());
        counters.end_batch();
        search.go_on(launch.width, table, counters);
    }

    /// Drops any sequel that runs, and says whether there is a fit that has had one.
    pub(super) fn leave_sequel(&mut self) -> bool {
        let has_fit = self.search.as_mut().is_some_and(SearchTask::leave_sequel);
        if has_fit {
            self.clear_done();
            self.table.clear_late();
        }
        has_fit
    }
}
