//! Whether other values bear out the best one. A crash that a script has masked gives a value that
//! comes at one leap, and that nothing comes near. It must not pass for a target that was reached.

use zosah_core::{EvalId, Reply};

/// A value bears another out if it is within this share of the leap to that one.
const NEAR: f64 = 1e-3;
const KEPT: usize = 8;

/// The lowest scores, each with the first evaluation that gave it and with how many did. It does not
/// depend on the order in which they came.
#[derive(Clone, Debug, Default)]
pub(super) struct Approach(Vec<(f64, EvalId, u64)>);

impl Approach {
    pub fn add(&mut self, id: EvalId, reply: Reply) {
        let Reply::Value(score) = reply else { return };
        let place = self.0.partition_point(|other| other.0 < score);
        match self.0.get_mut(place) {
            Some((other, first, count)) if *other == score => {
                (*first, *count) = (id.min(*first), *count + 1)
            }
            _ => self.0.insert(place, (score, id, 1)),
        }
        self.0.truncate(KEPT);
    }

    /// Forgets the scores that the search has found to be false.
    pub fn drop_below(&mut self, lowest: f64) {
        self.0.retain(|other| other.0 >= lowest);
    }

    /// Whether another score comes near the lowest, or reaches the `target` too. The first needs none.
    pub fn is_borne_out(&self, target: f64) -> bool {
        let [(lowest, id, _), (next, ..), ..] = self.0[..] else { return true };
        let before = self.0.iter().find(|other| other.1 < id).or(self.0.get(KEPT - 1));
        next <= target || before.is_none_or(|before| next - lowest <= NEAR * (before.0 - lowest))
    }

    /// Whether several points have exactly the lowest score.
    pub fn is_level(&self) -> bool {
        self.0.first().is_some_and(|lowest| lowest.2 > 1)
    }
}
