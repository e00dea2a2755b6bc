//! Prints the time to the answer and to the stop when evaluations take uneven times, by default and
//! with `eager`, on a simulated clock. Times are multiples of the default's under an even load.
//!
//! `cargo run --release -p zosah-suites --example stragglers -- [sum] [fit] [SUITE] [--threads] [--detail]`
//!
//! With `--threads`, an evaluation that has begun cannot be ended.

use zosah::{Options, Stop};
use zosah_suites::{Kind, LOADS, SUITES, Timing, geometric_mean, race};

const KINDS: [(&str, Kind); 2] = [("sum", Kind::Sum), ("fit", Kind::Fit)];
const SEEDS: u64 = 3;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| words.iter().any(|given| given == word);
    let (_, problems) = SUITES.into_iter().find(|(name, _)| has(name)).unwrap_or(SUITES[0]);
    let (problems, can_end) = (problems(), !has("--threads"));
    let takes_all = !KINDS.iter().any(|(name, _)| has(name));
    let columns = "answer   stop  busy solved converged";
    println!("{:26} {:37} eager\nkind  width load           {columns}  {columns}", "", "default");
    for (name, kind) in KINDS.into_iter().filter(|(name, _)| takes_all || has(name)) {
        for width in [8, 64] {
            let mut even = None;
            for load in LOADS.into_iter().filter(|load| can_end || load.0 != "hangs") {
                print!("{name:6} {width:4} {:14}", load.0);
                for eager in [false, true] {
                    if load.0 == "hangs" && !eager {
                        print!("{:38}", "  never");
                        continue;
                    }
                    let options = Options::new().width(width).eager(eager);
                    let runs = (0..SEEDS).flat_map(|seed| problems.iter().map(move |p| (p, seed)));
                    let timings: Vec<Timing> = runs
                        .map(|(p, seed)| race(p, kind, &options, (load, seed), can_end))
                        .collect();
                    print_row(&timings, *even.get_or_insert_with(|| means(&timings)));
                    for (p, Timing { to_the_answer, to_the_stop, report, .. }) in
                        problems.iter().zip(&timings).filter(|_| has("--detail"))
                    {
                        let (name, n, stop) = (&p.name, p.variables.len(), report.stop);
                        eprintln!(
                            "{width} {} {eager} {name:28.28} {n:2} {to_the_answer:6.1} {to_the_stop:6.1} {stop}",
                            load.0
                        );
                    }
                }
                println!();
            }
        }
    }
}

/// To the answer, and to the stop.
fn means(timings: &[Timing]) -> (f64, f64) {
    let mean = |time: fn(&Timing) -> f64| geometric_mean(timings.iter().map(time));
    (mean(|timing| timing.to_the_answer), mean(|timing| timing.to_the_stop))
}

fn print_row(timings: &[Timing], even: (f64, f64)) {
    let (answer, stop) = means(timings);
    let (answer, stop) = (answer / even.0, stop / even.1);
    let each_seed = |of: fn(&Timing) -> bool| {
        timings.iter().filter(|timing| of(timing)).count() as f64 / SEEDS as f64
    };
    let solved = each_seed(|timing| timing.is_solved);
    let converged = each_seed(|timing| timing.report.stop == Stop::Converged);
    let busy = 100.0 * timings.iter().map(|t| t.utilisation).sum::<f64>() / timings.len() as f64;
    print!(" {answer:6.2} {stop:6.2} {busy:4.0}% {solved:6.1} {converged:9.1} ");
}
