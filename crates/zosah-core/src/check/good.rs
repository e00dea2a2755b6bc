//! The test for `good_to`: less than the user's margin is left to gain.

use super::{
    finding::Finding,
    poll::{Poll, expanding_poll},
    regular::Evidence,
};
use crate::{Reason, model::Model, search::Oracle};

/// Outside a bowl, the Newton step may predict this share of the margin.
pub const GOOD_SHARE: f64 = 0.3;
/// A run has levelled off if it has gained at most the first share of the margin since the second
/// share of its evaluations.
const GOOD_LEVEL: f64 = 0.6;
const GOOD_WINDOW: f64 = 0.65;

/// Whether the latest part of the way to `f` has gained well under `margin`, or will have after so
/// many evaluations `ahead` that gain nothing.
pub fn has_levelled_off(oracle: &Oracle, f: f64, margin: f64, ahead: usize) -> bool {
    let earlier = (GOOD_WINDOW * (oracle.evaluations + ahead) as f64) as usize;
    earlier <= oracle.evaluations && oracle.history.lowest_after(earlier) - f <= GOOD_LEVEL * margin
}

/// A finding, if the Newton step has little left to gain. In a bowl that settles it. In a curved or flat
/// valley a Newton step underrates what is left, so the run must have levelled off too.
pub async fn check_good(
    oracle: &mut Oracle,
    model: &Model,
    evidence: &Evidence,
) -> Option<Finding> {
    let Evidence { inspection, line, .. } = evidence;
    let (floor, limit) = (line.best().f, oracle.margin(line.best().f));
    let left = line.predicted_decrease().max(line.gain());
    let is_lowest = floor - oracle.lowest_value() <= GOOD_SHARE * limit;
    if !(is_lowest && left.max(oracle.noise.significant_change(floor)) < limit) {
        return None;
    }
    let is_bowl = evidence.is_whole
        && line.is_kept(&oracle.thresholds())
        && evidence.parabola_error(oracle).await.is_some();
    if !is_bowl && (left > GOOD_SHARE * limit || !has_levelled_off(oracle, line.origin.f, limit, 0))
    {
        return None;
    }
    // A saddle or a plateau predicts nothing either.
    let resolved = inspection.resolution(&oracle.noise);
    let downward = inspection.flat(-resolved).cloned().collect();
    let floor = floor - GOOD_SHARE * limit;
    match expanding_poll(oracle, model, floor, downward, &inspection.idle, true).await {
        (Poll::Lower(lower), _) => Some(Finding::Elsewhere(lower)),
        (Poll::Enclosed { .. }, off_level) if off_level.is_empty() => Some(Finding::Minimum(
            Reason::Good { left, limit }.into(),
            line.best_iterate(&oracle.space),
        )),
        _ => None,
    }
}
