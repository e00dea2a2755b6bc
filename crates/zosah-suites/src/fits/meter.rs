//! Counts a fit's rounds, as the meter of sums does.

use std::sync::Arc;

use rand::RngExt;
use zosah_core::{Fitting, Request, Search, Settings, Verdict};

use crate::problem::{Flaw, Problem, luck_at, normal, six_digits};

/// A problem is solved to τ when its best-looking point is within τ·(f(start) − best) of the best.
const TOLERANCES: [f64; 2] = [1e-3, 1e-6];
/// The budget, in Jacobians' worth of rounds. A miss is charged as much.
const JACOBIANS: usize = 100;

/// What one fit cost, and how it ended.
pub struct FitReading {
    /// The rounds to each tolerance.
    pub charges: [f64; 2],
    /// The rounds to the stop, or the budget.
    pub rounds: f64,
    /// Whether the tightest tolerance was met.
    pub is_solved: bool,
    /// Whether the method said `converged`.
    pub has_converged: bool,
}

/// Fits `problem` until the method stops or the budget is spent.
pub fn measure_fit(problem: &Problem, width: usize, seed: u64) -> FitReading {
    let budget = JACOBIANS * (problem.variables.len() + 1).div_ceil(width);
    let drop = problem.truth(&problem.start()) - problem.best;
    let targets = TOLERANCES.map(|tolerance| problem.best + tolerance * drop);
    let (mut settings, fitting) = (Settings::default(), Fitting::default());
    (settings.width, settings.seed) = (width, seed);
    let mut search = Search::least_squares(&problem.variables, &settings, fitting.clone())
        .expect("a valid problem");
    let (mut rounds, mut lowest, mut reached) = (0, f64::INFINITY, [None; 2]);
    let mut rows = Vec::new();
    let has_converged = loop {
        let batch = match search.advance_rows(&std::mem::take(&mut rows)) {
            Request::End(solution) => break solution.reason.verdict() == Verdict::Converged,
            Request::Batch(_) if rounds >= budget => break false,
            Request::Batch(batch) => batch,
        };
        for (k, query) in batch.queries.iter().enumerate() {
            rounds += usize::from(k % width == 0);
            let x = query.point.to_vec();
            let row = shown(problem, &x);
            if let Some(f) = row.as_ref().map(|row| fitting.sum(row)).filter(|&f| f < lowest) {
                lowest = f;
                for (reached, target) in reached.iter_mut().zip(targets) {
                    *reached = reached.or((problem.truth(&x) <= target).then_some(rounds));
                }
            }
            rows.push(row);
        }
    };
    FitReading {
        charges: reached.map(|rounds| rounds.unwrap_or(budget) as f64),
        rounds: rounds as f64,
        is_solved: reached[1].is_some(),
        has_converged,
    }
}

/// The residuals with the problem's flaw, which here spoils each of them and not their sum.
pub(crate) fn shown(problem: &Problem, x: &[f64]) -> Option<Arc<[f64]>> {
    let (residuals, mut luck) = (problem.residuals(x).into_iter(), luck_at(x));
    Some(match &problem.flaw {
        Flaw::Rounded => residuals.map(six_digits).collect(),
        Flaw::Summed(data) | Flaw::Printed(data) => {
            residuals.zip(data).map(|(r, y)| six_digits(r + y) - y).collect()
        }
        Flaw::Noisy => residuals.map(|r| r * (1.0 + 1e-3 * normal(&mut luck))).collect(),
        Flaw::Crashing if luck.random_bool(0.05) && x != problem.start() => return None,
        Flaw::Exact | Flaw::Crashing => residuals.collect(),
    })
}
