//! A list of points, in place of a method.

use std::collections::{HashMap, HashSet};

use zosah_cache::{Evaluation, Purpose};
use zosah_core::{Goal, Point, PointKey};

use crate::Sample;

pub(crate) struct Sweep {
    pub purpose: Purpose,
    points: Vec<Point>,
    /// The latest evaluation of each of the points, whatever the size of the memo table.
    /// A draw that breaks a limit on parameters alone is not among them.
    evaluations: HashMap<PointKey, Option<Evaluation>>,
}

impl Sweep {
    pub fn new(purpose: Purpose, points: Vec<Point>, goal: &Goal) -> Self {
        let allowed = points.iter().filter(|point| goal.allows(point.base()));
        Self { evaluations: allowed.map(|point| (point.key(), None)).collect(), points, purpose }
    }

    /// What the journal calls the run's method.
    pub fn method(&self) -> &'static str {
        match self.purpose {
            Purpose::Sample => "sample",
            Purpose::Draw => "draws",
            _ => "sweep",
        }
    }

    pub fn allowed(&self) -> usize {
        self.points.iter().filter(|point| self.evaluations.contains_key(&point.key())).count()
    }

    pub fn distinct(&self) -> usize {
        self.evaluations.len()
    }

    pub fn enter(&mut self, evaluation: &Evaluation) {
        if let Some(latest) = self.evaluations.get_mut(&evaluation.point.key()) {
            *latest = Some(evaluation.clone());
        }
    }

    /// The points that are still to be paid for, each one once.
    pub fn missing(&self, retry_failed: bool) -> Vec<Point> {
        let stands = |done: &Evaluation| !retry_failed || done.outcome.value().is_some();
        let mut seen = HashSet::new();
        let is_missing = |point: &&Point| {
            self.evaluations
                .get(&point.key())
                .is_some_and(|done| !done.as_ref().is_some_and(stands))
                && seen.insert(point.key())
        };
        self.points.iter().filter(is_missing).cloned().collect()
    }

    pub fn results(&self) -> Vec<Option<Evaluation>> {
        self.points.iter().map(|point| self.evaluations.get(&point.key())?.clone()).collect()
    }

    /// Adds the points that have an outcome. Draws that need none count up to the first that is still to come.
    pub fn add_to(&self, sample: &mut Sample) {
        let mut is_whole = true;
        for point in &self.points {
            match self.evaluations.get(&point.key()) {
                Some(Some(evaluation)) => sample.add(evaluation),
                Some(None) => is_whole = false,
                None if is_whole => sample.add_unsimulated(point.to_vec()),
                None => {}
            }
        }
    }
}
