//! The choices of a run.

mod deferred;
mod fitting;
mod table;
mod value;

use std::{collections::BTreeMap, hash::Hash, mem::take, path::PathBuf, time::Duration};

use zosah_cache::{Bulk, Memo, ResidualStore, Store};
use zosah_core::{GoodTo, Settings};
use zosah_exec::Threads;

pub use self::value::{OptionError, Value};
use self::{
    deferred::{Ends, KnownArrays, Methods, Priors, Variables},
    value::PerVariable,
};
use crate::{
    Case, Error, Evaluation, Fitting, Goal, Loss, LossKind, Method, Outcome, Point, Reduce,
    Scatter, Variable, default_workers,
};

/// Sets up a run. Every option has a default that needs no tuning.
///
/// Options are checked when a run begins, before anything is evaluated.
///
/// # Examples
///
/// ```
/// let report = zosah::Options::new()
///     .bounds(&[0.0, -0.5], &[2.0, 4.0])
///     .workers(4)
///     .max_evaluations(500)
///     .minimize(|x| (x[0] - 3.0).powi(2) + (x[1] + 1.0).powi(2), &[1.0, 1.0])?;
/// assert!((report.f - 1.25).abs() < 1e-6);
/// # Ok::<(), zosah::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    variables: Variables,
    ends: Ends,
    cases: Vec<Case>,
    known_arrays: KnownArrays,
    methods: Methods,
    priors: Priors,
    fields: Vec<crate::Field>,
    noise_labels: Vec<Option<String>>,
    predictions: Option<usize>,
    pub(crate) intervals: Option<f64>,
    pub(crate) samples: Option<usize>,
    pub(crate) settings: Settings,
    pub(crate) goal: Goal,
    pub(crate) max_evaluations: Option<u64>,
    pub(crate) is_uncounted: Option<fn(&Evaluation) -> bool>,
    pub(crate) max_steps: Option<u64>,
    pub(crate) max_time: Option<Duration>,
    pub(crate) max_failures_in_a_row: Option<u64>,
    pub(crate) target: Option<f64>,
    pub(crate) workers: Option<usize>,
    pub(crate) width: Option<usize>,
    pub(crate) eager: bool,
    pub(crate) starts: Option<u64>,
    default_workers: Option<usize>,
    stack_size: Option<usize>,
    pinned: bool,
    cache_size: Option<usize>,
    pub(crate) known: Vec<(Point, Outcome)>,
    pub(crate) journal: Option<PathBuf>,
    pub(crate) fingerprint: BTreeMap<String, String>,
    pub(crate) trust_journal: bool,
    pub(crate) retry_failed: bool,
    pub(crate) keep_history: bool,
    pub(crate) keep_outputs: bool,
    cache_bytes: Option<usize>,
}

/// # The problem
impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps every point in a box. An infinite bound is open, and equal bounds pin a variable.
    pub fn bounds(mut self, lower: &[f64], upper: &[f64]) -> Self {
        self.variables.lower = each("the lower bounds", lower);
        self.variables.upper = each("the upper bounds", upper);
        self
    }

    /// The size of a change that matters, for each variable. See [`Variable::scale`].
    pub fn scales(mut self, scales: &[f64]) -> Self {
        self.variables.scales = each("the scales", scales);
        self
    }

    /// How far each variable strays as built, if it does. See [`Variable::scatter`].
    pub fn scatter(mut self, scatter: &[Option<Scatter>]) -> Self {
        self.variables.scatter = each("the scatter", scatter);
        self
    }

    /// Which variables take only whole numbers.
    pub fn integers(mut self, integers: &[bool]) -> Self {
        self.variables.integers = each("the integers", integers);
        self
    }

    /// Lets the variable at `index` take only these values, which may come in any order.
    pub fn catalogue(mut self, index: usize, values: &[f64]) -> Self {
        self.variables.catalogue_of.insert(index, values.to_vec());
        self
    }

    /// Keeps simulated numbers within limits. The objective then gives a pair: its value or its
    /// residuals, and a `Vec<f64>` of those numbers. An infinite end is open, and equal ends make
    /// an equality. For limits on named outputs, see [`Goal::limit`].
    ///
    /// ```
    /// let simulate = |x: &[f64]| (x[0] + 2.0 * x[1], vec![x[0] * x[0] + x[1] * x[1]]);
    /// let report = zosah::Options::new().limits(&[0.0], &[5.0]).minimize(simulate, &[0.0, 0.0])?;
    /// assert!(report.feasible && report.limits[0].value <= 5.0);
    /// # Ok::<(), zosah::Error>(())
    /// ```
    pub fn limits(mut self, lower: &[f64], upper: &[f64]) -> Self {
        self.ends.lower = each("the lower limits", lower);
        self.ends.upper = each("the upper limits", upper);
        self
    }

    /// Simulates each point once for each of these cases. The width, the budget and the counts are then
    /// in simulations, and the goal holds [in each case](Goal::over).
    pub fn cases(self, cases: Vec<Case>) -> Self {
        Self { cases, ..self }
    }

    /// Makes the objective one number of the `Vec<f64>` that is given, or of the values of all cases.
    pub fn reduce(mut self, reduce: Reduce) -> Self {
        self.goal = self.goal.reduce(reduce);
        self
    }

    /// Keeps each limit with so many `sigmas` of what the [`scatter`](Self::scatter) does to it.
    /// See [`Goal::margin`].
    pub fn margin(mut self, sigmas: f64) -> Self {
        self.goal = self.goal.margin(sigmas);
        self
    }

    /// For a front end: messages count limited numbers from 1. See [`Goal::count_from_one`].
    pub fn count_from_one(mut self) -> Self {
        self.ends.counts_from_one = true;
        self
    }

    /// Seeks the greatest value instead. Targets, reports and journals keep the objective's sign.
    pub fn maximize(mut self, maximize: bool) -> Self {
        self.goal.maximize = maximize;
        self
    }

    /// How an evaluation's outputs are scored. It replaces all that [`maximize`](Self::maximize),
    /// [`residuals`](Self::residuals), [`reduce`](Self::reduce), [`margin`](Self::margin), [`loss`](Self::loss) and
    /// [`absolute_errors`](Self::absolute_errors) have set.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// Makes the run a fit: the objective gives a `Vec<f64>` of residuals, and the least-squares
    /// method minimises the sum of their squares.
    pub fn residuals(mut self, residuals: bool) -> Self {
        self.set_residuals(residuals);
        self
    }

    /// For a fit: residuals beyond `scale` count as outliers, and weigh less than their squares.
    pub fn loss(mut self, kind: LossKind, scale: f64) -> Self {
        self.goal.fitting.loss = Loss { kind, scale };
        self
    }

    /// For a fit: says that each residual was divided by its measurement's standard deviation.
    /// By default the standard errors are scaled by the scatter of the residuals.
    pub fn absolute_errors(mut self, absolute_errors: bool) -> Self {
        self.goal.fitting.absolute_errors = absolute_errors;
        self
    }

    fn set_residuals(&mut self, residuals: bool) {
        match (self.goal.is_fit(), residuals) {
            (false, true) => self.goal = take(&mut self.goal).residuals(),
            (true, false) => self.goal = take(&mut self.goal).plain(),
            _ => {}
        }
    }

    /// Adds evaluations already made. The best of them inside the bounds is evaluated once more.
    ///
    /// If it has the same value, the search starts there and pays for none of them again; neither
    /// they nor that check are counted. If not, they are set aside with a note, and the search
    /// starts there with the new value.
    pub fn known<O: Into<Outcome>>(
        mut self,
        known: impl IntoIterator<Item = (Vec<f64>, O)>,
    ) -> Self {
        self.known.extend(known.into_iter().map(|(x, outcome)| (Point::new(x), outcome.into())));
        self
    }

    /// The method. The default is [`Method::Adaptive`].
    pub fn method(self, method: Method) -> Self {
        Self { methods: Methods::of(method), ..self }
    }

    /// Searches from so many starts at most: the given one, and others inside the bounds, which every
    /// variable then needs. [`Report::minima`](crate::Report::minima) lists where they ended.
    pub fn starts(self, starts: u64) -> Self {
        Self { starts: Some(starts), ..self }
    }

    /// Fixes every random choice. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }
}

/// # When to stop
impl Options {
    /// About how far each variable may end from the minimum, as a share of its size. The default is 1e-8.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Stops, with success, once less than this is left to gain: a number in the units of f, or a
    /// [`GoodTo::Relative`] share of it.
    pub fn good_to(mut self, good_to: impl Into<GoodTo>) -> Self {
        self.settings.good_to = Some(good_to.into());
        self
    }

    /// Stops at a value this good: at once at width 1, and otherwise within four rounds.
    pub fn target(self, target: f64) -> Self {
        Self { target: Some(target), ..self }
    }

    /// A hard limit on evaluations, those of a resumed journal included. The default grows with
    /// the number of variables.
    pub fn max_evaluations(self, evaluations: u64) -> Self {
        Self { max_evaluations: Some(evaluations), ..self }
    }

    /// The budget grows by one for each evaluation that this picks, such as a point that the
    /// simulator turned down without simulating it.
    pub fn uncounted(self, is_uncounted: fn(&Evaluation) -> bool) -> Self {
        Self { is_uncounted: Some(is_uncounted), ..self }
    }

    /// A limit on the method's steps, those of a resumed journal included.
    pub fn max_steps(self, steps: u64) -> Self {
        Self { max_steps: Some(steps), ..self }
    }

    /// No evaluation begins once the solver is this old. Those running on threads are awaited.
    pub fn max_time(self, time: Duration) -> Self {
        Self { max_time: Some(time), ..self }
    }

    /// After a batch that ends this many failures in a row, the best point is evaluated again. If
    /// it fails too, as when a licence server is lost, the run stops. If not, the limit doubles.
    /// The default is 20 + 3 (variables + width).
    pub fn max_failures_in_a_row(self, failures: u64) -> Self {
        Self { max_failures_in_a_row: Some(failures), ..self }
    }
}

/// # Workers
impl Options {
    /// How many threads call the objective. The default is [`default_workers`].
    pub fn workers(self, workers: usize) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// How many evaluations the batches are shaped for. It defaults to the given workers, else to
    /// the journal's width, else to [`default_workers`]. At one width, any number of workers
    /// gives the same bits.
    pub fn width(self, width: usize) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Goes on without evaluations that take much longer than most. Their outcomes are still
    /// journalled and used when they come, and one that is far overdue is cancelled.
    ///
    /// Timing then shapes the search, so two runs differ. A journal still resumes where it ended.
    pub fn eager(self, eager: bool) -> Self {
        Self { eager, ..self }
    }

    /// For a front end: stands in for [`default_workers`]. Unlike [`workers`](Self::workers), it
    /// lets a resumed run keep its width.
    pub fn default_workers(self, workers: usize) -> Self {
        Self { default_workers: Some(workers), ..self }
    }

    /// The stack of each worker, in bytes. The default is [`Threads::STACK_SIZE`].
    pub fn stack_size(self, bytes: usize) -> Self {
        Self { stack_size: Some(bytes), ..self }
    }

    /// Keeps each worker on one core.
    pub fn pinned(self, pinned: bool) -> Self {
        Self { pinned, ..self }
    }

    /// The scheduler that these options describe.
    pub fn threads(&self) -> Threads {
        Threads::new(self.workers.or(self.default_workers).unwrap_or_else(default_workers))
            .stack_size(self.stack_size.unwrap_or(Threads::STACK_SIZE))
            .pinned(self.pinned)
            .acknowledged(self.journal.is_some())
    }
}

/// # What is remembered
impl Options {
    /// Writes each outcome to this file as it arrives, and resumes from the file if it exists.
    ///
    /// A resume evaluates the best journalled point once more, and refuses another objective.
    pub fn journal(self, path: impl Into<PathBuf>) -> Self {
        Self { journal: Some(path.into()), ..self }
    }

    /// Adds a `part` that decides the objective's values, such as a mesh, with its version or
    /// digest. A journal with another digest is refused, and the error names the part.
    pub fn fingerprint(mut self, part: impl Into<String>, digest: impl Into<String>) -> Self {
        self.fingerprint.insert(part.into(), digest.into());
        self
    }

    /// Resumes without evaluating the best journalled point again. The fingerprint still counts.
    pub fn trust_journal(self, trust_journal: bool) -> Self {
        Self { trust_journal, ..self }
    }

    /// Evaluates the journal's failed points again, before anything else.
    pub fn retry_failed(self, retry_failed: bool) -> Self {
        Self { retry_failed, ..self }
    }

    /// How many of the latest points are never paid for twice. The default is a million.
    pub fn cache_size(self, points: usize) -> Self {
        Self { cache_size: Some(points), ..self }
    }

    /// Keeps every evaluation in memory, for [`Report::history`](crate::Report::history).
    pub fn keep_history(self, keep_history: bool) -> Self {
        Self { keep_history, ..self }
    }

    /// Keeps tables and vectors of more than 64 numbers in the history too.
    pub fn keep_outputs(self, keep_outputs: bool) -> Self {
        Self { keep_outputs, ..self }
    }

    /// How many bytes of a fit's earlier residuals stay in memory. The default is 64 MiB. The rest
    /// wait in a temporary file, which is beside the journal if there is one.
    pub fn cache_bytes(self, bytes: usize) -> Self {
        Self { cache_bytes: Some(bytes), ..self }
    }

    pub(crate) fn store<K: Copy + Eq + Hash, V: Bulk>(&self) -> Store<K, V> {
        let journal = self.journal.as_ref().and_then(|path| std::path::absolute(path).ok());
        let folder = journal.and_then(|path| Some(path.parent()?.to_owned()));
        let capacity = self.cache_bytes.unwrap_or(ResidualStore::DEFAULT_CAPACITY);
        Store::new(capacity, folder.unwrap_or_else(std::env::temp_dir))
    }

    pub(crate) fn memo(&self) -> Memo {
        Memo::new(self.cache_size.unwrap_or(Memo::DEFAULT_CAPACITY))
    }
}

impl Options {
    /// Writes the options of single variables into them, and gives the rest as a run reads them.
    pub(crate) fn applied_to(&self, variables: &mut [Variable]) -> Result<Self, Error> {
        let mut options = self.clone();
        take(&mut options.variables).apply(variables)?;
        options.settings.method = take(&mut options.methods).chosen()?;
        options.goal = take(&mut options.ends).added_to(options.goal);
        options.complete_fit(variables.len())?;
        options.goal = take(&mut options.goal).over(&self.cases);
        let known = take(&mut options.known_arrays).evaluations(variables.len())?;
        Ok(options.known(known))
    }

    /// Checks what the method does not.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let counts = [
            ("workers", self.workers.map(|workers| workers as u64)),
            ("width", self.width.map(|width| width as u64)),
            ("starts", self.starts),
            ("samples", self.samples.map(|samples| samples as u64)),
            ("max_evaluations", self.max_evaluations),
            ("max_steps", self.max_steps),
            ("max_failures_in_a_row", self.max_failures_in_a_row),
        ];
        if let Some((name, _)) = counts.iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::input(format!("{name} must be at least 1, not 0")));
        }
        if let Some(workers) = self.workers.filter(|&workers| workers > Threads::MAX_WORKERS) {
            let most = Threads::MAX_WORKERS;
            return Err(Error::input(format!("workers must be at most {most}, not {workers}")));
        }
        if self.goal.is_fit() && self.goal.maximize {
            return Err(Error::input("a fit minimises its residuals, so it cannot be maximised"));
        }
        if !self.goal.is_fit() && self.goal.fitting != Fitting::default() {
            return Err(Error::input(
                "a loss, absolute errors, priors and noise groups are for a fit, which has residuals",
            ));
        }
        if let Some(level) = self.intervals.filter(|&level| !(level > 0.0 && level < 1.0)) {
            return Err(Error::input(format!(
                "the level of intervals must be between 0 and 1, such as 0.95, not {level:?}"
            )));
        }
        let cases = self.goal.cases().len();
        if let Some(budget) = self.max_evaluations.filter(|&budget| budget < cases as u64) {
            return Err(Error::input(format!(
                "max_evaluations counts simulations, and {budget} are too few for one point of {cases} cases"
            )));
        }
        if cases > 0 && !self.known.is_empty() {
            return Err(Error::input("known evaluations cannot be used with cases"));
        }
        if self.target.is_some_and(f64::is_nan) {
            return Err(Error::input("the target is NaN"));
        }
        Ok(())
    }
}

fn each<T: Copy>(name: &'static str, values: &[T]) -> Option<PerVariable<T>> {
    Some(PerVariable::Each(name, values.iter().copied().map(Some).collect()))
}
