//! Chooses starts among the points of a sample.
//!
//! A good start has a low value, and lies far from every lower point that is known: near one, a
//! search would most likely end in the same basin. This is the idea of multi-level single linkage.

use super::visit::Visit;
use crate::{model::ARCHIVED_NUMBERS, space::distance};

/// The most points that a screen keeps.
const SCREEN_POINTS: usize = 512;

struct Screened {
    visit: Visit,
    /// The distance to the nearest point that is as low. It is 0 once a search has set out from here.
    clearance: f64,
}

/// The best points of a sample, the best first.
#[derive(Default)]
pub struct Screen(Vec<Screened>);

impl Screen {
    /// Adds a point of the sample. Searches have `reached` the other points.
    pub fn add<'a>(&mut self, visit: Visit, reached: impl Iterator<Item = &'a Visit>) {
        let most = ((ARCHIVED_NUMBERS / 4) / visit.place.len()).clamp(8, SCREEN_POINTS);
        if self.0.len() >= most {
            // A worse point is taken only in the place of a used one, so that there is always a start.
            let is_better = self.0.last().is_some_and(|worst| visit.beats(&worst.visit));
            match self.0.iter().rposition(|other| is_better || other.clearance == 0.0) {
                Some(place) => drop(self.0.remove(place)),
                None => return,
            }
        }
        let rank = self.0.partition_point(|other| other.visit.beats(&visit));
        let apart = |other: &Visit| distance(&other.place, &visit.place);
        let sampled = self.0[..rank].iter().map(|other| apart(&other.visit));
        let reached = reached.filter(|other| !visit.beats(other)).map(apart);
        let clearance = sampled.chain(reached).fold(1.0, f64::min);
        self.shade(&visit);
        self.0.insert(rank, Screened { visit, clearance });
    }

    /// Takes note of a point, which makes the worse ones near it less promising.
    pub fn shade(&mut self, visit: &Visit) {
        for worse in self.0.iter_mut().rev().take_while(|other| !other.visit.beats(visit)) {
            worse.clearance = worse.clearance.min(distance(&worse.visit.place, &visit.place));
        }
    }

    /// The unused point with the greatest clearance² / rank.
    pub fn most_promising(&self) -> Option<&Visit> {
        let promise =
            |(k, candidate): (usize, &Screened)| (candidate.clearance.powi(2) / (k + 1) as f64, k);
        let promises = self.0.iter().enumerate().map(promise).filter(|&(promise, _)| promise > 0.0);
        promises.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, k)| &self.0[k].visit)
    }
}
