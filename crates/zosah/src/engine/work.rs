//! The work in hand. None of it is journalled: it ends with its process.

use std::time::Duration;

use zosah_cache::Purpose;
use zosah_core::{EvalId, Point, Reply};
use zosah_exec::Task;

use super::{jobs::Jobs, queue::Entry, repeats, state::Engine, sweep::Sweep};

impl Engine {
    /// Puts these points before those of the search.
    pub fn fix(&mut self, purpose: Purpose, points: Vec<Point>) {
        // The check on resuming must leave the counts as they are.
        if purpose != Purpose::Check && !points.is_empty() {
            self.counters.end_batch();
        }
        self.table.fix(purpose, points, self.counters.steps, self.counters.rounds, self.width);
    }

    /// Lines up the sweep's points that have no outcome yet. The others are cache hits.
    pub fn fix_sweep(&mut self, missing: Vec<Point>) {
        let all = self.sweep.as_ref().map_or(0, Sweep::allowed);
        self.counters.cache_hits += (all - missing.len()) as u64;
        self.fix(self.sweep.as_ref().map_or(Purpose::Sweep, |sweep| sweep.purpose), missing);
    }

    /// Takes a fixed point off the list without counting it.
    pub fn strike_off(&mut self, id: EvalId) {
        self.table.finish_fixed(id, Reply::Late);
    }

    /// Hands out `most` points at most, at the time `now` of the run.
    pub fn poll_work(&mut self, most: usize, now: Duration) -> Vec<Task> {
        if !self.has_fixed_points() {
            self.number();
        }
        self.table.hand_out(most, self.target_interval(), now)
    }

    pub(super) fn target_interval(&self) -> usize {
        self.limits.target_interval(self.problem.points_in(self.width))
    }

    /// Makes the points that are out wait again.
    pub fn take_back(&mut self) {
        self.simulated.jobs = Jobs::default();
        self.table.take_back(|_| true);
    }

    pub fn entry(&self, id: EvalId) -> Option<&Entry> {
        self.table.find(id)
    }

    pub fn tasks_out(&self) -> Vec<Task> {
        if self.has_cases() {
            return self.simulated.jobs.out().map(|(id, job, _)| job.to_task(id)).collect();
        }
        self.table.fixed.tasks_out().chain(self.table.searched.tasks_out()).collect()
    }

    /// How many tasks are out.
    pub fn out(&self) -> usize {
        if self.has_cases() { self.simulated.jobs.out().len() } else { self.table.out() }
    }

    /// How many outcomes the batch in hand still lacks.
    pub fn missing(&self) -> usize {
        self.table.front().missing()
    }

    pub fn has_fixed_points(&self) -> bool {
        self.table.fixed.missing() > 0
    }

    /// How many more points the budget lets go out.
    pub fn affordable(&self) -> usize {
        let reserved = if self.has_fixed_points() { 0 } else { self.reserve() };
        let left = match (self.points_left(), self.evaluations_left()) {
            (0, rest @ 1..) => {
                u64::from(self.cost_of_next_point().is_some_and(|cost| cost <= rest))
            }
            (points, _) => points,
        };
        left.saturating_sub(reserved).try_into().unwrap_or(usize::MAX)
    }

    /// For how many points the budget is enough, were each to need all its cases.
    pub(super) fn points_left(&self) -> u64 {
        self.evaluations_left() / self.problem.cost()
    }

    fn evaluations_left(&self) -> u64 {
        let open = if self.has_cases() { self.simulated.jobs.open() } else { self.table.out() };
        self.limits.evaluations.saturating_sub(self.counters.evaluations + open as u64)
    }

    /// How many repeats settle a noisy result.
    pub(super) fn wanted_repeats(&self) -> u64 {
        repeats::wanted(self.limits.evaluations / self.problem.cost())
    }

    /// The points of the budget that are kept for repeats of the result.
    pub(super) fn reserve(&self) -> u64 {
        match self.incumbent.may_be_luck(self.belief().as_ref()) {
            true => 1 + self.wanted_repeats(),
            false => 2 * u64::from(self.incumbent.has_glitch()),
        }
    }
}
