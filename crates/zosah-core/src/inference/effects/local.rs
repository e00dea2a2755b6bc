//! What a small move of each variable does, from the local model of the points around a centre.

use std::collections::HashSet;

use super::{MAX_EFFECT_VARIABLES, Row, distinct};
use crate::{
    Matrix, Vector,
    linalg::dense,
    linalg::order::ranked,
    model::{Beliefs, MODEL_POINTS, Neighbourhood, Surrogate, Tuning},
    noise::digits::Digits,
};

/// Points that lie close together are rounded alike, so their errors do not average out as noise does.
const ROUNDING_ALLOWANCE: f64 = 2.0;
/// The share of a change that it is never known better than, since the kernel is only a guess.
const LEAST_ERROR: f64 = 0.01;
/// A point right along a step is worth so much in the logarithm of its squared distance.
const ALIGNMENT: f64 = 50.0;
/// A point is left out if an output changes this many times as steeply as at most others.
const STEEP: f64 = 1e6;
/// Each model takes so many outputs.
const TOGETHER: usize = 50;

/// A figure with its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The likeliest value.
    pub value: f64,
    /// One σ of it.
    pub error: f64,
}

/// The change of one output when one variable moves by a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalEffect {
    /// For a step down.
    pub down: Estimate,
    /// For a step up.
    pub up: Estimate,
    /// Half the difference of those: the slope, for each step.
    pub slope: Estimate,
}

/// For each output and each variable, the effect of its step at the point among `x` that is nearest to `centre`.
/// A variable has none if it has no step, or if no point nearby has moved it.
pub fn local_effects(
    x: &[Vec<f64>],
    outputs: &[Vec<f64>],
    count: usize,
    centre: &[f64],
    steps: &[f64],
) -> Vec<Vec<Option<LocalEffect>>> {
    let mut effects = vec![vec![None; centre.len()]; count];
    let has_step = |i: &usize| steps.get(*i).is_some_and(|step| step.is_normal());
    let free: Vec<usize> = (0..centre.len()).filter(has_step).collect();
    if free.len() > MAX_EFFECT_VARIABLES {
        return effects;
    }
    let rows = around(distinct(x, outputs).collect(), centre, steps, &free);
    let Some(((at, own), rows)) = rows.split_first() else { return effects };
    let free: Vec<usize> =
        free.into_iter().filter(|&i| rows.iter().any(|row| row.0[i] != at[i])).collect();
    let n = free.len();
    if n == 0 {
        return effects;
    }
    let offsets = Matrix::from_fn(n, rows.len(), |i, j| {
        (rows[j].0[free[i]] - at[free[i]]) / steps[free[i]].abs()
    });
    let reach = dense::column_norms(&offsets).max().max(1.0);
    let moves = (0..2 * n).map(|k| dense::unit_vector(n, k / 2) * [-1.0, 1.0][k % 2] / reach);
    let places: Vec<Vector> = moves.chain([Vector::zeros(n)]).collect();

    for (first, effects) in (0..).step_by(TOGETHER).zip(effects.chunks_mut(TOGETHER)) {
        let (m, ones) = (effects.len(), Vector::repeat(effects.len(), 1.0));
        let changes = Matrix::from_fn(m, rows.len(), |k, j| rows[j].1[first + k] - own[first + k]);
        let floors = Vector::from_fn(m, |k, _| {
            let mut digits = Digits::default();
            rows.iter().for_each(|row| digits.read(row.1[first + k]));
            ROUNDING_ALLOWANCE * digits.sigma(own[first + k])
        });
        let units = Vector::from_fn(m, |k, _| changes.row(k).amax().max(floors[k]));
        let beliefs = Beliefs {
            is_pooled: false,
            floors: floors.component_div(&units),
            ceilings: &ones * f64::INFINITY,
            spans: ones.clone(),
            importance: ones.clone(),
        };
        let (mut tuning, changes) =
            (Tuning::default(), dense::scaled_rows(changes, &units.map(f64::recip)));
        let mut fit = || {
            let around = Neighbourhood {
                centre: Vector::zeros(m),
                offsets: &offsets / reach,
                changes: changes.clone(),
                prior: Matrix::zeros(m, n),
                fresh: rows.len(),
            };
            Surrogate::fit(around, &mut tuning, &beliefs, None)
        };
        // A fit has few tries, so the first ones only bring the tuning near.
        let Some(model) = (0..4).filter_map(|_| fit()).last() else { continue };
        let (values, posterior) =
            (Vec::from_iter(places.iter().map(|s| model.at(s))), model.posterior(&places, &ones));
        for (k, effects) in effects.iter_mut().enumerate() {
            let change = |from: usize, to: usize, times: f64| {
                let value = (values[to][k] - values[from][k]) * times * units[k];
                let error =
                    posterior.error(&dense::unit_vector(m, k), to, Some(from)) * times * units[k];
                Estimate { value, error: error.hypot(LEAST_ERROR * value) }
            };
            for (i, &index) in free.iter().enumerate() {
                let (down, up) = (change(2 * n, 2 * i, 1.0), change(2 * n, 2 * i + 1, 1.0));
                effects[index] =
                    Some(LocalEffect { down, up, slope: change(2 * i, 2 * i + 1, 0.5) });
            }
        }
    }
    effects
}

/// The nearest of the `rows`, and then those that tell most of the steps of the `free` variables.
fn around<'a>(rows: Vec<Row<'a>>, centre: &[f64], steps: &[f64], free: &[usize]) -> Vec<Row<'a>> {
    let offset = |j: usize, i: usize| (rows[j].0[i] - centre[i]) / steps[i];
    let squares = Vec::from_iter(
        (0..rows.len()).map(|j| free.iter().map(|&i| offset(j, i).powi(2)).sum::<f64>()),
    );
    let least = |count: usize, cost: &dyn Fn(usize) -> f64| {
        let mut costs = Vec::from_iter((0..rows.len()).map(|j| (cost(j), j)));
        costs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        costs.into_iter().take(count).map(|(_, j)| j)
    };
    // The nearest points show slopes if the outputs have the digits. If not, those a step away must.
    let half = free.len() + MODEL_POINTS;
    let mut chosen = Vec::from_iter(least(half, &|j| squares[j]));
    chosen.extend(
        least(2 * half, &|j| squares[j].ln().abs())
            .filter(|j| !chosen.contains(j))
            .take(half)
            .collect::<Vec<_>>(),
    );
    // Curvature shows only in points that have gone much the same way.
    for (&i, side) in free.iter().flat_map(|i| [(i, -1.0), (i, 1.0)]) {
        let cosine = |j: usize| side * offset(j, i) / (squares[j].sqrt() + 1e-300);
        chosen.extend(least(1, &|j| squares[j].ln().abs() - ALIGNMENT * cosine(j)));
    }
    let mut seen = HashSet::new();
    chosen.retain(|&j| seen.insert(j));

    // A masked crash is far steeper than the rest, in some output.
    let steepness = |j: usize, k: usize| {
        (rows[j].1[k] - rows[chosen[0]].1[k]).abs() / (squares[j].sqrt().max(1e-3) + squares[j])
    };
    let usual = |k: usize| {
        let each = chosen.iter().map(|&j| steepness(j, k)).filter(|&one| one > 0.0);
        ranked(each, 0.75).map_or(0.0, |usual| STEEP * usual)
    };
    let most = Vec::from_iter((0..rows.first().map_or(0, |row| row.1.len())).map(usual));
    let is_sound = |&&j: &&usize| most.iter().enumerate().all(|(k, &most)| steepness(j, k) <= most);
    chosen.iter().filter(is_sound).map(|&j| rows[j]).collect()
}
