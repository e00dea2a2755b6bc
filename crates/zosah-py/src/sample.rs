//! Samples: how they are asked for, and their tables.

use std::collections::BTreeMap;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::{prelude::*, types::PyDict};
use zosah::{Error, Goal, Options, Outputs, Sample, Solver, Variable};

use crate::report::dict;

#[derive(FromPyObject)]
pub struct Plan {
    points: usize,
    is_drawn: bool,
}

impl Plan {
    /// `fun` may return a number or a vector. The value of a vector is that which a fit would give it.
    pub fn goal(&self) -> Goal {
        Goal::default().objective_from(|outputs: &Outputs| {
            Ok(match outputs.first().map(|(name, output)| (&**name, output.numbers())) {
                Some(("f", Some(&[value]))) => value,
                Some((_, Some(numbers))) => {
                    numbers.iter().map(|x| x * x).sum::<f64>().min(f64::MAX)
                }
                _ => f64::NAN,
            })
        })
    }

    pub fn solver(&self, options: &Options, around: &[f64]) -> Result<Solver, Error> {
        match self.is_drawn {
            true => {
                options.scatterer(around.iter().copied().map(Variable::new).collect(), self.points)
            }
            false => options.sampler(vec![Variable::new(f64::NAN); around.len()], self.points),
        }
    }
}

/// The points of a sample, and what `fun` returned at them.
#[pyclass(frozen, module = "zosah._native")]
pub struct Table {
    sample: Sample,
    /// Why each row failed, if it did.
    errors: BTreeMap<usize, String>,
}

impl Table {
    pub fn new(solver: &Solver) -> Self {
        let mut sample = solver.sample();
        // The sum over a vector or over cases is not among those.
        if sample
            .names
            .get(1)
            .is_some_and(|name| name.starts_with("f[") || name.starts_with("residuals"))
        {
            sample.retain_outputs(|name| name != "f");
        }
        let rows = solver.report().swept.into_iter().flatten().enumerate();
        let errors =
            rows.filter_map(|(row, done)| Some((row, done.outcome.failure()?.detail.clone())));
        Self { sample, errors: errors.collect() }
    }
}

#[pymethods]
impl Table {
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (Sample { names, x, outputs, passes, .. }, yields) =
            (&self.sample, self.sample.yields());
        Ok(dict!(py,
            names: names,
            errors: &self.errors,
            x: PyArray1::from_vec(py, x.concat()),
            outputs: matrix(py, outputs, names.len())?,
            passes: PyArray1::from_slice(py, passes),
            passed: yields.passed.share,
            passed_interval: <(f64, f64)>::from(yields.passed.interval),
            passed_each: PyArray1::from_iter(py, yields.limits.iter().map(|(_, one)| one.share)),
        ))
    }

    fn effects<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let effects = py.detach(|| self.sample.effects());
        let n = effects.logarithmic.len();
        let row = |row: &[f64]| if row.is_empty() { vec![f64::NAN; n] } else { row.to_vec() };
        let each = effects.outputs.iter();
        let (indices, directions): (Vec<_>, Vec<_>) = each
            .clone()
            .map(|one| (row(one.indices.as_deref().unwrap_or_default()), row(&one.directions)))
            .unzip();
        let trends = effects.failures.iter();
        let trends =
            trends.map(|t| (t.variable, t.is_above, t.threshold, t.share, t.share_elsewhere));
        Ok(dict!(py,
            effects: matrix(py, &indices, n)?,
            directions: matrix(py, &directions, n)?,
            explained: PyArray1::from_iter(py, each.map(|one| one.explained)),
            logarithmic: PyArray1::from_slice(py, &effects.logarithmic),
            trends: trends.collect::<Vec<_>>(),
        ))
    }
}

fn matrix<'py>(
    py: Python<'py>,
    rows: &[Vec<f64>],
    width: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    PyArray1::from_vec(py, rows.concat()).reshape([rows.len(), width])
}
