//! Drives a fit to its end.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah_core::{
    Fitting, Goal, Replies, Reply, Request, Search, Settings, Solution, Uncertainty, Variable,
    Verdict,
};

pub const WIDTHS: [usize; 3] = [1, 8, 64];
pub const MEASURED: [f64; 5] = [1.1, 2.9, 5.2, 6.8, 9.0];

pub struct Run {
    pub solution: Solution,
    pub x: Vec<f64>,
    pub asked: Vec<Vec<f64>>,
}

impl Run {
    pub fn known(&self) -> &Uncertainty {
        self.solution.uncertainty.as_ref().expect("an uncertainty")
    }

    pub fn has_converged(&self) -> bool {
        self.solution.reason.verdict() == Verdict::Converged
    }
}

pub fn fit(
    variables: &[Variable],
    width: usize,
    fitting: Fitting,
    residuals: impl FnMut(&[f64]) -> Vec<f64>,
) -> Run {
    let mut settings = Settings::default();
    settings.width = width;
    fit_with(variables, &settings, fitting, residuals)
}

pub fn fit_with(
    variables: &[Variable],
    settings: &Settings,
    fitting: Fitting,
    mut residuals: impl FnMut(&[f64]) -> Vec<f64>,
) -> Run {
    let goal = Goal::default().residuals().fitting(fitting);
    let mut search = Search::new(variables, settings, &goal).unwrap();
    let (mut answers, mut asked) = (Replies::default(), Vec::new());
    loop {
        match search.advance(answers) {
            Request::End(solution) => return Run { x: solution.x.to_vec(), solution, asked },
            Request::Batch(batch) => {
                let points: Vec<_> = batch.queries.iter().map(|q| q.point.to_vec()).collect();
                answers = replies(&goal.fitting, points.iter().map(|x| residuals(x)));
                asked.extend(points);
                assert!(asked.len() as u64 <= search.default_budget(), "no end");
            }
        }
    }
}

pub fn free(start: &[f64]) -> Vec<Variable> {
    start.iter().copied().map(Variable::new).collect()
}

pub fn between(start: f64, lower: f64, upper: f64) -> Variable {
    let mut variable = Variable::new(start);
    (variable.lower, variable.upper) = (lower, upper);
    variable
}

pub fn line(a: f64, b: f64) -> Vec<f64> {
    (0..5).map(|i| a + b * i as f64 - MEASURED[i]).collect()
}

#[track_caller]
pub fn near(value: impl Into<Option<f64>>, expected: f64, share: f64) {
    let value = value.into().expect("a value");
    assert!((value / expected - 1.0).abs() <= share, "{value} is not {expected}");
}

/// Standard normal draws.
pub fn normals(seed: u64) -> impl FnMut() -> f64 {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    move || (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0
}

/// `value` as `%.6g` prints it.
pub fn six(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(f64::NAN)
}

pub fn squares(residuals: Vec<f64>) -> f64 {
    residuals.iter().map(|r| r * r).sum()
}

pub fn rosenbrock(x: &[f64]) -> Vec<f64> {
    vec![10.0 * (x[1] - x[0] * x[0]), 1.0 - x[0]]
}

pub const TRUTH: [f64; 3] = [3.0, 0.8, 1.0];

/// An exponential decay to a floor, at `count` times.
pub fn decay(p: &[f64], count: usize) -> Vec<f64> {
    (0..count).map(|i| p[0] * (-p[1] * 4.0 * i as f64 / count as f64).exp() + p[2]).collect()
}

pub fn noisy_decay(count: usize, error: f64, seed: u64) -> Vec<f64> {
    let mut normal = normals(seed);
    decay(&TRUTH, count).iter().map(|y| y + error * normal()).collect()
}

/// The residuals of a decay that is printed to six digits.
pub fn against(measured: &[f64]) -> impl Fn(&[f64]) -> Vec<f64> {
    |p| {
        decay(p, measured.len())
            .iter()
            .zip(measured.iter())
            .map(|(&y, datum)| six(y) - datum)
            .collect()
    }
}

pub fn replies(fitting: &Fitting, rows: impl Iterator<Item = Vec<f64>>) -> Replies {
    let (replies, rows) =
        rows.map(|row| (Reply::Value(fitting.sum(&row)), Some(row.into()))).unzip();
    Replies { replies, rows, ..Replies::default() }
}
