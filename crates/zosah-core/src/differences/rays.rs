//! Measures a Jacobian afresh: along the axes, at spacings that the differences themselves correct,
//! and again along the directions that this leaves faint.

use super::{
    jacobian::{Jacobian, Parabolas, REAL_CHANGE, Signal, WEAK},
    noise::TABLE_POINTS,
    nudges::{NUDGES, mixture, noise_off_rays, nudges},
};
use crate::{
    Matrix, Vector,
    model::KEPT,
    noise::AIM,
    search::{Oracle, Sample},
    space::{LAST_STRIDE, MISJUDGED},
};

/// The multiples of a ray's offset that are tried in turn, until two have a value.
const MULTIPLES: [f64; 8] = [1.0, -1.0, 0.5, -0.5, 0.75, -0.75, 0.1, 0.05];
/// The least first spacing of a Jacobian, as a share of the sizes.
pub const LEAST_SPACING: f64 = 1e-3;
/// How often a spacing is corrected.
const SPACING_PASSES: usize = 8;

/// Why there is no Jacobian.
pub enum Flaw {
    /// Along this offset, every probe fails.
    Failures(Vector),
    /// Points that only round-off tells from the centre do not bear it out, so it was rejected.
    Outlier,
}

/// `offset` or its opposite, cut so that it stays inside the bounds.
pub fn feasible(oracle: &Oracle, x: &Vector, offset: &Vector) -> Vector {
    let [ahead, behind] = [1.0, -1.0].map(|sign| oracle.space.reach(x, &(offset * sign)).min(1.0));
    offset * if ahead >= behind { ahead } else { -behind }
}

/// The ray along each of the feasible `offsets`: central where there is room. With a `known`
/// Jacobian, what the variables' rounding moves sideways is taken out.
pub async fn measure_rays(
    oracle: &mut Oracle,
    centre: &Sample,
    offsets: &[Vector],
    known: Option<&Matrix>,
) -> Vec<Option<Parabolas>> {
    let multiples_of = |offset: &Vector| {
        let behind = oracle.space.reach(&centre.x, &-offset);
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
        for (k, sample) in owners.into_iter().zip(oracle.samples(&places).await) {
            let Some(sample) = sample else { continue };
            let (moved, mut change) = (&sample.x - &centre.x, sample.change_from(centre));
            let sizes = oracle.space.sizes(&centre.x);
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
fn axis_probes(oracle: &Oracle, x: &Vector, spacings: &Vector) -> Vec<Vector> {
    let grain = oracle.space.grain(x);
    let along = |i: usize| {
        let offset = oracle.space.map(|j| if j == i { spacings[i].max(grain[i]) } else { 0.0 });
        feasible(oracle, x, &offset)
    };
    (0..x.len()).map(along).collect()
}

/// The Jacobian at `centre`, from these first `spacings`.
pub async fn measure_jacobian(
    oracle: &mut Oracle,
    centre: &Sample,
    importance: Vector,
    mut spacings: Vector,
) -> Result<Jacobian, Flaw> {
    let (x, n) = (&centre.x, centre.x.len());
    let widest = oracle.space.reaches(x) * WEAK;
    let mixtures = (TABLE_POINTS.div_ceil(centre.outputs.len())).min(3);
    let mixtures: Vec<Vector> = (0..mixtures).map(|_| mixture(oracle, n)).collect();
    let mut rays: Vec<Parabolas> = Vec::new();
    // A spacing only ever grows or only ever shrinks, so that none can swing for ever.
    let mut trends = vec![0.0; n];
    let mut due: Vec<usize> = (0..n).collect();
    let mut noise = Vector::zeros(0);
    for _ in 0..SPACING_PASSES {
        let probes = axis_probes(oracle, x, &spacings);
        let ahead = NUDGES.iter().flat_map(|&share| nudges(x, &probes, &mixtures, share));
        oracle.send_ahead(
            ahead.map(|x| oracle.space.point(&oracle.space.settle(&x)).into()).collect(),
        );
        let offsets: Vec<Vector> = due.iter().map(|&i| probes[i].clone()).collect();
        for (&i, ray) in due.iter().zip(measure_rays(oracle, centre, &offsets, None).await) {
            match (rays.get_mut(i), ray) {
                (None, ray) => rays.push(ray.ok_or_else(|| Flaw::Failures(probes[i].clone()))?),
                (Some(old), Some(ray))
                    if trends[i] < 0.0 || !Signal::of(&ray, &importance, &noise).is_bent() =>
                {
                    *old = ray;
                }
                (Some(old), _) => (spacings[i], trends[i]) = (old.offset[i].abs(), f64::NAN),
            }
        }
        noise = noise_off_rays(oracle, centre, &rays, &mixtures).await?;

        let grain = oracle.space.grain(x);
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
    let bends = oracle.space.map(bend_of);
    let reaches = oracle.space.reaches(x).inf(&bends);
    let errors: Vec<f64> =
        (0..n).map(|i| signals[i].error(rays[i].offset[i].abs() / reaches[i])).collect();
    let is_kink = |&i: &usize| {
        let Signal { second, noise, .. } = signals[i];
        signals[i].is_bent() && second > AIM * noise
    };
    let kink = (0..n).find(is_kink);
    let free = (0..n).filter(|&i| oracle.space.margin(i, x[i]) > 0.0).collect();
    let jacobian = Jacobian::new(&rays, &errors, noise, importance, free);
    let mut jacobian = jacobian.ok_or_else(|| Flaw::Failures(x - oracle.space.start()))?;
    (jacobian.bends, jacobian.kink) = (bends, kink);
    Ok(jacobian)
}

/// Measures the directions in which `jacobian` is faint over longer and longer rays, while that
/// makes them clearer. A direction is faint until its slopes are `clarity` times their error.
pub async fn resolve_faint(
    oracle: &mut Oracle,
    centre: &Sample,
    jacobian: &mut Jacobian,
    clarity: f64,
) {
    let x = &centre.x;
    let (unbent, noise) = (oracle.space.reaches(x), jacobian.noise_length());
    let reaches = unbent.inf(&jacobian.bends);
    let responses = oracle.space.map(|i| jacobian.response(i));
    // With fewer outputs than variables, so many directions are null for certain.
    let null = jacobian.free.len().saturating_sub(centre.outputs.len());
    for _ in 0..SPACING_PASSES {
        let mut faint = Vec::new();
        for k in null..jacobian.weaker_than(clarity) {
            let direction: Vector = jacobian.frame.column(k).into();
            let share = direction.component_div(&unbent).amax();
            let has_effect = direction.abs().dot(&responses) > REAL_CHANGE * noise;
            let longest = if has_effect { LAST_STRIDE } else { WEAK };
            let bent = KEPT / direction.component_div(&jacobian.bends).amax();
            let stretch = MISJUDGED.max(LEAST_SPACING / share).min(longest / share).min(bent);
            let offset = feasible(oracle, x, &(&direction * stretch));
            if offset.amax() > 3.0 * direction.amax() {
                faint.push((k, offset));
            }
        }
        let (indices, offsets): (Vec<usize>, Vec<Vector>) = faint.into_iter().unzip();
        let rays = measure_rays(oracle, centre, &offsets, Some(&jacobian.matrix)).await;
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
