//! Prints what uneven evaluations cost, by default and with `eager`, on a simulated clock. Times are
//! multiples of the default's under an even load.
//!
//! `cargo run --release -p zosah-suites --example stragglers -- [sum] [fit] [design] [SUITE] [--processes] [--detail]`
//!
//! With `--processes`, an evaluation that is far overdue can be ended, and one load has hangs.

use zosah::Stop;
use zosah_suites::{Course, Kind, LOADS, SUITES, Timing, geometric_mean};

const KINDS: [&str; 3] = ["sum", "fit", "design"];
const SEEDS: u64 = 3;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| words.iter().any(|given| given == word);
    let (_, suite) = SUITES.into_iter().find(|(name, _)| has(name)).unwrap_or(SUITES[0]);
    let courses_of = |kind| suite().into_iter().map(|problem| Course::of(problem, kind)).collect();
    let can_end = has("--processes");
    let columns = "answer   stop  busy solved converged";
    println!("{:27}{:38}eager\nkind  width load           {columns}  {columns}", "", "default");
    for kind in KINDS.into_iter().filter(|kind| has(kind) || !KINDS.into_iter().any(has)) {
        let courses = match kind {
            "design" => Course::designs(),
            "fit" => courses_of(Kind::Fit),
            _ => courses_of(Kind::Sum),
        };
        let runs = || (0..SEEDS).flat_map(|seed| courses.iter().map(move |course| (course, seed)));
        for width in [8, 64] {
            let mut even = None;
            for load in LOADS.into_iter().filter(|load| can_end || load.0 != "hangs") {
                let mut cells = |eager: bool| {
                    let time = |(course, seed): (&Course, _)| {
                        let timing = course.time(load, (width, can_end), eager, seed);
                        if has("--detail") {
                            let (name, time) = (&course.name, timing.to_the_answer);
                            eprintln!(
                                "{width} {} {eager} {name}: {time:.1}, {}",
                                load.0, timing.report.message
                            );
                        }
                        timing
                    };
                    let timings: Vec<Timing> = runs().map(time).collect();
                    describe(&timings, *even.get_or_insert_with(|| means(&timings)))
                };
                let default = if load.0 == "hangs" { " never".into() } else { cells(false) };
                println!("{kind:6} {width:4} {:14} {default:37} {}", load.0, cells(true));
            }
        }
    }
}

/// To the answer, and to the stop.
fn means(timings: &[Timing]) -> (f64, f64) {
    let mean = |time: fn(&Timing) -> f64| geometric_mean(timings.iter().map(time));
    (mean(|timing| timing.to_the_answer), mean(|timing| timing.to_the_stop))
}

fn describe(timings: &[Timing], even: (f64, f64)) -> String {
    let (answer, stop) = means(timings);
    let (answer, stop) = (answer / even.0, stop / even.1);
    let each_seed = |of: fn(&Timing) -> bool| {
        timings.iter().filter(|timing| of(timing)).count() as f64 / SEEDS as f64
    };
    let solved = each_seed(|timing| timing.is_solved);
    let converged = each_seed(|timing| timing.report.stop == Stop::Converged);
    let busy = 100.0 * timings.iter().map(|t| t.utilisation).sum::<f64>() / timings.len() as f64;
    format!("{answer:6.2} {stop:6.2} {busy:4.0}% {solved:6.1} {converged:9.1}")
}
