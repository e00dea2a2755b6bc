//! Measures a Jacobian afresh: along the axes, at spacings that the differences themselves correct,
//! and again along the directions that this leaves faint.

use super::jacobian::{Jacobian, Parabolas, Signal};
use crate::{
    Matrix, Vector,
    search::sampler::{Sample, Sampler},
    space::sizes::Sizes,
    tuning,
};

/// The multiples of a ray's offset that are tried in turn, until two have a value.
const MULTIPLES: [f64; 8] = [1.0, -1.0, 0.5, -0.5, 0.75, -0.75, 0.1, 0.05];
/// The lengths of the nudges that show the noise, as shares of the probes.
const NUDGES: [f64; 4] = [1e-4, 3e-3, 0.1, 0.7];

/// Why there is no Jacobian.
pub enum Flaw {
    /// Along some variable, every probe fails.
    Failures,
    /// The centre's f lies this far below that of points which only round-off tells from it.
    Jump(f64),
}

pub struct FreshJacobian {
    pub jacobian: Jacobian,
    /// The length of the probes along each axis, in the end.
    pub spacings: Vector,
    /// A variable along which the slope breaks however short the probes, with second over first difference.
    pub kink: Option<(usize, f64)>,
}

/// `offset` or its opposite, cut so that it stays inside the bounds.
pub fn feasible(sampler: &Sampler, x: &Vector, offset: &Vector) -> Vector {
    let [ahead, behind] =
        [1.0, -1.0].map(|sign| sampler.space().reach(x, &(offset * sign)).min(1.0));
    offset * if ahead >= behind { ahead } else { -behind }
}

/// The ray along each of the feasible `offsets`: central where there is room. With a `known`
/// Jacobian, what the variables' rounding moves sideways is taken out.
pub async fn measure_rays(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    offsets: &[Vector],
    known: Option<&Matrix>,
) -> Vec<Option<Parabolas>> {
    let multiples_of = |offset: &Vector| {
        let behind = sampler.space().reach(&centre.x, &-offset);
        MULTIPLES.into_iter().filter(move |&t| t > 0.0 || behind >= 1.0)
    };
    let mut untried: Vec<_> = offsets.iter().map(multiples_of).collect();
    let mut found: Vec<Vec<(f64, Vector)>> = vec![Vec::new(); offsets.len()];
    loop {
        let mut asked = Vec::new();
        for (k, multiples) in untried.iter_mut().enumerate() {
            asked.extend(
                multiples.take(2 - found[k].len()).map(|t| (k, &centre.x + &offsets[k] * t)),
            );
        }
        if asked.is_empty() {
            break;
        }
        let (owners, places): (Vec<usize>, Vec<Vector>) = asked.into_iter().unzip();
        for (k, sample) in owners.into_iter().zip(sampler.at(&places).await) {
            let Some(sample) = sample else { continue };
            let (moved, mut change) = (&sample.x - &centre.x, sample.change_from(centre));
            let sizes = sampler.space().sizes(&centre.x);
            let lead = offsets[k].component_div(&sizes).iamax();
            let t = moved[lead] / offsets[k][lead];
            if let Some(known) = known {
                change -= known * (moved - &offsets[k] * t);
            }
            if t.is_normal() && found[k].iter().all(|&(other, _)| other != t) {
                found[k].push((t, change));
            }
        }
    }
    let ray = |(pair, offset): (Vec<_>, &Vector)| {
        Some(Parabolas::through(offset.clone(), &pair.try_into().ok()?))
    };
    found.into_iter().zip(offsets).map(ray).collect()
}

/// A probe of this length along each axis, as far as the bounds and the variables' digits allow.
pub fn axis_probes(sampler: &Sampler, x: &Vector, spacings: &Vector) -> Vec<Vector> {
    let grain = sampler.space().grain(x);
    let along = |i: usize| {
        let offset = sampler.space().map(|j| if j == i { spacings[i].max(grain[i]) } else { 0.0 });
        feasible(sampler, x, &offset)
    };
    (0..x.len()).map(along).collect()
}

/// The Jacobian at `centre`, from these first `spacings`. `sizes` learns how soon the outputs bend.
pub async fn measure_jacobian(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    importance: Vector,
    mut spacings: Vector,
    sizes: &mut Sizes,
) -> Result<FreshJacobian, Flaw> {
    let (x, n) = (&centre.x, centre.x.len());
    let widest = sizes.unbent(sampler.space(), x) * tuning::FIT_WIDEST_SPACING;
    let mixtures = (tuning::FIT_NOISE_SAMPLES.div_ceil(centre.outputs.len())).min(3);
    let mixtures: Vec<Vector> = (0..mixtures).map(|_| mixture(sampler, n)).collect();
    let mut rays: Vec<Parabolas> = Vec::new();
    // A spacing only ever grows or only ever shrinks, so that none can swing for ever.
    let mut trends = vec![0.0; n];
    let mut due: Vec<usize> = (0..n).collect();
    let mut noise = Vector::zeros(0);
    for _ in 0..tuning::FIT_SPACING_PASSES {
        let probes = axis_probes(sampler, x, &spacings);
        let spare = sampler.oracle.width.spare_slots(2 * due.len() + mixtures.len());
        let ahead = NUDGES.iter().flat_map(|&share| nudges(x, &probes, &mixtures, share));
        sampler.send_ahead(&ahead.take(mixtures.len() + spare).collect::<Vec<_>>());
        let offsets: Vec<Vector> = due.iter().map(|&i| probes[i].clone()).collect();
        for (&i, ray) in due.iter().zip(measure_rays(sampler, centre, &offsets, None).await) {
            match (rays.get_mut(i), ray) {
                (None, ray) => rays.push(ray.ok_or(Flaw::Failures)?),
                (Some(old), Some(ray))
                    if trends[i] < 0.0 || !Signal::of(&ray, &importance, &noise).is_bent() =>
                {
                    *old = ray;
                }
                (Some(old), _) => (spacings[i], trends[i]) = (old.offset[i].abs(), f64::NAN),
            }
        }
        noise = measure_noise(sampler, centre, &rays, &mixtures).await?;

        let grain = sampler.space().grain(x);
        due.clear();
        for (i, ray) in rays.iter().enumerate() {
            let (now, stretch) =
                (ray.offset[i].abs(), Signal::of(ray, &importance, &noise).stretch());
            let next = (now * stretch).min(widest[i]).max(grain[i]);
            let trend = (stretch - 1.0).signum();
            if (next / now).ln() * trend > 1.0 && stretch != 1.0 && trends[i] * trend >= 0.0 {
                (spacings[i], trends[i]) = (next, trend);
                due.push(i);
            }
        }
        if due.is_empty() {
            break;
        }
    }

    let signals: Vec<Signal> =
        rays.iter().map(|ray| Signal::of(ray, &importance, &noise)).collect();
    let bend_of = |i: usize| {
        let Signal { first, second, .. } = signals[i];
        let length = rays[i].offset[i].abs() * (first / second).max(1.0);
        if signals[i].is_curved() { length } else { f64::INFINITY }
    };
    sizes.bends = sampler.space().map(bend_of);
    let reaches = sizes.unbent(sampler.space(), x).inf(&sizes.bends);
    let errors: Vec<f64> =
        (0..n).map(|i| signals[i].error(rays[i].offset[i].abs() / reaches[i])).collect();
    let is_kink = |&i: &usize| {
        let Signal { second, noise, .. } = signals[i];
        signals[i].is_bent() && second > tuning::FIT_CLEAR * noise
    };
    let kink = (0..n).find(is_kink).map(|i| (i, signals[i].second / signals[i].first));
    let free = (0..n).filter(|&i| sampler.space().margin(i, x[i]) > 0.0).collect();
    let jacobian = Jacobian::new(&rays, &errors, noise, importance, free).ok_or(Flaw::Failures)?;
    let spacings = sampler.space().map(|i| rays[i].offset[i].abs());
    Ok(FreshJacobian { jacobian, spacings, kink })
}

/// Measures the directions in which `jacobian` is faint over longer and longer rays, while that
/// makes them clearer.
pub async fn resolve_faint(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    jacobian: &mut Jacobian,
    sizes: &Sizes,
) {
    let x = &centre.x;
    let (unbent, noise) = (sizes.unbent(sampler.space(), x), jacobian.noise_length());
    let reaches = unbent.inf(&sizes.bends);
    let responses = sampler.space().map(|i| jacobian.response(i));
    // With fewer outputs than variables, so many directions are null for certain.
    let null = jacobian.free.len().saturating_sub(centre.outputs.len());
    for _ in 0..tuning::FIT_SPACING_PASSES {
        let mut faint = Vec::new();
        for k in null..jacobian.weaker_than(tuning::FIT_CLEAR) {
            let direction: Vector = jacobian.frame.column(k).into();
            let share = direction.component_div(&unbent).amax();
            let has_effect = direction.abs().dot(&responses) > tuning::FIT_RESOLVED * noise;
            let longest =
                if has_effect { tuning::FIT_LONGEST_RAY } else { tuning::FIT_WIDEST_SPACING };
            let bent = tuning::FIT_BENT / direction.component_div(&sizes.bends).amax();
            let stretch = tuning::FIT_WIDENING.min(longest / share).min(bent);
            let offset = feasible(sampler, x, &(&direction * stretch));
            if offset.amax() > 3.0 * direction.amax() {
                faint.push((k, offset));
            }
        }
        let (indices, offsets): (Vec<usize>, Vec<Vector>) = faint.into_iter().unzip();
        let rays = measure_rays(sampler, centre, &offsets, Some(&jacobian.matrix)).await;
        let clearer = |(k, ray): (usize, Option<Parabolas>)| {
            let ray = ray?;
            let signal = Signal::of(&ray, &jacobian.importance, &jacobian.noise);
            let round_off = 4.0 * f64::EPSILON * ray.offset.abs().dot(&responses);
            let error = signal.error(ray.offset.component_div(&reaches).amax()).max(round_off);
            let stretch = ray.offset.amax() / jacobian.frame.column(k).amax();
            (stretch * noise > 2.0 * error).then_some((k, ray, error))
        };
        let rays: Vec<_> = indices.into_iter().zip(rays).filter_map(clearer).collect();
        if rays.is_empty() || jacobian.revise(&rays).is_none() {
            break;
        }
    }
}

/// A weight from ½ to 1 for each probe.
fn mixture(sampler: &mut Sampler, n: usize) -> Vector {
    sampler.oracle.random_vector(n).map(|z| 0.75 + z / 48f64.sqrt())
}

fn nudges(x: &Vector, probes: &[Vector], mixtures: &[Vector], share: f64) -> Vec<Vector> {
    let nudged = |weights: &Vector| {
        Vector::from_fn(x.len(), |i, _| x[i] + share * weights[i] * probes[i][i])
    };
    mixtures.iter().map(nudged).collect()
}

/// The standard deviation of each output, from how far it is off the `rays` well inside them.
async fn measure_noise(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    rays: &[Parabolas],
    mixtures: &[Vector],
) -> Result<Vector, Flaw> {
    let grain = sampler.space().float_grain(&centre.x) / tuning::FLOAT_STEPS;
    let outputs = Vector::from_column_slice(&centre.outputs).abs();
    let mut round_off = &outputs * f64::EPSILON;
    for (i, ray) in rays.iter().enumerate() {
        round_off.axpy(grain[i] / ray.offset[i].abs(), &ray.first.abs(), 1.0);
    }
    let largest =
        rays.iter().map(|ray| ray.first.norm().max(ray.second.norm())).fold(0.0, f64::max);

    let (mut noise, mut is_clear) = scatter(sampler, centre, rays, mixtures, NUDGES[0]).await;
    if is_clear && noise.norm() > 0.01 * largest {
        noise = confirm_noise(sampler, centre, noise).await?;
    } else if is_clear {
        // A nudge that moves the outputs far shows the coarser digits out there, not those here.
        let least = (1e-4 * outputs.norm()).max(round_off.norm());
        let mut share = NUDGES[0];
        while noise.norm() > least && share * largest > 10.0 * tuning::FIT_CLEAR * noise.norm() {
            share = tuning::FIT_CLEAR * noise.norm() / largest;
            match scatter(sampler, centre, rays, mixtures, share).await {
                (nearer, true) => noise = nearer,
                _ => break,
            }
        }
    }
    // A nudge grows until it moves the last printed digits.
    for &share in &NUDGES[1..] {
        if !is_clear {
            (noise, is_clear) = scatter(sampler, centre, rays, mixtures, share).await;
        }
    }
    Ok(noise.sup(&round_off).add_scalar(1e-150))
}

/// The scatter of each output at nudges of this `share` of the rays, and whether most outputs moved.
async fn scatter(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    rays: &[Parabolas],
    mixtures: &[Vector],
    share: f64,
) -> (Vector, bool) {
    let (x, m) = (&centre.x, centre.outputs.len());
    let probes: Vec<Vector> = rays.iter().map(|ray| ray.offset.clone()).collect();
    let responding: Vec<usize> =
        (0..m).filter(|&j| rays.iter().any(|ray| ray.first[j] != 0.0)).collect();
    let samples = sampler.at(&nudges(x, &probes, mixtures, share)).await;
    let samples: Vec<Sample> = samples.into_iter().flatten().collect();
    let (mut noise, mut ties) = (Vector::zeros(m), 0);
    for sample in &samples {
        let mut surprise = sample.change_from(centre);
        ties += responding.iter().filter(|&&j| surprise[j] == 0.0).count();
        for (i, ray) in rays.iter().enumerate() {
            let t = (sample.x[i] - x[i]) / ray.offset[i];
            surprise.axpy(-t, &ray.first, 1.0);
            surprise.axpy(-t * t / 2.0, &ray.second, 1.0);
        }
        let count = 2.0 * samples.len() as f64;
        noise.zip_apply(&surprise, |sum, error| *sum = sum.hypot(error / count.sqrt()));
    }
    (noise, !samples.is_empty() && 3 * ties <= samples.len() * responding.len())
}

/// What looks like heavy noise may be a scale that is wrong by many decades, or a centre that is no
/// true value. Two replicates tell them apart.
async fn confirm_noise(
    sampler: &mut Sampler<'_>,
    centre: &Sample,
    noise: Vector,
) -> Result<Vector, Flaw> {
    let (x, grain) = (&centre.x, sampler.space().float_grain(&centre.x));
    let inward = sampler.space().map(|i| grain[i] * sampler.space().roomier_side(i, x[i]));
    let [Some(a), Some(b)] = &sampler.at(&[x + &inward, x + 2.0 * &inward]).await[..] else {
        return Ok(noise);
    };
    let (scatter, gap) = (b.change_from(a).abs() / 2f64.sqrt(), a.change_from(centre).norm());
    if gap > 0.1 * noise.norm() && gap > tuning::FIT_CLEAR * scatter.norm() {
        return Err(Flaw::Jump(a.f - centre.f));
    }
    Ok(if scatter.norm() < 0.01 * noise.norm() { scatter } else { noise })
}
