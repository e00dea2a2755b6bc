//! The one owner of a run's best point.

use zosah_cache::{Evaluation, Given, Purpose, Record, Run};
use zosah_core::{
    Belief, Discrete, EvalId, Goal, Limit, LimitScales, Outcome, Outputs, Point, Solution, Variable,
};

use super::{
    best::Best,
    contenders::Contenders,
    repeats::{FEWEST, Repeats},
};

/// Under a margin, several times as many as a search keeps, so that its best point is among them. A fit
/// needs only those that may follow a few glitches, and its outputs may be long.
const RUNNERS_UP: usize = 64;
const AFTER_GLITCHES: usize = 4;

/// The best point of a run so far. A reader of a journal can keep one to get the solver's answer.
#[derive(Clone, Debug)]
pub struct Incumbent {
    goal: Goal,
    /// The index, the lower and the upper bound of each variable that has a bound.
    bounds: Vec<(usize, f64, f64)>,
    /// The index and the allowed values of each discrete variable.
    discrete: Vec<(usize, Discrete)>,
    best: Option<Best>,
    scales: LimitScales,
    /// The first point that was not feasible: spans may yet make it the best.
    first: Option<Best>,
    contenders: Contenders,
    /// The best points in their order. A margin may yet rule out the first of them, and in a fit it may prove a glitch.
    runners_up: Vec<Best>,
    /// The repeats since the last evaluation of another kind, and what they make of their point.
    repeats: Option<Repeats>,
    repeated: Option<Best>,
    /// Whether the first repeat of a best point gave its value again.
    is_repeatable: Option<bool>,
    outlier: Option<Outlier>,
    /// Whether the latest launch draws from the posterior. Nothing checks a draw, so none is the result.
    pub(super) is_drawing: bool,
}

/// A better value than the best, which no point right beside it bears out.
#[derive(Clone, Debug)]
enum Outlier {
    /// It is set aside until its point has been repeated.
    Suspect(Best),
    /// The repeat gave another value.
    Glitch,
    /// The repeat gave it again, so it is the best value, however little that may mean.
    Real,
}

impl Incumbent {
    /// No point yet, for the goal and the bounds of `run`.
    pub fn for_run(run: &Run) -> Self {
        Self::with_goal(Goal::new(run.maximize), run)
    }

    /// The same under a `goal` with limits, by which the records must have been scored.
    pub fn with_goal(goal: Goal, run: &Run) -> Self {
        let bounds = run.lower.iter().zip(&run.upper).map(|(lower, upper)| {
            (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY))
        });
        let integers = run.integers.iter().map(|&index| (index, Discrete::Integer));
        let catalogues = run
            .catalogues
            .iter()
            .map(|(index, values)| (*index, Discrete::Catalogue(values.to_vec())));
        Self::within(goal, bounds, integers.chain(catalogues).collect())
    }

    /// The goal, with the tolerances of equalities that the records have brought.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Takes the record's point if it is better and is allowed, and says whether it did.
    pub fn offer(&mut self, record: &Record) -> bool {
        match record {
            Record::Evaluation(Evaluation { purpose: Purpose::Draw, .. }) => false,
            Record::Evaluation(Evaluation { purpose: Purpose::Search, .. }) if self.is_drawing => {
                false
            }
            Record::Launch(launch) => {
                self.is_drawing = launch.samples.is_some();
                false
            }
            Record::Evaluation(repeat @ Evaluation { purpose: Purpose::Repeat, .. }) => {
                self.add_repeat(repeat);
                false
            }
            Record::Evaluation(Evaluation { id, point, outcome, outputs, .. }) => {
                (self.repeats, self.repeated) = (None, None);
                self.offer_point(point, outcome, outputs, Some(*id))
            }
            Record::Given(Given { point, outcome, outputs }) => {
                self.offer_point(point, outcome, outputs, None)
            }
            Record::Tolerate(tolerate) => {
                self.adopt(tolerate.scales());
                false
            }
            _ => false,
        }
    }

    /// The best value that any one evaluation gave. It decides targets, and searches start from it.
    pub fn best(&self) -> Option<&Best> {
        self.best.as_ref()
    }

    pub(crate) fn new(goal: Goal, variables: &[Variable]) -> Self {
        let bounds = variables.iter().map(|variable| (variable.lower, variable.upper));
        let discrete = variables.iter().enumerate();
        let discrete = discrete.filter_map(|(i, variable)| Some((i, variable.discrete.clone()?)));
        Self::within(goal, bounds, discrete.collect())
    }

    pub(super) fn scales(&self) -> &LimitScales {
        &self.scales
    }

    /// Chooses the best point anew, for these tolerances and spans.
    fn adopt(&mut self, scales: LimitScales) {
        self.goal.adopt(&scales);
        self.scales = scales;
        let judge = |one: Best| Best::new(one.point, one.value, one.outputs, one.id, &self.goal);
        self.runners_up = self.runners_up.drain(..).map(judge).collect();
        self.runners_up.sort_by(|a, b| b.beats(a, &self.goal).cmp(&a.beats(b, &self.goal)));
        let candidates = self
            .best
            .take()
            .into_iter()
            .chain(self.first.clone())
            .chain(self.runners_up.first().cloned())
            .chain(self.contenders.rescale(&self.goal));
        let judged = candidates.map(judge);
        self.best = judged.reduce(|a, b| if b.beats(&a, &self.goal) { b } else { a });
    }

    /// What the run reports: the mean of the repeats with which it ended, or else the
    /// [`best`](Self::best).
    pub fn result(&self) -> Option<&Best> {
        self.repeated.as_ref().or(self.best())
    }

    /// Whether a better value than the result's was set aside, because nothing near it bore it out.
    pub(crate) fn has_glitch(&self) -> bool {
        matches!(self.outlier, Some(Outlier::Suspect(_) | Outlier::Glitch))
    }

    /// Whether the best value is real, but stands alone, and is not the one that the search checked.
    pub(super) fn is_isolated(&self) -> bool {
        matches!(self.outlier, Some(Outlier::Real))
    }

    /// As [`Self::is_isolated`], where the search took the lone value for noise and a repeat bore it out.
    pub(super) fn repeats_beyond(&self, solution: &Solution) -> bool {
        let checked = self.goal.value(solution.value);
        self.is_repeatable == Some(true)
            && self.best().is_some_and(|best| self.goal.rank(best.value, checked).is_lt())
    }

    /// Whether the best value may have won by luck, as far as repeats have shown.
    pub(crate) fn may_be_luck(&self, belief: Option<&Belief>) -> bool {
        belief.is_some_and(|belief| {
            belief.is_modelled || belief.is_noisy && self.is_repeatable != Some(true)
        })
    }

    /// The point to repeat before the run ends, and how often, if `wanted` repeats settle a noisy value.
    pub(super) fn repeats_due(&self, belief: Option<&Belief>, wanted: u64) -> Option<(Point, u64)> {
        let best = &self.best.as_ref()?.point;
        let (point, wanted) = match belief.filter(|_| self.may_be_luck(belief)) {
            // A model has done the averaging, so a few will do. The last may break a limit by chance.
            Some(belief) if belief.is_modelled => {
                let made = self.repeats.as_ref().filter(|repeats| repeats.point == belief.x);
                let is_broken = self.repeated.as_ref().is_some_and(|last| last.violation > 0.0);
                let more = made.filter(|_| is_broken).map_or(0, |made| made.count + 1);
                (&belief.x, wanted.min(more.max(FEWEST)))
            }
            // Values that scatter from point to point may still be the same at each.
            Some(_) if self.is_repeatable.is_none() && self.repeats.is_none() => (best, 1),
            Some(belief) => (&belief.x, wanted),
            None => match &self.outlier {
                Some(Outlier::Suspect(suspect)) => (&suspect.point, 1),
                // This one tells a reader of the journal which point stands.
                Some(Outlier::Glitch) => (best, 1),
                Some(Outlier::Real) | None => return None,
            },
        };
        let made = self.repeats.as_ref().filter(|repeats| repeats.point == *point);
        let missing = wanted.saturating_sub(made.map_or(0, |repeats| repeats.count));
        (missing > 0).then(|| (point.clone(), missing))
    }

    /// Sets the best value aside if a search has found it to be a glitch.
    pub(super) fn heed(&mut self, belief: &Belief) {
        let value = self.goal.value(belief.value);
        let goal = &self.goal;
        let is_beaten = |best: &Best| {
            goal.rank_scores((best.value, best.excess), (value, belief.excess)).is_lt()
        };
        if belief.is_noisy || self.is_isolated() {
            return;
        }
        if let Some(suspect) = self.best.take_if(|best| is_beaten(best)) {
            let (point, outputs) = (belief.x.clone(), Outputs::default());
            let known = self.runners_up.iter().find(|other| other.point == point).cloned();
            self.best = known.or(Some(Best {
                point,
                value,
                violation: belief.excess,
                excess: belief.excess,
                outputs,
                id: None,
                error: None,
            }));
            self.contenders.forget(|other| other.point == suspect.point);
            self.runners_up.retain(|other| other.point != suspect.point && !is_beaten(other));
            self.outlier.get_or_insert(Outlier::Suspect(suspect));
        }
    }

    fn add_repeat(&mut self, repeat: &Evaluation) {
        let Evaluation { point, outcome, outputs, .. } = repeat;
        let is_feasible = self.goal.violation(outputs) == 0.0;
        let gives_again = |known: &Best| {
            outcome.value() == Some(known.value) && (is_feasible || known.violation > 0.0)
        };
        if let Some(Outlier::Suspect(suspect)) = self.outlier.clone()
            && suspect.point == *point
        {
            let is_real = gives_again(&suspect);
            self.outlier = Some(if is_real { Outlier::Real } else { Outlier::Glitch });
            self.best = if is_real { Some(suspect) } else { self.best.take() };
            (self.repeats, self.repeated) = (None, None);
            return;
        }
        let known = self.best.as_ref().filter(|best| best.point == *point);
        let agrees = known.zip(outcome.value()).map(|(best, _)| gives_again(best));
        self.is_repeatable = self.is_repeatable.or(agrees);
        self.repeats.take_if(|repeats| repeats.point != *point);
        let repeats = self.repeats.get_or_insert_with(|| Repeats::at(point.clone()));
        repeats.add(repeat);
        let is_news =
            |&(_, mean, _): &_| known.is_none_or(|best| best.value != mean || best.id.is_none());
        self.repeated = repeats.mean().filter(is_news).map(|(id, value, error)| Best {
            error,
            ..Best::new(point.clone(), value, repeats.outputs.clone(), Some(id), &self.goal)
        });
    }

    /// Drops the best point if it is one of these, which must then be offered again.
    pub(super) fn forget_among(&mut self, evaluations: &[Evaluation]) {
        let is_among = |best: &Best| evaluations.iter().any(|done| best.id == Some(done.id));
        self.best.take_if(|best| is_among(best));
        self.first.take_if(|first| is_among(first));
        self.runners_up.retain(|other| !is_among(other));
        self.contenders.forget(is_among);
    }

    fn within(
        goal: Goal,
        bounds: impl Iterator<Item = (f64, f64)>,
        discrete: Vec<(usize, Discrete)>,
    ) -> Self {
        let bounds = bounds.enumerate().map(|(index, (lower, upper))| (index, lower, upper));
        let bounds = bounds.filter(|(_, lower, upper)| lower.is_finite() || upper.is_finite());
        Self {
            goal,
            bounds: bounds.collect(),
            discrete,
            best: None,
            scales: LimitScales::default(),
            first: None,
            contenders: Contenders::default(),
            runners_up: Vec::new(),
            repeats: None,
            repeated: None,
            is_repeatable: None,
            outlier: None,
            is_drawing: false,
        }
    }

    fn offer_point(
        &mut self,
        point: &Point,
        outcome: &Outcome,
        outputs: &Outputs,
        id: Option<EvalId>,
    ) -> bool {
        let Some(value) = outcome.value() else { return false };
        let offered = Best::new(point.clone(), value, outputs.clone(), id, &self.goal);
        let wins = self.best.as_ref().is_none_or(|best| offered.beats(best, &self.goal));
        let contends = self.goal.limits().iter().any(Limit::has_equality);
        let is_first =
            offered.excess > 0.0 && self.first.as_ref().is_none_or(|first| id < first.id);
        let place = self.runners_up.partition_point(|other| !offered.beats(other, &self.goal));
        let kept = match self.goal.has_margin() {
            true => RUNNERS_UP,
            false if self.goal.is_fit() && !self.goal.is_design() => AFTER_GLITCHES,
            false => 0,
        };
        let runs_up = place < kept;
        if !(wins || contends || is_first || runs_up) || !self.allows(&offered.point) {
            return false;
        }
        if contends {
            self.contenders.offer(&offered, &self.goal);
        }
        if runs_up {
            self.runners_up.truncate(kept - 1);
            self.runners_up.insert(place, offered.clone());
        }
        if is_first {
            self.first = Some(offered.clone());
        }
        if wins {
            // What was set aside no longer matters once it is beaten.
            self.outlier.take_if(|one| matches!(one, Outlier::Suspect(suspect) if offered.beats(suspect, &self.goal)));
            self.best = Some(offered);
        }
        wins
    }

    fn allows(&self, point: &Point) -> bool {
        self.bounds.is_empty() && self.discrete.is_empty() && !self.goal.limits_parameters() || {
            let x = point.to_vec();
            self.bounds.iter().all(|&(index, lower, upper)| (lower..=upper).contains(&x[index]))
                && self.discrete.iter().all(|(index, only)| only.allows(x[*index]))
                && self.goal.allows(&x)
        }
    }
}
