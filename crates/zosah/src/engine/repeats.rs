//! Fresh evaluations of one point, which replace a value that may have won by luck.

use zosah_cache::Evaluation;
use zosah_core::{EvalId, Outputs, Point};

/// The most repeats. Their mean then has a quarter of the noise.
const MOST: u64 = 16;
/// The fewest, and the share of a small budget that they may take.
pub(super) const FEWEST: u64 = 3;
const BUDGET_PER_REPEAT: u64 = 8;

/// How many repeats a run with this `budget` makes.
pub(super) fn wanted(budget: u64) -> u64 {
    (budget / BUDGET_PER_REPEAT).clamp(FEWEST, MOST)
}

#[derive(Clone, Debug)]
pub(super) struct Repeats {
    pub point: Point,
    /// Failed ones included.
    pub count: u64,
    /// Those of the last one that has a value.
    pub outputs: Outputs,
    /// In the order of ids, so that their sum does not depend on which finished first.
    values: Vec<(EvalId, f64)>,
}

impl Repeats {
    pub fn at(point: Point) -> Self {
        Self { point, count: 0, outputs: Outputs::default(), values: Vec::new() }
    }

    pub fn add(&mut self, evaluation: &Evaluation) {
        self.count += 1;
        self.values.extend(evaluation.outcome.value().map(|value| (evaluation.id, value)));
        self.values.sort_by_key(|&(id, _)| id);
        if self.values.last().is_some_and(|&(id, _)| id == evaluation.id) {
            self.outputs = evaluation.outputs.clone();
        }
    }

    /// The last one that has a value, the mean, and its standard error unless they all agree.
    pub fn mean(&self) -> Option<(EvalId, f64, Option<f64>)> {
        let &(id, _) = self.values.last()?;
        let values: Vec<f64> = self.values.iter().map(|&(_, value)| value).collect();
        let (mean, deviation) = mean_and_deviation(&values);
        Some((
            id,
            mean,
            (deviation > 0.0).then(|| zosah_core::error_of_mean(deviation, values.len())),
        ))
    }
}

/// Taken about the first value, so that equal values have exactly no deviation, and by `hypot`,
/// so that the squares neither overflow nor vanish.
pub(crate) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values[0] + values.iter().map(|value| (value - values[0]) / count).sum::<f64>();
    let norm = values.iter().map(|value| value - mean).fold(0.0, f64::hypot);
    (mean, norm / (count - 1.0).sqrt())
}
