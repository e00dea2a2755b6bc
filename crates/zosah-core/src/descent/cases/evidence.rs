//! The check of a fit by cases: a fresh Jacobian of each, from probes that are a small share of a
//! standard error long, one more point for the noise, and one for the curvature.

use std::f64::consts::SQRT_2;

use rand::RngExt;

use super::{models::Models, steps::Steps};
use crate::{
    Matrix, Reason, Vector,
    check::{Gains, LAST_ERRORS, NEARBY, gauss_newton::TOLERABLE_NOISE},
    differences::{REAL_CHANGE, RETRIES, WEAK, samples_around},
    linalg::dense,
    model::{Surrogate, Weights},
    search::{Oracle, Sample},
};

/// The first probes are so many standard errors long, all together.
pub const FIRST_REACH: f64 = 0.3;
/// The probe of the noise is this share of their length, so that curvature hardly shows in it.
const WITNESS: f64 = 0.1;
/// The least share of its way that a last step is taken to leave.
const LEAST_LEFT: f64 = 0.02;
/// The probe of the curvature is so many standard errors long.
const RAY: f64 = 0.5;
/// The most curvature that Gauss-Newton may leave out, as a share of its own.
const MOST_BEND: f64 = 0.5;
/// A robust loss has at least this share of ρ′ for its curvature.
pub const LEAST_WEIGHT: f64 = 0.1;

pub enum Judgement {
    Minimum(Reason),
    /// About so much was `left` to gain, which is too much.
    UnderWay {
        left: f64,
    },
    /// These tests cannot settle it.
    Doubt(Reason),
}

/// What the probes at one point have shown.
pub struct Tangents<'a> {
    /// A plane for each case.
    pub planes: Models<'a>,
    pub gains: Gains,
    /// The length of its probes all together, in standard errors.
    reach: f64,
    /// The curvature that Gauss-Newton leaves out, as a share of its own.
    bend: f64,
}

impl<'a> Steps<'a> {
    /// Probes the end of the `models`' `step`, so many standard errors far. `None` if points fail.
    pub async fn probe(
        &mut self,
        oracle: &mut Oracle,
        models: &Models<'a>,
        step: &Vector,
        reach: f64,
    ) -> Option<Tangents<'a>> {
        let (structure, n, x) = (self.structure, step.len(), models.place(oracle, step));
        let unit = self.gains(oracle).unit;
        let ways = directions(oracle, models, step, unit)?;
        let (colours, floors) =
            (ways.len(), (&models.sizes * 1e-7).sup(&(oracle.space.grain(&x) * 10.0)));
        let mut times = vec![reach / (n as f64).sqrt(); colours];
        for i in 0..n {
            let colour = structure.partition.colour(i);
            times[colour] = times[colour].max(floors[i] / ways[colour][i].abs());
        }
        let within = |offset: Vector, share: f64| {
            &offset * (share / offset.component_div(&models.sizes).amax()).min(1.0)
        };
        let mut offsets =
            Vec::from_iter(ways.iter().zip(&times).map(|(way, &t)| within(way * t, NEARBY)));
        let mut mixed = |ways: &[Vector]| {
            let signed = ways.iter().map(|way| way * if oracle.rng.random() { 1.0 } else { -1.0 });
            signed.sum::<Vector>() / (colours as f64).sqrt()
        };
        let witness = mixed(&offsets) * WITNESS;
        let ray = within(mixed(&ways) * RAY, WEAK / 3.0);
        offsets.extend([witness, ray]);
        let Some(samples) = samples_around(oracle, &x, &offsets, offsets.len()).await else {
            self.adapt(f64::NEG_INFINITY, models.length(step));
            return None;
        };
        self.take(&samples, true);
        let samples: Vec<Sample> = samples.into_iter().collect::<Option<_>>()?;
        let [centre, probes @ .., witness, ray] = &samples[..] else { return None };

        let offset = |sample: &Sample| (&sample.x - &centre.x).component_div(&models.sizes);
        let (moves, changes): (Vec<Vector>, Vec<Vector>) =
            probes.iter().map(|one| (offset(one), one.change_from(centre))).unzip();
        let (moves, changes) = (Matrix::from_columns(&moves), Matrix::from_columns(&changes));
        let plane = |(seen, terms): (&Vec<usize>, &std::ops::Range<usize>)| {
            let jacobian =
                slopes(moves.select_rows(seen), changes.rows_range(terms.clone()).into())?;
            Some(Surrogate::plane(
                Vector::from_column_slice(&centre.outputs[terms.clone()]),
                jacobian,
            ))
        };
        let planes =
            structure.seen.iter().zip(&structure.terms).map(plane).collect::<Option<_>>()?;
        let planes = Models::new(oracle, structure, centre.clone(), models.sizes.clone(), planes);

        self.noise = planes.miss(witness).abs() / SQRT_2;

        // What the planes miss of the ray, as it counts in f for each case, beside the rise that they see.
        let (gains, weights) =
            (self.gains(oracle), Weights::new(&planes.fitting, &centre.outputs, LEAST_WEIGHT));
        let miss = planes.miss(ray);
        let rise = (ray.change_from(centre) - &miss).component_mul(&weights.roots).norm_squared();
        let missed = miss.component_mul(&weights.slopes) * 2.0;
        let each = Vector::from_iterator(
            structure.terms.len(),
            structure.terms.iter().map(|terms| missed.rows_range(terms.clone()).sum()),
        );
        let noisy = REAL_CHANGE * gains.noise * (rise / gains.unit).sqrt().max(reach) / reach;
        let bend = (each.sum().abs().max(each.norm()) - noisy).max(0.0) / rise;
        Some(Tangents { planes, gains, bend, reach })
    }

    /// What the `evidence` shows, once the step that it promises has been tried.
    pub async fn judge(&mut self, oracle: &mut Oracle, evidence: &Tangents<'a>) -> Judgement {
        let &Tangents { ref planes, gains, bend, reach } = evidence;
        let step = planes.lowest(self.radius.max(WEAK));
        let (gain, limit) = (planes.predicted_decrease(&step), gains.slight());
        let doubt = evidence.doubt_at(reach);
        // Residuals that no variable moves may be the zeros of a crash.
        let is_root = oracle.goal.fitting.chi_square(&planes.centre.outputs, planes.centre.f)
            < 2.0 * gain.max(limit);
        if is_root && step.amax() <= oracle.tolerance() && !evidence.loosest().1 {
            return Judgement::Minimum(Reason::SmallStep {
                share: step.amax(),
                limit: oracle.tolerance(),
            });
        }
        let left =
            if gain > limit { self.finish(oracle, evidence, step).await } else { gain.max(0.0) };
        let (errors, sigma) = ((left / gains.unit).sqrt(), gains.noise);
        if left > limit || doubt > limit || self.centre.f < planes.centre.f - 2.0 * gain - limit {
            Judgement::UnderWay { left: gain + doubt }
        } else if bend > MOST_BEND || bend.is_nan() {
            Judgement::Doubt(Reason::Unsmooth { by: bend, limit: MOST_BEND })
        } else if evidence.loosest().1 {
            Judgement::Doubt(Reason::Sloppy { left: gains.unit, limit })
        } else if limit == gains.margin {
            Judgement::Minimum(Reason::Good { left, limit: oracle.margin(self.centre.f) })
        } else if gains.significant() > TOLERABLE_NOISE * gains.unit {
            oracle.history.chosen = Some(self.centre.clone());
            Judgement::Minimum(Reason::Rough { left: left + doubt + 2.0 * sigma, sigma })
        } else if errors > LAST_ERRORS {
            Judgement::Minimum(Reason::SmallGain { gain: left, limit })
        } else {
            Judgement::Minimum(Reason::Fitted { errors, limit: LAST_ERRORS })
        }
    }

    /// Takes the `step` of the planes, and corrects it by them for as long as that pays. It gives about
    /// how much is then left to gain.
    async fn finish(&mut self, oracle: &mut Oracle, evidence: &Tangents<'a>, step: Vector) -> f64 {
        let (planes, limit) = (&evidence.planes, evidence.gains.slight());
        let (gain, length) = (planes.predicted_decrease(&step), planes.length(&step));
        let (mut place, mut promise, mut left) = (planes.place(oracle, &step), f64::INFINITY, gain);
        for _ in 0..=RETRIES {
            let samples = oracle.samples(&[place]).await;
            oracle.step += u64::from(self.take(&samples, false));
            let Some(trial) = &samples[0] else { break };
            let moved = planes.moved_to(oracle, trial);
            let correction = moved.lowest(length);
            let before = std::mem::replace(&mut promise, moved.predicted_decrease(&correction));
            // A step of Gauss-Newton leaves the share of its way that its Hessian is wrong by.
            let amiss =
                (planes.centre.f - trial.f + promise - gain).abs() - evidence.gains.significant();
            let wrong = (amiss / gain).max(evidence.bend);
            let unseen = gain * (REAL_CHANGE * wrong).clamp(LEAST_LEFT, 1.0).powi(2);
            left = (promise.sqrt() + unseen.sqrt()).powi(2);
            if left <= limit || promise < (unseen / 2.0).min(gain / 10.0) || promise > before / 2.0
            {
                break;
            }
            place = moved.place(oracle, &correction);
        }
        self.adapt((planes.centre.f - self.centre.f) / gain, length);
        // Standard errors come from the planes, so those must hold at the result.
        if gain > evidence.gains.unit * (step.len() as f64 / 30.0).max(1.0) { gain } else { left }
    }
}

impl Tangents<'_> {
    /// The gain that noise and curvature may hide from probes with this `reach`.
    fn doubt_at(&self, reach: f64) -> f64 {
        let (noise, curvature) = self.errors();
        (noise / reach).powi(2) + (curvature * reach).powi(2)
    }

    /// The reach at which that is least.
    pub fn best_reach(&self) -> f64 {
        let (noise, curvature) = self.errors();
        (noise / (curvature + 1e-100))
            .sqrt()
            .clamp(1e-3, FIRST_REACH.max(3.0 * noise / self.gains.slight().sqrt()))
    }

    /// The errors of the whitened gradient that noise and curvature cause, at a reach of 1.
    fn errors(&self) -> (f64, f64) {
        let (count, sigma) = (
            self.planes.sizes.len() * self.planes.structure.partition.colours(),
            self.gains.unit.sqrt(),
        );
        (self.gains.noise * (count as f64 / 2.0).sqrt() / sigma, self.bend * sigma / 2.0)
    }

    /// The variable whose standard error is largest for its size, and whether it exceeds that.
    pub fn loosest(&self) -> (usize, bool) {
        let (unit, zero) = (self.gains.unit, &self.planes.sizes * 0.0);
        let normal = self.planes.normal_at(&zero, LEAST_WEIGHT);
        let root =
            normal.hessian.root(&self.planes.held(&zero, &normal.gradient, &zero.add_scalar(unit)));
        let (loosest, variance) = root.map_or((0, 1.0), |root| (root.variances() * unit).argmax());
        (loosest, variance > 0.5)
    }
}

/// For each colour, an offset of one standard error at the end of `step`, but of one size at most.
/// The variables of the cases follow the shared ones, as they would in a fit.
fn directions(oracle: &Oracle, models: &Models, step: &Vector, unit: f64) -> Option<Vec<Vector>> {
    let (partition, x) = (&models.structure.partition, models.place(oracle, step));
    let is_on_bound = |i: usize| oracle.space.margin(i, x[i]) <= 0.0;
    let damping = oracle.space.map(|i| if is_on_bound(i) { f64::INFINITY } else { unit });
    let inward = oracle
        .space
        .map(|i| if is_on_bound(i) { NEARBY * oracle.space.roomier_side(i, x[i]) } else { 0.0 });
    let root = models.normal_at(step, LEAST_WEIGHT).hessian.root(&damping)?;
    let of = |colour| {
        let chosen = partition.spread(&dense::unit_vector(partition.colours(), colour));
        (root.times(&chosen) * unit.sqrt() + inward.component_mul(&chosen))
            .component_mul(&models.sizes)
    };
    Some((0..partition.colours()).map(of).collect())
}

/// The J with J·`moves` = `changes`, unless the moves leave a direction out.
fn slopes(moves: Matrix, changes: Matrix) -> Option<Matrix> {
    if moves.nrows() == 0 {
        return Some(Matrix::zeros(changes.nrows(), 0));
    }
    let (q, r) = moves.transpose().qr().unpack();
    let jacobian = r.solve_upper_triangular(&(changes * q).transpose())?.transpose();
    dense::is_finite(&jacobian).then_some(jacobian)
}
