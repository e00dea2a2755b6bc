//! A fit's residuals as a linear function of the prior's modes, and the normal posterior that follows.

use std::fmt;

use crate::{Matrix, Vector, linalg::dense, space::Modes};

/// A direction whose squared slope is below this leaves the prior as it is.
const UNINFORMED: f64 = 1e-3;

/// r(z) = residuals + J(z − centre).
pub struct Tangent {
    pub modes: Modes,
    pub centre: Vector,
    /// The residuals are [rooted](crate::Fitting::rooted), and then times these `units`. Around those that were
    /// simulated at the centre, the `origin`, that map has these `slopes`.
    pub residuals: Vector,
    pub units: Vector,
    pub origin: Vector,
    pub slopes: Vector,
    pub jacobian: Singular,
    /// In each of its directions, the variance that unknown slopes add to that of the data.
    pub doubts: Vector,
}

/// J = U·diag(s)·Vᵀ, in the directions that the data inform.
pub struct Singular {
    pub left: Matrix,
    pub values: Vector,
    pub right: Matrix,
}

impl Singular {
    /// That of ABᵀ, from the eigenvalues of its square on the shortest side.
    pub fn of_product(a: &Matrix, b: Matrix) -> Option<Self> {
        if a.nrows() > a.ncols() {
            let Some((_, basis)) = dense::principal_rows(&a.transpose(), &a.transpose()) else {
                return Self::of_product(&Matrix::zeros(1, a.ncols()), b)
                    .map(|none| Self { left: Matrix::zeros(a.nrows(), 0), ..none });
            };
            let short = Self::of_product(&(&basis * a), b)?;
            return Some(Self { left: dense::inner(&basis, &short.left), ..short });
        }
        let product = dense::outer(&b, a);
        if product.nrows() < product.ncols() {
            let (squares, right) = dense::eigen(dense::outer(&product, &product))?;
            return Some(Self::from_right(&product.transpose(), &squares, &right));
        }
        let (squares, left) = dense::eigen(dense::inner(&product, &product))?;
        let Self { left, values, right } = Self::from_right(&product, &squares, &left);
        Some(Self { left: right, values, right: left })
    }

    /// Slower, but right however far apart the singular values are.
    pub fn exactly(jacobian: &Matrix) -> Option<Self> {
        let (values, right) = dense::singular(jacobian)?;
        Some(Self::from_right(jacobian, &values.component_mul(&values), &right))
    }

    fn from_right(jacobian: &Matrix, squares: &Vector, right: &Matrix) -> Self {
        let (values, right) = informed(squares, right);
        Self { left: jacobian * dense::scaled(&right, &values.map(f64::recip)), values, right }
    }

    /// J times `steps`.
    pub fn times(&self, steps: &Matrix) -> Matrix {
        &self.left * dense::scaled_rows(dense::inner(&self.right, steps), &self.values)
    }

    /// (I + JᵀJ/`heat`) to this `power`, times `columns`.
    pub fn precision(&self, heat: f64, power: f64, columns: &Matrix) -> Matrix {
        let excess = self.values.map(|s| (1.0 + s * s / heat).powf(power) - 1.0);
        columns + &self.right * dense::scaled_rows(dense::inner(&self.right, columns), &excess)
    }

    /// The share of the prior's variance that the data take away, in each of their directions.
    pub fn resolved(&self) -> Vector {
        self.values.map(|s| s * s / (1.0 + s * s))
    }

    /// The same for each coordinate.
    pub fn leverages(&self) -> Vector {
        self.right.component_mul(&self.right) * self.resolved()
    }
}

/// The roots of the `squares` that matter, and their `vectors`.
fn informed(squares: &Vector, vectors: &Matrix) -> (Vector, Matrix) {
    let least = UNINFORMED.max(if squares.is_empty() { 0.0 } else { 1e-30 * squares.max() });
    let kept = Vec::from_iter((0..squares.len()).filter(|&k| squares[k] > least));
    (squares.select_rows(&kept).map(f64::sqrt), vectors.select_columns(&kept))
}

impl Tangent {
    /// The residuals at each column of `z`.
    pub fn at(&self, z: &Matrix) -> Matrix {
        let steps = dense::shifted(z.clone(), &-&self.centre);
        dense::shifted(self.jacobian.times(&steps), &self.residuals)
    }

    /// The posterior's standard deviation of each variable's u.
    pub fn deviations(&self) -> Vector {
        let shares =
            self.jacobian.values.zip_map(&self.doubts, |s, doubt| s / (1.0 + doubt + s * s).sqrt());
        let ways = dense::scaled(&self.jacobian.right, &shares);
        let mut variances = Vector::repeat(self.modes.bounds.len(), 1.0);
        // A few at a time, to save memory.
        for first in (0..ways.ncols()).step_by(64) {
            let u =
                self.modes.expand(&ways.columns_range(first..ways.ncols().min(first + 64)).into());
            variances -= dense::column_norms(&u).map(|length| length * length);
        }
        variances.map(|variance| variance.max(0.0).sqrt())
    }
}

impl PartialEq for Tangent {
    fn eq(&self, other: &Self) -> bool {
        (&self.centre, &self.residuals) == (&other.centre, &other.residuals)
    }
}

impl fmt::Debug for Tangent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tangent in {} modes", self.centre.len())
    }
}
