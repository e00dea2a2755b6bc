//! Each output's noise, and how closely its limit can be met.

use super::{model::OutputModels, state::State, subproblem::MARGIN};
use crate::{
    Vector,
    differences::difference_table,
    noise::OutputNoise,
    problem::{Program, Row},
    search::{Oracle, Sample},
    space::HIDDEN_GRAIN,
    step::COARSE,
};

/// The σ of each output at the model's centre.
pub fn sigmas_at(oracle: &Oracle, model: &OutputModels) -> Vector {
    let visible = visible_sigmas(oracle, model);
    oracle.noise.outputs.as_ref().map_or(visible.clone(), |noise| visible.sup(&noise.measured))
}

/// The same, as far as digits and round-off show it.
fn visible_sigmas(oracle: &Oracle, model: &OutputModels) -> Vector {
    let space = &oracle.space;
    let sizes = space.map(|j| if space.axis(j).logarithmic { 1.0 } else { model.x[j].abs() });
    let visible =
        |noise: &OutputNoise| noise.visible(&model.values, &(model.jacobian.abs() * sizes));
    oracle.noise.outputs.as_ref().map_or_else(|| &model.values * 0.0, visible)
}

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

/// Measures each output's noise along `stride`. If that of the Lagrangian is far from what was
/// believed, the curvatures are dropped, since their probes were spaced wrongly. Tells whether it is.
pub async fn finds_other_noise(oracle: &mut Oracle, state: &mut State, stride: &Vector) -> bool {
    let (before, nearness, weights) = (state.sigma(), state.nearness(), state.sensitivities());
    let Some(mut noise) = oracle.noise.outputs.clone() else { return false };
    // An output that does not matter, or has never moved, is no reason for a wider table.
    let mut matters: Vec<bool> = weights.iter().map(|&weight| weight != 0.0).collect();
    for (_, row) in state.posed.limits() {
        matters[row.output] |= row.excess(&state.model.values) > -100.0 * nearness[row.output];
    }
    let number = |(i, &output): (usize, &f64)| {
        if matters[i] && noise.has_varied(i) { output } else { f64::NAN }
    };
    let numbers = |sample: &Sample| sample.outputs.iter().enumerate().map(number).collect();
    let Some((line, sigmas)) = difference_table(oracle, &state.model.x, stride, numbers).await
    else {
        return false;
    };
    let visible = visible_sigmas(oracle, &state.model);
    let beyond = |i: usize, _| {
        // A line up a steep wall shows the last digits of values that are far larger than the centre's.
        let (sigma, largest) = (
            sigmas[i].unwrap_or(0.0),
            line.iter().map(|sample| sample.outputs[i].abs()).fold(0.0, f64::max),
        );
        let share =
            if sigma < COARSE * largest { state.model.values[i].abs() / largest } else { 1.0 };
        Some(sigma * share.min(1.0))
            .filter(|&sigma| sigma > 2.0 * visible[i])
            .map_or(0.0, |sigma| 1.5 * sigma)
    };
    noise.measured = Vector::from_fn(weights.len(), beyond);
    oracle.noise.outputs = Some(noise);
    state.sigmas = sigmas_at(oracle, &state.model);
    scale_limits(oracle, state, false);
    let is_other = !(before / 10.0..=10.0 * before).contains(&state.sigma());
    if is_other {
        state.forget_curvature();
    }
    is_other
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
        let least = (MARGIN * moves[i]).max(noise).max(rounding[i]);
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
