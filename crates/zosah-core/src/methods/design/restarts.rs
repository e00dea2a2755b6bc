//! The outer loop: descend, restore and check, until a check is passed or too many have led nowhere.

use super::{
    check::{Finding, check_minimum},
    descent::{Ending, descend},
    opening::{open, resurvey, survey},
    restoration::{Conflict, restore},
    smoothness::measure_noise,
    state::State,
    study::Study,
};
use crate::{
    Goal, Reason, Solution, Vector, probing::sampler::Sample, search::oracle::Oracle,
    termination::unbounded::unbounded, tuning,
};

pub fn is_for(variables: &[crate::Variable], goal: &Goal) -> bool {
    goal.is_design() || variables.iter().any(|v| v.discrete.is_some())
}
pub fn space(
    variables: &[crate::Variable],
    _s: &crate::Settings,
) -> Result<crate::space::domain::Space, crate::InvalidInput> {
    let mut variables = variables.to_vec();
    for v in &mut variables {
        if v.lower > 0.0
            && v.upper >= 3.0_f64 * v.lower
            && !(v.typical() <= 2.0 * v.lower && v.upper > 1e6 * v.lower && v.lower < 1e-3)
        {
            v.logarithmic.get_or_insert(true);
        }
    }
    crate::space::domain::Space::new(&variables)
}

pub async fn minimize(mut oracle: Oracle, goal: Goal) -> Solution {
    let (mut study, mut state) = match open(&mut oracle, &goal).await {
        Ok(opened) => opened,
        Err(reason) => return oracle.solution(reason),
    };
    let reason = match state.sizes.len() {
        0 => Reason::Pinned,
        _ => solve(&mut study, &mut state).await,
    };
    let is_lost = !study.is_feasible(&study.best) && !matches!(reason, Reason::Infeasible { .. });
    let reason = if is_lost { Conflict::at_best(&study).reason(&study) } else { reason };
    solution(&study, &state, reason)
}

pub async fn solve(study: &mut Study<'_>, state: &mut State) -> Reason {
    let first = state.centre.f;
    let (mut mark, mut strikes, mut has_escaped) = ((f64::INFINITY, f64::INFINITY), 0, false);
    loop {
        let ending = descend(study, state, |_, _| false).await;
        let is_feasible = state.is_nearly_feasible(study);
        if let Some(reason) =
            unbounded(study.space(), &state.centre.iterate()).filter(|_| is_feasible)
        {
            return reason;
        }
        // A strike is a descent after which the centre is no better than ever before.
        let reached = (
            if is_feasible { 0.0 } else { study.violation(&state.centre) },
            state.merit(&state.model.values),
        );
        let slight = state.resolution() + tuning::DESIGN_SLIGHT * state.force();
        let has_gained = reached.0 < mark.0 / 2.0 || is_feasible && reached.1 < mark.1 - slight;
        (mark, strikes) = if has_gained { (reached, 0) } else { (mark, strikes + 1) };
        let is_last = strikes >= tuning::DESIGN_STRIKES;
        let crawl = Reason::Crawl { checks: strikes, limit: slight };

        let (from, radius) = if !is_feasible && (ending != Ending::Settled || strikes > 0) {
            if is_last {
                return crawl;
            }
            let from =
                if ending == Ending::Halted { study.best.clone() } else { state.centre.clone() };
            if ending == Ending::Stuck && measure_noise(study, state).await {
                (from, tuning::DESIGN_RESTART_RADIUS)
            } else {
                match restore(study, from).await {
                    Ok(sample) => (sample, tuning::DESIGN_RESTART_RADIUS.powi(strikes as i32 + 1)),
                    Err(conflict) => return conflict.reason(study),
                }
            }
        } else {
            let finding = check_minimum(study, state, has_escaped && !has_gained).await;
            has_escaped = matches!(finding, Finding::Escape { .. });
            match finding {
                Finding::Minimum { reason, merit, last } => {
                    match land(study, state, merit, last).await {
                        Ok(()) => return doubt_under_noise(state, first).unwrap_or(reason),
                        Err(_) if is_last => return crawl,
                        Err(from) => (from, tuning::DESIGN_RESTART_RADIUS),
                    }
                }
                Finding::Doubt(reason) | Finding::Escape { downward: Some(reason), .. }
                    if is_last =>
                {
                    return reason;
                }
                _ if is_last => return crawl,
                Finding::Lower(sample) => {
                    resurvey(study, state, sample).await;
                    continue;
                }
                Finding::Escape { sample, .. } => {
                    let radius = state.share(&(&sample.x - &state.model.x));
                    (sample, radius)
                }
                Finding::OtherNoise => {
                    state.forget_curvature();
                    resurvey(study, state, state.centre.clone()).await;
                    continue;
                }
                Finding::Doubt(_) => {
                    if strikes > 0 {
                        study.shrink_sizes();
                    }
                    (state.centre.clone(), tuning::DESIGN_RESTART_RADIUS)
                }
            }
        };
        *state = State::new(study, study.program.clone(), from, radius);
        if !survey(study, state).await {
            return Reason::Failures { count: study.sampler.oracle.failures };
        }
    }
}

/// Makes the best point one that meets every limit as printed, and is as good as the checked
/// minimum with this `merit`. If that fails, it gives the point from which to go on.
async fn land(
    study: &mut Study<'_>,
    state: &mut State,
    merit: f64,
    mut last: Option<Sample>,
) -> Result<(), Sample> {
    let grain = &state.sigmas
        + state.model.jacobian.abs() * study.space().rounding_steps(&state.model.x) / 3.0;
    let weights = state.weights().abs();
    let slack = |insets: &Vector| {
        let margins = weights.dot(&(insets + study.tolerances()))
            + 10.0 * tuning::DESIGN_MARGIN * state.force();
        2.0 * state.resolution() + margins + study.sampler.oracle.margin(merit) / 2.0
    };
    let slacks = tuning::DESIGN_INSETS.map(|inset| slack(&(&grain * inset)));
    let promised = (state.merit(&state.model.values) - merit).abs();
    for (inset, slack) in tuning::DESIGN_INSETS.into_iter().zip(slacks) {
        if study.is_feasible(&study.best) && study.best.f <= merit + slack + promised {
            let is_elsewhere = study.best.f < merit - 2.0 * (slacks[0] + promised);
            return if is_elsewhere { Err(study.best.clone()) } else { Ok(()) };
        }
        // The model moves to the last point, and aims further inside the limits from there.
        let centre = last.take().unwrap_or_else(|| state.centre.clone());
        (state.model.x, state.model.values) = (centre.x.clone(), centre.vector());
        state.centre = centre;
        let mut subproblem = state.subproblem(study);
        subproblem.insets = &grain * inset;
        let d = subproblem.correction(&state.forces).unwrap_or_else(|| &state.sizes * 0.0);
        last = study.at(&[&state.model.x + d]).await.remove(0);
    }
    Err(state.centre.clone())
}

/// Noise that is large beside all that f has done, and beside what holds it, hides any minimum.
fn doubt_under_noise(state: &State, first: f64) -> Option<Reason> {
    let (sigma, f) = (state.sigma(), state.centre.f);
    let limit = tuning::DESIGN_HEAVY_NOISE * (first - f).abs().max(state.force()).max(f.abs());
    (sigma > limit && state.is_coarse() && limit > 0.0).then_some(Reason::Noise { sigma, limit })
}

pub fn solution(study: &Study, state: &State, reason: Reason) -> Solution {
    let mut solution = study.sampler.oracle.solution(reason);
    (solution.x, solution.value) = (study.space().point(&study.best.x), study.best.f);
    solution.violation = study.violation(&study.best);
    if matches!(solution.reason.verdict(), crate::Verdict::Converged | crate::Verdict::Good) {
        // L = f + Σ λ·output, so a rise of a limit changes f by −λ.
        solution.multipliers =
            study.program.limits().map(|(k, _)| -state.forces.multipliers[k]).collect();
        let idle = (0..state.sizes.len())
            .filter(|&j| !study.had_effect[j] && state.model.jacobian.column(j).amax() == 0.0);
        solution.idle_variables = idle.map(|j| study.space().identify(j)).collect();
    }
    solution
}
