//! Glitches and masked crashes that only some outputs, or only a lattice, can show.

use std::cell::Cell;

use zosah::{Options, Stop};

use super::{OPEN, case, scramble, square, to_digits};

/// The mass and the sag of three bars.
fn bars(x: &[f64]) -> (f64, Vec<f64>) {
    (x[0] + 2.0 * x[1] + 3.0 * x[2], vec![4.0 / x[0] + 2.0 / x[1] + 3.0 / x[2]])
}

fn whole_numbers() -> Options {
    Options::new().integers(&[true; 3]).limits(&[-OPEN], &[1.01])
}

#[test]
fn a_glitch_on_a_lattice_is_no_success() {
    let mut solved = 0;
    for glitch in 1..40 {
        let calls = Cell::new(0);
        let simulate = |x: &[f64]| {
            let (mass, sag) = bars(x);
            (if calls.replace(calls.get() + 1) == glitch { mass / 2.0 } else { mass }, sag)
        };
        let run = case(&[20.0; 3], simulate).within(&[(1.0, 24.0)]).run(whole_numbers().width(1));
        let report = &run.report;
        assert!(
            !report.success() || report.f == bars(&report.x).0 && report.f <= 50.0,
            "{glitch}: {report}"
        );
        solved += usize::from(report.success());
    }
    assert!(solved >= 20, "{solved}");
}

#[test]
fn nor_are_scattered_zeros_on_one() {
    let simulate = |x: &[f64]| match x != [20.0; 3] && scramble(x) < 0.07 {
        true => (0.0, vec![0.0]),
        false => bars(x),
    };
    case(&[20.0; 3], simulate).within(&[(1.0, 24.0)]).with(whole_numbers()).must(|run| {
        run.report.f > 0.0
            || run.report.stop == Stop::Stalled && run.report.message.contains("jump")
    });
}

#[test]
fn a_count_of_mismatches_is_no_glitch() {
    let mismatches = |x: &[f64]| 5.0 + x.iter().filter(|&&x| x != 2.0).count() as f64;
    let options = Options::new().integers(&[true; 3]);
    case(&[1.0; 3], mismatches)
        .within(&[(0.0, 4.0)])
        .with(options)
        .must_converge_to(&[2.0; 3], 5.0);
}

#[test]
fn a_limited_output_that_drops_to_zero_is_named() {
    let simulate = |x: &[f64]| if x[2] < 9.0 { (bars(x).0, vec![0.0]) } else { bars(x) };
    case(&[20.0; 3], simulate).within(&[(1.0, 24.0)]).limited(&[(-OPEN, 1.0)]).must(|run| {
        run.report.stop == Stop::Stalled && run.report.message.contains("in constraints[0]")
    });
}

#[test]
fn so_is_one_on_a_lattice() {
    let simulate = |x: &[f64]| if x[2] < 9.0 { (bars(x).0, vec![0.0]) } else { bars(x) };
    case(&[20.0; 3], simulate).within(&[(1.0, 24.0)]).with(whole_numbers()).must(|run| {
        run.report.stop == Stop::Stalled && run.report.message.contains("in constraints[0]")
    });
}

#[test]
fn one_that_fades_to_zero_is_met() {
    let simulate =
        |x: &[f64]| (1.0 + square(x[0] - 1.0) + square(x[1]), vec![(x[0] - 2.5).max(0.0)]);
    case(&[4.2, 1.0], simulate).limited(&[(-OPEN, 0.5)]).must_converge_to(&[1.0, 0.0], 1.0);
}

/// The outputs of a·exp(−kt) + c at 30 times.
fn decay(p: &[f64]) -> impl Iterator<Item = f64> {
    (1..=30).map(|i| p[0] * (-p[1] * f64::from(i) / 3.0).exp() + p[2])
}

fn misfits(outputs: impl Iterator<Item = f64>) -> Vec<f64> {
    let data = decay(&[3.0, 0.5, 1.0]).map(|y| y + 0.05 * scramble(&[y]));
    outputs.zip(data).map(|(y, datum)| (y - datum) / 0.05).collect()
}

#[test]
fn four_digits_do_not_hide_a_parameter_in_large_units() {
    let simulate = |p: &[f64]| misfits(decay(&[p[0], p[1], p[2] / 1e5]).map(|y| to_digits(y, 4)));
    let options = Options::new().residuals(true).absolute_errors(true);
    case(&[1.0, 1.0, 0.0], simulate)
        .with(options)
        .must(|run| run.report.success() && run.report.f < 30.0);
}

#[test]
fn one_glitch_is_not_taken_for_noise() {
    for glitch in 1..40 {
        let calls = Cell::new(0);
        let simulate = |p: &[f64]| {
            let factor = if calls.replace(calls.get() + 1) == glitch { 0.5 } else { 1.0 };
            misfits(decay(p).map(|y| factor * y))
        };
        let run = case(&[1.0, 1.0, 0.0], simulate).run(Options::new().residuals(true).width(1));
        assert!(run.converged() && run.report.f < 30.0, "{glitch}: {}", run.report);
    }
}
