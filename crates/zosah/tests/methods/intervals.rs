//! Profile intervals, against closed forms and against profiles on a fine grid.

use std::sync::Mutex;

use zosah::{End, EndKind, Intervals, Options, Outcome, Prior, Report, Stop};

use super::knowledge::{assert_near, closed_form, known, line, normals};

const TIMES: [f64; 6] = [0.0, 0.5, 1.0, 2.0, 3.0, 5.0];
/// The rise of χ² at the level 0.95.
const RISE: f64 = 3.841_459;

fn intervals(report: &Report) -> &Intervals {
    report.uncertainty.as_ref().and_then(|known| known.intervals.as_ref()).expect(&report.message)
}

#[track_caller]
fn assert_ends(found: [End; 2], best: f64, truth: [f64; 2], share: f64) {
    for (end, truth) in found.into_iter().zip(truth) {
        assert_eq!(end.kind, EndKind::Found, "{found:?}");
        assert_near(end.value - best, truth - best, share);
    }
}

/// A decay through data with a σ of 0.4, and its value at t = 4.
fn decay(p: &[f64], seed: u64) -> (Vec<f64>, Vec<f64>) {
    let each = TIMES.iter().zip(normals(seed, 6));
    let residual =
        |(t, e): (&f64, f64)| (p[0] * (-p[1] * t).exp() - 2.5 * (-0.6 * t).exp()) / 0.4 - e;
    (each.map(residual).collect(), vec![p[0] * (-4.0 * p[1]).exp()])
}

/// The least and the greatest of each quantity of that decay, on a grid over the region that `allows` its points.
fn by_grid(report: &Report, allows: impl Fn(&[f64]) -> bool) -> [[f64; 2]; 3] {
    let mut ends = [[f64::MAX, f64::MIN]; 3];
    for p in (0..400 * 400).map(|k| [1.0 + (k / 400) as f64 / 130.0, (k % 400) as f64 / 200.0]) {
        let (residuals, predicted) = decay(&p, 1);
        if allows(&p) && residuals.iter().map(|r| r * r).sum::<f64>() <= report.f + RISE {
            for (ends, value) in ends.iter_mut().zip([p[0], p[1], predicted[0]]) {
                *ends = [ends[0].min(value), ends[1].max(value)];
            }
        }
    }
    ends
}

fn profiled(width: usize) -> Options {
    Options::new().width(width).absolute_errors(true).predictions(1).intervals(0.95)
}

#[test]
fn a_line_has_students_intervals_whether_its_level_is_scaled_or_estimated() {
    let scatter = normals(5, 7);
    let vague = Prior::Normal { mean: 0.0, sigma: 1e6 };
    for options in [Options::new(), Options::new().prior(0, vague)] {
        let report = options
            .width(4)
            .intervals(0.95)
            .least_squares(|p| line(p, &scatter), &[0.0, 0.0])
            .unwrap();
        let (mean, covariance) = closed_form(&scatter, |_| 1.0, [(0.0, 0.0); 2]);
        let variance = line(&mean, &scatter).iter().map(|r| r * r).sum::<f64>() / 5.0;
        let reach = 2.570_582 * (variance * covariance[1][1]).sqrt();
        assert_ends(
            intervals(&report).parameters[1],
            mean[1],
            [mean[1] - reach, mean[1] + reach],
            0.005,
        );
        assert_near(intervals(&report).errors, 2.570_582, 1e-3);
    }
}

#[test]
fn lopsided_ends_cost_about_one_evaluation_each_through_rounding_and_crashes() {
    let flawed = |p: &[f64]| match p[0].to_bits() % 11 {
        1 => Outcome::from(f64::NAN),
        _ => {
            let (residuals, predicted) = decay(p, 1);
            (residuals.iter().map(|r| (r * 1e5).round() / 1e5).collect::<Vec<_>>(), predicted)
                .into()
        }
    };
    for width in [1, 8, 64] {
        let plain = Options::new()
            .width(width)
            .absolute_errors(true)
            .least_squares(flawed, &[2.0, 1.0])
            .unwrap();
        let report = profiled(width).least_squares(flawed, &[2.0, 1.0]).unwrap();
        let (found, truth) = (intervals(&report), by_grid(&report, |_| true));
        assert!(
            known(&report).is_nonlinear
                && truth[1][1] - report.x[1] > 1.4 * (report.x[1] - truth[1][0])
        );
        assert_ends(found.parameters[0], report.x[0], truth[0], 0.04);
        assert_ends(found.parameters[1], report.x[1], truth[1], 0.04);
        assert_ends(found.predictions[0], report.predictions[0], truth[2], 0.04);
        assert!(report.rounds - plain.rounds <= 14usize.div_ceil(width).max(3) as u64, "{report}");
    }
}

#[test]
fn ends_keep_to_bounds_and_limits() {
    let simulate = |p: &[f64]| {
        let (residuals, predicted) = decay(p, 1);
        (residuals, vec![p[0] * p[0] + 4.0 * p[1]], predicted)
    };
    let options = profiled(4).bounds(&[0.0, 0.4], &[9.0, 9.0]).limits(&[0.0], &[9.0]);
    let report = options.least_squares(simulate, &[2.0, 1.0]).unwrap();
    let truth = by_grid(&report, |p| p[1] >= 0.4 && p[0] * p[0] + 4.0 * p[1] <= 9.0);
    let found = intervals(&report);
    assert_eq!(found.parameters[1][0], End { value: 0.4, kind: EndKind::Bound });
    assert_ends(found.parameters[0], report.x[0], truth[0], 0.06);
    assert_near(found.parameters[1][1].value, truth[1][1], 0.02);
}

#[test]
fn an_end_that_nothing_holds_is_open() {
    // The data show only that the rate is high.
    let saturated = |p: &[f64]| {
        Vec::from_iter((1..8).map(|t| {
            (p[0] * -(-p[1] * t as f64).exp_m1() - 1.0) / 0.1 + if t == 1 { 0.5 } else { 0.0 }
        }))
    };
    let options =
        Options::new().width(8).absolute_errors(true).bounds(&[0.0, 0.0], &[f64::INFINITY; 2]);
    let report = options.intervals(0.95).least_squares(saturated, &[0.8, 2.0]).unwrap();
    let [low, high] = intervals(&report).parameters[1];
    assert!(low.kind == EndKind::Found && (1.0..2.0).contains(&low.value), "{low:?}");
    assert_eq!(high, End { value: f64::INFINITY, kind: EndKind::Open });
}

#[test]
fn a_better_fit_that_turns_up_becomes_the_result() {
    let wells = |p: &[f64]| [1.2 * (p[0] * p[0] - 1.0), 0.5 * (p[0] - 1.0), p[1]];
    let options = Options::new().width(4).absolute_errors(true);
    assert!(options.least_squares(wells, &[-1.0, 1.0]).unwrap().x[0] < 0.0);
    let report = options.intervals(0.95).least_squares(wells, &[-1.0, 1.0]).unwrap();
    assert!(report.f < 1e-6 && known(&report).standard_errors[0].is_some());
    assert_ends(intervals(&report).parameters[0], 1.0, [-1.531, 1.617], 0.03);
}

#[test]
fn intervals_after_a_finished_or_a_cut_run_repeat_nothing() {
    let (folder, paid) = (tempfile::tempdir().unwrap(), Mutex::new(Vec::new()));
    let run = |options: Options, name: &str| {
        let simulate = |p: &[f64]| {
            paid.lock().unwrap().push((name.to_string(), p.to_vec()));
            decay(p, 1)
        };
        options
            .journal(folder.path().join(name))
            .trust_journal(true)
            .least_squares(simulate, &[2.0, 1.0])
            .unwrap()
    };
    let plain = || Options::new().width(2).absolute_errors(true);
    let (whole, fit) = (run(profiled(2), "whole"), run(plain(), "parts"));
    let cut = run(profiled(2).max_evaluations(fit.evaluations + 3), "parts");
    assert!(cut.stop == Stop::Budget && intervals(&cut).predictions[0][1].kind == EndKind::Unsure);
    assert!(!cut.uncertainty.unwrap().is_rough);
    let resumed = run(profiled(2), "parts");
    assert_eq!((intervals(&resumed), resumed.evaluations), (intervals(&whole), whole.evaluations));

    let without = run(plain(), "parts");
    assert!(without.evaluations == whole.evaluations && known(&without).intervals.is_none());
    let narrower = run(profiled(5).intervals(0.68), "parts");
    assert!(intervals(&narrower).parameters[1][1].value < intervals(&whole).parameters[1][1].value);
    let again = run(profiled(5).intervals(0.68), "parts");
    assert_eq!(
        (intervals(&again), again.evaluations),
        (intervals(&narrower), narrower.evaluations)
    );
    let paid = paid.into_inner().unwrap();
    assert!((0..paid.len()).all(|k| !paid[..k].contains(&paid[k])));
}

#[test]
fn the_truth_lies_in_nineteen_of_twenty_intervals() {
    let truths = [2.5, 0.6, 2.5 * (-2.4f64).exp()];
    let mut held = [0; 3];
    for seed in 0..200 {
        let report = profiled(6).workers(1).least_squares(|p| decay(p, seed), &[2.0, 1.0]).unwrap();
        let found = intervals(&report);
        for (k, [low, high]) in found.parameters.iter().chain(&found.predictions).enumerate() {
            held[k] += i32::from((low.value..=high.value).contains(&truths[k]));
        }
    }
    assert!(held.iter().all(|count| (182..=198).contains(count)), "{held:?}");
}
