//! The Lagrangian's curvature: what the models have, and damped BFGS updates for the rest.
//!
//! The change of the whole Jacobian is kept, so that old steps are weighed by today's multipliers.

use std::collections::VecDeque;

use super::model::{KEPT_NUMBERS, OutputModels};
use crate::{
    Matrix, Vector,
    linalg::{dense, scaled_twice},
    model::hessian::MEMORY,
};

/// The least eigenvalue before the BFGS updates, as a share of the curvature that steps have shown.
const CURVATURE_FLOOR: f64 = 0.1;

#[derive(Default)]
pub struct Secants {
    steps: VecDeque<Secant>,

    /// What the latest stencil measured along the active limits.
    pub tangents: Option<Tangents>,
}

struct Secant {
    step: Vector,
    change: Matrix,
    /// For each output, the noise in its row of `change`.
    errors: Vector,
}

/// Offsets along the active limits, and some of the products aᵀHᵢb among them.
pub struct Tangents {
    pub offsets: Matrix,
    pub products: Vec<Product>,
}

/// aᵀHᵢb for each output, and the noise in it.
pub struct Product {
    pub pair: (usize, usize),
    pub values: Vector,
    pub noise: Vector,
}

/// What is known of the Lagrangian's Hessian without the secants.
pub struct KnownCurvature<'a> {
    pub model: &'a OutputModels,
    pub weights: &'a Vector,
    pub sizes: &'a Vector,
    pub ages: &'a [f64],
    /// In the scaled variables, as is the curvature to presume where nothing has shown any.
    pub gauss_newton: Matrix,
    pub guess: f64,
}

impl Secants {
    pub fn push(&mut self, step: Vector, change: Matrix, errors: Vector) {
        let most = (KEPT_NUMBERS / change.len()).clamp(2, MEMORY);
        self.steps.push_back(Secant { step, change, errors });
        self.steps.drain(..self.steps.len().saturating_sub(most));
    }

    /// What to add to the model's Σ yᵢHᵢ.
    pub fn remainder(&self, prior: &KnownCurvature) -> Option<Matrix> {
        let KnownCurvature { model, weights, sizes, ages, gauss_newton, .. } = prior;
        let pair = |secant: &Secant| {
            let change = secant.change.tr_mul(weights).component_mul(sizes);
            let is_clear = change.norm() > 2.0 * weights.abs().dot(&secant.errors);
            is_clear.then(|| (secant.step.component_div(sizes), change))
        };
        let pairs: Vec<(Vector, Vector)> = self.steps.iter().filter_map(pair).collect();
        let known = scaled_twice(&model.hessian(&(*sizes * 0.0), weights), sizes);
        let (first, floor) = first_hessian(prior, &known, &pairs);
        let (values, vectors) = dense::eigen(first)?;
        let floor = floor.max(1e-12 * values.amax()).max(1e-150);
        let mut hessian =
            dense::from_spectrum(&values.map(|value| value.abs().max(floor)), &vectors);

        // Steps from before the stalest measurement have nothing to add.
        let stalest = ages.iter().fold(1.0, |stalest, &age| age.max(stalest));
        let count = if model.has_planes() { stalest as usize } else { usize::MAX };
        for (s, r) in &pairs[pairs.len().saturating_sub(count)..] {
            damped_bfgs_update(&mut hessian, s, r + gauss_newton * s);
        }
        let inverse_sizes = sizes.map(f64::recip);
        let mut remainder = scaled_twice(&(&hessian - known - gauss_newton), &inverse_sizes);
        if let Some(tangents) = &self.tangents {
            let frame = dense::scaled(&tangents.offsets.transpose(), &inverse_sizes);
            let wanted = tangents.reduced(&frame, &hessian, prior)?;
            remainder += scaled_twice(&imposed(&frame, &hessian, &wanted)?, &inverse_sizes);
        }
        Some(remainder).filter(dense::is_finite)
    }
}

/// The `known` Hessian, with the curvature that steps have shown on each diagonal that was never
/// measured, and the least eigenvalue that it should have.
fn first_hessian(
    prior: &KnownCurvature,
    known: &Matrix,
    pairs: &[(Vector, Vector)],
) -> (Matrix, f64) {
    let unseen = || (0..prior.sizes.len()).filter(|&j| prior.ages[j].is_infinite());
    let (typical, explained) =
        match pairs.iter().rfind(|(s, r)| s.dot(r) > 1e-3 * s.norm() * r.norm()) {
            Some((s, r)) => {
                let explained: f64 = unseen().map(|j| known[(j, j)].max(0.0) * s[j] * s[j]).sum();
                (s.dot(r) / s.norm_squared(), explained / s.norm_squared())
            }
            None => (prior.guess, 0.0),
        };
    let (mut hessian, least) = (known + &prior.gauss_newton, CURVATURE_FLOOR * typical);
    unseen().for_each(|j| hessian[(j, j)] += (typical - explained).max(least));
    (hessian, least)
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

impl Tangents {
    /// The `hessian` along the rows of `frame`, with the measured products put in, and made positive.
    fn reduced(&self, frame: &Matrix, hessian: &Matrix, prior: &KnownCurvature) -> Option<Matrix> {
        let mut reduced = frame * hessian * frame.transpose();
        let own = frame * &prior.gauss_newton * frame.transpose();
        for Product { pair: (a, b), values, noise } in &self.products {
            let (new, noise) =
                (values.dot(prior.weights) + own[(*a, *b)], noise.dot(&prior.weights.abs()));
            let entry = if new.abs() > 3.0 * noise {
                new
            } else {
                reduced[(*a, *b)].max(new - noise).min(new + noise)
            };
            (reduced[(*a, *b)], reduced[(*b, *a)]) = (entry, entry);
        }
        let (values, vectors) = dense::eigen(reduced)?;
        Some(dense::from_spectrum(&values.abs(), &vectors))
    }
}

/// The least change of `hessian` that makes it `wanted` along the rows of `frame`.
fn imposed(frame: &Matrix, hessian: &Matrix, wanted: &Matrix) -> Option<Matrix> {
    let duals = (frame * frame.transpose()).cholesky()?.solve(frame);
    Some(duals.transpose() * (wanted - frame * hessian * frame.transpose()) * &duals)
}
