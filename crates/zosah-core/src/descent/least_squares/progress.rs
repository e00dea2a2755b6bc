//! Whether a descent is still worth its rounds.

use crate::tuning;

pub struct Progress {
    /// The rounds that may pass without a gain.
    patience: usize,
    /// The least f after each round.
    history: Vec<f64>,
    /// The round of the last gain that counted.
    mark: usize,
}

impl Progress {
    pub fn new(f: f64, patience: usize) -> Self {
        Self { patience, history: vec![f], mark: 0 }
    }

    /// Takes in the least `f` after a round. Gains count once they add up to more than `least`.
    pub fn record(&mut self, f: f64, least: f64) {
        if self.history[self.mark] - f > least {
            self.mark = self.history.len();
        }
        self.history.push(f);
    }

    /// Whether it has gained nothing for a while, or little for much longer.
    pub fn is_stuck(&self) -> bool {
        let now = self.history.len() - 1;
        let then = now.checked_sub(tuning::FIT_CRAWL_WINDOW * self.patience);
        now - self.mark >= self.patience
            || then.is_some_and(|then| {
                self.history[now] > (1.0 - tuning::FIT_CRAWL) * self.history[then]
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crawl_is_stuck_later_than_a_standstill() {
        let rounds = |rate: f64| {
            let mut progress = Progress::new(1.0, 5);
            (1..100).find(|&k| {
                progress.record(rate.powi(k), 0.0);
                progress.is_stuck()
            })
        };
        assert_eq!([1.0, 0.9999, 0.9].map(rounds), [Some(5), Some(15), None]);
    }
}
