//! The solver, and its two calls: ask and tell.

use std::{mem, time::Duration};

use zosah_cache::{Evaluation, Given, Journal, JournalError, Purpose, Record};
use zosah_core::{EvalId, Goal, Iteration, Outcome, Point, Score};
use zosah_exec::{Completion, Task};

use super::{cases::News, check::Check, given::GivenTable, meter::Meter, waiting::Waiting};
use crate::{
    engine::{Decision, Engine, Pace},
    error::Error,
    options::Options,
    report::{Report, Stop, StopReason},
};

/// One `ask` hands out about this many coordinates at most: 32 MB, once they are expanded.
const COORDINATES_IN_A_PART: usize = 1 << 22;

/// A run that its caller drives: [`ask`](Self::ask) for points, and [`tell`](Self::tell) their
/// outcomes in any order. [`Options::solver`] makes one.
///
/// The problem, options, width and outcomes fix the run bit for bit, whatever that order, unless
/// it is [`eager`](Options::eager).
///
/// # Examples
///
/// ```
/// let mut solver = zosah::Options::new().width(8).solver(&[0.0, 0.0])?;
/// while let Some(tasks) = solver.ask() {
///     for task in tasks {
///         let x = task.point.to_vec();
///         solver.tell(task.id, (x[0] - 1.0).powi(2) + (x[1] - 2.0).powi(2))?;
///     }
/// }
/// assert!(solver.finish()?.f < 1e-9);
/// # Ok::<(), zosah::Error>(())
/// ```
pub struct Solver {
    pub(super) options: Options,
    pub(super) meter: Meter,
    pub(super) pace: Pace,
    pub(super) waiting: Waiting,
    pub(super) engine: Engine,
    pub(super) journal: Option<Journal>,
    /// Until this is done, nothing is counted or journalled.
    pub(super) preamble: Option<Preamble>,
    pub(super) resumed: u64,
    pub(super) notes: Vec<String>,
    /// The iterations that the latest outcome completed.
    pub(super) iterations: Vec<Iteration>,
    pub(super) news: News,
    /// Set once the run has ended.
    pub(super) reason: Option<StopReason>,
}

/// The work that comes before the search, in this order.
pub(super) struct Preamble {
    pub check: Option<Check>,
    pub given: GivenTable,
    /// The points of the sweep, or those to retry.
    pub fixed: Vec<Point>,
}

/// # Ask and tell
impl Solver {
    /// The next points to evaluate, or `None` once the run has ended.
    ///
    /// No point is handed out twice, so the list is empty while the solver waits for outcomes. A
    /// batch of millions of coordinates comes in parts, each a multiple of the width.
    pub fn ask(&mut self) -> Option<Vec<Task>> {
        let rounds = COORDINATES_IN_A_PART / self.dimension() / self.width();
        self.ask_at_most(rounds.max(1) * self.width())
    }

    /// Like [`ask`](Self::ask), but with `most` points at most. In an eager run, give the number of
    /// free workers: the time from `ask` to `tell` is taken for the time of an evaluation.
    pub fn ask_at_most(&mut self, most: usize) -> Option<Vec<Task>> {
        // Only `tell` completes a check, so only `tell` can meet a refusal.
        let _ = self.proceed();
        if most > 0 {
            let _ = self.close_if_due();
        }
        let elapsed = self.meter.elapsed();
        if let Some(limit) = self.options.max_time.filter(|&limit| elapsed >= limit) {
            self.conclude(StopReason::Time { elapsed, limit });
        }
        self.news = News::default();
        let tasks = match self.reason {
            Some(_) => None,
            None if self.engine.has_cases() => self.ask_simulations(most, elapsed),
            None => Some(self.ask_points(most, elapsed)),
        };
        self.end_if_idle();
        tasks
    }

    fn ask_points(&mut self, most: usize, now: Duration) -> Vec<Task> {
        // The checks of the preamble are outside the budget.
        let affordable = if self.preamble.is_some() { most } else { self.engine.affordable() };
        self.engine.poll_work(most.min(affordable), now)
    }

    /// Takes the outcome of a point: an `f64`, a `Result<f64, E>`, a fit's residuals as a
    /// `Vec<f64>`, or an [`Outcome`]. It is in the journal when this returns. Points that were out
    /// when the run stopped may still be told.
    ///
    /// # Errors
    ///
    /// If `id` is not awaited, which changes nothing. If the journal cannot be written, or this
    /// outcome shows that it belongs to another objective; either ends the run.
    pub fn tell(&mut self, id: EvalId, outcome: impl Into<Outcome>) -> Result<(), Error> {
        self.take(id, outcome.into(), None).map(drop)
    }

    /// Like [`tell`](Self::tell), with the worker and the times. It returns the evaluation as
    /// journalled, unless it only confirmed a value that was already known. With cases, that is the
    /// last point which this simulation has completed, if any.
    ///
    /// # Errors
    ///
    /// As [`tell`](Self::tell).
    pub fn complete(&mut self, mut completion: Completion) -> Result<Option<Evaluation>, Error> {
        let mut outcome = mem::replace(&mut completion.outcome, Outcome::Value(f64::NAN));
        if let Outcome::Outputs(outputs) = &mut outcome {
            // Numbers that stayed in a worker's heap would keep the allocator from giving any of it back.
            outputs.iter_mut().for_each(|(_, output)| output.reallocate());
        }
        self.take(completion.id, outcome, Some(&completion))
    }

    /// The points that were asked for and not yet told.
    pub fn pending(&self) -> Vec<Task> {
        self.engine.tasks_out()
    }

    /// Ends the run as [`Stop::Interrupted`], unless it has ended already.
    pub fn stop(&mut self) {
        self.conclude(StopReason::Interrupted);
    }

    /// Stops the run, gives up the pending points, and syncs and unlocks the journal.
    ///
    /// # Errors
    ///
    /// If the journal cannot be written. The error carries the report.
    pub fn finish(&mut self) -> Result<Report, Error> {
        self.stop();
        self.engine.take_back();
        let synced = self.write(Journal::sync).map_err(|error| self.fail(error));
        self.journal = None;
        self.end_if_idle();
        match synced {
            Ok(()) => Ok(self.report()),
            Err(error) => Err(error.with_report(self.report())),
        }
    }

    /// The number of variables.
    pub fn dimension(&self) -> usize {
        self.engine.problem.variables.len()
    }

    /// How outcomes are scored.
    pub fn goal(&self) -> &Goal {
        &self.engine.problem.goal
    }

    /// The width in force.
    pub fn width(&self) -> usize {
        self.engine.width
    }
}

impl Solver {
    fn take(
        &mut self,
        id: EvalId,
        outcome: Outcome,
        timed: Option<&Completion>,
    ) -> Result<Option<Evaluation>, Error> {
        self.news = News::default();
        if self.engine.has_cases() {
            return self.take_simulation(id, outcome, timed);
        }
        let (mut evaluation, asked) =
            self.evaluation_of(id, outcome, timed).ok_or_else(|| unknown_id(id))?;
        self.meter.busy += evaluation.duration;
        let score = self.engine.judge_new(&mut evaluation);
        self.time(&evaluation, asked, self.meter.times(asked, timed).0);
        let counted = self.take_judged(evaluation, score)?;
        self.end_if_idle();
        Ok(counted)
    }

    /// That of a point which is out, and when it went out.
    pub(super) fn evaluation_of(
        &self,
        id: EvalId,
        outcome: Outcome,
        timed: Option<&Completion>,
    ) -> Option<(Evaluation, Duration)> {
        let entry = self.engine.entry(id)?;
        let asked = entry.out_since()?;
        let (started, duration) = self.meter.times(asked, timed);
        let evaluation = Evaluation {
            id,
            purpose: entry.purpose,
            point: entry.point.clone(),
            outcome: outcome.checked(),
            outputs: Vec::new(),
            simulations: Vec::new(),
            step: entry.step,
            round: entry.round,
            worker: timed.map(|timed| timed.worker),
            started: self.meter.seconds_since_1970(started),
            duration,
        };
        Some((evaluation, asked))
    }

    /// Takes the evaluation of a point, and gives it back if it counts.
    pub(super) fn take_judged(
        &mut self,
        evaluation: Evaluation,
        score: Option<Score>,
    ) -> Result<Option<Evaluation>, Error> {
        // The last outcome of a batch sets the method to work.
        let planning = (self.engine.missing() == 1).then(|| self.meter.plan_span().entered());
        let counted = match self.preamble {
            Some(_) => self.tell_preamble(evaluation, score),
            None => self.record_evaluation(evaluation, score).map(Some),
        };
        drop(planning);
        self.announce_iterations();
        let counted = counted.map_err(|error| self.fail(error))?;
        self.reopen_if_outdone();
        self.proceed()?;
        Ok(counted)
    }

    /// Keeps the iterations that the latest outcome completed, and traces them.
    pub(super) fn announce_iterations(&mut self) {
        self.iterations = mem::take(&mut self.engine.iterations);
        for Iteration { index, f, step, gradient, noise, length, check, .. } in &self.iterations {
            let check = check.as_deref();
            tracing::debug!(name: "iteration", index, f, step, gradient, noise, length, check);
        }
    }

    /// Goes on until there are points to evaluate, or the run has ended.
    pub(super) fn proceed(&mut self) -> Result<(), Error> {
        while self.reason.is_none() {
            let done = match self.preamble {
                Some(_) if self.engine.has_fixed_points() => break,
                Some(_) => self.continue_preamble(),
                None => match self.engine.poll_decision() {
                    Some(decision) => self.carry_out(decision),
                    None => break,
                },
            };
            done.map_err(|error| self.fail(error))?;
        }
        if self.reason.is_none() {
            let counters = self.engine.counters();
            self.meter.follow(counters.steps, self.engine.missing(), counters.cache_hits);
        }
        Ok(())
    }

    fn carry_out(&mut self, decision: Decision) -> Result<(), Error> {
        match decision {
            Decision::Stop(reason) => self.conclude(reason),
            Decision::Check(point) => self.engine.fix(Purpose::Check, vec![point]),
            Decision::Repeat(point, count) => self.engine.fix(Purpose::Repeat, vec![point; count]),
            Decision::Tolerate(tolerate) => self.record(&Record::Tolerate(tolerate))?,
            Decision::Launch(launch) => {
                if let Some(old) = self
                    .engine
                    .search_width()
                    .filter(|&old| old != launch.width && !launch.is_sequel())
                {
                    self.notes.push(format!(
                        "the width was {old} and is {}, so the search began afresh from the best point",
                        launch.width
                    ));
                }
                self.meter.plan_span().in_scope(|| self.record(&Record::Launch(launch)))?;
            }
        }
        Ok(())
    }

    /// Applies a record that reaches the journal with the next evaluation.
    pub(super) fn record(&mut self, record: &Record) -> Result<(), Error> {
        self.add(record);
        self.engine.apply(record)
    }

    /// Adds a record to the journal, without what formulas have worked out.
    fn add(&mut self, record: &Record) {
        let (Some(journal), goal) = (&mut self.journal, &self.engine.problem.goal) else { return };
        let mut simulated = goal.has_formulas().then(|| record.clone());
        if let Some(
            Record::Evaluation(Evaluation { outputs, .. }) | Record::Given(Given { outputs, .. }),
        ) = &mut simulated
        {
            *outputs = goal.simulated(outputs);
        }
        journal.add(simulated.as_ref().unwrap_or(record));
    }

    /// Writes a scored evaluation, before the method may spend time on it, and applies it.
    pub(super) fn record_evaluation(
        &mut self,
        evaluation: Evaluation,
        score: Option<Score>,
    ) -> Result<Evaluation, Error> {
        let record = Record::Evaluation(evaluation.clone());
        self.add(&record);
        let written = self.write(Journal::commit);
        written.and(self.engine.apply_scored(&record, score)).map(|()| evaluation)
    }

    /// Writes what the journal has in hand, and syncs it if that is due.
    pub(super) fn commit(&mut self) -> Result<(), Error> {
        self.write(Journal::commit).map_err(|error| self.fail(error))
    }

    fn write(&mut self, how: fn(&mut Journal) -> Result<(), JournalError>) -> Result<(), Error> {
        const RESTORED: &str =
            "another program replaced or removed the journal during the run; it was put back whole";
        let Some(journal) = &mut self.journal else { return Ok(()) };
        let written = how(journal);
        if journal.was_restored() && !self.notes.iter().any(|note| note == RESTORED) {
            self.notes.push(RESTORED.into());
        }
        Ok(written?)
    }

    /// The first reason stands.
    pub(super) fn conclude(&mut self, reason: StopReason) {
        self.reason.get_or_insert(reason);
    }

    /// An error overrules any other reason: the tasks that it cancels may be heard of before it.
    pub(super) fn fail(&mut self, error: Error) -> Error {
        self.reason = Some(StopReason::Error(error.to_string()));
        error
    }

    /// Whether the journal's best value is still to be confirmed.
    pub(super) fn is_unconfirmed(&self) -> bool {
        self.preamble.as_ref().is_some_and(|preamble| preamble.check.is_some())
    }

    /// Lets go of the journal once nothing more can be told, so that the next run may have it.
    pub(super) fn end_if_idle(&mut self) {
        if let Some(reason) = &self.reason
            && !self.meter.has_ended()
            && self.engine.out() == 0
        {
            self.meter.end(reason.stop());
            if self.is_unconfirmed() && reason.stop() != Stop::Failed {
                let note = "the run has no result, because it ended before the objective had \
                            confirmed the journal's best value";
                self.notes.push(note.into());
            }
            self.notes.extend(self.note_on_luck());
            // One that cannot be synced is kept, for `finish` to say so.
            if self.write(Journal::sync).is_ok() {
                self.journal = None;
            }
        }
    }

    fn note_on_luck(&self) -> Option<String> {
        let incumbent = self.engine.incumbent();
        let is_luck = incumbent.may_be_luck(self.engine.belief().as_ref());
        let note = match incumbent.result()?.error {
            Some(_) => return None,
            None if is_luck && incumbent.result() == incumbent.best() => {
                "the values scatter, and the run ended before it could repeat its best one, which \
                 may be a lucky draw"
            }
            None if incumbent.has_glitch() || incumbent.result() != incumbent.best() => {
                "a better value was set aside as a glitch: no point right beside it came near it"
            }
            None => return None,
        };
        Some(note.into())
    }

    pub(super) fn time_left(&self) -> Duration {
        let left = |limit: Duration| limit.saturating_sub(self.meter.elapsed());
        self.options.max_time.map_or(Duration::MAX, left)
    }
}

pub(super) fn unknown_id(id: EvalId) -> Error {
    Error::input(format!("id {id} was never asked for, or was already told"))
}
