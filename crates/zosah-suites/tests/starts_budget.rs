//! The budget of rounds for many starts: a change that makes them a fifth slower fails here.

use zosah_suites::{Hunt, Kind, curves, geometric_mean, hunt, landscapes};

/// For each width, the rounds that were measured, and the problems that were solved.
const MEASURED: [(usize, f64, usize); 2] = [(8, 67.9, 63), (64, 17.4, 75)];
/// Other last bits lead to other starts, which moves these means by about 6%.
const MARGIN: f64 = 1.2;
const MORE_MISSES: usize = 7;

#[test]
fn the_lowest_minimum_comes_within_the_budget() {
    let problems: Vec<_> = (20..23).flat_map(|k| [landscapes(k), curves(k)].concat()).collect();
    let found = MEASURED.map(|(width, ..)| {
        let hunts: Vec<Hunt> = problems.iter().map(|one| hunt(one, Kind::Sum, width, 0)).collect();
        let rounds = geometric_mean(hunts.iter().flat_map(|hunt| hunt.charges));
        (width, rounds, hunts.iter().filter(|hunt| hunt.is_solved).count())
    });
    for (now, then) in found.iter().zip(MEASURED) {
        assert!(now.1 <= MARGIN * then.1 && now.2 + MORE_MISSES >= then.2, "{found:.1?}");
    }
}
