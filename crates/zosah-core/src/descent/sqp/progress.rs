//! The signs that a descent is getting nowhere, although its steps are accepted.

use super::{state::State, study::Study};
use crate::tuning;

pub struct Progress {
    /// Steps in a row that gained nothing, and steps that were short and hardly shorter than the last.
    idle: usize,
    short: usize,
    last_length: f64,
    least_violation: f64,
    /// The violation and the value of the best point when it last improved, and the steps since.
    mark: (f64, f64),
    fruitless: usize,
}

impl Progress {
    pub fn new() -> Self {
        let (last_length, least_violation) = (f64::INFINITY, f64::INFINITY);
        Self {
            idle: 0,
            short: 0,
            last_length,
            least_violation,
            mark: (f64::INFINITY, f64::INFINITY),
            fruitless: 0,
        }
    }

    /// Takes a step of this `length` to the state's centre, which has `gained` so much merit.
    pub fn add(
        &mut self,
        study: &Study,
        state: &State,
        length: f64,
        gained: f64,
        is_elastic: bool,
    ) {
        let (violation, least) = (
            study.violation(&state.centre),
            state.sigma().max(tuning::DESIGN_IDLE_GAIN * state.force()),
        );
        let is_idle = gained <= least || is_elastic && violation > 0.9 * self.least_violation;
        self.idle = if is_idle { self.idle + 1 } else { 0 };
        self.short +=
            usize::from(length < tuning::DESIGN_SHORT_STEP && length > 0.8 * self.last_length);
        (self.last_length, self.least_violation) = (length, violation.min(self.least_violation));

        // The merit's weights change, so its gains may go round in a circle. The best point's cannot.
        let best = (study.violation(&study.best), study.best.f);
        let has_improved =
            best.0 < self.mark.0 / 2.0 || best.0 == 0.0 && best.1 < self.mark.1 - least;
        (self.mark, self.fruitless) =
            if has_improved { (best, 0) } else { (self.mark, self.fruitless + 1) };
    }

    pub fn is_stuck(&self, variables: usize) -> bool {
        self.idle >= tuning::DESIGN_IDLE_STEPS
            || self.short >= tuning::DESIGN_SHORT_STEPS
            || self.fruitless >= tuning::DESIGN_FRUITLESS_STEPS + variables
    }
}
