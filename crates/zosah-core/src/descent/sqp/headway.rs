//! The signs that a descent is getting nowhere, although its steps are accepted.

use super::state::{NEGLIGIBLE_SHARE, State};
use crate::{
    check::NEARBY, descent::method::MAX_IDLE, differences::RETRIES, problem::Rank, search::Oracle,
};

pub struct Headway {
    /// Steps in a row that gained nothing.
    idle: usize,
    /// Steps that were short and hardly shorter than the last, as along a kink.
    short: usize,
    last_length: f64,
    least_excess: f64,
    /// The best point's rank when it last improved, and the steps since.
    mark: Rank,
    fruitless: usize,
}

impl Headway {
    pub fn new() -> Self {
        Self {
            idle: 0,
            short: 0,
            last_length: f64::INFINITY,
            least_excess: f64::INFINITY,
            mark: Rank::NONE,
            fruitless: 0,
        }
    }

    /// Takes a step of this `length` to the state's centre, which has `gained` so much merit.
    pub fn add(
        &mut self,
        oracle: &Oracle,
        state: &State,
        length: f64,
        gained: f64,
        is_elastic: bool,
    ) {
        let (excess, best) = (oracle.rank_of(&state.centre).excess, oracle.history.rank());
        let least = state.sigma().max(NEGLIGIBLE_SHARE * state.magnitude());
        let is_idle = gained <= least || is_elastic && excess > 0.9 * self.least_excess;
        self.idle = if is_idle { self.idle + 1 } else { 0 };
        self.short += usize::from(length < NEARBY && length > 0.8 * self.last_length);
        (self.last_length, self.least_excess) = (length, excess.min(self.least_excess));
        // The merit's weights change, so its gains may go round in a circle. The best point's cannot.
        let has_improved = best.excess < self.mark.excess / 2.0
            || best.is_feasible()
                && best.score < self.mark.score - least.max(oracle.tolerance() * best.score.abs());
        (self.mark, self.fruitless) =
            if has_improved { (best, 0) } else { (self.mark, self.fruitless + 1) };
    }

    pub fn is_stuck(&self, variables: usize) -> bool {
        self.idle >= RETRIES || self.short >= MAX_IDLE || self.fruitless >= MAX_IDLE + variables
    }
}
