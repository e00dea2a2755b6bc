//! Problems with many minima inside a box, of which only the lowest counts.

use std::f64::consts::{E, PI, TAU};

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{Options, Variable};

use crate::problem::{Problem, normal};

type Rng = ChaCha8Rng;

/// Landscapes of one number. Each `instance` has other starts, centres and rotations.
pub fn landscapes(instance: u64) -> Vec<Problem> {
    let rng = &mut Rng::seed_from_u64(instance);
    let mut all = Vec::new();
    for n in [2, 3, 5, 10] {
        all.extend([craters(rng, n, 101), craters(rng, n, 21)]);
    }
    all.extend([2, 3, 4, 6].map(|n| wells(rng, n)));
    all.extend([2, 3].map(|n| rastrigin(rng, n)));
    all.extend([2, 4].map(|n| schwefel(rng, n)));
    all.extend([ackley(rng, 3), levy(rng, 6), rosenbrock(rng, 5), atoms(rng)]);
    all
}

/// Curves whose parts must be found in exact measurements. They serve as sums and as fits.
pub fn curves(instance: u64) -> Vec<Problem> {
    let rng = &mut Rng::seed_from_u64(!instance);
    let tone = |t: f64, p: &[f64]| p[0] * (-p[1] * t).exp() * (p[2] * t + p[3]).sin();
    let line = |t: f64, p: &[f64]| p[0] * (-0.5 * ((t - p[1]) / p[2]).powi(2)).exp();
    let tone_box = [(0.2, 2.0), (0.0, 0.3), (0.5, 12.0), (0.0, 6.3)];
    let tones = [1, 2, 3].map(|count| curve(rng, "tones", tone, &tone_box, count));
    let line_box = [(0.2, 2.0), (0.0, 10.0), (0.05, 0.4)];
    let lines = [2, 3, 4].map(|count| curve(rng, "lines", line, &line_box, count));
    tones.into_iter().chain(lines).collect()
}

fn in_box(mut problem: Problem, rng: &mut Rng, bounds: &[(f64, f64)]) -> Problem {
    for (variable, &(lower, upper)) in problem.variables.iter_mut().zip(bounds.iter().cycle()) {
        *variable = Variable::new(rng.random_range(lower..upper));
        (variable.lower, variable.upper) = (lower, upper);
    }
    problem
}

/// The function `f`, which is nowhere negative, in a cube.
fn landscape(
    rng: &mut Rng,
    (name, n): (&str, usize),
    side: (f64, f64),
    best: f64,
    f: impl Fn(&DVector<f64>) -> f64 + Send + Sync + 'static,
) -> Problem {
    let root = move |x: &[f64]| vec![f(&DVector::from_column_slice(x)).max(0.0).sqrt()];
    in_box(Problem::new(format!("{name} {n}"), &vec![0.0; n], best, root), rng, &[side])
}

fn somewhere(rng: &mut Rng, n: usize, reach: f64) -> DVector<f64> {
    DVector::from_fn(n, |_, _| rng.random_range(-reach..reach))
}

fn rotation(rng: &mut Rng, n: usize) -> DMatrix<f64> {
    DMatrix::from_fn(n, n, |_, _| normal(rng)).qr().q()
}

/// Elliptic Gaussian craters of many depths, after Gallagher and Yuan.
fn craters(rng: &mut Rng, n: usize, count: usize) -> Problem {
    let turn = rotation(rng, n);
    let crater = |k: usize| {
        let depth = if k == 0 { 10.0 } else { 1.1 + 8.0 * k as f64 / count as f64 };
        let condition = 1000f64.powf(if k == 0 { 0.7 } else { rng.random() });
        let axes = DVector::from_fn(n, |_, _| condition.powf(rng.random_range(-0.5..0.5)));
        (depth, &turn * somewhere(rng, n, if k == 0 { 4.0 } else { 4.9 }), axes)
    };
    let craters: Vec<_> = (0..count).map(crater).collect();
    landscape(rng, (&format!("{count} craters"), n), (-5.0, 5.0), 0.0, move |x| {
        let z = &turn * x;
        let depths = craters.iter().map(|(depth, centre, axes)| {
            let square: f64 = (0..n).map(|i| axes[i] * (z[i] - centre[i]).powi(2)).sum();
            depth * (-square / (2 * n) as f64).exp()
        });
        (10.0 - depths.fold(0.0, f64::max)).powi(2)
    })
}

/// Ten narrow wells, after Shekel.
fn wells(rng: &mut Rng, n: usize) -> Problem {
    let wells: Vec<_> =
        (0..10).map(|_| (somewhere(rng, n, 4.0), rng.random_range(0.1..0.7))).collect();
    let centres: Vec<_> = wells.iter().map(|(centre, _)| centre.clone()).collect();
    let f = move |x: &DVector<f64>| {
        50.0 - wells.iter().map(|(c, width)| 1.0 / ((x - c).norm_squared() + width)).sum::<f64>()
    };
    let bottom = |centre: &DVector<f64>| {
        let value = |x: &[f64]| f(&DVector::from_column_slice(x));
        let options = Options::new().workers(1).scales(&vec![0.1; n]);
        options.minimize(value, centre.as_slice()).expect("a valid problem").f
    };
    let best = centres.iter().map(bottom).fold(f64::INFINITY, f64::min);
    landscape(rng, ("wells", n), (-5.0, 5.0), best, f)
}

fn rastrigin(rng: &mut Rng, n: usize) -> Problem {
    let (turn, centre) = (rotation(rng, n), somewhere(rng, n, 4.0));
    let stretch = DVector::from_fn(n, |i, _| 1.0 + i as f64);
    landscape(rng, ("Rastrigin", n), (-5.0, 5.0), 0.0, move |x| {
        let z = (&turn * (x - &centre)).component_mul(&stretch);
        z.map(|z| z * z + 10.0 * (1.0 - (TAU * z).cos())).sum()
    })
}

fn schwefel(rng: &mut Rng, n: usize) -> Problem {
    landscape(rng, ("Schwefel", n), (-500.0, 500.0), 0.0, |x| {
        x.map(|z| 418.982_887_272_434 - z * z.abs().sqrt().sin()).sum()
    })
}

/// Squared, so that its bottom is smooth.
fn ackley(rng: &mut Rng, n: usize) -> Problem {
    let centre = somewhere(rng, n, 8.0);
    landscape(rng, ("Ackley", n), (-10.0, 10.0), 0.0, move |x| {
        let z = x - &centre;
        let funnel = (-0.2 * z.map(|z| z * z).mean().sqrt()).exp();
        (20.0 + E - 20.0 * funnel - z.map(|z| (TAU * z).cos()).mean().exp()).powi(2)
    })
}

fn levy(rng: &mut Rng, n: usize) -> Problem {
    let centre = somewhere(rng, n, 5.0);
    landscape(rng, ("Levy", n), (-10.0, 10.0), 0.0, move |x| {
        ((x - &centre) / 4.0).map(|w| w * w * (1.0 + 10.0 * (PI * w + 1.0).sin().powi(2))).sum()
    })
}

/// Nearly one basin, so that starts are nearly all waste.
fn rosenbrock(rng: &mut Rng, n: usize) -> Problem {
    landscape(rng, ("Rosenbrock", n), (-3.0, 3.0), 0.0, |x| {
        let pairs = x.as_slice().windows(2);
        pairs.map(|p| 100.0 * (p[1] - p[0] * p[0]).powi(2) + (1.0 - p[0]).powi(2)).sum()
    })
}

/// Five atoms in a plane, with a short-ranged Morse potential. Moving them all changes nothing.
fn atoms(rng: &mut Rng) -> Problem {
    let f = |x: &DVector<f64>| {
        let atoms: Vec<&[f64]> = x.as_slice().chunks(2).collect();
        let bond = |a: &[f64], b: &[f64]| {
            (1.0 - (3.0 * (1.0 - (a[0] - b[0]).hypot(a[1] - b[1]))).exp()).powi(2)
        };
        (0..5)
            .flat_map(|i| (0..i).map(move |j| (i, j)))
            .map(|(i, j)| bond(atoms[i], atoms[j]))
            .sum()
    };
    let trapezium = [-1.0, 0.0, 0.0, 0.0, 1.0, 0.0, -0.5, 0.87, 0.5, 0.87];
    let value = |x: &[f64]| f(&DVector::from_column_slice(x));
    let best = Options::new().workers(1).minimize(value, &trapezium).expect("a valid problem").f;
    landscape(rng, ("atoms", 10), (-2.0, 2.0), best, f)
}

/// The sum of `count` parts, each with parameters inside `bounds`.
fn curve(
    rng: &mut Rng,
    name: &str,
    part: fn(f64, &[f64]) -> f64,
    bounds: &[(f64, f64)],
    count: usize,
) -> Problem {
    let size = bounds.len();
    let model = move |x: &[f64]| -> Vec<f64> {
        (0..100).map(|k| x.chunks(size).map(|p| part(0.1 * k as f64, p)).sum()).collect()
    };
    let draw = |&(lower, upper): &(f64, f64)| lower + (upper - lower) * rng.random_range(0.1..0.9);
    let truth: Vec<f64> = bounds.iter().cycle().take(size * count).map(draw).collect();
    let measured = model(&truth);
    let residuals = move |x: &[f64]| model(x).iter().zip(&measured).map(|(y, m)| y - m).collect();
    in_box(Problem::new(format!("{count} {name}"), &truth, 0.0, residuals), rng, bounds)
}
