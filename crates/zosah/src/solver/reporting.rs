//! The engine's state, in the user's terms.

use std::fmt;

use zosah_cache::Evaluation;
use zosah_core::{LimitState, Outputs, Reason, Survey};

use super::ask_tell::Solver;
use crate::{
    Sample,
    engine::Sweep,
    report::{Progress, Report, Stop, StopReason},
};

/// # Looking at a run
impl Solver {
    /// The best point and the counts so far.
    pub fn progress(&self) -> Progress<'_> {
        let best = self.engine.incumbent().result().filter(|_| !self.withholds_values());
        let counters = self.engine.counters();
        let start = self.engine.heir.as_ref().unwrap_or(&self.engine.problem.start);
        Progress {
            latest: None,
            simulation: None,
            points: counters.points,
            x: best.map_or(start, |best| &best.point),
            f: best.map_or(f64::NAN, |best| best.value),
            f_error: best.and_then(|best| best.error),
            violation: best
                .map_or_else(|| self.goal().violation(&Vec::new()), |best| best.violation),
            iterations: &self.iterations,
            outputs: best.map_or(&[], |best| &best.outputs),
            best_id: best.and_then(|best| best.id),
            evaluations: counters.evaluations,
            failures: counters.failures,
            resumed: self.resumed,
            budget: self.engine.limits.evaluations,
            rounds: counters.rounds,
            steps: counters.steps,
            elapsed: self.meter.elapsed(),
            overdue: self.overdue(),
            notes: &self.notes,
        }
    }

    /// Why the run has ended, or `None` while it goes on.
    pub fn stopped(&self) -> Option<Stop> {
        self.reason.as_ref().map(StopReason::stop)
    }

    /// What a user should know of the journal and of the given evaluations.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// A hint, if slightly more workers would make this search much shorter.
    pub fn advice(&self) -> Option<String> {
        self.engine.problem.advice_on(self.width()).filter(|_| self.engine.sweep.is_none())
    }

    /// The points of a sampler, a scatterer or a sweeper that have an outcome, in their order.
    pub fn sample(&self) -> Sample {
        let mut sample =
            Sample::new(&self.engine.problem.variables, self.engine.incumbent().goal());
        let sweep = self.engine.sweep.iter().filter(|_| !self.withholds_values());
        sweep.for_each(|sweep| sweep.add_to(&mut sample));
        sample
    }

    /// The report so far. Before the end, its stop is [`Stop::Interrupted`].
    pub fn report(&self) -> Report {
        let Progress {
            x,
            f,
            f_error,
            violation,
            outputs,
            best_id,
            evaluations,
            failures,
            resumed,
            rounds,
            steps,
            elapsed,
            ..
        } = self.progress();
        let reason = self.reason.clone().unwrap_or(StopReason::Running);
        let (stop_value, stop_threshold) = reason.figures().unwrap_or((f64::NAN, f64::NAN));
        let gain_left = reason.gain_left();
        let idle_variables = match &reason {
            StopReason::Solved(solution) => {
                solution.idle_variables.iter().map(|idle| idle.0).collect()
            }
            _ => Vec::new(),
        };
        let outputs = outputs.to_vec();
        let result = self.engine.incumbent().result().filter(|_| !self.withholds_values());
        let has_errors = self.engine.sweep.is_none()
            && !matches!(reason.stop(), Stop::Unbounded | Stop::Infeasible | Stop::Failed);
        let score = result.and_then(|at| self.engine.score_of(at));
        let fit = result.filter(|_| has_errors).zip(score.as_ref());
        let (uncertainty, posterior) =
            fit.map(|(at, score)| self.engine.conclusions(at, score)).unwrap_or_default();
        let (residuals, likelihood, predictions) = match score {
            Some(score) => (score.residuals, score.likelihood, score.predictions),
            None => Default::default(),
        };
        let estimated = likelihood.as_ref().filter(|parts| !parts.noise_levels.is_empty());
        let f = estimated.map_or(f, |parts| parts.chi_square);
        let mut history = self.engine.history.clone().unwrap_or_default();
        history.sort_by_key(|evaluation| evaluation.id);
        let mut simulations = self.engine.simulations.clone();
        simulations.sort_by_key(|simulation| simulation.id);
        let mut swept = self.engine.sweep.as_ref().map(Sweep::results).unwrap_or_default();
        if self.withholds_values() {
            swept.fill(None);
        }
        let survey = self.survey(&reason);
        let message = match survey.as_ref().filter(|survey| survey.starts > 1) {
            Some(survey) => format!("{reason}. {survey}"),
            None => reason.to_string(),
        };
        let limits = self.limit_states(&outputs, &reason);
        let mut report = Report {
            x: x.to_vec(),
            f,
            f_error,
            feasible: violation == 0.0,
            violation,
            margin_cost: self.margin_cost(&limits),
            limits,
            outputs,
            residuals: residuals.map(|residuals| residuals.to_vec()).unwrap_or_default(),
            likelihood,
            predictions,
            uncertainty,
            posterior,
            best_id,
            stop: reason.stop(),
            message,
            starts: survey.as_ref().map_or(0, |survey| survey.starts),
            may_have_missed: survey.as_ref().is_some_and(Survey::may_have_missed),
            minima: survey.map(|survey| survey.minima).unwrap_or_default(),
            reason,
            stop_value,
            stop_threshold,
            gain_left,
            idle_variables,
            evaluations,
            failures,
            resumed,
            rounds,
            steps,
            cache_hits: self.engine.counters().cache_hits,
            late: self.engine.counters().late,
            abandoned: self.engine.counters().abandoned,
            waited: self.waiting.lost,
            steals: self.meter.steals,
            utilisation: self.meter.utilisation(),
            width: self.width(),
            elapsed,
            notes: self.notes.clone(),
            history_violations: history.iter().map(|entry| self.violation_of(entry)).collect(),
            history,
            simulations,
            points: self.engine.counters().points,
            swept,
        };
        report.notes.extend(report.note_on_waiting());
        report.notes.extend(
            self.engine.ignores_rows().then(|| self.engine.problem.note_on_size(true)).flatten(),
        );
        if self.engine.incumbent().goal().awaits_margins() && self.engine.sweep.is_none() {
            let note = "the margin is not in force yet, because the search has not found the slopes of the limits";
            report.notes.push(note.into());
        }
        report.notes.extend(self.options.intervals.and_then(|_| report.note_on_intervals()));
        if self.options.samples.is_some()
            && report.posterior.is_none()
            && report.stop != Stop::Stalled
        {
            report
                .notes
                .push("there are no draws, because the run ended before the fit had slopes".into());
        }
        report
    }

    /// To first order, from the multipliers of the `limits`. The model may know it to be less.
    fn margin_cost(&self, limits: &[LimitState]) -> Option<f64> {
        let cost = |limit: &LimitState| Some(limit.multiplier?.abs() * limit.margin);
        limits
            .iter()
            .map(cost)
            .sum::<Option<f64>>()
            .filter(|_| self.goal().has_margin() && !limits.is_empty())
            .map(|cost| {
                if let Some(StopReason::Solved(end)) = &self.reason {
                    cost.min(end.margin_cost)
                } else {
                    cost
                }
            })
    }

    fn violation_of(&self, entry: &Evaluation) -> f64 {
        let noted = self.engine.violations.get(&entry.id).copied();
        let now = || self.engine.incumbent().goal().violation(&entry.outputs);
        entry.outcome.value().map_or(f64::NAN, |_| noted.unwrap_or_else(now))
    }

    /// How the limits stand at the result, with what the search has found out about them.
    fn limit_states(&self, outputs: &Outputs, reason: &StopReason) -> Vec<LimitState> {
        let goal = self.engine.incumbent().goal();
        let mut states = goal.limit_states(outputs);
        let StopReason::Solved(solution) = reason else { return states };
        for (state, &multiplier) in states.iter_mut().zip(&solution.multipliers) {
            state.multiplier = Some(goal.value(multiplier) + 0.0);
            state.is_active |= multiplier != 0.0;
        }
        if let Reason::Infeasible { conflict, .. } = &solution.reason {
            for &(place, _) in conflict {
                states.get_mut(place).into_iter().for_each(|state| state.is_conflicting = true);
            }
        }
        states
    }

    /// Whether the run has ended before the objective confirmed its journal.
    fn withholds_values(&self) -> bool {
        self.reason.is_some() && self.is_unconfirmed()
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Solver").field(&self.progress()).finish()
    }
}
