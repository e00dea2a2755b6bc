//! The errors of a fit in the prior's modes.

use std::sync::Arc;

use crate::{Fitting, Point, Uncertainty, model::Tangent, space::Space};

impl Tangent {
    /// Those at the result `x`. What the runs have not shown of the slopes counts as an error of the data, so these are rather too large than too small.
    pub fn uncertainty(
        self: Arc<Self>,
        space: &Space,
        fitting: &Fitting,
        x: &Point,
    ) -> Uncertainty {
        let centre = self.modes.standardise(space, x);
        let (deviations, n) = (self.deviations(), space.axes_by_index().len());
        let (mut standard_errors, mut logarithmic, mut on_bound) =
            (vec![None; n], vec![false; n], Vec::new());
        for (i, (&u, &[lower, upper])) in centre.iter().zip(self.modes.bounds.iter()).enumerate() {
            let (axis, prior) = (space.axis(i), self.modes.prior(i));
            standard_errors[axis.index] = Some(deviations[i] * prior.unit_at(prior.value_at(u)));
            logarithmic[axis.index] = axis.logarithmic;
            on_bound
                .extend(((u - lower).min(upper - u) < 0.01 * deviations[i]).then_some(axis.index));
        }
        Uncertainty {
            rank: space.dimension(),
            degrees_of_freedom: self.residuals.len(),
            absolute_errors: fitting.absolute_errors,
            standard_errors,
            logarithmic,
            on_bound,
            modes: Some(self.centre.len()),
            tangent: Some(self),
            ..Uncertainty::default()
        }
    }
}
