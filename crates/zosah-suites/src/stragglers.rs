//! Times whole runs on a simulated clock, when some evaluations take far longer than others.

use std::{ops::ControlFlow, time::Duration};

use rand::{RngExt, rngs::ChaCha8Rng};
use zosah::{Options, Outcome, Report};

use crate::{
    clock::SimulatedWorkers,
    fits::shown_residuals,
    problem::{Problem, luck_at, normal},
};

/// What an ordinary evaluation takes.
const UNIT: Duration = Duration::from_millis(100);
/// A problem is solved within this share of f(start) − best.
const TOLERANCE: f64 = 1e-6;
/// The time limit, in units. A miss is charged as much.
const LIMIT: u32 = 2000;

/// A name, and the units that an evaluation takes, from its luck and its value over that at the start.
pub type Load = (&'static str, fn(&mut ChaCha8Rng, f64) -> f64);

/// Every load. The first is even.
pub const LOADS: [Load; 5] = [
    ("even", |_, _| 1.0),
    ("log-normal", |luck, _| (0.5 * normal(luck) - 0.125).exp()),
    ("one in fifty", |luck, _| if luck.random_bool(0.02) { 20.0 } else { 1.0 }),
    ("bad points", |_, rise| if rise <= 1.5 { 1.0 } else { 20.0 }),
    ("hangs", |luck, _| if luck.random_bool(0.02) { 1e6 } else { 1.0 }),
];

/// What the solver is shown of a problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// The sum of squares.
    Sum,
    /// The residuals.
    Fit,
}

/// What one run took, in units.
pub struct Timing {
    /// Until an evaluation met the tolerance, or the limit.
    pub to_the_answer: f64,
    /// Until the run had stopped.
    pub to_the_stop: f64,
    /// The share of the workers' time that went into evaluations, until then.
    pub utilisation: f64,
    /// Whether the reported point meets the tolerance.
    pub is_solved: bool,
    /// The solver's own account.
    pub report: Report,
}

/// Runs `problem` under `load`, with the `seed` for its luck, on as many workers as the `options`
/// have width. They end an evaluation that is cancelled only if they `can_end`.
pub fn race(
    problem: &Problem,
    kind: Kind,
    options: &Options,
    (load, seed): (Load, u64),
    can_end: bool,
) -> Timing {
    let first = problem.truth(&problem.start());
    let is_answer =
        |x: &[f64]| problem.truth(x) <= problem.best + TOLERANCE * (first - problem.best);
    let simulate = |x: &[f64]| {
        let outcome: Outcome = match kind {
            Kind::Sum => problem.shown(x).into(),
            Kind::Fit => {
                shown_residuals(problem, x).map_or(f64::NAN.into(), |row| row.to_vec().into())
            }
        };
        let luck = &mut luck_at(&[x, &[seed as f64]].concat());
        (outcome, UNIT.mul_f64(load.1(luck, problem.truth(x) / first)))
    };
    let options = options.clone().residuals(kind == Kind::Fit).seed(seed).max_time(LIMIT * UNIT);
    let mut solver = options.solver_for(problem.variables.clone()).expect("a valid problem");
    let width = solver.width();
    let mut workers = SimulatedWorkers::new(&mut solver, width, simulate);
    workers.can_end = can_end;

    let mut answered = None;
    let report = solver.run(&mut workers, |progress| {
        let is_best = progress.latest.is_some_and(|latest| Some(latest.id) == progress.best_id);
        if answered.is_none() && is_best && is_answer(&progress.x.to_vec()) {
            answered = Some(progress.elapsed);
        }
        ControlFlow::Continue(())
    });
    let report = report.expect("nothing aborts");
    Timing {
        to_the_answer: answered.unwrap_or(LIMIT * UNIT).div_duration_f64(UNIT),
        to_the_stop: workers.now().div_duration_f64(UNIT),
        utilisation: workers.busy.div_duration_f64(workers.now()) / width as f64,
        is_solved: is_answer(&report.x),
        report,
    }
}
