//! Each output's own curvature, from what a stencil measured and from the change of the Jacobian.

use super::{
    power_law::{Curvatures, PowerLaws},
    state::State,
};
use crate::{Matrix, Vector, linalg::dense, noise::SIGNIFICANCE};

/// The ridge is at least this share of the squared step.
const SECANT_FLOOR: f64 = 0.01;

/// An entry of every output's Hessian, by its place among the model's entries, and the noise in it.
pub struct Measured {
    pub entry: usize,
    pub values: Vector,
    pub noise: Vector,
}

impl Measured {
    /// An entry that is lost in the noise keeps its `old` value, as far as that is compatible.
    pub fn settle(&self, old: &Vector) -> Vector {
        self.values.zip_zip_map(&self.noise, old, |new, noise, old| {
            if new.abs() > noise { new } else { old.max(new - noise).min(new + noise) }
        })
    }
}

/// A step, and the Jacobian at its end. The model still has the one at its start.
pub struct Displacement<'a> {
    pub step: &'a Vector,
    pub jacobian: &'a Matrix,
    pub spacings_before: &'a Vector,
}

/// Fits the power laws anew. The model's entries keep what those leave unexplained.
pub fn update(state: &mut State, moved: &Displacement, measured: &[Measured]) {
    let mean = moved.jacobian.zip_map(&state.model.jacobian, logarithmic_mean);
    let (laws, model) = (fitted_laws(state, moved, &mean, measured), &mut state.model);
    for entry in (0..model.entries.len()).filter(|&entry| state.ages[entry].is_finite()) {
        let rest = model.curvature(entry) - laws.entry(&model.jacobian, model.entries[entry]);
        model.second.set_column(entry, &rest);
    }
    for found in measured {
        let lawful = laws.entry(moved.jacobian, model.entries[found.entry]);
        let whole = found.settle(&(&lawful + model.second.column(found.entry)));
        model.second.set_column(found.entry, &(whole - lawful));
        state.ages[found.entry] = 0.0;
    }
    model.laws = laws;
    let spacing = state.share(&state.spacings.sup(moved.spacings_before));
    if measured.is_empty()
        && state.secants.tangents.is_none()
        && state.share(moved.step) > 3.0 * spacing
    {
        secant_update(state, moved, &mean);
    }
}

fn fitted_laws(
    state: &State,
    moved: &Displacement,
    mean: &Matrix,
    measured: &[Measured],
) -> PowerLaws {
    let (model, sizes, step, jacobian) = (&state.model, &state.sizes, moved.step, moved.jacobian);
    let logarithmic = |j: usize| f64::from(u8::from(model.laws.is_logarithm[j]));
    let mut evidence = Curvatures::new(jacobian.nrows());
    for Measured { entry, values, noise } in measured {
        let (j, k) = model.entries[*entry];
        let growth = jacobian.column(j).component_mul(&jacobian.column(k));
        let power = jacobian.column(j) * if j == k { logarithmic(j) } else { 0.0 };
        evidence.add(sizes[j] * sizes[k], &growth, &power, values, noise);
    }
    let (length, along) = (step.component_div(sizes).norm(), mean * step);
    for j in (0..step.len()).filter(|&j| length > 0.0 && state.spacings[j] > 0.0) {
        let (growth, power) =
            (mean.column(j).component_mul(&along), mean.column(j) * (logarithmic(j) * step[j]));
        let (change, noise) = (
            jacobian.column(j) - model.jacobian.column(j),
            &state.sigmas * (2.0 / state.spacings[j]),
        );
        evidence.add(sizes[j] / length, &growth, &power, &change, &noise);
    }
    model.laws.fitted(&evidence, jacobian, &dense::row_norms(&dense::scaled(jacobian, sizes)))
}

/// Where no slot is spare, each output's Hessian takes the least change that explains how its slopes
/// have changed, as in Toint's sparse update. Only the variables whose slopes surprised take part.
fn secant_update(state: &mut State, moved: &Displacement, mean: &Matrix) {
    let (model, sizes, n) = (&mut state.model, &state.sizes, moved.step.len());
    let mut surprises = moved.jacobian - &model.jacobian;
    for (e, &(j, k)) in model.entries.iter().enumerate() {
        let entry = model.laws.entry(mean, (j, k)) + model.second.column(e);
        surprises.column_mut(j).axpy(-moved.step[k], &entry, 1.0);
        if j != k {
            surprises.column_mut(k).axpy(-moved.step[j], &entry, 1.0);
        }
    }
    let s = moved.step.component_div(sizes);
    for i in (0..surprises.nrows()).take_while(|_| model.entries.len() == n * (n + 1) / 2) {
        let surprise = Vector::from_fn(n, |j, _| {
            let noise =
                SIGNIFICANCE * state.sigmas[i] / state.spacings[j].min(moved.spacings_before[j]);
            (surprises[(i, j)] - surprises[(i, j)].min(noise).max(-noise)) * sizes[j]
        });
        let Some(shares) = surprise.try_normalize(0.0).map(|unit| unit.abs().map(f64::sqrt)) else {
            continue;
        };
        // An entry changes by Wⱼₖ(λⱼsₖ + λₖsⱼ), where W is its variance.
        let variances: Vec<f64> = model
            .entries
            .iter()
            .map(|&(j, k)| shares[j] * shares[k] * if j == k { 2.0 } else { 1.0 })
            .collect();
        let mut system = Matrix::zeros(n, n);
        for (&(j, k), variance) in model.entries.iter().zip(&variances) {
            system[(j, j)] += variance * s[k] * s[k];
            if j != k {
                system[(k, k)] += variance * s[j] * s[j];
                system[(j, k)] = variance * s[j] * s[k];
                system[(k, j)] = system[(j, k)];
            }
        }
        // A step that hardly moved the surprising variables explains nothing.
        let least = SECANT_FLOOR * s.norm_squared();
        system.set_diagonal(&system.diagonal().add_scalar(least));
        let Some(pulls) = system.cholesky().map(|factor| factor.solve(&surprise)) else { continue };
        for (e, (&(j, k), variance)) in model.entries.iter().zip(&variances).enumerate() {
            let change = if j == k { pulls[j] * s[j] } else { pulls[j] * s[k] + pulls[k] * s[j] };
            model.second[(i, e)] += variance * change / (sizes[j] * sizes[k]);
        }
    }
}

/// The mean of a slope over a step along which it changes exponentially from `a` to `b`.
fn logarithmic_mean(a: f64, b: f64) -> f64 {
    Some((a - b) / (a / b).ln())
        .filter(|mean| mean.is_normal() && (a / b - 1.0).abs() > 1e-6)
        .unwrap_or((a + b) / 2.0)
}
