//! Descend, check and resume, until a check is passed or too many have failed.

use std::sync::Arc;

use super::{profile::test_profile, relief::relieve, strikes::Strikes};
use crate::{
    Adaptive, Reason, Solution, Verdict,
    check::{
        Checked, Conclusion, Finding, LAST_ERRORS, WIDE, after_outlier, drifter, examine,
        infeasible, jump_of_a_limit, leave_chart, unbounded::unbounded,
    },
    descent::{Descent, quasi_newton::QuasiNewton, sqp::Sqp},
    differences::{Jacobian, REAL_CHANGE, is_confirmed, is_lowest_a_glitch},
    inference::standard_errors,
    problem::{Program, Row},
    search::Oracle,
    space::{Iterate, NEARBY},
};

/// Runs a `descent` to the end, unless it could not be opened.
pub async fn minimize(oracle: &mut Oracle, descent: Result<impl Descent, Reason>) -> Solution {
    let mut descent = match descent {
        Ok(descent) => descent,
        Err(reason) => return oracle.solution(reason),
    };
    loop {
        let (mut solution, jacobian) = solve(oracle, &mut descent).await;
        let lower = add_errors(oracle, &mut solution, jacobian).await;
        let Some(lower) = lower.filter(|_| solution.reason.verdict() == Verdict::Converged) else {
            return solution;
        };
        descent.resume(oracle, &mut Checked::new(oracle, Finding::Elsewhere(lower), None)).await;
    }
}

/// The end of the `descent` or of its relief, and the last Jacobian that a check has measured.
async fn solve(oracle: &mut Oracle, descent: &mut impl Descent) -> (Solution, Option<Jacobian>) {
    let (mut jacobian, mut relief) = (None, None);
    let mut conclusion = attempt(oracle, descent, &mut jacobian, Some(&mut relief)).await;
    if let Some(relief) = &mut relief {
        conclusion = attempt(oracle, relief, &mut jacobian, None).await;
    }
    while relief.is_none()
        && !conclusion.reason.is_success()
        && descent.give_up(oracle, &conclusion.reason).await
    {
        conclusion = attempt(oracle, descent, &mut jacobian, None).await;
    }
    if conclusion.reason.is_success() {
        conclusion = jump_of_a_limit(oracle).await.unwrap_or(conclusion);
    }
    let mut solution = solution_for(oracle, conclusion);
    debug_assert!(oracle.chart().is_none(), "a search ends in the problem's own space");
    debug_assert!(!solution.reason.is_success() || solution.excess == 0.0, "a success is feasible");
    descent.amend(oracle, &mut solution);
    (solution, jacobian)
}

/// Gives a fit its errors, if it has none. Their probes come after the check, so this tests and gives any that
/// is clearly lower.
pub async fn add_errors(
    oracle: &mut Oracle,
    solution: &mut Solution,
    jacobian: Option<Jacobian>,
) -> Option<Iterate> {
    let has_rows = oracle.history.best().is_some_and(|best| best.outputs.is_some());
    let is_due = !matches!(solution.reason.verdict(), Verdict::Unbounded | Verdict::Infeasible)
        && (jacobian.is_some()
            || oracle.goal.is_design()
            || solution.reason.is_success()
            || matches!(solution.reason, Reason::NoisyOutputs { .. } | Reason::Noise { .. }));
    (oracle.goal.is_fit() && has_rows && is_due && solution.uncertainty.is_none()).then_some(())?;
    let held = held_outputs(oracle, &solution.multipliers);
    let known = standard_errors(oracle, jacobian.filter(|_| held.is_empty()), &held).await;
    let unit = known
        .as_ref()
        .and_then(|known| known.ellipsoid.scatter)
        .map_or(solution.value.abs(), |scatter| scatter.unit);
    if known.as_ref().is_some_and(|known| known.ellipsoid.hides_misfit) {
        solution.reason = Reason::VanishedLevel;
    } else {
        solution.uncertainty = known.map(Arc::new);
    }
    let floor = solution.value
        - ((REAL_CHANGE * LAST_ERRORS).powi(2) * unit)
            .max(oracle.noise.significant_change(solution.value));
    let is_exact = !oracle.noise.is_random && oracle.history.chosen.is_none();
    let mut lower = None;
    while let Some(lowest) =
        oracle.lowest().filter(|lowest| is_exact && lower.is_none() && lowest.f < floor)
    {
        lower = is_confirmed(oracle, &lowest).await.then_some(lowest);
    }
    oracle.publish_belief();
    lower
}

/// `jacobian` is left with the last one that a check measured. At the first doubt, a `relief` may take over.
pub async fn attempt(
    oracle: &mut Oracle,
    descent: &mut impl Descent,
    jacobian: &mut Option<Jacobian>,
    mut relief: Option<&mut Option<Sqp>>,
) -> Conclusion {
    let (mut strikes, mut first_rest) = (Strikes::default(), None);
    loop {
        let candidate = descent.descend(oracle).await;
        let lowest = oracle.lowest().filter(|_| oracle.has_feasible_point());
        let drifter = lowest.as_ref().and_then(|Iterate { x, .. }| {
            drifter(&oracle.space, first_rest.get_or_insert_with(|| x.clone()), x)
        });
        let mut checked = match (lowest.and_then(|at| unbounded(&oracle.space, &at)), candidate) {
            (Some(reason), _) | (None, Err(reason)) => return reason.into(),
            (None, Ok(candidate)) => examine(oracle, candidate).await,
        };
        let (measured, least_gain) = (checked.jacobian.take(), checked.least_gain);
        let mut end = None;
        if oracle.chart().is_some() && strikes.count > 0 {
            (checked, end) = persist(oracle, checked, &mut strikes).await;
        }
        checked = leave_chart(
            oracle,
            Checked {
                jacobian: measured,
                least_gain: least_gain.max(checked.least_gain),
                ..checked
            },
        );
        if let Finding::Minimum(conclusion, at) = &checked.finding {
            match better_than_minimum(oracle, descent, at, &checked).await {
                Some(other) => checked.finding = Finding::Elsewhere(other),
                None => {
                    match test_profile(oracle, conclusion.suspect.or(drifter), &checked).await {
                        Some(finding) => {
                            (checked.finding, checked.lowest) = (finding, oracle.lowest_value())
                        }
                        None => end = Some(conclusion.clone()),
                    }
                }
            }
        }
        if let Finding::Doubt(doubt) = &checked.finding
            && let Some(relief) = relief.take()
        {
            *relief = relieve(oracle, doubt).await;
            end = relief.as_ref().map(|_| doubt.clone()).or(end);
        }
        let mut end = end.or_else(|| strikes.add(oracle, &checked));
        if let Some(conclusion) = &end
            && rests_on_a_glitch(oracle, &conclusion.reason).await
        {
            (checked.finding, strikes, end) = (after_outlier(oracle), Strikes::default(), None);
        }
        if end.is_none() {
            descent.resume(oracle, &mut checked).await;
        }
        *jacobian = checked.jacobian;
        if let Some(conclusion) = end {
            return conclusion;
        }
    }
}

/// Whether the best point of a search that would end for this `reason` proves an outlier. A glitch passes
/// for noise or a kink, and a masked crash for a zero.
async fn rests_on_a_glitch(oracle: &mut Oracle, reason: &Reason) -> bool {
    let is_edge = matches!(reason, Reason::Jump { .. } | Reason::Failures { .. });
    let is_zero = oracle.lowest_value() == 0.0 && oracle.first() != 0.0;
    (is_zero || reason.verdict() == Verdict::Stalled)
        && !is_edge
        && is_lowest_a_glitch(oracle).await
}

/// A descent that has come to rest twice without a minimum has met scales or noise that its model
/// cannot follow. The quasi-Newton descent goes on in the chart, for as long as that holds.
async fn persist(
    oracle: &mut Oracle,
    mut checked: Checked,
    strikes: &mut Strikes,
) -> (Checked, Option<Conclusion>) {
    let mut deputy = QuasiNewton::new(Adaptive::default());
    loop {
        let is_stale = oracle.has_outrun_chart() || oracle.has_moved_in_chart(WIDE * NEARBY);
        let is_over = matches!(checked.finding, Finding::Minimum(..)) || is_stale;
        if is_over || checked.model.is_none() {
            return (checked, None);
        }
        if let end @ Some(_) = strikes.add(oracle, &checked) {
            return (checked, end);
        }

        deputy.resume(oracle, &mut checked).await;
        let candidate = deputy.descend(oracle).await;
        let is_away = |lowest: &Iterate| {
            oracle.has_outrun_chart() || unbounded(&oracle.space, lowest).is_some()
        };
        checked = match (oracle.lowest().filter(is_away), candidate) {
            (Some(lowest), _) => Checked::new(oracle, Finding::Elsewhere(lowest), None),
            (None, Ok(candidate)) => examine(oracle, candidate).await,
            (None, Err(reason)) => Checked::new(oracle, Finding::Doubt(reason.into()), None),
        };
    }
}

/// The run reports its best point, so that must be the one that was checked. This gives any other
/// that is no outlier.
async fn better_than_minimum(
    oracle: &mut Oracle,
    descent: &mut impl Descent,
    at: &Iterate,
    checked: &Checked,
) -> Option<Iterate> {
    // A model has spoken of an evaluated point already.
    (!checked.is_modelled).then_some(())?;
    loop {
        let (other, before) = (descent.arrive(oracle, at, checked).await?, oracle.history.rank());
        if is_confirmed(oracle, &other).await || oracle.history.rank() == before {
            return Some(other);
        }
    }
}

/// The outputs that the limits with these `multipliers` hold.
fn held_outputs(oracle: &Oracle, multipliers: &[f64]) -> Vec<usize> {
    let Some(best) = oracle.best() else { return Vec::new() };
    let program = Program::new(&oracle.goal, &best.outputs);
    let is_active = |(k, (_, row)): &(usize, (usize, &Row))| {
        row.is_equality() || multipliers.get(*k).is_some_and(|&m| m != 0.0)
    };
    program.limits().enumerate().filter(is_active).map(|(_, (_, row))| row.output).collect()
}

/// The end of the search at its best point, which is no success unless that point is feasible.
pub fn solution_for(
    oracle: &Oracle,
    Conclusion { reason, parameter, output, idle, .. }: Conclusion,
) -> Solution {
    let reason = match reason {
        Reason::Infeasible { .. } if !oracle.has_feasible_point() => reason,
        _ if oracle.best().is_some() && !oracle.has_feasible_point() => {
            infeasible(oracle, Vec::new())
        }
        _ if reason.verdict() == Verdict::Stalled && !oracle.history.has_varied => {
            Reason::Constant { value: oracle.first() }
        }
        _ => reason,
    };
    // A chart mixes the outputs, so a kink in it need not be the objective's.
    let objective =
        oracle.goal.objective_name().filter(|_| !matches!(reason, Reason::Unsmooth { .. }));
    Solution {
        parameter,
        output: output.or(objective.map(String::from)),
        idle_variables: idle.into_iter().map(|i| oracle.space.identify(i)).collect(),
        ..oracle.solution(reason)
    }
}
