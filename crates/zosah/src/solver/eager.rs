//! Going on without slow evaluations, and ending those that hang.

use std::time::Duration;

use zosah_cache::{Abandon, Evaluation, Purpose, Record};
use zosah_core::EvalId;

use super::ask_tell::Solver;
use crate::{
    error::Error,
    report::{Overdue, StopReason},
};

/// Quicker evaluations never add up to a loss that is worth a note, so they are spared a median.
const QUICK: Duration = Duration::from_millis(1);

/// # With [`eager`](crate::Options::eager)
impl Solver {
    /// How long it is until [`ask`](Self::ask) has new points even if nothing is told, because all
    /// that the search lacks is late by then. `None` if it must wait for an outcome.
    pub fn patience(&self) -> Option<Duration> {
        let due = self.may_close().then(|| self.engine.closing_time(&self.pace))??;
        Some(due.saturating_sub(self.meter.elapsed()))
    }

    /// Makes `clock` tell the time since the solver was made, as in a simulation of a run.
    pub fn set_clock(&mut self, clock: impl Fn() -> Duration + Send + Sync + 'static) {
        self.meter.clock = Some(Box::new(clock));
    }
}

impl Solver {
    fn may_close(&self) -> bool {
        self.options.eager && self.reason.is_none() && !self.engine.has_fixed_points()
    }

    /// Lets the search go on, if all that it lacks is late.
    pub(super) fn close_if_due(&mut self) -> Result<(), Error> {
        while self.may_close()
            && let Some(close) = self.engine.poll_close(&self.pace, self.meter.elapsed())
        {
            self.steer(&Record::Close(close))?;
        }
        Ok(())
    }

    /// The tasks that are to be ended, if they run on so many `workers`.
    pub(super) fn far_overdue(&mut self, workers: usize) -> Vec<EvalId> {
        let (workers, now) = (self.engine.problem.points_in(workers), self.meter.elapsed());
        let points = self.engine.poll_endings(&mut self.pace, workers, now);
        let tasks = points.into_iter().flat_map(|point| self.engine.tasks_of(point));
        tasks.chain(self.engine.overdue_orphans(&self.pace, now)).collect()
    }

    /// Takes it that a task was ended, and has no outcome.
    pub(super) fn abandon(&mut self, id: EvalId) -> Result<(), Error> {
        self.engine.points_lost_with(id).into_iter().try_for_each(|id| self.abandon_point(id))
    }

    fn abandon_point(&mut self, id: EvalId) -> Result<(), Error> {
        let Some(entry) = self.engine.entry(id) else { return Ok(()) };
        if entry.purpose != Purpose::Search {
            self.engine.hand_out_again(id);
            return Ok(());
        }
        let age = entry.age(self.meter.elapsed()).unwrap_or_default();
        self.steer(&Record::Abandon(Abandon { id: id.0, seconds: age.as_millis() as f64 / 1e3 }))
    }

    fn steer(&mut self, record: &Record) -> Result<(), Error> {
        self.meter
            .plan_span()
            .in_scope(|| self.record(record))
            .map_err(|error| self.fail(error))?;
        self.announce_iterations();
        self.proceed()
    }

    /// A search that has ended did not see a better point that came late, so a fresh one sets out.
    pub(super) fn reopen_if_outdone(&mut self) {
        if matches!(self.reason, Some(StopReason::Solved(_))) && self.engine.is_outdone() {
            self.reason = None;
        }
    }

    /// Learns from an evaluation that went out when it was `asked` for, and began at `began`.
    pub(super) fn time(&mut self, evaluation: &Evaluation, asked: Duration, began: Duration) {
        let now = self.meter.elapsed();
        // An eager run holds ages against durations, so both are taken as the solver sees them.
        let duration =
            if self.options.eager { now.saturating_sub(asked) } else { evaluation.duration };
        if evaluation.outcome.failure().is_none() {
            self.pace.record(asked, duration);
        }
        let Some(workers) = self.meter.workers.filter(|_| !self.options.eager) else { return };
        if self.engine.out() > workers {
            self.meter.queued = now;
        }
        if workers > 1 && evaluation.purpose == Purpose::Search {
            let usual = if duration > QUICK { self.pace.usual() } else { None };
            self.waiting.add(began, duration, usual);
            if self.engine.out() == 1 {
                self.waiting.end_batch();
            }
        }
    }

    pub(super) fn overdue(&self) -> Option<Overdue> {
        if self.engine.has_cases() {
            let (id, age, usual) = self.engine.overdue_simulation(self.meter.elapsed())?;
            return Some(Overdue { id, age, usual });
        }
        let (id, age) = self.engine.overdue(&self.pace, self.meter.queued, self.meter.elapsed())?;
        Some(Overdue { id, age, usual: self.pace.usual()? })
    }
}
