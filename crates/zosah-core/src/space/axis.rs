//! One free variable: its bounds as rounding allows them, and whether it is logarithmic.

use super::lattice;
use crate::{Discrete, InvalidInput, Rounding, Variable};

/// Positive bounds this far apart make a variable logarithmic.
const LOG_SPAN: f64 = 100.0;
/// A start on a lower bound this far below the upper one means "zero, but for a division".
const NEAR_ZERO_SPAN: f64 = 1e6;
/// Positive bounds this far apart make a design's variable logarithmic.
const DESIGN_LOG_SPAN: f64 = 3.0;

/// A logarithmic variable has the coordinate ln(x / start), so that the start maps back exactly.
#[derive(Clone)]
pub struct Axis {
    /// Its place among all variables, pinned ones included.
    pub index: usize,
    pub variable: Variable,
    pub logarithmic: bool,
    /// Whether its first probe changed nothing.
    pub was_idle: bool,
}

impl Axis {
    /// In a design, sections and lengths act through their powers, so logarithms pay over shorter spans.
    pub fn new(
        index: usize,
        mut variable: Variable,
        is_design: bool,
    ) -> Result<Self, InvalidInput> {
        lattice::prepare(&mut variable);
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
        let (start, lower, upper) = (variable.typical(), variable.lower, variable.upper);
        // 100e-9 / 1e-9 rounds to just under 100.
        let span = upper / lower * (1.0 + 4.0 * f64::EPSILON);
        let is_count = variable.discrete == Some(Discrete::Integer);
        let spans_decades = lower > 0.0
            && (upper.is_finite() && span >= LOG_SPAN
                || is_design && !is_count && span >= DESIGN_LOG_SPAN);
        // Such a lower bound means "zero, but for a division".
        let starts_at_zero =
            start <= 2.0 * lower && upper > NEAR_ZERO_SPAN * lower && (lower < 1e-3 || !is_design);
        let logarithmic =
            variable.logarithmic.unwrap_or(spans_decades && !starts_at_zero) && start > 0.0;
        Ok(Self { index, variable, logarithmic, was_idle: false })
    }

    pub fn is_free(&self) -> bool {
        self.variable.lower < self.variable.upper
    }

    pub fn inward(&self, value: f64) -> f64 {
        if self.logarithmic { value.max(0.0).ln() - self.variable.start.ln() } else { value }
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
