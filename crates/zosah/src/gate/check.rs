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
        let digit = last_digit(journalled, least).unwrap_or(0.0);
        let slack = SPREADS * (greatest - least) + ROUNDING * journalled.abs() + 1.5 * digit;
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

/// The unit of the last digit of two printed values, unless they are too short to look printed.
///
/// Faint noise flips that digit now and then. A flip is then the best value, and no repeat shows it.
fn last_digit(a: f64, b: f64) -> Option<f64> {
    let digits = |value: f64| {
        format!("{value:e}")
            .bytes()
            .take_while(|&byte| byte != b'e')
            .filter(u8::is_ascii_digit)
            .count()
    };
    let digits = digits(a).max(digits(b)) as f64;
    (digits >= 6.0).then(|| 10_f64.powf(a.abs().log10().floor() + 1.0 - digits))
}

fn repeat(best: &Best, times: usize, ledger: &mut Ledger) -> Batch {
    Batch::new(Purpose::Check, times, ledger, |batch, _| {
        (0..times).for_each(|_| batch.demand(best.point.clone(), None));
    })
}
