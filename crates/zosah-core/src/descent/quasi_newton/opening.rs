//! The first model, when nothing is known but the variables' scales.

use crate::{
    Adaptive, Need, Query, Vector,
    differences::{
        noise::{first_look, replicates},
        retries::fit_model,
        stencil::{Spacing, Stencil},
    },
    model::quadratic::{Depth, Model},
    search::{oracle::Oracle, query::values_of},
    space::iterate::{FAILED, Iterate},
    tuning,
};

/// The model at the start, or `None` if the start has no value.
pub async fn open(oracle: &mut Oracle, options: &Adaptive) -> Option<Model> {
    let start = oracle.space.start();
    let model = first_model(oracle, options, start.clone()).await?;
    if oracle.space.raise_idle_scales(&model.gradient, model.iterate.f) {
        return first_model(oracle, options, start).await;
    }
    Some(model)
}

/// A model from a fresh Hessian, or `None` if `x` has no value.
pub async fn first_model(oracle: &mut Oracle, options: &Adaptive, x: Vector) -> Option<Model> {
    let mut iterate = Iterate { x, f: FAILED };
    let mut spacing = tuning::BLIND_SPACING;
    if oracle.width.0 <= tuning::NARROW && !oracle.noise.is_measured() {
        iterate.f = first_look(oracle, &iterate.x).await?;
        // So few values may look short by chance, so their digits count as six at the least.
        let relative = (oracle.noise.level(iterate.f) / iterate.f.abs()).min(1e-6);
        let relative = relative.max(oracle.noise.scatter(iterate.f) / iterate.f.abs());
        spacing = (tuning::FIRST_NOISE_SPACING * relative.sqrt()).max(tuning::LEAST_FIRST_SPACING);
    }
    let blank = Model::blank(&oracle.space, iterate);
    let mut stencil =
        Stencil::new(oracle.region(), &blank, blank.iterate.x.clone(), Spacing::of(spacing));

    let mut queries: Vec<Query> = Vec::new();
    if blank.iterate.f == FAILED {
        queries.push(stencil.centre.point.clone().into());
    }
    let centres = queries.len();
    let wants_replicates = !oracle.noise.is_measured();
    if options.planes {
        // Without a dense Hessian to learn in, the planes are worth their own rounds.
        let due = if blank.hessian.is_dense() { 0 } else { stencil.cost_of(Depth::Planes) };
        let spare = oracle.width.spare_slots(centres + stencil.len() + due);
        stencil.deepen(&mut oracle.rng, due + spare.saturating_sub(usize::from(wants_replicates)));
    }
    queries.extend(stencil.queries_for_step(&oracle.space));
    let count = if wants_replicates {
        oracle.width.spare_slots(queries.len()).min(tuning::MOST_REPLICATES)
    } else {
        0
    };
    queries.extend(
        replicates(oracle, &blank.iterate.x, count).into_iter().map(|q| q.with(Need::Spare)),
    );

    let replies = oracle.evaluate_eagerly(queries).await;
    let (centre, rest) = replies.split_at(centres);
    let (probes, replicates) = rest.split_at(stencil.len());
    let f = values_of(centre).pop().or(Some(blank.iterate.f)).filter(|f| f.is_finite())?;
    oracle.noise.record_replicates(f, &values_of(replicates));
    Some(fit_model(oracle, stencil, &blank, f, probes).await)
}
