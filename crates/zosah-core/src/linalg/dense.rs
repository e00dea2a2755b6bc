//! Dense factorisations. They work in panels, so that most of their time is in matrix products.

use nalgebra::{DMatrixView, Dyn};
use rand::{RngExt, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;

use super::basis::Basis;
use crate::{Matrix, Vector};

const PANEL: usize = 32;
/// A matrix of more entries is not copied lightly.
const LARGE: usize = 1 << 18;
/// The implicit QR iterations of a sound matrix end within a few for each row.
const SWEEPS: usize = 200;

/// AᵀB. `tr_mul` would take a dot product for each entry.
pub fn inner(a: &Matrix, b: &Matrix) -> Matrix {
    match a.len() > LARGE && b.ncols() < a.ncols() {
        true => (b.transpose() * a).transpose(),
        false => a.transpose() * b,
    }
}

/// ABᵀ, without a copy of B. Such a view may only stand on the right: on the left, nalgebra 0.35 overruns it.
pub fn outer(a: &Matrix, b: &Matrix) -> Matrix {
    if b.is_empty() {
        return Matrix::zeros(a.nrows(), b.nrows());
    }
    let (rows, columns) = b.shape();
    a * DMatrixView::<f64, Dyn, Dyn>::from_slice_with_strides(b.as_slice(), columns, rows, rows, 1)
}

/// +1 or −1, at random.
pub fn sign(rng: &mut ChaCha8Rng) -> f64 {
    if rng.random() { 1.0 } else { -1.0 }
}

/// Independent standard normal numbers.
pub fn normal(rows: usize, columns: usize, rng: &mut ChaCha8Rng) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// With ABᵀ = QΛQᵀ, the eigenvalues from the largest down, and the rows of Λ^(−½)QᵀA. For B = A, those
/// are the right singular vectors of A. What round-off hides is left out, and `None` is nothing left.
pub fn principal_rows(a: &Matrix, b: &Matrix) -> Option<(Vector, Matrix)> {
    let (values, vectors) = eigen(outer(a, b))?;
    let least = 1e-13 * values.iter().next_back()?.max(1e-100);
    let kept = Vec::from_iter((0..values.len()).rev().filter(|&k| values[k] > least));
    let values = values.select_rows(&kept);
    let turn = scaled(&vectors.select_columns(&kept), &values.map(|value| value.sqrt().recip()));
    (!kept.is_empty()).then(|| (values, turn.transpose() * a))
}

/// Turns [K; B] into [L; BL⁻ᵀ], where K = LLᵀ. Above the diagonal, K is not read and L is not
/// cleared. `None` if K is not positive definite.
pub fn cholesky_over(mut tall: Matrix) -> Option<Matrix> {
    let (rows, order) = tall.shape();
    for start in (0..order).step_by(PANEL) {
        let width = PANEL.min(order - start);
        let (done, mut panel) = tall.columns_range_pair_mut(..start, start..start + width);
        if start > 0 {
            let (below, beside) = (done.rows_range(start..), done.rows(start, width).transpose());
            panel.rows_range_mut(start..).gemm(-1.0, &below, &beside, 1.0);
        }
        for j in start..start + width {
            let (done, rest) = tall.as_mut_slice().split_at_mut(j * rows);
            let column = &mut rest[j..rows];
            for earlier in done.chunks_exact(rows).skip(start) {
                subtract(column, earlier[j], &earlier[j..]);
            }
            let pivot = Some(column[0].sqrt().recip()).filter(|pivot| pivot.is_finite())?;
            column.iter_mut().for_each(|entry| *entry *= pivot);
        }
    }
    Some(tall)
}

/// BL⁻¹, where L is the lower triangle at the top of `factor`.
pub fn divide_by_lower(mut b: Matrix, factor: &Matrix) -> Matrix {
    let (rows, order) = b.shape();
    for start in (0..order).step_by(PANEL).rev() {
        let end = order.min(start + PANEL);
        if end < order {
            let (mut panel, done) = b.columns_range_pair_mut(start..end, end..);
            panel.gemm(-1.0, &done, &factor.view_range(end..order, start..end), 1.0);
        }
        for j in (start..end).rev() {
            let (rest, done) = b.as_mut_slice().split_at_mut((j + 1) * rows);
            let column = &mut rest[j * rows..];
            for (k, later) in (j + 1..end).zip(done.chunks_exact(rows)) {
                subtract(column, factor[(k, j)], later);
            }
            let pivot = factor[(j, j)].recip();
            column.iter_mut().for_each(|entry| *entry *= pivot);
        }
    }
    b
}

/// BL⁻ᵀ, for the same L.
pub fn divide_by_upper(mut b: Matrix, factor: &Matrix) -> Matrix {
    let (rows, order) = b.shape();
    for start in (0..order).step_by(PANEL) {
        let width = PANEL.min(order - start);
        let (done, mut panel) = b.columns_range_pair_mut(..start, start..start + width);
        if start > 0 {
            panel.gemm(-1.0, &done, &factor.view((start, 0), (width, start)).transpose(), 1.0);
        }
        for j in start..start + width {
            let (done, rest) = b.as_mut_slice().split_at_mut(j * rows);
            let column = &mut rest[..rows];
            for (k, earlier) in done.chunks_exact(rows).enumerate().skip(start) {
                subtract(column, factor[(j, k)], earlier);
            }
            let pivot = factor[(j, j)].recip();
            column.iter_mut().for_each(|entry| *entry *= pivot);
        }
    }
    b
}

/// Q and R of a matrix of full column rank, by block Gram-Schmidt done twice.
pub fn orthonormalise(mut a: Matrix) -> (Matrix, Matrix) {
    let (rows, order) = a.shape();
    let original = a.clone();
    for start in (0..order).step_by(PANEL) {
        let end = order.min(start + PANEL);
        for _ in 0..2 {
            if start > 0 {
                let (done, mut panel) = a.columns_range_pair_mut(..start, start..end);
                let overlap = (panel.transpose() * &done).transpose();
                panel.gemm(-1.0, &done, &overlap, 1.0);
            }
            for j in start..end {
                let (done, rest) = a.as_mut_slice().split_at_mut(j * rows);
                let column = &mut rest[..rows];
                for earlier in done.chunks_exact(rows).skip(start) {
                    subtract(column, dot(earlier, column), earlier);
                }
                let unit = dot(column, column).sqrt().recip();
                column.iter_mut().for_each(|entry| *entry *= unit);
            }
        }
    }
    let triangle = inner(&a, &original).upper_triangle();
    (a, triangle)
}

/// The eigenvalues of a symmetric matrix in ascending order, and its eigenvectors as columns.
pub fn eigen(symmetric: Matrix) -> Option<(Vector, Matrix)> {
    let order = symmetric.nrows();
    if order == 0 {
        return Some((Vector::zeros(0), symmetric));
    }
    is_finite(&symmetric).then_some(())?;
    let found = symmetric.try_symmetric_eigen(f64::EPSILON, SWEEPS * order)?;
    Some(ascending(&found.eigenvalues, &found.eigenvectors))
}

/// The singular values of A in ascending order, one for each column, and its right singular vectors
/// as columns.
pub fn singular(a: &Matrix) -> Option<(Vector, Matrix)> {
    let (turned, vectors) = orthogonalise(triangle(a))?;
    Some(ascending(&column_norms(&turned), &vectors))
}

/// AV and V, for the rotation V that makes the columns of AV orthogonal. One-sided Jacobi keeps each
/// column accurate to its own length, however far apart those are.
pub fn orthogonalise(a: Matrix) -> Option<(Matrix, Matrix)> {
    is_finite(&a).then_some(())?;
    let (rows, order) = a.shape();
    let mut both = a.resize_vertically(rows + order, 0.0);
    both.rows_mut(rows, order).fill_diagonal(1.0);
    for _ in 0..SWEEPS {
        let mut is_done = true;
        for j in 1..order {
            let (earlier, later) = both.as_mut_slice().split_at_mut(j * (rows + order));
            for p in earlier.chunks_exact_mut(rows + order) {
                is_done &= !rotate(p, &mut later[..rows + order], rows);
            }
        }
        if is_done {
            break;
        }
    }
    Some((both.rows(0, rows).into(), both.rows(rows, order).into()))
}

/// Turns two columns until their first `rows` are orthogonal. Tells whether they were far from it.
fn rotate(p: &mut [f64], q: &mut [f64], rows: usize) -> bool {
    let (p_top, q_top) = (&p[..rows], &q[..rows]);
    let (pp, qq, pq) = (dot(p_top, p_top), dot(q_top, q_top), dot(p_top, q_top));
    let cosine = pq.abs() / pp.sqrt() / qq.sqrt();
    // Where the rank falls short, a column shrinks without end and is never orthogonal.
    if !(cosine > 4.0 * f64::EPSILON && pp.min(qq) > 1e-60 * pp.max(qq)) {
        return false;
    }
    let ratio = (qq - pp) / (2.0 * pq);
    let tangent = ratio.signum() / (ratio.abs() + (1.0 + ratio * ratio).sqrt());
    let c = (1.0 + tangent * tangent).sqrt().recip();
    let s = c * tangent;
    p.iter_mut().zip(q).for_each(|(p, q)| (*p, *q) = (c * *p - s * *q, s * *p + c * *q));
    cosine > 1e-10
}

/// The shortest x that minimises ‖Ax − b‖, for columns of about the length 1. The smaller of AᵀA and
/// AAᵀ is factored.
pub fn least_squares(a: &Matrix, b: &Vector) -> Option<Vector> {
    let factor =
        |gram: Matrix| (Matrix::identity(gram.nrows(), gram.nrows()) * 1e-12 + gram).cholesky();
    match a.ncols() <= a.nrows() {
        true => Some(factor(inner(a, a))?.solve(&a.tr_mul(b))),
        false => Some(a.tr_mul(&factor(a * a.transpose())?.solve(b))),
    }
}

/// From each column of `a` to each of `b`. They are good to about 1e-8 of the columns' lengths.
pub fn distances(a: &Matrix, b: &Matrix) -> Matrix {
    let ([from, to], mut all) = ([a, b].map(|m| column_norms(m).map(|d| d * d)), inner(a, b));
    for (mut column, to) in all.column_iter_mut().zip(&to) {
        column.zip_apply(&from, |product, from| {
            *product = (from + to - 2.0 * *product).max(0.0).sqrt()
        });
    }
    all
}

pub fn column_norms(a: &Matrix) -> Vector {
    Vector::from_iterator(a.ncols(), a.column_iter().map(|column| column.norm()))
}

/// The square R with RᵀR = AᵀA, whatever the shape and the rank of A.
pub fn triangle(a: &Matrix) -> Matrix {
    let mut basis = Basis::default();
    let columns = basis.absorb(&Vec::from_iter(
        (0..a.ncols()).map(|j| &a.as_slice()[j * a.nrows()..][..a.nrows()]),
    ));
    Matrix::from_fn(a.ncols(), a.ncols(), |i, j| columns[j].get(i).copied().unwrap_or(0.0))
}

pub fn row_norms(a: &Matrix) -> Vector {
    let mut squares = Vector::zeros(a.nrows());
    a.column_iter().for_each(|column| squares.zip_apply(&column, |sum, x| *sum += x * x));
    squares.map(f64::sqrt)
}

/// AD, for the diagonal D of these `factors`.
pub fn scaled(a: &Matrix, factors: &Vector) -> Matrix {
    Matrix::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] * factors[j])
}

/// `a` with each row times its factor.
pub fn scaled_rows(mut a: Matrix, factors: &Vector) -> Matrix {
    a.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
    a
}

/// `a` with `offset` added to each column.
pub fn shifted(mut a: Matrix, offset: &Vector) -> Matrix {
    a.column_iter_mut().for_each(|mut column| column += offset);
    a
}

/// DAD.
pub fn scaled_twice(a: &Matrix, factors: &Vector) -> Matrix {
    Matrix::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)] * factors[i] * factors[j])
}

/// The symmetric matrix with these eigenvalues and eigenvectors.
pub fn from_spectrum(values: &Vector, vectors: &Matrix) -> Matrix {
    scaled(vectors, values) * vectors.transpose()
}

/// The matrix of these `columns`, which may be none.
pub fn columns(length: usize, columns: &[Vector]) -> Matrix {
    Matrix::from_fn(length, columns.len(), |i, j| columns[j][i])
}

pub fn unit_vector(length: usize, index: usize) -> Vector {
    Vector::from_fn(length, |i, _| if i == index { 1.0 } else { 0.0 })
}

/// Orthonormal vectors, added one at a time.
#[derive(Default)]
pub struct Span(Vec<Vector>);

impl Span {
    /// Adds the part of `vector` that is outside the span, and gives it, if it is longer than `least`.
    pub fn extend(&mut self, mut vector: Vector, least: f64) -> Option<&Vector> {
        (self.0.len() < vector.len()).then_some(())?;
        for _ in 0..2 {
            self.0.iter().for_each(|unit| vector.axpy(-unit.dot(&vector), unit, 1.0));
        }
        self.0.push(vector.try_normalize(least.max(1e-14))?);
        self.0.last()
    }

    /// Whether there are as many as they have entries.
    pub fn is_whole(&self) -> bool {
        self.0.first().is_some_and(|first| first.len() == self.0.len())
    }

    /// The vectors, which have this `length`, as columns.
    pub fn into_matrix(self, length: usize) -> Matrix {
        Matrix::from_fn(length, self.0.len(), |i, k| self.0[k][i])
    }
}

pub fn is_finite(a: &Matrix) -> bool {
    a.as_slice().iter().all(|entry| entry.is_finite())
}

fn ascending(values: &Vector, vectors: &Matrix) -> (Vector, Matrix) {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&i, &j| values[i].total_cmp(&values[j]));
    (values.select_rows(&order), vectors.select_columns(&order))
}

pub fn subtract(from: &mut [f64], times: f64, what: &[f64]) {
    from.iter_mut().zip(what).for_each(|(entry, part)| *entry -= times * part);
}

/// In eight lanes, since a plain sum does not vectorise.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_eights, a_rest), (b_eights, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a_eights.iter().zip(b_eights) {
        (0..8).for_each(|k| lanes[k] += a[k] * b[k]);
    }
    lanes.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The columns that span most, the strongest first, while they add more than `least` to the span:
/// Gram-Schmidt with pivoting.
pub fn pivots(mut a: Matrix, least: f64) -> Vec<usize> {
    let mut chosen = Vec::new();
    while chosen.len() < a.nrows().min(a.ncols()) {
        let (j, length) = column_norms(&a).argmax();
        if length.is_nan() || length <= least {
            break;
        }
        let unit = a.column(j) / length;
        a.ger(-1.0, &unit, &a.tr_mul(&unit), 1.0);
        a.column_mut(j).fill(0.0);
        chosen.push(j);
    }
    chosen
}

#[cfg(test)]
pub mod tests {
    use rand::SeedableRng;

    use super::*;

    pub fn random(rows: usize, columns: usize, seed: u64) -> Matrix {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Matrix::from_fn(rows, columns, |_, _| rng.random_range(-1.0..1.0))
    }

    #[test]
    fn the_two_triangular_solves_invert_the_matrix() {
        for order in [1, 7, 32, 75] {
            let (root, b) = (random(order + 9, order, 0), random(5, order, 1));
            let k = inner(&root, &root);
            let mut tall = k.clone().resize_vertically(order + 5, 0.0);
            tall.rows_mut(order, 5).copy_from(&b);
            let factor = cholesky_over(tall).unwrap();
            let solved = divide_by_lower(factor.rows(order, 5).into(), &factor);
            assert!((solved * k - b).amax() < 1e-10);
        }
        assert!(cholesky_over(Matrix::from_row_slice(2, 2, &[1.0, 2.0, 2.0, 1.0])).is_none());
    }

    #[test]
    fn columns_that_are_nearly_parallel_come_out_orthogonal() {
        let a = random(90, 70, 2) * 1e-9 + Matrix::repeat(90, 70, 1.0);
        let (q, r) = orthonormalise(a.clone());
        assert!((inner(&q, &q) - Matrix::identity(70, 70)).amax() < 1e-13);
        assert!((q * r - a).amax() < 1e-13);
    }

    #[test]
    fn least_squares_leaves_no_slope_in_either_shape() {
        for (a, b) in [(random(9, 4, 6), random(9, 1, 7)), (random(4, 9, 6), random(4, 1, 7))] {
            let x = least_squares(&a, &b.column(0).into()).unwrap();
            assert!(a.tr_mul(&(&a * x - b)).amax() < 1e-9);
        }
    }

    #[test]
    fn a_wide_matrix_has_a_singular_vector_for_each_column() {
        let a = random(2, 5, 5);
        let (values, vectors) = singular(&a).unwrap();
        assert!(values[2] < 1e-15 && values[3] > 0.1);
        assert!(
            (&a * vectors).column_iter().zip(&values).all(|(c, v)| (c.norm() - v).abs() < 1e-14)
        );
    }

    #[test]
    fn a_triangle_keeps_the_angles_at_any_rank() {
        for a in [random(40, 6, 3), random(3, 6, 4), Matrix::zeros(4, 2)] {
            let r = triangle(&a);
            assert!((inner(&r, &r) - inner(&a, &a)).amax() < 1e-13);
        }
    }
}
