//! Problems that tempt a fit to say `converged` too soon.

use zosah_core::{Fitting, GoodTo, Reason, Settings, Variable, Verdict};

use crate::common::*;

/// At each width, the fit must converge, and `f` must then be at most `most`.
#[track_caller]
fn solves(variables: &[Variable], seen: impl Fn(&[f64]) -> Vec<f64>, most: f64) {
    for width in WIDTHS {
        let run = fit(variables, width, Fitting::default(), &seen);
        let Run { solution, .. } = &run;
        assert!(
            run.has_converged() && solution.value <= most,
            "width {width}: {solution} at {}",
            solution.value
        );
    }
}

#[test]
fn a_terrible_start_loosens_no_tolerance() {
    let unhappy = |x: &[f64]| if x[0] < -1.19 { vec![1e18; 2] } else { rosenbrock(x) };
    solves(&free(&[-1.2, -1.0]), unhappy, 1e-12);
    let penalised =
        |x: &[f64]| [rosenbrock(x), vec![1e12 * (squares(x.to_vec()) - 3.0).max(0.0)]].concat();
    solves(&free(&[-2.0, -2.0]), penalised, 1e-12);
}

#[test]
fn a_scale_that_is_wrong_by_many_decades_is_corrected() {
    solves(&free(&[1e8 - 1.2, 1e6 + 1.0]), |x| rosenbrock(&[x[0] - 1e8, x[1] - 1e6]), 1e-8);
    let saturating =
        |a: f64, b: f64| [0.01, 0.1, 1.0, 10.0, 100.0].map(|t| a / (1.0 + t * b / 1e-12));
    let residuals = |p: &[f64]| {
        saturating(p[0], p[1]).iter().zip(saturating(2.0, 1e-12)).map(|(y, d)| y - d).collect()
    };
    solves(&[between(0.6, 0.0, f64::INFINITY), between(0.5, 0.0, 1.0)], residuals, 1e-10);
    solves(&free(&[1.0, 1e-13]), |p| line(p[0], p[1]).into_iter().map(six).collect(), 0.0911);
}

#[test]
fn a_saddle_is_left() {
    solves(&free(&[0.0; 5]), |x| vec![x[0] * x[1] * x[2] - 1.0, x[3] - 1.0, x[4]], 1e-12);
    // Here the Jacobian is regular, and Gauss-Newton sees a minimum.
    solves(&free(&[0.0; 3]), |x| vec![x[0], x[1], x[2], 1.0 + 10.0 * x[0] * x[2]], 0.1901);
}

#[test]
fn a_valley_that_six_digits_hide_from_the_axes_is_followed() {
    let (mut normal, times) = (normals(0), (0..60).map(|i| 10.0 * f64::from(i)));
    let measured: Vec<_> = times.map(|t| (t, 0.25 + 2e-5 * t + 1e-4 * normal())).collect();
    let residuals =
        |p: &[f64]| measured.iter().map(|(t, y)| six(p[0] + p[1] * (1.7e9 + t)) - y).collect();
    solves(&free(&[0.0; 2]), residuals, 1.05 * squares(residuals(&[0.25 - 2e-5 * 1.7e9, 2e-5])));
}

#[test]
fn a_slope_far_below_its_size_is_fitted_to_its_own_digits() {
    let residuals = |p: &[f64]| {
        (0..60).map(f64::from).map(|t| six(p[0] * (1.7e9 + 10.0 * t) - 68_000.0) - 0.25).collect()
    };
    let mut variables = free(&[2e-5]);
    variables[0].scale = Some(1.0);
    solves(&variables, residuals, 1.05 * squares(residuals(&[68_000.25 / (1.7e9 + 295.0)])));
}

#[test]
fn a_singular_root_is_reached_in_finite_time() {
    solves(&free(&[3.0, -1.0]), |x| vec![x[0] * x[0], x[0] + x[1]], 1e-20);
}

#[test]
fn exact_data_are_fitted_to_their_last_printed_digit() {
    solves(&free(&[1.0, 2.0, 0.0]), against(&decay(&TRUTH, 30)), 30.0 * 1e-10);
}

#[test]
fn coarse_digits_stall_with_advice() {
    let measured = noisy_decay(50, 0.05, 4);
    let coarse = |p: &[f64]| {
        decay(p, 50).iter().zip(&measured).map(|(y, d)| (y * 30.0).round() / 30.0 - d).collect()
    };
    for width in WIDTHS {
        let run = fit(&free(&[1.0, 2.0, 0.0]), width, Fitting::default(), coarse);
        assert!(
            matches!(run.solution.reason, Reason::NoisyOutputs { sigma } if (0.003..0.03).contains(&sigma)),
            "{}",
            run.solution
        );
        near(run.x[1], TRUTH[1], 0.1);
    }
}

#[test]
fn one_false_result_is_set_aside() {
    for width in WIDTHS {
        let mut calls = 0;
        let glitch = |x: &[f64]| {
            calls += 1;
            if calls == 5 { vec![0.0; 3] } else { vec![x[0] - 1.0, x[1] - 1.0, 3.0] }
        };
        let run = fit(&free(&[4.0, 5.0]), width, Fitting::default(), glitch);
        assert!(run.has_converged(), "{}", run.solution);
        near(run.solution.value, 9.0, 1e-5);
    }
}

#[test]
fn no_end_of_a_slope_is_called_a_minimum() {
    let endless = |x: &[f64]| vec![1.0 + (-x[0]).exp(), x[1] - 1.0];
    let walled =
        |x: &[f64]| if x[0] + x[1] > 3.0 { vec![] } else { vec![x[0] - 2.0, x[1] - 2.0, 0.1] };
    for width in WIDTHS {
        let run = fit(&free(&[1.0, 0.0]), width, Fitting::default(), endless);
        assert!(!run.has_converged(), "{} at {:?}", run.solution, run.x);
        let run = fit(&free(&[1.0, 0.0]), width, Fitting::default(), walled);
        assert!(matches!(run.solution.reason, Reason::Failures { .. }), "{}", run.solution);
        let run = fit(&free(&[1.0, 0.0]), width, Fitting::default(), |_| vec![1.0, 2.0]);
        assert_eq!(run.solution.reason.verdict(), Verdict::Stalled);
    }
}

#[test]
fn good_to_stops_sooner_and_within_its_margin() {
    let measured = noisy_decay(50, 0.05, 5);
    let (start, mut settings) = (free(&[1.0, 2.0, 0.0]), Settings::default());
    let whole = fit_with(&start, &settings, Fitting::default(), against(&measured));
    settings.good_to = Some(GoodTo::Relative(0.2));
    let early = fit_with(&start, &settings, Fitting::default(), against(&measured));
    assert_eq!(early.solution.reason.verdict(), Verdict::Good);
    assert!(early.asked.len() < whole.asked.len() && early.known().rank == 3);
    near(whole.solution.value, early.solution.value, 0.2);
}

#[test]
fn a_sloppy_fit_at_rest_sees_past_the_plateau_on_which_it_starts() {
    // The second decay is over before the first measurement, until its rate falls twentyfold.
    let model = |p: &[f64], t: f64| p[0] * (-t).exp() + (-p[1] * t).exp();
    let residuals = |p: &[f64]| -> Vec<f64> {
        let misfit = |k: i32| model(p, f64::from(k) / 4.0) - model(&[2.0, 3.0], f64::from(k) / 4.0);
        (1..=20).map(|k| misfit(k) + 0.002 * f64::from(k % 3 - 1)).collect()
    };
    for width in WIDTHS {
        let variables = [between(1.0, 0.1, 10.0), between(70.0, 0.1, 1000.0)];
        let run = fit(&variables, width, Fitting::default(), residuals);
        assert!(run.solution.value < 1e-4, "width {width}: {:?}, {}", run.x, run.solution);
    }
}
