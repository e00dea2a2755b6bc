//! The prior's modes: coordinates z in which it is standard normal, the longest waves first.
//!
//! Each variable is u = (x − centre) / sigma, and u = Bz. An independent variable is its own mode. Those
//! of a field are found as they are needed, in blocks, and never from a dense matrix.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;

use super::Space;
use crate::{
    Field, Fitting, Matrix, Point, Prior, Vector,
    linalg::{Power, dense},
};

/// The passes of subspace iteration before a block of modes is taken, and the least size of a block.
const PASSES: usize = 2;
const LEAST_BLOCK: usize = 32;

/// The coordinates are the independent variables, and then the modes of fields in the order in which they came into use.
#[derive(Clone)]
pub struct Modes {
    /// For each free variable, its prior and the bounds of its u.
    priors: Arc<[Prior]>,
    pub bounds: Arc<[[f64; 2]]>,
    independent: Arc<[usize]>,
    fields: Vec<FieldModes>,
    dimension: usize,
}

#[derive(Clone)]
struct FieldModes {
    field: Field,
    axes: Arc<[usize]>,
    /// A row for each mode that has been found.
    blocks: Vec<Arc<Matrix>>,
    /// The share of the field's variance that each has, and the coordinate of each that is in use.
    shares: Vec<f64>,
    places: Vec<usize>,
    is_exhausted: bool,
}

impl Modes {
    /// None of a field's modes is in use yet. A free variable without a prior in the `fitting` takes
    /// its `stand_in`. `None` if it has neither.
    pub fn new(
        space: &Space,
        fitting: &Fitting,
        stand_in: impl Fn(usize) -> Option<Prior>,
    ) -> Option<Self> {
        let (n, axes) = (space.dimension(), space.axes_by_index());
        let mut priors = vec![None; n];
        for &(index, prior) in &fitting.priors {
            axes[index].into_iter().for_each(|i| priors[i] = Some(prior));
        }
        let priors: Arc<[Prior]> =
            (0..n).map(|i| priors[i].or_else(|| stand_in(i))).collect::<Option<_>>()?;
        let bounds = |i: usize| {
            let variable = &space.axis(i).variable;
            // A bound below zero is none for a logarithm.
            [variable.lower, variable.upper].map(|x| priors[i].residual(x).max(f64::NEG_INFINITY))
        };
        let mut is_independent = vec![true; n];
        let field = |field: &Field| {
            let axes: Arc<[usize]> =
                field.variables().iter().map(|&index| axes[index]).collect::<Option<_>>()?;
            axes.iter().for_each(|&i| is_independent[i] = false);
            let (blocks, shares, places, is_exhausted) = Default::default();
            Some(FieldModes { field: field.clone(), axes, blocks, shares, places, is_exhausted })
        };
        let fields = fitting.fields.iter().map(field).collect::<Option<_>>()?;
        let independent: Arc<[usize]> = (0..n).filter(|&i| is_independent[i]).collect();
        let (bounds, dimension) = ((0..n).map(bounds).collect(), independent.len());
        Some(Self { priors, bounds, independent, fields, dimension })
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// How many of the coordinates are independent variables.
    pub fn independent(&self) -> usize {
        self.independent.len()
    }

    /// For each field, the coordinates of its modes in use, and their shares of its variance.
    pub fn in_use(&self) -> impl Iterator<Item = (&[usize], &[f64])> {
        self.fields.iter().map(|one| (&one.places[..], &one.shares[..one.places.len()]))
    }

    /// For each field, about the sum of the shares to this `power` over its modes that are not in use.
    pub fn beyond(&self, power: f64) -> impl Iterator<Item = f64> {
        self.fields.iter().map(move |one| {
            let spare = one.shares[one.places.len()..].iter().map(|share| share.powf(power));
            let rest = (1.0 - one.shares.iter().sum::<f64>()).max(0.0);
            let (count, last) = (one.shares.len(), one.shares.last().copied().unwrap_or(1.0));
            // Shares that fall as k⁻ᵃ leave a rest of last·count / (a − 1).
            let tail = last.powf(power - 1.0) * rest
                / (power + (power - 1.0) * rest / (last * count as f64));
            spare.sum::<f64>() + if one.is_exhausted { 0.0 } else { tail }
        })
    }

    /// Makes the way from the prior's centre to `u` the first mode of each field in which they differ.
    pub fn begin_with(&mut self, u: &Matrix) {
        for one in &mut self.fields {
            let own = u.select_columns(one.axes.iter());
            let length = one.field.root().apply(Power::Inverse, own.clone()).norm();
            if length > 1e-6 {
                one.add(own / length);
                one.places.push(self.dimension);
                self.dimension += 1;
            }
        }
    }

    /// Brings up to `count` more modes into use: each field's first, and then those of the greatest `worth`, by their field's place and their share.
    pub fn extend(
        &mut self,
        count: usize,
        worth: impl Fn(usize, f64) -> f64,
        rng: &mut ChaCha8Rng,
    ) {
        let block = (count / self.fields.len().max(1)).max(LEAST_BLOCK);
        for _ in 0..count {
            for one in &mut self.fields {
                if one.places.len() == one.shares.len() && !one.is_exhausted {
                    one.find(block, rng);
                }
            }
            let next = self.fields.iter_mut().enumerate().filter_map(|(k, one)| {
                let share = *one.shares.get(one.places.len())?;
                Some((if one.places.is_empty() { f64::INFINITY } else { worth(k, share) }, one))
            });
            let Some((_, one)) = next.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            one.places.push(self.dimension);
            self.dimension += 1;
        }
    }

    /// A row of u for each column of `z`.
    pub fn expand(&self, z: &Matrix) -> Matrix {
        let mut u = Matrix::zeros(z.ncols(), self.priors.len());
        self.independent
            .iter()
            .enumerate()
            .for_each(|(k, &i)| u.column_mut(i).tr_copy_from(&z.row(k)));
        for one in &self.fields {
            let mut own = Matrix::zeros(z.ncols(), one.axes.len());
            for (places, block) in one.used_blocks() {
                own.gemm(
                    1.0,
                    &z.select_rows(places).transpose(),
                    &block.rows(0, places.len()),
                    1.0,
                );
            }
            one.put(&own, &mut u);
        }
        u
    }

    /// Bᵀ times each of the `rows`, as columns. For slopes by u, those are the slopes by z.
    pub fn contract(&self, rows: &Matrix) -> Matrix {
        let mut z = Matrix::zeros(self.dimension, rows.nrows());
        self.independent
            .iter()
            .enumerate()
            .for_each(|(k, &i)| z.row_mut(k).tr_copy_from(&rows.column(i)));
        for one in &self.fields {
            let own = rows.select_columns(one.axes.iter());
            for (places, block) in one.used_blocks() {
                let parts = dense::outer(block, &own);
                places.iter().enumerate().for_each(|(k, &place)| z.set_row(place, &parts.row(k)));
            }
        }
        z
    }

    /// The coordinates of each row of `u`, as columns. What lies outside the modes in use is lost.
    pub fn locate(&self, u: &Matrix) -> Matrix {
        self.contract(
            &self.through(Power::InverseTransposed, self.through(Power::Inverse, u.clone())),
        )
    }

    /// That `power` of the root of the prior's correlation, times each of the `rows`.
    pub fn through(&self, power: Power, mut rows: Matrix) -> Matrix {
        for one in &self.fields {
            one.put(
                &one.field.root().apply(power, rows.select_columns(one.axes.iter())),
                &mut rows,
            );
        }
        rows
    }

    /// ∂uᵢ/∂z of the free variable `i`, and whether it is independent.
    pub fn normal(&self, i: usize) -> (Vector, bool) {
        if let Ok(k) = self.independent.binary_search(&i) {
            return (dense::unit_vector(self.dimension, k), true);
        }
        let mut normal = Vector::zeros(self.dimension);
        for one in &self.fields {
            let Some(cell) = one.axes.iter().position(|&axis| axis == i) else { continue };
            for (places, block) in one.used_blocks() {
                places
                    .iter()
                    .zip(&block.column(cell))
                    .for_each(|(&place, &part)| normal[place] = part);
            }
        }
        (normal, false)
    }

    /// Sets each independent coordinate that is past a bound on it.
    pub fn clip(&self, z: &mut Matrix) {
        for (k, &i) in self.independent.iter().enumerate() {
            z.row_mut(k).apply(|z| *z = z.max(self.bounds[i][0]).min(self.bounds[i][1]));
        }
    }

    /// The prior of the free variable `i`.
    pub fn prior(&self, i: usize) -> Prior {
        self.priors[i]
    }

    /// The point of each row of `u`, inside the bounds.
    pub fn points(&self, space: &Space, u: &Matrix) -> Vec<Point> {
        let point = |u: Vector| {
            space.point(&space.map(|i| match self.bounds[i] {
                [lower, _] if u[i] <= lower => space.lower[i],
                [_, upper] if u[i] >= upper => space.upper[i],
                _ => space.axis(i).inward(self.priors[i].value_at(u[i])),
            }))
        };
        u.row_iter().map(|row| point(row.transpose())).collect()
    }

    /// The u of a `point`, as a row.
    pub fn standardise(&self, space: &Space, point: &Point) -> Matrix {
        let x = point.to_vec();
        Matrix::from_fn(1, self.priors.len(), |_, i| {
            self.priors[i].residual(x[space.axis(i).index])
        })
    }
}

impl FieldModes {
    /// Each block with the coordinates of its leading rows that are in use.
    fn used_blocks(&self) -> impl Iterator<Item = (&[usize], &Matrix)> {
        let mut places = &self.places[..];
        self.blocks.iter().map_while(move |block| {
            let own = places.split_off(..block.nrows().min(places.len()))?;
            (!own.is_empty()).then_some((own, &**block))
        })
    }

    fn put(&self, own: &Matrix, all: &mut Matrix) {
        self.axes.iter().zip(own.column_iter()).for_each(|(&i, column)| all.set_column(i, &column));
    }

    fn add(&mut self, block: Matrix) {
        let n = self.axes.len();
        self.shares
            .extend(dense::row_norms(&block).iter().map(|length| length * length / n as f64));
        self.is_exhausted = self.shares.len() >= n;
        self.blocks.push(Arc::new(block));
    }

    /// About `count` leading modes of what the earlier ones leave of the correlation: R = C − BBᵀ.
    ///
    /// For any V, the columns of RV(VᵀRV)^(−½) are orthonormal in z, and orthogonal to the earlier modes
    /// (Nyström). So a few passes towards the eigenvectors are enough.
    fn find(&mut self, count: usize, rng: &mut ChaCha8Rng) {
        let remainder = |rows: &Matrix| {
            let mut image = self.field.root().correlate(rows.clone());
            for block in &self.blocks {
                image.gemm(-1.0, &dense::outer(rows, block), &**block, 1.0);
            }
            image
        };
        let n = self.axes.len();
        let mut block = || {
            let mut tests = dense::normal(count.min(n - self.shares.len()), n, rng);
            for _ in 0..PASSES {
                let image = remainder(&tests);
                tests = dense::principal_rows(&image, &image)?.1;
            }
            let modes = dense::principal_rows(&remainder(&tests), &tests)?.1;
            let (variances, directions) = dense::principal_rows(&modes, &modes)?;
            Some(dense::scaled_rows(directions, &variances.map(f64::sqrt)))
        };
        match block() {
            Some(block) => self.add(block),
            None => self.is_exhausted = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::{Goal, Kernel, Variable};

    #[test]
    fn modes_are_orthonormal_in_the_prior_and_nearly_its_eigenvectors() {
        let (n, prior) = (200, Prior::Normal { mean: 0.0, sigma: 2.0 });
        let places = Vec::from_iter((0..n).map(|i| i as f64));
        for kernel in Kernel::ALL {
            let field = Field::kernel((1..=n).collect(), &places, &[20.0], kernel).unwrap();
            let priors = (0..=n).map(|i| (i, prior)).collect();
            let fitting = Fitting { priors, fields: vec![field.clone()], ..Fitting::default() };
            let space = Space::new(&vec![Variable::new(0.0); n + 1], &Goal::default()).unwrap();
            let mut modes = Modes::new(&space, &fitting, |_| None).unwrap();
            let mut rng = ChaCha8Rng::seed_from_u64(0);
            (0..3).for_each(|_| modes.extend(25, |_, share| share, &mut rng));
            let unit = Matrix::identity(76, 76);
            assert!((modes.locate(&modes.expand(&unit)) - unit).amax() < 1e-7);
            let exact = dense::eigen(field.root().correlate(Matrix::identity(n, n))).unwrap().0;
            let found: f64 = modes.in_use().flat_map(|(_, shares)| shares).sum();
            assert!((exact.rows(n - 75, 75).sum() / n as f64 - found).abs() < 2e-3);
        }
    }
}
