//! The last steps, from a checked minimum to a point beside it that meets every limit as printed.

use super::{state::State, step, study::Study};
use crate::{Point, Vector, search::sampler::Sample, tuning};

/// Makes the best point a feasible one that is as good as the minimum with this `merit`. If that
/// fails, or a better one lies elsewhere, it gives the point from which to go on.
///
/// It may be worse by what the noise explains, or else by `leeway` if that is given.
pub async fn land(
    study: &mut Study<'_>,
    state: &mut State,
    merit: f64,
    mut last: Option<Sample>,
    leeway: Option<f64>,
) -> Result<(), Sample> {
    let mut grain = &state.sigmas + state.rounding() / 3.0;
    let cost = state.sensitivities().dot(&grain);
    let tolerated: f64 = state
        .program
        .limits()
        .map(|(k, row)| state.penalties[k] * study.tolerances()[row.output])
        .sum();
    let margins = tolerated + 10.0 * state.margin_cost();
    let promised = (state.merit_here() - merit).abs();
    // The last step's merit has paid for its violation, so a feasible point beside it is as good.
    let merit = last.as_ref().map_or(merit, |last| merit.max(state.merit(last)));
    let slack = 2.0 * state.resolution() + margins;
    let allowed = |inset: f64| match leeway {
        Some(leeway) => leeway + margins,
        None => slack + inset.min(tuning::DESIGN_MOST_INSET) * cost,
    };
    let outcome = |study: &Study, inset: f64| match study.best.f - merit {
        _ if !study.has_feasible_point() => None,
        above if above < -2.0 * (slack + leeway.unwrap_or(0.0) + promised + cost) => {
            Some(Err(study.best.clone()))
        }
        above => (above <= allowed(inset)).then_some(Ok(())),
    };
    for inset in tuning::DESIGN_INSETS {
        if let Some(outcome) = outcome(study, inset) {
            return outcome;
        }
        // The model moves to the last point, and aims further inside the limits from there.
        if let Some(centre) = last {
            (state.model.x, state.model.values) = (centre.x.clone(), centre.vector());
            state.centre = centre;
        }
        let mut subproblem = state.subproblem();
        subproblem.insets = &grain * inset;
        let Some(d) = step::projection(&subproblem, &state.sizes * 0.0, &state.forces) else {
            break;
        };
        last = study.at(&[&state.model.x + d]).await.remove(0);
        // An output may have little noise here, and still a slope that is too rough to aim by.
        for (output, by) in last.iter().flat_map(|last| study.broken(last)) {
            grain[output] = grain[output].max(by / 2.0);
        }
    }
    // Limits that leave no room may still be met at round numbers.
    let x = study.space().point(&state.centre.x).to_vec();
    let rounded = |digits: usize| -> Vector {
        let each = x.iter().map(|x| format!("{x:.digits$e}").parse().unwrap_or(*x));
        study.space().locate(&Point::new(each.collect()))
    };
    let mut places = [9, 7, 5].map(rounded).to_vec();
    // Or round-off may fall their way at a point a few bits off.
    let bits = study.space().float_grain(&state.centre.x) * (2.0 / tuning::FLOAT_STEPS);
    for _ in 0..if study.has_feasible_point() { 0 } else { tuning::DESIGN_JITTERS } {
        places.push(
            &state.centre.x + study.sampler.oracle.random_vector(bits.len()).component_mul(&bits),
        );
    }
    study.at(&places).await;
    outcome(study, f64::INFINITY).unwrap_or_else(|| Err(state.centre.clone()))
}
