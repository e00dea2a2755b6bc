//! How far a variable, as built, strays from its design.

use std::{fmt, num::ParseFloatError, str::FromStr};

/// The standard deviation of a normal scatter. As text it is `0.5` or `1%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scatter {
    /// In the variable's own unit.
    Absolute(f64),
    /// As a share of its value, so that 1% is 0.01.
    Relative(f64),
}

impl Scatter {
    /// The standard deviation where the variable has this `value`.
    pub fn sigma(self, value: f64) -> f64 {
        match self {
            Self::Absolute(sigma) => sigma,
            Self::Relative(share) => share * value.abs(),
        }
    }
}

impl FromStr for Scatter {
    type Err = ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().strip_suffix('%') {
            Some(percent) => Ok(Self::Relative(percent.trim().parse::<f64>()? / 100.0)),
            None => text.trim().parse().map(Self::Absolute),
        }
    }
}

impl fmt::Display for Scatter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Absolute(sigma) => write!(f, "{sigma:?}"),
            Self::Relative(share) => write!(f, "{}%", (100.0 * share) as f32),
        }
    }
}
