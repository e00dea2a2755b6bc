//! Fits: the measurements of `curve_fit` on their way in, and the uncertainty on its way out.

use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::{prelude::*, types::PyDict};
use zosah::{Cause, End, EndKind, Failure, Goal, Intervals, Options, Outputs, Report};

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
    // A fit with very many variables has only its errors.
    let whole = known.filter(|known| !known.covariance.is_empty());
    let jacobian = whole.map(|known| PyArray1::from_slice(py, &known.jacobian).reshape([m, n]));

    fields.set_item("residuals", PyArray1::from_slice(py, &report.residuals))?;
    fields.set_item("cost", report.f / 2.0)?;
    fields.set_item("standard_errors", PyArray1::from_vec(py, errors))?;
    fields.set_item("absolute_sigma", goal.fitting.absolute_errors)?;
    fields.set_item("covariance", whole.map(|known| square(&known.covariance)).transpose()?)?;
    fields.set_item("correlations", whole.map(|known| square(&known.correlations)).transpose()?)?;
    fields.set_item("degrees_of_freedom", known.map(|known| known.degrees_of_freedom))?;
    fields.set_item("undetermined", undetermined)?;
    fields.set_item("undetermined_groups", groups)?;
    fields.set_item("on_bound", known.map(|known| known.on_bound.clone()).unwrap_or_default())?;
    fields.set_item("modes", known.and_then(|known| known.modes))?;
    fields.set_item("jac", jacobian.transpose()?)?;

    let mut errors = known.map_or_else(Vec::new, |known| numbers(&known.prediction_errors));
    errors.resize(report.predictions.len(), f64::NAN);
    fields.set_item("predictions", PyArray1::from_slice(py, &report.predictions))?;
    fields.set_item("prediction_errors", PyArray1::from_vec(py, errors))?;
    describe_intervals(fields, known.and_then(|known| known.intervals.as_ref()))?;

    let likelihood = report.likelihood.as_ref();
    fields.set_item("noise_levels", likelihood.map_or(&[][..], |l| &l.noise_levels))?;
    fields.set_item("misfit", likelihood.map_or(report.f, |l| l.misfit))?;
    fields.set_item("negative_log_likelihood", likelihood.map(|l| l.negative_log_likelihood))?;
    fields.set_item("rough", known.is_some_and(|known| known.is_rough))?;
    fields.set_item("nonlinear", known.is_some_and(|known| known.is_nonlinear))?;
    fields.set_item("autocorrelation", known.and_then(|known| known.autocorrelation))?;
    fields.set_item("logarithmic", known.map_or(&[][..], |known| &known.logarithmic))
}

fn describe_intervals(fields: &Bound<'_, PyDict>, found: Option<&Intervals>) -> PyResult<()> {
    let py = fields.py();
    let values = |ends: &[[End; 2]]| pairs(py, ends, |end| end.value);
    let flags = |found: &Intervals| {
        let ends = [&found.parameters[..], &found.predictions].concat();
        pairs(py, &ends, |end| end.kind == EndKind::Unsure)
    };
    fields.set_item("intervals", found.map(|found| values(&found.parameters)).transpose()?)?;
    let predictions = found.map(|found| values(&found.predictions));
    fields.set_item("prediction_intervals", predictions.transpose()?)?;
    fields.set_item("unsure_ends", found.map(flags).transpose()?)
}

fn pairs<'py, T: Element>(
    py: Python<'py>,
    ends: &[[End; 2]],
    of: impl Fn(&End) -> T,
) -> PyResult<Bound<'py, PyArray2<T>>> {
    PyArray1::from_iter(py, ends.as_flattened().iter().map(of)).reshape([ends.len(), 2])
}
