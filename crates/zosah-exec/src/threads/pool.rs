//! The running threads, and the driver's handle on them.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, Scope},
    time::Duration,
};

use core_affinity::CoreId;
use tracing::{Dispatch, dispatcher};

use super::queues::{Dealer, Queues};
use crate::{
    Abort, EvalId, Evaluator, Event, Objective, Task,
    batch::Cancellations,
    worker::{Job, Worker},
};

/// A worker that sends one of these with its event waits until it is dropped.
type Receipt = Sender<()>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub workers: usize,
    /// The index of the first worker.
    pub first: usize,
    pub stack_size: usize,
    pub pinned: bool,
    pub acknowledged: bool,
}

pub(super) struct Pool<'a, O: Objective> {
    objective: &'a O,
    workers: usize,
    pending: usize,
    cancellations: Cancellations,
    dealer: Dealer,
    events: Receiver<(Event, Option<Receipt>)>,
    last_receipt: Option<Receipt>,
}

impl<'a, O: Objective> Pool<'a, O> {
    /// Returns once every worker has its state.
    pub fn start(
        settings: Settings,
        objective: &'a O,
        scope: &'a Scope<'a, '_>,
    ) -> Result<Self, Abort> {
        let Settings { workers, first, stack_size, pinned, acknowledged } = settings;
        let dealer = Dealer::new(workers);
        let (outbox, events) = mpsc::channel();
        let (ready, readiness) = mpsc::channel();
        let mut cores = if pinned { cores_to_pin()? } else { Vec::new() }.into_iter().cycle();
        for (deque, index) in (first..first + workers).enumerate() {
            let (queues, outbox) = (Arc::clone(&dealer.queues), outbox.clone());
            let shift = Shift { index, deque, core: cores.next(), acknowledged, queues, outbox };
            let (ready, subscriber) = (ready.clone(), dispatcher::get_default(Dispatch::clone));
            let work =
                move || dispatcher::with_default(&subscriber, || shift.work(objective, ready));
            thread::Builder::new()
                .name(format!("worker {index}"))
                .stack_size(stack_size)
                .spawn_scoped(scope, work)
                .map_err(|error| {
                    Abort::error(format!(
                        "cannot start worker {index} with a stack of {stack_size} bytes: {error}"
                    ))
                })?;
        }
        drop(ready);
        readiness.iter().take(workers).collect::<Result<(), _>>()?;
        let (pending, cancellations, last_receipt) = Default::default();
        Ok(Self { objective, workers, pending, cancellations, dealer, events, last_receipt })
    }
}

fn cores_to_pin() -> Result<Vec<CoreId>, Abort> {
    // Were a pinned objective the first to use rayon, its whole pool would share that one core.
    rayon::current_num_threads();
    core_affinity::get_core_ids().ok_or_else(|| Abort::error("cannot list the cores to pin to"))
}

impl<O: Objective> Evaluator for Pool<'_, O> {
    fn workers(&self) -> usize {
        self.workers
    }

    fn submit(&mut self, tasks: Vec<Task>) {
        self.pending += tasks.len();
        self.dealer.deal(Job::batch(tasks, &self.cancellations));
    }

    fn receive(&mut self, timeout: Duration) -> Option<Event> {
        self.last_receipt = None;
        let (event, receipt) = self.events.recv_timeout(timeout).ok()?;
        self.pending -= 1;
        self.cancellations.forget(event.id());
        self.last_receipt = receipt;
        Some(event)
    }

    fn pending(&self) -> usize {
        self.pending
    }

    fn cancel(&mut self) {
        self.cancellations.cancel(|| self.objective.interrupt());
    }

    fn cancel_one(&mut self, id: EvalId) {
        self.cancellations.cancel_one(id, || self.objective.interrupt_one(id));
    }

    fn steals(&self) -> u64 {
        self.dealer.queues.steals()
    }
}

impl<O: Objective> Drop for Pool<'_, O> {
    fn drop(&mut self) {
        if self.pending > 0 {
            self.cancel();
        }
    }
}

/// The life of one thread.
struct Shift {
    index: usize,
    deque: usize,
    core: Option<CoreId>,
    acknowledged: bool,
    queues: Arc<Queues>,
    outbox: Sender<(Event, Option<Receipt>)>,
}

impl Shift {
    // A send fails only once the driver has left, and then the queues are closing too.
    fn work(self, objective: &impl Objective, ready: Sender<Result<(), Abort>>) {
        if self.core.is_some_and(|core| !core_affinity::set_for_current(core)) {
            tracing::warn!(worker = self.index, "cannot pin the worker, so it runs on any core");
        }
        let mut worker = match Worker::new(objective, self.index) {
            Ok(worker) => worker,
            Err(abort) => return drop(ready.send(Err(abort))),
        };
        let _ = ready.send(Ok(()));
        while let Some(job) = self.queues.next(self.deque) {
            self.report(worker.run(job));
        }
    }

    fn report(&self, event: Event) {
        let waits = self.acknowledged && matches!(event, Event::Completed(_));
        let (receipt, dropped) = waits.then(mpsc::channel).unzip();
        if self.outbox.send((event, receipt)).is_ok()
            && let Some(dropped) = dropped
        {
            let _ = dropped.recv();
        }
    }
}
