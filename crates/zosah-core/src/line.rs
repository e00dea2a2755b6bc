//! The search along a step, a round of lengths at a time.

use crate::{
    Vector,
    run::{Run, Site},
    space::Space,
};

/// Multiples of the expected length, in the order in which slots are given to them.
const LADDER: [f64; 16] =
    [1.0, 2.0, 0.4, 4.0, 0.1, 1.45, 0.7, 10.0, 0.02, 3.0, 0.2, 0.004, 6.0, 25.0, 0.05, 1e-3];
/// No step changes a variable by more than this many times its size.
const MAX_STEP: f64 = 10.0;
const MAX_ROUNDS: usize = 10;
/// The most lengths in a round after the first.
const LATER_LENGTHS: usize = 8;
const MIN_SHRINK: f64 = 0.15;
const MAX_SHRINK: f64 = 0.5;
const MAX_STRETCH: f64 = 6.0;
/// Another round must promise this share of the gain so far, over the rounds that a gradient takes.
const WORTH: f64 = 0.2;
const POWER_MODEL: f64 = 1.0;
const NOISE_WORTH: f64 = 2.0;

/// The values known along x + t·direction, kept inside the bounds.
#[derive(Clone)]
pub struct Line {
    pub origin: Site,
    pub direction: Vector,
    /// The derivative of f by t at the origin.
    pub slope: f64,
    longest: f64,
    /// (t, f) by rising t, from the origin on.
    samples: Vec<(f64, f64)>,
}

impl Line {
    /// A `direction` that is too long is shortened.
    pub fn new(space: &Space, origin: Site, direction: Vector, slope: f64) -> Self {
        let longest = MAX_STEP / direction.component_div(&space.sizes(&origin.x)).amax();
        let shrink = longest.min(1.0);
        Self {
            samples: vec![(0.0, origin.f)],
            origin,
            direction: direction * shrink,
            slope: slope * shrink,
            longest: longest / shrink,
        }
    }

    pub fn at(&self, space: &Space, length: f64) -> Vector {
        space.settle(&(&self.origin.x + length * &self.direction))
    }

    /// Up to `count` lengths around `expected`, which comes first.
    pub fn ladder(&self, expected: f64, count: usize) -> Vec<f64> {
        let expected = expected.min(self.longest);
        // Further passes fill the gaps between the rungs of the first.
        let passes = [1.0, 1.19, 0.87, 1.09].into_iter();
        let lengths = passes.flat_map(|pass| LADDER.map(|rung| expected * rung * pass));
        lengths.filter(|&length| length <= self.longest).take(count).collect()
    }

    pub fn record(&mut self, lengths: &[f64], values: &[f64]) {
        self.samples.extend(lengths.iter().copied().zip(values.iter().copied()));
        self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.samples.dedup_by_key(|sample| sample.0);
    }

    fn best_index(&self) -> usize {
        (0..self.samples.len())
            .fold(0, |best, k| if self.samples[k].1 < self.samples[best].1 { k } else { best })
    }

    /// The length with the lowest value, which is 0 if nothing was gained, and that value.
    pub fn best(&self) -> (f64, f64) {
        self.samples[self.best_index()]
    }

    pub fn best_site(&self, space: &Space) -> Site {
        let (length, f) = self.best();
        Site { x: self.at(space, length), f }
    }

    /// The shortest length from which on every point failed, if two or more did.
    pub fn blocked_from(&self) -> Option<f64> {
        let beyond = &self.samples[self.best_index() + 1..];
        (beyond.len() >= 2 && beyond.iter().all(|sample| sample.1.is_infinite()))
            .then(|| beyond[0].0)
    }

    /// Tries lengths until another round is not worth its cost.
    pub async fn search(&mut self, run: &mut Run) {
        for _ in 0..MAX_ROUNDS {
            let lengths = self.next_lengths(run);
            if lengths.is_empty() {
                return;
            }
            self.try_lengths(run, &lengths).await;
        }
    }

    pub async fn try_lengths(&mut self, run: &mut Run, lengths: &[f64]) {
        let places: Vec<Vector> =
            lengths.iter().map(|&length| self.at(&run.space, length)).collect();
        let values = run.values_at(&places).await;
        self.record(lengths, &values);
    }

    fn next_lengths(&self, run: &Run) -> Vec<f64> {
        if self.samples.len() == 1 {
            return self.ladder(1.0, run.width);
        }
        let sigma = run.noise.level(self.origin.f);
        let series = |first: f64, ratio: f64| -> Vec<f64> {
            let lengths = (0..run.width.min(LATER_LENGTHS)).map(|k| first * ratio.powi(k as i32));
            lengths.filter(|&length| length <= self.longest).collect()
        };
        let (best, f) = self.best();
        if best == 0.0 {
            return self.shorter(sigma).map_or_else(Vec::new, |length| series(length, 0.3));
        }
        let Some((length, further_gain)) = self.forecast() else { return Vec::new() };
        let gradient_rounds = run.rounds_for(self.direction.len() + 1) as f64;
        let mut gain = self.origin.f - f;
        if POWER_MODEL > 0.0 && f > 0.0 {
            gain = gain.min(POWER_MODEL * f * (self.origin.f / f).ln());
        }
        let is_new = self.at(&run.space, length) != self.at(&run.space, best);
        if !is_new || further_gain < (WORTH * gain / gradient_rounds).max(NOISE_WORTH * sigma) {
            Vec::new()
        } else if length > self.samples[self.samples.len() - 1].0 {
            series(length, 1.6)
        } else {
            let spread = (length - best).abs();
            let around = [0.0, 0.3, -0.3, 0.7, -0.6, 0.12, -0.12, 1.2].map(|k| length + k * spread);
            around.into_iter().filter(|&length| length > 0.0).take(run.width).collect()
        }
    }

    /// A length below all that were tried, unless its gain would drown in the noise.
    fn shorter(&self, sigma: f64) -> Option<f64> {
        let (length, f) = self.samples[1];
        if -self.slope * length < 0.3 * sigma {
            return None;
        }
        if f.is_infinite() {
            // One failure may be chance; several mean a region.
            return Some(length * if self.samples.len() == 2 { 0.7 } else { 0.2 });
        }
        let bend = f - self.origin.f - self.slope * length;
        Some(length * (-0.5 * self.slope * length / bend).clamp(MIN_SHRINK, MAX_SHRINK))
    }

    /// Where a parabola through the best sample and its neighbours is lowest, and its gain there.
    fn forecast(&self) -> Option<(f64, f64)> {
        let (best, f) = self.best();
        let known: Vec<(f64, f64)> =
            self.samples.iter().copied().filter(|sample| sample.1.is_finite()).collect();
        let k = known.iter().position(|sample| sample.0 == best)?;
        let chord = |j: usize| (known[j].1 - f) / (known[j].0 - best);
        let (other, other_chord) = match known.get(k + 1) {
            Some(next) => (next.0, chord(k + 1)),
            None if k >= 2 => (known[k - 2].0, chord(k - 2)),
            None => (0.0, f64::NAN),
        };
        let bend = if other_chord.is_nan() {
            (chord(0) - self.slope) / best
        } else {
            (other_chord - chord(k - 1)) / (other - known[k - 1].0)
        };
        let slope = chord(k - 1) + bend * (best - known[k - 1].0);
        let next = self.samples.iter().find(|sample| sample.0 > best);
        let farthest =
            next.map_or((MAX_STRETCH * best).min(self.longest), |next| 0.5 * (best + next.0));
        let lowest = if bend > 0.0 { best - 0.5 * slope / bend } else { farthest };
        let length = lowest.min(farthest).max(0.1 * best);
        let gain = -(length - best) * (slope + bend * (length - best));
        gain.is_finite().then_some((length, gain))
    }
}
