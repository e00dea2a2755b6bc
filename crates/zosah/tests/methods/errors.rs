//! Standard errors where a plain JᵀJ would mislead.

use std::sync::atomic::{AtomicU64, Ordering};

use zosah::{LossKind, Options};

use super::knowledge::{assert_near, known, line, normals};

#[test]
fn errors_hold_under_each_loss_however_small_its_scale() {
    for (kind, scale) in LossKind::ALL.into_iter().flat_map(|kind| [(kind, 0.01), (kind, 2.0)]) {
        let options = Options::new().width(4).workers(1).loss(kind, scale);
        let misses = (0..60).filter_map(|seed| {
            let scatter = normals(seed, 30);
            let report = options.least_squares(|p| line(p, &scatter), &[1.5, 1.9]).unwrap();
            Some((report.x[1] - 2.0) / report.uncertainty?.standard_errors[1]?)
        });
        let squares: Vec<f64> = misses.map(|miss| miss * miss).collect();
        match (kind, scale < 1.0) {
            (LossKind::Cauchy | LossKind::Arctan, true) => assert!(squares.len() < 3),
            _ => assert_near((squares.iter().sum::<f64>() / 60.0).sqrt(), 1.0, 0.25),
        }
    }
}

#[test]
fn an_error_larger_than_its_value_is_given_from_any_start() {
    let scatter: Vec<f64> = normals(6, 9).iter().map(|e| 30.0 * e).collect();
    let errors = [0.0, 1e-3, 500.0].map(|start| {
        let report =
            Options::new().width(4).least_squares(|p| line(p, &scatter), &[start, 1.0]).unwrap();
        assert!(known(&report).undetermined.is_empty());
        known(&report).standard_errors[0].unwrap()
    });
    errors.into_iter().for_each(|error| assert_near(error, errors[0], 1e-3));
}

#[test]
fn a_parameter_that_only_curvature_holds_is_determined() {
    // At p₁ = 0 its slopes vanish, and χ² = 4 + 4p₁² + …
    let folded =
        |p: &[f64]| [p[0] - 1.0 + p[1] * p[1], p[0] - 1.0 - p[1] * p[1], 2.0 + p[1] * p[1]];
    for (start, width) in [(1.0, 1), (-0.3, 8)] {
        let report = Options::new()
            .width(width)
            .absolute_errors(true)
            .least_squares(folded, &[2.0, start])
            .unwrap();
        assert!(known(&report).undetermined.is_empty() && known(&report).is_nonlinear);
        assert_near(known(&report).standard_errors[1].unwrap(), 0.5, 0.02);
    }
}

#[test]
fn a_prediction_is_known_if_it_depends_only_on_what_the_data_fix() {
    let scatter = normals(7, 9);
    let product = |p: &[f64]| (line(&[p[0], p[1] * p[2]], &scatter), vec![3.0 * p[1] * p[2], p[1]]);
    let report =
        Options::new().width(8).predictions(2).least_squares(product, &[0.5, 1.0, 1.5]).unwrap();
    let plain = Options::new().width(8).least_squares(|p| line(p, &scatter), &[0.5, 1.0]).unwrap();
    let found = known(&report);
    assert_eq!((&found.undetermined, found.prediction_errors[1]), (&vec![vec![1, 2]], None));
    assert_near(
        found.prediction_errors[0].unwrap(),
        3.0 * known(&plain).standard_errors[1].unwrap(),
        0.02,
    );
}

#[test]
fn noise_of_the_simulation_does_not_make_a_parameter_undetermined() {
    let (scatter, calls) = (normals(8, 40), AtomicU64::new(0));
    let noisy = |p: &[f64]| {
        let each = normals(calls.fetch_add(1, Ordering::Relaxed), 40)
            .into_iter()
            .zip(&scatter)
            .enumerate();
        let decay = |p: &[f64], i: usize| p[0] * (-p[1] * i as f64 / 8.0).exp() + p[2];
        Vec::from_iter(each.map(|(i, (noise, e))| {
            decay(p, i) * (1.0 + 0.03 * noise) - decay(&[2.5, 1.3, 0.5], i) - 0.05 * e
        }))
    };
    for seed in 0..6 {
        let report = Options::new()
            .workers(1)
            .width(2)
            .seed(seed)
            .least_squares(noisy, &[1.0, 1.0, 0.0])
            .unwrap();
        let found = report.uncertainty.unwrap();
        assert!(
            found.undetermined.is_empty()
                && (0.02..0.08).contains(&found.standard_errors[1].unwrap())
        );
    }
}

#[test]
fn active_limits_leave_the_errors_of_the_free_direction_in_any_units() {
    let units = [1.0, 1e-6, 1e5];
    let tied = |x: &[f64]| {
        let p = [0, 1, 2].map(|i| x[i] / units[i]);
        (vec![p[0] - 1.0, p[1] - 2.0, p[2] - 3.0], vec![1e7 * (p[0] - p[1]), p[1] - p[2]])
    };
    let options = Options::new().width(4).absolute_errors(true).limits(&[0.0; 2], &[0.0; 2]);
    let report = options.least_squares(tied, &units).unwrap();
    for (error, unit) in known(&report).standard_errors.iter().zip(units) {
        assert_near(error.unwrap() / unit, 3f64.sqrt().recip(), 1e-3);
    }
}

#[test]
fn residuals_that_follow_each_other_are_reported() {
    let wave: Vec<f64> = (0..50).map(|t| (0.3 * t as f64).sin()).collect();
    for (scatter, is_correlated) in [(wave, true), (normals(9, 50), false)] {
        let report =
            Options::new().width(4).least_squares(|p| line(p, &scatter), &[0.0, 0.0]).unwrap();
        assert_eq!(known(&report).autocorrelation.is_some_and(|rho| rho > 0.9), is_correlated);
    }
}

#[test]
fn a_glitch_among_the_probes_for_the_errors_does_not_become_the_result() {
    let folded = |p: &[f64]| [p[0] - 1.0, p[0] - 1.2, 2.0 + p[1] * p[1]];
    let options = Options::new().workers(1).absolute_errors(true);
    let clean = options.least_squares(folded, &[2.0, 1.0]).unwrap();
    for glitch in clean.evaluations - 3..clean.evaluations {
        let calls = AtomicU64::new(0);
        let flawed = |p: &[f64]| {
            let factor = f64::from(calls.fetch_add(1, Ordering::Relaxed) != glitch);
            folded(p).map(|r| r * factor)
        };
        assert_near(options.least_squares(flawed, &[2.0, 1.0]).unwrap().f, 4.02, 1e-3);
    }
}

#[test]
fn a_line_of_minima_that_ends_at_a_bound_is_a_success() {
    let scatter = normals(10, 30);
    let growth = |p: &[f64]| {
        let each = scatter.iter().enumerate().map(|(i, e)| (0.3 * i as f64, e));
        Vec::from_iter(
            each.map(|(t, e)| p[0] * (p[1] * (t - p[2])).exp() - 0.03 * (0.6 * t).exp() - 0.1 * e),
        )
    };
    for width in [1, 2, 4, 8] {
        let options =
            Options::new().width(width).bounds(&[0.01, 0.0, 0.0], &[f64::INFINITY, 10.0, 20.0]);
        let report = options.least_squares(growth, &[0.01, 1.0, 5.0]).unwrap();
        assert_eq!(known(&report).undetermined, [[0, 2]]);
    }
}
