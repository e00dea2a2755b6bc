//! Where the model would go, what that would gain, and how far inside the limits to aim.

use super::{state::State, subproblem::Multipliers};
use crate::{
    Vector,
    check::{GOOD_SHARE, Gains, ROUGH, most_left},
    differences::CEILING,
    linalg::dense,
    problem::Objective,
    search::Oracle,
};

knob!(
/// A gain of this many times the tolerance, as a share of f or of what holds it, does not matter.
FINE_GAIN = 20.0);
knob!(ZERO_GAIN = 0.01);
knob!(
/// Under scatter, a result's mean lies this many of its standard errors inside each limit.
pub SURELY = 2.5);
knob!(INSET = 1.0);
knob!(INSET_SPAN = 0.05);

pub struct Plan {
    /// The step to the model's optimum within the radius, and the merit that it gains.
    pub optimum: Vector,
    pub length: f64,
    pub is_random: bool,
    pub width: usize,
    pub promise: f64,
    pub is_elastic: bool,
    pub is_walled: bool,
    /// What the noise is worth, and the least gain that matters.
    pub sigma: f64,
    pub negligible: f64,
    /// Whether the noise decides that, and whether it is so heavy that no minimum can be shown.
    pub is_noisy: bool,
    pub is_rough: bool,
    /// Whether that is more than digits explain, and no close points have shown it.
    pub is_hearsay: bool,
}

impl Plan {
    /// Brings the multipliers and the merit up to date with the model.
    pub fn new(oracle: &Oracle, state: &mut State) -> Self {
        if state.is_large() {
            state.model.remainder = state.differences.secants.remainder(state);
        }
        let step = state.step(state.radius);
        state.multipliers = step.multipliers.clone();
        state.set_penalties(&step.prices);
        state.steer(&step.path);
        let (optimum, here) = (state.lowest_on(&step.path), state.merit_here());
        let promise = here - state.predicted_merit(&optimum);

        // The multipliers of limits that cannot be met yet say little.
        let spans = state.model.spans(&state.sizes);
        let pull = state.program.slopes(&state.model.values).abs().dot(&spans);
        let shares =
            state.sigmas.zip_map(&spans, |sigma, span| if span > 0.0 { sigma / span } else { 0.0 });
        let sigma = if step.is_elastic && pull > 0.0 {
            state.sigma().min(pull * shares.sum())
        } else {
            state.sigma()
        };
        let terms =
            state.worth(&state.model.values.abs()).max(state.program.f(&state.model.values).abs());
        // The edge of failures is found only by bisection, and nothing can be shown there anyway.
        let least = state.unreachable().max(if step.multipliers.wall.is_some() {
            *ROUGH * terms
        } else {
            1e-100
        });
        let fine = fine_gain(oracle, state, terms).max(least).max(GOOD_SHARE * oracle.margin(here));
        let is_rough = sigma > fine && sigma > *ROUGH * terms && sigma < most_left(oracle, here);
        let is_unseen =
            sigma > fine && sigma > *CEILING * state.worth(&state.visible_sigmas(oracle));
        Self {
            is_hearsay: is_unseen && !state.roughness.is_known_at(&state.centre, &state.sizes),
            length: state.share(&optimum),
            is_random: state.roughness.is_random,
            width: oracle.width.0,
            optimum,
            promise,
            is_elastic: step.is_elastic,
            is_walled: step.multipliers.wall.is_some(),
            sigma,
            negligible: sigma.max(fine),
            is_noisy: sigma > fine,
            is_rough,
        }
    }

    /// For each output, how far inside its limit a trial should aim: by the model's error, and by the noise.
    pub fn insets(&self, state: &State) -> Vector {
        let s = self.optimum.component_div(&state.sizes);
        let (errors, spans, rounding) = (
            state.model.surrogate.errors_at(&s),
            state.model.spans(&state.sizes),
            state.rounding(),
        );
        Vector::from_fn(errors.len(), |i, _| {
            let (error, sigma) = (if state.is_large() { 0.0 } else { errors[i] }, state.sigmas[i]);
            let (noise, most) = if state.roughness.is_random {
                ((*SURELY + 0.3) * error.min(sigma), 3.0 * sigma)
            } else {
                (sigma / 2.0, 2.0 * sigma)
            };
            *INSET * error.hypot(noise).min(*INSET_SPAN * spans[i] * s.amax() + most)
                + rounding[i] / 4.0
        })
    }
}

/// The gain that would not matter without noise. Where f heads for zero, that of a very short step
/// along the softest direction stands in for a share of it.
fn fine_gain(oracle: &Oracle, state: &State, terms: f64) -> f64 {
    let (subproblem, multipliers) = (state.subproblem(), &state.multipliers);
    let (linear, f) = (subproblem.at_centre(multipliers), state.program.f(&state.model.values));
    let modest = oracle.space.modest_sizes(&state.model.x).component_div(&state.sizes);
    let hessian = dense::scaled_twice(&subproblem.hessian(&linear, multipliers), &modest);
    let along = subproblem.tangent_projector(&linear, multipliers);
    let free = along.trace().round() as usize;
    let curvatures = dense::eigen(&along * &hessian * &along)
        .map(|(values, _)| values.abs())
        .unwrap_or_default();
    let mut curvatures = curvatures.as_slice().to_vec();
    curvatures.sort_by(|a, b| b.total_cmp(a));
    knob!(SOFT = 1e-4);
    let softest =
        curvatures.get(free.wrapping_sub(1)).map_or(0.0, |least| least.max(*SOFT * curvatures[0]));
    let own = state.program.weights(
        &state.model.values,
        &Multipliers::at_rest(&state.program, &state.model.values).rows,
    );
    let slope = linear.jacobian.tr_mul(&own);
    let held = slope.component_mul(&modest).norm();
    if let Objective::Squares(terms, _) = &state.program.objective {
        let gains = Gains::new(oracle, &state.model.values.as_slice()[terms.clone()], f, free);
        return gains.fine(oracle, softest / 2.0);
    }
    knob!(HELD = 0.3);
    oracle.tolerance()
        * (*FINE_GAIN * terms.min((100.0 * hessian.norm()).max(held)))
            .max(*ZERO_GAIN * softest)
            .max(*HELD * held)
}
