//! The time that a run loses by waiting for the slowest evaluation of each batch.

use std::{mem, time::Duration};

/// An evaluation holds up its batch once it has taken this many times as long as is usual.
const SLOW: f64 = 1.3;
/// A loss is worth a note from this share of the run, and from this duration.
const NOTED_SHARE: f64 = 0.25;
const LEAST_NOTED: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Waiting {
    pub lost: Duration,
    /// When the batch in hand ended, and when it would have if no evaluation were slow.
    end: Duration,
    due: Duration,
}

impl Waiting {
    pub fn add(&mut self, began: Duration, duration: Duration, usual: Option<Duration>) {
        let fair = usual.map_or(duration, |usual| duration.min(usual.mul_f64(SLOW)));
        (self.end, self.due) = (self.end.max(began + duration), self.due.max(began + fair));
    }

    pub fn end_batch(&mut self) {
        self.lost += mem::take(&mut self.end) - mem::take(&mut self.due);
    }

    pub fn note(&self, elapsed: Duration) -> Option<String> {
        let share = self.lost.div_duration_f64(elapsed).min(1.0);
        (self.lost >= LEAST_NOTED && share >= NOTED_SHARE).then(|| {
            format!(
                "{:.0}% of the time, {:.1?}, went on waiting for a few slow evaluations. With the \
                 option `eager` (`--eager` in the command), the search goes on without them",
                100.0 * share,
                self.lost
            )
        })
    }
}
