//! Asks for whole vectors of outputs, and remembers the latest.

use std::{collections::VecDeque, sync::Arc};

use super::oracle::Oracle;
use crate::{
    Need, Query, Reply, Vector,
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

/// What a batch gave.
pub struct Round {
    /// One for each place, unless it failed or is late.
    pub samples: Vec<Option<Sample>>,
    /// The indices of the places that are late.
    pub late: Vec<usize>,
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
    /// `need_of` gives the need of each of the others by its index.
    pub async fn open_eagerly(
        oracle: &'a mut Oracle,
        others: &[Vector],
        need_of: impl Fn(usize) -> Need,
    ) -> Option<Self> {
        let places = [&[oracle.space.start()], others].concat();
        let need_of = |k| if k == 0 { Need::Needed } else { need_of(k - 1) };
        let round = evaluate(oracle, &places, need_of).await;
        let (best, memory) = (round.samples[0].clone()?, places.len());
        let mut sampler = Self {
            oracle,
            best,
            memory,
            recent: VecDeque::new(),
            waiting: Vec::new(),
            disowned: None,
        };
        sampler.remember(places, round);
        Some(sampler)
    }

    pub fn space(&self) -> &Space {
        &self.oracle.space
    }

    /// The samples at `places`, once these are inside the bounds and rounded.
    pub async fn at(&mut self, places: &[Vector]) -> Vec<Option<Sample>> {
        self.at_eagerly(places, |_| Need::Needed).await.samples
    }

    /// The same, with the need of each place by its index.
    pub async fn at_eagerly(
        &mut self,
        places: &[Vector],
        need_of: impl Fn(usize) -> Need,
    ) -> Round {
        let settled: Vec<Vector> = places.iter().map(|x| self.space().settle(x)).collect();
        let mut samples: Vec<_> = settled.iter().map(|x| self.recall(x)).collect();
        let unknown: Vec<usize> = (0..places.len()).filter(|&k| samples[k].is_none()).collect();
        let mut new: Vec<Vector> = unknown.iter().map(|&k| settled[k].clone()).collect();
        if !new.is_empty() {
            let waiting = std::mem::take(&mut self.waiting);
            new.extend(waiting.into_iter().filter(|x| self.recall(x).is_none()));
        }
        let need_of_new = |j: usize| unknown.get(j).map_or(Need::Needed, |&k| need_of(k));
        let fresh = evaluate(self.oracle, &new, need_of_new).await;
        for (&k, sample) in unknown.iter().zip(&fresh.samples) {
            samples[k] = Some(sample.clone());
        }
        let late = fresh.late.iter().map(|&j| unknown[j]).collect();
        self.remember(new, fresh);
        Round { samples: samples.into_iter().map(Option::flatten).collect(), late }
    }

    /// The samples that were late, and have come since it last looked.
    pub fn take_late(&mut self) -> Vec<Sample> {
        let arrived = self.oracle.take_late().into_iter().filter_map(|answer| {
            let Reply::Value(f) = answer.reply else { return None };
            Some(Sample {
                x: self.oracle.space.locate(&answer.point),
                f,
                outputs: row(answer.outputs, f),
            })
        });
        let samples: Vec<Sample> = arrived.collect();
        samples.iter().for_each(|sample| self.offer(sample));
        samples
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

    fn offer(&mut self, sample: &Sample) {
        if sample.f < self.best.f {
            self.best = sample.clone();
        }
    }

    fn remember(&mut self, places: Vec<Vector>, Round { samples, late }: Round) {
        samples.iter().flatten().for_each(|sample| self.offer(sample));
        let answered = places.into_iter().zip(samples).enumerate();
        self.recent.extend(answered.filter(|(k, _)| !late.contains(k)).map(|(_, pair)| pair));
        self.recent.drain(..self.recent.len().saturating_sub(self.memory));
    }
}

/// A search that is given bare values has each for its only output.
pub fn row(outputs: Option<Arc<[f64]>>, f: f64) -> Arc<[f64]> {
    outputs.unwrap_or_else(|| Arc::new([f]))
}

async fn evaluate(
    oracle: &mut Oracle,
    places: &[Vector],
    need_of: impl Fn(usize) -> Need,
) -> Round {
    let query = |(k, x)| Query::from(oracle.space.point(x)).with(need_of(k));
    let queries = places.iter().enumerate().map(query).collect();
    let replies = oracle.ask_eagerly(queries).await;
    let sample = |((x, reply), outputs): ((&Vector, &Reply), Option<Arc<[f64]>>)| {
        let Reply::Value(f) = *reply else { return None };
        Some(Sample { x: x.clone(), f, outputs: row(outputs, f) })
    };
    Round {
        samples: places.iter().zip(&replies).zip(oracle.take_outputs()).map(sample).collect(),
        late: (0..replies.len()).filter(|&k| replies[k] == Reply::Late).collect(),
    }
}

/// The one with the least f, and its place among them.
pub fn lowest_of(samples: &[Option<Sample>]) -> Option<(usize, &Sample)> {
    let known = samples.iter().enumerate().filter_map(|(k, sample)| Some((k, sample.as_ref()?)));
    known.min_by(|a, b| a.1.f.total_cmp(&b.1.f))
}
