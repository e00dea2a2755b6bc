//! Where the model would go, what that would gain, and which gains matter.

use super::{state::State, subproblem::Multipliers};
use crate::{
    Vector,
    check::{Gains, Precision, vanishing_gain},
    linalg::dense,
    noise::ROUGH,
    problem::Objective,
    search::Oracle,
    space::FINER,
    step::is_cramped,
};

/// A gain of this many times the tolerance, as a share of the Lagrangian's terms, does not matter.
const FINE_GAIN: f64 = 20.0;
/// A run is ending once it is promised less than this many negligible gains.
const ENDING: f64 = 5.0;

pub struct Plan {
    /// The step to the model's optimum within the radius, its length in the sizes, and the merit that it gains.
    pub optimum: Vector,
    pub length: f64,
    pub promise: f64,
    pub is_elastic: bool,
    pub precision: Precision,
    /// Whether the noise matters and is more than digits explain, and no close points have shown it.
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

        // The multipliers of limits that cannot be met yet say little.
        let spans = state.model.spans(&state.sizes);
        let pull = state.program.slopes(&state.model.values).abs().dot(&spans);
        let shares =
            state.sigmas.zip_map(&spans, |sigma, span| if span > 0.0 { sigma / span } else { 0.0 });
        let sigma = state.sigma().min(if step.is_elastic && pull > 0.0 {
            pull * shares.sum()
        } else {
            f64::INFINITY
        });
        let terms =
            state.worth(&state.model.values.abs()).max(state.program.f(&state.model.values).abs());
        // The edge of failures is found only by bisection, and nothing can be shown there anyway.
        let least = state.unreachable().max(if state.is_walled() { ROUGH * terms } else { 0.0 });
        let precision = Precision::new(
            oracle,
            here,
            fine_gain(oracle, state, terms).max(least),
            sigma,
            sigma > ROUGH * terms,
        );
        let is_unseen = precision.is_noisy() && state.is_beyond_digits(oracle, sigma);
        Self {
            length: state.share(&optimum),
            promise: here - state.predicted_merit(&optimum),
            is_elastic: step.is_elastic,
            is_hearsay: is_unseen && !state.has_seen(oracle, sigma),
            optimum,
            precision,
        }
    }

    pub fn is_ending(&self) -> bool {
        !self.is_elastic && self.promise < ENDING * self.precision.negligible()
    }

    pub fn promises_nothing(&self) -> bool {
        self.promise.abs() < self.precision.negligible()
    }

    /// Whether it is not the radius that holds the step.
    pub fn is_free(&self, state: &State) -> bool {
        !is_cramped(self.length, state.radius)
            || self.precision.is_rough && state.radius > 1.98 * state.spacings.max()
    }
}

/// The gain that would not matter without noise, where the Lagrangian has such `terms`. A constant
/// in f does not count. Where f heads for zero, it is what a very short step gains in the softest direction.
fn fine_gain(oracle: &Oracle, state: &State, terms: f64) -> f64 {
    let (State { program, multipliers, model, .. }, subproblem) = (state, state.subproblem());
    let linear = subproblem.at_centre(multipliers);
    let modest = oracle.space.modest_sizes(&model.x).component_div(&state.sizes);
    let hessian = dense::scaled_twice(&subproblem.hessian(&linear, multipliers), &modest);
    let along = subproblem.tangent_projector(&linear, multipliers);
    let free = along.trace().round() as usize;
    let mut curvatures =
        Vec::from(dense::eigen(&along * &hessian * &along).unwrap_or_default().0.abs().data);
    curvatures.sort_by(|a, b| b.total_cmp(a));
    let softest =
        curvatures.get(free.wrapping_sub(1)).map_or(0.0, |least| least.max(FINER * curvatures[0]));
    if let Objective::Squares(residuals, _) = &program.objective {
        let (terms, f) = (&model.values.as_slice()[residuals.clone()], program.f(&model.values));
        return Gains::new(oracle, terms, f, free).fine(oracle, f, softest / 2.0);
    }
    let at_rest = Multipliers::at_rest(program, &model.values);
    let own = program.weights(&model.values, &at_rest.rows);
    let slope = linear.jacobian.tr_mul(&own).component_mul(&modest).norm();
    // Where limits nearly coincide, multipliers run away. The objective's own size does not.
    let bend = dense::scaled_twice(&subproblem.hessian(&linear, &at_rest), &modest).norm();
    let most = 10.0 * FINE_GAIN * (program.f(&model.values).abs() + slope + bend);
    // The last is what the margins inside the limits cost.
    let fine = (FINE_GAIN * terms.min(slope.max(100.0 * hessian.norm())))
        .max(vanishing_gain(terms / oracle.tolerance(), softest / 100.0))
        .max(0.3 * slope);
    oracle.tolerance() * fine.min(most)
}
