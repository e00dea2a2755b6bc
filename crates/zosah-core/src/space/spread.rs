//! Where a sample's points come from: the whole box, or the scatter around the start.

use statrs::distribution::{ContinuousCDF, Normal};

use super::cube::{Cube, sobol};
use crate::{InvalidInput, Point, Variable, Vector, scaling};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// So many σ of a scatter count as the side of the unit cube.
const SIDE: f64 = 4.0;

/// A distribution of points in which each variable is independent of the others.
pub struct Spread {
    /// The indices of the variables that vary.
    pub(crate) free: Vec<usize>,
    /// Whether each variable is spread evenly in its logarithm.
    pub logarithmic: Vec<bool>,
    kind: Marginal,
}

enum Marginal {
    Bounds(Box<Cube>),
    Scatter(Vec<Variable>),
}

impl Spread {
    /// Even over the bounds, their logarithms or the allowed values.
    ///
    /// # Errors
    ///
    /// If a variable lacks a bound.
    pub fn bounds(variables: &[Variable]) -> Result<Self, InvalidInput> {
        // One integer makes a search take more logarithms, but must not change the others' sample.
        let real = |variable: &Variable| Variable { discrete: None, ..variable.clone() };
        let scalings = scaling(&variables.iter().map(real).collect::<Vec<_>>());
        let logarithmic: Vec<bool> = scalings.iter().map(|one| one.logarithmic).collect();
        // Nor may the start, if only by round-off.
        let side = |(variable, &is_logarithmic): (&Variable, &bool)| Variable {
            start: if variable.upper.is_finite() { variable.upper } else { variable.start },
            logarithmic: Some(is_logarithmic),
            ..variable.clone()
        };
        let sides: Vec<_> = variables.iter().zip(&logarithmic).map(side).collect();
        let cube = Cube::new(&sides, "a sample fills the bounds")?;
        Ok(Self { free: cube.indices(), logarithmic, kind: Marginal::Bounds(cube.into()) })
    }

    /// Normal around each start, whatever the bounds and the allowed values.
    ///
    /// # Errors
    ///
    /// If nothing scatters, or a scatter is a share of zero.
    pub fn scatter(variables: &[Variable]) -> Result<Self, InvalidInput> {
        let free: Vec<_> =
            (0..variables.len()).filter(|&i| variables[i].scatter.is_some()).collect();
        if free.is_empty() {
            let such = variables.first().map(|first| first.label(0)).unwrap_or_default();
            return Err(InvalidInput(format!(
                "draws need a scatter, but no parameter has one. Give one to {such} or to another"
            )));
        }
        if let Some(&i) = free.iter().find(|&&i| sigma(&variables[i]) == 0.0) {
            return Err(InvalidInput(format!(
                "{}: the scatter is a percentage of 0. Give it in the parameter's own unit",
                variables[i].label(i)
            )));
        }
        let logarithmic = vec![false; variables.len()];
        Ok(Self { free, logarithmic, kind: Marginal::Scatter(variables.to_vec()) })
    }

    /// Its endless sequence of points. Those of a scatter are independent, as a yield's interval needs.
    pub fn points(&self, seed: u64) -> impl Iterator<Item = Vec<f64>> {
        let (n, mut rng) = (self.free.len(), ChaCha8Rng::seed_from_u64(seed));
        let scrambling = rng.random();
        (0..).map(move |index| {
            self.point(&Vector::from_fn(n, |i, _| match self.kind {
                Marginal::Bounds(_) => sobol(index, i, scrambling),
                Marginal::Scatter(_) => rng.random(),
            }))
        })
    }

    /// The point at which each variable that varies is at this quantile.
    pub(crate) fn point(&self, quantiles: &Vector) -> Vec<f64> {
        let variables = match &self.kind {
            Marginal::Bounds(cube) => return cube.point(&cube.evened(quantiles)).to_vec(),
            Marginal::Scatter(variables) => variables,
        };
        let mut x: Vec<f64> = variables.iter().map(|variable| variable.start).collect();
        for (&i, quantile) in self.free.iter().zip(quantiles) {
            x[i] += sigma(&variables[i]) * Normal::standard().inverse_cdf(quantile.max(1e-9));
        }
        let round = |(x, v): (f64, &Variable)| v.rounding.as_ref().map_or(x, |to| to.apply(x));
        x.into_iter().zip(variables).map(round).collect()
    }

    /// The coordinates of `x`, in which the points lie over a length of about 1.
    pub(crate) fn place(&self, x: &[f64]) -> Vector {
        match &self.kind {
            Marginal::Bounds(cube) => cube.place(&Point::new(x.to_vec())),
            Marginal::Scatter(all) => {
                let coordinate = |&i: &usize| (x[i] - all[i].start) / (SIDE * sigma(&all[i]));
                Vector::from_iterator(self.free.len(), self.free.iter().map(coordinate))
            }
        }
    }
}

fn sigma(variable: &Variable) -> f64 {
    variable.scatter.map_or(0.0, |scatter| scatter.sigma(variable.start))
}
