//! Priors, noise levels and predictions, against closed forms.

use zosah::{Options, Prior, Report, Stop, Uncertainty};

/// Standard normal numbers.
pub fn normals(seed: u64, count: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ 0x2545_f491_4f6c_dd1d;
    let mut uniform = move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    };
    (0..count).map(|_| (0..12).map(|_| uniform()).sum::<f64>() - 6.0).collect()
}

/// The residuals of a line through 1 + 2t at t = 0, 1, …, with this scatter.
pub fn line(p: &[f64], scatter: &[f64]) -> Vec<f64> {
    scatter
        .iter()
        .enumerate()
        .map(|(t, e)| p[0] + p[1] * t as f64 - (1.0 + 2.0 * t as f64 + e))
        .collect()
}

/// The mean and the covariance of that line's parameters under these weights, and these (mean, precision) priors.
pub fn closed_form(
    scatter: &[f64],
    weight: impl Fn(usize) -> f64,
    priors: [(f64, f64); 2],
) -> ([f64; 2], [[f64; 2]; 2]) {
    let sum = |of: &dyn Fn(f64, f64) -> f64| -> f64 {
        scatter
            .iter()
            .enumerate()
            .map(|(t, e)| weight(t) * of(t as f64, 1.0 + 2.0 * t as f64 + e))
            .sum()
    };
    let (a, b, d) =
        (sum(&|_, _| 1.0) + priors[0].1, sum(&|t, _| t), sum(&|t, _| t * t) + priors[1].1);
    let c = [[d, -b], [-b, a]].map(|row| row.map(|entry| entry / (a * d - b * b)));
    let pull = [
        sum(&|_, y| y) + priors[0].0 * priors[0].1,
        sum(&|t, y| t * y) + priors[1].0 * priors[1].1,
    ];
    (c.map(|row| row[0] * pull[0] + row[1] * pull[1]), c)
}

pub fn known(report: &Report) -> &Uncertainty {
    assert!(report.success(), "{report}");
    report.uncertainty.as_ref().unwrap()
}

#[track_caller]
pub fn assert_near(found: f64, truth: f64, share: f64) {
    assert!((found - truth).abs() <= share * truth.abs(), "{found} is not {truth}");
}

#[test]
fn a_linear_model_with_priors_has_the_closed_form() {
    let scatter = normals(1, 6);
    let (mean, covariance) = closed_form(&scatter, |_| 1.0, [(3.0, 4.0), (0.0, 0.0)]);
    for width in [1, 8] {
        let options = Options::new().width(width).absolute_errors(true).predictions(1);
        let options = options.prior(0, Prior::Normal { mean: 3.0, sigma: 0.5 });
        let report = options
            .least_squares(|p| (line(p, &scatter), vec![p[0] + 10.0 * p[1]]), &[0.0, 0.0])
            .unwrap();
        let found = known(&report);
        for (i, j) in [(0, 0), (0, 1), (1, 1)] {
            assert_near(report.x[i], mean[i], 1e-4);
            assert_near(found.covariance[i][j].unwrap(), covariance[i][j], 1e-4);
        }
        let variance = covariance[0][0] + 20.0 * covariance[0][1] + 100.0 * covariance[1][1];
        assert_near(found.prediction_errors[0].unwrap(), variance.sqrt(), 1e-4);
        assert_near(report.predictions[0], mean[0] + 10.0 * mean[1], 1e-4);
        assert_near(
            report.f - report.likelihood.as_ref().unwrap().misfit,
            4.0 * (report.x[0] - 3.0).powi(2),
            1e-9,
        );
        assert_eq!(
            (report.residuals.len(), found.jacobian.len(), found.is_nonlinear),
            (6, 12, false)
        );
    }
}

#[test]
fn each_group_gets_its_likeliest_level_in_any_units() {
    let labels: Vec<&str> = (0..40).map(|t| ["fine", "coarse"][t % 2]).collect();
    let scatter: Vec<f64> =
        normals(2, 40).iter().enumerate().map(|(t, e)| e * [0.01, 3.0][t % 2]).collect();
    for (width, unit) in [(1, 1.0), (8, 1e-6), (8, 1e5), (64, 1.0)] {
        let residuals = |p: &[f64]| Vec::from_iter(line(p, &scatter).iter().map(|r| r * unit));
        let report = Options::new()
            .width(width)
            .noise_groups(&labels)
            .least_squares(residuals, &[0.0, 0.0])
            .unwrap();
        let parts = report.likelihood.as_ref().unwrap();
        let levels: Vec<f64> = parts.noise_levels.iter().map(|(_, level)| level / unit).collect();
        let (mean, covariance) = closed_form(&scatter, |t| levels[t % 2].powi(-2), [(0.0, 0.0); 2]);
        assert!((report.x[1] - mean[1]).abs() < 0.03 * covariance[1][1].sqrt());
        assert_near(levels[0], 0.01, 0.4);
        assert_near(levels[1], 3.0, 0.4);
        // The fine half has lost two of its twenty degrees of freedom.
        assert_near(known(&report).covariance[1][1].unwrap(), covariance[1][1] * 20.0 / 18.0, 0.02);
        let constant = 20.0 * (1.0 + std::f64::consts::TAU.ln());
        assert_near(
            parts.negative_log_likelihood,
            constant + 20.0 * (levels[0] * levels[1] * unit * unit).ln(),
            1e-9,
        );
        assert_eq!(report.f, 40.0);
    }
}

#[test]
fn a_vague_prior_does_not_change_the_weight_of_the_data() {
    let scatter: Vec<f64> = normals(3, 12).iter().map(|e| 1e-3 * e).collect();
    let plain = Options::new().width(4).least_squares(|p| line(p, &scatter), &[0.5, 0.5]).unwrap();
    let options = Options::new().width(4).prior(1, Prior::LogNormal { median: 0.5, sigma: 1.0 });
    let report = options.least_squares(|p| line(p, &scatter), &[0.5, 0.5]).unwrap();
    let error = known(&plain).standard_errors[1].unwrap();
    assert!((report.x[1] - plain.x[1]).abs() < 0.03 * error);
    assert_near(known(&report).standard_errors[1].unwrap(), error, 0.02);
    assert_eq!(known(&report).logarithmic, [false, true]);
}

#[test]
fn a_fit_that_its_budget_ends_has_rough_errors() {
    let scatter = normals(4, 8);
    for (width, budget) in [(1, 3), (16, 5)] {
        let options = Options::new().width(width).absolute_errors(true).max_evaluations(budget);
        let report = options.least_squares(|p| line(p, &scatter), &[0.0, 0.0]).unwrap();
        let found = report.uncertainty.unwrap();
        assert!(report.stop == Stop::Budget && found.is_rough);
        assert_near(
            found.covariance[1][1].unwrap(),
            closed_form(&scatter, |_| 1.0, [(0.0, 0.0); 2]).1[1][1],
            0.01,
        );
    }
}

#[test]
fn wrong_priors_and_levels_are_refused_before_a_fit() {
    let refusal = |options: Options| {
        options.least_squares(|p| line(p, &[0.1; 6]), &[1.0, 0.0]).unwrap_err().to_string()
    };
    let cases = [
        (
            Options::new().prior(0, Prior::Normal { mean: 1.0, sigma: 0.0 }),
            "x[0]: the sigma of a prior",
        ),
        (Options::new().prior(0, Prior::LogNormal { median: 0.0, sigma: 1.0 }), "median"),
        (Options::new().prior(1, Prior::LogNormal { median: 1.0, sigma: 1.0 }), "a start above 0"),
        (Options::new().prior(2, Prior::Normal { mean: 1.0, sigma: 1.0 }), "not among the 2"),
        (
            Options::new().noise_groups(&["a", "a", "a", "a", "b", "b"]),
            "`b` cannot be estimated from 2",
        ),
        (Options::new().intervals(95.0), "between 0 and 1"),
        (Options::new().intervals(0.9).predictions(199), "400 ends"),
    ];
    for (options, words) in cases {
        let message = refusal(options);
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn data_without_scatter_are_a_success_only_if_the_others_are_fitted_too() {
    let (scatter, labels) = (normals(11, 9), [["exact"; 9], ["noisy"; 9]].concat());
    let (best, _) = closed_form(&scatter, |_| 1.0, [(0.0, 0.0); 2]);
    for width in [1, 8] {
        let options = Options::new().width(width).prior(0, Prior::Normal { mean: 3.0, sigma: 1.0 });
        let report = options.least_squares(|p| line(p, &[0.0; 9]), &[0.3, 0.3]).unwrap();
        assert!(report.success() && (report.x[0] - 1.0).abs() < 1e-6, "{report}");

        let both = |p: &[f64]| {
            [line(&[1.0, p[0]], &[0.0; 9]), line(&[p[1].powi(3), p[2].exp()], &scatter)].concat()
        };
        let options = Options::new().width(width).noise_groups(&labels);
        let report = options.least_squares(both, &[2.0, 4.0, 3.0]).unwrap();
        assert!(!report.success() || (report.x[2].exp() - best[1]).abs() < 0.02, "{report}");
    }
}
