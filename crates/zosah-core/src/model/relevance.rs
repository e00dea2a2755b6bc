//! The wide model with a weight for each variable, so that one that matters little adds little distance.
//!
//! There may be hundreds of weights, too many for a walk. So all step at once down the slope of the
//! restricted likelihood, each with a step that grows until its slope changes sign.

use super::{kernel::matern, likelihood::mix, wide::WideModel};
use crate::{Matrix, Vector, linalg::dense};

const STEPS: usize = 20;
/// The length of the diagonal of the weighted unit cube, at first.
const FIRST_DIAGONAL: f64 = 3.0;
/// The σ of the logarithms of the weights around their mean, before any point is seen.
const SPREAD: f64 = 3.0;
/// For the logarithms of a weight and of the nugget: the least, the greatest and the longest step.
const RANGES: [(f64, f64, f64); 2] = [(-7.0, 4.0, 1.0), (-23.0, 3.0, 3.0)];
const FIRST_NUGGET: f64 = -8.0;
/// What a plane leaves of an output of variance 1 has no say if it is less than this.
const LEAST_MISFIT: f64 = 1e-6;
/// The weight of the variables' squares. They join the trend, and add next to no distance.
const SQUARES: f64 = 1e-3;

pub struct WeightedModel {
    model: WideModel,
    weights: Vector,
    origin: Vector,
    has_squares: bool,
}

impl WeightedModel {
    /// Both have a column for each point. The first so many are `tuned` on.
    pub fn fit(places: &Matrix, outputs: &Matrix, tuned: usize, has_squares: bool) -> Option<Self> {
        let (n, origin) = (places.nrows(), places.column(0).into_owned());
        let tuned = tuned.min(places.ncols());
        let (some, mixed) =
            (places.columns(0, tuned).into(), mix(&outputs.columns(0, tuned).into()));
        let first = (FIRST_DIAGONAL / (n as f64).sqrt()).ln();
        let mut logs = Vector::repeat(n, first).push(FIRST_NUGGET);
        let mut steps = Vector::repeat(n + 1, 0.0);
        let parts = |logs: &Vector| (logs.rows(0, n).map(f64::exp), logs[n].exp());
        for _ in 0..STEPS {
            let (weights, nugget) = parts(&logs);
            let slopes = slopes(weighted(&some, &origin, &weights, false), &mixed, nugget)?;
            let mean = logs.rows(0, n).mean();
            for k in 0..=n {
                let (least, most, longest) = RANGES[k / n];
                let prior = if k < n { (logs[k] - mean) / SPREAD.powi(2) } else { 0.0 };
                let way = -(slopes[k] + prior).signum();
                let length = match way * steps[k] {
                    last if last > 0.0 => (1.2 * last).min(longest),
                    last if last < 0.0 => -0.5 * last,
                    _ => longest / 2.0,
                };
                (steps[k], logs[k]) = (way * length, (logs[k] + way * length).clamp(least, most));
            }
        }
        let (weights, nugget) = parts(&logs);
        let model =
            WideModel::fit(weighted(places, &origin, &weights, has_squares), outputs, nugget)?;
        Some(Self { model, weights, origin, has_squares })
    }

    /// A column of outputs for each column of `places`.
    pub fn at(&self, places: &Matrix) -> Matrix {
        self.model.at_each(&weighted(places, &self.origin, &self.weights, self.has_squares))
    }
}

fn weighted(places: &Matrix, origin: &Vector, weights: &Vector, has_squares: bool) -> Matrix {
    let (n, count) = places.shape();
    Matrix::from_fn(n + n * usize::from(has_squares), count, |i, j| match i.checked_sub(n) {
        None => (places[(i, j)] - origin[i]) * weights[i],
        Some(i) => (places[(i, j)] - origin[i]).powi(2) * SQUARES,
    })
}

/// Those of minus the log-likelihood, by the logarithm of each weight and of the nugget. Each is half the
/// trace of (P − ααᵀ/amplitude) times the change of the covariance, and P is the α of a unit matrix.
fn slopes(places: Matrix, outputs: &Matrix, nugget: f64) -> Option<Vector> {
    let ((n, count), m) = (places.shape(), outputs.nrows());
    let distances = dense::distances(&places, &places);
    let mut both = Matrix::identity(count + m, count);
    both.rows_mut(count, m).copy_from(outputs);
    let model = WideModel::fit(places.clone(), &both, nugget)?;
    let (weights, misfits) = model.fitted();
    let freedom = count.saturating_sub(n + 1) as f64 / m as f64;
    let units = misfits.rows(count, m).map(|misfit| (freedom / (misfit + LEAST_MISFIT)).sqrt());
    let own = dense::scaled_rows(weights.rows(count, m).into(), &units);
    let excess = weights.rows(0, count) - dense::inner(&own, &own);
    let pulls = excess.zip_map(&distances, |excess, d| excess * matern(d)[1]);
    let pulled = &places * &pulls - dense::scaled(&places, &pulls.column_sum());
    Some(pulled.component_mul(&places).column_sum().push(nugget * excess.trace() / 2.0))
}
