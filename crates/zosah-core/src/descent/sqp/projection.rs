//! The last steps, from a checked minimum to a point beside it that meets every limit as printed.

use super::{
    outputs::scale_limits,
    state::{NEGLIGIBLE_SHARE, State},
    step,
    subproblem::Subproblem,
};
use crate::{Query, differences::LEAST_SPACING, search::Oracle, space::Iterate};

/// Until a last step is feasible as printed, it aims so many σ inside the limits.
const INSETS: [f64; 7] = [1.0, 2.0, 3.0, 5.0, 8.0, 16.0, 32.0];

/// Makes the best point a feasible one that is as good as the minimum `at`, but for this `leeway` and
/// what the noise explains. If that fails, or a better one lies elsewhere, it gives the point from
/// which to go on.
pub async fn project(
    oracle: &mut Oracle,
    state: &mut State,
    at: &Iterate,
    leeway: f64,
) -> Option<Iterate> {
    let mut grain = &state.sigmas + state.rounding() / 3.0;
    let (cost, resolution) = (state.sensitivities().dot(&grain), 2.0 * state.resolution());
    // The minimum's own value rests on a correction, which is right to a few per cent.
    let (unsure, first) =
        (0.05 * (state.merit(&state.centre) - at.f).abs(), state.centre.x.clone());
    let slack = leeway
        + resolution
        + oracle.tolerance() * at.f.abs()
        + 10.0 * state.margin_cost()
        + NEGLIGIBLE_SHARE * state.magnitude();
    let verdict = |oracle: &Oracle, state: &State, inset: f64| {
        let best = oracle.lowest().filter(|_| oracle.has_feasible_point())?;
        let tolerated = state.tolerated();
        // Only a last step can show that it is too low.
        let shown = if state.centre.x == first {
            0.0
        } else {
            (state.merit_here() - at.f).abs().min(unsure)
        };
        match best.f - at.f {
            above if above < -2.0 * (slack + unsure + tolerated + cost) => Some(Some(best)),
            // One that ties from afar may only seem to, beside a large constant in f.
            _ if state.centre.x == first
                && state.share(&(&best.x - &at.x)) > LEAST_SPACING
                && inset.is_finite() =>
            {
                None
            }
            // A result that costs more than this is not the minimum that was checked.
            above => (above <= slack + shown + tolerated + inset.min(8.0) * cost).then_some(None),
        }
    };
    let mut d = &at.x - &state.model.x;
    for inset in INSETS {
        if let Some(other) = verdict(oracle, state, inset) {
            return other;
        }
        let aimed = state.program.inset(&(&grain * inset));
        let project = |program| {
            step::projection(
                &Subproblem { program, ..state.subproblem() },
                d.clone(),
                &state.multipliers,
            )
        };
        // Limits that leave no room are met as nearly as the minimum meets them.
        let step = project(&aimed).or_else(|| project(&state.program)).unwrap_or(d.clone());
        if step.amax() == 0.0 {
            break;
        }
        let Some(last) = oracle.sample_at(&state.place(&oracle.space, &step)).await else {
            continue;
        };
        // The model moves to that point. An output may have little noise there, and still a slope that
        // is too rough to aim by.
        d *= 0.0;
        state.move_to(oracle, last);
        for (_, row) in state.posed.limits() {
            grain[row.output] = grain[row.output].max(row.violation(&state.centre.vector()) / 2.0);
        }
    }
    if verdict(oracle, state, f64::INFINITY).is_none() && leaves_no_room(state) {
        // Such limits are an equality in disguise. The owner judges only new points by that tolerance.
        scale_limits(oracle, state, true);
        let beside = oracle.space.stand_in(&oracle.space.point(&state.centre.x));
        oracle.evaluate(beside.into_iter().map(Query::from).collect()).await;
    }
    verdict(oracle, state, f64::INFINITY).unwrap_or_else(|| Some(state.centre.iterate()))
}

/// Whether the limits, as they are linearised at the centre, leave no room for a margin inside them.
fn leaves_no_room(state: &State) -> bool {
    let aimed = state.program.inset(&state.nearness());
    let subproblem = Subproblem { program: &aimed, ..state.subproblem() };
    state.is_nearly_feasible() && !step::has_room(&subproblem, &state.multipliers)
}
