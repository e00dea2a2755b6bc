//! The scheduler against an ideal schedule, rayon and bare threads.
//!
//! `cargo bench --bench scheduler [-- makespan|throughput|dispatch]`

use std::{
    env,
    f64::consts::TAU,
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;
use zosah_exec::{EvalId, Evaluator, Point, Task, Threads, default_workers, from_fn};

const SEEDS: u64 = 20;
const BATCHES: usize = 40;
const TASKS_PER_WORKER: usize = 16;
const TASKS_PER_PLANE: usize = 4;

fn main() {
    let chosen = env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let parts: [(&str, fn()); 3] =
        [("makespan", makespans), ("throughput", throughput), ("dispatch", dispatch)];
    for (name, part) in parts {
        if chosen.as_deref().is_none_or(|chosen| chosen == name) {
            part();
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Load {
    Equal,
    Skewed,
    LogNormal,
}

impl Load {
    /// The seconds that each task sleeps.
    fn times(self, workers: usize, seed: u64) -> Vec<f64> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let time = |index| match self {
            Self::Equal => 0.005,
            Self::Skewed if index < workers => 0.1,
            Self::Skewed => 0.005,
            Self::LogNormal => {
                let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
                0.005 * (radius * (TAU * rng.random::<f64>()).cos()).exp()
            }
        };
        (0..workers * TASKS_PER_WORKER).map(time).collect()
    }
}

fn makespans() {
    println!("| workers | load | zosah / ideal | par_iter / ideal | steals a batch |");
    println!("|---|---|---|---|---|");
    for workers in [8, 64] {
        for load in [Load::Equal, Load::Skewed, Load::LogNormal] {
            compare_makespans(workers, load);
        }
    }
}

fn compare_makespans(workers: usize, load: Load) {
    let sleep = |seconds: f64| thread::sleep(Duration::from_secs_f64(seconds));
    let batches: Vec<_> = (0..SEEDS).map(|seed| load.times(workers, seed)).collect();
    let ideal: f64 = batches.iter().map(|times| first_in_first_out(times, workers)).sum();

    let objective = from_fn(|x| {
        sleep(x[0]);
        0.0
    });
    let run_batches = |evaluator: &mut dyn Evaluator| {
        let points = |times: &[f64]| times.iter().map(|&time| Point::new(vec![time])).collect();
        let total: f64 = batches.iter().map(|times| run_batch(evaluator, points(times))).sum();
        (total, evaluator.steals())
    };
    let (ours, steals) = Threads::new(workers).run(&objective, run_batches).unwrap();

    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap();
    let par_iter = |times: &Vec<f64>| pool.install(|| times.par_iter().copied().for_each(sleep));
    let rayon = seconds(|| batches.iter().for_each(par_iter));

    let (ours, rayon, steals) = (ours / ideal, rayon / ideal, steals / SEEDS);
    println!("| {workers} | {load:?} | {ours:.2} | {rayon:.2} | {steals} |");
}

/// The makespan if each task, in order, goes at no cost to the first worker to come free.
fn first_in_first_out(times: &[f64], workers: usize) -> f64 {
    let mut free_at = vec![0.0_f64; workers];
    for time in times {
        *free_at.iter_mut().min_by(|a, b| a.total_cmp(b)).unwrap() += time;
    }
    free_at.into_iter().fold(0.0, f64::max)
}

/// Never inlined, so that both sides run the same machine code.
#[inline(never)]
fn spin(turns: u64) -> f64 {
    (0..turns).fold(1.0_f64, |x, _| black_box(x + 2.0).sqrt())
}

fn throughput() {
    let million_turns = (0..20).map(|_| seconds(|| spin(1_000_000))).fold(f64::INFINITY, f64::min);
    let turns = (0.005 / million_turns * 1e6) as u64;
    let workers = default_workers();
    let bare = || {
        thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| (0..TASKS_PER_WORKER).map(|_| spin(turns)).sum::<f64>());
            }
        })
    };
    for acknowledged in [false, true] {
        let points = vec![Point::new(vec![0.0]); workers * TASKS_PER_WORKER];
        // Taking turns spreads any other load on the machine over both.
        let take_turns = |evaluator: &mut dyn Evaluator| {
            let pairs = (0..BATCHES).map(|_| (seconds(bare), run_batch(evaluator, points.clone())));
            let (bare, ours): (Vec<_>, Vec<_>) = pairs.unzip();
            (bare.iter().sum::<f64>(), ours.iter().sum::<f64>())
        };
        let threads = Threads::new(workers).acknowledged(acknowledged);
        let (bare, ours) = threads.run(&from_fn(|_| spin(turns)), take_turns).unwrap();
        let (each, ratio) = (bare * 1e3 / (BATCHES * TASKS_PER_WORKER) as f64, bare / ours);
        println!(
            "{each:.2} ms of CPU, {workers} workers, acknowledged {acknowledged}: {ratio:.3} × bare"
        );
    }
}

fn dispatch() {
    let (dimension, count) = (100_000, 250_000);
    let base = Point::new(vec![0.0; dimension]);
    for acknowledged in [false, true] {
        let points = (0..count).map(|index| base.base_with([(index % dimension, 1.0)])).collect();
        let threads = Threads::default().acknowledged(acknowledged);
        let total = threads.run(&from_fn(|x| x[0]), |evaluator| run_batch(evaluator, points));
        let each = total.unwrap() / count as f64 * 1e6;
        println!("{count} sparse points, acknowledged {acknowledged}: {each:.2} µs each");
    }
}

/// The seconds from submitting `points` to receiving the last of them.
fn run_batch(evaluator: &mut dyn Evaluator, points: Vec<Point>) -> f64 {
    let task = |(index, point): (usize, Point)| Task {
        case: None,
        id: EvalId(index as u64),
        point,
        plane: Some(index / TASKS_PER_PLANE),
    };
    let tasks = points.into_iter().enumerate().map(task).collect();
    seconds(|| {
        evaluator.submit(tasks);
        while evaluator.pending() > 0 {
            evaluator.receive(Duration::from_secs(1));
        }
    })
}

fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}
