//! What the ellipsoid of one standard error says of each variable.

use std::{f64::consts::LN_10, sync::Arc};

use super::{
    linear::{Ellipsoid, Linear},
    scatter::autocorrelation,
};
use crate::{
    Matrix, Uncertainty, Vector,
    differences::{REAL_CHANGE, WEAK},
    linalg::dense,
    space::Space,
};

/// Undetermined variables that correlate this strongly are fixed only in combination.
const LINKED: f64 = 0.2;
/// An error this many times the way over which the slopes change entirely is no limit at all.
const BENDS: f64 = 100.0;

impl Linear<'_> {
    pub fn uncertainty(&self, space: &Space) -> Option<Uncertainty> {
        let Self { fitting, terms, x, sizes, jacobian, scatter, .. } = self;
        let (inverse, (axes, endless)) =
            (&self.axes * self.axes.transpose(), self.within_bounds(space)?);
        let (held, rank) = (&axes * axes.transpose(), jacobian.rank());
        let (null, free) = (dense::row_norms(&self.null), dense::row_norms(&endless));
        let linear = |i: usize| self.deviation() * inverse[(i, i)].sqrt();

        let is_undetermined = |i: usize| {
            let (error, half) = (held[(i, i)].sqrt(), (space.upper[i] - space.lower[i]) / 2.0);
            let far = if space.axis(i).logarithmic { half.min(LN_10) } else { half };
            let is_unheld = !self.is_curved && error > BENDS * jacobian.bends[i];
            free[i] > 1e-9 * null[i]
                || error > far
                || null[i] > 0.0 && error > WEAK * sizes[i]
                || is_unheld
        };
        let loose: Vec<usize> =
            jacobian.free.iter().copied().filter(|&i| is_undetermined(i)).collect();
        // `None` if it is held, or free without end. A determined one's error counts on the others' bounds.
        let errors: Vec<Option<f64>> = (0..x.len())
            .map(|i| match loose.contains(&i) {
                true => (null[i] == 0.0).then(|| linear(i)),
                false => (inverse[(i, i)] + held[(i, i)] > 0.0).then(|| held[(i, i)].sqrt()),
            })
            .collect();

        let (point, index) = (space.point(x), |i: usize| space.axis(i).index);
        let (n, units) = (point.dimension(), space.units(&point));
        let table = |entry: &dyn Fn(usize, usize) -> Option<f64>| {
            let mut rows = vec![vec![None; n]; n];
            let known = || (0..x.len()).filter(|&i| errors[i].is_some());
            for (i, j) in known().flat_map(|i| known().map(move |j| (i, j))) {
                rows[index(i)][index(j)] = entry(i.min(j), i.max(j));
            }
            rows
        };
        let shape = if self.deviation() > 0.0 { &held } else { &inverse };
        let correlations = |i, j| if i == j { 1.0 } else { correlation(shape, i, j) };
        let covariance = table(&|i, j| {
            scatter.and(Some(correlations(i, j) * errors[i]? * units[i] * errors[j]? * units[j]))
        });
        let outward = |offsets: Matrix| {
            let mut rows = Matrix::zeros(n, offsets.ncols());
            (0..x.len()).for_each(|i| rows.set_row(index(i), &(offsets.row(i) * units[i])));
            rows
        };
        let first = fitting.priors.len();
        let mut rows = vec![0.0; (terms.len() - first) * n];
        for (i, column) in jacobian.matrix.rows_range(first..).column_iter().enumerate() {
            column
                .iter()
                .enumerate()
                .for_each(|(j, slope)| rows[j * n + index(i)] = slope / units[i]);
        }
        let mut logarithmic = vec![false; n];
        (0..x.len()).for_each(|i| logarithmic[index(i)] = space.axis(i).logarithmic);
        let weighted = Vector::from_column_slice(terms).component_mul(&jacobian.importance);
        // Two errors reach a bound, or so far that the slopes have changed by a third.
        let is_bent =
            |&i: &usize| 2.0 * linear(i) > space.margin(i, x[i]).min(WEAK * jacobian.bends[i]);
        let named = |group: Vec<usize>| group.into_iter().map(index).collect();
        Some(Uncertainty {
            jacobian: rows.into(),
            rank,
            degrees_of_freedom: terms.len().saturating_sub(rank),
            absolute_errors: fitting.absolute_errors,
            correlations: table(&|i, j| Some(correlations(i, j))),
            standard_errors: (0..n).map(|i| covariance[i][i].map(f64::sqrt)).collect(),
            covariance,
            is_nonlinear: self.is_curved
                || jacobian
                    .free
                    .iter()
                    .filter(|&&i| null[i] == 0.0)
                    .any(|i| loose.contains(i) || is_bent(i)),
            undetermined: self.groups(space, &loose, &inverse).into_iter().map(named).collect(),
            on_bound: self.on_bound.iter().copied().map(index).collect(),
            logarithmic,
            prediction_errors: Vec::new(),
            is_rough: false,
            // Residuals that are down to the noise of the simulation are no measurements' errors.
            autocorrelation: autocorrelation(&weighted.as_slice()[first..])
                .filter(|_| weighted.norm() > REAL_CHANGE * jacobian.noise_length()),
            intervals: None,
            modes: None,
            tangent: None,
            ellipsoid: Arc::new(Ellipsoid {
                scatter: *scatter,
                axes: outward(axes),
                endless: outward(endless),
                weights: jacobian.importance.clone(),
                hides_misfit: self.hides_misfit(),
            }),
        })
    }

    /// The `loose` variables, in the groups that are fixed only in combination.
    fn groups(&self, space: &Space, loose: &[usize], inverse: &Matrix) -> Vec<Vec<usize>> {
        let (Self { jacobian, sizes, null, .. }, noise) = (self, self.jacobian.noise_length());
        let is_idle = |i: usize| jacobian.response(i) * sizes[i] <= self.deviation().max(noise);
        // The projector on the null space is block-diagonal, with a block for each group.
        let responses = space.map(|i| jacobian.response(i).max(noise / sizes[i]));
        let basis = dense::orthonormalise(dense::scaled_rows(null.clone(), &responses)).0;
        let (projector, parts) = (&basis * basis.transpose(), dense::row_norms(null));
        groups(loose, |i, j| match (parts[i] > 0.0, parts[j] > 0.0) {
            _ if is_idle(i) || is_idle(j) => false,
            (false, false) => correlation(inverse, i, j).abs() > LINKED,
            (true, true) => correlation(&projector, i, j).abs() > 0.1 * LINKED,
            _ => false,
        })
    }
}

fn correlation(covariance: &Matrix, i: usize, j: usize) -> f64 {
    (covariance[(i, j)] / covariance[(i, i)].sqrt() / covariance[(j, j)].sqrt()).clamp(-1.0, 1.0)
}

/// The connected components of `members`, each in order, and ordered by their first.
fn groups(members: &[usize], are_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &i in members {
        let linked = groups.extract_if(.., |group| group.iter().any(|&j| are_linked(i, j)));
        let mut joined: Vec<usize> = linked.flatten().chain([i]).collect();
        joined.sort_unstable();
        groups.push(joined);
    }
    groups.sort();
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Fitting, Variable, differences::jacobian::tests::measured, linalg::dense::tests::random,
    };

    #[test]
    fn idle_variables_stand_alone_and_combinations_in_groups() {
        // The columns are a, b, b, 0, c, c, c.
        let columns = random(20, 3, 0).insert_column(3, 0.0);
        let jacobian = measured(&columns.select_columns(&[0, 1, 1, 3, 2, 2, 2]), 1e-9);
        let space = Space::new(&vec![Variable::new(1.0); 7], &crate::Goal::default()).unwrap();
        let (x, fitting) = (space.start(), Fitting::default());
        let found = Linear::new(&space, &x, jacobian, &fitting, &[0.01; 20]).unwrap();
        let found = found.uncertainty(&space).unwrap();
        assert_eq!(found.undetermined, [vec![1, 2], vec![3], vec![4, 5, 6]]);
        assert_eq!((found.rank, found.degrees_of_freedom), (3, 17));
        let regular = columns.columns(0, 3);
        let variance = regular.tr_mul(&regular).try_inverse().unwrap()[(0, 0)] * 20e-4 / 17.0;
        assert!((found.standard_errors[0].unwrap() / variance.sqrt() - 1.0).abs() < 1e-6);
    }
}
