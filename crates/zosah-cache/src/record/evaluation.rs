//! Points with their outcomes.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use zosah_core::{EvalId, Outcome, Outputs, Point};

/// A point, its outcome, and how that came about.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// No two evaluations of a journal share an id.
    pub id: EvalId,
    /// Who asked for it.
    pub purpose: Purpose,
    /// Where the objective was evaluated.
    pub point: Point,
    /// What the objective said, with its own sign also when maximising.
    pub outcome: Outcome,
    /// What was simulated, if the objective was worked out from named outputs.
    pub outputs: Outputs,
    /// With cases, the [`Simulation`](super::Simulation) of each that `outputs` is joined from.
    pub simulations: Vec<EvalId>,
    /// The step of the method, from 0.
    pub step: u64,
    /// The round of parallel evaluation, from 1.
    pub round: u64,
    /// The worker's index, unless the caller evaluated the point itself.
    pub worker: Option<usize>,
    /// When it began, in seconds since 1970.
    pub started: f64,
    /// How long it took.
    pub duration: Duration,
}

/// Why a point was evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Purpose {
    /// The method asked for it.
    #[default]
    Search,
    /// It had failed before.
    Retry,
    /// It had a value before, so it shows whether the objective still works.
    Check,
    /// The user asked for it.
    Sweep,
    /// It is the best of the [`Given`] evaluations, and this objective gave another outcome there.
    Given,
    /// It is the result, and its first value may have been luck. The mean of these replaces that.
    Repeat,
    /// It belongs to a sample of the bounds.
    Sample,
    /// It was drawn from a scatter or a posterior. It may lie outside the bounds, and is never the result.
    Draw,
    /// A reason that a later release knows.
    #[serde(other)]
    Other,
}

impl Purpose {
    /// Whether such a point is simulated anew, and what was known of it still stands afterwards.
    pub fn is_replicate(self) -> bool {
        matches!(self, Self::Check | Self::Repeat)
    }
}

/// An evaluation that the user brought along, from a table whose best row the objective confirmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Given {
    /// Where the objective was evaluated.
    pub point: Point,
    /// What the table says of it.
    pub outcome: Outcome,
    /// The outputs that the table has.
    pub outputs: Outputs,
}
