//! One plane's Hessian by regularised least squares, and its Newton step.

use nalgebra::{Matrix3, Vector3};

use super::stencil::PlaneReading;
use crate::{Matrix, Vector, linalg::Spectrum, step::MAX_STEP};

/// How many of the latest steps lend their gradients to a fit.
pub const REUSED_STEPS: usize = 2;

/// −H⁻¹g in `plane` at the newest reading, and the slope of f along it.
///
/// `size` is the length that changes a variable by its own size. A direction that `is_held` by a
/// bound at its slope, or whose probe failed, stays where it is.
pub fn newton_step(
    readings: &[PlaneReading],
    plane: usize,
    ridge: f64,
    size: f64,
    is_held: impl Fn(usize, f64) -> bool,
) -> ([f64; 2], f64) {
    let slopes = pair(&readings[readings.len() - 1].gradient, plane, f64::NAN);
    let free: Vec<usize> =
        (0..2).filter(|&k| slopes[k].is_finite() && !is_held(k, slopes[k])).collect();
    let gradient = Vector::from_iterator(free.len(), free.iter().map(|&k| slopes[k]));
    let entries = fit_hessian(readings, plane, ridge);
    let hessian = Matrix::from_fn(free.len(), free.len(), |a, b| entries[free[a] + free[b]]);
    let mut step = [0.0; 2];
    let Some(mut spectrum) = Spectrum::of(hessian) else {
        return (step, 0.0);
    };
    spectrum.safeguard(&gradient, |slope| slope / (MAX_STEP * size));
    let newton = -spectrum.power(-1.0) * &gradient;
    for (&k, &length) in free.iter().zip(&newton) {
        step[k] = length;
    }
    (step, gradient.dot(&newton))
}

/// (H₁₁, H₁₂, H₂₂) from the switching step's grid and the gradients of the latest steps.
fn fit_hessian(readings: &[PlaneReading], plane: usize, ridge: f64) -> Vector3<f64> {
    let mut normal = Matrix3::identity() * ridge.max(f64::EPSILON);
    let mut right = Vector3::zeros();
    for (features, target) in grid_rows(&readings[0], plane).chain(secant_rows(readings, plane)) {
        // Raw features are of order ε², which any ridge would swamp.
        let length = features.norm();
        if (target / length).is_finite() {
            let row = features / length;
            normal += row * row.transpose();
            right += row * (target / length);
        }
    }
    normal.cholesky().map_or_else(Vector3::zeros, |factor| factor.solve(&right))
}

/// The terms in the spacing cancel the bias of the forward gradient.
fn grid_rows(switching: &PlaneReading, plane: usize) -> impl Iterator<Item = (Vector3<f64>, f64)> {
    let spacing = pair(&switching.spacing, plane, 0.0);
    let gradient = pair(&switching.gradient, plane, 0.0);
    switching.grid.iter().skip(3 * plane).take(3).map(move |&(d, rise)| {
        let linear: f64 = (0..2).filter(|&k| d[k] != 0.0).map(|k| gradient[k] * d[k]).sum();
        let features = Vector3::new(
            d[0] * (d[0] - spacing[0]) / 2.0,
            d[0] * d[1],
            d[1] * (d[1] - spacing[1]) / 2.0,
        );
        (features, rise - linear)
    })
}

/// g(now) − g(then) = H·(θ(now) − θ(then)), where the move is longer than the spacing.
fn secant_rows(
    readings: &[PlaneReading],
    plane: usize,
) -> impl Iterator<Item = (Vector3<f64>, f64)> {
    let (earlier, now) = (&readings[..readings.len() - 1], &readings[readings.len() - 1]);
    let gradient = pair(&now.gradient, plane, f64::NAN);
    let spacing = now.spacing[2 * plane].abs();
    let moves =
        earlier.iter().rev().take(REUSED_STEPS).map(move |then| {
            (pair(&then.distance, plane, 0.0), pair(&then.gradient, plane, f64::NAN))
        });
    moves.filter(move |(d, _)| d[0].hypot(d[1]) > spacing).flat_map(move |(d, old)| {
        [
            (Vector3::new(d[0], d[1], 0.0), gradient[0] - old[0]),
            (Vector3::new(0.0, d[0], d[1]), gradient[1] - old[1]),
        ]
    })
}

/// A plane's two entries; a line has `missing` for its second.
fn pair(entries: &[f64], plane: usize, missing: f64) -> [f64; 2] {
    [entries[2 * plane], entries.get(2 * plane + 1).copied().unwrap_or(missing)]
}
