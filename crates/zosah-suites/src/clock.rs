//! Workers on a simulated clock, so that runs with uneven evaluations take no time and can be repeated.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use zosah::{
    EvalId, Evaluator, Outcome, Solver, Task,
    exec::{Completion, Event},
};

/// An evaluator whose evaluations take as long as `simulate` says, on a clock of its own.
pub struct SimulatedWorkers<F> {
    /// Whether a running evaluation ends when it is cancelled, as a process does and a thread does not.
    pub can_end: bool,
    /// The time that the workers have spent in evaluations that have ended.
    pub busy: Duration,
    simulate: F,
    nanoseconds: Arc<AtomicU64>,
    origin: Instant,
    running: Vec<Option<Running>>,
    queue: VecDeque<Task>,
    cancelled: Vec<EvalId>,
}

struct Running {
    id: EvalId,
    outcome: Outcome,
    began: Duration,
    duration: Duration,
}

impl<F: FnMut(&[f64]) -> (Outcome, Duration)> SimulatedWorkers<F> {
    /// So many `workers`, whose clock becomes that of `solver`.
    pub fn new(solver: &mut Solver, workers: usize, simulate: F) -> Self {
        let nanoseconds = Arc::new(AtomicU64::new(0));
        let clock = Arc::clone(&nanoseconds);
        solver.set_clock(move || Duration::from_nanos(clock.load(Ordering::Relaxed)));
        Self {
            can_end: true,
            busy: Duration::ZERO,
            simulate,
            nanoseconds,
            origin: Instant::now(),
            running: std::iter::repeat_with(|| None).take(workers).collect(),
            queue: VecDeque::new(),
            cancelled: Vec::new(),
        }
    }

    /// The simulated time.
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed))
    }

    fn fill(&mut self) {
        let began = self.now();
        for slot in self.running.iter_mut().filter(|slot| slot.is_none()) {
            let Some(Task { id, point, .. }) = self.queue.pop_front() else { return };
            let (outcome, duration) = (self.simulate)(&point.to_vec());
            *slot = Some(Running { id, outcome, began, duration });
        }
    }

    fn end(&mut self, chosen: impl Fn(EvalId) -> bool) {
        let now = self.now();
        self.cancelled.extend(self.queue.iter().map(|task| task.id).filter(|&id| chosen(id)));
        self.queue.retain(|task| !chosen(task.id));
        for slot in &mut self.running {
            if let Some(ended) = slot.take_if(|running| self.can_end && chosen(running.id)) {
                self.busy += now - ended.began;
                self.cancelled.push(ended.id);
            }
        }
    }
}

impl<F: FnMut(&[f64]) -> (Outcome, Duration)> Evaluator for SimulatedWorkers<F> {
    fn workers(&self) -> usize {
        self.running.len()
    }

    fn submit(&mut self, tasks: Vec<Task>) {
        self.queue.extend(tasks);
        self.fill();
    }

    fn receive(&mut self, timeout: Duration) -> Option<Event> {
        self.fill();
        if let Some(id) = self.cancelled.pop() {
            return Some(Event::Cancelled(id));
        }
        let until = self.now() + timeout;
        let ends = self.running.iter().enumerate().filter_map(|(worker, running)| {
            running.as_ref().map(|running| (running.began + running.duration, worker))
        });
        let next = ends.min().filter(|&(end, _)| end <= until);
        let now = next.map_or(until, |(end, _)| end);
        self.nanoseconds.store(now.as_nanos() as u64, Ordering::Relaxed);
        let (_, worker) = next?;
        let Running { id, outcome, began, duration } = self.running[worker].take()?;
        self.busy += duration;
        let started = self.origin + began;
        Some(Event::Completed(Completion { id, outcome, worker, started, duration }))
    }

    fn pending(&self) -> usize {
        self.queue.len() + self.cancelled.len() + self.running.iter().flatten().count()
    }

    fn cancel(&mut self) {
        self.end(|_| true);
    }

    fn cancel_one(&mut self, id: EvalId) {
        self.end(|other| other == id);
    }
}
