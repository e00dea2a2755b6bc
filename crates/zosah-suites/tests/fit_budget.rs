//! The least-squares method's budget of rounds: a change that makes it 10% slower fails here.

use zosah::Options;
use zosah_suites::{FIT_SUITES, SUITES, Until, measure, rounds_to_the_answer, rounds_to_the_stop};

/// For each width, the rounds that were measured to the answer and to the stop, and the problems
/// that were solved. Lower the rounds when the method gains.
const MEASURED: [(usize, f64, f64, usize); 3] =
    [(1, 18.2, 48.9, 211), (8, 5.23, 11.7, 209), (64, 3.29, 7.19, 212)];
/// Another machine's last bits move these means by 1 to 2%, and a few problems to other minima.
const MARGIN: f64 = 1.06;
const MORE_MISSES: usize = 4;

#[test]
fn the_answer_and_the_stop_come_within_the_budget() {
    let sums =
        SUITES.into_iter().filter(|(name, _)| ["summed", "crashing", "boxed"].contains(name));
    let problems: Vec<_> = FIT_SUITES.into_iter().chain(sums).flat_map(|(_, all)| all()).collect();
    let found = MEASURED.map(|(width, ..)| {
        let options = Options::new().residuals(true);
        let readings: Vec<_> =
            problems.iter().map(|p| measure(p, &options, width, Until::Stop)).collect();
        let (answer, stop) = (rounds_to_the_answer(&readings), rounds_to_the_stop(&readings));
        (width, answer, stop, readings.iter().filter(|reading| reading.is_solved).count())
    });
    for (now, then) in found.iter().zip(MEASURED) {
        let is_quick = now.1 <= MARGIN * then.1 && now.2 <= MARGIN * then.2;
        assert!(is_quick && now.3 + MORE_MISSES >= then.3, "{found:.2?}");
    }
}
