//! The outer loop: descend, restore and check, until a check is passed or too many have led nowhere.

use super::{
    check::{SqpFinding, sqp_check},
    descent::{Ending, descend},
    opening::{open, resurvey, survey},
    projection::land,
    restoration::{Conflict, restore},
    smoothness::measure_output_noise,
    state::State,
    study::Study,
    uncertainty::constrained_uncertainty,
};
use crate::{
    Goal, Reason, Solution, Verdict,
    check::unbounded::unbounded,
    search::{oracle::Oracle, sampler::Sample},
    tuning,
};

pub async fn minimize(mut oracle: Oracle, goal: Goal) -> Solution {
    let (mut study, mut state) = match open(&mut oracle, &goal).await {
        Ok(opened) => opened,
        Err(reason) => return oracle.solution(reason),
    };
    let reason =
        if state.sizes.is_empty() { Reason::Pinned } else { solve(&mut study, &mut state).await };
    if !study.has_feasible_point() {
        let is_named = matches!(reason, Reason::Infeasible { .. });
        return study.solution(if is_named {
            reason
        } else {
            Conflict::at_best(&study).reason(&study)
        });
    }
    let mut solution = study.solution(reason);
    let is_at_best = state.share(&(&study.best.x - &state.model.x)) < tuning::DESIGN_CHECK_RADIUS;
    if is_at_best && !state.sizes.is_empty() || solution.reason.verdict() == Verdict::Converged {
        // L = f + Σ λ·output, so a rise of a limit changes f by −λ.
        solution.multipliers =
            study.program.limits().map(|(k, _)| -state.forces.multipliers[k]).collect();
        let is_idle =
            |&j: &usize| !study.had_effect[j] && state.model.jacobian.column(j).amax() == 0.0;
        solution.idle_variables =
            (0..state.sizes.len()).filter(is_idle).map(|j| study.space().identify(j)).collect();
    }
    if goal.is_fit() && !state.sizes.is_empty() && solution.reason.verdict() != Verdict::Unbounded {
        solution.uncertainty = constrained_uncertainty(&mut study, &state).await;
    }
    solution
}

/// What follows a descent.
enum Next {
    End(Reason),
    /// No minimum was shown. The result must still be feasible.
    GiveUp(Reason),
    /// Another, with what is known of the curvature.
    GoOn(Sample),
    /// Another from nothing, with this radius.
    Restart(Sample, f64),
}

/// How the descents have fared.
struct Record {
    /// The violation and the merit that the best of them reached.
    mark: (f64, f64),
    /// How many in a row have not beaten that.
    strikes: usize,
    /// How many did not settle.
    stuck: usize,
    /// What each check at a kink found.
    kinks: Vec<Reason>,
    /// What the last check found, if that was a plateau.
    plateau: Option<Reason>,
    has_escaped: bool,
}

impl Record {
    const NO_MARK: (f64, f64) = (f64::INFINITY, f64::INFINITY);

    fn is_over(&self) -> bool {
        self.strikes >= tuning::DESIGN_STRIKES
            || self.kinks.len() > tuning::DESIGN_KINKS
            || self.stuck > tuning::DESIGN_STUCK
    }
}

async fn solve(study: &mut Study<'_>, state: &mut State) -> Reason {
    let mut record = Record {
        mark: Record::NO_MARK,
        strikes: 0,
        stuck: 0,
        kinks: Vec::new(),
        plateau: None,
        has_escaped: false,
    };
    loop {
        let ending = descend(study, state, |_, _| false).await;
        let is_feasible = state.is_nearly_feasible(study);
        if ending == Ending::Halted && is_feasible {
            let _ = land(study, state, state.merit_here(), None, None).await;
        }
        if let Some(reason) =
            unbounded(study.space(), &study.best.iterate()).filter(|_| study.has_feasible_point())
        {
            return reason;
        }
        let is_feasible = is_feasible && ending != Ending::Halted;
        record.stuck += usize::from(ending != Ending::Settled);
        let reached =
            (if is_feasible { 0.0 } else { study.violation(&state.centre) }, state.merit_here());
        let slight = state.resolution() + tuning::DESIGN_SLIGHT * state.force();
        let has_gained =
            reached.0 < record.mark.0 / 2.0 || is_feasible && reached.1 < record.mark.1 - slight;
        (record.mark, record.strikes) =
            if has_gained { (reached, 0) } else { (record.mark, record.strikes + 1) };

        if ending == Ending::Settled && is_feasible {
            study.sampler.oracle.announce_check();
        }
        let next = if ending == Ending::Stuck && measure_output_noise(study, state).await {
            after_other_noise(state)
        } else if is_feasible || ending == Ending::Settled && has_gained {
            after_check(study, state, &mut record).await
        } else {
            after_restoration(study, state, ending, &record).await
        };
        let next = match next {
            Next::GoOn(..) | Next::Restart(..) if record.is_over() => {
                let checks = record.strikes.max(record.stuck);
                Next::GiveUp(record.kinks.pop().unwrap_or(Reason::Crawl { checks, limit: slight }))
            }
            next => next,
        };
        match next {
            Next::End(reason) => return reason,
            Next::GiveUp(reason) => {
                let _ = land(study, state, state.merit_here(), None, None).await;
                return reason;
            }
            Next::GoOn(sample) => resurvey(study, state, sample, 0).await,
            Next::Restart(from, radius) => {
                *state = State::new(study, study.program.clone(), from, radius);
                if !survey(study, state).await {
                    return Reason::Failures { count: study.sampler.oracle.failures };
                }
            }
        }
    }
}

async fn after_check(study: &mut Study<'_>, state: &mut State, record: &mut Record) -> Next {
    // Checks of one place differ only by luck, so a plateau stands until f has gained.
    if let Some(plateau) = record.plateau.take().filter(|_| record.strikes > 0) {
        return Next::GiveUp(plateau);
    }
    let finding = sqp_check(study, state, record.has_escaped && record.strikes > 0).await;
    record.has_escaped = matches!(finding, SqpFinding::Escape { .. });
    match &finding {
        SqpFinding::Doubt(kink @ Reason::Unsmooth { .. }) => record.kinks.push(kink.clone()),
        SqpFinding::Doubt(level @ Reason::Plateau { .. }) => record.plateau = Some(level.clone()),
        _ => {}
    }
    let is_last = record.is_over();
    match finding {
        SqpFinding::Minimum { reason, merit, last } => {
            // The check has used up half of what `good_to` allows, at most.
            let leeway =
                if let Reason::Good { limit, .. } = reason { Some(limit / 2.0) } else { None };
            match land(study, state, merit, last, leeway).await {
                Ok(()) => Next::End(reason),
                Err(from) => Next::Restart(from, tuning::DESIGN_RESTART_RADIUS),
            }
        }
        SqpFinding::Doubt(reason) | SqpFinding::Escape { downward: Some(reason), .. }
            if is_last =>
        {
            Next::GiveUp(reason)
        }
        SqpFinding::Lower(sample) => Next::GoOn(sample),
        SqpFinding::Escape { sample, .. } => {
            let radius = state.share(&(&sample.x - &state.model.x));
            Next::Restart(sample, radius)
        }
        SqpFinding::OtherNoise => after_other_noise(state),
        SqpFinding::Blurred => {
            // The next descent may well end where this one did, and that is no strike.
            record.mark = Record::NO_MARK;
            Next::GoOn(state.centre.clone())
        }
        SqpFinding::Doubt(reason) => {
            // Sizes that are far too large make a smooth bend look like a kink. Under noise that
            // needs wide probes, smaller ones would blind the check.
            if record.strikes > 0
                && !study.is_widened
                && !matches!(reason, Reason::Plateau { .. } | Reason::Failures { .. })
            {
                study.typical /= tuning::DESIGN_SHRINKING;
            }
            Next::Restart(state.centre.clone(), tuning::DESIGN_RESTART_RADIUS)
        }
    }
}

fn after_other_noise(state: &mut State) -> Next {
    state.forget_curvature();
    Next::GoOn(state.centre.clone())
}

async fn after_restoration(
    study: &mut Study<'_>,
    state: &mut State,
    ending: Ending,
    record: &Record,
) -> Next {
    let from = if ending == Ending::Halted { study.best.clone() } else { state.centre.clone() };
    match restore(study, from).await {
        Ok(sample) => {
            Next::Restart(sample, tuning::DESIGN_RESTART_RADIUS.powi(record.strikes as i32 + 1))
        }
        Err(conflict) => Next::End(conflict.reason(study)),
    }
}
