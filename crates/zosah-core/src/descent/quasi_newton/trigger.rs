//! When a descent should hand over to the check, which costs about n²/2 evaluations.

use crate::{
    check::{good::has_levelled_off, passes::is_whole_cheap},
    model::quadratic::Model,
    search::oracle::Oracle,
    step::line_search::LineSearch,
    tuning,
};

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
        let margin = tuning::GOOD_SHARE * oracle.margin(f);
        let is_good = predicted < margin
            && oracle.evaluations >= self.not_before
            && (has_levelled_off(oracle, f, oracle.margin(f), cost)
                || predicted < tuning::GOOD_PACE * last_gain);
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
        (is_due && ratio <= tuning::SUPERLINEAR && is_whole_cheap(oracle)).then_some(ratio)
    }

    /// Takes note of a check that found this `gain`.
    pub fn postpone(&mut self, oracle: &Oracle, gain: f64) {
        self.not_before = (tuning::GOOD_PATIENCE * oracle.evaluations as f64) as usize;
        self.patience *= tuning::PATIENCE;
        self.ceiling = gain * self.patience;
    }
}
