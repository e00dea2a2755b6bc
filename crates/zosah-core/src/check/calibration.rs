//! When a fit in the prior's modes has ended.
//!
//! Other data of the same truth would move χ² by its scatter, δ = √(2m). So nothing finer is sought, and
//! the evidence is the model's own, just after a cluster of fresh runs has corrected it.

use super::GOOD_SHARE;
use crate::{Reason, model::Tangent, search::Oracle};

/// What is left, as a share of δ, in a fit that has converged. After a quarter of its rounds without
/// progress it may be more, and after half of them more again: the model's promises were then not kept.
const LEFT: [f64; 3] = [0.4, 0.8, 2.0];
/// A gain of less than this share of δ is no progress.
const SLOW: f64 = 0.25;
/// Half of the rounds count only once they are so many.
const PATIENCE: usize = 8;

/// After each round, the lowest value and what the model has said is left.
#[derive(Default)]
pub struct Calibration(Vec<(f64, f64)>);

impl Calibration {
    /// δ, for so many `data`.
    pub fn scatter(data: usize) -> f64 {
        (2.0 * data as f64).sqrt()
    }

    /// After a round that has led to this `tangent`, by which so much is `left` to gain, by a cautious and
    /// a `hopeful` reckoning. It `is_constant` if no residual has ever changed.
    pub fn judge(
        &mut self,
        oracle: &Oracle,
        tangent: &Tangent,
        [left, hopeful]: [f64; 2],
        is_constant: bool,
    ) -> Option<Reason> {
        let (lowest, scatter) = (oracle.lowest_value(), Self::scatter(tangent.residuals.len()));
        self.0.push((lowest, hopeful.min(left)));
        let rounds = self.0.len();
        // If so many of the latest rounds made no progress, the least that any of them has said is left.
        let left_over = |latest: usize| {
            let own = &self.0[rounds - 1 - latest..];
            let least = own.iter().map(|round| round.1).fold(f64::INFINITY, f64::min);
            (own[0].0 - lowest < SLOW * scatter).then_some(least)
        };
        (rounds > 1).then_some(())?;
        if is_constant {
            return Some(Reason::Constant { value: tangent.residuals.norm_squared() });
        }
        let stalled = left_over(rounds / 2).filter(|_| rounds >= PATIENCE);
        let (margin, modes) = (oracle.margin(lowest), tangent.centre.len());
        let calibrated = |(left, share): (Option<f64>, f64)| {
            let limit = share * scatter;
            left.filter(|&left| left < limit).map(|left| Reason::Calibrated { left, limit, modes })
        };
        let mut figures =
            [Some(left), left_over(rounds / 4).map(|_| left), stalled].into_iter().zip(LEFT);
        figures
            .find_map(calibrated)
            .or((left < GOOD_SHARE * margin).then_some(Reason::Good { left, limit: margin }))
            .or(stalled.map(|left| Reason::Uncalibrated { left, limit: scatter }))
    }
}
