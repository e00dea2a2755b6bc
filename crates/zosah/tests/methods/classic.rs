//! ZO-SAH itself: what a step costs, and the Hessian that its Newton step reveals.

use zosah::{Classic, Method, Options, Planes};

use crate::{Run, case, counting, coupled_bowl, square};

fn steps(count: u64, classic: Classic) -> Options {
    Options::new().method(Method::Classic(classic)).width(1).max_steps(count)
}

fn fixed(step_size: f64) -> Classic {
    Classic { step_size: Some(step_size), ..Classic::default() }
}

#[test]
fn a_switching_step_pays_for_the_grid_and_the_others_do_not() {
    let bowl = case(&[0.0; 30], coupled_bowl);
    for (dimension, planes) in
        [(30, Planes::Coordinate), (8, Planes::Coordinate), (8, Planes::Orthonormal)]
    {
        let classic = Classic { dimension: Some(dimension), planes, period: 3, ..fixed(0.01) };
        let (reusing, switching) = (1 + dimension, 1 + dimension + 3 * dimension / 2);
        let mut paid = 0;
        for (count, cost) in (1..).zip([switching, reusing, reusing, switching, reusing]) {
            paid += cost;
            assert_eq!(bowl.run(steps(count, classic.clone())).points.len(), paid);
        }
    }
}

/// The base points of the first steps in one set of planes, where a step has n + 1 points.
fn bases(run: &Run, n: usize) -> Vec<&Vec<f64>> {
    let grid = n + n / 2;
    run.points[..1].iter().chain(run.points[grid..].iter().step_by(n + 1).skip(1)).collect()
}

/// With the true Hessian, each step takes the share η of the way to the minimum.
fn assert_newton_steps(run: &Run, minimum: &[f64], step_size: f64) {
    let bases = bases(run, minimum.len());
    assert_eq!(bases.len(), 5);
    for pair in bases.windows(2) {
        for (i, aim) in minimum.iter().enumerate() {
            let share = (pair[1][i] - pair[0][i]) / (aim - pair[0][i]);
            assert!((share / step_size - 1.0).abs() < 1e-3, "variable {i} went {share} of the way");
        }
    }
}

#[test]
fn the_hessian_of_a_coupled_plane_is_right_on_switching_and_reusing_steps() {
    let plane = case(&[0.0, 0.0], |x| {
        3.0 * square(x[0] - 4.0) + 2.5 * (x[0] - 4.0) * (x[1] + 7.0) + square(x[1] + 7.0)
    });
    for planes in [Planes::Coordinate, Planes::Orthonormal] {
        assert_newton_steps(
            &plane.run(steps(5, Classic { planes, ..fixed(0.2) })),
            &[4.0, -7.0],
            0.2,
        );
    }
}

#[test]
fn old_points_are_right_although_the_other_planes_have_moved() {
    for n in [6, 7] {
        let separable = case(&vec![0.0; n], |x| {
            x.iter().zip(counting(n)).map(|(value, i)| i * square(value - i)).sum::<f64>()
        });
        assert_newton_steps(&separable.run(steps(5, fixed(0.2))), &counting(n), 0.2);
    }
}

#[test]
fn a_ridge_shrinks_the_hessian_and_so_lengthens_the_step() {
    let parabola = case(&[0.0], |x| square(x[0] - 1.0));
    let run = parabola.run(steps(2, Classic { ridge: 1.0, ..fixed(0.1) }));
    assert!((bases(&run, 1)[1][0] - 0.2).abs() < 1e-4);
}

#[test]
fn every_choice_of_planes_converges() {
    for (dimension, planes) in
        [(2, Planes::Coordinate), (4, Planes::Orthonormal), (5, Planes::Orthonormal)]
    {
        let mut bowl = case(&[0.0; 5], coupled_bowl).within(&[(-1.0, 9.0)]);
        bowl.methods = vec![Method::Classic(Classic {
            dimension: Some(dimension),
            planes,
            ..Classic::default()
        })];
        bowl.must_converge_to(&counting(5), 0.0);
    }
}

#[test]
fn a_fixed_step_converges_and_survives_a_failing_region() {
    let mut barrier = case(&[9.0, 4.0], |x| x[0] - 2.0 * x[0].ln() + square(x[1] - 1.0));
    barrier.methods = vec![Method::Classic(fixed(0.5)), Method::Classic(fixed(1.0))];
    barrier.must_converge_to(&[2.0, 1.0], 2.0 - 2.0 * 2f64.ln());
}

#[test]
fn wrong_options_are_named() {
    let wrong = [
        ("step_size", fixed(0.0)),
        ("difference_step", Classic { difference_step: f64::NAN, ..Classic::default() }),
        ("dimension", Classic { dimension: Some(3), ..Classic::default() }),
        ("dimension", Classic { dimension: Some(6), ..Classic::default() }),
        ("period", Classic { period: 0, ..Classic::default() }),
        ("ridge", Classic { ridge: -1.0, ..Classic::default() }),
    ];
    for (name, classic) in wrong {
        let refusal = steps(1, classic).solver(&[0.0; 4]).err().unwrap().to_string();
        assert!(refusal.contains(name), "{refusal}");
    }
}
