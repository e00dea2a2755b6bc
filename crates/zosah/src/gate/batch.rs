//! The fresh points of one batch, on their way out and back.

use std::{collections::HashMap, time::Instant};

use zosah_cache::{Memo, Purpose};
use zosah_core::PointKey;

use super::ledger::Ledger;
use crate::{EvalId, Point, Task};

pub(super) struct Batch {
    pub purpose: Purpose,
    pub step: u64,
    /// How many queries were answered without a fresh point of their own.
    pub cache_hits: u64,
    width: usize,
    /// The slots have consecutive ids from this one.
    first_id: u64,
    earlier_rounds: u64,
    slots: Vec<Slot>,
    slot_of: HashMap<PointKey, usize>,
    /// One for each query.
    answers: Vec<Answer>,
    /// No slot before this one is waiting.
    next_slot: usize,
    /// Every slot before this one is done.
    settled: usize,
    done: usize,
    out: usize,
}

struct Slot {
    point: Point,
    plane: Option<u32>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Waiting,
    Out(Instant),
    /// NaN for a failure.
    Done(f64),
}

enum Answer {
    Cached(f64),
    Slot(usize),
}

/// # Filling
impl Batch {
    /// A batch of what `fill` asks for, with the ledger's next ids.
    pub fn new(
        purpose: Purpose,
        width: usize,
        ledger: &mut Ledger,
        fill: impl FnOnce(&mut Self, &Memo),
    ) -> Self {
        let mut batch = Self {
            purpose,
            step: ledger.steps,
            cache_hits: 0,
            width,
            first_id: ledger.next_id,
            earlier_rounds: ledger.rounds,
            slots: Vec::new(),
            slot_of: HashMap::new(),
            answers: Vec::new(),
            next_slot: 0,
            settled: 0,
            done: 0,
            out: 0,
        };
        fill(&mut batch, &ledger.memo);
        ledger.next_id = batch.end_id();
        ledger.cache_hits += batch.cache_hits;
        batch
    }

    /// Asks for a value, which the memo table or an earlier query may already stand for.
    pub fn query(&mut self, point: Point, plane: Option<u32>, memo: &Memo) {
        let key = point.key();
        let cached = memo.get(key).map(Answer::Cached);
        match cached.or_else(|| self.slot_of.get(&key).copied().map(Answer::Slot)) {
            Some(answer) => {
                self.cache_hits += 1;
                self.answers.push(answer);
            }
            None => {
                self.slot_of.insert(key, self.slots.len());
                self.demand(point, plane);
            }
        }
    }

    /// Asks for an evaluation, whatever is known of the point.
    pub fn demand(&mut self, point: Point, plane: Option<u32>) {
        self.answers.push(Answer::Slot(self.slots.len()));
        self.slots.push(Slot { point, plane, state: State::Waiting });
    }
}

/// # Out and back
impl Batch {
    /// Hands out `most` waiting points at most. A leg begins only when the one before is done.
    pub fn hand_out(&mut self, most: usize, leg: usize) -> Vec<Task> {
        let end = (self.settled / leg + 1).saturating_mul(leg).min(self.slots.len());
        let mut tasks = Vec::new();
        let mut now = None;
        while self.next_slot < end && tasks.len() < most {
            let slot = &mut self.slots[self.next_slot];
            if matches!(slot.state, State::Waiting) {
                slot.state = State::Out(*now.get_or_insert_with(Instant::now));
                tasks.push(self.task(self.next_slot));
            }
            self.next_slot += 1;
        }
        self.out += tasks.len();
        tasks
    }

    /// Makes the points that are out wait again.
    pub fn take_back(&mut self) {
        for slot in self.slots.iter_mut().filter(|slot| matches!(slot.state, State::Out(_))) {
            slot.state = State::Waiting;
        }
        (self.next_slot, self.out) = (self.settled, 0);
    }

    /// The slot of a point that is out, and when it left.
    pub fn find_out(&self, id: EvalId) -> Option<(usize, Instant)> {
        let slot = usize::try_from(id.0.checked_sub(self.first_id)?).ok()?;
        let State::Out(asked) = self.slots.get(slot)?.state else { return None };
        Some((slot, asked))
    }

    /// The slot that waits for a journalled point. The first such point renumbers the batch,
    /// because an earlier run may have spent ids on checks, which are not journalled.
    pub fn find_journalled(&mut self, id: EvalId, key: PointKey) -> Option<usize> {
        let slot = *self.slot_of.get(&key)?;
        let first_id = id.0.checked_sub(slot as u64)?;
        if self.done == 0 {
            self.first_id = first_id;
        }
        let waits = matches!(self.slots[slot].state, State::Waiting);
        (waits && self.first_id == first_id).then_some(slot)
    }

    pub fn settle(&mut self, slot: usize, value: f64) {
        self.out -= usize::from(matches!(self.slots[slot].state, State::Out(_)));
        self.slots[slot].state = State::Done(value);
        self.done += 1;
        while self.slots.get(self.settled).and_then(Slot::value).is_some() {
            self.settled += 1;
        }
    }

    /// In the order of ids, so that the order of finishing never decides what is evicted.
    pub fn store(&self, memo: &Memo) {
        for slot in &self.slots {
            if let Some(value) = slot.value() {
                memo.insert(slot.point.key(), value);
            }
        }
    }
}

/// # Looking
impl Batch {
    pub fn fresh(&self) -> usize {
        self.slots.len()
    }

    pub fn out(&self) -> usize {
        self.out
    }

    pub fn end_id(&self) -> u64 {
        self.first_id.saturating_add(self.slots.len() as u64)
    }

    pub fn is_complete(&self) -> bool {
        self.done == self.slots.len()
    }

    /// Whether the same points are done now as would be after any other order of finishing.
    pub fn is_between_legs(&self, leg: usize) -> bool {
        self.is_complete() || (self.done == self.settled && self.settled.is_multiple_of(leg))
    }

    pub fn round(&self, slot: usize) -> u64 {
        self.earlier_rounds + (slot / self.width) as u64 + 1
    }

    pub fn task(&self, slot: usize) -> Task {
        let Slot { point, plane, .. } = &self.slots[slot];
        let (id, plane) = (EvalId(self.first_id + slot as u64), plane.map(|plane| plane as usize));
        Task { id, point: point.clone(), plane }
    }

    pub fn tasks_out(&self) -> Vec<Task> {
        let is_out = |&slot: &usize| matches!(self.slots[slot].state, State::Out(_));
        (self.settled..self.next_slot).filter(is_out).map(|slot| self.task(slot)).collect()
    }

    /// One value for each query of a complete batch.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.answers.iter().map(|answer| match *answer {
            Answer::Cached(value) => value,
            Answer::Slot(slot) => self.slots[slot].value().unwrap_or(f64::NAN),
        })
    }

    /// How many failures in a row a complete batch ends in, after `earlier` ones before it.
    pub fn failures_in_a_row(&self, earlier: u64) -> u64 {
        let has_value = |slot: &Slot| slot.value().is_some_and(f64::is_finite);
        let trailing = self.slots.iter().rev().position(has_value);
        trailing.map_or(earlier + self.slots.len() as u64, |count| count as u64)
    }
}

impl Slot {
    fn value(&self) -> Option<f64> {
        if let State::Done(value) = self.state { Some(value) } else { None }
    }
}
