//! The trial steps of one round.

use super::{misfit::Misfit, probes::PROBE_SHARE};
use crate::{
    Vector,
    linalg::dense,
    model::{Surrogate, Weights},
    step::{TrustRegion, is_cramped},
};

/// The radii of further trials, as multiples of the first one's length. The best come first.
pub const RADII: [f64; 9] = [3.0, 0.35, 10.0, 0.1, 1.7, 0.6, 0.03, 5.0, 0.2];

/// The ladder's dampings, as powers of ten, and the shares of each step that it takes.
const DAMPINGS: [f64; 14] =
    [-14.0, -4.0, -2.0, -6.0, -8.0, -1.0, -3.0, -10.0, -5.0, 0.0, -7.0, -1.5, -2.5, 1.0];
const LADDER_LENGTHS: [f64; 5] = [1.0, 0.5, 0.2, 1.5, 0.05];

/// Up to `count` steps that differ, the likeliest first. `step` is the model's own.
pub fn trial_steps(
    misfit: Misfit,
    region: &TrustRegion,
    step: Vector,
    count: usize,
) -> Vec<Vector> {
    let (length, zero) = (step.norm(), Vector::zeros(step.len()));
    let mut steps = vec![step.clone()];
    if count == 1 || length == 0.0 {
        return steps;
    }
    let plane =
        Surrogate::plane(misfit.surrogate.centre.clone(), misfit.surrogate.jacobian.clone());
    let tangent = Misfit { surrogate: &plane, ..misfit };
    if count > 3 {
        steps.extend(Some(tangent.lowest(region, zero.clone())).filter(|t| is_new(&steps, t)));
    }
    for factor in RADII {
        if steps.len() >= count {
            break;
        }
        let region_of = region.with_radius(factor * length);
        let trial = if factor < 1.0 || is_cramped(length, region.radius) {
            misfit.lowest(&region_of, &step * factor.min(1.0))
        } else if factor < 2.0 {
            region.clamp(&(&step * factor))
        } else {
            tangent.lowest(&region_of, zero.clone())
        };
        steps.extend(Some(trial).filter(|t| is_new(&steps, t)));
    }
    steps
}

/// Up to `count` of Marquardt's steps on the tangent, whatever the radius. Each variable is scaled by
/// its entry of `responses` alone, so these do not depend on the sizes.
pub fn ladder(
    misfit: Misfit,
    region: &TrustRegion,
    responses: &Vector,
    count: usize,
) -> Option<Vec<Vector>> {
    (count > 0).then_some(())?;
    let Surrogate { centre, jacobian, .. } = misfit.surrogate;
    let weights = Weights::new(misfit.fitting, centre.as_slice(), 1.0);
    let (gradient, weighted) = (jacobian.tr_mul(&weights.slopes), weights.apply(jacobian.clone()));
    let zero = Vector::zeros(gradient.len());
    let mut units = zero.clone();
    for i in region.not_pressed(&zero, &gradient) {
        units[i] = responses[i].max(1e-12 * responses.max()).recip();
    }
    let hessian = dense::inner(&weighted, &weighted).component_mul(&(&units * units.transpose()));
    let (values, vectors) = dense::eigen(hessian)?;
    let slopes = vectors.tr_mul(&gradient.component_mul(&units));
    let mut steps = Vec::new();
    for (length, power) in LADDER_LENGTHS.into_iter().flat_map(|l| DAMPINGS.map(|power| (l, power)))
    {
        let damped =
            slopes.zip_map(&values, |slope, value| slope / (value.max(0.0) + 10f64.powf(power)));
        let step = region.clamp(&((&vectors * damped).component_mul(&units) * -length));
        if steps.len() < count && is_new(&steps, &step) {
            steps.push(step);
        }
    }
    Some(steps)
}

fn is_new(steps: &[Vector], step: &Vector) -> bool {
    steps.iter().all(|other| (step - other).norm() > PROBE_SHARE * step.norm())
}
