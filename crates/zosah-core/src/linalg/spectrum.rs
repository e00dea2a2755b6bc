//! The Hessian of a plane or a larger block, made safe for a Newton step.

use rayon::prelude::*;

use crate::{Matrix, Vector};

/// Curvatures this far below the largest of a block are lost in its round-off.
const ROUND_OFF: f64 = 1e-14;
/// Fewer fits than this do not repay waking a thread pool.
const PARALLEL_FITS: usize = 4096;

/// The curvatures of a symmetric block along its principal directions.
pub struct Spectrum {
    pub curvatures: Vector,
    /// One direction a column.
    pub directions: Matrix,
}

impl Spectrum {
    /// `None` if the block is empty or not finite.
    pub fn of(hessian: Matrix) -> Option<Self> {
        if hessian.is_empty() || !hessian.iter().all(|entry| entry.is_finite()) {
            return None;
        }
        let sweeps = 100 * hessian.nrows();
        let eigen = hessian.try_symmetric_eigen(f64::EPSILON, sweeps)?;
        Some(Self { curvatures: eigen.eigenvalues, directions: eigen.eigenvectors })
    }

    /// A block of one direction.
    pub fn line(curvature: f64) -> Self {
        Self { curvatures: Vector::repeat(1, curvature), directions: Matrix::identity(1, 1) }
    }

    /// Turns downward curvature up, and raises each to `floor` of the slope along it.
    pub fn safeguard(&mut self, gradient: &Vector, floor: impl Fn(f64) -> f64) {
        let slopes = self.directions.tr_mul(gradient);
        let round_off = (ROUND_OFF * self.curvatures.amax()).max(f64::MIN_POSITIVE);
        self.curvatures.zip_apply(&slopes, |curvature, slope| {
            *curvature = curvature.abs().max(floor(slope.abs())).max(round_off);
        });
    }

    /// The Hessian to a power: −1 for a Newton step, −½ for the factor L.
    pub fn power(&self, exponent: f64) -> Matrix {
        let mut scaled = self.directions.clone();
        for (mut direction, curvature) in scaled.column_iter_mut().zip(&self.curvatures) {
            direction *= curvature.powf(exponent);
        }
        scaled * self.directions.transpose()
    }
}

/// `fit(0)`, `fit(1)` and so on, on all cores if there are many.
pub fn fit_each<T: Send>(count: usize, fit: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if count < PARALLEL_FITS {
        (0..count).map(fit).collect()
    } else {
        (0..count).into_par_iter().map(fit).collect()
    }
}
