//! A fit by cases, from its start to its solution.

use std::sync::Arc;

use super::outer_loop::{add_errors, minimize, solution_for};
use crate::{
    MAX_FIT_VARIABLES, MAX_JACOBIAN, Matrix, Reason, Solution, Vector, Verdict,
    check::by_case::{FIRST_REACH, Judgement},
    descent::least_squares::{
        LeastSquares,
        cases::{Steps, Structure, Tangents, dense_jacobian, errors_alone, first_points},
    },
    differences::{Jacobian, is_confirmed, stands_out},
    model::Weights,
    search::{Oracle, RETRIES},
};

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
        let loosest = evidence.as_ref().filter(|_| !is_shown).map(|found| found.loosest);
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
            last.as_ref().map_or(FIRST_REACH, |last| last.soundings.best_reach()),
            last.as_ref().map(|last| last.planes.centre.f),
        );
        oracle.announce_check();
        let Some(evidence) = steps.probe(oracle, &models, &step, reach).await else {
            strikes += 1;
            continue;
        };
        let values = Vec::from_iter(evidence.probes.iter().map(|probe| probe.f));
        if let Some(lowest) = oracle.lowest().filter(|lowest| stands_out(lowest.f, &values, 0.0))
            && !is_confirmed(oracle, &lowest).await
        {
            // The glitch has spoilt the models, so they begin anew.
            *steps = Steps::new(steps.structure, &evidence.probes);
            (*last, least) = (None, f64::INFINITY);
            strikes += 1;
            continue;
        }
        let (finding, soundings) = (steps.judge(oracle, &evidence).await, evidence.soundings);
        let gains = soundings.gains;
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
        if let Some(reason) = soundings.unreachable(left).filter(|_| !has_gained) {
            return Ok(reason);
        }
        strikes = if has_gained || left < least / 2.0 { 0 } else { strikes + 1 };
        least = least.min(left);
    }
    Err(match last {
        Some(last) if oracle.failures == 0 => {
            Reason::UnkeptPrediction { gain: least, limit: last.soundings.gains.slight() }
        }
        _ => Reason::Failures { count: oracle.failures },
    })
}
