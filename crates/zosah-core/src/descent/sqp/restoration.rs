//! The restoration phase: where the limits come no nearer, minimise the worst violation alone.

use super::{
    active_set::candidate,
    opening::open_at,
    plan::Plan,
    state::{State, sizes_at},
    steps::take_steps,
};
use crate::{
    check::{Finding, examine, leave_chart},
    descent::method::{Ending, RESTART_RADIUS},
    problem::Row,
    search::{Oracle, RETRIES, Sample},
    space::NEARBY,
};

/// A point that meets the limits, or nearly. It sets out from `from`, then from the start, and then
/// from both sides of it. If all fail, it gives the outputs whose limits conflict.
pub async fn restore(oracle: &mut Oracle, from: Sample) -> Result<Sample, Vec<usize>> {
    let conflict = match least_violation(oracle, from, false).await {
        Ok(sample) => return Ok(sample),
        Err(conflict) => conflict,
    };
    oracle.announce_check();
    let start = oracle.space.start();
    let offset = oracle.random_vector(start.len()).map(|draw| draw + draw.signum());
    let offset = offset.component_mul(&sizes_at(&oracle.space, &start));
    for times in [0.0, 1.0, -1.0] {
        if !oracle.has_feasible_point()
            && let Some(sample) = oracle.sample_at(&(&start + &offset * times)).await
            && let Ok(sample) = least_violation(oracle, sample, false).await
        {
            return Ok(sample);
        }
    }
    if let Some(best) = oracle.best().filter(|_| !oracle.has_feasible_point())
        && let Ok(sample) = least_violation(oracle, best, true).await
    {
        return Ok(sample);
    }
    oracle.best().filter(|_| oracle.has_feasible_point()).ok_or(conflict)
}

/// Minimises the worst violation in spans: those at `from`, or if it `is_last`, those that rank the result.
async fn least_violation(
    oracle: &mut Oracle,
    mut from: Sample,
    is_last: bool,
) -> Result<Sample, Vec<usize>> {
    let mut state = open_at(oracle, from.clone(), 1.0, NEARBY).await;
    let (spans, outputs) = (state.model.spans(&state.sizes), from.vector());
    let span = |row: &Row| Some(spans[row.output].max(0.01 * row.excess(&outputs)));
    let program = state
        .posed
        .restoration(|row| span(row).filter(|&span| !is_last && span > 0.0).unwrap_or(row.span));
    state.pose(program.clone());
    let was_feasible = oracle.has_feasible_point();
    let is_done = |oracle: &Oracle, state: &State| {
        state.is_nearly_feasible() || !was_feasible && oracle.has_feasible_point()
    };
    for _ in 0..RETRIES {
        if let Ending::Halted = take_steps(oracle, &mut state, false, is_done).await {
            break;
        }
        Plan::new(oracle, &mut state);
        let checked = examine(oracle, candidate(oracle, &state)).await;
        let (Finding::Lower(lower) | Finding::Elsewhere(lower)) =
            leave_chart(oracle, checked).finding
        else {
            break;
        };
        from = oracle.sample_at(&lower.x).await.unwrap_or(from);
        state = open_at(oracle, from.clone(), RESTART_RADIUS, NEARBY).await;
        state.pose(program.clone());
    }
    match oracle.best().filter(|_| is_done(oracle, &state)) {
        _ if state.is_nearly_feasible() => Ok(state.centre),
        Some(best) => Ok(best),
        None => {
            let pulls = program.rows.iter().zip(&state.multipliers.rows);
            Err(pulls.filter(|(_, pull)| **pull > 1e-6).map(|(row, _)| row.output).collect())
        }
    }
}
