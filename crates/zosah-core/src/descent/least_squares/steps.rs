//! The trust-region iteration. It ends when its surrogate sees nothing left, or gains nothing.

use super::{
    fit::Fit,
    misfit::Misfit,
    model::LocalModel,
    probes::{self, PROBE_SHARE},
    rest::{Rest, Weighed},
    trials::{RADII, ladder, trial_steps},
};
use crate::{
    Matrix, Need, Vector,
    check::{Gains, unbounded::unbounded},
    descent::method::{Ending, RESTART_RADIUS, SPECULATION_ROUNDS},
    model::{Archive, Tuning},
    noise::STALE,
    search::{Oracle, RETRIES, Sample, lowest_of},
    space::HIDDEN_GRAIN,
    step::{FAIR_RATIO, TrustRegion, is_cramped, next_radius, probes_owed},
};

/// From this width, a whole Jacobian follows a poor round if it takes few rounds.
pub const CAREFUL_WIDTH: usize = 16;
/// The widest spacing of that Jacobian.
const WIDEST_DIFFERENCE: f64 = 2e-3;
/// A lone worker probes at the first share of the radius, while its doubt is over the second.
const LONE_SPACING: f64 = 0.3;
const DOUBT: f64 = 2.0;

pub struct TrustRegionSteps {
    tuning: Tuning,
    /// The spacing below which noise beats curvature.
    pub blur: f64,
    pub radius: f64,
    pub archive: Archive,
    pub rest: Rest,
    pub centre: Sample,
    /// The first trial of the last round, around which its probes went.
    probed: Vector,
    /// The largest response to each variable so far.
    strongest: Vector,
    /// The rounds in a row whose trials fell short.
    pub failures: usize,

    /// The probes that a lone worker may take before its next trial.
    owed: usize,
    /// Whether each round of trials waits for a probe along each axis, and whether the centre has had them.
    is_careful: bool,
    has_jacobian: bool,
}

/// The steps of a round. The first `own` are the surrogate's, and the rest are the ladder's.
struct Steps {
    steps: Vec<Vector>,
    own: usize,
}

impl TrustRegionSteps {
    pub fn new(centre: Sample, archive: Archive, radius: f64) -> Self {
        Self {
            tuning: Tuning::default(),
            blur: 0.0,
            rest: Rest::default(),
            radius,
            strongest: archive.responses(),
            archive,

            probed: centre.x.clone(),
            centre,
            failures: 0,

            owed: 0,
            is_careful: false,
            has_jacobian: false,
        }
    }

    /// Goes down from the centre, with the help of the oracle's latest samples.
    pub async fn descend(&mut self, oracle: &mut Oracle, fit: &Fit) -> Ending {
        (self.probed, self.failures, self.owed) = (self.centre.x.clone(), 0, 0);
        let (samples, admits) = (std::mem::take(&mut oracle.recent), fit.admits(&self.centre, 0.0));
        for sample in samples.iter().filter(|sample| admits(sample)).chain([&self.centre]) {
            fit.file(&mut self.archive, sample);
        }
        drop(samples);

        let (n, width) = (self.centre.x.len(), oracle.width);
        let (mut mark, mut idle) = (self.centre.f, 0);
        self.rest.begin();
        while idle
            <= RETRIES
                + width.rounds_for(RETRIES * n) * if self.rest.precision.is_rough { 3 } else { 1 }
        {
            self.catch_up(oracle, fit);
            if self.centre.f == 0.0 || unbounded(&oracle.space, &self.centre.iterate()).is_some() {
                return Ending::Settled;
            }
            let Some(model) = LocalModel::at(
                oracle,
                fit,
                &mut self.archive,
                &self.centre,
                &mut self.tuning,
                &self.rest,
            ) else {
                break;
            };
            self.blur = model.blur;
            self.strongest = self.strongest.sup(&self.archive.responses());
            let enough = Gains::new(oracle, &self.centre.outputs, self.centre.f, n).negligible();

            let misfit = Misfit { surrogate: &model.surrogate, fitting: &fit.budget.fitting };
            if fit.is_cautious {
                self.radius = self.radius.min(RESTART_RADIUS);
            }
            let region = TrustRegion::around(&oracle.space, &model.x, &model.sizes, self.radius);
            let step = misfit.lowest(&region, Vector::zeros(n));
            match self.weigh(oracle, fit, &model, &region, &step).await {
                Weighed::Ended(ending) => {
                    let is_chosen =
                        self.rest.roughness.is_random && matches!(ending, Ending::Shown(_));
                    oracle.history.chosen = is_chosen.then(|| self.centre.clone());
                    return ending;
                }
                Weighed::Probed => continue,
                Weighed::UnderWay => {}
            }
            if self.owed > 0 && model.doubt > DOUBT * self.radius.max(model.blur) {
                self.probe_stalest(oracle, fit, &model).await;
            } else if self.is_careful && !self.has_jacobian {
                self.measure_axes(oracle, fit, &model).await;
            } else if let Some(ending) =
                self.step(oracle, fit, &model, (region, step), enough).await
            {
                return ending;
            }
            oracle.recent.clear();
            // Gains count once they add up.
            let has_gained = mark - self.centre.f > enough.max(model.slack / 2.0);
            (mark, idle) = if has_gained { (self.centre.f, 0) } else { (mark, idle + 1) };
        }
        Ending::Stuck
    }

    /// Uses the late points that have come, and fits the next round to the workers that are free.
    fn catch_up(&mut self, oracle: &mut Oracle, fit: &Fit) {
        oracle.narrow(1);
        for sample in oracle.take_late() {
            if fit.admits(&self.centre, 0.0)(&sample) {
                fit.file(&mut self.archive, &sample);
            }
            if sample.f < self.centre.f {
                (self.centre, self.has_jacobian) = (sample, false);
            }
        }
    }

    /// One round of trials, unless the surrogate predicts no more than `enough`.
    async fn step(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        (region, step): (TrustRegion, Vector),
        enough: f64,
    ) -> Option<Ending> {
        let misfit = Misfit { surrogate: &model.surrogate, fitting: &fit.budget.fitting };
        let is_cramped = is_cramped(step.norm(), region.radius);
        // The ladder does not depend on the radius, so it may still gain where that has collapsed.
        let has_ladder = self.is_careful && is_cramped;
        if misfit.predicted_decrease(&step) <= enough && !has_ladder {
            return Some(if is_cramped { Ending::Stuck } else { Ending::Settled });
        }

        let trials = self.trials(oracle, fit, model, misfit, &region, step);
        let samples = self.evaluate(oracle, fit, model, &trials.steps).await;
        let (before, trial) = (self.centre.f, lowest_of(&samples[..trials.steps.len()]));
        self.rest.hear(fit, model, &region, &trials.steps, &samples);
        self.adapt(oracle.width.0, model, misfit, &trials, &samples);

        // A trial is preferred to a probe that beats it by luck alone.
        let lowest =
            lowest_of(&samples).map(|(_, sample)| sample).filter(|sample| sample.f < before);
        let floor = lowest.map_or(before, |sample| sample.f);
        let as_good =
            trial.map(|(_, sample)| sample).filter(|sample| sample.f < floor + model.slack);
        let Some(next) = as_good.or(lowest) else {
            return (self.probed == model.x).then_some(Ending::Settled);
        };
        (self.centre, self.has_jacobian) = (next.clone(), false);
        fit.file(&mut self.archive, next);

        let length = trials.steps[trial.map_or(0, |(k, _)| k)].norm() / trials.steps[0].norm();

        oracle.step += 1;
        oracle.summarise(&model.x, &next.iterate(), &model.gradient, length, model.slack / 2.0);
        let is_converging_fast =
            before - next.f > (1.0 - STALE) * fit.fitting.chi_square(&next.outputs, before);
        let step = (&next.x - &model.x).component_div(&oracle.space.modest_sizes(&model.x));
        (step.amax() <= oracle.tolerance() && !is_converging_fast).then_some(Ending::Settled)
    }

    fn trials(
        &self,
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        misfit: Misfit,
        region: &TrustRegion,
        step: Vector,
    ) -> Steps {
        let (n, width) = (step.len(), oracle.width.0);
        let room = if self.is_careful { width } else { width.saturating_sub(n).max(width / 16) };
        let count = room.clamp(2, RADII.len()).min(width);
        let mut steps = trial_steps(misfit, region, step, count);

        if fit.is_cautious {
            let longest = 1.1 * steps[0].norm().max(self.radius);
            steps.retain(|step| step.norm() <= longest);
        }
        let own = steps.len();
        if self.is_careful && !fit.is_cautious {
            let rungs = width.saturating_sub(own + 1);
            let responses = self.strongest.component_mul(&model.sizes);
            steps.extend(ladder(misfit, region, &responses, rungs).into_iter().flatten());
        }
        Steps { steps, own }
    }

    /// The samples at the `steps`, and then at probes around the first, which fill the round.
    async fn evaluate(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        steps: &[Vector],
    ) -> Vec<Option<Sample>> {
        let place = |step| TrustRegion::place(&oracle.space, &model.x, &model.sizes, step);
        let mut places: Vec<Vector> = steps.iter().map(place).collect();
        self.probed = places[0].clone();

        let slots = oracle.width.0.min(fit.budget.capacity);
        let mut centres = places.clone();
        if self.failures >= 2 {
            centres[0] = model.x.clone();
        }
        let spacing = (PROBE_SHARE * steps[0].norm().min(1.0)).max(model.blur).max(1e-7);
        places.extend(probes::around(
            oracle,
            model,
            &centres,
            &model.stalest,
            spacing,
            slots.saturating_sub(steps.len()),
        ));

        let need_of = |k| if k == 0 { Need::Wanted } else { Need::Spare };
        let samples = oracle.samples_eagerly(&places, need_of).await;
        self.file(fit, model, &samples, 0.0);
        samples
    }

    /// Sets the radius and the manner of the next round by how the trials did.
    fn adapt(
        &mut self,
        width: usize,
        model: &LocalModel,
        misfit: Misfit,
        trials: &Steps,
        samples: &[Option<Sample>],
    ) {
        let Steps { steps, own } = trials;
        let gain_of =
            |k: usize| samples[k].as_ref().map_or(f64::NEG_INFINITY, |s| self.centre.f - s.f);
        let best = lowest_of(&samples[..steps.len()]).map_or(0, |(k, _)| k);
        let k = if best < *own || gain_of(best) > 0.0 { best } else { 0 };
        let (gain, taken) = (gain_of(k), steps[k].norm());

        let predicted = if k < *own { misfit.predicted_decrease(&steps[k]).max(0.0) } else { gain };
        let ratio = (gain + model.slack) / (predicted + model.slack + 1e-300);

        // Probes around the first trial are wasted unless that trial is as good as the best.
        let due = (FAIR_RATIO * misfit.predicted_decrease(&steps[0])).max(gain / 2.0);
        self.is_careful = gain_of(0) + model.slack < due
            && width >= CAREFUL_WIDTH
            && (width / 2..SPECULATION_ROUNDS * width).contains(&model.x.len());

        let half = self.radius / 2.0;
        self.radius = if let Some(radius) = next_radius(half, taken, ratio) {
            radius
        } else if ratio > 0.0 {
            taken / 2.0
        } else if model.doubt > 2.0 * taken {
            // The Jacobian is to blame, not the length.
            half.min(taken).max(half / 5.0)
        } else {
            steps[..*own].iter().map(Vector::norm).fold(taken, f64::min) / 2.0
        };
        if predicted < model.slack {
            self.radius = self.radius.max(model.blur);
        }
        self.failures = if ratio > FAIR_RATIO { 0 } else { self.failures + 1 };
        if width == 1 {
            self.owed = probes_owed(self.failures, model.x.len());
        }
    }

    /// A short probe along each axis, which fixes the Jacobian at the centre.
    async fn measure_axes(&mut self, oracle: &mut Oracle, fit: &Fit, model: &LocalModel) {
        let n = model.x.len();

        let spacing = model.blur.clamp(HIDDEN_GRAIN, WIDEST_DIFFERENCE);
        let (centres, count) = (std::slice::from_ref(&model.x), n.next_multiple_of(oracle.width.0));
        let places =
            probes::around(oracle, model, centres, &Matrix::identity(n, n), spacing, count);
        let need_of = |k| if k < n { Need::Wanted } else { Need::Spare };
        let samples = oracle.samples_eagerly(&places, need_of).await;
        self.file(fit, model, &samples, 0.0);
        self.has_jacobian = true;
    }

    async fn probe_stalest(&mut self, oracle: &mut Oracle, fit: &Fit, model: &LocalModel) {
        self.owed -= 1;
        let spacing = (LONE_SPACING * self.radius).max(model.blur);
        let centres = std::slice::from_ref(&model.x);
        let places = probes::around(oracle, model, centres, &model.stalest, spacing, 1);
        let samples = oracle.samples(&places).await;
        let change = &model.surrogate.jacobian * model.stalest.column(0) * spacing;
        let expected = (&model.surrogate.centre + change).component_mul(&model.units);
        self.file(fit, model, &samples, expected.norm_squared());
        if let Some(lower) = samples.into_iter().flatten().find(|sample| sample.f < self.centre.f) {
            self.centre = lower;
        }
    }

    /// Keeps the samples, but for those so far above f, and above what was `expected`, that they
    /// would spoil the surrogate.
    pub fn file(
        &mut self,
        fit: &Fit,
        model: &LocalModel,
        samples: &[Option<Sample>],
        expected: f64,
    ) {
        let noisy = (model.blur * model.weighted_jacobian.norm()).powi(2);
        let admits = fit.admits(&self.centre, expected.max(noisy));
        for sample in samples.iter().flatten().filter(|sample| admits(sample)) {
            fit.file(&mut self.archive, sample);
        }
    }
}
