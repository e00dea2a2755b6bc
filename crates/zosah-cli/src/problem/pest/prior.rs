//! Chooses the prior: an ensemble, a covariance, a column of deviations, equations, or the bounds.

use std::{collections::HashSet, f64::consts::LN_10};

use anyhow::Result;

use super::{covariance, ensemble, folder::Folder, spread::Spread};
use crate::{
    pest::{Control, Parameter, Term},
    scoring::{Field, Prior},
    text::counted,
};

/// How many standard deviations lie between the bounds, unless `++par_sigma_range` says.
const SIGMA_RANGE: f64 = 4.0;

#[derive(Default)]
pub struct Priors {
    /// That of each parameter.
    pub each: Vec<Option<Prior>>,
    pub fields: Vec<Field>,
    /// The parameters that are in a field.
    pub correlated: HashSet<usize>,
    /// The equations that have become priors.
    pub equations: HashSet<usize>,
    pub description: String,
}

impl Priors {
    pub fn read(control: &Control, folder: &Folder, has_samples: bool) -> Result<Self> {
        let (options, mut spread) = (&control.options, Spread::new(control));
        let (source, file) = if let Some(file) = &options.ensemble {
            (counted(ensemble::read(file, folder, &mut spread)?, "draw"), file)
        } else if let Some(file) = &options.covariance {
            covariance::read(file, folder, &mut spread)?;
            ("covariance".to_owned(), file)
        } else {
            return Ok(Self::independent(control, has_samples));
        };
        spread.check_complete(file)?;
        let Spread { sigmas, fields, correlated, .. } = spread;
        let adjustable = sigmas.iter().flatten().count();
        let description = format!(
            "the prior has the {source} of {}, about the start: {} and {}",
            file.text,
            counted(fields.len(), "field"),
            counted(adjustable - correlated.len(), "independent parameter")
        );
        let each =
            control.parameters.iter().zip(sigmas).map(|(own, sigma)| Some(about(own, sigma?)));
        Ok(Self { each: each.collect(), fields, correlated, description, ..Self::default() })
    }

    fn independent(control: &Control, has_samples: bool) -> Self {
        let adjustable = || control.parameters.iter().filter(|own| own.is_adjustable());
        let (count, given) =
            (adjustable().count(), adjustable().filter(|own| own.deviation.is_some()).count());
        let data = control.aims().filter(|own| own.is_weighted()).count();
        let takes_bounds = given < count && (has_samples || count > data);
        if let Some(priors) =
            (given == 0 && !takes_bounds).then(|| Self::of_equations(control, count)).flatten()
        {
            return priors;
        }
        let range = control.options.sigma_range.unwrap_or(SIGMA_RANGE);
        let prior = |own: &Parameter| {
            let span =
                if own.is_log() { own.upper.ln() - own.lower.ln() } else { own.upper - own.lower };
            let stated = own.deviation.map(|deviation| deviation * unit(own));
            let sigma =
                stated.or(takes_bounds.then_some(span / range)).filter(|_| own.is_adjustable());
            sigma.map(|sigma| about(own, sigma))
        };
        let column = format!(
            "the `standard_deviation` of {}, in log10 for a `log` one",
            counted(given, "parameter")
        );
        let why = match has_samples {
            true => "--samples needs one".to_owned(),
            false => format!(
                "{count} adjustable parameters outnumber {data} weighted observations and equations"
            ),
        };
        let bounds =
            format!("the bounds, which lie {range} standard deviations apart, since {why}");
        let description = match (given, takes_bounds) {
            (0, false) => "there is no prior; with --samples, the bounds would make one".to_owned(),
            (0, true) => {
                format!("the prior is independent, about the start, and comes from {bounds}")
            }
            (_, false) => {
                format!("the prior is independent, about the start, and comes from {column}")
            }
            (_, true) => format!(
                "the prior is independent, about the start, and comes from {column}, and else from {bounds}"
            ),
        };
        Self {
            each: control.parameters.iter().map(prior).collect(),
            description,
            ..Self::default()
        }
    }

    /// If each adjustable parameter has an equation to itself, those are a prior. The sum stays the
    /// same, and the search can use it.
    fn of_equations(control: &Control, adjustable: usize) -> Option<Self> {
        let mut priors = Self { each: vec![None; control.parameters.len()], ..Self::default() };
        for (at, equation) in control.equations.iter().enumerate() {
            let (&[Term { factor, parameter, is_log }], aim) =
                (&equation.terms[..], &equation.observation)
            else {
                continue;
            };
            let own = &control.parameters[parameter];
            let (centre, sigma) = (aim.value / factor, unit(own) / (aim.weight * factor).abs());
            let is_plain = own.is_adjustable() && own.is_log() == is_log && !aim.is_inequality();
            if is_plain && sigma.is_finite() && priors.each[parameter].is_none() {
                priors.each[parameter] = Some(match is_log {
                    true => Prior::LogNormal { median: 10_f64.powf(centre), sigma },
                    false => Prior::Normal { mean: centre, sigma },
                });
                priors.equations.insert(at);
            }
        }
        priors.description =
            "the prior is the prior information, with an equation for each parameter".into();
        (priors.equations.len() == adjustable).then_some(priors)
    }
}

/// PEST's priors are in log10, and ours in natural logarithms.
pub fn unit(parameter: &Parameter) -> f64 {
    if parameter.is_log() { LN_10 } else { 1.0 }
}

fn about(parameter: &Parameter, sigma: f64) -> Prior {
    match parameter.is_log() {
        true => Prior::LogNormal { median: parameter.start, sigma },
        false => Prior::Normal { mean: parameter.start, sigma },
    }
}
