//! No stored value becomes the result unless this objective confirms it.

use std::{f64::consts::TAU, fs};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{ErrorKind, Options, Stop};

use crate::{Calls, START, Scratch, essence, solve, valley};

type Noise = fn(&mut ChaCha8Rng) -> f64;

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}

fn uniform(rng: &mut ChaCha8Rng) -> f64 {
    rng.random_range(-1.0..1.0) * 3_f64.sqrt()
}

fn logistic(rng: &mut ChaCha8Rng) -> f64 {
    (rng.random::<f64>() / (1.0 - rng.random::<f64>())).ln() / 1.814
}

/// Of `seeds` journals of a bowl with 1% of noise, how many are accepted once the bowl is
/// multiplied by each of `factors`, and how many evaluations those checks took.
fn accepted<const N: usize>(noise: Noise, factors: [f64; N], seeds: u64) -> [(u64, u64); N] {
    let mut counts = [(0, 0); N];
    for seed in 0..seeds {
        let (scratch, rng) = (Scratch::new(), &mut ChaCha8Rng::seed_from_u64(seed));
        let mut bowl = |x: &[f64]| {
            (1.0 + (x[0] - 1.0).powi(2) + (x[1] + 2.0).powi(2)) * (1.0 + 0.01 * noise(rng))
        };
        let options = scratch.options().max_evaluations([20, 100, 400][seed as usize % 3]);
        solve(options.solver(&[0.0; 2]).unwrap(), &mut bowl);
        let journal = fs::read(&scratch.journal).unwrap();
        for (factor, (accepted, checks)) in factors.iter().zip(&mut counts) {
            fs::write(&scratch.journal, &journal).unwrap();
            let mut solver = options.solver(&[0.0; 2]).unwrap();
            let mut refused = false;
            while let Some(tasks) = solver.ask() {
                for task in tasks {
                    *checks += 1;
                    if let Err(error) = solver.tell(task.id, factor * bowl(&task.point.to_vec())) {
                        assert_eq!(error.kind(), ErrorKind::OtherObjective);
                        refused = true;
                    }
                }
            }
            *accepted += u64::from(!refused);
        }
    }
    counts
}

#[test]
fn noise_neither_hides_another_objective_nor_looks_like_one() {
    for noise in [normal, uniform, logistic] {
        let [(same, checks), (risen, _), (fallen, _)] = accepted(noise, [1.0, 1.5, 0.7], 30);
        assert_eq!((same, risen, fallen), (30, 0, 0));
        assert!(checks < 30 * 7, "{checks}");
    }
}

#[test]
#[ignore = "it prints the rates of docs/journal.md"]
fn rates_of_the_check() {
    const FACTORS: [f64; 5] = [1.0, 1.05, 1.1, 1.2, 1.5];
    println!("(accepted, evaluations) of 1000, at {FACTORS:?}");
    for (name, noise) in [("normal", normal as Noise), ("uniform", uniform), ("logistic", logistic)]
    {
        println!("{name}: {:?}", accepted(noise, FACTORS, 1000));
    }
}

/// Thirty evaluations of the valley, each lowered by `shift`.
fn table(shift: f64) -> Vec<(Vec<f64>, f64)> {
    let options = Options::new().width(2).max_evaluations(30).keep_history(true);
    let history = solve(options.solver(&START).unwrap(), valley).history;
    history
        .iter()
        .map(|done| (done.point.to_vec(), done.outcome.value().unwrap() - shift))
        .collect()
}

#[test]
fn the_table_of_another_objective_is_set_aside() {
    let calls = Calls::default();
    let options = Options::new().width(2).known(table(100.0)).target(0.0).max_evaluations(60);
    let report = solve(options.solver(&START).unwrap(), |x| calls.valley(x));
    assert_eq!((report.stop, report.f), (Stop::Budget, valley(&report.x)));
    assert!(matches!(&report.notes[..], [note] if note.contains("set aside")), "{report}");
    assert_eq!((calls.count(), calls.repeats()), (60, 0));
}

#[test]
fn a_table_whose_best_point_fails_is_set_aside() {
    let options = Options::new().known([(vec![7.0], -5.0)]).width(1);
    let walled = |x: &[f64]| if x[0] < 5.0 { (x[0] - 1.0).powi(2) + 1.0 } else { f64::NAN };
    let report = solve(options.solver(&[0.0]).unwrap(), walled);
    assert!(
        report.success() && (report.f - 1.0).abs() < 1e-9 && report.notes.len() == 1,
        "{report}"
    );
}

#[test]
fn a_true_table_meets_a_target_after_one_check() {
    let calls = Calls::default();
    let report = solve(Options::new().known(table(0.0)).target(1e3).solver(&START).unwrap(), |x| {
        calls.valley(x)
    });
    assert_eq!(
        (report.stop, report.evaluations, calls.points()),
        (Stop::Target, 0, vec![report.x])
    );
}

#[test]
fn a_run_with_a_table_resumes_exactly_with_or_without_it() {
    for shift in [0.0, 100.0] {
        let run = |options: Options, budget| {
            solve(options.max_evaluations(budget).solver(&START).unwrap(), valley)
        };
        let (scratch, unbroken) =
            (Scratch::new(), run(Options::new().width(3).known(table(shift)), 90));
        run(scratch.options().known(table(shift)), 20);
        run(scratch.options().known(table(shift)), 50);
        assert_eq!(essence(&run(scratch.options(), 90)), essence(&unbroken));
    }
}

#[test]
fn a_run_that_ends_before_its_check_has_no_result() {
    let scratch = Scratch::new();
    let first = solve(scratch.options().max_evaluations(9).solver(&START).unwrap(), valley);
    for options in [scratch.options(), Options::new().known(table(0.0))] {
        assert!(options.solver(&START).unwrap().finish().unwrap().f.is_nan());
        assert!(options.minimize(|_| f64::NAN, &START).unwrap().f.is_nan());
    }
    let mut solver = scratch.options().solver(&START).unwrap();
    let check = solver.ask().unwrap()[0].id;
    solver.stop();
    solver.tell(check, first.f).unwrap();
    assert_eq!(solver.finish().unwrap().f, first.f);
}
