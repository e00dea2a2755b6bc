//! A trust-region descent on an ℓ₁ merit.

use super::{
    headway::Headway,
    opening::remeasure,
    secant::KnownCurvature,
    state::State,
    stencil::{AxisStencil, FIRST_SPACINGS},
    step::{self, SqpStep},
    trials::{RADIUS_GROWTH, Trial, needs_central, try_steps},
};
use crate::{
    check::GOOD_SHARE, descent::method::Ending, noise::NOISE_ALLOWANCE, problem::Objective,
    search::Oracle, step::MAX_STEP,
};

/// The least radius after a step that was taken, in the variables' sizes.
const LEAST_RADIUS: f64 = 0.01;

pub async fn take_steps(
    oracle: &mut Oracle,
    state: &mut State,
    halts: impl Fn(&Oracle, &State) -> bool,
) -> Ending {
    let mut headway = Headway::new();
    // The first stencil is too wide for a check to rest on.
    let mut is_rough = state.share(&state.spacings) >= FIRST_SPACINGS[0];

    loop {
        if halts(oracle, state) || oracle.space.runaway(&state.centre.x).is_some() {
            return Ending::Halted;
        }
        oracle.narrow(0);
        oracle.take_late();
        let SqpStep { path, is_elastic, .. } = plan_step(state);

        let (d, before) = (state.lowest_on(&path), state.merit_here());
        // Slopes are surer than values, so under noise a step is worth taking for a single σ.
        let least = if state.is_coarse() { state.sigma() } else { state.resolution() };
        let enough = least.max(GOOD_SHARE * oracle.margin(before));
        let is_spent = (before - state.predicted_merit(&d)).abs() <= enough
            && state.share(&d) < 0.9 * state.radius;
        let is_short = state.share(&d) <= oracle.tolerance().sqrt();
        if is_short || is_spent && state.is_nearly_feasible() {
            if !std::mem::take(&mut is_rough) {
                return Ending::Settled;
            }
            remeasure(oracle, state, state.centre.clone(), 0).await;
            continue;
        }

        let from = state.centre.x.clone();
        let Some(trial) = try_steps(oracle, state, path).await else {
            state.model.unbend();
            return Ending::Stuck;
        };
        let gained = before - state.merit(&trial.sample);

        if !accept(oracle, state, trial).await {
            return Ending::Stuck;
        }
        (oracle.step, is_rough) = (oracle.step + 1, false);
        oracle.summarise(&from, &state.centre.iterate(), &state.gradient(), 1.0, state.sigma());

        headway.add(oracle, state, state.share(&(&state.centre.x - &from)), gained, is_elastic);
        if headway.is_stuck(from.len()) {
            return Ending::Stuck;
        }
    }
}

/// Brings the multipliers, the curvature and the merit up to date with a fresh Jacobian.
pub fn plan_step(state: &mut State) -> SqpStep {
    update_remainder(state);
    state.multipliers =
        step::solve(&state.subproblem(), state.radius, &state.multipliers, 1).multipliers;
    update_remainder(state);
    let step = state.step(state.radius);
    state.multipliers = step.multipliers.clone();
    state.set_penalties(&step.prices);
    state.steer(&step.path);
    step
}

fn update_remainder(state: &mut State) {
    state.model.remainder.fill(0.0);
    if state.is_whole {
        return;
    }
    let subproblem = state.subproblem();
    let linear = subproblem.at_centre(&state.multipliers);
    // The Gauss-Newton matrix is nearly all of a fit's curvature.
    let is_fit = matches!(state.program.objective, Objective::Squares(..));
    let prior = KnownCurvature {
        model: &state.model,
        weights: &state.weights(),
        sizes: &state.sizes,
        ages: &state.ages,
        gauss_newton: subproblem.gauss_newton(&linear),
        guess: linear.unit * if is_fit { 1e-3 } else { 1.0 },
    };
    if let Some(remainder) = state.secants.remainder(&prior) {
        state.model.remainder = remainder;
    }
}

/// Moves to the trial, and tells whether a Jacobian could be measured there.
async fn accept(oracle: &mut Oracle, state: &mut State, trial: Trial) -> bool {
    let Trial { sample, predicted, probes, .. } = trial;
    let (here, noise) = (state.merit_here(), NOISE_ALLOWANCE * state.sigma());
    let ratio = (here - state.merit(&sample) + noise) / ((here - predicted).abs() + noise);
    let (length, radius) = (state.share(&(&sample.x - &state.model.x)), state.radius);
    let radius = match ratio {
        0.7.. => radius.max(RADIUS_GROWTH * length),
        0.2.. => (radius / 2.0).max(length),
        _ => (radius / 10.0).max(length / 2.0),
    };
    state.radius = radius.clamp(LEAST_RADIUS, MAX_STEP);
    let (stencil, samples) = probes.unwrap_or_else(|| {
        let room = oracle.width.spare_slots(state.sizes.len());
        (
            AxisStencil::plan(oracle, state, &sample.x, room, needs_central(state, predicted)),
            Vec::new(),
        )
    });
    stencil.complete(oracle, state, sample, samples).await
}
