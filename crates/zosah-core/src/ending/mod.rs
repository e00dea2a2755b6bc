//! When to stop. `converged` is said only of a point that has passed an audit.

mod audit;
mod smoothness;
mod walk;

use crate::{
    Ending, Verdict,
    run::{MAX_VALUE, Run, Site},
};
pub use audit::{Finding, audit, is_within_reach};

/// The run has stalled when this many audits in a row had no real gain before them.
const STRIKES: usize = 3;
/// A gain below this share of all that was gained does not clear the strikes.
const REAL_GAIN: f64 = 1e-8;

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

pub fn least_real_gain(run: &Run) -> f64 {
    let f = run.lowest_value();
    (REAL_GAIN.max(run.tolerance) * (run.first - f)).max(run.noise.nothing(f))
}

/// Counts the audits that found no minimum since the last real gain.
#[derive(Default)]
pub struct Strikes {
    /// In halves, for an audit that found a lower point counts as half.
    halves: usize,
    mark: Option<f64>,
}

impl Strikes {
    /// Whether this doubt is the last that the run may have.
    pub fn after_doubt(&mut self, run: &Run) -> bool {
        self.add(run, 2) || !run.varied
    }

    /// Whether this lower point is the last that the run may follow.
    pub fn after_gain(&mut self, run: &Run) -> bool {
        self.add(run, 1)
    }

    fn add(&mut self, run: &Run, halves: usize) -> bool {
        if self.mark.is_none_or(|mark| mark - run.lowest_value() > least_real_gain(run)) {
            (self.halves, self.mark) = (0, Some(run.lowest_value()));
        }
        self.halves += halves;
        self.halves >= 2 * STRIKES
    }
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
