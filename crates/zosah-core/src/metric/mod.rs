//! What has been learned of the curvature: a matrix L with LLᵀ ≈ H⁻¹.
//!
//! Probes go along the columns of L, where the curvature is about 1.

mod boxed;
mod dense;
mod limited;

use crate::{Vector, shift::Shift, space::Space, spectrum::Spectrum};
use dense::Dense;
use limited::Limited;

/// Up to here the n² numbers of a dense metric cost less than the evaluations that they save.
const MAX_DENSE: usize = 1_500;

#[derive(Clone)]
pub enum Metric {
    Dense(Dense),
    Limited(Limited),
}

/// A probing direction of unit curvature.
#[derive(Clone)]
pub struct Direction {
    pub unit: Shift,
    /// A variable near its bound, which no other direction changes.
    pub own_variable: Option<usize>,
}

/// What a secant update may do to the directions that the step did not explore.
#[derive(Clone, Copy, PartialEq)]
pub enum Unexplored {
    /// Their size is a blind guess: take it from the step.
    Resize,
    /// Lengthen them if the step met less curvature than expected.
    Adjust,
}

impl Metric {
    pub fn diagonal(scale: &Vector) -> Self {
        if scale.len() <= MAX_DENSE {
            Self::Dense(Dense::diagonal(scale))
        } else {
            Self::Limited(Limited::diagonal(scale))
        }
    }

    pub fn is_dense(&self) -> bool {
        matches!(self, Self::Dense(_))
    }

    /// Turns the columns so that `step` is a multiple of one of them. Gives that column and the multiple.
    pub fn face(&mut self, step: &Vector) -> Option<(usize, f64)> {
        match self {
            Self::Dense(dense) => dense.face(step, None),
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
        reach: impl Fn(&Shift) -> f64,
    ) -> Vec<Direction> {
        match self {
            Self::Dense(dense) => dense.directions(margins, reach),
            Self::Limited(limited) => limited.directions(margins, reach),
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
        if let Self::Dense(dense) = self {
            gradient = dense.duals() * gradient;
        }
        for (direction, slope) in directions.zip(slopes) {
            if let Shift::Axis(i, length) = direction.unit {
                gradient[i] = slope / length;
            }
        }
        gradient
    }

    /// Makes the curvature 1 in `columns`, where it was measured as `spectrum`.
    pub fn absorb(&mut self, columns: &[usize], spectrum: &Spectrum) {
        match self {
            Self::Dense(dense) => dense.absorb(columns, spectrum),
            Self::Limited(limited) => limited.absorb(columns, spectrum),
        }
    }

    /// Makes the curvature 1 along variable `i`, where it was measured as `curvature`.
    pub fn absorb_axis(&mut self, i: usize, curvature: f64) {
        match self {
            Self::Dense(dense) => dense.absorb_axis(i, curvature),
            Self::Limited(limited) => limited.absorb(&[i], &Spectrum::line(curvature)),
        }
    }

    /// Learns that `step` changed the gradient by `change`, give or take `error` along each column.
    pub fn learn(
        &mut self,
        step: &Vector,
        change: &Vector,
        error: f64,
        unexplored: Unexplored,
    ) -> bool {
        match self {
            Self::Dense(dense) => dense.learn(step, change, error, unexplored),
            Self::Limited(limited) => limited.learn(step, change, error),
        }
    }

    /// For each variable, the length along which the curvature is 1.
    pub fn axis_lengths(&self) -> Vector {
        match self {
            Self::Dense(dense) => dense.axis_curvatures().map(|curvature| curvature.sqrt().recip()),
            Self::Limited(limited) => limited.lengths().clone(),
        }
    }

    /// L·weights.
    pub fn combine(&self, weights: &Vector) -> Vector {
        match self {
            Self::Dense(dense) => dense.columns() * weights,
            Self::Limited(limited) => limited.lengths().component_mul(weights),
        }
    }

    /// H·step, as far as it is cheaply known.
    pub fn gradient_change(&self, step: &Vector) -> Vector {
        match self {
            Self::Dense(dense) => dense.gradient_change(step),
            Self::Limited(limited) => limited.gradient_change(step),
        }
    }

    /// A bound on the length of a change of `grain` in each variable.
    pub fn length_of_grain(&self, grain: &Vector) -> f64 {
        match self {
            Self::Dense(dense) => {
                dense.axis_curvatures().zip_map(grain, |curvature, g| curvature.sqrt() * g).norm()
            }
            Self::Limited(_) => 0.0,
        }
    }

    /// The lowest point of the model in the box, and behind `wall` if there is one, as a step from `x`.
    pub fn step(
        &self,
        space: &Space,
        x: &Vector,
        gradient: &Vector,
        wall: Option<(&Vector, f64)>,
    ) -> Vector {
        let step = match self {
            Self::Dense(dense) => boxed::step(dense.columns(), space, x, gradient, wall),
            Self::Limited(limited) => limited.step(space, x, gradient),
        };
        space.map(|i| step[i].clamp(space.lower[i] - x[i], space.upper[i] - x[i]))
    }
}
