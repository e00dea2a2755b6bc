//! The noise of many outputs from very few points: how far a nudge lands from the rays that surround it.

use super::{jacobian::Parabolas, rays::Flaw};
use crate::{
    Vector,
    noise::AIM,
    search::{Oracle, Sample},
    space::{FLOAT_STEPS, MISJUDGED},
};

/// The lengths of the nudges that show the noise, as shares of the probes.
pub const NUDGES: [f64; 4] = [1e-4, 3e-3, 0.1, 0.7];

/// A weight from ½ to 1 for each probe.
pub fn mixture(oracle: &mut Oracle, n: usize) -> Vector {
    oracle.random_vector(n).map(|z| 0.75 + z / 48f64.sqrt())
}

pub fn nudges(x: &Vector, probes: &[Vector], mixtures: &[Vector], share: f64) -> Vec<Vector> {
    let nudged = |weights: &Vector| {
        Vector::from_fn(x.len(), |i, _| x[i] + share * weights[i] * probes[i][i])
    };
    mixtures.iter().map(nudged).collect()
}

/// The standard deviation of each output, from how far it is off the `rays` well inside them.
pub async fn noise_off_rays(
    oracle: &mut Oracle,
    centre: &Sample,
    rays: &[Parabolas],
    mixtures: &[Vector],
) -> Result<Vector, Flaw> {
    let grain = oracle.space.float_grain(&centre.x) / FLOAT_STEPS;
    let outputs = Vector::from_column_slice(&centre.outputs).abs();
    let mut round_off = &outputs * f64::EPSILON;
    for (i, ray) in rays.iter().enumerate() {
        round_off.axpy(grain[i] / ray.offset[i].abs(), &ray.first.abs(), 1.0);
    }
    let largest =
        rays.iter().map(|ray| ray.first.norm().max(ray.second.norm())).fold(0.0, f64::max);

    let Surprises { mut noise, mut is_clear, has_moved } =
        surprises(oracle, centre, rays, mixtures, NUDGES[0]).await;
    if is_clear && noise.norm() > 0.01 * largest {
        noise = confirm_noise(oracle, centre, noise).await?;
    } else {
        // A nudge that moves the outputs far shows the coarser digits out there, not those here.
        let least = (1e-4 * outputs.norm()).max(round_off.norm());
        let (mut share, mut is_falling) = (NUDGES[0], false);
        while noise.norm() > least && share * largest > 10.0 * AIM * noise.norm() {
            share = AIM * noise.norm() / largest;
            let nearer = surprises(oracle, centre, rays, mixtures, share).await;
            // An output that no longer moves shows no noise, unless its own has been falling as a shape does.
            let counts = |j: usize| nearer.is_clear || is_falling || nearer.has_moved[j];
            let next =
                Vector::from_fn(
                    noise.len(),
                    |j, _| if counts(j) { nearer.noise[j] } else { noise[j] },
                );
            let has_fallen = next.norm() < noise.norm() / AIM;
            if !(nearer.is_clear || is_falling || has_fallen) {
                break;
            }
            (is_falling, noise) = (has_fallen, next);
        }
    }
    // A nudge grows until it moves the last printed digits, and may leave those of a steeper output behind.
    for &share in &NUDGES[1..] {
        if !is_clear {
            let wider = surprises(oracle, centre, rays, mixtures, share).await;
            let is_coarser = |j: usize| has_moved[j] && wider.noise[j] > MISJUDGED * noise[j];
            noise =
                Vector::from_fn(
                    noise.len(),
                    |j, _| if is_coarser(j) { noise[j] } else { wider.noise[j] },
                );
            is_clear = wider.is_clear;
        }
    }
    Ok(noise.sup(&round_off).add_scalar(1e-150))
}

/// What nudges of one length have shown of each output.
struct Surprises {
    noise: Vector,
    /// Whether it has moved at each of them, and whether most outputs have.
    has_moved: Vec<bool>,
    is_clear: bool,
}

/// At nudges of this `share` of the rays.
async fn surprises(
    oracle: &mut Oracle,
    centre: &Sample,
    rays: &[Parabolas],
    mixtures: &[Vector],
    share: f64,
) -> Surprises {
    let (x, m) = (&centre.x, centre.outputs.len());
    let probes: Vec<Vector> = rays.iter().map(|ray| ray.offset.clone()).collect();
    let responding: Vec<usize> =
        (0..m).filter(|&j| rays.iter().any(|ray| ray.first[j] != 0.0)).collect();
    let samples = oracle.samples(&nudges(x, &probes, mixtures, share)).await;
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
    let moves = |j: usize| {
        !samples.is_empty() && samples.iter().all(|one| one.outputs[j] != centre.outputs[j])
    };
    let is_clear = !samples.is_empty() && 3 * ties <= samples.len() * responding.len();
    Surprises { noise, has_moved: (0..m).map(moves).collect(), is_clear }
}

/// What looks like heavy noise may be a scale that is wrong by many decades, or a centre that is no
/// true value. Two replicates tell them apart.
async fn confirm_noise(
    oracle: &mut Oracle,
    centre: &Sample,
    noise: Vector,
) -> Result<Vector, Flaw> {
    let (x, grain) = (&centre.x, oracle.space.float_grain(&centre.x));
    let inward = oracle.space.map(|i| grain[i] * oracle.space.roomier_side(i, x[i]));
    let [Some(a), Some(b)] = &oracle.samples(&[x + &inward, x + 2.0 * &inward]).await[..] else {
        return Ok(noise);
    };
    let (scatter, gap) = (b.change_from(a).abs() / 2f64.sqrt(), a.change_from(centre).norm());
    if gap > 0.1 * noise.norm() && gap > AIM * scatter.norm() {
        oracle.reject(centre.f);
        return Err(Flaw::Outlier);
    }
    Ok(if scatter.norm() < 0.01 * noise.norm() { scatter } else { noise })
}
