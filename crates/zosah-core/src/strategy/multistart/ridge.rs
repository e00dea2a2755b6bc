//! The hill-valley test: two points share a basin if no ridge rises on the line between them.

use super::visit::{Merit, Visit};
use crate::{Need, Query, space::cube::Cube, strategy::pending::Pending, tuning};

/// Where the line is probed, from its higher end. No share is a simple fraction, for the minima of
/// a periodic function lie at those.
const BETWEEN_MINIMA: [f64; 3] = [0.09, 0.41, 0.73];
const ON_THE_WAY: [f64; 2] = [0.38, 0.71];

pub struct Ridge {
    /// The ids of the locals at its higher and its lower end, and their merits.
    pub locals: [u64; 2],
    ends: [Merit; 2],
    /// Whether the higher end is a search on its way down, and no minimum.
    pub is_on_the_way: bool,
    pub pending: Pending,
}

impl Ridge {
    pub fn new(cube: &Cube, locals: [u64; 2], ends: [&Visit; 2], is_on_the_way: bool) -> Self {
        let shares: &[f64] = if is_on_the_way { &ON_THE_WAY } else { &BETWEEN_MINIMA };
        let probe = |&share: &f64| {
            Query::from(cube.point(&ends[0].place.lerp(&ends[1].place, share))).with(Need::Wanted)
        };
        let mut probes: Vec<Query> = shares.iter().map(probe).collect();
        // Between neighbouring values of a discrete variable, a probe may fall on an end and show nothing.
        if cube.is_discrete && probes.iter().any(|probe| probe.point == ends[0].point) {
            probes.clear();
        }
        let pending = Pending::new(probes);
        Self { locals, ends: ends.map(|end| end.merit), is_on_the_way, pending }
    }

    /// How far the worst probe lies above the higher end.
    pub fn height(&self) -> f64 {
        let probes = self.pending.answers.iter().filter_map(|answer| answer.merit);
        probes.map(|probe| probe.excess(&self.ends[0])).reduce(f64::max).unwrap_or(f64::INFINITY)
    }

    /// Whether the probes show one basin. Values may be off by `slack`.
    pub fn is_absent(&self, slack: f64) -> bool {
        let [high, low] = &self.ends;
        let probes: Vec<Merit> = self.pending.answers.iter().filter_map(|one| one.merit).collect();
        if probes.len() < 2 {
            return false;
        } else if !self.is_on_the_way {
            return self.height() <= slack;
        }
        // A search may be bound elsewhere unless the line falls all the way, between its chord and about
        // a parabola. A flatter bottom may hide several minima.
        let is_like_a_bowl = |(probe, share): (&Merit, f64)| {
            let chord = (1.0 - share) * high.excess(low);
            let parabola = tuning::LEAST_BOWL * (1.0 - share) * chord;
            (parabola - slack..=chord + slack).contains(&probe.excess(low))
        };
        probes.iter().zip(ON_THE_WAY).all(is_like_a_bowl) && probes[1].excess(&probes[0]) <= slack
    }
}
