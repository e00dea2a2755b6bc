//! A root L of a correlation matrix C = LLᵀ. It turns independent numbers into correlated ones, and back.

use super::{dense, vecchia::Vecchia};
use crate::{Matrix, Vector};

pub enum Root {
    /// Cholesky's factor.
    Dense(Matrix),
    Sparse(Vecchia),
    /// The symmetric root: it has these `values` along the orthonormal rows of `vectors`, and `floor` across them.
    LowRank {
        vectors: Matrix,
        values: Vector,
        floor: f64,
    },
}

/// L, Lᵀ, L⁻¹ or L⁻ᵀ.
#[derive(Clone, Copy)]
pub enum Power {
    Root,
    Transposed,
    Inverse,
    InverseTransposed,
}

impl Root {
    /// `None` if the matrix is not positive definite.
    pub fn dense(correlation: Matrix) -> Option<Self> {
        let mut factor = dense::cholesky_over(correlation)?;
        factor.fill_upper_triangle(0.0, 1);
        Some(Self::Dense(factor))
    }

    /// That of (1 − nugget)AᵀA + nugget·I.
    pub fn low_rank(a: &Matrix, nugget: f64) -> Option<Self> {
        let (squares, vectors) = dense::principal_rows(a, a)?;
        let values = squares.map(|square| ((1.0 - nugget) * square + nugget).sqrt());
        Some(Self::LowRank { vectors, values, floor: nugget.sqrt() })
    }

    /// That `power` of L times each of the `rows`.
    pub fn apply(&self, power: Power, rows: Matrix) -> Matrix {
        match (self, power) {
            (Self::Sparse(sparse), _) => sparse.apply(power, rows),
            (Self::Dense(factor), Power::Root) => dense::outer(&rows, factor),
            (Self::Dense(factor), Power::Transposed) => rows * factor,
            (Self::Dense(factor), Power::Inverse) => {
                factor.solve_lower_triangular_unchecked(&rows.transpose()).transpose()
            }
            (Self::Dense(factor), Power::InverseTransposed) => dense::divide_by_lower(rows, factor),
            (Self::LowRank { vectors, values, floor }, _) => {
                let exponent =
                    if matches!(power, Power::Root | Power::Transposed) { 1 } else { -1 };
                let excess = values.map(|value| value.powi(exponent) - floor.powi(exponent));
                let along = dense::scaled(&dense::outer(&rows, vectors), &excess);
                along * vectors + rows * floor.powi(exponent)
            }
        }
    }

    /// C times each of the `rows`.
    pub fn correlate(&self, rows: Matrix) -> Matrix {
        self.apply(Power::Root, self.apply(Power::Transposed, rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn every_root_has_its_correlation_its_transpose_and_its_inverse() {
        let (n, places) = (300, random(2, 300, 0));
        let kernel =
            |i: usize, j: usize| (-places.column(i).metric_distance(&places.column(j))).exp();
        let (exact, draws) = (Matrix::from_fn(n, n, kernel), random(20, n, 1));
        let points = Vec::from_iter(places.as_slice().chunks(2));
        let sampled = dense::inner(&draws, &draws) * 0.99 + Matrix::identity(n, n) * 0.01;
        for (root, correlation, error) in [
            (Root::dense(exact.clone()).unwrap(), &exact, 1e-12),
            (Root::Sparse(Vecchia::new(&points, kernel).unwrap()), &exact, 0.02),
            (Root::low_rank(&draws, 0.01).unwrap(), &sampled, 1e-10),
        ] {
            let unit = || Matrix::identity(n, n);
            let of = |power: Power| root.apply(power, unit());
            assert!((root.correlate(unit()) - correlation).amax() < error);
            assert!((of(Power::Root).transpose() - of(Power::Transposed)).amax() < 1e-10);
            assert!((of(Power::Root) * of(Power::Inverse) - unit()).amax() < 1e-9);
            assert!((of(Power::Transposed) * of(Power::InverseTransposed) - unit()).amax() < 1e-9);
        }
    }
}
