//! A point with all that was simulated there.

use std::sync::Arc;

use crate::{Vector, space::Iterate};

/// A point that did not fail. A plain value is its only output.
#[derive(Clone)]
pub struct Sample {
    pub x: Vector,
    pub f: f64,
    pub outputs: Arc<[f64]>,
}

impl Sample {
    pub fn new(x: Vector, f: f64, outputs: Option<Arc<[f64]>>) -> Self {
        Self { x, f, outputs: outputs.unwrap_or_else(|| Arc::new([f])) }
    }

    pub fn iterate(&self) -> Iterate {
        Iterate { x: self.x.clone(), f: self.f }
    }

    pub fn vector(&self) -> Vector {
        Vector::from_column_slice(&self.outputs)
    }

    /// Its outputs, less those of `other`.
    pub fn change_from(&self, other: &Self) -> Vector {
        let changes = self.outputs.iter().zip(other.outputs.iter()).map(|(new, old)| new - old);
        Vector::from_iterator(self.outputs.len(), changes)
    }
}

/// The one with the least f, and its place among them.
pub fn lowest_of(samples: &[Option<Sample>]) -> Option<(usize, &Sample)> {
    let known = samples.iter().enumerate().filter_map(|(k, sample)| Some((k, sample.as_ref()?)));
    known.min_by(|a, b| a.1.f.total_cmp(&b.1.f))
}
