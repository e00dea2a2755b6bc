//! The errors of a fit's parameters, from its Jacobian.

use crate::{
    Fitting, Matrix, Uncertainty, Vector,
    differences::{Jacobian, REAL_CHANGE, WEAK},
    linalg::dense,
    model::{Weights, residual_variance},
    space::Space,
};

/// Undetermined variables that correlate this strongly are fixed only in combination.
const LINKED: f64 = 0.2;
/// A variable that correlates this strongly with an undetermined one is fixed only with it.
const DRAGGED: f64 = 0.99;

/// What is known at `x`, where the variables have these `sizes`.
pub fn uncertainty(
    space: &Space,
    x: &Vector,
    sizes: &Vector,
    mut jacobian: Jacobian,
    fitting: &Fitting,
    residuals: &[f64],
) -> Option<Uncertainty> {
    let on_bound = jacobian.held().map(|i| space.axis(i).index).collect();
    jacobian.release(&loosely_held(space, x, sizes, &jacobian, fitting, residuals))?;
    let whitened = jacobian.whitened();
    let (rank, inverse) = (whitened.ncols(), &whitened * whitened.transpose());
    let degrees_of_freedom = residuals.len().saturating_sub(rank);
    let variance = match (fitting.absolute_errors, degrees_of_freedom) {
        (true, _) => Some(1.0),
        (false, 0) => None,
        (false, _) => Some(residual_variance(fitting, residuals, rank)),
    };

    // The null directions, over the noise. Noise
    // alone gives such a direction a part of √(inverseᵢᵢ) along each variable.
    let null = jacobian.frame.columns(0, jacobian.nullity()) / jacobian.noise_length();
    let is_singular =
        |i: usize| null.row(i).abs().fold(0.0, f64::max) > REAL_CHANGE * inverse[(i, i)].sqrt();
    let is_known: Vec<bool> =
        (0..x.len()).map(|i| jacobian.free.contains(&i) && !is_singular(i)).collect();
    let spread = |i: usize| (variance.unwrap_or(0.0) * inverse[(i, i)]).sqrt() / sizes[i];
    let is_idle = |i: usize| {
        jacobian.response(i) * sizes[i]
            <= variance.unwrap_or(0.0).sqrt().max(jacobian.noise_length())
    };
    // Nearly all of such a variable's error comes from one that is beyond any linear estimate.
    let is_dragged = |i: usize| {
        let drags = |&j: &usize| spread(j) > 1.0 && correlation(&inverse, i, j).abs() > DRAGGED;
        spread(i) > WEAK && jacobian.free.iter().any(drags)
    };
    let is_loose = |&i: &usize| !is_known[i] || spread(i) > 1.0 || is_dragged(i);
    let loose: Vec<usize> = jacobian.free.iter().copied().filter(is_loose).collect();
    // The projector on the null space is block-diagonal, with a block for each group.
    let responses = space.map(|i| jacobian.response(i).max(jacobian.noise_length() / sizes[i]));
    let basis = dense::orthonormalise(Matrix::from_diagonal(&responses) * &null).0;
    let projector = &basis * basis.transpose();
    let groups = groups(&loose, |i, j| match (is_known[i], is_known[j]) {
        _ if is_idle(i) || is_idle(j) => false,
        (true, true) => correlation(&inverse, i, j).abs() > LINKED,
        (false, false) => correlation(&projector, i, j).abs() > 0.1 * LINKED,
        _ => false,
    });

    let point = space.point(x).to_vec();
    let (n, index) = (point.len(), |i: usize| space.axis(i).index);
    // The derivative of each of the user's variables by its coordinate.
    let units = space.map(|i| if space.axis(i).logarithmic { point[index(i)] } else { 1.0 });
    let table = |entry: &dyn Fn(usize, usize) -> Option<f64>| {
        let mut rows = vec![vec![None; n]; n];
        let known = || (0..x.len()).filter(|&i| is_known[i]);
        for (i, j) in known().flat_map(|i| known().map(move |j| (i, j))) {
            rows[index(i)][index(j)] = entry(i.min(j), i.max(j));
        }
        rows
    };
    let covariance = table(&|i, j| Some(variance? * inverse[(i, j)] * units[i] * units[j]));
    let mut standard_errors: Vec<_> = (0..n).map(|i| covariance[i][i].map(f64::sqrt)).collect();
    loose.iter().for_each(|&i| standard_errors[index(i)] = None);
    let mut rows = vec![0.0; residuals.len() * n];
    for (i, column) in jacobian.matrix.column_iter().enumerate() {
        column.iter().enumerate().for_each(|(j, slope)| rows[j * n + index(i)] = slope / units[i]);
    }
    Some(Uncertainty {
        jacobian: rows.into(),
        rank,
        degrees_of_freedom,
        absolute_errors: fitting.absolute_errors,
        correlations: table(&|i, j| Some(if i == j { 1.0 } else { correlation(&inverse, i, j) })),
        covariance,
        standard_errors,
        undetermined: groups
            .iter()
            .map(|group| group.iter().map(|&i| index(i)).collect())
            .collect(),
        on_bound,
    })
}

/// The variables that have only drifted to a bound: leaving it by their size would cost less than
/// one standard error does. To hold them would hide that they are undetermined.
fn loosely_held(
    space: &Space,
    x: &Vector,
    sizes: &Vector,
    jacobian: &Jacobian,
    fitting: &Fitting,
    residuals: &[f64],
) -> Vec<usize> {
    let gradient = 2.0 * jacobian.matrix.tr_mul(&Weights::new(fitting, residuals, 1.0).slopes);
    let variance = if fitting.absolute_errors {
        1.0
    } else {
        residual_variance(fitting, residuals, jacobian.free.len())
    };
    let is_loose = |(i, offset, response): &(usize, Vector, f64)| {
        let stride = sizes[*i] * space.roomier_side(*i, x[*i]);
        gradient.dot(offset) * stride + (response * stride).powi(2) <= variance
    };
    jacobian.compensated().into_iter().filter(is_loose).map(|(i, ..)| i).collect()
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
    use crate::{Variable, differences::jacobian::tests::measured, linalg::dense::tests::random};

    #[test]
    fn idle_variables_stand_alone_and_combinations_in_groups() {
        // The columns are a, b, b, 0, c, c, c.
        let columns = random(20, 3, 0).insert_column(3, 0.0);
        let jacobian = measured(&columns.select_columns(&[0, 1, 1, 3, 2, 2, 2]), 1e-9);
        let space = Space::new(&vec![Variable::new(1.0); 7], &crate::Goal::default()).unwrap();
        let (x, fitting) = (space.start(), Fitting::default());
        let found = uncertainty(&space, &x, &x, jacobian, &fitting, &[0.01; 20]).unwrap();
        assert_eq!(found.undetermined, [vec![1, 2], vec![3], vec![4, 5, 6]]);
        assert_eq!((found.rank, found.degrees_of_freedom), (3, 17));
        let regular = columns.columns(0, 3);
        let variance = regular.tr_mul(&regular).try_inverse().unwrap()[(0, 0)] * 20e-4 / 17.0;
        assert!((found.standard_errors[0].unwrap() / variance.sqrt() - 1.0).abs() < 1e-6);
    }
}
