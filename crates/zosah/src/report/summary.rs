//! A run as it goes, and at its end.

use std::{fmt, time::Duration};

use zosah_cache::{Evaluation, Simulation};
use zosah_core::{
    EvalId, Iteration, Likelihood, LimitState, Minimum, Output, Outputs, Point, Posterior,
    Uncertainty,
};

use super::{reason::StopReason, stop::Stop};

/// The result of a run. Its counts include all that a resumed journal held.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The best point really evaluated, or the start if no point has a value.
    pub x: Vec<f64>,
    /// The objective's value at `x`, or NaN if no point has a value.
    pub f: f64,
    /// Where repeats of a point differ, `x` is the point that the search believes in, `f` is the mean of
    /// fresh evaluations there, and this is its standard error.
    pub f_error: Option<f64>,
    /// Whether `x` meets every limit. It does whenever any evaluated point did.
    pub feasible: bool,
    /// How far the worst limit is missed at `x`, in the units of its output.
    pub violation: f64,
    /// How each limited number stands at `x`.
    pub limits: Vec<LimitState>,
    /// About how much worse `f` is for the [`margin`](crate::Options::margin), if there is one and
    /// the search has come to its own end.
    pub margin_cost: Option<f64>,
    /// What was simulated at `x`, if the objective gives outputs.
    pub outputs: Outputs,
    /// For a fit, the weighted residuals at `x`. `f` is the sum of their squares, or of their losses.
    pub residuals: Vec<f64>,
    /// The parts of a fit that has priors or estimated noise levels. With such levels, `f` is χ² at the
    /// final ones, while progress and the history have −2 ln L plus the squares of the priors.
    pub likelihood: Option<Likelihood>,
    /// The numbers that a fit [predicts](crate::Options::predictions) at `x`.
    pub predictions: Vec<f64>,
    /// How well a fit's variables and predictions are known.
    pub uncertainty: Option<Uncertainty>,
    /// With [`samples`](crate::Options::samples), the draws from the posterior.
    pub posterior: Option<Posterior>,
    /// With [`starts`](crate::Options::starts), the distinct minima, the best first. That one is `x`.
    pub minima: Vec<Minimum>,
    /// With `starts`, how many searches were begun. Otherwise 0.
    pub starts: u64,
    /// With `starts`, whether a better minimum may well have been missed: only one start reached the
    /// best, or starts were still leading to new places.
    pub may_have_missed: bool,
    /// The evaluation that gave `f`, unless it was known beforehand.
    pub best_id: Option<EvalId>,
    /// Why the run ended.
    pub stop: Stop,
    /// The same with its evidence.
    pub reason: StopReason,
    /// The same in a sentence.
    pub message: String,
    /// The figure that ended the run, such as the gain still promised. NaN if there is none.
    pub stop_value: f64,
    /// What `stop_value` was held against. NaN if there is none.
    pub stop_threshold: f64,
    /// About how much may be left to gain near `x`, if the stop is [`Stop::Good`].
    pub gain_left: Option<f64>,
    /// The variables that had no effect on the objective.
    pub idle_variables: Vec<usize>,
    /// How many simulations were paid for, failures included. The check on resuming is not among them.
    pub evaluations: u64,
    /// How many points were evaluated. Without cases, each is one simulation.
    pub points: u64,
    /// How many of the evaluations failed.
    pub failures: u64,
    /// How many of the evaluations came from the journal.
    pub resumed: u64,
    /// The sum over batches of ⌈fresh points / width⌉: the run's length, were all evaluations equal.
    pub rounds: u64,
    /// How many steps the method completed.
    pub steps: u64,
    /// How many points were asked for again and cost nothing.
    pub cache_hits: u64,
    /// How many evaluations an [eager](crate::Options::eager) search did not wait for.
    pub late: u64,
    /// How many it ended because they were far overdue. They are not among the `evaluations`.
    pub abandoned: u64,
    /// The time for which the workers of a run that is not eager waited for a few slow evaluations.
    pub waited: Duration,
    /// How many evaluations ran on another worker than the one they were dealt to.
    pub steals: u64,
    /// The share of the workers' time that went into the objective. Ask and tell has no workers.
    pub utilisation: Option<f64>,
    /// The width in force.
    pub width: usize,
    /// The time since the solver was made.
    pub elapsed: Duration,
    /// What a user should know of the journal and of the given evaluations.
    pub notes: Vec<String>,
    /// With [`keep_history`](crate::Options::keep_history), every evaluation in the order of ids.
    /// Only short outputs are kept, unless [`keep_outputs`](crate::Options::keep_outputs) is set.
    pub history: Vec<Evaluation>,
    /// The [`violation`](Self::violation) of each entry of the history, or NaN if it failed.
    pub history_violations: Vec<f64>,
    /// With cases and `keep_history`, every simulation in the order of ids.
    pub simulations: Vec<Simulation>,
    /// For a sweep, the evaluation of each given point, unless the run stopped before it.
    pub swept: Vec<Option<Evaluation>>,
}

impl Report {
    /// Whether the run converged, was good enough, reached its target or finished its sweep.
    pub fn success(&self) -> bool {
        self.stop.success()
    }

    /// Why there are no intervals, if there are none.
    pub(crate) fn note_on_intervals(&self) -> Option<String> {
        let cause = match self.stop {
            _ if self.uncertainty.as_ref().is_some_and(|known| known.intervals.is_some()) => {
                return None;
            }
            Stop::Budget | Stop::Time | Stop::Interrupted => {
                "the run was stopped before its fit had ended"
            }
            Stop::Converged | Stop::Good | Stop::Stalled => {
                "the residuals do not show how large their errors are. Give their sigmas"
            }
            _ => "the fit has not reached a minimum",
        };
        Some(format!("there are no intervals, because {cause}"))
    }

    /// If a quarter of the time, and a second at least, went on waiting for slow evaluations: a
    /// sentence that says so. It is among the `notes` too.
    pub fn note_on_waiting(&self) -> Option<String> {
        let share = self.waited.div_duration_f64(self.elapsed).min(1.0);
        (self.waited >= Duration::from_secs(1) && share >= 0.25).then(|| {
            format!(
                "{:.0}% of the time, {:.1?}, went on waiting for a few slow evaluations. With the \
                 option `eager` (`--eager` in the command), the search goes on without them",
                100.0 * share,
                self.waited
            )
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stop, message, evaluations, failures, rounds, cache_hits, steals, .. } = self;
        writeln!(f, "{stop}: {message}")?;
        let error = self.f_error.map(|error| format!(" ± {error:.1e}")).unwrap_or_default();
        writeln!(f, "f = {:?}{error}", self.f)?;
        if let Some(cost) = self.margin_cost {
            writeln!(f, "the margin has cost about {cost:.2e}")?;
        }
        if !self.feasible {
            writeln!(f, "not feasible: the worst limit is missed by {:.4e}", self.violation)?;
        }
        write!(f, "{evaluations} evaluations ({failures} failed) in {rounds} rounds ")?;
        write!(f, "of width {}, {cache_hits} cache hits, {:.2?}", self.width, self.elapsed)?;
        if let Some(utilisation) = self.utilisation {
            write!(f, "; workers {:.0}% busy, {steals} steals", 100.0 * utilisation)?;
        }
        if self.late + self.abandoned > 0 {
            write!(f, "; {} late, {} ended as far overdue", self.late, self.abandoned)?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))
    }
}

/// A run so far. It costs nothing to make.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// For an observer, the evaluation that has just ended. It is also called between them.
    pub latest: Option<&'a Evaluation>,
    /// With cases, the simulation that has just ended. Each point that it completes is `latest` next.
    pub simulation: Option<&'a Simulation>,
    /// The best point so far, or the start.
    pub x: &'a Point,
    /// The value at `x`, or NaN if no point has one yet.
    pub f: f64,
    /// The standard error of `f`, if it is a mean of repeats that differ.
    pub f_error: Option<f64>,
    /// How far the worst limit is missed at `x`, or 0.
    pub violation: f64,
    /// The iterations that the latest evaluation completed.
    pub iterations: &'a [Iteration],
    /// What was simulated at `x`, if the objective gives outputs.
    pub outputs: &'a [(String, Output)],
    /// The evaluation that gave `f`.
    pub best_id: Option<EvalId>,
    /// How many points were evaluated. Without cases, each is one simulation.
    pub points: u64,
    /// How many simulations were paid for.
    pub evaluations: u64,
    /// How many of them failed.
    pub failures: u64,
    /// How many of them came from the journal.
    pub resumed: u64,
    /// The limit on `evaluations`.
    pub budget: u64,
    /// How many rounds have begun.
    pub rounds: u64,
    /// How many steps are complete.
    pub steps: u64,
    /// The time since the solver was made.
    pub elapsed: Duration,
    /// An evaluation that has run ten times as long as most do, and for a second at least.
    pub overdue: Option<Overdue>,
    /// The report's [`notes`](Report::notes) so far.
    pub notes: &'a [String],
}

/// An evaluation that is taking far longer than most.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overdue {
    /// The evaluation.
    pub id: EvalId,
    /// How long it has run.
    pub age: Duration,
    /// The median duration of the latest evaluations.
    pub usual: Duration,
}

impl fmt::Display for Overdue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, age, usual } = self;
        write!(f, "evaluation {id} is overdue: it has run for {age:.1?}, and most take {usual:.1?}")
    }
}
