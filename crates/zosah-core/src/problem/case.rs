//! Cases: the several simulations that make up one point.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Failure, Goal, InvalidInput, Limit, Output, Outputs};

/// The most cases that a problem may have.
pub const MAX_CASES: usize = 10_000;

/// One experiment, corner or load case. Each point is simulated once for each case.
///
/// # Examples
///
/// ```
/// let cold = zosah_core::Case::new("cold").variables([0, 1, 4]);
/// assert_eq!(cold.own(&[1.0, 2.0, 3.0, 4.0, 5.0]), [1.0, 2.0, 5.0]);
/// assert_eq!(cold.label("gain"), "gain[cold]");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Case {
    /// What outputs, messages and the journal call it.
    pub name: String,
    /// The indices of the variables that it sees, in that order. If there are none, it sees all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<usize>,
    /// Whatever else decides its outputs. On a resume, a case with another digest is a new case.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
}

impl Case {
    /// A case that sees all variables.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), variables: Vec::new(), digest: String::new() }
    }

    /// Lets it see only these variables, so that it is not simulated again when others change.
    #[must_use]
    pub fn variables(self, variables: impl IntoIterator<Item = usize>) -> Self {
        Self { variables: variables.into_iter().collect(), ..self }
    }

    /// Sets [`digest`](field@Self::digest).
    #[must_use]
    pub fn digest(self, digest: impl Into<String>) -> Self {
        Self { digest: digest.into(), ..self }
    }

    /// The indices of its variables, among so many in all.
    pub fn indices(&self, dimension: usize) -> impl Iterator<Item = usize> {
        let all = 0..if self.variables.is_empty() { dimension } else { 0 };
        self.variables.iter().copied().chain(all)
    }

    /// What it sees of `x`.
    pub fn own(&self, x: &[f64]) -> Vec<f64> {
        self.indices(x.len()).map(|index| x[index]).collect()
    }

    /// The name that one of its outputs has among those of all cases.
    pub fn label(&self, output: &str) -> String {
        format!("{output}[{}]", self.name)
    }

    /// The same failure, with this case's name.
    pub fn blame(&self, failure: &Failure) -> Failure {
        Failure::new(failure.cause, format!("case `{}`: {failure}", self.name))
    }

    /// The index of the one among the `cases` that a `failure` [blames](Self::blame).
    pub fn culprit(cases: &[Self], failure: &Failure) -> Option<usize> {
        let text = failure.to_string();
        let rest = text.strip_prefix("case `")?;
        let is_named =
            |case: &Self| rest.strip_prefix(&case.name).is_some_and(|rest| rest.starts_with("`: "));
        cases.iter().position(is_named)
    }

    /// The outputs of a point, from those of each of its `cases`.
    pub fn join(cases: &[Self], each: impl IntoIterator<Item = Outputs>) -> Outputs {
        let parts = cases.iter().zip(each).flat_map(|(case, outputs)| {
            outputs.into_iter().map(|(name, output)| (case.label(&name), output))
        });
        parts.collect()
    }

    /// The reverse of [`join`](Self::join). Outputs that follow those of the cases are left out.
    pub fn split(cases: &[Self], joined: &[(String, Output)]) -> Vec<Outputs> {
        let mut rest = joined;
        let part = |case: &Self| {
            let (suffix, mut own) = (case.label(""), Outputs::new());
            while let [(label, output), others @ ..] = rest
                && let Some(name) = label.strip_suffix(&suffix)
            {
                own.push((name.to_owned(), output.clone()));
                rest = others;
            }
            own
        };
        cases.iter().map(part).collect()
    }
}

/// # Cases
impl Goal {
    /// Makes all that has been stated so far hold in each of these `cases`. Their residuals follow one
    /// another, and their values are [reduced](Self::reduce) or else summed.
    ///
    /// A solver does this itself. A goal that has cases already keeps them.
    pub fn over(mut self, cases: &[Case]) -> Self {
        if cases.is_empty() || !self.cases.is_empty() {
            return self;
        }
        let (known, stated): (Vec<Limit>, Vec<Limit>) =
            self.limits.drain(..).partition(|limit| self.formulas.is_known(&limit.output));
        for (index, case) in cases.iter().enumerate() {
            let own = |limit: &Limit| Limit {
                output: case.label(&limit.output),
                case: Some(index),
                ..limit.clone()
            };
            self.limits.extend(stated.iter().map(own));
        }
        self.limits.extend(known);
        self.cases = cases.into();
        self
    }

    /// The cases. There may be none.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Keeps the limits of only the cases that are `chosen` by their index.
    pub fn limited_in(mut self, chosen: impl Fn(usize) -> bool) -> Self {
        self.limits.retain(|limit| limit.case.is_none_or(&chosen));
        self
    }

    /// What `of` makes of each case's index and outputs. Without cases, all outputs are those of case 0.
    pub(super) fn each_case<T>(
        &self,
        outputs: &Outputs,
        of: impl Fn(usize, &Outputs) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        if self.cases.is_empty() {
            return Ok(vec![of(0, outputs)?]);
        }
        let known = outputs
            .iter()
            .rev()
            .take_while(|(name, _)| self.formulas.is_known(name) && !self.derives(name))
            .count();
        let each =
            Case::split(&self.cases, &outputs[..outputs.len() - known]).into_iter().enumerate();
        each.map(|(k, own)| of(k, &own).map_err(|failure| self.cases[k].blame(&failure))).collect()
    }
}

/// Checks the cases of a problem with so many variables.
pub(crate) fn check(cases: &[Case], dimension: usize) -> Result<(), InvalidInput> {
    if cases.len() > MAX_CASES {
        let count = cases.len();
        return Err(InvalidInput(format!("{count} cases are past the limit of {MAX_CASES}")));
    }
    let mut names = HashSet::new();
    for (number, Case { name, variables, .. }) in (1..).zip(cases) {
        let mut seen = HashSet::new();
        let fault = match variables.iter().find(|&&index| index >= dimension || !seen.insert(index))
        {
            _ if name.is_empty() => format!("case {number} has no name"),
            // The name of an output must tell which case it belongs to.
            _ if name.contains("][") => format!("the name of case `{name}` must not hold `][`"),
            _ if !names.insert(name) => format!("two cases are named `{name}`"),
            Some(&index) if index >= dimension => {
                format!("case `{name}` has a variable that is not among the {dimension}")
            }
            Some(_) => format!("case `{name}` has a variable twice"),
            None => continue,
        };
        return Err(InvalidInput(fault));
    }
    Ok(())
}
