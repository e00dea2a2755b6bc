//! What a fit says of its parameters.

use zosah_core::{Fitting, Loss, LossKind, Variable};

use crate::common::*;

#[test]
fn a_line_has_its_textbook_errors_in_any_units() {
    for (width, unit) in WIDTHS.into_iter().flat_map(|w| [1.0, 1e12, 1e-12].map(|unit| (w, unit))) {
        let run = fit(&free(&[0.0; 2]), width, Fitting::default(), |p| line(p[0], p[1] * unit));
        assert!(run.has_converged(), "{unit}: {}", run.solution);
        near(run.x[0], 1.06, 1e-5);
        near(run.x[1] * unit, 1.97, 1e-5);
        near(run.solution.value, 0.091, 1e-8);
        let known = run.known();
        near(known.standard_errors[0], 0.134907, 1e-5);
        near(known.standard_errors[1], 0.0550757 / unit, 1e-5);
        near(known.correlations[0][1], -0.816497, 1e-5);
        near(known.jacobian[2 * 4 + 1], 4.0 * unit, 1e-6);
        assert_eq!((known.rank, known.degrees_of_freedom, known.absolute_errors), (2, 3, false));
    }
}

#[test]
fn absolute_errors_are_not_scaled_by_the_residual() {
    let fitting = Fitting { absolute_errors: true, ..Fitting::default() };
    let run =
        fit(&free(&[0.0; 2]), 1, fitting, |p| line(p[0], p[1]).iter().map(|r| r / 0.5).collect());
    assert!(run.known().absolute_errors);
    near(run.known().standard_errors[0], 0.387298, 1e-5);
    near(run.known().standard_errors[1], 0.158114, 1e-5);
}

#[test]
fn errors_come_back_from_logarithms_and_skip_pinned_variables() {
    let variables = [between(5.0, 1e-3, 1e3), between(7.0, 7.0, 7.0), between(0.1, 1e-3, 1e3)];
    let run = fit(&variables, 8, Fitting::default(), |p| line(p[0], p[2]));
    near(run.known().standard_errors[0], 0.134907, 1e-3);
    near(run.known().standard_errors[2], 0.0550757, 1e-3);
    near(run.known().jacobian[3 * 4 + 2], 4.0, 1e-3);
    assert!(run.known().standard_errors[1].is_none() && run.known().on_bound.is_empty());
}

#[test]
fn a_sum_of_two_slopes_is_fixed_only_in_combination() {
    for width in WIDTHS {
        let run = fit(&free(&[0.0; 3]), width, Fitting::default(), |p| line(p[0], p[1] + p[2]));
        assert!(run.has_converged(), "{}", run.solution);
        assert_eq!(run.known().undetermined, [vec![1, 2]]);
        assert_eq!(run.known().standard_errors[1..], [None, None]);
        near(run.known().standard_errors[0], 0.134907, 1e-5);
    }
}

#[test]
fn a_slope_on_its_bound_has_no_error() {
    for width in WIDTHS {
        let variables = [Variable::new(0.0), between(0.0, f64::NEG_INFINITY, 1.5)];
        let run = fit(&variables, width, Fitting::default(), |p| line(p[0], p[1]));
        assert!(run.has_converged() && run.asked.iter().all(|x| x[1] <= 1.5));
        near(run.x[0], 2.0, 1e-5);
        near(run.solution.value, 2.3, 1e-8);
        assert_eq!((&run.known().on_bound, run.known().standard_errors[1]), (&vec![1], None));
        near(run.known().standard_errors[0], (2.3f64 / 4.0 / 5.0).sqrt(), 1e-5);
    }
}

#[test]
fn a_parameter_that_drifts_to_its_bound_is_undetermined() {
    for width in WIDTHS {
        let variables = [Variable::new(0.0), Variable::new(0.0), between(10.0, 0.1, 200.0)];
        let faint = |p: &[f64]| [line(p[0], p[1]), vec![0.1 + 0.01 / p[2]]].concat();
        let run = fit(&variables, width, Fitting::default(), faint);
        assert!(run.has_converged(), "{}", run.solution);
        assert_eq!((run.x[2], &run.known().on_bound), (200.0, &vec![2]));
        assert_eq!(run.known().undetermined, [vec![2]]);
    }
}

#[test]
fn a_product_is_told_from_a_variable_without_effect_through_six_digits() {
    let measured = noisy_decay(30, 0.02, 0);
    for width in WIDTHS {
        let residuals = |p: &[f64]| against(&measured)(&[p[0] * p[3], p[1], p[2]]);
        let run = fit(&free(&[1.0, 1.0, 0.5, 2.0, 7.0]), width, Fitting::default(), residuals);
        assert!(run.has_converged(), "{}", run.solution);
        assert_eq!(run.known().undetermined, [vec![0, 3], vec![4]]);
        let regular = fit(&free(&TRUTH), width, Fitting::default(), against(&measured));
        near(run.known().standard_errors[1], regular.known().standard_errors[1].unwrap(), 0.01);
    }
}

#[test]
fn fewer_residuals_than_variables_fix_only_some() {
    for width in WIDTHS {
        let fitting = Fitting { absolute_errors: true, ..Fitting::default() };
        let residuals = |p: &[f64]| vec![p[0] * p[0] + p[1] * p[2] - 9.0, 10.0 * (p[3] - 2.0)];
        let run = fit(&free(&[1.0; 4]), width, fitting, residuals);
        assert!(run.has_converged() && run.solution.value < 1e-20, "{}", run.solution);
        assert_eq!(run.known().undetermined, [vec![0, 1, 2]]);
        assert_eq!((run.known().rank, run.known().degrees_of_freedom), (2, 0));
        near(run.known().standard_errors[3], 0.1, 1e-6);
    }
}

/// The share of the 95% intervals that hold the truth, for each parameter.
fn coverage(fitting: &Fitting, measure: impl Fn(u64) -> Vec<f64>) -> [f64; 3] {
    let mut held = [0.0; 3];
    for seed in 0..200 {
        let width = WIDTHS[seed as usize % 3];
        let run = fit(&free(&[1.0, 2.0, 0.0]), width, fitting.clone(), against(&measure(seed)));
        assert!(run.has_converged(), "seed {seed}: {}", run.solution);
        for i in 0..3 {
            let error = run.known().standard_errors[i].unwrap();
            held[i] += f64::from((run.x[i] - TRUTH[i]).abs() <= 1.96 * error) / 200.0;
        }
    }
    held
}

#[test]
fn the_intervals_hold_the_truth_as_often_as_they_claim() {
    let held = coverage(&Fitting::default(), |seed| noisy_decay(50, 0.05, seed));
    assert!(held.iter().all(|share| (0.9..=0.99).contains(share)), "{held:?}");
}

#[test]
fn so_do_those_of_a_robust_loss_among_outliers() {
    let with_outliers = |seed| {
        let (mut measured, mut normal) = (noisy_decay(80, 0.05, seed), normals(seed + 999));
        measured.iter_mut().for_each(|y| *y += if normal() > 1.5 { 2.0 * normal() } else { 0.0 });
        measured
    };
    for kind in [LossKind::SoftL1, LossKind::Huber, LossKind::Cauchy] {
        let fitting = Fitting { loss: Loss { kind, scale: 0.1 }, ..Fitting::default() };
        let held = coverage(&fitting, with_outliers);
        assert!(held.iter().all(|share| (0.89..=0.99).contains(share)), "{kind:?}: {held:?}");
    }
}

#[test]
fn under_noise_the_errors_are_right_and_take_no_new_stencil() {
    let measured = noisy_decay(50, 0.05, 1);
    let clean = fit(&free(&[1.0, 2.0, 0.0]), 8, Fitting::default(), against(&measured));
    for (seed, width) in (0..4).flat_map(|seed| WIDTHS.map(|width| (seed, width))) {
        let (mut normal, exact) = (normals(seed), against(&measured));
        let noisy = |p: &[f64]| exact(p).into_iter().map(|r| r + 1e-3 * normal()).collect();
        let run = fit(&free(&[1.0, 2.0, 0.0]), width, Fitting::default(), noisy);
        for (found, right) in run.known().standard_errors.iter().zip(&clean.known().standard_errors)
        {
            near(*found, right.unwrap(), 0.15);
        }
        assert!(width > 1 || run.asked.len() < 55, "seed {seed}: {}", run.asked.len());
    }
}
