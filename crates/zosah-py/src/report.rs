//! Reports as dictionaries, with the names that SciPy's results use.

use std::collections::BTreeMap;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::{prelude::*, types::PyDict};
use zosah::{Evaluation, Goal, Minimum, Outcome, Point, Progress, Report};

use crate::{design, field, fit};

macro_rules! dict {
    ($py:expr, $($key:ident: $value:expr),* $(,)?) => {{
        let dict = PyDict::new($py);
        $(dict.set_item(stringify!($key), $value)?;)*
        dict
    }};
}
pub(crate) use dict;

pub fn report<'py>(py: Python<'py>, report: Report, goal: &Goal) -> PyResult<Bound<'py, PyDict>> {
    let history = history(py, &report, goal)?;
    let fields = dict!(py,
        message: &report.message,
        success: report.success(),
        stop: report.stop.name(),
        fun: report.f,
        fun_error: report.f_error,
        x: PyArray1::from_slice(py, &report.x),
        nit: report.steps,
        nfev: report.evaluations,
        points: report.points,
        failures: report.failures,
        rounds: report.rounds,
        width: report.width,
        resumed: report.resumed,
        cache_hits: report.cache_hits,
        late: report.late,
        abandoned: report.abandoned,
        waited: report.waited.as_secs_f64(),
        steals: report.steals,
        utilisation: report.utilisation,
        elapsed: report.elapsed.as_secs_f64(),
        stop_value: report.stop_value,
        stop_threshold: report.stop_threshold,
        gain_left: report.gain_left,
        margin_cost: report.margin_cost,
        idle_variables: &report.idle_variables,
        minima: minima(py, &report)?,
        starts: report.starts,
        may_have_missed: report.may_have_missed,
        notes: &report.notes,
        history: history,
        limits: (!goal.limits().is_empty()).then(|| design::limits(py, &report.limits)).transpose()?,
        cases: (!goal.cases().is_empty()).then(|| design::by_case(py, &report.outputs, goal.cases())).transpose()?,
    );
    design::describe(&fields, &report.outputs, report.violation, goal)?;
    if goal.is_fit() {
        fit::describe(&fields, &report, goal)?;
        field::describe(&fields, &report)?;
    }
    Ok(fields)
}

pub fn progress<'py>(
    py: Python<'py>,
    progress: &Progress,
    goal: &Goal,
) -> PyResult<Bound<'py, PyDict>> {
    let fields = dict!(py,
        fun: progress.f,
        x: PyArray1::from_vec(py, progress.x.to_vec()),
        nit: progress.steps,
        nfev: progress.evaluations,
        points: progress.points,
        failures: progress.failures,
        rounds: progress.rounds,
        elapsed: progress.elapsed.as_secs_f64(),
    );
    let outputs = progress.outputs.to_vec();
    design::describe(&fields, &outputs, progress.violation, goal)?;
    if goal.is_fit() {
        let residuals =
            goal.judge_at(&progress.x.to_vec(), &outputs).ok().and_then(|score| score.residuals);
        fields.set_item("residuals", PyArray1::from_slice(py, &residuals.unwrap_or_default()))?;
        fields.set_item("cost", progress.f / 2.0)?;
    }
    Ok(fields)
}

fn minima<'py>(py: Python<'py>, report: &Report) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let fields = |minimum: &Minimum| {
        Ok(dict!(py,
            x: PyArray1::from_slice(py, &minimum.x),
            fun: minimum.f,
            count: minimum.count,
            checked: minimum.is_checked,
            maxcv: minimum.violation,
        ))
    };
    report.minima.iter().map(fields).collect()
}

/// One point after another.
pub fn coordinates<'py, 'a>(
    py: Python<'py>,
    points: impl Iterator<Item = &'a Point> + Clone,
) -> Bound<'py, PyArray1<f64>> {
    let mut coordinates = Vec::with_capacity(points.clone().map(Point::dimension).sum());
    points.for_each(|point| coordinates.append(&mut point.to_vec()));
    PyArray1::from_vec(py, coordinates)
}

fn history<'py>(py: Python<'py>, report: &Report, goal: &Goal) -> PyResult<Bound<'py, PyDict>> {
    let (history, dimension) = (&report.history, report.x.len());
    let vector = |entry: &Evaluation| design::vector_of(&entry.outputs, goal);
    let limited = |entry: &Evaluation| design::limited(&entry.outputs, goal);
    let predicted = |entry: &Evaluation| design::predicted(&entry.outputs, goal);
    let counts = |of: fn(&Evaluation) -> i64| PyArray1::from_iter(py, history.iter().map(of));
    let reals = |of: fn(&Evaluation) -> f64| PyArray1::from_iter(py, history.iter().map(of));
    let errors = history.iter().enumerate().filter_map(|(row, entry)| match &entry.outcome {
        Outcome::Failed(failure) => Some((row, failure.detail.as_str())),
        Outcome::Value(_) | Outcome::Outputs(_) => None,
    });
    Ok(dict!(py,
        x: coordinates(py, history.iter().map(|entry| &entry.point)).reshape([history.len(), dimension])?,
        fun: reals(|entry| entry.outcome.value().unwrap_or(f64::NAN)),
        outputs: rows(py, history, vector)?,
        constraints: rows(py, history, limited)?,
        predictions: rows(py, history, predicted)?,
        violation: PyArray1::from_slice(py, &report.history_violations),
        step: counts(|entry| entry.step as i64),
        round: counts(|entry| entry.round as i64),
        worker: counts(|entry| entry.worker.map_or(-1, |worker| worker as i64)),
        started: reals(|entry| entry.started),
        duration: reals(|entry| entry.duration.as_secs_f64()),
        errors: errors.collect::<BTreeMap<_, _>>(),
    ))
}

/// A vector of each evaluation, one a row, if they were kept. A row is NaN if it has none.
fn rows<'py>(
    py: Python<'py>,
    history: &[Evaluation],
    vector: impl Fn(&Evaluation) -> Option<Vec<f64>>,
) -> PyResult<Option<Bound<'py, PyArray2<f64>>>> {
    let mut valued = history.iter().filter(|entry| entry.outcome.value().is_some());
    let Some(length) = valued.find_map(&vector).map(|row| row.len()) else { return Ok(None) };
    let row = |entry| vector(entry).filter(|row| row.len() == length);
    let numbers =
        history.iter().flat_map(|entry| row(entry).unwrap_or_else(|| vec![f64::NAN; length]));
    PyArray1::from_iter(py, numbers).reshape([history.len(), length]).map(Some)
}
