//! Dense BFGS in factored form, H⁻¹ = LLᵀ. Every operation of a usual step is O(n²).

use super::direction::Direction;
use crate::{Matrix, Vector, linalg::Spectrum, space::Offset};

/// Parts of a step this much below the rest are round-off.
const NEGLIGIBLE: f64 = 1e-11;
/// BFGS mends too little curvature sooner than too much, so the first scaling errs by this factor.
const FIRST_SURPLUS: f64 = 2.5;
/// How far one step or one measurement may lower a curvature.
pub const MAX_GROWTH: f64 = 20.0;

/// What a BFGS update does to the directions that its step did not explore, after Oren and Luenberger.
#[derive(Clone, Copy, PartialEq)]
pub enum SelfScaling {
    /// Their curvature is a blind guess: take it from the step.
    First,
    /// Lower their curvature if the step met less than expected.
    Later,
}

#[derive(Clone)]
pub struct Factor {
    /// L.
    columns: Matrix,
    /// The dual W = L⁻ᵀ, kept beside L so that no step has to solve with it. WWᵀ = H.
    duals: Matrix,
}

impl Factor {
    pub fn diagonal(scale: &Vector) -> Self {
        Self {
            columns: Matrix::from_diagonal(scale),
            duals: Matrix::from_diagonal(&scale.map(f64::recip)),
        }
    }

    /// That of a Hessian which is given in units of these `sizes`, once it is made positive.
    pub fn of(hessian: Matrix, sizes: &Vector) -> Option<Self> {
        let mut spectrum = Spectrum::of(hessian).filter(|found| found.curvatures.amax() > 0.0)?;
        spectrum.safeguard(sizes, |_| 0.0);
        let mut factor = Self::diagonal(sizes);
        factor.rescale_block(&Vec::from_iter(0..sizes.len()), &spectrum);
        Some(factor)
    }

    pub fn columns(&self) -> &Matrix {
        &self.columns
    }

    pub fn duals(&self) -> &Matrix {
        &self.duals
    }

    /// The diagonal of H.
    pub fn axis_curvatures(&self) -> Vector {
        let mut curvatures = Vector::zeros(self.duals.nrows());
        for dual in self.duals.column_iter() {
            for (curvature, w) in curvatures.as_mut_slice().iter_mut().zip(dual.as_slice()) {
                *curvature += w * w;
            }
        }
        curvatures
    }

    /// Column `c`.
    pub fn offset(&self, c: usize) -> Offset {
        Offset::Dense(self.columns.column(c).into_owned())
    }

    /// The columns, turned so that each variable near a bound is changed by one of them alone.
    pub fn directions(
        &mut self,
        margins: &Vector,
        reach: impl Fn(&Offset) -> f64,
    ) -> Vec<Direction> {
        let n = margins.len();
        let mut owners = vec![None; n];
        let mut is_near = vec![false; n];
        // Rotating columns changes their reach, which can bring a further variable near its bound.
        loop {
            let units: Vec<Option<Offset>> =
                (0..n).map(|c| owners[c].is_none().then(|| self.offset(c))).collect();
            let mut newly_near = Vec::new();
            for unit in
                units.iter().flatten().filter(|_| margins.iter().any(|margin| margin.is_finite()))
            {
                let reach = reach(unit);
                for (i, part) in unit.components() {
                    if reach * part.abs() > margins[i] && !std::mem::replace(&mut is_near[i], true)
                    {
                        newly_near.push(i);
                    }
                }
            }
            if newly_near.is_empty() {
                let curvatures = owners.iter().any(Option::is_some).then(|| self.axis_curvatures());
                let axis = |i: usize| {
                    Offset::Axis(i, curvatures.as_ref().map_or(1.0, |c| c[i].sqrt().recip()))
                };
                let pairs = units.into_iter().zip(owners);
                return pairs
                    .filter_map(|(unit, own_variable)| {
                        Some(Direction { unit: unit.or(own_variable.map(axis))?, own_variable })
                    })
                    .collect();
            }
            // Variables set apart in earlier steps come first: they need no rotation.
            newly_near.sort_by_cached_key(|&i| {
                self.columns.row(i).iter().filter(|&&part| part != 0.0).count()
            });
            for i in newly_near {
                self.set_apart(i, &mut owners);
            }
        }
    }

    /// A Householder reflection of the columns without an owner, after which only one of them changes variable `i`.
    fn set_apart(&mut self, i: usize, owners: &mut [Option<usize>]) {
        let involved: Vec<usize> = (0..owners.len())
            .filter(|&c| owners[c].is_none() && self.columns[(i, c)] != 0.0)
            .collect();
        let Some(&owner) = involved.last() else { return };
        owners[owner] = Some(i);
        if involved.len() == 1 {
            return;
        }
        let mut normal =
            Vector::from_iterator(involved.len(), involved.iter().map(|&c| self.columns[(i, c)]));
        normal /= normal.amax();
        let last = involved.len() - 1;
        normal[last] += normal.norm().copysign(normal[last]);
        normal.normalize_mut();
        self.stretch(&involved, &normal, -1.0);
        for &c in &involved[..last] {
            self.columns[(i, c)] = 0.0;
        }
    }

    /// Lowers the curvature along `direction` by `factor`², and keeps it in the conjugate directions.
    pub fn lengthen(&mut self, direction: &Vector, factor: f64) {
        if let Some(along) = self.duals.tr_mul(direction).try_normalize(0.0) {
            self.stretch(&Vec::from_iter(0..along.len()), &along, factor);
        }
    }

    /// Multiplies the combination `along` of `columns` by `factor`, and leaves those across it alone.
    fn stretch(&mut self, columns: &[usize], along: &Vector, factor: f64) {
        for (matrix, factor) in [(&mut self.columns, factor), (&mut self.duals, factor.recip())] {
            let mut combined = Vector::zeros(matrix.nrows());
            for (&c, &weight) in columns.iter().zip(along) {
                combined.axpy(weight, &matrix.column(c), 1.0);
            }
            for (&c, &weight) in columns.iter().zip(along) {
                matrix.column_mut(c).axpy((factor - 1.0) * weight, &combined, 1.0);
            }
        }
    }

    /// L ← L·H^−½ in `columns`, among which the Hessian was measured as `spectrum`.
    pub fn rescale_block(&mut self, columns: &[usize], spectrum: &Spectrum) {
        for (matrix, exponent) in [(&mut self.columns, -0.5), (&mut self.duals, 0.5)] {
            let mixed = matrix.select_columns(columns) * spectrum.power(exponent);
            for (&c, column) in columns.iter().zip(mixed.column_iter()) {
                matrix.set_column(c, &column);
            }
        }
    }

    pub fn rescale_axis(&mut self, i: usize, curvature: f64) {
        self.columns.row_mut(i).unscale_mut(curvature.sqrt());
        self.duals.row_mut(i).scale_mut(curvature.sqrt());
    }

    /// H·step.
    pub fn times(&self, step: &Vector) -> Vector {
        &self.duals * self.duals.tr_mul(step)
    }

    /// BFGS in product form, after the columns have turned so that the step is the first of them.
    /// It is skipped, and false is returned, unless sᵀy is above its `error` along each column.
    pub fn bfgs_update(
        &mut self,
        step: &Vector,
        change: &Vector,
        error: f64,
        scaling: SelfScaling,
    ) -> bool {
        let mut y = self.columns.tr_mul(change);
        let (y_length, curvature) = (y.norm(), step.dot(change));
        let Some((first, length)) = self.face(step, Some(&mut y)) else { return false };
        if !(curvature > (1e-8 * y_length).max(error) * length.abs() && curvature.is_finite()) {
            return false;
        }
        // How much too small H⁻¹ is: by sᵀHs / sᵀy, or by the more cautious sᵀy / yᵀH⁻¹y.
        let growth = match scaling {
            SelfScaling::First => FIRST_SURPLUS * length * length / curvature,
            SelfScaling::Later => (curvature / (y_length * y_length)).clamp(1.0, MAX_GROWTH),
        };
        let factor = growth.sqrt();
        for c in 0..step.len() {
            self.columns.column_mut(c).axpy(-factor * y[c] / curvature, step, factor);
            self.duals.column_mut(c).scale_mut(factor.recip());
        }
        self.columns.set_column(first, &(step / curvature.sqrt()));
        self.duals.set_column(first, &(change / curvature.sqrt()));
        true
    }

    /// Givens rotations that make `step` a multiple of one column, and keep the order of earlier
    /// steps behind it. Gives that column and the multiple. `slopes` along the columns turn with them.
    pub fn face(&mut self, step: &Vector, mut slopes: Option<&mut Vector>) -> Option<(usize, f64)> {
        let mut t = self.duals.tr_mul(step);
        let negligible = NEGLIGIBLE * t.norm();
        let involved: Vec<usize> = (0..t.len()).filter(|&c| t[c].abs() > negligible).collect();
        for pair in involved.windows(2).rev() {
            let (a, b) = (pair[0], pair[1]);
            let length = t[a].hypot(t[b]);
            let (cos, sin) = (t[a] / length, t[b] / length);
            let turn = |p: f64, q: f64| (cos * p + sin * q, cos * q - sin * p);
            t[a] = length;
            if let Some(slopes) = &mut slopes {
                (slopes[a], slopes[b]) = turn(slopes[a], slopes[b]);
            }
            for matrix in [&mut self.columns, &mut self.duals] {
                let (mut first, mut second) = matrix.columns_range_pair_mut(a, b);
                for (p, q) in first.as_mut_slice().iter_mut().zip(second.as_mut_slice()) {
                    (*p, *q) = turn(*p, *q);
                }
            }
        }
        involved.first().map(|&c| (c, t[c]))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    const N: usize = 5;

    /// A positive definite Hessian, and a source of steps.
    fn quadratic() -> (Matrix, impl FnMut() -> Vector) {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let root = Matrix::from_fn(N, N, |_, _| rng.random_range(-1.0..1.0));
        let step = move || Vector::from_fn(N, |_, _| rng.random_range(-1.0..1.0));
        (&root * root.transpose() + Matrix::identity(N, N), step)
    }

    fn start() -> Factor {
        Factor::diagonal(&Vector::from_fn(N, |i, _| 0.5 + i as f64))
    }

    fn matrix(factor: &Factor) -> Matrix {
        &factor.duals * factor.duals.transpose()
    }

    #[track_caller]
    fn assert_dual(factor: &Factor) {
        assert!((factor.columns.tr_mul(&factor.duals) - Matrix::identity(N, N)).amax() < 1e-12);
    }

    #[test]
    fn each_update_meets_the_secant_equation() {
        let ((hessian, mut step), mut factor) = (quadratic(), start());
        for scaling in [SelfScaling::First].into_iter().chain([SelfScaling::Later; 20]) {
            let s = step();
            let y = &hessian * &s;
            assert!(factor.bfgs_update(&s, &y, 0.0, scaling));
            assert!((factor.times(&s) - y).amax() < 1e-12);
            assert_dual(&factor);
        }
    }

    #[test]
    fn without_self_scaling_the_update_is_the_textbook_one() {
        let ((hessian, mut step), mut factor) = (quadratic(), start());
        // More curvature than the model has leaves self-scaling at 1.
        let (old, s) = (matrix(&factor), step());
        let (y, old_y) = (100.0 * hessian * &s, &old * &s);
        factor.bfgs_update(&s, &y, 0.0, SelfScaling::Later);
        let textbook =
            old + &y * y.transpose() / s.dot(&y) - &old_y * old_y.transpose() / s.dot(&old_y);
        assert!((matrix(&factor) - textbook).amax() < 1e-10);
    }

    #[test]
    fn curvature_that_is_negative_or_within_its_error_is_skipped() {
        let ((_, mut step), mut factor) = (quadratic(), start());
        let s = step();
        assert!(!factor.bfgs_update(&s, &-&s, 0.0, SelfScaling::Later));
        assert!(!factor.bfgs_update(&s, &s, 1e3, SelfScaling::Later));
        assert!((matrix(&factor) - matrix(&start())).amax() < 1e-12);
    }

    #[test]
    fn a_whole_measured_block_gives_the_true_hessian() {
        let ((hessian, _), mut factor) = (quadratic(), start());
        let measured = factor.columns.transpose() * &hessian * &factor.columns;
        factor.rescale_block(&Vec::from_iter(0..N), &Spectrum::of(measured).unwrap());
        assert!((matrix(&factor) - hessian).amax() < 1e-10);
        assert_dual(&factor);
    }

    #[test]
    fn turning_the_columns_away_from_a_bound_keeps_the_hessian() {
        let ((hessian, mut step), mut factor) = (quadratic(), start());
        let s = step();
        factor.bfgs_update(&s, &(hessian * &s), 0.0, SelfScaling::First);
        let before = matrix(&factor);
        let margins = Vector::from_fn(N, |i, _| if i == 2 { 0.0 } else { f64::INFINITY });
        let directions = factor.directions(&margins, |_| 1.0);
        let changes_it =
            |d: &&Direction| d.unit.components().any(|(i, part)| i == 2 && part != 0.0);
        assert_eq!(directions.iter().filter(changes_it).count(), 1);
        assert!((matrix(&factor) - before).amax() < 1e-12);
        assert_dual(&factor);
    }
}
