//! The radius of a trust region. It follows the *ratio*: the share of its predicted gain that a step has delivered.

/// The ratios above which the radius grows, and stays.
pub const GOOD_RATIO: f64 = 0.7;
pub const FAIR_RATIO: f64 = 0.25;
/// The next radius over the length of a good step.
const RADIUS_GROWTH: f64 = 1.8;

/// The radius after a step of this `length`, but at least the one that is `kept`. `None` if the step fell short.
pub fn next_radius(kept: f64, length: f64, ratio: f64) -> Option<f64> {
    let growth = if ratio > GOOD_RATIO { RADIUS_GROWTH } else { 1.0 };
    (ratio > FAIR_RATIO).then(|| kept.max(growth * length))
}

/// Whether it is the `radius` that holds a step of this `length`.
pub fn is_cramped(length: f64, radius: f64) -> bool {
    length > 0.9 * radius || length.is_nan()
}

/// The probes that the model gets before its next trial, after so many `failures` in a row. They double
/// up to a whole gradient of `n`.
pub fn probes_owed(failures: usize, n: usize) -> usize {
    ((1 << failures.min(20)) / 2).min(n)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_good_step_that_fills_the_region_widens_it() {
        assert!(next_radius(0.5, 1.0, 0.9) > Some(1.0));
        assert_eq!(next_radius(0.5, 0.1, 0.9), Some(0.5));
        assert_eq!(next_radius(0.5, 1.0, 0.5), Some(1.0));
        assert!([0.1, -3.0, f64::NAN].iter().all(|&ratio| next_radius(0.5, 1.0, ratio).is_none()));
    }

    #[test]
    fn probes_double_up_to_a_gradient() {
        assert_eq!(
            [0, 1, 2, 3, 4, 99].map(|failures| probes_owed(failures, 6)),
            [0, 1, 2, 4, 6, 6]
        );
    }
}
