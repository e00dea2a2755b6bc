//! The simulations of cases that are open, and the points that wait for them.
//!
//! A point is split into a job for each case that has not been simulated at its own variables. None
//! of this is journalled: a resume splits the point again, and finds what was paid for.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, VecDeque},
    time::Duration,
};

use zosah_cache::Purpose;
use zosah_core::{EvalId, Failure, Point, PointKey};
use zosah_exec::Task;

/// A case, and the key of its own variables.
pub(super) type Key = (usize, PointKey);

#[derive(Debug)]
pub(crate) struct Job {
    pub case: usize,
    pub point: Point,
    pub purpose: Purpose,
    awaited_by: Vec<EvalId>,
}

/// A point on its way.
#[derive(Debug, Default)]
pub(crate) struct Assembly {
    /// One for each case.
    pub simulations: Vec<EvalId>,
    pub failure: Option<Failure>,
    /// Whether it had to wait for any.
    pub has_waited: bool,
    missing: usize,
}

#[derive(Debug, Default)]
pub(super) struct Jobs {
    jobs: HashMap<EvalId, Job>,
    /// Finds the jobs that any point may share.
    shared: HashMap<Key, EvalId>,
    /// In the order in which they go out. Dropped ones stay here until their turn.
    waiting: VecDeque<EvalId>,
    /// The time of the run at which each went out.
    out: BTreeMap<EvalId, Duration>,
    points: HashMap<EvalId, Assembly>,
    ready: VecDeque<(EvalId, Assembly)>,
}

/// # Looking
impl Jobs {
    /// How many are waiting or out.
    pub fn open(&self) -> usize {
        self.jobs.len()
    }

    pub fn waiting(&self) -> usize {
        self.jobs.len() - self.out.len()
    }

    /// The id, the job and the time of each that is out, the lowest id first.
    pub fn out(&self) -> impl ExactSizeIterator<Item = (EvalId, &Job, Duration)> {
        self.out.iter().map(|(&id, &since)| (id, &self.jobs[&id], since))
    }

    pub fn has(&self, key: Key) -> bool {
        self.shared.contains_key(&key)
    }

    pub fn find_out(&self, id: EvalId) -> Option<(&Job, Duration)> {
        Some((self.jobs.get(&id)?, *self.out.get(&id)?))
    }

    /// Those that are out for a point.
    pub fn out_for(&self, point: EvalId) -> impl Iterator<Item = EvalId> {
        let all = self.points.get(&point).into_iter().flat_map(|point| &point.simulations);
        all.copied().filter(|id| self.out.contains_key(id))
    }
}

/// # Changing
impl Jobs {
    /// Opens a `point` whose cases have these `parts`: a simulation that is done, or the variables
    /// for one that is not. New jobs take their ids from `next_id`.
    pub fn split(
        &mut self,
        (point, purpose): (EvalId, Purpose),
        parts: Result<Vec<Result<EvalId, Point>>, Failure>,
        next_id: &mut u64,
    ) {
        let mut assembly =
            Assembly { failure: parts.as_ref().err().cloned(), ..Assembly::default() };
        for (case, part) in parts.into_iter().flatten().enumerate() {
            assembly.simulations.push(part.unwrap_or_else(|own| {
                let fresh = EvalId(*next_id);
                let id = match purpose.is_replicate() {
                    true => fresh,
                    false => *self.shared.entry((case, own.key())).or_insert(fresh),
                };
                let job = self.jobs.entry(id).or_insert_with(|| {
                    *next_id += 1;
                    self.waiting.push_back(id);
                    Job { case, point: own, purpose, awaited_by: Vec::new() }
                });
                job.awaited_by.push(point);
                (assembly.missing, assembly.has_waited) = (assembly.missing + 1, true);
                id
            }));
        }
        match assembly.missing {
            0 => self.ready.push_back((point, assembly)),
            _ => drop(self.points.insert(point, assembly)),
        }
    }

    /// Puts the waiting jobs of the cases with the greatest `weight` first.
    pub fn sort(&mut self, weight: impl Fn(usize) -> u128) {
        let weight_of = |id: &EvalId| Reverse(self.jobs.get(id).map(|job| weight(job.case)));
        self.waiting.make_contiguous().sort_by_cached_key(weight_of);
    }

    pub fn hand_out(&mut self, most: usize, now: Duration) -> Vec<Task> {
        let next = std::iter::from_fn(|| self.waiting.pop_front());
        let open = next.filter_map(|id| Some(self.jobs.get(&id)?.to_task(id)));
        let tasks: Vec<Task> = open.take(most).collect();
        self.out.extend(tasks.iter().map(|task| (task.id, now)));
        tasks
    }

    /// Ends a job, and with it each point that it completes or makes fail.
    pub fn finish(&mut self, id: EvalId, failure: Option<&Failure>) {
        for point in self.remove(id) {
            let Some(assembly) = self.points.get_mut(&point) else { continue };
            (assembly.missing, assembly.failure) = (assembly.missing - 1, failure.cloned());
            if assembly.missing == 0 || failure.is_some() {
                let assembly = self.release(point);
                self.ready.extend(assembly.map(|assembly| (point, assembly)));
            }
        }
    }

    /// Ends a job that has no outcome, and gives the points that have none either.
    pub fn abandon(&mut self, id: EvalId) -> Vec<EvalId> {
        let mut points = self.remove(id);
        points.retain(|&point| self.release(point).is_some());
        points
    }

    /// The next point that lacks nothing, or has failed.
    pub fn take_ready(&mut self) -> Option<(EvalId, Assembly)> {
        self.ready.pop_front()
    }

    /// Closes a point, and drops those of its jobs that have not begun and serve no other.
    fn release(&mut self, point: EvalId) -> Option<Assembly> {
        let assembly = self.points.remove(&point)?;
        for id in &assembly.simulations {
            let Some(job) = self.jobs.get_mut(id) else { continue };
            job.awaited_by.retain(|&other| other != point);
            if job.awaited_by.is_empty() && !self.out.contains_key(id) {
                self.remove(*id);
            }
        }
        Some(assembly)
    }

    /// Gives the points that waited for it.
    fn remove(&mut self, id: EvalId) -> Vec<EvalId> {
        let Some(job) = self.jobs.remove(&id) else { return Vec::new() };
        self.out.remove(&id);
        if !job.purpose.is_replicate() {
            self.shared.remove(&(job.case, job.point.key()));
        }
        job.awaited_by
    }
}

impl Job {
    pub fn is_orphan(&self) -> bool {
        self.awaited_by.is_empty()
    }

    pub fn to_task(&self, id: EvalId) -> Task {
        Task { case: Some(self.case), ..Task::new(id, self.point.clone()) }
    }
}
