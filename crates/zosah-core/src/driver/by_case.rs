//! A fit by cases, from its start to its solution.

use std::sync::Arc;

use super::outer_loop::{add_errors, attempt, minimize, solution_for};
use crate::{
    MAX_FIT_VARIABLES, MAX_JACOBIAN, Matrix, Reason, Solution, Vector,
    descent::least_squares::{
        LeastSquares,
        cases::{ByCase, Steps, Structure, dense_jacobian, errors_alone, first_points},
    },
    differences::Jacobian,
    model::Weights,
    search::Oracle,
};

pub async fn fit_by_case(oracle: &mut Oracle, mut structure: Structure) -> Solution {
    oracle.own_variables = structure.partition.own.clone();
    let Some(first) = first_points(oracle, &mut structure).await else {
        return oracle.solution(Reason::FailedStart);
    };
    let (m, n) = (first[0].outputs.len(), first[0].x.len());
    let mut descent = ByCase::new(Steps::new(&structure, &first));
    let conclusion = attempt(oracle, &mut descent, &mut None, None).await;
    oracle.own_variables.clear();
    let (mut solution, ByCase { steps, evidence, .. }) =
        (solution_for(oracle, conclusion), descent);
    if n > MAX_FIT_VARIABLES || m * n > MAX_JACOBIAN {
        let shown = evidence.filter(|_| solution.reason.is_success());
        solution.uncertainty = shown.and_then(|found| errors_alone(oracle, &found)).map(Arc::new);
        return solution;
    }
    // Equations that miss their root have no standard errors to go by.
    let has_unit = m > n || matches!(solution.reason, Reason::SmallStep { .. });
    let is_regular = has_unit && evidence.as_ref().is_some_and(|found| !found.soundings.is_loose);
    let matrix = evidence.map_or(Matrix::zeros(m, n), |found| dense_jacobian(&found.planes));
    if solution.reason.is_success() && is_regular {
        let (centre, noise) = (&steps.centre, Vector::zeros(m));
        let importance = Weights::new(&oracle.goal.fitting, &centre.outputs, 1.0).roots;
        let jacobian =
            Jacobian::modelled(matrix.clone(), noise, importance, &oracle.space, &centre.x);
        if add_errors(oracle, &mut solution, jacobian).await.is_none() {
            return solution;
        }
    }
    // The dense method has the tests for noise, kinks, valleys and failures.
    let descent = LeastSquares::take_over(oracle, steps.centre, matrix);
    minimize(oracle, Ok(descent)).await
}
