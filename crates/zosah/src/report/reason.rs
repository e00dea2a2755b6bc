//! Why a run ended, with the figures.

use std::{fmt, time::Duration};

use zosah_core::{Failure, Solution, Verdict};

use super::stop::Stop;

/// The evidence behind a [`Stop`]. Its `Display` is the report's message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text names its fields")]
pub enum StopReason {
    /// The search came to its own end.
    Solved(Solution),
    /// The method asks only for points that are already evaluated.
    Circling,
    /// The best value can be repeated, but no point right beside it comes near it.
    Isolated,
    /// The best `value` has reached the `target`.
    Target { value: f64, target: f64 },
    /// All `points` of a sweep have an outcome, and so many of them are `distinct`.
    Swept { points: usize, distinct: usize },
    /// The `evaluations` have reached their `limit`.
    Budget { evaluations: u64, limit: u64 },
    /// The `steps` have reached their `limit`.
    Steps { steps: u64, limit: u64 },
    /// The `elapsed` time has reached its `limit`.
    Time { elapsed: Duration, limit: Duration },
    /// The start has no value.
    StartFailed(Failure),
    /// So many `failures` in a row, against a `limit`, show that the objective is broken. `last` is
    /// the latest.
    Outage { failures: u64, limit: u64, last: Option<Failure> },
    /// The best point of the journal has no value now.
    Unconfirmed(Option<Failure>),
    /// The caller stopped the run, or the evaluator cancelled a point.
    Interrupted,
    /// The observer stopped the run.
    Observer,
    /// The run has not ended.
    Running,
    /// An error with this text ended the run.
    Error(String),
}

impl StopReason {
    /// The kind of stop.
    pub fn stop(&self) -> Stop {
        match self {
            Self::Solved(solution) => match solution.reason.verdict() {
                Verdict::Converged => Stop::Converged,
                Verdict::Good => Stop::Good,
                Verdict::Stalled => Stop::Stalled,
                Verdict::Infeasible => Stop::Infeasible,
                Verdict::Unbounded => Stop::Unbounded,
                Verdict::Failed => Stop::Failed,
            },
            Self::Circling | Self::Isolated => Stop::Stalled,
            Self::Target { .. } => Stop::Target,
            Self::Swept { .. } => Stop::Swept,
            Self::Budget { .. } | Self::Steps { .. } => Stop::Budget,
            Self::Time { .. } => Stop::Time,
            Self::StartFailed(_) | Self::Outage { .. } | Self::Unconfirmed(_) | Self::Error(_) => {
                Stop::Failed
            }
            Self::Interrupted | Self::Observer | Self::Running => Stop::Interrupted,
        }
    }

    /// About how much may be left to gain, if the stop is [`Stop::Good`].
    pub fn gain_left(&self) -> Option<f64> {
        if let Self::Solved(solution) = self { solution.reason.gain_left() } else { None }
    }

    /// The figure that ended the run, and what it was held against.
    pub fn figures(&self) -> Option<(f64, f64)> {
        match *self {
            Self::Solved(ref solution) => Some(solution.reason.figures()),
            Self::Target { value, target } => Some((value, target)),
            Self::Budget { evaluations: count, limit }
            | Self::Steps { steps: count, limit }
            | Self::Outage { failures: count, limit, .. } => Some((count as f64, limit as f64)),
            Self::Time { elapsed, limit } => Some((elapsed.as_secs_f64(), limit.as_secs_f64())),
            Self::Circling
            | Self::Isolated
            | Self::Swept { .. }
            | Self::StartFailed(_)
            | Self::Unconfirmed(_)
            | Self::Interrupted
            | Self::Observer
            | Self::Running
            | Self::Error(_) => None,
        }
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Solved(solution) => solution.fmt(f),
            Self::Circling => {
                write!(f, "the method asks only for points that are already evaluated")
            }
            Self::Isolated => write!(
                f,
                "the best value lies behind a jump: no point right beside it comes near it. Check \
                 that the simulation succeeds at the best point, and did not crash unseen"
            ),
            Self::Target { value, target } => {
                write!(f, "the value {value:?} has reached the target {target:?}")
            }
            Self::Swept { points, distinct } if distinct < points => write!(
                f,
                "all {points} points have an outcome ({distinct} distinct: equal points share one \
                 evaluation)"
            ),
            Self::Swept { points, .. } => write!(f, "all {points} points have an outcome"),
            Self::Budget { evaluations, limit } => {
                write!(f, "{evaluations} evaluations have used up the budget of {limit}")
            }
            Self::Steps { steps, limit } => {
                write!(f, "{steps} steps have reached the limit of {limit}")
            }
            Self::Time { elapsed, limit } => {
                write!(f, "{elapsed:.2?} have used up the time limit of {limit:?}")
            }
            Self::StartFailed(failure) => write!(f, "the start failed: {failure}"),
            Self::Outage { failures, last, .. } => write!(
                f,
                "{failures} evaluations in a row have failed; mend the cause, and resume with a \
                 retry of the failed points. The last failure: {}",
                detail(last)
            ),
            Self::Unconfirmed(last) => {
                write!(f, "the best point of the journal fails now: {}", detail(last))
            }
            Self::Interrupted => write!(f, "the run was interrupted"),
            Self::Observer => write!(f, "the observer stopped the run"),
            Self::Running => write!(f, "the run has not ended"),
            Self::Error(text) => f.write_str(text),
        }
    }
}

fn detail(failure: &Option<Failure>) -> &str {
    failure.as_ref().map_or("unknown", |failure| &failure.detail)
}
