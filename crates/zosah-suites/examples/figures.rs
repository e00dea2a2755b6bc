//! Prints a few figures for one part of the core, in a few seconds: the rounds to the answer and to
//! the stop, the runs that solved their problem, those that succeeded, and the false ones on traps.
//! `benches/sensitivity.py` reads them.
//!
//! `cargo run --release -p zosah-suites --example figures -- numbers|fits|designs|discrete|starts`

use zosah::Options;
use zosah_suites::{
    FAMILIES, FIT_SUITES, Grade, Kind, Posed, Reading, Route, SUITES, Until, continuous_designs,
    curves, discrete_designs, geometric_mean, grade, hunt, landscapes, measure, measure_design,
    rounds_to_the_answer, rounds_to_the_stop,
};

const WIDTHS: [usize; 3] = [1, 8, 64];

fn main() {
    let (readings, route) = match std::env::args().nth(1).as_deref() {
        Some("numbers") => (sums(false), Route::Number),
        Some("fits") => (sums(true), Route::Fit),
        Some("designs") => (designs(&continuous_designs()), Route::ActiveLimit),
        Some("discrete") => (designs(&discrete_designs()), Route::Integer),
        Some("starts") => return starts(),
        _ => return eprintln!("name one of: numbers, fits, designs, discrete, starts"),
    };
    let solved = readings.iter().filter(|reading| reading.is_solved).count();
    let successes = readings.iter().filter(|reading| reading.report.success()).count();
    let traps = FAMILIES.into_iter().flat_map(|family| [(family, 0, 1), (family, 1, 8)]);
    let is_false = |&(family, seed, width): &(_, u64, usize)| {
        let options = Options::new().width(width).max_evaluations(2000);
        grade(family, route, seed, &options).is_some_and(|(grade, _)| grade == Grade::False)
    };
    let (answer, stop) = (rounds_to_the_answer(&readings), rounds_to_the_stop(&readings));
    println!("{answer:.3} {stop:.3} {solved} {successes} {}", traps.filter(is_false).count());
}

/// Each problem of the small suites, at two of the widths in turn.
fn sums(as_fits: bool) -> Vec<Reading> {
    let suites = FIT_SUITES.into_iter().filter(|_| as_fits).chain(SUITES);
    let problems = suites.filter(|(name, _)| *name != "large").flat_map(|(_, all)| all());
    let options = Options::new().residuals(as_fits).max_evaluations(6000);
    let both = |(k, problem): (usize, _)| {
        [k, k + 1].map(|turn| measure(&problem, &options, WIDTHS[turn % 3], Until::Stop))
    };
    problems.enumerate().flat_map(both).collect()
}

fn designs(all: &[Posed]) -> Vec<Reading> {
    all.iter().flat_map(|posed| WIDTHS.map(|width| measure_design(posed, width))).collect()
}

/// These runs end at the answer, which so stands for the stop too.
fn starts() {
    let problems = (20..30).flat_map(|k| [landscapes(k), curves(k)].concat());
    let hunts: Vec<_> =
        problems.flat_map(|one| [8, 64].map(|w| hunt(&one, Kind::Sum, w, 0))).collect();
    let rounds = geometric_mean(hunts.iter().flat_map(|hunt| hunt.charges));
    let solved = hunts.iter().filter(|hunt| hunt.is_solved).count();
    println!("{rounds:.3} {rounds:.3} {solved} {solved} 0");
}
