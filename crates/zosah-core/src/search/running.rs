//! A running method, seen from outside: values go in, and the next batch or the solution comes out.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;

use super::{mailbox::Mailbox, oracle::Oracle};
use crate::{
    Batch, Belief, Fitting, Goal, InvalidInput, Iteration, MAX_FIT_VARIABLES, MAX_RESIDUALS,
    Method, Reason, Settings, Solution, Survey, Tolerances, Variable,
    descent::{classic, least_squares, quasi_newton, sqp},
    problem::validation,
    space::domain::Space,
    strategy::discrete,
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
/// let solution = loop {
///     match search.advance(&values) {
///         Request::Batch(batch) => {
///             let points = batch.queries.iter().map(|query| query.point.to_vec());
///             values = points.map(|x| (x[0] - 3.0).powi(2)).collect();
///         }
///         Request::End(solution) => break solution,
///     }
/// };
/// assert_eq!(solution.reason.verdict(), Verdict::Converged);
/// # Ok::<(), zosah_core::InvalidInput>(())
/// ```
pub struct Search {
    state: State,
    mailbox: Arc<Mutex<Mailbox>>,
    default_budget: u64,
    goal: Goal,
    /// The length of a row, once a point has had one.
    length: Option<usize>,
    tolerances: Tolerances,
    needs_rows: Arc<AtomicBool>,
    /// For the next mail.
    late: Vec<usize>,
    busy: usize,
    allotted: Option<usize>,
}

enum State {
    Running(Pin<Box<dyn Future<Output = Solution> + Send>>),
    Ended(Solution),
}

impl Search {
    /// A search that has asked for nothing yet.
    ///
    /// # Errors
    ///
    /// If a variable or a setting is invalid. The error names it.
    pub fn new(variables: &[Variable], settings: &Settings) -> Result<Self, InvalidInput> {
        Self::for_goal(variables, settings, &Goal::default())
    }

    /// A fit, which is given residuals through [`Self::advance_rows`] and minimises their
    /// [`Fitting::sum`]. Its solution says how well each variable is known.
    ///
    /// [`Method::Classic`] sees only the sum. So does the adaptive method, which takes over past
    /// [`MAX_FIT_VARIABLES`] or [`MAX_JACOBIAN`](crate::MAX_JACOBIAN). Neither gives an uncertainty.
    ///
    /// # Errors
    ///
    /// If a variable, a setting or a loss is invalid. The error names it.
    ///
    /// # Examples
    ///
    /// ```
    /// use zosah_core::{Fitting, Request, Search, Settings, Variable};
    ///
    /// let measured = [1.1, 2.9, 5.2, 6.8, 9.0];
    /// let line = |p: Vec<f64>| (0..5).map(|i| p[0] + p[1] * i as f64 - measured[i]).collect();
    ///
    /// let variables = [Variable::new(0.0), Variable::new(0.0)];
    /// let mut search = Search::least_squares(&variables, &Settings::default(), Fitting::default())?;
    /// let mut rows = Vec::new();
    /// let solution = loop {
    ///     match search.advance_rows(&rows) {
    ///         Request::Batch(batch) => {
    ///             rows = batch.queries.iter().map(|query| Some(line(query.point.to_vec()))).collect();
    ///         }
    ///         Request::End(solution) => break solution,
    ///     }
    /// };
    /// let error = solution.uncertainty.unwrap().standard_errors[1].unwrap();
    /// assert_eq!(format!("{:.3} ± {error:.3}", solution.x.to_vec()[1]), "1.970 ± 0.055");
    /// # Ok::<(), zosah_core::InvalidInput>(())
    /// ```
    pub fn least_squares(
        variables: &[Variable],
        settings: &Settings,
        fitting: Fitting,
    ) -> Result<Self, InvalidInput> {
        Self::for_goal(variables, settings, &Goal::default().residuals().fitting(fitting))
    }

    /// The search that suits `goal`. While it [needs rows](Self::needs_rows), it takes each point's
    /// [`Score::row`](crate::Score::row), and otherwise its [`Goal::score`].
    ///
    /// # Errors
    ///
    /// If a variable, a setting or the goal is invalid. The error names it.
    pub fn for_goal(
        variables: &[Variable],
        settings: &Settings,
        goal: &Goal,
    ) -> Result<Self, InvalidInput> {
        goal.check()?;
        validation::check(variables, settings)?;
        let is_design = goal.is_design() || variables.iter().any(|v| v.discrete.is_some());
        let space = match is_design {
            true => sqp::sizes::space(variables, settings)?,
            false => Space::new(variables)?,
        };
        let is_discrete = space.discrete().next().is_some();
        let gradient_cost = (space.dimension() + 1).next_multiple_of(settings.width);
        let mailbox = Arc::default();
        let oracle = Oracle::new(space, settings, Arc::clone(&mailbox));
        let is_adaptive = matches!(settings.method, Method::Adaptive(_));
        let is_dense = goal.is_fit() && is_adaptive && variables.len() <= MAX_FIT_VARIABLES;
        let needs_rows =
            Arc::new(AtomicBool::new(is_dense || goal.is_design() || is_design && goal.is_fit()));
        let method: Pin<Box<dyn Future<Output = Solution> + Send>> = match is_design {
            true if is_discrete => Box::pin(discrete::walk::minimize(
                oracle,
                goal.clone(),
                variables.to_vec(),
                settings.clone(),
            )),
            true => Box::pin(sqp::restarts::minimize(oracle, goal.clone())),
            false => {
                let fitting = is_dense.then(|| goal.fitting.clone());
                Box::pin(minimize(
                    oracle,
                    settings.method.clone(),
                    fitting,
                    Arc::clone(&needs_rows),
                ))
            }
        };
        Ok(Self {
            state: State::Running(method),
            mailbox,
            default_budget: DEFAULT_GRADIENTS * gradient_cost as u64,
            goal: goal.clone(),
            length: None,
            tolerances: Tolerances::new(),
            needs_rows,
            late: Vec::new(),
            busy: 0,
            allotted: None,
        })
    }

    /// Takes the values of the last batch in its order, NaN for a failure, and goes on.
    ///
    /// The first call takes none, and the first point that it asks for is the start.
    /// A missing value counts as a failure. So does every value that is given to a search that
    /// [needs rows](Self::needs_rows).
    pub fn advance(&mut self, values: &[f64]) -> Request {
        let values = if self.needs_rows() { Vec::new() } else { values.to_vec() };
        self.resume(Mailbox { values, ..Mailbox::default() })
    }

    /// Whether this is a design, or a fit that does not make do with the sums. One that is too large
    /// turns to them, and its batches of residuals might not fit in memory.
    pub fn needs_rows(&self) -> bool {
        self.needs_rows.load(Ordering::Relaxed)
    }

    /// As [`Self::advance`], with the row of each point: for a fit, its weighted residuals.
    ///
    /// A point has failed if it has `None`, if its [`Fitting::sum`] is NaN, or if it has more than
    /// [`MAX_RESIDUALS`] or another number than the first point that did not fail. A search that is
    /// no fit takes the sum of squares.
    pub fn advance_rows(&mut self, rows: &[Option<Arc<[f64]>>]) -> Request {
        let mut sum = |row: &[f64]| {
            let score = match self.goal.is_design() {
                true => row.first().copied(),
                false => (row.len() <= MAX_RESIDUALS).then(|| self.goal.fitting.sum(row)),
            };
            let score = score.filter(|score| score.is_finite())?;
            (*self.length.get_or_insert(row.len()) == row.len()).then_some(score)
        };
        let values = rows.iter().map(|row| row.as_deref().and_then(&mut sum).unwrap_or(f64::NAN));
        let mail =
            Mailbox { values: values.collect(), outputs: rows.to_vec(), ..Mailbox::default() };
        self.resume(mail)
    }

    /// Says, before the next advance, that the values at these places of the batch are `late` and
    /// not failed, and that so many workers are `busy` with late points.
    pub fn note_late(&mut self, late: Vec<usize>, busy: usize) {
        (self.late, self.busy) = (late, busy);
    }

    fn resume(&mut self, mail: Mailbox) -> Request {
        let method = match &mut self.state {
            State::Running(method) => method,
            State::Ended(solution) => return Request::End(solution.clone()),
        };
        let (late, busy) = (std::mem::take(&mut self.late), self.busy);
        *self.mailbox.lock() = Mailbox { late, busy, allotted: self.allotted, ..mail };
        let polled = method.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        if let Some(tolerances) = self.mailbox.lock().tolerances.take() {
            self.tolerances = tolerances;
        }
        match polled {
            Poll::Pending => Request::Batch(std::mem::take(&mut self.mailbox.lock().batch)),
            Poll::Ready(solution) => {
                self.state = State::Ended(solution.clone());
                Request::End(solution)
            }
        }
    }

    /// The summaries of the iterations that the last [`Self::advance`] completed.
    pub fn iterations(&self) -> Vec<Iteration> {
        self.mailbox.lock().iterations.clone()
    }

    /// The point to report, if noise or a glitch means that it need not be the one with the lowest value.
    pub fn belief(&self) -> Option<Belief> {
        self.mailbox.lock().belief.clone()
    }

    /// How far each equality may be missed, as far as the search has seen its digits and slopes.
    pub fn tolerances(&self) -> &Tolerances {
        &self.tolerances
    }

    /// The number of evaluations after which a run without a budget of its own should stop.
    pub fn default_budget(&self) -> u64 {
        self.default_budget
    }

    /// The minima so far, with their scores, if this is a search [from many starts](Self::with_starts).
    pub fn survey(&self) -> Option<Survey> {
        self.mailbox.lock().survey.clone()
    }
}

/// # One of many
impl Search {
    /// This search, with a `strategy` in the place of its method and the budget for so many `starts`.
    pub(crate) fn steered<F: Future<Output = Solution> + Send + 'static>(
        self,
        starts: u64,
        strategy: impl FnOnce(Arc<Mutex<Mailbox>>, Arc<AtomicBool>) -> F,
    ) -> Self {
        let strategy = strategy(Arc::clone(&self.mailbox), Arc::clone(&self.needs_rows));
        let default_budget = self.default_budget.saturating_mul(starts);
        Self { state: State::Running(Box::pin(strategy)), default_budget, ..self }
    }

    /// Lets it plan for so many workers from its next iteration on.
    pub(crate) fn allot(&mut self, workers: usize) {
        self.allotted = Some(workers);
    }

    /// Whether its latest batch is the first of a check.
    pub(crate) fn has_settled(&self) -> bool {
        self.mailbox.lock().has_settled
    }
}

async fn minimize(
    mut oracle: Oracle,
    method: Method,
    fitting: Option<Fitting>,
    needs_rows: Arc<AtomicBool>,
) -> Solution {
    if oracle.space.dimension() == 0 {
        let start = oracle.space.start();
        let has_value = oracle.value_at(&start).await.is_finite();
        return oracle.solution(if has_value { Reason::Pinned } else { Reason::FailedStart });
    }
    if let Some(fitting) = &fitting
        && let Some(solution) = least_squares::restarts::minimize(&mut oracle, fitting).await
    {
        return solution;
    }
    needs_rows.store(false, Ordering::Relaxed);
    match method {
        Method::Classic(options) => classic::descent::minimize(&mut oracle, &options).await,
        Method::Adaptive(options) => quasi_newton::restarts::minimize(&mut oracle, &options).await,
    }
}

/// What a [`Search`] wants next.
#[derive(Clone, Debug)]
pub enum Request {
    /// The values at these points.
    Batch(Batch),
    /// Nothing more.
    End(Solution),
}
