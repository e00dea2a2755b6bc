//! Counts a design's rounds, as the meter of sums does.

use zosah::Stop;

use crate::{meter::GRADIENTS, posed::Posed};

/// What one design cost, and how it ended.
pub struct DesignReading {
    /// The round of the first point that is an answer, or else of the stop.
    pub to_the_answer: f64,
    /// The rounds to the stop, or the budget.
    pub to_the_stop: f64,
    /// Whether the run said `converged`, and reported an answer.
    pub is_solved: bool,
}

/// Runs `posed` until it stops or the budget is spent.
pub fn measure_design(posed: &Posed, width: usize) -> DesignReading {
    let budget = GRADIENTS * (posed.variables.len() + 1).div_ceil(width);
    let options = posed.options().width(width).keep_history(false);
    let mut solver = options.solver_for(posed.variables.clone()).expect("a valid problem");
    let (mut rounds, mut answered) = (0, None);
    while let Some(tasks) = solver.ask().filter(|_| rounds < budget) {
        for (k, task) in tasks.iter().enumerate() {
            rounds += usize::from(k % width == 0);
            let (outcome, is_answer) = posed.evaluate(&task.point.to_vec());
            answered = answered.or(is_answer.then_some(rounds));
            solver.tell(task.id, outcome).expect("an evaluation that was asked for");
        }
    }
    let report = solver.report();
    DesignReading {
        to_the_answer: answered.unwrap_or(rounds) as f64,
        to_the_stop: rounds as f64,
        is_solved: report.stop == Stop::Converged && posed.evaluate(&report.x).1,
    }
}
