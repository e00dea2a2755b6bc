//! Where the surrogate of a fit sees no more gain, it is asked to show that there is none.

use super::{
    fit::{Fit, WILD},
    misfit::Misfit,
    model::LocalModel,
    sloppy::crawl,
    steps::TrustRegionSteps,
};
use crate::{
    Need, Reason, Vector, Verdict,
    check::{
        Assessment, Conclusion, FEW_VARIABLES, Gains, LAST_ERRORS, Modelled, Precision, ROUGH,
        WORTH_A_SLOT, Witnesses,
    },
    descent::method::Ending,
    differences::{
        Jacobian, LEAST_SPACING, REAL_CHANGE, Roughness, WEAK, jacobian::Parabolas, resolve_faint,
    },
    linalg::dense,
    model::{Lagrangian, Shell, Weights},
    noise::NOISE_ALLOWANCE,
    problem::Program,
    search::{Oracle, Sample, lowest_of},
    step::{FINER, TrustRegion},
};

/// Standard errors are taken from a surrogate whose slopes are right to these shares, without and under noise.
const SLOPE_ERRORS: [f64; 2] = [0.01, 0.1];
/// The gradients' worth of rounds that a smooth fit may spend on that.
const MOST_SPENT: f64 = 4.0;

#[derive(Default)]
pub struct Rest {
    pub roughness: Roughness,
    /// That of the last round. Its idle gradients are those that were spent at rest.
    pub precision: Precision,
    witnesses: Witnesses,
    /// Whether the last round at rest has tried the step, in vain.
    has_tried: bool,
    /// f after each round.
    progress: Vec<f64>,
}

pub enum Weighed {
    UnderWay,
    /// A round went to the evidence.
    Probed,
    Ended(Ending),
}

impl Rest {
    pub fn begin(&mut self) {
        *self = Self { roughness: std::mem::take(&mut self.roughness), ..Self::default() };
    }

    /// A round of descent bears the model out if its step and all its probes were as predicted.
    pub fn hear(
        &mut self,
        fit: &Fit,
        model: &LocalModel,
        region: &TrustRegion,
        steps: &[Vector],
        samples: &[Option<Sample>],
    ) {
        let (program, none, step) = (fit.program(model), Vector::zeros(0), &steps[0]);
        let lagrangian = model.lagrangian(&program, &none, region);
        let promise = (lagrangian.at(&(step * 0.0)) - lagrangian.at(step)).max(1e-300);
        let found =
            [model.offsets_of(&samples[..1]), model.offsets_of(&samples[steps.len()..])].concat();
        self.witnesses.hear(
            &lagrangian,
            step,
            &found,
            self.precision,
            promise / 2.0,
            (step.len() / 2 + 2).max(3),
        );
    }
}

impl TrustRegionSteps {
    /// What the `model` can say, whose lowest point in the `region` is at `step`.
    pub async fn weigh(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        region: &TrustRegion,
        step: &Vector,
    ) -> Weighed {
        if fit.takes_roots() || step.len() > FEW_VARIABLES {
            return Weighed::UnderWay;
        }
        let (centre, surrogate, none) = (self.centre.clone(), &model.surrogate, Vector::zeros(0));
        let misfit = Misfit { surrogate, fitting: &fit.budget.fitting };
        let (promise, gains) = (
            misfit.predicted_decrease(step),
            Gains::new(oracle, &centre.outputs, centre.f, step.len()),
        );
        // Equations that a bound keeps from their root have no standard errors to go by, and a regular Jacobian.
        let is_held = (0..step.len()).any(|i| oracle.space.margin(i, centre.x[i]) == 0.0);
        let digits =
            if is_held && centre.outputs.len() <= step.len() { oracle.tolerance() } else { 1.0 };
        let modest = oracle.space.modest_sizes(&model.x).component_div(&model.sizes);
        let strengths = dense::singular(&dense::scaled(&model.weighted_jacobian(), &modest))
            .map_or(Vector::zeros(1), |found| found.0);
        let sigmas = self.rest.roughness.spread(&centre.vector(), surrogate.noise.norm());
        let (fine, own) = (
            Gains { unit: digits * gains.unit, ..gains }
                .fine(oracle, strengths[0].max(FINER * strengths.max()).powi(2)),
            Program::new(&oracle.goal, &centre.outputs),
        );
        let noise = if fit.budget.is_rotated {
            sigmas.norm()
        } else {
            sigmas.component_mul(&model.units).norm()
        };
        let (sigma, is_heavy) =
            (own.worth(&centre.vector(), &none, &sigmas), noise > ROUGH * strengths.max());
        let chi_square = fit.fitting.chi_square(&centre.outputs, centre.f);
        let precision = Precision {
            idle: self.rest.precision.idle,
            ..Precision::new(oracle, chi_square, fine, sigma, is_heavy)
        };
        self.rest.precision = precision;
        self.rest.progress.push(centre.f);

        // Noise that matters counts only once close points have shown it.
        let matters =
            precision.is_noisy() && (is_heavy || sigma > LAST_ERRORS.powi(2) * gains.unit);
        let is_hearsay = matters && !self.rest.roughness.is_known_at(&centre, &model.sizes);
        let is_pressed = self.failures > 1
            && !surrogate.pressed.is_empty()
            && self.rest.roughness.is_stale(oracle);
        let has_given_up = !precision.is_rough
            && (self.rest.witnesses.are_against() || precision.idle > MOST_SPENT);
        if (is_hearsay && promise < crate::kn("NM", 3.0) * sigma || is_pressed)
            && !has_given_up
            && !precision.is_spent()
        {
            let stride = self.rest.roughness.stride(
                oracle,
                &model.x,
                &model.sizes,
                if crate::kn("TR", 0.0) > 0.0 {
                    let local = crate::kn("TR", 0.0) * chi_square.sqrt()
                        / model.weighted_jacobian().norm()
                        * (step.len() as f64).sqrt();
                    Some(local.min(if is_pressed { 1.0 } else { model.blur / 2.0 }))
                } else {
                    (!is_pressed).then_some(model.blur / 2.0)
                },
            );
            let weights = own.sensitivities(&centre.vector(), &none).add_scalar(1e-300);
            self.rest.roughness.measure(oracle, &centre, &stride, &weights, &[]).await;
            let table: Vec<Option<Sample>> = oracle.recent.drain(..).map(Some).collect();
            self.file(fit, model, &table, 0.0);
            self.rest.precision.idle += 1.0;
            return Weighed::Probed;
        }

        let is_free =
            step.norm() < 0.9 * region.radius || precision.is_rough && region.radius >= model.blur;
        if promise > precision.negligible() || !is_free || has_given_up || is_hearsay {
            let is_sloppy = !precision.is_rough && WEAK * strengths[0] < gains.unit.sqrt();
            let crawl = is_sloppy
                .then(|| crawl(oracle, model, misfit, region, &self.rest.progress, gains.unit))
                .flatten();
            return match crawl {
                Some(crawl) => self.conclude(oracle, fit, model, crawl, sigmas).await,
                None => Weighed::UnderWay,
            };
        }
        let program = fit.program(model);
        let lagrangian = model.lagrangian(&program, &none, region);
        let Some(assessment) =
            Assessment::new(oracle, &lagrangian, &model.x, step, precision, precision.cap(oracle))
        else {
            return Weighed::UnderWay;
        };
        let is_exact = slope_error(model, &assessment.shell)
            <= SLOPE_ERRORS[usize::from(precision.is_noisy())];
        if assessment.lacks_bowl && is_heavy && precision.is_noisy() {
            let (reason, way) = (
                Reason::NoisyOutputs { sigma: sigmas.norm() / (sigmas.len() as f64).sqrt() },
                assessment.shell.axes[0].component_mul(&model.sizes),
            );
            let doubt = Conclusion::along(reason, &oracle.space, &model.x, &way);
            self.conclude(oracle, fit, model, doubt, sigmas).await
        } else if assessment.lacks_bowl {
            self.rest.precision.idle += MOST_SPENT + 1.0;
            if chi_square < precision.negligible() {
                Weighed::Ended(Ending::Settled)
            } else {
                Weighed::UnderWay
            }
        } else if assessment.is_conclusive(&self.rest.witnesses, promise)
            && (is_exact || precision.is_rough || precision.idle > crate::kn("EX", 0.9))
        {
            let reason = match (
                precision.reason(oracle, chi_square, promise, assessment.doubt),
                (promise.abs() / gains.unit).sqrt(),
            ) {
                (reason, errors)
                    if reason.verdict() == Verdict::Converged && errors <= LAST_ERRORS =>
                {
                    Reason::Fitted { errors, limit: LAST_ERRORS }
                }
                (reason, _) => reason,
            };
            self.conclude(oracle, fit, model, reason.into(), sigmas).await
        } else {
            self.probe_shell(oracle, fit, model, &lagrangian, &assessment).await;
            Weighed::Probed
        }
    }

    /// A round on the shell, with the step if that is worth a slot.
    async fn probe_shell(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        lagrangian: &Lagrangian<'_>,
        assessment: &Assessment,
    ) {
        let (step, precision, width) =
            (&assessment.shell.centre, self.rest.precision, oracle.width.0);
        let promise = lagrangian.at(&(step * 0.0)) - lagrangian.at(step);
        let rides = promise > WORTH_A_SLOT * precision.negligible()
            && (width > 2 || !assessment.is_settled(promise) && !self.rest.has_tried);
        let mut offsets = Vec::from_iter(rides.then(|| step.clone()));
        let room = width.min(fit.budget.neighbours) - offsets.len();
        // Where only the slopes are still too rough, it is the noise that they must stand clear of.
        let times = if assessment.is_sure && precision.sigma > WORTH_A_SLOT * precision.fine {
            REAL_CHANGE
        } else {
            1.0
        };
        offsets.extend(
            match assessment.is_sure
                && !precision.is_rough
                && !self.rest.witnesses.are_enough(assessment.shell.level)
            {
                true => {
                    self.rest.witnesses.call(lagrangian, &assessment.shell, room, &mut oracle.rng)
                }
                false => assessment.probes(
                    lagrangian,
                    &offsets,
                    times.max(if precision.is_rough { 1.5 } else { 1.0 }),
                    room,
                ),
            },
        );
        let places: Vec<Vector> = offsets
            .iter()
            .map(|s| TrustRegion::place(&oracle.space, &model.x, &model.sizes, s))
            .collect();
        let samples = oracle
            .samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { Need::Spare })
            .await;
        let found = model.offsets_of(&samples[usize::from(rides)..]);
        self.rest.witnesses.hear(lagrangian, step, &found, precision, 0.0, step.len());
        self.file(fit, model, &samples, WILD * assessment.shell.level);
        oracle.recent.clear();

        // Under roughness, the step is preferred to a probe that beats it by luck alone.
        let luck = if precision.is_rough { NOISE_ALLOWANCE * precision.sigma } else { 0.0 };
        let trial = samples
            .first()
            .and_then(Option::as_ref)
            .filter(|trial| rides && trial.f < self.centre.f + luck);
        self.rest.has_tried = rides && trial.is_none();
        let centre = trial.unwrap_or(&self.centre);
        self.centre = lowest_of(&samples)
            .map(|(_, lowest)| lowest)
            .filter(|lowest| lowest.f < centre.f - 2.0 * luck)
            .unwrap_or(centre)
            .clone();
        self.rest.precision.idle += (width as f64 / (step.len() + 1) as f64).min(1.0);
    }

    /// Ends with the surrogate's Jacobian, for the standard errors. Only its faint directions are measured.
    async fn conclude(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        conclusion: Conclusion,
        sigmas: Vector,
    ) -> Weighed {
        let (centre, precision) = (self.centre.clone(), self.rest.precision);
        let clarity = SLOPE_ERRORS[usize::from(precision.is_noisy())].recip();
        let mut jacobian = self.jacobian(oracle, fit, model, sigmas.clone());
        if jacobian.as_ref().is_some_and(|jacobian| jacobian.weaker_than(clarity) > 0) {
            // Rays are judged against the noise, which a model of wide probes may not feel.
            if !self.rest.roughness.is_known_at(&centre, &model.sizes) {
                let stride = self.rest.roughness.stride(
                    oracle,
                    &model.x,
                    &model.sizes,
                    Some(crate::kn("TS", 1e-3)),
                );
                self.rest
                    .roughness
                    .measure(oracle, &centre, &stride, &sigmas.map(|_| 1.0), &[])
                    .await;
                jacobian = self.jacobian(
                    oracle,
                    fit,
                    model,
                    self.rest
                        .roughness
                        .allowed()
                        .map_or(sigmas.clone(), |allowed| allowed.sup(&sigmas)),
                );
            }
            if let Some(jacobian) = &mut jacobian {
                resolve_faint(oracle, &centre, jacobian, clarity).await;
            }
        }
        Weighed::Ended(Ending::Shown(Box::new(Modelled {
            jacobian,
            ..*Modelled::new(conclusion, &centre, precision)
        })))
    }

    /// The surrogate's, with its errors and bends.
    fn jacobian(
        &self,
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        noise: Vector,
    ) -> Option<Jacobian> {
        let (LocalModel { surrogate, sizes, x, .. }, n) = (model, model.x.len());
        let importance = Weights::new(&oracle.goal.fitting, &self.centre.outputs, 1.0).roots;
        let weights = if fit.budget.is_rotated { &model.units } else { &importance };
        let errors = dense::scaled(&surrogate.slope_root()?, &sizes.map(f64::recip))
            * surrogate.amplitude(weights);
        let bend = |j: usize| {
            let h = model.blur.max(LEAST_SPACING);
            let [ahead, behind] = [h, -h].map(|h| {
                (
                    h,
                    (surrogate.at(&(dense::unit_vector(n, j) * h)) - &surrogate.centre)
                        .component_mul(weights),
                )
            });
            let ray = Parabolas::through(Vector::zeros(0), &[ahead, behind]);
            sizes[j] * (ray.first.norm() / ray.second.norm()).max(h)
        };
        let (bends, matrix) = (oracle.space.map(bend), self.archive.jacobian());
        let jacobian = Jacobian::modelled(matrix, noise, importance, &oracle.space, x)?;
        jacobian.with_errors(&errors, bends)
    }
}

/// The largest error of the residuals' slopes along an axis of the shell, as a share of those slopes.
fn slope_error(model: &LocalModel, shell: &Shell) -> f64 {
    let (surrogate, jacobian) = (&model.surrogate, model.weighted_jacobian());
    let Some(root) = surrogate.slope_root() else { return f64::INFINITY };
    let error = |axis: &Vector| {
        surrogate.amplitude(&model.units) * (&root * axis).norm() / (&jacobian * axis).norm()
    };
    shell.axes.iter().map(error).fold(0.0, f64::max)
}
