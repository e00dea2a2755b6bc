//! What comes back from an evaluation.

use std::fmt;

use super::scoring::check_outputs;
use crate::{Output, Outputs};

/// The name of the one output that a bare vector becomes.
pub(super) const RESIDUALS: &str = "residuals";
/// The names of the two outputs that a value with limited numbers becomes.
pub(super) const VALUE: &str = "f";
const CONSTRAINTS: &str = "constraints";

/// Names one evaluation of a run. Ids rise in the order in which points are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EvalId(pub u64);

impl fmt::Display for EvalId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A value, named outputs, or a failure with its cause.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The objective's value.
    Value(f64),
    /// The objective has no value at this point. The run goes on around it.
    Failed(Failure),
    /// What was simulated. The solver's [`Goal`](crate::Goal) turns it into a value or a failure,
    /// so an evaluation in a journal or a report never has this outcome.
    Outputs(Outputs),
}

impl Outcome {
    /// Named outputs.
    ///
    /// ```
    /// use zosah_core::Outcome;
    ///
    /// let outcome = Outcome::outputs([("mass", 7.5.into()), ("sag", vec![0.1, 0.2].into())]);
    /// ```
    pub fn outputs<N: Into<String>>(outputs: impl IntoIterator<Item = (N, Output)>) -> Self {
        Self::Outputs(outputs.into_iter().map(|(name, output)| (name.into(), output)).collect())
    }

    /// What a simulation gave, or a failure that keeps its error's text.
    pub fn of(result: Result<impl Into<Self>, impl fmt::Display>) -> Self {
        result.map_or_else(|error| Self::failed(Cause::Error, error.to_string()), Into::into)
    }

    /// A failed point.
    pub fn failed(cause: Cause, detail: impl Into<String>) -> Self {
        Self::Failed(Failure::new(cause, detail))
    }

    /// The value, if there is a finite one.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Value(value) if value.is_finite() => Some(*value),
            Self::Value(_) | Self::Failed(_) | Self::Outputs(_) => None,
        }
    }

    /// The failure, if it is one.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Value(_) | Self::Outputs(_) => None,
            Self::Failed(failure) => Some(failure),
        }
    }

    /// The same as what one case gives: outputs, of which a bare value is `f`, or a failure.
    pub fn of_case(self) -> Self {
        let outputs = match self.checked() {
            Self::Value(value) => vec![(VALUE.into(), value.into())],
            Self::Outputs(outputs) => outputs,
            failed @ Self::Failed(_) => return failed,
        };
        check_outputs(&outputs).map_or_else(Self::Failed, |()| Self::Outputs(outputs))
    }

    /// The same outcome, but a failure if its value is not finite.
    pub fn checked(self) -> Self {
        match self {
            Self::Value(value) => value.into(),
            Self::Failed(_) | Self::Outputs(_) => self,
        }
    }
}

/// NaN and the infinities are failures.
impl From<f64> for Outcome {
    fn from(value: f64) -> Self {
        if value.is_finite() {
            Self::Value(value)
        } else {
            Self::failed(Cause::NotFinite, format!("the value is {value}"))
        }
    }
}

/// A vector is one output, named `residuals`.
impl From<Vec<f64>> for Outcome {
    fn from(residuals: Vec<f64>) -> Self {
        Self::outputs([(RESIDUALS, residuals.into())])
    }
}

/// A value and the numbers that have limits are two outputs, named `f` and `constraints`.
impl From<(f64, Vec<f64>)> for Outcome {
    fn from((value, limited): (f64, Vec<f64>)) -> Self {
        Self::outputs([(VALUE, value.into()), (CONSTRAINTS, limited.into())])
    }
}

/// A vector and the numbers that have limits are two outputs, named `residuals` and `constraints`.
impl From<(Vec<f64>, Vec<f64>)> for Outcome {
    fn from((residuals, limited): (Vec<f64>, Vec<f64>)) -> Self {
        Self::outputs([(RESIDUALS, residuals.into()), (CONSTRAINTS, limited.into())])
    }
}

/// Residuals, the numbers that have limits and those that are predicted are three outputs. The last is
/// named `predictions`.
impl From<(Vec<f64>, Vec<f64>, Vec<f64>)> for Outcome {
    fn from((residuals, limited, predicted): (Vec<f64>, Vec<f64>, Vec<f64>)) -> Self {
        let each = [(RESIDUALS, residuals), (CONSTRAINTS, limited), ("predictions", predicted)];
        Self::outputs(each.map(|(name, numbers)| (name, numbers.into())))
    }
}

/// An error is a failure that keeps the error's text.
impl<E: fmt::Display> From<Result<f64, E>> for Outcome {
    fn from(result: Result<f64, E>) -> Self {
        Self::of(result)
    }
}

/// Why a point has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The kind of failure.
    pub cause: Cause,
    /// What a person needs to mend it.
    pub detail: String,
}

impl Failure {
    /// A failure of this kind.
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        Self { cause, detail: detail.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The value was NaN or infinite.
    NotFinite,
    /// The objective itself said that it failed.
    Error,
    /// The process that evaluated the point died, or exited with a status other than zero.
    Crash,
    /// The evaluation outlasted its time limit.
    Timeout,
    /// No value could be read from the output.
    Unreadable,
}

impl Cause {
    /// Every cause.
    pub const ALL: &[Self] =
        &[Self::NotFinite, Self::Error, Self::Crash, Self::Timeout, Self::Unreadable];

    /// The word for this cause in journals and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotFinite => "not-finite",
            Self::Error => "error",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Unreadable => "unreadable",
        }
    }
}
