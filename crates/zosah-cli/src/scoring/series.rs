//! Measured values beside the simulated ones, or why they cannot be put side by side.

use serde::{Deserialize, Serialize};
use zosah::{Case, Cause, Failure, Loss, journal::Numbers};

use crate::text::{dates::Kind, table::Wanted};

/// A column of measurements that says where a row belongs, as that of `match` does, or that may.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    /// As the problem file names it.
    pub wanted: Wanted,
    /// As the table names it.
    pub name: String,
    #[serde(default)]
    pub unit: String,
    #[serde(default)]
    pub place: usize,
    pub kind: Kind,
    pub values: Numbers,
}

/// One compared column, or one output with a target.
pub struct Series<'a> {
    /// The index of its `[[fit]]`, or the number of those plus the index of its target.
    pub part: usize,
    pub case: Option<&'a str>,
    /// The simulated table's name, or the output's.
    pub source: &'a str,
    pub name: String,
    pub loss: Loss,
    pub is_logarithmic: bool,
    /// The name of its noise level, if that is estimated.
    pub level: Option<&'a str>,
    /// The rows of the measured table that have a value, and the line of every row.
    pub rows: Vec<usize>,
    pub lines: &'a [usize],
    /// The name of every row, if each is an output of its own.
    pub names: &'a [String],
    pub key: Option<&'a Key>,
    /// In a fit, the place of the measured column.
    pub place: usize,
    /// How many of the measurements lie beyond the simulated rows.
    pub beyond: usize,
    pub measured: Vec<f64>,
    pub sigma: Vec<f64>,
    pub simulated: Vec<f64>,
    /// With `match`, that column and this one as they were simulated.
    pub curve: Option<[Numbers; 2]>,
}

impl Series<'_> {
    /// A `name` of its own, with its case.
    pub fn label(&self, name: &str) -> String {
        self.case.map_or(name.to_owned(), |case| Case::new(case).label(name))
    }

    pub fn residuals(&self) -> impl Iterator<Item = f64> {
        let difference =
            |(a, b): (&f64, &f64)| if self.is_logarithmic { (a / b).ln() } else { a - b };
        let differences = self.simulated.iter().zip(&self.measured).map(difference);
        differences.zip(&self.sigma).map(|(difference, sigma)| difference / sigma)
    }

    /// The values that lie so many `sigmas` below and above `value`, in the row at this place.
    pub fn around(&self, value: f64, at: usize, sigmas: f64) -> [f64; 2] {
        let moved = |by: f64| if self.is_logarithmic { value * by.exp() } else { value + by };
        [-sigmas, sigmas].map(|sigmas| moved(sigmas * self.sigma[at]))
    }

    /// Whether it is a column such as `time`, which the simulator only copies.
    pub fn is_exact(&self) -> bool {
        !self.lines.is_empty() && self.simulated == self.measured
    }

    /// What it adds to the value.
    pub fn sum(&self) -> f64 {
        self.residuals().map(|residual| self.loss.of(residual)).sum()
    }

    /// Where each measurement was taken: its `match` value, or else its row from 1.
    pub fn places(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|&row| self.key.map_or(row as f64 + 1.0, |key| key.values[row]))
    }

    pub fn kind(&self) -> Kind {
        self.key.map_or(Kind::Number, |key| key.kind)
    }
}

/// Why outputs have no value.
#[derive(Debug)]
pub struct Mismatch {
    pub cause: Cause,
    pub detail: String,
    /// The simulated table and the column in it that lacks a value.
    pub column: Option<(String, usize)>,
}

impl Mismatch {
    pub(super) fn new(detail: String) -> Self {
        Self { cause: Cause::Unreadable, detail, column: None }
    }

    pub(super) fn of(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}

impl From<Mismatch> for Failure {
    fn from(mismatch: Mismatch) -> Self {
        Self::new(mismatch.cause, mismatch.detail)
    }
}
