//! The check of a fit by cases, whose Jacobian is too large for a chart. It shows only regular minima.

use super::{
    candidate::Checked,
    finding::{Conclusion, Finding, after_outlier},
    gains::Gains,
    gauss_newton::TOLERABLE_NOISE,
    precision::most_left,
};
use crate::{
    Reason, Vector, Verdict,
    differences::is_lowest_a_glitch,
    search::{Oracle, Sample},
};

/// The first probes are so many standard errors long, all together.
pub const FIRST_REACH: f64 = 0.3;
/// The most curvature that Gauss-Newton may leave out, as a share of its own.
const MOST_BEND: f64 = 0.5;
/// A Jacobian may promise this share of what a standard error gains, and no step deliver it.
const UNREACHABLE: f64 = 0.01;

/// Where a fit by cases has come to rest: a fresh Jacobian at a centre with the value `f`, and what its step has led to.
pub struct Sounded {
    pub soundings: Soundings,
    pub f: f64,
    pub gradient: Vector,
    /// Whether no probe comes near the lowest value, so that it may be a glitch.
    pub is_alone: bool,
    /// The success at the centre, if it is a root.
    pub root: Option<Reason>,
    /// The step has promised a `gain`, and has led to the `end`, where about so much is `left`.
    pub gain: f64,
    pub end: Sample,
    pub left: f64,
    /// The value at the check before, and the least that any check so far has found to be left.
    pub previous: f64,
    pub least_left: f64,
}

/// What a fresh Jacobian of each case has shown.
#[derive(Clone, Copy)]
pub struct Soundings {
    pub gains: Gains,
    /// The length of its probes all together, in standard errors, and the slopes that they measure.
    pub reach: f64,
    pub slopes: usize,
    /// The curvature that Gauss-Newton leaves out, as a share of its own.
    pub bend: f64,
    /// The variable whose standard error is largest for its size, and whether it exceeds that.
    pub loosest: usize,
    pub is_loose: bool,
}

impl Sounded {
    pub async fn check(self, oracle: &mut Oracle) -> Checked {
        let (gains, doubt) = (self.soundings.gains, self.soundings.doubt());
        let (limit, surplus) = (gains.slight(), self.f - self.end.f - 2.0 * self.gain);
        let is_under_way = self.root.is_none() && self.left.max(doubt).max(surplus) > limit;
        let left = self.gain + doubt;
        let least_gain = limit.max(left / 10.0);
        let finding = if self.is_alone && is_lowest_a_glitch(oracle).await {
            after_outlier(oracle)
        } else if !is_under_way {
            let reason = self.reason(oracle);
            self.finding(oracle, reason)
        } else if self.previous - self.end.f > least_gain {
            Finding::Lower(self.end.iterate())
        } else if left < UNREACHABLE * gains.unit && !self.soundings.is_loose {
            // In a curved valley, no step can gain what a Jacobian promises.
            self.finding(oracle, Reason::Sloppy { left, limit: UNREACHABLE * gains.unit })
        } else if left < self.least_left / 2.0 {
            Finding::Lower(self.end.iterate())
        } else if oracle.failures > 0 {
            self.finding(oracle, Reason::Failures { count: oracle.failures })
        } else {
            self.finding(oracle, Reason::UnkeptPrediction { gain: left, limit })
        };
        oracle.summarise_check(
            &self.end.iterate(),
            &self.gradient,
            gains.noise,
            finding.describe(),
        );
        let is_modelled = !is_under_way;
        Checked {
            least_gain,
            sigma: gains.noise,
            is_modelled,
            ..Checked::new(oracle, finding, None)
        }
    }

    /// What a point is called at which no step is left to take.
    fn reason(&self, oracle: &mut Oracle) -> Reason {
        let Soundings { gains, bend, is_loose, .. } = self.soundings;
        let (sigma, success) = (gains.noise, gains.success(oracle, self.end.f, self.left));
        let is_rough = gains.significant() > TOLERABLE_NOISE * gains.unit;
        if let Some(root) = &self.root {
            root.clone()
        } else if bend > MOST_BEND || bend.is_nan() {
            Reason::Unsmooth { by: bend, limit: MOST_BEND }
        } else if is_loose {
            Reason::Sloppy { left: gains.unit, limit: gains.slight() }
        } else if is_rough && !matches!(success, Reason::Good { .. }) {
            let left = self.left + self.soundings.doubt() + 2.0 * sigma;
            match most_left(oracle, self.end.f) {
                limit if left > limit => Reason::Noise { sigma, limit },
                _ => {
                    oracle.history.chosen = Some(self.end.clone());
                    Reason::Rough { left, sigma }
                }
            }
        } else {
            success
        }
    }

    fn finding(&self, oracle: &Oracle, reason: Reason) -> Finding {
        let blames = reason.verdict() != Verdict::Converged;
        let parameter = blames.then(|| oracle.space.identify(self.soundings.loosest).1);
        Finding::of(Conclusion { parameter, ..reason.into() }, self.end.iterate())
    }
}

impl Soundings {
    /// The success at a `centre` whose step has this `gain` and `share` of the sizes, if it is a root.
    /// Changes of the variables that leave their own digits as they are have the `effect` on χ².
    pub fn root(
        self,
        oracle: &Oracle,
        centre: &Sample,
        gain: f64,
        share: f64,
        effect: f64,
    ) -> Option<Reason> {
        let chi_square = oracle.goal.fitting.chi_square(&centre.outputs, centre.f);
        let is_zero = chi_square < effect.min(2.0 * gain.max(self.gains.slight()));
        let limit = oracle.tolerance();
        // Residuals that no variable moves may be the zeros of a crash.
        (is_zero && share <= limit && !self.is_loose).then_some(Reason::SmallStep { share, limit })
    }

    /// The gain that the errors of the slopes may hide.
    pub fn doubt(self) -> f64 {
        let (noise, curvature) = self.errors();
        (noise / self.reach).powi(2) + (curvature * self.reach).powi(2)
    }

    /// The reach at which noise and curvature hide the least gain.
    pub fn best_reach(self) -> f64 {
        let (noise, curvature) = self.errors();
        (noise / (curvature + 1e-100))
            .sqrt()
            .clamp(1e-3, FIRST_REACH.max(3.0 * noise / self.gains.slight().sqrt()))
    }

    /// The errors of the whitened gradient that noise and curvature cause, at a reach of 1.
    fn errors(self) -> (f64, f64) {
        let sigma = self.gains.unit.sqrt();
        (self.gains.noise * (self.slopes as f64 / 2.0).sqrt() / sigma, self.bend * sigma / 2.0)
    }
}
