//! The time that a run loses by waiting for the slowest evaluation of each batch.

use std::{mem, time::Duration};

/// An evaluation holds up its batch once it has taken this many times as long as is usual.
const SLOW: f64 = 1.3;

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
}
