//! When a step is small, and when noise is heavy. All rest on the present point, and none on the start.

use super::line_search::VANISHING;
use crate::{
    Settings, Vector,
    model::Model,
    noise::{COARSE, Noise, PRECISE},
    search::Oracle,
    space::{FINER, FIRST_STRIDE, HIDDEN_GRAIN, Iterate, NEARBY, Space},
};

/// With a looser one, the last step could gain more than 0.4% of f.
const LOOSEST_TOLERANCE: f64 = 1e-5;
/// Noise leaves a point uncertain if it hides a change of this share of the sizes.
pub const UNCERTAIN: f64 = 0.01;
/// The check's Newton step is the last if it is within this many √tolerance of the sizes, or gains
/// at most this many times tolerance·|f|.
const LAST_STEP: f64 = 4.0;
const LAST_GAIN: f64 = 400.0;
/// So is a short one that gains at most this many σ.
const LAST_NOISE: f64 = 300.0;
/// Once a check is paid for, it accepts a step that gains this many times more.
const HYSTERESIS: f64 = 3.0;
/// A prediction of so many significant changes must be delivered.
pub const UNKEPT: f64 = 4.0;
/// A gain below this share of |f| is not real.
const REAL_GAIN: f64 = 1e-7;

pub struct Thresholds<'a> {
    pub space: &'a Space,
    pub noise: &'a Noise,
    /// The error that may be left in each variable, as a share of its size.
    pub step: f64,
    /// The way from the start to the lowest point, as a share of the sizes.
    pub travel: f64,
    /// The factor by which the gain of a last step may pass its usual limits.
    pub slack: f64,
}

impl Thresholds<'_> {
    /// For a check that is already paid for.
    pub fn lenient(self) -> Self {
        Self { slack: HYSTERESIS, ..self }
    }

    /// The share of the sizes below which a step counts as none, whatever the shape of f.
    ///
    /// From afar, a valley that is 1e-9 of the sizes wide looks like a minimum without curvature. So
    /// only a parabola is believed at the tolerance itself. Near
    /// a start far from the origin, the way come so far says more than the sizes do.
    pub fn finest(&self) -> f64 {
        self.step * self.travel.min(FINER)
    }

    /// The least change of each variable that counts at `x`.
    pub fn resolution(&self, x: &Vector) -> Vector {
        self.space.grain(x).sup(&(self.space.sizes(x) * self.finest()))
    }

    /// Whether `model` expects a change that does not count to change f by more than f itself.
    pub fn may_be_zero(&self, model: &Model, Iterate { x, f }: &Iterate) -> bool {
        (0.0..=model.hessian.length_of_grain(&self.resolution(x)).powi(2)).contains(f)
    }

    /// Whether a `gain` from `f` is within the noise, or its step of this `share` counts as none.
    pub fn is_negligible(&self, f: f64, share: f64, gain: f64) -> bool {
        gain <= self.noise.significant_change(f)
            || share <= self.finest()
                && (gain <= REAL_GAIN * f.abs() || self.may_judge_by_step(f, gain))
    }

    /// Whether one more step, of this `share` of the sizes and this `gain`, will meet the tolerance.
    /// With the whole Hessian it is a Newton step, which squares the error.
    pub fn is_last_step(&self, f: f64, share: f64, gain: f64, is_newton: bool) -> bool {
        let reach = self.slack.sqrt()
            * self.step.sqrt().min(if is_newton { 1.0 } else { 10.0 * self.step });
        let in_noise = if is_newton { self.slack * LAST_NOISE * self.noise.level(f) } else { 0.0 };
        share <= LAST_STEP * reach && self.may_judge_by_step(f, gain)
            || gain <= LAST_GAIN * reach * reach * f.abs() && share <= 100.0 * reach
            || gain <= in_noise && share <= NEARBY
    }

    /// The sizes may be far too large, so a step's length decides only where f is heading for zero,
    /// and has no size of its own to be held against.
    fn may_judge_by_step(&self, f: f64, gain: f64) -> bool {
        f >= 0.0 && gain >= VANISHING * f
    }

    /// Whether f has fewer than about four good digits.
    pub fn is_coarse(&self, f: f64) -> bool {
        self.noise.level(f) > COARSE * f.abs()
    }

    /// Whether f is coarse, and its noise blurs the point along a step of this `share` and `gain`.
    pub fn is_noisy(&self, f: f64, share: f64, gain: f64) -> bool {
        self.is_coarse(f) && share * (self.noise.level(f) / gain).sqrt() > UNCERTAIN
    }

    /// Whether f has noise that matters, beyond that of its last digit.
    pub fn has_scatter(&self, f: f64) -> bool {
        self.noise.scatter(f) > self.noise.rounding(f) && !self.is_precise(f)
    }

    /// Whether the noise is so slight that no flat direction can hide a gain that matters.
    pub fn is_precise(&self, f: f64) -> bool {
        self.noise.level(f) <= PRECISE * f.abs()
    }

    /// The share of the sizes over which a direction must show no curvature, to count as flat.
    pub fn flat_share(&self, f: f64) -> f64 {
        if self.is_precise(f) { HIDDEN_GRAIN } else { FIRST_STRIDE }
    }

    /// The least gain from `f` that shows a search to be still under way.
    pub fn least_real_gain(&self, f: f64) -> f64 {
        (REAL_GAIN.max(self.step) * f.abs()).max(self.noise.significant_change(f))
    }
}

impl Oracle {
    pub fn thresholds(&self) -> Thresholds<'_> {
        let (space, noise, travel) = (&self.space, &self.noise, self.history.travel);
        Thresholds { space, noise, step: self.tolerance(), travel, slack: 1.0 }
    }

    /// The user's. The last Newton step leaves its square times a condition number, so one that is looser
    /// than the default is followed only halfway, in the logarithm.
    pub fn tolerance(&self) -> f64 {
        let asked = self.settings.tolerance;
        asked.min((asked * Settings::default().tolerance).sqrt()).min(LOOSEST_TOLERANCE)
    }
}
