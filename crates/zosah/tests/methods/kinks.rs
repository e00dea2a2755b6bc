//! Designs whose simulation prints only the largest of several numbers.

use zosah::{Outcome, Stop};

use super::{Case, OPEN, Run, case, scramble, square, to_digits};

/// The stress in section i is i/xᵢ², so the least Σxᵢ that keeps all of them under 1 is Σ√i.
const LEAST: f64 = 8.382_332_347;

fn peak_stress(x: &[f64]) -> f64 {
    x.iter().zip(1..).map(|(x, i)| f64::from(i) / square(*x)).fold(0.0, f64::max)
}

fn beam<R: Into<Outcome>>(simulate: fn(&[f64]) -> R) -> Case<fn(&[f64]) -> R> {
    case(&[4.0; 5], simulate).within(&[(0.1, 30.0)])
}

fn printed(x: &[f64]) -> (f64, Vec<f64>) {
    (to_digits(x.iter().sum(), 6), vec![to_digits(peak_stress(x), 6)])
}

fn is_light(run: &Run) -> bool {
    let left = run.report.f - LEAST;
    run.report.feasible && run.is_good_within(left, 1.0) && left < 0.005 * LEAST
}

#[test]
fn a_limit_on_a_peak_is_followed_to_where_all_pieces_meet() {
    beam(printed).limited(&[(-OPEN, 1.0)]).must(|run| {
        is_light(run) && run.report.rounds < 700 && run.report.message.contains("kinks in")
    });
}

#[test]
fn so_is_a_lower_limit_on_a_least_number() {
    beam(|x| (x.iter().sum::<f64>(), vec![peak_stress(x).recip()]))
        .limited(&[(1.0, OPEN)])
        .must(is_light);
}

#[test]
fn probes_that_fail_are_tried_again() {
    let flaky = |x: &[f64]| match scramble(x) < 0.05 && x != [4.0; 5] {
        true => (f64::NAN, vec![f64::NAN]),
        false => printed(x),
    };
    beam(flaky).limited(&[(-OPEN, 1.0)]).must(is_light);
}

#[test]
fn the_objective_may_be_the_peak() {
    beam(|x| (to_digits(peak_stress(x), 6), vec![x.iter().sum::<f64>()]))
        .limited(&[(-OPEN, LEAST)])
        .must(|run| run.is_good_within(run.report.f - 1.0, 1.0) && run.report.f < 1.01);
}

#[test]
fn a_narrow_valley_beside_a_kink_is_not_called_good() {
    let valley = |x: &[f64]| {
        let walls = 1e4 * square(x[5] - x[6]) + 1e-3 * square(x[5] - 12.0);
        let (mass, stress) = printed(&x[..5]);
        (to_digits(mass + walls, 6), stress)
    };
    case(&[4.0; 7], valley).within(&[(0.1, 30.0)]).limited(&[(-OPEN, 1.0)]).must(|run| {
        run.report.stop == Stop::Stalled || run.is_good_within(run.report.f - LEAST, 1.0)
    });
}
