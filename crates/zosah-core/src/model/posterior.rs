//! What a surrogate says of its own errors, and the probes that would lessen them most.

use super::{
    process::{Group, Surrogate},
    regression::Regression,
};
use crate::{Matrix, Vector};

/// The errors at some places.
pub struct Errors<'a> {
    surrogate: &'a Surrogate,
    /// Their covariance for each group of outputs that was asked for, at an amplitude of 1.
    parts: Vec<(&'a Group, Matrix)>,
}

impl Surrogate {
    /// At these `places`, for the outputs that have `weights`.
    pub fn posterior(&self, places: &[Vector], weights: &Vector) -> Errors<'_> {
        let places = Matrix::from_columns(places);
        let groups =
            self.groups.iter().filter(|group| group.outputs.iter().any(|&i| weights[i] != 0.0));
        let parts = groups.map(|group| (group, group.regression.covariance(&self.points, &places)));
        Errors { surrogate: self, parts: parts.collect() }
    }

    /// The standard error of each output at `s`.
    pub fn errors_at(&self, s: &Vector) -> Vector {
        let place = Matrix::from_columns(std::slice::from_ref(s));
        self.each(|regression| regression.covariance(&self.points, &place)[0])
    }

    /// That of the length of each output's slopes at the centre.
    pub fn slope_errors(&self) -> Vector {
        self.each(|regression| regression.slope_root().norm_squared())
    }

    /// A root of the covariance of the slopes, for an amplitude of 1, where all outputs are pooled.
    pub fn slope_root(&self) -> Option<Matrix> {
        Some(self.groups.first()?.regression.slope_root())
    }

    /// The root of the sum of the amplitudes of all outputs, each times its entry of `units`.
    pub fn amplitude(&self, units: &Vector) -> f64 {
        self.each(|_| 1.0).component_mul(units).norm()
    }

    /// How many points there are beyond those that fix the slopes.
    pub fn freedom(&self) -> usize {
        self.points.freedom()
    }

    fn each(&self, variance: impl Fn(&Regression) -> f64) -> Vector {
        let mut errors = Vector::zeros(self.centre.len());
        for Group { outputs, regression, amplitudes, .. } in &self.groups {
            let variance = variance(regression).max(0.0);
            outputs
                .iter()
                .zip(amplitudes)
                .for_each(|(&i, amplitude)| errors[i] = (amplitude * variance).sqrt());
        }
        errors
    }
}

impl Errors<'_> {
    /// The standard error of the sum of the outputs times `weights` at one `place`, less that at an `origin`.
    pub fn error(&self, weights: &Vector, place: usize, origin: Option<usize>) -> f64 {
        let variance = |(group, c): &(&Group, Matrix)| {
            let shared =
                origin.map_or(0.0, |origin| c[(origin, origin)] - 2.0 * c[(place, origin)]);
            self.amplitude(group, weights) * (c[(place, place)] + shared).abs()
        };
        self.parts.iter().map(variance).sum::<f64>().sqrt()
    }

    /// One after the other, the `count` places at which that sum is least sure, once the first so
    /// many, which are `planned`, have been evaluated. This is a Cholesky factorisation with pivoting.
    pub fn least_sure(&self, weights: &Vector, planned: usize, count: usize) -> Vec<usize> {
        let each = self.parts.iter().map(|(group, c)| {
            (
                c * self.amplitude(group, weights),
                group.regression.kernel.nugget * self.amplitude(group, weights),
            )
        });
        let Some((mut covariance, noise)) = each.reduce(|a, b| (a.0 + b.0, a.1 + b.1)) else {
            return Vec::new();
        };
        let (blind, mut chosen) = (noise + 1e-9 * covariance.amax() + 1e-300, Vec::new());
        for k in 0..(planned + count).min(covariance.nrows()) {
            let open = (planned..covariance.nrows()).filter(|j| !chosen.contains(j));
            let next = open.max_by(|&a, &b| covariance[(a, a)].total_cmp(&covariance[(b, b)]));
            let j = next.filter(|_| k >= planned).unwrap_or(k);
            let column = covariance.column(j).into_owned();
            covariance.ger(-(column[j].max(0.0) + blind).recip(), &column, &column, 1.0);
            chosen.push(j);
        }
        chosen.split_off(planned)
    }

    /// The outputs' misfits are summed before they are squared, for their curvatures may cancel.
    fn amplitude(&self, group: &Group, weights: &Vector) -> f64 {
        let weights = weights.select_rows(&group.outputs);
        let shown = group.regression.left.tr_mul(&weights).norm_squared()
            / self.surrogate.freedom().max(1) as f64;
        shown + weights.component_mul(&weights).dot(&group.presumed) + 1e-300
    }
}
