//! What a goal makes of one evaluation's outputs: its value, its row, and how its limits stand.

use std::{borrow::Cow, fmt};

use super::{
    goal::{Predicted, Scorer},
    limit::{self, widen},
    outcome::{RESIDUALS, VALUE},
    row::{self, Layout},
};
use crate::{
    ByOutput, Cause, Failure, Fitting, Goal, Likelihood, Limit, LimitState, MAX_LIMITS, Numbers,
    Output, Outputs, Reduce, Vector,
};

/// What a [`Goal`] makes of one evaluation's outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The objective's value, which is finite. For a fit it is [`Fitting::sum`] of its terms.
    pub value: f64,
    /// The weighted residuals of a fit.
    pub residuals: Option<Numbers>,
    /// How many of them each case has.
    pub counts: Vec<usize>,
    /// The parts of a fit that has priors or estimated noise levels.
    pub likelihood: Option<Likelihood>,
    /// The numbers that a fit [predicts](Goal::predict).
    pub predictions: Vec<f64>,
    /// See [`Goal::violation`].
    pub violation: f64,
    /// What a search takes in [`Replies::rows`](crate::Replies::rows): a fit's terms, or a
    /// design's value, terms and limited numbers. Any predictions follow, and then their count.
    pub row: Option<Numbers>,
}

/// # Scoring
impl Goal {
    /// The value and the residuals that these outputs have, without any priors.
    ///
    /// # Errors
    ///
    /// If they have none. One number that is not finite fails them all, unless it is in a table.
    pub fn judge(&self, outputs: &Outputs) -> Result<Score, Failure> {
        self.judge_at(&[], outputs)
    }

    /// The same at the point `x`, with its priors.
    ///
    /// # Errors
    ///
    /// As [`judge`](Self::judge).
    pub fn judge_at(&self, x: &[f64], outputs: &Outputs) -> Result<Score, Failure> {
        check_outputs(outputs)?;
        let each = self.each_case(outputs, |case, own| {
            Ok((self.numbers_of(case, own)?, self.predictions(own)?))
        })?;
        let (numbers, predictions): (Vec<Numbers>, Vec<Vec<f64>>) = each.into_iter().unzip();
        let counts = numbers.iter().filter(|_| self.is_fit()).map(|own| own.len()).collect();
        let (value, terms, fitting) = self.objective_of(x, outputs, numbers)?;
        check_finite(&[value], &"the value")?;
        let limited: Vec<Numbers> = self
            .limits
            .iter()
            .map(|limit| self.limited(limit, outputs))
            .collect::<Result<_, _>>()?;
        let row = match self.is_design() {
            true => {
                Some(row::join(self.score(value), terms.as_deref().unwrap_or_default(), &limited))
            }
            false => terms.clone(),
        };
        let terms = terms.filter(|_| self.is_fit());
        let has_parts = fitting.estimates_noise() || !fitting.priors.is_empty();
        let likelihood = terms.as_ref().filter(|_| has_parts).map(|all| fitting.likelihood(all));
        let residuals = terms.map(|all| match fitting.priors.len() {
            0 => all,
            priors => all[priors..].to_vec().into(),
        });
        let predictions = predictions.concat();
        let row = row.map(|row| match self.predicts() {
            true => {
                row.iter().chain(&predictions).copied().chain([predictions.len() as f64]).collect()
            }
            false => row,
        });
        Ok(Score {
            value,
            residuals,
            counts,
            likelihood,
            predictions,
            violation: self.violation(outputs),
            row,
        })
    }

    /// How many numbers are predicted, if each named output has one.
    pub fn least_predictions(&self) -> usize {
        let count = |one: &Predicted| if let Predicted::Last(count) = one { *count } else { 1 };
        self.predicted.iter().map(count).sum::<usize>() * self.cases.len().max(1)
    }

    pub(crate) fn predicts(&self) -> bool {
        !self.predicted.is_empty()
    }

    /// The goal of a descent, which predictions must not sway.
    pub(crate) fn without_predictions(&self) -> Self {
        Self { predicted: Vec::new(), ..self.clone() }
    }

    /// A [`Score::row`] up to its predictions, and those.
    pub(crate) fn split<'a>(&self, row: &'a [f64]) -> (&'a [f64], &'a [f64]) {
        match row.split_last().filter(|_| self.predicts()) {
            Some((&count, rest)) => rest.split_at(rest.len().saturating_sub(count as usize)),
            None => (row, &[]),
        }
    }

    fn predictions(&self, outputs: &Outputs) -> Result<Vec<f64>, Failure> {
        let of = |(at, predicted): (usize, &Predicted)| match predicted {
            // Thousands of them are found at once if they come in the order of the outputs.
            Predicted::Named(name) if outputs.get(at).is_some_and(|own| own.0 == *name) => {
                named(&outputs[at..], name)
            }
            Predicted::Named(name) => named(outputs, name),
            &Predicted::Last(count) => {
                let limited =
                    (self.limits.len() - self.formulas.known.len()) / self.cases.len().max(1);
                let last =
                    outputs.iter().skip(1 + limited).rfind(|(name, _)| !self.works_out(name));
                let found = last.and_then(|(_, output)| output.numbers()).unwrap_or_default();
                let detail =
                    || format!("the number of predictions is {}, and not {count}", found.len());
                let numbers = (found.len() == count).then(|| found.to_vec().into());
                numbers.ok_or_else(|| Failure::new(Cause::Unreadable, detail()))
            }
        };
        let each: Vec<Numbers> =
            self.predicted.iter().enumerate().map(of).collect::<Result<_, _>>()?;
        Ok(each.iter().flat_map(|numbers| numbers.iter().copied()).collect())
    }

    /// The residuals, the terms or the value of one case.
    fn numbers_of(&self, case: usize, outputs: &Outputs) -> Result<Numbers, Failure> {
        let unreadable = |detail: String| Err(Failure::new(Cause::Unreadable, detail));
        let has = |wanted| outputs.iter().any(|(name, _)| name == wanted);
        let (name, numbers) = match &self.scorer {
            Scorer::None if self.reduce.is_some() && (has(RESIDUALS) || !has(VALUE)) => {
                (RESIDUALS, only_vector(outputs)?)
            }
            Scorer::None if self.scores_outputs() => (VALUE, named(outputs, VALUE)?),
            Scorer::None => {
                let detail = "the objective gave outputs, but the run was told neither to fit them \
                              nor which of them to optimise";
                return unreadable(detail.into());
            }
            Scorer::Output(name) => (name.as_str(), named(outputs, name)?),
            Scorer::Value(value) => return Ok(vec![value(case, outputs)?].into()),
            Scorer::Residuals(residuals) => return residuals(case, outputs),
        };
        match (self.reduce, numbers.len()) {
            (None, 1) | (Some(_), 1..) => Ok(numbers),
            (_, count) => {
                unreadable(format!("the objective `{name}` has {count} numbers, and must have one"))
            }
        }
    }

    /// From the numbers of `each` case: the value, the terms that a search must see, and how those are summed.
    fn objective_of(
        &self,
        x: &[f64],
        outputs: &Outputs,
        each: Vec<Numbers>,
    ) -> Result<(f64, Option<Numbers>, Cow<'_, Fitting>), Failure> {
        let own = Cow::Borrowed(&self.fitting);
        let numbers: Numbers = match &each[..] {
            [only] => only.clone(),
            _ => each.iter().flat_map(|own| own.iter().copied()).collect(),
        };
        if self.is_fit() {
            let fitting = self.sorter.sort(outputs, &self.fitting).map_or(own, Cow::Owned);
            let (f, terms) = fitting.score(x, numbers, self.sorter.variables)?;
            return Ok((f, Some(terms), fitting));
        }
        let reduce = self.reduce.unwrap_or(Reduce::Sum);
        Ok((reduce.of(&numbers), reduce.has_kinks().then_some(numbers), own))
    }

    /// How far the worst of these outputs is outside its limit, in its own units. 0 means feasible,
    /// and ∞ that a limited output is missing.
    pub fn violation(&self, outputs: &Outputs) -> f64 {
        self.worst(outputs).0
    }

    /// The same in spans of each output, once a search has found those. Points are ranked by it.
    pub fn excess(&self, outputs: &Outputs) -> f64 {
        self.worst(outputs).1
    }

    fn worst(&self, outputs: &Outputs) -> (f64, f64) {
        let missing = (f64::INFINITY, f64::INFINITY);
        let of =
            |limit: &Limit| self.limited(limit, outputs).map_or(missing, |all| limit.worst(&all));
        greatest(self.limits.iter().map(of))
    }

    pub(crate) fn layout(&self, row: &[f64]) -> Layout {
        if self.is_design() { Layout::of(row, self.limits.len()) } else { Layout::bare(row.len()) }
    }

    /// The place among all limits, and the label, of the limit on this `output` of a `row`.
    pub(crate) fn identify(&self, row: &[f64], output: usize) -> Option<(usize, String)> {
        let Layout { terms, limited } = self.layout(row);
        let (limit, outputs) =
            self.limits.iter().zip(limited).find(|(_, part)| part.contains(&output))?;
        let index = limit.index(output - outputs.start, outputs.len());
        Some((output - terms.end, limit::label(&limit.output, index)))
    }

    /// These `figures`, one for each number of a `row`, by the limited outputs that have any above 0.
    pub(crate) fn by_output(&self, row: &[f64], figures: &Vector) -> ByOutput {
        let mut named = ByOutput::new();
        for (limit, part) in self.limits.iter().zip(self.layout(row).limited) {
            let own = &figures.as_slice()[part];
            if own.iter().any(|&figure| figure > 0.0) {
                widen(&mut named, &limit.output, own);
            }
        }
        named
    }

    /// The violation and the excess of a point's [`Score::row`].
    pub(crate) fn worst_in(&self, row: &[f64]) -> (f64, f64) {
        if self.limits.is_empty() {
            return (0.0, 0.0);
        }
        let parts = self.limits.iter().zip(self.layout(row).limited);
        greatest(parts.map(|(limit, part)| limit.worst(&row[part])))
    }

    /// How each limited number of these outputs stands, in the order of the limits.
    pub fn limit_states(&self, outputs: &Outputs) -> Vec<LimitState> {
        let of = |limit: &Limit| -> Vec<LimitState> {
            limit.states(&self.limited(limit, outputs).unwrap_or_default()).collect()
        };
        self.limits.iter().flat_map(of).collect()
    }

    fn limited(&self, limit: &Limit, outputs: &Outputs) -> Result<Numbers, Failure> {
        // Among thousands of cases, looking from the first would take a time that grows with their square.
        let first = limit.case.map_or(0, |case| {
            case * (outputs.len().saturating_sub(self.formulas.known.len()) / self.cases.len())
        });
        let name = &limit.output;
        let values = named(&outputs[first..], name).or_else(|_| named(outputs, name))?;
        let detail = match (values.len(), limit.lower.len()) {
            (count, ends) if limit.is_each && count != ends => {
                format!("`{name}` has {count} numbers, but there are limits for {ends}")
            }
            (count, _) if count > MAX_LIMITS => {
                format!("`{name}` has {count} numbers, and at most {MAX_LIMITS} may have limits")
            }
            _ => return Ok(values),
        };
        Err(Failure::new(Cause::Unreadable, detail))
    }
}

fn greatest(pairs: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    pairs.fold((0.0, 0.0), |all, one| (one.0.max(all.0), one.1.max(all.1)))
}

pub(super) fn only_vector(outputs: &Outputs) -> Result<Numbers, Failure> {
    match &outputs[..] {
        [(only, _)] => named(outputs, only),
        _ => named(outputs, RESIDUALS),
    }
}

fn named(outputs: &[(String, Output)], name: &str) -> Result<Numbers, Failure> {
    let detail = match outputs.iter().find(|(other, _)| other == name) {
        Some((_, Output::Number(value))) => return Ok(vec![*value].into()),
        Some((_, Output::Vector(values))) => return Ok(values.clone()),
        Some((_, Output::Table { .. })) => format!("the output `{name}` is a table"),
        None => format!("there is no output `{name}`"),
    };
    Err(Failure::new(Cause::Unreadable, detail))
}

pub(super) fn check_outputs(outputs: &Outputs) -> Result<(), Failure> {
    outputs.iter().try_for_each(|(name, output)| {
        check_finite(output.numbers().unwrap_or_default(), &format_args!("`{name}`"))
    })
}

pub(super) fn check_finite(numbers: &[f64], what: &dyn fmt::Display) -> Result<(), Failure> {
    let detail = match (numbers.iter().position(|number| !number.is_finite()), numbers.len()) {
        (None, _) => return Ok(()),
        (Some(_), 1) => format!("{what} is {}", numbers[0]),
        (Some(at), all) => format!("number {} of {all} in {what} is {}", at + 1, numbers[at]),
    };
    Err(Failure::new(Cause::NotFinite, detail))
}
