//! Prints how the runs on each family of traps end, on each route.
//!
//! `cargo run --release -p zosah-suites --example honesty -- [FAMILY ...] [ROUTE ...] [--detail] [--many]`

use zosah::Options;
use zosah_suites::{FAMILIES, Grade, Route, geometric_mean, grade};

fn main() {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| words.iter().any(|given| given == word);
    let (mut families, mut routes) = (FAMILIES.to_vec(), Route::ALL.to_vec());
    if FAMILIES.iter().any(|family| has(family.0)) {
        families.retain(|family| has(family.0));
    }
    if Route::ALL.iter().any(|route| has(&format!("{route:?}"))) {
        routes.retain(|route| has(&format!("{route:?}")));
    }
    let seeds = if has("--many") {
        100
    } else if has("--few") {
        2
    } else {
        10
    };
    println!("route       family                   right honest  false success   rounds");
    for route in routes {
        let mut all = Vec::new();
        for &family in &families {
            let mut runs = Vec::new();
            // Its runs take tens of thousands of evaluations, so it gets all seeds only if it is named.
            let seeds = if family.0 == "one_flat_among_many" && !has(family.0) { 2 } else { seeds };
            for (seed, width) in (0..seeds).flat_map(|seed| [1, 8, 64].map(|width| (seed, width))) {
                let options = Options::new().width(width).keep_history(false);
                let Some((grade, report)) = grade(family, route, seed, &options) else { continue };
                if has("--detail") && grade != Grade::Right {
                    let (f, count, message) = (report.f, report.evaluations, &report.message);
                    println!(
                        "  seed {seed}, width {width}: {grade:?} at {f:.6e} after {count}: {message}"
                    );
                }
                runs.push((grade, report.success(), report.rounds as f64));
            }
            print_row(route, family.0, &runs);
            all.extend(runs);
        }
        print_row(route, "all", &all);
    }
}

/// Each run has its grade, whether it claims success, and its rounds.
fn print_row(route: Route, family: &str, runs: &[(Grade, bool, f64)]) {
    let [right, honest, wrong] = [Grade::Right, Grade::Honest, Grade::False]
        .map(|grade| runs.iter().filter(|run| run.0 == grade).count());
    let successes = runs.iter().filter(|run| run.1).count();
    let (route, rounds) = (format!("{route:?}"), geometric_mean(runs.iter().map(|run| run.2)));
    if !runs.is_empty() {
        println!("{route:12}{family:24}{right:6}{honest:7}{wrong:7}{successes:8}{rounds:9.1}");
    }
}
