//! An output keeps its length, or its point fails.
//!
//! The lengths are those of the lowest id that has a value, so that timing decides nothing. Until
//! all lower ids have come, evaluations stand on trial.

use std::{collections::BTreeMap, sync::Arc};

use zosah_cache::Evaluation;
use zosah_core::{Cause, EvalId, Failure, Outcome, Outputs};

#[derive(Debug, Default)]
pub(super) struct Lengths {
    settled: Option<Shape>,
    /// The lowest id that may still come.
    awaited: u64,
    /// The evaluations past it, with their shapes if they have a value.
    on_trial: BTreeMap<EvalId, Option<(Evaluation, Shape)>>,
}

/// The name and the length of each output but the tables, and the number of residuals of each case.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shape(BTreeMap<String, usize>, Arc<[usize]>);

impl Shape {
    pub fn of(outputs: &Outputs, counts: &[usize]) -> Self {
        let lengths =
            outputs.iter().filter_map(|(name, o)| Some((name.clone(), o.numbers()?.len())));
        Self(lengths.collect(), counts.into())
    }

    fn admit(&self, other: &Self) -> Result<(), Failure> {
        let mut lengths = self.0.iter().map(|(name, &first)| (name, first, other.0.get(name)));
        let detail = match lengths.find(|&(_, first, now)| now != Some(&first)) {
            Some((name, _, None)) => format!("the output `{name}` is missing"),
            Some((name, first, Some(now))) => {
                format!("the length of `{name}` is {now}, and was {first} at the first point")
            }
            None => match self.1.iter().zip(&*other.1).find(|(first, now)| first != now) {
                Some((first, now)) => {
                    format!("there are {now} residuals, and were {first} at the first point")
                }
                None => return Ok(()),
            },
        };
        Err(Failure::new(Cause::Unreadable, detail))
    }
}

impl Lengths {
    pub fn admit(&self, shape: &Shape) -> Result<(), Failure> {
        self.settled.as_ref().map_or(Ok(()), |settled| settled.admit(shape))
    }

    /// How many residuals each case has, once that is settled.
    pub fn counts(&self) -> Arc<[usize]> {
        self.settled.as_ref().map(|shape| Arc::clone(&shape.1)).unwrap_or_default()
    }

    pub fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    pub fn settle_on(&mut self, shape: Shape) {
        self.settled.get_or_insert(shape);
    }

    /// Takes an evaluation, with its shape if it has a value.
    pub fn enter(&mut self, evaluation: &Evaluation, shape: Option<Shape>) {
        self.on_trial.insert(evaluation.id, shape.map(|shape| (evaluation.clone(), shape)));
    }

    /// Takes it that no id below this one will come.
    pub fn skip_to(&mut self, id: u64) {
        self.awaited = self.awaited.max(id);
    }

    /// Ends the trial if it can. It then gives those that stood on it, as they are now.
    pub fn verdicts(&mut self) -> Vec<Evaluation> {
        while !self.is_settled() {
            let first = self.on_trial.first_entry().filter(|first| first.key().0 <= self.awaited);
            let Some(first) = first else { return Vec::new() };
            self.awaited = self.awaited.max(first.key().0.saturating_add(1));
            match first.get() {
                Some((_, shape)) => self.settled = Some(shape.clone()),
                None => drop(first.remove()),
            }
        }
        let on_trial = std::mem::take(&mut self.on_trial).into_values().flatten();
        let judged = |(evaluation, shape)| match self.admit(&shape) {
            Ok(()) => evaluation,
            Err(failure) => {
                let (outputs, simulations) = Default::default();
                Evaluation { outcome: Outcome::Failed(failure), outputs, simulations, ..evaluation }
            }
        };
        on_trial.map(judged).collect()
    }
}
