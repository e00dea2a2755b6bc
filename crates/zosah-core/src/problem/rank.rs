//! The one rule for "better".

use std::cmp::Ordering;

/// How good a point is. The lesser excess wins, and then the lesser score.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Rank {
    /// The worst violation of a limit, in spans of its output, so that no unit matters. 0 is feasible.
    pub excess: f64,
    pub score: f64,
}

impl Rank {
    /// That of a point without a value.
    pub const NONE: Self = Self { excess: f64::INFINITY, score: f64::INFINITY };

    pub fn new(score: f64, excess: f64) -> Self {
        if score.is_nan() { Self::NONE } else { Self { excess, score } }
    }

    pub fn is_feasible(self) -> bool {
        self.excess == 0.0
    }

    /// `Less` if this is the better one.
    pub fn compare(self, other: Self) -> Ordering {
        self.partial_cmp(&other).unwrap_or(Ordering::Equal)
    }

    /// How much worse than `other` it is: in excess while either has any, and then in score.
    pub fn above(self, other: Self) -> f64 {
        match self.is_feasible() && other.is_feasible() {
            true => self.score - other.score,
            false => self.excess - other.excess,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn feasible_comes_first_and_no_value_last() {
        let mut ranks = [(f64::NAN, 0.0), (-9.0, 0.5), (3.0, 0.0), (7.0, 0.1), (2.0, 0.0)];
        ranks.sort_by(|a, b| Rank::new(a.0, a.1).compare(Rank::new(b.0, b.1)));
        assert_eq!(ranks[..4], [(2.0, 0.0), (3.0, 0.0), (7.0, 0.1), (-9.0, 0.5)]);
    }
}
