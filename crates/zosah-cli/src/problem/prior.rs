//! The `prior` of a parameter.

use anyhow::Result;
use zosah::Variable;

use super::{document::Entry, sigma::Sigma};
use crate::scoring::Prior;

const FORMS: &str = "write `prior = { mean = 2, sigma = 0.5 }`, or `prior = { median = 2, factor \
                     = 3 }` for a log-normal one";

pub(super) fn read(entry: Entry, variable: &Variable) -> Result<Prior> {
    if !entry.is_table() {
        return Err(entry.mistake(FORMS));
    }
    let table = entry.table(&["mean", "sigma", "median", "factor"])?;
    match ["mean", "sigma", "median", "factor"].map(|key| table.get(key)) {
        [Some(mean), Some(sigma), None, None] => normal(mean, sigma),
        [None, None, Some(median), Some(factor)] => log_normal(median, factor, variable),
        _ => Err(entry.mistake(FORMS)),
    }
}

fn normal(centre: Entry, width: Entry) -> Result<Prior> {
    let mean = centre.number()?;
    match Sigma::read(width)?.of(mean) {
        _ if !mean.is_finite() => Err(centre.mistake("`mean` must be finite")),
        0.0 => Err(width.mistake("a percentage of a `mean` of 0 is no width: give a number")),
        sigma => Ok(Prior::Normal { mean, sigma }),
    }
}

fn log_normal(centre: Entry, width: Entry, variable: &Variable) -> Result<Prior> {
    let (median, factor) = (centre.number()?, width.number()?);
    if !(median > 0.0 && median.is_finite()) {
        Err(centre.mistake(
            "a log-normal prior needs a `median` above zero: around zero, give `mean` and `sigma`",
        ))
    } else if !(factor > 1.0 && factor.is_finite()) {
        Err(width.mistake("`factor` must be above 1: one sigma multiplies or divides by it"))
    } else if variable.start <= 0.0 {
        Err(centre.mistake("a log-normal prior needs a `start` above zero"))
    } else {
        Ok(Prior::LogNormal { median, sigma: factor.ln() })
    }
}
