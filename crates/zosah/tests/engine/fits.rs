//! Outputs, and the goals that score them.

use std::{collections::HashSet, fs};

use zosah::{
    Cause, ErrorKind, Fitting, Goal, LossKind, Options, Outcome, Output, Outputs, Report, Stop,
    Variable, journal::Purpose,
};

use crate::{Scratch, classic, essence, journalled, solve};

const MEASURED: [f64; 5] = [1.1, 2.9, 5.2, 6.8, 9.0];

fn heights(p: &[f64]) -> Vec<f64> {
    (0..5).map(|i| p[0] + p[1] * f64::from(i)).collect()
}

fn line(p: &[f64]) -> Vec<f64> {
    heights(p).iter().zip(MEASURED).map(|(height, measured)| height - measured).collect()
}

fn simulate(p: &[f64]) -> Outcome {
    Outcome::outputs([("mass", (p[0] - 2.0).powi(2).into()), ("heights", heights(p).into())])
}

fn against(measured: [f64; 5], sigma: f64) -> Goal {
    let residuals = move |outputs: &Outputs| {
        let heights = outputs[1].1.numbers().unwrap().iter();
        Ok(heights.zip(measured).map(|(height, measured)| (height - measured) / sigma).collect())
    };
    let fitting = Fitting { absolute_errors: true, ..Fitting::default() };
    Goal::default().residuals_from(residuals).fitting(fitting)
}

fn errors(report: &Report) -> Vec<f64> {
    report.uncertainty.as_ref().unwrap().standard_errors.iter().flatten().copied().collect()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

#[test]
fn a_line_is_fitted_with_its_errors() {
    let report = Options::new().workers(3).least_squares(line, &[0.0, 0.0]).unwrap();
    assert_eq!(report.stop, Stop::Converged);
    assert_near(&report.x, &[1.06, 1.97], 1e-3);
    assert_near(&errors(&report), &[0.134_907, 0.055_075_7], 1e-5);
    assert_eq!(report.outputs, [("residuals".to_owned(), line(&report.x).into())]);
}

#[test]
fn at_every_budget_the_result_is_one_evaluated_point() {
    for (budget, width) in (1..=30).flat_map(|budget| [(budget, 1), (budget, 4)]) {
        let options = Options::new().residuals(true).width(width).max_evaluations(budget);
        let mut seen = Vec::new();
        let report = solve(options.solver(&[0.0, 0.0]).unwrap(), |p| {
            seen.push(p.to_vec());
            line(p)
        });
        assert!(seen.contains(&report.x) && seen.len() as u64 <= budget);
        assert_eq!(report.residuals, line(&report.x));
        assert_eq!(report.f, report.residuals.iter().map(|r| r * r).sum::<f64>());
    }
}

#[test]
fn one_nan_fails_a_point_whole() {
    let roots =
        |p: &[f64]| [1.0, 2.0, 3.0, 4.0, 5.0].map(|t: f64| (t - p[0]).sqrt() - (t - 0.9).sqrt());
    let report = Options::new().workers(1).least_squares(roots, &[-3.0]).unwrap();
    assert_near(&report.x, &[0.9], 1e-6);
    let report = zosah::least_squares(roots, &[1.5]).unwrap();
    assert_eq!(report.message, "the start failed: number 1 of 5 in `residuals` is NaN");
}

#[test]
fn the_start_decides_the_length_whichever_point_comes_first() {
    let short = |p: &[f64]| if p[0] > 0.0 { vec![0.0; 4] } else { line(p) };
    let ends = [false, true].map(|backwards| {
        let scratch = Scratch::new();
        let options = classic().residuals(true).width(9).max_evaluations(40).keep_history(true);
        let options = options.journal(&scratch.journal);
        let mut solver = options.solver(&[0.0, 0.0]).unwrap();
        while let Some(mut tasks) = solver.ask() {
            if backwards {
                tasks.reverse();
            }
            for task in tasks {
                solver.tell(task.id, short(&task.point.to_vec())).unwrap();
            }
        }
        let report = solver.finish().unwrap();
        let failures: Vec<_> = report.history.iter().filter_map(|e| e.outcome.failure()).collect();
        assert_eq!(
            failures[0].detail,
            "the length of `residuals` is 4, and was 5 at the first point"
        );
        assert_eq!((failures.len() as u64, report.residuals.len()), (report.failures, 5));
        let resumed = solve(options.solver(&[0.0, 0.0]).unwrap(), short);
        assert_eq!((essence(&resumed), resumed.notes), (essence(&report), Vec::new()));
        essence(&report)
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn other_measurements_score_the_journal_anew_and_repeat_nothing() {
    let scratch = Scratch::new();
    let run = |goal| solve(scratch.options().goal(goal).solver(&[0.0, 0.0]).unwrap(), simulate);
    let first = run(against(MEASURED, 0.5));
    assert_near(&errors(&first), &[0.387_298, 0.158_114], 1e-5);

    let second = run(against([2.0, 3.0, 4.0, 5.0, 6.0], 0.1));
    assert_near(&second.x, &[2.0, 1.0], 1e-3);
    assert_eq!(second.resumed, first.evaluations);
    assert!(second.notes[0].contains("scored anew"), "{:?}", second.notes);
    let again = run(against([2.0, 3.0, 4.0, 5.0, 6.0], 0.1));
    assert_eq!((essence(&again), again.notes), (essence(&second), Vec::new()));

    let lightest = run(Goal::default().objective("mass"));
    assert!(lightest.f < 1e-10 && lightest.residuals.is_empty() && lightest.uncertainty.is_none());
    let mut paid = journalled(&scratch.journal);
    paid.retain(|done| done.purpose != Purpose::Repeat);
    let points: HashSet<_> = paid.iter().map(|done| done.point.key()).collect();
    assert_eq!(points.len(), paid.len());
}

#[test]
fn another_loss_goes_on_from_the_journal() {
    let scratch = Scratch::new();
    let outlier = |p: &[f64]| [1.0, 1.0, 1.0, 1.0, 21.0].map(|y| p[0] - y);
    let plain = scratch.options().least_squares(outlier, &[0.0]).unwrap();
    let robust =
        scratch.options().loss(LossKind::Huber, 1.0).least_squares(outlier, &[0.0]).unwrap();
    assert_near(&[plain.x[0], robust.x[0]], &[5.0, 1.25], 0.02);
    assert_eq!(robust.resumed, plain.evaluations);
}

#[test]
fn other_outputs_with_the_same_score_are_another_objective() {
    let scratch = Scratch::new();
    scratch.options().least_squares(line, &[0.0, 0.0]).unwrap();
    let journal = fs::read(&scratch.journal).unwrap();
    let mirrored = |p: &[f64]| line(p).iter().map(|r| -r).collect::<Vec<_>>();
    let error = scratch.options().least_squares(mirrored, &[0.0, 0.0]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OtherObjective);
    assert!(error.to_string().contains("as number 3 in `residuals`"), "{error}");
    assert_eq!(fs::read(&scratch.journal).unwrap(), journal);
}

#[test]
fn noisy_outputs_are_the_same_objective() {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    let (scratch, mut rng) = (Scratch::new(), ChaCha8Rng::seed_from_u64(0));
    for budget in [20, 25, 30, 35] {
        let solver = scratch.options().residuals(true).max_evaluations(budget).solver(&[0.0, 0.0]);
        let noisy = |p: &[f64]| {
            line(p).iter().map(|r| r + rng.random_range(-0.01..0.01)).collect::<Vec<_>>()
        };
        assert!(solve(solver.unwrap(), noisy).f.is_finite());
    }
}

#[test]
fn bare_values_and_residuals_never_share_a_journal() {
    let scratch = Scratch::new();
    scratch.options().minimize(|p| line(p).iter().map(|r| r * r).sum::<f64>(), &[0.0; 2]).unwrap();
    let error = scratch.options().least_squares(line, &[0.0; 2]).unwrap_err();
    assert!(error.to_string().contains("values without residuals"), "{error}");

    let scratch = Scratch::new();
    scratch.options().least_squares(line, &[0.0; 2]).unwrap();
    let error = scratch.options().minimize(|p| p[0], &[0.0; 2]).unwrap_err();
    assert!(error.to_string().contains("holds residuals"), "{error}");
}

#[test]
fn residuals_that_leave_memory_change_nothing() {
    let run = |options: Options| essence(&options.width(5).least_squares(line, &[0.0; 2]).unwrap());
    assert_eq!(run(Options::new().cache_bytes(0)), run(Options::new()));
}

#[test]
fn the_history_keeps_short_outputs_and_a_sweep_keeps_all() {
    let long = |p: &[f64]| Outcome::outputs([("f", p[0].into()), ("field", vec![p[0]; 65].into())]);
    let options = Options::new().goal(Goal::default().objective("f")).keep_history(true);
    for (keep, kept) in [(false, 1), (true, 2)] {
        let points = vec![vec![3.0], vec![4.0]];
        let sweeper = options.clone().keep_outputs(keep).sweeper(vec![Variable::new(0.0)], points);
        let report = solve(sweeper.unwrap(), long);
        assert_eq!((report.history[1].outputs.len(), report.outputs.len()), (kept, 2));
        assert_eq!(report.swept[1].as_ref().unwrap().outputs[1].1, vec![4.0; 65].into());
    }
}

#[test]
fn a_table_may_have_any_number_of_rows() {
    let table = |p: &[f64]| {
        let rows = vec![f64::NAN; 1 + p[0].to_bits() as usize % 3];
        let table = Output::Table { columns: vec![("t".into(), rows.into())] };
        Outcome::outputs([("f", (p[0] - 1.0).powi(2).into()), ("table", table)])
    };
    let scratch = Scratch::new();
    let options = scratch.options().goal(Goal::default().objective("f"));
    let [first, resumed] = [(); 2].map(|()| options.minimize(table, &[0.3]).unwrap());
    assert_eq!((first.stop, first.failures), (Stop::Converged, 0));
    assert_eq!(essence(&resumed), essence(&first));
}

#[test]
fn given_rows_serve_a_fit_with_or_without_residuals() {
    let best = vec![1.0, 2.0];
    let options = Options::new().workers(1).keep_history(true);
    let whole = options.clone().known([(best.clone(), line(&best))]).least_squares(line, &[0.0; 2]);
    let bare = options.known([(best.clone(), 0.1)]).least_squares(line, &[0.0; 2]).unwrap();
    assert_eq!(bare.history[0].point.to_vec(), best);
    assert!(bare.notes[0].contains("no residuals") && bare.success());
    assert_eq!(whole.unwrap().evaluations, bare.evaluations - 1);
}

#[test]
fn a_goal_and_an_objective_that_do_not_match_say_so() {
    let cause = |report: Report| report.history[0].outcome.failure().map(|failure| failure.cause);
    let options = Options::new().keep_history(true);
    let no_goal = options.minimize(line, &[0.0; 2]).unwrap();
    let no_residuals = options.clone().residuals(true).minimize(|p| p[0], &[0.0]).unwrap();
    let none = options.least_squares(|_| Vec::new(), &[0.0]).unwrap();
    assert_eq!([no_goal, no_residuals, none].map(cause), [Some(Cause::Unreadable); 3]);
    for wrong in [options.clone().residuals(true).maximize(true), options.absolute_errors(true)] {
        assert!(wrong.solver(&[0.0]).unwrap_err().to_string().contains("a fit"));
    }
}

#[test]
fn a_fit_with_too_large_a_jacobian_minimises_the_sum() {
    let padded = |p: &[f64]| {
        let mut residuals = vec![0.0; zosah::MAX_RESIDUALS];
        residuals.iter_mut().zip(p).for_each(|(residual, p)| *residual = p - 1.0);
        residuals
    };
    let report = Options::new().workers(1).target(1.0).least_squares(padded, &[2.0; 11]).unwrap();
    assert_eq!((report.stop, report.failures, report.uncertainty), (Stop::Target, 0, None));
}

#[test]
fn a_sum_that_scatters_is_reported_as_a_mean_whose_error_covers_the_truth() {
    let is_covered = |&seed: &u64| {
        let mut solver =
            Options::new().width(1).goal(Goal::default().residuals()).solver(&[0.0, 0.0]).unwrap();
        while let Some(tasks) = solver.ask() {
            for task in tasks {
                let noise =
                    |k: u64| 0.03 * ((seed * 9973 + task.id.0 * 5 + k) as f64).powi(2).sin();
                let residuals =
                    line(&task.point.to_vec()).into_iter().zip(0..).map(|(r, k)| r + noise(k));
                solver.tell(task.id, residuals.collect::<Vec<_>>()).unwrap();
            }
        }
        let report = solver.report();
        let expected = line(&report.x).iter().map(|r| r * r + 0.03 * 0.03 / 2.0).sum::<f64>();
        (report.f - expected).abs() < 2.0 * report.f_error.unwrap()
    };
    let covered = (0..200).filter(is_covered).count();
    assert!((180..200).contains(&covered), "{covered} of 200");
}
