//! The trial steps of a round. They aim inside the limits by the model's error, so that a run which is
//! cut short already holds a good design.

use super::{opening::FIRST_SPACING, pace::Pace, plan::Plan, rest::SURELY, state::State};
use crate::{Vector, check::WORTH_A_SLOT, problem::Program, space::HIDDEN_GRAIN};

const MOST_TRIALS: usize = 4;
/// An inset is at most this share of what the step changes, beside the noise.
const MOST_INSET: f64 = 0.05;
/// All insets together cost this share of a negligible gain, which spares rounds that land just outside.
const SPARE: f64 = 0.01;
/// A lone worker tries a last step that gains this share of a negligible gain.
const LAST_GAIN: f64 = 0.02;
/// The multiples of the step that are tried while trials fail.
const DETOURS: [f64; 6] = [1.0, 0.8, 0.4, 1.5, 0.15, 2.5];

/// How many of so many `slots` go to trials, in a descent or one that `is_resting`.
pub fn trial_count(
    state: &State,
    plan: &Plan,
    pace: &Pace,
    is_resting: bool,
    slots: usize,
) -> usize {
    let (precision, negligible) = (plan.precision, plan.precision.negligible());
    match slots {
        _ if state.is_large() => slots.min(1 + usize::from(pace.failures > 0)),
        1 if pace.owed > 0 => 0,
        1 => usize::from(
            !is_resting
                || !precision.is_rough
                    && plan.promise > precision.sigma.max(LAST_GAIN * negligible),
        ),
        _ if is_resting && !precision.is_rough => {
            usize::from(slots > 2 && plan.promise > WORTH_A_SLOT * negligible)
        }
        _ => {
            MOST_TRIALS.min(slots.saturating_sub(state.sizes.len()).max(1 + usize::from(slots > 2)))
        }
    }
}

/// Up to `count` steps, and the program that the first is aimed at. The others take other radii, or
/// near the end other insets.
pub fn trial_steps(
    state: &mut State,
    plan: &Plan,
    pace: &Pace,
    count: usize,
) -> (Program, Vec<Vector>) {
    let (base, radius, length) = (state.program.clone(), state.radius, plan.length);
    if count == 0 {
        return (base, Vec::new());
    }
    let insets = insets(state, plan) * 1.6f64.powf(pace.overshoots);
    let others = match plan.is_ending() && pace.lost == 0 {
        true if state.roughness.is_random => [(radius, 1.06), (radius, 2.0), (radius, 0.85)],
        true => [(radius, 0.2), (radius, 2.0), (radius, -0.5)],
        false if length > 0.99 * radius => {
            [(0.4 * length, 1.0), (2.5 * radius, 1.0), (radius, 3.0)]
        }
        false => [(0.4 * length, 1.0), (radius, 3.0), (radius, 0.0)],
    };
    let mut aim = |radius: f64, times: f64| {
        state.program = base.inset(&(&insets * times));
        let step = state.step(radius);
        let d = state.lowest_on(&step.path);
        let aimed = std::mem::replace(&mut state.program, base.clone());
        // The limits may leave no room.
        (!step.is_elastic || plan.is_elastic).then_some((aimed, d))
    };
    let first =
        base.limits().any(|(_, row)| !row.is_equality()).then(|| aim(radius, 1.0)).flatten();
    let room = if first.is_some() { 1.0 } else { 0.0 };
    let (aimed, first) = first.unwrap_or_else(|| (base.clone(), plan.optimum.clone()));
    let mut steps = vec![first];
    for (radius, times) in others {
        let other = (steps.len() < count).then(|| aim(radius, times * room)).flatten();
        steps.extend(other.map(|(_, d)| d).filter(|d| !steps.contains(d)));
    }

    if !state.is_walled() {
        steps.iter_mut().for_each(|d| *d *= DETOURS[pace.lost % DETOURS.len()]);
    } else if pace.doubts_wall() {
        let wall = state.wall.take();
        steps.pop();
        steps.push(state.lowest_on(&state.step(radius.max(FIRST_SPACING)).path));
        state.wall = wall;
    }
    (aimed, steps)
}

/// For each output, how far inside its limit to aim: by the model's error, and by the noise.
fn insets(state: &State, plan: &Plan) -> Vector {
    let (spans, rounding) = (state.model.spans(&state.sizes), state.rounding());
    let errors = match state.is_large() {
        true => &spans * 0.0,
        false => state.model.surrogate.errors_at(&plan.optimum.component_div(&state.sizes)),
    };
    let spare = (SPARE * plan.precision.fine / state.magnitude()).min(HIDDEN_GRAIN);
    Vector::from_fn(errors.len(), |i, _| {
        let (error, sigma) = (errors[i], state.sigmas[i]);
        let (noise, most) = match state.roughness.is_random {
            true => (1.1 * SURELY * error.min(sigma), 3.0 * sigma),
            false => (sigma / 2.0, 2.0 * sigma),
        };
        error.hypot(noise).min(MOST_INSET * spans[i] * plan.length + most)
            + rounding[i] / 4.0
            + spare * spans[i]
    })
}
