//! Asking for the simulations of cases, and joining what is told of them.

use std::time::Duration;

use zosah_cache::{Evaluation, Record, Simulation};
use zosah_core::{Case, EvalId, Outcome};
use zosah_exec::{Completion, Task};

use super::ask_tell::{Solver, unknown_id};
use crate::error::Error;

impl Solver {
    /// The cases, which a [`Task`] names by their index. There may be none.
    pub fn cases(&self) -> &[Case] {
        self.goal().cases()
    }

    /// Up to `most` simulations, or `None` if points that cost nothing have ended the run.
    pub(super) fn ask_simulations(&mut self, most: usize, now: Duration) -> Option<Vec<Task>> {
        loop {
            // The checks of the preamble are outside the budget.
            self.engine.split_points(most, self.preamble.is_some(), now);
            let has_joined = self.join_points().ok()?;
            if self.reason.is_some() {
                return None;
            } else if !has_joined {
                return Some(self.engine.poll_simulations(most, now));
            }
        }
    }

    /// Takes the outcome of a simulation, and gives the last point that it has completed.
    pub(super) fn take_simulation(
        &mut self,
        id: EvalId,
        outcome: Outcome,
        timed: Option<&Completion>,
    ) -> Result<Option<Evaluation>, Error> {
        let (job, asked) = self.engine.job(id).ok_or_else(|| unknown_id(id))?;
        let (started, duration) = self.meter.times(asked, timed);
        let simulation = Simulation {
            id,
            case: job.case,
            purpose: job.purpose,
            x: job.point.to_vec(),
            outcome: outcome.of_case(),
            round: self.engine.counters().next_round(self.width()),
            worker: timed.map(|timed| timed.worker),
            started: self.meter.seconds_since_1970(started),
            duration,
        };
        self.meter.busy += duration;
        if self.preamble.is_some() {
            self.engine.keep_simulation(&simulation);
        } else {
            let recorded = self.record(&Record::Simulation(simulation.clone()));
            self.news.simulation = Some(simulation);
            recorded.and_then(|()| self.commit())?;
        }
        self.join_points()?;
        self.proceed()?;
        self.end_if_idle();
        Ok(self.news.points.last().cloned())
    }

    /// Tells the engine each point that is complete, and says whether there was one.
    fn join_points(&mut self) -> Result<bool, Error> {
        let mut has_joined = false;
        while let Some((id, assembly, outcome)) = self.engine.poll_joined() {
            has_joined = true;
            // Its search may have given way to another meanwhile.
            let Some((mut evaluation, asked)) = self.evaluation_of(id, outcome, None) else {
                continue;
            };
            (evaluation.simulations, evaluation.round) =
                (assembly.simulations, self.engine.counters().rounds);
            if self.options.eager && assembly.has_waited && evaluation.outcome.failure().is_none() {
                self.pace.record(asked, evaluation.duration);
            }
            let score = self.engine.judge_new(&mut evaluation);
            let counted = self.take_judged(evaluation, score)?;
            self.news.points.extend(counted);
        }
        Ok(has_joined)
    }
}

/// What the latest `ask` or `tell` has brought, for an observer.
#[derive(Default)]
pub(super) struct News {
    pub simulation: Option<Simulation>,
    pub points: Vec<Evaluation>,
}
