//! What a resume keeps, repeats and refuses.

use std::fs;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{
    ErrorKind, Options, Report, Stop,
    journal::{JournalError, JournalFault},
};

use crate::{Calls, START, Scratch, essence, journalled, solve, valley};

fn run(options: &Options, budget: u64, calls: &Calls) -> Report {
    solve(options.clone().max_evaluations(budget).solver(&START).unwrap(), |x| calls.valley(x))
}

#[test]
fn a_larger_budget_goes_on_with_one_check() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let first = run(&scratch.options(), 31, &calls);
    let second = run(&scratch.options().keep_history(true), 100, &calls);
    assert_eq!((calls.count(), calls.repeats(), &calls.points()[31]), (101, 1, &first.x));
    assert_eq!((second.resumed, second.history.len()), (31, 100));
    assert_eq!(essence(&second), essence(&run(&Options::new().width(3), 100, &calls)));
}

#[test]
fn a_finished_run_costs_only_the_check_whatever_the_width_or_budget() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let bowl = |x: &[f64]| (x[0] - 2.0).powi(2) + 1.0 + 0.0 * calls.valley(x);
    let first = solve(scratch.options().solver(&[0.0]).unwrap(), bowl);
    assert_eq!(first.stop, Stop::Converged);
    let again = [scratch.options(), scratch.options().width(9).max_evaluations(1)];
    for options in again.into_iter().chain([scratch.options().trust_journal(true)]) {
        assert_eq!(essence(&solve(options.solver(&[0.0]).unwrap(), bowl)), essence(&first));
    }
    assert_eq!(calls.count(), first.evaluations + 2);
}

#[test]
fn the_width_is_kept_unless_one_is_given() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let unspecified = Options::new().journal(&scratch.journal);
    run(&unspecified.clone().workers(5), 30, &calls);
    let kept = run(&unspecified, 60, &calls);
    assert_eq!((kept.width, kept.notes.len()), (5, 0));

    let widened = run(&unspecified.clone().workers(7), 120, &calls);
    assert!(widened.notes[0].contains("was 5 and is 7") && widened.f < kept.f);
    let later = run(&unspecified.default_workers(2), 150, &calls);
    assert_eq!((later.width, later.notes.len(), calls.count()), (7, 0, 153));
}

#[test]
fn a_departure_goes_on_from_the_best_point_and_is_itself_resumable() {
    let ends = [&[60, 200][..], &[60, 61, 100, 200]].map(|budgets| {
        let (scratch, calls) = (Scratch::new(), Calls::default());
        let first = run(&scratch.options(), budgets[0], &calls);
        let rescaled = scratch.options().scales(&[0.3; 4]);
        let later: Vec<_> = budgets[1..].iter().map(|&end| run(&rescaled, end, &calls)).collect();
        assert!(later[0].notes[0].contains("began afresh"));
        assert!(later[1..].iter().all(|report| report.notes.is_empty()));
        assert!(calls.points()[61].iter().zip(&first.x).all(|(a, b)| (a - b).abs() < 0.05));
        assert_eq!(calls.repeats(), later.len());
        essence(later.last().unwrap())
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn tighter_bounds_rule_out_the_old_best_point() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    assert!(run(&scratch.options(), 400, &Calls::default()).x[0] > -1.1);
    let boxed = scratch.options().bounds(&[-3.0; 4], &[-1.1, 3.0, 3.0, 3.0]);
    assert!(run(&boxed, 500, &calls).x[0] <= -1.1);
    assert!(calls.points().iter().all(|x| x[0] <= -1.1));
}

#[test]
fn another_objective_is_refused_and_the_journal_left_alone() {
    let scratch = Scratch::new();
    run(&scratch.options(), 40, &Calls::default());
    let before = fs::read(&scratch.journal).unwrap();
    let calls = Calls::default();
    let error = scratch.options().minimize(|x| calls.valley(x) * 1.000001, &START).unwrap_err();
    assert_eq!((error.kind(), calls.count()), (ErrorKind::OtherObjective, 4));
    assert!(error.report().unwrap().f.is_nan());

    let error = scratch.options().solver(&[0.0; 5]).unwrap_err();
    assert!(error.to_string().contains("the number of variables (from 4 to 5)"));
    let error = scratch.options().fingerprint("mesh", "b7").solver(&START).unwrap_err();
    let fault = &error.downcast_ref::<JournalError>().unwrap().fault;
    assert!(matches!(fault, JournalFault::Changed(parts) if parts == &["mesh"]));

    let broken = scratch.options().minimize(|_| Err::<f64, _>("no licence"), &START).unwrap();
    assert!(broken.stop == Stop::Failed && broken.message.ends_with("fails now: no licence"));
    assert_eq!(fs::read(&scratch.journal).unwrap(), before);
}

#[test]
fn a_noisy_objective_is_still_the_same_one() {
    for seed in 0..30 {
        let (scratch, mut rng) = (Scratch::new(), ChaCha8Rng::seed_from_u64(seed));
        let mut noisy = |x: &[f64]| valley(x) + rng.random_range(-1e-3..1e-3);
        let first =
            solve(scratch.options().max_evaluations(50).solver(&START).unwrap(), &mut noisy);
        let second = solve(scratch.options().max_evaluations(60).solver(&START).unwrap(), noisy);
        assert_eq!((second.resumed, second.notes.len()), (first.evaluations, 0));
    }
}

#[test]
fn only_the_last_printed_digit_may_flip() {
    let flips = [
        (12.3456, 12.3457, true),
        (-1.99999e-7, -2e-7, true),
        (12.3456, 12.3458, false),
        (1.5, 1.6, false),
        (0.0, 1.23456, false),
    ];
    for (then, now, is_same) in flips {
        let scratch = Scratch::new();
        let options = scratch.options().max_evaluations(1);
        options.minimize(|_| then, &START).unwrap();
        assert_eq!(options.minimize(|_| now, &START).is_ok(), is_same, "{then}, then {now}");
    }
}

#[test]
fn a_mended_start_runs_as_if_it_had_never_failed() {
    let scratch = Scratch::new();
    let broken = scratch.options().fingerprint("simulator", "old").minimize(|_| f64::NAN, &START);
    assert_eq!(broken.unwrap().stop, Stop::Failed);
    let mended = run(&scratch.options().fingerprint("simulator", "new"), 50, &Calls::default());
    assert_eq!(essence(&mended), essence(&run(&Options::new().width(3), 50, &Calls::default())));
}

#[test]
fn a_failed_start_is_tried_again_and_its_probes_are_kept() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let only_the_start_fails = |x: &[f64]| if x == START { f64::NAN } else { calls.valley(x) };
    let first = solve(scratch.options().solver(&START).unwrap(), only_the_start_fails);
    assert_eq!((first.stop, first.f), (Stop::Failed, valley(&first.x)));
    run(&scratch.options(), 40, &calls);
    let last = run(&scratch.options(), 80, &calls);
    assert_eq!((last.stop, last.failures, calls.repeats()), (Stop::Budget, 1, 2));
    assert!(calls.points().contains(&START.into()) && last.notes.is_empty());
}

#[test]
fn failed_points_are_retried_on_request_alone() {
    let (scratch, calls) = (Scratch::new(), Calls::default());
    let licensed = |x: &[f64]| if calls.count() < 30 { calls.valley(x) } else { f64::NAN };
    let first = solve(scratch.options().solver(&START).unwrap(), licensed);
    assert_eq!(first.stop, Stop::Failed);
    assert_eq!(essence(&run(&scratch.options(), 1000, &calls)), essence(&first));

    let failed = journalled(&scratch.journal).split_off(30);
    let budget = first.evaluations + first.failures + 60;
    let retried = run(&scratch.options().retry_failed(true), budget, &calls);
    assert!(failed.iter().all(|done| calls.points().contains(&done.point.to_vec())));
    assert!(retried.stop == Stop::Budget && retried.f < first.f);

    let before = calls.count();
    let last = run(&scratch.options().retry_failed(true), budget + 10, &calls);
    assert_eq!((calls.count() - before, last.notes.len()), (11, 0));
    assert!(
        journalled(&scratch.journal)[budget as usize..]
            .iter()
            .all(|done| done.round >= retried.rounds)
    );
}

#[test]
fn a_journal_is_locked_until_its_run_ends() {
    let scratch = Scratch::new();
    let mut first = scratch.options().max_evaluations(1).solver(&START).unwrap();
    assert_eq!(scratch.options().solver(&START).unwrap_err().kind(), ErrorKind::Locked);
    let id = first.ask().unwrap()[0].id;
    first.tell(id, 3.0).unwrap();
    assert_eq!(scratch.options().solver(&START).unwrap().progress().f, 3.0);
}
