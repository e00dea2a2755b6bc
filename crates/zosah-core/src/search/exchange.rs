//! Sends a method's batches out, and deals with the replies that are late.
//!
//! A needed point that is late gets a *stand-in*: the same point but for its last bits. Whichever
//! comes first answers. Other late points are watched, so that the method may use them when they come.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::mailbox::{Mailbox, suspend};
use crate::{Batch, Need, Point, PointKey, Query, Reply, space::Space};

/// How often anything that has failed is tried again: a probe, a line search, a check, a late point.
pub const RETRIES: usize = 3;
/// A failed probe is tried again at this share of its offset.
pub const RETRY_SHARE: f64 = 0.9;
/// How many of the latest late points are still used if they come.
pub const WATCHED: usize = 64;
/// Late points narrow the batches by this factor at most.
pub const NARROWEST: usize = 8;
/// Times are uneven while this share of a batch was late. The share fades so with each batch.
const UNEVEN: f64 = 0.03;
const UNEVEN_FADE: f64 = 0.8;

/// What became of a query.
#[derive(Clone)]
pub struct Answer {
    /// The point that was asked for, or its stand-in.
    pub point: Point,
    pub reply: Reply,
    pub outputs: Option<Arc<[f64]>>,
}

impl Answer {
    pub fn value(&self) -> Option<f64> {
        if let Reply::Value(value) = self.reply { Some(value) } else { None }
    }

    /// Whether it says more than `other`, which is for the same query.
    fn beats(&self, other: &Self) -> bool {
        self.reply != Reply::Late && !matches!(other.reply, Reply::Value(_))
    }
}

pub struct Exchange {
    mailbox: Arc<Mutex<Mailbox>>,
    /// How many workers are held by late points.
    pub busy: usize,
    /// The width while nothing is late.
    pub workers: usize,
    /// The largest share of a batch that was late, faded by its age.
    late_share: f64,
    /// Late points that have come with a value, until the method takes them.
    pub arrived: Vec<Answer>,
    /// The values of points that have lost their race. The method has no use for them, but one may
    /// be the lowest of the run.
    pub echoes: Vec<Answer>,
    /// False while the method relies on values that are exactly equal.
    pub allows_duplicates: bool,
    /// Whether a needed point was given up, and answered as a failure.
    pub has_given_up: bool,
    /// The late points that the method went on without, the oldest first.
    watched: Vec<Point>,
    /// The late points that have lost their race.
    losers: Vec<Point>,
    /// What answered for each needed point that never came, if anything did.
    stand_ins: HashMap<PointKey, Option<Point>>,
}

/// The tries at one needed point.
#[derive(Default)]
struct Tries {
    count: usize,
    /// The points that were late, from the original on. Any of them may still answer.
    rivals: Vec<Point>,
}

impl Exchange {
    pub fn new(mailbox: Arc<Mutex<Mailbox>>, workers: usize) -> Self {
        let (arrived, echoes, watched, losers, stand_ins) = Default::default();
        Self {
            mailbox,
            busy: 0,
            allows_duplicates: true,
            workers,
            late_share: 0.0,
            arrived,
            echoes,
            losers,
            has_given_up: false,
            watched,
            stand_ins,
        }
    }

    /// The workers that late points leave free. Where times are uneven, room is kept for so many
    /// `duplicates`, as far as that leaves as many for the batch itself.
    pub fn width_beside(&self, duplicates: usize) -> usize {
        let free = self.free().max(self.workers.div_ceil(NARROWEST));
        if self.races() { free - duplicates.min(free.saturating_sub(duplicates)) } else { free }
    }

    /// Whether many points of the latest batches were late.
    pub fn is_uneven(&self) -> bool {
        self.late_share > UNEVEN
    }

    fn races(&self) -> bool {
        self.is_uneven() && self.allows_duplicates
    }

    fn free(&self) -> usize {
        self.workers.saturating_sub(self.busy)
    }

    /// The point that has the value which the method knows for `point`.
    pub fn evaluated(&self, point: Point) -> Point {
        self.stand_ins.get(&point.key()).cloned().flatten().unwrap_or(point)
    }

    /// A probe around the stand-in of its centre, if that has one, so that their difference is exact.
    fn recentred(&self, probe: Point) -> Point {
        match self.stand_ins.get(&probe.base_key()) {
            Some(Some(centre)) if centre.changes().is_empty() => {
                centre.base_with(probe.changes().iter().copied())
            }
            _ => probe,
        }
    }

    /// An answer for each query. None of those that are [`Need::Needed`] is late.
    pub async fn ask(&mut self, space: &Space, step: u64, mut queries: Vec<Query>) -> Vec<Answer> {
        if !self.stand_ins.is_empty() {
            for query in &mut queries {
                query.point = self.evaluated(self.recentred(query.point.clone()));
            }
        }
        let needs: Vec<Need> = queries.iter().map(|query| query.need).collect();
        let is_known_late =
            |query: &Query| query.need == Need::Needed && self.watched.contains(&query.point);
        let are_all_late = queries.iter().all(is_known_late);
        self.watched.retain(|point| queries.iter().all(|query| query.point != *point));
        let late = |query: Query| Answer { point: query.point, reply: Reply::Late, outputs: None };
        let mut answers = match are_all_late {
            true => queries.into_iter().map(late).collect(),
            false => self.send_with_duplicates(space, step, queries).await,
        };
        let is_late = |place: &usize| answers[*place].reply == Reply::Late;
        let (needed, others): (Vec<usize>, Vec<usize>) =
            (0..needs.len()).filter(is_late).partition(|&place| needs[place] == Need::Needed);
        self.insist(space, step, &mut answers, needed).await;
        self.watched.extend(others.into_iter().map(|place| answers[place].point.clone()));
        keep_latest(&mut self.watched);
        keep_latest(&mut self.losers);
        answers
    }

    /// Where times are uneven, a batch takes as long as the slowest point that it wants. So workers
    /// that it leaves idle race those points with duplicates.
    async fn send_with_duplicates(
        &mut self,
        space: &Space,
        step: u64,
        queries: Vec<Query>,
    ) -> Vec<Answer> {
        let room = if self.races() { self.free().saturating_sub(queries.len()) } else { 0 };
        // The curvature of a plane is lost with any one of its probes, so those come second.
        let places = || 0..queries.len();
        let wanted = places().filter(|&k| queries[k].need != Need::Spare);
        let probes =
            places().filter(|&k| queries[k].need == Need::Spare && queries[k].plane.is_some());
        let raced: Vec<usize> = wanted.chain(probes).take(room).collect();
        let (mut batch, mut duplicates) = (Vec::with_capacity(queries.len()), Vec::new());
        for (k, query) in queries.into_iter().enumerate() {
            let duplicate = raced.contains(&k).then(|| space.stand_in(&query.point)).flatten();
            batch.push(query);
            if let Some(duplicate) = duplicate {
                duplicates.push(batch.len());
                batch.push(Query::from(duplicate).with(Need::Twin));
            }
        }
        let mut answers = self.send(step, batch).await;
        let late = answers.iter().filter(|answer| answer.reply == Reply::Late).count();
        self.late_share = (UNEVEN_FADE * self.late_share).max(late as f64 / answers.len() as f64);
        for place in duplicates.into_iter().rev() {
            let (mut duplicate, original) = (answers.remove(place), &mut answers[place - 1]);
            if duplicate.beats(original) {
                self.stand_ins.insert(original.point.key(), Some(duplicate.point.clone()));
                std::mem::swap(original, &mut duplicate);
            }
            if original.reply != Reply::Late {
                self.note_loser(duplicate);
            }
        }
        answers
    }

    /// Asks for the late points at these `places` and their stand-ins, until each has an answer.
    async fn insist(
        &mut self,
        space: &Space,
        step: u64,
        answers: &mut [Answer],
        places: Vec<usize>,
    ) {
        let mut open: Vec<_> = places.into_iter().map(|place| (place, Tries::default())).collect();
        loop {
            open.retain(|(place, tries)| {
                let answer = &mut answers[*place];
                let original = tries.rivals.first().unwrap_or(&answer.point).key();
                let is_lost = tries.count == RETRIES || self.is_lost(original);
                if answer.reply == Reply::Late && is_lost {
                    (answer.reply, self.has_given_up) = (Reply::Failed, true);
                    self.stand_ins.insert(original, None);
                } else if answer.reply != Reply::Late && answer.point.key() != original {
                    self.stand_ins.insert(original, Some(answer.point.clone()));
                }
                answer.reply == Reply::Late
            });
            if open.is_empty() {
                return;
            }
            let (mut queries, mut owners) = (Vec::new(), Vec::new());
            for (place, tries) in &mut open {
                let point = &mut answers[*place].point;
                tries.count += 1;
                if let Some(stand_in) = space.stand_in(point) {
                    tries.rivals.push(std::mem::replace(point, stand_in));
                }
                queries.push(Query::from(point.clone()));
                let rivals = tries.rivals.iter().cloned();
                queries.extend(rivals.map(|rival| Query::from(rival).with(Need::Rival)));
                owners.resize(queries.len(), *place);
            }
            let raced: Vec<_> = owners.into_iter().zip(self.send(step, queries).await).collect();
            for (place, answer) in &raced {
                if answer.beats(&answers[*place]) {
                    answers[*place] = answer.clone();
                }
            }
            for (place, answer) in raced {
                if answers[place].reply != Reply::Late && answers[place].point != answer.point {
                    self.note_loser(answer);
                }
            }
        }
    }

    fn note_loser(&mut self, loser: Answer) {
        match loser.reply {
            Reply::Value(_) => self.echoes.push(loser),
            Reply::Late => self.losers.push(loser.point),
            Reply::Failed => {}
        }
    }

    fn is_lost(&self, key: PointKey) -> bool {
        matches!(self.stand_ins.get(&key), Some(None))
    }

    /// One batch, with the watched points behind it.
    async fn send(&mut self, step: u64, mut queries: Vec<Query>) -> Vec<Answer> {
        let (count, watched) = (queries.len(), self.watched.len());
        let late = self.watched.drain(..).chain(self.losers.drain(..));
        queries.extend(late.map(|point| Query::from(point).with(Need::Watched)));
        let mut answers = self.post(step, queries).await;
        answers.drain(count + watched..).for_each(|loser| self.note_loser(loser));
        for answer in answers.drain(count..) {
            match answer.reply {
                Reply::Value(_) => self.arrived.push(answer),
                Reply::Late => self.watched.push(answer.point),
                Reply::Failed => {}
            }
        }
        keep_latest(&mut self.arrived);
        answers
    }

    /// Hands exactly these queries to the search's owner, and waits for its mail.
    pub async fn post(&mut self, step: u64, queries: Vec<Query>) -> Vec<Answer> {
        let points: Vec<Point> = queries.iter().map(|query| query.point.clone()).collect();
        self.mailbox.lock().batch = Batch { step, queries };
        suspend().await;
        let mut mail = self.mailbox.lock();
        self.busy = mail.busy;
        let mut replies = std::mem::take(&mut mail.replies).into_iter();
        let mut rows = std::mem::take(&mut mail.rows).into_iter();
        let answer = |point| Answer {
            point,
            reply: replies.next().unwrap_or(Reply::Failed),
            outputs: rows.next().flatten(),
        };
        points.into_iter().map(answer).collect()
    }
}

fn keep_latest<T>(list: &mut Vec<T>) {
    list.drain(..list.len().saturating_sub(WATCHED));
}
