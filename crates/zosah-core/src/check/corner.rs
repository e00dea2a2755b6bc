//! The check of a point at which an output's kinks meet. No stencil can show a bowl there, so it is at best good.

use super::{
    candidate::Checked,
    finding::{Conclusion, Finding},
    poll::{Poll, expanding_poll},
    run_off::far_variables,
};
use crate::{
    Reason,
    model::Model,
    search::{Chart, Oracle},
};

/// A point from which planes of all the pieces nearby promise only a `negligible` gain, though so much may be `left`.
pub struct Corner {
    /// One of the merit itself, in all variables.
    pub chart: Chart,
    pub left: f64,
    pub negligible: f64,
}

impl Corner {
    /// Planes promise nothing on a plateau, at a saddle or under too small a scale either, so the axes are polled.
    pub async fn check(self, oracle: &mut Oracle) -> Checked {
        let Self { chart, left, negligible } = self;
        let suspect = far_variables(&oracle.space, &chart.centre.x, false).first().copied();
        let at = oracle.enter(chart);
        let model = Model::blank(&oracle.space, at.clone());
        let finding =
            match expanding_poll(oracle, &model, at.f - negligible, Vec::new(), &[], false).await.0
            {
                Poll::Lower(lower) => Finding::Elsewhere(lower),
                Poll::Doubt(doubt) => Finding::Doubt(doubt),
                Poll::Enclosed { idle } => Finding::Minimum(
                    Conclusion {
                        idle,
                        suspect,
                        ..Reason::Cornered { left, limit: negligible }.into()
                    },
                    at.clone(),
                ),
            };
        oracle.summarise_check(&at, &model.gradient, oracle.noise.level(at.f), finding.describe());
        let is_modelled = matches!(finding, Finding::Doubt(_));
        Checked { least_gain: left, is_modelled, ..Checked::new(oracle, finding, None) }
    }
}
