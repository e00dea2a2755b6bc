//! The Python package's `Worker`s, as an objective of the scheduler.

use numpy::PyArray1;
use pyo3::prelude::*;
use zosah::{
    Cause, Outcome,
    exec::{Abort, Call, Halt, Objective},
};

use crate::{errors::Raised, fit::vector};

pub struct Workers<'a> {
    /// Makes one `Worker`.
    pub open: Py<PyAny>,
    /// A `threading.Event` that tells the workers to give up their calls.
    pub cancelled: Py<PyAny>,
    pub raised: &'a Raised,
}

/// A `Worker`, which is closed when dropped.
pub struct Worker(Py<PyAny>);

#[derive(FromPyObject)]
pub enum Answer {
    // First, because an array of one element would pass for a number.
    Vector(#[pyo3(from_py_with = vector)] Vec<f64>),
    Value(f64),
    Failure { crashed: bool, detail: String },
    Outputs { named: Vec<(String, Numbers)> },
}

#[derive(FromPyObject)]
pub enum Numbers {
    Vector(#[pyo3(from_py_with = vector)] Vec<f64>),
    One(f64),
}

impl From<Answer> for Outcome {
    fn from(answer: Answer) -> Self {
        match answer {
            Answer::Vector(numbers) => numbers.into(),
            Answer::Value(value) => value.into(),
            Answer::Outputs { named } => {
                Self::outputs(named.into_iter().map(|(name, numbers)| match numbers {
                    Numbers::Vector(numbers) => (name, numbers.into()),
                    Numbers::One(number) => (name, number.into()),
                }))
            }
            Answer::Failure { crashed, detail } => {
                Self::failed(if crashed { Cause::Crash } else { Cause::Error }, detail)
            }
        }
    }
}

impl Workers<'_> {
    pub fn call(&self, worker: &Worker, x: &[f64]) -> Result<Outcome, Halt> {
        Python::attach(|py| {
            let arguments = (PyArray1::from_slice(py, x), &self.cancelled);
            let answer = worker.0.bind(py).call_method1("evaluate", arguments);
            match answer.and_then(|answer| answer.extract::<Option<Answer>>()) {
                Ok(Some(answer)) => Ok(answer.into()),
                Ok(None) => Err(Halt::Cancelled),
                Err(error) => Err(self.raised.halt(py, error)),
            }
        })
    }
}

impl Objective for Workers<'_> {
    type State = Worker;

    fn state(&self, _worker: usize) -> Result<Worker, Abort> {
        Python::attach(|py| self.open.call0(py).map(Worker).map_err(|e| self.raised.abort(e)))
    }

    fn evaluate(&self, worker: &mut Worker, call: &Call<'_>) -> Result<Outcome, Halt> {
        self.call(worker, call.x)
    }

    fn interrupt(&self) {
        if let Err(error) = Python::attach(|py| self.cancelled.call_method0(py, "set").map(drop)) {
            self.raised.keep(error);
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        Python::attach(|py| {
            if let Err(error) = self.0.call_method0(py, "close") {
                error.write_unraisable(py, Some(self.0.bind(py)));
            }
        });
    }
}
