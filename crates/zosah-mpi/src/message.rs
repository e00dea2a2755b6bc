//! What the leader and its followers say to each other.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use zosah_exec::{Abort, Cause, Completion, EvalId, Event, Outcome, Output};

/// From the leader.
#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    /// The base of the points that follow.
    Base(Vec<f64>),
    Evaluate {
        id: u64,
        plane: Option<usize>,
        case: Option<usize>,
        changes: Vec<(usize, f64)>,
    },
    Cancel,
    CancelOne(u64),
    Leave,
}

/// From a follower: first whether it is ready, then its events, and last that it has left.
#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    Ready(Result<(), String>),
    Event(SentEvent),
    Left,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum SentEvent {
    Completed { id: u64, outcome: SentOutcome, worker: usize, duration: Duration },
    Cancelled(u64),
    Aborted(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum SentOutcome {
    Value(f64),
    Failed { cause: String, detail: String },
    Outputs(Vec<(String, SentOutput)>),
}

/// An [`Output`] with a tag, which the journal's form lacks and a binary format needs.
#[derive(Serialize, Deserialize)]
pub(crate) enum SentOutput {
    Number(f64),
    Vector(Vec<f64>),
    Table(Vec<(String, Vec<f64>)>),
}

impl From<Event> for SentEvent {
    fn from(event: Event) -> Self {
        match event {
            Event::Completed(Completion { id, outcome, worker, duration, .. }) => {
                Self::Completed { id: id.0, outcome: outcome.into(), worker, duration }
            }
            Event::Cancelled(id) => Self::Cancelled(id.0),
            Event::Aborted(abort) => Self::Aborted(abort.to_string()),
        }
    }
}

impl SentEvent {
    pub fn received_from(self, rank: usize) -> Event {
        match self {
            Self::Completed { id, outcome, worker, duration } => {
                // Nodes share no clock, so the evaluation is taken to have ended just now.
                let started = Instant::now().checked_sub(duration).unwrap_or_else(Instant::now);
                let (id, outcome) = (EvalId(id), outcome.into());
                Event::Completed(Completion { id, outcome, worker, started, duration })
            }
            Self::Cancelled(id) => Event::Cancelled(EvalId(id)),
            Self::Aborted(message) => Event::Aborted(abort_on(rank, &message)),
        }
    }
}

pub(crate) fn abort_on(rank: usize, message: &str) -> Abort {
    Abort::error(format!("rank {rank}: {message}"))
}

impl From<Outcome> for SentOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Failed(failure) => {
                Self::Failed { cause: failure.cause.name().into(), detail: failure.detail }
            }
            Outcome::Value(value) => Self::Value(value),
            Outcome::Outputs(outputs) => Self::Outputs(map_named(outputs, |output| match output {
                Output::Number(number) => SentOutput::Number(number),
                Output::Vector(numbers) => SentOutput::Vector(numbers.to_vec()),
                Output::Table { columns } => SentOutput::Table(map_named(columns, |c| c.to_vec())),
            })),
        }
    }
}

impl From<SentOutcome> for Outcome {
    fn from(outcome: SentOutcome) -> Self {
        match outcome {
            SentOutcome::Value(value) => value.into(),
            SentOutcome::Outputs(outputs) => Self::Outputs(map_named(outputs, |sent| match sent {
                SentOutput::Number(number) => number.into(),
                SentOutput::Vector(numbers) => numbers.into(),
                SentOutput::Table(sent) => Output::Table { columns: map_named(sent, Into::into) },
            })),
            SentOutcome::Failed { cause, detail } => {
                let known = Cause::ALL.iter().find(|known| known.name() == cause);
                Self::failed(*known.unwrap_or(&Cause::Error), detail)
            }
        }
    }
}

fn map_named<A, B>(named: Vec<(String, A)>, convert: impl Fn(A) -> B) -> Vec<(String, B)> {
    named.into_iter().map(|(name, item)| (name, convert(item))).collect()
}
