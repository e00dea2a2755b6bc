//! The kinds of record, and those that steer searches.

use serde::{Deserialize, Serialize};
use zosah_core::{ByOutput, LimitScales};

use super::{
    evaluation::{Evaluation, Given},
    run::Run,
    simulation::Simulation,
};

/// One entry of a journal. The state of a run is what its records add up to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// A process began to add to the journal.
    Run(Run),
    /// A search began.
    Launch(Launch),
    /// A point was paid for.
    Evaluation(Evaluation),
    /// One case of a point was paid for.
    Simulation(Simulation),
    /// The user brought an evaluation along.
    Given(Given),
    /// A search went on without some points of its batch.
    Close(Close),
    /// An evaluation was ended, because it was far overdue.
    Abandon(Abandon),
    /// A search found how closely the limits can be met, or how far their outputs move.
    Tolerate(Tolerate),
}

/// How limits are judged from here on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tolerate {
    /// For each output that may miss its limit a little, its name and a tolerance for each of its numbers.
    pub outputs: ByOutput,
    /// The spans in which violations are ranked, in the same form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: ByOutput,
    /// With a margin, the σ that the scatter gives each number, in the same form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spreads: ByOutput,
}

impl Tolerate {
    /// The same, as a goal adopts it.
    pub fn scales(&self) -> LimitScales {
        let Self { outputs: tolerances, spans, spreads } = self.clone();
        LimitScales { tolerances, spans, spreads }
    }
}

/// Where a search set out. It takes the place of any earlier one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The width that shaped its batches.
    pub width: usize,
    /// Its start.
    pub start: Vec<f64>,
    /// If it sought intervals around the result of the fit before it, their level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intervals: Option<f64>,
    /// If it drew from the posterior of the fit before it, how many draws.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
}

impl Launch {
    /// Whether it went on from the fit before it, and so took no search's place.
    pub fn is_sequel(&self) -> bool {
        self.intervals.is_some() || self.samples.is_some()
    }
}

/// The early end of a batch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Close {
    /// The ids of the running evaluations that it did not wait for. They may still follow.
    pub late: Vec<u64>,
}

/// The end of an evaluation that has no outcome. That says nothing about its point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abandon {
    /// The evaluation.
    pub id: u64,
    /// How long it had run.
    pub seconds: f64,
}
