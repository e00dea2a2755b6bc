//! Making a solver, and replaying its journal.

use std::mem;

use zosah_cache::{Evaluation, Given, Journal, Record};
use zosah_core::{Cause, Point, Variable};

use super::{
    ask_tell::{Preamble, Solver},
    cases::News,
    check::Check,
    given::GivenTable,
    meter::Meter,
    succession::Succession,
    waiting::Waiting,
};
use crate::{
    engine::{Engine, Limits, Pace},
    error::{Error, ErrorKind},
    options::Options,
    problem::Problem,
    sampling::Plan,
};

/// # Making a solver
impl Options {
    /// A solver that sets out from `start`, or from where its journal ends.
    ///
    /// # Errors
    ///
    /// If the start or an option is wrong, or the journal cannot be resumed.
    pub fn solver(&self, start: &[f64]) -> Result<Solver, Error> {
        self.solver_for(start.iter().copied().map(Variable::new).collect())
    }

    /// A solver for variables with their own names, bounds, scales or rounding.
    /// [`bounds`](Self::bounds) and [`scales`](Self::scales), if given, replace theirs.
    ///
    /// # Errors
    ///
    /// As [`solver`](Self::solver).
    pub fn solver_for(&self, variables: Vec<Variable>) -> Result<Solver, Error> {
        open(self, variables, None)
    }

    /// A solver that asks for just these points, and for none that its journal holds.
    /// [`Report::swept`](crate::Report::swept) has their outcomes.
    ///
    /// # Errors
    ///
    /// As [`solver`](Self::solver), or if a point has a wrong length or lies outside the bounds.
    pub fn sweeper(
        &self,
        variables: Vec<Variable>,
        points: Vec<Vec<f64>>,
    ) -> Result<Solver, Error> {
        open(self, variables, Some(Plan::Listed(points)))
    }

    /// A sweeper of `n` points that fill the bounds, or of all points if there are fewer. A larger `n` extends
    /// them, and a later search uses them. The starts may be NaN. See [`Solver::sample`].
    ///
    /// # Errors
    ///
    /// As [`solver`](Self::solver), or if a variable lacks a bound.
    pub fn sampler(&self, variables: Vec<Variable>, n: usize) -> Result<Solver, Error> {
        open(self, variables, Some(Plan::Sample(n)))
    }

    /// A sweeper of `n` draws of the [`scatter`](Variable::scatter) around the starts. Bounds and allowed values
    /// do not hold for them, and none becomes the result. See [`Solver::sample`].
    ///
    /// # Errors
    ///
    /// As [`solver`](Self::solver), or if no variable has a scatter.
    pub fn scatterer(&self, variables: Vec<Variable>, n: usize) -> Result<Solver, Error> {
        open(self, variables, Some(Plan::Draws(n)))
    }
}

fn open(
    options: &Options,
    mut variables: Vec<Variable>,
    plan: Option<Plan>,
) -> Result<Solver, Error> {
    let mut options = options.applied_to(&mut variables)?;
    options.check()?;
    plan.iter().for_each(|plan| plan.choose_starts(&mut variables));
    let meter = Meter::start(variables.len());
    let problem = Problem::new(variables, &options)?;
    if plan.is_none() {
        problem.goal.check_margin(&problem.variables, problem.starts).map_err(Error::input)?;
    }
    let mut given = GivenTable::new(mem::take(&mut options.known), &problem)?;
    let mut engine = new_engine(problem, &options, plan)?;
    let (journal, Replayed { earlier_start, is_rescored, is_recast }) =
        replay(&mut engine, &options)?;
    let resumed = engine.counters().evaluations;
    if let Some(width) = engine.launched_width()
        && options.width.or(options.workers).is_none()
    {
        engine.width = width.max(1);
    }

    let mut notes = Vec::new();
    let fixed = if let Some(sweep) = &engine.sweep {
        let missing = sweep.missing(options.retry_failed);
        engine.limits.evaluations = options
            .max_evaluations
            .unwrap_or(resumed + missing.len() as u64 * engine.problem.cost());
        given.rows.clear();
        missing
    } else if engine.start_failure().is_some() {
        // A fresh search tries all of them again.
        Vec::new()
    } else {
        if is_recast {
            notes.push("the cases have changed, so the search began afresh from the best point. It pays for no old simulation");
        } else if is_rescored {
            notes.push("the journal's evaluations were scored anew from their outputs");
        } else if engine.has_departed() {
            notes.push(match engine.problem.starts {
                1 => {
                    "the journal holds another search, as after a change of limits or options, \
                     so this one began afresh from the best point"
                }
                _ => {
                    "the journal holds another search, as after a change of limits or options, \
                     so the starts began again. They pay for no old point"
                }
            });
        }
        if !is_recast && earlier_start.is_some_and(|start| start != engine.problem.start) {
            notes.push("the start has changed, but the run went on from where its journal ended");
        }
        points_to_retry(&engine)
    };
    if engine.failed.take().is_some() || is_recast {
        engine.forget_failed_simulations();
    }

    let best = engine.incumbent().result().filter(|_| !options.trust_journal);
    let check = best.map(|best| Check::new(best.clone(), engine.counters().points));
    let preamble = Some(Preamble { check, given, fixed });
    let notes =
        notes.into_iter().map(String::from).chain(engine.problem.note_on_size(false)).collect();
    Ok(Solver {
        options,
        meter,
        pace: Pace::default(),
        waiting: Waiting::default(),
        engine,
        journal,
        preamble,
        resumed,
        notes,
        iterations: Vec::new(),
        news: News::default(),
        reason: None,
    })
}

fn new_engine(problem: Problem, options: &Options, plan: Option<Plan>) -> Result<Engine, Error> {
    let limits = Limits {
        target: options.target.filter(|_| matches!(plan, None | Some(Plan::Listed(_)))),
        evaluations: options.max_evaluations.unwrap_or(problem.default_budget),
        is_uncounted: options.is_uncounted,
        steps: options.max_steps,
        failures_in_a_row: options.max_failures_in_a_row,
        is_eager: options.eager,
    };
    let mut engine = Engine::new(problem, limits, options);
    engine.sweep =
        plan.map(|plan| plan.sweep(&engine.problem, options.settings.seed)).transpose()?;
    engine.history = options.keep_history.then(Vec::new);
    engine.keeps_outputs = options.keep_outputs;
    engine.failed = options.retry_failed.then(Default::default);
    Ok(engine)
}

#[derive(Default)]
struct Replayed {
    /// The start that the user gave last.
    earlier_start: Option<Point>,
    /// Whether the latest evaluation with outputs was journalled with another value than it has now.
    is_rescored: bool,
    /// Whether the latest run had other cases.
    is_recast: bool,
}

/// Opens the journal, if there is one.
fn replay(engine: &mut Engine, options: &Options) -> Result<(Option<Journal>, Replayed), Error> {
    let (mut replayed, mut mismatch, mut unreadable) = (Replayed::default(), None, None);
    let Some(path) = &options.journal else { return Ok((None, replayed)) };
    let header = engine.problem.header(options.fingerprint.clone());
    let mut succession = Succession::new(&engine.problem);
    let journal = Journal::open(path, &header, |record| {
        let Some(mut record) = succession.take(record, engine) else { return };
        let journalled = simulated(&record).map(|(value, _)| value);
        mismatch = mismatch.or(match simulated(&record) {
            Some((Some(_), false)) if engine.problem.goal.is_fit() => {
                Some("values without residuals, so a fit cannot resume it")
            }
            Some((Some(_), false)) if engine.problem.goal.needs_outputs() => {
                Some("bare values, so a run with limits or `reduce` cannot resume it")
            }
            // Bare values among them would spoil the journal for every later fit.
            Some((Some(_), true)) if !engine.problem.goal.scores_outputs() => {
                Some("residuals or other outputs, so a run of bare values cannot resume it")
            }
            _ => None,
        });
        let score = engine.score(&mut record);
        if let Some((value, true)) = simulated(&record) {
            replayed.is_rescored = journalled != Some(value);
        }
        if let (Some(Some(_)), Record::Evaluation(Evaluation { outcome, .. })) =
            (journalled, &record)
        {
            unreadable = outcome
                .failure()
                .filter(|failure| failure.cause == Cause::Unreadable)
                .cloned()
                .or(unreadable.take());
        }
        // A search that cannot be launched here is one more that the journal departs from.
        let _ = engine.apply_scored(&record, score);
        engine.iterations.clear();
        if let Record::Run(run) = record
            && !["sweep", "sample", "draws"].contains(&&*run.method)
        {
            replayed.earlier_start = Some(Point::new(run.start));
        }
    })?;
    replayed.is_recast = succession.is_changed();
    // No point is left for a check of the objective.
    let unscored =
        unreadable.filter(|_| engine.counters().points == engine.counters().failed_points);
    let unscored =
        unscored.map(|failure| format!("no evaluation that this run can score: {failure}"));
    if let Some(mismatch) = mismatch.map(String::from).or(succession.refusal).or(unscored) {
        let message =
            format!("the journal {} holds {mismatch}. Choose another journal", path.display());
        return Err(Error::new(ErrorKind::OtherObjective, message));
    }
    Ok((Some(journal), replayed))
}

/// The value of an evaluation, and whether it has outputs.
fn simulated(record: &Record) -> Option<(Option<f64>, bool)> {
    match record {
        Record::Evaluation(Evaluation { outcome, outputs, .. })
        | Record::Given(Given { outcome, outputs, .. }) => {
            Some((outcome.value(), !outputs.is_empty()))
        }
        _ => None,
    }
}

fn points_to_retry(engine: &Engine) -> Vec<Point> {
    let failed = engine.failed.iter().flat_map(|failed| failed.values());
    let mut failed: Vec<_> = failed.filter(|(_, point)| engine.problem.contains(point)).collect();
    failed.sort_by_key(|(id, _)| *id);
    failed.into_iter().map(|(_, point)| point.clone()).collect()
}
