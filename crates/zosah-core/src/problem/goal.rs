//! What a run seeks, and which of two values is better.

use std::{cmp::Ordering, fmt, sync::Arc};

use super::{formulas::Formulas, limit, rank::Rank, scoring::only_vector, sorter::Sorter};
use crate::{
    ByOutput, Case, Failure, Fitting, InvalidInput, Limit, LimitScales, Numbers, Outcome, Output,
    Outputs, Reduce,
};

type Function<T> = Arc<dyn Fn(usize, &Outputs) -> Result<T, Failure> + Send + Sync>;

/// What a run seeks. The journal stores what was simulated, so a resume may change the goal.
///
/// # Examples
///
/// ```
/// use zosah_core::{Goal, Output};
///
/// let outputs = vec![("mass".into(), Output::Number(7.5)), ("sag".into(), Output::Number(0.2))];
/// assert_eq!(Goal::default().objective("mass").judge(&outputs).unwrap().value, 7.5);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// Whether greater values are better. A fit cannot be maximised.
    pub maximize: bool,
    /// How the residuals of a fit are summed, and how their errors are read.
    pub fitting: Fitting,
    pub(super) scorer: Scorer,
    pub(super) reduce: Option<Reduce>,
    pub(super) limits: Vec<Limit>,
    pub(super) margin: f64,
    pub(super) cases: Arc<[Case]>,
    pub(super) formulas: Formulas,
    pub(super) predicted: Vec<Predicted>,
    /// What labels call the first number of a vector.
    pub(super) first: usize,
    pub(super) sorter: Sorter,
}

#[derive(Clone, Debug)]
pub(super) enum Predicted {
    Named(String),
    /// The last output, which has so many numbers.
    Last(usize),
}

#[derive(Clone, Default)]
pub(super) enum Scorer {
    /// The objective gives its value itself.
    #[default]
    None,
    Output(String),
    Value(Function<f64>),
    Residuals(Function<Numbers>),
}

impl fmt::Debug for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "None",
            Self::Output(name) => name,
            Self::Value(_) => "Value",
            Self::Residuals(_) => "Residuals",
        })
    }
}

/// # Stating a goal
impl Goal {
    /// The greatest value if `maximize`, and else the least.
    pub fn new(maximize: bool) -> Self {
        Self { maximize, ..Self::default() }
    }

    /// Optimises the output with this name, which is one number unless it is [reduced](Self::reduce).
    pub fn objective(self, name: impl Into<String>) -> Self {
        Self { scorer: Scorer::Output(name.into()), ..self }
    }

    /// Optimises what `value` works out from the outputs. It must depend on nothing else.
    pub fn objective_from(
        self,
        value: impl Fn(&Outputs) -> Result<f64, Failure> + Send + Sync + 'static,
    ) -> Self {
        Self { scorer: Scorer::Value(Arc::new(move |_, outputs| value(outputs))), ..self }
    }

    /// A fit whose residuals are the only output, or the one that is named `residuals`.
    pub fn residuals(self) -> Self {
        Self { scorer: Scorer::Residuals(Arc::new(|_, outputs| only_vector(outputs))), ..self }
    }

    /// A fit whose weighted residuals are worked out from the outputs, as (simulated − measured) /
    /// error. They must depend on nothing else.
    pub fn residuals_from(
        self,
        residuals: impl Fn(&Outputs) -> Result<Vec<f64>, Failure> + Send + Sync + 'static,
    ) -> Self {
        self.residuals_by_case(move |_, outputs| residuals(outputs))
    }

    /// The same from the index of a case, which is 0 without cases, and that case's outputs.
    pub fn residuals_by_case(
        self,
        residuals: impl Fn(usize, &Outputs) -> Result<Vec<f64>, Failure> + Send + Sync + 'static,
    ) -> Self {
        let residuals = move |case, outputs: &Outputs| residuals(case, outputs).map(Numbers::from);
        Self { scorer: Scorer::Residuals(Arc::new(residuals)), ..self }
    }

    /// Makes one number of a vector, or of those of all cases: the
    /// [`objective`](Self::objective), or else the only output or the one that is named `residuals`.
    pub fn reduce(self, reduce: Reduce) -> Self {
        Self { reduce: Some(reduce), ..self }
    }

    /// Keeps each number of an output within [lower, upper]. An infinite end is open, and equal ends
    /// make an equality. Unless another is named, the objective is then the output `f`.
    ///
    /// ```
    /// use zosah_core::Goal;
    ///
    /// let goal = Goal::default().objective("mass").limit("stress", -25.0, 25.0);
    /// let outputs = vec![("mass".into(), 7.5.into()), ("stress".into(), vec![3.0, -26.5].into())];
    /// assert_eq!(goal.judge(&outputs).unwrap().violation, 1.5);
    /// ```
    pub fn limit(mut self, output: impl Into<String>, lower: f64, upper: f64) -> Self {
        self.limits.push(Limit::new(output.into(), &[lower], &[upper], false));
        self
    }

    /// As [`limit`](Self::limit), with its own ends for each number. A point fails if the output has
    /// another length.
    pub fn limit_each(mut self, output: impl Into<String>, lower: &[f64], upper: &[f64]) -> Self {
        self.limits.push(Limit::new(output.into(), lower, upper, true));
        self
    }

    /// For a fit: gives each number of this output a standard error, and an interval if those are asked for.
    pub fn predict(mut self, output: impl Into<String>) -> Self {
        self.predicted.push(Predicted::Named(output.into()));
        self
    }

    /// The same for the last output, whatever its name, which must have `count` numbers.
    pub fn predict_last(mut self, count: usize) -> Self {
        self.predicted = Vec::from_iter((count > 0).then_some(Predicted::Last(count)));
        self
    }

    /// Makes labels and messages call the first number of each limit so far `stress[1]`.
    pub fn count_from_one(mut self) -> Self {
        self.limits.iter_mut().for_each(|limit| limit.first = 1);
        Self { first: 1, ..self }
    }

    /// What labels call each number of an output. A table has none.
    pub fn labels(&self, name: &str, output: &Output) -> Vec<String> {
        let count = output.numbers().map_or(0, <[f64]>::len);
        let label = |index: usize| match self.limits.iter().find(|limit| limit.output == name) {
            Some(limit) => limit.label(index, count),
            None => limit::label(
                name,
                matches!(output, Output::Vector(_)).then_some(index + self.first),
            ),
        };
        (0..count).map(label).collect()
    }

    /// Takes the tolerances, the spans and the spreads that a search has found.
    pub fn adopt(&mut self, scales: &LimitScales) {
        for limit in &mut self.limits {
            let own = |all: &ByOutput| {
                let found = all.iter().find(|(output, _)| *output == limit.output);
                found.map(|(_, each)| each.clone()).unwrap_or_default()
            };
            (limit.tolerances, limit.spans) = (own(&scales.tolerances), own(&scales.spans));
            if self.margin > 0.0 && !scales.spreads.is_empty() {
                limit.margins =
                    Some(own(&scales.spreads).iter().map(|sigma| self.margin * sigma).collect());
            }
        }
    }

    /// Sets [`fitting`](field@Self::fitting).
    pub fn fitting(self, fitting: Fitting) -> Self {
        Self { fitting, ..self }
    }

    /// Takes the objective's value as it is, and scores no outputs. This is the default.
    pub fn plain(self) -> Self {
        Self { scorer: Scorer::None, ..self }
    }
}

/// # Reading a goal, and ranking
impl Goal {
    /// Whether greater values are better.
    pub fn maximizes(&self) -> bool {
        self.maximize
    }

    /// Whether there are residuals.
    pub fn is_fit(&self) -> bool {
        matches!(self.scorer, Scorer::Residuals(_))
    }

    /// Whether there are limits, or the objective is reduced from a vector in a way that has kinks.
    pub fn is_design(&self) -> bool {
        !self.limits.is_empty() || self.reduce.is_some_and(Reduce::has_kinks)
    }

    /// The limits, in the order in which they were stated.
    pub fn limits(&self) -> &[Limit] {
        &self.limits
    }

    /// How a vector becomes the objective, if one does.
    pub fn reduction(&self) -> Option<Reduce> {
        self.reduce
    }

    /// Whether the value is worked out from outputs.
    pub fn scores_outputs(&self) -> bool {
        !matches!(self.scorer, Scorer::None)
            || self.needs_outputs()
            || self.has_formulas()
            || !self.cases.is_empty()
    }

    /// Whether a bare value will not do.
    pub fn needs_outputs(&self) -> bool {
        self.is_fit() || self.reduce.is_some() || self.limits.len() > self.formulas.known.len()
    }

    /// What messages call the objective, if it is an output with a name.
    pub(crate) fn objective_name(&self) -> Option<&str> {
        if let Scorer::Output(name) = &self.scorer { Some(name) } else { None }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidInput> {
        let is_one_number = matches!(self.scorer, Scorer::Value(_)) && self.cases.is_empty();
        if self.reduce.is_some() && (is_one_number || self.is_fit()) {
            let fault = "reduce is for an objective that is a vector output, and not for a fit";
            return Err(InvalidInput(fault.into()));
        }
        if !self.is_fit() && !self.predicted.is_empty() {
            return Err(InvalidInput("predictions are for a fit, which has residuals".into()));
        }
        self.limits.iter().try_for_each(Limit::check)?;
        self.formulas.check()?;
        self.fitting.check()
    }

    /// What a search is told of an outcome that has been judged.
    pub fn reply(&self, outcome: &Outcome) -> Reply {
        outcome.value().map_or(Reply::Failed, |value| Reply::Value(self.score(value)))
    }

    /// The number that a search minimises for this value of the objective.
    pub fn score(&self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }

    /// The value of the objective that has this [`score`](Self::score).
    pub fn value(&self, score: f64) -> f64 {
        self.score(score)
    }

    /// The one rule for "better", on a value and its [`excess`](Self::excess): the lesser excess
    /// wins, and then the better value.
    pub fn rank_scores(&self, a: (f64, f64), b: (f64, f64)) -> Ordering {
        Rank::new(self.score(a.0), a.1).compare(Rank::new(self.score(b.0), b.1))
    }

    /// `Less` if the bare value `a` is better than `b`. NaN comes last.
    pub fn rank(&self, a: f64, b: f64) -> Ordering {
        self.rank_scores((a, 0.0), (b, 0.0))
    }
}

/// The answer to one query of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    /// The point's score, which is finite. Lower is better.
    Value(f64),
    /// The point has no value.
    Failed,
    /// The search goes on without waiting for the point.
    Late,
}
