//! Limits on outputs, and objectives that are reduced from a vector.

use zosah::{Options, Reduce, Rounding, Stop};

use super::{
    OPEN, Run, VESSEL_BOUNDS, case, is_close, rosenbrock, scramble, square, to_digits, vessel,
};

fn at_most(upper: f64) -> (f64, f64) {
    (-OPEN, upper)
}

fn at_least(lower: f64) -> (f64, f64) {
    (lower, OPEN)
}

fn exactly(value: f64) -> (f64, f64) {
    (value, value)
}

fn norm2(x: &[f64]) -> f64 {
    x.iter().copied().map(square).sum()
}

/// x + 2y, and x² + y². Within x² + y² ≤ 5 the least is −5, at (−1, −2).
fn disc(x: &[f64]) -> (f64, Vec<f64>) {
    (x[0] + 2.0 * x[1], vec![norm2(x)])
}

fn conflict(run: &Run) -> Vec<bool> {
    run.report.limits.iter().map(|limit| limit.is_conflicting).collect()
}

#[test]
fn limits_that_conflict_are_named_with_the_least_worst_violation() {
    case(&[0.0, 0.0], |x: &[f64]| (norm2(x), vec![x[0], x[1], x[0]]))
        .limited(&[at_least(3.0), at_most(9.0), at_most(2.0)])
        .must(|run| {
            let named = run.report.message.contains("constraints[0], constraints[2]");
            let is_least = is_close(run.report.violation, 0.5, 1e-6) && !run.report.feasible;
            run.report.stop == Stop::Infeasible
                && named
                && is_least
                && conflict(run) == [true, false, true]
        });
}

#[test]
fn a_lower_infeasible_start_is_not_the_result() {
    case(&[2.0, 2.0], |x: &[f64]| (square(x[0] - 2.0) + square(x[1] - 2.0), vec![x[0] + x[1]]))
        .limited(&[at_most(2.0)])
        .must(|run| {
            run.converged()
                && run.is_at(&[1.0, 1.0], 2.0)
                && run.report.x[0] + run.report.x[1] <= 2.0
        });
}

#[test]
fn the_units_of_a_limit_change_nothing_but_its_multiplier() {
    for unit in [1e-9, 1.0, 1e9] {
        for (shift, limit) in [(0.0, at_most(5.0 * unit)), (5.0, exactly(0.0))] {
            case(&[0.0, 0.0], |x: &[f64]| (disc(x).0, vec![unit * (norm2(x) - shift)]))
                .limited(&[limit])
                .must(|run| {
                    let multiplier = run.report.limits[0].multiplier.unwrap_or(0.0);
                    run.converged()
                        && run.is_at(&[-1.0, -2.0], -5.0)
                        && is_close(multiplier * unit, -0.5, 1e-3)
                });
        }
    }
}

#[test]
fn a_maximum_has_multipliers_of_its_own_sign() {
    case(&[0.0, 0.0], disc).with(Options::new().maximize(true)).limited(&[at_most(5.0)]).must(
        |run| {
            run.is_at(&[1.0, 2.0], 5.0)
                && is_close(run.report.limits[0].multiplier.unwrap_or(0.0), 0.5, 1e-3)
        },
    );
}

#[test]
fn the_result_is_the_best_feasible_point_at_every_budget() {
    for budget in 1..=50 {
        case(&[0.0, 0.0], disc)
            .with(Options::new().max_evaluations(budget))
            .limited(&[at_most(5.0)])
            .must(|run| {
                let feasible = run.points.iter().filter(|x| norm2(x) <= 5.0);
                run.report.feasible
                    && run.report.f == feasible.map(|x| disc(x).0).fold(OPEN, f64::min)
            });
    }
}

#[test]
fn repeated_equalities_are_one() {
    for digits in [6, 17] {
        let sums =
            |x: &[f64]| [1.0, 1.0, 3.0].map(|times| to_digits(times * (x[0] + x[1]), digits));
        case(&[0.0, 1.0], |x: &[f64]| (to_digits(norm2(x), digits), sums(x).to_vec()))
            .limited(&[exactly(4.0), exactly(4.0), exactly(12.0)])
            .must(|run| {
                let holds = run
                    .report
                    .limits
                    .iter()
                    .all(|l| (l.value - l.upper).abs() <= l.tolerance && l.tolerance <= 1e-3);
                run.converged() && holds && run.is_near(&[2.0, 2.0], 5e-3)
            });
    }
}

#[test]
fn limits_that_leave_no_room_are_met_exactly() {
    case(&[3.0, 1.0], |x: &[f64]| {
        (square(x[0]) + 2.0 * square(x[1]), vec![x[0] + x[1] - 1.0, 1.0 - x[0] - x[1]])
    })
    .limited(&[at_least(0.0); 2])
    .must_converge_to(&[2.0 / 3.0, 1.0 / 3.0], 2.0 / 3.0);
    let one_point = |x: &[f64]| {
        let f = (x[0] - 1.0).powi(4) + (x[1] - 1.0).powi(4);
        (f, vec![square(x[0]) - x[1] / 2.0, square(x[1]) - x[0] / 2.0])
    };
    case(&[0.9, 1.1], one_point)
        .within(&[(0.5, 5.8), (-2.9, 2.9)])
        .limited(&[at_most(0.0); 2])
        .must_converge_to(&[0.5, 0.5], 0.125);
}

#[test]
fn points_may_fail_outside_a_domain_and_past_a_limit() {
    let entropy = |x: &[f64]| -x[0].ln() - 2.0 * x[1].ln() - 3.0 * (1.0 - x[0] - x[1]).ln();
    case(&[0.1, 0.1], |x: &[f64]| (entropy(x), vec![x[0] + x[1]]))
        .limited(&[at_most(0.4)])
        .must(|run| run.converged() && is_close(run.report.f, 6.190_891_6, 1e-8));
    case(&[0.0, 0.0], |x: &[f64]| {
        (if norm2(x) <= 5.0 { disc(x).0 } else { f64::NAN }, vec![norm2(x)])
    })
    .limited(&[at_most(5.0)])
    .must_converge_to(&[-1.0, -2.0], -5.0);
}

#[test]
fn a_wall_of_failures_is_followed_and_is_no_minimum() {
    let walled =
        |x: &[f64]| if x[1] < 2.0 { f64::NAN } else { square(x[0] - 2.0) + square(x[1] - 2.0) };
    case(&[2.0, 2.0], |x: &[f64]| (walled(x), vec![x[0] + x[1]])).limited(&[at_most(3.0)]).must(
        |run| {
            run.report.stop == Stop::Stalled
                && run.report.feasible
                && is_close(run.report.f, 1.0, 1e-2)
        },
    );
}

#[test]
fn saddles_and_maxima_along_the_limits_are_left() {
    let is_lowest = |run: &Run| run.converged() && is_close(run.report.f, -1.0, 1e-6);
    case(&[0.0, 0.0], |x: &[f64]| (x[0] * x[1], vec![norm2(x)]))
        .limited(&[at_most(2.0)])
        .must(is_lowest);
    for digits in [6, 17] {
        case(&[0.0, 1.0], |x: &[f64]| (to_digits(x[1], digits), vec![to_digits(norm2(x), digits)]))
            .limited(&[exactly(1.0)])
            .must(|run| run.converged() && is_close(run.report.f, -1.0, 1e-5));
    }
    case(&[0.0; 3], |x: &[f64]| (-x[0] * x[1] * x[2], vec![x.iter().sum()]))
        .within(&[(0.0, OPEN)])
        .limited(&[at_most(3.0)])
        .must(is_lowest);
}

#[test]
fn one_downward_direction_is_found_among_thirty() {
    let saddle =
        |x: &[f64]| norm2(x) + 3.0 * x[0] * x[1] + x.iter().map(|x| x.powi(4)).sum::<f64>();
    let run =
        case(&[0.0; 30], |x: &[f64]| (saddle(x), vec![x.iter().sum()])).limited(&[at_most(9.0)]);
    let run = run.run(run.options.clone().width(8));
    assert!(run.converged() && is_close(run.report.f, -0.125, 1e-6), "{}", run.report);
}

#[test]
fn nothing_converges_where_there_is_no_minimum() {
    type Design = fn(&[f64]) -> [f64; 2];
    let traps: [Design; 7] = [
        |x| [x[0].powi(3) + x[1], x[1]],
        |x| [(-x[0]).exp() + x[1], x[1]],
        |x| [x[1], x[1] - (-x[0]).exp()],
        |x| [x[1] - x[0].atan(), x[1].powi(3)],
        |x| [1.0 + x[0].abs(), x[0].abs() * x[1]],
        |x| [1.0 + square(x[0]), square(x[0]) * x[1]],
        |x| [-x[0], x[1] - x[0]],
    ];
    let flaws: [fn(f64, &[f64]) -> f64; 3] = [
        |value, _| value,
        |value, _| to_digits(value, 6),
        |value, x| value + 3e-5 * scramble(&[x[0], x[1], value]),
    ];
    let starts = [[2.0, 2.0], [0.7, 1.3], [2.9, 0.6]];
    for (k, trap) in traps.into_iter().enumerate() {
        // Each trap meets each flaw and each start, and they pair up in turn.
        for (flaw, start) in flaws.into_iter().zip(starts.into_iter().cycle().skip(k)) {
            let seen = |x: &[f64]| trap(x).map(|value| flaw(value, x));
            case(&start, |x: &[f64]| (seen(x)[0], vec![seen(x)[1]]))
                .limited(&[at_least(1.0)])
                .must(|run| {
                    // Under noise, `good` claims no minimum, but only that little is left.
                    matches!(run.report.stop, Stop::Stalled | Stop::Unbounded | Stop::Good)
                        && run.report.feasible
                });
        }
    }
}

#[test]
fn a_limit_on_a_maximum_is_no_false_success_and_no_endless_run() {
    case(&[0.0, 0.1, 0.3], |x: &[f64]| (-x.iter().sum::<f64>(), vec![Reduce::MaxAbs.of(x)]))
        .limited(&[at_most(1.0)])
        .must(|run| {
            // Differences place a kink no more finely than their spacing.
            let is_at_corner = is_close(run.report.f, -3.0, 1e-5);
            let is_good = run.is_good_within(run.report.f + 3.0, 1.0) && run.report.f < -2.997;
            run.report.feasible && (is_good || run.converged() && is_at_corner)
        });
}

#[test]
fn noise_that_no_digit_shows_is_measured() {
    for noise in [1e-8, 1e-5] {
        let noisy = |x: &[f64]| {
            (disc(x).0 + noise * scramble(x), vec![norm2(x) + noise * scramble(&[x[1], x[0]])])
        };
        case(&[0.0, 0.0], noisy).limited(&[at_most(5.0)]).must(|run| {
            run.converged() && (disc(&run.report.x).0 + 5.0).abs() < 20.0 * noise + 1e-7
        });
    }
}

#[test]
fn noise_that_hides_a_curvature_calls_for_wider_probes() {
    // The free energy of a mixture, whose rare species lie in very shallow bowls.
    let energy =
        |x: &[f64]| x.iter().zip(0..).map(|(x, k)| x * (f64::from(k) + x.ln())).sum::<f64>();
    let least = -(0..6).map(|k| f64::from(-k).exp()).sum::<f64>().ln();
    case(&[0.1; 6], |x: &[f64]| (50.0 + energy(x) + 1e-3 * scramble(x), vec![x.iter().sum()]))
        .within(&[(1e-6, 2.0)])
        .limited(&[exactly(1.0)])
        .must(|run| run.ended_by_itself() && energy(&run.report.x) - least < 5e-3);
}

#[test]
fn a_tiny_start_whose_effect_is_lost_in_noise_is_no_minimum() {
    let f = |x: &[f64]| 100.0 + x[0] + square(x[1] - 1.0);
    for tiny in [1e-3, 3e-4, 1e-4, 3e-5, 1e-5] {
        case(&[2.0, tiny], |x: &[f64]| (f(x) + 0.01 * scramble(x), vec![x[0]]))
            .within(&[(0.0, OPEN)])
            .limited(&[at_least(1.0)])
            .must(|run| run.report.success() && f(&run.report.x) < 101.02);
    }
}

#[test]
fn heavy_noise_ends_as_good() {
    let noisy = |x: &[f64]| (disc(x).0 + 0.02 * scramble(x), vec![norm2(x)]);
    let limited = |options| case(&[0.0, 0.0], noisy).with(options).limited(&[at_most(5.0)]);
    limited(Options::new()).must(|run| run.is_good_within(disc(&run.report.x).0 + 5.0, 2.0));
    limited(Options::new().good_to(0.3))
        .must(|run| run.report.stop == Stop::Good && disc(&run.report.x).0 < -4.7);
}

#[test]
fn the_result_lies_at_the_checked_minimum_though_a_limit_has_no_noise_there() {
    // Relative noise vanishes at a limit of 0, but not from the slopes.
    for k in 1..=12 {
        let start = [0.45, 0.3, 15.0, 16.0].map(|step| step * f64::from(k));
        case(&start, |x: &[f64]| vessel(x, 3e-4))
            .within(&VESSEL_BOUNDS)
            .limited(&[at_least(0.0); 3])
            .must(|run| !run.report.success() || vessel(&run.report.x, 0.0).0 < 5885.33 * 1.004);
    }
}

#[test]
fn narrow_fields_still_give_a_feasible_minimum() {
    let mut narrow = case(&[0.1, 0.1], disc).limited(&[at_most(4.0)]);
    for variable in &mut narrow.variables {
        variable.rounding = Some(Rounding::new(|value| to_digits(value, 5)));
    }
    // Three of the last digits of y are worth 6e-4.
    narrow.must(|run| run.converged() && run.report.f + 20f64.sqrt() < 6e-4);
}

#[test]
fn good_to_ends_a_design_sooner() {
    let valley = |x: &[f64]| (1.0 + rosenbrock(x), vec![norm2(x)]);
    // One path's luck is worth more than the last digits, so the costs of several are summed.
    let [whole, rough] = [Options::new(), Options::new().good_to(1e-3)].map(|options| {
        let costs = (0..12).map(|k| {
            let options = options.clone().limits(&[0.0], &[9.0]).width(1);
            let report = case(&[-1.2 + 0.15 * f64::from(k), 1.0], valley).run(options).report;
            assert!(report.success() && report.f < 1.001, "{report}");
            report.evaluations
        });
        costs.sum::<u64>()
    });
    assert!(rough < whole, "{rough} evaluations with `good_to`, {whole} without");
}

/// Ten absolute values, turned by a reflection.
fn rotated(x: &[f64]) -> Vec<f64> {
    let offsets: Vec<f64> = x.iter().zip(1..).map(|(x, i)| x - f64::from(i).sin()).collect();
    let axis: Vec<f64> = (1..=10).map(|i| f64::from(i * i).cos()).collect();
    let along = 2.0 * offsets.iter().zip(&axis).map(|(d, u)| d * u).sum::<f64>() / norm2(&axis);
    offsets.iter().zip(&axis).map(|(d, u)| d - along * u).collect()
}

#[test]
fn kinks_that_are_declared_are_solved_within_300_evaluations() {
    for reduce in [Reduce::MaxAbs, Reduce::AbsSum] {
        let first = reduce.of(&rotated(&[2.0; 10]));
        case(&[2.0; 10], rotated).with(Options::new().reduce(reduce)).must(|run| {
            let early = run.points.iter().take(300).map(|x| reduce.of(&rotated(x)));
            run.converged() && early.fold(OPEN, f64::min) < 1e-5 * first
        });
    }
}

#[test]
fn the_largest_of_one_term_is_that_term() {
    case(&[-1.2, 1.0], |x: &[f64]| vec![rosenbrock(x)])
        .with(Options::new().reduce(Reduce::Max))
        .must(|run| run.converged() && run.is_near(&[1.0, 1.0], 1e-4));
}

#[test]
fn a_fit_has_the_errors_that_its_active_limits_leave() {
    // With a + b = 3, the line a + bt is 3 + b(t − 1), whose slope has the variance 1 / Σ(t − 1)².
    let measured = [1.1, 2.9, 5.2, 6.8, 9.0];
    let line = |p: &[f64]| (0..5).map(|t| p[0] + p[1] * t as f64 - measured[t]).collect::<Vec<_>>();
    for (limit, error) in
        [(exactly(3.0), 15f64.sqrt().recip()), (at_most(9.0), 10f64.sqrt().recip())]
    {
        case(&[0.0, 0.0], |p: &[f64]| (line(p), vec![p[0] + p[1]]))
            .with(Options::new().residuals(true).absolute_errors(true))
            .limited(&[limit])
            .must(|run| {
                let found =
                    run.report.uncertainty.as_ref().and_then(|known| known.standard_errors[1]);
                run.converged() && is_close(found.unwrap_or(0.0), error, 1e-4)
            });
    }
}

#[test]
fn a_parameter_that_a_limit_fixes_has_no_error() {
    let line = |p: &[f64]| {
        (0..5).map(|t| p[0] + p[1] * f64::from(t) - f64::from(t * t)).collect::<Vec<_>>()
    };
    case(&[0.0, 0.0], |p: &[f64]| (line(p), vec![p[1]]))
        .with(Options::new().residuals(true))
        .limited(&[at_most(1.5)])
        .must(|run| {
            matches!(
                run.report.uncertainty.as_ref().map(|known| &known.standard_errors[..]),
                Some([Some(_), None])
            )
        });
}

#[test]
fn a_cusp_without_multipliers_is_no_false_success() {
    case(&[0.0, 0.0], |x: &[f64]| {
        (square(x[0] - 2.0) + square(x[1]), vec![(1.0 - x[0]).powi(3) - x[1]])
    })
    .within(&[(0.0, OPEN)])
    .limited(&[at_least(0.0)])
    .must(|run| {
        run.report.stop == Stop::Stalled || run.converged() && run.is_near(&[1.0, 0.0], 1e-4)
    });
}

#[test]
fn a_spiral_valley_between_two_limits_is_no_false_success() {
    let spiral = |x: &[f64]| {
        let radius = x[0].hypot(x[1]);
        let misses = [x[0] - radius * radius.cos(), x[1] - radius * radius.sin()];
        (x[2], misses.map(|miss| square(miss) + 0.005 * square(radius) - x[2]).to_vec())
    };
    case(&[1.41831, -4.79462, 1.0], spiral)
        .limited(&[at_most(0.0); 2])
        .must(|run| !run.report.success() || run.report.f < 1e-8);
}

#[test]
fn wild_outputs_end_in_a_report() {
    for (kind, scale) in (0..4).flat_map(|kind| [1e-300, 1.0, 1e300].map(|scale| (kind, scale))) {
        let wild = |x: &[f64]| match kind {
            0 => (scale * scramble(x), vec![scramble(&[x[0]]), scale * scramble(&[x[1]])]),
            1 => (scale * x[0].floor(), vec![x[1].round(), scale * (x[0] + x[1]).signum()]),
            2 => (scale * (x[0] * x[1]).exp(), vec![scale * x[0].tan(), x[1].recip()]),
            _ => (
                x[0],
                vec![if scramble(x) < 0.3 && x[0] != 1.0 { f64::NAN } else { scale * x[0] }, scale],
            ),
        };
        case(&[1.0, 2.0], wild)
            .with(Options::new().max_evaluations(400))
            .limited(&[(0.2, 0.4), exactly(0.5)])
            .must(|run| run.report.feasible || !run.report.success());
    }
}

#[test]
fn the_units_of_limits_that_conflict_do_not_move_the_result() {
    for unit in [1e-6, 1.0, 1e6] {
        case(&[0.0], |x: &[f64]| (x[0], vec![unit * x[0], x[0]]))
            .limited(&[at_least(3.0 * unit), at_most(2.0)])
            .must(|run| {
                run.report.stop == Stop::Infeasible && is_close(run.report.x[0], 2.5, 1e-3)
            });
    }
}

#[test]
fn a_large_offset_does_not_loosen_an_equality() {
    case(&[1.0, 0.0], |x: &[f64]| (disc(x).0, vec![norm2(x) + 3e7]))
        .limited(&[exactly(3e7 + 5.0)])
        .must(|run| run.converged() && run.is_near(&[-1.0, -2.0], 1e-3));
}

#[test]
fn optima_that_tie_end_a_design_without_a_long_check() {
    // Only the ratio of the last two matters. Their product is limited, but has room to spare.
    let stage = |x: &[f64]| {
        let ratio = x[1] / x[2];
        (x[0] + ratio / 4.0, vec![(x[0] * ratio).sqrt(), x[1] * x[2]])
    };
    case(&[5.0, 6.0, 1.0], stage)
        .within(&[(0.2, 10.0)])
        .limited(&[at_least(2.0), at_most(200.0)])
        .must(|run| {
            run.converged() && is_close(run.report.f, 2.0, 1e-5) && run.report.rounds < 120
        });
}
