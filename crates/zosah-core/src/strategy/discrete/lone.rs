//! Whether a design's value is a glitch. A lattice has no points right beside it that could bear it out,
//! but a convex output rises by no less from its neighbours outwards than from the centre to them.

use super::walk::Walk;
use crate::{Vector, differences::REAL_CHANGE, noise::SIGNIFICANCE, search::Sample};

/// A value is lone if it lies this many times further below its neighbours than they do below theirs.
const LONE: f64 = 1.5;

/// How far the centre stands out, in the units of an output.
pub enum Isolation {
    Slight,
    /// A repeat must bear it out.
    Lone(f64),
    /// It lies far outside all that the points around it span.
    Outlier,
}

/// That of f, or else of a limited number, if it is better at the centre than at all its `neighbours`.
pub async fn isolation(walk: &mut Walk<'_>, neighbours: &[(Vector, Option<Sample>)]) -> Isolation {
    let (centre, program) = (walk.state.centre.clone(), &walk.state.posed);
    let numbers = |sample: &Sample| {
        let outputs = sample.vector();
        let excesses = program.limits().map(|(_, row)| row.excess(&outputs));
        Vector::from(Vec::from_iter([sample.f].into_iter().chain(excesses)))
    };
    let own = numbers(&centre);
    let rise = |sample: &Sample| numbers(sample) - &own;
    let mut near: Vec<(Vector, Vector)> = neighbours
        .iter()
        .flat_map(|(_, sample)| sample)
        .map(|sample| (&sample.x - &centre.x, rise(sample)))
        .collect();
    let Some(gaps) = near.iter().map(|(_, rise)| rise.clone()).reduce(|a, b| a.inf(&b)) else {
        return Isolation::Slight;
    };
    let least = |i: usize| if i == 0 { SIGNIFICANCE * walk.state.sigma() } else { 0.0 };
    let Some(i) = (0..gaps.len()).find(|&i| gaps[i] > least(i)) else { return Isolation::Slight };

    // One value further along the way to the nearest neighbour, or else across it.
    near.sort_by(|a, b| a.1[i].total_cmp(&b.1[i]));
    let (space, way) = (&walk.oracle.space, &near[0].0);
    let (j, nearest) = (way.iamax(), &centre.x + way);
    let ahead = space
        .neighbour(j, nearest[j], way[j].signum())
        .map(|z| space.map(|k| if k == j { z } else { nearest[k] }));
    let across = near.iter().find(|(other, _)| other[j] == 0.0).map(|(other, _)| &nearest + other);
    let mut outer = Vec::new();
    for place in ahead.into_iter().chain(across) {
        outer.extend(walk.oracle.sample_at(&place).await.map(|sample| rise(&sample)[i]));
        if outer.iter().any(|rise| gaps[i] <= LONE * (rise - gaps[i]).abs()) {
            return Isolation::Slight;
        }
    }
    let all = near.iter().map(|(_, rise)| rise[i]).chain(outer.iter().copied());
    let span = all.clone().fold(0.0, f64::max) - all.fold(f64::INFINITY, f64::min);
    match span {
        _ if outer.is_empty() => Isolation::Slight,
        _ if span > 0.0 && gaps[i] > REAL_CHANGE * span => Isolation::Outlier,
        _ => Isolation::Lone(gaps[i]),
    }
}
