//! Evaluations in the order in which they were asked for, on their way out and back.

use std::time::Duration;

use zosah_cache::Purpose;
use zosah_core::{EvalId, Point, Reply};
use zosah_exec::Task;

/// The room that an emptied queue keeps. That of a huge batch is given back.
const KEPT_CAPACITY: usize = 1024;

/// Names an entry before it has an id. Tickets rise, so a queue is sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Ticket(pub u64);

#[derive(Debug)]
pub(crate) struct Entry {
    pub(super) ticket: Ticket,
    pub point: Point,
    pub(super) plane: Option<u32>,
    pub purpose: Purpose,
    pub step: u64,
    /// This and the round are set by [`Queue::number`].
    pub id: EvalId,
    pub round: u64,
    pub(super) state: State,
    /// Whether no search waits for it any more.
    pub(super) is_late: bool,
    /// Whether the journal says that it was still running when a batch was closed.
    pub(super) is_straggler: bool,
    /// Whether its search cannot end without a value for it.
    pub(super) is_needed: bool,
    /// How long it had been out when its search last asked for it again. A replay has no use for this.
    pub(super) waited: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum State {
    Waiting,
    /// Since this time of the run.
    Out(Duration),
    /// With [`Reply::Late`] if it was abandoned.
    Done(Reply),
}

impl Entry {
    pub(super) fn reply(&self) -> Option<Reply> {
        match self.state {
            State::Done(reply) => Some(reply),
            State::Waiting | State::Out(_) => None,
        }
    }

    /// When it was handed out, if it is out.
    pub fn out_since(&self) -> Option<Duration> {
        match self.state {
            State::Out(since) => Some(since),
            State::Waiting | State::Done(_) => None,
        }
    }

    /// How long it has been out at the time `now`.
    pub fn age(&self, now: Duration) -> Option<Duration> {
        Some(now.saturating_sub(self.out_since()?))
    }

    fn is_missing(&self) -> bool {
        self.reply().is_none() && !self.is_late
    }

    fn to_task(&self) -> Task {
        let plane = self.plane.map(|plane| plane as usize);
        Task { id: self.id, point: self.point.clone(), plane, case: None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    entries: Vec<Entry>,
    /// The entries before this one have their ids, which rise.
    numbered: usize,
    /// No entry before this one is still to be handed out.
    next: usize,
    /// No entry before this one is missing.
    settled: usize,
    /// How many entries are neither done nor late.
    missing: usize,
    out: usize,
}

/// # Looking
impl Queue {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn unnumbered(&self) -> &[Entry] {
        &self.entries[self.numbered..]
    }

    pub fn missing(&self) -> usize {
        self.missing
    }

    pub fn out(&self) -> usize {
        self.out
    }

    /// How many entries are out and not late. Stragglers are older than the rest.
    pub fn awaited_out(&self) -> usize {
        let old = self.entries.iter().take_while(|entry| entry.is_straggler);
        self.out - old.filter(|entry| entry.is_late && entry.out_since().is_some()).count()
    }

    pub fn place_of(&self, ticket: Ticket) -> Option<usize> {
        self.entries.binary_search_by_key(&ticket, |entry| entry.ticket).ok()
    }

    pub fn place_of_id(&self, id: EvalId) -> Option<usize> {
        self.entries[..self.numbered].binary_search_by_key(&id, |entry| entry.id).ok()
    }

    /// The first entry and the first that is missing, one of which has been out the longest.
    pub fn foremost(&self) -> impl Iterator<Item = &Entry> {
        [0, self.settled].into_iter().filter_map(|place| self.entries.get(place))
    }

    /// Whether an entry that is missing has not gone out yet.
    pub fn has_waiting(&self) -> bool {
        self.next_waiting().is_some()
    }

    pub fn next_waiting(&self) -> Option<&Entry> {
        self.entries[self.next..]
            .iter()
            .find(|entry| entry.state == State::Waiting && !entry.is_late)
    }

    pub fn lowest_missing_id(&self) -> Option<EvalId> {
        self.entries[..self.numbered].get(self.settled).map(|entry| entry.id)
    }

    /// Whether the same entries are done now as would be after any other order of finishing.
    pub fn is_between_intervals(&self, interval: usize) -> bool {
        let none_is_ahead = self.settled + self.missing == self.entries.len();
        self.missing == 0 || (none_is_ahead && self.settled.is_multiple_of(interval))
    }

    pub fn tasks_out(&self) -> impl Iterator<Item = Task> {
        self.entries.iter().filter(|entry| entry.out_since().is_some()).map(Entry::to_task)
    }
}

/// # Changing
impl Queue {
    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
        self.missing += 1;
    }

    /// Gives the new entries consecutive ids, and rounds of `width` after the `earlier_rounds`.
    pub fn number(&mut self, first_id: u64, earlier_rounds: u64, width: usize) {
        for (place, entry) in self.entries[self.numbered..].iter_mut().enumerate() {
            entry.id = EvalId(first_id.saturating_add(place as u64));
            entry.round = earlier_rounds.saturating_add((place / width) as u64 + 1);
        }
        self.numbered = self.entries.len();
    }

    /// Hands out `most` numbered entries at most. An interval begins when the one before is done.
    pub fn hand_out(&mut self, most: usize, interval: usize, now: Duration) -> Vec<Task> {
        let end = (self.settled / interval + 1).saturating_mul(interval).min(self.numbered);
        let mut tasks = Vec::new();
        while self.next < end && tasks.len() < most {
            let entry = &mut self.entries[self.next];
            if entry.state == State::Waiting && !entry.is_late {
                entry.state = State::Out(now);
                tasks.push(entry.to_task());
            }
            self.next += 1;
        }
        self.out += tasks.len();
        tasks
    }

    pub fn finish(&mut self, place: usize, reply: Reply) {
        let entry = &mut self.entries[place];
        self.out -= usize::from(entry.out_since().is_some());
        self.missing -= usize::from(entry.is_missing());
        entry.state = State::Done(reply);
        self.settle();
    }

    /// Changes what an entry remembers, but not its state.
    pub fn note(&mut self, place: usize, note: impl FnOnce(&mut Entry)) {
        note(&mut self.entries[place]);
    }

    /// Makes a late entry count again, because a search has asked for its point.
    pub fn await_again(&mut self, place: usize) {
        let entry = &mut self.entries[place];
        if std::mem::take(&mut entry.is_late) && entry.is_missing() {
            self.missing += 1;
            (self.next, self.settled) = (self.next.min(place), self.settled.min(place));
        }
    }

    /// Lets `keep` change each entry, and drops those for which it is false.
    pub fn revise(&mut self, mut keep: impl FnMut(&mut Entry) -> bool) {
        let first_unnumbered = self.unnumbered().first().map(|entry| entry.ticket);
        self.entries.retain_mut(|entry| keep(entry));
        self.entries.shrink_to(KEPT_CAPACITY);
        let is_numbered = |entry: &Entry| first_unnumbered.is_none_or(|first| entry.ticket < first);
        self.numbered = self.entries.partition_point(is_numbered);
        self.missing = self.entries.iter().filter(|entry| entry.is_missing()).count();
        self.out = self.entries.iter().filter_map(Entry::out_since).count();
        (self.next, self.settled) = (0, 0);
        self.settle();
    }

    fn settle(&mut self) {
        while self.entries.get(self.settled).is_some_and(|entry| !entry.is_missing()) {
            self.settled += 1;
        }
    }
}
