//! How much each parameter matters, from pairs of evaluations that differ in it alone.
//!
//! Only one parameter moves at a time, so coupling and curvature cannot put one parameter's effect on another.

use std::collections::HashMap;

use zosah::Point;

use super::run::Run;

/// The move of a parameter that effects are given for, as a share of its range.
pub const SHARE: f64 = 0.01;

/// A measured move tells of a wanted one that is up to this many times longer or shorter.
const REACH: f64 = 100.0;

/// The evaluations that differ from one of them in one parameter alone.
struct Line {
    /// That parameter, and the value, at the first of them.
    origin: (f64, f64),
    /// How far the parameter moved from there, and how much the value changed.
    moves: Vec<(f64, f64)>,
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
        let mut all: Vec<_> =
            run.values().map(|(e, value)| (&e.point, (value, run.violation(e)))).collect();
        let without_violation = |&(point, (value, _)): &(&'a Point, (f64, f64))| (point, value);
        let early: Vec<_> =
            all.iter().map(without_violation).take(256 + 4 * run.parameters.len()).collect();
        all.sort_by(|a, b| run.goal.rank_scores(a.1, b.1));
        let (first, (best, least)) = (early[0].1, all[0].1);
        let near_best = all.iter().take_while(|(_, (value, violation))| {
            *violation == least && (value - best).abs() <= 1e-4 * (first - best).abs()
        });
        let (near_best, ranked) = (near_best.count(), all.iter().map(without_violation).collect());
        Self { early, ranked, near_best }
    }

    /// The change over a move of this `length`, by the earliest slope that shows one.
    pub fn at_start(&self, parameter: usize, length: f64) -> Option<f64> {
        let lines = lines(&self.early, self.early.len(), parameter);
        // A first probe may be too short to reach the digits that the simulator prints.
        let mut moves = lines.first()?.moves.iter();
        let slope = moves.find(|(_, change)| *change != 0.0).map(|(moved, change)| change / moved);
        Some(slope.unwrap_or(0.0) * length)
    }

    /// The larger change over a move of this `length` either way from a nearly best point, by the
    /// measured moves that are nearest to that length.
    pub fn near_best(&self, parameter: usize, length: f64) -> Option<f64> {
        let misfit = |&(moved, _): &(f64, f64)| (moved.abs() / length).ln().abs();
        let estimate = |line: &Line| {
            let nearest = |side: f64| {
                let moves = line.moves.iter().copied().filter(|(moved, _)| side * moved > 0.0);
                let usable = moves.filter(|step| misfit(step) <= REACH.ln());
                usable.min_by(|a, b| misfit(a).total_cmp(&misfit(b)))
            };
            match (nearest(-1.0), nearest(1.0)) {
                (Some(down @ (a, rise_a)), Some(up @ (b, rise_b))) => {
                    // The parabola rise(t) = slope t + bend t² through both.
                    let bend = (rise_b / b - rise_a / a) / (b - a);
                    let slope = rise_b / b - bend * b;
                    let even = bend * length * length;
                    let change = even + (slope * length).copysign(even);
                    Some((false, misfit(&down).max(misfit(&up)), change))
                }
                // Beside a bound, only the slope away from it can be measured.
                (Some(step @ (moved, rise)), None) | (None, Some(step @ (moved, rise))) => {
                    let is_at_end = line.moves.iter().all(|(other, _)| other * moved > 0.0);
                    is_at_end.then(|| (true, misfit(&step), rise / moved.abs() * length))
                }
                (None, None) => None,
            }
        };
        let lines = lines(&self.ranked, self.near_best, parameter);
        let estimates = lines.iter().filter_map(estimate);
        estimates.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(.., change)| change)
    }
}

/// The lines along one parameter from the first `origins` evaluations, in their order.
fn lines(evaluations: &[(&Point, f64)], origins: usize, parameter: usize) -> Vec<Line> {
    let (mut lines, mut places) = (Vec::new(), HashMap::new());
    for (index, &(point, value)) in evaluations.iter().enumerate() {
        let others = point.changes().iter().copied().filter(|&(other, _)| other != parameter);
        let key = point.base_with(others.chain([(parameter, 0.0)])).key();
        let x = coordinate(point, parameter);
        if let Some(&place) = places.get(&key) {
            let Line { origin, moves } = &mut lines[place];
            moves.extend((x != origin.0).then_some((x - origin.0, value - origin.1)));
        } else if index < origins {
            places.insert(key, lines.len());
            lines.push(Line { origin: (x, value), moves: Vec::new() });
        }
    }
    lines.retain(|line| !line.moves.is_empty());
    lines
}

pub fn coordinate(point: &Point, parameter: usize) -> f64 {
    let change = point.changes().iter().find(|&&(index, _)| index == parameter);
    change.map_or(point.base()[parameter], |&(_, value)| value)
}
