//! Counts the rounds to the lowest of many minima, as the meter does for one.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{Options, Outcome, Solver, Task};

use crate::{
    meter::{GRADIENTS, TOLERANCES},
    problem::{Problem, sum_of_squares},
    stragglers::Kind,
};

/// What one run cost.
pub struct Hunt {
    /// The rounds to each tolerance.
    pub charges: [f64; 2],
    /// Whether the tightest one was met.
    pub is_solved: bool,
}

/// Runs `problem` with as many starts as its budget of rounds allows.
pub fn hunt(problem: &Problem, kind: Kind, width: usize, seed: u64) -> Hunt {
    let options =
        Options::new().residuals(kind == Kind::Fit).starts(10_000).width(width).seed(seed);
    let mut solver = options.solver_for(problem.variables.clone()).expect("a valid problem");
    rounds(problem, width, || match solver.ask_at_most(width) {
        Some(tasks) => tell(&mut solver, tasks, problem),
        None => f64::INFINITY,
    })
}

/// Runs one whole search on each n + 1 workers. When one ends, another begins at a random point.
pub fn hunt_by_hand(problem: &Problem, kind: Kind, width: usize, seed: u64) -> Hunt {
    let lanes = (width / (problem.variables.len() + 1)).max(1);
    let options = Options::new().residuals(kind == Kind::Fit).width(width / lanes);
    let (mut variables, mut rng) = (problem.variables.clone(), ChaCha8Rng::seed_from_u64(seed));
    let mut next = || {
        let solver = options.solver_for(variables.clone()).expect("a valid problem");
        variables.iter_mut().for_each(|one| one.start = rng.random_range(one.lower..one.upper));
        solver
    };
    let mut solvers: Vec<Solver> = (0..lanes).map(|_| next()).collect();
    let mut round_of = |solver: &mut Solver| loop {
        match solver.ask_at_most(width / lanes) {
            Some(tasks) => break tell(solver, tasks, problem),
            None => *solver = next(),
        }
    };
    rounds(problem, width, || solvers.iter_mut().map(&mut round_of).fold(f64::INFINITY, f64::min))
}

/// `round` runs one round, and gives its least value.
fn rounds(problem: &Problem, width: usize, mut round: impl FnMut() -> f64) -> Hunt {
    let budget = GRADIENTS * (problem.variables.len() + 1).div_ceil(width);
    let drop = problem.truth(&problem.start()) - problem.best;
    let mut reached = [None; 2];
    for count in 1..=budget {
        let least = round();
        for (reached, tolerance) in reached.iter_mut().zip(TOLERANCES) {
            *reached = reached.or((least <= problem.best + tolerance * drop).then_some(count));
        }
        if reached[1].is_some() {
            break;
        }
    }
    let charges = reached.map(|rounds| rounds.unwrap_or(2 * budget) as f64);
    Hunt { charges, is_solved: reached[1].is_some() }
}

fn tell(solver: &mut Solver, tasks: Vec<Task>, problem: &Problem) -> f64 {
    let value = |task: Task| {
        let residuals = problem.residuals(&task.point.to_vec());
        let sum = sum_of_squares(residuals.iter().copied());
        let outcome: Outcome = if solver.goal().is_fit() { residuals.into() } else { sum.into() };
        solver.tell(task.id, outcome).expect("an evaluation that was asked for");
        sum
    };
    tasks.into_iter().map(value).fold(f64::INFINITY, f64::min)
}
