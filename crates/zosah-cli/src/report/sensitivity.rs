//! How much each parameter matters, from pairs of evaluations that differ in it alone.
//!
//! No model is fitted, so coupling and curvature cannot put one parameter's effect on another.

use std::collections::HashMap;

use zosah::Point;

use super::Run;

/// The move of a parameter that effects are given for, as a share of its range.
pub const SHARE: f64 = 0.01;

/// A move of one parameter, and what it did to the value.
#[derive(Clone, Copy)]
pub struct Effect {
    pub moved: f64,
    pub change: f64,
}

/// The evaluations among which pairs are looked for.
pub struct Evidence<'a> {
    early: Vec<(&'a Point, f64)>,
    /// Every evaluation, the best first.
    ranked: Vec<(&'a Point, f64)>,
    near_best: usize,
}

impl<'a> Evidence<'a> {
    pub fn new(run: &'a Run) -> Self {
        let mut ranked: Vec<_> =
            run.values().map(|(evaluation, value)| (&evaluation.point, value)).collect();
        let early: Vec<_> = ranked.iter().copied().take(256 + 4 * run.parameters.len()).collect();
        ranked.sort_by(|a, b| (run.sign() * a.1).total_cmp(&(run.sign() * b.1)));
        let (first, best) = (early[0].1, ranked[0].1);
        let near_best = ranked
            .partition_point(|(_, value)| (value - best).abs() <= 1e-4 * (first - best).abs());
        Self { early, ranked, near_best }
    }

    /// The slope of the earliest pair, over a move of [`SHARE`] of the range.
    pub fn at_start(&self, parameter: usize, range: f64) -> Option<Effect> {
        let Effect { moved, change } = effects(&self.early, self.early.len(), parameter).next()?;
        Some(Effect { moved: SHARE * range, change: change / moved * SHARE * range })
    }

    /// The measured move from a nearly best point that is nearest to [`SHARE`] of the range.
    pub fn near_best(&self, parameter: usize, range: f64) -> Option<Effect> {
        let misfit = |effect: &Effect| (effect.moved.abs() / (SHARE * range)).ln().abs();
        effects(&self.ranked, self.near_best, parameter)
            .min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
    }
}

/// Moves of one parameter alone, from any of the first `origins` evaluations to a later one.
fn effects(
    evaluations: &[(&Point, f64)],
    origins: usize,
    parameter: usize,
) -> impl Iterator<Item = Effect> {
    let mut first_seen = HashMap::new();
    evaluations.iter().enumerate().filter_map(move |(index, &(point, value))| {
        let others = point.changes().iter().copied().filter(|&(other, _)| other != parameter);
        let key = point.base_with(others.chain([(parameter, 0.0)])).key();
        let x = coordinate(point, parameter);
        if index < origins {
            first_seen.entry(key).or_insert((x, value));
        }
        let &(origin, origin_value) = first_seen.get(&key)?;
        (x != origin).then_some(Effect { moved: x - origin, change: value - origin_value })
    })
}

pub fn coordinate(point: &Point, parameter: usize) -> f64 {
    let change = point.changes().iter().find(|&&(index, _)| index == parameter);
    change.map_or(point.base()[parameter], |&(_, value)| value)
}
