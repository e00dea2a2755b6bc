//! The objective as every solver sees it: it sleeps, counts, and notes when the problem is solved.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use crate::problems::Problem;

const TOLERANCE: f64 = 1e-6;
const BUDGET: u64 = 20_000;
const PATIENCE: Duration = Duration::from_secs(20);

/// What a run took. A miss is charged only the limit that it ran into, which flatters it.
#[derive(Clone, Copy)]
pub struct Cost {
    pub evaluations: u64,
    pub time: Duration,
    pub solved: bool,
}

/// The problem is solved, or a limit is reached.
#[derive(Debug)]
pub struct Finished;

pub struct Meter<'a> {
    pub problem: &'a Problem,
    pub workers: usize,
    sleep: Duration,
    pub target: f64,
    began: Instant,
    evaluations: AtomicU64,
    end: OnceLock<Cost>,
}

impl<'a> Meter<'a> {
    /// Runs `solve` with a rayon pool of `workers` threads at its disposal.
    pub fn run(solve: fn(&Meter), problem: &'a Problem, workers: usize, sleep: Duration) -> Cost {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
        pool.expect("threads can be started").install(|| {
            let target = TOLERANCE * (problem.f)(&problem.start);
            let (evaluations, end) = Default::default();
            let began = Instant::now();
            let meter = Self { problem, workers, sleep, target, began, evaluations, end };
            solve(&meter);
            meter.end.get().copied().unwrap_or_else(|| meter.so_far(false))
        })
    }

    pub fn value(&self, x: &[f64]) -> Result<f64, Finished> {
        if self.is_finished() {
            return Err(Finished);
        }
        thread::sleep(self.sleep);
        let value = (self.problem.f)(x);
        self.evaluations.fetch_add(1, Ordering::Relaxed);
        let cost = self.so_far(value <= self.target);
        if cost.solved || cost.evaluations >= BUDGET || cost.time >= PATIENCE {
            self.end.get_or_init(|| cost);
        }
        Ok(value)
    }

    pub fn is_finished(&self) -> bool {
        self.end.get().is_some()
    }

    pub fn start(&self) -> Vec<f64> {
        self.problem.start.clone()
    }

    fn so_far(&self, solved: bool) -> Cost {
        let evaluations = self.evaluations.load(Ordering::Relaxed);
        Cost { evaluations, time: self.began.elapsed(), solved }
    }
}
