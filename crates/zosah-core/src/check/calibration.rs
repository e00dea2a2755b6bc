//! When a fit in the prior's modes has ended.
//!
//! Other data of the same truth would move χ² by its scatter, δ = √(2m). So nothing finer is sought, and
//! the evidence is the model's own, just after a cluster of fresh runs has corrected it.

use crate::{Reason, model::Tangent, search::Oracle};

/// It has converged if this share of δ is left. So it has if all of δ is, and it has long gained less than `SLOW` of δ.
const LEFT: f64 = 0.4;
const SLOW: f64 = 0.25;
/// It does not give up in fewer rounds.
const PATIENCE: usize = 8;

/// The lowest value after each round.
#[derive(Default)]
pub struct Calibration(Vec<f64>);

impl Calibration {
    /// δ, for so many `data`.
    pub fn scatter(data: usize) -> f64 {
        (2.0 * data as f64).sqrt()
    }

    /// After a round that has led to this `tangent`, by which so much is `left` to gain.
    pub fn judge(&mut self, oracle: &Oracle, tangent: &Tangent, left: f64) -> Option<Reason> {
        let (lowest, limit) = (oracle.lowest_value(), Self::scatter(tangent.residuals.len()));
        self.0.push(lowest);
        let rounds = self.0.len();
        let is_slow = |part: usize| {
            self.0[(rounds - 1).saturating_sub(rounds / part)] - lowest < SLOW * limit
        };
        let (left, margin) = (left.max(0.0), oracle.margin(lowest));
        if rounds == 1 {
            None
        } else if !oracle.history.has_varied {
            Some(Reason::Constant { value: lowest })
        } else if left < LEFT * limit || left < limit && is_slow(4) {
            Some(Reason::Calibrated { left, limit, modes: tangent.centre.len() })
        } else if left < super::GOOD_SHARE * margin {
            Some(Reason::Good { left, limit: margin })
        } else {
            (rounds >= PATIENCE && is_slow(2)).then_some(Reason::Uncalibrated { left, limit })
        }
    }
}
