//! The one likelihood search: a nugget for each output, and the bend that they share.
//!
//! Nuggets are powers of ten, so that outputs with about the same noise share a factorisation.

use std::collections::BTreeMap;

use super::{
    kernel::LocalKernel,
    regression::{Points, Regression},
};
use crate::{Matrix, Vector, linalg::dense};

/// The likelihood of pooled outputs needs only sums of squares, so this many mixtures stand for all.
const MIXTURES: usize = 24;
/// The step of the bend.
const BEND_FACTOR: f64 = 5.0;
/// Its least power, and its most at the farthest point: for outputs one by one, and pooled. A few
/// outputs give too little evidence, and a bend that discounts old points then lets the steps shrink for ever.
const BENDS: [(i32, i32); 2] = [(-1, 0), (-5, 4)];
/// Noise must earn its place: a tenfold nugget costs this much log-likelihood.
const QUIET: f64 = 0.115;
/// Before any is seen, an output's curvature is about this share of its slope.
const PRESUMED_CURVATURE: f64 = 0.3;

/// The nuggets as powers of ten, and the bend as one of its step. Pooled outputs have one nugget.
#[derive(Clone, Default)]
pub struct Tuning {
    nuggets: Vec<i32>,
    bend: i32,
    /// The points that have come since it last looked further than the next nuggets.
    unseen: usize,
}

/// What is known of each output before the fit.
pub struct Beliefs {
    /// Whether the outputs count as one vector, so that each of the rest has one entry.
    pub is_pooled: bool,
    /// The least and the most that its σ may be.
    pub floors: Vector,
    pub ceilings: Vector,
    /// The length of its slopes, and its say in the bend. An output with no say is not tuned.
    pub spans: Vector,
    pub importance: Vector,
}

impl Tuning {
    pub fn kernel(&self, output: usize) -> LocalKernel {
        kernel(self.power(output), self.bend)
    }

    fn power(&self, output: usize) -> i32 {
        self.nuggets.get(output).or(self.nuggets.first()).copied().unwrap_or(-20)
    }

    /// So many `outputs`, in groups that share a kernel.
    pub fn groups(&self, outputs: usize) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<i32, Vec<usize>> = BTreeMap::new();
        (0..outputs).for_each(|i| groups.entry(self.power(i)).or_default().push(i));
        groups.into_values().collect()
    }

    /// Moves to a likelier one, with at most so many `tries`.
    /// It gives the outputs that would have more noise, but for their ceilings.
    pub fn improve(
        &mut self,
        points: &Points,
        outputs: &Matrix,
        beliefs: &Beliefs,
        fresh: usize,
        tries: usize,
    ) -> Vec<usize> {
        self.unseen += fresh;
        let is_thorough = self.unseen * 12 >= points.offsets.ncols();
        self.unseen *= usize::from(!is_thorough);
        let mixed = beliefs.is_pooled.then(|| mix(outputs));
        let outputs = mixed.as_ref().unwrap_or(outputs);
        let mut costs = Costs { points, outputs, beliefs, tries, known: BTreeMap::new() };
        let importance = &beliefs.importance;
        let mut order: Vec<usize> =
            (0..importance.len()).filter(|&i| importance[i] > 0.0).collect();
        order.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        self.nuggets.resize(importance.len(), self.power(0));

        // From where round-off hides a nugget, to where it hides the farthest point.
        let lengths = points.products.diagonal();
        let [least, most] = [1e-14 * lengths.min().powi(2), 1e2 * lengths.max().powi(2)]
            .map(|end| end.log10().clamp(-120.0, 4.0) as i32);
        let mut pressed = Vec::new();
        for &i in &order {
            let mut cost = |power: i32| costs.of(i, power, self.bend).0;
            let mut power = walk(self.nuggets[i].clamp(least, most), least..=most, 0.0, &mut cost);
            // The likelihood is level where a nugget is not felt, so a walk alone may never find the noise.
            let far = (least..=most)
                .rev()
                .filter(|power| power % 4 == 0)
                .chain([least])
                .filter(|_| is_thorough);
            power =
                far.fold(power, |best, other| if cost(other) < cost(best) { other } else { best });
            power = walk(power, least..=most, 0.0, &mut cost);
            let (here, wished) = (costs.of(i, power, self.bend).1, costs.least_unbounded(i));
            pressed.extend((wished < here - 2.0).then_some(i));
            self.nuggets[i] = power;
        }
        let lead = order.first().map_or(least, |&i| self.nuggets[i]);
        (0..importance.len())
            .filter(|&i| importance[i] == 0.0)
            .for_each(|i| self.nuggets[i] = lead);

        costs.tries += 2;
        let total = |bend: i32| {
            order.iter().map(|&i| importance[i] * costs.of(i, self.nuggets[i], bend).0).sum::<f64>()
        };
        if is_thorough {
            let (least, most) = BENDS[usize::from(beliefs.is_pooled)];
            let most = most - lengths.max().clamp(1e-20, 1.0).log(BEND_FACTOR) as i32;
            self.bend = walk(self.bend.min(most), least..=most, importance.sum() / 2.0, total);
        }
        pressed
    }
}

fn kernel(nugget: i32, bend: i32) -> LocalKernel {
    LocalKernel { nugget: 10f64.powi(nugget), bend: BEND_FACTOR.powi(bend) }
}

/// Steps up and then down from `at`, while the `cost` falls by more than `margin`.
pub fn walk(
    mut at: i32,
    range: std::ops::RangeInclusive<i32>,
    margin: f64,
    mut cost: impl FnMut(i32) -> f64,
) -> i32 {
    let mut here = cost(at);
    for step in [1, -1] {
        while let Some(next) = range
            .contains(&(at + step))
            .then(|| cost(at + step))
            .filter(|&next| next < here - margin)
        {
            (at, here) = (at + step, next);
        }
    }
    at
}

impl Beliefs {
    /// The variance of an output's curvature, from the `misfit` that a regression leaves of it. Its
    /// σ² is that times the nugget.
    pub fn amplitude(
        &self,
        output: usize,
        misfit: f64,
        freedom: usize,
        kernel: LocalKernel,
    ) -> f64 {
        ((misfit + self.presumed(output)) / self.count(freedom))
            .max(self.floors[output].powi(2) / kernel.nugget)
    }

    /// Those of pooled outputs, whose noise has a length between these ends.
    pub fn pooled(floor: f64, ceiling: f64) -> Self {
        let [floors, ceilings, spans, importance] =
            [floor, ceiling, 0.0, 1.0].map(|one| Vector::repeat(1, one));
        Self { is_pooled: true, floors, ceilings, spans, importance }
    }

    /// The presumed curvature counts as one more point.
    fn count(&self, freedom: usize) -> f64 {
        (freedom + usize::from(!self.is_pooled)).max(1) as f64
    }

    fn presumed(&self, output: usize) -> f64 {
        (PRESUMED_CURVATURE * self.spans[output]).powi(2) + 1e-290
    }
}

struct Costs<'a> {
    points: &'a Points,
    outputs: &'a Matrix,
    beliefs: &'a Beliefs,
    tries: usize,
    known: BTreeMap<(i32, i32), Vec<(f64, f64)>>,
}

impl Costs<'_> {
    /// Minus the logarithm of an output's restricted likelihood: with a penalty for noise above its
    /// ceiling, and without.
    fn of(&mut self, output: usize, nugget: i32, bend: i32) -> (f64, f64) {
        if self.tries > 0 && !self.known.contains_key(&(nugget, bend)) {
            self.tries -= 1;
            self.known.insert((nugget, bend), self.all(nugget, bend).unwrap_or_default());
        }
        let known = self.known.get(&(nugget, bend)).and_then(|costs| costs.get(output));
        known.copied().filter(|cost| cost.0.is_finite()).unwrap_or((f64::INFINITY, f64::INFINITY))
    }

    fn least_unbounded(&self, output: usize) -> f64 {
        self.known
            .values()
            .filter_map(|costs| costs.get(output))
            .map(|cost| cost.1)
            .fold(f64::INFINITY, f64::min)
    }

    fn all(&self, nugget: i32, bend: i32) -> Option<Vec<(f64, f64)>> {
        let (kernel, freedom) = (kernel(nugget, bend), self.points.freedom());
        let Regression { volume, left, .. } = self.points.regress(self.outputs, kernel)?;
        let base = volume + QUIET * f64::from(nugget);
        let beliefs = self.beliefs;
        let lengths = if beliefs.is_pooled {
            Vector::repeat(1, left.norm())
        } else {
            dense::row_norms(&left)
        };
        let cost = |(i, length): (usize, &f64)| {
            let (amplitude, count) =
                (beliefs.amplitude(i, length * length, freedom, kernel), beliefs.count(freedom));
            let cost = base
                + ((length * length + beliefs.presumed(i)) / amplitude + count * amplitude.ln())
                    / 2.0;
            let excess = (amplitude * kernel.nugget / beliefs.ceilings[i].powi(2)).ln().max(0.0);
            (cost + 10.0 * count * excess, cost)
        };
        Some(lengths.iter().enumerate().map(cost).collect())
    }
}

/// Sums of the rows, with signs that follow no pattern.
pub fn mix(outputs: &Matrix) -> Matrix {
    let mut mixed = Matrix::zeros(outputs.nrows().min(MIXTURES), outputs.ncols());
    let sign = |i: usize| {
        let hash = ((i * i) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if hash >> 63 == 0 { 1.0 } else { -1.0 }
    };
    for (mut sums, column) in mixed.column_iter_mut().zip(outputs.column_iter()) {
        column.iter().enumerate().for_each(|(i, entry)| sums[i % MIXTURES] += sign(i) * entry);
    }
    mixed
}
