//! Points whose answers may come over several batches.

use std::sync::Arc;

use super::multistart::visit::{Merit, Visit};
use crate::{Query, space::cube::Cube};

/// What came back for a point. It has no merit if it failed, or is late.
#[derive(Clone)]
pub struct Outcome2 {
    pub merit: Option<Merit>,
    pub row: Option<Arc<[f64]>>,
    pub is_late: bool,
}

/// The queries are answered in their order.
#[derive(Default)]
pub struct Pending {
    pub queries: Vec<Query>,
    pub answers: Vec<Outcome2>,
}

impl Pending {
    pub fn new(queries: Vec<Query>) -> Self {
        Self { queries, answers: Vec::new() }
    }

    /// The queries that have no answer yet.
    pub fn open(&self) -> &[Query] {
        &self.queries[self.answers.len()..]
    }

    pub fn visit(&self, index: usize, cube: &Cube) -> Option<Visit> {
        let (merit, point) = (self.answers[index].merit?, &self.queries[index].point);
        Some(Visit { point: point.clone(), place: cube.place(point), merit })
    }

    pub fn best(&self, cube: &Cube) -> Option<Visit> {
        let known = self.answers.iter().enumerate().filter_map(|(k, one)| Some((k, one.merit?)));
        self.visit(known.min_by(|a, b| a.1.rank(&b.1))?.0, cube)
    }
}
