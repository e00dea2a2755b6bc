//! How long evaluations take, and so when one is late.

use std::{collections::VecDeque, time::Duration};

/// How many of the latest durations count.
const KEPT: usize = 256;
/// Nothing is late within this multiple of the usual duration. While all durations are within a
/// small factor, the first straggler must be a clear one, so that jitter leaves such a run alone.
const LEAST_LATE: f64 = 1.15;
const LEAST_FIRST_LATE: f64 = 1.6;
const JITTER: f64 = 2.5;
/// A spare and a needed point are late so many standard deviations above the median, in logarithms.
const SPARE_DEVIATIONS: f64 = 0.4;
const NEEDED_DEVIATIONS: f64 = 3.5;
/// A spare point that had to queue for a worker began last. Above this deviation it would often end
/// last too, so it gets only this share of the median.
const UNEVEN_DEVIATION: f64 = 0.2;
const QUEUED_SPARE: f64 = 0.8;
/// Up to so many durations say little of the tail. Unless they agree to within the deviation, a
/// needed point gets the multiple of the usual one.
const FEW: usize = 16;
const EVEN_DEVIATION: f64 = 0.03;
const UNKNOWN_TAIL: f64 = 3.0;
/// A wider spread than this comes from a mixture, not from chance.
const MOST_DEVIATION: f64 = 0.7;
/// While nothing of a batch has come, evaluations may just have grown slower, by up to this factor.
const SLOWDOWN: f64 = 4.0;
/// An evaluation is overdue, and far overdue, at these multiples of the usual duration.
const OVERDUE: f64 = 10.0;
const FAR_OVERDUE: f64 = 30.0;
/// Below this, a delay may be the operating system's.
pub(super) const LEAST_OVERDUE: Duration = Duration::from_secs(1);

/// The durations of the latest evaluations that had a value.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    /// When each went out, and how long it took.
    latest: VecDeque<(Duration, Duration)>,
    /// When a needed evaluation was last ended, and how long it had run, if none has had a value since.
    ended: Option<(Duration, Duration)>,
}

/// How long a batch waits for one point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Patience {
    pub spare: Duration,
    /// For a spare point in a batch of more than one round.
    pub queued: Duration,
    pub wanted: Duration,
    pub needed: Duration,
}

impl Pace {
    pub fn record(&mut self, began: Duration, duration: Duration) {
        if self.latest.len() == KEPT {
            self.latest.pop_front();
        }
        self.latest.push_back((began, duration));
        self.ended = None;
    }

    /// Takes it that an evaluation which was waited for is being ended `now`, at this `age`.
    pub fn record_ending(&mut self, now: Duration, age: Duration) {
        self.ended = Some((now, age));
    }

    /// The median.
    pub fn usual(&self) -> Option<Duration> {
        quantile(&self.sorted_since(Duration::ZERO), 0.5)
    }

    /// For a batch that began to go out at `since`, and lacks `missing` points, which may be the
    /// first to be late. The first to come are the quickest, so nothing is known until as many have come.
    pub(super) fn patience(
        &self,
        since: Duration,
        missing: usize,
        is_first: bool,
    ) -> Option<Patience> {
        (self.latest.len() >= missing.min(KEPT)).then_some(())?;
        let all = self.sorted_since(Duration::ZERO);
        let (quartile, median) = (quantile(&all, 0.25)?, quantile(&all, 0.5)?);
        // σ of a log-normal distribution, from the side that stragglers do not touch.
        let deviation = (median.div_duration_f64(quartile).ln() / 0.6745).min(MOST_DEVIATION);
        let in_batch = quantile(&self.sorted_since(since), 0.5);
        let usual = median.max(in_batch.unwrap_or(median));
        let is_even = *all.last()? < all[0].mul_f64(JITTER);
        let floor = if is_first && is_even { LEAST_FIRST_LATE } else { LEAST_LATE };
        let late = |deviations: f64| usual.mul_f64((deviations * deviation).exp().max(floor));
        let least = if in_batch.is_some() { usual } else { usual.mul_f64(SLOWDOWN) };
        let tail = if all.len() <= FEW && deviation > EVEN_DEVIATION { UNKNOWN_TAIL } else { 0.0 };
        let spare = late(SPARE_DEVIATIONS).max(least);
        let needed = late(NEEDED_DEVIATIONS).max(usual.mul_f64(tail));
        let is_uneven = in_batch.is_some() && deviation > UNEVEN_DEVIATION;
        let queued = if is_uneven { median.mul_f64(QUEUED_SPARE) } else { spare };
        Some(Patience { spare, queued, wanted: needed.max(least), needed })
    }

    /// The age at which an evaluation is overdue.
    pub fn overdue(&self) -> Option<Duration> {
        self.usual().map(overdue_after)
    }

    /// The age at which an evaluation that `began` then may be ended. It doubles with each needed one
    /// that is ended, so that a slow region is not taken for hangs for ever.
    pub(super) fn far_overdue(&self, began: Duration, is_pressing: bool) -> Option<Duration> {
        let multiple = if is_pressing { OVERDUE } else { FAR_OVERDUE };
        let longest = self.latest.iter().map(|&(_, duration)| duration).max()?;
        let ended = self.ended.filter(|&(when, _)| when <= began).map(|(_, age)| age);
        let proven = 2 * longest.max(ended.unwrap_or_default());
        Some(self.usual()?.mul_f64(multiple).max(proven).max(LEAST_OVERDUE))
    }

    fn sorted_since(&self, since: Duration) -> Vec<Duration> {
        let recent = self.latest.iter().filter(|&&(began, _)| began >= since);
        let mut durations: Vec<_> = recent.map(|&(_, duration)| duration).collect();
        durations.sort_unstable();
        durations
    }
}

/// The age at which an evaluation is overdue, if most take so long.
pub(super) fn overdue_after(usual: Duration) -> Duration {
    usual.mul_f64(OVERDUE).max(LEAST_OVERDUE)
}

fn quantile(sorted: &[Duration], share: f64) -> Option<Duration> {
    sorted.get((sorted.len().checked_sub(1)? as f64 * share).round() as usize).copied()
}
