//! The designs that the models would try next.

use super::branching::Tree;
use crate::{
    Vector,
    descent::{
        RESTART_RADIUS,
        sqp::{QPS, State, Subproblem, step},
    },
    space::Space,
};

/// The steps to `count` allowed designs within the radius, the most promising first, among those
/// that are `wanted`. The merit's penalties become `harshness` times the relaxation's.
pub fn best(
    space: &Space,
    state: &mut State,
    harshness: f64,
    count: usize,
    wanted: impl Fn(&Vector) -> bool,
) -> Vec<Vector> {
    let (lower, upper) = region(space, state, state.radius);
    let radius = state.share(&lower).max(state.share(&upper));
    let relaxed = step::solve(
        &Subproblem { lower: lower.clone(), upper: upper.clone(), ..state.subproblem() },
        radius,
        &state.multipliers,
        QPS,
    );
    state.multipliers = relaxed.multipliers;

    state.penalties.fill(0.0);
    state.set_penalties(&relaxed.prices);
    state.penalties *= harshness;

    let (d, subproblem) =
        (state.lowest_on(&relaxed.path), Subproblem { lower, upper, ..state.subproblem() });
    let (base, is_mixed) =
        (state.program.f(&state.model.at(&d)), space.discrete().count() < d.len());
    let Some(tree) = Tree::new(&subproblem, space, d, &state.multipliers, &state.penalties) else {
        return Vec::new();
    };
    // A leaf's continuous variables only suit the QP, so its bound says more than the models do there.
    let merit = |d: &Vector, bound: f64| {
        wanted(&(&state.model.x + d))
            .then(|| if is_mixed { bound } else { state.predicted_merit(d) - base })
    };
    let leaves = tree.best(if is_mixed { 2 * count + 2 } else { count }, merit);
    let mut steps: Vec<(f64, Vector)> = leaves
        .iter()
        .map(|d| completed(space, state, d, state.radius))
        .map(|d| (state.predicted_merit(&d), d))
        .collect();
    steps.sort_by(|a, b| a.0.total_cmp(&b.0));
    steps.into_iter().take(count).map(|(_, d)| d).collect()
}

/// The steps to the designs that differ from the centre by one value of one variable.
pub fn neighbours(space: &Space, state: &State) -> Vec<Vector> {
    let x = &state.model.x;
    let moves = space
        .discrete()
        .flat_map(|j| [1.0, -1.0].map(|side| Some((j, space.neighbour(j, x[j], side)?))));
    let step = |(j, z): (usize, f64)| {
        // A wide radius may have been earned elsewhere.
        completed(space, state, &space.map(|i| if i == j { z - x[j] } else { 0.0 }), 0.0)
    };
    moves.flatten().map(step).collect()
}

/// `d`, with the continuous variables where the models would have them for its discrete ones.
fn completed(space: &Space, state: &State, d: &Vector, radius: f64) -> Vector {
    if space.discrete().count() == d.len() {
        return d.clone();
    }
    let (mut lower, mut upper) = region(space, state, radius);
    space.discrete().for_each(|j| (lower[j], upper[j]) = (d[j], d[j]));
    let radius = state.share(&lower).max(state.share(&upper));
    let mut path = step::solve(
        &Subproblem { lower, upper, ..state.subproblem() },
        radius,
        &state.multipliers,
        QPS,
    )
    .path;
    path.retain(|step| space.discrete().all(|j| step[j] == d[j]));
    path.push(d.clone());
    state.lowest_on(&path)
}

/// The bounds of a step. They always hold a discrete variable's neighbours, and leave the continuous
/// ones room to make up for those.
fn region(space: &Space, state: &State, radius: f64) -> (Vector, Vector) {
    let x = &state.model.x;
    let end = |j: usize, side: f64| {
        let reach =
            radius.max(if space.is_discrete(j) { 0.0 } else { RESTART_RADIUS }) * state.sizes[j];
        let next = space.neighbour(j, x[j], side).map_or(0.0, |z| (z - x[j]).abs());
        side * (space.settle_one(j, x[j] + side * reach) - x[j]).abs().max(next)
    };
    (space.map(|j| end(j, -1.0)), space.map(|j| end(j, 1.0)))
}
