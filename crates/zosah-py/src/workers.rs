//! The Python package's `Worker`s, as an objective of the scheduler.

use std::collections::HashMap;

use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::prelude::*;
use zosah::{
    Cause, EvalId, Outcome,
    exec::{Abort, Call, Halt, Objective},
};

use crate::{errors::Raised, fit::vector};

pub struct Workers<'a> {
    /// Makes one `Worker`.
    pub open: Py<PyAny>,
    /// Makes a `threading.Event`, which tells a worker to give up its call.
    pub event: Py<PyAny>,
    /// The event of each call that is running.
    pub running: Mutex<HashMap<EvalId, Py<PyAny>>>,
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
    pub fn call(
        &self,
        worker: &Worker,
        x: &[f64],
        case: Option<usize>,
        cancelled: &Py<PyAny>,
    ) -> Result<Outcome, Halt> {
        Python::attach(|py| {
            let (worker, x) = (worker.0.bind(py), PyArray1::from_slice(py, x));
            let answer = match case {
                Some(case) => worker.call_method1("evaluate", ((x, case), cancelled)),
                None => worker.call_method1("evaluate", (x, cancelled)),
            };
            match answer.and_then(|answer| answer.extract::<Option<Answer>>()) {
                Ok(Some(answer)) => Ok(answer.into()),
                Ok(None) => Err(Halt::Cancelled),
                Err(error) => Err(self.raised.halt(py, error)),
            }
        })
    }

    pub fn new_event(&self) -> Result<Py<PyAny>, Abort> {
        Python::attach(|py| self.event.call0(py).map_err(|error| self.raised.abort(error)))
    }

    fn cancel(&self, chosen: impl Fn(EvalId) -> bool) {
        Python::attach(|py| {
            // The lock is not held while Python runs, which may pass the GIL to a thread that wants it.
            let events: Vec<_> = (self.running.lock().iter())
                .filter(|&(&id, _)| chosen(id))
                .map(|(_, event)| event.clone_ref(py))
                .collect();
            for event in events {
                if let Err(error) = event.call_method0(py, "set") {
                    self.raised.keep(error);
                }
            }
        });
    }
}

impl Objective for Workers<'_> {
    type State = Worker;

    fn state(&self, _worker: usize) -> Result<Worker, Abort> {
        Python::attach(|py| self.open.call0(py).map(Worker).map_err(|e| self.raised.abort(e)))
    }

    fn evaluate(&self, worker: &mut Worker, call: &Call<'_>) -> Result<Outcome, Halt> {
        Python::attach(|py| {
            let cancelled = self.new_event()?;
            self.running.lock().insert(call.id, cancelled.clone_ref(py));
            let outcome = match call.is_cancelled() {
                true => Err(Halt::Cancelled),
                false => self.call(worker, call.x, call.case, &cancelled),
            };
            self.running.lock().remove(&call.id);
            outcome
        })
    }

    fn interrupt(&self) {
        self.cancel(|_| true);
    }

    fn interrupt_one(&self, id: EvalId) {
        self.cancel(|other| other == id);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        Python::attach(|py| {
            // It is let go of here. On the main thread, its finalisers would swallow a Ctrl-C.
            let worker = std::mem::replace(&mut self.0, py.None()).into_bound(py);
            if let Err(error) = worker.call_method0("close") {
                error.write_unraisable(py, Some(&worker));
            }
        });
    }
}
