//! A parallel line search: which lengths to try next, by safeguarded quadratic interpolation.

use super::thresholds::Thresholds;
use crate::{
    Need, Query, Reply, Vector,
    model::KEPT,
    noise::NOISE_ALLOWANCE,
    search::{Width, values_of},
    space::{Iterate, Space},
};

/// Multiples of the expected length, in the order in which slots are given to them.
const TRIAL_STEPS: [f64; 16] =
    [1.0, 2.0, 0.4, 4.0, 0.1, 1.45, 0.7, 10.0, 0.02, 3.0, 0.2, 0.004, 6.0, 25.0, 0.05, 1e-3];
/// Further passes over those multiples fill the gaps between them.
const TRIAL_PASSES: [f64; 6] = [1.0, 1.19, 0.87, 1.09, 0.93, 1.3];
/// Offsets around an interpolated minimum, in units of its distance from the best length so far.
const AROUND: [f64; 8] = [0.0, 0.3, -0.3, 0.7, -0.6, 0.12, -0.12, 1.2];
/// No step changes a variable by more than this many times its size.
pub const MAX_STEP: f64 = 10.0;
/// Most objectives are misfits, which end at zero. So the first length is at most this times
/// f / |slope|; at 2 its parabola just touches zero. A lone length, with none beside it, dares more.
const MODEST: f64 = 2.0;
const MODEST_ALONE: f64 = 6.0;
/// The first length is never cut below this.
const LEAST_EXPECTED: f64 = 1e-4;
/// The ratio between the lengths of one round when backtracking, and the least between two rounds.
const SHRINK_RATIO: f64 = 0.2;
/// One failure may be chance, so after it the length shrinks only to this share.
const AFTER_ONE_FAILURE: f64 = 0.7;
/// The same when extrapolating.
const STRETCH_RATIO: f64 = 1.6;
/// Another round must predict this share of the gain so far, over the rounds that a gradient takes:
/// at width 1, and at others.
const WORTH_ALONE: f64 = 0.05;
const WORTH: f64 = 0.5;
/// A length is not tried if it predicts less than this many σ.
const LEAST_TRIAL_GAIN: f64 = 0.3;
/// A sample this many times further out says little about the parabola at a length.
const FAR_FOR_PARABOLA: f64 = 2.5;
/// A step that gains less than this share of its prediction has not delivered.
pub const DELIVERED: f64 = 0.1;
/// f is heading for zero if a step predicts this share of it.
pub const VANISHING: f64 = 0.2;

/// The values known along x + t·direction, kept inside the bounds.
pub struct LineSearch {
    pub origin: Iterate,
    pub direction: Vector,
    /// The derivative of f by t at the origin.
    pub slope: f64,
    /// The largest change of a variable at t = 1, as a share of its size.
    pub share: f64,
    /// By rising length, from the origin on.
    samples: Vec<Station>,
}

#[derive(Clone, Copy)]
pub struct Station {
    pub length: f64,
    pub f: f64,
    /// Whether it has no value yet, which says nothing of an edge.
    is_late: bool,
}

impl LineSearch {
    /// A `direction` that is too long is shortened. One that has overflowed leads nowhere, at a slope of NaN.
    pub fn new(space: &Space, origin: Iterate, direction: Vector, slope: f64) -> Self {
        let is_finite = direction.iter().all(|part| part.is_finite());
        let (direction, slope) =
            if is_finite { (direction, slope) } else { (origin.x.map(|_| 0.0), f64::NAN) };
        let share = space.share(&origin.x, &direction);
        let shrink = (MAX_STEP / share).min(1.0);
        Self {
            samples: vec![Station { length: 0.0, f: origin.f, is_late: false }],
            origin,
            direction: direction * shrink,
            slope: slope * shrink,
            share: share * shrink,
        }
    }

    fn longest(&self) -> f64 {
        (MAX_STEP / self.share).max(1.0)
    }

    /// −gᵀs/2: what the model predicts for its whole step s.
    pub fn predicted_decrease(&self) -> f64 {
        -0.5 * self.slope
    }

    /// The length of the whole step in the Hessian's norm, √(sᵀHs).
    pub fn norm(&self) -> f64 {
        (-self.slope).max(0.0).sqrt()
    }

    /// Whether f is heading for zero: the step predicts a large share of it.
    pub fn is_vanishing(&self) -> bool {
        self.predicted_decrease() > VANISHING * self.origin.f.abs()
    }

    /// How far the lowest sample lies below the origin.
    pub fn gain(&self) -> f64 {
        self.origin.f - self.best().f
    }

    /// Whether the step gained as predicted, or is too short for that to tell.
    pub fn is_kept(&self, thresholds: &Thresholds) -> bool {
        let (f, predicted) = (self.origin.f, self.predicted_decrease());
        (self.gain() - predicted).abs() <= KEPT * predicted + thresholds.noise.significant_change(f)
            || self.share <= thresholds.step
                && self.best().f.abs() <= VANISHING * f.abs().max(predicted)
            || thresholds.is_negligible(f, self.share, predicted)
            || thresholds.space.is_within_grain(&self.origin.x, &self.direction)
    }

    /// The value that is expected after the whole step, if that lowers the predicted decrease by `ratio`.
    pub fn forecast(&self, ratio: f64) -> f64 {
        if self.is_vanishing() { self.predicted_decrease() * ratio } else { self.origin.f }
    }

    /// The ratio that the value `f` after the whole step suggests: what is left of a vanishing f, or else
    /// the square of the prediction's relative error.
    pub fn ratio_at(&self, f: f64) -> f64 {
        let (before, predicted) = (self.origin.f, self.predicted_decrease());
        let miss = (before - f) / predicted - 1.0;
        if self.is_vanishing() { (f / before).abs() } else { miss * miss }
    }

    /// Whether the Newton step after this one will be the last, if it predicts `ratio` times as much.
    pub fn is_last_but_one(&self, thresholds: &Thresholds, ratio: f64) -> bool {
        let (share, gain) = (self.share * ratio.sqrt(), self.predicted_decrease() * ratio);
        thresholds.is_last_step(self.forecast(ratio), share, gain, true)
    }

    pub fn at(&self, space: &Space, length: f64) -> Vector {
        space.settle(&(&self.origin.x + length * &self.direction))
    }

    /// The first length has the `first` need, and the others have that of the `rest`.
    pub fn queries(&self, space: &Space, lengths: &[f64], [first, rest]: [Need; 2]) -> Vec<Query> {
        let query = |(k, &length): (usize, &f64)| {
            Query::from(space.point(&self.at(space, length))).with(if k == 0 {
                first
            } else {
                rest
            })
        };
        lengths.iter().enumerate().map(query).collect()
    }

    pub fn record(&mut self, lengths: &[f64], replies: &[Reply]) {
        let sample = |((&length, f), &reply)| Station { length, f, is_late: reply == Reply::Late };
        self.samples.extend(lengths.iter().zip(values_of(replies)).zip(replies).map(sample));
        self.samples.sort_by(|a, b| a.length.total_cmp(&b.length));
        self.samples.dedup_by_key(|sample| sample.length);
    }

    pub fn is_untried(&self) -> bool {
        self.samples.len() == 1
    }

    /// The lowest sample, which is the origin if nothing was gained.
    pub fn best(&self) -> Station {
        self.samples
            .iter()
            .fold(self.samples[0], |best, &sample| if sample.f < best.f { sample } else { best })
    }

    pub fn best_iterate(&self, space: &Space) -> Iterate {
        let Station { length, f, .. } = self.best();
        Iterate { x: self.at(space, length), f }
    }

    /// Whether two or more lengths beyond the best were tried, and all of them failed.
    pub fn is_blocked(&self) -> bool {
        let best = self.best().length;
        let beyond = self.samples.iter().filter(|sample| sample.length > best && !sample.is_late);
        beyond.clone().count() >= 2 && beyond.clone().all(|sample| sample.f.is_infinite())
    }

    /// If the longest lengths are late, and only those, f crawls out there. This is the shortest such
    /// step, as a share of the sizes.
    pub fn slow_share(&self) -> Option<f64> {
        let first = self.samples.iter().position(|sample| sample.is_late)?;
        let far = &self.samples[first..];
        (far.len() >= 2 && far.iter().all(|sample| sample.is_late))
            .then(|| far[0].length * self.share)
    }

    /// The slope of f along the whole step to the best sample, at its end, from a cubic through the
    /// samples beside it. `None` if there is no step, or a bound has bent it.
    pub fn end_slope(&self, space: &Space) -> Option<f64> {
        let best = self.best();
        let length = best.length;
        if length == 0.0 || self.at(space, length) != &self.origin.x + length * &self.direction {
            return None;
        }
        let ratio = |sample: &Station| (sample.length / length).max(length / sample.length);
        let others = self.samples.iter().filter(|sample| {
            sample.length != length && sample.f.is_finite() && ratio(sample) < FAR_FOR_PARABOLA
        });
        let nearest = others.min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let trend = nearest
            .map_or(0.0, |&other| (self.bend(other) - self.bend(best)) / (other.length - length));
        Some(length * (self.slope + length * (2.0 * self.bend(best) + length * trend)))
            .filter(|slope| slope.is_finite())
    }

    /// Half the curvature of the parabola that leaves the origin at its slope and meets `sample`.
    fn bend(&self, sample: Station) -> f64 {
        ((sample.f - self.origin.f) / sample.length - self.slope) / sample.length
    }

    /// At most a round of lengths, the likeliest first; none when the search is over.
    pub fn next_lengths(&self, thresholds: &Thresholds, width: Width) -> Vec<f64> {
        if self.is_untried() {
            return self.trial_steps(width.0);
        }
        let series = |first: f64, ratio: f64| -> Vec<f64> {
            let lengths = (0..width.0.min(AROUND.len())).map(|k| first * ratio.powi(k as i32));
            lengths.filter(|&length| length <= self.longest()).collect()
        };
        let best = self.best().length;
        if best == 0.0 {
            return self
                .backtrack(thresholds)
                .map_or_else(Vec::new, |length| series(length, SHRINK_RATIO));
        }
        let is_new =
            |length: f64| self.at(thresholds.space, length) != self.at(thresholds.space, best);
        match self.interpolate().filter(|&(length, gain)| {
            gain >= self.least_worthwhile_gain(thresholds, width) && is_new(length)
        }) {
            None => Vec::new(),
            Some((length, _)) if self.samples.iter().all(|sample| sample.length < length) => {
                series(length, STRETCH_RATIO)
            }
            Some((length, _)) => {
                let around = AROUND.map(|offset| length + offset * (length - best).abs());
                around.into_iter().filter(|&length| length > 0.0).take(width.0).collect()
            }
        }
    }

    /// Up to `count` lengths around the expected one, which comes first.
    pub fn trial_steps(&self, count: usize) -> Vec<f64> {
        let modest = if count == 1 { MODEST_ALONE } else { MODEST } * self.origin.f / -self.slope;
        let expected = if modest > 0.0 { modest.clamp(LEAST_EXPECTED, 1.0) } else { 1.0 };
        let lengths = TRIAL_PASSES
            .into_iter()
            .flat_map(|pass| TRIAL_STEPS.map(|multiple| expected * multiple * pass));
        lengths.filter(|&length| length <= self.longest()).take(count).collect()
    }

    fn least_worthwhile_gain(&self, thresholds: &Thresholds, width: Width) -> f64 {
        let (before, f) = (self.origin.f, self.best().f);
        // What is left of a positive f counts for more than what it has already lost.
        let gain = if f > 0.0 { f * (before / f).ln() } else { before - f };
        let worth = if width.0 == 1 { WORTH_ALONE } else { WORTH };
        (worth * gain / width.rounds_for(self.direction.len() + 1) as f64)
            .max(NOISE_ALLOWANCE * thresholds.noise.level(before))
    }

    /// A length below all that were tried, unless it would be lost in the noise or the tolerance.
    fn backtrack(&self, thresholds: &Thresholds) -> Option<f64> {
        let shortest @ Station { length, f, .. } = self.samples[1];
        if -self.slope * length < LEAST_TRIAL_GAIN * thresholds.noise.level(self.origin.f)
            || length * self.share <= thresholds.finest()
        {
            return None;
        }
        if f.is_infinite() {
            // Several failures mean a region, and many that its edge is right here.
            let failures = self.samples.iter().filter(|sample| sample.f.is_infinite()).count();
            let share = if failures == 1 { AFTER_ONE_FAILURE } else { SHRINK_RATIO };
            return (failures < 6 || length > 1e-3).then_some(share * length);
        }
        let lowest = -0.5 * self.slope / self.bend(shortest);
        Some(lowest.max(SHRINK_RATIO * length).min(length / 2.0))
    }

    /// Where a parabola through the best sample and its neighbours is lowest, and its gain there.
    fn interpolate(&self) -> Option<(f64, f64)> {
        let best @ Station { length: here, f, .. } = self.best();
        let known = self.samples.iter().filter(|sample| sample.f.is_finite());
        let mut before = known.clone().rev().filter(|sample| sample.length < here);
        let previous = before.next()?;
        let next = known
            .clone()
            .find(|sample| sample.length > here)
            .filter(|next| next.length < FAR_FOR_PARABOLA * here);
        let chord = |sample: &Station| (sample.f - f) / (sample.length - here);
        let bend = match next.or(before.next()) {
            Some(third) => (chord(third) - chord(previous)) / (third.length - previous.length),
            None => self.bend(best),
        };
        let slope = chord(previous) + bend * (here - previous.length);
        let farthest = match self.samples.iter().find(|sample| sample.length > here) {
            Some(next) => (here * next.length).sqrt(),
            None => (MAX_STEP * here).min(self.longest()),
        };
        let lowest = if bend > 0.0 { here - 0.5 * slope / bend } else { farthest };
        let length = lowest.min(farthest).max(0.1 * here);
        let gain = -(length - here) * (slope + bend * (length - here));
        gain.is_finite().then_some((length, gain))
    }
}
