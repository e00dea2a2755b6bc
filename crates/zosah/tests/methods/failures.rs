//! Objectives that have no value in places.

use zosah::{Options, Stop};

use crate::{case, counting, coupled_bowl, rosenbrock, scramble, square};

#[test]
fn nothing_but_failures_is_failed() {
    for nothing in [f64::NAN, f64::INFINITY] {
        case(&[0.5, -0.5], |_| nothing)
            .with(Options::new().max_evaluations(60))
            .classic_too()
            .must(|run| {
                run.report.stop == Stop::Failed
                    && run.points.len() <= 60
                    && !run.report.f.is_finite()
            });
    }
}

#[test]
fn a_step_into_a_failing_region_is_shortened() {
    case(&[9.0, 4.0], |x| x[0] - 2.0 * x[0].ln() + square(x[1] - 1.0))
        .classic_too()
        .must_converge_to(&[2.0, 1.0], 2.0 - 2.0 * 2f64.ln());
}

#[test]
fn scattered_failures_do_not_prevent_convergence() {
    let fails = |x: &[f64]| x[0] != 0.0 && scramble(x) < 0.1;
    case(&[0.0; 6], |x| if fails(x) { f64::NAN } else { 1.0 + coupled_bowl(x) })
        .must_converge_to(&counting(6), 1.0);
    case(&[0.0; 3], |x| if fails(x) { f64::NAN } else { rosenbrock(x) })
        .must_converge_to(&[1.0; 3], 0.0);
}

#[test]
fn steps_slide_along_a_wall_of_failures() {
    let distance =
        |x: &[f64]| x.iter().zip(counting(4)).map(|(value, aim)| square(value - aim)).sum::<f64>();
    // The wall is 10/√7 from the centre of the bowl.
    case(&[-1.0, 0.5, 0.3, -2.0], |x| {
        if x[0] + 2.0 * x[1] + x[2] + x[3] > 2.0 { f64::NAN } else { distance(x) }
    })
    .must(|run| run.report.stop == Stop::Stalled && run.report.f < 100.0 / 7.0 + 1e-4);
}

#[test]
fn steps_follow_a_wall_that_curves() {
    case(&[-0.5, 0.1], |x| {
        if x[0].hypot(x[1]) > 1.0 {
            f64::NAN
        } else {
            square(x[0] - 3.0) + 1.0 * square(x[1] - 4.0)
        }
    })
    .must(|run| run.ended_by_itself() && run.report.f < 16.0 + 1e-3);
}

#[test]
fn a_wall_across_one_variable_is_approached() {
    case(&[1.0], |x| if x[0] > 3.0 { f64::NAN } else { square(x[0] - 5.0) + 2.0 })
        .within(&[(0.0, 8.0)])
        .must(|run| run.ended_by_itself() && run.is_at(&[3.0], 6.0));
}

#[test]
fn a_start_on_the_edge_of_failure_moves_inward() {
    case(
        &[5.0; 3],
        |x| if x.iter().any(|&value| value > 5.0) { f64::NAN } else { coupled_bowl(x) },
    )
    .classic_too()
    .must_converge_to(&counting(3), 0.0);
}
