//! What a sample of the bounds, or draws of the scatter, have shown. The run folder keeps it for
//! the page.

mod histogram;
mod words;

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use zosah::{Effect, FailureTrend, Sample, Variable};

pub use self::{
    histogram::Histogram,
    words::{arrow, percent},
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Study {
    /// How many points were asked for. The others have no outcome yet.
    pub wanted: usize,
    /// Of the points with an outcome, those that keep every limit.
    pub passed: Share,
    pub failed: usize,
    /// The draws that break a limit on parameters alone.
    pub unsimulated: usize,
    pub parameters: Vec<Parameter>,
    pub outputs: Vec<Spread>,
    pub trends: Vec<Trend>,
    /// `None` for a sample of the bounds.
    pub centre: Option<Centre>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Centre {
    pub x: Vec<f64>,
    /// Whether it is the result of a search. If not, it is the start.
    pub is_result: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub is_varied: bool,
    /// Its scatter, if it was drawn.
    pub sigma: Option<f64>,
}

/// How one number among the outputs has varied, and why.
#[derive(Debug, Serialize, Deserialize)]
pub struct Spread {
    pub name: String,
    pub mean: f64,
    pub sigma: f64,
    pub histogram: Histogram,
    pub limit: Option<Limit>,
    /// The cross-validated R² of its model.
    pub explained: Option<f64>,
    /// Each parameter's total Sobol index and its direction. None if the model explains too little.
    pub effects: Option<Vec<(f64, f64)>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Limit {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub passed: Share,
}

/// More points have `failed` on one side of a parameter's `threshold` than chance explains.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trend {
    pub parameter: String,
    pub side: String,
    pub threshold: f64,
    pub failed: f64,
    pub failed_elsewhere: f64,
}

/// So many points `of` all, with the 95% interval of that share.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    pub count: usize,
    pub of: usize,
    pub interval: [f64; 2],
}

impl Share {
    fn new(share: &zosah::Share) -> Self {
        Self { count: share.count, of: share.of, interval: share.interval }
    }

    pub fn value(&self) -> f64 {
        self.count as f64 / self.of as f64
    }
}

impl Study {
    /// `None` until a point has an outcome.
    pub fn new(
        sample: &Sample,
        variables: &[Variable],
        wanted: usize,
        centre: Option<Centre>,
    ) -> Option<Self> {
        let first = sample.x.first()?;
        let (effects, yields) = (sample.effects(), sample.yields());
        let limits = yields.limits.iter().map(|(state, passed)| {
            let [lower, upper] = [state.lower, state.upper].map(finite);
            (state.label(), Limit { lower, upper, passed: Share::new(passed) })
        });
        let mut limits: HashMap<_, _> = limits.collect();
        let spread = |(at, (name, effect)): (usize, (&String, _))| {
            let values = sample.outputs.iter().filter_map(|row: &Vec<f64>| finite(*row.get(at)?));
            Spread::new(name, &Vec::from_iter(values), limits.remove(name), effect)
        };
        let parameter = |(at, variable): (usize, &Variable)| Parameter {
            is_varied: sample.x.iter().any(|x| x[at] != first[at]),
            name: variable.name.clone().unwrap_or_default(),
            sigma: centre.as_ref().and(variable.scatter).map(|own| own.sigma(variable.start)),
        };
        let parameters: Vec<_> = variables.iter().enumerate().map(parameter).collect();
        let trend = |own: &FailureTrend| Trend {
            parameter: parameters[own.variable].name.clone(),
            side: if own.is_above { "above" } else { "below" }.to_owned(),
            threshold: own.threshold,
            failed: own.share,
            failed_elsewhere: own.share_elsewhere,
        };
        Some(Self {
            wanted,
            passed: Share::new(&yields.passed),
            failed: yields.failed,
            unsimulated: yields.unsimulated,
            outputs: sample
                .names
                .iter()
                .zip(&effects.outputs)
                .enumerate()
                .filter_map(spread)
                .collect(),
            trends: effects.failures.iter().map(trend).collect(),
            parameters,
            centre,
        })
    }

    /// The outputs, but for an `f` that only repeats one of them.
    fn distinct(&self) -> &[Spread] {
        match &self.outputs[..] {
            [f, rest @ ..]
                if f.name == "f" && f.limit.is_none() && rest.iter().any(|own| own.is_like(f)) =>
            {
                rest
            }
            all => all,
        }
    }

    pub fn has_limits(&self) -> bool {
        self.outputs.iter().any(|own| own.limit.is_some())
    }

    /// The objective, the outputs with a limit, and then the others.
    pub fn ranked(&self) -> Vec<&Spread> {
        let free = self.distinct().iter().filter(|own| own.limit.is_none());
        let (first, last): (Vec<_>, Vec<_>) = free.partition(|own| own.is_like(&self.outputs[0]));
        first
            .into_iter()
            .chain(self.limited().into_iter().map(|(own, _)| own))
            .chain(last)
            .collect()
    }

    /// The outputs that have effects. Of draws they are ranked, and else each has its cases together.
    pub fn explained(&self) -> Vec<&Spread> {
        let mut all = self.ranked();
        if self.centre.is_none() {
            let mut places = HashMap::new();
            all = self.distinct().iter().collect();
            all.sort_by_cached_key(|own| {
                let next = places.len();
                *places.entry(own.name.split('[').next()).or_insert(next)
            });
        }
        all.into_iter().filter(|own| own.effects.is_some()).collect()
    }

    /// The outputs with a limit: those that pass least often first, and then the nearest.
    pub fn limited(&self) -> Vec<(&Spread, &Limit)> {
        let all = self.outputs.iter().filter_map(|own| Some((own, own.limit.as_ref()?)));
        let mut all: Vec<_> = all.collect();
        let room = |own: &Spread| own.room().unwrap_or(f64::INFINITY);
        all.sort_by(|(a, first), (b, second)| {
            first.passed.count.cmp(&second.passed.count).then(room(a).total_cmp(&room(b)))
        });
        all
    }
}

impl Spread {
    fn new(name: &str, values: &[f64], limit: Option<Limit>, effect: &Effect) -> Option<Self> {
        let ends = limit.as_ref().map_or([None; 2], |limit| [limit.lower, limit.upper]);
        let histogram = Histogram::new(values, ends)?;
        // From the first value, so that a constant has no spread to the last bit.
        let (origin, count) = (values[0], values.len() as f64);
        let mean = origin + values.iter().map(|value| (value - origin) / count).sum::<f64>();
        let length = values.iter().fold(0.0, |length: f64, value| length.hypot(value - mean));
        let directions = effect.directions.iter().copied();
        Some(Self {
            name: name.to_owned(),
            mean: finite(mean)?,
            sigma: finite(length / (count - 1.0).max(1.0).sqrt())?,
            histogram,
            limit,
            explained: finite(effect.explained),
            effects: effect
                .indices
                .as_ref()
                .map(|all| all.iter().copied().zip(directions).collect()),
        })
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.mean, self.sigma) == (other.mean, other.sigma)
    }

    /// By how many sigmas the mean lies inside the nearer limit.
    pub fn room(&self) -> Option<f64> {
        let limit = self.limit.as_ref()?;
        let gaps = [limit.lower.map(|end| self.mean - end), limit.upper.map(|end| end - self.mean)];
        finite(gaps.into_iter().flatten().reduce(f64::min)? / self.sigma)
    }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
