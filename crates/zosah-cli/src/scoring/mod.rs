//! Turns what was simulated into residuals and a value. It reads no file and runs nothing, so the
//! same code scores a new evaluation, one from the journal, and one on the report's page.

mod estimate;
mod field;
mod findings;
mod fit;
mod forecasts;
mod formula;
mod group;
mod interpolation;
mod limit;
mod noise;
mod pairing;
mod rows;
mod scope;
mod series;
mod simulated;
pub mod standing;
pub mod units;

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
    mem,
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use zosah::{
    Case, Failure, Goal, Loss,
    journal::{Numbers, Output},
};

pub use self::{
    estimate::{End, Estimate},
    field::{Correlation, Field},
    findings::{Findings, Share, shares},
    fit::{Fit, Measured},
    forecasts::{Forecast, Forecasts},
    formula::{Formula, reduced, reduction},
    group::Group,
    interpolation::Beyond,
    limit::Limit,
    noise::{Comparison, Likelihood, Prior, SHARED_LEVEL},
    scope::{At, Cases, Origin, Scope, Slot, Worked},
    series::{Key, Mismatch, Series},
    simulated::{Simulated, stored_name},
};
use crate::text::counted;

/// How a problem's outputs are judged. All of it may change on a resume.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scoring {
    /// The output to optimise. Without one, the value is the sum over the residuals.
    pub objective: Option<String>,
    /// The name of the [`zosah::Reduce`] that makes one number of it.
    #[serde(default)]
    pub reduce: Option<String>,
    #[serde(default)]
    pub limits: Vec<Limit>,
    /// With so many sigmas of what the scatter does to it, each limit must hold.
    #[serde(default)]
    pub margin: f64,
    /// The limits on parameters alone, each with the slot of its formula.
    #[serde(default)]
    pub known_limits: Vec<(usize, Limit)>,
    #[serde(default)]
    pub scope: Scope,
    /// The slots of the other outputs that have a formula.
    #[serde(default)]
    pub derived: Vec<usize>,
    /// These and the targets are in the order of their cases.
    pub fits: Vec<Fit>,
    pub targets: Vec<Target>,
    /// Each prior, with the place of its parameter, in that order.
    #[serde(default)]
    pub priors: Vec<(usize, Prior)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// The outputs of a fit that have no target.
    #[serde(default)]
    pub predictions: Vec<String>,
    /// Whether the user gave a `sigma` or a prior. If not, errors are scaled by the residual.
    pub absolute_errors: bool,
}

/// What an output should be. Each list has one number for all its elements, or one for each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    #[serde(default)]
    pub case: usize,
    pub output: String,
    pub values: Numbers,
    /// An infinite error switches its element off.
    pub sigma: Numbers,
    /// The name of the noise level that stands in for them, and is estimated.
    #[serde(default)]
    pub level: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<Box<Group>>,
}

type Outputs = [(String, Output)];

impl Scoring {
    pub fn is_fit(&self) -> bool {
        self.objective.is_none()
    }

    /// What the value of a fit is.
    pub fn title(&self) -> &'static str {
        match self.fits.iter().all(|fit| fit.loss() == Loss::default()) {
            true if self.absolute_errors => "χ²",
            true => "the sum of squared residuals",
            false => "the sum of the residuals' losses",
        }
    }

    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty() || !self.known_limits.is_empty()
    }

    /// Settles what depends on the whole problem file. The `outputs` are the names under `[outputs]`.
    pub fn finish<'a>(&mut self, scope: Scope, outputs: impl Iterator<Item = &'a str>) {
        self.fits.sort_by_key(|fit| fit.case);
        self.priors.sort_by_key(|&(at, _)| at);
        self.targets.sort_by_key(|target| target.case);
        if !self.absolute_errors {
            self.fits.iter_mut().flat_map(|fit| &mut fit.columns).for_each(|own| own.level = None);
        }
        let aimed: HashSet<_> = self.targets.iter().map(|target| &*target.output).collect();
        let mut outputs = Vec::from_iter(outputs.filter(|name| !aimed.contains(name)));
        let known = self.derived.iter().filter(|&&slot| scope.is_known(slot));
        let known: HashMap<_, _> = known.map(|&slot| (&scope.slots[slot].name, slot)).collect();
        for limit in mem::take(&mut self.limits) {
            let ([lower, upper], name) = (limit.ends(0), &limit.output);
            // No search could keep to an equality exactly, so that is judged as any output's is.
            let slot = known.get(name).filter(|_| limit.length() == 1 && lower < upper);
            // The solver gives a known value itself, under its label, and not to any one case.
            let is_hidden = slot.is_some_and(|&slot| scope.labels(slot)[0] != *name);
            let is_scored = aimed.contains(&**name) || self.objective.as_ref() == Some(name);
            let Some(&slot) = slot.filter(|_| !(is_hidden && is_scored)) else {
                self.limits.push(limit);
                continue;
            };
            if is_hidden || scope.cases.is_empty() {
                self.derived.retain(|&other| other != slot);
            }
            outputs.retain(|other| !is_hidden || other != name);
            self.known_limits.push((slot, limit));
        }
        if self.is_fit() {
            self.predictions = outputs.into_iter().map(String::from).collect();
        }
        self.scope = scope;
    }

    /// The slots of all outputs that have a formula.
    pub fn formulas(&self) -> impl Iterator<Item = usize> {
        self.derived.iter().copied().chain(self.known_limits.iter().map(|&(slot, _)| slot))
    }

    /// What judges whole points.
    pub fn goal(&self) -> Goal {
        self.stated_goal().over(&self.scope.solver_cases())
    }

    /// The same for the solver, as stated for one case. A residual is (simulated − measured) / sigma.
    pub fn stated_goal(&self) -> Goal {
        let shared = Arc::new(self.clone());
        let mut goal = shared.goal_without_limits();
        for &slot in &self.derived {
            let own = Arc::clone(&shared);
            goal = goal.derive(
                &self.scope.slots[slot].name,
                move |x: &[f64], case, outputs: &zosah::Outputs| {
                    own.scope.values(At::Point(x), case, outputs).get(slot)
                },
            );
        }
        goal = self.limits.iter().fold(goal, |goal, limit| limit.add_to(goal));
        for &(slot, ref limit) in &self.known_limits {
            let [lower, upper] = limit.ends(0);
            for (case, label) in self.scope.labels(slot).into_iter().enumerate() {
                let own = Arc::clone(&shared);
                goal = goal.limit_parameters(label, lower, upper, move |x: &[f64]| {
                    own.scope.values(At::Point(x), case, &[]).number(slot).unwrap_or(f64::NAN)
                });
            }
        }
        goal.margin(self.margin).count_from_one()
    }

    fn goal_without_limits(self: &Arc<Self>) -> Goal {
        let Some(name) = &self.objective else {
            let (scoring, same) = (Arc::clone(self), Arc::clone(self));
            let goal = Goal::default()
                .fitting(self.stated_fitting())
                .fitting_from(move |outputs| {
                    same.fitting(&same.compare(outputs).unwrap_or_default())
                })
                .residuals_by_case(move |case, outputs| {
                    Ok(scoring
                        .compare_case(case, outputs)?
                        .iter()
                        .flat_map(Series::residuals)
                        .collect())
                });
            return self.predictions.iter().fold(goal, Goal::predict);
        };
        let reduce = self.reduce.as_deref().and_then(reduction);
        reduce.into_iter().fold(Goal::default().objective(name), Goal::reduce)
    }

    /// The outputs that have no target, in the order of the solver's predictions.
    pub fn predicted<'a>(
        &self,
        outputs: &'a Outputs,
    ) -> impl Iterator<Item = &'a (String, Output)> {
        let (cases, all) = (&self.scope.cases, outputs.iter().map(|output| (&output.0, output)));
        let all: HashMap<_, _> = all.collect();
        let labels = (0..cases.count())
            .flat_map(move |case| self.predictions.iter().map(move |name| cases.label(name, case)));
        labels.filter_map(move |label| all.get(&label).copied())
    }

    /// Each compared column and each output with a target at a point, in the order of the residuals.
    pub fn compare(&self, outputs: &Outputs) -> Result<Vec<Series<'_>>, Mismatch> {
        if self.scope.cases.is_empty() {
            return self.compare_case(0, outputs);
        }
        let mut all = Vec::new();
        let cases = Vec::from_iter(self.scope.cases.names().map(Case::new));
        for (case, own) in Case::split(&cases, outputs).iter().enumerate() {
            all.extend(self.compare_case(case, own)?);
        }
        Ok(all)
    }

    /// The same for the outputs of one case.
    pub fn compare_case(
        &self,
        case: usize,
        outputs: &Outputs,
    ) -> Result<Vec<Series<'_>>, Mismatch> {
        let mut all = Vec::new();
        for (part, fit) in of_case(&self.fits, case, |fit| fit.case) {
            match outputs.iter().find(|(name, _)| *name == fit.simulated) {
                Some((_, Output::Table { columns })) => all.extend(fit.compare(part, columns)?),
                _ => return Err(Mismatch::new(format!("there is no table {}", fit.simulated))),
            }
        }
        let by_name = LazyCell::new(|| outputs.iter().map(|(name, own)| (&**name, own)).collect());
        for (at, target) in of_case(&self.targets, case, |target| target.case) {
            let part = self.fits.len() + at;
            all.push(match &target.group {
                Some(group) => group.compare((part, target), &by_name)?,
                None => target.compare(part, numbers(outputs, &target.output)?)?,
            });
        }
        all.iter_mut().for_each(|series| series.case = self.scope.cases.name(case));
        Ok(all)
    }

    /// Refuses the outputs of one simulation if no point could have a value with them.
    pub fn check_case(&self, own: &[f64], case: usize, outputs: &Outputs) -> Result<(), Failure> {
        let (mut values, mut all) =
            (self.scope.values(At::Own(own), case, outputs), outputs.to_vec());
        for &slot in &self.derived {
            all.push((self.scope.slots[slot].name.clone(), values.get(slot)?));
        }
        Goal::default().objective_from(|_| Ok(0.0)).judge(&all)?;
        Ok(self.compare_case(case, &all).map(drop)?)
    }
}

/// The items of one case, with their places among `all`, which are in the order of the cases.
fn of_case<T>(all: &[T], case: usize, own: fn(&T) -> usize) -> impl Iterator<Item = (usize, &T)> {
    let first = all.partition_point(|item| own(item) < case);
    (first..).zip(&all[first..]).take_while(move |(_, item)| own(item) == case)
}

/// The length of each output but the tables, which may have any.
pub fn lengths(outputs: &Outputs) -> Vec<usize> {
    let mut named: Vec<_> = outputs.iter().map(|(name, o)| (name, o.numbers())).collect();
    // A resume may list the outputs in another order.
    named.sort_by_key(|&(name, _)| name);
    named.into_iter().filter_map(|(_, numbers)| Some(numbers?.len())).collect()
}

fn numbers<'a>(outputs: &'a Outputs, name: &str) -> Result<&'a [f64], Mismatch> {
    let found = outputs.iter().find(|(other, _)| other == name).and_then(|(_, o)| o.numbers());
    found.ok_or_else(|| Mismatch::new(format!("there is no output `{name}`")))
}

impl Target {
    fn compare(&self, part: usize, simulated: &[f64]) -> Result<Series<'_>, Mismatch> {
        let (name, length) = (&self.output, simulated.len());
        let spread = |key: &str, given: &[f64]| match given {
            &[one] => Ok(vec![one; length]),
            each if each.len() == length => Ok(each.to_vec()),
            each => Err(Mismatch::new(format!(
                "`{name}` has {}, and its `{key}` has {}",
                counted(length, "number"),
                each.len()
            ))),
        };
        let (targets, sigma) = (spread("target", &self.values)?, spread("sigma", &self.sigma)?);
        let rows: Vec<_> = (0..length).filter(|&row| sigma[row].is_finite()).collect();
        let counting = |all: &[f64]| rows.iter().map(|&row| all[row]).collect();
        Ok(Series {
            part,
            case: None,
            source: name,
            name: name.clone(),
            loss: Loss::default(),
            is_logarithmic: false,
            level: self.level.as_deref(),
            lines: &[],
            names: &[],
            key: None,
            place: 0,
            beyond: 0,
            measured: counting(&targets),
            sigma: counting(&sigma),
            simulated: counting(simulated),
            rows,
            curve: None,
        })
    }
}
