//! What a fit's surrogate promises in one round, and how that compares with its errors and its noise.

use super::{fit::Fit, misfit::Misfit, model::LocalModel, rest::Rest};
use crate::{
    Vector,
    check::{Gains, LAST_ERRORS, Precision},
    differences::WEAK,
    linalg::dense,
    noise::ROUGH,
    problem::Program,
    search::{Oracle, Sample},
    space::{FINER, NEARBY},
};

pub struct Outlook {
    /// What the step gains, and what one of a standard error does.
    pub promise: f64,
    pub unit: f64,
    pub chi_square: f64,
    pub precision: Precision,
    /// The σ of each residual, and whether that is much beside what the parameters do.
    pub sigmas: Vector,
    pub is_heavy: bool,
    /// Whether the noise matters, and no close points have shown it.
    pub is_hearsay: bool,
    /// Whether the data hardly fix some combination of the parameters.
    pub is_sloppy: bool,
}

impl Outlook {
    pub fn new(
        oracle: &Oracle,
        fit: &Fit,
        model: &LocalModel,
        centre: &Sample,
        rest: &Rest,
        step: &Vector,
    ) -> Self {
        let (surrogate, outputs, n) = (&model.surrogate, centre.vector(), step.len());
        let promise = Misfit { surrogate, fitting: &fit.budget.fitting }.predicted_decrease(step);
        let (gains, chi_square) = (
            Gains::new(oracle, &centre.outputs, centre.f, n),
            fit.fitting.chi_square(&centre.outputs, centre.f),
        );
        let modest = oracle.space.modest_sizes(&model.x).component_div(&model.sizes);
        let strengths = dense::singular(&dense::scaled(&model.weighted_jacobian, &modest))
            .map_or(Vector::zeros(1), |found| found.0);
        // Equations that a bound keeps from their root have no standard errors to go by, and a regular Jacobian.
        let is_held = (0..n).any(|i| oracle.space.margin(i, centre.x[i]) == 0.0);
        let digits = if is_held && outputs.len() <= n { oracle.tolerance() } else { 1.0 };
        let softest = strengths[0].max(FINER * strengths.max()).powi(2);
        // A size may be far too large, so a step that changes a variable's own digits is never too short to count.
        let way = step.component_mul(&model.sizes);
        let is_felt =
            |j: usize| (10.0 * oracle.tolerance()..NEARBY).contains(&(way[j] / model.x[j]).abs());
        let softest = if (0..n).any(is_felt) { 0.0 } else { softest };
        let fine = Gains { unit: digits * gains.unit, ..gains }.fine(oracle, chi_square, softest);

        let sigmas = rest.roughness.spread(&outputs, surrogate.noise.norm());
        let noise = if fit.budget.is_rotated {
            sigmas.norm()
        } else {
            sigmas.component_mul(&model.units).norm()
        };
        let sigma =
            Program::new(&oracle.goal, &centre.outputs).worth(&outputs, &Vector::zeros(0), &sigmas);
        let is_heavy = noise > ROUGH * strengths.max();
        let precision = Precision {
            idle: rest.precision.idle,
            ..Precision::new(oracle, chi_square, fine, sigma, is_heavy)
        };
        let matters =
            precision.is_noisy() && (is_heavy || sigma > LAST_ERRORS.powi(2) * gains.unit);
        Self {
            promise,
            unit: gains.unit,
            chi_square,
            precision,
            sigmas,
            is_heavy,
            is_hearsay: matters && !rest.roughness.is_known_at(centre, &model.sizes),
            is_sloppy: !precision.is_rough && WEAK * strengths[0] < gains.unit.sqrt(),
        }
    }
}
