//! The Lagrangian's curvature among many variables, by damped BFGS updates of what the model has.
//!
//! The change of the whole Jacobian is kept, so that old steps are weighed by today's multipliers.

use std::collections::VecDeque;

use super::state::State;
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::{ARCHIVED_NUMBERS, hessian::MEMORY},
};

/// The least eigenvalue before the updates, as a share of the curvature that steps have shown.
const CURVATURE_FLOOR: f64 = 0.1;

/// Each step, with the change of the Jacobian.
#[derive(Default)]
pub struct Secants(VecDeque<(Vector, Matrix)>);

impl Secants {
    pub fn push(&mut self, step: Vector, change: Matrix) {
        let most = (ARCHIVED_NUMBERS / 4 / change.len()).clamp(2, MEMORY);
        self.0.push_back((step, change));
        self.0.drain(..self.0.len().saturating_sub(most));
    }

    /// What to add to the Hessian of the Lagrangian that the `state`'s surrogate has, in its offsets.
    pub fn remainder(&self, state: &State) -> Option<Matrix> {
        let (State { model, sizes, program, .. }, weights) = (state, state.weights());
        let pair = |(step, change): &(Vector, Matrix)| {
            (step.component_div(sizes), change.tr_mul(&weights).component_mul(sizes))
        };
        let pairs: Vec<(Vector, Vector)> = self.0.iter().map(pair).collect();
        let gauss_newton = program.gauss_newton(&model.values, &model.surrogate.jacobian);
        let known = model.hessian(&(sizes * 0.0), &weights) + &gauss_newton;

        // Gauss-Newton's is nearly all of a fit's curvature.
        let guess = state.magnitude() * if gauss_newton.amax() > 0.0 { 1e-3 } else { 1.0 };
        let shown = pairs.iter().rfind(|(s, r)| s.dot(r) > 1e-3 * s.norm() * r.norm());
        let typical = shown.map_or(guess, |(s, r)| s.dot(r) / s.norm_squared());
        let explained = known.trace().max(0.0) / sizes.len() as f64;
        let (values, vectors) = dense::eigen(known.clone())?;
        let floor = (typical - explained)
            .max(CURVATURE_FLOOR * typical)
            .max(1e-12 * values.amax())
            .max(1e-150);
        let mut hessian = dense::from_spectrum(&values.abs().add_scalar(floor), &vectors);
        for (s, r) in &pairs {
            damped_bfgs_update(&mut hessian, s, r + &gauss_newton * s);
        }
        Some(hessian - known).filter(dense::is_finite)
    }
}

/// Powell's: the `change` of the gradient is drawn towards Bs until sᵀr ≥ 0.2·sᵀBs.
fn damped_bfgs_update(hessian: &mut Matrix, step: &Vector, mut change: Vector) {
    let expected = &*hessian * step;
    let (before, now) = (step.dot(&expected), step.dot(&change));
    if now < 0.2 * before {
        change = &expected + (change - &expected) * (0.8 * before / (before - now));
    }
    hessian.ger(step.dot(&change).recip(), &change, &change, 1.0);
    hessian.ger(-before.recip(), &expected, &expected, 1.0);
}
