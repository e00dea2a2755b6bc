//! The time inside `ask` and `tell`, for each evaluation of twenty adaptive steps.

use std::time::{Duration, Instant};

use zosah::{Expander, Options, Report};

use crate::{Outcome, chain};

const REPEATS: usize = 5;

pub fn measure() -> Outcome {
    println!("overhead: adaptive, ask and tell, width 8, 20 steps, median of {REPEATS} runs");
    for (n, bounded) in [(10, false), (100, false), (1000, false), (1000, true)] {
        let mut runs = (0..REPEATS).map(|_| run(n, bounded)).collect::<Result<Vec<_>, _>>()?;
        runs.sort_by_key(|(time, _)| *time);
        let (time, Report { evaluations, steps, stop, x, .. }) = &runs[REPEATS / 2];
        let each = time.as_secs_f64() * 1e6 / *evaluations as f64;
        let active = x.iter().step_by(2).filter(|&&x| bounded && x == UPPER).count();
        println!(
            "  n = {n:4}, {active:3} bounds active: {each:7.2} µs each of {evaluations} \
             evaluations in {steps} steps ({stop})"
        );
    }
    Ok(())
}

/// Every other variable is pressed against this bound.
const UPPER: f64 = -0.5;

fn run(n: usize, bounded: bool) -> Result<(Duration, Report), zosah::Error> {
    let upper = |i| if bounded && i % 2 == 0 { UPPER } else { f64::INFINITY };
    let upper: Vec<_> = (0..n).map(upper).collect();
    let start: Vec<_> = (0..n).map(|i| -1.0 - 0.4 * (i as f64).sin()).collect();
    // The pull keeps the bounds active, whatever the chain wants.
    let pull = |x: &[f64]| if bounded { -500.0 * x.iter().step_by(2).sum::<f64>() } else { 0.0 };
    let options = Options::new().bounds(&vec![f64::NEG_INFINITY; n], &upper).width(8).max_steps(20);

    let began = Instant::now();
    let mut in_objective = Duration::ZERO;
    let mut expander = Expander::default();
    let mut solver = options.solver(&start)?;
    while let Some(tasks) = solver.ask() {
        for task in tasks {
            let x = expander.expand(&task.point);
            let called = Instant::now();
            let value = chain(x) + pull(x);
            in_objective += called.elapsed();
            solver.tell(task.id, value)?;
        }
    }
    Ok((began.elapsed() - in_objective, solver.finish()?))
}
