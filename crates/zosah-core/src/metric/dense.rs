//! The metric as a full matrix. Every operation of a usual step is O(n²).

use super::{Direction, Unexplored};
use crate::{Matrix, Vector, shift::Shift, spectrum::Spectrum};

/// Parts of a step this much below the rest are round-off.
const NEGLIGIBLE: f64 = 1e-11;
/// How far one step may lower the curvature of the directions that it did not explore.
const MAX_SELF_SCALE: f64 = 12.0;
/// The weight of the bolder of two estimates of that.
const STEP_WEIGHT: f64 = 0.2;
/// BFGS mends a metric that is too long sooner than one that is too short.
const FIRST_SURPLUS: f64 = 2.5;

#[derive(Clone)]
pub struct Dense {
    /// L.
    columns: Matrix,
    /// W = L⁻ᵀ, kept beside L so that no step has to solve with it. WWᵀ ≈ H.
    duals: Matrix,
}

impl Dense {
    pub fn diagonal(scale: &Vector) -> Self {
        Self {
            columns: Matrix::from_diagonal(scale),
            duals: Matrix::from_diagonal(&scale.map(f64::recip)),
        }
    }

    pub fn columns(&self) -> &Matrix {
        &self.columns
    }

    pub fn duals(&self) -> &Matrix {
        &self.duals
    }

    pub fn axis_curvatures(&self) -> Vector {
        let mut curvatures = Vector::zeros(self.duals.nrows());
        for dual in self.duals.column_iter() {
            for (curvature, w) in curvatures.as_mut_slice().iter_mut().zip(dual.as_slice()) {
                *curvature += w * w;
            }
        }
        curvatures
    }

    fn shift(&self, c: usize) -> Shift {
        Shift::Dense(self.columns.column(c).into_owned())
    }

    pub fn directions(
        &mut self,
        margins: &Vector,
        reach: impl Fn(&Shift) -> f64,
    ) -> Vec<Direction> {
        let n = margins.len();
        let mut owners = vec![None; n];
        let mut is_near = vec![false; n];
        // Rotating columns changes their reach, which can bring a further variable near its bound.
        loop {
            let units: Vec<Option<Shift>> =
                (0..n).map(|c| owners[c].is_none().then(|| self.shift(c))).collect();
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
                    Shift::Axis(i, curvatures.as_ref().map_or(1.0, |c| c[i].sqrt().recip()))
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

    /// Reflects the columns without an owner so that only one of them changes variable `i`.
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

    pub fn absorb(&mut self, columns: &[usize], spectrum: &Spectrum) {
        for (matrix, exponent) in [(&mut self.columns, -0.5), (&mut self.duals, 0.5)] {
            let mixed = matrix.select_columns(columns) * spectrum.power(exponent);
            for (&c, column) in columns.iter().zip(mixed.column_iter()) {
                matrix.set_column(c, &column);
            }
        }
    }

    pub fn absorb_axis(&mut self, i: usize, curvature: f64) {
        self.columns.row_mut(i).unscale_mut(curvature.sqrt());
        self.duals.row_mut(i).scale_mut(curvature.sqrt());
    }

    pub fn gradient_change(&self, step: &Vector) -> Vector {
        &self.duals * self.duals.tr_mul(step)
    }

    /// BFGS in product form, after the columns have turned so that the step is the first of them.
    pub fn learn(
        &mut self,
        step: &Vector,
        change: &Vector,
        error: f64,
        unexplored: Unexplored,
    ) -> bool {
        let mut y = self.columns.tr_mul(change);
        let (y_length, curvature) = (y.norm(), step.dot(change));
        let Some((first, length)) = self.face(step, Some(&mut y)) else { return false };
        if !(curvature > (1e-8 * y_length).max(error) * length.abs() && curvature.is_finite()) {
            return false;
        }
        // Two estimates of how much too short the metric is: from the change, and from the step.
        let (by_change, by_step) = (curvature / (y_length * y_length), length * length / curvature);
        let growth = match unexplored {
            Unexplored::Resize => FIRST_SURPLUS * by_step,
            Unexplored::Adjust => (by_change.powf(1.0 - STEP_WEIGHT) * by_step.powf(STEP_WEIGHT))
                .clamp(1.0, MAX_SELF_SCALE),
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
