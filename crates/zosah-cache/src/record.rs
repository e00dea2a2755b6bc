//! What a journal says.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use zosah_core::{EvalId, Outcome, Point};

/// Says which objective a journal belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The number of variables.
    pub dimension: usize,
    /// The variables' names, or none of them.
    pub names: Vec<String>,
    /// A digest of each named thing that decides the objective's values.
    pub fingerprint: BTreeMap<String, String>,
}

impl Header {
    /// What differs from `other`, in words.
    pub(crate) fn differences(&self, other: &Self) -> Vec<String> {
        let parts: BTreeSet<_> = self.fingerprint.keys().chain(other.fingerprint.keys()).collect();
        let differs = |part: &&String| self.fingerprint.get(*part) != other.fingerprint.get(*part);
        let mut changed: Vec<_> = parts.into_iter().filter(differs).cloned().collect();
        if self.dimension != other.dimension {
            let (was, is) = (self.dimension, other.dimension);
            changed.push(format!("the number of variables (from {was} to {is})"));
        } else if self.names.iter().zip(&other.names).any(|(was, is)| was != is) {
            changed.push("the names of the variables".into());
        }
        changed
    }
}

/// One entry of a journal.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// A process began to add to the journal.
    Run(Run),
    /// The method began afresh. The evaluations that follow are its own.
    Launch(Launch),
    /// A point was paid for.
    Evaluation(Evaluation),
}

/// How one process was set up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// When it began, in seconds since 1970.
    pub started: f64,
    /// How many evaluations it could run at once.
    pub workers: usize,
    /// `adaptive`, `classic` or `sweep`.
    pub method: String,
    /// The seed of the method.
    pub seed: u64,
    /// Whether greater values were better.
    pub maximize: bool,
    /// The start that the user gave.
    pub start: Vec<f64>,
    /// The lower bounds, where there were any.
    pub lower: Vec<Option<f64>>,
    /// The upper bounds, where there were any.
    pub upper: Vec<Option<f64>>,
}

/// Where a search set out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The width that shaped its batches.
    pub width: usize,
    /// Its start.
    pub start: Vec<f64>,
}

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
    /// A reason that a later release knows.
    #[serde(other)]
    Other,
}
