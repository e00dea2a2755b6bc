//! The points that might be the best under other tolerances of the equalities.
//!
//! A search learns those tolerances as it goes, so a point may become feasible, or cease to be.

use zosah_core::Goal;

use super::best::Best;

/// The Pareto front of value and miss, among the points that meet every inequality.
#[derive(Clone, Debug, Default)]
pub(super) struct Contenders(Vec<(f64, Best)>);

impl Contenders {
    pub fn offer(&mut self, point: &Best, goal: &Goal) {
        let offered = (miss(point, goal), Best { violation: 0.0, excess: 0.0, ..point.clone() });
        let dominates = |a: &(f64, Best), b: &(f64, Best)| a.0 <= b.0 && !b.1.beats(&a.1, goal);
        if offered.0.is_finite() && !self.0.iter().any(|held| dominates(held, &offered)) {
            self.0.retain(|held| !dominates(&offered, held));
            self.0.push(offered);
        }
    }

    /// Measures the misses against the tolerances that `goal` has now, and gives the points.
    pub fn rescale(&mut self, goal: &Goal) -> Vec<Best> {
        self.0.iter_mut().for_each(|(held, point)| *held = miss(point, goal));
        self.0.iter().map(|(_, point)| point.clone()).collect()
    }

    pub fn forget(&mut self, is_chosen: impl Fn(&Best) -> bool) {
        self.0.retain(|(_, point)| !is_chosen(point));
    }
}

/// The worst miss of an equality in units of its tolerance, or ∞ if an inequality is broken.
fn miss(point: &Best, goal: &Goal) -> f64 {
    let misses = goal.limit_states(&point.outputs).into_iter().map(|state| match () {
        () if state.lower == state.upper => {
            (state.value - state.lower).abs() / state.tolerance.max(1e-150)
        }
        () if state.violation > 0.0 => f64::INFINITY,
        () => 0.0,
    });
    misses.fold(0.0, f64::max)
}
