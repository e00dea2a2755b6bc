//! The engine through its public face. The methods' own behaviour is tested elsewhere.

mod ask_tell;
mod cases;
mod confirmation;
mod designs;
mod draws;
mod driver;
mod fits;
mod formats;
mod formulas;
mod input;
mod limits;
mod options;
mod processes;
mod replaced;
mod resume;
mod sampling;
mod starts;
mod sweep;
#[cfg(feature = "trace")]
mod trace;
mod world;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Mutex,
};

use tempfile::TempDir;
use zosah::{
    Classic, Evaluation, Method, Options, Outcome, Progress, Report, Solver,
    journal::{Reader, Record},
};

const START: [f64; 4] = [-1.2, 1.0, 0.5, -0.5];

/// A curved valley, which no method solves in under a hundred evaluations. Its minimum is 1.
fn valley(x: &[f64]) -> f64 {
    let link = |x: &[f64]| (1.0 - x[0]).powi(2) + 20.0 * (x[1] - x[0] * x[0]).powi(2);
    1.0 + x.windows(2).map(link).sum::<f64>()
}

/// Its first batch is the start and all its probes, however the adaptive method is tuned.
fn classic() -> Options {
    Options::new().method(Method::Classic(Classic::default()))
}

fn unobserved(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Tells every outcome in order.
fn solve<O: Into<Outcome>>(mut solver: Solver, mut objective: impl FnMut(&[f64]) -> O) -> Report {
    while let Some(tasks) = solver.ask() {
        assert!(!tasks.is_empty(), "nothing is out, so there is nothing to wait for");
        for task in tasks {
            solver.tell(task.id, objective(&task.point.to_vec())).unwrap();
        }
    }
    solver.finish().unwrap()
}

/// All that must not depend on timing or on kills, to the bit.
fn essence(report: &Report) -> String {
    let Report { x, f, stop, evaluations, failures, rounds, steps, cache_hits, minima, .. } =
        report;
    format!("{:?}", (x, f, stop, evaluations, failures, rounds, steps, cache_hits, minima))
}

/// Logs the points at which [`valley`] is called.
#[derive(Default)]
struct Calls(Mutex<Vec<Vec<f64>>>);

impl Calls {
    fn valley(&self, x: &[f64]) -> f64 {
        self.0.lock().unwrap().push(x.to_vec());
        valley(x)
    }

    fn points(&self) -> Vec<Vec<f64>> {
        self.0.lock().unwrap().clone()
    }

    fn count(&self) -> u64 {
        self.0.lock().unwrap().len() as u64
    }

    fn repeats(&self) -> usize {
        let points = self.points();
        (0..points.len()).filter(|&i| points[..i].contains(&points[i])).count()
    }
}

/// A place for a journal.
struct Scratch {
    journal: PathBuf,
    folder: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { journal: folder.path().join("run.journal"), folder }
    }

    fn options(&self) -> Options {
        Options::new().width(3).journal(&self.journal)
    }
}

fn journalled(path: &Path) -> Vec<Evaluation> {
    let evaluation = |record: Result<Record, _>| match record.unwrap() {
        Record::Evaluation(evaluation) => Some(evaluation),
        _ => None,
    };
    Reader::open(path).unwrap().filter_map(evaluation).collect()
}
