//! The hill-valley test: two points share a basin if no ridge rises on the line between them.

use super::visit::Visit;
use crate::{Need, Query, driver::scheduler::Pending, problem::Rank, space::Cube};

/// Where the line is probed, from its higher end. No share is a simple fraction, for the minima of
/// a periodic function lie at those.
const BETWEEN_MINIMA: [f64; 3] = [0.09, 0.41, 0.73];
const ON_THE_WAY: [f64; 2] = [0.38, 0.71];
/// It is in that one's basin only if the line between them keeps above this share of a parabola.
const LEAST_BOWL: f64 = 0.6;

pub struct Ridge {
    /// The ids of the searches at its higher and its lower end, and their ranks.
    pub searches: [u64; 2],
    ends: [Rank; 2],
    /// Whether the higher end is a search on its way down, and no minimum.
    pub is_on_the_way: bool,
    pub pending: Pending,
    /// Those of the probes that have a value, once all are answered.
    pub probes: Vec<Rank>,
}

impl Ridge {
    pub fn new(cube: &Cube, searches: [u64; 2], ends: [&Visit; 2], is_on_the_way: bool) -> Self {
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
        Self {
            searches,
            ends: ends.map(|end| end.rank),
            is_on_the_way,
            pending,
            probes: Vec::new(),
        }
    }

    /// How far the worst probe lies above the higher end.
    pub fn height(&self) -> f64 {
        self.probes
            .iter()
            .map(|probe| probe.above(self.ends[0]))
            .reduce(f64::max)
            .unwrap_or(f64::INFINITY)
    }

    /// Whether the probes show one basin. Values may be off by `slack`.
    pub fn is_absent(&self, slack: f64) -> bool {
        let [high, low] = self.ends;
        let probes = &self.probes;
        if probes.len() < 2 {
            return false;
        } else if !self.is_on_the_way {
            return self.height() <= slack;
        }
        // A search may be bound elsewhere unless the line falls all the way, between its chord and about
        // a parabola. A flatter bottom may hide several minima.
        let is_like_a_bowl = |(probe, share): (&Rank, f64)| {
            let chord = (1.0 - share) * high.above(low);
            let parabola = LEAST_BOWL * (1.0 - share) * chord;
            (parabola - slack..=chord + slack).contains(&probe.above(low))
        };
        probes.iter().zip(ON_THE_WAY).all(is_like_a_bowl) && probes[1].above(probes[0]) <= slack
    }
}
