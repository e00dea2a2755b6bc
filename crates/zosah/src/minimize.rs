//! One call from a closure to a report.

use std::ops::ControlFlow;

use zosah_exec::{from_cases, from_fn, on_rayon, with_state};

use crate::{Error, Options, Outcome, Progress, Report};

/// Minimises `objective` from `start`, on all cores, with the default [`Options`].
///
/// The objective returns `f64`, `Result<f64, E>` or an [`Outcome`]. NaN, an infinity and `Err` are
/// failed points, which the search goes around.
///
/// # Errors
///
/// If the start is empty or not finite, or the objective panics. After a panic,
/// [`Error::report`] has the best point so far.
///
/// # Examples
///
/// ```
/// let report = zosah::minimize(|x| x[0] - 4.0 * x[0].ln(), &[11.0])?;
/// assert!((report.x[0] - 4.0).abs() < 1e-3);
/// # Ok::<(), zosah::Error>(())
/// ```
pub fn minimize<O: Into<Outcome>>(
    objective: impl Fn(&[f64]) -> O + Sync,
    start: &[f64],
) -> Result<Report, Error> {
    Options::new().minimize(objective, start)
}

/// # Running
impl Options {
    /// Minimises `objective` from `start`. See [`minimize`](crate::minimize).
    ///
    /// # Errors
    ///
    /// If an input is wrong, the journal is refused or cannot be written, or the objective panics.
    pub fn minimize<O: Into<Outcome>>(
        &self,
        objective: impl Fn(&[f64]) -> O + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        self.minimize_observed(objective, start, unobserved)
    }

    /// Minimises, and shows `observer` the progress, as [`Solver::run`](crate::Solver::run) does.
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn minimize_observed<O: Into<Outcome>>(
        &self,
        objective: impl Fn(&[f64]) -> O + Sync,
        start: &[f64],
        observer: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Report, Error> {
        self.solver(start)?.run_on_threads(&from_fn(objective), observer)
    }

    /// Minimises over the [`cases`](Self::cases). The objective gets the variables that a case sees,
    /// and its index.
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn minimize_cases<O: Into<Outcome>>(
        &self,
        objective: impl Fn(&[f64], usize) -> O + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        self.solver(start)?.run_on_threads(&from_cases(objective), unobserved)
    }

    /// Minimises with one state for each worker, which `build` makes on that worker's thread from
    /// its index.
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn minimize_with_state<S, O: Into<Outcome>>(
        &self,
        build: impl Fn(usize) -> S + Sync,
        objective: impl Fn(&mut S, &[f64]) -> O + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        self.solver(start)?.run_on_threads(&with_state(build, objective), unobserved)
    }

    /// Minimises on the current rayon pool, whose size is then the number of workers.
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn minimize_on_rayon<O: Into<Outcome>>(
        &self,
        objective: impl Fn(&[f64]) -> O + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        on_rayon(&from_fn(objective), |pool| {
            self.clone().default_workers(pool.workers()).solver(start)?.run(pool, unobserved)
        })?
    }
}

fn unobserved(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}
