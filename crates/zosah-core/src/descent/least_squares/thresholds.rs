//! Which gains matter at a point. All are measured against its own residuals and their noise, so
//! that none depends on how bad the start was.

use crate::{
    Fitting, Vector, differences::jacobian::Jacobian, inference::covariance::residual_variance,
    search::sampler::Sample, tuning,
};

/// A step of k standard errors from `centre` gains k² times this, if a residual has this `variance`.
fn unit_gain(fitting: &Fitting, variance: f64, centre: &Sample) -> f64 {
    // Where nearly all residuals count as outliers, Huber's estimate is far above what can be gained.
    variance.min(centre.f).min(if fitting.absolute_errors { 1.0 } else { f64::INFINITY })
}

/// The gain that is not worth a step.
pub fn enough(fitting: &Fitting, variance: f64, centre: &Sample) -> f64 {
    tuning::FIT_STEP_LEFT.powi(2) * unit_gain(fitting, variance, centre)
}

#[derive(Clone, Copy)]
pub struct Stakes {
    /// What a step of one standard error gains.
    pub unit: f64,
    /// The standard deviation of f.
    pub noise: f64,
    /// The predicted gain below which the point is good enough for the user.
    pub margin: f64,
}

impl Stakes {
    /// `slopes` are the derivatives of half the loss by each residual.
    pub fn new(
        fitting: &Fitting,
        centre: &Sample,
        slopes: &Vector,
        jacobian: &Jacobian,
        margin: f64,
    ) -> Self {
        let rank = jacobian.free.len() - jacobian.nullity();
        let variance = residual_variance(fitting, &centre.outputs, rank);
        let summation = f64::EPSILON * centre.f * (slopes.len() as f64).sqrt();
        let noise = 2.0 * slopes.component_mul(&jacobian.noise).norm()
            + jacobian.noise.component_mul(&jacobian.importance).map(|sigma| sigma * sigma).norm();
        Self { unit: unit_gain(fitting, variance, centre), noise: noise.max(summation), margin }
    }

    /// A change of f up to this much may be noise alone.
    pub fn significant(self) -> f64 {
        tuning::SIGNIFICANCE * self.noise
    }

    /// A gain up to this much is not worth a step.
    pub fn negligible(self) -> f64 {
        (tuning::FIT_STEP_LEFT.powi(2) * self.unit).max(self.significant()).max(self.margin)
    }

    /// The last step costs one point, so it is tried unless it gains next to nothing.
    pub fn worth_a_trial(self) -> f64 {
        (1e-12 * self.unit).max(0.1 * self.noise).max(self.margin)
    }

    /// A step that gains up to this much ends where the Jacobian still holds.
    pub fn slight(self) -> f64 {
        (tuning::FIT_LAST_STEP.powi(2) * self.unit).max(self.negligible())
    }
}
