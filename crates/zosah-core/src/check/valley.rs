//! A search for a narrow valley that the check's stencil cannot see: one that leads away from a bound,
//! or one too flat for the digits of f. It measures the whole Hessian again, inward of the bounds and
//! with longer probes, and takes the Newton step.

use super::{
    inspection::Inspection,
    passes::{PASSES, least_spacing},
    smoothness::WIDE,
};
use crate::{
    Vector,
    differences::{MAX_PROBE, Spacing, Stencil},
    model::{Depth, Model},
    noise::{NOISE_ALLOWANCE, SIGNIFICANCE},
    search::Oracle,
    space::{Iterate, MISJUDGED},
    step::{MAX_STEP, search_line, step_within},
};

/// The variables beside a bound whose multiplier is not clearly positive. An error of √σ in the free
/// variables, or a `step` of theirs, changes a multiplier by as much in the Hessian's norm.
pub fn loosely_held(inspection: &Inspection, sigma: f64, step: f64) -> Vec<usize> {
    let Inspection { model, rays, .. } = inspection;
    let error = step + sigma * (rays.len() as f64).sqrt() / model.spacing;
    let loose = inspection.measured().filter_map(|(ray, second)| {
        let slope = ray.h * ray.direction.unit.dot(&model.gradient);
        let least = SIGNIFICANCE * sigma.max(error * second.max(0.0).sqrt());
        ray.direction.own_variable.filter(|_| slope < least && (slope, second) != (0.0, 0.0))
    });
    loose.filter(|_| rays.len() > 1).collect()
}

/// A point below `floor`, if one is found. `model` then has the Hessian that led to it.
pub async fn search_valley(
    oracle: &mut Oracle,
    model: &mut Model,
    loose: &[usize],
    floor: f64,
) -> Option<Iterate> {
    let f = model.iterate.f;
    let length = model.spacing.max(WIDE * least_spacing(oracle, f));
    let mut spacing = Spacing { near_share: 0.0, ..Spacing::of(length) };

    if loose.is_empty() {
        spacing.most_share = 3.0 * MAX_STEP;
    }
    let mut latest = model.clone();
    for _ in 0..PASSES {
        let x = inward(oracle, &latest, loose, length);
        let centre = if x == model.iterate.x { f } else { oracle.value_at(&x).await };
        if centre.is_infinite() {
            return None;
        }
        latest.iterate = Iterate { x: x.clone(), f: centre };
        let mut stencil = Stencil::new(oracle, &latest, x, spacing);
        stencil.equalise();
        stencil.deepen_to(&mut oracle.rng, Depth::Whole);
        let inspection = Inspection::of(oracle, stencil, &latest).await;
        latest.clone_from(&inspection.model);

        let mut line = oracle.newton_line(&latest);
        if centre + line.slope < floor {
            search_line(oracle, &mut line).await;
        }
        if line.best().f < floor - oracle.noise.significant_change(f) {
            *model = latest;
            return Some(line.best_iterate(&oracle.space));
        }
        // A step that gains as far as the sizes allow shows them to be too small.
        if line.share >= MAX_STEP && line.gain() > NOISE_ALLOWANCE * oracle.noise.level(f) {
            oracle.space.raise_scales(&line.direction);
        }
        let resolved = inspection.resolution(&oracle.noise);
        let sizes = oracle.space.sizes(&latest.iterate.x);
        let shares = inspection.flat(resolved).map(|direction| direction.share_of(&sizes));
        let shortest = shares.reduce(f64::min)?;
        if shortest > MAX_STEP {
            return None;
        }
        inspection.lengthen_flat(&mut latest, resolved);
        spacing.most_share = spacing.most_share.max(MISJUDGED * shortest);
    }
    None
}

/// The model's lowest point among those that leave each `loose` variable room for probes of `length`.
fn inward(oracle: &Oracle, model: &Model, loose: &[usize], length: f64) -> Vector {
    let (space, x) = (&oracle.space, &model.iterate.x);

    if loose.is_empty() {
        return x.clone();
    }
    let (sizes, extents) = (space.sizes(x), model.hessian.extents());
    let point = |share: f64| {
        let (mut lower, mut upper) = (space.lower.clone(), space.upper.clone());
        for &i in loose {
            let most = (MAX_PROBE * sizes[i]).min((upper[i] - lower[i]) / 4.0);
            let margin = share * (2.0 * length * extents[i]).min(most);
            (lower[i], upper[i]) = (lower[i] + margin, upper[i] - margin);
        }
        step_within(model, &lower, &upper, None)
    };
    // A valley may lead out of the box, and then room along it is dear.
    let step = point(1.0);
    let dearest = model.iterate.f.abs().max(100.0 * length * length);
    let cost = step.dot(&model.hessian.times(&step));
    space.settle(&(x + if cost > dearest { point((dearest / cost).sqrt()) } else { step }))
}
