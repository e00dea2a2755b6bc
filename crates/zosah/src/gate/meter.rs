//! The clock and the spans of a run. Neither ever decides which points are asked for.

use std::time::{Duration, Instant, SystemTime};

use tracing::{Span, field, info_span};

use crate::stop::Conclusion;

pub(crate) struct Meter {
    /// Known once an evaluator runs the solver.
    pub workers: Option<usize>,
    pub steals: u64,
    pub busy: Duration,
    began: Instant,
    began_since_1970: Duration,
    ended: Option<Instant>,
    // A child is closed before its parent.
    batch: Option<Span>,
    step: Option<(u64, Span)>,
    run: Span,
}

impl Meter {
    pub(super) fn start(variables: usize) -> Self {
        Self {
            workers: None,
            steals: 0,
            busy: Duration::ZERO,
            began: Instant::now(),
            began_since_1970: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            ended: None,
            batch: None,
            step: None,
            run: info_span!("run", variables, stop = field::Empty),
        }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.ended.unwrap_or_else(Instant::now) - self.began
    }

    /// To the microsecond, which keeps the journal's numbers short.
    pub(super) fn seconds_since_1970(&self, instant: Instant) -> f64 {
        (self.began_since_1970 + (instant - self.began)).as_micros() as f64 / 1e6
    }

    pub(super) fn utilisation(&self) -> Option<f64> {
        let available = self.workers? as f64 * self.elapsed().as_secs_f64();
        Some((self.busy.as_secs_f64() / available).min(1.0))
    }

    pub(super) fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// Opens the spans of a batch and its step, unless they are open.
    pub(super) fn follow(&mut self, step: u64, fresh: usize, cache_hits: u64) {
        self.batch.get_or_insert_with(|| {
            self.step.take_if(|(open, _)| *open != step);
            let open_step = || (step, info_span!(parent: &self.run, "step", step));
            let (_, parent) = self.step.get_or_insert_with(open_step);
            info_span!(parent: &*parent, "batch", fresh, cache_hits)
        });
    }

    /// The parent of the evaluations' spans.
    pub fn batch_span(&self) -> Span {
        self.batch.clone().unwrap_or_else(Span::none)
    }

    /// Closes the batch's span, and gives one for the method's own work.
    pub(super) fn plan_span(&mut self) -> Span {
        self.batch = None;
        info_span!(parent: self.step.as_ref().map_or(&self.run, |(_, step)| step), "plan")
    }

    pub(super) fn end(&mut self, conclusion: &Conclusion) {
        self.ended.get_or_insert_with(Instant::now);
        self.run.record("stop", conclusion.stop.name());
        (self.batch, self.step, self.run) = (None, None, Span::none());
    }
}
