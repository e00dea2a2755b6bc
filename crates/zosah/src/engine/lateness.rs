//! When an eager run closes a batch, and which evaluations it ends. The time is passed in, and a
//! replay asks none of this: it finds what was decided in the journal.

use std::time::Duration;

use zosah_cache::{Close, Purpose};
use zosah_core::{EvalId, Need, Reply};

use super::{
    pace::{LEAST_OVERDUE, Pace},
    queue::Entry,
    search::SearchTask,
    state::Engine,
    table::Answer,
};

/// A needed point that is still out gets another stand-in once it has been out this many times
/// longer, or than this duration.
const BACKOFF: u32 = 4;
const LEAST_BACKOFF: Duration = Duration::from_millis(20);

/// A query that has no reply: its need, and its entry followed by those of its rivals.
struct Gap<'a> {
    need: Need,
    entries: Vec<&'a Entry>,
}

impl Engine {
    /// The time at which a search is next to go on without what it lacks, if nothing comes till then.
    pub fn closing_time(&self, pace: &Pace) -> Option<Duration> {
        self.due(self.search.as_ref().filter(|search| search.awaited().next().is_some())?, pace)
    }

    /// The record that closes a batch, if one is due `now`.
    pub fn poll_close(&mut self, pace: &Pace, now: Duration) -> Option<Close> {
        self.closing_time(pace).filter(|&due| due <= now)?;
        let search = self.search.as_ref()?;
        let out = search.awaited().filter_map(|ticket| self.table.open(ticket));
        let out = out.filter(|entry| entry.out_since().is_some() && !entry.is_straggler);
        let mut late: Vec<u64> = out.map(|entry| entry.id.0).collect();
        late.sort_unstable();
        late.dedup();

        let lacking = self.gaps(search).flat_map(|gap| gap.entries).map(|entry| entry.ticket);
        let places: Vec<_> = lacking.filter_map(|t| self.table.searched.place_of(t)).collect();
        for place in places {
            let note = |entry: &mut Entry| entry.waited = entry.age(now);
            self.table.searched.note(place, note);
        }
        Some(Close { late })
    }

    /// The evaluations to end `now`: those that are far overdue and of no use to a search. If nothing
    /// else can go out on these `workers`, or it only repeats a known point, one that is needed too.
    pub fn poll_endings(&self, pace: &mut Pace, workers: usize, now: Duration) -> Vec<EvalId> {
        let is_past = |entry: &Entry, is_pressing| {
            let limit = |since| Some(since + pace.far_overdue(since, is_pressing)?);
            entry.out_since().and_then(limit).is_some_and(|limit| now >= limit)
        };
        let entries = self.table.searched.entries().iter().chain(self.table.fixed.entries());
        let out: Vec<&Entry> = entries.filter(|entry| entry.out_since().is_some()).collect();
        let rivals: Vec<_> = self.search.iter().flat_map(|search| self.gaps(search)).collect();
        let is_rival = |entry: &Entry| {
            rivals.iter().flat_map(|gap| &gap.entries).any(|rival| rival.ticket == entry.ticket)
        };
        let (unused, needed): (Vec<&Entry>, Vec<&Entry>) =
            out.iter().partition(|entry| entry.is_late && !is_rival(entry));
        let is_pressing = 2 * unused.len() >= workers;
        let endings = unused.iter().filter(|entry| is_past(entry, is_pressing));
        let mut endings: Vec<EvalId> = endings.map(|entry| entry.id).collect();

        let is_stuck = unused.is_empty()
            && out.len() >= workers
            && needed.iter().all(|entry| is_past(entry, false));
        let may_end = |entry: &Entry| match entry.purpose {
            Purpose::Search => is_stuck,
            Purpose::Check | Purpose::Repeat => is_past(entry, false),
            _ => false,
        };
        if let Some(entry) = needed.into_iter().find(|entry| may_end(entry)) {
            endings.push(entry.id);
            pace.record_ending(now, entry.age(now).unwrap_or_default());
        }
        endings
    }

    /// Lets an evaluation that was ended go out again.
    pub fn hand_out_again(&mut self, id: EvalId) {
        self.table.take_back(|other| other == id);
    }

    /// An evaluation that is overdue `now`, and its age. None had begun before `queued`.
    pub fn overdue(
        &self,
        pace: &Pace,
        queued: Duration,
        now: Duration,
    ) -> Option<(EvalId, Duration)> {
        let age =
            |entry: &Entry| Some((entry.id, now.checked_sub(entry.out_since()?.max(queued))?));
        let oldest = self.table.front().foremost().find_map(age);
        oldest
            .filter(|&(_, age)| age >= LEAST_OVERDUE && pace.overdue().is_some_and(|at| age >= at))
    }

    /// When all that `search` lacks is late.
    fn due(&self, search: &SearchTask, pace: &Pace) -> Option<Duration> {
        // Only a rival's answer or the budget can end a batch that is not all out.
        let is_spent = self.affordable() == 0;
        if self.table.searched.has_waiting() && !is_spent && !search.needs.contains(&Need::Rival) {
            return None;
        }
        let may_come = |gap: &Gap| !is_spent || gap.entries[0].out_since().is_some();
        let gaps: Vec<Gap> = self.gaps(search).filter(may_come).collect();
        let began: Option<Vec<_>> = gaps.iter().map(|gap| gap.entries[0].out_since()).collect();
        let Some(since) = began?.into_iter().min() else { return Some(Duration::ZERO) };
        let patience = pace.patience(since, gaps.len(), self.counters.late == 0)?;
        let is_queued = search.needs.iter().filter(|need| need.is_paid()).count()
            > self.problem.points_in(search.width);
        let late_at = |need: Need, entry: &Entry| {
            let age = match (need, entry.waited) {
                (Need::Spare, _) if is_queued => patience.queued,
                (Need::Spare, _) => patience.spare,
                (Need::Wanted, _) => patience.wanted,
                (_, Some(waited)) => BACKOFF * waited.max(LEAST_BACKOFF),
                (_, None) => patience.needed,
            };
            Some(entry.out_since()? + age)
        };
        let times = gaps.iter().flat_map(|gap| gap.entries.iter().map(|e| late_at(gap.need, e)));
        times.max().flatten()
    }

    fn gaps<'a>(&'a self, search: &'a SearchTask) -> impl Iterator<Item = Gap<'a>> {
        let entry = |answer: &Answer| match *answer {
            Answer::Known(_) => None,
            Answer::Awaited(ticket) | Answer::Watched(ticket) => self.table.open(ticket),
        };
        let has_come = move |answer: &Answer| match *answer {
            Answer::Known(reply) => reply != Reply::Late,
            _ => entry(answer).and_then(Entry::reply).is_some_and(|reply| reply != Reply::Late),
        };
        let mut rest = search.answers.as_slice();
        search.needs.chunk_by(|_, next| next.is_alternative()).filter_map(move |needs| {
            let answers;
            (answers, rest) = rest.split_at(needs.len());
            entry(&answers[0]).filter(|first| needs[0].is_paid() && first.reply().is_none())?;
            let entries = answers.iter().filter_map(entry);
            (!answers.iter().any(has_come))
                .then(|| Gap { need: needs[0], entries: entries.collect() })
        })
    }
}
