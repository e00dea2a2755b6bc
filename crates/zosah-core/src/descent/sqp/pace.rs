//! How the latest rounds went, and what follows from that for the radius and the next round.

use super::{opening::FIRST_SPACING, plan::Plan, state::State, wall::Failed};
use crate::{
    check::{Precision, Witnesses},
    search::Oracle,
    step::{FAIR_RATIO, next_radius, probes_owed},
};

/// The largest radius, in the sizes.
const MOST_RADIUS: f64 = 3.0;
/// Under roughness, a lone worker takes this share of a gradient in probes after a poor or a last step.
const LONE_PROBES: f64 = 0.3;

#[derive(Default)]
pub struct Pace {
    /// The rounds in a row whose first trial fell short, in which no trial had a value, in which a wall
    /// held the step, and whose last steps all landed outside the limits.
    pub failures: usize,
    pub lost: usize,
    pub walled: usize,
    pub overshoots: f64,
    /// The probes that a lone worker takes before its next trial.
    pub owed: usize,
    pub predicts_well: bool,
    pub witnesses: Witnesses,
    pub failed: Failed,
}

/// How a round's first trial did.
#[derive(Clone, Copy)]
pub struct Performance {
    pub length: f64,
    /// Its gain over the predicted one, if it had a value.
    pub ratio: Option<f64>,
    /// Whether any trial had a value, and whether any was feasible.
    pub has_value: bool,
    pub has_landed: bool,
}

impl Pace {
    /// Whether it is time for a step through the wall, which may be thin, or only a run of bad luck.
    pub fn doubts_wall(&self) -> bool {
        self.walled.is_power_of_two() && self.walled > 1
    }

    pub fn adapt(&mut self, oracle: &Oracle, state: &mut State, plan: &Plan, trial: Performance) {
        let (Performance { length, ratio, .. }, Precision { sigma, is_rough, .. }) =
            (trial, plan.precision);
        let (is_ending, blur, radius) =
            (plan.is_ending() && self.lost == 0, state.blurs(sigma).max(), state.radius);
        self.lost = if trial.has_value { 0 } else { self.lost + 1 };
        let kept = (radius / 2.0).max(radius.min(2.0 * blur));
        let shrunk = if is_rough && is_ending { kept } else { (length / 2.0).max(radius / 5.0) };
        let radius = match ratio {
            Some(ratio) => next_radius(kept, length, ratio).unwrap_or(shrunk),
            None if self.lost > 1 && !state.is_walled() => {
                (radius / 2.0).max(0.8 * radius.min(FIRST_SPACING))
            }
            None => radius,
        };
        // Close up, a mesh is smooth, and a step would end at the nearest jump.
        let has_jumps = is_rough
            && state
                .roughness
                .shown()
                .is_some_and(|shown| state.is_beyond_digits(oracle, state.worth(shown)));
        state.radius = radius
            .max(if has_jumps || is_rough && is_ending { 0.6 * blur } else { 0.0 })
            .min(MOST_RADIUS);

        if let Some(ratio) = ratio {
            self.failures = if ratio > FAIR_RATIO { 0 } else { self.failures + 1 };
            self.predicts_well = (ratio - 1.0).abs() < 0.25;
            self.overshoots = match (is_ending, trial.has_landed) {
                (true, true) => 0.0,
                (true, false) => (self.overshoots + 1.0).min(4.0),
                (false, _) => self.overshoots / 2.0,
            };
            if (ratio - 1.0).abs() > 0.35 && !is_ending {
                self.witnesses.dismiss();
            }
        }
        let n = state.sizes.len();
        self.owed = match is_rough
            && (is_ending || ratio.is_none_or(|ratio| ratio < 0.5) && self.lost != 1)
        {
            true => (LONE_PROBES * (n + 1) as f64) as usize,
            false => probes_owed(self.failures.saturating_sub(1), n),
        };
    }
}
