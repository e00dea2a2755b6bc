//! The user's limits, but for the clock.

use zosah_cache::Evaluation;

/// With a target, this many rounds go out before it is looked at.
const ROUNDS_PER_TARGET_INTERVAL: usize = 4;

pub(crate) struct Limits {
    pub target: Option<f64>,
    pub evaluations: u64,
    /// Each evaluation that it picks adds one to `evaluations`.
    pub is_uncounted: Option<fn(&Evaluation) -> bool>,
    pub steps: Option<u64>,
    pub failures_in_a_row: Option<u64>,
    /// Whether timing may decide where the run stops.
    pub is_eager: bool,
}

impl Limits {
    /// How many points of a batch go out before the target is looked at. Stopping sooner would
    /// let timing decide the result, and shorter intervals would leave workers idle at their ends.
    pub(super) fn target_interval(&self, width: usize) -> usize {
        match (self.target, width) {
            (None, _) => usize::MAX,
            _ if self.is_eager => usize::MAX,
            (Some(_), 1) => 1,
            (Some(_), width) => ROUNDS_PER_TARGET_INTERVAL * width,
        }
    }
}
