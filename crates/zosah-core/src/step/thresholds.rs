//! When a step is small, and when noise is heavy. All rest on the present point, and none on the start.

use crate::{
    Vector,
    model::quadratic::Model,
    noise::level::Noise,
    problem::settings::DEFAULT_TOLERANCE,
    space::{domain::Space, iterate::Iterate},
    tuning,
};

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
        Self { slack: tuning::HYSTERESIS, ..self }
    }

    /// The share of the sizes below which a step counts as none, whatever the shape of f.
    ///
    /// From afar, a valley that is 1e-9 of the sizes wide looks like a minimum without curvature. So
    /// unless the user has asked for less, only a parabola is believed at the tolerance itself. Near
    /// a start far from the origin, the way come so far says more than the sizes do.
    pub fn finest(&self) -> f64 {
        if self.step > DEFAULT_TOLERANCE {
            self.step
        } else {
            self.step * self.travel.min(tuning::FINER)
        }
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
                && (gain <= tuning::REAL_GAIN * f.abs() || self.may_judge_by_step(f, gain))
    }

    /// Whether one more step, of this `share` of the sizes and this `gain`, will meet the tolerance.
    /// With the whole Hessian it is a Newton step, which squares the error.
    pub fn is_last_step(&self, f: f64, share: f64, gain: f64, is_newton: bool) -> bool {
        let reach = self.slack.sqrt()
            * self.step.sqrt().min(if is_newton { 1.0 } else { 10.0 * self.step });
        let blurred =
            if is_newton { self.slack * tuning::LAST_NOISE * self.noise.level(f) } else { 0.0 };
        share <= tuning::LAST_STEP * reach && self.may_judge_by_step(f, gain)
            || gain <= tuning::LAST_GAIN * reach * reach * f.abs() && share <= 100.0 * reach
            || gain <= blurred && share <= tuning::LAST_NOISE_STEP
    }

    /// The sizes may be far too large, so a step's length decides only where f is heading for zero,
    /// and has no size of its own to be held against; or where the user has asked for that.
    fn may_judge_by_step(&self, f: f64, gain: f64) -> bool {
        f >= 0.0 && gain >= tuning::VANISHING * f || self.step > DEFAULT_TOLERANCE
    }

    /// Whether f has fewer than about four good digits.
    pub fn is_coarse(&self, f: f64) -> bool {
        self.noise.level(f) > tuning::COARSE * f.abs()
    }

    /// Whether f is coarse, and its noise blurs the point along a step of this `share` and `gain`.
    pub fn is_noisy(&self, f: f64, share: f64, gain: f64) -> bool {
        self.is_coarse(f) && share * (self.noise.level(f) / gain).sqrt() > tuning::BLURRED
    }

    /// Whether f has noise that matters, beyond that of its last digit.
    pub fn has_scatter(&self, f: f64) -> bool {
        self.noise.scatter(f) > self.noise.rounding(f) && !self.is_precise(f)
    }

    /// Whether the noise is so slight that no flat direction can hide a gain that matters.
    pub fn is_precise(&self, f: f64) -> bool {
        self.noise.level(f) <= tuning::PRECISE * f.abs()
    }

    /// The least gain from `f` that shows a search to be still under way.
    pub fn least_real_gain(&self, f: f64) -> f64 {
        (tuning::REAL_GAIN.max(self.step) * f.abs()).max(self.noise.significant_change(f))
    }
}
