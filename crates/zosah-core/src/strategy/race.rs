//! All the searches, the best first: which of them go on, and which wait.

use super::{
    launcher::Launcher,
    ridge::Ridge,
    trail::{Stage, Trail},
    visit::Visit,
};
use crate::{Minimum, tuning};

#[derive(Default)]
pub struct Race {
    pub trails: Vec<Trail>,
    pub ridges: Vec<Ridge>,
    /// How many trails there have been.
    made: u64,
    /// The starts whose trails were dropped, because they were among the worst or never settled.
    dropped: u64,
}

/// # Going on and waiting
impl Race {
    pub fn next_id(&mut self) -> u64 {
        self.made += 1;
        self.made
    }

    pub fn leader(&self) -> Option<&Trail> {
        self.trails.first().filter(|trail| trail.best.has_value())
    }

    pub fn is_led_by(&self, visit: &Visit) -> bool {
        self.trails.iter().all(|trail| visit.beats(&trail.best))
    }

    pub fn running(&self) -> usize {
        self.trails.iter().filter(|trail| trail.is_running).count()
    }

    /// How many trails are on their way down, and were made to wait at some time.
    pub fn backlog(&self) -> usize {
        let has_waited = |trail: &&Trail| trail.is_resumed || !trail.is_running;
        self.trails.iter().filter(|trail| trail.is_descending()).filter(has_waited).count()
    }

    /// Ranks the trails, and pauses those that are too slow to catch up with the leader.
    pub fn rank(&mut self, window: u64) {
        self.trails.sort_by(|a, b| a.best.merit.rank(&b.best.merit));
        let Some((leader, others)) = self.trails.split_first_mut() else { return };
        leader.is_running |= leader.is_descending();
        for trail in others.iter_mut().filter(|trail| trail.is_running && !trail.is_resumed) {
            trail.is_running = !trail.lags(&leader.best.merit, window);
        }
    }

    /// Takes up paused trails again, the best first, until `most` of them run. Each is brought down
    /// to its minimum, and the first few are `checked`.
    pub fn resume(&mut self, most: usize, checked: usize) {
        let running =
            self.trails.iter().filter(|trail| trail.is_running && trail.is_resumed).count();
        let is_due = |(rank, trail): &(usize, &mut Trail)| match trail.stage {
            _ if trail.is_running => false,
            Stage::Descending => true,
            Stage::Settled => *rank < checked && trail.is_distinct,
            Stage::Ended(_) => false,
        };
        for (_, trail) in
            self.trails.iter_mut().enumerate().filter(is_due).take(most.saturating_sub(running))
        {
            (trail.is_running, trail.is_resumed) = (true, true);
        }
    }

    /// Bounds the memory, and gives up the trails that have no value or take too long.
    pub fn trim(&mut self, launcher: &Launcher) {
        let patience = tuning::TRAIL_WINDOWS * launcher.window();
        let (mut rank, mut idle) = (0, 0);
        self.trails.retain_mut(|trail| {
            rank += 1;
            idle += usize::from(!trail.is_running);
            if !trail.is_running && idle > launcher.most_searches() {
                trail.search = None;
            }
            let is_endless = trail.is_running && trail.evaluations > patience;
            let is_lost =
                !trail.is_running && (idle > tuning::KEPT_TRAILS || !trail.best.has_value());
            let stays = rank == 1 || !is_endless && !is_lost;
            self.dropped += if stays { 0 } else { trail.count };
            stays
        });
    }
}

/// # Results
impl Race {
    /// The minima that starts have reached. The best is among them, even if only a probe found it.
    pub fn minima(&self) -> Vec<Minimum> {
        let is_listed = |trail: &&Trail| {
            let is_reached = trail.count > 0 || trail.id == self.trails[0].id;
            is_reached && trail.is_distinct && trail.best.has_value()
        };
        self.trails.iter().filter(is_listed).map(Trail::minimum).collect()
    }

    /// The starts that have led where no other has, for all that is known.
    pub fn lone_starts(&self) -> u64 {
        let is_lone = |trail: &&Trail| trail.count == 1 && trail.is_distinct;
        self.dropped + self.trails.iter().filter(is_lone).count() as u64
    }

    /// The starts that have not come to rest.
    pub fn under_way(&self) -> u64 {
        let is_under_way = |trail: &&Trail| !trail.is_distinct;
        self.trails.iter().filter(is_under_way).map(|trail| trail.count).sum()
    }
}
