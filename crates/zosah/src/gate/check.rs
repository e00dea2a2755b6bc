//! Whether a journal belongs to this objective: its best point must give the same value again.

use zosah_cache::Purpose;

use super::{
    batch::Batch,
    ledger::{Best, Ledger},
};

/// How often the point is evaluated after one mismatch, to learn the objective's noise.
const REPEATS: usize = 3;

/// The journalled value is the luckiest of many, and four samples can lie close by chance, so
/// "far outside their spread" must be far.
const SPREADS: f64 = 25.0;

/// Sums in another order, or another machine's maths library, may differ by this share.
const ROUNDING: f64 = 1e-10;

pub(super) struct Check {
    pub batch: Batch,
    best: Best,
    samples: Vec<f64>,
}

pub(super) enum Finding {
    Undecided,
    Same,
    /// The point has no value now.
    Fails,
    Differs {
        journalled: f64,
        now: f64,
    },
}

impl Check {
    pub fn new(best: Best, ledger: &mut Ledger) -> Self {
        Self { batch: repeat(&best, 1, ledger), best, samples: Vec::new() }
    }

    /// Judges a complete batch. While the finding is undecided, there is a new one.
    pub fn judge(&mut self, ledger: &mut Ledger) -> Finding {
        self.samples.extend(self.batch.values().filter(|value| value.is_finite()));
        let least = self.samples.iter().copied().fold(f64::NAN, f64::min);
        let greatest = self.samples.iter().copied().fold(f64::NAN, f64::max);
        let journalled = self.best.value;
        let slack = SPREADS * (greatest - least) + ROUNDING * journalled.abs();
        if (least - slack..=greatest + slack).contains(&journalled) {
            return Finding::Same;
        }
        if self.batch.fresh() < REPEATS {
            self.batch = repeat(&self.best, REPEATS, ledger);
            return Finding::Undecided;
        }
        self.samples.first().map_or(Finding::Fails, |&now| Finding::Differs { journalled, now })
    }
}

fn repeat(best: &Best, times: usize, ledger: &mut Ledger) -> Batch {
    Batch::new(Purpose::Check, times, ledger, |batch, _| {
        (0..times).for_each(|_| batch.demand(best.point.clone(), None));
    })
}
