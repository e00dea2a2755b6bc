//! How residuals count in a sum of losses: their weights in a Gauss-Newton model, and their variance.

use crate::{Fitting, Matrix, Vector, linalg::dense};

/// In a Newton step, a robust loss has at least this share of ρ′ for its curvature.
pub const LEAST_WEIGHT: f64 = 0.05;

/// The derivatives of half the loss by each residual.
pub struct Weights {
    /// The slope ψ = ρ′r.
    pub slopes: Vector,
    /// The root of a positive stand-in for the curvature.
    pub roots: Vector,
}

impl Weights {
    /// The true curvature, but at least the share `floor` of ρ′. With a floor of 1, these are the
    /// weights of iteratively reweighted least squares, whose quadratic lies above the loss.
    pub fn new(fitting: &Fitting, residuals: &[f64], floor: f64) -> Self {
        let (mut slopes, mut roots) =
            (Vector::zeros(residuals.len()), Vector::zeros(residuals.len()));
        for (i, ((weight, curvature), &r)) in fitting.weights(residuals).zip(residuals).enumerate()
        {
            (slopes[i], roots[i]) = (weight * r, curvature.max(floor * weight).sqrt());
        }
        Self { slopes, roots }
    }

    /// The same among so many outputs, of which only the `terms` are residuals.
    pub fn among(fitting: &Fitting, outputs: &[f64], terms: std::ops::Range<usize>) -> Self {
        let Self { slopes, roots } = Self::new(fitting, &outputs[terms.clone()], 1.0);
        let padded = |own: Vector| {
            own.insert_rows(0, terms.start, 0.0).resize_vertically(outputs.len(), 0.0)
        };
        Self { slopes: padded(slopes), roots: padded(roots) }
    }

    /// `changes` of the residuals, with each row times its root.
    pub fn apply(&self, changes: Matrix) -> Matrix {
        dense::scaled_rows(changes, &self.roots)
    }

    /// A square A and a b such that ‖As + b‖² − ‖b‖² is the Gauss-Newton model of the change of f.
    pub fn reduce(&self, jacobian: Matrix) -> (Matrix, Vector) {
        let n = jacobian.ncols();
        let mut both = self.apply(jacobian).insert_column(n, 0.0);
        let residuals = self.slopes.zip_map(&self.roots, |slope, root| slope / root.max(1e-300));
        both.set_column(n, &residuals);
        let triangle = dense::triangle(&both);
        (triangle.view((0, 0), (n, n)).into(), triangle.column(n).rows(0, n).into())
    }
}

/// The variance of a residual, as the residuals themselves show it. For a robust loss this is
/// Huber's Σψ²/(m − rank) · mean(ρ′) / mean(ψ′)², which goes with the weights ρ′ in JᵀJ.
pub fn residual_variance(fitting: &Fitting, residuals: &[f64], rank: usize) -> f64 {
    let (mut squares, mut weights, mut curvatures) = (0.0, 0.0, 0.0);
    for (loss, &r) in fitting.losses().zip(residuals) {
        let (weight, curvature) = loss.weights(r);
        squares += (weight * r).powi(2);
        weights += weight;
        curvatures += curvature;
    }
    let m = residuals.len();
    // Where hardly a residual lies inside the loss's scale, its curvature is no longer an average.
    let curvatures = f64::max(curvatures, weights / (m as f64).sqrt());
    squares / m.saturating_sub(rank).max(1) as f64
        * (weights / curvatures)
        * (m as f64 / curvatures)
}
