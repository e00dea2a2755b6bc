//! The clock and the spans of a run. Only in an eager run does the clock decide which points are asked for.

use std::{
    mem,
    time::{Duration, Instant, SystemTime},
};

use tracing::{Span, field, info_span};
use zosah_exec::Completion;

use crate::report::Stop;

pub(super) struct Meter {
    /// Known once an evaluator runs the solver.
    pub workers: Option<usize>,
    pub steals: u64,
    pub busy: Duration,
    /// The latest time at which a task that is out may still have been in a queue.
    pub queued: Duration,
    /// Stands in for the real clock.
    pub clock: Option<Box<dyn Fn() -> Duration + Send + Sync>>,
    began: Instant,
    began_since_1970: Duration,
    ended: Option<Duration>,
    earlier_hits: u64,
    // A child is closed before its parent.
    batch: Option<Span>,
    step: Option<(u64, Span)>,
    run: Span,
}

impl Meter {
    pub fn start(variables: usize) -> Self {
        Self {
            workers: None,
            steals: 0,
            busy: Duration::ZERO,
            queued: Duration::ZERO,
            clock: None,
            began: Instant::now(),
            began_since_1970: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            ended: None,
            earlier_hits: 0,
            batch: None,
            step: None,
            run: info_span!("run", variables, stop = field::Empty),
        }
    }

    pub fn elapsed(&self) -> Duration {
        let now = || self.clock.as_ref().map_or_else(|| self.began.elapsed(), |clock| clock());
        self.ended.unwrap_or_else(now)
    }

    /// The time of the run at `instant`.
    pub fn age_at(&self, instant: Instant) -> Duration {
        instant - self.began
    }

    /// When a task began and how long it took, if it was `asked` for then and has just ended.
    pub fn times(&self, asked: Duration, timed: Option<&Completion>) -> (Duration, Duration) {
        let own = |timed: &Completion| (self.age_at(timed.started), timed.duration);
        timed.map_or_else(|| (asked, self.elapsed() - asked), own)
    }

    /// To the microsecond, which keeps the journal's numbers short.
    pub fn seconds_since_1970(&self, age: Duration) -> f64 {
        (self.began_since_1970 + age).as_micros() as f64 / 1e6
    }

    pub fn utilisation(&self) -> Option<f64> {
        let available = self.workers? as f64 * self.elapsed().as_secs_f64();
        Some((self.busy.as_secs_f64() / available).min(1.0))
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_some()
    }

    /// Opens the spans of a batch and its step, unless they are open. `all_hits` is the run's count.
    pub fn follow(&mut self, step: u64, fresh: usize, all_hits: u64) {
        self.batch.get_or_insert_with(|| {
            self.step.take_if(|(open, _)| *open != step);
            let open_step = || (step, info_span!(parent: &self.run, "step", step));
            let (_, parent) = self.step.get_or_insert_with(open_step);
            let cache_hits = all_hits - mem::replace(&mut self.earlier_hits, all_hits);
            info_span!(parent: &*parent, "batch", fresh, cache_hits)
        });
    }

    /// The parent of the evaluations' spans.
    pub fn batch_span(&self) -> Span {
        self.batch.clone().unwrap_or_else(Span::none)
    }

    /// Closes the batch's span, and gives one for the method's own work.
    pub fn plan_span(&mut self) -> Span {
        self.batch = None;
        info_span!(parent: self.step.as_ref().map_or(&self.run, |(_, step)| step), "plan")
    }

    pub fn end(&mut self, stop: Stop) {
        self.ended = Some(self.elapsed());
        self.run.record("stop", stop.name());
        (self.batch, self.step, self.run) = (None, None, Span::none());
    }
}
