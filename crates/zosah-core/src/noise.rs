//! The noise level σ of the objective: read from the digits of its values, and measured.

use std::ops::RangeInclusive;

use crate::{
    Query, Vector,
    run::{Run, Site},
};

/// The round-off of a sum of doubles, relative to its size.
const ROUND_OFF: f64 = 4e-16;
/// The standard deviation of a rounding error, in steps of the last digit.
const QUANTUM_SIGMA: f64 = 0.29;
/// A double that needs this many digits was not printed on the way.
const FULL_DIGITS: i32 = 15;
/// Twins that differ by less than this share of f may show its slope, not its noise.
const LEAST_TWIN_NOISE: f64 = 1e-9;
const TWINS: usize = 4;
const MOST_TWINS: usize = 16;
const LINE_POINTS: usize = 7;
/// Differences of these orders cancel the smooth part of f along a short line.
const ORDERS: RangeInclusive<usize> = 3..=5;
const WIDENINGS: usize = 4;
const WIDENING: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Noise {
    /// The most significant digits, and the lowest decimal place, that any value has carried.
    digits: i32,
    last_place: i32,
    single_precision: bool,
    measured: Option<Measurement>,
    /// σ follows |f| to this power: 1 for relative noise, 0 for absolute.
    power: f64,
}

#[derive(Clone, Copy, Debug)]
struct Measurement {
    sigma: f64,
    size: f64,
}

impl Default for Noise {
    fn default() -> Self {
        Self { digits: 0, last_place: i32::MAX, single_precision: true, measured: None, power: 1.0 }
    }
}

impl Noise {
    /// σ where the objective has the value `f`.
    pub fn level(&self, f: f64) -> f64 {
        self.scatter(f).max(self.rounding(f))
    }

    /// A gain of at most this much, 4σ, is nothing.
    pub fn nothing(&self, f: f64) -> f64 {
        4.0 * self.level(f)
    }

    /// The part of σ that comes from the digits of the values.
    pub fn rounding(&self, f: f64) -> f64 {
        let mut quantum =
            if self.single_precision { f.abs() * f64::from(f32::EPSILON) } else { 0.0 };
        if (1..FULL_DIGITS).contains(&self.digits) {
            let place = f.abs().log10().floor() + f64::from(1 - self.digits);
            quantum = quantum.max(10f64.powf(place.max(f64::from(self.last_place))));
        }
        (QUANTUM_SIGMA * quantum).max(ROUND_OFF * f.abs()).max(f64::MIN_POSITIVE)
    }

    /// The part of σ that was measured.
    pub fn scatter(&self, f: f64) -> f64 {
        self.measured.map_or(0.0, |Measurement { sigma, size }| {
            // Near a zero of f its size says nothing, so σ may grow with it only so far.
            sigma * (f.abs() / size).min(10.0).powf(self.power)
        })
    }

    pub fn is_measured(&self) -> bool {
        self.measured.is_some()
    }

    pub fn read_digits(&mut self, value: f64) {
        self.single_precision &= f64::from(value as f32) == value;
        if self.digits >= FULL_DIGITS || value == 0.0 {
            return;
        }
        let text = format!("{:e}", value.abs());
        if let Some((mantissa, Ok(exponent))) =
            text.split_once('e').map(|(m, e)| (m, e.parse::<i32>()))
        {
            let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
            self.digits = self.digits.max(digits);
            self.last_place = self.last_place.min(exponent + 1 - digits);
        }
    }

    pub fn record(&mut self, sigma: f64, f: f64) {
        let size = f.abs().max(sigma).max(f64::MIN_POSITIVE);
        let mut sigma = sigma;
        if let Some(old) = self.measured.filter(|old| old.sigma > 0.0 && sigma > 0.0) {
            let expected = self.scatter(f);
            if (0.25..4.0).contains(&(sigma / expected)) {
                sigma = sigma.hypot(expected) / 2f64.sqrt();
            } else if size < 0.1 * old.size {
                self.power = ((sigma / old.sigma).ln() / (size / old.size).ln()).clamp(0.0, 1.0);
            }
        }
        self.measured = Some(Measurement { sigma, size });
    }

    /// Reads σ from the values at points too close to `f`'s for the objective to really differ.
    pub fn read_twins(&mut self, f: f64, twins: &[f64]) {
        let values: Vec<f64> = twins.iter().copied().chain([f]).filter(|v| v.is_finite()).collect();
        if let Some(sigma) = scatter_of(&values, 1..=1) {
            self.record(if sigma > LEAST_TWIN_NOISE * f.abs() { sigma } else { 0.0 }, f);
        }
    }
}

/// Points so close to `x` that only noise can make their values differ from its value.
pub fn twins(run: &mut Run, x: &Vector, count: usize) -> Vec<Query> {
    let nudges = run.space.float_grain(x);
    let twin = |_| {
        let nudge = run.random_vector(x.len()).component_mul(&nudges);
        run.space.point(&(x + nudge)).into()
    };
    (0..count).map(twin).collect()
}

/// The value at `x`, with one twin to see whether there is noise, and a few more if there is.
pub async fn first_look(run: &mut Run, x: &Vector) -> Option<f64> {
    let mut queries = vec![run.space.point(x).into()];
    queries.extend(twins(run, x, 1));
    let mut values = run.evaluate(queries).await;
    let f = Some(values.remove(0)).filter(|f| f.is_finite())?;
    if (values[0] - f).abs() > LEAST_TWIN_NOISE * f.abs() {
        let more = twins(run, x, TWINS - 1);
        values.extend(run.evaluate(more).await);
    }
    run.noise.read_twins(f, &values);
    Some(f)
}

/// Measures σ again at `site`. Where the noise is heavy, a mean also replaces its value, which won by luck.
pub async fn measure(run: &mut Run, site: &mut Site, stride: &Vector) {
    if run.is_noisy(site.f) {
        let queries = twins(run, &site.x, TWINS.next_multiple_of(run.width).min(MOST_TWINS));
        let mut values = run.evaluate(queries).await;
        values.retain(|value| value.is_finite());
        if let Some(sigma) =
            scatter_of(&values, 1..=1).filter(|&sigma| sigma > 0.1 * run.noise.level(site.f))
        {
            site.f = values.iter().sum::<f64>() / values.len() as f64;
            return run.noise.record(sigma, site.f);
        }
    }
    measure_along(run, site, stride).await;
}

/// Measures σ along a line from `site`, at the spacing `stride` or wider if the values do not move.
async fn measure_along(run: &mut Run, site: &Site, stride: &Vector) {
    let reach = LINE_POINTS as f64;
    let mut stride = stride.clone();
    for _ in 0..WIDENINGS {
        let space = &run.space;
        stride = space.map(|i| {
            let fits = space.room(i, site.x[i], stride[i]) >= reach * stride[i].abs();
            if fits { stride[i] } else { 0.0 }
        });
        let line: Vec<Vector> = (1..=LINE_POINTS).map(|k| &site.x + k as f64 * &stride).collect();
        let values = run.values_at(&line).await;
        let ties =
            values.windows(2).filter(|pair| pair[0] == pair[1] && pair[0].is_finite()).count();
        let share = run.space.share(&site.x, &stride);
        if 2 * ties < LINE_POINTS - 1 || share * WIDENING * reach > 0.1 {
            if let Some(sigma) = scatter_of(&values, ORDERS) {
                run.noise.record(sigma, site.f);
            }
            return;
        }
        stride *= WIDENING;
    }
}

/// The σ that explains the differences among evenly spaced values, at the first of `orders` at which
/// they change sign. Those of one sign are still the shape of f.
fn scatter_of(values: &[f64], orders: RangeInclusive<usize>) -> Option<f64> {
    let mut differences = values.to_vec();
    let (mut variance_gain, mut sigma) = (1.0, None);
    for order in 1..=*orders.end() {
        differences = differences.windows(2).map(|pair| pair[1] - pair[0]).collect();
        variance_gain *= 4.0 - 2.0 / order as f64;
        let known: Vec<f64> =
            differences.iter().copied().filter(|difference| difference.is_finite()).collect();
        if orders.contains(&order) && !known.is_empty() {
            let length = known.iter().fold(0.0, |sum: f64, &difference| sum.hypot(difference));
            sigma = Some(length / (variance_gain * known.len() as f64).sqrt());
            if known.iter().any(|difference| difference.signum() != known[0].signum()) {
                break;
            }
        }
    }
    sigma
}
