//! The search space: the free variables, each linear or logarithmic and with a scale.

use crate::{InvalidInput, Point, Rounding, Variable, Vector};

const KINDRED_PULL_BOX: f64 = 0.9;
/// Positive bounds this far apart make a variable logarithmic.
const LOG_SPAN: f64 = 100.0;
/// A start on a lower bound this far below the upper one means "zero, but for a division".
const NEAR_ZERO_SPAN: f64 = 1e6;
/// A box this many times wider than the start says nothing about the scale.
const LOOSE_BOX: f64 = 1000.0;
const BOX_SHARE: f64 = 0.33;
const MAX_LOG_SCALE: f64 = 2.0;
/// A start this far below its floor is either in units of its own, or a zero in disguise.
const TINY_START: f64 = 0.01;
/// Scales that differ by less than this factor are taken for one kind of quantity.
const KINDRED: f64 = 8.0;
const KINDRED_PULL: f64 = 0.85;
const START_FLOOR: f64 = 0.1;
/// A probe spans at least this many steps of `f64`, and this many of a variable's rounding.
const FLOAT_STEPS: f64 = 500.0;
const ROUNDING_STEPS: f64 = 3.0;
/// A variable this many times its start has run away.
const RUNAWAY: f64 = 1e15;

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

/// One free variable. A logarithmic one has the coordinate ln(x / start).
struct Axis {
    index: usize,
    variable: Variable,
    logarithmic: bool,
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
        let largest =
            gather(&|axis| if axis.logarithmic { 0.0 } else { axis.variable.start }).amax();
        let mut scale = gather(&|axis| axis.scale(largest));
        draw_kindred_together(&mut scale, &axes);
        let is_rounded = axes.iter().any(|axis| axis.variable.rounding.is_some());
        Ok(Self {
            lower: gather(&|axis| axis.inward(axis.variable.lower)),
            upper: gather(&|axis| axis.inward(axis.variable.upper)),
            scale,
            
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
            z if z <= self.lower[i] => variable.lower,
            z if z >= self.upper[i] => variable.upper,
            z if *logarithmic => (variable.start * z.exp()).max(f64::MIN_POSITIVE),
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
        match self.axes[i].variable.rounding {
            Some(_) => self.axes[i].inward(self.outward(i, z)),
            None => z.clamp(self.lower[i], self.upper[i]),
        }
    }

    pub fn settle(&self, x: &Vector) -> Vector {
        self.map(|i| self.settle_one(i, x[i]))
    }

    /// Raises the scale of each variable whose tiny start proves to be a zero in disguise.
    ///
    /// `responses` are the changes of f over each scale. Tells whether any scale was raised.
    pub fn raise_idle_scales(&mut self, gradient: &Vector, f: f64) -> bool {
        let responses = gradient.component_mul(&self.scale);
        let typical = responses.amax().max(f.abs());
        let mut raised = false;
        for (i, axis) in self.axes.iter().enumerate() {
            let ceiling = (BOX_SHARE * (self.upper[i] - self.lower[i])).min(1.0);
            let is_guess = axis.variable.scale.is_none() && !axis.logarithmic && self.scale[i] < TINY_START * START_FLOOR * ceiling;
            if is_guess && responses[i].abs() <= 1e-3 * typical {
                self.scale[i] = (self.scale[i] * 0.1 * typical / responses[i].abs()).min(ceiling);
                raised = true;
            }
        }
        raised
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
        self.map(|i| float_grain[i].max(ROUNDING_STEPS * self.rounding_step(i, x[i], float_grain[i])))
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

impl Axis {
    fn new(index: usize, mut variable: Variable) -> Result<Self, InvalidInput> {
        if let Some(rounding) = variable.rounding.clone() {
            let pinned = variable.lower == variable.upper;
            let (lower, upper) = if pinned {
                (rounding.apply(variable.lower), rounding.apply(variable.upper))
            } else {
                (
                    round_inward(&rounding, variable.lower, 1.0),
                    round_inward(&rounding, variable.upper, -1.0),
                )
            };
            if lower.partial_cmp(&upper).is_none_or(|order| order.is_gt()) {
                let label = variable.label(index);
                return Err(InvalidInput(format!(
                    "{label}: its rounding allows no value inside the bounds"
                )));
            }
            (variable.start, variable.lower, variable.upper) =
                (rounding.apply(variable.start), lower, upper);
        }
        variable.start = variable.start.clamp(variable.lower, variable.upper);
        let Variable { start, lower, upper, .. } = variable;
        let spans_decades = lower > 0.0 && upper.is_finite() && upper >= LOG_SPAN * lower;
        let starts_at_zero = start <= 2.0 * lower && upper > NEAR_ZERO_SPAN * lower;
        let logarithmic =
            variable.logarithmic.unwrap_or(spans_decades && !starts_at_zero) && start > 0.0;
        Ok(Self { index, variable, logarithmic })
    }

    fn inward(&self, value: f64) -> f64 {
        if self.logarithmic { (value.max(0.0) / self.variable.start).ln() } else { value }
    }

    /// `largest` is the size of the largest linear start.
    fn scale(&self, largest: f64) -> f64 {
        let Variable { start, lower, upper, scale, .. } = self.variable;
        let span = self.inward(upper) - self.inward(lower);
        if let Some(scale) = scale {
            return if self.logarithmic { (scale / start).ln_1p() } else { scale }.min(span);
        }
        if self.logarithmic {
            (BOX_SHARE * span).min(MAX_LOG_SCALE)
        } else if span <= LOOSE_BOX * start.abs().max(1.0) {
            BOX_SHARE * span
        } else if start == 0.0 {
            1.0
        } else {
            let floor = START_FLOOR * largest.min(1.0);
            if start.abs() < TINY_START * floor { start.abs().max(1e-30) } else { start.abs().max(floor).max(1e-30) }
        }
    }
}

/// The allowed value nearest to `bound` on the side of `sign`.
fn round_inward(rounding: &Rounding, bound: f64, sign: f64) -> f64 {
    if bound.is_infinite() {
        return bound;
    }
    let miss = (rounding.apply(bound) - bound).abs();
    let nudges = std::iter::once(0.0).chain((0..100).map(|doublings| miss * 2f64.powi(doublings)));
    let mut candidates = nudges.map(|nudge| rounding.apply(bound + sign * nudge));
    candidates.find(|value| sign * (value - bound) >= 0.0).unwrap_or(f64::NAN)
}

/// Starts and boxes are rough guesses, so a small difference between two of them is mostly chance.
fn draw_kindred_together(scale: &mut Vector, axes: &[Axis]) {
    let mut guessed: Vec<usize> =
        (0..axes.len()).filter(|&i| axes[i].variable.scale.is_none()).collect();
    guessed.sort_by(|&i, &j| scale[j].total_cmp(&scale[i]));
    let mut leader = f64::INFINITY;
    for i in guessed {
        if scale[i] * KINDRED < leader {
            leader = scale[i];
        }
        scale[i] *= (leader / scale[i]).powf(if axes[i].variable.upper.is_finite() { KINDRED_PULL_BOX } else { KINDRED_PULL });
    }
}
