//! Several searches, which their owner sees as one. Their order never depends on timing.

use crate::{
    Point, Query, Replies, Request, Search, Settings, Solution, Variable,
    problem::Rank,
    search::{Answer, Oracle},
};

/// Points whose answers may come over several batches. They are answered in their order.
#[derive(Default)]
pub struct Pending {
    pub queries: Vec<Query>,
    pub answers: Vec<Answer>,
    /// For each answer, how many points were asked for up to it.
    pub orders: Vec<usize>,
    /// How many of the open queries go out in the next batch.
    pub due: usize,
}

/// A search with its latest batch.
pub struct Job {
    pub search: Search,
    pub pending: Pending,
    /// The steps that it has made, the value at its iterate, and the σ of that.
    pub steps: u64,
    pub f: f64,
    pub sigma: f64,
}

/// What became of a job when its batch was answered.
pub enum Event {
    Stepped,
    /// Its descent sees nothing more to gain, and would check the point next.
    Settled,
    Ended(Solution),
}

impl Pending {
    /// All of the `queries` are due.
    pub fn new(queries: Vec<Query>) -> Self {
        Self { due: queries.len(), queries, ..Self::default() }
    }

    /// The queries that have no answer yet.
    pub fn open(&self) -> &[Query] {
        &self.queries[self.answers.len()..]
    }
}

/// Sends what is due of each, in one batch.
pub async fn run_round(oracle: &mut Oracle, all: Vec<&mut Pending>) {
    let queries = all.iter().flat_map(|pending| &pending.open()[..pending.due]).cloned().collect();
    let mut answers = (oracle.evaluations + 1..).zip(oracle.relay(queries).await);
    for pending in all {
        for (order, answer) in answers.by_ref().take(std::mem::take(&mut pending.due)) {
            pending.orders.push(order);
            pending.answers.push(answer);
        }
    }
}

impl Job {
    /// A search for the oracle's goal over these `variables`, at this `width`. `None` if they are invalid.
    pub fn spawn(oracle: &Oracle, variables: &[Variable], width: usize) -> Option<Self> {
        let search =
            Search::new(variables, &Settings { width, ..oracle.settings.clone() }, &oracle.goal)
                .ok()?;
        Some(Self { search, pending: Pending::default(), steps: 0, f: f64::NAN, sigma: 0.0 })
    }

    /// Hands the answers to the search, and takes its next batch. The oracle learns what it has
    /// found out about the limits and about outliers.
    pub fn advance(&mut self, oracle: &mut Oracle) -> Event {
        let answers = std::mem::take(&mut self.pending).answers.into_iter();
        let (replies, rows) = answers.map(|answer| (answer.reply, answer.outputs)).unzip();
        let counts = oracle.mailbox.lock().counts.clone();
        let culprits = oracle.mailbox.lock().culprits.clone();
        let request = self.search.advance(Replies { replies, rows, counts, culprits, busy: 0 });
        oracle.adopt(oracle.scales.clone().joined(self.search.scales()));
        self.search.outliers().into_iter().for_each(|value| oracle.reject(value));
        if let Some(last) = self.search.iterations().last() {
            (self.f, self.sigma) = (last.f, last.noise);
        }
        match request {
            Request::End(solution) => Event::Ended(solution),
            Request::Batch(batch) => {
                (self.pending, self.steps) = (Pending::new(batch.queries), batch.step);
                if self.search.has_settled() { Event::Settled } else { Event::Stepped }
            }
        }
    }
}

/// The `variables`, moved to another `start`. Their scales stay those of the user's.
pub fn moved_to(variables: &[Variable], start: &Point) -> Vec<Variable> {
    let moved = |(variable, start): (&Variable, f64)| Variable {
        start: start.clamp(variable.lower, variable.upper),
        reference: Some(variable.typical()),
        ..variable.clone()
    };
    variables.iter().zip(start.to_vec()).map(moved).collect()
}

/// That of each answer that has come.
pub fn ranks(pending: &Pending, oracle: &Oracle) -> Vec<Rank> {
    let rank = |answer: &Answer| {
        answer.value().map_or(Rank::NONE, |f| oracle.rank(f, answer.outputs.as_deref()))
    };
    pending.answers.iter().map(rank).collect()
}
