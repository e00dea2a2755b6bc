//! Where the surrogate sees little more to gain: the point that it would report, and what it can say of it.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{headway::Headway, pace::Pace, plan::Plan, state::State};
use crate::{
    Vector,
    check::{Assessment, Conclusion, Modelled, has_levelled_off},
    descent::method::Ending,
    model::MODEL_POINTS,
    noise::{CLEARLY_WORSE, LEAST_REPLICATE_NOISE, SIGNIFICANCE},
    search::{Oracle, Sample},
};

/// Under scatter, a result's mean lies this many of its standard errors inside each limit.
pub const SURELY: f64 = 2.5;

/// The descent's end. Or else it goes on, and the assessment tells what is still to be shown, if it is at rest.
pub fn weigh(
    oracle: &mut Oracle,
    state: &State,
    plan: &Plan,
    pace: &Pace,
    headway: &mut Headway,
) -> ControlFlow<Ending, Option<Assessment>> {
    let (precision, result) = (plan.precision, result(oracle, state));
    oracle.history.chosen = result.clone().filter(|_| state.roughness.is_random);
    let Some(result) = result.filter(|_| !plan.is_elastic) else { return Continue(None) };
    let shown = |conclusion: Conclusion| {
        Break(Ending::Shown(Modelled::new(conclusion, &result, precision)))
    };
    if let Some(wall) = state.wall.as_ref().filter(|_| state.is_walled() && !precision.is_rough) {
        let way = wall.normal.component_mul(&state.sizes.map(|size| size * size));
        let is_held = plan.promises_nothing() && plan.is_free(state) && !pace.doubts_wall();
        return if is_held {
            shown(Conclusion::failures(oracle, &state.centre.x, &way))
        } else {
            Continue(None)
        };
    }

    let (seen, modelled) = gains_from(state, plan, &result);
    let allowed = precision.negligible() * if state.roughness.is_random { 1.5 } else { 0.7 };
    let is_quiet = seen < allowed && modelled.abs() < SIGNIFICANCE * allowed + state.tolerated();
    // Until the probes are about as wide as the noise allows, any slope looks level.
    let is_quiet = is_quiet
        && (!precision.is_rough
            || state.spacings.max() >= 0.5 * state.blurs(precision.sigma).max());
    if !(is_quiet && plan.is_free(state) || precision.is_spent()) {
        return Continue(None);
    }
    // Far beyond its probes, a rough model knows nothing.
    let cap = precision.cap(oracle).min(if precision.is_rough {
        2.0 * state.spacings.max()
    } else {
        f64::INFINITY
    });
    let optimum = plan.optimum.component_div(&state.sizes);
    let Some(assessment) =
        Assessment::new(oracle, &state.lagrangian(), &result.x, &optimum, precision, cap)
    else {
        return Break(Ending::Stuck);
    };
    headway.least_doubt = headway.least_doubt.min(assessment.doubt);
    let margin = oracle.margin(result.f);
    match assessment.lacks_bowl {
        _ if plan.is_hearsay => Continue(Some(assessment)),
        // With `good_to`, the check by differences needs a run that has levelled off.
        true if margin > 0.0 && !has_levelled_off(oracle, result.f, margin, 0) => Continue(None),
        true if assessment.is_sure || pace.witnesses.are_enough(precision.level()) => {
            Break(Ending::Settled)
        }
        true => Break(Ending::Stuck),
        false if assessment.is_conclusive(&pace.witnesses, plan.promise) => {
            // Further probes may yet lessen a doubt that alone stands in the way of a success.
            let reason = precision.reason(oracle, result.f, modelled, headway.least_doubt);
            let may_succeed = !precision.is_spent()
                && precision.reason(oracle, result.f, 0.0, precision.sigma / 2.0).is_success();
            if reason.is_success() || !may_succeed {
                shown(assessment.conclusion(&oracle.space, reason))
            } else {
                Continue(Some(assessment))
            }
        }
        false => Continue(Some(assessment)),
    }
}

/// The best point, if it is feasible. Under scatter it is the one that the model likes best among
/// those that are feasible as simulated, and surely so in the mean.
fn result(oracle: &Oracle, state: &State) -> Option<Sample> {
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
        let reach = errors.inf(&state.sigmas) * SURELY;
        state.posed.limits().all(|(_, row)| {
            row.is_equality()
                || row.excess(outputs) + reach[row.output] <= row.tolerance
                || state.sigmas[row.output] < LEAST_REPLICATE_NOISE * outputs[row.output].abs()
        })
    };
    modelled.into_iter().take(MODEL_POINTS / 2).find(is_sure).map(|(_, sample)| sample.clone())
}

/// How far the model's optimum is below `result`: as that was simulated, and as the model has it.
fn gains_from(state: &State, plan: &Plan, result: &Sample) -> (f64, f64) {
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
