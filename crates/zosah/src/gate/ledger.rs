//! What the evaluations so far add up to.

use zosah_cache::Memo;

use crate::{EvalId, Evaluation, Failure, Options, Outcome, Point, problem::Problem};

pub(super) struct Ledger {
    pub memo: Memo,
    pub next_id: u64,
    pub evaluations: u64,
    pub failures: u64,
    pub rounds: u64,
    pub steps: u64,
    pub cache_hits: u64,
    pub best_paid: Option<Best>,
    pub best_known: Option<Best>,
    pub last_failure: Option<Failure>,
    pub history: Option<Vec<Evaluation>>,
    sign: f64,
}

#[derive(Clone)]
pub(super) struct Best {
    pub point: Point,
    pub value: f64,
    pub id: Option<EvalId>,
}

impl Ledger {
    /// A ledger that holds the user's known evaluations.
    pub fn new(problem: &Problem, options: &Options) -> Self {
        let mut ledger = Self {
            memo: options.memo(),
            next_id: 0,
            evaluations: 0,
            failures: 0,
            rounds: 0,
            steps: 0,
            cache_hits: 0,
            best_paid: None,
            best_known: None,
            last_failure: None,
            history: options.keep_history.then(Vec::new),
            sign: problem.sign,
        };
        for (point, outcome) in &options.known {
            if let Some(value) = outcome.value()
                && ledger.beats(value, None, &ledger.best_known)
                && problem.contains(point)
            {
                ledger.best_known = Some(Best { point: point.clone(), value, id: None });
            }
        }
        // Values go in last, so that one outlasts a failure at the same point.
        let (values, failures): (Vec<_>, _) =
            options.known.iter().partition(|(_, outcome)| outcome.value().is_some());
        for (point, outcome) in failures.into_iter().chain(values) {
            ledger.memo.insert(point.key(), number(outcome));
        }
        ledger
    }

    /// Counts an evaluation. `is_allowed` says whether its point may be the result.
    pub fn enter(&mut self, evaluation: &Evaluation, is_allowed: impl FnOnce(&Point) -> bool) {
        let Evaluation { id, ref point, ref outcome, step, round, .. } = *evaluation;
        self.evaluations += 1;
        self.next_id = self.next_id.max(id.0.saturating_add(1));
        self.rounds = self.rounds.max(round);
        self.steps = self.steps.max(step);
        if let Outcome::Failed(failure) = outcome {
            self.failures += 1;
            self.last_failure = Some(failure.clone());
        }
        if let Some(value) = outcome.value()
            && self.beats(value, Some(id), &self.best_paid)
            && is_allowed(point)
        {
            self.best_paid = Some(Best { point: point.clone(), value, id: Some(id) });
        }
        if let Some(history) = &mut self.history {
            history.push(evaluation.clone());
        }
    }

    pub fn best(&self) -> Option<&Best> {
        let paid = self.best_paid.as_ref();
        let wins = |paid: &&Best| self.beats(paid.value, paid.id, &self.best_known);
        paid.filter(wins).or(self.best_known.as_ref())
    }

    pub fn last_failure(&self) -> &str {
        self.last_failure.as_ref().map_or("unknown", |failure| &failure.detail)
    }

    /// A tie goes to the lower id, whichever finished first.
    fn beats(&self, value: f64, id: Option<EvalId>, holder: &Option<Best>) -> bool {
        holder
            .as_ref()
            .is_none_or(|best| (self.sign * value, id) < (self.sign * best.value, best.id))
    }
}

/// An outcome as the memo table and the method take it.
pub(super) fn number(outcome: &Outcome) -> f64 {
    outcome.value().unwrap_or(f64::NAN)
}
