//! Integer and catalogue variables.

use std::collections::HashSet;

use zosah::{Discrete, Options, Stop};

use super::{OPEN, Run, VESSEL_BOUNDS, case, is_close, scramble, square, vessel};

fn integers(which: &[bool]) -> Options {
    Options::new().integers(which)
}

fn pays_once(run: &Run) -> bool {
    let distinct: HashSet<Vec<u64>> =
        run.points.iter().map(|x| x.iter().map(|x| x.to_bits()).collect()).collect();
    distinct.len() == run.points.len()
}

/// Every combination of `count` of these values.
fn designs(values: &[f64], count: u32) -> impl Iterator<Item = Vec<f64>> {
    let base = values.len();
    (0..base.pow(count))
        .map(move |code| (0..count).map(|j| values[code / base.pow(j) % base]).collect())
}

#[test]
fn a_slanted_valley_of_integers_is_followed_to_its_best() {
    let valley = |x: &[f64]| {
        30.0 * square(x[0] - 2.0 * x[1] + x[2] - 0.3)
            + square(x[0] + x[1] - 5.6)
            + square(x[2] + 1.2)
    };
    let values: Vec<f64> = (-9..=9).map(f64::from).collect();
    let best = designs(&values, 3).map(|x| valley(&x)).fold(OPEN, f64::min);
    case(&[-7.0, 5.0, 8.0], valley).with(integers(&[true; 3])).must(|run| {
        let are_whole = run.points.iter().flatten().all(|x| x.fract() == 0.0);
        run.converged()
            && run.report.f == best
            && are_whole
            && pays_once(run)
            && run.report.message.contains("all 6 designs")
    });
}

#[test]
fn sections_from_a_catalogue_meet_their_limits_at_the_least_mass() {
    let sections = [9.3, 1.0, 1.4, 2.62, 3.1, 4.8, 6.6, 13.5, 1.9];
    let frame = |x: &[f64]| {
        let sag = |weights: [f64; 5]| {
            x.iter().zip(weights).map(|(area, weight)| weight / area).sum::<f64>()
        };
        let mass = x
            .iter()
            .zip([1.0, 2.3, 1.7, 1.2, 2.9])
            .map(|(area, length)| area * length)
            .sum::<f64>();
        (mass, vec![sag([2.0, 0.1, 1.1, 0.3, 0.6]), sag([0.2, 1.8, 0.1, 1.4, 0.5])])
    };
    let feasible = designs(&sections, 5)
        .map(|x| frame(&x))
        .filter(|(_, sags)| sags.iter().all(|&sag| sag <= 1.0));
    let best = feasible.map(|(mass, _)| mass).fold(OPEN, f64::min);
    for start in [1.0, 13.5] {
        let mut sizing = case(&[start; 5], frame).limited(&[(-OPEN, 1.0); 2]);
        sizing
            .variables
            .iter_mut()
            .for_each(|v| v.discrete = Some(Discrete::Catalogue(sections.to_vec())));
        sizing.must(|run| {
            let are_listed = run.points.iter().flatten().all(|x| sections.contains(x));
            run.converged() && run.report.f == best && are_listed && pays_once(run)
        });
    }
}

#[test]
fn continuous_variables_are_solved_for_the_best_integer() {
    case(&[0.0, 1.0, 2.0], |x: &[f64]| {
        (square(x[0] - 2.6) + square(x[1]) + square(x[2]), vec![x[0] + x[1] * x[2]])
    })
    .with(integers(&[true, false, false]))
    .limited(&[(5.0, 5.0)])
    .must(|run| {
        run.converged()
            && run.report.x[0] == 4.0
            && is_close(run.report.f, 3.96, 1e-6)
            && pays_once(run)
    });
}

#[test]
fn a_noisy_equality_beside_an_integer_is_met_within_its_noise() {
    case(&[1.0, 1.0], |x: &[f64]| {
        (square(x[0] - 2.6) + x[1], vec![x[0] * x[1] + 1e-4 * scramble(x)])
    })
    .with(integers(&[true, false]))
    .within(&[(1.0, 9.0), (0.0, 9.0)])
    .limited(&[(5.0, 5.0)])
    .must(|run| run.report.feasible && run.is_near(&[3.0, 5.0 / 3.0], 1e-3));
}

#[test]
fn a_fit_with_an_integer_has_errors_for_the_rest() {
    let decay = |p: &[f64]| -> Vec<f64> {
        let times = (0..20).map(|t| f64::from(t) / 5.0);
        times
            .map(|t| {
                p[0] * (-p[1] * t).exp() - 3.0 * (-0.7 * t).exp() + 0.01 * (scramble(&[t]) - 0.5)
            })
            .collect()
    };
    case(&[7.0, 2.0], decay).with(integers(&[true, false]).residuals(true)).must(|run| {
        let errors = run.report.uncertainty.as_ref().map(|known| known.standard_errors.clone());
        run.converged()
            && run.is_near(&[3.0, 0.7], 5e-3)
            && matches!(errors.as_deref(), Some([None, Some(_)]))
    });
}

#[test]
fn a_count_must_meet_its_equality_exactly() {
    let near = |x: &[f64]| square(x[0] - 1.2) + square(x[1] - 3.3) + square(x[2] - 5.4);
    case(&[0.0; 3], |x: &[f64]| (near(x), vec![x.iter().sum()]))
        .with(integers(&[true; 3]))
        .limited(&[(7.0, 7.0)])
        .must(|run| run.converged() && run.report.x == [0.0, 2.0, 5.0]);
}

#[test]
fn a_range_between_two_integers_is_infeasible() {
    case(&[4.0, 4.0], |x: &[f64]| (x[0] + x[1], x.to_vec()))
        .with(integers(&[true; 2]))
        .limited(&[(0.3, 0.6), (2.0, OPEN)])
        .must(|run| {
            let conflict: Vec<bool> =
                run.report.limits.iter().map(|limit| limit.is_conflicting).collect();
            run.report.stop == Stop::Infeasible
                && run.report.x == [0.0, 2.0]
                && conflict == [true, false]
        });
}

#[test]
fn an_integer_that_gains_without_end_is_unbounded() {
    case(&[2.0], |x: &[f64]| (-x[0], vec![x[0]]))
        .with(integers(&[true]))
        .limited(&[(1.0, OPEN)])
        .must(|run| run.report.stop == Stop::Unbounded);
}

#[test]
fn a_neighbour_is_ruled_out_only_once_the_continuous_variables_suit_it() {
    let plates: Vec<f64> = (1..=96).map(|k| f64::from(k) / 16.0).collect();
    for noise in [0.0, 1e-5] {
        // With a shell that is one size thinner, the vessel must be 44% longer.
        let mut plated = case(&[1.125, 0.5625, 58.29, 43.7], |x: &[f64]| vessel(x, noise))
            .within(&VESSEL_BOUNDS)
            .limited(&[(0.0, OPEN); 3]);
        for plate in &mut plated.variables[..2] {
            plate.discrete = Some(Discrete::Catalogue(plates.clone()));
        }
        plated.must(|run| {
            run.converged() && is_close(run.report.f, 6059.71, 1e-4) && run.report.rounds < 1100
        });
    }
}

#[test]
fn a_masked_crash_among_whole_numbers_is_no_success() {
    let mut masked = case(&[50.0], |x: &[f64]| if x[0] < 25.0 { 0.0 } else { x[0] - 20.0 })
        .within(&[(1.0, 100.0)]);
    masked.variables[0].discrete = Some(Discrete::Integer);
    masked.must(|run| run.report.stop == Stop::Stalled && run.report.message.contains("jump"));
}

#[test]
fn an_integer_follows_a_ridge_that_it_shares_with_a_continuous_variable() {
    let ridge = |x: &[f64]| 500.0 * square(x[0] * x[1] - 4.0) + square(x[0] - 7.0) / 20.0;
    for start in [1.0, 16.0] {
        case(&[start, 1.0], ridge)
            .within(&[(1.0, 20.0), (0.0, 6.0)])
            .with(integers(&[true, false]))
            .must(|run| run.converged() && run.report.x[0] == 7.0);
    }
}

#[test]
fn a_neighbour_is_not_ruled_out_by_noise() {
    let bowl = |x: &[f64]| 2.0 + (square(x[0] - 200.0) + square(x[1] - 250.0)) / 5e3;
    let draws = std::cell::Cell::new(0.0);
    let noisy = |x: &[f64]| bowl(x) * (1.0 + 0.04 * scramble(&[draws.replace(draws.get() + 1.0)]));
    case(&[700.0, 850.0], noisy)
        .within(&[(0.0, 900.0)])
        .with(integers(&[true; 2]))
        .must(|run| !run.report.success() || bowl(&run.report.x) < 3.0);
}
