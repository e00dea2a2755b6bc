//! A Jacobian from central differences, which knows its own error in each direction.

use std::ops::Range;

use super::outlier::OUTLIER;
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::KEPT,
    noise::AIM,
    space::{MISJUDGED, Space},
};

/// A change of the outputs is real if it is this many times as long as their noise.
pub const REAL_CHANGE: f64 = 3.0;
/// A direction is weak if it takes this share of the sizes to show its effect.
pub const WEAK: f64 = 0.3;

/// The outputs along a line: y(x + t·offset) ≈ y(x) + t·first + t²/2·second.
#[derive(Clone)]
pub struct Parabolas {
    pub offset: Vector,
    pub first: Vector,
    pub second: Vector,
}

impl Parabolas {
    /// The parabola through two `(t, change)`, whose t differ from each other and from 0.
    pub fn through(offset: Vector, [(a, at_a), (b, at_b)]: &[(f64, Vector); 2]) -> Self {
        let (slope_a, slope_b) = (at_a / *a, at_b / *b);
        let second = (&slope_b - &slope_a) * (2.0 / (b - a));
        Self { offset, first: slope_a - &second * (a / 2.0), second }
    }
}

/// The lengths of a ray's differences, and of the noise in them.
#[derive(Clone, Copy)]
pub struct Signal {
    pub first: f64,
    pub second: f64,
    pub noise: f64,
}

impl Signal {
    pub fn of(ray: &Parabolas, importance: &Vector, noise: &Vector) -> Self {
        let length = |vector: &Vector| vector.component_mul(importance).norm();
        Self { first: length(&ray.first), second: length(&ray.second), noise: length(noise) }
    }

    pub fn is_curved(self) -> bool {
        self.second > OUTLIER * self.noise
    }

    /// Whether the ray is too long for a parabola to describe it.
    pub fn is_bent(self) -> bool {
        self.is_curved() && self.second > KEPT * self.first
    }

    /// What to multiply the ray's length by, or 1 if it will do.
    pub fn stretch(self) -> f64 {
        let Self { first, second, noise } = self;
        if self.is_bent() {
            let above_noise = (OUTLIER * noise / second).sqrt();
            (0.1 * KEPT * first / second).max(above_noise).max(1e-4)
        } else if first <= AIM * noise && !self.is_curved() {
            (10.0 * AIM * noise / first).min(MISJUDGED)
        } else {
            1.0
        }
    }

    /// The error of the first difference, if the ray spans this `share` of the way over which the
    /// outputs bend. A large change is printed with a coarser last digit, which the second one bounds.
    pub fn error(self, share: f64) -> f64 {
        let truncation = if self.is_curved() { self.second * share.min(1.0) / 3.0 } else { 0.0 };
        self.noise.max(truncation).max(self.second.min(1e-5 * self.first) / 2.0)
    }
}

pub struct Jacobian {
    /// ∂outputs/∂x, in the search space's own units.
    pub matrix: Matrix,
    /// The standard deviation of each output.
    pub noise: Vector,
    /// The weight of each output in every length.
    pub importance: Vector,
    /// The variables that are not on a bound.
    pub free: Vec<usize>,
    /// Offsets that span the free variables. Along each, the error of the change that `matrix`
    /// predicts is as large as the noise. Those changes are orthogonal.
    pub frame: Matrix,
    /// The lengths of those changes, in ascending order.
    pub strengths: Vector,
    /// For each variable, the offset along its axis whose error is as large as the noise.
    spans: Vector,
    /// The change of each variable over which the slopes change by all of themselves, or ∞.
    pub bends: Vector,
    /// A variable along which the slopes break, however short the probes.
    pub kink: Option<usize>,
    /// A change is lost in the noise up to this many times its length.
    pub resolution: f64,
}

impl Jacobian {
    /// From a ray along each axis, and the error of each.
    pub fn new(
        rays: &[Parabolas],
        errors: &[f64],
        noise: Vector,
        importance: Vector,
        free: Vec<usize>,
    ) -> Option<Self> {
        let matrix =
            Matrix::from_fn(noise.len(), rays.len(), |i, j| rays[j].first[i] / rays[j].offset[j]);
        let errors = Vector::from_fn(rays.len(), |j, _| errors[j] / rays[j].offset[j]);
        Self::of(matrix, &errors, noise, importance, &free)
    }

    /// A surrogate's `matrix` at `x`, as one that has been measured.
    pub fn modelled(
        matrix: Matrix,
        noise: Vector,
        importance: Vector,
        space: &Space,
        x: &Vector,
    ) -> Option<Self> {
        let errors =
            space.map(|j| 1e-12 * matrix.column(j).component_mul(&importance).norm() + 1e-150);
        let free = Vec::from_iter((0..x.len()).filter(|&j| space.margin(j, x[j]) > 0.0));
        let noise = noise.zip_map(&importance, |sigma, weight| sigma + 1e-30 / weight.max(1e-100));
        Self::of(matrix, &errors, noise, importance, &free)
    }

    /// With the `errors` of each column.
    fn of(
        matrix: Matrix,
        errors: &Vector,
        noise: Vector,
        importance: Vector,
        free: &[usize],
    ) -> Option<Self> {
        let (n, floor) = (errors.len(), noise.component_mul(&importance).norm());
        let mut jacobian = Self {
            matrix,
            noise,
            importance,
            free: Vec::new(),
            frame: Matrix::zeros(n, 0),
            strengths: Vector::zeros(0),
            spans: errors.map(|error| floor / error),
            bends: Vector::repeat(n, f64::INFINITY),
            kink: None,
            resolution: REAL_CHANGE,
        };
        jacobian.release(free).map(|()| jacobian)
    }

    /// The same, where the change for an offset d has the error ‖`errors`·d‖ too, and with these `bends`.
    pub fn with_errors(mut self, errors: &Matrix, bends: Vector) -> Option<Self> {
        self.bends = bends;
        let (floor, (count, n)) = (self.noise_length(), errors.shape());
        let mut all = (errors / floor).resize_vertically(count + n, 0.0);
        all.rows_mut(count, n).set_diagonal(&self.spans.map(f64::recip));
        self.spans = dense::column_norms(&all).map(f64::recip);
        let triangle = dense::triangle(&all.select_columns(&self.free));
        let order = self.free.len();
        let inverse = dense::divide_by_lower(Matrix::identity(order, order), &triangle.transpose());
        self.frame.fill(0.0);
        for (&i, column) in self.free.iter().zip(inverse.column_iter()) {
            self.frame.set_row(i, &column.transpose());
        }
        self.turn().map(|()| self)
    }

    /// Gives the outputs another `importance`.
    pub fn reweigh(&mut self, importance: Vector) -> Option<()> {
        self.importance = importance;
        self.turn()
    }

    /// Counts these `variables` as free too.
    pub fn release(&mut self, variables: &[usize]) -> Option<()> {
        let known = self.frame.ncols();
        self.free.extend(variables);
        self.frame.resize_horizontally_mut(known + variables.len(), 0.0);
        variables.iter().enumerate().for_each(|(k, &i)| self.frame[(i, known + k)] = self.spans[i]);
        self.turn()
    }

    /// The Jacobian of the outputs in `kept` alone, along the directions that leave the `fixed` ones as they are.
    pub fn restricted(self, kept: Range<usize>, fixed: &[usize], sizes: &Vector) -> Option<Self> {
        // The frame's lengths may be decades apart, so the normals are compared in the `sizes`.
        let (order, mut span) = (self.free.len(), dense::Span::default());
        let units = Matrix::from_diagonal(sizes).select_columns(&self.free);
        for &output in fixed {
            span.extend((self.matrix.row(output) * &units).transpose().normalize(), 1e-6);
        }
        let across = span.into_matrix(order);
        let mut along: Matrix =
            dense::eigen(&across * across.transpose())?.1.columns(0, order - across.ncols()).into();
        let is_moved = dense::row_norms(&along).map(|part| f64::from(part > 1e-6));
        along = dense::orthonormalise(duals(&self.frame, &self.free)? * &units * along).0;
        let mut frame = &self.frame * along;
        self.free
            .iter()
            .zip(&is_moved)
            .for_each(|(&i, &factor)| frame.row_mut(i).scale_mut(factor));
        let mut restricted = Self {
            matrix: self.matrix.rows_range(kept.clone()).into(),
            noise: self.noise.rows_range(kept.clone()).into(),
            importance: self.importance.rows_range(kept).into(),
            frame,
            ..self
        };
        restricted.turn().map(|()| restricted)
    }

    /// The length of the probes along each axis, for an error as large as the noise.
    pub fn spacings(&self) -> Vector {
        self.spans.abs()
    }

    /// The variables that are not free.
    pub fn held(&self) -> impl Iterator<Item = usize> {
        (0..self.spans.len()).filter(|i| !self.free.contains(i))
    }

    /// The weighted length of the change of the outputs for a unit change of a variable.
    pub fn response(&self, i: usize) -> f64 {
        self.matrix.column(i).component_mul(&self.importance).norm()
    }

    /// For each held variable, a change of it by 1 for which the free ones make up as far as they
    /// can, and the weighted length of the change of the outputs that is left.
    pub fn compensated(&self) -> Vec<(usize, Vector, f64)> {
        let whitened = self.whitened();
        let changes = self.changes(&whitened);
        let compensate = |i: usize| {
            let own = self.matrix.column(i).component_mul(&self.importance);
            let overlap = changes.tr_mul(&own);
            let mut offset = -(&whitened * &overlap);
            offset[i] = 1.0;
            (i, offset, (own - &changes * overlap).norm())
        };
        self.held().map(compensate).collect()
    }

    pub fn noise_length(&self) -> f64 {
        self.noise.component_mul(&self.importance).norm()
    }

    /// The weighted changes of the outputs for each column of `offsets`.
    pub fn changes(&self, offsets: &Matrix) -> Matrix {
        dense::scaled_rows(&self.matrix * offsets, &self.importance)
    }

    /// How many directions of the frame, the first ones, are lost in the noise.
    pub fn nullity(&self) -> usize {
        self.weaker_than(self.resolution)
    }

    /// How many are not.
    pub fn rank(&self) -> usize {
        self.frame.ncols() - self.nullity()
    }

    /// How many directions of the frame change the outputs by at most `times` the noise.
    pub fn weaker_than(&self, times: f64) -> usize {
        let least = times * self.noise_length();
        self.strengths.iter().take_while(|&&strength| strength <= least).count()
    }

    /// The other directions, each so long that it changes the outputs by 1. With Z for these,
    /// ZZᵀ inverts JᵀJ.
    pub fn whitened(&self) -> Matrix {
        let nullity = self.nullity();
        let entry = |i, k| self.frame[(i, nullity + k)] / self.strengths[nullity + k];
        Matrix::from_fn(self.frame.nrows(), self.frame.ncols() - nullity, entry)
    }

    /// Takes in new rays along directions of the frame: its index, the ray, and the ray's error.
    pub fn revise(&mut self, rays: &[(usize, Parabolas, f64)]) -> Option<()> {
        let floor = self.noise_length();
        for (k, ray, error) in rays {
            self.frame.set_column(*k, &(&ray.offset * (floor / error)));
        }
        let duals = duals(&self.frame, &self.free)?;
        let surprises: Vec<Vector> =
            rays.iter().map(|(_, ray, _)| &ray.first - &self.matrix * &ray.offset).collect();
        for ((k, _, error), surprise) in rays.iter().zip(surprises) {
            self.matrix.ger(floor / error, &surprise, &duals.row(*k).transpose(), 1.0);
        }
        self.turn()
    }

    /// Turns the frame to the singular vectors.
    fn turn(&mut self) -> Option<()> {
        let (strengths, vectors) = dense::singular(&self.changes(&self.frame))?;
        (self.frame, self.strengths) = (&self.frame * vectors, strengths);
        Some(())
    }
}

/// The rows that give an offset's coordinates in a `frame` of the `free` variables.
fn duals(frame: &Matrix, free: &[usize]) -> Option<Matrix> {
    // The variables' units may be many decades apart, which would mislead the pivoting.
    let mut square = frame.select_rows(free);
    let units: Vec<f64> = square.row_iter().map(|row| row.amax()).collect();
    square.row_iter_mut().zip(&units).for_each(|(mut row, &unit)| row /= unit);
    let order = free.len();
    let inverse = if order == 0 { square } else { square.lu().try_inverse()? };
    let mut duals = Matrix::zeros(order, frame.nrows());
    for (k, &i) in free.iter().enumerate() {
        duals.set_column(i, &(inverse.column(k) / units[k]));
    }
    dense::is_finite(&duals).then_some(duals)
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    /// `truth`, as probes of length 1 see it through uniform noise of this size.
    pub fn measured(truth: &Matrix, noise: f64) -> Jacobian {
        let (m, n) = truth.shape();
        let (seen, axes) = (truth + random(m, n, 7) * noise, Matrix::identity(n, n));
        let ray = |j| Parabolas {
            offset: axes.column(j).into(),
            first: seen.column(j).into(),
            second: Vector::zeros(m),
        };
        let (rays, noise): (Vec<Parabolas>, _) =
            ((0..n).map(ray).collect(), Vector::repeat(m, noise));
        let errors = vec![noise.norm(); n];
        Jacobian::new(&rays, &errors, noise, Vector::repeat(m, 1.0), (0..n).collect()).unwrap()
    }

    #[test]
    fn a_parabola_is_recovered_from_one_side() {
        let at = |t: f64| (t, Vector::repeat(1, 3.0 * t - t * t));
        let ray = Parabolas::through(Vector::zeros(1), &[at(0.7), at(2.0)]);
        assert!((ray.first[0] - 3.0).abs() < 1e-14 && (ray.second[0] + 2.0).abs() < 1e-14);
    }

    #[test]
    fn a_direction_whose_error_matches_its_slope_is_lost() {
        let (exact, bends) = (|| measured(&Matrix::identity(4, 2), 1e-9), Vector::zeros(2));
        let errors = Matrix::from_row_slice(1, 2, &[1.0, -1.0]);
        let jacobian = exact().with_errors(&errors, bends.clone()).unwrap();
        assert_eq!(jacobian.rank(), 1);
        assert!((jacobian.whitened().abs().add_scalar(-0.5f64.sqrt())).amax() < 1e-6);
        assert_eq!(exact().with_errors(&(errors * 1e-3), bends).unwrap().rank(), 2);
    }

    #[test]
    fn a_long_ray_resolves_what_the_axes_lose_in_the_noise() {
        let mut truth = random(9, 3, 0);
        truth.set_column(2, &(truth.column(0) + 1e-7 * random(9, 1, 1).column(0)));
        let mut jacobian = measured(&truth, 1e-6);
        assert_eq!(jacobian.nullity(), 1);
        let offset = jacobian.frame.column(0) * 1e5;
        let ray = Parabolas { first: &truth * &offset, offset, second: Vector::zeros(9) };
        jacobian.revise(&[(0, ray, jacobian.noise_length())]).unwrap();
        let changes = truth * jacobian.whitened();
        assert!((changes.tr_mul(&changes) - Matrix::identity(3, 3)).amax() < 1e-3);
    }
}
