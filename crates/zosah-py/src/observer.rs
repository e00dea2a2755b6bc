//! Signals, the progress bar and the user's callback, all on the caller's thread.

use std::ops::ControlFlow;

use pyo3::prelude::*;
use zosah::{Goal, Progress};

use crate::{errors::Raised, report};

pub struct Observer<'a> {
    /// Takes the number of evaluations, and the value and the violation of the best point.
    pub on_evaluation: Option<Py<PyAny>>,
    /// Takes the progress as a dictionary, and says whether to stop.
    pub on_step: Option<Py<PyAny>>,
    /// The steps that `on_step` has heard of.
    pub steps: u64,
    /// Whether this observer has stopped the run.
    pub stopped: bool,
    pub goal: &'a Goal,
    pub raised: &'a Raised,
}

impl Observer<'_> {
    pub fn observe(&mut self, progress: &Progress) -> ControlFlow<()> {
        self.stopped = self.stopped
            || Python::attach(|py| self.wants_to_stop(py, progress)).unwrap_or_else(|error| {
                self.raised.keep(error);
                true
            });
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn wants_to_stop(&mut self, py: Python<'_>, progress: &Progress) -> PyResult<bool> {
        py.check_signals()?;
        if let Some(on_evaluation) = &self.on_evaluation {
            let overdue = progress.overdue.map(|overdue| overdue.to_string());
            on_evaluation
                .call1(py, (progress.evaluations, progress.f, progress.violation, overdue))?;
        }
        match &self.on_step {
            Some(on_step) if progress.steps > self.steps => {
                self.steps = progress.steps;
                on_step.call1(py, (report::progress(py, progress, self.goal)?,))?.is_truthy(py)
            }
            _ => Ok(false),
        }
    }
}
