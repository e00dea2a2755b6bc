//! The points in and around a fit's region of confidence, and the one model of them that serves all ends.

use super::warp::{Coordinates, Warp};
use crate::{
    Matrix, Vector,
    linalg::dense,
    model::{MODEL_POINTS, WideModel, likelihood::mix},
    problem::Program,
    search::Sample,
};

/// A point that raises f by this many rises is kept out of the model.
const WILD: f64 = 300.0;
/// A point may miss a limit by this share of what that output moves over the region.
const LENIENCE: f64 = 0.03;

/// What is known before any model. Samples are in the user's units, and the best fit comes first.
pub struct Known {
    pub frame: Coordinates,
    pub program: Program,
    pub samples: Vec<Sample>,
    /// The rise Δ of f that bounds the region. If the errors are scaled, it is this share of the least f.
    pub rise: f64,
    pub share: Option<f64>,
    /// The weight of each term.
    pub weights: Vector,
    /// How far each output moves over the region.
    pub spans: Vector,
    /// The outputs that are predictions.
    pub predicted: std::ops::Range<usize>,
}

pub struct Region {
    pub known: Known,
    pub warp: Warp,
    pub model: WideModel,
    /// How many points there were when the warp was tuned.
    tuned: usize,
    /// For each point, without noise: f, or ∞ if it misses a limit, and its variables and predictions.
    pub values: Vec<f64>,
    pub quantities: Matrix,
    excesses: Vec<f64>,
    /// The point with the least f, and the most that f may be in the region.
    pub best: usize,
    pub level: f64,
    /// The standard error of that level, and the σ of f.
    pub blur: f64,
    pub noise: f64,
}

impl Known {
    /// Keeps the points beside the best fit, and then the most scattered ones.
    pub fn thin_out(&mut self) {
        let (Coordinates { centre, sizes, axes, stiffness, .. }, n) =
            (&self.frame, self.frame.centre.len());
        let offset = |sample: &Sample| (&sample.x - centre).component_div(sizes);
        let mut others = self.samples.split_off(1);
        others.retain(|sample| self.admits(sample));
        others.sort_by_cached_key(|sample| offset(sample).norm().to_bits());
        let white: Vec<Vector> =
            others.iter().map(|one| axes.tr_mul(&offset(one)).component_mul(stiffness)).collect();
        let beside = others
            .iter()
            .filter(|sample| offset(sample).norm() < 0.01)
            .count()
            .clamp(2 * n + 1, 3 * n + 3);
        let mut gaps = Vector::from_iterator(white.len(), white.iter().map(Vector::norm));
        for count in 0..white.len() {
            let next = if count < beside { count } else { gaps.imax() };
            if count >= beside && gaps[next] < if count < 6 * n + 20 { 0.02 } else { 0.5 }
                || count == 12 * n + 40
            {
                break;
            }
            self.samples.push(others[next].clone());
            gaps.iter_mut()
                .zip(&white)
                .for_each(|(gap, one)| *gap = gap.min(one.metric_distance(&white[next])));
        }
    }

    pub fn admits(&self, sample: &Sample) -> bool {
        let centre = &self.samples[0];
        let changes = sample
            .change_from(centre)
            .rows_range(self.program.terms())
            .component_mul(&self.weights);
        sample.f < centre.f + WILD * self.rise && changes.norm_squared() < 100.0 * WILD * self.rise
    }

    /// By how much of their spans these `outputs` miss the limits.
    pub fn excess(&self, outputs: &Vector) -> f64 {
        self.program.limits().map(|(_, row)| row.violation(outputs) / self.spans[row.output]).sum()
    }

    /// A column for each of `samples`: where the model has it, and its outputs.
    fn table<'a>(warp: &Warp, samples: impl Iterator<Item = &'a Sample>) -> (Matrix, Matrix) {
        let (places, outputs): (Vec<Vector>, Vec<Vector>) =
            samples.map(|sample| (&warp.metric * warp.inward(&sample.x), sample.vector())).unzip();
        (Matrix::from_columns(&places), Matrix::from_columns(&outputs))
    }

    /// The likeliest warp, on some of the points.
    fn tune(&self, warp: &Warp) -> Warp {
        let (all, most) = (self.samples.len(), MODEL_POINTS.max(4 * self.frame.centre.len()));
        let some = || (0..all.min(most)).map(|k| &self.samples[k * all.max(most) / most]);
        let terms = Self::table(warp, some()).1.rows_range(self.program.terms()).into_owned();
        let outputs = mix(&dense::scaled_rows(terms, &self.weights));
        warp.tuned(&self.frame, |warp| {
            let places: Vec<Vector> = some().map(|sample| warp.inward(&sample.x)).collect();
            WideModel::cost(&(&warp.metric * Matrix::from_columns(&places)), &outputs, warp.nugget)
        })
    }
}

impl Region {
    /// Fits the model, from the last warp and the count of points behind it.
    pub fn new(mut known: Known, mut warp: Warp, mut tuned: usize) -> Option<Self> {
        let count = known.samples.len();
        if 4 * count >= 5 * tuned {
            (warp, tuned) = (known.tune(&warp), count);
        }
        let (places, outputs) = Known::table(&warp, known.samples.iter());
        let model = (0..9)
            .find_map(|k| WideModel::fit(places.clone(), &outputs, warp.nugget * 10f64.powi(k)))?;
        // With their noise, the least f would be too low.
        let outputs = model.smoothed(&outputs);
        let value = |outputs: Vector| {
            if known.excess(&outputs) > LENIENCE {
                f64::INFINITY
            } else {
                known.program.f(&outputs)
            }
        };
        let values: Vec<f64> = outputs.column_iter().map(|column| value(column.into())).collect();
        let excesses: Vec<f64> =
            known.samples.iter().map(|sample| known.excess(&sample.vector())).collect();
        let is_feasible = |&j: &usize| j == 0 || excesses[j] == 0.0;
        let best =
            (0..count).filter(is_feasible).min_by(|&a, &b| values[a].total_cmp(&values[b]))?;
        let n = known.frame.centre.len();
        let quantities =
            Matrix::from_fn(n + known.predicted.len(), count, |k, j| match k.checked_sub(n) {
                None => known.samples[j].x[k],
                Some(k) => outputs[(known.predicted.start + k, j)],
            });
        known.rise = known.share.map_or(known.rise, |share| share * values[best]);
        let (level, slopes) =
            (values[best] + known.rise, known.program.slopes(&outputs.column(best).into()));
        let (variance, noise) = model.errors(&places.columns(best, 1).into(), &slopes);
        let blur = variance[0].abs().sqrt() * (1.0 + known.share.unwrap_or(0.0));
        level.is_finite().then_some(Self {
            known,
            warp,
            model,
            tuned,
            values,
            quantities,
            excesses,
            best,
            level,
            blur,
            noise,
        })
    }

    /// The same with more `samples`.
    pub fn with(mut self, samples: impl Iterator<Item = Sample>) -> Option<Self> {
        for sample in samples {
            if self.known.admits(&sample) {
                self.known.samples.push(sample);
            }
        }
        Self::new(self.known, self.warp, self.tuned)
    }

    /// Whether a point meets the limits, and lies at most so many `rises` above the level.
    pub fn is_within(&self, point: usize, rises: f64) -> bool {
        self.values[point] <= self.level + rises * self.known.rise
            && self.excesses[point] < LENIENCE / 30.0
    }

    pub fn dimension(&self) -> usize {
        self.known.frame.centre.len()
    }

    pub fn at(&self, u: &Vector) -> Vector {
        self.model.at(&(&self.warp.metric * u))
    }

    pub fn jacobian_at(&self, u: &Vector) -> Matrix {
        self.model.jacobian_at(&(&self.warp.metric * u)) * &self.warp.metric
    }

    pub fn hessian_at(&self, u: &Vector, multipliers: &Vector) -> Matrix {
        let metric = &self.warp.metric;
        metric.tr_mul(&(self.model.hessian_at(&(metric * u), multipliers) * metric))
    }

    pub fn outward(&self, u: &Vector) -> Vector {
        self.warp.outward(&self.known.frame, u)
    }
}
