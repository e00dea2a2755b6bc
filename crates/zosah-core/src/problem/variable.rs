//! What the user knows about each variable.

use std::{fmt, sync::Arc};

use crate::{Discrete, Scatter};

/// One variable of the problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// What messages call it; `x[i]` without one.
    pub name: Option<String>,
    /// Its value at the start.
    pub start: f64,
    /// Its least value, or −∞. Equal bounds pin the variable.
    pub lower: f64,
    /// Its greatest value, or +∞.
    pub upper: f64,
    /// The size of a change that matters, in its own units. The default comes from the bounds or the start.
    pub scale: Option<f64>,
    /// Whether to search in its logarithm. The default is yes for positive bounds a factor of 100 apart.
    pub logarithmic: Option<bool>,
    /// The values that the objective can be given, if not every `f64`.
    pub rounding: Option<Rounding>,
    /// Whether it is an integer, or comes from a catalogue.
    pub discrete: Option<Discrete>,
    /// How far it strays as built, even if it is pinned.
    pub scatter: Option<Scatter>,
    /// The user's start, if `start` is one of many.
    pub(crate) reference: Option<f64>,
}

impl Variable {
    /// A variable without bounds.
    pub fn new(start: f64) -> Self {
        Self {
            name: None,
            start,
            lower: f64::NEG_INFINITY,
            upper: f64::INFINITY,
            scale: None,
            logarithmic: None,
            rounding: None,
            discrete: None,
            scatter: None,
            reference: None,
        }
    }

    /// The value from which its scale is guessed. It is the same for all starts of a problem.
    pub(crate) fn typical(&self) -> f64 {
        self.reference.unwrap_or(self.start)
    }

    /// What messages call it, if it is the variable at `index`.
    pub fn label(&self, index: usize) -> String {
        self.name.clone().unwrap_or_else(|| format!("x[{index}]"))
    }
}

/// Takes a value to the nearest one that the objective can be given, such as a narrow text field's.
#[derive(Clone)]
pub struct Rounding(Arc<dyn Fn(f64) -> f64 + Send + Sync>);

impl Rounding {
    /// `round` must be finite, keep the order of values, and leave its own results alone.
    pub fn new(round: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(round))
    }

    /// The value that stands in for `value`.
    pub fn apply(&self, value: f64) -> f64 {
        self.0(value)
    }
}

impl fmt::Debug for Rounding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Rounding")
    }
}
