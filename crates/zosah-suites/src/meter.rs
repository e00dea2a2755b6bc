//! Counts a run's rounds: a batch of k points costs ⌈k / width⌉.

use zosah::{Options, Report};

use crate::problem::Problem;

/// A problem is solved to τ when its best-looking point is within τ·(f(start) − best) of the best.
pub(crate) const TOLERANCES: [f64; 2] = [1e-3, 1e-6];
/// The budget, in gradients' worth of rounds. A miss is charged twice that.
pub(crate) const GRADIENTS: usize = 200;

/// What ends a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    /// The tightest tolerance or the budget.
    Answer,
    /// The solver's own stopping rule.
    Stop,
}

/// What one run cost, and where it ended.
pub struct Reading {
    /// The rounds to each tolerance.
    pub charges: [f64; 2],
    /// Whether the reported point meets the tightest tolerance.
    pub is_solved: bool,
    /// The solver's own account.
    pub report: Report,
}

/// Runs `problem` at `width`, which `options` need not hold.
pub fn measure(problem: &Problem, options: &Options, width: usize, until: Until) -> Reading {
    let budget = GRADIENTS * (problem.variables.len() + 1).div_ceil(width);
    let drop = problem.truth(&problem.start()) - problem.best;
    let targets = TOLERANCES.map(|tolerance| problem.best + tolerance * drop);
    let options = options.clone().width(width).keep_history(false);
    let mut solver = options.solver_for(problem.variables.clone()).expect("a valid problem");
    let (mut rounds, mut lowest, mut reached) = (0, f64::INFINITY, [None; 2]);
    while let Some(tasks) = solver.ask() {
        for round in tasks.chunks(width) {
            rounds += 1;
            for task in round {
                let x = task.point.to_vec();
                let shown = problem.shown(&x);
                if shown < lowest && rounds <= budget {
                    lowest = shown;
                    let truth = problem.truth(&x);
                    for (reached, target) in reached.iter_mut().zip(targets) {
                        *reached = reached.or((truth <= target).then_some(rounds));
                    }
                }
                solver.tell(task.id, shown).expect("an evaluation that was asked for");
            }
        }
        if until == Until::Answer && (reached[1].is_some() || rounds >= budget) {
            break;
        }
    }
    let report = solver.report();
    Reading {
        charges: reached.map(|rounds| rounds.unwrap_or(2 * budget) as f64),
        is_solved: problem.truth(&report.x) <= targets[1],
        report,
    }
}

/// The geometric mean of the rounds to both tolerances.
pub fn rounds_to_the_answer(readings: &[Reading]) -> f64 {
    geometric_mean(readings.iter().flat_map(|reading| reading.charges))
}

/// The geometric mean of the whole runs' rounds, over those that solved their problem.
pub fn rounds_to_the_stop(readings: &[Reading]) -> f64 {
    let solved = readings.iter().filter(|reading| reading.is_solved);
    geometric_mean(solved.map(|reading| reading.report.rounds as f64))
}

/// exp(mean(ln values)).
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
