//! The first guess at each variable's scale: the size of a change that matters.

use super::axis::Axis;
use crate::{Variable, Vector, tuning};

const LEAST_SCALE: f64 = 1e-30;

pub fn guess(axes: &[Axis]) -> Vector {
    let linear = axes.iter().filter(|axis| !axis.logarithmic);
    let floor = tuning::START_FLOOR
        * linear.map(|axis| axis.variable.typical().abs()).fold(0.0, f64::max).min(1.0);
    let mut scale =
        Vector::from_iterator(axes.len(), axes.iter().map(|axis| guess_one(axis, floor)));
    level_kindred(&mut scale, axes);
    scale
}

fn guess_one(axis: &Axis, floor: f64) -> f64 {
    let Variable { lower, upper, scale, .. } = axis.variable;
    let start = axis.variable.typical();
    let span = axis.inward(upper) - axis.inward(lower);
    let share = axis.variable.reference.map_or(tuning::BOX_SHARE, |_| tuning::BASIN_SHARE);
    match scale {
        Some(scale) if axis.logarithmic => (scale / start).ln_1p().min(span),
        Some(scale) => scale.min(span),
        None if axis.logarithmic => (share * span).min(tuning::MAX_LOG_SCALE),
        None if start != 0.0 && start.abs() < tuning::TINY_IN_BOX * span.min(1.0) => {
            start.abs().max(LEAST_SCALE)
        }
        None if span <= tuning::LOOSE_BOX * start.abs().max(1.0) => share * span,
        None if start == 0.0 => 1.0,
        None if start.abs() < tuning::TINY_START * floor => start.abs().max(LEAST_SCALE),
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
            if scale[i] * tuning::KINDRED < leader {
                leader = scale[i];
            }
            scale[i] = leader;
        }
    }
}
