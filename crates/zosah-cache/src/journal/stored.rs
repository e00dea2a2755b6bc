//! Evaluations as they are stored: a probe is a few changes to a base that is written once.

use std::{borrow::Cow, collections::VecDeque, time::Duration};

use serde::{Deserialize, Serialize};
use zosah_core::{Cause, EvalId, Outcome, Point, PointKey};

use super::line;
use crate::{Evaluation, Purpose};

/// How many bases are in force at once, which bounds the memory of a reader.
const BASES_IN_FORCE: usize = 16;

/// The bases in force by id, newest first.
type Recent<T> = VecDeque<(u64, T)>;

fn remember<T>(bases: &mut Recent<T>, id: u64, base: T) {
    bases.push_front((id, base));
    bases.truncate(BASES_IN_FORCE);
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredBase<'a> {
    id: u64,
    x: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredEvaluation<'a> {
    id: u64,
    #[serde(default, skip_serializing_if = "is_search")]
    purpose: Purpose,
    step: u64,
    round: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<Cow<'a, [f64]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<u64>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    set: Cow<'a, [(usize, f64)]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    detail: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker: Option<usize>,
    started: f64,
    seconds: f64,
}

fn is_search(purpose: &Purpose) -> bool {
    *purpose == Purpose::Search
}

/// Knows which bases the file already holds.
#[derive(Debug, Default)]
pub(super) struct Encoder {
    bases: Recent<PointKey>,
}

impl Encoder {
    pub fn write(&mut self, out: &mut Vec<u8>, evaluation: &Evaluation) {
        let Evaluation { id, purpose, ref point, ref outcome, step, round, worker, .. } =
            *evaluation;
        let base = (!point.changes().is_empty()).then(|| self.base_of(point, id.0, out));
        let failure = if let Outcome::Failed(failure) = outcome { Some(failure) } else { None };
        let stored = StoredEvaluation {
            id: id.0,
            purpose,
            step,
            round,
            x: base.is_none().then(|| point.base().into()),
            base,
            set: point.changes().into(),
            value: outcome.value(),
            cause: failure.map(|failure| failure.cause.name().into()),
            detail: failure.map_or("", |failure| &failure.detail).into(),
            worker,
            started: evaluation.started,
            seconds: evaluation.duration.as_secs_f64(),
        };
        line::write(out, "evaluation", &stored);
    }

    /// A base takes the id of the first evaluation that needs it.
    fn base_of(&mut self, point: &Point, id: u64, out: &mut Vec<u8>) -> u64 {
        if let Some(&(held, _)) = self.bases.iter().find(|(_, key)| *key == point.base_key()) {
            return held;
        }
        remember(&mut self.bases, id, point.base_key());
        line::write(out, "base", &StoredBase { id, x: point.base().into() });
        id
    }
}

/// Holds the bases in force. Its errors say what is wrong with a record.
#[derive(Debug, Default)]
pub(super) struct Decoder {
    pub dimension: usize,
    bases: Recent<Point>,
}

impl Decoder {
    pub fn hold(&mut self, StoredBase { id, x }: StoredBase) -> Result<(), String> {
        self.check_length(&x)?;
        remember(&mut self.bases, id, Point::new(x.into()));
        Ok(())
    }

    pub fn evaluation(&self, stored: StoredEvaluation) -> Result<Evaluation, String> {
        let StoredEvaluation { id, purpose, step, round, worker, started, .. } = stored;
        let point = match stored.x {
            Some(x) => self.check_length(&x).map(|()| Point::new(x.into()))?,
            None => self.probe(stored.base, &stored.set)?,
        };
        let named = |cause: &&Cause| Some(cause.name()) == stored.cause.as_deref();
        let cause = *Cause::ALL.iter().find(named).unwrap_or(&Cause::Error);
        let outcome = stored.value.map_or_else(|| Outcome::failed(cause, stored.detail), f64::into);
        let duration = Duration::try_from_secs_f64(stored.seconds).unwrap_or_default();
        let id = EvalId(id);
        Ok(Evaluation { id, purpose, point, outcome, step, round, worker, started, duration })
    }

    pub fn check_length<T>(&self, x: &[T]) -> Result<(), String> {
        if x.len() == self.dimension {
            return Ok(());
        }
        Err(format!("it has {} variables, not {}", x.len(), self.dimension))
    }

    fn probe(&self, base: Option<u64>, changes: &[(usize, f64)]) -> Result<Point, String> {
        let (_, base) = self
            .bases
            .iter()
            .find(|(id, _)| Some(*id) == base)
            .ok_or("its base point is missing")?;
        if changes.iter().any(|&(index, _)| index >= self.dimension) {
            return Err("it sets a variable that does not exist".into());
        }
        Ok(base.base_with(changes.iter().copied()))
    }
}
