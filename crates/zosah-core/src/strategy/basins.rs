//! Which trails share a basin.
//!
//! A ridge on the straight line between two minima tells them apart, unless they lie in one curved
//! and level valley. So where two have the same value, a *scout* sets out from beside one of them:
//! in such a valley, it does not come back.

use super::{
    cube::{Cube, distance},
    race::Race,
    ridge::Ridge,
    trail::Trail,
    visit::Visit,
};
use crate::tuning;

impl Race {
    /// Merges a trail that has moved with any that it has met, or begins a test for a ridge.
    pub fn compare(&mut self, id: u64, cube: &Cube) {
        let Some(k) = self.place_of(id).filter(|&k| self.trails[k].best.has_value()) else {
            return;
        };
        if !self.trails[k].is_descending() {
            self.single_out(k, cube);
        } else if self.trails[k].home.is_none() {
            self.follow(k, cube);
        }
    }

    /// A search is tested against the nearest better one, whenever it has come twice as near.
    fn follow(&mut self, k: usize, cube: &Cube) {
        let Some((lower, apart)) = self.nearest(k, |j, _| j < k) else { return };
        let trail = &mut self.trails[k];
        if trail.steps >= tuning::RIDGE_STEPS
            && apart < tuning::RIDGE_REACH.min(trail.ridge_at / 2.0)
        {
            trail.ridge_at = apart;
            self.test(k, lower, cube);
        }
    }

    /// A minimum is tested against the nearest one, and the nearest of its own value.
    fn single_out(&mut self, k: usize, cube: &Cube) {
        let trail = &self.trails[k];
        let is_rival =
            |j: usize, other: &Trail| j != k && other.best.has_value() && !other.is_descending();
        let is_same = |other: &Trail| {
            cube.coincide(&trail.best.place, &other.best.place)
                || (trail.is_flat || other.is_flat) && trail.is_level_with(other)
        };
        if let Some((same, _)) = self.nearest(k, |j, other| is_rival(j, other) && is_same(other)) {
            return self.merge(k, same, cube);
        }
        let nearest = self.nearest(k, is_rival);
        let level = self.nearest(k, |j, other| is_rival(j, other) && trail.is_level_with(other));
        self.trails[k].is_distinct |= nearest.is_none();
        for (j, _) in nearest.into_iter().chain(level.filter(|_| level != nearest)) {
            self.test(j.max(k), j.min(k), cube);
        }
    }

    fn nearest(&self, k: usize, is_chosen: impl Fn(usize, &Trail) -> bool) -> Option<(usize, f64)> {
        let others = self.trails.iter().enumerate().filter(|&(j, other)| is_chosen(j, other));
        let apart =
            others.map(|(j, other)| (j, distance(&other.best.place, &self.trails[k].best.place)));
        apart.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn test(&mut self, high: usize, low: usize, cube: &Cube) {
        let [high, low] = [&self.trails[high], &self.trails[low]];
        let ids = [high.id, low.id];
        if self.ridges.iter().all(|ridge| ridge.trails != ids || ridge.is_on_the_way) {
            self.ridges.push(Ridge::new(cube, ids, [&high.best, &low.best], high.is_descending()));
        }
    }

    /// Acts on the tests that have all their answers, and gives the best point that they met.
    pub fn conclude_tests(&mut self, cube: &Cube) -> Option<Visit> {
        let done: Vec<_> =
            self.ridges.extract_if(.., |ridge| ridge.errand.open().is_empty()).collect();
        for ridge in &done {
            match ridge.trails.map(|id| self.place_of(id)) {
                [Some(high), Some(low)] => self.judge(ridge, high, low, cube),
                [Some(k), None] | [None, Some(k)] if !ridge.is_on_the_way => {
                    self.single_out(k, cube)
                }
                _ => {}
            }
        }
        for trail in self.trails.iter_mut().filter(|trail| !trail.is_descending()) {
            let doubts = |ridge: &Ridge| !ridge.is_on_the_way && ridge.trails.contains(&trail.id);
            trail.is_distinct |= !self.ridges.iter().any(doubts);
        }
        done.iter()
            .filter_map(|ridge| ridge.errand.best(cube))
            .min_by(|a, b| a.merit.rank(&b.merit))
    }

    /// `high` and `low` are where the trails at the ridge's ends rank now.
    fn judge(&mut self, ridge: &Ridge, high: usize, low: usize, cube: &Cube) {
        let (ends, height) = ([&self.trails[high], &self.trails[low]], ridge.height());
        let is_one = ridge.is_absent(ends[0].slack(ends[1]));
        if ridge.is_on_the_way {
            // A search that has overtaken the other goes on.
            if is_one && low < high {
                self.merge(high, low, cube);
            }
            return;
        }
        let is_valley =
            ends[0].is_level_with(ends[1]) && ends.iter().any(|end| end.has_strayed(height));
        if is_one || is_valley {
            self.trails[low].is_flat |= is_valley;
            self.merge(high, low, cube);
        } else if height.is_finite() {
            self.scout(high.min(low), high.max(low), height, cube);
        }
    }

    /// Sends a scout from one of the best minima towards another of its value, once for each value.
    fn scout(&mut self, home: usize, other: usize, ridge: f64, cube: &Cube) {
        let trail = &self.trails[home];
        let is_known = |other: &Trail| other.is_scouted && other.is_level_with(trail);
        if home < tuning::SCOUTED
            && trail.is_level_with(&self.trails[other])
            && !self.trails.iter().any(is_known)
        {
            let id = self.next_id();
            let place =
                self.trails[home].best.place.lerp(&self.trails[other].best.place, tuning::NUDGE);
            let scout = self.trails[home].scout(id, cube.point(&place), ridge, cube);
            self.trails.push(scout);
        }
    }

    /// The better trail stays, and takes the other's starts.
    fn merge(&mut self, one: usize, other: usize, cube: &Cube) {
        let (gone, low) = (self.trails.remove(one.max(other)), one.min(other));
        let trail = &mut self.trails[low];
        trail.count += gone.count;
        if gone.is_descending() || trail.is_descending() {
            return;
        }
        let is_news = !trail.is_distinct || trail.is_flat || gone.is_flat;
        trail.is_flat |= gone.is_flat && trail.is_level_with(&gone);
        trail.is_scouted |= gone.is_scouted;
        trail.is_distinct |= gone.is_distinct;
        if is_news {
            self.single_out(low, cube);
        }
    }

    fn place_of(&self, id: u64) -> Option<usize> {
        self.trails.iter().position(|trail| trail.id == id)
    }
}
