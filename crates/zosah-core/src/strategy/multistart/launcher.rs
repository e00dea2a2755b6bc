//! How many searches may run, and how many workers each may plan for.

use super::local_search::TREND;
use crate::{model::ARCHIVED_NUMBERS, search::Oracle};

/// The best search plans for this share of the workers, and for so many gradients a round at most.
const LEADER_SHARE: f64 = 0.6;
const LEADER_GRADIENTS: usize = 5;
/// This over (n + 1)² is the number of minima that get the final check.
const CHECKS_POINTS: usize = 250;

pub struct Launcher {
    pub workers: usize,
    /// Whether a search sees all outputs, and so gains from half a gradient in each round.
    has_rows: bool,
    /// The number of free variables.
    dimension: usize,
    /// How many numbers an evaluation gives to a search.
    pub row_length: usize,
}

impl Launcher {
    pub fn new(oracle: &Oracle, dimension: usize) -> Self {
        let has_rows = oracle.goal.is_fit() || oracle.goal.is_design();
        Self { workers: oracle.settings.width, has_rows, dimension, row_length: 0 }
    }

    /// A narrow search needs the fewest evaluations, and a wide one the fewest rounds. So only the
    /// leader is wide.
    pub fn width(&self, is_leader: bool) -> usize {
        let (all, gradient) = (self.workers, self.dimension + 1);
        let narrow = if self.has_rows { gradient / 2 } else { 1 };
        let wide = (LEADER_SHARE * all as f64) as usize;
        let wide = if is_leader { wide.min(LEADER_GRADIENTS * gradient) } else { 0 };
        narrow.max(wide).max(all / self.most_searches()).clamp(1, all)
    }

    /// How many searches may run at once, and how many more may wait with their models.
    pub fn most_searches(&self) -> usize {
        let n = self.dimension;
        let archive = (self.row_length * (12 * n + 60)).min(ARCHIVED_NUMBERS);
        (ARCHIVED_NUMBERS / (3 * n * n.min(1500) + archive + 1)).clamp(2, 1000)
    }

    /// The evaluations over which a search's progress is judged.
    pub fn window(&self) -> u64 {
        TREND as u64 * (self.dimension as u64 + 1)
    }

    /// How many of the best minima get the final check, whose cost grows as n².
    pub fn checked(&self) -> usize {
        (CHECKS_POINTS / (self.dimension + 1).pow(2)).clamp(3, 10)
    }
}
