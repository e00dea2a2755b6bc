//! How a suspended method and its owner pass batches and values.

use std::{future::poll_fn, sync::Arc, task::Poll};

use crate::{Batch, Belief, Iteration, Survey};

/// Carries a batch out of the suspended method, and its values back in.
#[derive(Default)]
pub struct Mailbox {
    pub batch: Batch,
    pub values: Vec<f64>,
    /// The vectors behind the values, if the search is given any.
    pub outputs: Vec<Option<Arc<[f64]>>>,
    /// The places of the values that are late, and how many workers are held by late points.
    pub late: Vec<usize>,
    pub busy: usize,
    /// The workers that are the search's own from now on, if it shares them with others.
    pub allotted: Option<usize>,
    /// Whether the batch is the first of a check.
    pub has_settled: bool,
    /// What many starts have found.
    pub survey: Option<Survey>,
    pub iterations: Vec<Iteration>,
    pub belief: Option<Belief>,
    /// The tolerances of equalities, if they were just set.
    pub tolerances: Option<crate::Tolerances>,
}

/// Returns to whoever polls, once.
pub async fn suspend() {
    let mut resumed = false;
    poll_fn(
        |_| if std::mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await;
}
