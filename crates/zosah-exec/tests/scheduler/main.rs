//! The evaluators, through their public interface. Tests wait on conditions, never on the clock.

mod contract;
mod cores;
mod rayon_pool;
mod threads;

use std::{
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use zosah_exec::{Abort, Call, EvalId, Evaluator, Event, Halt, Objective, Outcome, Point, Task};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// One task for each id, whose point is that id.
fn tasks(ids: impl IntoIterator<Item = u64>, plane: Option<usize>) -> Vec<Task> {
    let task = |id| Task { id: EvalId(id), point: Point::new(vec![id as f64]), plane, case: None };
    ids.into_iter().map(task).collect()
}

fn points(count: u32) -> impl Iterator<Item = Vec<f64>> {
    (0..count).map(|index| vec![f64::from(index)])
}

/// The sole use of rayon's global pool, which has two threads on any machine.
fn global_pool() -> MutexGuard<'static, ()> {
    static TURN: LazyLock<Mutex<()>> = LazyLock::new(|| {
        rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
        Mutex::new(())
    });
    TURN.lock()
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never came true");
        thread::sleep(Duration::from_millis(1));
    }
}

/// The events of all pending tasks, by kind, with ids in order.
#[derive(Default)]
struct Drained {
    completed: Vec<u64>,
    cancelled: Vec<u64>,
    aborts: Vec<Abort>,
}

fn drain(evaluator: &mut dyn Evaluator) -> Drained {
    let mut drained = Drained::default();
    while evaluator.pending() > 0 {
        match evaluator.receive(PATIENCE).expect("a pending task has an event") {
            Event::Completed(completion) => drained.completed.push(completion.id.0),
            Event::Cancelled(id) => drained.cancelled.push(id.0),
            Event::Aborted(abort) => drained.aborts.push(abort),
        }
    }
    drained.completed.sort();
    drained.cancelled.sort();
    drained
}

/// An objective that sees the whole call.
struct Script<F>(F);

fn script<F: Fn(&Call) -> Result<Outcome, Halt> + Sync>(function: F) -> Script<F> {
    Script(function)
}

impl<F: Fn(&Call) -> Result<Outcome, Halt> + Sync> Objective for Script<F> {
    type State = ();

    fn state(&self, _: usize) -> Result<(), Abort> {
        Ok(())
    }

    fn evaluate(&self, (): &mut (), call: &Call) -> Result<Outcome, Halt> {
        self.0(call)
    }
}
