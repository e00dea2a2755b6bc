//! What every step of a method shares: the space, the way to values, and what those have shown.

use std::{future::poll_fn, sync::Arc, task::Poll};

use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use crate::{
    Batch, Point, Query, Settings, Vector,
    noise::Noise,
    shift::{Centre, Shift},
    space::Space,
    wall::Wall,
};

/// The value of a failed point. It loses every comparison, and enters no formula.
pub const FAILED: f64 = f64::INFINITY;
/// Values past this size would overflow in differences and squares.
pub const MAX_VALUE: f64 = 1e300;
/// Up to here the whole Hessian is cheap enough to be part of every audit.
pub const FEW_VARIABLES: usize = 40;
/// Noise is slight below these shares of all that was gained, or of the value itself.
const NOISE_OF_GAIN: f64 = 1e-8;
const NOISE_OF_VALUE: f64 = 1e-10;
const PRECISE: f64 = 1e-13;
/// Values with fewer than about five digits are as good as noisy.
const COARSE_DIGIT: f64 = 3e-5;

/// Carries a batch out of the suspended method, and its values back in.
#[derive(Default)]
pub struct Mailbox {
    pub batch: Batch,
    pub values: Vec<f64>,
}

/// A point of the search space with its value.
#[derive(Clone, Debug)]
pub struct Site {
    pub x: Vector,
    pub f: f64,
}

pub struct Run {
    pub space: Space,
    pub noise: Noise,
    pub width: usize,
    pub tolerance: f64,
    pub rng: ChaCha8Rng,
    pub step: u64,
    pub evaluations: usize,
    pub failures: usize,
    /// The value at the start.
    pub first: f64,
    /// Whether any value has differed from the first.
    pub varied: bool,
    /// The edge of failures that steps must keep behind, if one was met.
    pub wall: Option<Wall>,
    lowest: Option<(Point, f64)>,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Run {
    pub fn new(space: Space, settings: &Settings, mailbox: Arc<Mutex<Mailbox>>) -> Self {
        Self {
            space,
            noise: Noise::default(),
            width: settings.width,
            tolerance: settings.tolerance,
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            step: 0,
            evaluations: 0,
            failures: 0,
            first: FAILED,
            varied: false,
            wall: None,
            lowest: None,
            mailbox,
        }
    }

    /// Suspends the method until the values are in.
    pub async fn evaluate(&mut self, queries: Vec<Query>) -> Vec<f64> {
        if queries.is_empty() {
            return Vec::new();
        }
        let points: Vec<Point> = queries.iter().map(|query| query.point.clone()).collect();
        self.mailbox.lock().batch = Batch { step: self.step, queries };
        suspend().await;
        let mut values = std::mem::take(&mut self.mailbox.lock().values);
        self.evaluations += points.len();
        values.resize(points.len(), FAILED);
        for (point, value) in points.into_iter().zip(&mut values) {
            if value.is_finite() {
                self.observe(point, *value);
            } else {
                *value = FAILED;
                self.failures += 1;
            }
        }
        values
    }

    pub async fn values_at(&mut self, places: &[Vector]) -> Vec<f64> {
        let queries = places.iter().map(|x| self.space.point(x).into()).collect();
        self.evaluate(queries).await
    }

    /// The values at a multiple of each shift from `centre`.
    pub async fn values_around(&mut self, centre: &Centre, offsets: &[(&Shift, f64)]) -> Vec<f64> {
        let probes = offsets.iter().map(|&offset| centre.probe(&self.space, &[offset]).into());
        self.evaluate(probes.collect()).await
    }

    pub async fn value_at(&mut self, x: &Vector) -> f64 {
        self.values_at(std::slice::from_ref(x)).await[0]
    }

    fn observe(&mut self, point: Point, value: f64) {
        if self.lowest.is_none() {
            self.first = value;
        }
        self.varied |= value != self.first;
        self.noise.read_digits(value);
        if value < self.lowest_value() {
            self.lowest = Some((point, value));
        }
    }

    pub fn lowest_value(&self) -> f64 {
        self.lowest.as_ref().map_or(FAILED, |&(_, value)| value)
    }

    /// The lowest of all points evaluated, probes included.
    pub fn lowest(&self) -> Option<Site> {
        self.lowest.as_ref().map(|(point, f)| Site { x: self.space.locate(point), f: *f })
    }

    /// Whether a `gain` by a `step` from `site` is within the noise, or both are within the tolerance.
    pub fn is_negligible(&self, site: &Site, step: &Vector, gain: f64) -> bool {
        // Among many variables a short step may only mean that a flat direction is yet to be learned.
        let share =
            if step.len() <= FEW_VARIABLES { self.tolerance } else { self.tolerance.powi(2) };
        let is_small = gain <= share * (self.first - site.f);
        gain <= self.noise.nothing(site.f)
            || is_small && self.space.share(&site.x, step) <= self.tolerance
    }

    /// Whether the noise at `f`, or the last digit, is a real part of all that was gained.
    pub fn is_noisy(&self, f: f64) -> bool {
        self.noise.scatter(f) > self.tolerable_noise(f)
            || self.noise.rounding(f) > COARSE_DIGIT * f.abs().max(self.first - f).max(1e-290)
    }

    /// Whether the noise at `f` is so slight that no flat direction can hide a gain that matters.
    pub fn is_precise(&self, f: f64) -> bool {
        self.noise.level(f) <= PRECISE * (self.first - f).max(f.abs())
    }

    /// The most noise under which a point with the value `f` may be called a minimum.
    pub fn tolerable_noise(&self, f: f64) -> f64 {
        (NOISE_OF_GAIN * (self.first - f))
            .max(NOISE_OF_VALUE * f.abs())
            .max(3.0 * self.noise.rounding(f))
    }

    pub fn rounds_for(&self, points: usize) -> usize {
        points.div_ceil(self.width)
    }

    /// The slots that `points` leave free in their last round.
    pub fn spare_slots(&self, points: usize) -> usize {
        points.next_multiple_of(self.width) - points
    }

    /// Components of mean 0 and variance 1.
    pub fn random_vector(&mut self, length: usize) -> Vector {
        Vector::from_fn(length, |_, _| self.rng.random_range(-1.0..1.0) * 3f64.sqrt())
    }
}

/// Returns to whoever polls, once.
async fn suspend() {
    let mut resumed = false;
    poll_fn(
        |_| if std::mem::replace(&mut resumed, true) { Poll::Ready(()) } else { Poll::Pending },
    )
    .await;
}
