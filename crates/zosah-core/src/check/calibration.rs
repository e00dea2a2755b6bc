//! When a fit in the prior's modes has ended.
//!
//! Other data of the same truth would move χ² by its scatter, δ = √(2m). So nothing finer is sought, and
//! the evidence is the model's own, just after a cluster of fresh runs has corrected it.

use super::GOOD_SHARE;
use crate::{Reason, model::Tangent, search::Oracle};

/// What is left, as a share of δ, in a fit that has converged. After a quarter of its rounds without
/// progress it may be more, and after half of them more again: the model's promises were then not kept.
const LEFT: [f64; 3] = [0.4, 0.8, 1.5];
/// A gain of less than this share of δ is no progress.
const SLOW: f64 = 0.25;
/// Half of the rounds count only once they are so many.
const PATIENCE: usize = 8;
/// The data are matched if the misfit is within so many δ of their number.
const MATCHED: f64 = 3.0;

#[derive(Default)]
pub struct Calibration {
    /// After each round, the lowest value and what the model has hoped is left.
    rounds: Vec<(f64, f64)>,
    needs_witness: bool,
}

/// What the runs and their model say after a round.
pub struct Standing {
    /// That of the best run.
    pub misfit: f64,
    /// What is left to gain, by a cautious and by a hopeful reckoning.
    pub left: [f64; 2],
    /// Whether no residual has ever changed.
    pub is_constant: bool,
}

impl Calibration {
    /// δ, for so many `data`.
    pub fn scatter(data: usize) -> f64 {
        (2.0 * data as f64).sqrt()
    }

    /// Whether the model sees far less to gain than the data miss by, so that it may have overlooked a mode.
    pub fn needs_witness(&self) -> bool {
        self.needs_witness
    }

    pub fn judge(
        &mut self,
        oracle: &Oracle,
        tangent: &Tangent,
        standing: Standing,
    ) -> Option<Reason> {
        let Standing { misfit, left: [left, hopeful], is_constant } = standing;
        let (lowest, data) = (oracle.lowest_value(), tangent.residuals.len());
        let (scatter, excess) = (Self::scatter(data), misfit - data as f64);
        self.rounds.push((lowest, hopeful.min(left)));
        let (rounds, is_matched) = (self.rounds.len(), excess <= MATCHED * scatter);
        self.needs_witness = !is_matched && hopeful < excess / 2.0;
        (rounds > 1).then_some(())?;
        if is_constant {
            return Some(Reason::Constant { value: misfit });
        }
        // If so many of the latest rounds made no progress, the least that any of them has hoped is left.
        // Where the data miss by far, a gain matters as it would if their errors were larger.
        let slow = SLOW * scatter * (misfit / data as f64).max(1.0).sqrt();
        let left_over = |latest: usize| {
            let own = &self.rounds[rounds - 1 - latest..];
            (own[0].0 - lowest < slow)
                .then(|| own.iter().map(|round| round.1).fold(f64::INFINITY, f64::min))
        };
        let stalled = left_over(rounds / 2).filter(|_| rounds >= PATIENCE);
        // The model's word is taken at once only where the data bear it out.
        let trusted = Some(left).filter(|_| is_matched);
        let calibrated = |(left, share): (Option<f64>, f64)| {
            let (limit, modes) = (share * scatter, tangent.centre.len());
            left.filter(|&left| left < limit).map(|left| Reason::Calibrated {
                left,
                limit,
                modes,
                is_matched,
            })
        };
        let limit = oracle.margin(lowest);
        ([trusted, left_over((rounds / 4).max(1)).and(trusted), stalled].into_iter().zip(LEFT))
            .find_map(calibrated)
            .or(trusted
                .filter(|&left| left < GOOD_SHARE * limit)
                .map(|left| Reason::Good { left, limit }))
            .or(stalled.map(|left| Reason::Uncalibrated { left, limit: scatter }))
    }
}
