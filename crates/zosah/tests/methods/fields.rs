//! Fits of fields in their prior's modes, and draws from the posterior.

use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{Field, Kernel, LossKind, Options, Outcome, Posterior, Prior, Report, Stop};

use crate::{case, scramble, square};

const STANDARD: Prior = Prior::Normal { mean: 0.0, sigma: 1.0 };

fn cells(count: usize) -> Vec<f64> {
    (0..count).map(|i| (i as f64 + 0.5) / count as f64).collect()
}

fn along_a_line(variables: Range<usize>, length: f64, kernel: Kernel) -> Field {
    Field::kernel(variables.clone().collect(), &cells(variables.len()), &[length], kernel).unwrap()
}

fn with_priors(n: usize, prior: Prior) -> Options {
    (0..n).fold(Options::new().residuals(true).absolute_errors(true), |all, i| all.prior(i, prior))
}

/// About standard normal.
fn errors(count: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    (0..count).map(|_| (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Data that are linear in x, whose prior has the mean 0, with the posterior in closed form.
struct Linear {
    rows: Vec<Vec<f64>>,
    data: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

impl Linear {
    /// Each of `m` data blurs a stretch of the `n` cells.
    fn new(n: usize, m: usize, correlation: impl Fn(f64) -> f64) -> Self {
        let places = cells(n);
        let row = |at: f64| {
            Vec::from_iter(
                places.iter().map(|x| 100.0 / n as f64 * (-square((x - 0.7 * at) / 0.1)).exp()),
            )
        };
        let (rows, truth) = (
            Vec::from_iter(cells(m).into_iter().map(row)),
            Vec::from_iter(places.iter().map(|x| (7.0 * x).sin())),
        );
        let between = |a: &f64| Vec::from_iter(places.iter().map(|b| correlation((a - b).abs())));
        let data =
            rows.iter().zip(errors(m)).map(|(row, error)| dot(row, &truth) + error).collect();
        Self { covariance: places.iter().map(between).collect(), rows, data }
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        self.rows.iter().zip(&self.data).map(|(row, datum)| dot(row, x) - datum).collect()
    }

    /// The least Φ, the mean and the covariance, by Kalman's update for one datum after another.
    fn posterior(&self) -> (f64, Vec<f64>, Vec<Vec<f64>>) {
        let (mut least, mut mean, mut covariance) =
            (0.0, vec![0.0; self.covariance.len()], self.covariance.clone());
        for (row, datum) in self.rows.iter().zip(&self.data) {
            let gain = Vec::from_iter(covariance.iter().map(|line| dot(line, row)));
            let (surprise, variance) = (datum - dot(row, &mean), 1.0 + dot(row, &gain));
            least += surprise * surprise / variance;
            for ((mean, line), own) in mean.iter_mut().zip(&mut covariance).zip(&gain) {
                *mean += own * surprise / variance;
                line.iter_mut()
                    .zip(&gain)
                    .for_each(|(entry, other)| *entry -= own * other / variance);
            }
        }
        (least, mean, covariance)
    }

    /// Fits it, with the first and the last cell as predictions, and compares all with the closed form.
    #[track_caller]
    fn must_hold(&self, options: Options, slack: f64) -> Report {
        let (n, (least, mean, covariance)) = (self.covariance.len(), self.posterior());
        let fit = case(&vec![0.0; n], |x| (self.residuals(x), vec![x[0], x[n - 1]]));
        let report = fit.run(options.predictions(2).samples(400).width(16)).report;
        assert!(
            report.stop == Stop::Converged && report.f - least < slack,
            "{report}, not {least}"
        );
        assert!(report.f > least - 0.01 * least, "{report}, not {least}");
        let (known, posterior) =
            (report.uncertainty.as_ref().unwrap(), report.posterior.as_ref().unwrap());
        let [after, before] =
            [&posterior.draws, &posterior.prior].map(|draws| Posterior::quantiles(draws));
        for (k, i) in [0, n - 1].into_iter().enumerate() {
            let error = covariance[i][i].sqrt();
            assert!(
                (0.85..1.25).contains(&(known.standard_errors[i].unwrap() / error)),
                "{known:?}, not {error}"
            );
            for (found, normal) in after[k].iter().zip([-1.645, 0.0, 1.645]) {
                assert!(
                    ((found - mean[i]) / error - normal).abs() < 0.45,
                    "{after:?}, not {} ± {error}",
                    mean[i]
                );
            }
            assert!(before[k][0] < -0.8 && before[k][2] > 0.8, "{before:?}");
        }
        assert!(
            posterior.is_sound
                && posterior.draws.iter().all(|draw| draw.predictions[0] == draw.x.to_vec()[0])
        );
        report
    }
}

#[test]
fn each_kind_of_prior_gives_the_posterior_of_a_linear_field() {
    for n in [12, 300] {
        let (all, slack) = (|| with_priors(n, STANDARD), if n == 12 { 0.01 } else { 4.0 });
        let rough = Linear::new(n, 30, |d| (-d / 0.3).exp());
        let report =
            rough.must_hold(all().field(along_a_line(0..n, 0.3, Kernel::Exponential)), slack);
        assert_eq!(report.uncertainty.unwrap().modes.is_some(), n == 300);
        let matrix = Field::covariance((0..n).collect(), &rough.covariance.concat()).unwrap();
        rough.must_hold(all().field(matrix), slack);

        let smooth =
            Linear::new(n, 30, |d| if d == 0.0 { 1.0 } else { 0.9999 * (-square(d / 0.3)).exp() });
        smooth.must_hold(all().field(along_a_line(0..n, 0.3, Kernel::Gaussian)), slack);

        // Waves at 8 phases have the correlation cos 5d.
        let wave = |k: i32| {
            cells(n)
                .into_iter()
                .map(move |x| (5.0 * x + f64::from(k) * std::f64::consts::FRAC_PI_4).sin())
        };
        let ensemble =
            Field::ensemble((0..n).collect(), &Vec::from_iter((0..8).flat_map(wave))).unwrap();
        assert!((ensemble.sigmas()[3] - (4f64 / 7.0).sqrt()).abs() < 1e-12);
        let waves = Linear::new(n, 30, |d| if d == 0.0 { 1.0 } else { 0.9999 * (5.0 * d).cos() });
        waves.must_hold(all().field(ensemble), slack);
    }
    Linear::new(120, 30, |d| f64::from(d == 0.0)).must_hold(with_priors(120, STANDARD), 4.0);
}

/// Steady flow to a river. The fields are the logarithms of the conductivity, of the recharge, and of a
/// porosity that no head depends on. The river's level comes last.
struct Aquifer {
    sizes: [usize; 3],
    data: Vec<f64>,
}

impl Aquifer {
    const WELLS: usize = 40;
    const SIGMA: f64 = 0.005;

    fn new(sizes: [usize; 3]) -> Self {
        let wave = |k: usize| {
            cells(sizes[k]).into_iter().map(move |x| 0.7 * ((9.0 - 4.0 * k as f64) * x + 1.0).cos())
        };
        let truth = Vec::from_iter((0..3).flat_map(wave).chain([0.5]));
        let heads = Self { sizes, data: vec![0.0; Self::WELLS] }.residuals(&truth);
        Self {
            sizes,
            data: heads.iter().zip(errors(Self::WELLS)).map(|(head, error)| head + error).collect(),
        }
    }

    fn dimension(&self) -> usize {
        self.sizes.iter().sum::<usize>() + 1
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        let [n, zones, _] = self.sizes;
        let recharge = |i: usize| x[n + i * zones / n].exp() / n as f64;
        let (mut flow, mut head) = ((0..n).map(recharge).sum::<f64>(), 0.1 * x[x.len() - 1]);
        let heads = (0..n).map(|i| {
            (head, flow) = (head + flow * (-x[i]).exp() / n as f64, flow - recharge(i));
            head / Self::SIGMA
        });
        let all = Vec::from_iter(heads);
        all.iter()
            .step_by(n / Self::WELLS)
            .zip(&self.data)
            .map(|(head, datum)| head - datum)
            .collect()
    }

    fn options(&self, kernel: Kernel) -> Options {
        let ranges =
            self.sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end));
        let fields = ranges.map(|range| along_a_line(range, 0.25, kernel));
        fields.fold(with_priors(self.dimension(), STANDARD), Options::field).width(16)
    }

    fn fit<R: Into<Outcome>>(
        &self,
        options: Options,
        spoil: impl Fn(&[f64], Vec<f64>) -> R,
    ) -> Report {
        case(&vec![0.0; self.dimension()], |x| spoil(x, self.residuals(x))).run(options).report
    }

    /// Whether a `report` is a success, and its field is within the scatter of χ² of the `least`.
    fn is_calibrated(&self, report: &Report, least: f64) -> bool {
        let exact = self.residuals(&report.x);
        let prior = report.f - report.likelihood.as_ref().unwrap().misfit;
        report.success() && dot(&exact, &exact) + prior < least + (2.0 * Self::WELLS as f64).sqrt()
    }

    /// The least Φ, from a fit with a whole Jacobian. It gets one if a variable more has no prior.
    fn least(&self, options: Options, bounds: (f64, f64)) -> f64 {
        let n = self.dimension();
        let fit = case(&vec![0.0; n + 1], |x| [self.residuals(&x[..n]), vec![x[n]]].concat());
        fit.within(&[bounds]).run(options.width(128).max_steps(12)).report.f
    }
}

#[test]
fn a_small_field_that_matters_is_found_beside_large_ones() {
    let aquifer = Aquifer::new([2400, 10, 3000]);
    for seed in 0..3 {
        let report = aquifer.fit(aquifer.options(Kernel::Exponential).seed(seed), |_, r| r);
        assert!(aquifer.is_calibrated(&report, 40.0) && report.rounds <= 20, "{report}");
        let errors = report.uncertainty.unwrap().standard_errors;
        assert!(errors[2400..2410].iter().any(|error| error.unwrap() < 0.9));
        assert!(errors[2410..5410].iter().all(|error| error.unwrap() > 0.9));
    }
}

#[test]
fn the_one_field_that_matters_is_found_among_more_than_a_round_has_probes() {
    let fields = (0..30).map(|k| along_a_line(20 * k..20 * k + 20, 0.2, Kernel::Exponential));
    let options = fields.fold(with_priors(600, STANDARD), Options::field).width(16);
    for seen in [0, 300, 580] {
        let miss = |x: &[f64]| {
            Vec::from_iter((0..20).map(|i| (x[seen + i] - (0.4 * i as f64).sin()) / 0.05))
        };
        let report = case(&[0.0; 600], miss).run(options.clone()).report;
        assert!(report.success() && report.f < 12.0, "{report}");
    }
}

#[test]
fn one_datum_is_met_and_its_draws_tell_its_error() {
    let options = with_priors(300, STANDARD).field(along_a_line(0..300, 0.2, Kernel::Exponential));
    for datum in [0.01, 0.1, 1.0] {
        let fit = case(&[0.0; 300], |x| vec![(x[77] - datum) / 0.01]);
        let report = fit.run(options.clone().width(16).samples(60)).report;
        assert!(report.success() && report.f < datum * datum + 1.0, "{report}");
        assert!(report.uncertainty.unwrap().standard_errors[77].unwrap() < 0.05);
    }
}

#[test]
fn a_field_is_calibrated_through_noise_crashes_and_masked_crashes() {
    let aquifer = Aquifer::new([80, 10, 20]);
    let options = || aquifer.options(Kernel::Exponential);
    let least = aquifer.least(options(), (-crate::OPEN, crate::OPEN));
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    type Spoil = fn(&[f64], Vec<f64>) -> Vec<f64>;
    fn is_hit(x: &[f64]) -> bool {
        scramble(x) < 0.05 && x[0] != 0.0
    }
    let spoils: [(&str, Spoil); 5] = [
        ("exact", |_, r| r),
        ("noise", |x, r| r.iter().map(|r| r + 0.1 * (scramble(&[x[0], *r]) - 0.5)).collect()),
        ("crashes", |x, r| if is_hit(x) { vec![f64::NAN] } else { r }),
        (
            "zeros",
            |_, r| if CALLS.fetch_add(1, Relaxed) % 29 == 11 { vec![0.0; r.len()] } else { r },
        ),
        ("junk", |x, r| if is_hit(x) { vec![-9999.0; r.len()] } else { r }),
    ];
    for ((name, spoil), (seed, width)) in
        spoils.into_iter().flat_map(|one| [(one, (0, 1)), (one, (1, 16)), (one, (2, 32))])
    {
        // Under this noise, the slopes are too coarse to place draws.
        let options = if name == "noise" { options() } else { options().samples(30) };
        let report = aquifer.fit(options.seed(seed).width(width), spoil);
        assert!(
            aquifer.is_calibrated(&report, least),
            "{name}, width {width}, not {least}: {report}"
        );
        assert!(report.evaluations < 1200, "{name}, width {width}: {report}");
    }
}

#[test]
fn a_smooth_field_stays_smooth_where_it_meets_its_bounds() {
    let aquifer = Aquifer::new([80, 10, 20]);
    for kernel in Kernel::ALL {
        let (options, bounds) = (aquifer.options(kernel), (-0.5, 0.6));
        let least = aquifer.least(options.clone(), bounds);
        let fit = case(&[0.0; 111], |x| aquifer.residuals(x)).within(&[bounds]);
        let report = fit.run(options).report;
        assert!(aquifer.is_calibrated(&report, least), "{report}, not {least}");
        assert!(!report.uncertainty.unwrap().on_bound.is_empty());
    }
}

#[test]
fn a_run_that_is_cut_short_has_all_its_draws_but_does_not_vouch_for_them() {
    let aquifer = Aquifer::new([80, 10, 20]);
    let options = || aquifer.options(Kernel::Exponential).samples(50);
    let whole = aquifer.fit(options(), |_, r| r).evaluations;
    for budget in [40, whole - 3] {
        let report = aquifer.fit(options().max_evaluations(budget), |_, r| r);
        let posterior = report.posterior.unwrap();
        assert!(report.stop == Stop::Budget && posterior.draws.len() == 50 && !posterior.is_sound);
    }
}

#[test]
fn draws_that_miss_the_data_are_no_success() {
    // The data fix the distance from the origin, and the tangent knows nothing of that circle.
    let ring = case(&[0.5; 6], |x| vec![(dot(x, x).sqrt() - 1.0) * 1e4]);
    let report = ring
        .run(with_priors(6, Prior::Normal { mean: 0.3, sigma: 3.0 }).samples(40).width(8))
        .report;
    assert!(
        !report.posterior.as_ref().unwrap().is_sound && report.stop == Stop::Stalled,
        "{report}"
    );
    assert!(report.message.contains("do not trust the draws"), "{report}");
}

#[test]
fn a_variable_without_a_prior_is_drawn_by_its_data_alone() {
    let fit = case(&[0.0, 0.0], |x| vec![(x[0] - 50.0) / 2.0]);
    let report = fit.run(with_priors(0, STANDARD).prior(1, STANDARD).samples(500).width(8)).report;
    let offsets =
        report.posterior.unwrap().draws.into_iter().map(|draw| square(draw.x.to_vec()[0] - 50.0));
    assert!((offsets.sum::<f64>() / 500.0 / 4.0 - 1.0).abs() < 0.2);
}

#[test]
fn a_variable_that_nothing_holds_has_no_posterior() {
    let report =
        case(&[0.0, 0.0], |x| vec![x[0] - 1.0]).run(with_priors(1, STANDARD).samples(9)).report;
    assert!(report.stop == Stop::Stalled && report.message.contains("no draws"), "{report}");
}

#[test]
fn a_robust_loss_lets_a_field_ignore_a_wild_datum() {
    let mut linear = Linear::new(300, 30, |d| (-d / 0.3).exp());
    let (_, mean, _) = linear.posterior();
    linear.data[15] += 200.0;
    let options = with_priors(300, STANDARD).field(along_a_line(0..300, 0.3, Kernel::Exponential));
    let options = options.loss(LossKind::Huber, 2.0).samples(20).width(16);
    let report = case(&[0.0; 300], |x| linear.residuals(x)).run(options).report;
    assert!(report.success() && (report.x[110] - mean[110]).abs() < 0.3, "{report}");
}

#[test]
fn a_simulation_that_ignores_its_field_is_no_success() {
    let aquifer = Aquifer::new([80, 10, 20]);
    let report = aquifer.fit(aquifer.options(Kernel::Exponential), |_, _| vec![3.0; 5]);
    assert!(
        report.stop == Stop::Stalled && report.message.contains("no parameter changes"),
        "{report}"
    );
}

#[test]
fn a_large_fit_without_priors_says_that_they_would_help() {
    let report = case(&[1.0; 501], |x| x.to_vec())
        .run(Options::new().residuals(true).max_evaluations(2))
        .report;
    assert!(
        report
            .notes
            .iter()
            .any(|note| note.contains("no standard errors") && note.contains("prior"))
    );
}

#[test]
fn a_field_that_cannot_be_is_refused_with_its_cause() {
    let pair = || vec![0, 1];
    let run =
        |options: Options| options.solver(&[0.0; 2]).map(drop).map_err(|error| error.to_string());
    let made = |field: Result<Field, _>| {
        field.map(drop).map_err(|error: zosah::InvalidInput| error.to_string())
    };
    let line = || along_a_line(0..2, 1.0, Kernel::Exponential);
    for (outcome, cause) in [
        (made(Field::kernel(pair(), &[1.0, 1.0], &[1.0], Kernel::Gaussian)), "rows 1 and 2"),
        (made(Field::kernel(pair(), &[1.0, f64::NAN], &[1.0], Kernel::Gaussian)), "row 2"),
        (made(Field::kernel(pair(), &[1.0, 2.0], &[0.0], Kernel::Gaussian)), "lengths above 0"),
        (made(Field::kernel(pair(), &[1.0, 2.0], &[1.0; 2], Kernel::Gaussian)), "2 rows of 2"),
        (made(Field::covariance(pair(), &[1.0, 2.0, 2.0, 1.0])), "not positive definite"),
        (made(Field::covariance(pair(), &[1.0, 0.5, 0.0, 1.0])), "not symmetric"),
        (made(Field::covariance(pair(), &[1.0, 0.0, 0.0, -1.0])), "row 2"),
        (made(Field::ensemble(pair(), &[1.0, 2.0, 3.0, 2.0, 4.0, 2.0])), "column 2"),
        (run(with_priors(1, STANDARD).field(line())), "x[1] is in a field"),
        (run(with_priors(2, STANDARD).field(line()).field(line())), "twice"),
        (run(with_priors(2, STANDARD).field(line()).bounds(&[0.0; 2], &[1.0, 0.0])), "pinned"),
        (run(with_priors(0, STANDARD).samples(10)), "needs priors"),
        (run(with_priors(2, STANDARD).samples(10).limits(&[0.0], &[1.0])), "within limits"),
    ] {
        assert!(outcome.as_ref().is_err_and(|message| message.contains(cause)), "{outcome:?}");
    }
}
