//! Which searches share a basin.
//!
//! A ridge on the straight line between two minima tells them apart, unless they lie in one curved
//! and level valley. So where two have the same value, a *restart* sets out from beside one of them:
//! in such a valley, it does not come back.

use super::{
    local_search::{LocalSearch, TREND},
    race::Race,
    ridge::Ridge,
    visit::Visit,
};
use crate::{
    driver::scheduler::ranks,
    problem::Rank,
    search::Oracle,
    space::{Cube, distance},
};

/// A search is tested for a ridge once it is this near to a better one, as a share of the diagonal.
const RIDGE_REACH: f64 = 0.15;
/// So many of the best minima may have a restart, which sets out this share of the way to the next.
const RESTARTED: usize = 3;
const NUDGE: f64 = 0.1;

impl Race {
    /// Merges a search that has moved with any that it has met, or begins a test for a ridge.
    pub fn compare(&mut self, id: u64, cube: &Cube) {
        let Some(k) = self.place_of(id).filter(|&k| self.searches[k].best.has_value()) else {
            return;
        };
        if !self.searches[k].is_descending() {
            self.single_out(k, cube);
        } else if !self.searches[k].runs_to_the_end {
            self.follow(k, cube);
        }
    }

    /// A search is tested against the nearest better one, whenever it has come twice as near.
    fn follow(&mut self, k: usize, cube: &Cube) {
        let Some((lower, apart)) = self.nearest(k, |j, _| j < k) else { return };
        let local = &mut self.searches[k];
        if local.steps >= (TREND as u64) && apart < RIDGE_REACH.min(local.ridge_at / 2.0) {
            local.ridge_at = apart;
            self.test(k, lower, cube);
        }
    }

    /// A minimum is tested against the nearest one, and the nearest of its own value.
    fn single_out(&mut self, k: usize, cube: &Cube) {
        let local = &self.searches[k];
        let is_rival = |j: usize, other: &LocalSearch| {
            j != k && other.best.has_value() && !other.is_descending()
        };
        let is_same = |other: &LocalSearch| {
            cube.coincide(&local.best.place, &other.best.place)
                || (local.is_flat || other.is_flat) && local.is_level_with(other)
        };
        if let Some((same, _)) = self.nearest(k, |j, other| is_rival(j, other) && is_same(other)) {
            return self.merge(k, same, cube);
        }
        let nearest = self.nearest(k, is_rival);
        let level = self.nearest(k, |j, other| is_rival(j, other) && local.is_level_with(other));
        self.searches[k].is_distinct |= nearest.is_none();
        for (j, _) in nearest.into_iter().chain(level.filter(|_| level != nearest)) {
            self.test(j.max(k), j.min(k), cube);
        }
    }

    fn nearest(
        &self,
        k: usize,
        is_chosen: impl Fn(usize, &LocalSearch) -> bool,
    ) -> Option<(usize, f64)> {
        let others = self.searches.iter().enumerate().filter(|&(j, other)| is_chosen(j, other));
        let apart =
            others.map(|(j, other)| (j, distance(&other.best.place, &self.searches[k].best.place)));
        apart.min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn test(&mut self, high: usize, low: usize, cube: &Cube) {
        let [high, low] = [&self.searches[high], &self.searches[low]];
        let ids = [high.id, low.id];
        if self.ridges.iter().all(|ridge| ridge.searches != ids || ridge.is_on_the_way) {
            self.ridges.push(Ridge::new(cube, ids, [&high.best, &low.best], high.is_descending()));
        }
    }

    /// Acts on the tests that have all their answers, and gives the best point that they met.
    pub fn conclude_tests(&mut self, oracle: &Oracle, cube: &Cube) -> Option<Visit> {
        let mut done: Vec<_> =
            self.ridges.extract_if(.., |ridge| ridge.pending.open().is_empty()).collect();
        for ridge in &mut done {
            ridge.probes = ranks(&ridge.pending, oracle);
            ridge.probes.retain(|rank| *rank != Rank::NONE);
            match ridge.searches.map(|id| self.place_of(id)) {
                [Some(high), Some(low)] => self.judge(ridge, high, low, cube),
                [Some(k), None] | [None, Some(k)] if !ridge.is_on_the_way => {
                    self.single_out(k, cube)
                }
                _ => {}
            }
        }
        for local in self.searches.iter_mut().filter(|local| !local.is_descending()) {
            let doubts = |ridge: &Ridge| !ridge.is_on_the_way && ridge.searches.contains(&local.id);
            local.is_distinct |= !self.ridges.iter().any(doubts);
        }
        done.iter()
            .filter_map(|ridge| Visit::best_of(&ridge.pending, oracle, cube))
            .min_by(Visit::compare)
    }

    /// `high` and `low` are where the searches at the ridge's ends rank now.
    fn judge(&mut self, ridge: &Ridge, high: usize, low: usize, cube: &Cube) {
        let (ends, height) = ([&self.searches[high], &self.searches[low]], ridge.height());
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
            self.searches[low].is_flat |= is_valley;
            self.merge(high, low, cube);
        } else if height.is_finite() {
            self.restart(high.min(low), high.max(low), height, cube);
        }
    }

    /// Sends a restart from one of the best minima towards another of its value, once for each value.
    fn restart(&mut self, home: usize, other: usize, ridge: f64, cube: &Cube) {
        let local = &self.searches[home];
        let is_known = |other: &LocalSearch| other.has_restart && other.is_level_with(local);
        if home < RESTARTED
            && local.is_level_with(&self.searches[other])
            && !self.searches.iter().any(is_known)
        {
            let id = self.next_id();
            let place =
                self.searches[home].best.place.lerp(&self.searches[other].best.place, NUDGE);
            let restart = self.searches[home].restart(id, cube.point(&place), ridge, cube);
            self.searches.push(restart);
        }
    }

    /// The better search stays, and takes the other's starts.
    fn merge(&mut self, one: usize, other: usize, cube: &Cube) {
        let (gone, low) = (self.searches.remove(one.max(other)), one.min(other));
        let local = &mut self.searches[low];
        local.count += gone.count;
        if gone.is_descending() || local.is_descending() {
            return;
        }
        let is_news = !local.is_distinct || local.is_flat || gone.is_flat;
        local.is_flat |= gone.is_flat && local.is_level_with(&gone);
        local.has_restart |= gone.has_restart;
        local.is_distinct |= gone.is_distinct;
        if is_news {
            self.single_out(low, cube);
        }
    }

    fn place_of(&self, id: u64) -> Option<usize> {
        self.searches.iter().position(|local| local.id == id)
    }
}
