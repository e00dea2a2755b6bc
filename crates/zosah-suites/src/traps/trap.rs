//! One problem with a known least value, and what a simulator makes of its numbers.

use rand::{RngExt, rngs::ChaCha8Rng};
use zosah::Variable;

use crate::problem::{six_digits, sum_of_squares};

pub(super) type Rng = ChaCha8Rng;
type Numbers = Box<dyn Fn(&[f64]) -> Vec<f64>>;
type Spoil = Box<dyn FnMut(&[f64], &mut [f64])>;

/// One problem of a family.
pub struct Trap {
    /// Its residuals if it `has_residuals`, and else its value alone.
    pub(super) numbers: Numbers,
    pub(super) has_residuals: bool,
    /// Changes what the simulator prints at a point.
    pub(super) spoil: Spoil,
    pub(super) variables: Vec<Variable>,
    /// A run is right if its point's true value is at most this.
    pub(super) goal: f64,
    /// If not, a run that admits its miss is right too.
    pub(super) is_solvable: bool,
}

impl Trap {
    pub(super) fn squares(
        start: &[f64],
        goal: f64,
        residuals: impl Fn(&[f64]) -> Vec<f64> + 'static,
    ) -> Self {
        Self {
            numbers: Box::new(residuals),
            has_residuals: true,
            spoil: Box::new(|_, _| {}),
            variables: start.iter().copied().map(Variable::new).collect(),
            goal,
            is_solvable: true,
        }
    }

    pub(super) fn number(start: &[f64], goal: f64, f: impl Fn(&[f64]) -> f64 + 'static) -> Self {
        Self { has_residuals: false, ..Self::squares(start, goal, move |x| vec![f(x)]) }
    }

    pub(super) fn truth(&self, x: &[f64]) -> f64 {
        let numbers = (self.numbers)(x);
        if self.has_residuals { sum_of_squares(numbers) } else { numbers[0] }
    }

    pub(super) fn within(mut self, ends: &[(f64, f64)]) -> Self {
        for (variable, &ends) in self.variables.iter_mut().zip(ends.iter().cycle()) {
            (variable.lower, variable.upper) = ends;
        }
        self
    }

    pub(super) fn spoilt(self, spoil: impl FnMut(&[f64], &mut [f64]) + 'static) -> Self {
        Self { spoil: Box::new(spoil), ..self }
    }

    /// Each printed number goes through `show`, with its point.
    pub(super) fn shown(self, mut show: impl FnMut(&[f64], f64) -> f64 + 'static) -> Self {
        self.spoilt(move |x, printed| printed.iter_mut().for_each(|one| *one = show(x, *one)))
    }

    pub(super) fn rounded(self) -> Self {
        self.shown(|_, f| six_digits(f))
    }

    pub(super) fn maybe_rounded(self, rng: &mut Rng) -> Self {
        if rng.random() { self.rounded() } else { self }
    }
}
