//! Where a search ended.

use std::sync::Arc;

use crate::{Intervals, Point, Reason, Uncertainty};

/// The end of a search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// Why it ended.
    pub reason: Reason,
    /// The reason that holds instead if the objective gives another value at `x` when it is asked again.
    pub(crate) unless_repeatable: Option<Box<Reason>>,
    /// The search's own best point, or its start if nothing had a value.
    pub x: Point,
    /// The value there, or NaN.
    pub value: f64,
    /// How far the worst limit is missed there, or 0.
    pub violation: f64,
    /// The same in spans of each output, by which points are ranked.
    pub(crate) excess: f64,
    /// For each limited number, the change of the score for a unit rise of its limit. It is empty
    /// if they are not known.
    pub multipliers: Box<[f64]>,
    /// What margins have cost on the model, or ∞ if it cannot tell.
    pub margin_cost: f64,
    /// The index and the name of each variable that had no effect.
    pub idle_variables: Vec<(usize, String)>,
    /// The parameter and the output that stand in the way of a success, where one is to blame.
    pub parameter: Option<String>,
    /// See [`Self::parameter`].
    pub output: Option<String>,
    /// How well a fit's parameters are known at `x`, if a Jacobian could be measured there.
    pub uncertainty: Option<Arc<Uncertainty>>,
}

impl Solution {
    /// The same, once the objective has given another value at `x`.
    pub fn unrepeatable(mut self) -> Self {
        self.reason = self.unless_repeatable.take().map_or(self.reason, |reason| *reason);
        self
    }

    /// What a search for [intervals](crate::Ledger::intervals) has found.
    pub fn intervals(&self) -> Option<&Intervals> {
        self.uncertainty.as_ref()?.intervals.as_ref()
    }

    pub(crate) fn new(reason: Reason, x: Point, value: f64) -> Self {
        let (multipliers, idle_variables, parameter, output, uncertainty) = Default::default();
        Self {
            reason,
            unless_repeatable: None,
            x,
            value,
            violation: 0.0,
            excess: 0.0,
            multipliers,
            margin_cost: f64::INFINITY,
            idle_variables,
            parameter,
            output,
            uncertainty,
        }
    }
}

/// The point that a search believes in, where that need not be the one with the lowest value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Belief {
    /// The point.
    pub x: Point,
    /// The value that the search has for it.
    pub value: f64,
    /// Its [excess](crate::Goal::excess) over the limits.
    pub excess: f64,
    /// Whether values scatter, so that the lowest is mostly the luckiest. If not, a lower value was a glitch.
    pub is_noisy: bool,
    /// Whether a model of all points nearby vouches for it, and for the mean of each limited output.
    pub is_modelled: bool,
}
