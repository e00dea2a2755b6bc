//! Profile intervals.

use super::ledger::Ledger;
use crate::{End, EndKind, Intervals, Search, Solution};

impl Ledger {
    /// A search for the profile intervals around the `solution` of a fit, unless that has no errors.
    /// It ends with the same solution and the intervals, or without them if it has met a better fit.
    pub fn intervals(&self, solution: &Solution, level: f64, width: usize) -> Option<Search> {
        let (space, mut solution) = (self.space_at(&solution.x).ok()?, solution.clone());
        solution.uncertainty.as_ref()?.ellipsoid.scatter?.rise(level).is_finite().then_some(())?;
        let unsure = |value| [End { value, kind: EndKind::Unsure }; 2];
        let parameters = solution.x.to_vec().into_iter().map(unsure).collect();
        solution.set_intervals(Some(Intervals {
            level,
            errors: 1.96,
            parameters,
            predictions: Vec::new(),
        }));
        let settings = crate::Settings { width, ..self.settings.clone() };
        Some(Search::running(space, &settings, &self.goal, 1, async move |_| solution))
    }
}
