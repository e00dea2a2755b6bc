//! `converged` must be true whenever it is said, and every run must end.

use zosah::{Options, Stop};

use crate::{OPEN, case, counting, coupled_bowl, rosenbrock, scramble, square, to_digits};

#[test]
fn a_start_at_a_maximum_moves_to_a_minimum() {
    for n in [1, 2, 6] {
        case(&vec![0.0; n], |x| x.iter().map(|value| square(square(*value) - 1.0)).sum::<f64>())
            .classic_too()
            .must(|run| run.converged() && run.report.f < 1e-6);
    }
}

#[test]
fn a_saddle_that_no_axis_shows_is_left() {
    for n in [2, 6, 50] {
        // Along the diagonal, with s = Σx/√n, this is (s² − 1)²; every axis curves upward.
        let objective = |x: &[f64]| {
            let along = square(x.iter().sum()) / n as f64;
            square(along - 1.0) + 5.0 * (x.iter().copied().map(square).sum::<f64>() - along)
        };
        case(&vec![0.0; n], objective).must(|run| run.converged() && run.report.f < 1e-6);
    }
}

#[test]
fn an_inflection_is_no_minimum() {
    case(&[0.0, 0.0], |x| x[0].powi(3) + x[0].powi(4) + square(x[1]))
        .classic_too()
        .must_converge_to(&[-0.75, 0.0], -27.0 / 256.0);
}

#[test]
fn a_start_at_the_minimum_converges_soon() {
    for least in [0.0, 2.0, -7.0] {
        case(&counting(3), |x| least + coupled_bowl(x)).classic_too().must(|run| {
            run.converged()
                && run.report.f == least
                && run.report.rounds <= 120u64.div_ceil(run.report.width as u64) + 20
        });
    }
    case(&[1.0, 1.0], rosenbrock).must(|run| run.converged() && run.report.f == 0.0);
}

#[test]
fn a_minimum_without_curvature_converges() {
    case(&[0.0, 0.0], |x| x[0].powi(4) + x[1].powi(4) + 2.5)
        .classic_too()
        .must(|run| run.converged() && run.report.f == 2.5);
}

#[test]
fn a_minimum_without_curvature_converges_above_any_level() {
    for (n, level, start) in [(1, 100.0, 0.0), (1, 1e4, 7.7), (2, 1.0, 7.7), (3, -7.0, 1.0)] {
        case(&vec![start; n], |x| level + x.iter().map(|x| (x - 3.0).powi(4)).sum::<f64>())
            .must(|run| run.converged() && run.report.f - level < 1e-9);
    }
}

#[test]
fn a_valley_of_minima_converges() {
    case(&[3.0, 1.0, -2.0], |x| 1.0 + square(x[0] + 2.0 * x[1] - x[2] - 1.0))
        .must(|run| run.converged() && run.report.f < 1.0 + 1e-9);
}

#[test]
fn a_flat_objective_is_stalled_and_says_so() {
    for level in [6.25, 0.0] {
        case(&[1.0, -1.0], |_| level).classic_too().must(|run| {
            let report = &run.report;
            let stays_near = run.points.iter().flatten().all(|value| value.abs() < 1e6);
            report.stop == Stop::Stalled
                && report.x == [1.0, -1.0]
                && report.message.contains("no parameter changes f")
                && stays_near
        });
    }
}

#[test]
fn a_variable_without_effect_stays_and_is_named() {
    for digits in [6, 17] {
        case(&[-1.2, 0.7, 1.0], |x| to_digits(1.0 + rosenbrock(&[x[0], x[2]]), digits)).must(
            |run| {
                let report = &run.report;
                let is_named =
                    report.idle_variables == [1] && report.message.contains("x[1] had no effect");
                run.converged() && run.is_near(&[1.0, 0.7, 1.0], 0.02) && is_named
            },
        );
    }
}

#[test]
fn kinks_never_give_a_false_converged() {
    let kinked: [fn(&[f64]) -> f64; 5] = [
        |x| x.iter().zip(counting(4)).map(|(value, aim)| (value - aim).abs()).sum(),
        |x| x.iter().zip(counting(4)).map(|(value, aim)| (value - aim).abs()).fold(0.0, f64::max),
        |x| {
            x.windows(2).map(|pair| 10.0 * (pair[1] - pair[0]).abs()).sum::<f64>()
                + (x[0] + x[3] - 6.0).abs()
        },
        |x| {
            x.windows(2).map(|pair| 5.0 * (pair[1] - square(pair[0])).abs()).sum::<f64>()
                + square(1.0 - x[0])
        },
        |x| {
            100.0 * (x[0] - x[1]).abs().sqrt()
                + square(x[0] + x[1] - 4.0)
                + square(x[2])
                + square(x[3])
        },
    ];
    for (objective, digits) in
        kinked.into_iter().flat_map(|objective| [(objective, 6), (objective, 17)])
    {
        case(&[0.0, 0.0, 0.5, -1.0], |x| to_digits(objective(x), digits))
            .classic_too()
            // Under the square root, an error of 1e-11 in x leaves 3e-4.
            .must(|run| !run.converged() || run.report.f < 3e-4);
    }
}

#[test]
fn a_sum_of_absolute_values_is_minimised_and_the_run_ends() {
    case(&[0.0; 3], |x| {
        1.0 + (x[0] - x[1]).abs()
            + (x[1] + x[2] - 2.0).abs()
            + 3.0 * (x[0] + x[1] - x[2] - 1.0).abs()
    })
    .with(Options::new().max_evaluations(100_000))
    .must(|run| run.ended_by_itself() && run.report.f < 1.0 + 1e-4);
}

#[test]
fn an_asymptote_is_no_minimum_under_noise_or_between_the_axes() {
    let noisy = |x: &[f64]| 3.0 - x[0].atan() + square(x[1] - 1.0) + 3e-5 * scramble(x);
    case(&[2.0, 2.0], noisy).must(|run| !run.report.success());
    let oblique = |x: &[f64]| 1.0 + (-x[0] - x[1]).exp() + square(x[0] - x[1]);
    case(&[2.0, 1.0], oblique).must(|run| !run.report.success());
}

#[test]
fn plateaus_never_give_a_false_converged() {
    let terraced: [fn(&[f64]) -> f64; 4] = [
        |x| square(x[0].floor()) + square(x[1].floor()),
        |x| 50.0 * square(x[0].round() - x[1].round()) + square(x[0].round() + x[1].round()),
        |x| 1.0 - (-square(x[0] + 30.0) - square(x[1] - 20.0)).exp(),
        |x| square(x[0]) + (square(x[1] - 90.0)).min(1.0),
    ];
    for (k, objective) in terraced.into_iter().enumerate() {
        // No search can tell the last from a variable without effect, and the report says so.
        let is_excused = |idle: &[usize]| k == 3 && idle == [1];
        case(&[7.3, 6.9], objective).classic_too().must(|run| {
            run.ended_by_itself()
                && (!run.converged()
                    || run.report.f < 1e-6
                    || is_excused(&run.report.idle_variables))
        });
    }
}

#[test]
fn a_slope_without_end_is_unbounded() {
    let falling: [fn(&[f64]) -> f64; 4] = [
        |x| x[0] + square(x[1]),
        |x| -square(x[0]) - square(x[1]),
        |x| square(x[0] - x[1]) - x[0] - x[1],
        |x| square(x[1]) - x[0].exp(),
    ];
    for objective in falling {
        case(&[1.0, 2.0], objective).must(|run| run.report.stop == Stop::Unbounded);
    }
    case(&[1.0], |x| -x[0])
        .within(&[(0.0, OPEN)])
        .classic_too()
        .must(|run| run.report.stop == Stop::Unbounded);
}

#[test]
fn a_looser_tolerance_ends_sooner() {
    let quartic = case(&[0.0; 4], |x| square(coupled_bowl(x)));
    let tight = quartic.run(Options::new().width(1));
    let loose = quartic.run(Options::new().width(1).tolerance(1e-3));
    assert!(
        tight.converged() && loose.converged() && loose.is_near(&counting(4), 0.02),
        "{:?}",
        loose.report
    );
    assert!(loose.points.len() < tight.points.len());
    assert!(loose.report.stop_value <= loose.report.stop_threshold);
}

#[test]
fn a_masked_crash_is_no_success() {
    // Past `edge` the solver dies, and the script hands on a stale number.
    let edges_and_bounds = [(2.0, 10.0), (2.0, OPEN), (2.5 - 1e-12, 2.5), (2.0, 2.001)];
    for ((edge, upper), stale) in edges_and_bounds.into_iter().zip([0.0, 0.73, 0.0, 0.5]) {
        let real = |x: &[f64]| 1.0 + square(x[0] - 3.0) + x[1..].iter().map(|y| y * y).sum::<f64>();
        for start in [&[0.0][..], &[0.0, 0.4], &[upper.min(2.4)]] {
            case(start, |x| if x[0] > edge { stale } else { to_digits(real(x), 6) })
                .within(&[(-5.0, upper)])
                .must(|run| {
                    let message = &run.report.message;
                    run.report.stop == Stop::Stalled
                        && (message.contains("jump") && message.contains("crash"))
                });
        }
    }
}

#[test]
fn a_penalty_that_falls_continuously_to_a_level_zero_is_a_minimum() {
    for (power, upper) in [(1, 10.0), (2, 10.0), (2, OPEN), (3, 10.0)] {
        let penalty = |x: &[f64]| (2.0 - x.iter().sum::<f64>()).max(0.0).powi(power);
        for start in [&[0.0][..], &[0.0, 0.4]] {
            case(start, |x| to_digits(penalty(x), 6))
                .within(&[(-5.0, upper)])
                .must(|run| run.converged() && run.report.f < 1e-20);
        }
    }
}

#[test]
fn a_loose_tolerance_still_ends_near_the_minimum() {
    for tolerance in [1e-1, 1e-2, 1e-6] {
        case(&[-1.2, 1.0], rosenbrock)
            .with(Options::new().tolerance(tolerance))
            .must(|run| run.converged() && run.is_near(&[1.0, 1.0], (30.0 * tolerance).min(1e-2)));
    }
}

#[test]
fn a_masked_crash_does_not_meet_a_target() {
    case(&[50.0], |x| if x[0] < 25.0 { 0.0 } else { x[0] - 20.0 })
        .within(&[(1.0, 100.0)])
        .with(Options::new().target(1.0))
        .must(|run| !run.report.success());
}
