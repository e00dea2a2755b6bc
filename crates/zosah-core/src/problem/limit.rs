//! Limits on simulated outputs, and how a point stands against them.

use crate::{InvalidInput, Numbers};

/// The most numbers that may have a limit.
pub const MAX_LIMITS: usize = 1_000_000;

/// A figure for each number of some outputs, by the output's name.
pub type ByOutput = Vec<(String, Numbers)>;

/// What a search has found out about the limited outputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitScales {
    /// How far each number may miss its limit: an equality, or inequalities that leave no room.
    pub tolerances: ByOutput,
    /// How far the variables' sizes move each number. Violations are compared in these.
    pub spans: ByOutput,
    /// With a margin, the σ that the variables' scatter gives each number.
    pub spreads: ByOutput,
}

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
    /// The index of the case that it holds in.
    pub case: Option<usize>,
    /// What a search has found that the output's digits and slopes allow.
    pub(super) tolerances: Numbers,
    pub(super) spans: Numbers,
    /// How far inside its ends each number must stay, once a search has found that.
    pub(super) margins: Option<Numbers>,
    /// What labels call the output's first number.
    pub(super) first: usize,
}

/// One limited number at one point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LimitState {
    /// The output's name.
    pub output: String,
    /// The index of its case, whose name is then a part of `output`.
    pub case: Option<usize>,
    /// The number's place in the output, from 0, unless the output is a lone number.
    pub index: Option<usize>,
    /// What was simulated.
    pub value: f64,
    /// The lower end, or −∞.
    pub lower: f64,
    /// The upper end, or +∞.
    pub upper: f64,
    /// How far the limit may be missed. It is 0 for an inequality, unless the limits leave no room.
    pub tolerance: f64,
    /// How far inside its ends the value must stay for the [margin](crate::Goal::margin), or 0.
    pub margin: f64,
    /// How far the value is outside the limit and its margin, or 0 if they hold.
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

impl Limit {
    pub(super) fn new(output: String, lower: &[f64], upper: &[f64], is_each: bool) -> Self {
        let (lower, upper) = (lower.to_vec().into(), upper.to_vec().into());
        let (tolerances, spans) = Default::default();
        Self {
            output,
            lower,
            upper,
            is_each,
            case: None,
            tolerances,
            spans,
            margins: None,
            first: 0,
        }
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

    /// Until a search has said more, an equality may be missed by round-off alone.
    pub(super) fn tolerance(&self, index: usize) -> f64 {
        let (lower, upper) = self.ends(index);
        let round_off = if lower == upper { 4.0 * f64::EPSILON * lower.abs() } else { 0.0 };
        self.tolerances.get(index).map_or(round_off, |found| found.max(round_off))
    }

    pub(super) fn span(&self, index: usize) -> f64 {
        self.spans.get(index).copied().unwrap_or(1.0)
    }

    /// An equality has none.
    pub(super) fn margin(&self, index: usize) -> f64 {
        let (lower, upper) = self.ends(index);
        let found = self.margins.as_ref().and_then(|margins| margins.get(index).copied());
        found.filter(|_| lower < upper).unwrap_or(0.0)
    }

    /// How far `value` is outside the ends and the margin, or 0 if that is within the tolerance.
    pub(super) fn violation(&self, index: usize, value: f64) -> f64 {
        let (lower, upper) = self.ends(index);
        let miss = (lower - value).max(value - upper) + self.margin(index);
        if miss > self.tolerance(index) { miss } else { 0.0 }
    }

    /// The worst violation among `values`: in their units, and in their spans.
    pub(super) fn worst(&self, values: &[f64]) -> (f64, f64) {
        values.iter().enumerate().fold((0.0, 0.0), |(worst, excess), (i, &value)| {
            let violation = self.violation(i, value);
            (violation.max(worst), (violation / self.span(i)).max(excess))
        })
    }

    /// The state of each of the output's `values`, as far as they alone show it.
    pub(super) fn states(&self, values: &[f64]) -> impl Iterator<Item = LimitState> {
        values.iter().enumerate().map(move |(index, &value)| {
            let (lower, upper) = self.ends(index);
            LimitState {
                output: self.output.clone(),
                case: self.case,
                index: self.index(index, values.len()).map(|_| index),
                value,
                lower,
                upper,
                tolerance: self.tolerance(index),
                margin: self.margin(index),
                violation: self.violation(index, value),
                is_active: lower == upper || value == lower || value == upper,
                multiplier: None,
                is_conflicting: false,
                first: self.first,
            }
        })
    }

    /// What messages call the number at `index` of an output of this `length`.
    pub(super) fn label(&self, index: usize, length: usize) -> String {
        label(&self.output, self.index(index, length))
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
            let label = self.label(index, count);
            return Err(InvalidInput(format!("{label}: {fault}")));
        }
        Ok(())
    }
}

impl LimitScales {
    /// With the tolerances of `other` where they are wider, and with its spans if there are none.
    pub(crate) fn joined(mut self, other: &Self) -> Self {
        other
            .tolerances
            .iter()
            .for_each(|(output, each)| widen(&mut self.tolerances, output, each));
        if self.spans.is_empty() {
            self.spans.clone_from(&other.spans);
        }
        self
    }
}

/// Raises the figures of an `output` to `least`.
pub(super) fn widen(all: &mut ByOutput, output: &str, least: &[f64]) {
    match all.iter_mut().find(|(name, _)| name == output) {
        Some((_, each)) => *each = each.iter().zip(least).map(|(a, b)| a.max(*b)).collect(),
        None => all.push((output.into(), least.to_vec().into())),
    }
}
