//! The solver, as a Python object.

use std::path::PathBuf;

use numpy::PyArray1;
use parking_lot::Mutex;
use pyo3::{prelude::*, types::PyDict};
use zosah::{Case, Error, EvalId, Goal, Options, Solver, Trace};

use crate::{
    design::Limit,
    errors::{Raised, exception},
    field::Field,
    fit::Measurements,
    inline::Inline,
    observer::Observer,
    options, report,
    sample::{Plan, Table},
    workers::{Answer, Workers},
};

type Batch<'py> = (Vec<u64>, Bound<'py, PyArray1<f64>>, Vec<usize>);

/// What Python states of a goal, beside its keywords.
#[derive(FromPyObject)]
struct Scoring {
    measurements: Option<Measurements>,
    limits: Vec<Limit>,
    cases: Vec<StatedCase>,
    plan: Option<Plan>,
    fields: Vec<Py<Field>>,
}

#[derive(FromPyObject)]
struct StatedCase {
    name: String,
    variables: Vec<usize>,
    digest: String,
}

/// One run, with its trace. Python's other threads go on while it works.
#[pyclass(frozen, module = "zosah._native")]
pub struct Run {
    traced: Mutex<Traced>,
    goal: Goal,
    #[pyo3(get)]
    scoring: Py<PyAny>,
}

struct Traced {
    solver: Solver,
    trace: Option<Trace>,
}

fn recording<R>(trace: Option<&Trace>, body: impl FnOnce() -> R) -> R {
    match trace {
        Some(trace) => trace.record(body),
        None => body(),
    }
}

impl Run {
    fn with<R: Send>(&self, py: Python<'_>, body: impl FnOnce(&mut Solver) -> R + Send) -> R {
        py.detach(|| {
            let Traced { solver, trace } = &mut *self.traced.lock();
            recording(trace.as_ref(), || body(solver))
        })
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(
        py: Python<'_>,
        start: Vec<f64>,
        keywords: &Bound<'_, PyDict>,
        trace: Option<PathBuf>,
        default_workers: usize,
        scoring: Py<PyAny>,
        known: Vec<(Vec<f64>, Answer)>,
    ) -> PyResult<Self> {
        let options = Options::new().default_workers(default_workers).known(known);
        let Scoring { measurements, limits, cases, plan, fields } = scoring.extract(py)?;
        let goal = plan.as_ref().map_or_else(Goal::default, Plan::goal);
        let goal = limits.into_iter().fold(goal, |goal, l| l.added_to(goal));
        let mut options = match measurements {
            Some(measurements) => measurements.set_in(options, goal),
            None => options.goal(goal),
        };
        let case = |c: StatedCase| Case::new(c.name).variables(c.variables).digest(c.digest);
        options = options.cases(cases.into_iter().map(case).collect());
        options = fields.iter().fold(options, |all, field| all.field(field.get().0.clone()));
        options::set_all(&mut options, keywords)?;
        let trace = trace.map(Trace::create).transpose().map_err(exception)?;
        let open = || match plan {
            Some(plan) => plan.solver(&options, &start),
            None => options.solver(&start),
        };
        let solver = py.detach(|| recording(trace.as_ref(), open));
        let solver = solver.map_err(exception)?;
        let goal = solver.goal().clone();
        Ok(Self { traced: Mutex::new(Traced { solver, trace }), goal, scoring })
    }

    /// The ids of the next tasks, their coordinates one after another, and any cases.
    fn ask<'py>(&self, py: Python<'py>, most: Option<usize>) -> Option<Batch<'py>> {
        let tasks = self.with(py, |solver| match most {
            Some(most) => solver.ask_at_most(most),
            None => solver.ask(),
        })?;
        let ids = tasks.iter().map(|task| task.id.0).collect();
        let x = report::coordinates(py, tasks.iter().map(|task| &task.point));
        Some((ids, x, tasks.iter().filter_map(|task| task.case).collect()))
    }

    fn tell(&self, py: Python<'_>, answers: Vec<(u64, Answer)>) -> PyResult<()> {
        let mut answers = answers.into_iter();
        self.with(py, |solver| answers.try_for_each(|(id, answer)| solver.tell(EvalId(id), answer)))
            .map_err(exception)
    }

    /// Runs to the end on workers that `open` makes: one on this thread, if `inline`.
    fn drive(
        &self,
        py: Python<'_>,
        open: Py<PyAny>,
        inline: bool,
        on_evaluation: Option<Py<PyAny>>,
        on_step: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let raised = &Raised::default();
        let event = py.import("threading")?.getattr("Event")?.unbind();
        let workers = Workers { open, event, running: Mutex::default(), raised };
        let mut observer =
            Observer { on_evaluation, on_step, steps: 0, stopped: false, goal: &self.goal, raised };
        let ended = self.with(py, |solver| -> Result<_, Error> {
            observer.steps = solver.progress().steps;
            if inline {
                solver.run(&mut Inline::new(&workers)?, |progress| observer.observe(progress))
            } else {
                solver.run_on_threads(&workers, |progress| observer.observe(progress))
            }
        });
        raised.raise()?;
        ended.map(drop).map_err(exception)
    }

    fn patience(&self, py: Python<'_>) -> Option<f64> {
        self.with(py, |solver| solver.patience().map(|patience| patience.as_secs_f64()))
    }

    fn advice(&self, py: Python<'_>) -> Option<String> {
        self.with(py, |solver| solver.advice())
    }

    /// Ends the run, and lets go of the journal and the trace.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let finished = self.with(py, |solver| solver.finish().map(drop));
        let traced = py.detach(|| self.traced.lock().trace.take().map_or(Ok(()), Trace::finish));
        finished.and(traced).map_err(exception)
    }

    fn progress<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        report::progress(py, &self.traced.lock().solver.progress(), &self.goal)
    }

    fn sample(&self, py: Python<'_>) -> Table {
        self.with(py, |solver| Table::new(solver))
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        report::report(py, self.with(py, |solver| solver.report()), &self.goal)
    }
}
