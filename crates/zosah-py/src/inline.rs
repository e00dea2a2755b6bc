//! One worker on the caller's own thread, where Ctrl-C, debuggers and thread-bound objects work.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use pyo3::{Py, PyAny};
use tracing::Span;
use zosah::{
    Evaluator, Expander, Task,
    exec::{Abort, Completion, Event, Halt, Objective},
};

use crate::workers::{Worker, Workers};

/// Evaluates a task when its event is asked for.
pub struct Inline<'a> {
    workers: &'a Workers<'a>,
    worker: Worker,
    expander: Expander,
    /// Never set: nothing is cancelled while the caller's own thread evaluates.
    event: Py<PyAny>,
    /// Each task with the span of its batch.
    queue: VecDeque<(Task, Span)>,
    /// How many tasks at the front of the queue are cancelled.
    cancelled: usize,
}

impl<'a> Inline<'a> {
    pub fn new(workers: &'a Workers<'a>) -> Result<Self, Abort> {
        let (worker, expander) = (workers.state(0)?, Expander::default());
        let event = workers.new_event()?;
        Ok(Self { workers, worker, expander, event, queue: VecDeque::new(), cancelled: 0 })
    }
}

impl Evaluator for Inline<'_> {
    fn workers(&self) -> usize {
        1
    }

    fn submit(&mut self, tasks: Vec<Task>) {
        self.queue.extend(tasks.into_iter().map(|task| (task, Span::current())));
    }

    fn receive(&mut self, _timeout: Duration) -> Option<Event> {
        let (Task { id, point, plane, case }, batch) = self.queue.pop_front()?;
        if self.cancelled > 0 {
            self.cancelled -= 1;
            return Some(Event::Cancelled(id));
        }
        let (worker, started) = (0, Instant::now());
        let span = tracing::info_span!(parent: &batch, "evaluation", id = id.0, worker, plane);
        let x = self.expander.expand(&point);
        Some(match span.in_scope(|| self.workers.call(&self.worker, x, case, &self.event)) {
            Ok(outcome) => {
                let duration = started.elapsed();
                Event::Completed(Completion { id, outcome, worker, started, duration })
            }
            Err(Halt::Cancelled) => Event::Cancelled(id),
            Err(Halt::Aborted(abort)) => Event::Aborted(abort),
        })
    }

    fn pending(&self) -> usize {
        self.queue.len()
    }

    fn cancel(&mut self) {
        self.cancelled = self.queue.len();
    }
}
