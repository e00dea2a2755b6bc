//! Prints the rounds to the answer and to the stop for each suite and width.
//!
//! `cargo run --release -p zosah-suites --example rounds -- [SUITE ...] [--detail] [--quick] [--fits]`
//!
//! `--quick` takes one seed, and leaves out the problems with more than 12 variables. `--fits` shows
//! the solver residuals.

use zosah::{Options, Stop};
use zosah_suites::{
    FIT_SUITES, Reading, SUITES, Until, geometric_mean, measure, rounds_to_the_answer,
    rounds_to_the_stop,
};

const WIDTHS: [usize; 3] = [1, 8, 64];

fn main() {
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let is_chosen = |suite: &str| names.is_empty() || names.iter().any(|name| name == suite);
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let (seeds, most_variables) = if has("--quick") { (1, 12) } else { (3, usize::MAX) };
    let fits = FIT_SUITES.into_iter().filter(|_| has("--fits"));
    let options = Options::new().residuals(has("--fits"));
    let (mut cells, mut totals) = (Vec::new(), (0.0, 0.0));
    println!("suite     width   answer     stop  solved  converged");
    for (suite, problems) in fits.chain(SUITES).filter(|(suite, _)| is_chosen(suite)) {
        let mut problems = problems();
        problems.retain(|problem| problem.variables.len() <= most_variables);
        for width in WIDTHS {
            let runs = (0..seeds).flat_map(|seed| problems.iter().map(move |p| (p, seed)));
            let readings: Vec<Reading> = runs
                .map(|(p, seed)| measure(p, &options.clone().seed(seed), width, Until::Stop))
                .collect();
            if has("--detail") {
                for (problem, Reading { charges, report, .. }) in problems.iter().zip(&readings) {
                    let (name, rounds, f) = (&problem.name, report.rounds, report.f);
                    println!("  {name:28.28} {charges:6?} {rounds:5} {f:9.2e} {}", report.message);
                }
            }
            let count = |holds: fn(&&Reading) -> bool| {
                readings.iter().filter(holds).count() as f64 / seeds as f64
            };
            let solved = count(|reading| reading.is_solved);
            let converged = count(|reading| reading.report.stop == Stop::Converged);
            let (answer, stop) = (rounds_to_the_answer(&readings), rounds_to_the_stop(&readings));
            println!("{suite:9} {width:5} {answer:8.2} {stop:8.2} {solved:7.1} {converged:10.1}");
            cells.push((answer, stop));
            totals = (totals.0 + solved, totals.1 + converged);
        }
    }
    let (answers, stops): (Vec<f64>, Vec<f64>) = cells.into_iter().unzip();
    let (answer, stop) = (geometric_mean(answers), geometric_mean(stops));
    println!("all             {answer:8.3} {stop:8.3} {:7.1} {:10.1}", totals.0, totals.1);
}
