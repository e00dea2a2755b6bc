//! What the check of a fit by cases gets: a fresh Jacobian of each, from probes that are a small share of a
//! standard error long, one more point for the noise, and one for the curvature.

use std::f64::consts::SQRT_2;

use super::{models::Models, steps::Steps};
use crate::{
    Matrix, Vector,
    check::by_case::Soundings,
    differences::{REAL_CHANGE, WEAK, samples_around},
    linalg::dense,
    model::{LEAST_WEIGHT, Surrogate, Weights},
    search::{Oracle, RETRIES, Sample},
    space::{FIRST_CHECK_SHARE, NEARBY},
};

/// The probe of the noise is this share of the others' length, so that curvature hardly shows in it.
const WITNESS: f64 = 0.1;
/// The least share of its way that a last step is taken to leave.
const LEAST_LEFT: f64 = 0.02;
/// The probe of the curvature is so many standard errors long.
const RAY: f64 = 0.5;

/// What the probes at one point have shown.
pub struct Tangents<'a> {
    /// A plane for each case.
    pub planes: Models<'a>,
    pub soundings: Soundings,

    /// The points around the centre.
    pub probes: Vec<Sample>,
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
        let modest = models.sizes.inf(&oracle.space.modest_sizes(&x));
        let (colours, floors) =
            (ways.len(), (modest * FIRST_CHECK_SHARE).sup(&(oracle.space.grain(&x) * 10.0)));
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
            let signed = ways.iter().map(|way| way * dense::sign(&mut oracle.rng));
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
        let (loosest, variance) = loosest(&planes, gains.unit);
        let soundings = Soundings {
            gains,
            reach,
            slopes: n * colours,
            bend,
            loosest,
            is_loose: variance > 0.5,
        };
        Some(Tangents {
            planes,
            soundings,
            probes: [probes, std::slice::from_ref(witness)].concat(),
        })
    }

    /// Takes the `step` of the planes, and corrects it by them for as long as that pays. It gives about
    /// how much is then left to gain.
    pub async fn finish(
        &mut self,
        oracle: &mut Oracle,
        evidence: &Tangents<'a>,
        step: Vector,
    ) -> f64 {
        let (planes, Soundings { gains, bend, .. }) = (&evidence.planes, evidence.soundings);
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
            let amiss = (planes.centre.f - trial.f + promise - gain).abs() - gains.significant();
            let wrong = (amiss / gain).max(bend);
            let unseen = gain * (REAL_CHANGE * wrong).clamp(LEAST_LEFT, 1.0).powi(2);
            left = (promise.sqrt() + unseen.sqrt()).powi(2);
            if left <= gains.slight()
                || promise < (unseen / 2.0).min(gain / 10.0)
                || promise > before / 2.0
            {
                break;
            }
            place = moved.place(oracle, &correction);
        }
        self.adapt((planes.centre.f - self.centre.f) / gain, length);
        // Standard errors come from the planes, so those must hold at the result.
        if gain > gains.unit * (step.len() as f64 / 30.0).max(1.0) { gain } else { left }
    }
}

/// The variable whose variance is largest in the sizes, and that variance.
fn loosest(planes: &Models, unit: f64) -> (usize, f64) {
    let zero = &planes.sizes * 0.0;
    let normal = planes.normal_at(&zero, LEAST_WEIGHT);
    let root = normal.hessian.root(&planes.held(&zero, &normal.gradient, &zero.add_scalar(unit)));
    root.map_or((0, 1.0), |root| (root.variances() * unit).argmax())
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
