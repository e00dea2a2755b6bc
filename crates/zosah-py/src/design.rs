//! Designs: limits on their way in, and how a point stands against them on its way out.

use numpy::PyArray1;
use pyo3::{prelude::*, types::PyDict};
use zosah::{Goal, LimitState, Outputs};

use crate::fit::vector;

/// The ends for each number of one output, or one pair for all.
#[derive(FromPyObject)]
pub struct Limit {
    output: String,
    #[pyo3(from_py_with = vector)]
    lower: Vec<f64>,
    #[pyo3(from_py_with = vector)]
    upper: Vec<f64>,
    is_each: bool,
}

impl Limit {
    pub fn added_to(self, goal: Goal) -> Goal {
        match (self.is_each, &self.lower[..], &self.upper[..]) {
            (false, &[lower], &[upper]) => goal.limit(self.output, lower, upper),
            (_, lower, upper) => goal.limit_each(self.output, lower, upper),
        }
    }
}

pub fn named<'a>(outputs: &'a Outputs, name: &str) -> Option<&'a [f64]> {
    outputs.iter().find(|(other, _)| other == name)?.1.numbers()
}

/// A fit's residuals or its model's values, or the terms that are reduced.
pub fn vector_of(outputs: &Outputs) -> Option<&[f64]> {
    named(outputs, "residuals")
}

/// All limited numbers in one row, if there are limits and `outputs` has their numbers.
pub fn limited(outputs: &Outputs, goal: &Goal) -> Option<Vec<f64>> {
    let parts = goal.limits().iter().map(|limit| named(outputs, &limit.output));
    Some(parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty())?.concat())
}

/// Adds what results and callbacks say of the best point.
pub fn describe(
    fields: &Bound<'_, PyDict>,
    outputs: &Outputs,
    violation: f64,
    goal: &Goal,
) -> PyResult<()> {
    let py = fields.py();
    // Unlike `violation`, SciPy's figure does not forgive an equality its tolerance.
    let miss = |state: &LimitState| (state.lower - state.value).max(state.value - state.upper);
    let maxcv = goal.limit_states(outputs).iter().map(miss).fold(violation, f64::max);
    fields.set_item("feasible", violation == 0.0)?;
    fields.set_item("maxcv", maxcv + 0.0)?;
    fields.set_item(
        "constraints",
        PyArray1::from_vec(py, limited(outputs, goal).unwrap_or_default()),
    )?;
    if goal.reduction().is_some() {
        fields
            .set_item("terms", PyArray1::from_slice(py, vector_of(outputs).unwrap_or_default()))?;
    }
    Ok(())
}

/// The fields of Python's `Limits`.
pub fn limits<'py>(py: Python<'py>, states: &[LimitState]) -> PyResult<Bound<'py, PyDict>> {
    let reals = |of: fn(&LimitState) -> f64| PyArray1::from_iter(py, states.iter().map(of));
    let switches = |of: fn(&LimitState) -> bool| PyArray1::from_iter(py, states.iter().map(of));
    let fields = PyDict::new(py);
    fields.set_item("name", states.iter().map(LimitState::label).collect::<Vec<_>>())?;
    fields.set_item("value", reals(|state| state.value))?;
    fields.set_item("lower", reals(|state| state.lower))?;
    fields.set_item("upper", reals(|state| state.upper))?;
    fields.set_item("tolerance", reals(|state| state.tolerance))?;
    fields.set_item("violation", reals(|state| state.violation))?;
    fields.set_item("multiplier", reals(|state| state.multiplier.unwrap_or(f64::NAN)))?;
    fields.set_item("active", switches(|state| state.is_active))?;
    fields.set_item("conflicting", switches(|state| state.is_conflicting))?;
    Ok(fields)
}
