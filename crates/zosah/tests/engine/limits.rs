//! The stops that are the engine's own.

use std::{thread, time::Duration};

use zosah::{Options, Stop};

use crate::{Calls, START, classic, solve, valley};

#[test]
fn the_budget_is_exact_and_only_cuts_the_tail() {
    let whole = Calls::default();
    let options = Options::new().width(4);
    solve(options.clone().max_evaluations(40).solver(&START).unwrap(), |x| whole.valley(x));
    for budget in 1..40 {
        let calls = Calls::default();
        let options = options.clone().workers(3).max_evaluations(budget);
        let report = options.minimize(|x| calls.valley(x), &START).unwrap();
        assert_eq!(
            (report.stop, report.evaluations, calls.count()),
            (Stop::Budget, budget, budget)
        );
        assert_eq!([report.stop_value, report.stop_threshold], [budget as f64; 2]);
        assert!(calls.points().iter().all(|x| whole.points()[..budget as usize].contains(x)));
    }
}

#[test]
fn at_width_one_the_target_ends_the_run_once_a_second_value_bears_it_out() {
    let calls = Calls::default();
    let report =
        Options::new().workers(1).target(20.0).minimize(|x| calls.valley(x), &START).unwrap();
    assert_eq!(
        (report.stop, report.stop_value, report.stop_threshold),
        (Stop::Target, report.f, 20.0)
    );
    let first_hit = calls.points().iter().position(|x| valley(x) <= 20.0).unwrap();
    assert_eq!(first_hit as u64 + 2, calls.count());
}

#[test]
fn a_target_cuts_a_long_batch_short() {
    let options = classic().width(2).maximize(true).target(-1e9);
    let report = solve(options.solver(&[0.0; 100]).unwrap(), |x| -valley(x));
    assert_eq!((report.stop, report.rounds), (Stop::Target, 4));
}

#[test]
fn a_target_met_by_the_last_of_the_budget_is_a_success() {
    let options = Options::new().width(8).target(1e9).max_evaluations(2);
    assert_eq!(solve(options.solver(&START).unwrap(), valley).stop, Stop::Target);
}

#[test]
fn time_runs_out_in_the_middle_of_a_batch() {
    let calls = Calls::default();
    let slow = |x: &[f64]| {
        thread::sleep(Duration::from_millis(50));
        calls.valley(x)
    };
    let options = classic().workers(2).max_time(Duration::from_millis(120));
    let report = options.minimize(slow, &[0.0; 2000]).unwrap();
    assert_eq!((report.stop, report.stop_threshold), (Stop::Time, 0.12));
    assert!(report.stop_value >= 0.12 && report.evaluations < 1000);
    assert_eq!(report.evaluations, calls.count());
}

#[test]
fn ask_heeds_the_clock() {
    let mut solver = Options::new().max_time(Duration::ZERO).solver(&START).unwrap();
    assert!(solver.ask().is_none());
    assert_eq!(solver.stopped(), Some(Stop::Time));
}

#[test]
fn steps_are_limited() {
    let options = Options::new().max_steps(3).keep_history(true);
    let report = solve(options.solver(&START).unwrap(), valley);
    assert_eq!((report.stop, report.steps), (Stop::Budget, 3));
    assert_eq!(report.history.last().unwrap().step, 2);
}

#[test]
fn a_failing_start_stops_the_run_and_says_why() {
    let report = zosah::minimize(|_| Err::<f64, _>("mesh too coarse"), &START).unwrap();
    assert_eq!((report.stop, report.success(), report.x), (Stop::Failed, false, START.into()));
    assert!(report.f.is_nan());
    assert_eq!(report.message, "the start failed: mesh too coarse");
}

#[test]
fn nothing_but_failures_stops_the_run_and_says_why() {
    for width in [1, 8, 64] {
        for good_calls in [1, 7, 30, 77] {
            let calls = Calls::default();
            let licensed = |x: &[f64]| {
                let value = calls.valley(x);
                if calls.count() <= good_calls { Ok(value) } else { Err("no licence") }
            };
            let report = solve(Options::new().width(width).solver(&START).unwrap(), licensed);
            assert_eq!(report.stop, Stop::Failed, "width {width}, {good_calls} good: {report}");
            assert!(report.message.ends_with("no licence"), "{report}");
            assert_eq!(report.f, valley(&report.x));
        }
    }
}

#[test]
fn a_wall_of_failures_is_no_outage() {
    let calls = Calls::default();
    let walled = |x: &[f64]| Some(calls.valley(x)).filter(|_| x[0] < -1.0).ok_or("past the wall");
    let options = Options::new().width(8).max_failures_in_a_row(2).max_evaluations(1000);
    let report = solve(options.solver(&START).unwrap(), walled);
    assert_ne!(report.stop, Stop::Failed);
    assert_eq!(report.evaluations, calls.count());
    assert!((1..12).contains(&calls.repeats()), "the limit doubles after each check");
}
