//! Asks for whole vectors of outputs, and remembers the latest.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    Vector,
    search::oracle::Oracle,
    space::{domain::Space, iterate::Iterate},
};

/// A point that did not fail.
#[derive(Clone)]
pub struct Sample {
    pub x: Vector,
    pub f: f64,
    pub outputs: Arc<[f64]>,
}

impl Sample {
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

pub struct Sampler<'a> {
    pub oracle: &'a mut Oracle,
    /// The point with the least f so far.
    pub best: Sample,
    /// The most points that it remembers.
    pub memory: usize,
    recent: VecDeque<(Vector, Option<Sample>)>,
    waiting: Vec<Vector>,
    /// A point whose result was false, and which counts as failed.
    disowned: Option<Vector>,
}

impl<'a> Sampler<'a> {
    /// Evaluates the start, and `others` with it. `None` if the start fails.
    pub async fn open(oracle: &'a mut Oracle, others: &[Vector]) -> Option<Self> {
        let places = [&[oracle.space.start()], others].concat();
        let samples = evaluate(oracle, &places).await;
        let (best, memory) = (samples[0].clone()?, places.len());
        let mut sampler = Self {
            oracle,
            best,
            memory,
            recent: VecDeque::new(),
            waiting: Vec::new(),
            disowned: None,
        };
        sampler.remember(places, samples);
        Some(sampler)
    }

    pub fn space(&self) -> &Space {
        &self.oracle.space
    }

    /// The samples at `places`, once these are inside the bounds and rounded.
    pub async fn at(&mut self, places: &[Vector]) -> Vec<Option<Sample>> {
        let settled: Vec<Vector> = places.iter().map(|x| self.space().settle(x)).collect();
        let mut new: Vec<Vector> =
            settled.iter().filter(|x| self.recall(x).is_none()).cloned().collect();
        if !new.is_empty() {
            let waiting = std::mem::take(&mut self.waiting);
            new.extend(waiting.into_iter().filter(|x| self.recall(x).is_none()));
        }
        let mut samples = evaluate(self.oracle, &new).await.into_iter();
        let fresh = samples.as_slice().to_vec();
        let found = settled.iter().map(|x| self.recall(x).or_else(|| samples.next())?).collect();
        self.remember(new, fresh);
        found
    }

    /// Sends `places` out with the next batch, so that asking for them later costs no round.
    pub fn send_ahead(&mut self, places: &[Vector]) {
        self.waiting = places.iter().map(|x| self.space().settle(x)).collect();
    }

    /// The samples that it remembers, which it then forgets.
    pub fn drain(&mut self) -> Vec<Sample> {
        self.waiting.clear();
        self.recent.drain(..).filter_map(|(_, sample)| sample).collect()
    }

    /// Takes the best point for a failed one from now on. Tells whether another took its place.
    pub async fn disown_best(&mut self) -> bool {
        self.oracle.disown(self.best.f);
        self.disowned = Some(self.best.x.clone());
        self.recent
            .retain(|(_, sample)| sample.as_ref().is_some_and(|sample| sample.f > self.best.f));
        let Some(next) = self.oracle.lowest() else { return false };
        let next = self.at(&[next.x]).await.remove(0);
        next.map(|next| self.best = next).is_some()
    }

    fn recall(&self, x: &Vector) -> Option<Option<Sample>> {
        if self.disowned.as_ref() == Some(x) {
            return Some(None);
        } else if self.best.x == *x {
            return Some(Some(self.best.clone()));
        }
        self.recent.iter().find(|(place, _)| place == x).map(|(_, sample)| sample.clone())
    }

    fn remember(&mut self, places: Vec<Vector>, samples: Vec<Option<Sample>>) {
        for sample in samples.iter().flatten() {
            if sample.f < self.best.f {
                self.best = sample.clone();
            }
        }
        self.recent.extend(places.into_iter().zip(samples));
        self.recent.drain(..self.recent.len().saturating_sub(self.memory));
    }
}

async fn evaluate(oracle: &mut Oracle, places: &[Vector]) -> Vec<Option<Sample>> {
    let queries = places.iter().map(|x| oracle.space.point(x).into()).collect();
    let values = oracle.ask(queries).await;
    let sample = |((x, f), outputs): ((&Vector, f64), Option<Arc<[f64]>>)| {
        Some(Sample { x: x.clone(), f, outputs: outputs.filter(|_| f.is_finite())? })
    };
    let outputs = oracle.take_outputs().into_iter().chain(std::iter::repeat(None));
    places.iter().zip(values).zip(outputs).map(sample).collect()
}

/// The one with the least f, and its place among them.
pub fn lowest_of(samples: &[Option<Sample>]) -> Option<(usize, &Sample)> {
    let known = samples.iter().enumerate().filter_map(|(k, sample)| Some((k, sample.as_ref()?)));
    known.min_by(|a, b| a.1.f.total_cmp(&b.1.f))
}
