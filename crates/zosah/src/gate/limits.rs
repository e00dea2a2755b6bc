//! The user's limits. All but the clock are judged only where the order of finishing cannot matter.

use super::{Solver, course::Course};
use crate::{Stop, stop::Conclusion};

/// With a target, this many rounds go out before it is looked at.
const ROUNDS_IN_A_LEG: usize = 4;

impl Solver {
    /// Ends the run if it has reached a limit or its search has ended.
    pub(super) fn watch_the_limits(&mut self) {
        let between_legs = self.batch().is_none_or(|batch| batch.is_between_legs(self.leg()));
        if between_legs && self.check.is_none() {
            self.conclusion = self.target_reached();
        }
        if self.conclusion.is_none() && !self.suspects_an_outage() {
            let ended =
                |course: &Course| course.conclusion.clone().or_else(|| self.steps_used_up());
            self.conclusion = self.course_in_hand().and_then(ended);
        }
    }

    fn target_reached(&self) -> Option<Conclusion> {
        let (target, best) = (self.options.target?, self.ledger.best()?.value);
        (self.problem.sign * best <= self.problem.sign * target).then(|| {
            let message = format!("the value {best:?} has reached the target {target:?}");
            Stop::Target.because(message).measuring(best, target)
        })
    }

    fn steps_used_up(&self) -> Option<Conclusion> {
        let (steps, limit) = (self.ledger.steps, self.options.max_steps?);
        (steps >= limit).then(|| {
            let message = format!("{steps} steps have reached the limit of {limit}");
            Stop::Budget.because(message).measuring(steps as f64, limit as f64)
        })
    }

    pub(super) fn watch_the_budget(&mut self) {
        let (evaluations, budget) = (self.ledger.evaluations, self.budget());
        if evaluations < budget || self.check.is_some() {
            return;
        }
        let message = format!("{evaluations} evaluations have used up the budget of {budget}");
        let spent = Stop::Budget.because(message).measuring(evaluations as f64, budget as f64);
        // The budget may have cut short the leg that reached the target.
        self.conclude(self.target_reached().unwrap_or(spent));
    }

    pub(super) fn watch_the_clock(&mut self) {
        if let Some(limit) = self.options.max_time
            && self.time_left().is_zero()
        {
            let elapsed = self.meter.elapsed();
            let message = format!("{elapsed:.2?} have used up the time limit of {limit:?}");
            let (elapsed, limit) = (elapsed.as_secs_f64(), limit.as_secs_f64());
            self.conclude(Stop::Time.because(message).measuring(elapsed, limit));
        }
    }

    pub(super) fn budget(&self) -> u64 {
        self.options.max_evaluations.unwrap_or(self.problem.default_budget)
    }

    /// How many more points may go out. The check is outside the budget.
    pub(super) fn affordable(&self) -> usize {
        let out = self.batch().map_or(0, |batch| batch.out() as u64);
        let left = self.budget().saturating_sub(self.ledger.evaluations + out);
        if self.check.is_some() { usize::MAX } else { left.try_into().unwrap_or(usize::MAX) }
    }

    /// How many points of a batch go out before the target is looked at. Stopping sooner would
    /// let timing decide the result, and shorter legs would leave workers idle at their ends.
    pub(super) fn leg(&self) -> usize {
        match (self.options.target, self.width) {
            (None, _) => usize::MAX,
            (Some(_), 1) => 1,
            (Some(_), width) => ROUNDS_IN_A_LEG * width,
        }
    }
}
