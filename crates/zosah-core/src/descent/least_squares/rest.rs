//! Where the surrogate of a fit sees no more gain, it is asked to show that there is none.

use super::{
    fit::{Fit, WILD},
    method::LEAST_RESTART,
    misfit::Misfit,
    model::LocalModel,
    outlook::Outlook,
    steps::TrustRegionSteps,
};
use crate::{
    Need, Reason, Vector, Verdict,
    check::{
        Assessment, Conclusion, FEW_VARIABLES, Modelled, Precision, WIDEST_SHELL, WORTH_A_SLOT,
        Witnesses, fitted,
        sloppy::{crawl, is_fenced},
    },
    descent::method::Ending,
    differences::{REAL_CHANGE, Roughness},
    linalg::dense,
    model::Lagrangian,
    noise::NOISE_ALLOWANCE,
    problem::Program,
    search::{Oracle, Sample, lowest_of},
    step::{TrustRegion, is_cramped},
};

/// The gradients' worth of rounds that a smooth fit may spend at rest.
const MOST_SPENT: f64 = 4.0;
/// A table's blur is at most so many times the step that changes the residuals by all of themselves.
/// Further out, noise that grows with them is not that of the centre.
const LOCAL: f64 = 10.0;

#[derive(Default)]
pub struct Rest {
    pub roughness: Roughness,
    /// That of the last round. Its idle gradients are those that were spent at rest.
    pub precision: Precision,
    witnesses: Witnesses,
    /// Whether the last round at rest has tried the step in vain.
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
        let outlook = Outlook::new(oracle, fit, model, &self.centre, &self.rest, step);
        let Outlook { promise, precision, is_hearsay, .. } = outlook;
        self.rest.precision = precision;
        self.rest.progress.push(self.centre.f);

        let is_pressed = self.failures > 1
            && !model.surrogate.pressed.is_empty()
            && self.rest.roughness.is_stale(oracle);
        let has_given_up = !precision.is_rough
            && (self.rest.witnesses.are_against() || precision.idle > MOST_SPENT);
        if (is_hearsay && promise < REAL_CHANGE * precision.sigma || is_pressed)
            && !has_given_up
            && !precision.is_spent()
        {
            let blur = if is_pressed { 1.0 } else { model.blur / 2.0 };
            self.measure_noise(oracle, fit, model, blur, outlook.chi_square).await;
            return Weighed::Probed;
        }

        let may_crawl = outlook.is_sloppy && is_fenced(&oracle.space);
        let crawl =
            may_crawl.then(|| self.crawl(oracle, fit, model, region, outlook.unit)).flatten();
        // Noise may hide each short step down a slope, so a longer one must promise little too.
        let is_level = || {
            region.radius >= model.blur
                && promise_within(fit, model, region, WIDEST_SHELL) < precision.level()
        };
        let is_free = !is_cramped(step.norm(), region.radius)
            || precision.is_rough && (precision.is_spent() || is_level());
        if promise > precision.negligible() || !is_free || has_given_up || is_hearsay {
            let Some(crawl) = crawl else { return Weighed::UnderWay };
            return self.conclude(oracle, fit, model, &outlook, crawl).await;
        }

        let (program, none) = (fit.program(model), Vector::zeros(0));
        let lagrangian = model.lagrangian(&program, &none, region);
        let Some(assessment) =
            Assessment::new(oracle, &lagrangian, &model.x, step, precision, precision.cap(oracle))
        else {
            return Weighed::UnderWay;
        };
        // Parameters without any effect may be the factors of a product, which only the whole check moves together.
        let is_valley = may_crawl
            && outlook.chi_square >= precision.negligible()
            && self.archive.responses().min() > 0.0;

        let conclusion = match assessment.lacks_bowl {
            true if outlook.is_heavy && precision.is_noisy() => {
                let sigma = outlook.sigmas.norm() / (outlook.sigmas.len() as f64).sqrt();
                let way = assessment.shell.axes[0].component_mul(&model.sizes);
                Some(Conclusion::along(
                    Reason::NoisyOutputs { sigma },
                    &oracle.space,
                    &model.x,
                    &way,
                ))
            }
            true if is_valley => crawl,
            true => {
                self.rest.precision.idle += MOST_SPENT + 1.0;
                let is_zero = outlook.chi_square < precision.negligible();
                return if is_zero { Weighed::Ended(Ending::Settled) } else { Weighed::UnderWay };
            }
            false => {
                // For a gradient's worth of rounds, probes clear the slopes more cheaply than rays do.
                let is_clear = precision.is_rough
                    || precision.idle > 0.9
                    || outlook.has_clear_slopes(model, &assessment.shell);
                let is_done = is_clear && !self.owes_step(promise);
                (is_done && assessment.is_conclusive(&self.rest.witnesses, promise)).then(|| {
                    assessment
                        .conclusion(&oracle.space, success(oracle, &outlook, assessment.doubt))
                })
            }
        };
        if let Some(conclusion) = conclusion {
            return self.conclude(oracle, fit, model, &outlook, conclusion).await;
        }
        self.probe_shell(oracle, fit, model, &lagrangian, &assessment).await;
        Weighed::Probed
    }

    /// The end of a fit that only crawls, where one standard error gains the `unit`.
    fn crawl(
        &self,
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        region: &TrustRegion,
        unit: f64,
    ) -> Option<Conclusion> {
        let promise = || promise_within(fit, model, region, LEAST_RESTART);
        let reason = crawl(oracle, &self.rest.progress, promise, unit)?;
        let weakest =
            dense::singular(&model.surrogate.jacobian)?.1.column(0).component_mul(&model.sizes);
        // One whose whole size moves χ² by nothing that matters may lie on a plateau.
        let effects = dense::column_norms(&model.weighted_jacobian).map(|effect| effect * effect);
        let idle = (0..effects.len())
            .filter(|&j| effects[j] < WORTH_A_SLOT * self.rest.precision.negligible())
            .collect();
        Some(Conclusion { idle, ..Conclusion::along(reason, &oracle.space, &model.x, &weakest) })
    }

    /// Equations have no standard errors to go by, so a last step with this `promise` is worth a round.
    fn owes_step(&self, promise: f64) -> bool {
        let Rest { precision, has_tried, .. } = self.rest;
        self.centre.outputs.len() <= self.centre.x.len()
            && promise > WORTH_A_SLOT * precision.negligible()
            && !(has_tried || precision.is_noisy() || precision.idle >= MOST_SPENT)
    }

    async fn measure_noise(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        blur: f64,
        chi_square: f64,
    ) {
        let local =
            LOCAL * (chi_square * model.x.len() as f64).sqrt() / model.weighted_jacobian.norm();
        let stride =
            self.rest.roughness.stride(oracle, &model.x, &model.sizes, Some(blur.min(local)));
        let program = Program::new(&oracle.goal, &self.centre.outputs);
        let weights =
            program.sensitivities(&self.centre.vector(), &Vector::zeros(0)).add_scalar(1e-300);
        self.rest.roughness.measure(oracle, &self.centre, &stride, &weights, &[]).await;
        let table: Vec<Option<Sample>> = oracle.recent.drain(..).map(Some).collect();
        self.file(fit, model, &table, 0.0);
        self.rest.precision.idle += 1.0;
    }

    async fn conclude(
        &mut self,
        oracle: &mut Oracle,
        fit: &Fit,
        model: &LocalModel,
        outlook: &Outlook,
        conclusion: Conclusion,
    ) -> Weighed {
        let mut modelled = Modelled::new(conclusion, &self.centre, outlook.precision);
        modelled.jacobian = self.last_jacobian(oracle, fit, model, outlook).await;
        Weighed::Ended(Ending::Shown(modelled))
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
            && (width > 2
                || !assessment.is_settled(promise) && !self.rest.has_tried
                || self.owes_step(promise));
        let mut offsets = Vec::from_iter(rides.then(|| step.clone()));
        let room = width.min(fit.budget.neighbours) - offsets.len();
        // Where only the slopes are still too rough, it is the noise that they must stand clear of.
        let times = if assessment.is_sure && precision.sigma > WORTH_A_SLOT * precision.fine {
            REAL_CHANGE
        } else {
            1.0
        };
        let needs_witnesses = assessment.calls_witnesses(&self.rest.witnesses)
            && !assessment.is_borne_out(&self.rest.witnesses);
        offsets.extend(if needs_witnesses && !assessment.lacks_bowl {
            self.rest.witnesses.call(lagrangian, &assessment.shell, room, &mut oracle.rng)
        } else {
            assessment.probes(
                lagrangian,
                &offsets,
                times.max(if precision.is_rough { 1.5 } else { 1.0 }),
                room,
            )
        });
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
}

/// What the `model` promises in the `region`, if that has at least this `radius`.
fn promise_within(fit: &Fit, model: &LocalModel, region: &TrustRegion, radius: f64) -> f64 {
    let misfit = Misfit { surrogate: &model.surrogate, fitting: &fit.budget.fitting };
    let region = region.with_radius(region.radius.max(radius));
    misfit.predicted_decrease(&misfit.lowest(&region, Vector::zeros(model.x.len())))
}

/// What a bowl is called, where the surrogate's errors may hide the `doubt`.
fn success(oracle: &Oracle, outlook: &Outlook, doubt: f64) -> Reason {
    let reason = outlook.precision.reason(oracle, outlook.chi_square, outlook.promise, doubt);
    let is_converged = reason.verdict() == Verdict::Converged;
    fitted(outlook.promise.abs(), outlook.unit).filter(|_| is_converged).unwrap_or(reason)
}
