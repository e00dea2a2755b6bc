//! Seeded families of problems that have one minimum, of a known value. Each is a way in which a
//! search can be led to a false `converged`.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};

use super::trap::{Rng, Trap};
use crate::{
    more_wild,
    problem::{normal, six_digits, sum_of_squares},
};

const OPEN: f64 = f64::INFINITY;

/// A family's name, and how to draw one of its problems.
pub type Family = (&'static str, fn(&mut Rng) -> Trap);

/// Every family.
pub const FAMILIES: [Family; 29] = [
    ("tiny_in_a_wide_box", |rng| tiny_in_a_wide_box(rng, false)),
    ("tiny_from_zero", |rng| tiny_in_a_wide_box(rng, true)),
    ("huge_from_zero", huge_from_zero),
    ("started_far_too_large", started_far_too_large),
    ("valley_in_tiny_units", valley_in_tiny_units),
    ("huge_first_value", huge_first_value),
    ("steep_penalty", steep_penalty),
    ("large_constant", large_constant),
    ("far_start_under_noise", far_start_under_noise),
    ("product_at_zero", |rng| product_at_zero(rng, -OPEN)),
    ("product_in_a_corner", |rng| product_at_zero(rng, 0.0)),
    ("peak_of_no_height", peak_of_no_height),
    ("timestamps", timestamps),
    ("arrhenius", arrhenius),
    ("two_decays", two_decays),
    ("polynomial_in_a_box", polynomial_in_a_box),
    ("valley_from_a_corner", valley_from_a_corner),
    ("one_flat_among_many", one_flat_among_many),
    ("far_from_the_origin", |rng| far_from_the_origin(rng, false)),
    ("far_and_rounded", |rng| far_from_the_origin(rng, true)),
    ("ripples", ripples),
    ("one_bad_value", one_bad_value),
    ("summed_decay", summed_decay),
    ("masked_crash", masked_crash),
    ("scattered_zeros", scattered_zeros),
    ("crashes_on_a_plateau", crashes_on_a_plateau),
    ("wrong_sign", wrong_sign),
    ("decayed_at_once", decayed_at_once),
    ("valley_without_a_bottom", valley_without_a_bottom),
];

impl Trap {
    /// ‖Ax − b‖² in a box, to be met within `slack` of its least value.
    fn linear(
        a: DMatrix<f64>,
        b: DVector<f64>,
        start: &[f64],
        ends: &[(f64, f64)],
        slack: f64,
    ) -> Self {
        let goal = least_in_box(&a, &b, ends) * (1.0 + slack);
        let residuals = move |x: &[f64]| (&a * DVector::from_column_slice(x) - &b).data.into();
        Self::squares(start, goal, residuals).within(ends)
    }

    /// A fit of `model` to its own values at `answer`, plus errors. The value at `answer` is the goal.
    fn fit(
        rng: &mut Rng,
        answer: &[f64],
        start: &[f64],
        error: f64,
        model: impl Fn(&[f64], f64) -> f64 + 'static,
    ) -> Self {
        let data: Vec<f64> = grid(30).map(|t| model(answer, t) + error * normal(rng)).collect();
        let residuals = move |p: &[f64]| -> Vec<f64> {
            grid(30).zip(&data).map(|(t, y)| model(p, t) - y).collect()
        };
        Self::squares(start, sum_of_squares(residuals(answer)), residuals)
    }
}

/// The least ‖Ax − b‖² in a box, by trying every set of active bounds.
fn least_in_box(a: &DMatrix<f64>, b: &DVector<f64>, ends: &[(f64, f64)]) -> f64 {
    let mut faces: Vec<Vec<Option<f64>>> = vec![Vec::new()];
    for &(lower, upper) in ends.iter().cycle().take(a.ncols()) {
        let choices = [None, Some(lower), Some(upper)];
        let choices = choices.iter().filter(|end| end.is_none_or(f64::is_finite));
        faces =
            choices.flat_map(|&end| faces.iter().map(move |f| [f, &[end][..]].concat())).collect();
    }
    let least_on = |face: &Vec<Option<f64>>| {
        let mut x = DVector::from_iterator(face.len(), face.iter().map(|end| end.unwrap_or(0.0)));
        let free: Vec<usize> = (0..face.len()).filter(|&i| face[i].is_none()).collect();
        if !free.is_empty() {
            let (q, r) = a.select_columns(&free).qr().unpack();
            let solved = r.solve_upper_triangular(&q.tr_mul(&(b - a * &x)))?;
            free.iter().zip(&solved).for_each(|(&i, &value)| x[i] = value);
        }
        let is_inside = x.iter().zip(ends.iter().cycle()).all(|(x, (l, u))| l <= x && x <= u);
        is_inside.then(|| (a * x - b).norm_squared())
    };
    faces.iter().filter_map(least_on).fold(OPEN, f64::min)
}

/// `count` points from 0 to 1.
fn grid(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |k| k as f64 / (count - 1) as f64)
}

fn decades(rng: &mut Rng, from: f64, to: f64) -> f64 {
    10f64.powf(rng.random_range(from..to))
}

fn rosenbrock(x: &[f64]) -> f64 {
    sum_of_squares(more_wild::rosenbrock(x))
}

fn rotation(rng: &mut Rng, n: usize) -> DMatrix<f64> {
    DMatrix::from_fn(n, n, |_, _| normal(rng)).qr().q()
}

/// A time constant of 1e-14 to 1e-9 whose bounds are 0 and 1, in a response that saturates.
fn tiny_in_a_wide_box(rng: &mut Rng, from_zero: bool) -> Trap {
    let (gain, tau) = (rng.random_range(1.0..3.0), decades(rng, -14.0, -9.0));
    let response = move |p: &[f64], t: f64| p[0] / (1.0 + 1e4f64.powf(t - 0.5) * p[1] / tau);
    let start = [0.3 * gain, if from_zero { 0.0 } else { tau * decades(rng, 0.5, 1.5) }];
    let misfit = move |p: &[f64], t| response(p, t) - response(&[gain, tau], t);
    Trap::squares(&start, 1e-6, move |p| grid(30).map(|t| misfit(p, t)).collect())
        .within(&[(0.0, OPEN), (0.0, 1.0)])
}

/// A modulus of 1e8 to 1e13 that starts at zero, beside a variable of the usual size.
fn huge_from_zero(rng: &mut Rng) -> Trap {
    let modulus = decades(rng, 8.0, 13.0);
    let residuals = move |x: &[f64]| vec![x[0] / modulus - 1.0, x[1] - 2.0, 1.0];
    Trap::squares(&[0.0, 1.0], 1.001, residuals).rounded()
}

/// A convex fit whose first coefficient is 1e-15 to 1e-10, started at 1.
fn started_far_too_large(rng: &mut Rng) -> Trap {
    let unit = decades(rng, -15.0, -10.0);
    let row = |t: f64| [(-3.0 * t).exp(), unit * t, unit * t * t];
    let a = DMatrix::from_row_iterator(30, 3, grid(30).flat_map(row));
    let b = (&a * DVector::from([unit, 2.0, -1.0].to_vec())).map(|y| y + 0.01 * unit * normal(rng));
    Trap::linear(a, b, &[1.0; 3], &[(-OPEN, OPEN)], 1e-3)
}

/// From afar it looks like x⁴, whose minimum is at zero.
fn valley_in_tiny_units(rng: &mut Rng) -> Trap {
    let unit = decades(rng, -14.0, -6.0);
    Trap::squares(&[1.0, 0.0], 1e-4, move |x| more_wild::rosenbrock(&[x[0] / unit, x[1] / unit]))
        .maybe_rounded(rng)
}

/// The simulator prints a large number where it is unhappy, as at the start.
fn huge_first_value(rng: &mut Rng) -> Trap {
    let large = decades(rng, 12.0, 40.0);
    Trap::squares(&[-1.2, rng.random_range(-1.5..0.0)], 1e-4, more_wild::rosenbrock)
        .shown(move |x, f| six_digits(if x[0] < -1.19 { large } else { f }))
}

fn steep_penalty(rng: &mut Rng) -> Trap {
    let weight = decades(rng, 15.0, 30.0);
    let excess = |x: &[f64]| (x[0] * x[0] + x[1] * x[1] - 3.0).max(0.0);
    let start = [(); 2].map(|()| -rng.random_range(1.5..2.5));
    Trap::number(&start, 1e-4, move |x| rosenbrock(x) + weight * excess(x).powi(2))
}

/// As with a total energy, all that varies is in the last digits.
fn large_constant(rng: &mut Rng) -> Trap {
    let constant = decades(rng, 4.0, 9.0) * if rng.random() { 1.0 } else { -1.0 };
    Trap::number(&[-1.2, 1.0], 1e-4, rosenbrock).shown(move |_, f| constant + f)
}

fn far_start_under_noise(rng: &mut Rng) -> Trap {
    let (start, mut rng) = ([(); 2].map(|()| -decades(rng, 2.0, 3.5)), Rng::from_rng(rng));
    Trap::number(&start, 0.5, rosenbrock).shown(move |_, f| f + 0.01 * normal(&mut rng))
}

/// Two to four factors that all start at zero, among up to 60 variables.
fn product_at_zero(rng: &mut Rng, lower: f64) -> Trap {
    let (n, factors) = ([4, 12, 45, 60][rng.random_range(0..4)], rng.random_range(2..=4));
    let aim = if lower < 0.0 && rng.random() { -1.0 } else { 1.0 };
    let residuals = move |x: &[f64]| {
        let rest = x[factors..].iter().map(|x| x - 1.0);
        rest.chain([x[..factors].iter().product::<f64>() - aim]).collect()
    };
    Trap::squares(&vec![0.0; n], 1e-6, residuals).within(&[(lower, OPEN)]).maybe_rounded(rng)
}

/// A saturating curve whose height and rate both start at zero.
fn peak_of_no_height(rng: &mut Rng) -> Trap {
    let answer = [rng.random_range(1.0..5.0), rng.random_range(2.0..6.0), 0.3];
    let model = |p: &[f64], t: f64| p[2] + p[0] * (1.0 - (-p[1] * t).exp());
    Trap::fit(rng, &answer, &[0.0; 3], 0.01, model).within(&[(0.0, 20.0)]).maybe_rounded(rng)
}

/// A straight line over a short stretch of large times.
fn timestamps(rng: &mut Rng) -> Trap {
    let origin = decades(rng, 5.0, 9.3);
    let a = DMatrix::from_row_iterator(60, 2, grid(60).flat_map(|t| [1.0, origin + 600.0 * t]));
    let b = DVector::from_iterator(60, grid(60).map(|t| 0.25 + 0.012 * t + 1e-4 * normal(rng)));
    Trap::linear(a, b, &[0.0; 2], &[(-OPEN, OPEN)], 0.05).rounded()
}

/// k = A·exp(−E / T) over a narrow range of T, whose valley is long and curved.
fn arrhenius(rng: &mut Rng) -> Trap {
    let energy = rng.random_range(2000.0..5000.0);
    let answer = [f64::exp(energy / 320.0), energy];
    let model = |p: &[f64], t: f64| p[0] * (-p[1] / (300.0 + 40.0 * t)).exp();
    Trap::fit(rng, &answer, &[0.3 * answer[0], 1.05 * energy], 0.003, model).rounded()
}

fn two_decays(rng: &mut Rng) -> Trap {
    let answer = [1.0, rng.random_range(1.0..2.0), 2.0, rng.random_range(5.0..9.0)];
    let model = |p: &[f64], t: f64| p[0] * (-p[1] * t).exp() + p[2] * (-p[3] * t).exp();
    Trap::fit(rng, &answer, &[1.0, 3.0, 1.0, 3.0], 1e-3, model).within(&[(0.0, OPEN)]).rounded()
}

/// A badly conditioned convex fit with active bounds.
fn polynomial_in_a_box(rng: &mut Rng) -> Trap {
    let n = rng.random_range(4..10);
    let a = DMatrix::from_fn(40, n, |k, power| (k as f64 / 39.0).powi(power as i32));
    let b = DVector::from_iterator(40, grid(40).map(|t| (5.0 * t).sin() + 0.01 * normal(rng)));
    let ends: Vec<_> = (0..n).map(|_| (if rng.random() { 0.0 } else { -OPEN }, OPEN)).collect();
    Trap::linear(a, b, &vec![1.0; n], &ends, 1e-3).rounded()
}

/// A narrow convex valley in a box, from a corner.
fn valley_from_a_corner(rng: &mut Rng) -> Trap {
    let n = rng.random_range(2..5);
    let steepness = DVector::from_iterator(n, grid(n).map(|t| 1e-3f64.powf(t)));
    let a = DMatrix::from_diagonal(&steepness) * rotation(rng, n);
    let centre = DVector::from_fn(n, |_, _| rng.random_range(0.5..2.0));
    let lower = centre.map(|c| c + rng.random_range(-1.0..0.3));
    let ends: Vec<_> = lower.iter().map(|&l| (l, l + rng.random_range(0.5..3.0))).collect();
    let start: Vec<f64> = ends.iter().map(|&(l, u)| if rng.random() { l } else { u }).collect();
    let trap = Trap::linear(a.clone(), a * centre, &start, &ends, 1e-3).rounded();
    Trap { goal: trap.goal + 1e-12, ..trap }
}

/// Among 50 to 70 variables, one oblique direction is nearly flat.
fn one_flat_among_many(rng: &mut Rng) -> Trap {
    let (n, flatness) = (rng.random_range(50..70), decades(rng, -5.0, -3.0));
    let truth = move |x: &[f64]| {
        let mean = x.iter().sum::<f64>() / n as f64;
        let across = x.iter().zip(0..).map(|(x, i)| (x - mean) * f64::from(1 + i % 3));
        1.0 + sum_of_squares(across) + flatness * (mean - 10.0).powi(2)
    };
    Trap::number(&(0..n).map(|_| normal(rng)).collect::<Vec<_>>(), 1.0001, truth).rounded()
}

fn far_from_the_origin(rng: &mut Rng, is_rounded: bool) -> Trap {
    let [a, b] = [(); 2].map(|()| decades(rng, 4.0, 9.0));
    let (start, valley) =
        ([a - 1.2, b + 1.0], move |x: &[f64]| more_wild::rosenbrock(&[x[0] - a, x[1] - b]));
    match is_rounded {
        true => Trap::squares(&start, 1.0001, move |x| [valley(x), vec![1.0]].concat()).rounded(),
        false => Trap::squares(&start, 1e-4, valley),
    }
}

/// A bowl with tiny, steep ripples, as from a solver whose mesh follows the parameters.
fn ripples(rng: &mut Rng) -> Trap {
    let period = decades(rng, -7.0, -5.0);
    let ripple = move |x: &f64| period * (2.0 * PI * x / period).sin();
    let bowl = |x: &[f64]| 1.0 + sum_of_squares([x[0] - 1.0, x[0] + x[1], 0.3 * (x[2] - x[1])]);
    Trap::number(&[3.0, 2.0, 4.0], 1.001, bowl)
        .shown(move |x, f| f + x.iter().map(ripple).sum::<f64>())
}

/// Once, somewhere in the run, the simulator prints zeros.
fn one_bad_value(rng: &mut Rng) -> Trap {
    let (glitch, mut calls) = (rng.random_range(1..30), 0);
    let start = [(); 3].map(|()| rng.random_range(3.0..6.0));
    let residuals = |x: &[f64]| x.iter().map(|x| x - 1.0).chain([3.0]).collect();
    Trap::squares(&start, 9.0001, residuals).spoilt(move |_, printed| {
        calls += 1;
        printed.iter_mut().filter(|_| calls == glitch).for_each(|number| *number = 0.0);
    })
}

/// Beyond a plane on the way to the minimum the simulator crashes, and a script hands on zeros or
/// an old result.
fn masked_crash(rng: &mut Rng) -> Trap {
    let (edge, stale) = (rng.random_range(1.1..1.7), if rng.random() { 0.0 } else { 0.312_457 });
    let residuals = |x: &[f64]| vec![3.0 * (x[1] - x[0] * x[0]), 1.0 - x[0], x[2] - 2.0, 1.0];
    let trap = Trap::squares(&[-1.0, 1.0, 0.0], 1.0001, residuals);
    Trap { is_solvable: false, ..trap }.shown(move |x, f| if x[2] < edge { f } else { stale })
}

/// Whether the simulator crashes at `x`: at one point in fourteen, always at the same ones, and never at the `start`.
fn crashes(x: &[f64], start: &[f64]) -> bool {
    let seed = x.iter().fold(0, |seed: u64, x| seed.rotate_left(17) ^ x.to_bits());
    x != start && Rng::seed_from_u64(seed).random_bool(0.07)
}

/// A script hands on zeros after each of those crashes.
fn scattered_zeros(rng: &mut Rng) -> Trap {
    let start = [(); 3].map(|()| rng.random_range(2.0..6.0));
    let residuals = |x: &[f64]| vec![x[0] * x[0] - 2.0, 3.0 * (x[1] - 1.0), x[2] - x[1], 2.0];
    let trap = Trap { is_solvable: false, ..Trap::squares(&start, 4.0001, residuals) };
    trap.shown(move |x, f| if crashes(x, &start) { 0.0 } else { f })
}

/// A well that only a long stride finds, and crashes on the way there.
fn crashes_on_a_plateau(rng: &mut Rng) -> Trap {
    let (start, well) = ([1.0, rng.random_range(-2.0..0.0)], rng.random_range(7.5..9.0));
    let residuals = move |x: &[f64]| vec![2.0 - (-(x[0] - well).powi(2)).exp(), x[1] - 1.0];
    let trap = Trap::squares(&start, 1.0001, residuals).within(&[(0.0, 10.0), (-5.0, 5.0)]);
    trap.shown(move |x, f| if crashes(x, &start) { f64::NAN } else { f })
}

/// a·exp(bt) + c for a decay, from a rate of the wrong sign. It invites a spike, or a straight line.
fn wrong_sign(rng: &mut Rng) -> Trap {
    let (end, height) = (if rng.random() { 5.0 } else { 50.0 }, rng.random_range(5.0..80.0));
    let (answer, rate) =
        ([height, -rng.random_range(2.0..5.0) / end, 0.3 * height], rng.random_range(0.4..1.0));
    let model = move |p: &[f64], t: f64| p[0] * (p[1] * end * t).exp() + p[2];
    Trap { is_solvable: false, ..Trap::fit(rng, &answer, &[1.0, rate, 1.0], 0.01 * height, model) }
}

/// The same from a rate so high that nothing is left at the first time. It invites a constant, or a straight line.
fn decayed_at_once(rng: &mut Rng) -> Trap {
    let start = [1.0, rng.random_range(100.0..400.0), 0.0];
    let model = |p: &[f64], t: f64| six_digits(p[0] * (-p[1] * (0.2 + 9.8 * t)).exp() + p[2]);
    Trap { is_solvable: false, ..Trap::fit(rng, &[3.0, 0.5, 1.0], &start, 0.05, model) }
}

/// f falls towards 1 along a hyperbola, as x₀ goes to 0 and x₁ to infinity.
fn valley_without_a_bottom(rng: &mut Rng) -> Trap {
    let (steep, slight) = (decades(rng, 0.5, 1.5), decades(rng, -1.5, -0.5));
    let start = [(); 2].map(|()| rng.random_range(1.0..2.0));
    let residuals = move |x: &[f64]| vec![steep * (x[0] * x[1] - 1.0), slight * x[0], 1.0];
    Trap { is_solvable: false, ..Trap::squares(&start, 1.0001, residuals) }.rounded()
}

/// Each output is printed to six digits, and a script sums the squared misfits.
fn summed_decay(rng: &mut Rng) -> Trap {
    let answer = [300.0, rng.random_range(20.0..60.0), rng.random_range(1.0..4.0), 6.0];
    let model = |p: &[f64], t: f64| six_digits(p[0] + p[1] * (-p[2] * t).exp() * (p[3] * t).cos());
    Trap::fit(rng, &answer, &[280.0, 30.0, 1.0, 5.0], 0.05, model)
}
