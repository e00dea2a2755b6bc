//! A test problem, and the flaws with which a solver is shown its values.

use std::sync::Arc;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::Variable;

/// The terms whose squares sum to f.
pub type Residuals = Arc<dyn Fn(&[f64]) -> Vec<f64> + Send + Sync>;

/// A sum of squares with a known least value.
#[derive(Clone)]
pub struct Problem {
    /// What tables call it.
    pub name: String,
    /// The start and the bounds.
    pub variables: Vec<Variable>,
    /// The least value.
    pub best: f64,
    /// What a solver is shown in place of the true value.
    pub flaw: Flaw,
    residuals: Residuals,
}

/// How real simulations spoil their values. A point has the same luck whenever it is asked for.
#[derive(Clone)]
pub enum Flaw {
    /// All the digits of an `f64`.
    Exact,
    /// The sum is printed to six digits.
    Rounded,
    /// Each output, a residual plus its measurement here, is printed to six digits before the sum.
    Summed(Vec<f64>),
    /// The same, and the sum is printed to six digits too.
    Printed(Vec<f64>),
    /// 0.1% of relative noise.
    Noisy,
    /// One point in twenty fails, though never the start.
    Crashing,
}

impl Problem {
    /// An exact problem without bounds.
    pub fn new(
        name: impl Into<String>,
        start: &[f64],
        best: f64,
        residuals: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static,
    ) -> Self {
        let variables = start.iter().copied().map(Variable::new).collect();
        let (name, residuals) = (name.into(), Arc::new(residuals));
        Self { name, variables, best, flaw: Flaw::Exact, residuals }
    }

    /// The first point.
    pub fn start(&self) -> Vec<f64> {
        self.variables.iter().map(|variable| variable.start).collect()
    }

    /// The true residuals.
    pub fn residuals(&self, x: &[f64]) -> Vec<f64> {
        (self.residuals)(x)
    }

    /// The true value.
    pub fn truth(&self, x: &[f64]) -> f64 {
        sum_of_squares(self.residuals(x))
    }

    /// The residuals that a solver is shown. The flaw spoils each of them, and not their sum.
    pub fn shown_residuals(&self, x: &[f64]) -> Vec<f64> {
        let (residuals, mut luck) = (self.residuals(x).into_iter(), luck_at(x));
        match &self.flaw {
            Flaw::Rounded => residuals.map(six_digits).collect(),
            Flaw::Summed(data) | Flaw::Printed(data) => {
                residuals.zip(data).map(|(r, y)| six_digits(r + y) - y).collect()
            }
            Flaw::Noisy => residuals.map(|r| r * (1.0 + 1e-3 * normal(&mut luck))).collect(),
            Flaw::Crashing if luck.random_bool(0.05) && x != self.start() => vec![f64::NAN],
            Flaw::Exact | Flaw::Crashing => residuals.collect(),
        }
    }

    /// The value that a solver is shown.
    pub fn shown(&self, x: &[f64]) -> f64 {
        let value = self.truth(x);
        let summed = |data: &[f64]| {
            let residuals = self.residuals(x).into_iter().zip(data);
            sum_of_squares(residuals.map(|(r, datum)| six_digits(r + datum) - datum))
        };
        match &self.flaw {
            Flaw::Exact => value,
            Flaw::Rounded => six_digits(value),
            Flaw::Summed(data) => summed(data),
            Flaw::Printed(data) => six_digits(summed(data)),
            Flaw::Noisy => value * (1.0 + 1e-3 * normal(&mut luck_at(x))),
            Flaw::Crashing if luck_at(x).random_bool(0.05) && x != self.start() => f64::NAN,
            Flaw::Crashing => value,
        }
    }
}

/// Σ rᵢ².
pub fn sum_of_squares(residuals: impl IntoIterator<Item = f64>) -> f64 {
    residuals.into_iter().map(|r| r * r).sum()
}

/// `value` as `%.6g` prints it.
pub fn six_digits(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(f64::NAN)
}

/// A standard normal draw, by Box and Muller's transform.
pub fn normal(rng: &mut ChaCha8Rng) -> f64 {
    let (radius, turn): (f64, f64) = (1.0 - rng.random::<f64>(), rng.random());
    (-2.0 * radius.ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
}

pub(crate) fn luck_at(x: &[f64]) -> ChaCha8Rng {
    let mix = |hash: u64, value: &f64| {
        (hash ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    ChaCha8Rng::seed_from_u64(x.iter().fold(7, mix))
}
