//! Which gains matter in a fit. All are measured against its own residuals and their noise, so that
//! none depends on how bad the start was.

use super::good::GOOD_SHARE;
use crate::{
    Reason, Vector,
    model::{Weights, residual_variance},
    noise::{COARSE, SIGNIFICANCE},
    search::Oracle,
};

/// A step of this many standard errors is not worth taking.
const STEP_LEFT: f64 = 0.003;
/// After a step of this many, the Jacobian still holds.
pub const LAST_ERRORS: f64 = 0.03;

/// The `gain` of a step too short to count, if all of f is within that. If not, the sizes may be far too
/// large, and f has a size of its own to be held against.
pub fn vanishing_gain(f: f64, gain: f64) -> f64 {
    if f.abs() <= SIGNIFICANCE * gain { gain } else { gain.min(COARSE * f.abs()) }
}

/// The success of a fit whose last step has this `gain`, if that is little beside the `unit` that one
/// standard error gains.
pub fn fitted(gain: f64, unit: f64) -> Option<Reason> {
    let errors = (gain / unit).sqrt();
    (errors <= LAST_ERRORS).then_some(Reason::Fitted { errors, limit: LAST_ERRORS })
}

#[derive(Clone, Copy)]
pub struct Gains {
    /// What a step of one standard error gains.
    pub unit: f64,
    /// The standard deviation of f.
    pub noise: f64,
    /// The predicted gain below which the point is good enough for the user.
    pub margin: f64,
}

impl Gains {
    /// At these `residuals`, whose Jacobian has this `rank`, if there were no noise.
    pub fn new(oracle: &Oracle, residuals: &[f64], f: f64, rank: usize) -> Self {
        let fitting = &oracle.goal.fitting;
        // Where nearly all residuals count as outliers, Huber's estimate is far above what can be gained.
        let most = if fitting.absolute_errors { f.min(1.0) } else { f };
        let unit = match fitting.estimates_noise() {
            true => 1.0,
            false => residual_variance(fitting, residuals, rank).min(most),
        };
        Self { unit, noise: 0.0, margin: GOOD_SHARE * oracle.margin(f) }
    }

    /// With these `sigmas` in the terms of a sum `f`, which count by their `weights`.
    pub fn under(self, sigmas: &Vector, weights: &Weights, f: f64) -> Self {
        let summation = f64::EPSILON * f * (sigmas.len() as f64).sqrt();
        let noise = 2.0 * weights.slopes.component_mul(sigmas).norm()
            + sigmas.component_mul(&weights.roots).map(|sigma| sigma * sigma).norm();
        Self { noise: noise.max(summation), ..self }
    }

    /// A change of f up to this much may be noise alone.
    pub fn significant(self) -> f64 {
        SIGNIFICANCE * self.noise
    }

    /// A gain up to this much is not worth a step.
    pub fn negligible(self) -> f64 {
        (STEP_LEFT.powi(2) * self.unit).max(self.significant()).max(self.margin / 2.0)
    }

    /// One that a surrogate need not look for: that of a hundredth of a standard error. Where f heads
    /// for zero, it is that of ten times the tolerance, along the direction with the `softest` curvature.
    pub fn fine(self, oracle: &Oracle, chi_square: f64, softest: f64) -> f64 {
        (1e4 * oracle.tolerance() * self.unit)
            .max(vanishing_gain(chi_square, softest * (10.0 * oracle.tolerance()).powi(2)))
    }

    /// A gain up to this much may be left at a minimum.
    pub fn slight(self) -> f64 {
        (LAST_ERRORS.powi(2) * self.unit).max(self.significant()).max(self.margin)
    }

    /// What a minimum with the value `f` is called, where about so much is `left`.
    pub fn success(self, oracle: &Oracle, f: f64, left: f64) -> Reason {
        let limit = self.slight();
        if self.margin > (Self { margin: 0.0, ..self }).slight() {
            return Reason::Good { left, limit: oracle.margin(f) };
        }
        fitted(left, self.unit).unwrap_or(Reason::SmallGain { gain: left.min(limit), limit })
    }
}
