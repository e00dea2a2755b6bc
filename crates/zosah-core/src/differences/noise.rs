//! Measures the noise level: from replicates, or from a difference table along a short line.

use super::outlier::{is_confirmed, stands_out};
use crate::{
    Query, Vector,
    model::Model,
    noise::{LEAST_REPLICATE_NOISE, table},
    search::{Oracle, Sample},
    space::{FIRST_CHECK_SHARE, Iterate, MAX_TABLE_STRIDE, MISJUDGED, Space},
};

/// Replicates for one estimate of σ: the fewest, and the most in spare slots.
pub const REPLICATES: usize = 4;
pub const MOST_REPLICATES: usize = 8;
/// The points of a difference table, as in Moré and Wild's ECnoise.
pub const TABLE_POINTS: usize = 7;
/// A table's stride, as a share of the probes' spacing.
pub const TABLE_STRIDE: f64 = 0.25;

/// Points so close to `x` that only noise can make their values differ from its value.
pub fn replicates(oracle: &mut Oracle, x: &Vector, count: usize) -> Vec<Query> {
    // The last bits of zero would change nothing.
    let is_origin = x.iter().all(|&x| x == 0.0);
    let nudges = oracle.space.float_grain(if is_origin { &oracle.space.scale } else { x });
    let replicate = |_| {
        let nudge = oracle.random_vector(x.len()).component_mul(&nudges);
        oracle.space.point(&(x + nudge)).into()
    };
    (0..count).map(replicate).collect()
}

/// The value at `x`, with one replicate to see whether there is noise, and a few more if there is.
pub async fn first_look(oracle: &mut Oracle, x: &Vector) -> Option<f64> {
    let mut queries = vec![oracle.space.point(x).into()];
    queries.extend(replicates(oracle, x, 1));
    let mut values = oracle.evaluate(queries).await;
    let f = Some(values.remove(0)).filter(|f| f.is_finite())?;
    if (values[0] - f).abs() > LEAST_REPLICATE_NOISE * f.abs() {
        let more = replicates(oracle, x, REPLICATES - 1);
        values.extend(oracle.evaluate(more).await);
    }
    oracle.noise.record_replicates(f, &values);
    Some(f)
}

/// A random stride for a difference table, well within `model`'s probes. Each direction is capped alone,
/// or a flat one would leave the others so short that their noise does not show.
pub fn table_stride(oracle: &mut Oracle, model: &Model) -> Vector {
    let x = &model.iterate.x;
    let weights = oracle.random_vector(x.len()).normalize() * (TABLE_STRIDE * model.spacing);
    let stride =
        model.hessian.combine_within(&weights, &(oracle.space.sizes(x) * MAX_TABLE_STRIDE));
    let share = oracle.space.share(x, &stride);
    stride * (MAX_TABLE_STRIDE / share).min(1.0)
}

/// Measures σ again. Where the noise is heavy, a mean also replaces the value, which won by luck.
pub async fn measure_noise(oracle: &mut Oracle, iterate: &mut Iterate, stride: &Vector) {
    // In a corner, there is no room for a table.
    let is_cornered = (0..stride.len())
        .all(|i| oracle.space.margin(i, iterate.x[i]) < TABLE_POINTS as f64 * stride[i].abs());
    let is_wide = oracle.space.share(&iterate.x, stride) > FIRST_CHECK_SHARE;
    if is_cornered || oracle.thresholds().is_coarse(iterate.f) && is_wide {
        let count = REPLICATES.next_multiple_of(oracle.width.0).min(MOST_REPLICATES);
        let queries = replicates(oracle, &iterate.x, count);
        let mut values = oracle.evaluate(queries).await;
        values.retain(|value| value.is_finite());
        let least =
            (0.1 * oracle.noise.level(iterate.f)).max(LEAST_REPLICATE_NOISE * iterate.f.abs());
        if let Some(sigma) = table::sigma_of_replicates(&values).filter(|&sigma| sigma > least) {
            oracle.noise.is_random = true;
            iterate.f = values.iter().sum::<f64>() / values.len() as f64;
            return oracle.noise.record(sigma, iterate.f);
        }
    }
    measure_along(oracle, iterate, stride).await;
}

/// Measures σ along a line, at `stride` or wider if the values do not move.
async fn measure_along(oracle: &mut Oracle, iterate: &mut Iterate, stride: &Vector) {
    let Some((mut sigma, size)) = read_table(oracle, iterate, stride).await else { return };
    // A line may be smooth by luck, or lie on one step of a staircase. So it takes two to refute known noise.
    if MISJUDGED * sigma.max(oracle.noise.rounding(size)) < oracle.noise.scatter(size) {
        let is_blocked = table_places(&oracle.space, &iterate.x, &(stride * -3.0), 1).is_empty();
        let other = stride * if is_blocked { 0.7 } else { -3.0 };
        let Some((other, _)) = read_table(oracle, iterate, &other).await else { return };
        sigma = sigma.max(other);
    }
    let is_rounding = sigma <= 2.0 * oracle.noise.rounding(size);
    oracle.noise.record_table(if is_rounding { 0.0 } else { sigma }, size.max(iterate.f.abs()));
}

/// The σ that one table shows, and the size of its values. It replaces an `iterate` that proves an outlier.
async fn read_table(
    oracle: &mut Oracle,
    iterate: &mut Iterate,
    stride: &Vector,
) -> Option<(f64, f64)> {
    let mut line =
        difference_table(oracle, &iterate.x, stride, TABLE_POINTS, |sample| vec![sample.f]).await?;
    line.drop_glitch(oracle, |sample| sample.f);
    let Line { samples, places } = line;
    let values: Vec<f64> = samples.iter().map(|sample| sample.f).collect();
    if stands_out(iterate.f, &values, oracle.noise.level(iterate.f))
        && !is_confirmed(oracle, iterate).await
    {
        *iterate = samples[0].iterate();
    }
    let size = values.iter().fold(0.0, |size: f64, f| size.max(f.abs()));
    Some((table::sigma_along_line(&places, &values)?, size))
}

/// Samples on a line, and their places on it.
#[derive(Clone, Default)]
pub struct Line {
    pub samples: Vec<Sample>,
    pub places: Vec<f64>,
}

impl Line {
    pub fn values(&self, output: usize) -> Vec<f64> {
        self.samples.iter().map(|sample| sample.outputs[output]).collect()
    }

    /// Leaves out a sample whose `number` alone breaks with the line. It would pass for heavy noise.
    pub fn drop_glitch(&mut self, oracle: &mut Oracle, number: impl Fn(&Sample) -> f64) {
        let values = Vec::from_iter(self.samples.iter().map(number));
        if let Some(k) = table::lone_outlier(&self.places, &values) {
            let (_, glitch) = (self.places.remove(k), self.samples.remove(k));
            oracle.recent.retain(|sample| sample.x != glitch.x);
        }
    }
}

/// The points of a table. They lie beside `x`, so that a kink there is not taken for noise.
pub fn table_places(space: &Space, x: &Vector, stride: &Vector, count: usize) -> Vec<Vector> {
    let stride = space.map(|i| {
        let fits = space.room(i, x[i], stride[i]) >= TABLE_POINTS as f64 * stride[i].abs();
        // Right beside a bound, f may be steep on a scale of its own.
        if fits
            && (space.margin(i, x[i]) > 0.0
                || space.is_discrete(i)
                || stride[i].abs() > MAX_TABLE_STRIDE * space.scale[i])
        {
            stride[i]
        } else {
            0.0
        }
    });
    (1..=count).filter(|_| stride.amax() > 0.0).map(|k| x + k as f64 * &stride).collect()
}

/// A table's line. The `stride` widens while one of a sample's `numbers` does not move.
pub async fn difference_table(
    oracle: &mut Oracle,
    x: &Vector,
    stride: &Vector,
    count: usize,
    numbers: impl Fn(&Sample) -> Vec<f64>,
) -> Option<Line> {
    let mut stride = stride.clone();
    loop {
        let places = table_places(&oracle.space, x, &stride, count);
        let step = places.first()? - x;
        let samples = oracle.samples(&places).await.into_iter().enumerate();
        // The values of a catalogue are not evenly spaced.
        let uneven = oracle.space.discrete().find(|&i| step[i] != 0.0);
        let place = |k: usize, sample: &Sample| uneven.map_or(k as f64, |i| sample.x[i]);
        let (places, samples): (Vec<f64>, Vec<Sample>) =
            samples.filter_map(|(k, one)| Some((place(k, one.as_ref()?), one?))).unzip();
        let rows: Vec<Vec<f64>> = samples.iter().map(&numbers).collect();
        let ties = |i: usize| {
            rows.windows(2)
                .filter(|pair| {
                    (pair[0][i] - pair[1][i]).abs() <= 2.0 * f64::EPSILON * pair[0][i].abs()
                })
                .count()
        };
        let is_tied = (0..rows.first()?.len()).any(|i| 2 * ties(i) >= TABLE_POINTS - 1);
        if !is_tied || oracle.space.share(x, &step) * MISJUDGED * TABLE_POINTS as f64 > 0.1 {
            return Some(Line { samples, places });
        }
        stride *= MISJUDGED;
    }
}

/// Measures the noise at `model`'s iterate, at a stride that suits the model.
pub async fn remeasure_noise(oracle: &mut Oracle, model: &mut Model) {
    let stride = table_stride(oracle, model);
    measure_noise(oracle, &mut model.iterate, &stride).await;
}
