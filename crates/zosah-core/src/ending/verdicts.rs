//! The words and figures of each ending.

use super::{STRIKES, least_real_gain};
use crate::{
    Ending, Verdict,
    line::Line,
    run::{MAX_VALUE, Run, Site},
};

const MAX_NAMES: usize = 10;

/// Why a point could not be shown to be a minimum.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// The noise is a real part of all that was gained.
    Noise,
    /// The model promises this gain, which no step delivers.
    Promise(f64),
    /// The noise hides the curvature in some direction.
    Blur,
    /// What happens from h to 4h, by how much, and the limit for a smooth f.
    Kink(&'static str, f64, f64),
    Failures,
    /// f stays level along this variable.
    Plateau(String),
    /// Audits keep finding gains that are too small to matter.
    Crawl,
}

impl Doubt {
    pub fn ending(&self, run: &Run) -> Ending {
        let f = run.lowest_value();
        let sigma = run.noise.level(f);
        let nothing = run.noise.nothing(f);
        let (cause, value, threshold) = match self {
            _ if !run.varied => {
                (format!("no value differed from the first, {:?}", run.first), 0.0, 0.0)
            }
            Self::Noise => (
                format!("gains are lost in the noise of f, which is about {sigma:.1e}"),
                sigma,
                run.tolerable_noise(f),
            ),
            Self::Promise(gain) => (
                format!(
                    "the model promises a gain of {gain:.1e}, above four times the noise of f, {nothing:.1e}, but no step delivers it"
                ),
                *gain,
                nothing,
            ),
            Self::Blur => (
                format!(
                    "the noise of f, about {sigma:.1e}, hides its curvature along a flat valley"
                ),
                sigma,
                run.tolerable_noise(f),
            ),
            Self::Kink(sign, value, limit) => (
                format!(
                    "f has a kink here: at four times the spacing, {sign} by {value:.2}, against a limit of {limit}"
                ),
                *value,
                *limit,
            ),
            Self::Failures => {
                ("points right beside the best one fail".into(), run.failures as f64, 0.0)
            }
            Self::Plateau(name) => {
                (format!("f stays level, within {nothing:.1e}, along {name}"), 0.0, nothing)
            }
            Self::Crawl => (
                format!("{STRIKES} restarts each gained less than {:.1e}", least_real_gain(run)),
                0.0,
                least_real_gain(run),
            ),
        };
        Ending::new(Verdict::Stalled, cause, value, threshold)
    }
}

/// The ending at an audited point. `line` is its last step, and the `idle` variables had no effect.
pub fn converged(run: &Run, line: &Line, idle: &[usize]) -> Ending {
    let (share, tolerance) = (line.share, run.tolerance);
    let (promise, nothing) = (line.promise(), run.noise.nothing(line.origin.f));
    let mut ending = if share <= tolerance && promise > nothing {
        let step = format!("the last step, {share:.1e} of the variables' sizes,");
        let message = format!("{step} is within the tolerance {tolerance:.1e}");
        Ending::new(Verdict::Converged, message, share, tolerance)
    } else {
        // A larger promise was either kept by the last step, or shown by it to be empty.
        let left = if promise > nothing { 0.0 } else { promise.max(0.0) };
        let limit = format!("four times the noise of f, {nothing:.1e}");
        let message = format!("the gain left, {left:.1e}, is within {limit}");
        Ending::new(Verdict::Converged, message, left, nothing)
    };
    let mut names: Vec<String>;
    (ending.idle_variables, names) = idle.iter().map(|&i| run.space.identify(i)).unzip();
    if names.len() > MAX_NAMES {
        names.truncate(MAX_NAMES);
        names.push(format!("and {} more", idle.len() - MAX_NAMES));
    }
    if !names.is_empty() {
        ending.message += &format!("; {} had no effect", names.join(", "));
    }
    ending
}

/// The ending of a run that has left all reason behind at `site`.
pub fn unbounded(run: &Run, site: &Site) -> Option<Ending> {
    let (cause, value, limit) = match run.space.runaway(&site.x) {
        Some((i, value, limit)) => (run.space.identify(i).1, value, limit.copysign(value)),
        None if site.f < -MAX_VALUE => ("its value".into(), site.f, -MAX_VALUE),
        None => return None,
    };
    let message =
        format!("f keeps improving without end: {cause} is at {value:.1e}, past {limit:.1e}");
    Some(Ending::new(Verdict::Unbounded, message, value, limit))
}
