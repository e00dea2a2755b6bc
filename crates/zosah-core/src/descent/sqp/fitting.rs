//! Fits the surrogate to the points near the centre.

use super::{
    model::OutputModels,
    outputs::scale_limits,
    state::{State, sizes_at},
};
use crate::{
    Vector,
    linalg::{dense, order::ranked},
    model::{ARCHIVED_NUMBERS, Beliefs, Laws, MODEL_POINTS, Neighbourhood, STEP_WORK, Surrogate},
    problem::Objective,
    search::{Oracle, RETRIES, Sample},
    space::{NEARBY, Space},
};

/// A model rests on the points within this many spacings, if those are neither too few nor too many.
const NEIGHBOURHOOD: f64 = 30.0;
const FEWEST_POINTS: usize = 40;
const MOST_POINTS: usize = 300;
/// A point is left out if an output changes by this many times its size and its span.
pub const WILD_CHANGE: f64 = 1e3;
/// The say in the bend of an output that holds nothing yet, beside that of the strongest.
const SLIGHT: f64 = 0.03;

/// The most points that are kept, for `n` variables and `m` outputs.
pub fn capacity(n: usize, m: usize) -> usize {
    (ARCHIVED_NUMBERS / m).min(10 * (MODEL_POINTS + n)).max(2 * n + 2)
}

impl State {
    /// Takes in the oracle's latest samples, and fits the model around `centre`.
    pub fn move_to(&mut self, oracle: &mut Oracle, centre: Sample) {
        let is_first = self.model.surrogate.points() == 0;
        self.archive.retain(|sample| !oracle.is_outlier(sample));
        for sample in oracle.recent.drain(..).chain([centre.clone()]) {
            self.archive.add(&sample.x, || sample.clone());
        }
        self.drop_wild(&centre, is_first);
        self.sizes = sizes_at(&oracle.space, &centre.x).component_mul(&self.balance);
        self.roundings = oracle.space.rounding_steps(&centre.x);
        self.centre = centre;
        // The laws rest on the last model's slopes, so a first model is fitted again.
        for _ in 0..if is_first { RETRIES } else { 1 } {
            let surrogate = self.fit(oracle).unwrap_or_else(|| {
                Surrogate::plane(
                    self.centre.vector(),
                    dense::scaled(&self.model.jacobian, &self.sizes),
                )
            });
            self.model = OutputModels::new(self.centre.x.clone(), surrogate, self.sizes.clone());
        }
        self.sigmas = self.model.surrogate.noise.sup(&self.visible_sigmas(oracle));
        self.errors = self.model.surrogate.slope_errors();
        scale_limits(oracle, self, false);
    }

    /// The σ of each output, as far as digits and round-off show it.
    pub fn visible_sigmas(&self, oracle: &Oracle) -> Vector {
        let (space, outputs) = (&oracle.space, self.centre.vector());
        let sizes =
            space.map(|j| if space.axis(j).logarithmic { 1.0 } else { self.centre.x[j].abs() });
        oracle.noise.outputs.as_ref().map_or_else(
            || &outputs * 0.0,
            |noise| noise.visible(&outputs, &(self.model.jacobian.abs() * sizes)),
        )
    }

    /// Forgets the points at which an output has changed far more than its size, its slopes or the
    /// other points account for.
    fn drop_wild(&mut self, centre: &Sample, is_first: bool) {
        let spans = self.model.spans(&self.sizes);
        for (i, value) in centre.outputs.iter().enumerate() {
            let change = |sample: &Sample| (sample.outputs[i] - value).abs();
            if self.archive.samples().any(|sample| change(sample) > WILD_CHANGE * value.abs()) {
                let slope = |sample: &Sample| change(sample) / self.share(&(&sample.x - &centre.x));
                let slopes = self.archive.samples().map(slope).filter(|&slope| slope > 0.0);
                let usual =
                    ranked(slopes, 1.0 / 3.0).map_or(f64::INFINITY, |slope| WILD_CHANGE * slope);
                let most = |span: f64| WILD_CHANGE * (value.abs() + span);
                // Points along a level line of the output are no measure for the rest.
                let mut span = dense::Span::default();
                for sample in self
                    .archive
                    .samples()
                    .filter(|sample| sample.x != centre.x && change(sample) <= most(usual))
                {
                    span.extend(
                        (&sample.x - &centre.x).component_div(&self.sizes).normalize(),
                        NEARBY,
                    );
                }
                let usual = if span.is_whole() { usual } else { f64::INFINITY };
                let most =
                    most(if is_first || spans[i] == 0.0 { usual } else { usual.min(spans[i]) });
                self.archive.retain(|sample| change(sample) <= most);
            }
        }
    }

    fn fit(&mut self, oracle: &Oracle) -> Option<Surrogate> {
        let mut around =
            self.archive.around(&self.centre.x, &self.sizes, self.neighbours(oracle.width.0));
        around.prior = dense::scaled(&self.model.jacobian, &self.sizes);
        let (visible, spans) = (self.visible_sigmas(oracle), dense::row_norms(&around.prior));
        let (floors, ceilings) = self.roughness.bounds(
            &around.centre,
            &visible,
            oracle.space.has_discrete() || self.is_large(),
        );
        let beliefs = Beliefs {
            is_pooled: false,
            floors,
            ceilings,
            importance: self.importance(&spans),
            spans,
        };
        let laws = self.laws(&oracle.space, &around);
        Surrogate::fit(around, &mut self.tuning, &beliefs, laws)
    }

    /// How many points the model rests on.
    fn neighbours(&self, width: usize) -> usize {
        let (n, m, reach) =
            (self.sizes.len(), self.sigmas.len(), NEIGHBOURHOOD * self.spacings.norm());
        let distance =
            |sample: &Sample| (&sample.x - &self.centre.x).component_div(&self.sizes).norm();
        let near = self
            .archive
            .samples()
            .filter(|sample| distance(sample) * (n as f64).sqrt() < reach)
            .count();
        // Half as many again as a quadratic has terms. Under noise more are better, since it averages out.
        let fewest =
            (3 * (n * (n + 5) + 16) / 4).clamp(FEWEST_POINTS, (4 * n + 20).max(MOST_POINTS / 2));
        let most = (FEWEST_POINTS + 18 * n + width).min(MOST_POINTS);
        let affordable = (STEP_WORK / m).isqrt().max(2 * n + 10);
        near.min(most).max(fewest).min(affordable)
    }

    /// Each output's pull on the Lagrangian, and a little for each that may have one later.
    fn importance(&self, spans: &Vector) -> Vector {
        let mut pulls = self.sensitivities().component_mul(spans);
        pulls /= pulls.max().max(1e-300);
        let outputs = self.program.rows.iter().chain(&self.posed.rows).map(|row| row.output);
        outputs.chain(self.program.terms()).for_each(|i| pulls[i] = pulls[i].max(SLIGHT));
        pulls[0] = pulls[0].max(if matches!(self.posed.objective, Objective::Score) {
            SLIGHT
        } else {
            0.0
        });
        pulls
    }

    /// The laws to presume, through the last model's centre, and the growth that each output may have.
    fn laws(&self, space: &Space, around: &Neighbourhood) -> Option<(Laws, Vector)> {
        let rates = space.map(|j| if space.axis(j).logarithmic { self.sizes[j] } else { 0.0 });
        (rates.amax() > 0.0).then_some(())?;
        let values = &self.model.values;
        let keeps_sign = |i: usize| {
            around
                .changes
                .row(i)
                .iter()
                .chain(&[0.0])
                .all(|change| (around.centre[i] + change) * values[i] > 0.0)
        };
        let growths =
            Vector::from_fn(
                values.len(),
                |i, _| if keeps_sign(i) { values[i].recip() } else { 0.0 },
            );
        let mut is_product = vec![false; values.len()];
        for (_, row) in self.posed.limits() {
            let end = if row.lower.abs() < row.upper.abs() { row.lower } else { row.upper };
            is_product[row.output] = end * growths[row.output] > 0.0;
        }

        let forms = (0..values.len()).map(|i| Laws::presumed(values[i], is_product[i])).collect();
        let anchor = (&self.model.x - &self.centre.x).component_div(&self.sizes);
        Some((Laws { anchor, slopes: around.prior.clone(), rates, forms }, growths))
    }
}
