//! A Gaussian process with a linear trend, whose kernel all outputs share:
//!
//! y(s) = y₀ + Js + Σⱼ k(s·sⱼ)αⱼ, with k(u) = u² + bu³/3 + b²u⁴/12.
//!
//! Without the bend b, this is the quadratic of least Frobenius norm through the points sⱼ. The bend
//! adds cubic and quartic terms, and a nugget ν allows for noise. The likelihood chooses both.

use crate::{Matrix, Vector, differences::WEAK, linalg::dense};

/// Added to the unit diagonal of the kernel matrix, against round-off.
const JITTER: f64 = 1e-12;
/// The likelihood needs only sums of squares over the outputs, so this many mixtures stand for all.
const MIXTURES: usize = 24;
/// The last Jacobian counts as much as a probe this many times as far as the farthest point.
const PRIOR_REACH: f64 = 1e3;
/// The steps of the nugget and of the bend, and the gain in log-likelihood that one must show.
const NUGGET_FACTOR: f64 = 100.0;
const BEND_FACTOR: f64 = 5.0;
const EVIDENCE: f64 = 0.5;
/// Noise beats curvature below this many fourth roots of the nugget.
const NOISE_SPACING: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// The variance of the noise, over that of the curvature at a distance of 1.
    pub nugget: f64,
    pub bend: f64,
}

impl Default for Kernel {
    fn default() -> Self {
        Self { nugget: 1e-20, bend: 1.0 }
    }
}

impl Kernel {
    fn value(self, u: f64) -> f64 {
        let z = self.bend * u;
        u * u * (1.0 + z * (4.0 + z) / 12.0)
    }

    fn slope(self, u: f64) -> f64 {
        let z = self.bend * u;
        u * (2.0 + z * (3.0 + z) / 3.0)
    }

    fn curvature(self, u: f64) -> f64 {
        let z = self.bend * u;
        2.0 + z * (2.0 + z)
    }

    /// The spacing below which noise beats curvature.
    pub fn noise_spacing(self) -> f64 {
        (NOISE_SPACING * self.nugget.powf(0.25)).min(WEAK)
    }
}

/// What a surrogate is fitted to.
pub struct Neighbourhood {
    /// The outputs at the centre.
    pub centre: Vector,
    /// A column for each point: its offset sⱼ from the centre, and the change of its outputs.
    pub offsets: Matrix,
    pub changes: Matrix,
    /// The Jacobian that stands in directions of which the points say nothing.
    pub prior: Matrix,
}

pub struct Surrogate {
    pub kernel: Kernel,
    /// The outputs at the centre, with their noise smoothed away.
    pub centre: Vector,
    pub jacobian: Matrix,
    /// The covariance of each row of the Jacobian, up to a factor. It is in units of length squared.
    pub slope_covariance: Matrix,
    /// The length of the vector of the outputs' noise.
    pub noise: f64,
    offsets: Matrix,
    weights: Matrix,
}

impl Surrogate {
    /// Starts from `kernel`, and tries at most `tries` others.
    pub fn fit(around: Neighbourhood, kernel: Kernel, tries: usize) -> Option<Self> {
        let Neighbourhood { centre, offsets, changes, prior } = around;
        let (n, count) = offsets.shape();
        if count == 0 {
            return None;
        }
        let unexplained = changes - &prior * &offsets;
        let products = dense::inner(&offsets, &offsets);
        let points = Points { offsets: &offsets, products: &products };
        let kernel = if count > n + 1 {
            points.likeliest(&mix(&unexplained), kernel, tries)
        } else {
            kernel
        };
        let Regression { noise, factor, scales, triangle, slopes, left, .. } =
            points.regress(&unexplained, kernel)?;

        let inverse = dense::divide_by_lower(Matrix::identity(n, n), &triangle.transpose());
        let jacobian = prior + slopes * &inverse;
        let mut weights = dense::divide_by_lower(left, &factor);
        weights.column_iter_mut().zip(&scales).for_each(|(mut column, &scale)| column *= scale);
        let centre = centre + kernel.nugget * weights.column_sum();
        let slope_covariance = dense::inner(&inverse, &inverse);
        (dense::is_finite(&jacobian) && dense::is_finite(&weights)).then_some(Self {
            kernel,
            centre,
            jacobian,
            slope_covariance,
            noise,
            offsets,
            weights,
        })
    }

    /// The tangent at the centre, as a surrogate of its own.
    pub fn tangent(&self) -> Self {
        let (outputs, n) = self.jacobian.shape();
        Self {
            centre: self.centre.clone(),
            jacobian: self.jacobian.clone(),
            slope_covariance: Matrix::zeros(0, 0),
            offsets: Matrix::zeros(n, 0),
            weights: Matrix::zeros(outputs, 0),
            ..*self
        }
    }

    /// The number of points behind its curvature.
    pub fn points(&self) -> usize {
        self.offsets.ncols()
    }

    pub fn at(&self, s: &Vector) -> Vector {
        let mut outputs = &self.centre + &self.jacobian * s;
        outputs.gemv(1.0, &self.weights, &self.products(s, Kernel::value), 1.0);
        outputs
    }

    pub fn jacobian_at(&self, s: &Vector) -> Matrix {
        if self.points() == 0 || s.amax() == 0.0 {
            return self.jacobian.clone();
        }
        &self.jacobian + &self.weights * self.weighted_offsets(&self.products(s, Kernel::slope))
    }

    /// The Hessian at `s` of the sum of the outputs times these `multipliers`.
    pub fn hessian_at(&self, s: &Vector, multipliers: &Vector) -> Matrix {
        let factors = self.weights.tr_mul(multipliers);
        &self.offsets
            * self.weighted_offsets(&self.products(s, Kernel::curvature).component_mul(&factors))
    }

    fn products(&self, s: &Vector, through: fn(Kernel, f64) -> f64) -> Vector {
        self.offsets.tr_mul(s).map(|u| through(self.kernel, u))
    }

    /// A row for each point: its offset times its factor.
    fn weighted_offsets(&self, factors: &Vector) -> Matrix {
        Matrix::from_fn(self.points(), self.offsets.nrows(), |j, i| {
            self.offsets[(i, j)] * factors[j]
        })
    }
}

/// Sums of the rows, with signs that follow no pattern.
fn mix(outputs: &Matrix) -> Matrix {
    let mut mixed = Matrix::zeros(outputs.nrows().min(MIXTURES), outputs.ncols());
    let sign = |i: usize| {
        let hash = ((i * i) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if hash >> 63 == 0 { 1.0 } else { -1.0 }
    };
    for (mut sums, column) in mixed.column_iter_mut().zip(outputs.column_iter()) {
        column.iter().enumerate().for_each(|(i, entry)| sums[i % MIXTURES] += sign(i) * entry);
    }
    mixed
}

struct Points<'a> {
    offsets: &'a Matrix,
    products: &'a Matrix,
}

/// The generalised least-squares fit of the trend, with DKD = LLᵀ for the diagonal D of `scales`.
struct Regression {
    /// Minus the logarithm of the restricted likelihood, for one output.
    cost: f64,
    noise: f64,
    factor: Matrix,
    scales: Vector,
    /// R of the whitened offsets QR, the whitened outputs times Q, and what that leaves of them.
    triangle: Matrix,
    slopes: Matrix,
    left: Matrix,
}

impl Points<'_> {
    fn regress(&self, outputs: &Matrix, kernel: Kernel) -> Option<Regression> {
        let (n, count) = self.offsets.shape();
        // Every change carries the noise of its own point, and that of the centre.
        let scales =
            self.products.map_diagonal(|u| (kernel.value(u) + 2.0 * kernel.nugget).sqrt().recip());
        let mut tall = Matrix::zeros(count + n + outputs.nrows(), count);
        for (j, mut column) in tall.column_iter_mut().enumerate() {
            let (products, column) = (self.products.column(j), column.as_mut_slice());
            column[j] = 1.0 + JITTER;
            for i in j + 1..count {
                column[i] = (kernel.value(products[i]) + kernel.nugget) * scales[i] * scales[j];
            }
            let (offset, output) = (self.offsets.column(j), outputs.column(j));
            let given = offset.as_slice().iter().chain(output.as_slice());
            column[count..].iter_mut().zip(given).for_each(|(to, from)| *to = from * scales[j]);
        }
        let factor = dense::cholesky_over(tall)?;

        let prior = (PRIOR_REACH * self.products.diagonal().max().sqrt()).recip();
        let mut design = factor.rows(count, n).transpose().resize_vertically(count + n, 0.0);
        design.rows_mut(count, n).fill_diagonal(prior);
        let (q, triangle) = dense::orthonormalise(design);
        let (q, mut left) = (q.rows(0, count), factor.rows_range(count + n..).into_owned());
        let slopes = &left * q;
        left.gemm(-1.0, &slopes, &q.transpose(), 1.0);

        let misfit = (left.norm_squared() + 1e-300).ln() * (count as f64 - n as f64) / 2.0;
        let volume: f64 = (0..count).map(|j| (factor[(j, j)] / scales[j]).ln()).sum();
        let cost = misfit + volume + triangle.diagonal().iter().map(|r| r.abs().ln()).sum::<f64>();
        let noise = (kernel.nugget / count.saturating_sub(n).max(1) as f64).sqrt() * left.norm();
        Some(Regression { cost, noise, factor, scales, triangle, slopes, left })
    }

    /// Walks the nugget and the bend, while the likelihood grows.
    fn likeliest(&self, outputs: &Matrix, mut kernel: Kernel, mut tries: usize) -> Kernel {
        let cost_of = |kernel| self.regress(outputs, kernel).map_or(f64::INFINITY, |fit| fit.cost);
        let mut cost = cost_of(kernel);
        // A smaller nugget than this is not felt even by the nearest point.
        let felt = 0.03 * self.products.diagonal().min().powi(2);
        let (nugget, bend, margin) = (NUGGET_FACTOR, BEND_FACTOR, EVIDENCE);
        for (by_nugget, by_bend) in
            [(nugget, 1.0), (1.0 / nugget, 1.0), (1.0, bend), (1.0, 1.0 / bend)]
        {
            while tries > 0 {
                let least = if by_nugget > 1.0 { felt } else { 0.0 };
                let other = Kernel {
                    nugget: (by_nugget * kernel.nugget).max(least),
                    bend: by_bend * kernel.bend,
                };
                if !(1e-32..1e4).contains(&other.nugget) || !(1e-4..1e3).contains(&other.bend) {
                    break;
                }
                tries -= 1;
                let other_cost = cost_of(other);
                let gain = cost - other_cost;
                // Noise must earn its place, so a tie goes to less of it.
                if gain > if by_nugget < 1.0 { -0.1 } else { margin } {
                    (kernel, cost) = (other, other_cost);
                }
                if gain.is_nan() || gain <= margin {
                    break;
                }
            }
        }
        kernel
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    fn outputs(s: &Vector) -> Vector {
        Vector::from(vec![1.0 + s[0] - 2.0 * s[1] * s[2], 3.0 * s[1] + s[0] * s[0] - s[2]])
    }

    fn fitted(offsets: Matrix, noise: f64) -> Surrogate {
        let centre = outputs(&Vector::zeros(3));
        let changes: Vec<_> = offsets.column_iter().map(|s| outputs(&s.into()) - &centre).collect();
        let changes = Matrix::from_columns(&changes) + random(2, offsets.ncols(), 9) * noise;
        let around = Neighbourhood { centre, offsets, changes, prior: Matrix::repeat(2, 3, 7.0) };
        Surrogate::fit(around, Kernel::default(), 30).unwrap()
    }

    #[test]
    fn quadratic_outputs_are_recovered_with_their_derivatives() {
        let (surrogate, s) = (fitted(random(3, 20, 0), 0.0), Vector::from(vec![0.3, -0.2, 0.5]));
        assert!((surrogate.at(&s) - outputs(&s)).amax() < 1e-4);
        let jacobian = Matrix::from_row_slice(2, 3, &[1.0, -1.0, 0.4, 0.6, 3.0, -1.0]);
        assert!((surrogate.jacobian_at(&s) - jacobian).amax() < 1e-3);
        let hessian = Matrix::from_row_slice(3, 3, &[4., 0., 0., 0., 0., -2., 0., -2., 0.]);
        assert!((surrogate.hessian_at(&s, &vec![1.0, 2.0].into()) - hessian).amax() < 1e-2);
    }

    #[test]
    fn the_noise_is_found() {
        let length = 1e-3 * (2f64 / 3.0).sqrt();
        assert!((0.5..2.0).contains(&(fitted(random(3, 60, 1), 1e-3).noise / length)));
    }

    #[test]
    fn the_prior_stands_where_no_point_has_gone() {
        let mut offsets = random(3, 9, 2);
        offsets.row_mut(2).fill(0.0);
        let surrogate = fitted(offsets, 0.0);
        assert!((surrogate.jacobian[(0, 2)] - 7.0).abs() < 1e-9);
        assert!((surrogate.jacobian[(1, 1)] - 3.0).abs() < 1e-3);
        assert!(surrogate.slope_covariance[(2, 2)] > 1e3 * surrogate.slope_covariance[(0, 0)]);
    }
}
