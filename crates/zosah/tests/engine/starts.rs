//! Many starts, with workers, limits of the run and a journal.

use std::collections::HashSet;

use zosah::{ErrorKind, Options, Stop};

use crate::{Scratch, essence, journalled, solve};

/// Nine minima in the box, of which the least is near (−1, −1).
fn crate_of_eggs(x: &[f64]) -> f64 {
    x.iter().map(|x| 0.1 * x - (std::f64::consts::TAU * x).cos()).sum()
}

fn starts(count: u64) -> Options {
    Options::new().bounds(&[-1.4; 2], &[1.4; 2]).starts(count).width(8)
}

#[test]
fn any_number_of_workers_gives_the_same_bits() {
    let run = |workers| starts(20).workers(workers).minimize(crate_of_eggs, &[1.0, 1.0]).unwrap();
    let alone = run(1);
    assert!(alone.minima.len() > 4 && alone.x.iter().all(|x| (x + 1.0).abs() < 0.01), "{alone}");
    for workers in [2, 8, 13] {
        assert_eq!(essence(&run(workers)), essence(&alone));
    }
}

#[test]
fn every_budget_holds_and_lists_what_was_found() {
    let mut most = 0;
    for budget in (1..60).chain((60..600).step_by(37)) {
        let options = starts(10_000).max_evaluations(budget).keep_history(true);
        let report = solve(options.solver(&[1.0, 1.0]).unwrap(), crate_of_eggs);
        assert_eq!((report.stop, report.evaluations), (Stop::Budget, budget));
        assert_eq!(report.history[0].point.to_vec(), [1.0, 1.0]);
        assert_eq!((&report.minima[0].x, report.minima[0].f), (&report.x, report.f));
        assert!(report.minima.is_sorted_by_key(|minimum| minimum.f));
        let cell = |x: &[f64]| [x[0].round() as i64, x[1].round() as i64];
        let cells: HashSet<_> = report.minima.iter().map(|minimum| cell(&minimum.x)).collect();
        assert_eq!(cells.len(), report.minima.len(), "{budget}: {:?}", report.minima);
        most = most.max(cells.len());
    }
    assert!(most >= 6, "{most}");
}

#[test]
fn more_starts_go_on_from_the_journal_of_fewer() {
    let scratch = Scratch::new();
    let run = |options: Options| solve(options.solver(&[1.0, 1.0]).unwrap(), crate_of_eggs);
    let (few, fresh) = (run(starts(20).journal(&scratch.journal)), run(starts(40)));
    let more = run(starts(40).journal(&scratch.journal));
    assert_eq!((more.stop, more.starts, more.resumed), (Stop::Converged, 40, few.evaluations));
    assert!(more.evaluations < fresh.evaluations + few.evaluations / 3, "{more}\n{fresh}");
    let points: HashSet<_> = journalled(&scratch.journal).iter().map(|e| e.point.key()).collect();
    assert_eq!(points.len() as u64, more.evaluations);
    assert_eq!(essence(&run(starts(40).journal(&scratch.journal))), essence(&more));
}

#[test]
fn a_better_point_of_the_journal_is_the_one_that_is_checked() {
    let needle = |x: &[f64]| {
        let square = (x[0] - 0.5).powi(2) + (x[1] - 0.5).powi(2);
        crate_of_eggs(x) - 9.0 * (-square / 1e-4).exp()
    };
    let scratch = Scratch::new();
    let options = starts(3).journal(&scratch.journal);
    solve(options.solver(&[1.0, 1.0]).unwrap(), needle);
    let variables = vec![zosah::Variable::new(0.0); 2];
    solve(options.sweeper(variables, vec![vec![0.503, 0.5]]).unwrap(), needle);
    let report = solve(options.solver(&[1.0, 1.0]).unwrap(), needle);
    assert_eq!(report.stop, Stop::Converged);
    assert!(report.x.iter().all(|x| (x - 0.5).abs() < 1e-4), "{:?}", report.minima);
}

#[test]
fn a_failed_start_ends_the_run_only_if_all_others_fail_too() {
    let patchy = |x: &[f64]| if x[0] > 0.5 { f64::NAN } else { crate_of_eggs(x) };
    let report = solve(starts(10).solver(&[1.0, 1.0]).unwrap(), patchy);
    assert!(report.stop == Stop::Converged && report.f < -2.19, "{report}");

    // Once the simulator is mended, the same call tries again.
    let scratch = Scratch::new();
    let solver = || starts(10).journal(&scratch.journal).solver(&[1.0, 1.0]).unwrap();
    let broken = solve(solver(), |_| f64::NAN);
    assert!(broken.message.starts_with("the start failed") && broken.minima.is_empty(), "{broken}");
    assert!(broken.evaluations <= 32);
    assert!(solve(solver(), crate_of_eggs).f < -2.19);
}

#[test]
fn a_variable_without_bounds_is_named() {
    let open = f64::INFINITY;
    for (lower, upper, lack) in [
        (-open, open, "a lower and an upper bound"),
        (0.0, open, "an upper bound"),
        (-1e300, 2.0, "a lower bound"),
    ] {
        let options = Options::new().bounds(&[0.0, lower], &[2.0, upper]).starts(5);
        let error = options.solver(&[1.0, 1.0]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Input);
        assert!(error.to_string().contains(&format!("x[1] needs {lack},")), "{error}");
    }
    assert!(starts(0).solver(&[1.0, 1.0]).unwrap_err().to_string().contains("at least 1"));
}
