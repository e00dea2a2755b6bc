//! The weights that a loss gives to residuals in a Gauss-Newton model.

use crate::{Fitting, Matrix, Vector, linalg::dense};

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
        for (i, (loss, &r)) in fitting.losses().zip(residuals).enumerate() {
            let (weight, curvature) = loss.weights(r);
            (slopes[i], roots[i]) = (weight * r, curvature.max(floor * weight).sqrt());
        }
        Self { slopes, roots }
    }

    /// `changes` of the residuals, with each row times its root.
    pub fn apply(&self, mut changes: Matrix) -> Matrix {
        changes.column_iter_mut().for_each(|mut column| column.component_mul_assign(&self.roots));
        changes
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
