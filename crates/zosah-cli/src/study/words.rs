//! A study in words, for the summary and the page alike.

use std::fmt;

use zosah::{MAX_EFFECT_OUTPUTS, MAX_EFFECT_VARIABLES};

use super::{Limit, Share, Spread, Study, Trend};
use crate::{
    scoring::standing,
    text::{counted, listed, number::rounded},
};

/// A smaller index is within the error of its estimate.
const LEAST_INDEX: f64 = 0.02;

/// In percent. Only all is 100%, and only none is 0%.
pub fn percent(share: f64) -> String {
    let nearest = (100.0 * share.min(1.0 - share)).max(1e-6);
    let decimals = (-nearest.log10()).ceil().max(1.0) as usize;
    format!(
        "{}%",
        format!("{:.decimals$}", 100.0 * share).trim_end_matches('0').trim_end_matches('.')
    )
}

/// Whether an output mostly rises with a parameter, falls with it, or does both.
pub fn arrow(direction: f64) -> &'static str {
    match direction {
        0.8.. => "↑",
        ..-0.8 => "↓",
        _ => "↕",
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, side, threshold) = (&self.parameter, &self.side, rounded(self.threshold, 4));
        let [here, others] = [self.failed, self.failed_elsewhere].map(percent);
        write!(
            out,
            "With {name} {side} {threshold}, {here} of the points failed, against {others} of the others."
        )
    }
}

impl Share {
    pub fn range(&self) -> String {
        self.interval.map(percent).join(" to ")
    }
}

impl Limit {
    pub fn ends(&self) -> String {
        standing::ends(self.lower.unwrap_or(f64::NEG_INFINITY), self.upper.unwrap_or(f64::INFINITY))
    }
}

impl Study {
    pub const LEGEND: &str = "↑ the output rises with the parameter, ↓ it falls, ↕ it does both.";

    /// What was evaluated, and what came of it.
    pub fn headline(&self) -> String {
        let Share { count, of, .. } = self.passed;
        let noun = if self.centre.is_some() { "draw" } else { "point" };
        let all = match of < self.wanted {
            true => format!("the first {of} of {}", counted(self.wanted, noun)),
            false => counted(of, noun),
        };
        let place = match &self.centre {
            Some(centre) if centre.is_result => "around the run's result",
            Some(_) => "around the start",
            None => "across the bounds",
        };
        let test = if self.has_limits() { "kept every limit" } else { "had a value" };
        let others = [(self.unsimulated, "broke one on parameters alone"), (self.failed, "failed")];
        let others = others.into_iter().filter(|&(count, _)| count > 0);
        let others = String::from_iter(others.map(|(count, what)| format!(", {count} {what}")));
        format!("Of {all} {place}, {count} {test}{others}.")
    }

    /// Which outputs have no effects, and why.
    pub fn unexplained(&self) -> Vec<String> {
        let lacking = self.distinct().iter().filter(|own| own.effects.is_none());
        let (constant, rough): (Vec<_>, Vec<_>) =
            lacking.partition(|own| own.sigma == 0.0 && self.passed.of > self.failed + 1);
        let with_share = rough.iter().map(|own| match own.explained {
            Some(_) => format!("{} ({})", own.name, own.explained()),
            None => own.name.clone(),
        });
        let varied = self.parameters.iter().filter(|own| own.is_varied).count();
        let advice = match self.centre {
            _ if varied > MAX_EFFECT_VARIABLES || self.outputs.len() > MAX_EFFECT_OUTPUTS => {
                format!(
                    "There are effects for at most {MAX_EFFECT_VARIABLES} parameters and {MAX_EFFECT_OUTPUTS} outputs."
                )
            }
            Some(_) => "Unless that is noise, a larger -n may help.".to_owned(),
            None => "Unless that is noise, a larger -n or narrower bounds may help.".to_owned(),
        };
        let rough = listed("output", with_share)
            .map(|names| format!("Not explained well enough for effects: {names}. {advice}"));
        let constant = listed("output", constant.iter().map(|own| &own.name));
        rough
            .into_iter()
            .chain(constant.map(|names| format!("The same at every point: {names}.")))
            .collect()
    }

    /// One of [`Self::strongest`], as in `wall 0.79 ↑`.
    pub fn effect((name, index, direction): (&str, f64, f64)) -> String {
        format!("{name} {index:.2} {}", arrow(direction))
    }

    /// The parameters that have an effect on an output, the strongest first.
    pub fn strongest(&self, output: &Spread) -> Vec<(&str, f64, f64)> {
        let all = self.parameters.iter().zip(output.effects.iter().flatten());
        let all = all.map(|(own, &(index, direction))| (&*own.name, index, direction));
        let mut all: Vec<_> = all.filter(|&(_, index, _)| index >= LEAST_INDEX).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all
    }
}

impl Spread {
    pub fn explained(&self) -> String {
        // Rounded down, so that one that falls short never seems to be enough.
        let whole = |share: f64| format!("{}%", (100.0 * share.max(0.0) + 0.05).floor());
        self.explained.map(whole).unwrap_or_default()
    }

    /// One of its values, with the digits that its spread calls for.
    pub fn rounded(&self, value: f64) -> String {
        let hidden = value.abs().log10().floor() - self.sigma.log10().floor();
        let digits = if hidden.is_finite() { (hidden + 2.0).clamp(2.0, 15.0) } else { 7.0 };
        rounded(value + 0.0, digits as usize)
    }

    pub fn mean_and_sigma(&self) -> String {
        format!("{} ± {}", self.rounded(self.mean), rounded(self.sigma, 2))
    }

    /// How far the mean is from the nearer limit.
    pub fn distance(&self) -> String {
        let side = |room: f64| if room < 0.0 { "outside" } else { "inside" };
        let text = |room: f64| format!("{}σ {}", rounded(room.abs(), 2), side(room));
        self.room().map(text).unwrap_or_default()
    }
}
