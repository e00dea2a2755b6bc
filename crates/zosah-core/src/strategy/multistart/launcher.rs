//! Makes the search for a start, and says how many workers it may plan for.

use crate::{Goal, Point, Search, Settings, Variable, tuning};

pub struct Launcher {
    variables: Vec<Variable>,
    pub settings: Settings,
    pub goal: Goal,
    /// The number of free variables.
    dimension: usize,
    /// How many numbers an evaluation gives to a search.
    pub row_length: usize,
}

impl Launcher {
    pub fn new(variables: &[Variable], settings: &Settings, goal: &Goal, dimension: usize) -> Self {
        let (variables, settings, goal) = (variables.to_vec(), settings.clone(), goal.clone());
        Self { variables, settings, goal, dimension, row_length: 0 }
    }

    /// `None` if `start` has a value that is not allowed.
    pub fn search(&self, start: &Point, width: usize) -> Option<Search> {
        let moved = |(variable, start): (&Variable, f64)| Variable {
            start: start.clamp(variable.lower, variable.upper),
            reference: Some(variable.start),
            ..variable.clone()
        };
        let variables: Vec<_> = self.variables.iter().zip(start.to_vec()).map(moved).collect();
        Search::for_goal(&variables, &Settings { width, ..self.settings.clone() }, &self.goal).ok()
    }

    /// A narrow search needs the fewest evaluations, and a wide one the fewest rounds. So only the
    /// leader is wide.
    pub fn width(&self, is_leader: bool) -> usize {
        let (all, gradient) = (self.settings.width, self.dimension + 1);
        let narrow = if self.goal.is_fit() || self.goal.is_design() { gradient / 2 } else { 1 };
        let wide = (tuning::LEADER_SHARE * all as f64) as usize;
        let wide = if is_leader { wide.min(tuning::LEADER_GRADIENTS * gradient) } else { 0 };
        narrow.max(wide).max(all / self.most_searches()).clamp(1, all)
    }

    /// How many searches may run at once, and how many more may wait with their models.
    pub fn most_searches(&self) -> usize {
        let n = self.dimension;
        let archive = (self.row_length * (12 * n + 60)).min(tuning::FIT_KEPT_NUMBERS);
        (tuning::SEARCHES_NUMBERS / (3 * n * n.min(1500) + archive + 1)).clamp(2, 1000)
    }

    /// The evaluations over which a search's progress is judged.
    pub fn window(&self) -> u64 {
        tuning::LAG_GRADIENTS * (self.dimension as u64 + 1)
    }

    /// How many of the best minima get the final check, whose cost grows as n².
    pub fn checked(&self) -> usize {
        (tuning::CHECKS_POINTS / (self.dimension + 1).pow(2)).clamp(3, 10)
    }
}
