//! Rank 0: it hands each point to whichever worker is free, its own included.

use std::{
    collections::{HashMap, VecDeque},
    time::{Duration, Instant},
};

use mpi::topology::SimpleCommunicator;
use tracing::{Span, field};
use zosah_exec::{Abort, EvalId, Evaluator, Event, Objective, PointKey, Task, Threads};

use crate::{
    link::{Link, Patience},
    message::{Order, Reply, abort_on},
};

pub(crate) fn lead<R>(
    ranks: &SimpleCommunicator,
    workers: &[usize],
    threads: &Threads,
    objective: &impl Objective,
    body: impl FnOnce(&mut dyn Evaluator) -> R,
) -> Result<R, Abort> {
    let (link, bases) = (Link::new(ranks), vec![None; workers.len()]);
    let mut followers = Followers { link, bases, running: HashMap::new() };
    // The dispatcher itself holds a worker back until its last event has been handled.
    threads.clone().acknowledged(false).run(objective, |local| {
        followers.await_readiness()?;
        Ok(body(&mut Dispatcher::new(local, &mut followers, workers)))
    })?
}

/// The other ranks. Dropping it sends them home.
struct Followers<'a> {
    link: Link<'a>,
    /// For each rank, the base that it holds.
    bases: Vec<Option<PointKey>>,
    /// The rank of each of their evaluations, and a span, so that the leader's trace has every worker.
    running: HashMap<EvalId, (usize, Span)>,
}

impl Followers<'_> {
    fn await_readiness(&mut self) -> Result<(), Abort> {
        (1..self.bases.len()).try_for_each(|_| match self.link.wait() {
            (rank, Reply::Ready(Err(message))) => Err(abort_on(rank, &message)),
            _ => Ok(()),
        })
    }

    fn send(&mut self, rank: usize, Task { id, point, plane, case }: Task) {
        if self.bases[rank].replace(point.base_key()) != Some(point.base_key()) {
            self.link.send(rank, &Order::Base(point.base().to_vec()));
        }
        let span = tracing::info_span!("evaluation", id = id.0, worker = field::Empty, plane, rank);
        self.running.insert(id, (rank, span));
        let changes = point.changes().to_vec();
        self.link.send(rank, &Order::Evaluate { id: id.0, plane, case, changes });
    }

    fn poll(&mut self) -> Option<(usize, Event)> {
        let (rank, Reply::Event(event)) = self.link.poll()? else { return None };
        let event = event.received_from(rank);
        if let Some((_, span)) = event.id().and_then(|id| self.running.remove(&id))
            && let Event::Completed(done) = &event
        {
            span.record("worker", done.worker);
        }
        Some((rank, event))
    }

    fn tell_all(&mut self, order: &Order) {
        (1..self.bases.len()).for_each(|rank| self.link.send(rank, order));
    }
}

impl Drop for Followers<'_> {
    fn drop(&mut self) {
        self.tell_all(&Order::Leave);
        for _ in 1..self.bases.len() {
            while !matches!(self.link.wait(), (_, Reply::Left)) {}
        }
    }
}

struct Dispatcher<'a, 'link> {
    local: &'a mut dyn Evaluator,
    followers: &'a mut Followers<'link>,
    workers: usize,
    /// The rank of each free worker.
    free: VecDeque<usize>,
    /// Each task with the span of its batch.
    queue: VecDeque<(Task, Span)>,
    cancelled: Vec<EvalId>,
    patience: Patience,
}

impl<'a, 'link> Dispatcher<'a, 'link> {
    fn new(
        local: &'a mut dyn Evaluator,
        followers: &'a mut Followers<'link>,
        workers: &[usize],
    ) -> Self {
        // The ranks take turns, so that a small batch is spread over all nodes.
        let turns = 0..workers.iter().copied().max().unwrap_or(0);
        let ranks_in = |turn| (0..workers.len()).filter(move |&rank| turn < workers[rank]);
        let free: VecDeque<_> = turns.flat_map(ranks_in).collect();
        let (queue, cancelled, patience) = (VecDeque::new(), Vec::new(), Patience::new());
        Self { local, followers, workers: free.len(), free, queue, cancelled, patience }
    }

    fn dispatch(&mut self) {
        let count = self.free.len().min(self.queue.len());
        for (rank, (task, batch)) in self.free.drain(..count).zip(self.queue.drain(..count)) {
            let _in_batch = batch.enter();
            match rank {
                0 => self.local.submit(vec![task]),
                _ => self.followers.send(rank, task),
            }
            self.patience = Patience::new();
        }
    }

    /// An event and its rank, if one comes within a nap.
    fn look(&mut self, nap: Duration) -> Option<(usize, Event)> {
        self.followers.poll().or_else(|| Some((0, self.local.receive(nap)?)))
    }
}

impl Evaluator for Dispatcher<'_, '_> {
    fn workers(&self) -> usize {
        self.workers
    }

    fn submit(&mut self, tasks: Vec<Task>) {
        let batch = Span::current();
        self.queue.extend(tasks.into_iter().map(|task| (task, batch.clone())));
        self.dispatch();
    }

    fn receive(&mut self, timeout: Duration) -> Option<Event> {
        // Only now is the last event journalled, so a kill loses one evaluation a worker at most.
        self.dispatch();
        if let Some(id) = self.cancelled.pop() {
            return Some(Event::Cancelled(id));
        }
        let start = Instant::now();
        loop {
            let left = timeout.saturating_sub(start.elapsed());
            if let Some((rank, event)) = self.look(self.patience.nap().min(left)) {
                self.free.push_back(rank);
                self.patience = Patience::new();
                return Some(event);
            }
            if left.is_zero() {
                return None;
            }
        }
    }

    fn pending(&self) -> usize {
        self.queue.len() + self.cancelled.len() + self.workers - self.free.len()
    }

    fn cancel(&mut self) {
        self.cancelled.extend(self.queue.drain(..).map(|(task, _)| task.id));
        self.local.cancel();
        self.followers.tell_all(&Order::Cancel);
    }

    fn cancel_one(&mut self, id: EvalId) {
        if let Some(place) = self.queue.iter().position(|(task, _)| task.id == id) {
            self.queue.remove(place);
            self.cancelled.push(id);
        } else if let Some(&(rank, _)) = self.followers.running.get(&id) {
            self.followers.link.send(rank, &Order::CancelOne(id.0));
        } else {
            self.local.cancel_one(id);
        }
    }
}
