//! What a driver may ask of anything that evaluates points.

use std::time::{Duration, Instant};

use zosah_core::{EvalId, Outcome, Point};

use crate::Abort;

/// A point to evaluate.
#[derive(Clone, Debug)]
pub struct Task {
    /// Comes back in the task's [`Event`].
    pub id: EvalId,
    /// Where to evaluate. A case gets only the variables that it sees.
    pub point: Point,
    /// Tasks of one plane are dealt to one worker.
    pub plane: Option<usize>,
    /// The index of the case to simulate, if the problem has cases.
    pub case: Option<usize>,
}

impl Task {
    /// A task of no plane and no case.
    pub fn new(id: EvalId, point: Point) -> Self {
        Self { id, point, plane: None, case: None }
    }
}

/// An evaluation that ran to its end, with a value or a failure.
#[derive(Clone, Debug)]
pub struct Completion {
    /// The task's id.
    pub id: EvalId,
    /// What the objective said.
    pub outcome: Outcome,
    /// Who ran it, counted from zero.
    pub worker: usize,
    /// When it began.
    pub started: Instant,
    /// How long it took.
    pub duration: Duration,
}

/// What became of a task.
#[derive(Debug)]
pub enum Event {
    /// It has an outcome.
    Completed(Completion),
    /// It was stopped, or never begun. That says nothing about its point, so it is no failure.
    Cancelled(EvalId),
    /// It ends the run. The other pending tasks still get their events, completions among them.
    Aborted(Abort),
}

impl Event {
    /// The task that it is about, unless it is an abort.
    pub fn id(&self) -> Option<EvalId> {
        match *self {
            Self::Completed(Completion { id, .. }) | Self::Cancelled(id) => Some(id),
            Self::Aborted(_) => None,
        }
    }
}

/// Runs tasks, and streams back exactly one [`Event`] for each, in any order.
///
/// To stop without losing a paid evaluation, [`cancel`](Self::cancel), then
/// [`receive`](Self::receive) until nothing is [`pending`](Self::pending).
pub trait Evaluator {
    /// How many tasks can run at once.
    fn workers(&self) -> usize;

    /// Queues tasks, without waiting for them.
    fn submit(&mut self, tasks: Vec<Task>);

    /// The next event, or `None` if none came in time.
    fn receive(&mut self, timeout: Duration) -> Option<Event>;

    /// How many submitted tasks have not had their event received.
    fn pending(&self) -> usize;

    /// Gives up the tasks submitted so far: queued ones never begin, and running ones are asked
    /// to stop. Those that finish all the same are still completed. Later tasks run as usual.
    fn cancel(&mut self);

    /// Like [`cancel`](Self::cancel), for one pending task. An evaluator that cannot stop a
    /// single task does nothing.
    fn cancel_one(&mut self, _id: EvalId) {}

    /// How many tasks ran on another worker than the one they were dealt to.
    fn steals(&self) -> u64 {
        0
    }
}
