//! The loop between a solver and an evaluator.

use std::{mem, ops::ControlFlow, time::Duration};

use zosah_cache::{Evaluation, Simulation};
use zosah_core::{Cause, EvalId, Outcome};
use zosah_exec::{Evaluator, Event, Objective};

use super::{ask_tell::Solver, cases::News};
use crate::{
    error::Error,
    report::{Progress, Report, Stop, StopReason},
};

/// The longest wait before the observer and the clock are looked at again.
const POLL: Duration = Duration::from_millis(50);

/// A huge batch enters the evaluator this many tasks at a time, which bounds its queues.
const WINDOW: usize = 1 << 14;

/// # Running on an evaluator
impl Solver {
    /// Runs to the end on `evaluator`, which must have nothing pending.
    ///
    /// `observer` is called on this thread after each evaluation, and at least twenty times a
    /// second between them. Its `Break` stops the run as [`Stop::Interrupted`], and so does a task
    /// that the evaluator cancels by itself. Any stop cancels the pending tasks, and keeps the
    /// outcome of each one that finishes all the same, but for the crashes and errors that come
    /// with an interruption.
    ///
    /// # Errors
    ///
    /// If the evaluator aborts, or the journal is refused or cannot be written. The error carries
    /// the report so far.
    pub fn run(
        &mut self,
        evaluator: &mut dyn Evaluator,
        observer: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        self.meter.workers = Some(evaluator.workers());
        let earlier_steals = evaluator.steals();
        let (ending, next_look) = Default::default();
        let mut driver =
            Driver { solver: self, evaluator, observer, error: None, ending, next_look };
        driver.drive();
        let error = driver.error;
        self.meter.steals = evaluator.steals() - earlier_steals;
        let finished = self.finish();
        error.map_or(finished, |error| Err(error.with_report(self.report())))
    }

    /// [`run`](Self::run)s on the threads that the options describe.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run), or if the threads or their states cannot be made.
    pub fn run_on_threads(
        &mut self,
        objective: &impl Objective,
        observer: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        self.options.threads().run(objective, |evaluator| self.run(evaluator, observer))?
    }
}

struct Driver<'a, F> {
    solver: &'a mut Solver,
    evaluator: &'a mut dyn Evaluator,
    observer: F,
    /// The first error.
    error: Option<Error>,
    /// The tasks that were cancelled because they are far overdue, and when to look for more.
    ending: Vec<EvalId>,
    next_look: Duration,
}

impl<F: FnMut(&Progress) -> ControlFlow<()>> Driver<'_, F> {
    fn drive(&mut self) {
        // What the caller had asked for and not told would otherwise be awaited for ever.
        self.solver.engine.take_back();
        self.observe(None);
        loop {
            while self.submit() {
                match self.solver.options.eager {
                    true => self.receive_eagerly(),
                    false => drop(self.receive(self.solver.time_left().min(POLL))),
                }
            }
            let cancelled = self.drain();
            if self.solver.stopped().is_some() {
                return;
            }
            // A late outcome has given the search more to do.
            let abandoned = cancelled.into_iter().try_for_each(|id| self.solver.abandon(id));
            self.error = self.error.take().or(abandoned.err());
        }
    }

    /// Cancels what is pending, and gives the tasks that have no outcome.
    fn drain(&mut self) -> Vec<EvalId> {
        if self.evaluator.pending() > 0 {
            self.evaluator.cancel();
        }
        let mut cancelled = Vec::new();
        while self.evaluator.pending() > 0 {
            match self.evaluator.receive(POLL) {
                Some(Event::Cancelled(id)) if !self.ending.contains(&id) => {
                    cancelled.push(id);
                    self.observe(None);
                }
                event => self.handle(event),
            }
        }
        cancelled
    }

    /// Waits until the batch is due to be closed at the latest, and takes all that has come by then.
    fn receive_eagerly(&mut self) {
        let patience = self.solver.patience().filter(|_| self.room() > 0).unwrap_or(POLL);
        let mut has_more = self.receive(patience.min(self.solver.time_left()).min(POLL));
        while has_more && self.evaluator.pending() > 0 {
            has_more = self.receive(Duration::ZERO);
        }
        let now = self.solver.meter.elapsed();
        if now >= self.next_look {
            self.next_look = now + POLL;
            for id in self.solver.far_overdue(self.evaluator.workers()) {
                if !self.ending.contains(&id) {
                    self.ending.push(id);
                    self.evaluator.cancel_one(id);
                }
            }
        }
    }

    /// How many more tasks the evaluator may have. In an eager run none waits in its queues, so that
    /// the age of a task is how long it has run. Nor does a case, which may yet be dropped.
    fn room(&self) -> usize {
        match self.evaluator.pending() {
            pending if self.solver.options.eager || self.solver.engine.has_cases() => {
                self.evaluator.workers().saturating_sub(pending)
            }
            ..WINDOW => WINDOW,
            _ => 0,
        }
    }

    /// Whether the run goes on.
    fn submit(&mut self) -> bool {
        let tasks = self.solver.ask_at_most(self.room());
        let goes_on = tasks.is_some();
        if let Some(tasks) = tasks.filter(|tasks| !tasks.is_empty()) {
            self.solver.meter.batch_span().in_scope(|| self.evaluator.submit(tasks));
        }
        self.observe_news();
        goes_on
    }

    /// Whether an event came in time.
    fn receive(&mut self, patience: Duration) -> bool {
        let event = self.evaluator.receive(patience);
        let has_come = event.is_some();
        self.handle(event);
        has_come
    }

    fn handle(&mut self, event: Option<Event>) {
        let id = event.as_ref().and_then(Event::id);
        let was_ended = self.ending.extract_if(.., |ending| Some(*ending) == id).count() > 0;
        let received = match event {
            Some(Event::Cancelled(id)) if was_ended => self.solver.abandon(id).map(|()| None),
            Some(Event::Completed(completion)) if self.is_casualty(&completion.outcome) => Ok(None),
            Some(Event::Completed(completion)) => self.solver.complete(completion),
            Some(Event::Aborted(abort)) => Err(self.solver.fail(abort.into())),
            Some(Event::Cancelled(_)) => {
                self.solver.stop();
                Ok(None)
            }
            None => self.solver.commit().map(|()| None),
        };
        match received {
            Ok(_) if self.observe_news() => {}
            Ok(latest) => self.observe(latest.as_ref()),
            Err(error) => drop(self.error.get_or_insert(error)),
        }
    }

    /// Whether a failure may be the work of an interruption: a signal hits simulators too.
    fn is_casualty(&mut self, outcome: &Outcome) -> bool {
        if outcome.failure().is_none_or(|failure| failure.cause == Cause::NotFinite) {
            return false;
        }
        self.observe(None);
        self.solver.stopped() == Some(Stop::Interrupted)
    }

    /// Shows what has come of cases, and says whether there was anything.
    fn observe_news(&mut self) -> bool {
        let News { simulation, points } = mem::take(&mut self.solver.news);
        simulation.iter().for_each(|simulation| self.show(None, Some(simulation)));
        points.iter().for_each(|point| self.observe(Some(point)));
        simulation.is_some() || !points.is_empty()
    }

    fn observe(&mut self, latest: Option<&Evaluation>) {
        self.show(latest, None);
    }

    fn show(&mut self, latest: Option<&Evaluation>, simulation: Option<&Simulation>) {
        if (self.observer)(&Progress { latest, simulation, ..self.solver.progress() }).is_break() {
            self.solver.conclude(StopReason::Observer);
        }
    }
}
