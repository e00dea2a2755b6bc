//! The map between the user's variables and the search's coordinates, with their bounds and scales.

use std::collections::HashSet;

use super::{axis::Axis, scale};
use crate::{Goal, InvalidInput, Point, Prior, Variable, Vector};

/// A variable this many times its start has run away.
const RUNAWAY: f64 = 1e15;
/// A bound beyond this stands for none: steps on the way to it would overflow.
const VAST: f64 = 1e150;
/// A probe spans at least this many steps of `f64`, so that its offset is known to 0.2%.
pub const FLOAT_STEPS: f64 = 500.0;
/// A probe spans at least this many steps of a variable's rounding.
const ROUNDING_STEPS: f64 = 3.0;
/// The objective may round its inputs to this share of their size without saying so.
pub const HIDDEN_GRAIN: f64 = 3e-5;

#[derive(Clone)]
pub struct Space {
    pub(super) axes: Vec<Axis>,
    /// The start in the user's units, pinned variables included.
    origin: Vec<f64>,
    pub lower: Vector,
    pub upper: Vector,
    /// For each variable, the size of a change that matters.
    pub scale: Vector,
    /// The scales before the latest correction, which holds only near its point.
    pub(super) guess: Vector,
    pub is_rounded: bool,
    /// Whether f has shown that large variables are only far from their origin.
    pub(super) is_shifted: bool,
    /// Whether coordinates reach the objective as they are.
    is_plain: bool,
}

impl Space {
    pub fn new(variables: &[Variable], goal: &Goal) -> Result<Self, InvalidInput> {
        let is_design = goal.is_design() || variables.iter().any(|v| v.discrete.is_some());
        let is_logarithmic =
            |(_, prior): &&(usize, Prior)| matches!(prior, Prior::LogNormal { .. });
        let factors: HashSet<usize> =
            goal.fitting.priors.iter().filter(is_logarithmic).map(|(i, _)| *i).collect();
        let axis = |(index, variable): (usize, &Variable)| {
            let logarithmic = variable.logarithmic.or(factors.contains(&index).then_some(true));
            Axis::new(index, Variable { logarithmic, ..variable.clone() }, is_design)
        };
        let axes = variables.iter().enumerate().map(axis).collect::<Result<_, _>>()?;
        Ok(Self::of(axes, goal.is_design() || goal.is_fit()))
    }

    /// From an axis for each variable, pinned ones included.
    fn of(mut axes: Vec<Axis>, sees_outputs: bool) -> Self {
        let origin: Vec<f64> = axes.iter().map(|axis| axis.variable.start).collect();
        axes.retain(Axis::is_free);
        let gather =
            |of: &dyn Fn(&Axis) -> f64| Vector::from_iterator(axes.len(), axes.iter().map(of));
        let guess = scale::guess(&axes, sees_outputs);
        let is_rounded = axes.iter().any(|axis| axis.variable.rounding.is_some());
        Self {
            lower: gather(&|axis| open_if_vast(axis.inward(axis.variable.lower))),
            upper: gather(&|axis| open_if_vast(axis.inward(axis.variable.upper))),
            scale: guess.clone(),
            guess,
            is_rounded,
            is_shifted: false,
            is_plain: !is_rounded
                && axes.len() == origin.len()
                && !axes.iter().any(|axis| axis.logarithmic),
            axes,
            origin,
        }
    }

    /// The space of the `kept` variables, and of `slacks` with these names, from 0 to these ends.
    pub fn subspace(&self, kept: &[usize], slacks: &[(String, f64)]) -> Self {
        let mut axes: Vec<Axis> = kept.iter().map(|&i| self.axes[i].clone()).collect();
        axes.iter_mut().for_each(|axis| axis.variable.name = Some(axis.variable.label(axis.index)));
        axes.extend(slacks.iter().cloned().map(|(name, upper)| {
            let variable = Variable {
                name: Some(name),
                lower: 0.0,
                upper,
                scale: Some(1.0),
                ..Variable::new(0.0)
            };
            Axis { index: 0, variable, logarithmic: false, was_idle: false }
        }));
        axes.iter_mut().enumerate().for_each(|(index, axis)| axis.index = index);
        let mut subspace = Self { is_shifted: self.is_shifted, ..Self::of(axes, false) };
        for (k, &i) in kept.iter().enumerate() {
            (subspace.scale[k], subspace.guess[k]) = (self.scale[i], self.guess[i]);
        }
        subspace
    }

    /// The user's variables, moved to `x` and pinned there if they are `held`. Their scales stay.
    pub fn variables_at(&self, x: &Vector, is_held: impl Fn(usize) -> bool) -> Vec<Variable> {
        let pinned = |start: f64| Variable { lower: start, upper: start, ..Variable::new(start) };
        let mut variables: Vec<Variable> = self.point(x).to_vec().into_iter().map(pinned).collect();
        for (i, Axis { index, variable, .. }) in self.axes.iter().enumerate() {
            if !is_held(i) {
                let (start, reference) = (variables[*index].start, Some(variable.typical()));
                variables[*index] = Variable { start, reference, ..variable.clone() };
            }
        }
        variables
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

    pub fn axis(&self, i: usize) -> &Axis {
        &self.axes[i]
    }

    /// For each of the user's variables, its place among the free ones.
    pub fn axes_by_index(&self) -> Vec<Option<usize>> {
        let mut places = vec![None; self.origin.len()];
        self.axes.iter().enumerate().for_each(|(i, axis)| places[axis.index] = Some(i));
        places
    }

    /// The derivative of each free variable by its coordinate, at `point`.
    pub fn units(&self, point: &Point) -> Vector {
        let values = point.to_vec();
        self.map(|i| if self.axes[i].logarithmic { values[self.axes[i].index] } else { 1.0 })
    }

    /// The user's index and name of a free variable.
    pub fn identify(&self, i: usize) -> (usize, String) {
        let Axis { index, variable, .. } = &self.axes[i];
        (*index, variable.label(*index))
    }

    /// The name of the variable that `way` moves most from `x`, for its size.
    pub fn lead(&self, x: &Vector, way: &Vector) -> String {
        self.identify(way.component_div(&self.sizes(x)).iamax()).1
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

    /// A point that only round-off tells from `point`, unless every variable is rounded or discrete.
    pub fn stand_in(&self, point: &Point) -> Option<Point> {
        let mut x = point.to_vec();
        let is_real =
            |axis: &Axis| axis.variable.rounding.is_none() && axis.variable.discrete.is_none();
        let first = self.axes.iter().position(is_real)?;
        // A variable on a bound or at zero stays exactly there, if another can move.
        let moved = |axis: &Axis, value: f64| {
            let Variable { lower, upper, .. } = axis.variable;
            let can_move =
                is_real(axis) && value != 0.0 && lower < value && value.next_up() < upper;
            if can_move { value.next_up() } else { value }
        };
        // A probe moves only where it differs from its centre, so one without effect still has none.
        let probe = point.base_with(point.changes().iter().map(|&(index, value)| {
            let axis = self.axes.binary_search_by_key(&index, |axis| axis.index);
            (index, axis.map_or(value, |i| moved(&self.axes[i], value)))
        }));
        if probe != *point {
            return Some(probe);
        }
        self.axes.iter().for_each(|axis| x[axis.index] = moved(axis, x[axis.index]));
        if x == point.to_vec() {
            let Axis { index, variable, .. } = &self.axes[first];
            let value = x[*index];
            let size = if value == 0.0 { self.scale[first] } else { value.abs() };
            let side = if variable.upper - value > value - variable.lower { 4.0 } else { -4.0 };
            x[*index] = (value + side * f64::EPSILON * size).clamp(variable.lower, variable.upper);
        }
        Some(Point::new(x))
    }

    /// Where a point of the objective lies in this space.
    pub fn locate(&self, point: &Point) -> Vector {
        let coordinates = point.to_vec();
        self.map(|i| self.axes[i].inward(coordinates[self.axes[i].index]))
    }

    pub(super) fn outward(&self, i: usize, z: f64) -> f64 {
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

    /// `x + offset`, with each part that would leave the bounds turned back.
    pub fn beside(&self, x: &Vector, offset: &Vector) -> Vector {
        self.settle(&self.map(|i| {
            let fits = self.room(i, x[i], offset[i]) >= offset[i].abs();
            x[i] + offset[i] * if fits { 1.0 } else { -0.7 }
        }))
    }

    /// What steps and probes at `x` are measured against.
    pub fn sizes(&self, x: &Vector) -> Vector {
        let sizes = self.map(|i| {
            if self.axes[i].logarithmic { self.scale[i] } else { x[i].abs().max(self.scale[i]) }
        });
        if self.is_shifted { sizes.inf(&self.ways(x)) } else { sizes }
    }

    /// The same, but at most the way come so far, or 1. A variable that is far from the origin and has
    /// hardly moved may have a far smaller size than it seems.
    pub fn modest_sizes(&self, x: &Vector) -> Vector {
        self.reaches(x).inf(&self.ways(x))
    }

    fn ways(&self, x: &Vector) -> Vector {
        (x - self.start()).map(|way| way.abs().max(1.0))
    }

    /// The sizes, but at most the box.
    pub fn reaches(&self, x: &Vector) -> Vector {
        self.sizes(x).inf(&(&self.upper - &self.lower))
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

    /// The change of each variable that leaves its own value as it is, but for this `share`.
    pub fn own_digits(&self, x: &Vector, share: f64) -> Vector {
        self.grain(x).sup(&(x.abs().inf(&self.modest_sizes(x)) * share))
    }

    /// Whether `step` changes no variable by more than its grain.
    pub fn is_within_grain(&self, x: &Vector, step: &Vector) -> bool {
        step.component_div(&self.grain(x)).amax() <= 1.0
    }

    /// The grain, if the variables had all the digits of an `f64`.
    pub fn float_grain(&self, x: &Vector) -> Vector {
        self.map(|i| {
            let least = if self.axes[i].logarithmic { 1.0 } else { f64::EPSILON * self.scale[i] };
            FLOAT_STEPS * f64::EPSILON * x[i].abs().max(least)
        })
    }

    /// The step of each variable's rounding at `x`, or 0.
    pub fn rounding_steps(&self, x: &Vector) -> Vector {
        let float_grain = self.float_grain(x);
        self.map(|i| self.rounding_step(i, x[i], float_grain[i]))
    }

    /// The distance from `z` to a neighbouring value that the variable's rounding allows.
    fn rounding_step(&self, i: usize, z: f64, least: f64) -> f64 {
        if self.axes[i].variable.rounding.is_none() || self.axes[i].variable.discrete.is_some() {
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

    /// The multiple of `offset` at which the way from `x` meets a bound.
    pub fn reach(&self, x: &Vector, offset: &Vector) -> f64 {
        let moved = offset.iter().enumerate().filter(|&(_, &part)| part != 0.0);
        moved.map(|(i, &part)| self.room(i, x[i], part) / part.abs()).fold(f64::INFINITY, f64::min)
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

    /// The gradient in units of the sizes at `x`, with 0 for each variable that a bound holds.
    pub fn projected(&self, x: &Vector, gradient: &Vector) -> Vector {
        let sizes = self.sizes(x);
        self.map(|i| if self.is_held(i, x[i], gradient[i]) { 0.0 } else { gradient[i] * sizes[i] })
    }

    /// A variable that is past all reason and has no bound ahead, with its value and the limit.
    pub fn runaway(&self, x: &Vector) -> Option<(usize, f64, f64)> {
        self.axes.iter().enumerate().find_map(|(i, axis)| {
            let value = self.outward(i, x[i]);
            let limit = RUNAWAY * axis.variable.start.abs().max(axis.variable.scale.unwrap_or(1.0));
            // Whole numbers end where doubles stop counting in ones.
            let limit =
                if axis.variable.discrete.is_some() { limit.min(8.0 * RUNAWAY) } else { limit };
            (value.abs() > limit && self.room(i, x[i], value).is_infinite())
                .then_some((i, value, limit))
        })
    }
}

fn open_if_vast(bound: f64) -> f64 {
    if bound.abs() > VAST { bound * f64::INFINITY } else { bound }
}
