//! How a suspended method and its owner pass batches and values.

use std::{collections::HashMap, future::poll_fn, sync::Arc, task::Poll};

use crate::{
    Batch, Belief, Intervals, Iteration, LimitScales, PointKey, Reply, Survey, model::Tangent,
};

/// Carries a batch out of the suspended method, and its values back in.
#[derive(Default)]
pub struct Mailbox {
    pub batch: Batch,
    pub replies: Vec<Reply>,
    /// The rows behind the values, if the search is given any.
    pub rows: Vec<Option<Arc<[f64]>>>,
    /// How many residuals each case has.
    pub counts: Arc<[usize]>,
    /// For each point of the batch that a case has made fail, that case.
    pub culprits: HashMap<PointKey, usize>,
    /// Whether the search makes do with the values alone.
    pub ignores_rows: bool,
    /// How many workers are held by late points.
    pub busy: usize,
    /// The workers that are the search's own from now on, if it shares them with others.
    pub allotted: Option<usize>,
    /// Whether the batch is the first of a check.
    pub has_settled: bool,
    /// What many starts have found.
    pub survey: Option<Survey>,
    /// What a search for intervals has found.
    pub intervals: Option<Intervals>,
    /// The latest tangent of a fit in the prior's modes.
    pub tangent: Option<Arc<Tangent>>,
    pub iterations: Vec<Iteration>,
    pub belief: Option<Belief>,
    /// The values that have just proved to be false.
    pub outliers: Vec<f64>,
    /// What has just been found out about the limits.
    pub scales: Option<LimitScales>,
}

/// Returns to whoever polls, once.
pub async fn suspend() {
    let mut resumed = false;
    poll_fn(
        |_| if std::mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await;
}
