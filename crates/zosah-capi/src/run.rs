//! A solver together with its trace.

use zosah::{Error, MAX_VARIABLES, Report, Solver, Trace};

use crate::{
    boundary::array,
    options::{choices_of, zosah_options},
    report::{lend, zosah_report},
    status::Result,
};

pub(crate) struct Run {
    solver: Solver,
    trace: Option<Trace>,
    /// How many of a fit's numbers are predictions.
    pub predictions: usize,
    /// The `m` of each case.
    pub counts: Vec<usize>,
}

impl Run {
    /// `is_fit` overrules the option, where a callback's type says what it gives.
    pub unsafe fn begin(
        n: usize,
        start: *const f64,
        options: Option<&zosah_options>,
        is_fit: Option<bool>,
    ) -> Result<Self> {
        // SAFETY: the header's contract.
        let start = unsafe { array("start", start, n, MAX_VARIABLES) }?;
        let mut choices = choices_of(options);
        if let Some(is_fit) = is_fit {
            choices = choices.for_fit(is_fit);
        }
        let trace = choices.create_trace()?;
        let solver = traced(&trace, || choices.solver(start))?;
        Ok(Self { solver, trace, predictions: choices.predictions, counts: choices.counts })
    }

    pub fn with<T>(&mut self, body: impl FnOnce(&mut Solver) -> T) -> T {
        traced(&self.trace, || body(&mut self.solver))
    }

    /// Hands over the report even after an error, and closes the trace.
    pub fn end(
        &mut self,
        report: &mut *mut zosah_report,
        finish: impl FnOnce(&mut Solver) -> std::result::Result<Report, Error>,
    ) -> Result<()> {
        let finished = self.with(finish);
        if let Some(reached) = finished.as_ref().map_or_else(Error::report, Some) {
            *report = lend(reached, self.solver.goal());
        }
        let closed = self.trace.take().map_or(Ok(()), Trace::finish);
        Ok(finished.and(closed)?)
    }
}

fn traced<T>(trace: &Option<Trace>, body: impl FnOnce() -> T) -> T {
    match trace {
        Some(trace) => trace.record(body),
        None => body(),
    }
}
