//! A fit by cases, from its start to its solution.

use std::sync::Arc;

use super::{
    evidence::{FIRST_REACH, Judgement, Tangents},
    models::Models,
    probes::first_points,
    steps::Steps,
    structure::Structure,
};
use crate::{
    MAX_FIT_VARIABLES, MAX_JACOBIAN, Matrix, Reason, Solution, Uncertainty, Vector, Verdict,
    descent::least_squares::LeastSquares,
    differences::{Jacobian, RETRIES},
    driver::{add_errors, minimize, solution_for},
    linalg::dense,
    model::{Weights, residual_variance},
    search::Oracle,
};

/// A Jacobian may promise this share of what a standard error gains, and no step deliver it.
const UNREACHABLE: f64 = 0.01;

pub async fn fit_by_case(oracle: &mut Oracle, mut structure: Structure) -> Solution {
    let Some(first) = first_points(oracle, &mut structure).await else {
        return oracle.solution(Reason::FailedStart);
    };
    let (m, n) = (first[0].outputs.len(), first[0].x.len());
    let is_small = n <= MAX_FIT_VARIABLES && m * n <= MAX_JACOBIAN;
    let (mut steps, mut evidence) = (Steps::new(&structure, &first), None);
    let settled = settle(oracle, &mut steps, &mut evidence).await;
    if !is_small {
        let mut solution = solution_for(oracle, settled.unwrap_or_else(|doubt| doubt).into());
        let (is_shown, is_success) =
            (solution.reason.verdict() == Verdict::Converged, solution.reason.is_success());
        let loosest = evidence.as_ref().filter(|_| !is_shown).map(|found| found.loosest().0);
        solution.parameter = loosest.map(|i| oracle.space.identify(i).1);
        solution.uncertainty = evidence
            .filter(|_| is_success)
            .and_then(|found| errors_alone(oracle, &found))
            .map(Arc::new);
        return solution;
    }
    let matrix = evidence.map_or(Matrix::zeros(m, n), |found| dense_jacobian(&found.planes));
    if let Ok(reason) = settled {
        let (mut solution, centre) = (solution_for(oracle, reason.into()), &steps.centre);
        let importance = Weights::new(&oracle.goal.fitting, &centre.outputs, 1.0).roots;
        let jacobian = Jacobian::modelled(
            matrix.clone(),
            Vector::zeros(m),
            importance,
            &oracle.space,
            &centre.x,
        );
        if add_errors(oracle, &mut solution, jacobian).await.is_none() {
            return solution;
        }
    }
    // The dense method has the tests for noise, glitches, kinks, valleys and failures.
    let descent = LeastSquares::take_over(oracle, steps.centre, matrix);
    minimize(oracle, Ok(descent)).await
}

/// Descends and checks, until a minimum is shown or so many checks in a row have led nowhere.
async fn settle<'a>(
    oracle: &mut Oracle,
    steps: &mut Steps<'a>,
    last: &mut Option<Tangents<'a>>,
) -> Result<Reason, Reason> {
    let (mut strikes, mut least) = (0, f64::INFINITY);
    while strikes < RETRIES {
        let (models, step) = steps.descend(oracle, least).await?;
        let (reach, before) = (
            last.as_ref().map_or(FIRST_REACH, Tangents::best_reach),
            last.as_ref().map(|last| last.planes.centre.f),
        );
        oracle.announce_check();
        let Some(evidence) = steps.probe(oracle, &models, &step, reach).await else {
            strikes += 1;
            continue;
        };
        let (finding, gains) = (steps.judge(oracle, &evidence).await, evidence.gains);
        let words = match &finding {
            Judgement::Minimum(reason) | Judgement::Doubt(reason) => reason.to_string(),
            Judgement::UnderWay { left } => format!("about {left:.1e} was left to gain"),
        };
        oracle.summarise_check(
            &steps.centre.iterate(),
            &evidence.planes.gradient(),
            gains.noise,
            words,
        );
        *last = Some(evidence);
        let left = match finding {
            Judgement::Minimum(reason) => return Ok(reason),
            Judgement::Doubt(reason) => return Err(reason),
            Judgement::UnderWay { left } => left,
        };
        let has_gained =
            before.is_none_or(|before| before - steps.centre.f > gains.slight().max(left / 10.0));
        // In a curved valley, a Jacobian promises a little that no step can deliver.
        if !has_gained
            && left < UNREACHABLE * gains.unit
            && last.iter().all(|last| !last.loosest().1)
        {
            return Ok(Reason::Sloppy { left, limit: UNREACHABLE * gains.unit });
        }
        strikes = if has_gained || left < least / 2.0 { 0 } else { strikes + 1 };
        least = least.min(left);
    }
    Err(match last {
        Some(last) if oracle.failures == 0 => {
            Reason::UnkeptPrediction { gain: least, limit: last.gains.slight() }
        }
        _ => Reason::Failures { count: oracle.failures },
    })
}

/// In the search space's own units.
fn dense_jacobian(planes: &Models) -> Matrix {
    let mut whole = Matrix::zeros(planes.centre.outputs.len(), planes.sizes.len());
    for (first, variables, block) in planes.blocks(&(&planes.sizes * 0.0)) {
        for (&i, column) in variables.iter().zip(block.column_iter()) {
            whole.column_mut(i).rows_mut(first, column.len()).copy_from(&column);
        }
    }
    dense::scaled(&whole, &planes.sizes.map(f64::recip))
}

/// The standard errors, without any table that has an entry for each pair of variables.
fn errors_alone(oracle: &Oracle, evidence: &Tangents) -> Option<Uncertainty> {
    let (Tangents { planes, gains, .. }, space) = (evidence, &oracle.space);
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
        is_nonlinear: evidence.loosest().1,
        ..Uncertainty::default()
    })
}
