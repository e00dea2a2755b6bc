//! The oracle's best point, and what it tells the search's owner.

use super::{history::Entry, oracle::Oracle, sample::Sample};
use crate::{
    Belief, Iteration, LimitScales, Point, Reason, Solution, Vector,
    noise::CLEARLY_WORSE,
    problem::Rank,
    space::{FAILED, Iterate},
};

/// # The best point
impl Oracle {
    /// That of a point with the value `f` and this row.
    pub fn rank(&self, f: f64, row: Option<&[f64]>) -> Rank {
        Rank::new(f, row.map_or(0.0, |row| self.goal.worst_in(row).1))
    }

    pub fn rank_of(&self, sample: &Sample) -> Rank {
        self.rank(sample.f, Some(&sample.outputs))
    }

    /// The best of all points evaluated, probes included.
    pub fn best(&self) -> Option<Sample> {
        let Iterate { x, f } = self.lowest()?;
        Some(Sample::new(x, f, self.history.best()?.outputs.clone()))
    }

    /// The same, without its outputs.
    pub fn lowest(&self) -> Option<Iterate> {
        let Entry { point, rank, place, .. } = self.history.best()?;
        Some(Iterate {
            x: place.clone().unwrap_or_else(|| self.space.locate(point)),
            f: rank.score,
        })
    }

    pub fn lowest_value(&self) -> f64 {
        self.history.rank().score
    }

    pub fn has_feasible_point(&self) -> bool {
        self.history.rank().is_feasible()
    }

    /// The value at the start.
    pub fn first(&self) -> f64 {
        self.history.first.unwrap_or(FAILED)
    }

    /// The lowest point, unless that beats `iterate` by luck alone.
    pub fn believed(&self, iterate: &Iterate) -> Iterate {
        let sigma = if self.noise.is_random { self.noise.level(iterate.f) } else { 0.0 };
        let is_clear = |lowest: &Iterate| lowest.f <= iterate.f - CLEARLY_WORSE * sigma;
        self.lowest().filter(is_clear).unwrap_or_else(|| iterate.clone())
    }

    /// Takes the points that gave `value` for failed ones from now on.
    pub fn reject(&mut self, value: f64) {
        let mut outliers = self.history.reject(|entry| entry.rank.score == value);
        if let Some(view) = &mut self.view {
            outliers = view.reject(&outliers);
        }
        let values: Vec<f64> = outliers.iter().map(|outlier| outlier.rank.score).collect();
        self.distrusts_zeros |= values.contains(&0.0);
        self.outliers.extend(outliers.iter().map(|outlier| outlier.point.key()));
        self.recent.retain(|sample| !values.contains(&sample.f));
        self.mailbox.lock().outliers.extend(values);
        self.forget_riders();
    }

    /// Whether this `sample` has been rejected as a glitch.
    pub fn is_outlier(&self, sample: &Sample) -> bool {
        !self.outliers.is_empty() && self.is_false(&self.space.point(&sample.x), sample.f)
    }

    /// Whether the value `f` at this `point` is known to be false.
    pub(super) fn is_false(&self, point: &Point, f: f64) -> bool {
        self.distrusts_zeros && f == 0.0 || self.outliers.contains(&point.key())
    }

    /// Judges the limits by these `scales` from now on, as the owner will.
    pub fn adopt(&mut self, scales: LimitScales) {
        if scales != self.scales {
            self.goal.adopt(&scales);
            self.history.rerank(|row| self.goal.worst_in(row).1);
            self.mailbox.lock().scales = Some(scales.clone());
            self.scales = scales;
        }
    }

    /// The gain from `f` that the user has declared not to matter.
    pub fn margin(&self, f: f64) -> f64 {
        self.settings.good_to.map_or(0.0, |good_to| good_to.margin(f - self.shift()))
    }
}

/// # Reporting
impl Oracle {
    /// Tells the owner which point to report, if not that with the best value.
    pub fn publish_belief(&self) {
        let is_modelled = self.history.chosen.is_some();
        let is_noisy = self.noise.is_random || is_modelled;
        let ranked =
            |Iterate { x, f }| (self.exchange.evaluated(self.space.point(&x)), Rank::new(f, 0.0));
        let believed = match (&self.history.chosen, &self.history.iterate) {
            (Some(chosen), _) => Some(ranked(chosen.iterate())),
            (None, Some(iterate)) if is_noisy => Some(ranked(self.believed(iterate))),
            _ => self
                .history
                .best()
                .filter(|_| self.history.has_rejected)
                .map(|best| (best.point.clone(), best.rank)),
        };
        let belief =
            |(x, Rank { score, excess })| Belief { x, value: score, excess, is_noisy, is_modelled };
        self.mailbox.lock().belief = believed.map(belief);
    }

    /// Reports a move from `from` to `to`, by `length` times the model's step, under the noise `sigma`.
    pub fn summarise(
        &mut self,
        from: &Vector,
        to: &Iterate,
        gradient: &Vector,
        length: f64,
        sigma: f64,
    ) {
        // What was given up lies behind a step, so no verdict can rest on it.
        self.exchange.has_given_up &= *from == to.x;
        let iteration = Iteration {
            index: self.step,
            f: to.f - self.shift(),
            step: self.space.share(from, &(&to.x - from)),
            gradient: self.space.projected(&to.x, gradient).amax(),
            noise: sigma,
            length,
            check: None,
        };
        self.mailbox.lock().iterations.push(iteration);
        self.history.iterate = Some(to.clone());
    }

    /// Reports that a descent has come to rest, and that the check of a minimum is next.
    pub fn announce_check(&self) {
        self.mailbox.lock().has_settled = true;
    }

    /// Reports what the check of a minimum found at `iterate`.
    pub fn summarise_check(
        &mut self,
        iterate: &Iterate,
        gradient: &Vector,
        sigma: f64,
        finding: String,
    ) {
        self.summarise(&iterate.x, iterate, gradient, 0.0, sigma);

        self.checks += 1;
        if let Some(iteration) = self.mailbox.lock().iterations.last_mut() {
            iteration.check = Some(finding);
        }
    }

    /// The end of the search, at its best point. Nothing is shown of it if values were given up.
    pub fn solution(&self, reason: Reason) -> Solution {
        self.publish_belief();
        let reason = if self.exchange.has_given_up { Reason::Unanswered } else { reason };
        let Some(Entry { point, rank, outputs, .. }) = self.history.best() else {
            return Solution::new(reason, self.space.point(&self.space.start()), f64::NAN);
        };
        let (violation, excess) =
            outputs.as_deref().map_or((0.0, 0.0), |row| self.goal.worst_in(row));
        Solution { violation, excess, ..Solution::new(reason, point.clone(), rank.score) }
    }
}
