//! The search space: the free variables, each linear or logarithmic and with a scale.

mod axis;
mod scale;

use crate::{InvalidInput, Point, Variable, Vector};
use axis::Axis;

/// A probe spans at least this many steps of `f64`, and this many of a variable's rounding.
const FLOAT_STEPS: f64 = 500.0;
const ROUNDING_STEPS: f64 = 3.0;
/// A variable this many times its start has run away.
const RUNAWAY: f64 = 1e15;
/// A bound beyond this stands for none: steps on the way to it would overflow.
const VAST: f64 = 1e150;

pub struct Space {
    axes: Vec<Axis>,
    /// The start in the user's units, pinned variables included.
    origin: Vec<f64>,
    pub lower: Vector,
    pub upper: Vector,
    /// For each variable, the size of a change that matters.
    pub scale: Vector,
    pub is_rounded: bool,
    /// Whether coordinates reach the objective as they are.
    is_plain: bool,
}

impl Space {
    pub fn new(variables: &[Variable]) -> Result<Self, InvalidInput> {
        let mut axes = Vec::with_capacity(variables.len());
        let mut origin = Vec::with_capacity(variables.len());
        for (index, variable) in variables.iter().enumerate() {
            let axis = Axis::new(index, variable.clone())?;
            origin.push(axis.variable.start);
            if axis.variable.lower < axis.variable.upper {
                axes.push(axis);
            }
        }
        let gather =
            |of: &dyn Fn(&Axis) -> f64| Vector::from_iterator(axes.len(), axes.iter().map(of));
        let is_rounded = axes.iter().any(|axis| axis.variable.rounding.is_some());
        Ok(Self {
            lower: gather(&|axis| open_if_vast(axis.inward(axis.variable.lower))),
            upper: gather(&|axis| open_if_vast(axis.inward(axis.variable.upper))),
            scale: scale::guess(&axes),

            is_rounded,
            is_plain: !is_rounded
                && axes.len() == origin.len()
                && !axes.iter().any(|axis| axis.logarithmic),
            axes,
            origin,
        })
    }

    pub fn dimension(&self) -> usize {
        self.axes.len()
    }

    pub fn start(&self) -> Vector {
        self.map(|i| self.axes[i].inward(self.axes[i].variable.start))
    }

    /// The vector with `component(i)` for each free variable.
    pub fn map(&self, mut component: impl FnMut(usize) -> f64) -> Vector {
        Vector::from_fn(self.dimension(), |i, _| component(i))
    }

    /// The user's index and name of a free variable.
    pub fn identify(&self, i: usize) -> (usize, String) {
        let Axis { index, variable, .. } = &self.axes[i];
        (*index, variable.label(*index))
    }

    /// The point that the objective is given for `x`.
    pub fn point(&self, x: &Vector) -> Point {
        if self.is_plain && x.iter().all(|z| z.is_finite()) {
            let bounds = self.lower.iter().zip(self.upper.as_slice());
            return Point::new(
                x.as_slice()
                    .iter()
                    .zip(bounds)
                    .map(|(z, (&low, &high))| z.max(low).min(high))
                    .collect(),
            );
        }
        let mut coordinates = self.origin.clone();
        for (i, axis) in self.axes.iter().enumerate() {
            coordinates[axis.index] = self.outward(i, x[i]);
        }
        Point::new(coordinates)
    }

    /// `base` with a few coordinates changed.
    pub fn point_beside(&self, base: &Point, changes: impl Iterator<Item = (usize, f64)>) -> Point {
        base.base_with(changes.map(|(i, z)| (self.axes[i].index, self.outward(i, z))))
    }

    /// Where a point of the objective lies in this space.
    pub fn locate(&self, point: &Point) -> Vector {
        let coordinates = point.to_vec();
        self.map(|i| self.axes[i].inward(coordinates[self.axes[i].index]))
    }

    fn outward(&self, i: usize, z: f64) -> f64 {
        let Axis { variable, logarithmic, .. } = &self.axes[i];
        let value = match z {
            z if !z.is_finite() => variable.start,
            z if z <= self.lower[i] => variable.lower,
            z if z >= self.upper[i] => variable.upper,
            z if *logarithmic => {
                (variable.start * z.exp()).max(f64::MIN_POSITIVE.min(variable.start))
            }
            z => z,
        };
        if !value.is_finite() {
            return variable.start;
        }
        let rounded = variable.rounding.as_ref().map_or(value, |rounding| rounding.apply(value));
        rounded.clamp(variable.lower, variable.upper)
    }

    /// The coordinate that is really used when `z` is asked for: inside the bounds, and rounded.
    pub fn settle_one(&self, i: usize, z: f64) -> f64 {
        if self.axes[i].variable.rounding.is_none() && z.is_finite() {
            z.clamp(self.lower[i], self.upper[i])
        } else {
            self.axes[i].inward(self.outward(i, z))
        }
    }

    pub fn settle(&self, x: &Vector) -> Vector {
        self.map(|i| self.settle_one(i, x[i]))
    }

    /// What steps and probes at `x` are measured against.
    pub fn sizes(&self, x: &Vector) -> Vector {
        self.map(|i| {
            if self.axes[i].logarithmic { self.scale[i] } else { x[i].abs().max(self.scale[i]) }
        })
    }

    /// The largest change of a variable in `step`, as a share of its size at `x`.
    pub fn share(&self, x: &Vector, step: &Vector) -> f64 {
        step.component_div(&self.sizes(x)).amax()
    }

    /// The shortest change of each variable that is still measured well at `x`.
    pub fn grain(&self, x: &Vector) -> Vector {
        let float_grain = self.float_grain(x);
        self.map(|i| {
            float_grain[i].max(ROUNDING_STEPS * self.rounding_step(i, x[i], float_grain[i]))
        })
    }

    /// The same, if the variables had all the digits of an `f64`.
    pub fn float_grain(&self, x: &Vector) -> Vector {
        self.map(|i| {
            let least = if self.axes[i].logarithmic { 1.0 } else { f64::EPSILON * self.scale[i] };
            FLOAT_STEPS * f64::EPSILON * x[i].abs().max(least)
        })
    }

    /// The distance from `z` to a neighbouring value that the variable's rounding allows.
    fn rounding_step(&self, i: usize, z: f64, least: f64) -> f64 {
        if self.axes[i].variable.rounding.is_none() {
            return 0.0;
        }
        let here = self.settle_one(i, z);
        let side = self.roomier_side(i, z);
        let tries = (0..100).map(|doublings| z + side * least * 2f64.powi(doublings));
        tries.map(|z| (self.settle_one(i, z) - here).abs()).find(|&step| step > 0.0).unwrap_or(0.0)
    }

    /// The distance from `z` to its bound on the side of `sign`.
    pub fn room(&self, i: usize, z: f64, sign: f64) -> f64 {
        if sign > 0.0 { self.upper[i] - z } else { z - self.lower[i] }
    }

    /// The distance from `z` to its nearer bound.
    pub fn margin(&self, i: usize, z: f64) -> f64 {
        self.room(i, z, 1.0).min(self.room(i, z, -1.0))
    }

    /// +1 or −1.
    pub fn roomier_side(&self, i: usize, z: f64) -> f64 {
        if self.room(i, z, 1.0) >= self.room(i, z, -1.0) { 1.0 } else { -1.0 }
    }

    /// Whether `z` is on a bound against which the `slope` of f presses it.
    pub fn is_held(&self, i: usize, z: f64, slope: f64) -> bool {
        slope != 0.0 && self.room(i, z, -slope) <= 0.0
    }

    /// A variable that is past all reason and has no bound ahead, with its value and the limit.
    pub fn runaway(&self, x: &Vector) -> Option<(usize, f64, f64)> {
        self.axes.iter().enumerate().find_map(|(i, axis)| {
            let value = self.outward(i, x[i]);
            let limit = RUNAWAY * axis.variable.start.abs().max(axis.variable.scale.unwrap_or(1.0));
            (value.abs() > limit && self.room(i, x[i], value).is_infinite())
                .then_some((i, value, limit))
        })
    }
}

fn open_if_vast(bound: f64) -> f64 {
    if bound.abs() > VAST { bound * f64::INFINITY } else { bound }
}
