//! Where jobs wait: a deque for each worker, and an injector for jobs of no plane.

use std::{
    iter,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use crossbeam::deque::{self, Injector, Steal, Stealer};
use parking_lot::{Condvar, Mutex};

use crate::worker::Job;

/// The driver's end. Dropping it sends the workers home.
pub(super) struct Dealer {
    deques: Vec<deque::Worker<Job>>,
    pub queues: Arc<Queues>,
}

/// The workers' end.
#[derive(Default)]
pub(super) struct Queues {
    injector: Injector<Job>,
    deques: Vec<Stealer<Job>>,
    steals: AtomicU64,
    closed: Mutex<bool>,
    wake: Condvar,
}

impl Dealer {
    pub fn new(workers: usize) -> Self {
        let deques: Vec<_> = iter::repeat_with(deque::Worker::new_fifo).take(workers).collect();
        let stealers = deques.iter().map(deque::Worker::stealer).collect();
        Self { deques, queues: Arc::new(Queues { deques: stealers, ..Queues::default() }) }
    }

    pub fn deal(&self, jobs: impl Iterator<Item = Job>) {
        let mut count = 0;
        for job in jobs {
            match job.task.plane {
                Some(plane) => self.deques[plane % self.deques.len()].push(job),
                None => self.queues.injector.push(job),
            }
            count += 1;
        }
        // A worker looks once more under this lock before it parks, so none misses the call.
        drop(self.queues.closed.lock());
        for _ in 0..self.deques.len().min(count) {
            self.queues.wake.notify_one();
        }
    }
}

impl Drop for Dealer {
    fn drop(&mut self) {
        *self.queues.closed.lock() = true;
        self.queues.wake.notify_all();
    }
}

impl Queues {
    /// The worker's next job. It parks until there is one, or until the dealer has gone.
    pub fn next(&self, worker: usize) -> Option<Job> {
        self.find(worker).or_else(|| {
            let mut closed = self.closed.lock();
            while !*closed {
                if let Some(job) = self.find(worker) {
                    return Some(job);
                }
                self.wake.wait(&mut closed);
            }
            None
        })
    }

    pub fn steals(&self) -> u64 {
        self.steals.load(Ordering::Relaxed)
    }

    fn find(&self, worker: usize) -> Option<Job> {
        let mut attempts =
            iter::repeat_with(|| self.injector.steal().or_else(|| self.take(worker)));
        attempts.find(|attempt| !attempt.is_retry())?.success()
    }

    /// Takes from the worker's own deque, or else from the longest, whose owner is furthest behind.
    /// One job at a time: a second one in hand would wait behind the first while others idle.
    fn take(&self, worker: usize) -> Steal<Job> {
        let longest = || self.deques.iter().map(Stealer::len).zip(0..).max();
        let own = Some((self.deques[worker].len(), worker)).filter(|&(length, _)| length > 0);
        let Some((1.., owner)) = own.or_else(longest) else { return Steal::Empty };
        // A batch that is being dealt may have begun with its start or trial point, which goes first.
        if !self.injector.is_empty() {
            return Steal::Retry;
        }
        let Steal::Success(job) = self.deques[owner].steal() else { return Steal::Retry };
        if owner != worker && !job.is_cancelled() {
            self.steals.fetch_add(1, Ordering::Relaxed);
        }
        Steal::Success(job)
    }
}
