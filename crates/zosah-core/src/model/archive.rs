//! The points that surrogates are fitted to, and the latest Jacobian.
//!
//! N points span at most N directions among their outputs. Long outputs are therefore kept as
//! coordinates in a basis of that span, so that a fit's cost does not grow with their length.

use super::process::Neighbourhood;
use crate::{
    Matrix, Vector,
    linalg::{Basis, column_norms, dense},
    search::Sample,
};

/// A model may rest on this many points, however few the variables.
pub const MODEL_POINTS: usize = 100;
/// The most numbers that are kept of all points, in one fit or in all the searches of many starts.
pub const ARCHIVED_NUMBERS: usize = 16_000_000;

struct Archived {
    sample: Sample,
    /// The outputs in the basis, if there is one.
    coordinates: Option<Vec<f64>>,
}

pub struct Archive {
    entries: Vec<Archived>,
    capacity: usize,
    /// How many were added since the last neighbourhood.
    fresh: usize,
    length: usize,
    basis: Option<Basis>,
    /// A column for each variable, in the search space's own units.
    jacobian: Matrix,
}

impl Archive {
    /// Holds up to `capacity` points. If `is_rotated`, only the lengths of the outputs and the angles
    /// between them are kept.
    pub fn new(jacobian: &Matrix, capacity: usize, is_rotated: bool) -> Self {
        let (length, basis) = (jacobian.nrows(), is_rotated.then(Basis::default));
        let empty = Matrix::zeros(0, 0);
        let mut archive =
            Self { entries: Vec::new(), capacity, fresh: 0, length, basis, jacobian: empty };
        archive.absorb_jacobian(jacobian);
        archive
    }

    /// Takes in the sample at `x`, unless it has one there.
    pub fn add(&mut self, x: &Vector, sample: impl FnOnce() -> Sample) {
        if self.samples().all(|sample| sample.x != *x) {
            self.fresh += 1;
            self.entries.push(Archived { sample: sample(), coordinates: None });
        }
    }

    /// Those of the last neighbourhood come first, from the centre outwards.
    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.entries.iter().map(|entry| &entry.sample)
    }

    pub fn retain(&mut self, keeps: impl Fn(&Sample) -> bool) {
        self.entries.retain(|entry| keeps(&entry.sample));
    }

    /// The last Jacobian, of the outputs as they were given.
    pub fn jacobian(&self) -> Matrix {
        let Some(basis) = &self.basis else { return self.jacobian.clone() };
        let (rows, n) = self.jacobian.shape();
        let columns = Vec::from_iter((0..n).map(|j| &self.jacobian.as_slice()[j * rows..][..rows]));
        Matrix::from_vec(self.length, n, basis.expand(&columns, self.length))
    }

    /// Takes the Jacobian of a surrogate whose offsets were in these `sizes`.
    pub fn learn(&mut self, jacobian: &Matrix, sizes: &Vector) {
        self.jacobian = dense::scaled(jacobian, &sizes.map(f64::recip));
    }

    /// ‖∂outputs/∂xᵢ‖ for each variable.
    pub fn responses(&self) -> Vector {
        column_norms(&self.jacobian)
    }

    /// The `count` points nearest to `x`, which must have been added, with offsets in `sizes`. Those
    /// past the capacity are forgotten, the farthest first.
    pub fn around(&mut self, x: &Vector, sizes: &Vector, count: usize) -> Neighbourhood {
        let offset = |entry: &Archived| (&entry.sample.x - x).component_div(sizes);
        // The bits of numbers that are not negative sort as the numbers do.
        self.entries.sort_by_cached_key(|entry| offset(entry).norm_squared().to_bits());
        self.entries.truncate(self.capacity);
        let count = count.min(self.entries.len() - 1);
        self.rotate(count + 1);

        let rows = self.basis.as_ref().map_or(self.length, |basis| basis.dimension().max(1));
        let outputs = |entry: &Archived| {
            let outputs = entry.coordinates.as_deref().unwrap_or(&entry.sample.outputs);
            Vector::from_column_slice(outputs).resize_vertically(rows, 0.0)
        };
        let centre = outputs(&self.entries[0]);
        let (mut offsets, mut changes) =
            (Matrix::zeros(x.len(), count), Matrix::zeros(rows, count));
        for (j, entry) in self.entries[1..=count].iter().enumerate() {
            offsets.set_column(j, &offset(entry));
            changes.set_column(j, &(outputs(entry) - &centre));
        }
        let prior = dense::scaled(&self.jacobian.clone().resize_vertically(rows, 0.0), sizes);
        Neighbourhood { centre, offsets, changes, prior, fresh: std::mem::take(&mut self.fresh) }
    }

    /// Gives the first `count` entries their coordinates, in a new basis if the old has grown stale.
    fn rotate(&mut self, count: usize) {
        let n = self.jacobian.ncols();
        if self.basis.as_ref().is_some_and(|basis| basis.dimension() > 2 * count + n) {
            let jacobian = self.jacobian();
            self.basis = Some(Basis::default());
            self.absorb_jacobian(&jacobian);
            self.entries.iter_mut().for_each(|entry| entry.coordinates = None);
        }
        if let Some(basis) = &mut self.basis {
            let new = Vec::from_iter(
                self.entries[..count].iter_mut().filter(|entry| entry.coordinates.is_none()),
            );
            let found =
                basis.absorb(&Vec::from_iter(new.iter().map(|entry| &entry.sample.outputs[..])));
            new.into_iter().zip(found).for_each(|(entry, found)| entry.coordinates = Some(found));
        }
    }

    fn absorb_jacobian(&mut self, jacobian: &Matrix) {
        let Some(basis) = &mut self.basis else { return self.jacobian.clone_from(jacobian) };
        let columns = basis.absorb(&Vec::from_iter(jacobian.as_slice().chunks(self.length)));
        let entry = |i, j: usize| columns[j].get(i).copied().unwrap_or(0.0);
        self.jacobian = Matrix::from_fn(basis.dimension(), columns.len(), entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::{inner, tests::random};

    #[test]
    fn rotation_keeps_every_product_through_many_new_bases() {
        let (jacobian, outputs, sizes) =
            (random(200, 2, 0), random(200, 60, 1), Vector::repeat(2, 3.0));
        let mut archives = [false, true].map(|is_rotated| Archive::new(&jacobian, 8, is_rotated));
        for (k, column) in outputs.column_iter().enumerate() {
            let x = Vector::repeat(2, k as f64);
            let [plain, rotated] = archives.each_mut().map(|archive| {
                archive.add(&x, || Sample::new(x.clone(), 0.0, Some(column.as_slice().into())));
                archive.around(&x, &sizes, 5)
            });
            assert!(rotated.centre.len() <= 16 && rotated.offsets.ncols() == k.min(5));
            let products = |n: &Neighbourhood| inner(&n.prior, &n.changes).norm() + n.centre.norm();
            assert!((products(&plain) - products(&rotated)).abs() < 1e-10);
        }
    }
}
