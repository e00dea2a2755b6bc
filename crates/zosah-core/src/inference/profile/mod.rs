//! Profile intervals: all their ends on one model, each borne out by a real point.

mod extreme;
mod opening;
mod quest;
mod region;
mod rounds;
mod warp;

use super::ledger::Ledger;
use crate::{Goal, Search, Settings, Solution};

impl Ledger {
    /// A search for the profile intervals around the `solution` of a fit, unless that has no errors.
    /// It ends with the same solution and the intervals, or without them if it has met a better fit.
    pub fn intervals(&self, solution: &Solution, level: f64, width: usize) -> Option<Search> {
        let (space, mut solution) = (self.space_at(&solution.x).ok()?, solution.clone());
        let (known, ledger) = (solution.uncertainty.clone()?, self.clone());
        known.ellipsoid.scatter?;
        // Its oracle passes whole rows on, and judges none.
        let (settings, bare) =
            (Settings { width, ..self.settings.clone() }, Goal::default().residuals());
        Some(Search::running(space, &settings, &bare, 1, async move |mut oracle| {
            let intervals =
                rounds::find(&mut oracle, &ledger, &known, level, &mut solution.value).await;
            solution.set_intervals(intervals);
            solution
        }))
    }
}
