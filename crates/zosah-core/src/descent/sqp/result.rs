//! The point that a descent would report, and what its surrogate can say of it.

use super::{
    plan::{Plan, SURELY},
    state::State,
};
use crate::{
    Vector,
    model::MODEL_POINTS,
    noise::{CLEARLY_WORSE, LEAST_REPLICATE_NOISE},
    search::{Oracle, Sample},
};

/// The best point, if it is feasible. Under scatter it is the one that the model likes best among
/// those that are feasible as simulated, and surely so in the mean.
pub fn result(oracle: &Oracle, state: &State) -> Option<Sample> {
    if !state.roughness.is_random {
        return oracle.best().filter(|_| oracle.has_feasible_point());
    }
    let near = state
        .archive
        .samples()
        .take(state.model.surrogate.points() + 1)
        .filter(|sample| oracle.rank_of(sample).is_feasible());
    let mut modelled: Vec<(Vector, &Sample)> =
        near.map(|sample| (state.model.at(&(&sample.x - &state.model.x)), sample)).collect();
    // The model may have given up on a point that is far off.
    modelled.retain(|(outputs, sample)| {
        (state.posed.f(outputs) - sample.f).abs()
            <= CLEARLY_WORSE * state.sigma() + LEAST_REPLICATE_NOISE * sample.f.abs()
    });
    modelled
        .retain(|(outputs, _)| state.posed.limits().all(|(_, row)| row.violation(outputs) == 0.0));
    modelled.sort_by(|a, b| state.posed.f(&a.0).total_cmp(&state.posed.f(&b.0)));
    let is_sure = |(outputs, sample): &(Vector, &Sample)| {
        let errors = state
            .model
            .surrogate
            .errors_at(&(&sample.x - &state.model.x).component_div(&state.sizes));
        // An output without noise is known at a point that was evaluated.
        let reach = errors.inf(&state.sigmas) * *SURELY;
        state.posed.limits().all(|(_, row)| {
            row.is_equality()
                || row.excess(outputs) + reach[row.output] <= row.tolerance
                || state.sigmas[row.output] < LEAST_REPLICATE_NOISE * outputs[row.output].abs()
        })
    };
    modelled.into_iter().take(MODEL_POINTS / 2).find(is_sure).map(|(_, sample)| sample.clone())
}

/// How far the model's optimum is below `result`: as that was simulated, and as the model has it.
pub fn gains_from(state: &State, plan: &Plan, result: &Sample) -> (f64, f64) {
    let d = &result.x - &state.model.x;
    let (lowest, modelled) =
        (state.merit_here() - plan.promise, state.program.f(&state.model.at(&d)));
    let is_near = state
        .archive
        .samples()
        .take(state.model.surrogate.points() + 1)
        .any(|sample| sample.x == result.x);
    match state.roughness.is_random {
        _ if !is_near && state.share(&d) > state.spacings.max() => {
            ((result.f - lowest).abs(), (result.f - lowest).abs())
        }
        true => (modelled - lowest, modelled - lowest),
        false => (result.f - lowest, modelled.max(result.f) - lowest),
    }
}
