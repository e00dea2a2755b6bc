//! The check of a minimum. It trusts nothing of the surrogate's: a fresh Jacobian, the curvature
//! that Gauss-Newton leaves out, a last Newton step, and a poll of what is still in doubt.

use super::{
    curvature::{Curvature, measure_curvature},
    fit::Fit,
    poll::poll,
    thresholds::Stakes,
};
use crate::{
    Matrix, Reason, Vector,
    differences::{
        jacobian::Jacobian,
        rays::{Flaw, FreshJacobian, measure_jacobian, resolve_faint},
    },
    model::weights::Weights,
    search::sampler::{Sample, lowest_of},
    step::trust_region::{Quadratic, TrustRegion},
    tuning,
};

/// What was found at the best point.
pub struct Check {
    pub centre: Sample,
    pub jacobian: Option<Jacobian>,
    pub finding: FitFinding,
    /// A gain up to this much is no progress.
    pub slight: f64,
}

pub enum FitFinding {
    /// The reason to end, with success or for good.
    End(Reason),
    /// Why the point is not shown to be a minimum. Another descent may mend that.
    Doubt(Reason),
    /// The sampler holds a lower point.
    Lower,
}

/// Checks the best point, with first probes of this `spacing` in sizes.
pub async fn fit_check(fit: &mut Fit<'_>, spacing: f64) -> Check {
    let centre = fit.sampler.best.clone();
    let weights = Weights::new(fit.fitting, &centre.outputs, 1.0);
    let spacings = fit.sizes.at(fit.sampler.space(), &centre.x) * spacing;
    let survey = measure_jacobian(
        &mut fit.sampler,
        &centre,
        weights.roots.clone(),
        spacings,
        &mut fit.sizes,
    );
    let FreshJacobian { jacobian, spacings, kink } = match survey.await {
        Ok(survey) => survey,
        Err(flaw) => {
            let finding = match flaw {
                _ if fit.sampler.best.f < centre.f => FitFinding::Lower,
                Flaw::Failures => {
                    FitFinding::Doubt(Reason::Failures { count: fit.sampler.oracle.failures })
                }
                Flaw::Jump(height) => FitFinding::End(Reason::Jump { height, limit: 0.0 }),
            };
            return Check { slight: 1e-6 * centre.f, centre, jacobian: None, finding };
        }
    };
    let margin = fit.margin(centre.f);
    let stakes = Stakes::new(fit.fitting, &centre, &weights.slopes, &jacobian, margin);
    let sizes = fit.sizes.at(fit.sampler.space(), &centre.x);
    let mut inspection = Inspection { centre, weights, jacobian, stakes, sizes, spacings, kink };
    let finding = inspection.judge(fit).await;

    let Inspection { centre, weights, jacobian, stakes, .. } = inspection;
    let words = match &finding {
        FitFinding::End(reason) | FitFinding::Doubt(reason) => reason.to_string(),
        FitFinding::Lower => "a lower point".into(),
    };
    let gradient = 2.0 * jacobian.matrix.tr_mul(&weights.slopes);
    fit.sampler.oracle.summarise_check(&centre.iterate(), &gradient, words);
    fit.sampler.oracle.amend_noise(stakes.noise);
    if !matches!(finding, FitFinding::Lower) && stakes.noise > tuning::FIT_LUCK * stakes.unit {
        fit.sampler.oracle.noise.is_random = is_random(fit, &centre, stakes.noise).await;
    }
    Check { centre, jacobian: Some(jacobian), finding, slight: stakes.slight() }
}

/// Whether the `noise` of f shows even in a replicate, as rounding would not.
async fn is_random(fit: &mut Fit<'_>, centre: &Sample, noise: f64) -> bool {
    // Residuals that are down to round-off differ too.
    if noise <= fit.sampler.oracle.first * tuning::LEAST_REPLICATE_NOISE.powi(2) {
        return false;
    }
    let beside = &centre.x + fit.sampler.space().float_grain(&centre.x);
    let sample = fit.sampler.at(&[beside]).await.pop().flatten();
    sample.is_some_and(|sample| (sample.f - centre.f).abs() > 1e-3 * noise)
}

struct Inspection {
    centre: Sample,
    weights: Weights,
    jacobian: Jacobian,
    stakes: Stakes,
    sizes: Vector,
    spacings: Vector,
    kink: Option<(usize, f64)>,
}

/// A step of a quadratic model.
struct Step {
    offset: Vector,
    gain: f64,
}

impl Inspection {
    async fn judge(&mut self, fit: &mut Fit<'_>) -> FitFinding {
        let is_zero =
            self.centre.f <= (tuning::FIT_RESOLVED * self.jacobian.noise_length()).powi(2);
        let mut success = is_zero.then(|| Reason::SmallGain {
            gain: self.centre.f,
            limit: (tuning::FIT_RESOLVED * self.jacobian.noise_length()).powi(2),
        });
        if !is_zero {
            match self.plain_step(fit).await {
                Some(FitFinding::End(reason)) => success = Some(reason),
                Some(finding) => return finding,
                None => {}
            }
        }
        resolve_faint(&mut fit.sampler, &self.centre, &mut self.jacobian, &fit.sizes).await;
        self.stakes = Stakes::new(
            fit.fitting,
            &self.centre,
            &self.weights.slopes,
            &self.jacobian,
            self.stakes.margin,
        );
        let finding = match success {
            Some(reason) => FitFinding::End(reason),
            None => self.second_order(fit).await,
        };
        match finding {
            FitFinding::End(_) if !self.is_sharp(fit) => {
                let sigma =
                    self.jacobian.noise_length() / (self.centre.outputs.len() as f64).sqrt();
                FitFinding::Doubt(Reason::NoisyOutputs { sigma })
            }
            finding => finding,
        }
    }

    /// Tries the Gauss-Newton step if it predicts much, which spares the rest of the check.
    async fn plain_step(&self, fit: &mut Fit<'_>) -> Option<FitFinding> {
        let (centre, model) = (&self.centre, self.model(&Matrix::zeros(0, self.sizes.len())));
        let region = self.region(fit, tuning::FIT_WEAK);
        let step = self.step(&model, &region);
        if step.gain <= (tuning::FIT_PLAIN_GAIN * self.stakes.unit).max(self.stakes.slight()) {
            return None;
        }
        let lowest = self.search(fit, &model, &region, 2).await?;
        let oracle = &fit.sampler.oracle;
        let is_spent = fit.is_small(&centre.x, &step.offset)
            && step.gain <= oracle.tolerance.powi(2) * oracle.first
            && (tuning::FIT_FAST..0.5).contains(&(lowest / centre.f));
        if is_spent {
            let share = fit.strict_share(&centre.x, &step.offset);
            return Some(FitFinding::End(Reason::SmallStep { share, limit: oracle.tolerance }));
        }
        (centre.f - lowest > self.stakes.slight()).then_some(FitFinding::Lower)
    }

    async fn second_order(&self, fit: &mut Fit<'_>) -> FitFinding {
        let Self { centre, jacobian, stakes, weights, .. } = self;
        let failures =
            |fit: &Fit| FitFinding::Doubt(Reason::Failures { count: fit.sampler.oracle.failures });
        let Some(Curvature { rows, doubtful }) =
            measure_curvature(fit, centre, jacobian, &weights.slopes, *stakes).await
        else {
            return failures(fit);
        };
        let (model, mut region) = (self.model(&rows), self.region(fit, 1e30));
        for i in jacobian.held() {
            (region.lower[i], region.upper[i]) = (0.0, 0.0);
        }
        let step = self.step(&model, &region);
        let mut has_failed = false;
        if step.gain > stakes.worth_a_trial() {
            let tries = if step.gain > stakes.slight() { 4 } else { 1 };
            has_failed = self.search(fit, &model, &region.with_radius(1.0), tries).await.is_none();
        }
        if centre.f - fit.sampler.best.f > stakes.slight() {
            return FitFinding::Lower;
        }

        let mut one_way = self.off_bounds(fit);
        let share = step.offset.component_div(&self.sizes).amax();
        let mut both_ways = with_mixtures(fit, doubtful);
        if share > tuning::FIT_NEARBY && step.gain > stakes.significant().max(stakes.margin) {
            one_way.push(&step.offset / share.max(1.0));
        }
        both_ways.iter_mut().for_each(|offset| *offset *= 3.0);
        let plateau = poll(fit, centre, &both_ways, &one_way, *stakes).await;
        if self.has_moved(fit) {
            fit.sizes.raise(fit.sampler.space(), &(&fit.sampler.best.x - &centre.x));
            return FitFinding::Lower;
        }

        let (gain, limit) = (step.gain, stakes.slight());
        if gain > tuning::FIT_UNKEPT * limit && has_failed {
            failures(fit)
        } else if let Some((_, by)) = self.kink.filter(|_| gain > limit) {
            FitFinding::Doubt(Reason::Kink {
                symptom: "the slope of the residuals broke",
                by,
                limit: tuning::FIT_BENT,
            })
        } else if gain > tuning::FIT_UNKEPT * limit {
            FitFinding::Doubt(Reason::UnkeptPrediction { gain, limit })
        } else if let Some(i) = plateau.or_else(|| self.stranded(fit)) {
            let along = fit.sampler.space().identify(i).1;
            FitFinding::Doubt(Reason::Plateau { along, limit: stakes.negligible() })
        } else if jacobian.matrix.amax() == 0.0 {
            FitFinding::Doubt(Reason::Plateau {
                along: "every variable".into(),
                limit: stakes.negligible(),
            })
        } else if stakes.margin > (Stakes { margin: 0.0, ..*stakes }).slight() {
            FitFinding::End(Reason::Good { left: gain, limit: fit.sampler.oracle.margin(centre.f) })
        } else if gain <= tuning::FIT_LAST_STEP.powi(2) * stakes.unit {
            FitFinding::End(Reason::Fitted {
                errors: (gain / stakes.unit).sqrt(),
                limit: tuning::FIT_LAST_STEP,
            })
        } else {
            FitFinding::End(Reason::SmallGain { gain: gain.min(limit), limit })
        }
    }

    /// Whether the best point is now one for which this Jacobian does not speak.
    fn has_moved(&self, fit: &Fit) -> bool {
        let (best, stakes) = (&fit.sampler.best, self.stakes);
        let gain = self.centre.f - best.f;
        let share = (&best.x - &self.centre.x).component_div(&self.sizes).amax();
        gain > stakes.slight()
            || gain > stakes.significant().max(stakes.margin) && share > tuning::FIT_NEARBY
    }

    /// The Gauss-Newton model in units of the sizes, with further `rows`.
    fn model(&self, rows: &Matrix) -> Quadratic {
        let (n, units) = (self.sizes.len(), Matrix::from_diagonal(&self.sizes));
        let (a, b) = self.weights.reduce(&self.jacobian.matrix * &units);
        let mut a = a.resize_vertically(n + rows.nrows(), 0.0);
        a.rows_range_mut(n..).copy_from(&(rows * units));
        Quadratic::Squares { b: b.resize_vertically(a.nrows(), 0.0), a }
    }

    fn region(&self, fit: &Fit, radius: f64) -> TrustRegion {
        TrustRegion::around(fit.sampler.space(), &self.centre.x, &self.sizes, radius)
    }

    fn step(&self, model: &Quadratic, region: &TrustRegion) -> Step {
        let step = region.minimise(model, &Vector::zeros(self.sizes.len()));
        Step { gain: (-model.at(&step)).max(0.0), offset: step.component_mul(&self.sizes) }
    }

    /// Tries `model`'s step, and shorter ones until one gains. Returns the least f among them, or
    /// `None` if all failed.
    async fn search(
        &self,
        fit: &mut Fit<'_>,
        model: &Quadratic,
        region: &TrustRegion,
        tries: usize,
    ) -> Option<f64> {
        let (mut region, mut places) = (region.clone(), Vec::new());
        for _ in 0..tries {
            let step = region.minimise(model, &Vector::zeros(self.sizes.len()));
            places.push(TrustRegion::place(
                fit.sampler.space(),
                &self.centre.x,
                &self.sizes,
                &step,
            ));
            region.radius = (step.norm() / 5.0).max(1e-100);
        }
        let mut lowest: Option<f64> = None;
        for round in places.chunks(fit.sampler.oracle.width.0) {
            if let Some((_, sample)) = lowest_of(&fit.sampler.at(round).await) {
                lowest = Some(lowest.map_or(sample.f, |f| f.min(sample.f)));
            }
            if lowest.is_some_and(|f| f < self.centre.f - self.stakes.significant()) {
                break;
            }
        }
        lowest
    }

    /// For each variable that is not clearly pressed against its bound, the way off it along which
    /// the free variables make up for as much as they can.
    fn off_bounds(&self, fit: &Fit) -> Vec<Vector> {
        let Self { centre, jacobian, stakes, sizes, weights, .. } = self;
        let gradient = 2.0 * jacobian.matrix.tr_mul(&weights.slopes);
        let way_off = |(i, offset, response): (usize, Vector, f64)| {
            let unit = fit.sampler.space().roomier_side(i, centre.x[i])
                / offset.component_div(sizes).amax();
            let rise = gradient.dot(&offset) * unit * tuning::FIT_LEAST_SPACING;
            let stride = ((10.0 * stakes.negligible()).sqrt() / (response * unit.abs())).min(0.1);
            (rise <= 3.0 * stakes.significant()).then(|| offset * (unit * stride))
        };
        jacobian.compensated().into_iter().filter_map(way_off).collect()
    }

    /// A variable that has come a long way, and has lost its effect on the residuals there.
    fn stranded(&self, fit: &Fit) -> Option<usize> {
        let (jacobian, start) = (&self.jacobian, fit.sampler.space().start());
        jacobian.free.iter().copied().find(|&i| {
            fit.had_effect[i]
                && jacobian.response(i) * self.sizes[i] <= jacobian.noise_length()
                && (self.centre.x[i] - start[i]).abs() > 0.5 * self.sizes[i]
        })
    }

    /// Whether the noise leaves the point certain: to a part of its standard errors, or of its size.
    fn is_sharp(&self, fit: &Fit) -> bool {
        let Self { centre, jacobian, stakes, .. } = self;
        let (space, noise) = (fit.sampler.space(), jacobian.noise_length());
        let sizes = self.sizes.zip_map(&centre.x, |size, x| size.min(x.abs().max(1.0)));
        // A slope that holds only between very short probes pins nothing down.
        let sizes = sizes.inf(&(&self.spacings / tuning::FIT_LEAST_SPACING));
        let response = space.map(|i| jacobian.response(i) * sizes[i]).max();
        let blur = stakes.significant().sqrt().max(noise);
        let is_certain =
            |axis: Vector| blur * axis.component_div(&sizes).amax() <= tuning::FIT_SHARP;
        let whitened = jacobian.whitened();
        stakes.noise
            <= (tuning::FIT_TOLERABLE_NOISE * stakes.unit).max(stakes.margin / tuning::SIGNIFICANCE)
            || noise <= tuning::FIT_PRECISE * response
            || centre.f == 0.0
            || whitened.ncols() == jacobian.free.len().min(centre.outputs.len())
                && whitened.column_iter().map(Vector::from).all(is_certain)
    }
}

/// Where several directions are flat, f may fall only along a mixture of them, as a product does.
fn with_mixtures(fit: &mut Fit, mut directions: Vec<Vector>) -> Vec<Vector> {
    if directions.len() > 1 {
        let all = Matrix::from_columns(&directions);
        directions.truncate(tuning::FIT_WHOLE_CURVATURE);
        directions.extend(
            (0..tuning::FIT_POLL_MIXTURES)
                .map(|_| &all * fit.sampler.oracle.random_vector(all.ncols())),
        );
    }
    directions
}
