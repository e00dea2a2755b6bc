//! A search's end in plain words: what happened, to which parameter or output, and what would help.
//! The figures behind it are in [`Reason::figures`].

use std::fmt;

use crate::{Reason, Solution};

const MAX_NAMES: usize = 10;

/// What happened, and the variables that had no effect.
impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words(&self.reason, self.parameter.as_deref(), self.output.as_deref()))?;
        match &self.idle_variables[..] {
            [] => Ok(()),
            idle => write!(f, "; {} had no effect", listed(idle)),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&words(self, None, None))
    }
}

fn words(reason: &Reason, parameter: Option<&str>, output: Option<&str>) -> String {
    let (x, y) = (parameter.unwrap_or("a parameter"), output.unwrap_or("f"));
    let as_x_changes = parameter.map_or(String::new(), |x| format!(" as {x} changes"));
    let more_digits = "Print more digits, or tighten the simulation's own tolerances";
    let declare = "If it is the largest of several numbers, or a sum of absolute values, give them all \
                   as a vector, with a limit or with `reduce`";
    match reason {
        Reason::Pinned => "every variable is pinned by its bounds".into(),
        Reason::SmallStep { .. } | Reason::Bowl { .. } | Reason::NewtonStep { .. } => {
            "this is a local minimum: no step that is allowed improves it".into()
        }
        Reason::SmallGain { .. } => {
            "this is a local minimum, as far as the simulation's digits and noise can show".into()
        }
        Reason::Fitted { .. } => {
            "this is the best fit nearby: a further step would be far smaller than the standard errors".into()
        }
        Reason::Calibrated { modes, is_matched, left, .. } => format!(
            "this is the best fit nearby in {modes} modes of the prior{}",
            match is_matched {
                true => format!(": about {left:.1} of χ² is left to gain, which is as little as other data of the same truth would change it"),
                false => ", but it misses the data by more than their sigmas allow, so the model, the priors or the sigmas are amiss".into(),
            }
        ),
        Reason::Uncalibrated { left, .. } => format!(
            "the fit in the prior's modes no longer improves, though about {left:.1} of χ² may be left. The sigmas may be too small, \
             the prior too narrow (as that of a small ensemble is), or the simulation too noisy"
        ),
        Reason::NoPosterior => "the fit was found, but there are no draws from the posterior: a parameter is held by neither the data, \
             a prior nor bounds, or the cases are too many for a whole Jacobian. Give every parameter a prior".into(),
        Reason::UnfitDraws { misfit, .. } if misfit.is_nan() => {
            "the fit was found, but its draws from the posterior fail. Narrow the priors or the bounds to where the simulation works".into()
        }
        Reason::UnfitDraws { misfit, limit } => format!(
            "the fit was found, but its draws from the posterior miss the data: their misfit is {misfit:.1}, and should be \
             below {limit:.1}. The model is too curved over the priors' range, so do not trust the draws"
        ),
        Reason::Good { left, limit } => format!(
            "about {left} is left to gain, and `good_to` allows {limit}",
            left = rounded(*left, 2), limit = rounded(*limit, 2),
        ),
        Reason::Rough { left, .. } => format!(
            "this is as good as the noise in {y} can show: near this point, about {left} may be left to gain",
            left = rounded(*left, 2),
        ),
        Reason::Cornered { left, .. } => format!(
            "this is as good as the kinks in {y} allow: near this point, about {left} may be left to gain. {declare}",
            left = rounded(*left, 2),
        ),
        Reason::Sloppy { left, .. } => format!(
            "the fit only crawls along a valley, in which the data hardly fix {x}: about {left} may be left to gain",
            left = rounded(*left, 2),
        ),
        Reason::Neighbours { neighbours, failed, is_mixed, .. } => format!(
            "no neighbour is better: {}{}{}",
            match neighbours {
                1 => "the only design that differs by one value of one variable was tried".into(),
                _ => format!("all {neighbours} designs that differ by one value of one variable were tried"),
            },
            if *is_mixed { ", each with its own best continuous variables" } else { "" },
            if *failed > 0 { format!(" ({failed} failed)") } else { String::new() },
        ),
        Reason::Constant { value } => format!(
            "no parameter changes {y}, which was {value:?} every time. Check that the simulation reads its inputs"
        ),
        Reason::Noise { sigma, .. } => format!(
            "noise of about {sigma} in {y} hides the best value of {x}. {more_digits}, or set \
             `good_to` above the noise",
            sigma = rounded(*sigma, 2),
        ),
        Reason::VanishedLevel => "the model meets some measurements exactly, so their noise level cannot be estimated, and it \
             hides the others. Give them a sigma".into(),
        Reason::NoisyOutputs { sigma } => format!(
            "noise or jumps of about {sigma} in each residual hide the best value of {x}. {more_digits}. If it \
             breaks down nearby and still hands on numbers, let it fail there instead",
            sigma = rounded(*sigma, 2),
        ),
        Reason::FlatValley { sigma, .. } => format!(
            "{x} lies in a valley so flat that noise of about {sigma} in {y} hides its bottom. \
             {more_digits}, or fix {x}",
            sigma = rounded(*sigma, 2),
        ),
        Reason::UnkeptPrediction { .. } => format!(
            "the slopes say that {y} improves as {x} changes, but no step does. It may have a kink or a step here. {declare}"
        ),
        Reason::Kink { .. } => format!("{y} has a kink here as {x} changes. {declare}"),
        Reason::Unsmooth { .. } => format!("{} has a kink or a step here{as_x_changes}. {declare}", output.unwrap_or("an output")),
        Reason::Cusp => format!(
            "the limit on {y} is almost parallel to other limits or bounds that hold here, so the point \
             cannot be checked. Loosen one of them a little"
        ),
        Reason::Failures { count } if parameter.is_none() => format!(
            "too many points beside the best one fail for it to be checked, {count} in all. Mend the cause of \
             the failures, or move the bounds inside the region where the simulation works"
        ),
        Reason::Failures { .. } => format!(
            "points right beside the best one fail as {x} changes. Move its bounds inside the region \
             where the simulation works"
        ),
        Reason::Unanswered => "evaluations beside the best point never came back, so it could not be checked. \
                               Give the simulation a timeout".into(),
        Reason::Plateau { along, .. } => format!(
            "{y} stays level along {along}, so there may be no best value. Start where it has an effect, or bound it"
        ),
        Reason::Jump { height, .. } => format!(
            "the best value lies behind a jump of {height} in {y} as {x} changes, so it may not be a real one. \
             Check that the simulation succeeds at the best point: after a crash, a script may \
             hand on a line that was printed earlier, or an old result file",
            height = rounded(*height, 2),
        ),
        Reason::Unrepeatable { .. } => "the best design gave another value when it was simulated again, so it has won by \
             noise or by a glitch. Make the simulation repeatable, or search again from this design"
            .into(),
Reason::Crawl { .. } => format!(
            "{x} keeps drifting while {y} hardly improves. Bound it, fix it, or set `good_to` to what is close enough"
        ),
        Reason::Unbounded { what, value, .. } => format!(
            "{y} keeps improving without end: {what} is at {value}. Add a bound or a limit",
            value = rounded(*value, 2),
        ),
        Reason::Infeasible { conflict, violation } => format!(
            "no point was found that meets the {} on {}{}; the nearest misses by {}",
            if conflict.len() == 1 { "limit" } else { "limits" },
            listed(conflict),
            if conflict.len() == 1 { "" } else { " at once" },
            rounded(*violation, 5),
        ),
        Reason::TooLarge { numbers, limit } => {
            format!("the outputs times the variables are {numbers} slopes, and a design may have {limit}")
        }
        Reason::FailedStart => "the start has no value".into(),
    }
}

/// `value` to so many significant digits, for people to read.
pub fn rounded(value: f64, digits: usize) -> String {
    let value: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-4..1e7).contains(&value.abs());
    if is_plain { format!("{value}") } else { format!("{value:e}") }
}

/// The first few of some names.
fn listed(all: &[(usize, String)]) -> String {
    let names: Vec<&str> = all.iter().take(MAX_NAMES).map(|(_, name)| name.as_str()).collect();
    match all.len() - names.len() {
        0 => names.join(", "),
        more => format!("{}, and {more} more", names.join(", ")),
    }
}
