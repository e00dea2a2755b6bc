//! Outputs that are worked out, and limits that are known before simulating.

use std::sync::Mutex;

use zosah::{Case, Goal, Options, Outcome, Output, Outputs, Report, Rounding, Stop, Variable};

use crate::{Scratch, journalled, solve};

fn number(outputs: &Outputs, name: &str) -> f64 {
    outputs.iter().find(|(other, _)| other == name).unwrap().1.numbers().unwrap()[0]
}

fn disc() -> Goal {
    Goal::default().limit_parameters("radius", f64::NEG_INFINITY, 1.0, |x| x[0].hypot(x[1]))
}

/// Runs, and makes sure that every call was within the `goal`'s limits on parameters, and was counted.
fn guarded<O: Into<Outcome>>(
    options: Options,
    goal: Goal,
    start: &[f64],
    objective: impl Fn(&[f64]) -> O + Sync,
) -> Report {
    let calls = Mutex::new(0);
    let counted = |x: &[f64]| {
        assert!(goal.allows(x), "{x:?}");
        *calls.lock().unwrap() += 1;
        objective(x)
    };
    let report = options.goal(goal.clone()).workers(2).minimize(counted, start).unwrap();
    assert_eq!((report.evaluations, report.failures), (*calls.lock().unwrap(), 0), "{report}");
    report
}

#[test]
fn a_search_slides_along_a_limit_on_parameters_and_never_crosses_it() {
    for width in [1, 4, 30] {
        for start in [[0.1, 0.2], [0.0, -1.0], [-4.0, 3.0]] {
            let report = guarded(Options::new().width(width), disc(), &start, |x| {
                (x[0] - 3.0).powi(2) + (x[1] - 4.0).powi(2)
            });
            assert!(report.stop == Stop::Converged && (report.f - 16.0).abs() < 1e-5, "{report}");
            let limit = &report.limits[0];
            assert!(limit.is_active && (limit.multiplier.unwrap() + 8.0).abs() < 0.1, "{limit:?}");
        }
    }
}

#[test]
fn limits_on_parameters_hold_in_a_corner_a_fit_many_starts_and_whole_numbers() {
    let boxed = Options::new().width(6).bounds(&[-3.0; 2], &[3.0; 2]);
    let wedge = disc().limit_parameters("wall", 0.2, f64::INFINITY, |x| x[0] - x[1]);
    let corner = guarded(boxed.clone(), wedge, &[0.5, 0.0], |x| -x[1]);
    assert!(corner.success() && (corner.f + 0.6).abs() < 1e-5, "{corner}");

    let fit = guarded(boxed.clone(), disc().residuals(), &[0.1; 2], |x| {
        vec![x[0] - 3.0, x[1] - 4.0, 1.0]
    });
    assert!(fit.success() && (fit.f - 17.0).abs() < 1e-2, "{fit}");

    let many = guarded(boxed.clone().starts(6), disc(), &[0.5, 0.0], |x| {
        0.1 * x[0] + x[1] * x[1] - x[0] * x[0]
    });
    assert!(many.success() && (many.f + 1.1).abs() < 1e-5, "{many}");

    let budget = Goal::default().limit_parameters("cost", 0.0, 7.5, |x| 2.0 * x[0] + x[1]);
    for (integers, best) in [([true, false], -7.0), ([true, true], -6.0)] {
        let options = Options::new().width(4).bounds(&[0.0; 2], &[9.0; 2]).integers(&integers);
        let whole = guarded(options, budget.clone(), &[1.0; 2], |x| -x[0] * x[1]);
        assert!(whole.success() && (whole.f - best).abs() < 1e-5, "{whole}");
    }
}

#[test]
fn what_a_limit_on_parameters_cannot_allow_is_refused_by_name() {
    let limited = |lower, upper| {
        Options::new()
            .goal(Goal::default().limit_parameters("wall", lower, upper, |x| x[0]))
            .bounds(&[0.0], &[2.0])
    };
    assert!(
        limited(1.0, 1.0)
            .solver(&[1.0])
            .unwrap_err()
            .to_string()
            .starts_with("wall: a limit on parameters alone must leave some room")
    );
    assert!(
        limited(3.0, 4.0)
            .solver(&[1.0])
            .unwrap_err()
            .to_string()
            .contains("the start breaks the limit on `wall`")
    );
    let error = limited(0.0, 1.0)
        .sweeper(vec![Variable::new(1.0)], vec![vec![1.0], vec![1.5]])
        .unwrap_err();
    assert_eq!(error.to_string(), "point 2 of the sweep breaks the limit on `wall`");
}

#[test]
fn a_derived_output_is_not_journalled_and_may_change_on_a_resume() {
    let scratch = Scratch::new();
    let run = |wanted: f64| {
        let miss = move |_: &[f64], _, outputs: &Outputs| {
            Ok(Output::Number((number(outputs, "y") - wanted).powi(2)))
        };
        let goal = Goal::default().derive("miss", miss).objective("miss");
        scratch
            .options()
            .goal(goal)
            .minimize(|x| Outcome::outputs([("y", (2.0 * x[0]).into())]), &[0.0])
            .unwrap()
    };
    let (first, second) = (run(4.0), run(6.0));
    assert!((first.x[0] - 2.0).abs() < 1e-4 && (second.x[0] - 3.0).abs() < 1e-4, "{second}");
    assert!(second.resumed == first.evaluations && number(&second.outputs, "miss") == second.f);
    assert!(journalled(&scratch.journal).iter().all(|done| done.outputs.len() == 1));
}

#[test]
fn formulas_go_with_cases_and_one_that_gives_nan_is_named() {
    let root = |_: &[f64], _, outputs: &Outputs| Ok(number(outputs, "f").sqrt().into());
    let options = Options::new()
        .goal(disc().derive("root", root).limit("root", 1.0, 9.0))
        .cases(vec![Case::new("a"), Case::new("b")]);
    let report = options.minimize_cases(|x, case| 3.0 + x[case], &[0.1; 2]).unwrap();
    assert!(report.success() && (report.f - 6.0 + 2_f64.sqrt()).abs() < 1e-5, "{report}");
    assert_eq!(
        Vec::from_iter(report.outputs.iter().map(|one| &one.0)),
        ["f[a]", "root[a]", "f[b]", "root[b]", "radius"]
    );
    let failed = options.minimize_cases(|_, case| 0.5 - case as f64, &[0.1; 2]).unwrap();
    assert_eq!(failed.message, "the start failed: case `b`: `root` is NaN");
}

#[test]
fn a_limit_on_parameters_holds_as_they_are_rounded_and_among_many() {
    let mut variable = Variable::new(0.1);
    variable.rounding = Some(Rounding::new(|x| (x * 1e4).round() / 1e4));
    let variables = vec![variable; 2];
    let solver = Options::new().goal(disc()).width(4).solver_for(variables).unwrap();
    let rounded = solve(solver, |x| {
        assert!(disc().allows(x));
        x[0] + 2.0 * x[1]
    });
    assert!(rounded.success() && (rounded.f + 5_f64.sqrt()).abs() < 1e-3, "{rounded}");

    let ball =
        Goal::default().limit_parameters("size", 0.0, 60.0, |x| x.iter().map(|x| x * x).sum());
    let many = guarded(Options::new().width(16), ball, &[0.5; 60], |x| {
        x.iter().map(|x| (x - 3.0).powi(2)).sum::<f64>()
    });
    assert!(many.success() && (many.f - 240.0).abs() < 1e-3, "{many}");
}
