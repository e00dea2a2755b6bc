//! Fits over cases that have variables of their own.

use zosah::{Case, Intervals, LossKind, Options, Outcome, Prior, Report, Stop};

/// A number from −1 to 1 that follows no pattern.
fn scatter(seed: u64) -> f64 {
    let mixed = (seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23);
    (mixed.wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 11) as f64 / 2_f64.powi(52) - 1.0
}

fn hash(x: &[f64]) -> f64 {
    scatter(x.iter().sum::<f64>().to_bits())
}

/// Three shared rates, and two amplitudes of each patient's own.
fn drug(x: &[f64], i: u64) -> f64 {
    let fall = |rate: f64| (-rate * 24.0 * (0.02 + i as f64 * 0.075).powi(2)).exp();
    x[3] * fall(x[1]) + x[4] * fall(x[2]) - (x[3] + x[4]) * fall(x[0])
}

fn measured(patient: usize, i: u64, noise: f64) -> f64 {
    let k = 20 * patient as u64;
    let truth = [3.0, 0.7, 0.06, 12.0 + 4.0 * scatter(k + 15), 3.0 + scatter(k + 16)];
    drug(&truth, i) + noise * scatter(k + i)
}

fn residuals(x: &[f64], patient: usize) -> Vec<f64> {
    (0..14).map(|i| drug(x, i) - measured(patient, i, 0.2)).collect()
}

fn patients(count: usize) -> (Vec<Case>, Vec<f64>) {
    let case = |k: usize| Case::new(k.to_string()).variables([0, 1, 2, 3 + 2 * k, 4 + 2 * k]);
    ((0..count).map(case).collect(), [vec![2.0, 1.0, 0.09], [12.0, 3.0].repeat(count)].concat())
}

fn fit<O: Into<Outcome>>(
    options: &Options,
    count: usize,
    simulate: impl Fn(&[f64], usize) -> O,
) -> Report {
    let (cases, start) = patients(count);
    let mut solver = options.clone().residuals(true).cases(cases).solver(&start).unwrap();
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            solver.tell(task.id, simulate(&task.point.to_vec(), task.case.unwrap())).unwrap();
        }
    }
    solver.finish().unwrap()
}

/// The same as one function of all variables.
fn wrapped(
    options: &Options,
    count: usize,
    simulate: impl Fn(&[f64], usize) -> Vec<f64> + Sync,
) -> Report {
    let (cases, start) = patients(count);
    let all = |x: &[f64]| Vec::from_iter((0..count).flat_map(|k| simulate(&cases[k].own(x), k)));
    options.clone().workers(1).least_squares(all, &start).unwrap()
}

fn errors(report: &Report) -> Vec<Option<f64>> {
    report.uncertainty.clone().unwrap().standard_errors
}

#[test]
fn it_ends_where_one_function_does_for_far_fewer_simulations() {
    let plain = Options::new().width(12);
    let upper = [vec![2.5, 9.0, 9.0], [13.0, 9.0].repeat(6)].concat();
    let priors = |options: Options| {
        let factor = Prior::LogNormal { median: 0.5, sigma: 0.05 };
        options.prior(1, factor).prior(6, Prior::Normal { mean: 2.0, sigma: 0.1 })
    };
    for (name, options) in [
        ("plain", plain.clone()),
        ("bounds", plain.clone().bounds(&[0.0; 15], &upper)),
        ("robust", plain.clone().loss(LossKind::SoftL1, 0.1)),
        ("priors", priors(plain.clone().absolute_errors(true))),
        ("estimated level", priors(plain.clone())),
    ] {
        let (ours, whole) = (fit(&options, 6, residuals), wrapped(&options, 6, residuals));
        assert_eq!((ours.stop, whole.stop), (Stop::Converged, Stop::Converged), "{name}: {ours}");
        assert!(ours.evaluations < 6 * whole.evaluations / 2, "{name}: {ours}\n{whole}");
        for (i, pair) in errors(&ours).into_iter().zip(errors(&whole)).enumerate() {
            let (Some(error), Some(true_error)) = pair else {
                assert_eq!((pair, ours.x[i]), ((None, None), upper[i]), "{name}");
                continue;
            };
            assert!((ours.x[i] - whole.x[i]).abs() < 0.1 * true_error, "{name}: x[{i}]");
            assert!((error / true_error - 1.0).abs() < 0.05, "{name}: {error} and {true_error}");
        }
    }
}

#[test]
fn a_thousand_cases_take_about_as_many_points_as_a_hundred() {
    let [few, many] = [100, 1000].map(|count| fit(&Options::new().width(64), count, residuals));
    assert!(many.stop == Stop::Converged && many.points < 2 * few.points, "{few}\n{many}");
    let [few, errors] =
        [&few, &many].map(|report| Vec::from_iter(errors(report).into_iter().flatten()));
    assert_eq!(errors.len(), 2003);
    for (i, truth) in [3.0, 0.7, 0.06].into_iter().enumerate() {
        assert!((many.x[i] - truth).abs() < 4.0 * errors[i], "{} ± {}", many.x[i], errors[i]);
        assert!((few[i] / errors[i] / 10_f64.sqrt() - 1.0).abs() < 0.1);
    }
    assert!(many.uncertainty.unwrap().covariance.is_empty());
}

#[test]
fn exact_data_are_met_to_the_tolerance() {
    let exact = |x: &[f64], k| Vec::from_iter((0..14).map(|i| drug(x, i) - measured(k, i, 0.0)));
    let report = fit(&Options::new().width(8), 10, exact);
    assert!(report.stop == Stop::Converged && (report.x[0] - 3.0).abs() < 1e-7, "{report}");
}

#[test]
fn few_digits_noise_and_failures_still_lead_to_the_best_fit() {
    let options = Options::new().width(16);
    let best = fit(&options, 8, residuals);

    let flaws: [fn(&[f64], f64) -> f64; 4] = [
        |_, y| format!("{y:.5e}").parse().unwrap(),
        |_, y| format!("{y:.3e}").parse().unwrap(),
        |x, y| y * (1.0 + 1e-4 * hash(&[y, x[0]])),
        |x, y| if hash(x) > 0.96 { f64::NAN } else { y },
    ];
    for (k, flaw) in flaws.into_iter().enumerate() {
        let flawed = |x: &[f64], k| {
            Vec::from_iter((0..14).map(|i| flaw(x, drug(x, i)) - measured(k, i, 0.2)))
        };
        let report = fit(&options, 8, flawed);
        assert!(report.success() && report.points < 8 * best.points, "flaw {k}: {report}");
        let mut ways = errors(&best)
            .into_iter()
            .enumerate()
            .map(|(i, error)| (report.x[i] - best.x[i]) / error.unwrap());
        assert!(ways.all(|way| way.abs() < 1.0), "flaw {k}: {report}");
    }
}

/// Nine points in ten have a case that crashes.
#[test]
fn crashes_of_single_cases_cost_few_simulations() {
    let start = [2.0, 1.0, 0.09, 12.0, 3.0];
    let flaky = |x: &[f64], patient| match x != start && hash(x) > 0.86 {
        true => vec![f64::NAN; 14],
        false => residuals(x, patient),
    };
    for width in [1, 30, 240] {
        let options = Options::new().width(width);
        let (clean, report) = (fit(&options, 30, residuals), fit(&options, 30, flaky));
        assert!(report.stop == Stop::Converged && report.f < 1.0001 * clean.f, "{report}");
        assert!(report.evaluations < 2 * clean.evaluations, "{report}");
    }
}

#[test]
fn a_variable_without_effect_is_undetermined() {
    let deaf =
        |x: &[f64], k| residuals(&[x[0], x[1], x[2], x[3], if k == 1 { 3.0 } else { x[4] }], k);
    for count in [4, 260] {
        let report = fit(&Options::new().width(16), count, deaf);
        assert!(report.success() && report.points < 200, "{report}");
        assert_eq!(report.uncertainty.unwrap().undetermined, [[6]]);
    }
}

#[test]
fn a_variable_that_runs_off_is_no_minimum() {
    let pulled = |x: &[f64], k| {
        [residuals(&[x[0], x[1], x[2], x[3], 3.0], k), vec![1.0 + 1.0 / x[4]]].concat()
    };
    let report = fit(&Options::new().width(16), 3, pulled);
    assert!(report.stop != Stop::Converged || report.x[4] < 0.0, "{report}\n{:?}", report.x);
}

#[test]
fn a_tiny_start_is_taken_for_a_zero() {
    let shifted = |x: &[f64], k| residuals(&[x[0], x[1], x[2], x[3], x[4] + 2.0], k);
    let (cases, mut start) = patients(3);
    [4, 6, 8].into_iter().for_each(|i| start[i] = 1e-12);
    let report = Options::new().width(6).cases(cases).least_squares_cases(shifted, &start).unwrap();
    let best = fit(&Options::new().width(6), 3, residuals);
    assert!(
        report.success() && report.f < 1.001 * best.f && report.points < 3 * best.points,
        "{report}"
    );
}

#[test]
fn predictions_and_intervals_are_those_of_one_function() {
    let options = Options::new().width(12).intervals(0.95);
    let ours = fit(&options.clone().predictions(1), 3, |x, k| {
        (residuals(x, k), Vec::new(), vec![drug(x, 20)])
    });
    let (cases, start) = patients(3);
    let all = |x: &[f64]| {
        let joined = (0..3).flat_map(|k| residuals(&cases[k].own(x), k)).collect();
        (joined, Vec::new(), cases.iter().map(|case| drug(&case.own(x), 20)).collect::<Vec<_>>())
    };
    let whole = options.predictions(3).residuals(true).minimize(all, &start).unwrap();
    let [ours, whole] = [ours, whole].map(|report| report.uncertainty.unwrap());
    for (a, b) in ours.prediction_errors.iter().zip(&whole.prediction_errors) {
        assert!((a.unwrap() / b.unwrap() - 1.0).abs() < 0.05, "{a:?} and {b:?}");
    }
    let [ours, whole] = [ours, whole].map(|known| known.intervals.unwrap());
    let ends = |all: &Intervals| {
        Vec::from_iter(
            all.parameters.iter().chain(&all.predictions).map(|ends| ends.map(|end| end.value)),
        )
    };
    assert_eq!(ends(&ours).len(), 12);
    for ([a, b], [low, high]) in ends(&ours).into_iter().zip(ends(&whole)) {
        assert!(
            (a - low).abs().max((b - high).abs()) < 0.05 * (high - low),
            "{a}..{b} and {low}..{high}"
        );
    }
}

#[test]
fn zeros_from_a_crash_of_every_case_are_no_fit() {
    let masked = |x: &[f64], patient| {
        let factor = f64::from(x[0] < 2.5);
        Vec::from_iter(residuals(x, patient).iter().map(|r| r * factor))
    };
    for width in [3, 24] {
        let report = fit(&Options::new().width(width), 3, masked);
        assert!(report.f == 0.0 && !report.success(), "{report}");
    }
}
