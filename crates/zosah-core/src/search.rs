//! A running method, seen from outside: values go in, and the next batch or the ending comes out.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;

use crate::{
    InvalidInput, Method, Point, Settings, Variable, adaptive, classic, input,
    run::{Mailbox, Run},
    space::Space,
};

/// The default budget, in gradients' worth of rounds.
const DEFAULT_GRADIENTS: u64 = 1_000;

/// One minimisation. The variables, the settings and the values fix it bit for bit.
///
/// # Examples
///
/// ```
/// use zosah_core::{Request, Search, Settings, Variable, Verdict};
///
/// let mut search = Search::new(&[Variable::new(0.0)], &Settings::default())?;
/// let mut values = Vec::new();
/// let ending = loop {
///     match search.advance(&values) {
///         Request::Batch(batch) => {
///             let points = batch.queries.iter().map(|query| query.point.to_vec());
///             values = points.map(|x| (x[0] - 3.0).powi(2)).collect();
///         }
///         Request::End(ending) => break ending,
///     }
/// };
/// assert_eq!(ending.verdict, Verdict::Converged);
/// # Ok::<(), zosah_core::InvalidInput>(())
/// ```
pub struct Search {
    state: State,
    mailbox: Arc<Mutex<Mailbox>>,
    default_budget: u64,
}

enum State {
    Running(Pin<Box<dyn Future<Output = Ending> + Send>>),
    Ended(Ending),
}

impl Search {
    /// A search that has asked for nothing yet.
    ///
    /// # Errors
    ///
    /// If a variable or a setting is invalid. The error names it.
    pub fn new(variables: &[Variable], settings: &Settings) -> Result<Self, InvalidInput> {
        input::check(variables, settings)?;
        let space = Space::new(variables)?;
        let gradient_cost = (space.dimension() + 1).next_multiple_of(settings.width);
        let mailbox = Arc::default();
        let run = Run::new(space, settings, Arc::clone(&mailbox));
        Ok(Self {
            state: State::Running(Box::pin(minimize(run, settings.method.clone()))),
            mailbox,
            default_budget: DEFAULT_GRADIENTS * gradient_cost as u64,
        })
    }

    /// Takes the values of the last batch in its order, NaN for a failure, and goes on.
    ///
    /// The first call takes none, and the first point that it asks for is the start.
    /// A missing value counts as a failure.
    pub fn advance(&mut self, values: &[f64]) -> Request {
        let method = match &mut self.state {
            State::Running(method) => method,
            State::Ended(ending) => return Request::End(ending.clone()),
        };
        self.mailbox.lock().values = values.to_vec();
        match method.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => Request::Batch(std::mem::take(&mut self.mailbox.lock().batch)),
            Poll::Ready(ending) => {
                self.state = State::Ended(ending.clone());
                Request::End(ending)
            }
        }
    }

    /// The number of evaluations after which a run without a budget of its own should stop.
    pub fn default_budget(&self) -> u64 {
        self.default_budget
    }
}

async fn minimize(mut run: Run, method: Method) -> Ending {
    if run.space.dimension() == 0 {
        let start = run.space.start();
        return if run.value_at(&start).await.is_finite() {
            Ending::new(Verdict::Converged, "every variable is pinned by its bounds", 0.0, 0.0)
        } else {
            Ending::failed_start()
        };
    }
    match method {
        Method::Classic(options) => classic::minimize(&mut run, &options).await,
        Method::Adaptive(options) => adaptive::minimize(&mut run, &options).await,
    }
}

/// What a [`Search`] wants next.
#[derive(Clone, Debug)]
pub enum Request {
    /// The values at these points.
    Batch(Batch),
    /// Nothing more.
    End(Ending),
}

/// Points that do not depend on each other's values. Old points and duplicates may be among them.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The step that asks, from 0. A step may ask for several batches.
    pub step: u64,
    /// The points, in the user's units, inside the bounds and rounded.
    pub queries: Vec<Query>,
}

/// One point of a [`Batch`].
#[derive(Clone, Debug)]
pub struct Query {
    /// Where to evaluate.
    pub point: Point,
    /// The plane that the point probes, if any.
    pub plane: Option<u32>,
}

impl From<Point> for Query {
    fn from(point: Point) -> Self {
        Self { point, plane: None }
    }
}

/// Why a search ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    /// The kind of ending.
    pub verdict: Verdict,
    /// The reason, with its figures.
    pub message: String,
    /// The quantity that decided it.
    pub value: f64,
    /// What that quantity was held against.
    pub threshold: f64,
    /// The indices of the variables that had no effect.
    pub idle_variables: Vec<usize>,
}

impl Ending {
    pub(crate) fn new(
        verdict: Verdict,
        message: impl Into<String>,
        value: f64,
        threshold: f64,
    ) -> Self {
        Self { verdict, message: message.into(), value, threshold, idle_variables: Vec::new() }
    }

    pub(crate) fn failed_start() -> Self {
        Self::new(Verdict::Failed, "the start has no value", 1.0, 0.0)
    }
}

/// The kinds of [`Ending`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The best point passed the audit of a local minimum.
    Converged,
    /// Nothing more is gained, but the best point could not be shown to be a minimum.
    Stalled,
    /// The objective falls without end.
    Unbounded,
    /// The start has no value.
    Failed,
}
