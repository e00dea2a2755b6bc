//! One search, from its launch to its end.

use std::sync::Arc;

use zosah_cache::Launch;
use zosah_core::{
    Belief, Goal, Iteration, LimitScales, Need, Point, PointKey, Query, Replies, Reply, Request,
    Search, Solution, Survey, Verdict,
};

use super::{
    counters::Counters,
    queue::{Entry, Ticket},
    sequels::{Sequel, Sequels},
    streak::Streak,
    table::{Answer, Table},
};
use crate::{error::Error, problem::Problem};

/// A method that asks for nothing new in this many batches a start is going round in a circle.
const MAX_CACHED_BATCHES: u64 = 1000;

pub(super) struct SearchTask {
    /// The first point, as the method rounded it.
    pub start: Point,
    pub width: usize,
    pub streak: Streak,
    /// `None` while it runs.
    pub verdict: Option<Verdict>,
    /// Where it ended, unless it went round in a circle.
    pub solution: Option<Solution>,
    /// One for each query of its batch.
    pub answers: Vec<Answer>,
    pub needs: Vec<Need>,
    /// The places of the answers that it pays for, until the streak has counted them.
    fresh: Vec<usize>,
    /// While the method needs residuals, the point of each query.
    keys: Option<Vec<PointKey>>,
    pub sequels: Option<Sequels>,
    pub method: Search,
    /// The goal, if it has limits on parameters alone.
    guard: Option<Goal>,
    step: u64,
    cached_batches: u64,
    starts: u64,
}

impl SearchTask {
    pub fn launch(
        launch: &Launch,
        problem: &Problem,
        (starts, known): (u64, Option<Point>),
        table: &mut Table,
        counters: &mut Counters,
    ) -> Result<Self, Error> {
        let is_at_fault = starts == 1 || known.is_none();
        let mut method = problem.search(launch, starts, known)?;
        let queries = match method.advance(Replies::default()) {
            Request::Batch(first) => first.queries,
            Request::End(solution) => return Err(Error::input(solution.to_string())),
        };
        let start = queries[0].point.clone();
        // Whatever made the user's start fail may have made the others fail, and may be mended.
        if is_at_fault && table.memo.get(start.key()) == Some(Reply::Failed) {
            table.memo.forget_failures();
        }
        let mut search = Self {
            start,
            width: launch.width,
            streak: Streak::default(),
            verdict: None,
            solution: None,
            answers: Vec::new(),
            needs: Vec::new(),
            fresh: Vec::new(),
            keys: method.needs_rows().then(Vec::new),
            sequels: None,
            method,
            guard: problem.goal.limits_parameters().then(|| problem.goal.clone()),
            step: 0,
            cached_batches: 0,
            starts,
        };
        search.ask(queries, table, counters);
        Ok(search)
    }

    /// Goes on from the solution with any sequel that is to run.
    pub fn go_on(&mut self, width: usize, table: &mut Table, counters: &mut Counters) {
        (self.width, self.cached_batches) = (width, 0);
        if self.is_running() {
            self.advance(table, counters, Arc::default());
        }
    }

    /// Drops any sequel that runs, and says whether there has been one.
    pub fn leave_sequel(&mut self) -> bool {
        let Some(sequels) = &mut self.sequels else { return false };
        let dropped = sequels.running.take().map(|(sequel, _)| sequel);
        sequels.begun.retain(|&sequel| Some(sequel) != dropped);
        (self.answers, self.needs, self.fresh, self.keys) =
            (Vec::new(), Vec::new(), Vec::new(), Some(Vec::new()));
        true
    }

    pub fn is_running(&self) -> bool {
        self.verdict.is_none() || self.sequels.as_ref().is_some_and(|all| all.running.is_some())
    }

    /// The point that the method believes in, if noise or a glitch have spoilt the best value.
    pub fn belief(&self) -> Option<Belief> {
        self.method.belief()
    }

    pub fn survey(&self) -> Option<Survey> {
        self.method.survey()
    }

    pub fn scales(&self) -> &LimitScales {
        self.method.scales()
    }

    /// The iterations that its latest advance completed.
    pub fn iterations(&self) -> Vec<Iteration> {
        if self.sequels.is_some() { Vec::new() } else { self.method.iterations() }
    }

    /// The points that it still waits for.
    pub fn awaited(&self) -> impl Iterator<Item = Ticket> {
        self.answers.iter().filter_map(|answer| match *answer {
            Answer::Known(_) | Answer::Watched(_) => None,
            Answer::Awaited(ticket) => Some(ticket),
        })
    }

    /// Takes the replies that have come.
    pub fn collect(&mut self, table: &Table) {
        for answer in &mut self.answers {
            if let Answer::Awaited(ticket) | Answer::Watched(ticket) = *answer {
                *answer = table.open(ticket).and_then(Entry::reply).map_or(*answer, Answer::Known);
            }
        }
    }

    /// Ends its batch. What has not come is late.
    pub fn close(&mut self, table: &Table) {
        self.collect(table);
        self.answers.iter_mut().for_each(|answer| *answer = Answer::Known(reply(*answer)));
        self.fresh.drain(..).for_each(|place| self.streak.extend(reply(self.answers[place])));
    }

    /// Gives the method the replies of its closed batch, and takes its next batch or its solution.
    pub fn advance(&mut self, table: &mut Table, counters: &mut Counters, counts: Arc<[usize]>) {
        if self.cached_batches >= MAX_CACHED_BATCHES.saturating_mul(self.starts) {
            self.verdict = self.verdict.or(Some(Verdict::Stalled));
            self.sequels.iter_mut().for_each(|sequels| sequels.running = None);
            return;
        }
        match (self.tell_method(table, counts), &mut self.sequels) {
            (Request::Batch(next), Some(_)) => self.ask(next.queries, table, counters),
            (Request::End(solution), Some(sequels)) => {
                let sought_intervals =
                    matches!(sequels.running.take(), Some((Sequel::Intervals, _)));
                sequels.is_beaten = sought_intervals && solution.intervals().is_none();
                self.solution = Some(solution);
            }
            (Request::Batch(next), None) => {
                counters.steps += next.step - self.step;
                self.step = next.step;
                self.ask(next.queries, table, counters);
            }
            (Request::End(solution), None) => {
                counters.steps += 1;
                self.verdict = Some(solution.reason.verdict());
                self.solution = Some(solution);
            }
        }
    }

    fn tell_method(&mut self, table: &Table, counts: Arc<[usize]>) -> Request {
        self.needs.clear();
        let replies: Vec<Reply> = self.answers.drain(..).map(reply).collect();
        self.keys.take_if(|_| !self.method.needs_rows());
        let culprit = |key: &PointKey| Some((*key, *table.culprits.get(key)?));
        let culprits = self.keys.iter().flatten().filter_map(culprit).collect();
        let row = |(reply, key): (&Reply, PointKey)| {
            matches!(reply, Reply::Value(_)).then(|| table.residuals.get(key))?.map(Into::into)
        };
        let rows =
            replies.iter().zip(self.keys.iter_mut().flat_map(std::mem::take)).map(row).collect();
        let sequel = self.sequels.as_mut().and_then(|sequels| sequels.running.as_mut());
        let method = sequel.map_or(&mut self.method, |(_, method)| method);
        method.advance(Replies { replies, rows, counts, culprits, busy: table.stragglers() })
    }

    fn ask(&mut self, queries: Vec<Query>, table: &mut Table, counters: &mut Counters) {
        for query in queries {
            self.keys.iter_mut().for_each(|keys| keys.push(query.point.key()));
            let need = query.need;
            let is_beyond =
                self.guard.as_ref().is_some_and(|goal| !goal.allows(&query.point.to_vec()));
            let (answer, is_fresh) = match is_beyond {
                true => (Answer::Known(Reply::Failed), false),
                false => table.query(query, counters.steps),
            };
            match is_fresh {
                true => self.fresh.push(self.answers.len()),
                false => counters.cache_hits += u64::from(need.is_paid() && !is_beyond),
            }
            self.answers.push(answer);
            self.needs.push(need);
        }
        self.cached_batches = if self.fresh.is_empty() { self.cached_batches + 1 } else { 0 };
    }
}

fn reply(answer: Answer) -> Reply {
    match answer {
        Answer::Known(reply) => reply,
        Answer::Awaited(_) | Answer::Watched(_) => Reply::Late,
    }
}
