//! The model of all outputs over a wide region, where a power series would not hold.
//!
//! y(s) = y₀ + Js + Σⱼ k(‖s − sⱼ‖)αⱼ, with Matérn's k. The origin is one of the sⱼ.

use super::{
    kernel::{LocalKernel, matern},
    regression::{Points, Regression},
};
use crate::{Matrix, Vector, linalg::dense};

pub struct WideModel {
    points: Points,
    regression: Regression,
    /// The sⱼ, from the origin on, and y₀, J and α.
    places: Matrix,
    level: Vector,
    trend: Matrix,
    weights: Matrix,
}

impl WideModel {
    /// Minus the logarithm of the restricted likelihood of pooled outputs. The arguments are those of [`Self::fit`].
    pub fn cost(places: &Matrix, outputs: &Matrix, nugget: f64) -> f64 {
        regress(places, outputs, nugget).map_or(f64::INFINITY, |(points, regression)| {
            regression.volume
                + points.freedom().max(1) as f64 * (regression.left.norm() + 1e-150).ln()
        })
    }

    /// Both have a column for each point, and the first is at the origin.
    pub fn fit(places: Matrix, outputs: &Matrix, nugget: f64) -> Option<Self> {
        let (points, regression) = regress(&places, outputs, nugget)?;
        let (trend, others) = regression.coefficients();
        let mut weights = others.insert_column(0, 0.0);
        weights.set_column(0, &-weights.column_sum());
        let mut model = Self {
            points,
            regression,
            places,
            level: Vector::zeros(outputs.nrows()),
            trend,
            weights,
        };
        model.level = model.smoothed(outputs).column(0) - model.at(&model.places.column(0).into());
        dense::is_finite(&model.weights).then_some(model)
    }

    /// The `outputs` that it was fitted to, without their noise.
    pub fn smoothed(&self, outputs: &Matrix) -> Matrix {
        outputs - &self.weights * self.regression.kernel.nugget
    }

    pub fn at(&self, s: &Vector) -> Vector {
        &self.level + &self.trend * s + &self.weights * self.kernels(s, 0).1
    }

    /// A column for each column of `places`.
    pub fn at_each(&self, places: &Matrix) -> Matrix {
        let mut kernels = dense::distances(&self.places, places);
        kernels.apply(|entry| *entry = matern(*entry)[0]);
        let mut values = &self.trend * places + &self.weights * kernels;
        values.column_iter_mut().for_each(|mut column| column += &self.level);
        values
    }

    /// α, and each output's misfit: its amplitude times the number of points beyond a plane's.
    pub fn fitted(&self) -> (&Matrix, Vector) {
        (&self.weights, dense::row_norms(&self.regression.left).map(|length| length * length))
    }

    pub fn jacobian_at(&self, s: &Vector) -> Matrix {
        let (ways, slopes) = self.kernels(s, 1);
        &self.trend + &self.weights * dense::scaled(&ways, &slopes).transpose()
    }

    /// That of the sum of the outputs times these `multipliers`.
    pub fn hessian_at(&self, s: &Vector, multipliers: &Vector) -> Matrix {
        let (weights, (ways, bends)) = (self.weights.tr_mul(multipliers), self.kernels(s, 2));
        let shared = Matrix::identity(s.len(), s.len()) * weights.dot(&self.kernels(s, 1).1);
        dense::scaled(&ways, &bends.component_mul(&weights)) * ways.transpose() - shared
    }

    /// The covariance of the errors of that sum at the columns of `places`, and the σ of its noise.
    pub fn errors(&self, places: &Matrix, multipliers: &Vector) -> (Matrix, f64) {
        let misfit = self.regression.left.tr_mul(multipliers).norm_squared();
        let amplitude = misfit / self.points.freedom().max(1) as f64;
        (
            self.regression.covariance(&self.points, places) * amplitude,
            (amplitude * self.regression.kernel.nugget).sqrt(),
        )
    }

    /// The way from `s` to each point, and the entry of [`matern`] with this `order` for it.
    fn kernels(&self, s: &Vector, order: usize) -> (Matrix, Vector) {
        let mut ways = self.places.clone();
        ways.column_iter_mut().for_each(|mut way| way -= s);
        let values = dense::column_norms(&ways).map(|d| matern(d)[order]);
        (ways, values)
    }
}

fn regress(places: &Matrix, outputs: &Matrix, nugget: f64) -> Option<(Points, Regression)> {
    let mut changes = outputs.columns_range(1..).into_owned();
    changes.column_iter_mut().for_each(|mut change| change -= outputs.column(0));
    let points = Points::stationary(places.columns_range(1..).into());
    let regression = points.regress(&changes, LocalKernel { nugget, bend: 0.0 })?;
    Some((points, regression))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn its_values_slopes_and_curvatures_are_those_of_a_smooth_function() {
        let places = (random(2, 60, 0) * 0.3).insert_column(0, 0.0);
        let outputs =
            Matrix::from_fn(1, 61, |_, j| (2.0 * places[(0, j)]).exp() * places[(1, j)].cos());
        let (model, s) =
            (WideModel::fit(places, &outputs, 1e-13).unwrap(), Vector::from(vec![0.1, 0.0]));
        let (value, one) = (0.2f64.exp(), Vector::repeat(1, 1.0));
        assert!((model.at(&s)[0] - value).abs() < 1e-4);
        assert!((model.jacobian_at(&s)[0] - 2.0 * value).abs() < 1e-3);
        assert!(
            (model.hessian_at(&s, &one) - Matrix::from_diagonal(&vec![4.0 * value, -value].into()))
                .amax()
                < 0.03
        );
        assert!(model.errors(&Matrix::from_columns(&[s]), &one).0[0].abs().sqrt() < 1e-3);
    }
}
