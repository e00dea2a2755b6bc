//! The one factorisation: generalised least squares for a linear trend, under a kernel.
//!
//! The data are changes from the centre. Each carries the noise of its own point, and that of the centre.

use super::kernel::{LocalKernel, separable, stationary};
use crate::{Matrix, Vector, linalg::dense};

/// Added to the unit diagonal of the kernel matrix, against round-off.
const JITTER: f64 = 1e-12;
/// A slope of zero counts as much as a probe this many times as far as the farthest point.
const PRIOR_REACH: f64 = 1e3;

#[derive(Clone)]
pub struct Points {
    /// A column for each point: its offset sⱼ from the centre.
    pub offsets: Matrix,
    /// The products sᵢ·sⱼ.
    pub products: Matrix,
    /// The part of their covariance that no product gives, and what gives it between any offsets.
    separable: Matrix,
    part: fn(&Matrix, &Matrix) -> Matrix,
    /// The factor of the products: 1, or 0 if the kernel is stationary.
    series: f64,
}

/// With DKD = LLᵀ for the diagonal D of `scales`, and L⁻¹DSᵀ = QR.
#[derive(Clone)]
pub struct Regression {
    pub kernel: LocalKernel,
    /// Half the logarithm of the determinant in the restricted likelihood.
    pub volume: f64,
    factor: Matrix,
    scales: Vector,
    q: Matrix,
    triangle: Matrix,
    /// For each output, a row of its whitened values times Q, and one of what that leaves.
    slopes: Matrix,
    pub left: Matrix,
}

impl Points {
    pub fn new(offsets: Matrix) -> Self {
        Self {
            products: dense::inner(&offsets, &offsets),
            separable: separable(&offsets, &offsets),
            part: separable,
            series: 1.0,
            offsets,
        }
    }

    /// Those under Matérn's kernel.
    pub fn stationary(offsets: Matrix) -> Self {
        let products = Matrix::zeros(offsets.ncols(), offsets.ncols());
        Self {
            products,
            separable: stationary(&offsets, &offsets),
            part: stationary,
            series: 0.0,
            offsets,
        }
    }

    /// Those whose `covariance` holds their slopes too.
    pub fn without_trend(covariance: Matrix) -> Self {
        let none = Self::new(Matrix::zeros(0, covariance.ncols()));
        Self { separable: covariance, series: 0.0, ..none }
    }

    /// How many there are beyond those that fix the slopes.
    pub fn freedom(&self) -> usize {
        self.offsets.ncols().saturating_sub(self.offsets.nrows())
    }

    /// `outputs` has a column for each point.
    pub fn regress(&self, outputs: &Matrix, kernel: LocalKernel) -> Option<Regression> {
        let (n, count) = self.offsets.shape();
        let scales = Vector::from_fn(count, |j, _| {
            (kernel.value(self.products[(j, j)]) + self.separable[(j, j)] + 2.0 * kernel.nugget)
                .sqrt()
                .recip()
        });
        let mut tall = Matrix::zeros(count + n + outputs.nrows(), count);
        for (j, mut column) in tall.column_iter_mut().enumerate() {
            let (products, separable, column) =
                (self.products.column(j), self.separable.column(j), column.as_mut_slice());
            column[j] = 1.0 + JITTER;
            for i in j + 1..count {
                column[i] = (kernel.value(products[i]) + separable[i] + kernel.nugget)
                    * scales[i]
                    * scales[j];
            }
            let (offset, output) = (self.offsets.column(j), outputs.column(j));
            let given = offset.as_slice().iter().chain(output.as_slice());
            column[count..].iter_mut().zip(given).for_each(|(to, from)| *to = from * scales[j]);
        }
        let tall = dense::cholesky_over(tall)?;
        let reach =
            if self.series > 0.0 { self.products.diagonal().max().sqrt() } else { PRIOR_REACH };
        let prior = (PRIOR_REACH * reach).recip();
        let mut design = tall.rows(count, n).transpose().resize_vertically(count + n, 0.0);
        design.rows_mut(count, n).fill_diagonal(prior);
        let (q, triangle) = dense::orthonormalise(design);
        let (q, mut left) =
            (q.rows(0, count).into_owned(), tall.rows_range(count + n..).into_owned());
        let slopes = &left * &q;
        left.gemm(-1.0, &slopes, &q.transpose(), 1.0);
        let volume = (0..count).map(|j| (tall[(j, j)] / scales[j]).ln()).sum::<f64>()
            + triangle.diagonal().iter().map(|r| r.abs().ln()).sum::<f64>();
        Some(Regression {
            kernel,
            volume,
            factor: tall.rows(0, count).into(),
            scales,
            q,
            triangle,
            slopes,
            left,
        })
    }
}

impl Regression {
    /// L⁻¹D times each of the `rows`, which have a number for each point.
    pub fn whiten(&self, mut rows: Matrix) -> Matrix {
        rows.column_iter_mut().zip(&self.scales).for_each(|(mut column, scale)| column *= *scale);
        dense::divide_by_upper(rows, &self.factor)
    }

    /// R⁻ᵀ. Its square is the covariance of each output's slopes, for an amplitude of 1.
    pub fn slope_root(&self) -> Matrix {
        let n = self.triangle.nrows();
        dense::divide_by_lower(Matrix::identity(n, n), &self.triangle.transpose())
    }

    /// The slopes of each output, and its weight on each point's kernel.
    pub fn coefficients(&self) -> (Matrix, Matrix) {
        let weights = dense::divide_by_lower(self.left.clone(), &self.factor);
        (&self.slopes * self.slope_root(), dense::scaled(&weights, &self.scales))
    }

    /// The covariance of the model's errors at the columns of `places`, for an amplitude of 1.
    pub fn covariance(&self, points: &Points, places: &Matrix) -> Matrix {
        let prior = |u: f64| self.kernel.value(points.series * u) + self.kernel.nugget;
        let known = dense::inner(&points.offsets, places).map(prior)
            + (points.part)(&points.offsets, places);
        let mut known = dense::scaled_rows(known, &self.scales);
        self.factor.solve_lower_triangular_unchecked_mut(&mut known);
        let trend = self.slope_root() * places - dense::inner(&self.q, &known);
        dense::inner(places, places).map(prior) + (points.part)(places, places)
            - dense::inner(&known, &known)
            + dense::inner(&trend, &trend)
    }
}
