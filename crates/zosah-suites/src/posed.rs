//! The designs in each form that a user may pose them: with limits, equalities, kinks and catalogues.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use zosah::{Discrete, Options, Outcome, Reduce, Variable};

use crate::{
    designs::{Design, designs},
    problem::six_digits,
};

/// How many times each design is drawn. Means over fewer runs move too much with the last bits.
const DRAWS: u64 = 4;
/// The most designs that are listed to find a discrete optimum.
const LISTED: f64 = 50_000.0;

/// A design as the solver is given it.
pub struct Posed {
    /// Its variables.
    pub variables: Vec<Variable>,
    design: Design,
    form: Form,
    is_printed: bool,
    /// The share of the best value that an answer may be off by.
    tolerance: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Limits,
    /// For a design whose only limit is active.
    Equality,
    /// The largest of f and each f + weight·excess, which is an exact penalty.
    Largest,
}

impl Posed {
    /// The options that state its limits.
    pub fn options(&self) -> Options {
        let count = self.simulate_start().len();
        match self.form {
            Form::Limits => {
                Options::new().limits(&vec![f64::NEG_INFINITY; count], &vec![1.0; count])
            }
            Form::Equality => Options::new().limits(&[1.0], &[1.0]),
            Form::Largest => Options::new().reduce(Reduce::Max),
        }
    }

    /// What the solver is shown of `x`, and whether `x` is an answer.
    pub fn evaluate(&self, x: &[f64]) -> (Outcome, bool) {
        let Design { best, simulate, .. } = self.design;
        let (f, excesses) = simulate(x);
        let print = |value: f64| if self.is_printed { six_digits(value) } else { value };
        let is_kept = |&excess: &f64| match self.form {
            Form::Equality => excess.abs() <= 1e-5,
            Form::Limits | Form::Largest => excess <= 1e-5,
        };
        let is_answer = f - best <= self.tolerance * best.abs() && excesses.iter().all(is_kept);
        let outcome = if self.form == Form::Largest {
            let terms = excesses.iter().map(|excess| f + 3.0 * best.abs() * excess).chain([f]);
            terms.map(print).collect::<Vec<_>>().into()
        } else {
            (print(f), excesses.iter().map(|excess| print(1.0 + excess)).collect::<Vec<_>>()).into()
        };
        (outcome, is_answer)
    }

    fn simulate_start(&self) -> Vec<f64> {
        let start: Vec<f64> = self.variables.iter().map(|variable| variable.start).collect();
        (self.design.simulate)(&start).1
    }
}

/// Each design from moved starts, in each form, exact and printed to six digits.
pub fn continuous_designs() -> Vec<Posed> {
    let mut all = Vec::new();
    for form in [Form::Limits, Form::Equality, Form::Largest] {
        for (draw, design, mut random) in draws() {
            let mut variables = design.variables.clone();
            for v in &mut variables {
                let size = if v.start == 0.0 { 1.0 } else { v.start };
                v.start = (v.start + size * random.random_range(-0.2..0.2)).clamp(v.lower, v.upper);
            }
            all.push(Posed { variables, design, form, is_printed: draw % 2 == 1, tolerance: 1e-4 });
        }
    }
    all.retain(|posed| posed.form != Form::Equality || posed.simulate_start().len() == 1);
    all
}

/// Small designs with a drawn catalogue for each variable, and large ones with a fine catalogue for
/// every other. Those still come within the tolerance of their continuous optimum.
pub fn discrete_designs() -> Vec<Posed> {
    let pose = |(_, mut design, mut random): (u64, Design, ChaCha8Rng)| {
        let mut variables = design.variables.clone();
        let is_small = variables.len() <= 5;
        let count =
            if is_small { LISTED.powf(1.0 / variables.len() as f64).min(40.0) } else { 80.0 };
        let mut catalogues = Vec::new();
        for v in variables.iter_mut().step_by(if is_small { 1 } else { 2 }) {
            let (low, high) = (v.lower.max(v.start - 5.0), v.upper.min(v.start + 5.0));
            let mut value =
                |k| low + (high - low) * (f64::from(k) + random.random::<f64>()) / count;
            let values: Vec<f64> = (0..count as u32).map(&mut value).chain([v.start]).collect();
            v.discrete = Some(Discrete::Catalogue(values.clone()));
            catalogues.push(values);
        }
        if is_small {
            design.best = least_of(&design, &catalogues, &mut Vec::new());
        }
        Posed { variables, design, form: Form::Limits, is_printed: false, tolerance: 0.01 }
    };
    draws().map(pose).filter(|posed| posed.design.best.is_finite()).collect()
}

fn draws() -> impl Iterator<Item = (u64, Design, ChaCha8Rng)> {
    (0..DRAWS).flat_map(|draw| {
        designs().into_iter().map(move |design| (draw, design, ChaCha8Rng::seed_from_u64(draw)))
    })
}

/// The least feasible f over all designs that begin with `chosen`.
fn least_of(design: &Design, catalogues: &[Vec<f64>], chosen: &mut Vec<f64>) -> f64 {
    let Some(values) = catalogues.get(chosen.len()) else {
        let (f, excesses) = (design.simulate)(chosen);
        return if excesses.iter().all(|&excess| excess <= 0.0) { f } else { f64::INFINITY };
    };
    values.iter().fold(f64::INFINITY, |least, &value| {
        chosen.push(value);
        let f = least_of(design, catalogues, chosen);
        chosen.pop();
        least.min(f)
    })
}
