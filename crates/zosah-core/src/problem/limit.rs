//! Limits on simulated outputs, and how a point stands against them.

use crate::{InvalidInput, Numbers};

/// The most numbers that may have a limit.
pub const MAX_LIMITS: usize = 1_000_000;
/// An equality's tolerance as a share of its span: its limit, or what a variable's size moves it by.
pub(crate) const EQUALITY_TOLERANCE: f64 = 1e-9;

/// How far each number of an output may be from an equality, by the output's name.
pub type Tolerances = Vec<(String, Numbers)>;

/// lower ≤ number ≤ upper, for each number of one output. Equal ends make an equality.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Limit {
    /// The output's name.
    pub output: String,
    /// The lower ends. −∞ is open.
    pub lower: Numbers,
    /// The upper ends. +∞ is open.
    pub upper: Numbers,
    /// Whether there is one pair of ends for each number, and not one for all.
    pub is_each: bool,
    /// What a search has found that the output's digits and slopes allow.
    pub(super) tolerances: Numbers,
    /// What labels call the output's first number.
    pub(super) first: usize,
}

/// One limited number at one point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LimitState {
    /// The output's name.
    pub output: String,
    /// The number's place in the output, from 0, unless the output is a lone number.
    pub index: Option<usize>,
    /// What was simulated.
    pub value: f64,
    /// The lower end, or −∞.
    pub lower: f64,
    /// The upper end, or +∞.
    pub upper: f64,
    /// How far an equality may be missed. It is 0 for an inequality.
    pub tolerance: f64,
    /// How far the value is outside the limit, or 0 if the limit holds.
    pub violation: f64,
    /// Whether the limit holds the result where it is.
    pub is_active: bool,
    /// The change of the best f for a unit rise of the limit, if the search came to its own end.
    pub multiplier: Option<f64>,
    /// Whether it is one of the limits that could not be met together.
    pub is_conflicting: bool,
    first: usize,
}

impl LimitState {
    /// `mass`, or `stress[3]`.
    pub fn label(&self) -> String {
        label(&self.output, self.index.map(|index| index + self.first))
    }
}

pub(crate) fn label(output: &str, index: Option<usize>) -> String {
    index.map_or_else(|| output.to_owned(), |index| format!("{output}[{index}]"))
}

/// How far `value` is outside [lower, upper], or 0 if that is within the `tolerance`.
pub(crate) fn violation(value: f64, lower: f64, upper: f64, tolerance: f64) -> f64 {
    let miss = (lower - value).max(value - upper);
    if miss > tolerance { miss } else { 0.0 }
}

impl Limit {
    pub(super) fn new(output: String, lower: &[f64], upper: &[f64], is_each: bool) -> Self {
        let (lower, upper) = (lower.to_vec().into(), upper.to_vec().into());
        Self { output, lower, upper, is_each, tolerances: Numbers::default(), first: 0 }
    }

    /// The lower and the upper end for the number at `index`.
    pub fn ends(&self, index: usize) -> (f64, f64) {
        let index = if self.is_each { index } else { 0 };
        (self.lower[index], self.upper[index])
    }

    /// Whether any of its ends are equal.
    pub fn has_equality(&self) -> bool {
        self.lower.iter().zip(self.upper.iter()).any(|(lower, upper)| lower == upper)
    }

    pub(super) fn tolerance(&self, index: usize) -> f64 {
        match self.ends(index) {
            (lower, upper) if lower < upper => 0.0,
            (end, _) => {
                let found = self.tolerances.get(index).copied().filter(|&found| found > 0.0);
                found.unwrap_or(EQUALITY_TOLERANCE * end.abs())
            }
        }
    }

    pub(super) fn violation(&self, index: usize, value: f64) -> f64 {
        let (lower, upper) = self.ends(index);
        violation(value, lower, upper, self.tolerance(index))
    }

    /// The state of each of the output's `values`, as far as they alone show it.
    pub(super) fn states(&self, values: &[f64]) -> impl Iterator<Item = LimitState> {
        values.iter().enumerate().map(move |(index, &value)| {
            let (lower, upper) = self.ends(index);
            LimitState {
                output: self.output.clone(),
                index: self.index(index, values.len()).map(|_| index),
                value,
                lower,
                upper,
                tolerance: self.tolerance(index),
                violation: self.violation(index, value),
                is_active: lower == upper || value == lower || value == upper,
                multiplier: None,
                is_conflicting: false,
                first: self.first,
            }
        })
    }

    /// The index by which messages call a number of an output of this `length`.
    pub(crate) fn index(&self, index: usize, length: usize) -> Option<usize> {
        (self.is_each || length > 1).then_some(index + self.first)
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        let (output, count) = (&self.output, self.lower.len());
        if count != self.upper.len() {
            let upper = self.upper.len();
            return Err(InvalidInput(format!(
                "`{output}` has {count} lower limits, but {upper} upper ones"
            )));
        }
        for (index, (&lower, &upper)) in self.lower.iter().zip(self.upper.iter()).enumerate() {
            let fault = match () {
                () if lower.is_nan() || upper.is_nan() => "a limit is NaN".into(),
                () if lower > upper => {
                    format!("the lower limit {lower:?} is above the upper limit {upper:?}")
                }
                () if lower == upper && lower.is_infinite() => format!("no number is {lower:?}"),
                () => continue,
            };
            let label = label(output, self.index(index, count));
            return Err(InvalidInput(format!("{label}: {fault}")));
        }
        Ok(())
    }
}
