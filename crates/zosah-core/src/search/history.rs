//! What the values so far have shown: the best points, and how the search came down to them.

use std::sync::Arc;

use super::sample::Sample;
use crate::{
    Point, Vector,
    problem::Rank,
    space::{FAILED, Iterate},
};

/// More than one best point is kept, for some may prove to be outliers.
const RUNNERS_UP: usize = 16;

#[derive(Clone)]
pub struct Entry {
    pub point: Point,
    pub rank: Rank,
    pub outputs: Option<Arc<[f64]>>,
    /// The coordinates that were asked for, if known. Those of `point` differ by round-off.
    pub place: Option<Vector>,
}

#[derive(Default)]
pub struct History {
    /// The value at the start, and whether any has differed from it.
    pub first: Option<f64>,
    pub has_varied: bool,
    /// The way from the start to the best point, as a share of the sizes.
    pub travel: f64,
    /// Where the descent stands.
    pub iterate: Option<Iterate>,
    /// Under scatter, the point that a surrogate holds to be the best.
    pub chosen: Option<Sample>,
    pub has_rejected: bool,
    /// The latest place whose value the points beside it have borne out.
    pub confirmed: Option<Vector>,
    /// The best first. Of two that tie, the earlier comes first.
    best: Vec<Entry>,
    /// The lowest value after each batch that lowered it, with the evaluations so far.
    progress: Vec<(usize, f64)>,
}

impl History {
    /// The way so far, for values that are higher by `shift`. It has no best point.
    pub fn shifted(&self, shift: f64) -> Self {
        Self {
            first: self.first.map(|f| f + shift),
            progress: self.progress.iter().map(|&(count, f)| (count, f + shift)).collect(),
            iterate: None,
            chosen: None,
            has_rejected: false,
            confirmed: None,
            best: Vec::new(),
            ..*self
        }
    }

    pub fn best(&self) -> Option<&Entry> {
        self.best.first()
    }

    /// The rows of the best points, in their order.
    pub fn best_rows(&self) -> impl Iterator<Item = &[f64]> {
        self.best.iter().filter_map(|entry| entry.outputs.as_deref())
    }

    pub fn rank(&self) -> Rank {
        self.best().map_or(Rank::NONE, |best| best.rank)
    }

    /// `entry` is called only if the point is worth keeping.
    pub fn offer(&mut self, rank: Rank, entry: impl FnOnce() -> Entry) {
        self.has_varied |= rank.score != *self.first.get_or_insert(rank.score);
        let place = self.best.partition_point(|other| other.rank <= rank);
        if place < RUNNERS_UP {
            let entry = entry();
            let key = entry.point.key();
            if self.best.iter().all(|other| other.point.key() != key) {
                self.best.truncate(RUNNERS_UP - 1);
                self.best.insert(place, entry);
            }
        }
    }

    /// Takes note of the coordinates that led to `point`.
    pub fn locate(&mut self, point: &Point, place: &Vector) {
        if let Some(entry) = self.best.iter_mut().find(|entry| entry.point == *point) {
            entry.place.get_or_insert_with(|| place.clone());
        }
    }

    /// Ends a batch, after so many `evaluations` in all.
    pub fn mark(&mut self, evaluations: usize) {
        if self.rank().is_feasible() && self.rank().score < self.lowest_after(usize::MAX) {
            self.progress.push((evaluations, self.rank().score));
        }
    }

    /// The lowest value among the first so many `evaluations`.
    pub fn lowest_after(&self, evaluations: usize) -> f64 {
        let known = self.progress.partition_point(|&(count, _)| count <= evaluations);
        self.progress[..known].last().map_or(FAILED, |&(_, f)| f)
    }

    /// Drops the outliers among the best points, and gives them.
    pub fn reject(&mut self, is_outlier: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let outliers: Vec<Entry> = self.best.extract_if(.., |entry| is_outlier(entry)).collect();
        self.progress.retain(|&(_, f)| outliers.iter().all(|outlier| f > outlier.rank.score));
        self.has_rejected = true;
        outliers
    }

    /// Ranks the points anew, by another `excess` of their outputs.
    pub fn rerank(&mut self, excess: impl Fn(&[f64]) -> f64) {
        for entry in &mut self.best {
            entry.rank.excess = entry.outputs.as_deref().map_or(0.0, &excess);
        }
        self.best.sort_by(|a, b| a.rank.compare(b.rank));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(ranks: &[(f64, f64)]) -> History {
        let mut history = History::default();
        for (k, &(score, excess)) in ranks.iter().enumerate() {
            let (rank, point) = (Rank::new(score, excess), Point::new(vec![k as f64]));
            history.offer(rank, || Entry {
                point,
                rank,
                outputs: Some([excess].into()),
                place: None,
            });
            history.mark(k + 1);
        }
        history
    }

    #[test]
    fn the_next_point_takes_the_place_of_an_outlier() {
        let mut history = history(&[(5.0, 0.0), (0.0, 0.0), (4.0, 0.0), (4.0, 0.0)]);
        assert_eq!(history.reject(|entry| entry.rank.score == 0.0).len(), 1);
        assert_eq!(history.best().unwrap().point.to_vec(), [2.0]);
        assert_eq!(history.lowest_after(3), 5.0);
    }

    #[test]
    fn a_wider_tolerance_lets_a_lower_point_win() {
        let mut history = history(&[(5.0, 0.0), (1.0, 1e-9), (0.0, 1.0)]);
        assert_eq!(history.rank().score, 5.0);
        history.rerank(|outputs| if outputs[0] > 1e-6 { outputs[0] } else { 0.0 });
        assert_eq!(history.rank().score, 1.0);
    }
}
