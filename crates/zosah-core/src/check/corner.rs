//! The check of a point at which an output's kinks meet. No stencil can show a bowl there, so it is at best good.

use super::{
    candidate::Checked,
    finding::{Conclusion, Finding, after_outlier},
    passes::FEW_VARIABLES,
    poll::{Poll, expanding_poll},
    precision::most_left,
    run_off::far_variables,
};
use crate::{
    Reason, Vector,
    differences::is_confirmed,
    model::Model,
    search::{Chart, Oracle},
    space::{Centre, FIRST_STRIDE, Iterate, Offset},
};

/// Planes miss the floor of a valley whose walls bend by more than so many negligible gains in the poll's first stride.
const STIFF: f64 = 6.0;

/// A point from which planes of all the pieces nearby promise only a `negligible` gain, though so much may be `left`.
pub struct Corner {
    /// One of the merit itself, in all variables.
    pub chart: Chart,
    pub left: f64,
    pub negligible: f64,
    /// That of the probes behind the planes, in the sizes.
    pub spacing: f64,
}

impl Corner {
    pub async fn check(self, oracle: &mut Oracle) -> Checked {
        let Self { chart, left, negligible, spacing } = self;
        let suspect = far_variables(&oracle.space, &chart.centre.x, false).first().copied();
        let at = oracle.enter(chart);
        let model = Model::blank(&oracle.space, at.clone());
        // Planes promise nothing on a plateau, at a saddle or under too small a scale either.
        let (poll, _) =
            expanding_poll(oracle, &model, at.f - negligible, Vec::new(), &[], false).await;
        let finding = match poll {
            Poll::Lower(lower) => Finding::Elsewhere(lower),
            _ if !is_confirmed(oracle, &at).await => after_outlier(oracle),
            Poll::Doubt(doubt) => Finding::Doubt(doubt),
            // Among many variables, the digits hide a slope that adds up along a diagonal.
            Poll::Enclosed { .. } if at.x.len() > FEW_VARIABLES => {
                Finding::Doubt(Reason::Unsmooth { by: left, limit: negligible }.into())
            }
            Poll::Enclosed { idle, .. } => {
                let bends = bends(oracle, &at).await;
                let (axis, by) = bends.argmax();
                // Forward and backward differences are f″h apart, so the planes may balance a slope of that order.
                let left = left + bends.norm() / (FIRST_STRIDE / 2.0).powi(2) * spacing;
                if by > STIFF * negligible || left > most_left(oracle, at.f) {
                    let reason = Reason::Unsmooth { by, limit: STIFF * negligible };
                    Finding::Doubt(Conclusion::of(reason, &oracle.space, axis))
                } else {
                    let reason = Reason::Cornered { left, limit: negligible };
                    Finding::Minimum(Conclusion { idle, suspect, ..reason.into() }, at.clone())
                }
            }
        };
        oracle.summarise_check(&at, &model.gradient, oracle.noise.level(at.f), finding.describe());
        let is_modelled = matches!(finding, Finding::Doubt(_));
        Checked { least_gain: left, is_modelled, ..Checked::new(oracle, finding, None) }
    }
}

/// How much f bends along each axis. That is f(s) − 2f(s/2) + f(0) on the side where it is
/// less, since another piece may take over on one.
async fn bends(oracle: &mut Oracle, at: &Iterate) -> Vector {
    let (sizes, centre) = (oracle.space.sizes(&at.x), Centre::new(&oracle.space, at.x.clone()));
    let arms = Vec::from_iter(
        (0..sizes.len()).flat_map(|j| [1.0, -1.0].map(|sign| Offset::Axis(j, sign * sizes[j]))),
    );
    let ends = arms.iter().map(|arm| (arm, FIRST_STRIDE.min(arm.room(&oracle.space, &at.x, 1.0))));
    let offsets =
        Vec::from_iter(ends.flat_map(|(arm, stride)| [(arm, stride), (arm, stride / 2.0)]));
    let values = oracle.merits_around(&centre, &offsets).await;
    let bend = |side: &[f64]| Some(side[0] - 2.0 * side[1] + at.f).filter(|bend| bend.is_finite());
    let bends = values
        .chunks(4)
        .map(|both| both.chunks(2).filter_map(bend).reduce(f64::min).unwrap_or(0.0).abs());
    Vector::from_iterator(sizes.len(), bends)
}
