//! What has been learned of the curvature: a matrix L with LLᵀ ≈ H⁻¹.
//!
//! Probes go along the columns of L, where the curvature is about 1.

use super::{
    direction::Direction,
    factor::{Factor, SelfScaling},
    lbfgs::Lbfgs,
};
use crate::{
    Vector,
    linalg::{Spectrum, dense},
    space::Offset,
};

/// Up to here the n² numbers of a dense factor cost less than the evaluations that they save.
const MAX_DENSE: usize = 1_500;

#[derive(Clone)]
pub enum Hessian {
    Dense(Factor),
    Limited(Lbfgs),
}

impl Hessian {
    pub fn diagonal(scale: &Vector) -> Self {
        if scale.len() <= MAX_DENSE {
            Self::Dense(Factor::diagonal(scale))
        } else {
            Self::Limited(Lbfgs::diagonal(scale))
        }
    }

    pub fn is_dense(&self) -> bool {
        matches!(self, Self::Dense(_))
    }

    /// Turns the columns so that `step` is a multiple of one of them. Gives that column and the multiple.
    pub fn face(&mut self, step: &Vector) -> Option<(usize, f64)> {
        match self {
            Self::Dense(factor) => factor.face(step, None),
            Self::Limited(_) => None,
        }
    }

    /// The most directions that one measured block may span.
    pub fn largest_block(&self) -> usize {
        match self {
            Self::Dense(_) => MAX_DENSE,
            Self::Limited(_) => 2,
        }
    }

    /// One direction for each column. Variables that a probe of `reach` could take past `margins` get their own.
    pub fn directions(
        &mut self,
        margins: &Vector,
        reach: impl Fn(&Offset) -> f64,
    ) -> Vec<Direction> {
        match self {
            Self::Dense(factor) => factor.directions(margins, reach),
            Self::Limited(lbfgs) => lbfgs.directions(margins, reach),
        }
    }

    /// The gradient that has these slopes along the last [`Self::directions`].
    pub fn gradient<'a>(
        &self,
        directions: impl Iterator<Item = &'a Direction> + Clone,
        slopes: &Vector,
    ) -> Vector {
        let shared = directions
            .clone()
            .zip(slopes)
            .map(|(direction, &slope)| if direction.own_variable.is_none() { slope } else { 0.0 });
        let mut gradient = Vector::from_iterator(slopes.len(), shared);
        if let Self::Dense(factor) = self {
            gradient = factor.duals() * gradient;
        }
        for (direction, slope) in directions.zip(slopes) {
            if let Offset::Axis(i, length) = direction.unit {
                gradient[i] = slope / length;
            }
        }
        gradient
    }

    /// Makes the curvature 1 in `columns`, where it was measured as `spectrum`.
    pub fn rescale_block(&mut self, columns: &[usize], spectrum: &Spectrum) {
        match self {
            Self::Dense(factor) => factor.rescale_block(columns, spectrum),
            Self::Limited(lbfgs) => lbfgs.rescale_block(columns, spectrum),
        }
    }

    /// Makes the curvature 1 along variable `i`, where it was measured as `curvature`.
    pub fn rescale_axis(&mut self, i: usize, curvature: f64) {
        match self {
            Self::Dense(factor) => factor.rescale_axis(i, curvature),
            Self::Limited(lbfgs) => lbfgs.rescale_block(&[i], &Spectrum::line(curvature)),
        }
    }

    /// Learns that `step` changed the gradient by `change`, give or take `error` along each column.
    pub fn bfgs_update(
        &mut self,
        step: &Vector,
        change: &Vector,
        error: f64,
        scaling: SelfScaling,
    ) -> bool {
        match self {
            Self::Dense(factor) => factor.bfgs_update(step, change, error, scaling),
            Self::Limited(lbfgs) => lbfgs.bfgs_update(step, change, error),
        }
    }

    /// For each variable, the length along which the curvature is 1.
    pub fn axis_lengths(&self) -> Vector {
        match self {
            Self::Dense(factor) => {
                factor.axis_curvatures().map(|curvature| curvature.sqrt().recip())
            }
            Self::Limited(lbfgs) => lbfgs.lengths().clone(),
        }
    }

    /// For each variable, how far it changes within a unit ball of the Hessian's norm: √(H⁻¹)ᵢᵢ.
    pub fn extents(&self) -> Vector {
        match self {
            Self::Dense(factor) => dense::row_norms(factor.columns()),
            Self::Limited(lbfgs) => lbfgs.lengths().clone(),
        }
    }

    /// L·weights, where no column moves a variable by more than its `most`.
    pub fn combine_within(&self, weights: &Vector, most: &Vector) -> Vector {
        match self {
            Self::Dense(factor) => {
                let within = |k: usize, _| {
                    let longest = factor.offset(k).share_of(most).recip();
                    weights[k].max(-longest).min(longest)
                };
                factor.columns() * Vector::from_fn(weights.len(), within)
            }
            Self::Limited(lbfgs) => lbfgs.lengths().component_mul(weights).inf(most).sup(&-most),
        }
    }

    /// H·step, as far as it is cheaply known.
    pub fn times(&self, step: &Vector) -> Vector {
        match self {
            Self::Dense(factor) => factor.times(step),
            Self::Limited(lbfgs) => lbfgs.times(step),
        }
    }

    /// A bound on the length of a change of `grain` in each variable.
    pub fn length_of_grain(&self, grain: &Vector) -> f64 {
        match self {
            Self::Dense(factor) => {
                factor.axis_curvatures().zip_map(grain, |curvature, g| curvature.sqrt() * g).norm()
            }
            Self::Limited(_) => 0.0,
        }
    }
}
