//! The search along a step, a round of lengths at a time.

use crate::{
    Query, Vector,
    noise::twins,
    run::{Run, Site},
    space::Space,
};

pub const MAX_ROUNDS: usize = 10;
/// Multiples of the expected length, in the order in which slots are given to them.
const LADDER: [f64; 16] =
    [1.0, 2.0, 0.4, 4.0, 0.1, 1.45, 0.7, 10.0, 0.02, 3.0, 0.2, 0.004, 6.0, 25.0, 0.05, 1e-3];
/// Further passes over the ladder fill the gaps between its rungs.
const PASSES: [f64; 6] = [1.0, 1.19, 0.87, 1.09, 0.93, 1.3];
/// Offsets around a forecast, in units of its distance from the best length so far.
const AROUND: [f64; 8] = [0.0, 0.3, -0.3, 0.7, -0.6, 0.12, -0.12, 1.2];
/// No step changes a variable by more than this many times its size.
pub const MAX_STEP: f64 = 10.0;
/// Most objectives are misfits, which end at zero. So the first length is cut where its parabola would
/// take a positive f below zero: at a slope of twice f. A lone length, with no longer one beside it, dares more.
const MODEST: f64 = 2.0;
const MODEST_ALONE: f64 = 6.0;
const LEAST_EXPECTED: f64 = 1e-4;
const MIN_SHRINK: f64 = 0.2;
const MAX_SHRINK: f64 = 0.5;
const MAX_STRETCH: f64 = 12.0;
/// Another round must promise this share of the gain so far, over the rounds that a gradient takes.
const WORTH_ALONE: f64 = 0.05;
const WORTH: f64 = 0.5;
/// A sample this many times further out says little about the shape of f at a length.
const FAR: f64 = 2.5;
const NEIGHBOUR: f64 = 4.5;

/// The values known along x + t·direction, kept inside the bounds.
pub struct Line {
    pub origin: Site,
    pub direction: Vector,
    /// The derivative of f by t at the origin.
    pub slope: f64,
    /// The largest change of a variable at t = 1, as a share of its size.
    pub share: f64,
    /// By rising length, from the origin on.
    samples: Vec<Sample>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub length: f64,
    pub f: f64,
}

impl Line {
    /// A `direction` that is too long is shortened. One that has overflowed leads nowhere, at a slope of NaN.
    pub fn new(space: &Space, origin: Site, direction: Vector, slope: f64) -> Self {
        let is_finite = direction.iter().all(|part| part.is_finite());
        let (direction, slope) =
            if is_finite { (direction, slope) } else { (origin.x.map(|_| 0.0), f64::NAN) };
        let share = space.share(&origin.x, &direction);
        let shrink = (MAX_STEP / share).min(1.0);
        Self {
            samples: vec![Sample { length: 0.0, f: origin.f }],
            origin,
            direction: direction * shrink,
            slope: slope * shrink,
            share: share * shrink,
        }
    }

    fn longest(&self) -> f64 {
        (MAX_STEP / self.share).max(1.0)
    }

    /// The gain of a full Newton step.
    pub fn promise(&self) -> f64 {
        -0.5 * self.slope
    }

    pub fn at(&self, space: &Space, length: f64) -> Vector {
        space.settle(&(&self.origin.x + length * &self.direction))
    }

    pub fn queries(&self, space: &Space, lengths: &[f64]) -> Vec<Query> {
        lengths.iter().map(|&length| space.point(&self.at(space, length)).into()).collect()
    }

    pub fn record(&mut self, lengths: &[f64], values: &[f64]) {
        self.samples.extend(lengths.iter().zip(values).map(|(&length, &f)| Sample { length, f }));
        self.samples.sort_by(|a, b| a.length.total_cmp(&b.length));
        self.samples.dedup_by_key(|sample| sample.length);
    }

    pub fn is_untried(&self) -> bool {
        self.samples.len() == 1
    }

    /// The lowest sample, which is the origin if nothing was gained.
    pub fn best(&self) -> Sample {
        self.samples
            .iter()
            .fold(self.samples[0], |best, &sample| if sample.f < best.f { sample } else { best })
    }

    pub fn best_site(&self, space: &Space) -> Site {
        let Sample { length, f } = self.best();
        Site { x: self.at(space, length), f }
    }

    /// Whether two or more lengths beyond the best were tried, and all of them failed.
    pub fn is_blocked(&self) -> bool {
        let best = self.best().length;
        let beyond = self.samples.iter().filter(|sample| sample.length > best);
        beyond.clone().count() >= 2 && beyond.clone().all(|sample| sample.f.is_infinite())
    }

    /// The slope of f along the whole step to the best sample, at its end, from a cubic through the
    /// samples beside it. `None` if there is no step, or a bound has bent it.
    pub fn end_slope(&self, space: &Space) -> Option<f64> {
        let best = self.best();
        let length = best.length;
        if length == 0.0 || self.at(space, length) != &self.origin.x + length * &self.direction {
            return None;
        }
        let ratio = |sample: &Sample| (sample.length / length).max(length / sample.length);
        let others = self.samples.iter().filter(|sample| {
            sample.length != length && sample.f.is_finite() && ratio(sample) < NEIGHBOUR
        });
        let nearest = others.min_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        let trend = nearest
            .map_or(0.0, |&other| (self.bend(other) - self.bend(best)) / (other.length - length));
        Some(length * (self.slope + length * (2.0 * self.bend(best) + length * trend)))
            .filter(|slope| slope.is_finite())
    }

    /// Half the curvature of the parabola that leaves the origin at its slope and meets `sample`.
    fn bend(&self, sample: Sample) -> f64 {
        ((sample.f - self.origin.f) / sample.length - self.slope) / sample.length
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

    /// While the noise is unknown, the last slots of the round go to a look at it.
    pub async fn try_lengths(&mut self, run: &mut Run, lengths: &[f64]) {
        let twin_count = if run.noise.is_measured() { 0 } else { (run.width / 2).min(2) };
        let lengths = &lengths[..lengths.len().min(run.width - twin_count)];
        let mut queries = self.queries(&run.space, lengths);
        queries.extend(twins(run, &self.origin.x, twin_count));
        let values = run.evaluate(queries).await;
        self.record(lengths, &values);
        run.noise.read_twins(self.origin.f, &values[lengths.len()..]);
    }

    /// At most a round of lengths, the likeliest first; none when the search is over.
    pub fn next_lengths(&self, run: &Run) -> Vec<f64> {
        if self.is_untried() {
            return self.ladder(run.width);
        }
        let series = |first: f64, ratio: f64| -> Vec<f64> {
            let lengths = (0..run.width.min(AROUND.len())).map(|k| first * ratio.powi(k as i32));
            lengths.filter(|&length| length <= self.longest()).collect()
        };
        let best = self.best().length;
        if best == 0.0 {
            return self.shorter(run).map_or_else(Vec::new, |length| series(length, 0.3));
        }
        let is_new = |length: f64| self.at(&run.space, length) != self.at(&run.space, best);
        match self
            .forecast()
            .filter(|&(length, gain)| gain >= self.least_worthwhile_gain(run) && is_new(length))
        {
            None => Vec::new(),
            Some((length, _)) if self.samples.iter().all(|sample| sample.length < length) => {
                series(length, 1.6)
            }
            Some((length, _)) => {
                let around = AROUND.map(|offset| length + offset * (length - best).abs());
                around.into_iter().filter(|&length| length > 0.0).take(run.width).collect()
            }
        }
    }

    /// Up to `count` lengths around the expected one, which comes first.
    pub fn ladder(&self, count: usize) -> Vec<f64> {
        let modest = if count == 1 { MODEST_ALONE } else { MODEST } * self.origin.f / -self.slope;
        let expected = if modest > 0.0 { modest.clamp(LEAST_EXPECTED, 1.0) } else { 1.0 };
        let lengths = PASSES.into_iter().flat_map(|pass| LADDER.map(|rung| expected * rung * pass));
        lengths.filter(|&length| length <= self.longest()).take(count).collect()
    }

    fn least_worthwhile_gain(&self, run: &Run) -> f64 {
        let (before, f) = (self.origin.f, self.best().f);
        // What is left of a positive f counts for more than what it has already lost.
        let gain = if f > 0.0 { f * (before / f).ln() } else { before - f };
        let worth = if run.width == 1 { WORTH_ALONE } else { WORTH };
        (worth * gain / run.rounds_for(self.direction.len() + 1) as f64)
            .max(2.0 * run.noise.level(before))
    }

    /// A length below all that were tried, unless it would be lost in the noise or the tolerance.
    fn shorter(&self, run: &Run) -> Option<f64> {
        let shortest @ Sample { length, f } = self.samples[1];
        if -self.slope * length < 0.3 * run.noise.level(self.origin.f)
            || length * self.share <= run.tolerance
        {
            return None;
        }
        if f.is_infinite() {
            // One failure may be chance; several mean a region, and many that its edge is right here.
            let failures = self.samples.iter().filter(|sample| sample.f.is_infinite()).count();
            return (failures < 6 || length > 1e-3)
                .then_some(length * if failures == 1 { 0.7 } else { 0.2 });
        }
        let lowest = -0.5 * self.slope / self.bend(shortest);
        Some(lowest.max(MIN_SHRINK * length).min(MAX_SHRINK * length))
    }

    /// Where a parabola through the best sample and its neighbours is lowest, and its gain there.
    fn forecast(&self) -> Option<(f64, f64)> {
        let best @ Sample { length: here, f } = self.best();
        let known = self.samples.iter().filter(|sample| sample.f.is_finite());
        let mut before = known.clone().rev().filter(|sample| sample.length < here);
        let previous = before.next()?;
        let next = known
            .clone()
            .find(|sample| sample.length > here)
            .filter(|next| next.length < FAR * here);
        let chord = |sample: &Sample| (sample.f - f) / (sample.length - here);
        let bend = match next.or(before.next()) {
            Some(third) => (chord(third) - chord(previous)) / (third.length - previous.length),
            None => self.bend(best),
        };
        let slope = chord(previous) + bend * (here - previous.length);
        let farthest = match self.samples.iter().find(|sample| sample.length > here) {
            Some(next) => here * (next.length / here).powf(0.6),
            None => (MAX_STRETCH * here).min(self.longest()),
        };
        let lowest = if bend > 0.0 { here - 0.5 * slope / bend } else { farthest };
        let length = lowest.min(farthest).max(0.1 * here);
        let gain = -(length - here) * (slope + bend * (length - here));
        gain.is_finite().then_some((length, gain))
    }
}
