//! The budget of rounds for designs: a change that makes them 10% slower fails here.
//!
//! `cargo test -p zosah-suites --test design_budget -- --nocapture` prints both constants anew.

use zosah_suites::{
    Posed, continuous_designs, discrete_designs, measure_design, rounds_to_the_answer,
    rounds_to_the_stop,
};

/// For each width, the rounds that were measured to the answer and to the stop, and the runs that
/// converged on an answer. Lower the rounds when the method gains.
type Measured = [(usize, f64, f64, usize); 3];

const CONTINUOUS: Measured = [(1, 17.72, 25.00, 99), (8, 5.12, 6.84, 104), (64, 3.69, 4.59, 104)];
const DISCRETE: Measured = [(1, 19.95, 82.32, 39), (8, 5.65, 16.11, 39), (64, 3.95, 10.27, 39)];
/// Another machine's last bits move these means, and change how a few runs end.
const MARGIN: f64 = 1.06;
const MORE_MISSES: usize = 3;

fn keep_to(name: &str, measured: Measured, designs: &[Posed]) {
    let found = measured.map(|(width, ..)| {
        let readings: Vec<_> = designs.iter().map(|posed| measure_design(posed, width)).collect();
        let (answer, stop) = (rounds_to_the_answer(&readings), rounds_to_the_stop(&readings));
        (width, answer, stop, readings.iter().filter(|reading| reading.is_solved).count())
    });
    println!("const {name}: Measured = {found:.2?};");
    for (now, then) in found.iter().zip(measured) {
        let is_quick = now.1 <= MARGIN * then.1 && now.2 <= MARGIN * then.2;
        assert!(is_quick && now.3 + MORE_MISSES >= then.3, "{now:.2?} was {then:?}");
    }
}

#[test]
fn limits_equalities_and_kinks_keep_to_the_budget() {
    keep_to("CONTINUOUS", CONTINUOUS, &continuous_designs());
}

#[test]
fn catalogues_keep_to_the_budget() {
    keep_to("DISCRETE", DISCRETE, &discrete_designs());
}
