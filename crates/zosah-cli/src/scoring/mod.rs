//! Turns what was simulated into residuals and a value. It reads no file and runs nothing, so the
//! same code scores a new evaluation, one from the journal, and one on the report's page.

mod estimate;
mod findings;
mod fit;
mod interpolation;
mod limit;
mod noise;
mod pairing;
mod rows;
mod series;
mod simulated;
pub mod standing;
pub mod units;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zosah::{
    Goal, Loss, Reduce,
    journal::{Numbers, Output},
};

pub use self::{
    estimate::{End, Estimate},
    findings::{Findings, Share, shares},
    fit::{Fit, Measured},
    interpolation::Beyond,
    limit::Limit,
    noise::{Comparison, Likelihood, Prior, SHARED_LEVEL},
    series::{Key, Mismatch, Series},
    simulated::{Simulated, stored_name},
};
use crate::text::counted;

/// How a problem's outputs are judged. All of it may change on a resume.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scoring {
    /// The output to optimise. Without one, the value is the sum over the residuals.
    pub objective: Option<String>,
    /// The name of the [`Reduce`] that makes one number of it.
    #[serde(default)]
    pub reduce: Option<String>,
    #[serde(default)]
    pub limits: Vec<Limit>,
    pub fits: Vec<Fit>,
    pub targets: Vec<Target>,
    /// Each prior, with the place of its parameter.
    #[serde(default)]
    pub priors: Vec<(usize, Prior)>,
    /// The outputs of a fit that have no target.
    #[serde(default)]
    pub predictions: Vec<String>,
    /// Whether the user gave a `sigma` or a prior. If not, errors are scaled by the residual.
    pub absolute_errors: bool,
}

/// What an output should be. Each list has one number for all its elements, or one for each.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub output: String,
    pub values: Numbers,
    /// An infinite error switches its element off.
    pub sigma: Numbers,
    /// The name of the noise level that stands in for them, and is estimated.
    #[serde(default)]
    pub level: Option<String>,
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

    /// The same for the solver. A residual is (simulated − measured) / sigma.
    pub fn goal(&self) -> Goal {
        let limit = |goal, limit: &Limit| limit.add_to(goal);
        self.limits.iter().fold(self.goal_without_limits(), limit).count_from_one()
    }

    fn goal_without_limits(&self) -> Goal {
        let Some(name) = &self.objective else {
            let scoring = Arc::new(self.clone());
            let same = Arc::clone(&scoring);
            let goal = Goal::default()
                .fitting(self.fitting(&[]))
                .fitting_from(move |outputs| {
                    same.fitting(&same.compare(outputs).unwrap_or_default())
                })
                .residuals_from(move |outputs| {
                    Ok(scoring.compare(outputs)?.iter().flat_map(Series::residuals).collect())
                });
            return self.predictions.iter().fold(goal, Goal::predict);
        };
        let reduce = Reduce::ALL.into_iter().find(|way| Some(way.name()) == self.reduce.as_deref());
        reduce.into_iter().fold(Goal::default().objective(name), Goal::reduce)
    }

    /// The outputs that have no target, in the order of the solver's predictions.
    pub fn predicted<'a>(
        &self,
        outputs: &'a Outputs,
    ) -> impl Iterator<Item = &'a (String, Output)> {
        self.predictions.iter().filter_map(|wanted| outputs.iter().find(|(name, _)| name == wanted))
    }

    /// Each compared column and each output with a target, in the order of the residuals.
    pub fn compare(&self, outputs: &Outputs) -> Result<Vec<Series<'_>>, Mismatch> {
        let mut all = Vec::new();
        for (part, fit) in self.fits.iter().enumerate() {
            match outputs.iter().find(|(name, _)| *name == fit.simulated) {
                Some((_, Output::Table { columns })) => all.extend(fit.compare(part, columns)?),
                _ => return Err(Mismatch::new(format!("there is no table {}", fit.simulated))),
            }
        }
        for (part, target) in (self.fits.len()..).zip(&self.targets) {
            all.push(target.compare(part, numbers(outputs, &target.output)?)?);
        }
        Ok(all)
    }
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
            source: name,
            name: name.clone(),
            loss: Loss::default(),
            is_logarithmic: false,
            level: self.level.as_deref(),
            lines: &[],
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
