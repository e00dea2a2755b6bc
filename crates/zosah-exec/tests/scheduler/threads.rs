//! What the work-stealing evaluator adds to the contract.

use std::{
    cell::Cell,
    hint::black_box,
    panic,
    rc::Rc,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use parking_lot::Mutex;
use rayon::prelude::*;
use zosah_exec::{Threads, default_workers, from_fn, sweep, with_state};

use super::*;

#[test]
fn idle_workers_steal_from_one_deque() {
    let running = AtomicUsize::new(0);
    let objective = from_fn(|_| {
        running.fetch_add(1, SeqCst);
        wait_until(|| running.load(SeqCst) == 8);
        0.0
    });
    let body = |evaluator: &mut dyn Evaluator| {
        evaluator.submit(tasks(0..8, Some(5)));
        (drain(evaluator).completed.len(), evaluator.steals())
    };
    assert_eq!(Threads::new(8).run(&objective, body).unwrap(), (8, 7));
}

#[test]
fn the_point_that_leads_a_batch_begins_before_its_probes() {
    let begun = Mutex::new(Vec::new());
    let objective = from_fn(|x| {
        begun.lock().push(x[0]);
        0.0
    });
    let body = |evaluator: &mut dyn Evaluator| {
        evaluator.submit([tasks(0..1, None), tasks(1..4, Some(0))].concat());
        drain(evaluator);
    };
    Threads::new(1).run(&objective, body).unwrap();
    assert_eq!(*begun.lock(), [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn no_task_is_lost_or_repeated_as_workers_park_and_wake() {
    let calls = AtomicUsize::new(0);
    let objective = from_fn(|_| calls.fetch_add(1, SeqCst) as f64);
    let body = |evaluator: &mut dyn Evaluator| {
        for round in 0..1000_u64 {
            let ids = round * 10..round * 10 + round % 10;
            evaluator.submit(tasks(ids.clone(), (round % 3 > 0).then_some(round as usize)));
            assert_eq!(drain(evaluator).completed, Vec::from_iter(ids));
        }
    };
    Threads::new(5).run(&objective, body).unwrap();
    assert_eq!(calls.load(SeqCst), 4500);
}

#[test]
fn each_state_is_built_once_and_stays_on_its_thread() {
    let built = Mutex::new(Vec::new());
    let objective = with_state(
        |worker| {
            built.lock().push(worker);
            Rc::new((worker, thread::current().id()))
        },
        |state, _| {
            assert_eq!(state.1, thread::current().id());
            state.0 as f64
        },
    );
    let body = |evaluator: &mut dyn Evaluator| {
        evaluator.submit(tasks(0..100, None));
        for _ in 0..100 {
            let Some(Event::Completed(done)) = evaluator.receive(PATIENCE) else { panic!() };
            assert_eq!(done.outcome, Outcome::Value(done.worker as f64));
        }
    };
    Threads::new(4).run(&objective, body).unwrap();
    built.lock().sort();
    assert_eq!(*built.lock(), [0, 1, 2, 3]);
}

#[test]
fn a_state_that_cannot_be_built_ends_the_run_before_it_begins() {
    let objective = with_state(|worker| assert!(worker != 2, "no licence"), |(), _| 0.0);
    let abort = Threads::new(4).run(&objective, |_| unreachable!()).unwrap_err();
    assert_eq!(abort.to_string(), "the objective panicked: no licence");
}

#[test]
fn impossible_settings_are_named() {
    let message = |threads: Threads| threads.sweep(|x| x[0], points(1)).unwrap_err().to_string();
    assert_eq!(message(Threads::new(0)), "workers must be from 1 to 4096, not 0");
    assert!(message(Threads::new(usize::MAX)).starts_with("workers must be"));
    assert!(message(Threads::new(1).stack_size(1 << 60)).starts_with("cannot start worker 0"));
}

#[test]
fn a_panic_of_the_driver_unwinds_past_waiting_workers() {
    let unwound = panic::catch_unwind(|| {
        Threads::new(3).acknowledged(true).run(&from_fn(|x| x[0]), |evaluator| {
            evaluator.submit(tasks(0..50, None));
            evaluator.receive(PATIENCE);
            panic!("the observer broke");
        })
    });
    assert_eq!(unwound.unwrap_err().downcast_ref(), Some(&"the observer broke"));
}

#[test]
fn an_acknowledged_worker_never_runs_ahead_of_the_driver() {
    let begun = AtomicUsize::new(0);
    let objective = from_fn(|_| begun.fetch_add(1, SeqCst) as f64);
    let body = |evaluator: &mut dyn Evaluator| {
        evaluator.submit(tasks(0..40, None));
        for journalled in 0..40 {
            evaluator.receive(PATIENCE).unwrap();
            thread::sleep(Duration::from_millis(1));
            assert!(begun.load(SeqCst) <= journalled + 3);
        }
    };
    Threads::new(3).acknowledged(true).run(&objective, body).unwrap();
}

#[test]
fn an_objective_may_use_rayon_without_being_entered_twice() {
    let _turn = global_pool();
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    let function = |x: &[f64]| {
        assert!(!INSIDE.replace(true));
        let sum: u32 = (0..1000).into_par_iter().sum();
        INSIDE.set(false);
        f64::from(sum) + x[0]
    };
    let outcomes = Threads::new(4).sweep(function, points(64));
    assert_eq!(outcomes.unwrap()[63], Outcome::Value(499_563.0));
}

#[test]
fn the_default_stack_holds_large_arrays() {
    let function = |_: &[f64]| {
        let mut field = [1_u8; 24 << 20];
        f64::from(black_box(&mut field)[12345])
    };
    assert_eq!(Threads::new(1).sweep(function, points(1)).unwrap(), [Outcome::Value(1.0)]);
}

#[cfg(target_os = "linux")]
#[test]
fn pinned_workers_each_have_a_core_of_their_own() {
    let _turn = global_pool();
    let cores = Mutex::new(Vec::new());
    let note_cores = |_| cores.lock().extend(core_affinity::get_core_ids().unwrap());
    let objective = with_state(note_cores, |(), _| 0.0);
    let threads = Threads::default().pinned(true);
    threads.run(&objective, |evaluator| sweep(evaluator, points(4))).unwrap().unwrap();
    cores.lock().sort();
    assert_eq!(*cores.lock(), core_affinity::get_core_ids().unwrap()[..default_workers()]);
}
