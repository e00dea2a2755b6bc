//! What an output must stay within.

use serde::{Deserialize, Serialize};
use zosah::{Goal, journal::Numbers};

/// Each end has one number for all of the output's elements, or one for each. ±∞ is open.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub output: String,
    pub lower: Numbers,
    pub upper: Numbers,
}

impl Limit {
    pub fn new(output: &str, [lower, upper]: [f64; 2]) -> Self {
        Self { output: output.to_owned(), lower: vec![lower].into(), upper: vec![upper].into() }
    }

    /// The length of the longer end.
    pub fn length(&self) -> usize {
        self.lower.len().max(self.upper.len())
    }

    /// The limits of one element.
    pub fn ends(&self, at: usize) -> [f64; 2] {
        [&self.lower, &self.upper].map(|end| end[at % end.len()])
    }

    pub(super) fn add_to(&self, goal: Goal) -> Goal {
        if let (&[lower], &[upper]) = (&*self.lower, &*self.upper) {
            return goal.limit(&self.output, lower, upper);
        }
        let (lower, upper): (Vec<_>, Vec<_>) =
            (0..self.length()).map(|at| self.ends(at).into()).unzip();
        goal.limit_each(&self.output, &lower, &upper)
    }
}
