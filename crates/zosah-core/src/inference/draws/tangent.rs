//! The tangent of a fit that has a whole Jacobian.

use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::{
    Fitting, Matrix, Point, Prior, Uncertainty, Vector,
    model::{Singular, Tangent},
    space::{Modes, Space},
};

/// A variable without a prior gets one this many standard errors wide, which narrows it by 0.005%.
const VAGUE: f64 = 100.0;

/// At the point `x`, which has these `terms`.
pub fn of_dense_fit(
    space: &Space,
    fitting: &Fitting,
    x: &Point,
    terms: &[f64],
    known: &Uncertainty,
) -> Option<Tangent> {
    let (values, first) = (x.to_vec(), fitting.priors.len());
    (known.jacobian.len() == (terms.len() - first) * values.len()).then_some(())?;
    let units = space.units(x);
    let stand_in = |i: usize| {
        let (axis, centre) = (space.axis(i), values[space.axis(i).index]);
        let is_free = known.undetermined.iter().flatten().any(|&index| index == axis.index);
        let error = known.standard_errors[axis.index].filter(|_| !is_free);
        let quarter = (space.upper[i] - space.lower[i]) / 4.0;
        let sigma = error.map_or(quarter, |error| VAGUE * error / units[i]);
        (sigma > 0.0 && sigma.is_finite()).then_some(match axis.logarithmic {
            true => Prior::LogNormal { median: centre, sigma },
            false => Prior::Normal { mean: centre, sigma },
        })
    };
    let mut modes = Modes::new(space, fitting, stand_in)?;
    modes.extend(space.dimension(), |_, share| share, &mut ChaCha8Rng::seed_from_u64(0));

    // The likeliest noise levels are too low by what the fit has used up, as the standard errors allow for.
    let levels = match known.ellipsoid.scatter.filter(|_| fitting.is_linear()) {
        Some(scatter) => known.ellipsoid.weights.rows_range(first..) / scatter.variance.sqrt(),
        None => fitting.data_units(terms),
    };
    let (residuals, slopes) = fitting.rooted(terms);
    let by_u = Matrix::from_fn(residuals.len(), space.dimension(), |k, i| {
        let index = space.axis(i).index;
        levels[k]
            * slopes[k]
            * known.jacobian[k * values.len() + index]
            * modes.prior(i).unit_at(values[index])
    });
    let jacobian = Singular::exactly(&modes.contract(&by_u).transpose())?;
    Some(Tangent {
        centre: modes.locate(&modes.standardise(space, x)).column(0).into(),
        residuals: residuals.component_mul(&levels),
        origin: Vector::from_column_slice(&terms[first..]),
        slopes: slopes.component_mul(&levels),
        units: levels,
        doubts: &jacobian.values * 0.0,
        jacobian,
        modes,
    })
}
