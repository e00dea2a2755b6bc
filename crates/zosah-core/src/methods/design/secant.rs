//! The Lagrangian's curvature: what was measured, and damped BFGS updates for the rest.
//!
//! The change of the whole Jacobian is kept, so that old steps are weighed by today's multipliers.

use std::collections::VecDeque;

use crate::{
    Matrix, Vector, dense,
    surrogate::quadratic::{Quadratic, scaled, scaled_twice},
    tuning,
};

#[derive(Default)]
pub struct Secants(VecDeque<Secant>);

struct Secant {
    step: Vector,
    change: Matrix,
    /// For each output, the noise in its row of `change`.
    errors: Vector,
}

/// What is known of the Lagrangian's Hessian without the secants, in the scaled variables.
pub struct Prior<'a> {
    pub model: &'a Quadratic,
    pub weights: &'a Vector,
    pub sizes: &'a Vector,
    pub ages: &'a [f64],
    pub gauss_newton: Matrix,
    /// The curvature to presume where nothing has shown any.
    pub guess: f64,
}

impl Secants {
    pub fn push(&mut self, step: Vector, change: Matrix, errors: Vector) {
        let most = (tuning::DESIGN_KEPT_NUMBERS / change.len()).clamp(2, tuning::DESIGN_SECANTS);
        self.0.push_back(Secant { step, change, errors });
        self.0.drain(..self.0.len().saturating_sub(most));
    }

    /// What to add to the model's Σ yᵢHᵢ.
    pub fn remainder(&self, prior: &Prior) -> Option<Matrix> {
        let Prior { model, weights, sizes, ages, gauss_newton, guess } = prior;
        let pair = |secant: &Secant| {
            let change = secant.change.tr_mul(weights).component_mul(sizes);
            let is_clear = change.norm() > 2.0 * weights.abs().dot(&secant.errors);
            is_clear.then(|| (secant.step.component_div(sizes), change))
        };
        let pairs: Vec<(Vector, Vector)> = self.0.iter().filter_map(pair).collect();
        let upward = pairs.iter().rfind(|(s, r)| s.dot(r) > 1e-3 * s.norm() * r.norm());
        let known = scaled_twice(&model.hessian(&(*sizes * 0.0), weights), sizes);
        let typical = match upward {
            Some((s, r)) => 1.0_f64 * s.dot(r) / s.norm_squared(),
            None if pairs.is_empty() => 1.0_f64 * *guess,
            None => 0.3_f64 * guess,
        };

        let lawful = |j: usize| known[(j, j)].max(0.0);
        let unseen = || (0..sizes.len()).filter(|&j| ages[j].is_infinite());
        let explained = upward.map_or(0.0, |(s, _)| {
            unseen().map(|j| lawful(j) * s[j] * s[j]).sum::<f64>() / s.norm_squared()
        });
        let added = if 0.0_f64 > 0.0 {
            upward.map_or(typical, |(s, r)| ((r - &known * s).norm() / s.norm()).min(typical))
        } else {
            (typical - explained).max(0.1_f64 * typical)
        };
        let typical = if 0.0_f64 > 0.0 { added } else { typical };
        let known = known + gauss_newton;
        let mut hessian = known.clone();
        for j in (0..sizes.len()).filter(|&j| ages[j].is_infinite()) {
            hessian[(j, j)] += added;
        }
        let (values, vectors) = dense::eigen(hessian)?;
        let floor = (0.1_f64 * typical).max(1e-12 * values.amax()).max(1e-150);
        hessian =
            scaled(&vectors, &values.map(|value| value.abs().max(floor))) * vectors.transpose();

        let oldest = ages.iter().fold(0.0, |oldest, &age| age.max(oldest));
        let is_dense = ages.len() == sizes.len() * (sizes.len() + 1) / 2;
        let count =
            if is_dense && oldest > 0.0 { pairs.len().min(oldest as usize) } else { pairs.len() };
        for (s, r) in &pairs[pairs.len() - count..] {
            damped_bfgs_update(&mut hessian, s, r + gauss_newton * s);
        }
        Some(scaled_twice(&(hessian - known), &sizes.map(f64::recip))).filter(dense::is_finite)
    }
}

/// Powell's: the `change` of the gradient is drawn towards Bs until sᵀr ≥ 0.2·sᵀBs.
fn damped_bfgs_update(hessian: &mut Matrix, step: &Vector, mut change: Vector) {
    let expected = &*hessian * step;
    let (before, now) = (step.dot(&expected), step.dot(&change));
    let least = 0.2_f64;
    if now < least * before {
        change = &expected + (change - &expected) * ((1.0 - least) * before / (before - now));
    }
    hessian.ger(step.dot(&change).recip(), &change, &change, 1.0);
    hessian.ger(-before.recip(), &expected, &expected, 1.0);
}
