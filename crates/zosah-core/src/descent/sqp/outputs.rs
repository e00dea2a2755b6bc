//! Each output's noise, and how closely its limit can be met.

use super::{state::State, subproblem::MARGIN};
use crate::{
    Vector,
    problem::{Program, Row},
    search::Oracle,
    space::HIDDEN_GRAIN,
};

/// A short stride from the centre into the box, in the continuous variables.
pub fn short_stride(oracle: &mut Oracle, state: &State) -> Vector {
    let (x, draws) = (&state.model.x, oracle.random_vector(state.sizes.len()));
    let (space, grain) = (&oracle.space, oracle.space.grain(x));
    let sizes = space.modest_sizes(x);
    space.map(|j| {
        let length = (HIDDEN_GRAIN * sizes[j] * (1.0 + draws[j] / 4.0)).max(grain[j]);
        if space.is_discrete(j) { 0.0 } else { length * space.roomier_side(j, x[j]) }
    })
}

/// Measures each output's noise along `stride`. Tells whether that of the Lagrangian is far from what was believed.
pub async fn finds_other_noise(oracle: &mut Oracle, state: &mut State, stride: &Vector) -> bool {
    let before = state.sigma();
    measure_roughness(oracle, state, stride).await;
    state.move_to(oracle, state.centre.clone());
    let visible = state.visible_sigmas(oracle);
    if let Some((noise, shown)) = oracle.noise.outputs.as_mut().zip(state.roughness.shown()) {
        noise.measured =
            shown.zip_map(
                &visible,
                |sigma, visible| if sigma > 2.0 * visible { 1.5 * sigma } else { 0.0 },
            );
    }
    !(before / 10.0..=10.0 * before).contains(&state.sigma())
}

pub async fn measure_roughness(oracle: &mut Oracle, state: &mut State, stride: &Vector) {
    let (nearness, weights) = (state.nearness(), state.sensitivities());
    // An output that does not matter, or has never moved, is no reason for a wider table.
    let mut matters: Vec<bool> = weights.iter().map(|&weight| weight != 0.0).collect();
    for (_, row) in state.posed.limits() {
        matters[row.output] |= row.excess(&state.model.values) > -100.0 * nearness[row.output];
    }
    let matters = Vec::from_iter(matters.iter().enumerate().map(|(i, &matters)| {
        matters && oracle.noise.outputs.as_ref().is_some_and(|noise| noise.has_varied(i))
    }));
    state.roughness.measure(oracle, &state.centre, stride, &weights, &matters).await;
}

/// Sets the tolerance of each equality, and, if the limits leave `no_room`, of the inequalities that
/// the centre is on. Until a point is feasible, it also says in which spans violations are ranked.
pub fn scale_limits(oracle: &mut Oracle, state: &mut State, no_room: bool) {
    let (model, space, limits) =
        (&state.model, &oracle.space, || state.posed.limits().map(|(_, row)| row));
    let needs_spans =
        oracle.scales.spans.is_empty() && !oracle.has_feasible_point() && limits().count() > 1;
    if !(needs_spans || no_room || limits().any(Row::is_equality)) {
        return;
    }

    let (mut spans, mut tolerances) = (model.spans(&state.sizes), &model.values * 0.0);
    let (moves, rounding, nearness) =
        (model.spans(&space.modest_sizes(&model.x)), state.rounding(), state.nearness());
    for row in limits() {
        let (i, excess) = (row.output, row.excess(&model.values));
        spans[i] = Some(spans[i].max(0.01 * excess)).filter(|span| span.is_normal()).unwrap_or(1.0);
        // A count has few digits, but is exact. Far from its limit, any output may have coarser ones.
        let is_count =
            (0..model.x.len()).all(|j| space.is_discrete(j) || model.jacobian[(i, j)] == 0.0);
        let size = moves[i].max((model.values[i].abs() - excess.abs()).abs());
        let noise = if is_count {
            0.0
        } else {
            3.0 * state.sigmas[i] * (size / model.values[i].abs()).min(1.0)
        };
        // Among designs a tolerance only grows, so one wild slope must not set it.
        let is_set = space.has_discrete() && row.tolerance > 0.0;
        let least = if is_set { 0.0 } else { MARGIN * moves[i] }.max(noise).max(rounding[i]);
        let is_due = least.is_normal() && (row.is_equality() || no_room && excess > -nearness[i]);
        // As a power of ten, so that it seldom changes. A search among designs shares it with its own searches.
        let found = format!("1e{}", least.log10().ceil()).parse().ok().filter(|_| is_due);
        let kept = if is_due && !space.has_discrete() { 0.0 } else { row.tolerance };
        tolerances[i] = found.unwrap_or(0.0_f64).max(kept);
    }
    let mut scales = oracle.scales.clone();
    scales.tolerances = oracle.goal.by_output(&state.centre.outputs, &tolerances);
    if needs_spans {
        scales.spans = oracle.goal.by_output(&state.centre.outputs, &spans);
    }
    oracle.adopt(scales);
    state.posed = Program::new(&oracle.goal, &state.centre.outputs);
}
