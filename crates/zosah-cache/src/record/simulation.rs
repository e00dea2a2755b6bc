//! One case at one point.

use std::time::Duration;

use zosah_core::{EvalId, Outcome};

use super::evaluation::Purpose;

/// What one case gave. The [`Evaluation`](super::Evaluation) of a point joins one for each case.
#[derive(Clone, Debug, PartialEq)]
pub struct Simulation {
    /// No two simulations of a journal share an id. Points have ids of their own.
    pub id: EvalId,
    /// The place of its case among those of the [`Run`](super::Run).
    pub case: usize,
    /// That of the first point that needed it.
    pub purpose: Purpose,
    /// The variables that the case sees.
    pub x: Vec<f64>,
    /// Its outputs, or its failure. A bare value is the output `f`.
    pub outcome: Outcome,
    /// The round of parallel evaluation, from 1.
    pub round: u64,
    /// The worker's index, unless the caller ran it itself.
    pub worker: Option<usize>,
    /// When it began, in seconds since 1970.
    pub started: f64,
    /// How long it took.
    pub duration: Duration,
}
