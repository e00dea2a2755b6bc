//! One search of many, and how far it has come.

use std::collections::VecDeque;

use super::visit::Visit;
use crate::{
    Belief, Iteration, Minimum, Point, Reason, Solution, Uncertainty, Vector,
    driver::scheduler::{Event, Job},
    problem::Rank,
    search::Oracle,
    space::{Cube, distance},
};

/// A search waits once its latest points have closed less than this share of its gap to the best one.
const LAG: f64 = 0.1;
/// A restart has found a level valley if it keeps this share of its distance from home, and the
/// ridge beside it has this share of the height of the first at most.
const STRAYED: f64 = 0.25;
const LOW_RIDGE: f64 = 0.02;
/// Two minima are level if their values differ by less than this share.
const LEVEL: f64 = 1e-5;
/// A search shows where it is heading over so many steps, batches or gradients.
pub const TREND: usize = 2;

pub enum Stage {
    Descending,
    /// Its method sees nothing more to gain, and would check the point next.
    Settled,
    Ended(Solution),
}

/// The minimum beside which a restart set out.
pub struct Home {
    place: Vector,
    /// How far from it the restart began.
    nudge: f64,
    /// The height of the ridge between it and the next minimum of its value.
    ridge: f64,
}

pub struct LocalSearch {
    pub id: u64,
    /// Its best point, or its start while nothing has a value.
    pub best: Visit,
    /// How many starts have led here.
    pub count: u64,
    pub stage: Stage,
    pub is_running: bool,
    /// Whether it was taken up again after a pause, to be brought to its next stage.
    pub is_resumed: bool,
    /// Whether a ridge has shown it to be a minimum of its own.
    pub is_distinct: bool,
    /// Whether it lies on a plateau or in a level valley, so that other points of its value are no
    /// other minima; and whether a restart was sent to find that out.
    pub is_flat: bool,
    pub has_restart: bool,
    /// Whether it is never made to wait, and whether it is the very search that one start would make.
    pub runs_to_the_end: bool,
    pub is_users: bool,
    /// Where it set out, if it is a restart.
    pub home: Option<Home>,
    /// The distance over which a ridge was last sought on its way.
    pub ridge_at: f64,
    /// The method, unless it has ended or was dropped to save memory, and its batch.
    pub job: Option<Job>,
    pub belief: Option<Belief>,
    /// The iterations that its latest batch completed, and how many steps it has made.
    pub iterations: Vec<Iteration>,
    pub steps: u64,
    pub evaluations: u64,
    /// The value at its start, and the noise of the values at its best point.
    first: f64,
    noise: f64,
    /// The evaluations so far and the merit, after each of the latest batches.
    progress: VecDeque<(u64, Rank)>,
}

impl LocalSearch {
    pub fn new(id: u64, start: Visit, count: u64) -> Self {
        Self {
            id,
            first: start.rank.score,
            best: start,
            count,
            stage: Stage::Descending,
            is_running: true,
            is_resumed: false,
            is_distinct: false,
            is_flat: false,
            has_restart: false,
            home: None,
            ridge_at: f64::INFINITY,
            job: None,
            runs_to_the_end: false,
            is_users: false,
            belief: None,
            iterations: Vec::new(),
            steps: 0,
            evaluations: 0,
            noise: 0.0,
            progress: VecDeque::new(),
        }
    }

    /// One that stands for no start, and runs to its end.
    pub fn aside(id: u64, start: Visit) -> Self {
        Self { is_resumed: true, runs_to_the_end: true, ..Self::new(id, start, 0) }
    }

    /// A search from `start`, beside this one's minimum.
    pub fn restart(&mut self, id: u64, start: Point, ridge: f64, cube: &Cube) -> Self {
        self.has_restart = true;
        let place = cube.place(&start);
        let nudge = distance(&place, &self.best.place);
        let home = Some(Home { place: self.best.place.clone(), nudge, ridge });
        Self { home, first: self.first, ..Self::aside(id, Visit::unknown(cube, start)) }
    }

    /// Hands the answers to its job, and takes the next batch or the solution. It remembers its
    /// progress over the last `window` evaluations.
    pub fn advance(&mut self, oracle: &mut Oracle, cube: &Cube, window: u64) {
        let Some(mut job) = self.job.take() else { return };
        if let Some(lower) =
            Visit::best_of(&job.pending, oracle, cube).filter(|visit| visit.beats(&self.best))
        {
            self.first = if self.first.is_finite() { self.first } else { lower.rank.score };
            self.best = lower;
        }
        let (evaluations, event) = (job.pending.queries.len(), job.advance(oracle));
        (self.belief, self.iterations) = (job.search.belief(), job.search.iterations());
        if let Some(Belief { x, value, excess, is_noisy: false, .. }) = self.belief.clone() {
            self.move_to(cube, x, Rank::new(value, excess));
        }
        (self.steps, self.noise) = (job.steps, job.sigma);
        self.note_progress(evaluations, window);
        match event {
            Event::Settled if self.is_descending() && !self.runs_to_the_end => {
                (self.stage, self.is_running) = (Stage::Settled, false);
            }
            Event::Stepped | Event::Settled => {}
            Event::Ended(solution) => {
                self.move_to(cube, solution.x.clone(), Rank::new(solution.value, solution.excess));
                self.best.violation = solution.violation;
                self.is_flat |= shows_flat_ground(&solution, cube.dimension());
                (self.stage, self.is_running) = (Stage::Ended(solution), false);
            }
        }
        self.job = Some(job);
    }

    fn move_to(&mut self, cube: &Cube, point: Point, rank: Rank) {
        (self.best.place, self.best.point, self.best.rank) = (cube.place(&point), point, rank);
    }

    fn note_progress(&mut self, evaluations: usize, window: u64) {
        self.evaluations += evaluations as u64;
        self.progress.extend((evaluations > 0).then_some((self.evaluations, self.best.rank)));
        while self.progress.len() > TREND + 1 && self.progress[1].0 + window <= self.evaluations {
            self.progress.pop_front();
        }
    }

    pub fn is_descending(&self) -> bool {
        matches!(self.stage, Stage::Descending)
    }

    /// Whether its latest `window` of evaluations has gained too little to catch up with `leader`.
    pub fn lags(&self, leader: Rank, window: u64) -> bool {
        let Some((then, before)) = self.progress.front() else { return false };
        then + window <= self.evaluations
            && self.progress.len() > TREND
            && before.above(self.best.rank) < LAG * self.best.rank.above(leader)
    }

    /// The difference from `other`'s value that means nothing.
    pub fn slack(&self, other: &Self) -> f64 {
        let rounding = 4.0 * f64::EPSILON * self.best.rank.score.abs();
        4.0 * self.noise.max(other.noise).max(rounding)
    }

    /// Whether the two have one value, as far as a search without its check can tell.
    pub fn is_level_with(&self, other: &Self) -> bool {
        let (own, theirs) = (self.best.rank, other.best.rank);
        let drop = (self.first - own.score).abs().min((other.first - theirs.score).abs());
        let slack = self.slack(other) + LEVEL * (own.score.abs() + LEVEL * drop);
        own.above(theirs).abs() <= slack
    }

    /// Whether it is a restart that has not come home, though only so low a `ridge` is in its way.
    pub fn has_strayed(&self, ridge: f64) -> bool {
        self.home.as_ref().is_some_and(|home| {
            distance(&home.place, &self.best.place) > STRAYED * home.nudge
                && ridge <= LOW_RIDGE * home.ridge
        })
    }

    pub fn minimum(&self) -> Minimum {
        let is_checked =
            matches!(&self.stage, Stage::Ended(solution) if solution.reason.is_success());
        let (f, violation) = (self.best.rank.score, self.best.violation);
        Minimum { x: self.best.point.to_vec(), f, violation, count: self.count, is_checked }
    }
}

fn shows_flat_ground(solution: &Solution, dimension: usize) -> bool {
    let is_singular = |fit: &Uncertainty| fit.rank + fit.on_bound.len() < dimension;
    matches!(
        solution.reason,
        Reason::Plateau { .. } | Reason::FlatValley { .. } | Reason::Constant { .. }
    ) || solution.uncertainty.as_deref().is_some_and(is_singular)
}
