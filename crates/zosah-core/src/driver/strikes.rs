//! Ends a search whose checks keep failing with no real gain between them: after a few doubts in a
//! row. A check that finds a lower point counts as half.

use crate::{
    Reason,
    check::{Checked, Conclusion, Finding},
    noise::{COARSE, NOISE_ALLOWANCE},
    search::{Oracle, RETRIES},
};

#[derive(Default)]
pub struct Strikes {
    /// All checks that have failed.
    pub count: usize,
    halves: usize,
    /// The lowest value at the last real gain.
    mark: Option<f64>,
    /// The latest doubt since then. It says more than that the gains are small.
    doubt: Option<Conclusion>,
}

impl Strikes {
    /// Counts a check, and gives the reason to end if it has failed once too often.
    pub fn add(&mut self, oracle: &Oracle, checked: &Checked) -> Option<Conclusion> {
        match &checked.finding {
            Finding::Minimum(..) | Finding::TooSoon => None,
            Finding::Doubt(doubt) => {
                // Residuals that are down to their noise leave nothing to gain.
                let is_down_to_noise = matches!(doubt.reason, Reason::NoisyOutputs { .. })
                    && checked.lowest < NOISE_ALLOWANCE * checked.sigma;
                let is_final = matches!(doubt.reason, Reason::Jump { .. })
                    || !oracle.history.has_varied
                    || checked.is_modelled
                    || is_down_to_noise;
                let is_out = self.is_out(checked, 2) || is_final;
                self.doubt = Some(doubt.clone());
                is_out.then(|| doubt.clone())
            }
            Finding::Lower(lower) | Finding::Elsewhere(lower) => {
                self.is_out(checked, 1).then(|| {
                    let reason = Reason::Crawl { checks: RETRIES, limit: checked.least_gain };
                    let from =
                        oracle.history.iterate.as_ref().map_or(&lower.x, |iterate| &iterate.x);
                    self.doubt.take().unwrap_or_else(|| {
                        Conclusion::along(reason, &oracle.space, from, &(&lower.x - from))
                    })
                })
            }
        }
    }

    fn is_out(&mut self, checked: &Checked, halves: usize) -> bool {
        // Each check that fails doubles the gain that counts as real, up to the fourth digit.
        let doubled = checked.least_gain * 2f64.powi(self.count as i32);
        let least = doubled.min(COARSE * checked.lowest.abs()).max(checked.least_gain);
        if self.mark.is_none_or(|mark| mark - checked.lowest > least) {
            (self.halves, self.mark, self.doubt) = (0, Some(checked.lowest), None);
        }
        (self.count, self.halves) = (self.count + 1, self.halves + halves);
        self.halves >= 2 * RETRIES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(lowest: f64) -> Checked {
        Checked {
            finding: Finding::TooSoon,
            model: None,
            jacobian: None,
            lowest,
            least_gain: 1.0,
            sigma: 0.0,
            is_modelled: false,
        }
    }

    #[test]
    fn only_a_real_gain_wipes_the_slate() {
        let mut strikes = Strikes::default();
        let ends = [9.0, 8.7, 7.0, 6.9, 6.8].map(|lowest| strikes.is_out(&at(lowest), 2));
        assert_eq!(ends, [false, false, false, false, true]);
    }
}
