//! Rounds of trial steps. Each goes out with its probes, and each miss bends the model.

use super::{
    state::{NEGLIGIBLE_SHARE, State},
    stencil::AxisStencil,
    walls,
};
use crate::{
    Need, Vector,
    noise::{NOISE_ALLOWANCE, RESOLVED},
    search::{Oracle, Sample},
    step::LINE_ROUNDS,
};

/// The radius becomes these multiples of a good step, and of a rejected one.
pub const RADIUS_GROWTH: f64 = 3.0;
const RADIUS_SHRINK: f64 = 0.4;
/// The most trials in a round.
const MOST_TRIALS: usize = 4;

/// A step that was evaluated, and lowers the merit.
pub struct Trial {
    pub sample: Sample,
    /// The merit that was predicted for it.
    pub predicted: f64,
    /// Its stencil, with the samples that came along.
    pub probes: Option<(AxisStencil, Vec<Option<Sample>>)>,
    /// What it gains, less for one that came without its probes.
    worth: f64,
}

/// Tries steps, the first along `path`, until a new Jacobian is the better buy.
pub async fn try_steps(
    oracle: &mut Oracle,
    state: &mut State,
    mut path: Vec<Vector>,
) -> Option<Trial> {
    let (n, width) = (state.sizes.len(), oracle.width.0);
    let (mut best, mut failures): (Option<Trial>, _) = (None, 0);
    for attempt in 0..LINE_ROUNDS {
        let (first, count) = try_round(oracle, state, &path, attempt, &mut best).await;
        // Where a Jacobian takes several rounds, one more trial may gain more for its cost.
        let goes_on = n >= 2 * width && attempt < LINE_ROUNDS / 2 && first.is_some();
        if best.is_some() && !goes_on {
            break;
        }
        let Some(first) = first else {
            // One failure may be luck. A second one is a wall.
            failures += 1;
            if failures == 2 && walls::draw_in(oracle, state, &state.lowest_on(&path)).await {
                path = state.step(state.radius).path;
            } else {
                let shrink = if failures == 1 { 0.999 } else { RADIUS_SHRINK.powi(count as i32) };
                path.iter_mut().for_each(|d| *d *= shrink);
            }
            continue;
        };

        let (d, here) = (&first.x - &state.model.x, state.merit_here());
        let length = state.share(&d);
        if length < NEGLIGIBLE_SHARE {
            break;
        }
        state.model.bend(&d, &first.vector(), &state.sigmas, &state.sizes);
        let Some(best) = &best else {
            state.radius = length * RADIUS_SHRINK * if count < 3 { 1.0 } else { 0.3 };
            path = state.step(state.radius).path;
            continue;
        };
        let reached = state.merit(&best.sample);
        if best.sample.x == first.x
            && length > 0.99 * state.radius
            && here - reached > 0.7 * (here - best.predicted)
        {
            state.radius *= 2.0;
        }
        path = state.step(state.radius).path;
        let more = reached - state.predicted_merit(&state.lowest_on(&path));
        if more < ((here - reached) * width as f64 / n as f64).max(NOISE_ALLOWANCE * state.sigma())
        {
            break;
        }
    }
    best
}

/// One round, which may bring a new `best`. It gives the first trial's sample, and how many there were.
async fn try_round(
    oracle: &mut Oracle,
    state: &State,
    path: &[Vector],
    attempt: usize,
    best: &mut Option<Trial>,
) -> (Option<Sample>, usize) {
    let (n, width) = (state.sizes.len(), oracle.width);
    let whole = n + state.model.entries.len();
    let centres = (width.0 / (whole + 1)).clamp(1, MOST_TRIALS);
    let rivals = if width.0 > whole + 3 || attempt > 0 { MOST_TRIALS } else { 1 };
    let steps = trial_steps(state, path, centres.max(rivals.min(1 + width.spare_slots(n + 1))));
    let is_central = needs_central(state, state.predicted_merit(&steps[0]));
    let room = if centres > 1 { whole } else { width.spare_slots(n + steps.len()) };
    let places: Vec<Vector> = steps.iter().map(|d| state.place(&oracle.space, d)).collect();
    let probed = places.iter().take(if width.0 > 1 { centres } else { 0 });
    let stencils: Vec<AxisStencil> =
        probed.map(|x| AxisStencil::plan(oracle, state, x, room, is_central)).collect();

    let batch: Vec<Vector> = places
        .iter()
        .chain(stencils.iter().flat_map(|stencil| &stencil.places))
        .take(width.0)
        .cloned()
        .collect();
    let need_of = |k: usize| match (k.checked_sub(places.len()), stencils.first()) {
        (Some(probe), Some(first)) => first.need(probe),
        _ if k == 0 => Need::Needed,
        _ => Need::Spare,
    };
    let mut samples = oracle.samples_eagerly(&batch, need_of).await;
    let (mut probes, mut stencils) =
        (samples.split_off(places.len()).into_iter(), stencils.into_iter());
    let (first, allowed) =
        (samples[0].clone(), state.merit_here() + NOISE_ALLOWANCE * state.sigma());
    for sample in samples {
        let probes = stencils.next().map(|stencil| {
            let samples = probes.by_ref().take(stencil.places.len()).collect();
            (stencil, samples)
        });
        let Some(sample) = sample.filter(|sample| sample.x != state.model.x) else { continue };
        let worth = (allowed - state.merit(&sample)) * if probes.is_some() { 1.0 } else { 0.5 };
        if worth > best.as_ref().map_or(0.0, |best| best.worth) {
            let predicted = state.predicted_merit(&(&sample.x - &state.model.x));
            *best = Some(Trial { sample, predicted, probes, worth });
        }
    }
    (first, places.len())
}

/// Whether a step to this `predicted` merit gains so little that forward differences would mislead the next.
pub fn needs_central(state: &State, predicted: f64) -> bool {
    state.is_coarse() && state.merit_here() - predicted < RESOLVED * state.sigma()
}

/// The step, a longer one, and then shorter ones on an arc that sets out along the first QP's.
fn trial_steps(state: &State, path: &[Vector], count: usize) -> Vec<Vector> {
    let d = state.lowest_on(path);
    let mut others = Vec::new();
    if count > 1 && state.share(&d) > 0.99 * state.radius {
        others.push(state.lowest_on(&state.step(RADIUS_GROWTH * state.radius).path));
    }
    let shares = (1..count as i32).map(|k| RADIUS_SHRINK.powi(k));
    others.extend(shares.map(|t| &path[0] * t + (&d - &path[0]) * (t * t)));
    others.retain(|other| state.share(&(other - &d)) > 0.05 * state.share(&d));
    [d].into_iter().chain(others).take(count).collect()
}
