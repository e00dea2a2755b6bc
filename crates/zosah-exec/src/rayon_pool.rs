//! An evaluator for hosts that already own a rayon pool.

use std::{collections::VecDeque, time::Duration};

use crossbeam::channel::{self, Receiver, Sender};
use rayon::{ScopeFifo, Yield};
use tracing::{Dispatch, dispatcher};

use crate::{
    Abort, EvalId, Evaluator, Event, Objective, Task,
    batch::Cancellations,
    worker::{Job, Worker},
};

/// Lends `body` an evaluator on the current rayon pool: the global one, or the one whose
/// `install` this is called in.
///
/// A worker is a slot, not a thread, so its state moves between threads. If the objective itself
/// uses rayon, a thread that waits in it may begin another evaluation, so it must hold no lock
/// meanwhile. [`Threads`](crate::Threads) has neither catch.
///
/// # Errors
///
/// If a worker's state cannot be built.
pub fn on_rayon<O, R>(objective: &O, body: impl FnOnce(&mut dyn Evaluator) -> R) -> Result<R, Abort>
where
    O: Objective<State: Send>,
{
    let workers = rayon::current_num_threads();
    let idle = (0..workers).map(|index| Worker::new(objective, index)).collect::<Result<_, _>>()?;
    let (sender, receiver) = channel::unbounded();
    Ok(rayon::in_place_scope_fifo(|scope| {
        let (queue, cancellations) = Default::default();
        body(&mut Slots { scope, objective, workers, idle, queue, cancellations, sender, receiver })
    }))
}

/// Rayon sees one job for each worker at most, which bounds how deeply evaluations can nest.
struct Slots<'a, 'scope, O: Objective> {
    scope: &'a ScopeFifo<'scope>,
    objective: &'scope O,
    workers: usize,
    idle: Vec<Worker<'scope, O>>,
    queue: VecDeque<Job>,
    cancellations: Cancellations,
    sender: Sender<(Worker<'scope, O>, Event)>,
    receiver: Receiver<(Worker<'scope, O>, Event)>,
}

impl<O: Objective<State: Send>> Slots<'_, '_, O> {
    fn fill(&mut self) {
        let count = self.idle.len().min(self.queue.len());
        for (mut worker, job) in self.idle.drain(..count).zip(self.queue.drain(..count)) {
            let sender = self.sender.clone();
            let subscriber = dispatcher::get_default(Dispatch::clone);
            self.scope.spawn_fifo(move |_| {
                let event = dispatcher::with_default(&subscriber, || worker.run(job));
                // The driver may have left.
                let _ = sender.send((worker, event));
            });
        }
    }
}

impl<O: Objective<State: Send>> Evaluator for Slots<'_, '_, O> {
    fn workers(&self) -> usize {
        self.workers
    }

    fn submit(&mut self, tasks: Vec<Task>) {
        self.queue.extend(Job::batch(tasks, &self.cancellations));
        self.fill();
    }

    fn receive(&mut self, timeout: Duration) -> Option<Event> {
        self.fill();
        // A driver on one of the pool's own threads must work too, for that may be the only one.
        while self.receiver.is_empty() && rayon::yield_now() == Some(Yield::Executed) {}
        let (worker, event) = self.receiver.recv_timeout(timeout).ok()?;
        self.idle.push(worker);
        self.cancellations.forget(event.id());
        Some(event)
    }

    fn pending(&self) -> usize {
        self.queue.len() + self.workers - self.idle.len()
    }

    fn cancel(&mut self) {
        self.cancellations.cancel(|| self.objective.interrupt());
    }

    fn cancel_one(&mut self, id: EvalId) {
        self.cancellations.cancel_one(id, || self.objective.interrupt_one(id));
    }
}

impl<O: Objective> Drop for Slots<'_, '_, O> {
    fn drop(&mut self) {
        if self.idle.len() < self.workers {
            self.cancellations.cancel(|| self.objective.interrupt());
        }
    }
}
