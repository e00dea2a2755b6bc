//! A parameter's `scatter` as built, and the `margin` that the limits keep for it.

use anyhow::Result;
use zosah::{Scatter, Variable};

use super::{document::Entry, sigma::Sigma};
use crate::scoring::{Origin, Scope, Scoring};

/// That of the parameter with this `name`.
pub(super) fn read(entry: Entry, name: &str) -> Result<Scatter> {
    match Sigma::read(entry) {
        Ok(Sigma::Absolute(sigma)) => Ok(Scatter::Absolute(sigma)),
        Ok(Sigma::Share(share)) => Ok(Scatter::Relative(share)),
        Err(_) => Err(entry.mistake(format_args!(
            r#"`{name}`: `scatter` must be one sigma above zero, such as 0.02 or "1%". Leave it out if there is none"#
        ))),
    }
}

/// What to say if none of the `variables` has a scatter.
pub fn lack_of_scatter(variables: &[Variable], scope: &Scope) -> Option<String> {
    let first = scope.slots.iter().find(|slot| matches!(slot.origin, Origin::Searched { .. }));
    let name = &first.filter(|_| variables.iter().all(|own| own.scatter.is_none()))?.name;
    Some(format!(
        r#"needs a parameter with a `scatter`: give `{name}` or another one, as in `scatter = "1%"`"#
    ))
}

pub(super) fn read_margin(
    entry: Entry,
    scoring: Option<&mut Scoring>,
    variables: &[Variable],
    scope: &Scope,
) -> Result<()> {
    let margin = entry.number().ok().filter(|&sigmas| sigmas >= 0.0 && sigmas.is_finite());
    let margin =
        margin.ok_or_else(|| entry.mistake("`margin` must be a number of sigmas, such as 3"))?;
    let fault = match (lack_of_scatter(variables, scope), scoring.filter(|own| own.has_limits())) {
        _ if margin == 0.0 => return Ok(()),
        (Some(lack), _) => format!("`margin` {lack}"),
        (None, None) => {
            "`margin` needs a limit to keep away from: give an output a `lower` or an `upper`"
                .to_owned()
        }
        (None, Some(scoring)) => {
            scoring.margin = margin;
            return scoring.goal().check_margin(variables, 1).map_err(|why| entry.mistake(why));
        }
    };
    Err(entry.mistake(fault))
}
