//! Designs: limits on their way in, and how a point stands against them on its way out.

use numpy::PyArray1;
use pyo3::{prelude::*, types::PyDict};
use zosah::{Case, Goal, LimitState, Output, Outputs};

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

/// The numbers of the outputs whose names are `wanted`, case after case, if there are any.
fn gathered(outputs: &Outputs, goal: &Goal, wanted: impl Fn(&str) -> bool) -> Option<Vec<f64>> {
    let parts = match goal.cases() {
        [] => vec![outputs.clone()],
        cases => Case::split(cases, outputs),
    };
    let found = parts.iter().flatten().filter(|(name, _)| wanted(name));
    let rows: Vec<_> = found.filter_map(|(_, output)| output.numbers()).collect();
    (!rows.is_empty()).then(|| rows.concat())
}

/// A fit's residuals or its model's values, the terms that are reduced, or the cases' values.
pub fn vector_of(outputs: &Outputs, goal: &Goal) -> Option<Vec<f64>> {
    gathered(outputs, goal, |name| name == "residuals" || name == "f" && !goal.cases().is_empty())
}

pub fn predicted(outputs: &Outputs, goal: &Goal) -> Option<Vec<f64>> {
    gathered(outputs, goal, |name| name == "predictions")
}

/// All limited numbers in one row, if there are limits and `outputs` has their numbers.
pub fn limited(outputs: &Outputs, goal: &Goal) -> Option<Vec<f64>> {
    let values: Vec<_> = goal.limit_states(outputs).iter().map(|state| state.value).collect();
    (!values.is_empty()).then_some(values)
}

/// What each case gave for the objective, by its name.
pub fn by_case<'py>(
    py: Python<'py>,
    outputs: &Outputs,
    cases: &[Case],
) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    for (case, own) in cases.iter().zip(Case::split(cases, outputs)) {
        match own.first().map(|(_, output)| output) {
            Some(Output::Number(value)) => fields.set_item(&case.name, value)?,
            Some(other) => {
                let numbers = PyArray1::from_slice(py, other.numbers().unwrap_or_default());
                fields.set_item(&case.name, numbers)?;
            }
            None => {}
        }
    }
    Ok(fields)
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
        fields.set_item(
            "terms",
            PyArray1::from_vec(py, vector_of(outputs, goal).unwrap_or_default()),
        )?;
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
    fields.set_item("margin", reals(|state| state.margin))?;
    fields.set_item("violation", reals(|state| state.violation))?;
    fields.set_item("multiplier", reals(|state| state.multiplier.unwrap_or(f64::NAN)))?;
    fields.set_item("active", switches(|state| state.is_active))?;
    fields.set_item("conflicting", switches(|state| state.is_conflicting))?;
    Ok(fields)
}
