//! Total Sobol indices, by Jansen's estimator on the wide model.

use std::collections::HashSet;

use super::{MAX_EFFECT_OUTPUTS, MAX_EFFECT_VARIABLES, Row, distinct};
use crate::{
    Matrix, Spread, Vector, linalg::dense, model::relevance::WeightedModel, space::cube::sobol,
};

/// An output of which the model explains less than this share gets no indices.
pub const LEAST_EXPLAINED: f64 = 0.9;
/// No better model is sought than one that explains this much.
const WELL_EXPLAINED: f64 = 0.995;
/// Nor may the model leave more than this for each distinct value. With few points, or on the plateaus of a
/// step, a good R² may be luck.
const LEFT_PER_VALUE: f64 = 1.0 / 300.0;
/// An output whose least size is below this share of its greatest is tried in its logarithm too.
const LOG_RATIO: f64 = 0.7;
/// The model takes the first so many points.
const MOST_POINTS: usize = 1500;
/// It is tuned on so many, or on three for each variable.
const TUNED_POINTS: usize = 300;
/// Shared weights cannot follow each output's own curves. So with this many points for each variable,
/// outputs that share them get a parabola in each.
const POINTS_FOR_SQUARES: usize = 8;
/// How many folds cross-validate so few points, and more.
const FOLDS: [usize; 2] = [10, 5];
/// Each fold's model needs so many points beyond those that fix a plane.
const LEAST_FREEDOM: usize = 2;
/// The least and the most pairs of points behind an index, and the kernels that they may take in all.
const PAIRS: (usize, usize, usize) = (2048, 8192, 30_000_000);
/// So many dimensions of the Sobol sequence fill a square evenly with its first.
const EVEN_DIMENSIONS: usize = 12;
/// The kernels that all models may evaluate, about. Outputs share models beyond that.
const WORK: usize = 500_000_000;

/// What the variables do to one output.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// The R² of the model at points that it was neither fitted to nor tuned on. It is NaN if the
    /// output is constant, or there are too few points.
    pub explained: f64,
    /// For each variable, the share of the output's variance that it has a part in. `None` if less
    /// than [`LEAST_EXPLAINED`] is explained. An output with under 30 distinct values needs more.
    pub indices: Option<Vec<f64>>,
    /// With indices, from 1 where the output only rises with the variable to −1 where it only falls.
    pub directions: Vec<f64>,
}

impl Effect {
    /// Those on an output that has no model.
    pub const UNKNOWN: Self = Self { explained: f64::NAN, indices: None, directions: Vec::new() };
}

/// One way to model an output: as it is, or in its logarithm. Both are standardised.
struct Form {
    output: usize,
    values: Vector,
    modelled: Vector,
    /// For a logarithm ℓ, the values are a + b·exp(cℓ).
    undoing: Option<[f64; 3]>,
}

impl Form {
    /// None for a constant, and two for an output that changes by a good factor without crossing zero.
    fn all(output: usize, raw: &Vector) -> Vec<Self> {
        let Some(values) = standardised(raw) else { return Vec::new() };
        let ratios = raw / raw[raw.iamax()];
        let logs =
            Some(ratios.map(f64::ln)).filter(|_| ratios.min() > 0.0 && ratios.min() < LOG_RATIO);
        let logarithmic = logs.and_then(|logs| {
            let (modelled, c) = (standardised(&logs)?, logs.variance().sqrt());
            let unit = ratios.variance().sqrt().recip().copysign(raw[0]);
            let undoing = Some([-ratios.mean() * unit, logs.mean().exp() * unit, c]);
            Some(Self { output, values: values.clone(), modelled, undoing })
        });
        [Self { output, modelled: values.clone(), values, undoing: None }]
            .into_iter()
            .chain(logarithmic)
            .collect()
    }

    /// The least R² that vouches for indices.
    fn needed(&self) -> f64 {
        let distinct: HashSet<u64> = self.values.iter().map(|value| value.to_bits()).collect();
        LEAST_EXPLAINED.max(1.0 - distinct.len() as f64 * LEFT_PER_VALUE)
    }
}

/// The model of some `forms` at the points that are `seen`, as a function from places to their values.
fn model(places: &Matrix, forms: &[&Form], seen: &[usize]) -> Option<impl Fn(&Matrix) -> Matrix> {
    let outputs = Matrix::from_fn(forms.len(), seen.len(), |k, j| forms[k].modelled[seen[j]]);
    let has_squares = forms.len() > 1 && places.ncols() >= POINTS_FOR_SQUARES * places.nrows();
    let model =
        WeightedModel::fit(&places.select_columns(seen), &outputs, tuned(places), has_squares)?;
    Some(move |places: &Matrix| {
        let undone =
            |k: usize, _, y: f64| forms[k].undoing.map_or(y, |[a, b, c]| a + b * (c * y).exp());
        model.at(places).map_with_location(undone)
    })
}

fn tuned(places: &Matrix) -> usize {
    TUNED_POINTS.max(3 * places.nrows()).min(places.ncols())
}

fn folds(points: usize) -> usize {
    FOLDS[usize::from(points > TUNED_POINTS)].min(points)
}

impl Spread {
    /// The effects on each of so many outputs, from a row of them for each of the points `x`.
    pub fn effects(&self, x: &[Vec<f64>], outputs: &[Vec<f64>], count: usize) -> Vec<Effect> {
        let rows: Vec<_> = distinct(x, outputs).take(MOST_POINTS).collect();
        let (n, points, mut effects) = (self.free.len(), rows.len(), vec![Effect::UNKNOWN; count]);
        if !(1..=MAX_EFFECT_VARIABLES).contains(&n)
            || points - points.div_ceil(folds(points).max(1)) <= n + LEAST_FREEDOM
        {
            return effects;
        }
        self.improve(&mut effects, &rows, |x| self.place(x));
        // A sum of areas is linear in them, and not in the logarithms that it was sampled in.
        if self.logarithmic.contains(&true) {
            let spans = |&i: &usize| {
                rows.iter().map(|(x, _)| (x[i] - rows[0].0[i]).abs()).fold(1e-300, f64::max)
            };
            let spans = Vec::from_iter(self.free.iter().map(spans));
            self.improve(&mut effects, &rows, |x| {
                Vector::from_fn(n, |i, _| x[self.free[i]] / spans[i])
            });
        }
        effects
    }

    /// Replaces those `effects` that a model explains better, in the coordinates that `place` gives.
    fn improve(&self, effects: &mut [Effect], rows: &[Row], place: impl Fn(&[f64]) -> Vector) {
        let (n, points) = (self.free.len(), rows.len());
        let places = Matrix::from_columns(&Vec::from_iter(rows.iter().map(|(x, _)| place(x))));
        let column = |k: usize| Vector::from_iterator(points, rows.iter().map(|(_, y)| y[k]));
        let forms =
            (0..effects.len()).map(|k| Form::all(k, &column(k))).filter(|forms| !forms.is_empty());
        let is_open = |form: &Form| effects[form.output].explained.max(0.0) < WELL_EXPLAINED;
        let forms: Vec<Form> = forms.take(MAX_EFFECT_OUTPUTS).flatten().filter(is_open).collect();

        let (pairs, tuned) = (PAIRS.2 / (n * points * forms.len().clamp(1, 8)), tuned(&places));
        let pairs = pairs.next_power_of_two().clamp(PAIRS.0, PAIRS.1);
        let work = (n + 1) * points * pairs + folds(points) * tuned.pow(2) * (tuned / 4 + n + 40);
        let scored = |group: Vec<_>| explained(&places, &group).map(|r2| (group, r2));
        let groups: Vec<_> =
            groups(&places, &forms, WORK / work).into_iter().filter_map(scored).collect();
        for (form, &r2) in groups.iter().flat_map(|(group, r2)| group.iter().zip(r2)) {
            effects[form.output].explained = effects[form.output].explained.max(r2);
        }

        let [from, to] = [0, 1].map(|end| {
            let quantiles = |j| Vector::from_fn(n, |i, _| ends(j, i, pairs)[end]);
            Matrix::from_columns(&Vec::from_iter(
                (0..pairs).map(|j| place(&self.point(&quantiles(j)))),
            ))
        });
        for (group, r2) in groups {
            let is_good = |(form, r2): &(&Form, &f64)| {
                **r2 >= effects[form.output].explained.max(form.needed())
            };
            let good: Vec<_> =
                group.into_iter().zip(&r2).filter(is_good).map(|one| one.0).collect();
            let all = Vec::from_iter(0..points);
            let Some(Some(model)) = (!good.is_empty()).then(|| model(&places, &good, &all)) else {
                continue;
            };
            let [indices, directions] = jansen(model, &from, &to);
            for (k, form) in
                good.iter().enumerate().filter(|(k, _)| directions.row(*k).sum().is_finite())
            {
                let row = |figures: &Matrix| {
                    let mut row = vec![0.0; self.logarithmic.len()];
                    self.free.iter().zip(&figures.row(k)).for_each(|(&i, &one)| row[i] = one);
                    row
                };
                let effect = &mut effects[form.output];
                (effect.indices, effect.directions) = (Some(row(&indices)), row(&directions));
            }
        }
    }
}

/// With a mean of 0 and a variance of 1, unless round-off is all that varies.
fn standardised(values: &Vector) -> Option<Vector> {
    let values = values / values.amax();
    let changes = values.add_scalar(-values[0]);
    let sigma = changes.add_scalar(-changes.mean()).norm() / (values.len() as f64).sqrt();
    (sigma > 4.0 * f64::EPSILON).then(|| changes.add_scalar(-changes.mean()) / sigma)
}

/// The forms in so many groups at `most`, each of which correlates alike with the variables and their squares.
fn groups<'a>(places: &Matrix, forms: &'a [Form], most: usize) -> Vec<Vec<&'a Form>> {
    let (m, points) = (forms.len(), places.ncols());
    if m <= most {
        return forms.iter().map(|form| vec![form]).collect();
    }
    let sides: Vec<_> =
        places.row_iter().filter_map(|row| standardised(&row.transpose())).collect();
    let squares = sides.iter().filter_map(|side| standardised(&side.component_mul(side)));
    let terms = dense::columns(points, &Vec::from_iter(squares.chain(sides.clone())));
    let outputs = Matrix::from_fn(m, points, |k, j| forms[k].modelled[j]);
    let shares = (outputs * terms / points as f64).map(|r| r * r).transpose();
    // What those leave may be noise, which must not share a nugget with a smooth output.
    let mut profiles = shares.clone().insert_row(0, 0.0);
    profiles.set_row(0, &(shares.row_sum() * 2.0));
    let (mut nearest, mut leader) = (vec![(f64::INFINITY, 0); m], 0);
    for group in 0..most.max(1) {
        for (k, nearest) in nearest.iter_mut().enumerate() {
            let distance = profiles.column(k).metric_distance(&profiles.column(leader));
            *nearest = if distance < nearest.0 { (distance, group) } else { *nearest };
        }
        leader = (0..m).max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).unwrap_or(0);
    }
    let members =
        |group| (0..m).filter(|&k| nearest[k].1 == group).map(|k| &forms[k]).collect::<Vec<_>>();
    (0..most.max(1)).map(members).filter(|members| !members.is_empty()).collect()
}

/// The R² of each output. Each fold is tuned anew, since a weight for each variable could fit noise.
fn explained(places: &Matrix, forms: &[&Form]) -> Option<Vector> {
    let (points, mut misses) = (places.ncols(), Vector::zeros(forms.len()));
    for fold in 0..folds(points) {
        let (held, seen): (Vec<_>, Vec<_>) =
            (0..points).partition(|j| j * folds(points) / points == fold);
        let found = model(places, forms, &seen)?(&places.select_columns(&held));
        misses +=
            found.map_with_location(|k, j, y| (y - forms[k].values[held[j]]).powi(2)).column_sum();
    }
    Some(misses.map(|squares| 1.0 - squares / points as f64))
}

/// The quantiles from which and to which variable `i` moves, in one of so many `pairs`. Only one variable moves
/// at a time, so the sequence's first dimension can serve for all. With some late ones it lines up, and they get a lattice.
fn ends(pair: usize, i: usize, pairs: usize) -> [f64; 2] {
    let from = sobol(pair as u64, i + 1, 0);
    let golden = ((from * pairs as f64).floor() + 0.5) * (1.25f64.sqrt() - 0.5);
    [from, if i < EVEN_DIMENSIONS { sobol(pair as u64, 0, 0) } else { golden.fract() }]
}

/// The indices and the directions, from moving one coordinate at a time of each place `from` `to` another.
fn jansen(model: impl Fn(&Matrix) -> Matrix, from: &Matrix, to: &Matrix) -> [Matrix; 2] {
    let (before, (n, pairs)) = (model(from), from.shape());
    let [mut indices, mut directions] = [0; 2].map(|_| Matrix::zeros(before.nrows(), n));
    let squares = before.column_variance() * 2.0 * pairs as f64;
    for i in 0..n {
        let mut moved = from.clone();
        moved.set_row(i, &to.row(i));
        let (change, ways) = (model(&moved) - &before, (to.row(i) - from.row(i)).transpose());
        let lengths = dense::row_norms(&change);
        indices.set_column(
            i,
            &lengths.zip_map(&squares, |length, all| (length * length / all).min(1.0)),
        );
        let sizes = change.abs().column_sum().add_scalar(1e-6 * pairs as f64);
        directions.set_column(i, &(change * ways.map(f64::signum)).component_div(&sizes));
    }
    [indices, directions]
}
