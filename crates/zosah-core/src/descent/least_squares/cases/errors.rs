//! What the last Jacobian of a fit by cases says of its errors.

use super::{evidence::Tangents, models::Models};
use crate::{
    Matrix, Uncertainty, check::by_case::Soundings, linalg::dense, model::residual_variance,
    search::Oracle,
};

/// In the search space's own units.
pub fn dense_jacobian(planes: &Models) -> Matrix {
    let mut whole = Matrix::zeros(planes.centre.outputs.len(), planes.sizes.len());
    for (first, variables, block) in planes.blocks(&(&planes.sizes * 0.0)) {
        for (&i, column) in variables.iter().zip(block.column_iter()) {
            whole.column_mut(i).rows_mut(first, column.len()).copy_from(&column);
        }
    }
    dense::scaled(&whole, &planes.sizes.map(f64::recip))
}

/// The standard errors, without any table that has an entry for each pair of variables.
pub fn errors_alone(oracle: &Oracle, evidence: &Tangents) -> Option<Uncertainty> {
    let (Tangents { planes, soundings: Soundings { gains, .. }, .. }, space) =
        (evidence, &oracle.space);
    let (fitting, terms, zero) = (&planes.fitting, &planes.centre.outputs, &planes.sizes * 0.0);
    let is_held = |i: usize| space.margin(i, planes.centre.x[i]) <= 0.0;
    // So little damping only keeps a singular direction from spoiling the others.
    let damping = space.map(|i| if is_held(i) { f64::INFINITY } else { 1e-8 * gains.unit });
    let variances = planes.normal_at(&zero, 1.0).hessian.root(&damping)?.variances();
    let rank = (0..zero.len()).filter(|&i| !is_held(i)).count();
    let degrees_of_freedom = terms.len().saturating_sub(rank);
    let scatter = match (fitting.estimates_noise(), fitting.absolute_errors) {
        (false, true) => Some(1.0),
        _ if degrees_of_freedom == 0 => None,
        (true, _) => Some(terms.len() as f64 / degrees_of_freedom as f64),
        (false, false) => Some(residual_variance(fitting, terms, rank)),
    };
    let (point, index) = (space.point(&planes.centre.x), |i: usize| space.axis(i).index);
    let units = space.units(&point).component_mul(&planes.sizes);
    let (mut standard_errors, mut logarithmic) =
        (vec![None; point.dimension()], vec![false; point.dimension()]);
    let is_free = |i: usize| variances[i] * damping[i] > 0.01;
    for i in 0..zero.len() {
        logarithmic[index(i)] = space.axis(i).logarithmic;
        let scatter = scatter.filter(|_| !is_held(i) && !is_free(i));
        standard_errors[index(i)] =
            scatter.map(|scatter| (scatter * variances[i]).sqrt() * units[i]);
    }
    Some(Uncertainty {
        rank,
        degrees_of_freedom,
        absolute_errors: fitting.absolute_errors,
        standard_errors,
        undetermined: (0..zero.len()).filter(|&i| is_free(i)).map(|i| vec![index(i)]).collect(),
        on_bound: (0..zero.len()).filter(|&i| is_held(i)).map(index).collect(),
        logarithmic,
        is_nonlinear: evidence.soundings.is_loose,
        ..Uncertainty::default()
    })
}
