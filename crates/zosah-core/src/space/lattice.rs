//! The allowed values of discrete variables, as places in the search space.

use std::sync::Arc;

use super::domain::Space;
use crate::{Discrete, Rounding, Variable};

/// Sorts a discrete variable's catalogue, draws its bounds in to allowed values, and makes its
/// rounding give only those.
pub fn prepare(variable: &mut Variable) {
    let (lower, upper) = (variable.lower, variable.upper);
    match &mut variable.discrete {
        None => {}
        Some(Discrete::Integer) => {
            (variable.lower, variable.upper) = (lower.ceil(), upper.floor());
            let nearest =
                move |value| Discrete::Integer.nearest(value, lower, upper).unwrap_or(value);
            variable.rounding = Some(Rounding::new(nearest));
        }
        Some(Discrete::Catalogue(values)) => {
            values.retain(|value| (lower..=upper).contains(value));
            values.sort_by(f64::total_cmp);
            values.dedup();
            let sorted: Arc<[f64]> = values.as_slice().into();
            if sorted.is_empty() {
                return;
            }
            (variable.lower, variable.upper) = (sorted[0], sorted[sorted.len() - 1]);
            variable.rounding = Some(Rounding::new(move |value| {
                let above = sorted.partition_point(|&other| other < value).min(sorted.len() - 1);
                let (below, above) = (sorted[above.saturating_sub(1)], sorted[above]);
                if value - below < above - value { below } else { above }
            }));
        }
    }
}

impl Space {
    pub fn is_discrete(&self, i: usize) -> bool {
        self.axis(i).variable.discrete.is_some()
    }

    /// Whether any variable is discrete.
    pub fn has_discrete(&self) -> bool {
        self.discrete().next().is_some()
    }

    /// The discrete variables.
    pub fn discrete(&self) -> impl Iterator<Item = usize> {
        (0..self.dimension()).filter(|&i| self.is_discrete(i))
    }

    /// The next allowed coordinate on this `side` of the one nearest to `z`.
    pub fn neighbour(&self, i: usize, z: f64, side: f64) -> Option<f64> {
        let (axis, value) = (self.axis(i), self.outward(i, z));
        let next = match axis.variable.discrete.as_ref()? {
            Discrete::Integer => {
                Some(value + side).filter(|&next| Discrete::Integer.allows(next))?
            }
            Discrete::Catalogue(values) => {
                let place = values.partition_point(|&other| other < value);
                *values.get(place.checked_add_signed(side as isize)?)?
            }
        };
        (axis.variable.lower..=axis.variable.upper).contains(&next).then(|| axis.inward(next))
    }

    /// The longer of the steps from `z` to its neighbours, or 0 for a continuous variable.
    pub fn gap(&self, i: usize, z: f64) -> f64 {
        let neighbours = [1.0, -1.0].into_iter().filter_map(|side| self.neighbour(i, z, side));
        neighbours.map(|next| (next - self.settle_one(i, z)).abs()).fold(0.0, f64::max)
    }
}
