//! The options of PEST++, and the keywords of a version 2 control file.

use std::time::Duration;

use anyhow::Result;
use regex::regex;

use super::lines::{Line, Place, unquoted};
use crate::text::shortened;

/// What an option would change, where that is the answer.
const REFUSED: [(&[&str], &str); 5] = [
    (
        &["obscov", "observation_covariance", "obscov_filename"],
        "a covariance of observations is not supported: give each a weight of 1 / its error",
    ),
    (&["ies_phi_factor_file"], "weights are not rebalanced: put the balanced ones in the file"),
    (
        &["ies_weight_ensemble", "ies_weights_ensemble", "ies_weight_en", "ies_weights_en"],
        "all draws have the same weights: put them in the control file",
    ),
    (&["tie_by_group"], "groups are not tied: make their parameters `tied`"),
    (&["enforce_tied_bounds"], "a tied parameter has no bounds: narrow those of its parent"),
];

/// The options that concern the problem, and not the way to solve it.
#[derive(Debug, Default)]
pub struct Options {
    /// The files of the prior.
    pub ensemble: Option<Line>,
    pub covariance: Option<Line>,
    /// How many standard deviations lie between the bounds.
    pub sigma_range: Option<f64>,
    pub forecasts: Option<Line>,
    /// What ends a word of the model's output, besides white space and a comma.
    pub delimiters: Vec<u8>,
    pub fills_with_zeros: bool,
    pub timeout: Option<Duration>,
    /// The sections and options of PEST's own methods.
    pub passed_over: Vec<String>,
}

impl Options {
    /// Takes in what follows `++`: any number of `key(value)`.
    pub(super) fn read(&mut self, text: &str, place: &Place) -> Result<()> {
        let option = regex!(r"^(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)[\s+]*");
        let mut rest = text.trim();
        while !rest.is_empty() && !rest.starts_with('#') {
            let found = option.captures(rest).ok_or_else(|| {
                place.mistake(format_args!(
                    "`{}` is no option: write `++key(value)`",
                    shortened(rest)
                ))
            })?;
            self.set(&found[1], &found[2], place)?;
            rest = &rest[found[0].len()..];
        }
        Ok(())
    }

    pub(super) fn set(&mut self, key: &str, value: &str, place: &Place) -> Result<()> {
        let (key, value) = (key.to_lowercase(), unquoted(value.trim()));
        let is_on = !["", "0", "f", "false"].contains(&&*value.to_lowercase());
        let line = || is_on.then(|| Line { place: place.clone(), text: value.to_owned() });
        match &*key {
            "pestmode" => check_mode(value, place)?,
            "ies_par_en" | "ies_parameter_ensemble" | "ies_par_csv" | "ies_parameter_csv" => {
                self.ensemble = line()
            }
            "parcov" | "parameter_covariance" | "parcov_filename" => self.covariance = line(),
            "forecasts" | "predictions" => self.forecasts = line(),
            "additional_ins_delimiters" => self.delimiters = value.into(),
            "fill_tpl_zeros" => self.fills_with_zeros = is_on,
            "overdue_giveup_minutes" => {
                let seconds = 60.0 * place.number(value, "`overdue_giveup_minutes`")?;
                // PEST++ writes "never" as 1e30.
                self.timeout = Duration::try_from_secs_f64(seconds)
                    .ok()
                    .filter(|_| (1e-3..1e9).contains(&seconds));
            }
            "par_sigma_range" => match place.number(value, "`par_sigma_range`")? {
                ..=0.0 => Err(place.mistake("`par_sigma_range` must be above zero"))?,
                range => self.sigma_range = Some(range),
            },
            _ => match REFUSED.iter().find(|(keys, _)| is_on && keys.contains(&&*key)) {
                Some((_, why)) => Err(place.mistake(format_args!("`{key}`: {why}")))?,
                None => self.passed_over.push(key),
            },
        }
        Ok(())
    }
}

pub(super) fn check_mode(mode: &str, place: &Place) -> Result<()> {
    let advice = match &*mode.to_lowercase() {
        "estimation" => return Ok(()),
        "regularisation" | "regularization" | "regul" => {
            "In `estimation` mode, the prior information counts with the weights that it has"
        }
        _ => "Only `estimation` is",
    };
    Err(place.mistake(format_args!("the mode `{}` is not supported. {advice}", shortened(mode))))
}
