//! The table of evaluations: those that are open, and the memo of those that are done.

use std::{
    collections::{HashMap, HashSet, hash_map},
    time::Duration,
};

use zosah_cache::{Evaluation, Memo, Purpose, Record, ResidualStore};
use zosah_core::{EvalId, Need, Numbers, Point, PointKey, Query, Reply};
use zosah_exec::Task;

use super::queue::{Entry, Queue, State, Ticket};

/// What a query gets at once.
#[derive(Clone, Copy, Debug)]
pub(super) enum Answer {
    Known(Reply),
    Awaited(Ticket),
    /// It is out and late, and is not waited for.
    Watched(Ticket),
}

#[derive(Debug)]
pub(super) struct Table {
    pub memo: Memo,
    /// For a fit, the residuals behind each reply with a value.
    pub residuals: ResidualStore,
    /// For each point that a case has made fail, that case.
    pub culprits: HashMap<PointKey, usize>,
    /// The points of a sweep, a retry or a check. They go out first.
    pub fixed: Queue,
    /// The points of the search.
    pub searched: Queue,
    /// Finds the entries of `searched`, so that no point is in it twice.
    tickets: HashMap<PointKey, Ticket>,
    next_ticket: u64,
    next_id: u64,
}

/// # Asking
impl Table {
    pub fn new(memo: Memo, residuals: ResidualStore) -> Self {
        let (culprits, fixed, searched, tickets) = Default::default();
        Self { memo, residuals, culprits, fixed, searched, tickets, next_ticket: 0, next_id: 0 }
    }

    /// Answers a search's query, and says whether it takes an evaluation of its own.
    pub fn query(&mut self, query: Query, step: u64) -> (Answer, bool) {
        let (key, late) = (query.point.key(), (Answer::Known(Reply::Late), false));
        if let Some(reply) = self.memo.get(key) {
            return (Answer::Known(reply), false);
        }
        let is_needed = query.need == Need::Needed || query.need.is_alternative();
        match self.tickets.entry(key) {
            hash_map::Entry::Occupied(open) => {
                let ticket = *open.get();
                let Some(place) = self.searched.place_of(ticket) else { return late };
                self.searched.note(place, |entry| entry.is_needed |= is_needed);
                if !query.need.is_paid() {
                    return (Answer::Watched(ticket), false);
                }
                self.searched.await_again(place);
                (Answer::Awaited(ticket), false)
            }
            hash_map::Entry::Vacant(_) if !query.need.is_paid() => late,
            hash_map::Entry::Vacant(vacant) => {
                let ticket = *vacant.insert(Ticket(self.next_ticket));
                let entry = self.entry(query.point, Purpose::Search, step);
                self.searched.push(Entry { plane: query.plane, is_needed, ..entry });
                (Answer::Awaited(ticket), true)
            }
        }
    }

    /// Puts these points before all others, whatever is known of them. They replace any earlier ones.
    pub fn fix(
        &mut self,
        purpose: Purpose,
        points: Vec<Point>,
        step: u64,
        rounds: u64,
        width: usize,
    ) {
        self.fixed = Queue::default();
        for point in points {
            let entry = self.entry(point, purpose, step);
            self.fixed.push(entry);
        }
        self.fixed.number(self.next_id, rounds, width);
        self.next_id = self.next_id.saturating_add(self.fixed.missing() as u64);
    }

    fn entry(&mut self, point: Point, purpose: Purpose, step: u64) -> Entry {
        let ticket = Ticket(self.next_ticket);
        self.next_ticket += 1;
        let (plane, state) = (None, State::Waiting);
        Entry {
            ticket,
            point,
            plane,
            purpose,
            step,
            id: EvalId(0),
            round: 0,
            state,
            is_late: false,
            is_straggler: false,
            is_needed: true,
            waited: None,
        }
    }

    /// The entry of a search's ticket, until it is cleared.
    pub fn open(&self, ticket: Ticket) -> Option<&Entry> {
        Some(&self.searched.entries()[self.searched.place_of(ticket)?])
    }

    /// How many workers are held by points that a search went on without.
    pub fn stragglers(&self) -> usize {
        let entries = self.searched.entries().iter();
        entries.filter(|entry| entry.is_straggler && entry.reply().is_none()).count()
    }
}

/// # Ids
///
/// The search's points get theirs only when the first of them goes out, or comes back from a
/// journal. So whatever is evaluated before them has lower ids.
impl Table {
    pub fn next_id(&self) -> u64 {
        self.next_id
    }

    /// No search's evaluation with a lower id is still to come.
    pub fn lowest_open_id(&self) -> u64 {
        self.searched.lowest_missing_id().map_or(self.next_id, |id| id.0)
    }

    /// Keeps the ids below `end` from being given out.
    pub fn use_ids_to(&mut self, end: u64) {
        self.next_id = self.next_id.max(end);
    }

    pub fn number(&mut self, earlier_rounds: u64, width: usize) {
        let count = self.searched.unnumbered().len() as u64;
        self.searched.number(self.next_id, earlier_rounds, width);
        self.next_id = self.next_id.saturating_add(count);
    }

    /// Numbers the search's new points so that one of them is `evaluation`, if one has its point.
    fn number_like(&mut self, evaluation: &Evaluation, width: usize) -> Option<()> {
        let Evaluation { id, ref point, round, .. } = *evaluation;
        let (new, offset) = (self.searched.unnumbered(), id.0.checked_sub(self.next_id)?);
        let has_point = |place: &usize| new.get(*place).is_some_and(|entry| entry.point == *point);
        // Format 1 does not say how many ids the checks on resuming have used.
        let place = usize::try_from(offset).into_iter().chain(0..new.len()).find(has_point)?;
        self.next_id += offset.checked_sub(place as u64)?;
        self.number(round.saturating_sub((place / width) as u64 + 1), width);
        Some(())
    }
}

/// # Out and back
impl Table {
    /// The queue whose turn it is.
    pub fn front(&self) -> &Queue {
        if self.fixed.missing() > 0 { &self.fixed } else { &self.searched }
    }

    pub fn hand_out(&mut self, most: usize, interval: usize, now: Duration) -> Vec<Task> {
        let queue = if self.fixed.missing() > 0 { &mut self.fixed } else { &mut self.searched };
        queue.hand_out(most, interval, now)
    }

    pub fn out(&self) -> usize {
        self.fixed.out() + self.searched.out()
    }

    /// The open entry that has this id.
    pub fn find(&self, id: EvalId) -> Option<&Entry> {
        let mut queues = [&self.fixed, &self.searched].into_iter();
        queues.find_map(|queue| Some(&queue.entries()[queue.place_of_id(id)?]))
    }

    /// Finishes the entry of a search's evaluation, and says whether there was one.
    pub fn finish(&mut self, evaluation: &Evaluation, reply: Reply, width: usize) -> bool {
        let place = self.searched.place_of_id(evaluation.id).or_else(|| {
            self.number_like(evaluation, width)?;
            self.searched.place_of_id(evaluation.id)
        });
        let is_awaited = |&place: &usize| {
            let entry = &self.searched.entries()[place];
            entry.point == evaluation.point && entry.reply().is_none()
        };
        place.filter(is_awaited).map(|place| self.searched.finish(place, reply)).is_some()
    }

    /// Keeps a record's residuals, unless it only repeats a point whose reply stands.
    pub fn keep_residuals(&mut self, record: &Record, residuals: &Numbers) {
        let point = match record {
            Record::Evaluation(done) if !done.purpose.is_replicate() => &done.point,
            Record::Given(given) => &given.point,
            _ => return,
        };
        self.residuals.insert(point.key(), residuals.clone());
    }

    /// Turns the reply of a finished evaluation into a failure.
    pub fn fail(&mut self, evaluation: &Evaluation) {
        match self.searched.place_of_id(evaluation.id) {
            Some(place) => self.searched.finish(place, Reply::Failed),
            None => self.memo.insert(evaluation.point.key(), Reply::Failed),
        }
    }

    /// A replay has no fixed points, so this may find none.
    pub fn finish_fixed(&mut self, id: EvalId, reply: Reply) {
        self.fixed.place_of_id(id).into_iter().for_each(|place| self.fixed.finish(place, reply));
    }

    /// Makes the `chosen` points wait again, if they are out.
    pub fn take_back(&mut self, chosen: impl Fn(EvalId) -> bool) {
        for queue in [&mut self.fixed, &mut self.searched] {
            queue.revise(|entry| {
                if entry.out_since().is_some() && chosen(entry.id) {
                    entry.state = State::Waiting;
                }
                true
            });
        }
    }
}

/// # Clearing
impl Table {
    /// Moves what is done into the memo, and makes late what is not `awaited`.
    ///
    /// It goes in the order of ids, so that the order of finishing never decides what is evicted.
    pub fn clear_done(&mut self, awaited: &HashSet<Ticket>) {
        // Freed before the memo grows: for a huge batch it takes megabytes.
        self.tickets = HashMap::new();
        self.searched.revise(|entry| {
            if let Some(reply) = entry.reply().filter(|&reply| reply != Reply::Late) {
                self.memo.insert(entry.point.key(), reply);
            }
            entry.is_late = !awaited.contains(&entry.ticket);
            entry.reply().is_none()
        });
        self.index();
    }

    /// Drops the late points that never went out. In a replay, only the journal knows which did.
    pub fn clear_late(&mut self) {
        self.searched
            .revise(|entry| !entry.is_late || entry.state != State::Waiting || entry.is_straggler);
        self.index();
    }

    /// Takes it that nothing is running any more.
    pub fn forget_stragglers(&mut self) {
        self.searched.revise(|entry| {
            entry.is_straggler = false;
            true
        });
        self.clear_late();
    }

    fn index(&mut self) {
        self.tickets.clear();
        self.tickets
            .extend(self.searched.entries().iter().map(|entry| (entry.point.key(), entry.ticket)));
    }
}
