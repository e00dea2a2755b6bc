//! Joining and leaving the job, such that no rank ever waits for one that has gone.

use std::thread;

use mpi::{Threading, environment::Universe, topology::SimpleCommunicator, traits::*};
use zosah_exec::{Abort, Evaluator, Objective, Threads};

use crate::{
    follower, leader,
    link::{Link, Patience},
};

/// The ranks of a job. Every rank must make one.
///
/// A rank may drop it at any time, by an error or a panic too: the next [`run`](Self::run) of the
/// others then ends at once.
pub struct Cluster {
    ranks: SimpleCommunicator,
    dissolved: bool,
    /// Dropped last, for that finalises MPI.
    _universe: Option<Universe>,
}

impl Cluster {
    /// Initialises MPI and takes all its ranks. Dropping the cluster finalises MPI.
    ///
    /// # Errors
    ///
    /// If MPI is initialised already, or does not allow threads.
    pub fn initialize() -> Result<Self, Abort> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Funneled)
            .ok_or_else(|| Abort::error("MPI is initialised already: use Cluster::on"))?;
        if threading < Threading::Funneled {
            return Err(Abort::error("this MPI library does not allow threads"));
        }
        let ranks = universe.world().duplicate();
        Ok(Self { ranks, dissolved: false, _universe: Some(universe) })
    }

    /// Takes the ranks of a host that has initialised MPI itself, with at least
    /// `MPI_THREAD_FUNNELED`. Its own messages stay apart from the cluster's.
    pub fn on(communicator: &impl Communicator) -> Self {
        Self { ranks: communicator.duplicate(), dissolved: false, _universe: None }
    }

    /// This process's rank. Rank 0 leads.
    pub fn rank(&self) -> usize {
        self.ranks.rank() as usize
    }

    /// Starts this rank's workers. The leader calls `body` with the workers of all ranks, numbered
    /// in the order of their ranks, and gets its result. The others serve until then and get `None`.
    ///
    /// # Errors
    ///
    /// On the leader, if any rank has left or cannot start its workers.
    pub fn run<R>(
        &mut self,
        threads: &Threads,
        objective: &impl Objective,
        body: impl FnOnce(&mut dyn Evaluator) -> R,
    ) -> Result<Option<R>, Abort> {
        let rank = self.rank();
        match self.roll_call(Some(threads.workers())) {
            Ok(workers) if rank == 0 => {
                leader::lead(&self.ranks, &workers, threads, objective, body).map(Some)
            }
            Ok(workers) => {
                let first = workers[..rank].iter().fold(0, |sum, &more| more.saturating_add(sum));
                follower::follow(&self.ranks, &threads.clone().numbered_from(first), objective);
                Ok(None)
            }
            Err(absence) if rank == 0 => Err(absence),
            Err(_) => Ok(None),
        }
    }

    /// In place of [`run`](Self::run), for a rank above 0 that cannot take part: the leader's
    /// `run` fails with this `reason`. The leader itself need only drop the cluster.
    pub fn decline(&mut self, reason: String) {
        if self.rank() > 0 && self.roll_call(Some(0)).is_ok() {
            follower::decline(&mut Link::new(&self.ranks), reason);
        }
    }

    /// Each rank's number of workers. A rank that is leaving answers `None`, which ends the cluster.
    fn roll_call(&mut self, workers: Option<usize>) -> Result<Vec<usize>, Abort> {
        if self.dissolved {
            return Err(Abort::error("a rank has left the job"));
        }
        let answer = workers.map_or(-1, |workers| i64::try_from(workers).unwrap_or(i64::MAX));
        let mut answers = vec![0_i64; self.ranks.size() as usize];
        mpi::request::scope(|scope| {
            let mut request = self.ranks.immediate_all_gather_into(scope, &answer, &mut answers);
            let patience = Patience::new();
            while let Err(unfinished) = request.test() {
                request = unfinished;
                thread::sleep(patience.nap());
            }
        });
        self.dissolved = answers.contains(&-1);
        let left = |rank| Abort::error(format!("rank {rank} left before the run began"));
        let count = |(rank, answer)| usize::try_from(answer).map_err(|_| left(rank));
        answers.into_iter().enumerate().map(count).collect()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.roll_call(None);
    }
}
