//! zosah beside basin, argmin and cmaes, as Markdown tables: `cargo bench -p zosah-compare`.

mod meter;
mod problems;
mod solvers;

use std::{thread, time::Duration};

use meter::{Cost, Meter};
use problems::Problem;
use solvers::Solve;

const WORKERS: usize = 8;
const SLEEP: Duration = Duration::from_millis(10);

fn main() {
    let problems = problems::all();
    let names: Vec<_> = problems.iter().map(|p| format!("{} {}", p.name, p.start.len())).collect();
    let header = |last: [&str; 2]| {
        println!("| Solver | {} | {} |", names.join(" | "), last.join(" | "));
        println!("|{}", " --- |".repeat(names.len() + 3));
    };

    println!("Seconds on {WORKERS} workers:\n");
    header(["Geometric mean", "Over zosah"]);
    let mut ours = None;
    for &(name, solve) in solvers::ALL {
        let costs = sleeping(solve, &problems);
        let (cells, mean) = row(&costs, 2, |cost| cost.time.as_secs_f64());
        println!("| {name} | {cells} | {mean:.2} | {:.2}× |", mean / *ours.get_or_insert(mean));
    }

    println!("\nEvaluations on one worker:\n");
    header(["Geometric mean", "Overhead, µs each"]);
    for &(name, solve) in solvers::ALL {
        let costs: Vec<_> = problems.iter().map(|problem| quickest(solve, problem)).collect();
        let (cells, mean) = row(&costs, 0, |cost| cost.evaluations as f64);
        let (_, micros) = row(&costs, 0, |cost| cost.time.as_secs_f64() * 1e6);
        println!("| {name} | {cells} | {mean:.0} | {:.2} |", micros / mean);
    }
}

/// The runs do little but sleep, so they can go side by side.
fn sleeping(solve: Solve, problems: &[Problem]) -> Vec<Cost> {
    thread::scope(|scope| {
        let start = |problem| scope.spawn(move || Meter::run(solve, problem, WORKERS, SLEEP));
        let runs: Vec<_> = problems.iter().map(start).collect();
        runs.into_iter().map(|run| run.join().expect("no solver panics")).collect()
    })
}

fn quickest(solve: Solve, problem: &Problem) -> Cost {
    let runs = (0..5).map(|_| Meter::run(solve, problem, 1, Duration::ZERO));
    runs.min_by_key(|cost| cost.time).expect("there are runs")
}

/// A table's cells for one figure, and their geometric mean.
fn row(costs: &[Cost], digits: usize, figure: impl Fn(&Cost) -> f64) -> (String, f64) {
    let cell =
        |cost: &Cost| format!("{}{:.digits$}", if cost.solved { "" } else { ">" }, figure(cost));
    let cells: Vec<_> = costs.iter().map(cell).collect();
    let mean_log = costs.iter().map(|cost| figure(cost).ln()).sum::<f64>() / costs.len() as f64;
    (cells.join(" | "), mean_log.exp())
}
