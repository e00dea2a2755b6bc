//! Minimise an expensive function that has no gradient, on all cores, with nothing to tune.
//!
//! ```
//! let simulate = |x: &[f64]| (x[0] - 3.0).powi(2) + (x[1] + x[0]).powi(2);
//! let report = zosah::minimize(simulate, &[0.0, 0.0])?;
//! assert!(report.success() && (report.x[1] + 3.0).abs() < 1e-3);
//! # Ok::<(), zosah::Error>(())
//! ```
//!
//! - [`least_squares`] fits a model to measurements, and says how well each variable is known.
//! - [`Options`] adds bounds, limits, and a journal from which a killed run resumes.
//! - [`Solver`] hands out points and takes back outcomes, for programs that own their loop. It
//!   also runs on any [`Evaluator`].
//! - [`Report`] has the best point, why the run stopped, and what it cost.
//! - [`Sample`] says which variables drive each output, and how many parts will pass as built.
//! - [`exec`] is the scheduler alone, and [`journal`] reads what a run has written.
//!
//! A run is traced in spans named `run`, `step`, `plan`, `batch` and `evaluation`. The feature
//! `trace` adds a writer of them for Perfetto.

mod allocator;
mod engine;
mod error;
mod least_squares;
mod minimize;
mod options;
mod problem;
mod report;
mod sampling;
mod solver;
#[cfg(feature = "trace")]
mod trace;

pub use allocator::Allocator;
pub use error::{Error, ErrorKind};
pub use least_squares::{Residuals, least_squares};
pub use minimize::minimize;
pub use options::{OptionError, Options, Value};
pub use report::{Overdue, Progress, Report, Stop, StopReason};
pub use sampling::{Effects, FailureTrend, MAX_SAMPLE, Sample, Share, Yield};
pub use solver::Solver;
#[cfg(feature = "trace")]
pub use trace::{Trace, TraceLayer};
pub use zosah_cache::{Evaluation, Simulation};
pub use zosah_core::{
    Adaptive, Case, Cause, Classic, Discrete, Draw, Effect, End, EndKind, Estimate, EvalId,
    Expander, Failure, Field, Fitting, Goal, GoodTo, Intervals, InvalidInput, Iteration, Kernel,
    LEAST_EXPLAINED, Likelihood, Limit, LimitScales, LimitState, LocalEffect, Loss, LossKind,
    MAX_CASES, MAX_CATALOGUE, MAX_COVARIANCE, MAX_DESIGN_VARIABLES, MAX_DRAWN_NUMBERS, MAX_DRAWS,
    MAX_EFFECT_OUTPUTS, MAX_EFFECT_VARIABLES, MAX_ENDS, MAX_ENSEMBLE, MAX_FIT_VARIABLES,
    MAX_LIMITS, MAX_RESIDUALS, MAX_VARIABLES, MAX_WIDTH, Method, Minimum, NoiseGroup, Outcome,
    Output, Outputs, Planes, Point, Posterior, Prior, Reason, Reduce, Rounding, Scaling, Scatter,
    Score, Solution, Uncertainty, Variable, Verdict, scaling,
};
pub use zosah_exec::{self as exec, Evaluator, Task, default_workers};

/// Reading the journal of a finished, killed or live run.
pub mod journal {
    pub use zosah_cache::{
        Abandon, Close, Evaluation, Given, Header, JournalError, JournalFault, Launch, Numbers,
        Output, Outputs, Purpose, Reader, Record, Run, Simulation, Tolerate,
    };

    pub use crate::engine::{Best, Incumbent, Recast};
}

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
