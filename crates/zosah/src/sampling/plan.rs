//! The points that a solver evaluates in place of a search.

use std::collections::HashSet;

use zosah_cache::Purpose;
use zosah_core::Spread;

use crate::{Error, Point, Variable, engine::Sweep, problem::Problem};

/// The most points of a sample, and the most draws.
pub const MAX_SAMPLE: usize = 1_000_000;
/// A sample ends early after so many points in a row that are not allowed, or that it has already.
const PATIENCE: usize = 100_000;

pub(crate) enum Plan {
    Listed(Vec<Vec<f64>>),
    Sample(usize),
    Draws(usize),
}

impl Plan {
    /// Gives a sample's variables the starts that they lack. Its points do not depend on those.
    pub fn choose_starts(&self, variables: &mut [Variable]) {
        let lacks = |v: &&mut Variable| matches!(self, Self::Sample(_)) && v.start.is_nan();
        for variable in variables.iter_mut().filter(lacks) {
            let Variable { lower, upper, .. } = *variable;
            let start = if upper.is_finite() { upper } else { lower.max(1.0) };
            let allowed = variable.discrete.as_ref().and_then(|d| d.nearest(start, lower, upper));
            variable.start = allowed.unwrap_or(start);
        }
    }

    pub fn sweep(self, problem: &Problem, seed: u64) -> Result<Sweep, Error> {
        let (purpose, points) = match self {
            Self::Listed(points) => {
                let admit = |(number, x)| problem.admit(&format!("point {number} of the sweep"), x);
                (Purpose::Sweep, (1..).zip(points).map(admit).collect::<Result<_, _>>()?)
            }
            Self::Sample(n) | Self::Draws(n) if !(1..=MAX_SAMPLE).contains(&n) => {
                return Err(Error::input(format!(
                    "a sample must have from 1 to {MAX_SAMPLE} points, not {n}"
                )));
            }
            Self::Sample(n) => (Purpose::Sample, fill(problem, n, seed)?),
            Self::Draws(n) => {
                let spread = Spread::scatter(&problem.variables).map_err(Error::input)?;
                (Purpose::Draw, spread.points(seed).take(n).map(Point::new).collect())
            }
        };
        Ok(Sweep::new(purpose, points, &problem.goal))
    }
}

/// The first `n` distinct points of the sequence that meet the limits on parameters alone, if there are so many.
fn fill(problem: &Problem, n: usize, seed: u64) -> Result<Vec<Point>, Error> {
    let spread = Spread::bounds(&problem.variables).map_err(Error::input)?;
    let (mut sequence, mut seen, mut broken) =
        (spread.points(seed).map(Point::new), HashSet::new(), None);
    let mut is_new = |point: &Point| {
        broken = problem.goal.broken_by(point.base());
        broken.is_none() && seen.insert(point.key())
    };
    let points: Vec<_> =
        std::iter::from_fn(|| sequence.by_ref().take(PATIENCE).find(&mut is_new)).take(n).collect();
    match broken.filter(|_| points.is_empty()) {
        Some(name) => Err(Error::input(format!(
            "none of {PATIENCE} points in the bounds meets the limits on parameters alone, such as that \
             on `{name}`. Narrow the bounds"
        ))),
        None => Ok(points),
    }
}
