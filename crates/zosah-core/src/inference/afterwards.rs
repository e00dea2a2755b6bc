//! What the points of a fit tell at no further cost: the errors of its predictions, whether it is linear,
//! and rough errors if it has been cut short.

use super::{ledger::Ledger, linear::Linear};
use crate::{
    Matrix, Point, Score, Uncertainty, Vector,
    differences::{Jacobian, REAL_CHANGE},
    linalg::dense,
    model::{Archive, Beliefs, MODEL_POINTS, Surrogate, Tuning, Weights},
    search::Sample,
    space::Space,
};

/// A point is left out if its outputs change this many times as steeply as the others'.
const STEEP: f64 = 100.0;
/// Linear errors are in doubt if the residuals leave their tangent by this many σ, one standard error away.
const CURVED: f64 = 0.1;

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
        }
        let goal = self.goal();
        let (space, row) = (self.space_at(x).ok()?, score.row.as_ref()?);
        let (samples, own) = (self.samples(&space, row, score.value), goal.split(row).0);
        let (terms, n) = (goal.layout(own).terms, space.dimension());
        if let Some(profiled) = measured.filter(|known| known.intervals.is_some()) {
            return Some(profiled.clone());
        }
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

        let (point, index) = (x.to_vec(), |i: usize| space.axis(i).index);
        let units = space.map(|i| if space.axis(i).logarithmic { point[index(i)] } else { 1.0 });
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

        let first = goal.fitting.priors.len();
        let (data, weights) =
            (terms.start + first..terms.end, known.ellipsoid.weights.rows_range(first..));
        let jacobian = Matrix::from_fn(data.len(), n, |j, i| {
            known.jacobian[j * point.len() + index(i)] * units[i]
        });
        let sigma = known.ellipsoid.scatter.map_or(f64::NAN, |scatter| scatter.variance.sqrt());
        let bends = samples[1..].iter().take(2 * n + MODEL_POINTS).map(|sample| {
            let tangent = &jacobian * (&sample.x - &samples[0].x);
            let miss = sample.change_from(&samples[0]).rows_range(data.clone()) - &tangent;
            [tangent, miss].map(|change| change.component_mul(&weights).norm() / sigma)
        });
        known.is_nonlinear |= is_curved(bends.collect());
        Some(known)
    }
}

/// From each point's distance and its miss of the tangent, in standard errors. The nearest show the noise.
fn is_curved(mut points: Vec<[f64; 2]>) -> bool {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let noise = points.iter().take(3).map(|[_, miss]| *miss).fold(1e-6, f64::max);
    let bend = |&[way, miss]: &[f64; 2]| (miss - REAL_CHANGE * noise - 0.02 * way) / (way * way);
    points.iter().map(bend).any(|bend| bend > CURVED)
}

/// The Jacobian of all outputs at the first of the `samples`, from a surrogate of the nearest.
pub fn slopes(space: &Space, samples: &[Sample]) -> Option<Matrix> {
    let (centre, n) = (&samples[0], space.dimension());
    let (sizes, count) = (space.reaches(&centre.x), 2 * n + MODEL_POINTS);
    let distance = |sample: &Sample| (&sample.x - &centre.x).component_div(&sizes).norm();
    let mut nearest: Vec<&Sample> = samples[1..].iter().collect();
    nearest.sort_by_cached_key(|sample| distance(sample).to_bits());
    let reach = nearest.get(4 * n + 3).map_or(f64::INFINITY, |&last| distance(last).max(NEAR));
    nearest.truncate(count.min(nearest.partition_point(|sample| distance(sample) <= reach)));
    let steepness =
        |sample: &Sample| sample.change_from(centre).norm() / distance(sample).max(1e-3);
    let mut each: Vec<f64> = nearest.iter().map(|sample| steepness(sample)).collect();
    each.sort_by(f64::total_cmp);
    nearest.retain(|sample| steepness(sample) <= STEEP * each[each.len() * 3 / 4]);

    // Outputs in any units count alike.
    let spans = nearest.iter().fold(centre.vector().map(|_| 1e-150), |most, one| {
        most.sup(&one.change_from(centre).abs())
    });
    let none = Matrix::zeros(spans.len(), n);
    let mut archive = Archive::new(&none, count + 1, spans.len() > 2 * count + n);
    for sample in nearest.into_iter().chain([centre]) {
        let outputs = sample.change_from(centre).component_div(&spans);
        archive
            .add(&sample.x, || Sample::new(sample.x.clone(), 0.0, Some(outputs.as_slice().into())));
    }
    let (mut tuning, beliefs) = (Tuning::default(), Beliefs::pooled(f64::EPSILON, f64::INFINITY));
    let mut fit = || {
        let around = archive.around(&centre.x, &sizes, count);
        Surrogate::fit(
            crate::model::Neighbourhood { fresh: count, ..around },
            &mut tuning,
            &beliefs,
            None,
        )
    };
    // The first fit only brings the tuning near.
    let Some(surrogate) = fit().and(fit()) else { return Some(none) };
    archive.learn(&surrogate.jacobian, &sizes);
    Some(dense::scaled_rows(archive.jacobian(), &spans))
}
