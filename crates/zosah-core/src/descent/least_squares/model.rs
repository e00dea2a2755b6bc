//! The surrogate of one round, and what it says of its own gaps.

use super::{fit::Fit, rest::Rest};
use crate::{
    Matrix, Vector,
    differences::WEAK,
    linalg::dense,
    model::{Archive, Beliefs, Lagrangian, Surrogate, Tuning, Weights},
    problem::Program,
    search::{Oracle, Sample},
    step::TrustRegion,
};

/// Noise beats curvature below this many fourth roots of the nugget.
const NOISE_SPACING: f64 = 4.0;

pub struct LocalModel {
    pub surrogate: Surrogate,
    pub x: Vector,
    /// The units of the surrogate's offsets.
    pub sizes: Vector,
    /// One over the noise level of each of its outputs.
    pub units: Vector,
    /// Its Jacobian in noise levels, and a root of the covariance of each row, for an amplitude of 1.
    pub weighted_jacobian: Matrix,
    pub slope_root: Matrix,
    /// Orthonormal directions, from the one in which the slope is known least.
    pub stalest: Matrix,
    /// Roughly, the distance to the points that tell the slope in that direction.
    pub doubt: f64,
    /// The gradient of f, in the search space's own units.
    pub gradient: Vector,
    /// A change of f up to this much may be noise.
    pub slack: f64,
    /// The spacing below which noise beats curvature.
    pub blur: f64,
}

impl LocalModel {
    /// A fit's has no `multipliers`.
    pub fn lagrangian<'a>(
        &'a self,
        program: &'a Program,
        multipliers: &'a Vector,
        region: &TrustRegion,
    ) -> Lagrangian<'a> {
        Lagrangian {
            surrogate: &self.surrogate,
            program,
            multipliers,
            active: &[],
            wall: None,
            lower: region.lower.clone(),
            upper: region.upper.clone(),
        }
    }

    /// The offset and the f of each of the `samples` that has a value.
    pub fn offsets_of(&self, samples: &[Option<Sample>]) -> Vec<(Vector, f64)> {
        samples
            .iter()
            .flatten()
            .map(|sample| ((&sample.x - &self.x).component_div(&self.sizes), sample.f))
            .collect()
    }

    /// Fits the points nearest to `centre`, from the last `tuning`. The archive keeps the Jacobian.
    pub fn at(
        oracle: &mut Oracle,
        fit: &Fit,
        archive: &mut Archive,
        centre: &Sample,
        tuning: &mut Tuning,
        rest: &Rest,
    ) -> Option<Self> {
        let x = centre.x.clone();
        let responses = match fit.fitting.estimates_noise() {
            true => dense::column_norms(&dense::scaled_rows(
                archive.jacobian(),
                &fit.fitting.units(&centre.outputs),
            )),
            false => archive.responses(),
        };
        let sizes = fit.sizes(&oracle.space, &x, &responses);
        let around = archive.around(
            &x,
            &sizes,
            if rest.precision.is_rough { fit.budget.capacity } else { fit.budget.neighbours },
        );
        let (floor, ceiling) = rest.roughness.pooled_bounds(&centre.vector());
        let surrogate = Surrogate::fit(around, tuning, &Beliefs::pooled(floor, ceiling), None)?;
        let root = surrogate.slope_root()?;
        archive.learn(&surrogate.jacobian, &sizes);

        let (doubt, stalest) = super::probes::stalest(dense::inner(&root, &root), &mut oracle.rng)?;
        let slopes = Weights::new(&fit.budget.fitting, surrogate.centre.as_slice(), 1.0).slopes;
        let gradient = 2.0 * surrogate.jacobian.tr_mul(&slopes).component_div(&sizes);
        let units = fit.budget.fitting.units(surrogate.centre.as_slice());
        let slack = 4.0
            * surrogate.noise.component_mul(&units).norm()
            * slopes.component_div(&units).norm()
            / (centre.outputs.len() as f64).sqrt();
        Some(Self {
            weighted_jacobian: dense::scaled_rows(surrogate.jacobian.clone(), &units),
            slope_root: root,
            surrogate,
            x,
            sizes,
            units,
            stalest,
            doubt,
            gradient,
            slack,
            blur: (NOISE_SPACING * tuning.kernel(0).nugget.powf(0.25)).min(WEAK),
        })
    }
}
