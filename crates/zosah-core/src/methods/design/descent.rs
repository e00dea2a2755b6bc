//! A trust-region descent on an ℓ₁ merit. Each trial point goes out together with its probes.

use super::{
    secant::Prior,
    state::State,
    stencil::{Need, Stencil},
    study::Study,
};
use crate::{
    Vector, probing::sampler::Sample, problem::program::Objective, step::sqp::Step, tuning,
};

/// Why a descent has ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The models promise nothing that matters.
    Settled,
    /// No trial gains, or the limits come no nearer.
    Stuck,
    /// The owner's own condition holds, or a variable has run away.
    Halted,
}

/// A step that was evaluated.
struct Trial {
    sample: Sample,
    /// By how much it lowers the merit, with the allowance for noise, and the merit that was predicted.
    gain: f64,
    predicted: f64,
    /// Its stencil, with the samples that came along.
    probes: Option<(Stencil, Vec<Option<Sample>>)>,
}

pub async fn descend(
    study: &mut Study<'_>,
    state: &mut State,
    halts: impl Fn(&Study, &State) -> bool,
) -> Ending {
    let (mut idle_steps, mut least_violation) = (0, f64::INFINITY);
    loop {
        if halts(study, state) || study.space().runaway(&state.centre.x).is_some() {
            return Ending::Halted;
        }
        let step = plan_step(study, state);
        let d = state.lowest_on(&step.path);
        let before = state.merit(&state.model.values);
        let promise = before - state.predicted_merit(&d);
        let enough = state
            .resolution()
            .max(tuning::DESIGN_MARGIN_SHARE * study.sampler.oracle.margin(before));
        let is_inside = state.share(&d) < 0.9 * state.radius;
        if state.share(&d) <= 1e-5_f64 || promise.abs() <= enough && is_inside {
            return Ending::Settled;
        }

        let from = state.centre.x.clone();
        let remainder = state.model.remainder.clone();
        let Some(trial) = try_steps(study, state, step.path).await else {
            state.model.unbend();
            state.model.remainder = remainder;
            return Ending::Stuck;
        };
        let gained = before - state.merit(&trial.sample.vector());
        if !accept(study, state, trial).await {
            return Ending::Stuck;
        }
        let gradient = state.model.jacobian.tr_mul(&state.weights());
        study.sampler.oracle.step += 1;
        study.sampler.oracle.summarise(&from, &state.centre.iterate(), &gradient, 1.0);

        let violation = study.violation(&state.centre);
        let is_idle =
            gained <= state.resolution() || step.is_elastic && violation > 0.9 * least_violation;
        (idle_steps, least_violation) =
            (if is_idle { idle_steps + 1 } else { 0 }, violation.min(least_violation));
        if idle_steps >= 3.0_f64 as usize {
            return Ending::Stuck;
        }
    }
}

/// Brings the multipliers, the curvature and the merit up to date with a fresh Jacobian.
pub fn plan_step(study: &Study, state: &mut State) -> Step {
    update_remainder(study, state);
    state.forces = state.subproblem(study).solve(state.radius, &state.forces, 1).forces;
    update_remainder(study, state);
    let step = state.step(study, state.radius);
    state.forces = step.forces.clone();
    state.set_penalties(&step.prices);
    step
}

fn update_remainder(study: &Study, state: &mut State) {
    state.model.remainder.fill(0.0);
    if state.is_whole {
        return;
    }
    let subproblem = state.subproblem(study);
    let linear = subproblem.linearise(&(&state.sizes * 0.0), &state.forces, None);
    let is_fit = matches!(state.program.objective, Objective::Squares(..));
    let prior = Prior {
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

/// Rounds of trials, each of which bends the model, until a new Jacobian is the better buy.
async fn try_steps(
    study: &mut Study<'_>,
    state: &mut State,
    mut path: Vec<Vector>,
) -> Option<Trial> {
    let (n, width) = (state.sizes.len(), study.sampler.oracle.width);
    let (here, noise) = (state.merit(&state.model.values), tuning::NOISE_ALLOWANCE * state.sigma());
    let whole = n + state.model.entries.len();
    let centres = (width.0 / (whole + 1)).clamp(1, 4.0_f64 as usize);
    let mut best: Option<Trial> = None;
    for attempt in 0..8.0_f64 as usize {
        let rivals = if width.0 > whole + 3 || attempt > 0 { 4.0_f64 as usize } else { 1 };
        let steps =
            trial_steps(study, state, &path, centres.max(rivals.min(1 + width.spare_slots(n + 1))));
        let d = steps[0].clone();
        let is_central =
            state.is_coarse() && here - state.predicted_merit(&d) < 100.0_f64 * state.sigma();
        let room = if centres > 1 { whole } else { width.spare_slots(n + steps.len()) };
        let places: Vec<Vector> =
            steps.iter().map(|d| study.space().settle(&(&state.model.x + d))).collect();
        let plan = |x: &Vector| {
            Stencil::plan(
                study,
                state,
                x,
                room,
                Need { pace: state.share(&(x - &state.model.x)), is_central },
            )
        };
        let stencils: Vec<Stencil> =
            places.iter().take(if width.0 > 1 { centres } else { 0 }).map(plan).collect();

        let batch = places.iter().chain(stencils.iter().flat_map(|stencil| &stencil.places));
        let mut samples = study.at(&batch.take(width.0).cloned().collect::<Vec<_>>()).await;
        let (mut probes, mut stencils) =
            (samples.split_off(places.len()).into_iter(), stencils.into_iter());
        let (first, mut first_wins) = (samples[0].clone(), false);
        for (k, sample) in samples.into_iter().enumerate() {
            let probes = stencils.next().map(|stencil| {
                let samples = probes.by_ref().take(stencil.places.len()).collect();
                (stencil, samples)
            });
            let Some(sample) = sample else { continue };
            let gain = (here + noise - state.merit(&sample.vector()))
                * if probes.is_some() || width.0 == 1 { 1.0 } else { 0.5_f64 };
            if gain > best.as_ref().map_or(0.0, |best| best.gain) && sample.x != state.model.x {
                let predicted = state.predicted_merit(&(&sample.x - &state.model.x));
                (best, first_wins) = (Some(Trial { sample, gain, predicted, probes }), k == 0);
            }
        }
        if best.is_some()
            && ((n as f64) < 2.0_f64 * width.0 as f64
                || attempt >= 4.0_f64 as usize
                || first.is_none())
        {
            break;
        }
        let Some(first) = first else {
            // One crash in twenty is luck, and a second one a wall.
            let shrink = if attempt == 0 {
                0.999
            } else if steps.len() < 3 {
                0.4
            } else {
                0.02
            };
            path.iter_mut().for_each(|d| *d *= shrink);
            continue;
        };

        let (d, outputs) = (&first.x - &state.model.x, first.vector());
        let length = state.share(&d);
        if length < tuning::DESIGN_LEAST_STEP {
            break;
        }
        state.model.bend(&d, &outputs, &state.sigmas, &state.sizes);
        match &best {
            None => state.radius = length * if steps.len() < 3 { 0.4_f64 } else { 0.12_f64 },
            Some(best)
                if first_wins
                    && length > 0.99 * state.radius
                    && best.gain > 0.7 * (here - best.predicted) =>
            {
                state.radius *= 2.0_f64
            }
            Some(_) => {}
        }
        path = state.step(study, state.radius).path;
        if let Some(best) = &best {
            let reached = state.merit(&best.sample.vector());
            let more = reached - state.predicted_merit(&state.lowest_on(&path));
            if more < (1.0_f64 * (here - reached) * width.0 as f64 / n as f64).max(noise) {
                break;
            }
        }
    }
    best
}

/// The step, one of a wider radius, and then shorter ones on an arc that sets out along the first QP's.
fn trial_steps(study: &Study, state: &State, path: &[Vector], count: usize) -> Vec<Vector> {
    let d = state.lowest_on(path);
    let mut others = Vec::new();
    if count > 1 && state.share(&d) > 0.99 * state.radius {
        others.push(state.lowest_on(&state.step(study, 3.0_f64 * state.radius).path));
    }
    others.extend([0.4, 0.1, 0.03].map(|t| &path[0] * t + (&d - &path[0]) * (t * t)));
    others.retain(|other| state.share(&(other - &d)) > 0.05 * state.share(&d));
    [d].into_iter().chain(others).take(count).collect()
}

/// Moves to the trial, and tells whether a Jacobian could be measured there.
async fn accept(study: &mut Study<'_>, state: &mut State, trial: Trial) -> bool {
    let Trial { sample, predicted, probes, .. } = trial;
    let (here, noise) = (state.merit(&state.model.values), tuning::NOISE_ALLOWANCE * state.sigma());
    let ratio = (here - state.merit(&sample.vector()) + noise) / ((here - predicted).abs() + noise);
    let (length, radius) = (state.share(&(&sample.x - &state.model.x)), state.radius);
    let radius = match ratio {
        0.7.. => radius.max(3.0_f64 * length),
        0.2.. => (radius / 2.0).max(length),
        _ => (radius / 10.0).max(length / 2.0),
    };
    state.radius = radius.clamp(0.01_f64, tuning::DESIGN_MOST_RADIUS);
    let (stencil, samples) = probes.unwrap_or_else(|| {
        let is_central = state.is_coarse() && here - predicted < 100.0_f64 * state.sigma();
        let room = study.sampler.oracle.width.spare_slots(state.sizes.len());
        (
            Stencil::plan(study, state, &sample.x, room, Need { pace: length, is_central }),
            Vec::new(),
        )
    });
    stencil.complete(study, state, sample, samples).await
}
