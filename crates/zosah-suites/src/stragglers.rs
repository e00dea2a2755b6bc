//! Times whole runs on a simulated clock, when some evaluations take far longer than others.

use std::{ops::ControlFlow, time::Duration};

use rand::{RngExt, rngs::ChaCha8Rng};
use zosah::{Goal, Options, Outcome, Report, Variable};

use crate::{
    clock::SimulatedWorkers,
    designs::{Design, designs},
    problem::{Problem, luck_at, normal},
};

/// What an ordinary evaluation takes.
const UNIT: Duration = Duration::from_millis(100);
/// A problem is solved within this share of f(start) − best.
const TOLERANCE: f64 = 1e-6;
/// The time limit, in units. A miss is charged as much.
const LIMIT: u32 = 2000;

/// A name, and the units that an evaluation takes, from its luck and whether its point is bad.
pub type Load = (&'static str, fn(&mut ChaCha8Rng, bool) -> f64);

/// Every load. The first is even.
pub const LOADS: [Load; 5] = [
    ("even", |_, _| 1.0),
    ("log-normal", |luck, _| (0.5 * normal(luck) - 0.125).exp()),
    ("one in fifty", |luck, _| if luck.random_bool(0.02) { 20.0 } else { 1.0 }),
    ("bad points", |_, is_bad| if is_bad { 20.0 } else { 1.0 }),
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

/// A problem to be timed: a sum, a fit or a design.
pub struct Course {
    /// What tables call it.
    pub name: String,
    variables: Vec<Variable>,
    options: Options,
    simulate: Simulation,
}

type Simulation = Box<dyn Fn(&[f64]) -> Simulated>;

struct Simulated {
    outcome: Outcome,
    /// Whether a stiff solver would crawl here.
    is_bad: bool,
    is_answer: bool,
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

impl Course {
    /// A sum of squares. A point is bad if its value is half as much again as the start's.
    pub fn of(problem: Problem, kind: Kind) -> Self {
        let is_fit = kind == Kind::Fit;
        let (name, variables) = (problem.name.clone(), problem.variables.clone());
        let first = problem.truth(&problem.start());
        let simulate = move |x: &[f64]| {
            let outcome = match is_fit {
                true => problem.shown_residuals(x).into(),
                false => problem.shown(x).into(),
            };
            let f = problem.truth(x);
            let is_answer = f - problem.best <= TOLERANCE * (first - problem.best);
            Simulated { outcome, is_bad: f.is_nan() || f > 1.5 * first, is_answer }
        };
        let options = Options::new().residuals(is_fit);
        Self { name, variables, options, simulate: Box::new(simulate) }
    }

    /// Designs with limits. A point is bad if it misses one by 5%, and the tolerance is of |best|.
    pub fn designs() -> Vec<Self> {
        let course = |Design { name, variables, best, simulate }| {
            let simulate = move |x: &[f64]| {
                let (f, limited) = simulate(x);
                let worst = limited.iter().copied().fold(0.0, f64::max);
                let is_answer = worst == 0.0 && f - best <= TOLERANCE * best.abs();
                Simulated { outcome: (f, limited).into(), is_bad: worst > 0.05, is_answer }
            };
            let options =
                Options::new().goal(Goal::default().limit("constraints", f64::NEG_INFINITY, 0.0));
            Self { name: name.into(), variables, options, simulate: Box::new(simulate) }
        };
        designs().into_iter().map(course).collect()
    }

    /// Runs it under `load` on so many `workers`, which end a cancelled evaluation if they `can_end`.
    pub fn time(
        &self,
        load: Load,
        (workers, can_end): (usize, bool),
        eager: bool,
        seed: u64,
    ) -> Timing {
        let options = self.options.clone().width(workers).eager(eager).seed(seed);
        let solver = options.max_time(LIMIT * UNIT).solver_for(self.variables.clone());
        let mut solver = solver.expect("a valid problem");
        let mut evaluator = SimulatedWorkers::new(&mut solver, workers, |x: &[f64]| {
            let Simulated { outcome, is_bad, .. } = (self.simulate)(x);
            (outcome, UNIT.mul_f64(load.1(&mut luck_at(&[x, &[seed as f64]].concat()), is_bad)))
        });
        evaluator.can_end = can_end;

        let mut answered = None;
        let report = solver.run(&mut evaluator, |progress| {
            let is_best = progress.latest.is_some_and(|latest| Some(latest.id) == progress.best_id);
            if answered.is_none() && is_best && (self.simulate)(&progress.x.to_vec()).is_answer {
                answered = Some(progress.elapsed);
            }
            ControlFlow::Continue(())
        });
        let report = report.expect("nothing aborts");
        Timing {
            to_the_answer: answered.unwrap_or(LIMIT * UNIT).div_duration_f64(UNIT),
            to_the_stop: evaluator.now().div_duration_f64(UNIT),
            utilisation: evaluator.busy.div_duration_f64(evaluator.now()) / workers as f64,
            is_solved: (self.simulate)(&report.x).is_answer,
            report,
        }
    }
}
