//! Fields on their way in, and the draws of a posterior on their way out.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::{prelude::*, types::PyDict};
use zosah::{Draw, InvalidInput, Posterior, Report};

use crate::{errors::exception, fit::vector, report::coordinates};

/// The correlation among some variables. Each matrix comes row after row.
#[pyclass(frozen, module = "zosah._native")]
pub struct Field(pub zosah::Field);

impl Field {
    /// A large one takes seconds, in which Python's other threads go on.
    fn made(
        py: Python<'_>,
        make: impl FnOnce() -> Result<zosah::Field, InvalidInput> + Send,
    ) -> PyResult<Self> {
        py.detach(make).map(Self).map_err(|error| exception(error.into()))
    }
}

#[pymethods]
impl Field {
    #[staticmethod]
    fn kernel(
        py: Python<'_>,
        variables: Vec<usize>,
        #[pyo3(from_py_with = vector)] coordinates: Vec<f64>,
        #[pyo3(from_py_with = vector)] lengths: Vec<f64>,
        kernel: &str,
    ) -> PyResult<Self> {
        Self::made(py, || zosah::Field::kernel(variables, &coordinates, &lengths, kernel.parse()?))
    }

    #[staticmethod]
    fn covariance(
        py: Python<'_>,
        variables: Vec<usize>,
        #[pyo3(from_py_with = vector)] matrix: Vec<f64>,
    ) -> PyResult<Self> {
        Self::made(py, || zosah::Field::covariance(variables, &matrix))
    }

    #[staticmethod]
    fn ensemble(
        py: Python<'_>,
        variables: Vec<usize>,
        #[pyo3(from_py_with = vector)] draws: Vec<f64>,
    ) -> PyResult<Self> {
        Self::made(py, || zosah::Field::ensemble(variables, &draws))
    }

    fn sigmas<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.sigmas())
    }
}

/// Adds what was drawn, if anything. A draw that was not run has NaN for what a run would give.
pub fn describe(fields: &Bound<'_, PyDict>, report: &Report) -> PyResult<()> {
    let Some(Posterior { draws, prior, is_sound, .. }) = &report.posterior else { return Ok(()) };
    let (py, p) = (fields.py(), report.predictions.len());
    let predictions = |draws: &[Draw]| {
        PyArray1::from_vec(py, Posterior::prediction_rows(draws, p)).reshape([draws.len(), p])
    };
    let quantiles = |draws: &[Draw]| -> PyResult<Bound<'_, PyArray2<f64>>> {
        let mut found = Posterior::quantiles(draws);
        found.resize(p, [f64::NAN; 3]);
        PyArray1::from_slice(py, found.as_flattened()).reshape([p, 3])
    };
    let x = coordinates(py, draws.iter().map(|draw| &draw.x));
    let misfits = draws.iter().map(|draw| draw.misfit.unwrap_or(f64::NAN));
    fields.set_item("samples", x.reshape([draws.len(), report.x.len()])?)?;
    fields.set_item("samples_sound", is_sound)?;
    fields.set_item("sample_misfits", PyArray1::from_iter(py, misfits))?;
    fields.set_item("sample_predictions", predictions(draws)?)?;
    fields.set_item("prediction_quantiles", quantiles(draws)?)?;
    fields.set_item("prior_predictions", predictions(prior)?)?;
    fields.set_item("prior_quantiles", quantiles(prior)?)
}
