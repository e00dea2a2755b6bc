//! Open, one-sided, equal and far-off bounds.

use zosah::Options;

use crate::{OPEN, case, counting, coupled_bowl, rosenbrock, square};

#[test]
fn a_minimum_in_a_corner_is_met_exactly() {
    case(&[1.0, 1.0], |x| square(x[0] - 3.0) + square(x[1] + 1.0))
        .within(&[(0.0, 2.0), (-0.5, 4.0)])
        .classic_too()
        .must(|run| run.converged() && run.report.x == [2.0, -0.5] && run.report.f == 1.25);
}

#[test]
fn a_logarithmic_variable_lands_on_its_bound_to_the_bit() {
    let objective = |x: &[f64]| 1000.0 * x[0] + 9.0 / x[1];
    for start in [[0.01, 5.0], [3e-5, 70.0]] {
        case(&start, objective)
            .within(&[(3e-5, 0.7), (0.3, 70.0)])
            .classic_too()
            .must(|run| run.converged() && run.report.x == [3e-5, 70.0] && run.points[0] == start);
    }
}

#[test]
fn a_start_outside_is_named_unless_it_is_off_by_rounding() {
    let options = Options::new().bounds(&[3e-5, 0.0], &[0.7, 70.0]);
    let refusal = options.solver(&[0.8, 5.0]).err().unwrap().to_string();
    assert!(refusal.contains("x[0]") && refusal.contains("0.8"), "{refusal}");
    let mut solver = options.solver(&[0.7f64.next_up(), 0.3 - 0.1 - 0.2]).unwrap();
    assert_eq!(solver.ask().unwrap()[0].point.to_vec(), [0.7, 0.0]);
}

fn chain(x: &[f64]) -> f64 {
    square(x[0] - 1.0) + square(x[1] - x[0]) + square(x[2] - x[1])
}

#[test]
fn equal_bounds_pin_a_variable() {
    case(&[0.0, 5.0, 0.0], chain)
        .within(&[(-OPEN, OPEN), (5.0, 5.0), (-OPEN, OPEN)])
        .classic_too()
        .must_converge_to(&[3.0, 5.0, 5.0], 8.0);
}

#[test]
fn with_every_variable_pinned_one_call_is_made() {
    case(&[2.0, 5.0, 4.0], chain)
        .within(&[(2.0, 2.0), (5.0, 5.0), (4.0, 4.0)])
        .classic_too()
        .must(|run| run.converged() && run.points.len() == 1 && run.report.f == 11.0);
}

#[test]
fn one_sided_bounds_hold_a_curved_valley() {
    case(&[-1.2, 1.0], rosenbrock)
        .within(&[(-OPEN, 0.5), (-3.0, OPEN)])
        .must_converge_to(&[0.5, 0.25], 0.25);
}

#[test]
fn coupled_variables_settle_around_those_that_are_held() {
    // Three of the six offsets are held at −1, and each of the others makes up a quarter of that.
    let bounds = [(-9.0, 0.0), (-9.0, 9.0), (-9.0, 2.0), (-9.0, 9.0), (-9.0, 4.0), (-9.0, 9.0)];
    case(&[0.0; 6], coupled_bowl)
        .within(&bounds)
        .must_converge_to(&[0.0, 2.75, 2.0, 4.75, 4.0, 6.75], 5.25);
}

#[test]
fn a_start_in_a_corner_leaves_it() {
    case(&[0.0; 5], coupled_bowl)
        .within(&[(0.0, 10.0)])
        .classic_too()
        .must_converge_to(&counting(5), 0.0);
}

#[test]
fn a_saddle_in_a_corner_is_no_minimum() {
    case(&[0.0, 0.0], |x| square(x[0]) + square(x[1]) - 4.0 * x[0] * x[1])
        .within(&[(0.0, 1.0)])
        .must_converge_to(&[1.0, 1.0], -2.0);
}

#[test]
fn a_minimum_just_inside_a_bound_is_found() {
    let bounds = [(0.0, 1.00001), (0.0, 2.001), (2.9999, 9.0)];
    case(&[0.5, 0.5, 8.0], |x| 1.0 + coupled_bowl(x))
        .within(&bounds)
        .must_converge_to(&counting(3), 1.0);
}

#[test]
fn far_bounds_change_nothing() {
    let open = case(&[-1.2, 1.0], rosenbrock).run(Options::new().width(8));
    for far in [1e6, 1e30, f64::MAX] {
        let boxed =
            case(&[-1.2, 1.0], rosenbrock).within(&[(-far, far)]).run(Options::new().width(8));
        assert!(boxed.converged() && boxed.is_at(&[1.0, 1.0], 0.0));
        assert_eq!(boxed.points, open.points);
    }
}

#[test]
fn a_lower_bound_of_almost_zero_is_left_as_zero_is() {
    for start in [1e-12, 1e-10] {
        case(&[start; 3], coupled_bowl)
            .within(&[(1e-12, 10.0)])
            .must_converge_to(&counting(3), 0.0);
    }
}

#[test]
fn a_dip_right_beside_a_bound_is_not_stepped_over() {
    // From the bound, f falls to 1 at 1e-9, and then rises in a straight line far above its start.
    case(&[0.0], |x| 1.0 + (1e9 * x[0] - 1.0).abs().min(square(1e9 * x[0] - 1.0)))
        .within(&[(0.0, 1.0)])
        .must(|run| !run.report.success() || run.report.f < 1.001);
}
