//! Profile intervals: all their ends on one model, each borne out by a real point.

mod extreme;
mod opening;
mod quest;
mod region;
mod rounds;
mod warp;

use std::sync::Arc;

use super::ledger::Ledger;
use crate::{Search, Settings, Solution, Uncertainty};

impl Ledger {
    /// A search for the profile intervals around the `solution` of a fit, unless what is `known` of it
    /// has no errors.
    /// It ends with the same solution and the intervals, or without them if it has met a better fit.
    pub fn intervals(
        &self,
        solution: &Solution,
        known: Uncertainty,
        level: f64,
        width: usize,
    ) -> Option<Search> {
        let (space, mut solution) = (self.space_at(&solution.x).ok()?, solution.clone());
        known.ellipsoid.scatter?;
        let ledger = self.clone();
        let settings = Settings { width, ..self.settings.clone() };
        Some(Search::passing_rows(space, &settings, async move |mut oracle| {
            let intervals =
                rounds::find(&mut oracle, &ledger, &known, level, &mut solution.value).await;
            solution.uncertainty = Some(Arc::new(Uncertainty { intervals, ..known }));
            solution
        }))
    }
}
