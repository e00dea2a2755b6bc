//! One search, from its launch to its end.

use std::sync::Arc;

use zosah_cache::Launch;
use zosah_core::{
    Belief, Goal, Intervals, Iteration, LimitScales, Need, Point, PointKey, Query, Replies, Reply,
    Request, Search, Solution, Survey, Verdict,
};

use super::{
    counters::Counters,
    queue::{Entry, Ticket},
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
    /// Whether this run's intervals have been launched around its solution.
    pub has_profiled: bool,
    /// Whether they have met a better fit.
    pub is_beaten: bool,
    method: Search,
    /// The search for intervals, if the journal has launched any. It is `Some` while it runs.
    profile: Option<Option<Search>>,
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
            has_profiled: false,
            is_beaten: false,
            method,
            profile: None,
            guard: problem.goal.limits_parameters().then(|| problem.goal.clone()),
            step: 0,
            cached_batches: 0,
            starts,
        };
        search.ask(queries, table, counters);
        Ok(search)
    }

    /// Goes on from the solution with a search for intervals.
    pub fn profile(
        &mut self,
        method: Option<Search>,
        width: usize,
        table: &mut Table,
        counters: &mut Counters,
    ) {
        (self.profile, self.width, self.cached_batches) = (Some(method), width, 0);
        if self.is_profiling() {
            self.advance(table, counters, Arc::default());
        }
    }

    /// Drops that search and its results, and says whether there has been one.
    pub fn leave_profile(&mut self) -> bool {
        let Some(profile) = &mut self.profile else { return false };
        (*profile, self.has_profiled, self.is_beaten) = (None, false, false);
        (self.answers, self.needs, self.fresh, self.keys) =
            (Vec::new(), Vec::new(), Vec::new(), Some(Vec::new()));
        self.solution.iter_mut().for_each(|solution| solution.forget_intervals());
        true
    }

    /// The ends so far, while they are sought.
    pub fn intervals(&self) -> Option<Intervals> {
        self.profile.as_ref()?.as_ref()?.intervals()
    }

    pub fn is_profiling(&self) -> bool {
        matches!(self.profile, Some(Some(_)))
    }

    pub fn is_running(&self) -> bool {
        self.verdict.is_none() || self.is_profiling()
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
        if self.profile.is_some() { Vec::new() } else { self.method.iterations() }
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
            self.profile.iter_mut().for_each(|profile| *profile = None);
            return;
        }
        match self.tell_method(table, counts) {
            Request::Batch(next) if self.is_profiling() => self.ask(next.queries, table, counters),
            Request::End(solution) if self.is_profiling() => {
                (self.profile, self.is_beaten) = (Some(None), solution.intervals().is_none());
                self.solution = Some(solution);
            }
            Request::Batch(next) => {
                counters.steps += next.step - self.step;
                self.step = next.step;
                self.ask(next.queries, table, counters);
            }
            Request::End(solution) => {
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
        let row = |(reply, key): (&Reply, PointKey)| {
            matches!(reply, Reply::Value(_)).then(|| table.residuals.get(key))?.map(Into::into)
        };
        let rows =
            replies.iter().zip(self.keys.iter_mut().flat_map(std::mem::take)).map(row).collect();
        let method = self.profile.as_mut().and_then(Option::as_mut).unwrap_or(&mut self.method);
        method.advance(Replies { replies, rows, counts, busy: table.stragglers() })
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
