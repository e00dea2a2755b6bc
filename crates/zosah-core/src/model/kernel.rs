//! The covariance that all outputs share. Near one point it is k(u) = u² + bu³/3 + b²u⁴/12 + …, where u = s·t.
//!
//! A part for the diagonal of the Hessian is added. Without that and the bend b, it
//! gives the quadratic of least Frobenius norm through the points. Over a wide region it is Matérn's.

use crate::{Matrix, linalg::dense};

/// The highest power of u.
const DEGREE: u8 = 6;
/// Many outputs are nearly sums of terms in one variable, and curve one way. So each entry of a Hessian's
/// diagonal has this much more variance, and all of them share one part more.
const OWN_DIAGONAL: f64 = 3.0;

#[derive(Clone, Copy, Debug)]
pub struct LocalKernel {
    /// The variance of the noise, over that of the curvature at a distance of 1.
    pub nugget: f64,
    pub bend: f64,
}

impl LocalKernel {
    pub fn value(self, u: f64) -> f64 {
        u * u * self.series(u, 0)
    }

    pub fn slope(self, u: f64) -> f64 {
        2.0 * u * self.series(u, 1)
    }

    pub fn curvature(self, u: f64) -> f64 {
        2.0 * self.series(u, 2)
    }

    /// The derivative of this `order`, over its first term.
    fn series(self, u: f64, order: u8) -> f64 {
        (3..=DEGREE)
            .rev()
            .fold(1.0, |sum, power| 1.0 + sum * self.bend * u * f64::from(power - order).recip())
    }
}

/// That part of the covariance, between the columns of `a` and of `b`.
pub fn separable(a: &Matrix, b: &Matrix) -> Matrix {
    dense::inner(&diagonals(a), &b.component_mul(b))
}

/// For each column of `offsets`, half the diagonal that a unit weight on it adds to a Hessian.
pub fn diagonals(offsets: &Matrix) -> Matrix {
    let mut squares = offsets.component_mul(offsets);
    for mut column in squares.column_iter_mut() {
        let shared = column.sum();
        column.apply(|square| *square = OWN_DIAGONAL * *square + shared);
    }
    squares
}

/// Matérn's kernel of order 7/2 at the distance d: k, −k′/d, and the slope of that over −d.
pub fn matern(d: f64) -> [f64; 3] {
    let decay = (-d).exp();
    [1.0 + d * (1.0 + d * (0.4 + d / 15.0)), (3.0 + d * (3.0 + d)) / 15.0, (1.0 + d) / 15.0]
        .map(|polynomial| polynomial * decay)
}

/// Under that kernel, the covariance of the changes from the origin to the columns of `a` and of `b`.
pub fn stationary(a: &Matrix, b: &Matrix) -> Matrix {
    let [from_a, from_b] = [a, b].map(|offsets| dense::column_norms(offsets).map(|d| matern(d)[0]));
    Matrix::from_fn(a.ncols(), b.ncols(), |i, j| {
        matern(a.column(i).metric_distance(&b.column(j)))[0] - from_a[i] - from_b[j] + 1.0
    })
}
