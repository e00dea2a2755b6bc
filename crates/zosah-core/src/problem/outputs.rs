//! What a simulation gave, before any goal scored it.

use serde::{Deserialize, Deserializer, Serialize};

use super::numbers::LONGEST_AS_TEXT;
use crate::Numbers;

/// The outputs of one evaluation with their names, in the user's order.
pub type Outputs = Vec<(String, Output)>;

/// One named result of a simulation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Output {
    /// One number. If it is not finite, it reads back as NaN.
    Number(#[serde(deserialize_with = "null_as_nan")] f64),
    /// Several numbers, as many at every point.
    Vector(Numbers),
    /// A table as it was simulated, with any number of rows.
    Table {
        /// Each column with its name.
        columns: Vec<(String, Numbers)>,
    },
}

impl Output {
    /// The numbers, unless it is a table.
    pub fn numbers(&self) -> Option<&[f64]> {
        match self {
            Self::Number(number) => Some(std::slice::from_ref(number)),
            Self::Vector(numbers) => Some(numbers),
            Self::Table { .. } => None,
        }
    }

    /// Moves its numbers into memory that the calling thread allocates.
    #[doc(hidden)]
    pub fn reallocate(&mut self) {
        let renew = |numbers: &mut Numbers| *numbers = numbers.iter().copied().collect();
        match self {
            Self::Number(_) => {}
            Self::Vector(numbers) => renew(numbers),
            Self::Table { columns } => columns.iter_mut().for_each(|(_, column)| renew(column)),
        }
    }

    /// Whether it is one number, or a vector of up to 64.
    pub fn is_short(&self) -> bool {
        self.numbers().is_some_and(|numbers| numbers.len() <= LONGEST_AS_TEXT)
    }
}

impl From<f64> for Output {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<Vec<f64>> for Output {
    fn from(numbers: Vec<f64>) -> Self {
        Self::Vector(numbers.into())
    }
}

fn null_as_nan<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::NAN))
}
