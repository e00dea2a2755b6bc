//! The signs that a descent is getting nowhere. They are counted in gradients' worth of evaluations.

use super::{plan::Plan, state::State};
use crate::{Vector, check::far_variables, problem::Rank, search::Oracle};

knob!(
/// After so many that gain nothing a smooth descent is stuck, and a rough one grows less demanding.
pub PATIENCE = 6.0);
knob!(FRUITLESS = 15.0);

/// The share of the merit that a descent must gain in that time, once a variable has come far.
const MOST_CRAWL: f64 = 1e-2;

pub struct Headway {
    /// The model's outputs at the last real gain of merit, and the gradients since.
    mark: Vector,
    pub idle: f64,
    /// The best point's rank when it last improved, and the gradients since.
    record: Rank,
    fruitless: f64,
    least_excess: f64,
    evaluations: usize,
}

impl Headway {
    pub fn new(oracle: &Oracle, state: &State) -> Self {
        Self {
            mark: state.model.values.clone(),
            idle: 0.0,
            record: Rank::NONE,
            fruitless: 0.0,
            least_excess: f64::INFINITY,
            evaluations: oracle.evaluations,
        }
    }

    /// Takes the rounds since the last call.
    pub fn add(&mut self, oracle: &Oracle, state: &State, plan: &Plan) {
        let fresh =
            oracle.evaluations - std::mem::replace(&mut self.evaluations, oracle.evaluations);
        let spent = (fresh.max(1) as f64 / (state.sizes.len() + 1) as f64).min(if plan.is_rough {
            2.0
        } else {
            1.0
        });
        let (excess, best) = (oracle.rank_of(&state.centre).excess, oracle.history.rank());
        let gained = state.program.merit(&self.mark, &state.penalties) - state.merit_here();
        self.idle += spent;
        // Far out, slight gains may go on for ever.
        let is_far = !far_variables(&oracle.space, &state.centre.x).is_empty();
        let least =
            plan.negligible.max(if is_far { MOST_CRAWL * state.merit_here().abs() } else { 0.0 });
        if gained > least && !(plan.is_elastic && excess > 0.9 * self.least_excess) {
            (self.mark, self.idle, self.least_excess) =
                (state.model.values.clone(), 0.0, excess.min(self.least_excess));
        }

        // The merit's weights change, so its gains may go round in a circle. The best point's cannot.
        self.fruitless += spent;
        if best.excess < self.record.excess / 2.0
            || best.is_feasible() && best.score < self.record.score - plan.negligible
        {
            (self.record, self.fruitless) = (best, 0.0);
        }
    }

    /// How many times its usual size a negligible gain is by now, if outputs are rough.
    pub fn leniency(&self) -> f64 {
        knob!(FR = 1.0);
        (self.idle.max(self.fruitless * *FR) / *PATIENCE).max(1.0).powi(2)
    }

    pub fn is_stuck(&self, variables: usize, is_rough: bool) -> bool {
        match is_rough {
            true => self.leniency() > 9.0,
            false => self.idle > *PATIENCE || self.fruitless > *FRUITLESS + variables as f64,
        }
    }
}
