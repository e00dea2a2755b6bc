//! Running on real threads.

use std::{
    cell::Cell,
    fmt,
    ops::ControlFlow,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use zosah::{
    Cause, ErrorKind, Options, Outcome, Progress, Stop,
    exec::{Abort, Call, Halt, Objective, from_fn},
};

use crate::{Calls, START, Scratch, essence, journalled, solve, unobserved, valley};

/// An objective that sees the whole call.
struct Raw<F>(F);

impl<F: Fn(&Call) -> Result<Outcome, Halt> + Sync> Objective for Raw<F> {
    type State = ();

    fn state(&self, _: usize) -> Result<(), Abort> {
        Ok(())
    }

    fn evaluate(&self, (): &mut (), call: &Call) -> Result<Outcome, Halt> {
        self.0(call)
    }
}

fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

#[test]
fn at_one_width_every_evaluator_gives_the_same_bits() {
    let uneven = |x: &[f64]| {
        thread::sleep(Duration::from_micros(valley(x).to_bits() % 300));
        valley(x)
    };
    for options in [Options::new().max_evaluations(250), Options::new().target(5.0)] {
        let options = options.width(6).seed(11);
        let expected = essence(&solve(options.solver(&START).unwrap(), valley));
        for workers in [1, 2, 6] {
            let report = options.clone().workers(workers).minimize(uneven, &START).unwrap();
            assert_eq!(essence(&report), expected);
            assert!((f64::MIN_POSITIVE..=1.0).contains(&report.utilisation.unwrap()));
        }
        assert_eq!(essence(&options.minimize_on_rayon(uneven, &START).unwrap()), expected);
    }
}

#[test]
fn each_worker_has_a_state_of_its_own() {
    let build = |_| (thread::current().id(), Cell::new(0));
    let objective = |(home, calls): &mut (_, Cell<u32>), x: &[f64]| {
        assert_eq!(*home, thread::current().id());
        calls.set(calls.get() + 1);
        valley(x)
    };
    let options = Options::new().workers(3).max_evaluations(50);
    assert_eq!(options.minimize_with_state(build, objective, &START).unwrap().evaluations, 50);
}

#[test]
fn the_observer_sees_every_evaluation_and_can_stop_the_run() {
    let (calls, mut seen) = (Calls::default(), Vec::new());
    let observer = |progress: &Progress| {
        seen.extend(progress.latest.map(|latest| latest.outcome.value().unwrap()));
        assert_eq!(progress.evaluations, seen.len() as u64);
        assert!(seen.iter().all(|&value| value >= progress.f));
        stop_if(progress.evaluations == 20)
    };
    let options = Options::new().workers(3);
    let report = options.minimize_observed(|x| calls.valley(x), &START, observer).unwrap();
    assert_eq!((report.stop, report.evaluations), (Stop::Interrupted, calls.count()));
    assert_eq!(report.evaluations, seen.len() as u64);
}

#[test]
fn an_interruption_is_heard_while_nothing_finishes_and_leaves_no_failures() {
    let objective = Raw(|call: &Call| {
        if call.x == START {
            return Ok(8.0.into());
        }
        while !call.is_cancelled() {
            thread::sleep(Duration::from_millis(1));
        }
        // One simulator dies of the signal, and the others are cancelled.
        (call.id.0 == 1).then(|| Outcome::failed(Cause::Crash, "SIGTERM")).ok_or(Halt::Cancelled)
    });
    let scratch = Scratch::new();
    let mut solver = scratch.options().workers(16).solver(&START).unwrap();
    let idle = |progress: &Progress| stop_if(progress.evaluations > 0 && progress.latest.is_none());
    let report = solver.run_on_threads(&objective, idle).unwrap();
    assert_eq!((report.stop, report.f, report.failures), (Stop::Interrupted, 8.0, 0));
    assert_eq!(journalled(&scratch.journal).len(), 1);
}

#[test]
fn a_panic_is_an_error_that_loses_nothing() {
    let (scratch, calls, broken) = (Scratch::new(), Calls::default(), AtomicBool::new(true));
    let objective = |x: &[f64]| {
        assert!(calls.count() < 25 || !broken.load(SeqCst), "index out of the mesh");
        calls.valley(x)
    };
    let options = scratch.options().workers(3).max_evaluations(90);
    let error = options.minimize(objective, &START).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Aborted);
    assert_eq!(error.to_string(), "the objective panicked: index out of the mesh");
    let so_far = error.report().unwrap();
    assert_eq!((so_far.stop, so_far.failures), (Stop::Failed, 0));
    assert_eq!((so_far.evaluations, so_far.f), (calls.count(), valley(&so_far.x)));

    broken.store(false, SeqCst);
    let resumed = options.minimize(objective, &START).unwrap();
    let unbroken = Options::new().width(3).max_evaluations(90).minimize(valley, &START).unwrap();
    assert_eq!((essence(&resumed), calls.repeats()), (essence(&unbroken), 1));
}

#[test]
fn an_abort_keeps_its_type() {
    let objective = Raw(|_: &Call| Err(Abort::error(fmt::Error).into()));
    let mut solver = Options::new().solver(&START).unwrap();
    let error = solver.run_on_threads(&objective, unobserved).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&fmt::Error));
}

#[test]
fn a_run_takes_over_from_ask_and_tell() {
    let options = Options::new().width(2).max_evaluations(50);
    let mut solver = options.solver(&START).unwrap();
    let tasks = solver.ask().unwrap();
    solver.tell(tasks[1].id, valley(&tasks[1].point.to_vec())).unwrap();
    let report = solver.run_on_threads(&from_fn(valley), unobserved).unwrap();
    assert_eq!(essence(&report), essence(&options.minimize(valley, &START).unwrap()));
}
