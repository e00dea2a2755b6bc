//! The sizes of the variables for a method that sees how each one moves the outputs.
//!
//! The guess is only what the start says. A Jacobian corrects it far better than a rule could.

use super::domain::Space;
use crate::{Vector, tuning};

pub struct Sizes {
    /// What a variable's size falls to as it nears zero.
    pub typical: Vector,
    /// The change of each variable over which the outputs' slope changes by all of itself, where
    /// that was measured.
    pub bends: Vector,
}

impl Sizes {
    pub fn new(space: &Space) -> Self {
        let typical = space.map(|i| match space.axis(i) {
            axis if axis.variable.scale.is_some() => space.scale[i],
            axis if axis.logarithmic => 1.0,
            axis if axis.variable.typical() == 0.0 => 1.0,
            axis => axis.variable.typical().abs().max(1e-100),
        });
        Self { typical, bends: space.map(|_| f64::INFINITY) }
    }

    /// The larger of |x| and the typical size. A logarithm has the latter.
    pub fn natural(&self, space: &Space, x: &Vector) -> Vector {
        space.map(|i| self.typical[i].max(if space.axis(i).logarithmic { 0.0 } else { x[i].abs() }))
    }

    /// The same, but at most the box.
    pub fn unbent(&self, space: &Space, x: &Vector) -> Vector {
        self.natural(space, x).inf(&(&space.upper - &space.lower))
    }

    /// The same, but not far past the bend.
    pub fn at(&self, space: &Space, x: &Vector) -> Vector {
        self.unbent(space, x).inf(&(&self.bends * tuning::FIT_BENDS_IN_SIZE))
    }

    /// What a step is held against before it is called small. A start that was far too large has no
    /// say in it.
    pub fn strict(&self, space: &Space, x: &Vector) -> Vector {
        self.unbent(space, x).map(|size| size.min(1.0))
    }

    /// Makes each linear variable's size at least as large as a `step` that gained.
    pub fn raise(&mut self, space: &Space, step: &Vector) {
        for i in (0..step.len()).filter(|&i| !space.axis(i).logarithmic) {
            self.typical[i] = self.typical[i].max(step[i].abs());
        }
    }
}

/// Gives a variable that moves the outputs more than the others a smaller size. `responses` holds
/// ‖∂outputs/∂xᵢ‖.
pub fn balanced(sizes: &Vector, responses: &Vector) -> Vector {
    let pulls = responses.component_mul(sizes).add_scalar(1e-300);
    let mut sorted = pulls.as_slice().to_vec();
    sorted.sort_by(f64::total_cmp);
    let median = f64::midpoint(sorted[sorted.len() / 2], sorted[(sorted.len() - 1) / 2]);
    sizes.zip_map(&pulls, |size, pull| {
        let factor = (median / pull).powf(tuning::FIT_BALANCE);
        size * factor.clamp(tuning::FIT_LEAST_BALANCE, tuning::FIT_MOST_BALANCE)
    })
}
