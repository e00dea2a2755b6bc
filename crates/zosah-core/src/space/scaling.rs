//! How a search would see each variable, for front ends that show it.

use super::domain::Space;
use crate::{Goal, Variable};

/// The coordinate in which a variable is searched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    /// The size of a change that matters: in the variable's units, or in its natural logarithm if it
    /// is logarithmic. A pinned variable has 0.
    pub scale: f64,
    /// Whether it is searched in its logarithm.
    pub logarithmic: bool,
}

/// The scaling with which a search over `variables` starts, if it has no limits and no `reduce`.
pub fn scaling(variables: &[Variable]) -> Vec<Scaling> {
    Goal::default().scaling(variables)
}

impl Goal {
    /// The scaling with which a search for this goal starts.
    pub fn scaling(&self, variables: &[Variable]) -> Vec<Scaling> {
        let mut all = vec![Scaling { scale: 0.0, logarithmic: false }; variables.len()];
        if let Ok(space) = Space::new(variables, self) {
            for (axis, &scale) in space.axes.iter().zip(&space.scale) {
                all[axis.index] = Scaling { scale, logarithmic: axis.logarithmic };
            }
        }
        all
    }
}
