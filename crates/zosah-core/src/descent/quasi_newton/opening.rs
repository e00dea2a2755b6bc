//! The first model, when nothing is known but the variables' scales.

use crate::{
    Adaptive, Need, Query, Vector,
    differences::{
        LEAST_FIRST_SPACING, MOST_REPLICATES, Spacing, Stencil, first_look, fit_model, replicates,
    },
    model::{Depth, Model},
    search::{Oracle, values_of},
    space::{FAILED, Iterate},
};

/// Wide enough for noise that has not been seen yet.
const BLIND_SPACING: f64 = 0.0187654321;
/// Once it has been seen: this many square roots of the relative noise.
const FIRST_NOISE_SPACING: f64 = 1.987654321;
/// Up to this width, a look at the noise before the first probes costs no extra round.
const NARROW: usize = 2;

/// A model from a fresh Hessian, or `None` if `x` has no value.
pub async fn first_model(oracle: &mut Oracle, options: &Adaptive, x: Vector) -> Option<Model> {
    let mut iterate = Iterate { x, f: FAILED };
    let mut spacing = BLIND_SPACING;
    if oracle.width.0 <= NARROW && !oracle.noise.is_measured() {
        iterate.f = first_look(oracle, &iterate.x).await?;
        // So few values may look short by chance, so their digits count as six at the least.
        let relative = (oracle.noise.level(iterate.f) / iterate.f.abs()).min(1e-6);
        let relative = relative.max(oracle.noise.scatter(iterate.f) / iterate.f.abs());
        spacing = (FIRST_NOISE_SPACING * relative.sqrt()).max(LEAST_FIRST_SPACING);
    }
    let blank = Model::blank(&oracle.space, iterate);
    let mut stencil = Stencil::new(oracle, &blank, blank.iterate.x.clone(), Spacing::of(spacing));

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
        oracle.width.spare_slots(queries.len()).min(MOST_REPLICATES)
    } else {
        0
    };
    queries.extend(
        replicates(oracle, &blank.iterate.x, count).into_iter().map(|q| q.with(Need::Spare)),
    );

    let replies = oracle.replies(queries).await;
    let (centre, rest) = replies.split_at(centres);
    let (probes, replicates) = rest.split_at(stencil.len());
    let f = values_of(centre).pop().or(Some(blank.iterate.f)).filter(|f| f.is_finite())?;
    oracle.noise.record_replicates(f, &values_of(replicates));
    Some(fit_model(oracle, stencil, &blank, f, probes).await)
}
