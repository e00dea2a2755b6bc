//! Values with few digits, rounded inputs, and real noise.

use crate::{case, counting, coupled_bowl, rosenbrock, scramble, square, to_digits};

#[test]
fn single_precision_is_read_from_the_values() {
    let objective =
        |x: &[f64]| f64::from(3.0 + (x[0] as f32 - 0.7).powi(2) + (x[1] as f32 + 0.2).powi(2));
    case(&[2.0, 2.0], objective).classic_too().must(|run| {
        let x = &run.report.x;
        run.ended_by_itself() && run.report.f <= 3.00001 && (x[0] - 0.7).hypot(x[1] + 0.2) < 0.004
    });
}

#[test]
fn six_printed_digits_are_enough_to_converge() {
    case(&[-1.2, 1.0], |x| to_digits(1.0 + rosenbrock(x), 6))
        .must(|run| run.converged() && run.report.f <= 1.00001);
    case(&[0.0; 7], |x| to_digits(2.0 + coupled_bowl(x), 6))
        .classic_too()
        .must(|run| run.converged() && run.report.f <= 2.00001);
}

#[test]
fn four_decimals_are_followed_down_to_the_last() {
    for factor in [1.0, 1e-3] {
        case(&[0.0; 4], |x| format!("{:.4}", factor * coupled_bowl(x)).parse::<f64>().unwrap())
            .must(|run| run.ended_by_itself() && run.report.f <= 1e-4);
    }
}

#[test]
fn inputs_that_are_rounded_in_secret_are_met_as_closely_as_they_allow() {
    let roundings: [fn(f64) -> f64; 2] =
        [|value| f64::from(value as f32), |value| to_digits(value, 6)];
    for round in roundings {
        case(&[0.3; 4], |x| {
            coupled_bowl(&x.iter().map(|&value| 0.7 * round(value)).collect::<Vec<_>>())
        })
        .must(|run| run.ended_by_itself() && run.report.f < 5e-9);
    }
}

#[test]
fn noise_on_a_minimum_of_zero_is_reached_and_then_left_alone() {
    for noise in [1e-8, 1e-4, 1e-2] {
        case(&[0.0; 4], |x| coupled_bowl(x) + noise * (scramble(x) - 0.5))
            .must(|run| run.ended_by_itself() && coupled_bowl(&run.report.x) < 2.0 * noise);
    }
}

#[test]
fn heavy_noise_ends_as_good_and_says_what_is_left() {
    case(&[0.0; 3], |x| (50.0 + coupled_bowl(x)) * (1.0 + 0.01 * (scramble(x) - 0.5))).must(
        |run| {
            run.is_good_within(coupled_bowl(&run.report.x), 1.0)
                && run.report.message.contains("noise")
                && run.report.gain_left < Some(0.6)
        },
    );
}

#[test]
fn relative_noise_does_not_hide_a_minimum_of_zero() {
    case(&[0.0; 5], |x| coupled_bowl(x) * (1.0 + 0.003 * (scramble(x) - 0.5)))
        .must(|run| run.ended_by_itself() && run.is_at(&counting(5), 0.0));
}

#[test]
fn noise_that_shows_only_at_a_wider_spacing_is_found() {
    // Like an adaptive integrator: smooth between the places where its mesh changes.
    let objective = |x: &[f64]| {
        let mesh: Vec<f64> = x.iter().map(|value| (value * 1e4).floor()).collect();
        1.0 + square(x[0] - 1.0)
            + 30.0 * square(x[1] - x[0])
            + square(x[2] + x[1])
            + 1e-5 * scramble(&mesh)
    };
    case(&[4.0, -3.0, 2.0], objective)
        .must(|run| run.ended_by_itself() && run.report.f < 1.0 + 1e-4);
}
