//! Fits: the measurements of `curve_fit` on their way in, and the uncertainty on its way out.

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::{prelude::*, types::PyDict};
use zosah::{Cause, Failure, Goal, Options, Outputs, Report};

/// What a model's values are compared with. It is done here and not in the workers, so that the
/// journal holds the model's values, and a resume may bring other measurements.
#[derive(FromPyObject)]
pub struct Measurements {
    #[pyo3(from_py_with = vector)]
    values: Vec<f64>,
    #[pyo3(from_py_with = vector)]
    sigma: Vec<f64>,
    /// With correlated errors, `sigma` is the diagonal of their covariance's Cholesky factor, and
    /// this is the rest of it, row after row.
    #[pyo3(from_py_with = vector)]
    below_diagonal: Vec<f64>,
}

pub fn vector(array: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    Ok(array.extract::<PyReadonlyArray1<'_, f64>>()?.as_array().to_vec())
}

impl Measurements {
    pub fn set_in(self, options: Options, goal: Goal) -> Options {
        // With another number, no journalled point would have a value for a resume to check.
        let options =
            options.fingerprint("the number of measurements", self.values.len().to_string());
        options.goal(goal.residuals_from(move |outputs| self.residuals(outputs)))
    }

    /// Solves L r = model − measured by forward substitution.
    fn residuals(&self, outputs: &Outputs) -> Result<Vec<f64>, Failure> {
        let model = outputs.first().and_then(|(_, output)| output.numbers()).unwrap_or_default();
        let (found, wanted) = (model.len(), self.values.len());
        // As in SciPy, one measurement serves for any number of values.
        if found != wanted && wanted != 1 {
            let detail = format!("the model gave {found} values, and ydata has {wanted}");
            return Err(Failure::new(Cause::Unreadable, detail));
        }
        let (mut residuals, mut factors) = (Vec::new(), self.below_diagonal.iter());
        let measurements = self.values.iter().zip(&self.sigma).cycle();
        for (model, (measured, sigma)) in model.iter().zip(measurements) {
            let explained: f64 = residuals.iter().zip(&mut factors).map(|(r, l)| r * l).sum();
            residuals.push((model - measured - explained) / sigma);
        }
        Ok(residuals)
    }
}

/// Adds a fit's own fields. What is not known is NaN.
pub fn describe(fields: &Bound<'_, PyDict>, report: &Report, goal: &Goal) -> PyResult<()> {
    let (py, known) = (fields.py(), report.uncertainty.as_ref());
    let (n, m) = (report.x.len(), report.residuals.len());
    let numbers = |row: &[Option<f64>]| row.iter().map(|x| x.unwrap_or(f64::NAN)).collect();
    let square = |rows: &[Vec<Option<f64>>]| {
        PyArray2::from_vec2(py, &rows.iter().map(|row| numbers(row)).collect::<Vec<Vec<_>>>())
    };
    let errors = known.map_or_else(|| vec![f64::NAN; n], |known| numbers(&known.standard_errors));
    let groups = known.map(|known| known.undetermined.clone()).unwrap_or_default();
    let mut undetermined = groups.concat();
    undetermined.sort_unstable();
    let jacobian = known.map(|known| PyArray1::from_slice(py, &known.jacobian).reshape([m, n]));

    fields.set_item("residuals", PyArray1::from_slice(py, &report.residuals))?;
    fields.set_item("cost", report.f / 2.0)?;
    fields.set_item("standard_errors", PyArray1::from_vec(py, errors))?;
    fields.set_item("absolute_sigma", goal.fitting.absolute_errors)?;
    fields.set_item("covariance", known.map(|known| square(&known.covariance)).transpose()?)?;
    fields.set_item("correlations", known.map(|known| square(&known.correlations)).transpose()?)?;
    fields.set_item("degrees_of_freedom", known.map(|known| known.degrees_of_freedom))?;
    fields.set_item("undetermined", undetermined)?;
    fields.set_item("undetermined_groups", groups)?;
    fields.set_item("on_bound", known.map(|known| known.on_bound.clone()).unwrap_or_default())?;
    fields.set_item("jac", jacobian.transpose()?)
}
