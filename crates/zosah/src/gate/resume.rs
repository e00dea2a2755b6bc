//! Streaming a journal back through the gate.

use std::collections::HashMap;

use zosah_cache::{Journal, Launch, Purpose, Record};
use zosah_core::PointKey;

use super::{Solver, check::Check, course::Course, ledger::number};
use crate::{Error, EvalId, Evaluation, Point};

/// What a replay learns besides the evaluations.
#[derive(Default)]
struct Replay {
    /// The start and the width of the latest search.
    launch: Option<(Point, usize)>,
    /// The start that the user gave last.
    start: Option<Point>,
    /// The points to retry.
    failed: HashMap<PointKey, (EvalId, Point)>,
}

impl Solver {
    /// Replays the journal, if there is one, and lines up what must come before the search.
    pub(super) fn resume(&mut self) -> Result<(), Error> {
        let mut replay = Replay::default();
        if let Some(path) = self.options.journal.clone() {
            let header = self.problem.header(self.options.fingerprint.clone());
            let journal = Journal::open(path, &header, |record| self.replay(record, &mut replay))?;
            self.journal = Some(journal);
        }
        self.resumed = self.ledger.evaluations;
        if let Some((_, width)) = replay.launch
            && self.options.width.or(self.options.workers).is_none()
        {
            self.width = width.max(1);
        }
        if let Some(best) = self.ledger.best_paid.clone().filter(|_| !self.options.trust_journal) {
            self.check = Some(Check::new(best, &mut self.ledger));
        }
        if let Some(sweep) = &self.sweep {
            let missing = sweep.missing(self.options.retry_failed);
            self.ledger.cache_hits += (sweep.len() - missing.len()) as u64;
            self.problem.default_budget = self.resumed + missing.len() as u64;
            self.set_errand(Purpose::Sweep, missing);
        } else {
            self.take_up_the_search(replay);
        }
        Ok(())
    }

    fn take_up_the_search(&mut self, replay: Replay) {
        if self.start_failed {
            return self.abandon_course();
        }
        let newly_known =
            self.ledger.best().filter(|best| best.id.is_none()).zip(self.course.as_ref());
        if newly_known.is_some_and(|(best, course)| best.point != course.start) {
            self.abandon_course();
        }
        if replay.launch.is_some() && self.course.is_none() {
            self.note(
                "the journal departs from this search, which began afresh from the best point",
            );
        }
        if replay.start.is_some_and(|start| start != self.problem.start) {
            self.note("the start has changed, but the run went on from where its journal ended");
        }
        let mut failed: Vec<_> = replay.failed.into_values().collect();
        failed.retain(|(_, point)| self.problem.contains(point));
        failed.sort_by_key(|(id, _)| *id);
        if !failed.is_empty() {
            self.set_errand(Purpose::Retry, failed.into_iter().map(|(_, point)| point));
        }
    }

    fn replay(&mut self, record: Record, replay: &mut Replay) {
        match record {
            Record::Run(run) if run.method != "sweep" => replay.start = Some(Point::new(run.start)),
            Record::Launch(Launch { width, start }) => {
                self.abandon_course();
                self.start_failed = false;
                if self.sweep.is_none() {
                    // It cannot be followed if, say, the bounds have moved past its start.
                    self.course =
                        Course::launch(&self.problem, &start, width, &mut self.ledger).ok();
                }
                let rounded = self.course.as_ref().map(|course| course.start.clone());
                replay.launch = Some((rounded.unwrap_or_else(|| Point::new(start)), width));
            }
            Record::Evaluation(evaluation) => self.replay_evaluation(evaluation, replay),
            _ => {}
        }
    }

    fn replay_evaluation(&mut self, evaluation: Evaluation, replay: &mut Replay) {
        let searched = evaluation.purpose == Purpose::Search;
        let followed = searched && self.follow(&evaluation).is_some();
        if !followed {
            self.absorb(&evaluation);
        }
        self.ledger.enter(&evaluation, |point| followed || self.problem.contains(point));
        if let Some(sweep) = &mut self.sweep {
            sweep.enter(&evaluation);
        }
        let Evaluation { id, purpose, point, outcome, .. } = evaluation;
        if outcome.value().is_some() {
            replay.failed.remove(&point.key());
            return;
        }
        self.start_failed |=
            searched && replay.launch.as_ref().is_some_and(|(start, _)| *start == point);
        if self.options.retry_failed && purpose != Purpose::Check {
            replay.failed.insert(point.key(), (id, point));
        }
    }

    /// Gives the search a journalled evaluation, if that is one which it asks for.
    fn follow(&mut self, evaluation: &Evaluation) -> Option<()> {
        let course = self.course.as_mut()?;
        while course.can_advance() {
            course.advance(&mut self.ledger);
        }
        let slot = course.batch.find_journalled(evaluation.id, evaluation.point.key())?;
        course.batch.settle(slot, number(&evaluation.outcome));
        course.count_failures();
        self.ledger.next_id = self.ledger.next_id.max(course.batch.end_id());
        Some(())
    }

    /// Takes an evaluation that the search did not ask for.
    pub(super) fn absorb(&mut self, Evaluation { purpose, point, outcome, .. }: &Evaluation) {
        let streak = self.course.as_mut().map(|course| &mut course.streak);
        match (purpose, outcome.value(), streak) {
            (Purpose::Check, value, Some(streak)) => streak.judge(value.is_some()),
            (Purpose::Retry, None, Some(streak)) => streak.pardon(),
            (Purpose::Check, _, None) => {}
            // The search knows less than the journal now, so it must begin afresh.
            _ => {
                self.abandon_course();
                self.ledger.memo.insert(point.key(), number(outcome));
            }
        }
    }

    pub(super) fn abandon_course(&mut self) {
        if let Some(course) = self.course.take() {
            course.batch.store(&self.ledger.memo);
        }
    }
}
