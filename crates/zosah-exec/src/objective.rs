//! What a worker calls.

use zosah_core::{EvalId, Outcome};

use crate::{Abort, Halt, batch::Batch};

/// A function to evaluate, shared by all workers. [`from_fn`] and [`with_state`] make one from
/// closures; implement it to abort a run, or to be stopped in the middle of an evaluation.
pub trait Objective: Sync {
    /// What each worker keeps for itself.
    type State;

    /// Builds the state of one worker, before any task runs.
    ///
    /// # Errors
    ///
    /// An error ends the run before it begins.
    fn state(&self, worker: usize) -> Result<Self::State, Abort>;

    /// Evaluates one point.
    ///
    /// # Errors
    ///
    /// A [`Halt`] if there is no outcome. A point without a value is `Ok`, with a failed outcome.
    fn evaluate(&self, state: &mut Self::State, call: &Call<'_>) -> Result<Outcome, Halt>;

    /// Ends the running evaluations early, if it can, as by killing their processes.
    ///
    /// It is called from any thread, just after their [`Call::is_cancelled`] has turned true.
    fn interrupt(&self) {}

    /// The same for the one evaluation with this id, while the others go on.
    fn interrupt_one(&self, _id: EvalId) {}
}

/// One call of an [`Objective`].
#[derive(Debug)]
pub struct Call<'a> {
    /// All coordinates of the point, or those that its case sees.
    pub x: &'a [f64],
    /// The task's id.
    pub id: EvalId,
    /// The worker's index, counted from zero.
    pub worker: usize,
    /// The index of the case to simulate, if the problem has cases.
    pub case: Option<usize>,
    pub(crate) batch: &'a Batch,
}

impl Call<'_> {
    /// Whether the outcome is no longer awaited. A long evaluation may then return
    /// [`Halt::Cancelled`].
    pub fn is_cancelled(&self) -> bool {
        self.batch.is_cancelled(self.id)
    }
}

/// An objective from a closure that returns `f64`, `Result<f64, E>` or an [`Outcome`].
pub fn from_fn<O: Into<Outcome>>(
    function: impl Fn(&[f64]) -> O + Sync,
) -> impl Objective<State = ()> {
    with_state(|_| (), move |(), x| function(x))
}

/// An objective from a closure that takes a case's variables and its index, which is 0 without cases.
pub fn from_cases<O: Into<Outcome>>(
    function: impl Fn(&[f64], usize) -> O + Sync,
) -> impl Objective<State = ()> {
    let function = move |(): &mut (), call: &Call| function(call.x, call.case.unwrap_or(0));
    Closures { build: |_| (), function }
}

/// An objective with one state for each worker, which `build` makes from the worker's index.
pub fn with_state<S, O: Into<Outcome>>(
    build: impl Fn(usize) -> S + Sync,
    function: impl Fn(&mut S, &[f64]) -> O + Sync,
) -> impl Objective<State = S> {
    Closures { build, function: move |state: &mut S, call: &Call| function(state, call.x) }
}

struct Closures<B, F> {
    build: B,
    function: F,
}

impl<S, O, B, F> Objective for Closures<B, F>
where
    O: Into<Outcome>,
    B: Fn(usize) -> S + Sync,
    F: Fn(&mut S, &Call) -> O + Sync,
{
    type State = S;

    fn state(&self, worker: usize) -> Result<S, Abort> {
        Ok((self.build)(worker))
    }

    fn evaluate(&self, state: &mut S, call: &Call<'_>) -> Result<Outcome, Halt> {
        Ok((self.function)(state, call).into())
    }
}
