//! A trust-region descent on an ℓ₁ merit.

use super::{
    opening::resurvey,
    progress::Progress,
    secant::KnownCurvature,
    state::State,
    stencil::AxisStencil,
    step::{self, SqpStep},
    study::Study,
    trials::{Trial, needs_central, try_steps},
};
use crate::{problem::program::Objective, tuning};

/// Why a descent has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The models promise nothing that matters.
    Settled,
    /// No trial gains, steps crawl, or the limits come no nearer.
    Stuck,
    /// The owner's own condition holds, or a variable has run away.
    Halted,
}

pub async fn descend(
    study: &mut Study<'_>,
    state: &mut State,
    halts: impl Fn(&Study, &State) -> bool,
) -> Ending {
    let mut progress = Progress::new();
    // The first stencil is too wide for a check to rest on.
    let mut is_rough = state.share(&state.spacings) >= tuning::DESIGN_FIRST_SPACINGS[0];
    loop {
        if halts(study, state) || study.space().runaway(&state.centre.x).is_some() {
            return Ending::Halted;
        }
        study.sampler.oracle.narrow();
        let SqpStep { path, is_elastic, .. } = plan_step(state);
        let path = state.promising(path);
        let (d, before) = (state.lowest_on(&path), state.merit_here());
        // Slopes are surer than values, so under noise a step is worth taking for a single σ.
        let least = if state.is_coarse() { state.sigma() } else { state.resolution() };
        let enough = least.max(tuning::DESIGN_MARGIN_SHARE * study.sampler.oracle.margin(before));
        let is_spent = (before - state.predicted_merit(&d)).abs() <= enough
            && state.share(&d) < 0.9 * state.radius;
        let is_short =
            state.share(&d) <= tuning::DESIGN_SETTLED * study.sampler.oracle.tolerance.sqrt();
        if is_short || is_spent && state.is_nearly_feasible(study) {
            if !std::mem::take(&mut is_rough) {
                return Ending::Settled;
            }
            resurvey(study, state, state.centre.clone(), 0).await;
            continue;
        }

        let from = state.centre.x.clone();
        let Some(trial) = try_steps(study, state, path).await else {
            state.model.unbend();
            return Ending::Stuck;
        };
        let gained = before - state.merit(&trial.sample);
        let length = state.share(&(&trial.sample.x - &from));
        if !accept(study, state, trial).await {
            return Ending::Stuck;
        }
        study.sampler.oracle.step += 1;
        study.sampler.oracle.summarise(&from, &state.centre.iterate(), &state.gradient(), 1.0);
        study.sampler.oracle.amend_noise(state.sigma());
        is_rough = false;
        progress.add(study, state, length, gained, is_elastic);
        if progress.is_stuck(from.len()) {
            return Ending::Stuck;
        }
    }
}

/// Brings the multipliers, the curvature and the merit up to date with a fresh Jacobian.
pub fn plan_step(state: &mut State) -> SqpStep {
    update_remainder(state);
    state.forces = step::solve(&state.subproblem(), state.radius, &state.forces, 1).forces;
    update_remainder(state);
    let step = state.step(state.radius);
    state.forces = step.forces.clone();
    state.set_penalties(&step.prices);
    step
}

fn update_remainder(state: &mut State) {
    state.model.remainder.fill(0.0);
    if state.is_whole {
        return;
    }
    let subproblem = state.subproblem();
    let linear = subproblem.at_centre(&state.forces);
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
async fn accept(study: &mut Study<'_>, state: &mut State, trial: Trial) -> bool {
    let Trial { sample, predicted, probes, .. } = trial;
    let (here, noise) = (state.merit_here(), tuning::NOISE_ALLOWANCE * state.sigma());
    state.ratio = (here - state.merit(&sample) + noise) / ((here - predicted).abs() + noise);
    let (length, radius) = (state.share(&(&sample.x - &state.model.x)), state.radius);
    let radius = match state.ratio {
        0.7.. => radius.max(tuning::DESIGN_GROWTH * length),
        0.2.. => (radius / 2.0).max(length),
        _ => (radius / 10.0).max(length / 2.0),
    };
    state.radius = radius.clamp(tuning::DESIGN_LEAST_RADIUS, tuning::DESIGN_MOST_RADIUS);
    let (stencil, samples) = probes.unwrap_or_else(|| {
        let room = study.sampler.oracle.width.spare_slots(state.sizes.len());
        (
            AxisStencil::plan(study, state, &sample.x, room, needs_central(state, predicted)),
            Vec::new(),
        )
    });
    stencil.complete(study, state, sample, samples).await
}
