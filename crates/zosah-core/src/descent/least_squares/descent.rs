//! The trust-region iteration. It ends when its surrogate sees nothing left, or gains nothing.

use super::{
    fit::Fit,
    misfit::Misfit,
    model::Local,
    probes,
    progress::Progress,
    thresholds::enough,
    trials::{ladder, leap, trial_steps},
};
use crate::{
    Matrix, Need, Vector,
    check::unbounded::unbounded,
    inference::covariance::residual_variance,
    model::{archive::Archive, process::Kernel},
    noise::ceiling::Ceiling,
    search::sampler::{Sample, lowest_of},
    step::trust_region::TrustRegion,
    tuning,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The surrogate sees nothing more to gain.
    Settled,
    /// It does, but its steps do not deliver.
    Stuck,
}

pub struct Descent {
    pub kernel: Kernel,
    pub radius: f64,
    archive: Archive,
    ceiling: Ceiling,
    centre: Sample,
    /// The first trial of the last round, around which its probes went.
    probed: Vector,
    /// The largest response to each variable so far.
    strongest: Vector,
    /// The rounds in a row whose trials fell short.
    failures: usize,
    /// Whether no trial of the last round had a value.
    has_crashed: bool,
    /// The probes that a lone worker may take before its next trial.
    owed: usize,
    /// Whether each round of trials waits for a probe along each axis, and whether the centre has had them.
    is_careful: bool,
    is_surveyed: bool,
}

/// The steps of a round. The first `own` are the surrogate's, and the rest are the ladder's.
struct Trials {
    steps: Vec<Vector>,
    own: usize,
}

impl Descent {
    pub fn new(fit: &Fit, archive: Archive, radius: f64) -> Self {
        Self {
            kernel: Kernel::default(),
            radius,
            strongest: archive.responses(),
            archive,
            ceiling: Ceiling::default(),
            centre: fit.sampler.best.clone(),
            probed: fit.sampler.best.x.clone(),
            failures: 0,
            has_crashed: false,
            owed: 0,
            is_careful: false,
            is_surveyed: false,
        }
    }

    /// Goes down from the best point so far.
    pub async fn descend(&mut self, fit: &mut Fit<'_>) -> Ending {
        self.centre = fit.sampler.best.clone();
        (self.probed, self.failures, self.owed) = (self.centre.x.clone(), 0, 0);
        let (samples, wild) = (fit.sampler.drain(), tuning::FIT_WILD * self.centre.f);
        for sample in samples.iter().filter(|sample| sample.f < wild).chain([&self.centre]) {
            fit.file(&mut self.archive, sample);
        }
        drop(samples);

        let (n, width) = (self.centre.x.len(), fit.sampler.oracle.width);
        let patience =
            tuning::FIT_PATIENCE + width.rounds_for(tuning::FIT_PATIENCE_PER_VARIABLE * n);
        let mut progress = Progress::new(self.centre.f, patience);
        while !progress.is_stuck() {
            self.catch_up(fit);
            if self.centre.f == 0.0
                || unbounded(fit.sampler.space(), &self.centre.iterate()).is_some()
            {
                return Ending::Settled;
            }
            let Some(model) =
                Local::at(fit, &mut self.archive, &self.centre, self.kernel, self.ceiling.length)
            else {
                break;
            };
            self.kernel = model.surrogate.kernel;
            self.strongest = self.strongest.sup(&self.archive.responses());
            let variance = residual_variance(fit.fitting, &self.centre.outputs, n);
            let enough =
                enough(fit.fitting, variance, &self.centre).max(fit.margin(self.centre.f) / 2.0);

            if self.owed > 0 && model.doubt > tuning::FIT_DOUBT * self.radius.max(model.blur()) {
                self.probe_stalest(fit, &model).await;
            } else if self.is_careful && !self.is_surveyed {
                self.survey(fit, &model).await;
            } else if let Some(ending) = self.step(fit, &model, enough).await {
                return ending;
            }
            fit.sampler.drain();
            progress.record(fit.sampler.best.f, enough.max(model.slack / 2.0));
        }
        Ending::Stuck
    }

    /// Uses the late points that have come, and fits the next round to the workers that are free.
    fn catch_up(&mut self, fit: &mut Fit) {
        fit.sampler.oracle.narrow_beside(1);
        for sample in fit.sampler.take_late() {
            if sample.f < tuning::FIT_WILD * self.centre.f {
                fit.file(&mut self.archive, &sample);
            }
            if sample.f < self.centre.f {
                (self.centre, self.is_surveyed) = (sample, false);
            }
        }
    }

    /// One round of trials, unless the surrogate predicts no more than `enough`.
    async fn step(&mut self, fit: &mut Fit<'_>, model: &Local, enough: f64) -> Option<Ending> {
        let fitting = fit.plan.fitting.clone();
        let misfit = Misfit { surrogate: &model.surrogate, fitting: &fitting };
        if fit.is_cautious {
            self.radius = self.radius.min(tuning::FIT_CAUTIOUS_RADIUS);
        }
        let mut region =
            TrustRegion::around(fit.sampler.space(), &model.x, &model.sizes, self.radius);
        let mut step = misfit.lowest(&region, Vector::zeros(model.x.len()));
        let is_cramped = |step: &Vector, region: &TrustRegion| step.norm() > 0.9 * region.radius;
        if self.failures == 0
            && is_cramped(&step, &region)
            && misfit.predicted_decrease(&step) <= enough
        {
            self.radius *= 10.0;
            region.radius = self.radius;
            step = misfit.lowest(&region, step);
        }
        // The ladder does not depend on the radius, so it may still gain where that has collapsed.
        let has_ladder = self.is_careful && is_cramped(&step, &region);
        if misfit.predicted_decrease(&step) <= enough && !has_ladder {
            return Some(if is_cramped(&step, &region) { Ending::Stuck } else { Ending::Settled });
        }

        let trials = self.trials(fit, model, misfit, &region, step);
        let samples = self.evaluate(fit, model, &trials.steps).await;
        let (before, trial) = (self.centre.f, lowest_of(&samples[..trials.steps.len()]));
        self.adapt(fit, model, misfit, &trials, &samples);

        // A trial is preferred to a probe that beats it by luck alone.
        let lowest =
            lowest_of(&samples).map(|(_, sample)| sample).filter(|sample| sample.f < before);
        let floor = lowest.map_or(before, |sample| sample.f);
        let as_good =
            trial.map(|(_, sample)| sample).filter(|sample| sample.f < floor + model.slack);
        let Some(next) = as_good.or(lowest) else {
            return (self.probed == model.x).then_some(Ending::Settled);
        };
        (self.centre, self.is_surveyed) = (next.clone(), false);
        fit.file(&mut self.archive, next);

        let length = trials.steps[trial.map_or(0, |(k, _)| k)].norm() / trials.steps[0].norm();
        let oracle = &mut *fit.sampler.oracle;
        oracle.step += 1;
        oracle.summarise(&model.x, &next.iterate(), &model.gradient, length);
        oracle.amend_noise(model.slack / 2.0);
        let is_converging_fast = next.f < tuning::FIT_FAST * before;
        (fit.is_small(&model.x, &(&next.x - &model.x)) && !is_converging_fast)
            .then_some(Ending::Settled)
    }

    fn trials(
        &self,
        fit: &Fit,
        model: &Local,
        misfit: Misfit,
        region: &TrustRegion,
        step: Vector,
    ) -> Trials {
        let (n, width) = (step.len(), fit.sampler.oracle.width.0);
        let room = if self.is_careful { width } else { width.saturating_sub(n).max(width / 16) };
        let count = room.clamp(2, tuning::FIT_MOST_TRIALS).min(width);
        let mut steps = trial_steps(misfit, region, step, count);
        let last = (&self.probed - &model.x).component_div(&model.sizes);
        if count > 1
            && let Some(leap) = leap(misfit, region, &steps, last)
        {
            let leads = self.failures < 2 && misfit.at(&leap) < misfit.at(&steps[0]);
            steps.truncate(count - 1);
            steps.insert(if leads { 0 } else { steps.len() }, leap);
        }
        if fit.is_cautious {
            let longest = 1.1 * steps[0].norm().max(self.radius);
            steps.retain(|step| step.norm() <= longest);
        }
        let own = steps.len();
        if !fit.is_cautious && 2 * n >= width {
            let rungs = if self.is_careful {
                width.saturating_sub(own + 1)
            } else {
                width / tuning::FIT_SLOTS_PER_RUNG
            };
            let responses = self.strongest.component_mul(&model.sizes);
            steps.extend(ladder(misfit, region, &responses, rungs).into_iter().flatten());
        }
        Trials { steps, own }
    }

    /// The samples at the `steps`, and then at probes around the first, which fill the round.
    async fn evaluate(
        &mut self,
        fit: &mut Fit<'_>,
        model: &Local,
        steps: &[Vector],
    ) -> Vec<Option<Sample>> {
        let oracle = &mut *fit.sampler.oracle;
        let place = |step| TrustRegion::place(&oracle.space, &model.x, &model.sizes, step);
        let mut places: Vec<Vector> = steps.iter().map(place).collect();
        self.probed = places[0].clone();

        let doubts_noise = model.blur() > tuning::FIT_TWIN_BLUR && !self.ceiling.is_reached;
        let has_twin = doubts_noise && oracle.width.0 > 1;
        let slots = oracle.width.0.min(fit.plan.capacity) - usize::from(has_twin);
        let mut centres = places.clone();
        if self.failures >= 2 {
            centres[0] = model.x.clone();
        }
        let spacing = (tuning::FIT_SPACING * steps[0].norm().min(1.0)).max(model.blur()).max(1e-7);
        places.extend(probes::around(
            oracle,
            model,
            &centres,
            &model.stalest,
            spacing,
            slots.saturating_sub(steps.len()),
        ));
        let expected = tuning::FIT_TWIN_SHARE * model.surrogate.noise.min(self.ceiling.length);
        let has_twin = has_twin && places.len() < oracle.width.0;
        places.extend(has_twin.then(|| probes::twin(oracle, model, expected)));

        let need_of = |k| if k == 0 { Need::Wanted } else { Need::Spare };
        let mut samples = fit.sampler.at_eagerly(&places, need_of).await.samples;
        if has_twin && let Some(twin) = samples.pop().flatten() {
            self.ceiling.record(&twin.change_from(&self.centre), expected);
            if self.ceiling.is_reached {
                fit.file(&mut self.archive, &twin);
            }
        }
        self.file(fit, model, &samples, 0.0);
        samples
    }

    /// Sets the radius and the manner of the next round by how the trials did.
    fn adapt(
        &mut self,
        fit: &Fit,
        model: &Local,
        misfit: Misfit,
        trials: &Trials,
        samples: &[Option<Sample>],
    ) {
        let (Trials { steps, own }, width) = (trials, fit.sampler.oracle.width.0);
        let gain_of =
            |k: usize| samples[k].as_ref().map_or(f64::NEG_INFINITY, |s| self.centre.f - s.f);
        let best = lowest_of(&samples[..steps.len()]).map_or(0, |(k, _)| k);
        let k = if best < *own || gain_of(best) > 0.0 { best } else { 0 };
        let (gain, taken) = (gain_of(k), steps[k].norm());
        // A lone trial that fails has most likely failed by chance, unless the last one did too.
        let has_crashed = std::mem::replace(&mut self.has_crashed, gain.is_infinite());
        if self.has_crashed && !has_crashed && width == 1 {
            self.radius = tuning::FIT_RETRY * taken;
            return;
        }
        let predicted = if k < *own { misfit.predicted_decrease(&steps[k]).max(0.0) } else { gain };
        let ratio = (gain + model.slack) / (predicted + model.slack + 1e-300);

        // Probes around the first trial are wasted unless that trial is as good as the best.
        let due = (tuning::FIT_FAIR_RATIO * misfit.predicted_decrease(&steps[0])).max(gain / 2.0);
        self.is_careful = gain_of(0) + model.slack < due
            && width >= tuning::FIT_CAREFUL_WIDTH
            && (width / 2..tuning::FIT_CAREFUL_ROUNDS * width).contains(&model.x.len());

        let half = self.radius / 2.0;
        self.radius = if ratio > tuning::FIT_GOOD_RATIO {
            (tuning::FIT_GROWTH * taken).max(half)
        } else if ratio > tuning::FIT_FAIR_RATIO {
            taken.max(half)
        } else if ratio > 0.0 {
            taken / 2.0
        } else if model.doubt > 2.0 * taken {
            // The Jacobian is to blame, not the length.
            half.min(taken).max(half / 5.0)
        } else {
            steps[..*own].iter().map(Vector::norm).fold(taken, f64::min) / 2.0
        };
        if predicted < model.slack {
            self.radius = self.radius.max(model.blur());
        }
        self.failures = if ratio > tuning::FIT_FAIR_RATIO { 0 } else { self.failures + 1 };
        if width == 1 {
            self.owed = ((1 << self.failures.min(20)) / 2).min(model.x.len());
        }
    }

    /// A short probe along each axis, which fixes the Jacobian at the centre.
    async fn survey(&mut self, fit: &mut Fit<'_>, model: &Local) {
        let (n, oracle) = (model.x.len(), &mut *fit.sampler.oracle);
        let widest = if self.ceiling.is_reached { 1.0 } else { tuning::FIT_WIDEST_SURVEY };
        let spacing = model.blur().clamp(tuning::FIT_SURVEY_SPACING, widest);
        let (centres, count) = (std::slice::from_ref(&model.x), n.next_multiple_of(oracle.width.0));
        let places =
            probes::around(oracle, model, centres, &Matrix::identity(n, n), spacing, count);
        let need_of = |k| if k < n { Need::Wanted } else { Need::Spare };
        let samples = fit.sampler.at_eagerly(&places, need_of).await.samples;
        self.file(fit, model, &samples, 0.0);
        self.is_surveyed = true;
    }

    async fn probe_stalest(&mut self, fit: &mut Fit<'_>, model: &Local) {
        self.owed -= 1;
        let spacing = (tuning::FIT_LONE_SPACING * self.radius).max(model.blur());
        let centres = std::slice::from_ref(&model.x);
        let places = probes::around(fit.sampler.oracle, model, centres, &model.stalest, spacing, 1);
        let samples = fit.sampler.at(&places).await;
        let change = &model.surrogate.jacobian * model.stalest.column(0) * spacing;
        self.file(fit, model, &samples, (&model.surrogate.centre + change).norm_squared());
        if let Some(lower) = samples.into_iter().flatten().find(|sample| sample.f < self.centre.f) {
            self.centre = lower;
        }
    }

    /// Keeps the samples, but for those so far above f, and above what was `expected`, that they
    /// would spoil the surrogate.
    fn file(&mut self, fit: &Fit, model: &Local, samples: &[Option<Sample>], expected: f64) {
        let blurred = (model.blur() * model.surrogate.jacobian.norm()).powi(2);
        let wild = tuning::FIT_WILD * self.centre.f.max(expected).max(blurred);
        for sample in samples.iter().flatten().filter(|sample| sample.f < wild) {
            fit.file(&mut self.archive, sample);
        }
    }
}
