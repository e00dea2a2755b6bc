//! The size of a change that matters, for each variable: guessed at first, and mended by what is seen.

use super::{Space, axis::Axis};
use crate::{Variable, Vector};

/// A box this many times wider than the start says nothing about the scale.
const LOOSE_BOX: f64 = 1000.0;
const BOX_SHARE: f64 = 0.3;
const MAX_LOG_SCALE: f64 = 2.0;
/// A small start is raised to this share of the largest one, or of 1.
const START_FLOOR: f64 = 0.03;
/// A start this far below that floor is either in units of its own, or a zero in disguise.
const TINY_START: f64 = 0.01;
const LEAST_SCALE: f64 = 1e-30;
/// A variable to which f responds this little, beside the others, has too small a scale.
const FAINT_RESPONSE: f64 = 1e-3;
/// Scales within this factor are taken for one kind of quantity, and given the largest.
const KINDRED: f64 = 8.0;

pub fn guess(axes: &[Axis]) -> Vector {
    let linear = axes.iter().filter(|axis| !axis.logarithmic);
    let floor =
        START_FLOOR * linear.map(|axis| axis.variable.start.abs()).fold(0.0, f64::max).min(1.0);
    let mut scale =
        Vector::from_iterator(axes.len(), axes.iter().map(|axis| guess_one(axis, floor)));
    level_kindred(&mut scale, axes);
    scale
}

fn guess_one(axis: &Axis, floor: f64) -> f64 {
    let Variable { start, lower, upper, scale, .. } = axis.variable;
    let span = axis.inward(upper) - axis.inward(lower);
    match scale {
        Some(scale) if axis.logarithmic => (scale / start).ln_1p().min(span),
        Some(scale) => scale.min(span),
        None if axis.logarithmic => (BOX_SHARE * span).min(MAX_LOG_SCALE),
        None if span <= LOOSE_BOX * start.abs().max(1.0) => BOX_SHARE * span,
        None if start == 0.0 => 1.0,
        None if start.abs() < TINY_START * floor => start.abs().max(LEAST_SCALE),
        None => start.abs().max(floor).max(LEAST_SCALE),
    }
}

/// Starts and boxes are rough guesses, so a small difference between two of them is mostly chance.
fn level_kindred(scale: &mut Vector, axes: &[Axis]) {
    for logarithmic in [false, true] {
        let is_guess =
            |axis: &Axis| axis.variable.scale.is_none() && axis.logarithmic == logarithmic;
        let mut guesses: Vec<usize> = (0..axes.len()).filter(|&i| is_guess(&axes[i])).collect();
        guesses.sort_by(|&i, &j| scale[j].total_cmp(&scale[i]));
        let mut leader = f64::INFINITY;
        for i in guesses {
            if scale[i] * KINDRED < leader {
                leader = scale[i];
            }
            scale[i] = leader;
        }
    }
}

impl Space {
    /// Raises the scale of each variable whose tiny start proves to be a zero in disguise, and tells
    /// whether there was one.
    pub fn raise_idle_scales(&mut self, gradient: &Vector, f: f64) -> bool {
        let responses = gradient.component_mul(&self.scale).abs();
        let typical = responses.max().max(f.abs());
        let mut raised = false;
        for (i, axis) in self.axes.iter().enumerate() {
            let ceiling = (BOX_SHARE * (self.upper[i] - self.lower[i])).min(1.0);
            let is_tiny = self.scale[i] < FAINT_RESPONSE * ceiling;
            if is_tiny
                && axis.variable.scale.is_none()
                && !axis.logarithmic
                && responses[i] <= FAINT_RESPONSE * typical
            {
                self.scale[i] = (self.scale[i] * 0.1 * typical / responses[i]).min(ceiling);
                raised = true;
            }
        }
        raised
    }

    /// Lowers each guessed scale that a far-off start has left vast beside `x`, so that the tolerance
    /// is not measured against it.
    pub fn lower_scales(&mut self, x: &Vector) {
        for (i, _) in self.axes.iter().enumerate().filter(|(_, axis)| axis.variable.scale.is_none())
        {
            self.scale[i] = self.scale[i].min(LOOSE_BOX * x[i].abs().max(1.0));
        }
    }

    /// Makes each linear variable's scale at least as large as a `step` that gained.
    pub fn raise_scales(&mut self, step: &Vector) {
        for (i, _) in self.axes.iter().enumerate().filter(|(_, axis)| !axis.logarithmic) {
            self.scale[i] = self.scale[i].max(step[i].abs());
        }
    }
}
