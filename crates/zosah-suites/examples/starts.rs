//! Prints the rounds to the lowest of many minima: with `starts`, and with whole searches from random
//! points side by side, which is what a user could script.
//!
//! `cargo run --release -p zosah-suites --example starts -- [--detail]`

use zosah_suites::{Hunt, Kind, Problem, curves, geometric_mean, hunt, hunt_by_hand, landscapes};

/// The method was tuned on the instances below 10.
const INSTANCES: std::ops::Range<u64> = 100..105;

fn main() {
    let is_detailed = std::env::args().any(|word| word == "--detail");
    let suites = [
        ("landscapes", landscapes as fn(u64) -> Vec<Problem>, Kind::Sum),
        ("curves", curves, Kind::Sum),
        ("curves, fitted", curves, Kind::Fit),
    ];
    println!("suite           width   starts solved  by hand solved  of");
    for (suite, problems, kind) in suites {
        let problems: Vec<Problem> = INSTANCES.flat_map(problems).collect();
        for width in [1, 8, 64] {
            let both = |(seed, problem)| {
                [hunt(problem, kind, width, seed), hunt_by_hand(problem, kind, width, seed)]
            };
            let hunts: Vec<[Hunt; 2]> = (0..).zip(&problems).map(both).collect();
            for (problem, [ours, scripted]) in problems.iter().zip(&hunts).filter(|_| is_detailed) {
                println!("  {:16} {:6?} {:6?}", problem.name, ours.charges, scripted.charges);
            }
            print!("{suite:15} {width:5}");
            for k in 0..2 {
                let rounds = geometric_mean(hunts.iter().flat_map(|pair| pair[k].charges));
                print!(" {rounds:8.1} {:6}", hunts.iter().filter(|pair| pair[k].is_solved).count());
            }
            println!(" {:3}", problems.len());
        }
    }
}
