//! The check of a fit by cases, whose Jacobian is too large for a chart. It shows only regular minima.

use super::{gains::Gains, gauss_newton::TOLERABLE_NOISE, precision::most_left};
use crate::{
    Reason,
    search::{Oracle, Sample},
};

/// The first probes are so many standard errors long, all together.
pub const FIRST_REACH: f64 = 0.3;
/// The most curvature that Gauss-Newton may leave out, as a share of its own.
const MOST_BEND: f64 = 0.5;
/// A Jacobian may promise this share of what a standard error gains, and no step deliver it.
const UNREACHABLE: f64 = 0.01;

pub enum Judgement {
    Minimum(Reason),
    /// About so much was `left` to gain, which is too much.
    UnderWay {
        left: f64,
    },
    /// These tests cannot settle it.
    Doubt(Reason),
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
    /// Whether a standard error exceeds its variable's size.
    pub is_loose: bool,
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

    /// A step from the value `before` has promised a `gain`. It has led to the `end`, where about so much is `left`.
    pub fn judge(
        self,
        oracle: &mut Oracle,
        before: f64,
        gain: f64,
        end: &Sample,
        left: f64,
    ) -> Judgement {
        let (Self { gains, bend, .. }, (noise, curvature)) = (self, self.errors());
        let doubt = (noise / self.reach).powi(2) + (curvature * self.reach).powi(2);
        let (limit, sigma, success) =
            (gains.slight(), gains.noise, gains.success(oracle, end.f, left));
        let is_rough = gains.significant() > TOLERABLE_NOISE * gains.unit;
        if left > limit || doubt > limit || end.f < before - 2.0 * gain - limit {
            Judgement::UnderWay { left: gain + doubt }
        } else if bend > MOST_BEND || bend.is_nan() {
            Judgement::Doubt(Reason::Unsmooth { by: bend, limit: MOST_BEND })
        } else if self.is_loose {
            Judgement::Doubt(Reason::Sloppy { left: gains.unit, limit })
        } else if is_rough && !matches!(success, Reason::Good { .. }) {
            let (left, limit) = (left + doubt + 2.0 * sigma, most_left(oracle, end.f));
            if left > limit {
                return Judgement::Doubt(Reason::Noise { sigma, limit });
            }
            oracle.history.chosen = Some(end.clone());
            Judgement::Minimum(Reason::Rough { left, sigma })
        } else {
            Judgement::Minimum(success)
        }
    }

    /// The end of a fit whose steps no longer gain what is `left`. In a curved valley, none can.
    pub fn unreachable(self, left: f64) -> Option<Reason> {
        let limit = UNREACHABLE * self.gains.unit;
        (left < limit && !self.is_loose).then_some(Reason::Sloppy { left, limit })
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
