//! The signs that a descent is getting nowhere. They are counted in gradients' worth of evaluations.

use super::{
    plan::Plan,
    state::{NEGLIGIBLE_SHARE, State},
};
use crate::{
    Vector,
    check::{PATIENCE, far_variables},
    problem::Rank,
    search::Oracle,
};

/// So many that bring no better point end it, and one more for each variable.
const FRUITLESS: f64 = 15.0;
/// Once a variable has come far, gains of less than this share of the merit may go on for ever.
const CRAWL: f64 = 1e-2;

pub struct Headway {
    /// The model's outputs at the last real gain of merit, and the gradients since.
    mark: Vector,
    idle: f64,
    least_excess: f64,
    /// The best point's rank when it last improved, the gradients since, and the model's least doubt in them.
    record: Rank,
    fruitless: f64,
    pub least_doubt: f64,
    evaluations: usize,
}

impl Headway {
    pub fn new(oracle: &Oracle, state: &State) -> Self {
        Self {
            mark: state.model.values.clone(),
            idle: 0.0,
            least_excess: f64::INFINITY,
            record: Rank::NONE,
            fruitless: 0.0,
            least_doubt: f64::INFINITY,
            evaluations: oracle.evaluations,
        }
    }

    /// Takes the rounds since the last call, and tells the `plan` how long nothing was gained.
    pub fn add(&mut self, oracle: &Oracle, state: &State, plan: &mut Plan) {
        let fresh =
            oracle.evaluations - std::mem::replace(&mut self.evaluations, oracle.evaluations);
        // A wide round buys only one step, but it does buy evidence.
        let most = if plan.precision.is_rough || plan.promises_nothing() { 2.0 } else { 1.0 };
        let spent = (fresh.max(1) as f64 / (state.sizes.len() + 1) as f64).min(most);
        (self.idle, self.fruitless) = (self.idle + spent, self.fruitless + spent);
        let (excess, here, negligible) =
            (oracle.rank_of(&state.centre).excess, state.merit_here(), plan.precision.negligible());
        let is_far = !far_variables(&oracle.space, &state.centre.x, false).is_empty();
        let has_gained = state.program.merit(&self.mark, &state.penalties) - here
            > negligible.max(if is_far { CRAWL * here.abs() } else { 0.0 });
        if has_gained && !(plan.is_elastic && excess > 0.9 * self.least_excess) {
            (self.mark, self.idle, self.least_excess) =
                (state.model.values.clone(), 0.0, excess.min(self.least_excess));
        }

        // The merit's weights change, so its gains may go round in a circle. The best point's cannot.
        let best = oracle.history.rank();
        if best.excess < self.record.excess / 2.0
            || best.is_feasible() && best.score < self.record.score - negligible
        {
            (self.record, self.fruitless, self.least_doubt) = (best, 0.0, f64::INFINITY);
        }
        plan.precision.idle = self.idle.max(self.fruitless);
    }

    pub fn is_stuck(&self, oracle: &Oracle, state: &State, plan: &Plan) -> bool {
        let (x, reach) = (&state.centre.x, &state.sizes * state.radius);
        let is_cramped = oracle.space.is_within_grain(x, &reach)
            || reach < oracle.space.modest_sizes(x) * NEGLIGIBLE_SHARE;
        let is_idle = self.idle > PATIENCE || self.fruitless > FRUITLESS + x.len() as f64;
        // Outside the limits, a model that sees no gain has nothing to wait for.
        let is_stranded = plan.is_elastic && plan.promises_nothing() && self.idle > 1.0;
        is_cramped
            || is_stranded
            || if plan.precision.is_rough { plan.precision.is_spent() } else { is_idle }
    }
}
