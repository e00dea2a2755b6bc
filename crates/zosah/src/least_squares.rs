//! One call from a closure that gives residuals to a report.

use std::fmt;

use crate::{Error, Options, Outcome, Report};

/// Minimises the sum of the squares of `residuals` from `start`, on all cores, and says in
/// [`Report::uncertainty`] how well each variable is known.
///
/// A point fails if it gives `Err`, a residual that is not finite, or another number of residuals
/// than the start.
///
/// # Errors
///
/// As [`minimize`](crate::minimize).
///
/// # Examples
///
/// ```
/// let measured = [1.1, 2.9, 5.2, 6.8, 9.0];
/// let line = |p: &[f64]| [0, 1, 2, 3, 4].map(|i| p[0] + p[1] * i as f64 - measured[i]);
/// let report = zosah::least_squares(line, &[0.0, 0.0])?;
/// let error = report.uncertainty.unwrap().standard_errors[1].unwrap();
/// assert_eq!(format!("{:.3} ± {error:.3}", report.x[1]), "1.970 ± 0.055");
/// # Ok::<(), zosah::Error>(())
/// ```
pub fn least_squares<R: Residuals>(
    residuals: impl Fn(&[f64]) -> R + Sync,
    start: &[f64],
) -> Result<Report, Error> {
    Options::new().least_squares(residuals, start)
}

/// # Fitting
impl Options {
    /// Fits from `start`. See [`least_squares`](crate::least_squares).
    ///
    /// Every other way to run fits too, after [`residuals(true)`](Self::residuals).
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn least_squares<R: Residuals>(
        &self,
        residuals: impl Fn(&[f64]) -> R + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        self.clone().residuals(true).minimize(|x| residuals(x).into_outcome(), start)
    }

    /// Fits all [`cases`](Self::cases) at once. The closure gets the variables that a case sees, and
    /// its index.
    ///
    /// # Errors
    ///
    /// As [`minimize`](Self::minimize).
    pub fn least_squares_cases<R: Residuals>(
        &self,
        residuals: impl Fn(&[f64], usize) -> R + Sync,
        start: &[f64],
    ) -> Result<Report, Error> {
        self.clone()
            .residuals(true)
            .minimize_cases(|x, case| residuals(x, case).into_outcome(), start)
    }
}

/// What the closure of a fit may return: a vector, an array, an [`Outcome`], or a `Result` of one.
/// With [`limits`](Options::limits), it is a pair of the residuals and the limited numbers.
/// Any [`predictions`](Options::predictions) come last.
pub trait Residuals {
    /// The same as an outcome.
    fn into_outcome(self) -> Outcome;
}

impl Residuals for Outcome {
    fn into_outcome(self) -> Outcome {
        self
    }
}

impl Residuals for Vec<f64> {
    fn into_outcome(self) -> Outcome {
        self.into()
    }
}

impl Residuals for (Vec<f64>, Vec<f64>) {
    fn into_outcome(self) -> Outcome {
        self.into()
    }
}

impl Residuals for (Vec<f64>, Vec<f64>, Vec<f64>) {
    fn into_outcome(self) -> Outcome {
        self.into()
    }
}

impl<const M: usize> Residuals for [f64; M] {
    fn into_outcome(self) -> Outcome {
        self.to_vec().into()
    }
}

impl<R: Residuals, E: fmt::Display> Residuals for Result<R, E> {
    fn into_outcome(self) -> Outcome {
        Outcome::of(self.map(R::into_outcome))
    }
}
