//! A candidate for the result of a run.

use zosah_core::{EvalId, Goal, Outputs, Point};

/// A point with its value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best {
    /// The point.
    pub point: Point,
    /// The objective's value there.
    pub value: f64,
    /// How far the worst limit is missed there, or 0.
    pub violation: f64,
    /// The same in spans of each output, by which points are ranked.
    pub excess: f64,
    /// What was simulated there, if the value was worked out from outputs.
    pub outputs: Outputs,
    /// The evaluation that gave the value, unless the user did.
    pub id: Option<EvalId>,
    /// If the value is the mean of repeats that differ, its standard error.
    pub error: Option<f64>,
}

impl Best {
    /// A point with these `outputs`, judged by the limits of `goal`.
    pub(super) fn new(
        point: Point,
        value: f64,
        outputs: Outputs,
        id: Option<EvalId>,
        goal: &Goal,
    ) -> Self {
        let (violation, excess) = (goal.violation(&outputs), goal.excess(&outputs));
        Self { point, value, violation, excess, outputs, id, error: None }
    }

    /// A tie goes to the lower id, whichever finished first. A given point wins none.
    pub(super) fn beats(&self, other: &Self, goal: &Goal) -> bool {
        let order = goal.rank_scores((self.value, self.excess), (other.value, other.excess));
        order.is_lt() || order.is_eq() && self.id.is_some() && self.id < other.id
    }
}
