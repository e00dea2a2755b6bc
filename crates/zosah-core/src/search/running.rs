//! A running method, seen from outside: values go in, and the next batch or the solution comes out.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;

use super::{mailbox::Mailbox, oracle::Oracle};
use crate::{
    Batch, Belief, Goal, Intervals, Iteration, LimitScales, MAX_FIT_VARIABLES, Method, Point,
    PointKey, Reply, Settings, Solution, Survey, Uncertainty, Variable,
    descent::{least_squares::cases::Structure, subspace::suits_modes},
    space::Space,
};

/// The default budget, in gradients' worth of rounds.
const DEFAULT_GRADIENTS: u64 = 1_000;

/// One minimisation. The variables, the settings and the values fix it bit for bit.
///
/// # Examples
///
/// ```
/// use zosah_core::{Goal, Replies, Reply, Request, Search, Settings, Variable, Verdict};
///
/// let mut search = Search::new(&[Variable::new(0.0)], &Settings::default(), &Goal::default())?;
/// let mut replies = Vec::new();
/// let solution = loop {
///     match search.advance(Replies { replies, ..Replies::default() }) {
///         Request::Batch(batch) => {
///             let points = batch.queries.iter().map(|query| query.point.to_vec());
///             replies = points.map(|x| Reply::Value((x[0] - 3.0).powi(2))).collect();
///         }
///         Request::End(solution) => break solution,
///     }
/// };
/// assert_eq!(solution.reason.verdict(), Verdict::Converged);
/// # Ok::<(), zosah_core::InvalidInput>(())
/// ```
pub struct Search {
    life: Life,
    mailbox: Arc<Mutex<Mailbox>>,
    default_budget: u64,
    scales: LimitScales,
    needs_rows: bool,
    row_length: Option<usize>,
    /// The goal, if it has predictions that the method is not to see.
    predicting: Option<Goal>,
    allotted: Option<usize>,
}

enum Life {
    Running(Pin<Box<dyn Future<Output = Solution> + Send>>),
    Ended(Solution),
}

/// What came of a batch, in the order of its queries.
#[derive(Clone, Debug, Default)]
pub struct Replies {
    /// A reply that is missing counts as a failure.
    pub replies: Vec<Reply>,
    /// While the search [needs rows](Search::needs_rows), each point's [`Score::row`](crate::Score::row).
    /// One of another length than the first counts as a failure.
    pub rows: Vec<Option<Arc<[f64]>>>,
    /// For a fit with cases, [how many](crate::Score::counts) residuals each has.
    pub counts: Arc<[usize]>,
    /// For each point that a case has made fail, the index of that case.
    pub culprits: HashMap<PointKey, usize>,
    /// How many workers are held by late points.
    pub busy: usize,
}

/// What a [`Search`] wants next.
#[derive(Clone, Debug)]
pub enum Request {
    /// The values at these points.
    Batch(Batch),
    /// Nothing more.
    End(Solution),
}

impl Search {
    /// One that lets `method` work with an oracle on this `space`, for the budget of so many `starts`.
    pub(crate) fn running<F: Future<Output = Solution> + Send + 'static>(
        space: Space,
        settings: &Settings,
        goal: &Goal,
        starts: u64,
        method: impl FnOnce(Oracle) -> F,
    ) -> Self {
        let (gradient_cost, mailbox) =
            ((space.dimension() + 1).next_multiple_of(settings.width), Arc::default());
        let needs_rows = goal.is_design()
            || goal.is_fit() && (space.has_discrete() || holds_residuals(&space, settings))
            || Structure::of(&space, goal, settings).is_some()
            || suits_modes(&space, goal, settings);
        let oracle =
            Oracle::new(space, &goal.without_predictions(), settings, Arc::clone(&mailbox));
        let method = method(oracle);
        Self {
            life: Life::Running(Box::pin(method)),
            mailbox,
            default_budget: (DEFAULT_GRADIENTS * gradient_cost as u64).saturating_mul(starts),
            scales: LimitScales::default(),
            needs_rows,
            row_length: None,
            predicting: goal.predicts().then(|| goal.clone()),
            allotted: None,
        }
    }

    /// One that follows a fit. Its oracle passes whole rows on, and judges none.
    pub(crate) fn passing_rows<F: Future<Output = Solution> + Send + 'static>(
        space: Space,
        settings: &Settings,
        method: impl FnOnce(Oracle) -> F,
    ) -> Self {
        Self::running(space, settings, &Goal::default().residuals(), 1, method)
    }

    /// Takes the replies to the last batch, and goes on. The first call takes none, and the first
    /// point that it asks for is the start.
    pub fn advance(&mut self, replies: Replies) -> Request {
        let Replies { mut replies, mut rows, counts, culprits, busy } = replies;
        let method = match &mut self.life {
            Life::Running(method) => method,
            Life::Ended(solution) => return Request::End(solution.clone()),
        };
        for (k, reply) in replies.iter_mut().enumerate() {
            let length = rows.get(k).and_then(Option::as_ref).map(|row| row.len());
            let lacks_row = self.needs_rows
                && length.is_none_or(|length| length != *self.row_length.get_or_insert(length));
            if matches!(*reply, Reply::Value(value) if lacks_row || !value.is_finite()) {
                *reply = Reply::Failed;
            }
        }
        if let Some(goal) = &self.predicting {
            rows.iter_mut().flatten().for_each(|row| *row = goal.split(row).0.into());
        }
        let (allotted, tangent) = (self.allotted, self.mailbox.lock().tangent.take());
        *self.mailbox.lock() = Mailbox {
            replies,
            rows,
            counts,
            culprits,
            busy,
            allotted,
            tangent,
            ..Mailbox::default()
        };
        let polled = method.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let mut mail = self.mailbox.lock();
        self.needs_rows &= !mail.ignores_rows;
        if let Some(scales) = mail.scales.take() {
            self.scales = scales;
        }
        match polled {
            Poll::Pending => Request::Batch(std::mem::take(&mut mail.batch)),
            Poll::Ready(solution) => {
                self.life = Life::Ended(solution.clone());
                Request::End(solution)
            }
        }
    }

    /// Whether this is a design, or a fit that does not make do with the sums. One that is too large
    /// turns to them, and its batches of residuals might not fit in memory.
    pub fn needs_rows(&self) -> bool {
        self.needs_rows
    }

    /// What the search has found out about the limited outputs.
    pub fn scales(&self) -> &LimitScales {
        &self.scales
    }

    /// The summaries of the iterations that the last [`Self::advance`] completed.
    pub fn iterations(&self) -> Vec<Iteration> {
        self.mailbox.lock().iterations.clone()
    }

    /// The point to report, if noise or a glitch means that it need not be the one with the lowest value.
    pub fn belief(&self) -> Option<Belief> {
        self.mailbox.lock().belief.clone()
    }

    /// The number of evaluations after which a run without a budget of its own should stop.
    pub fn default_budget(&self) -> u64 {
        self.default_budget
    }

    /// The minima so far, with their scores, if this is a search [from many starts](Self::with_starts).
    pub fn survey(&self) -> Option<Survey> {
        self.mailbox.lock().survey.clone()
    }

    /// The ends so far, if this is a search for [intervals](crate::Ledger::intervals). The others are unsure.
    pub fn intervals(&self) -> Option<Intervals> {
        self.mailbox.lock().intervals.clone()
    }

    /// The errors so far at `x`, if this is a fit of these `variables` in their prior's modes.
    pub fn rough_errors(
        &self,
        variables: &[Variable],
        goal: &Goal,
        x: &Point,
    ) -> Option<Uncertainty> {
        let (tangent, space) =
            (self.mailbox.lock().tangent.clone()?, Space::new(variables, goal).ok()?);
        Some(Uncertainty { is_rough: true, ..tangent.uncertainty(&space, &goal.fitting, x) })
    }

    /// Lets it plan for so many workers from its next iteration on.
    pub(crate) fn allot(&mut self, workers: usize) {
        self.allotted = Some(workers);
    }

    /// The values that its latest advance has found to be false.
    pub(crate) fn outliers(&self) -> Vec<f64> {
        self.mailbox.lock().outliers.clone()
    }

    /// Whether its latest batch is the first of a check.
    pub(crate) fn has_settled(&self) -> bool {
        self.mailbox.lock().has_settled
    }
}

/// Whether the least-squares method takes a fit in this `space`. If not, the scalar method minimises the sum.
pub fn holds_residuals(space: &Space, settings: &Settings) -> bool {
    matches!(settings.method, Method::Adaptive(_)) && space.dimension() <= MAX_FIT_VARIABLES
}
