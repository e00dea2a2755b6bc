//! A point that has a value, as the strategy ranks it.

use std::cmp::Ordering;

use crate::{Point, Vector};

#[derive(Clone, Copy, Debug)]
pub struct Merit {
    pub value: f64,
    pub violation: f64,
    /// How many points were asked for before it. As in the engine, the earlier wins a tie.
    pub order: u64,
}

impl Merit {
    /// That of a start which has not been evaluated, or has failed.
    pub const NONE: Self = Self { value: f64::INFINITY, violation: f64::INFINITY, order: u64::MAX };

    /// `Less` if this is the better one.
    pub fn rank(&self, other: &Self) -> Ordering {
        let key = |merit: &Self| (merit.violation, merit.value, merit.order);
        key(self).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
    }

    /// How much worse than `other` it is: in violation while that is not 0, and then in value.
    pub fn excess(&self, other: &Self) -> f64 {
        match self.violation.max(other.violation) > 0.0 {
            true => self.violation - other.violation,
            false => self.value - other.value,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Visit {
    pub point: Point,
    /// Where it lies in the unit cube.
    pub place: Vector,
    pub merit: Merit,
}

impl Visit {
    pub fn has_value(&self) -> bool {
        self.merit.value.is_finite()
    }

    pub fn beats(&self, other: &Self) -> bool {
        self.merit.rank(&other.merit).is_lt()
    }
}
