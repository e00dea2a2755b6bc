//! Draws the models through the designs that were evaluated near their centre.
//!
//! It is a kernel regression on what they miss. The kernel (a·b)² gives the least change of each
//! Hessian, and a small linear part mends the slopes, which came from wide differences.

use super::walk::LEAST_MOVE;
use crate::{
    Matrix, Vector, descent::sqp::State, linalg::dense, model::MODEL_POINTS, search::Sample,
    space::Space,
};

/// The variance of a slope's error and of the third order, over that of a Hessian's entry.
const SLOPE_VARIANCE: f64 = 2.5e-3;
const CUBIC_VARIANCE: f64 = 0.1;

pub fn interpolate(space: &Space, state: &mut State, archive: &[Sample], is_noisy: bool) {
    let offset = |sample: &Sample| (&sample.x - &state.model.x).component_div(&state.sizes);
    let mut near: Vec<(Vector, &Sample)> =
        archive.iter().map(|sample| (offset(sample), sample)).collect();
    near.retain(|(u, _)| space.discrete().any(|j| u[j] != 0.0) || u.amax() > LEAST_MOVE);
    // Under noise, points inside the stencil show nothing else.
    let inside =
        if is_noisy { 0.9 * state.spacings.component_div(&state.sizes).min() } else { 0.0 };
    near.retain(|(u, _)| u.amax() >= inside);
    near.sort_by(|a, b| a.0.norm().total_cmp(&b.0.norm()));
    near.truncate(MODEL_POINTS.max(3 * state.sizes.len()));
    state.model.unbend();
    if near.is_empty() {
        return;
    }

    let offsets = Matrix::from_columns(&near.iter().map(|(u, _)| u.clone()).collect::<Vec<_>>());
    let coarse = Matrix::from_diagonal(
        &space.map(|j| if space.is_discrete(j) { SLOPE_VARIANCE } else { 0.0 }),
    ) * &offsets;
    let mut kernel =
        offsets.tr_mul(&offsets).map(|product| product * product) + offsets.tr_mul(&coarse);
    // The third order, which no quadratic follows, counts as noise.
    for (a, (u, _)) in near.iter().enumerate() {
        kernel[(a, a)] = kernel[(a, a)] * (1.0 + 1e-8) + CUBIC_VARIANCE * u.norm_squared().powi(3);
    }
    let Some(factor) = kernel.cholesky() else { return };
    let misses: Vec<Vector> = near
        .iter()
        .map(|(_, sample)| sample.vector() - state.model.at(&(&sample.x - &state.model.x)))
        .collect();
    let weights = factor.solve(&Matrix::from_columns(&misses).transpose());
    if dense::is_finite(&weights) {
        state.model.jacobian +=
            dense::scaled(&(coarse * &weights).transpose(), &state.sizes.map(f64::recip));
        for ((u, _), weights) in near.iter().zip(weights.row_iter()) {
            state.model.add_bend(u.component_div(&state.sizes), 2.0 * weights.transpose());
        }
    }
}
