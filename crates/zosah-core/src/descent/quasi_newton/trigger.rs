//! When a descent should hand over to the check, which costs about n²/2 evaluations.

use crate::{
    check::{GOOD_SHARE, has_levelled_off, is_whole_cheap},
    model::Model,
    search::Oracle,
    step::LineSearch,
};

/// While each predicted decrease is at most this share of the one before, the next is foreseen.
/// Each check that comes too soon lowers the decrease that the next waits for by as much.
pub const SUPERLINEAR: f64 = 0.1;
/// Before that, the check is worth a try if a step predicts this share of what the last one gained.
const GOOD_PACE: f64 = 0.01;
/// After a check that failed, the next waits until the run is this many times as long.
const GOOD_PATIENCE: f64 = 1.25;

/// Each check that came too soon makes the next one wait longer.
pub struct Trigger {
    /// The predicted decrease must first fall to this.
    ceiling: f64,
    patience: f64,
    /// For `good_to`, the run must first have so many evaluations.
    not_before: usize,
}

impl Default for Trigger {
    fn default() -> Self {
        Self { ceiling: f64::INFINITY, patience: 1.0, not_before: 0 }
    }
}

impl Trigger {
    /// Whether the check's own step along `line` is likely to be the last, or to find the point good.
    pub fn is_due(
        &self,
        oracle: &Oracle,
        model: &Model,
        line: &LineSearch,
        last_gain: f64,
    ) -> bool {
        let (thresholds, f, predicted) =
            (oracle.thresholds(), line.origin.f, line.predicted_decrease());
        let n = line.direction.len();
        let cost = if is_whole_cheap(oracle) { n * n / 2 } else { 2 * n };
        let margin = GOOD_SHARE * oracle.margin(f);
        let is_good = predicted < margin
            && oracle.evaluations >= self.not_before
            && (has_levelled_off(oracle, f, oracle.margin(f), cost)
                || predicted < GOOD_PACE * last_gain);
        is_good
            || predicted <= self.ceiling
                && (thresholds.is_last_step(f, line.share, predicted, is_whole_cheap(oracle))
                    || thresholds.may_be_zero(model, &line.origin))
    }

    /// The ratio by which the predicted decrease is expected to fall in the step along `line`, if the
    /// check will then be due. `previous` is the predicted decrease of the step before.
    pub fn forecast(&self, oracle: &Oracle, line: &LineSearch, previous: f64) -> Option<f64> {
        let ratio = line.predicted_decrease() / previous;
        let is_due = line.predicted_decrease() * ratio <= self.ceiling
            && line.is_last_but_one(&oracle.thresholds(), ratio);
        (is_due && ratio <= SUPERLINEAR && is_whole_cheap(oracle)).then_some(ratio)
    }

    /// Takes note of a check that found this `gain`.
    pub fn postpone(&mut self, oracle: &Oracle, gain: f64) {
        self.not_before = (GOOD_PATIENCE * oracle.evaluations as f64) as usize;
        self.patience *= SUPERLINEAR;
        self.ceiling = gain * self.patience;
    }
}
