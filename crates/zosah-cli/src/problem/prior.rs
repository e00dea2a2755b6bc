//! The `prior` of a parameter.

use anyhow::Result;
use zosah::Variable;

use super::{
    document::{Entry, Table},
    sigma::Sigma,
};
use crate::scoring::Prior;

const KEYS: [&str; 4] = ["mean", "sigma", "median", "factor"];

pub(super) const FORMS: &str = "write `prior = { mean = 2, sigma = 0.5 }`, or `prior = { median = \
                                2, factor = 3 }` for a log-normal one";

pub(super) fn table(entry: Entry) -> Result<Table> {
    if entry.is_table() { entry.table(&KEYS) } else { Err(entry.mistake(FORMS)) }
}

pub(super) fn read(entry: Entry, variable: &Variable) -> Result<Prior> {
    let table = table(entry)?;
    let prior = match KEYS.map(|key| table.get(key)) {
        [Some(mean), Some(sigma), None, None] => {
            normal(mean.number()?, Sigma::read(sigma)?.of(mean.number()?))
        }
        [None, None, Some(median), Some(factor)] => log_normal(median.number()?, factor.number()?),
        _ => Err(FORMS),
    };
    let prior = prior.and_then(|prior| objection(prior, variable.start).map_or(Ok(prior), Err));
    prior.map_err(|why| entry.mistake(why))
}

pub(super) fn normal(mean: f64, sigma: f64) -> Result<Prior, &'static str> {
    if !mean.is_finite() {
        Err("`mean` must be finite")
    } else if !(sigma > 0.0 && sigma.is_finite()) {
        Err("`sigma` must be above zero, and a percentage of a `mean` of 0 is no width")
    } else {
        Ok(Prior::Normal { mean, sigma })
    }
}

pub(super) fn log_normal(median: f64, factor: f64) -> Result<Prior, &'static str> {
    if !(median > 0.0 && median.is_finite()) {
        Err("a log-normal prior needs a `median` above zero: around zero, give `mean` and `sigma`")
    } else if !(factor > 1.0 && factor.is_finite()) {
        Err("`factor` must be above 1: one sigma multiplies or divides by it")
    } else {
        Ok(Prior::LogNormal { median, sigma: factor.ln() })
    }
}

/// Why a search under this `prior` cannot set out from `start`.
pub(super) fn objection(prior: Prior, start: f64) -> Option<&'static str> {
    (matches!(prior, Prior::LogNormal { .. }) && start <= 0.0)
        .then_some("a log-normal prior needs a `start` above zero")
}
