//! One search of many, and how far it has come.

use std::collections::VecDeque;

use super::visit::{Merit, Visit};
use crate::{
    Belief, Iteration, Minimum, Point, Reason, Request, Search, Solution, Uncertainty, Vector,
    Verdict,
    space::cube::{Cube, distance},
    strategy::pending::Pending,
    tuning,
};

/// Progress is judged over at least this many batches.
const LAG_BATCHES: usize = 2;

pub enum Stage {
    Descending,
    /// Its method sees nothing more to gain, and would check the point next.
    Settled,
    Ended(Solution),
}

/// The minimum beside which a scout set out.
pub struct Home {
    place: Vector,
    /// How far from it the scout began.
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
    /// other minima; and whether a scout was sent to find that out.
    pub is_flat: bool,
    pub is_scouted: bool,
    /// Where it set out, if it is a scout.
    pub home: Option<Home>,
    /// The distance over which a ridge was last sought on its way.
    pub ridge_at: f64,
    /// The method, unless it has ended or was dropped to save memory, and its batch.
    pub search: Option<Search>,
    pub pending: Pending,
    pub belief: Option<Belief>,
    /// The iterations that its latest batch completed, and how many steps it has made.
    pub iterations: Vec<Iteration>,
    pub steps: u64,
    pub evaluations: u64,
    /// The value at its start, and the noise of the values at its best point.
    first: f64,
    noise: f64,
    /// The evaluations so far and the merit, after each of the latest batches.
    progress: VecDeque<(u64, Merit)>,
}

impl LocalSearch {
    pub fn new(id: u64, start: Visit, count: u64) -> Self {
        Self {
            id,
            first: start.merit.value,
            best: start,
            count,
            stage: Stage::Descending,
            is_running: true,
            is_resumed: false,
            is_distinct: false,
            is_flat: false,
            is_scouted: false,
            home: None,
            ridge_at: f64::INFINITY,
            search: None,
            pending: Pending::default(),
            belief: None,
            iterations: Vec::new(),
            steps: 0,
            evaluations: 0,
            noise: 0.0,
            progress: VecDeque::new(),
        }
    }

    /// A local from `start`, beside this one's minimum. It stands for no start, and runs to its end.
    pub fn scout(&mut self, id: u64, start: Point, ridge: f64, cube: &Cube) -> Self {
        self.is_scouted = true;
        let place = cube.place(&start);
        let nudge = distance(&place, &self.best.place);
        let home = Some(Home { place: self.best.place.clone(), nudge, ridge });
        let start = Visit { point: start, place, merit: Merit::NONE };
        Self { home, first: self.first, is_resumed: true, ..Self::new(id, start, 0) }
    }

    /// Hands the answers of its pending to the method, and takes the next batch or the solution.
    /// It remembers its progress over the last `window` evaluations.
    pub fn advance(&mut self, cube: &Cube, window: u64) {
        let Some(mut search) = self.search.take() else { return };
        let pending = std::mem::take(&mut self.pending);
        let request = tell(&mut search, &pending);
        if let Some(lower) = pending.best(cube).filter(|visit| visit.beats(&self.best)) {
            self.first = if self.first.is_finite() { self.first } else { lower.merit.value };
            self.best = lower;
        }
        (self.belief, self.iterations) = (search.belief(), search.iterations());
        if let Some(Belief { x, value, is_noisy: false }) = self.belief.clone() {
            self.best = Visit {
                place: cube.place(&x),
                point: x,
                merit: Merit { value, ..self.best.merit },
            };
        }
        self.noise = self.iterations.last().map_or(self.noise, |last| last.noise);
        self.note_progress(pending.queries.len(), window);
        match request {
            Request::Batch(batch) => {
                (self.pending, self.steps) = (Pending::new(batch.queries), batch.step);
                if search.has_settled() && self.is_descending() && self.home.is_none() {
                    (self.stage, self.is_running) = (Stage::Settled, false);
                }
            }
            Request::End(solution) => self.end(solution, cube),
        }
        self.search = Some(search);
    }

    fn note_progress(&mut self, evaluations: usize, window: u64) {
        self.evaluations += evaluations as u64;
        self.progress.extend((evaluations > 0).then_some((self.evaluations, self.best.merit)));
        while self.progress.len() > LAG_BATCHES + 1
            && self.progress[1].0 + window <= self.evaluations
        {
            self.progress.pop_front();
        }
    }

    fn end(&mut self, solution: Solution, cube: &Cube) {
        let Solution { ref x, value, violation, .. } = solution;
        let merit = match value.is_finite() {
            true => Merit { value, violation, ..self.best.merit },
            false => Merit::NONE,
        };
        self.best = Visit { point: x.clone(), place: cube.place(x), merit };
        self.is_flat |= shows_flat_ground(&solution, cube.dimension());
        (self.stage, self.is_running) = (Stage::Ended(solution), false);
    }

    pub fn is_descending(&self) -> bool {
        matches!(self.stage, Stage::Descending)
    }

    /// Whether its latest `window` of evaluations has gained too little to catch up with `leader`.
    pub fn lags(&self, leader: &Merit, window: u64) -> bool {
        let Some((then, before)) = self.progress.front() else { return false };
        then + window <= self.evaluations
            && self.progress.len() > LAG_BATCHES
            && before.excess(&self.best.merit) < tuning::LAG * self.best.merit.excess(leader)
    }

    /// The difference from `other`'s value that means nothing.
    pub fn slack(&self, other: &Self) -> f64 {
        let rounding = 4.0 * f64::EPSILON * self.best.merit.value.abs();
        4.0 * self.noise.max(other.noise).max(rounding)
    }

    /// Whether the two have one value, as far as a search without its check can tell.
    pub fn is_level_with(&self, other: &Self) -> bool {
        let (own, theirs) = (self.best.merit, other.best.merit);
        let drop = (self.first - own.value).abs().min((other.first - theirs.value).abs());
        let slack = self.slack(other) + tuning::LEVEL * (own.value.abs() + tuning::LEVEL * drop);
        own.excess(&theirs).abs() <= slack
    }

    /// Whether it is a scout that has not come home, though only so low a `ridge` is in its way.
    pub fn has_strayed(&self, ridge: f64) -> bool {
        self.home.as_ref().is_some_and(|home| {
            distance(&home.place, &self.best.place) > tuning::STRAYED * home.nudge
                && ridge <= tuning::LOW_RIDGE * home.ridge
        })
    }

    pub fn minimum(&self) -> Minimum {
        let is_checked = matches!(&self.stage, Stage::Ended(solution)
            if matches!(solution.reason.verdict(), Verdict::Converged | Verdict::Good));
        let Merit { value: f, violation, .. } = self.best.merit;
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

fn tell(search: &mut Search, pending: &Pending) -> Request {
    let answers = pending.answers.iter();
    search.note_late((0..answers.len()).filter(|&k| pending.answers[k].is_late).collect(), 0);
    if search.needs_rows() {
        return search.advance_rows(&answers.map(|answer| answer.row.clone()).collect::<Vec<_>>());
    }
    let values = answers.map(|answer| answer.merit.map_or(f64::NAN, |merit| merit.value));
    search.advance(&values.collect::<Vec<_>>())
}
