//! The metric as a full matrix. Every operation of a usual step is O(n²).

use super::{Direction, Unexplored, mix_columns};
use crate::{Matrix, Vector, shift::Shift, spectrum::Spectrum};

/// Parts of a step this much below the rest are round-off.
const NEGLIGIBLE: f64 = 1e-11;
const MAX_SELF_SCALE: f64 = 10.0;
const SCALE_UP: f64 = 1.2;
const SCALE_DOWN: f64 = 0.0;
const SCALE_MIX: f64 = 0.5;
const RESIZE_MIX: f64 = 0.7;
const RESIZE_FACTOR: f64 = 2.0;
const SCALE_OLD: f64 = 1.0;
const SR_FLOOR: f64 = 1.0;
const SR_CEIL: f64 = 1.0;
const SR_UP: f64 = 0.0;

#[derive(Clone)]
pub struct Dense {
    /// L.
    columns: Matrix,
    /// W = L⁻ᵀ, kept beside L so that no step has to solve with it. WWᵀ ≈ H.
    duals: Matrix,
    explored: usize,
}

impl Dense {
    pub fn diagonal(scale: &Vector) -> Self {
        Self { columns: Matrix::from_diagonal(scale), duals: Matrix::from_diagonal(&scale.map(f64::recip)), explored: 0 }
    }

    pub fn columns(&self) -> &Matrix {
        &self.columns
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

    pub fn directions(&mut self, margins: &Vector, reach: impl Fn(&Shift) -> f64) -> Vec<Direction> {
        let n = margins.len();
        let mut owners = vec![None; n];
        let mut is_near = vec![false; n];
        // Rotating columns changes their reach, which can bring a further variable near its bound.
        loop {
            let units: Vec<Option<Shift>> = (0..n).map(|c| owners[c].is_none().then(|| self.shift(c))).collect();
            let mut newly_near = Vec::new();
            for unit in units.iter().flatten().filter(|_| margins.iter().any(|margin| margin.is_finite())) {
                let reach = reach(unit);
                for (i, part) in unit.components() {
                    if reach * part.abs() > margins[i] && !std::mem::replace(&mut is_near[i], true) {
                        newly_near.push(i);
                    }
                }
            }
            if newly_near.is_empty() {
                let curvatures = owners.iter().any(Option::is_some).then(|| self.axis_curvatures());
                let axis = |i: usize| Shift::Axis(i, curvatures.as_ref().map_or(1.0, |c| c[i].sqrt().recip()));
                let pairs = units.into_iter().zip(owners);
                return pairs
                    .filter_map(|(unit, own_variable)| Some(Direction { unit: unit.or(own_variable.map(axis))?, own_variable }))
                    .collect();
            }
            // Variables set apart in earlier steps come first: they need no rotation.
            newly_near.sort_by_cached_key(|&i| self.columns.row(i).iter().filter(|&&part| part != 0.0).count());
            for i in newly_near {
                self.set_apart(i, &mut owners);
            }
        }
    }

    /// Reflects the columns without an owner so that only one of them changes variable `i`.
    fn set_apart(&mut self, i: usize, owners: &mut [Option<usize>]) {
        let involved: Vec<usize> = (0..owners.len()).filter(|&c| owners[c].is_none() && self.columns[(i, c)] != 0.0).collect();
        let Some(&owner) = involved.last() else { return };
        owners[owner] = Some(i);
        if involved.len() == 1 {
            return;
        }
        let mut normal = Vector::from_iterator(involved.len(), involved.iter().map(|&c| self.columns[(i, c)]));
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

    /// Right in every variable that has no direction of its own.
    pub fn gradient(&self, directions: &[&Direction], slopes: &Vector) -> Vector {
        let shared = Vector::from_fn(slopes.len(), |c, _| if directions[c].own_variable.is_none() { slopes[c] } else { 0.0 });
        &self.duals * shared
    }

    pub fn absorb(&mut self, columns: &[usize], spectrum: &Spectrum) {
        mix_columns(&mut self.columns, columns, &spectrum.power(-0.5));
        mix_columns(&mut self.duals, columns, &spectrum.power(0.5));
    }

    pub fn absorb_axis(&mut self, i: usize, curvature: f64) {
        self.columns.row_mut(i).unscale_mut(curvature.sqrt());
        self.duals.row_mut(i).scale_mut(curvature.sqrt());
    }

    pub fn gradient_change(&self, step: &Vector) -> Vector {
        &self.duals * self.duals.tr_mul(step)
    }

    /// BFGS in product form. The columns turn so that the newest step is the first of them.
    pub fn learn(&mut self, step: &Vector, change: &Vector, error: f64, unexplored: Unexplored) -> bool {
        let mut t = self.duals.tr_mul(step);
        let mut y = self.columns.tr_mul(change);
        let (length, y_length, curvature) = (t.norm(), y.norm(), step.dot(change));
        if !(curvature > (1e-8 * y_length).max(error) * length && curvature.is_finite()) {
            return false;
        }
        let Some(first) = self.turn_towards(&mut t, &mut y, NEGLIGIBLE * length) else { return false };

        let b = curvature / (length * length);
        let h = y_length * y_length / curvature;
        self.explored += 1;
        let n = step.len();
        let others: Vec<usize> = (0..n).filter(|&c| c != first).collect();
        let ratio = 1.0 / (h.powf(1.0 - SCALE_MIX) * b.powf(SCALE_MIX));
        let growth = match unexplored {
            Unexplored::Resize => RESIZE_FACTOR / (h.powf(1.0 - RESIZE_MIX) * b.powf(RESIZE_MIX)),
            Unexplored::Adjust if ratio > 1.0 => ratio.min(MAX_SELF_SCALE).powf(SCALE_UP),
            Unexplored::Adjust => ratio.max(1.0 / MAX_SELF_SCALE),
            Unexplored::Keep => 1.0,
        };
        for &c in &others {
            let mut growth = growth;
            if unexplored == Unexplored::Adjust {
                let old = c < self.explored;
                if growth < 1.0 {
                    growth = if old { 1.0 } else { growth.powf(SCALE_DOWN) };
                } else if old {
                    growth = growth.powf(SCALE_OLD);
                }
            }
            let factor = growth.sqrt();
            self.columns.column_mut(c).axpy(-factor * y[c] / curvature, step, factor);
            self.duals.column_mut(c).unscale_mut(factor);
            y[c] *= factor;
        }
        self.columns.set_column(first, &(step / curvature.sqrt()));
        self.duals.set_column(first, &(change / curvature.sqrt()));
        if (SR_FLOOR < 1.0 || SR_CEIL > 1.0) && unexplored != Unexplored::Resize && n > 1 {
            let rest = Vector::from_iterator(n - 1, others.iter().map(|&c| y[c]));
            let r2 = rest.norm_squared() / (length * length);
            let bb = b * growth.max(1.0);
            let schur = if bb < 1.0 { (1.0 + r2 / b / (bb - 1.0)).max(SR_FLOOR) } else if SR_UP > 0.0 { (1.0 + r2 / b / (bb - 1.0)).min(SR_CEIL) } else { 1.0 };
            if r2 > 0.0 && schur.is_finite() {
                self.stretch(&others, &rest.normalize(), schur.sqrt().recip());
            }
        }
        true
    }

    /// Givens rotations that leave `t` in one column, which is returned. `y` turns with them.
    fn turn_towards(&mut self, t: &mut Vector, y: &mut Vector, negligible: f64) -> Option<usize> {
        let involved: Vec<usize> = (0..t.len()).filter(|&c| t[c].abs() > negligible).collect();
        for pair in involved.windows(2).rev() {
            let (a, b) = (pair[0], pair[1]);
            let length = t[a].hypot(t[b]);
            let (cos, sin) = (t[a] / length, t[b] / length);
            let turn = |p: f64, q: f64| (cos * p + sin * q, cos * q - sin * p);
            (t[a], t[b]) = (length, 0.0);
            (y[a], y[b]) = turn(y[a], y[b]);
            for matrix in [&mut self.columns, &mut self.duals] {
                let (mut first, mut second) = matrix.columns_range_pair_mut(a, b);
                for (p, q) in first.as_mut_slice().iter_mut().zip(second.as_mut_slice()) {
                    (*p, *q) = turn(*p, *q);
                }
            }
        }
        involved.first().copied()
    }
}
