//! Options that may be set in any order, and mean something only once a run begins.

use std::collections::BTreeMap;

use super::value::PerVariable;
use crate::{Adaptive, Classic, Discrete, Error, Goal, Method, Outcome, Prior, Scatter, Variable};

/// The output that the second part of an objective's pair becomes.
const CONSTRAINTS: &str = "constraints";

/// What replaces the variables' own settings.
#[derive(Clone, Debug, Default)]
pub(super) struct Variables {
    pub lower: Option<PerVariable<f64>>,
    pub upper: Option<PerVariable<f64>>,
    pub scales: Option<PerVariable<f64>>,
    pub logarithmic: Option<PerVariable<bool>>,
    pub scatter: Option<PerVariable<Option<Scatter>>>,
    pub names: Option<PerVariable<String>>,
    pub integers: Option<PerVariable<bool>>,
    pub catalogues: Option<PerVariable<Vec<f64>>>,
    /// Catalogues by the index of their variable.
    pub catalogue_of: BTreeMap<usize, Vec<f64>>,
}

impl Variables {
    pub fn apply(self, variables: &mut [Variable]) -> Result<(), Error> {
        fill(variables, self.lower, |variable, lower| variable.lower = lower)?;
        fill(variables, self.upper, |variable, upper| variable.upper = upper)?;
        fill(variables, self.scales, |variable, scale| variable.scale = Some(scale))?;
        fill(variables, self.logarithmic, |variable, on| variable.logarithmic = Some(on))?;
        fill(variables, self.scatter, |variable, scatter| variable.scatter = scatter)?;
        fill(variables, self.names, |variable, name| variable.name = Some(name))?;
        fill(variables, self.catalogues, set_catalogue)?;
        for (index, values) in self.catalogue_of {
            let n = variables.len();
            let unknown = || format!("a catalogue is for a variable that is not among the {n}");
            set_catalogue(variables.get_mut(index).ok_or_else(|| Error::input(unknown()))?, values);
        }
        fill(variables, self.integers, set_integer)
    }
}

fn set_catalogue(variable: &mut Variable, values: Vec<f64>) {
    variable.discrete = Some(Discrete::Catalogue(values));
}

/// An integer with a catalogue takes the whole numbers among its values.
fn set_integer(variable: &mut Variable, is_integer: bool) {
    match &mut variable.discrete {
        Some(Discrete::Catalogue(values)) if is_integer => values.retain(|v| v.fract() == 0.0),
        Some(Discrete::Catalogue(_)) => {}
        other => *other = is_integer.then_some(Discrete::Integer),
    }
}

/// Priors by the index of their variable, and as arrays in which an infinite sigma means none.
#[derive(Clone, Debug, Default)]
pub(super) struct Priors {
    pub by_index: BTreeMap<usize, Prior>,
    pub means: Option<PerVariable<f64>>,
    pub sigmas: Option<PerVariable<f64>>,
    pub logarithmic: Option<PerVariable<bool>>,
}

impl Priors {
    pub fn list(mut self, variables: usize) -> Result<BTreeMap<usize, Prior>, Error> {
        if self.means.is_some() != self.sigmas.is_some() {
            return Err(Error::input("priors need both prior_mean and prior_sigma"));
        }
        let mut each = vec![(f64::NAN, f64::INFINITY, false); variables];
        fill(&mut each, self.means, |one, mean| one.0 = mean)?;
        fill(&mut each, self.sigmas, |one, sigma| one.1 = sigma)?;
        fill(&mut each, self.logarithmic, |one, on| one.2 = on)?;
        for (index, (mean, sigma, is_logarithmic)) in each.into_iter().enumerate() {
            // Fortran writes an infinite one as `huge`.
            if sigma < f64::MAX || sigma.is_nan() {
                let prior = match is_logarithmic {
                    true => Prior::LogNormal { median: mean, sigma },
                    false => Prior::Normal { mean, sigma },
                };
                self.by_index.insert(index, prior);
            }
        }
        Ok(self.by_index)
    }
}

/// The limits on the output `constraints`.
#[derive(Clone, Debug, Default)]
pub(super) struct Ends {
    pub lower: Option<PerVariable<f64>>,
    pub upper: Option<PerVariable<f64>>,
    pub counts_from_one: bool,
}

impl Ends {
    pub fn added_to(self, goal: Goal) -> Goal {
        let sides = [(self.lower, f64::NEG_INFINITY), (self.upper, f64::INFINITY)];
        if sides.iter().all(|(side, _)| side.is_none()) {
            return goal;
        }
        let length = sides.iter().find_map(|(side, _)| match side {
            Some(PerVariable::Each(_, ends)) => Some(ends.len()),
            Some(PerVariable::All(_)) | None => None,
        });
        let [lower, upper] =
            sides.map(|(side, open)| match side.unwrap_or(PerVariable::All(open)) {
                PerVariable::All(end) => vec![end; length.unwrap_or(1)],
                PerVariable::Each(_, ends) => ends.iter().map(|end| end.unwrap_or(open)).collect(),
            });
        // Fortran writes an open end as `huge`.
        let opened = |end: &f64| if end.abs() == f64::MAX { end * 2.0 } else { *end };
        let [lower, upper] = [lower, upper].map(|ends| Vec::from_iter(ends.iter().map(opened)));
        let goal = match length {
            Some(_) => goal.limit_each(CONSTRAINTS, &lower, &upper),
            None => goal.limit(CONSTRAINTS, lower[0], upper[0]),
        };
        if self.counts_from_one { goal.count_from_one() } else { goal }
    }
}

fn fill<V, T: Clone>(
    variables: &mut [V],
    option: Option<PerVariable<T>>,
    set: fn(&mut V, T),
) -> Result<(), Error> {
    let n = variables.len();
    let entries = match option {
        None => Vec::new(),
        Some(PerVariable::All(value)) => vec![Some(value); n],
        Some(PerVariable::Each(_, entries)) if entries.len() == n => entries,
        Some(PerVariable::Each(name, entries)) => {
            return Err(wrong_length(name, entries.len(), &n.to_string()));
        }
    };
    for (variable, entry) in variables.iter_mut().zip(entries) {
        if let Some(value) = entry {
            set(variable, value);
        }
    }
    Ok(())
}

/// Evaluations already made: the coordinates of one point after another, their values or
/// their residuals, their limited numbers and their predictions.
#[derive(Clone, Debug, Default)]
pub(super) struct KnownArrays {
    pub x: Vec<f64>,
    pub f: Vec<f64>,
    pub residuals: Vec<f64>,
    pub constraints: Vec<f64>,
    pub predictions: Vec<f64>,
}

impl KnownArrays {
    pub fn evaluations(self, n: usize) -> Result<Vec<(Vec<f64>, Outcome)>, Error> {
        let mut outcomes = self.outcomes(self.x.len() / n.max(1))?;
        let count = outcomes.len();
        for (outcome, predicted) in
            outcomes.iter_mut().zip(rows("known_predictions", &self.predictions, count)?)
        {
            if let Outcome::Outputs(outputs) = outcome {
                outputs.push(("predictions".into(), predicted.into()));
            }
        }
        if self.x.len() != n * count {
            return Err(wrong_length("known_x", self.x.len(), &format!("{count} points of {n}")));
        }
        Ok(self.x.chunks(n.max(1)).map(Vec::from).zip(outcomes).collect())
    }

    fn outcomes(&self, points: usize) -> Result<Vec<Outcome>, Error> {
        if !self.f.is_empty() && !self.residuals.is_empty() {
            return Err(Error::input("give known_f or known_residuals, not both"));
        }
        let residuals = rows("known_residuals", &self.residuals, points)?.into_iter();
        let values = self.f.iter().copied();
        if self.constraints.is_empty() {
            return Ok(values.map(Outcome::from).chain(residuals.map(Outcome::from)).collect());
        }
        // Whether there are `points` of them is checked by the caller.
        let count = values.len() + residuals.len();
        let limited = rows("known_constraints", &self.constraints, count)?;
        Ok(match self.f.is_empty() {
            true => residuals.zip(limited).map(Outcome::from).collect(),
            false => values.zip(limited).map(Outcome::from).collect(),
        })
    }
}

fn rows(name: &str, numbers: &[f64], points: usize) -> Result<Vec<Vec<f64>>, Error> {
    match numbers.len() {
        0 => Ok(Vec::new()),
        all if all.is_multiple_of(points) => {
            Ok(numbers.chunks(all / points).map(Vec::from).collect())
        }
        all => Err(Error::input(format!(
            "{name}: the length is {all}, which {points} points cannot share equally"
        ))),
    }
}

/// The options of both methods, and which of the two is chosen.
#[derive(Clone, Debug, Default)]
pub(super) struct Methods {
    pub is_classic: bool,
    pub adaptive: Adaptive,
    pub classic: Classic,
}

impl Methods {
    pub fn of(method: Method) -> Self {
        match method {
            Method::Adaptive(adaptive) => Self { adaptive, ..Self::default() },
            Method::Classic(classic) => Self { is_classic: true, classic, ..Self::default() },
        }
    }

    pub fn chosen(self) -> Result<Method, Error> {
        let misplaced = |name| Error::input(format!("{name}.* options need method = \"{name}\""));
        match self.is_classic {
            true if self.adaptive != Adaptive::default() => Err(misplaced("adaptive")),
            false if self.classic != Classic::default() => Err(misplaced("classic")),
            true => Ok(Method::Classic(self.classic)),
            false => Ok(Method::Adaptive(self.adaptive)),
        }
    }
}

fn wrong_length(name: &str, length: usize, expected: &str) -> Error {
    Error::input(format!("{name}: the length is {length}, but there are {expected} variables"))
}
