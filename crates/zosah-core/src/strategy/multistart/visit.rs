//! A point that has a value, as the strategy ranks it.

use crate::{
    Point, Vector,
    driver::scheduler::{Pending, ranks},
    problem::Rank,
    search::{Answer, Oracle},
    space::Cube,
};

#[derive(Clone, Debug)]
pub struct Visit {
    pub point: Point,
    /// Where it lies in the unit cube.
    pub place: Vector,
    pub rank: Rank,
    /// How far the worst limit is missed, in its own units.
    pub violation: f64,
    /// How many points were asked for up to it. As in the engine, the earlier wins a tie.
    pub order: usize,
}

impl Visit {
    /// A start which has not been evaluated.
    pub fn unknown(cube: &Cube, point: Point) -> Self {
        Self {
            place: cube.place(&point),
            point,
            rank: Rank::NONE,
            violation: 0.0,
            order: usize::MAX,
        }
    }

    /// The best among the answers that have come.
    pub fn best_of(pending: &Pending, oracle: &Oracle, cube: &Cube) -> Option<Self> {
        let ranked =
            ranks(pending, oracle).into_iter().enumerate().filter(|(_, rank)| *rank != Rank::NONE);
        let (k, rank) = ranked.min_by(|a, b| a.1.compare(b.1))?;
        let Answer { point, outputs, .. } = &pending.answers[k];
        let violation = outputs.as_deref().map_or(0.0, |row| oracle.goal.worst_in(row).0);
        Some(Self {
            rank,
            violation,
            order: pending.orders[k],
            ..Self::unknown(cube, point.clone())
        })
    }

    pub fn has_value(&self) -> bool {
        self.rank.score.is_finite()
    }

    /// `Less` if this is the better one.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.rank.compare(other.rank).then(self.order.cmp(&other.order))
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.compare(other).is_lt()
    }
}
