//! Points with cases. The rest of the engine sees whole points, and workers see simulations.

use std::{collections::HashMap, time::Duration};

use zosah_cache::{OutputStore, Purpose, Record, Simulation};
use zosah_core::{Case, EvalId, Failure, Outcome, Point};
use zosah_exec::Task;

use super::{
    jobs::{Assembly, Job, Jobs, Key},
    pace::{Pace, overdue_after},
    queue::Entry,
    state::Engine,
};

/// Points are split so many rounds ahead, among which the slow cases go first.
const ROUNDS_AHEAD: usize = 16;
/// Cases whose times differ by less than this keep their order.
const TIME_GRAIN: Duration = Duration::from_millis(10);

/// What the simulations so far add up to.
#[derive(Debug, Default)]
pub(super) struct Simulated {
    /// The simulation that stands for a case at its own variables, or its failure.
    known: HashMap<Key, Result<EvalId, Failure>>,
    outputs: OutputStore,
    /// How long each case usually takes.
    usual: HashMap<usize, Duration>,
    next_id: u64,
    pub jobs: Jobs,
}

impl Simulated {
    pub fn new(outputs: OutputStore) -> Self {
        Self { outputs, ..Self::default() }
    }

    /// Forgets the failures, and the others too if `is_all`.
    pub fn forget(&mut self, is_all: bool) {
        self.known.retain(|_, known| known.is_ok() && !is_all);
    }
}

/// # The fold
impl Engine {
    pub fn has_cases(&self) -> bool {
        !self.problem.goal.cases().is_empty()
    }

    /// Takes a simulation without counting it.
    pub fn keep_simulation(&mut self, simulation: &Simulation) {
        let (&Simulation { id, case, purpose, duration, .. }, all) =
            (simulation, &mut self.simulated);
        let failure = simulation.outcome.failure();
        let failure = failure.map(|failure| self.problem.goal.cases()[case].blame(failure));
        if let Outcome::Outputs(outputs) = &simulation.outcome {
            all.outputs.insert(id, outputs.clone());
            let usual = all.usual.entry(case).or_insert(duration);
            *usual = *usual / 4 * 3 + duration / 4;
        }
        all.jobs.finish(id, failure.as_ref());
        if !purpose.is_replicate() {
            let key = (case, Point::new(simulation.x.clone()).key());
            all.known.insert(key, failure.map_or(Ok(id), Err));
        }
    }

    pub(super) fn count_simulation(&mut self, simulation: &Simulation) {
        self.counters.count_simulation(simulation);
        self.simulated.next_id = self.simulated.next_id.max(simulation.id.0.saturating_add(1));
    }

    /// Counts a record that was made for other cases, and is of no use to this run.
    pub fn pass_over(&mut self, record: &Record) {
        self.retire();
        match record {
            Record::Simulation(simulation) => self.count_simulation(simulation),
            Record::Evaluation(evaluation) => {
                self.table.use_ids_to(evaluation.id.0.saturating_add(1));
                self.counters.points += 1;
                self.counters.failed_points += 1;
            }
            _ => {}
        }
    }

    /// Lets the simulations that have failed be tried again.
    pub fn forget_failed_simulations(&mut self) {
        self.simulated.forget(false);
    }
}

/// # The work in hand
impl Engine {
    /// Splits points until `most` simulations are waiting. Unless it `is_free`, the budget must allow each.
    pub fn split_points(&mut self, most: usize, is_free: bool, now: Duration) {
        if self.simulated.jobs.waiting() >= most {
            return;
        }
        // In an eager run, the age of a point must not be that of a queue.
        let ahead = if self.limits.is_eager { most } else { most.max(ROUNDS_AHEAD * self.width) };
        while self.simulated.jobs.waiting() < ahead
            && (is_free || self.affordable() > 0)
            && let Some(Task { id, point, .. }) = self.poll_work(1, now).pop()
            && let Some(purpose) = self.entry(id).map(|entry| entry.purpose)
        {
            let parts = self.parts_of(&point, purpose);
            self.simulated.jobs.split((id, purpose), parts, &mut self.simulated.next_id);
        }
        if self.width > 1 {
            let usual = |case| self.simulated.usual.get(&case).copied().unwrap_or_default();
            self.simulated.jobs.sort(|case| usual(case).as_millis() / TIME_GRAIN.as_millis());
        }
    }

    /// How many more simulations the next point to go out would take.
    pub(super) fn cost_of_next_point(&self) -> Option<u64> {
        let Entry { point, purpose, .. } = self.table.front().next_waiting()?;
        let parts = self.parts_of(point, *purpose).unwrap_or_default().into_iter().enumerate();
        let is_new = |(case, part): &(usize, Result<EvalId, Point>)| {
            part.as_ref().is_err_and(|own| {
                purpose.is_replicate() || !self.simulated.jobs.has((*case, own.key()))
            })
        };
        Some(parts.filter(is_new).count() as u64)
    }

    /// For each case, the simulation that stands at a point, or else its own variables there.
    fn parts_of(
        &self,
        point: &Point,
        purpose: Purpose,
    ) -> Result<Vec<Result<EvalId, Point>>, Failure> {
        let x = point.to_vec();
        let part = |(index, case): (usize, &Case)| {
            let own = Point::new(case.own(&x));
            let known = self.simulated.known.get(&(index, own.key()));
            match known.filter(|_| !purpose.is_replicate()) {
                Some(known) => known.clone().map(Ok),
                None => Ok(Err(own)),
            }
        };
        self.problem.goal.cases().iter().enumerate().map(part).collect()
    }

    pub fn poll_simulations(&mut self, most: usize, now: Duration) -> Vec<Task> {
        self.simulated.jobs.hand_out(most, now)
    }

    /// A simulation that is out, and since when.
    pub fn job(&self, id: EvalId) -> Option<(&Job, Duration)> {
        self.simulated.jobs.find_out(id)
    }

    /// The next point whose cases are all in, or of which one has failed, with its outcome.
    pub fn poll_joined(&mut self) -> Option<(EvalId, Assembly, Outcome)> {
        let (id, mut assembly) = self.simulated.jobs.take_ready()?;
        let each = assembly.simulations.iter().map(|&id| self.simulated.outputs.get(id));
        let outcome = match assembly.failure.take() {
            Some(failure) => Outcome::Failed(failure),
            None => Outcome::Outputs(Case::join(
                self.problem.goal.cases(),
                each.map(Option::unwrap_or_default),
            )),
        };
        Some((id, assembly, outcome))
    }

    /// The tasks that are out for a point.
    pub fn tasks_of(&self, point: EvalId) -> Vec<EvalId> {
        match self.has_cases() {
            true => self.simulated.jobs.out_for(point).collect(),
            false => vec![point],
        }
    }

    /// Takes it that a task has ended without an outcome, and gives the points that have none.
    pub fn points_lost_with(&mut self, task: EvalId) -> Vec<EvalId> {
        if self.has_cases() { self.simulated.jobs.abandon(task) } else { vec![task] }
    }

    /// The simulations that are overdue `now`, and that no point waits for any more.
    pub fn overdue_orphans(&self, pace: &Pace, now: Duration) -> impl Iterator<Item = EvalId> {
        let (limit, out) = (pace.overdue(), self.simulated.jobs.out());
        out.filter(move |&(_, job, since)| {
            job.is_orphan() && limit.is_some_and(|limit| now >= since + limit)
        })
        .map(|(id, ..)| id)
    }

    /// The oldest simulation, its age and the usual time of its case, if it is overdue `now`.
    pub fn overdue_simulation(&self, now: Duration) -> Option<(EvalId, Duration, Duration)> {
        let (id, job, since) = self.simulated.jobs.out().next()?;
        let (age, usual) = (now.saturating_sub(since), *self.simulated.usual.get(&job.case)?);
        (age >= overdue_after(usual)).then_some((id, age, usual))
    }
}
