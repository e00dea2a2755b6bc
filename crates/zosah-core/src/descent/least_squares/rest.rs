//! Where the surrogate of a fit sees no more gain, it is asked to show that there is none.

use super::{
    fit::Fit,
    misfit::Misfit,
    model::LocalModel,
    steps::{TrustRegionSteps, WILD},
};
use crate::{
    Need, Reason, Vector,
    check::{
        Assessment, Conclusion, FEW_VARIABLES, Gains, LAST_ERRORS, LEFT_DOUBT, LEFT_NOISE,
        Modelled, ROUGH, ROUGH_CAP, SETTLED, SMOOTH_CAP, Witnesses, may_be_bowl, most_left,
        rough_end, shell_level,
    },
    descent::{
        method::Ending,
        sqp::{PATIENCE, PROBE_LEVEL},
    },
    differences::{Jacobian, Parabolas, RETRIES, Roughness, WEAK},
    linalg::dense,
    model::{Shell, Surrogate, Weights, rim},
    noise::NOISE_ALLOWANCE,
    problem::Program,
    search::{Oracle, Sample, lowest_of},
    step::TrustRegion,
};

knob!(
/// Standard errors are taken from a surrogate whose slopes are right to this share.
SLOPE_ERROR = 0.01);
knob!(ROUGH_SLOPE_ERROR = 0.1);

knob!(
/// A fit crawls if it gains less than this share of that in so many gradients' worth of rounds.
CRAWL = 0.02);
knob!(CRAWL_WINDOW = 4.0);
knob!(CRAWL_PROMISE = 0.03);
knob!(FIT_PATIENCE = 4.0);
knob!(EXACT_PATIENCE = 1.5);
knob!(FIT_SOFT = 1e-4);
knob!(FIT_RIDE = 1e-3);
knob!(FIT_MATTERS = 3.0);
/// What it may then have left.
const SLOPPY_LEFT: f64 = 0.1;

#[derive(Default)]
pub struct Rest {
    pub roughness: Roughness,
    pub is_rough: bool,
    witnesses: Witnesses,
    /// The gradients' worth of rounds that were spent at rest.
    spent: f64,
    /// The gain that did not matter in the last round, and the σ of f.
    thresholds: (f64, f64),
    /// f at the centre, if the last round at rest has tried a step from there.
    tried: Option<f64>,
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
        let (program, none, n) = (fit.program(model), Vector::zeros(0), step.len());
        let lagrangian = model.lagrangian(&program, &none, region);
        let (centre, surrogate, width) = (self.centre.clone(), &model.surrogate, oracle.width.0);
        let promise = lagrangian.at(&(step * 0.0)) - lagrangian.at(step);
        let gains = Gains::new(oracle, &centre.outputs, centre.f, n);
        self.rest.progress.push(centre.f);
        if fit.takes_roots() || n > FEW_VARIABLES {
            return Weighed::UnderWay;
        }

        let modest = oracle.space.modest_sizes(&model.x).component_div(&model.sizes);
        let strengths = dense::singular(&dense::scaled(&surrogate.jacobian, &modest))
            .map_or(Vector::zeros(1), |found| found.0);
        let fine = gains.fine(oracle, strengths[0].max(*FIT_SOFT * strengths.max()).powi(2));
        let own = Program::new(&oracle.goal, &centre.outputs);
        let sigmas = self.rest.roughness.spread(&centre.vector(), surrogate.noise.norm());
        let sigma = own.worth(&centre.vector(), &none, &sigmas);
        let is_heavy = sigma > fine && sigmas.norm() > *ROUGH * strengths.max();
        let is_rough = is_heavy && 3.0 * sigma < most_left(oracle, centre.f);
        let negligible = fine.max(sigma)
            * if is_rough { (self.rest.spent / *PATIENCE).max(1.0).powi(2) } else { 1.0 };
        (self.rest.thresholds, self.rest.is_rough) = ((negligible, sigma), is_rough);
        trace!(
            "   promise {promise:.2e} g {negligible:.1e} sigma {sigma:.1e} unit {:.1e} len {:.1e} rough {is_rough} spent {:.1}",
            gains.unit,
            step.norm(),
            self.rest.spent
        );

        // Noise counts only once close points have shown it.
        let is_hearsay = (is_heavy || sigma > fine.max(LAST_ERRORS.powi(2) * gains.unit))
            && !self.rest.roughness.is_known_at(&centre, &model.sizes);
        let cost = (width as f64 / (n + 1) as f64).min(1.0);
        let is_spent = self.rest.witnesses.are_against()
            || self.rest.spent > if is_rough { 3.0 * *PATIENCE } else { *FIT_PATIENCE };
        let is_pressed = self.failures > 1
            && !surrogate.pressed.is_empty()
            && self.rest.roughness.is_stale(oracle);
        if (is_hearsay && promise < *FIT_MATTERS * sigma || is_pressed) && !is_spent {
            let stride = self.rest.roughness.stride(
                oracle,
                &model.x,
                &model.sizes,
                (!is_pressed).then_some(model.blur / 2.0),
            );
            let weights = own.sensitivities(&centre.vector(), &none).add_scalar(1e-300);
            self.rest.roughness.measure(oracle, &centre, &stride, &weights, &[]).await;

            let table: Vec<Option<Sample>> = oracle.recent.drain(..).map(Some).collect();
            self.file(fit, model, &table, 0.0);
            self.rest.spent += 1.0;
            return Weighed::Probed;
        }

        let is_free = step.norm() < 0.9 * region.radius || is_rough && region.radius >= model.blur;
        if let Some(reason) = self.crawl(oracle, fit, model, region, gains).filter(|_| {
            !is_rough
                && WEAK * strengths[0] < gains.unit.sqrt()
                && (promise > negligible || is_spent)
        }) {
            let weakest = dense::singular(&surrogate.jacobian)
                .map_or(step.clone(), |found| found.1.column(0).component_mul(&model.sizes));
            let conclusion = Conclusion::along(reason, &oracle.space, &model.x, &weakest);
            return Weighed::Ended(Ending::Shown(Box::new(Modelled {
                conclusion,
                at: centre.iterate(),
                negligible,
                sigma,
                jacobian: None,
            })));
        } else if promise > negligible || !is_free || is_spent && !is_rough {
            return Weighed::UnderWay;
        }
        let Some(shell) = lagrangian.shell(
            step,
            shell_level(negligible, sigma, is_rough),
            if sigma > fine || gains.margin > 0.0 { *ROUGH_CAP } else { *SMOOTH_CAP },
        ) else {
            return Weighed::UnderWay;
        };
        let mut rim = rim(&shell.axes, &mut oracle.rng);
        let Assessment { is_sure, doubt, is_bowl } =
            Assessment::of(&lagrangian, &shell, &rim, negligible, is_rough);
        let error = slope_error(surrogate, &shell);
        trace!("   slope error {error:.1e}");
        let is_settled = is_rough || promise < *SETTLED * shell.level;
        let is_exact = error <= if sigma > fine { *ROUGH_SLOPE_ERROR } else { *SLOPE_ERROR };

        if !is_rough && (is_sure && !is_bowl || !may_be_bowl(&oracle.space, &model.x, &shell)) {
            if is_heavy && !is_hearsay {
                let reason =
                    Reason::NoisyOutputs { sigma: sigmas.norm() / (sigmas.len() as f64).sqrt() };
                let conclusion = Conclusion::along(
                    reason,
                    &oracle.space,
                    &model.x,
                    &shell.axes[0].component_mul(&model.sizes),
                );
                return Weighed::Ended(Ending::Shown(Box::new(Modelled {
                    conclusion,
                    at: centre.iterate(),
                    negligible,
                    sigma,
                    jacobian: None,
                })));
            }
            self.rest.spent = f64::INFINITY;
            return if centre.f < negligible {
                Weighed::Ended(Ending::Settled)
            } else {
                Weighed::UnderWay
            };
        } else if is_sure
            && is_settled
            && self.rest.witnesses.are_enough()
            && (is_exact || is_rough || self.rest.spent > *EXACT_PATIENCE)
            || is_spent
        {
            let errors = (promise.max(0.0) / gains.unit).sqrt();
            let reason = match () {
                () if is_rough => rough_end(
                    oracle,
                    centre.f,
                    promise.max(0.0) + *LEFT_DOUBT * doubt + *LEFT_NOISE * sigma,
                    sigma,
                ),
                () if gains.margin >= negligible => {
                    Reason::Good { left: promise + doubt, limit: oracle.margin(centre.f) }
                }
                () if errors <= LAST_ERRORS => Reason::Fitted { errors, limit: LAST_ERRORS },
                () if sigma > fine => Reason::SmallGain { gain: promise, limit: negligible },
                () => Reason::Bowl { gain: promise, limit: negligible },
            };
            oracle.history.chosen = Some(centre.clone()).filter(|_| self.rest.roughness.is_random);
            let jacobian = is_exact.then(|| self.jacobian(oracle, sigmas)).flatten();
            return Weighed::Ended(Ending::Shown(Box::new(Modelled {
                conclusion: reason.into(),
                at: centre.iterate(),
                negligible,
                sigma,
                jacobian,
            })));
        }

        let rides = promise > *FIT_RIDE * negligible
            && (width > 2 || !is_settled && self.rest.tried != Some(centre.f));
        self.rest.tried = rides.then_some(centre.f);
        let mut offsets = Vec::from_iter(rides.then(|| step.clone()));
        let wider = (*PROBE_LEVEL * sigma / shell.level)
            .sqrt()
            .max(if is_sure && sigma > 1e-3 * fine { 3.0 } else { 1.0 });
        rim.iter_mut().for_each(|offset| *offset *= wider);
        let room = width.min(fit.budget.neighbours) - offsets.len();
        offsets.extend(match is_sure && is_exact && !is_rough {
            true => self.rest.witnesses.call(&lagrangian, &shell, room, &mut oracle.rng),
            false => lagrangian.probes(step, &rim, &offsets, room),
        });
        let places: Vec<Vector> = offsets
            .iter()
            .map(|s| TrustRegion::place(&oracle.space, &model.x, &model.sizes, s))
            .collect();
        let samples = oracle
            .samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { Need::Spare })
            .await;
        let found = model.offsets_of(&samples[usize::from(rides)..]);
        if !found.is_empty() {
            self.rest.witnesses.hear(
                &lagrangian,
                step,
                &found,
                (shell.level, sigma),
                if is_rough { 1 } else { n },
            );
        }
        self.file(fit, model, &samples, WILD * shell.level);
        oracle.recent.clear();
        let handicap = if is_rough { NOISE_ALLOWANCE * sigma } else { 0.0 };
        if let Some(trial) =
            samples[0].as_ref().filter(|trial| rides && trial.f < centre.f + handicap)
        {
            self.centre = trial.clone();
        }
        if let Some((_, lower)) =
            lowest_of(&samples).filter(|(_, lower)| lower.f < self.centre.f - 2.0 * handicap)
        {
            self.centre = lower.clone();
        }
        self.rest.spent += cost;
        Weighed::Probed
    }

    /// A round of descent bears the model out if its step and all its probes were as predicted.
    pub fn hear(
        &mut self,
        fit: &Fit,
        model: &LocalModel,
        steps: &[Vector],
        samples: &[Option<Sample>],
    ) {
        let (program, none, (negligible, sigma)) =
            (fit.program(model), Vector::zeros(0), self.rest.thresholds);
        let region = TrustRegion { radius: self.radius, lower: none.clone(), upper: none.clone() };
        let lagrangian = model.lagrangian(&program, &none, &region);
        let stake = (lagrangian.at(&(&steps[0] * 0.0)) - lagrangian.at(&steps[0]))
            .max(shell_level(negligible, sigma, self.rest.is_rough));
        let found =
            [model.offsets_of(&samples[..1]), model.offsets_of(&samples[steps.len()..])].concat();
        self.rest.witnesses.dismiss();
        knob!(FIT_NEEDED = 1.0);
        self.rest.witnesses.hear(
            &lagrangian,
            &steps[0],
            &found,
            (stake * 0.6, sigma),
            ((steps[0].len() as f64 * *FIT_NEEDED) as usize + 2).max(3),
        );
    }

    /// The reason to end, if the fit has hardly gained of late, and the model promises as little even
    /// further out, or has long failed to keep its promises. Without bounds, such a valley may lead anywhere.
    fn crawl(
        &self,
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        region: &TrustRegion,
        gains: Gains,
    ) -> Option<Reason> {
        let (space, n) = (&oracle.space, model.x.len());
        let rounds =
            (*CRAWL_WINDOW * ((n + 1) as f64 / oracle.width.0 as f64).max(1.0)).ceil() as usize;
        let gained_in = |rounds: usize| {
            Some((self.rest.progress.iter().rev().nth(rounds)? - self.centre.f) / gains.unit)
        };
        (gained_in(rounds)? < *CRAWL && (&space.upper - &space.lower).max().is_finite())
            .then_some(())?;
        let misfit = Misfit { surrogate: &model.surrogate, fitting: &fit.budget.fitting };
        let promise = misfit.predicted_decrease(
            &misfit.lowest(&region.with_radius(region.radius.max(*SMOOTH_CAP)), Vector::zeros(n)),
        );
        let is_unkept = gained_in((self.rest.progress.len() / 4).max(RETRIES * rounds))
            .is_some_and(|gained| gained < *CRAWL_PROMISE);
        (promise < *CRAWL_PROMISE * gains.unit || is_unkept)
            .then(|| Reason::Sloppy { left: SLOPPY_LEFT * gains.unit, limit: *CRAWL * gains.unit })
    }

    /// The surrogate's, as one that has been measured.
    fn jacobian(&self, oracle: &Oracle, noise: Vector) -> Option<Jacobian> {
        let (matrix, x) = (self.archive.jacobian(), &self.centre.x);
        let importance = Weights::new(&oracle.goal.fitting, &self.centre.outputs, 1.0).roots;
        let ray = |j: usize| Parabolas {
            offset: dense::unit_vector(x.len(), j),
            first: matrix.column(j).into(),
            second: Vector::zeros(0),
        };
        let rays: Vec<Parabolas> = (0..x.len()).map(ray).collect();
        let errors = dense::column_norms(&matrix).map(|length| 1e-12 * length + 1e-150);
        let free = (0..x.len()).filter(|&j| oracle.space.margin(j, x[j]) > 0.0).collect();
        Jacobian::new(&rays, errors.as_slice(), noise.add_scalar(1e-150), importance, free)
    }
}

/// The largest error of the residuals' slopes along an axis of the shell, as a share of those slopes.
fn slope_error(surrogate: &Surrogate, shell: &Shell) -> f64 {
    let Some(root) = surrogate.slope_root() else { return f64::INFINITY };
    let error = |axis: &Vector| {
        surrogate.amplitude() * (&root * axis).norm() / (&surrogate.jacobian * axis).norm()
    };
    shell.axes.iter().map(error).fold(0.0, f64::max)
}
