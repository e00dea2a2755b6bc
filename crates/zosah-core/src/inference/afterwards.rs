//! What the points of a fit tell at no further cost: the errors of its predictions, whether it is linear,
//! and rough errors if it has been cut short.

use super::{ledger::Ledger, linear::Linear};
use crate::{
    Matrix, Point, Score, Uncertainty, Vector,
    differences::Jacobian,
    linalg::dense,
    linalg::order::ranked,
    model::{Archive, Beliefs, MODEL_POINTS, Neighbourhood, Surrogate, Tuning, Weights},
    search::Sample,
    space::Space,
};

/// A point is left out if its outputs change this many times as steeply as the others'.
const STEEP: f64 = 100.0;
/// Linear errors are in doubt if the end of an interval is off by this share.
const SKEWED: f64 = 0.12;

/// Slopes come from the points within this share of the sizes, if there are four for each variable.
const NEAR: f64 = 0.1;

impl Ledger {
    /// What is known at the result `x`, which has this `score`, beyond what its search has `measured`.
    pub fn conclude(
        &self,
        x: &Point,
        score: &Score,
        measured: Option<&Uncertainty>,
    ) -> Option<Uncertainty> {
        if self.is_empty() {
            return None;
        } else if let Some(profiled) = measured.filter(|known| known.intervals.is_some()) {
            return Some(profiled.clone());
        }
        let goal = self.goal();
        let (space, row) = (self.space_at(x).ok()?, score.row.as_ref()?);
        let (samples, own) = (self.samples(&space, row, score.value), goal.split(row).0);
        let (terms, n) = (goal.layout(own).terms, space.dimension());
        let is_modelled = measured.is_none() || goal.predicts();
        let slopes = (is_modelled && n > 0).then(|| slopes(&space, &samples)).flatten();
        let mut known = match measured {
            Some(measured) => measured.clone(),
            None => {
                let (fitting, residuals) = (&goal.fitting, &row[terms.clone()]);
                let (matrix, centre) =
                    (slopes.as_ref()?.rows_range(terms.clone()).into(), space.start());
                let importance = Weights::new(fitting, residuals, 1.0).roots;
                let jacobian = Jacobian::modelled(
                    matrix,
                    Vector::zeros(terms.len()),
                    importance,
                    &space,
                    &centre,
                )?;
                let mut linear = Linear::new(&space, &centre, jacobian, fitting, residuals)?;
                // Until each variable has been probed, the slopes are only the least that fit.
                linear.scatter.take_if(|_| samples.len() <= n);
                let known = linear.uncertainty(&space)?;
                // Away from the minimum, residuals are correlated and may leave anything free.
                Uncertainty {
                    is_rough: true,
                    autocorrelation: None,
                    undetermined: Vec::new(),
                    ..known
                }
            }
        };

        let (units, index) = (space.units(x), |i: usize| space.axis(i).index);
        let inward =
            |rows: &Matrix| Matrix::from_fn(n, rows.ncols(), |i, k| rows[(index(i), k)] / units[i]);
        let (axes, endless) = (inward(&known.ellipsoid.axes), inward(&known.ellipsoid.endless));
        let error = |k: usize| {
            let slopes = slopes.as_ref()?.row(own.len() + k);
            // Its parts along a free direction must cancel, as far as the model can tell.
            let (along, parts) = (slopes * &endless, slopes.abs() * endless.abs());
            let is_free =
                along.iter().zip(parts.iter()).any(|(along, parts)| along.abs() > 0.02 * parts);
            known.ellipsoid.scatter.filter(|_| !is_free).map(|_| (slopes * &axes).norm())
        };
        known.prediction_errors = (0..score.predictions.len()).map(error).collect();

        if let Some(scatter) = known.ellipsoid.scatter.filter(|_| !known.is_nonlinear && n > 0) {
            let weights = known.ellipsoid.weights.clone() / scatter.variance.sqrt();
            let weights =
                weights.insert_rows(0, terms.start, 0.0).resize_vertically(row.len(), 0.0);
            known.is_nonlinear =
                skew(&space, &samples, &weights, &axes).is_some_and(|skew| skew > SKEWED);
        }
        Some(known)
    }
}

/// The most that an end of a linear interval of two errors is off, as a share of its reach. For the offset d
/// that takes a variable to one error, that is |r′·r″| along d, with the residuals r in their σ.
fn skew(space: &Space, samples: &[Sample], weights: &Vector, axes: &Matrix) -> Option<f64> {
    let count = 2 * space.dimension() + MODEL_POINTS / 2;
    let (surrogate, _) = fit(space, &samples[0], &nearest(space, samples, count), weights)?;
    let ways =
        dense::scaled_rows(axes * axes.transpose(), &space.reaches(&samples[0].x).map(f64::recip));
    let along = |(way, error): (Vector, &f64)| {
        let [ahead, behind] =
            [1.0, -1.0].map(|side| surrogate.at(&(&way * (side / error))) - &surrogate.centre);
        (&ahead - &behind).dot(&(&ahead + &behind)).abs() / 2.0
    };
    Some(
        ways.column_iter()
            .map(Vector::from)
            .zip(&dense::row_norms(axes))
            .map(along)
            .fold(0.0, f64::max),
    )
}

/// The Jacobian of all outputs at the first of the `samples`, from a surrogate of the nearest.
pub fn slopes(space: &Space, samples: &[Sample]) -> Option<Matrix> {
    let (centre, n) = (&samples[0], space.dimension());
    let mut near = nearest(space, samples, 2 * n + MODEL_POINTS);
    near.truncate(near.partition_point(|(distance, _)| *distance <= NEAR).max(4 * n + 4));
    // Outputs in any units count alike.
    let spans = near.iter().fold(centre.vector().map(|_| 1e-150), |most, (_, one)| {
        most.sup(&one.change_from(centre).abs())
    });
    let found = fit(space, centre, &near, &spans.map(f64::recip));
    Some(dense::scaled_rows(
        found.map_or(Matrix::zeros(spans.len(), n), |(_, archive)| archive.jacobian()),
        &spans,
    ))
}

/// Up to `count` of the `samples` that are nearest to the first, with their distances. None is far steeper than the rest.
fn nearest<'a>(space: &Space, samples: &'a [Sample], count: usize) -> Vec<(f64, &'a Sample)> {
    let (centre, sizes) = (&samples[0], space.reaches(&samples[0].x));
    let mut near = Vec::from_iter(
        samples[1..].iter().map(|one| ((&one.x - &centre.x).component_div(&sizes).norm(), one)),
    );
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    near.truncate(count);
    let steepness =
        |(distance, one): &(f64, &Sample)| one.change_from(centre).norm() / distance.max(1e-3);
    let usual = ranked(near.iter().map(steepness), 0.75).unwrap_or(0.0);
    near.retain(|one| steepness(one) <= STEEP * usual);
    near
}

/// The surrogate of the changes of the outputs, each times its entry of `units`, and its archive.
fn fit(
    space: &Space,
    centre: &Sample,
    near: &[(f64, &Sample)],
    units: &Vector,
) -> Option<(Surrogate, Archive)> {
    let (sizes, count, n) = (space.reaches(&centre.x), near.len(), space.dimension());
    let mut archive =
        Archive::new(&Matrix::zeros(units.len(), n), count + 1, units.len() > 2 * count + n);
    for sample in near.iter().map(|(_, sample)| *sample).chain([centre]) {
        let outputs = sample.change_from(centre).component_mul(units);
        archive
            .add(&sample.x, || Sample::new(sample.x.clone(), 0.0, Some(outputs.as_slice().into())));
    }
    let (mut tuning, beliefs) = (Tuning::default(), Beliefs::pooled(f64::EPSILON, f64::INFINITY));
    let mut fit = || {
        let around = Neighbourhood { fresh: count, ..archive.around(&centre.x, &sizes, count) };
        Surrogate::fit(around, &mut tuning, &beliefs, None)
    };
    // The first fit only brings the tuning near.
    let surrogate = fit().and(fit())?;
    archive.learn(&surrogate.jacobian, &sizes);
    Some((surrogate, archive))
}
