//! Counts a run's rounds: a batch of k points costs ⌈k / width⌉.

use zosah::{Options, Outcome, Report, Stop, Variable};

use crate::{
    posed::Posed,
    problem::{Problem, sum_of_squares},
};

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

/// Runs `problem` at `width`, which `options` need not hold. If they ask for a fit, it is shown residuals.
pub fn measure(problem: &Problem, options: &Options, width: usize, until: Until) -> Reading {
    let drop = problem.truth(&problem.start()) - problem.best;
    let targets = TOLERANCES.map(|tolerance| problem.best + tolerance * drop);
    let mut lowest = f64::INFINITY;
    let simulate = |x: &[f64], is_fit: bool| {
        let residuals = is_fit.then(|| problem.shown_residuals(x));
        let shown = residuals.clone().map_or_else(|| problem.shown(x), sum_of_squares);
        // Only the best-looking point earns credit.
        let truth = if shown < lowest { problem.truth(x) } else { f64::INFINITY };
        lowest = lowest.min(shown);
        (residuals.map_or(shown.into(), Outcome::from), targets.map(|target| truth <= target))
    };
    let (charges, report) = count_rounds(&problem.variables, options, width, until, simulate);
    Reading { charges, is_solved: problem.truth(&report.x) <= targets[1], report }
}

/// Runs a design to its stop. It is solved if the run says `converged`, and reports an answer.
pub fn measure_design(posed: &Posed, width: usize) -> Reading {
    let simulate = |x: &[f64], _| {
        let (outcome, is_answer) = posed.evaluate(x);
        (outcome, [is_answer; 2])
    };
    let (charges, report) =
        count_rounds(&posed.variables, &posed.options(), width, Until::Stop, simulate);
    let is_solved = report.stop == Stop::Converged && posed.evaluate(&report.x).1;
    Reading { charges, is_solved, report }
}

/// The rounds to each tolerance. `simulate` is told whether the run is a fit, and gives a point's
/// outcome and the tolerances that it meets.
fn count_rounds(
    variables: &[Variable],
    options: &Options,
    width: usize,
    until: Until,
    mut simulate: impl FnMut(&[f64], bool) -> (Outcome, [bool; 2]),
) -> ([f64; 2], Report) {
    let budget = GRADIENTS * (variables.len() + 1).div_ceil(width);
    let options = options.clone().width(width).keep_history(false);
    let mut solver = options.solver_for(variables.to_vec()).expect("a valid problem");
    let (mut rounds, mut reached) = (0, [None; 2]);
    while let Some(tasks) = solver.ask() {
        for (k, task) in tasks.iter().enumerate() {
            rounds += usize::from(k % width == 0);
            let (outcome, met) = simulate(&task.point.to_vec(), solver.goal().is_fit());
            for (reached, is_met) in reached.iter_mut().zip(met) {
                *reached = reached.or((is_met && rounds <= budget).then_some(rounds));
            }
            solver.tell(task.id, outcome).expect("an evaluation that was asked for");
        }
        if until == Until::Answer && (reached[1].is_some() || rounds >= budget) {
            break;
        }
    }
    (reached.map(|rounds| rounds.unwrap_or(2 * budget) as f64), solver.report())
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
