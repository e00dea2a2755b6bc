//! Three steps of `minimize` with very many variables.

use std::time::Instant;

use zosah::Options;

use crate::{Outcome, peak_megabytes};

/// Depends on every variable, and is as cheap as that allows: eight sums keep the vector units busy.
fn bowl(x: &[f64]) -> f64 {
    let mut sums = [0.0; 8];
    for chunk in x.as_chunks::<8>().0 {
        for lane in 0..8 {
            sums[lane] += (chunk[lane] - 1.0).powi(2);
        }
    }
    sums.iter().zip(1..).map(|(sum, weight)| sum * f64::from(weight)).sum()
}

pub fn measure(n: usize) -> Outcome {
    let start: Vec<_> = (0..n).map(|i| 3.0 + (i as f64).sin()).collect();
    let began = Instant::now();
    // With one worker, all the time that it does not spend in the objective is overhead.
    let report = Options::new().workers(1).max_steps(3).minimize(bowl, &start)?;
    let seconds = began.elapsed().as_secs_f64();
    let in_objective = report.utilisation.unwrap_or(0.0) * report.elapsed.as_secs_f64();
    let each = (seconds - in_objective) * 1e6 / report.evaluations as f64;
    println!(
        "large: n = {n:6}, f from {:.3e} to {:.3e} in {} steps, {each:.2} µs each of {} \
         evaluations, {:.0} MB",
        bowl(&start),
        report.f,
        report.steps,
        report.evaluations,
        peak_megabytes()
    );
    Ok(())
}
