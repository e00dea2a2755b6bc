//! All the searches, the best first: which of them go on, and which wait.

use super::{
    launcher::Launcher,
    local_search::{LocalSearch, Stage},
    ridge::Ridge,
    visit::Visit,
};
use crate::Minimum;

/// Any search but the best is given up after so many windows, or once so many better ones wait.
const MOST_WINDOWS: u64 = 150;
const MOST_WAITING: usize = 100;

#[derive(Default)]
pub struct Race {
    pub searches: Vec<LocalSearch>,
    pub ridges: Vec<Ridge>,
    /// How many searches there have been.
    made: u64,
    /// The starts whose searches were dropped, because they were among the worst or never settled.
    dropped: u64,
}

/// # Going on and waiting
impl Race {
    pub fn next_id(&mut self) -> u64 {
        self.made += 1;
        self.made
    }

    pub fn leader(&self) -> Option<&LocalSearch> {
        self.searches.first().filter(|local| local.best.has_value())
    }

    pub fn is_led_by(&self, visit: &Visit) -> bool {
        self.searches.iter().all(|local| visit.beats(&local.best))
    }

    pub fn running(&self) -> usize {
        self.searches.iter().filter(|local| local.is_running).count()
    }

    /// Ranks the searches, and pauses those that are too slow to catch up with the leader.
    pub fn rank(&mut self, window: u64) {
        self.searches.sort_by(|a, b| a.best.compare(&b.best));
        let Some((leader, others)) = self.searches.split_first_mut() else { return };
        leader.is_running |= leader.is_descending();
        for local in others.iter_mut().filter(|local| local.is_running && !local.is_resumed) {
            local.is_running = !local.lags(leader.best.rank, window);
        }
    }

    /// Takes up paused searches again, the best first, until `most` of them run. Each is brought down
    /// to its minimum, and the first few are `checked`.
    pub fn resume(&mut self, most: usize, checked: usize) {
        let running =
            self.searches.iter().filter(|local| local.is_running && local.is_resumed).count();
        let is_due = |(rank, local): &(usize, &mut LocalSearch)| match local.stage {
            _ if local.is_running => false,
            Stage::Descending => true,
            Stage::Settled => *rank < checked && local.is_distinct,
            Stage::Ended(_) => false,
        };
        for (_, local) in
            self.searches.iter_mut().enumerate().filter(is_due).take(most.saturating_sub(running))
        {
            (local.is_running, local.is_resumed) = (true, true);
        }
    }

    /// Bounds the memory, and gives up the searches that have no value or take too long.
    pub fn trim(&mut self, launcher: &Launcher) {
        let patience = MOST_WINDOWS * launcher.window();
        let (mut rank, mut idle) = (0, 0);
        self.searches.retain_mut(|local| {
            rank += 1;
            idle += usize::from(!local.is_running);
            if !local.is_running && idle > launcher.most_searches() {
                local.job = None;
            }
            let is_endless = local.is_running && !local.is_users && local.evaluations > patience;
            let is_lost = !local.is_running && (idle > MOST_WAITING || !local.best.has_value());
            let stays = rank == 1 || !is_endless && !is_lost;
            self.dropped += if stays { 0 } else { local.count };
            stays
        });
    }
}

/// # Results
impl Race {
    /// The minima that starts have reached. The best is among them, even if only a probe found it.
    pub fn minima(&self) -> Vec<Minimum> {
        let is_listed = |local: &&LocalSearch| {
            let is_reached = local.count > 0 || local.id == self.searches[0].id;
            is_reached && local.is_distinct && local.best.has_value()
        };
        self.searches.iter().filter(is_listed).map(LocalSearch::minimum).collect()
    }

    /// The starts that have led where no other has, for all that is known.
    pub fn lone_starts(&self) -> u64 {
        let is_lone = |local: &&LocalSearch| local.count == 1 && local.is_distinct;
        self.dropped + self.searches.iter().filter(is_lone).count() as u64
    }

    /// The starts that have not come to rest.
    pub fn under_way(&self) -> u64 {
        let is_under_way = |local: &&LocalSearch| !local.is_distinct;
        self.searches.iter().filter(is_under_way).map(|local| local.count).sum()
    }
}
