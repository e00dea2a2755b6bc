//! The surrogate of a constrained problem, in the search space's own units.

use crate::{Matrix, Vector, linalg::dense, model::Surrogate};

#[derive(Clone)]
pub struct OutputModels {
    /// The centre, and the outputs there without their noise.
    pub x: Vector,
    pub values: Vector,
    pub jacobian: Matrix,
    pub surrogate: Surrogate,
    /// Curvature of the Lagrangian that it lacks, in its offsets.
    pub remainder: Option<Matrix>,
    /// The units of those.
    sizes: Vector,
}

impl OutputModels {
    pub fn new(x: Vector, surrogate: Surrogate, sizes: Vector) -> Self {
        let jacobian = dense::scaled(&surrogate.jacobian, &sizes.map(f64::recip));
        Self { x, values: surrogate.centre.clone(), jacobian, surrogate, remainder: None, sizes }
    }

    /// The outputs at the centre plus `d`.
    pub fn at(&self, d: &Vector) -> Vector {
        if d.amax() == 0.0 {
            self.values.clone()
        } else {
            self.surrogate.at(&d.component_div(&self.sizes))
        }
    }

    /// By the surrogate's offsets, as is the next.
    pub fn jacobian_at(&self, d: &Vector) -> Matrix {
        self.surrogate.jacobian_at(&d.component_div(&self.sizes))
    }

    /// Σ weightsᵢ·Hᵢ at `d`.
    pub fn hessian(&self, d: &Vector, weights: &Vector) -> Matrix {
        self.surrogate.hessian_at(&d.component_div(&self.sizes), weights)
    }

    /// The slope that the remainder adds to f at `d`.
    pub fn extra_slope(&self, d: &Vector) -> Vector {
        self.remainder
            .as_ref()
            .map_or_else(|| d * 0.0, |remainder| remainder * d.component_div(&self.sizes))
    }

    /// What it adds to f.
    pub fn extra(&self, d: &Vector) -> f64 {
        self.extra_slope(d).dot(&d.component_div(&self.sizes)) / 2.0
    }

    /// ‖Gᵢ·sizes‖ for each output: how far the variables' sizes move it.
    pub fn spans(&self, sizes: &Vector) -> Vector {
        dense::row_norms(&dense::scaled(&self.jacobian, sizes))
    }
}
