//! The engine's state, and what each record does to it.

use std::collections::HashMap;

use zosah_cache::{Close, Evaluation, Launch, Purpose, Record, Run, Simulation};
use zosah_core::{
    Belief, Case, EvalId, Failure, Iteration, Ledger, Outcome, Point, PointKey, Reason, Reply,
    Score, Solution, Survey, Verdict,
};

use super::{
    approach::Approach, cases::Simulated, counters::Counters, incumbent::Incumbent,
    lengths::Lengths, limits::Limits, search::SearchTask, sweep::Sweep, table::Table,
};
use crate::{error::Error, options::Options, problem::Problem};

pub(crate) struct Engine {
    pub problem: Problem,
    pub limits: Limits,
    /// The width for the search and for fixed points.
    pub width: usize,
    /// With one, no search is run or replayed.
    pub sweep: Option<Sweep>,
    /// Every evaluation, if they are to be kept.
    pub history: Option<Vec<Evaluation>>,
    /// With the history, every simulation of a case.
    pub simulations: Vec<Simulation>,
    /// Whether the history keeps long outputs too.
    pub keeps_outputs: bool,
    /// The violation of each evaluation whose limited outputs are too long for the history.
    pub violations: HashMap<EvalId, f64>,
    /// The points that have failed and have had no value since, if they are to be kept.
    pub failed: Option<HashMap<PointKey, (EvalId, Point)>>,
    /// The iterations that were completed since the owner last took them.
    pub iterations: Vec<Iteration>,
    /// Where to set out while no point has all of this run's cases: the best one that has some.
    pub heir: Option<Point>,
    pub(super) simulated: Simulated,
    pub(super) counters: Counters,
    pub(super) incumbent: Incumbent,
    /// Among the feasible points.
    pub(super) approach: Approach,
    pub(super) lengths: Lengths,
    pub(super) table: Table,
    pub(super) ledger: Option<Ledger>,
    pub(super) search: Option<SearchTask>,
    pub(super) launched: Option<Launched>,
    /// The latest best point that came after its search had gone on without it, and whether the
    /// search has seen a stand-in for it.
    pub(super) late_best: Option<(EvalId, bool)>,
}

/// The latest launch. It outlasts a search that the journal departs from.
#[derive(Debug)]
pub(super) struct Launched {
    pub width: usize,
    /// The start that was asked for, and as the method has rounded it.
    pub asked: Point,
    pub start: Point,
    pub start_failure: Option<Failure>,
    /// What many starts had found, if this is a single search that follows them.
    survey: Option<Survey>,
}

/// # The fold
impl Engine {
    pub fn new(problem: Problem, limits: Limits, options: &Options) -> Self {
        Self {
            width: problem.width(),
            incumbent: Incumbent::new(problem.goal.clone(), &problem.variables),
            ledger: problem.ledger(),
            problem,
            limits,
            sweep: None,
            history: None,
            simulations: Vec::new(),
            heir: None,
            simulated: Simulated::new(options.store()),
            keeps_outputs: false,
            violations: HashMap::new(),
            failed: None,
            iterations: Vec::new(),
            counters: Counters::default(),
            approach: Approach::default(),
            lengths: Lengths::default(),
            table: Table::new(options.memo(), options.store()),
            search: None,
            launched: None,
            late_best: None,
        }
    }

    /// Takes the next record, live or from a journal, and lets the search go on if it can.
    ///
    /// # Errors
    ///
    /// If a launch does not fit the problem, as when the bounds have moved past its start. The
    /// engine is then without that search, and can go on.
    pub fn apply(&mut self, record: &Record) -> Result<(), Error> {
        if !self.problem.goal.scores_outputs() {
            return self.apply_scored(record, None);
        }
        let mut record = record.clone();
        let score = self.score(&mut record);
        self.apply_scored(&record, score)
    }

    /// The rest of [`apply`](Self::apply), for a record that has been through [`score`](Self::score).
    pub fn apply_scored(&mut self, record: &Record, score: Option<Score>) -> Result<(), Error> {
        let is_best = self.incumbent.offer(record);
        let row = score.as_ref().and_then(|score| score.row.as_ref());
        if let Some(row) = row.filter(|_| self.problem.needs_residuals) {
            self.table.keep_residuals(record, row);
            self.enter(record, row);
        }
        match record {
            Record::Run(run) => self.begin_run(run),
            Record::Launch(launch) if launch.is_sequel() => self.launch_sequel(launch),
            Record::Launch(launch) => self.launch(launch)?,
            Record::Evaluation(evaluation) => self.finish(evaluation, is_best),
            Record::Simulation(simulation) => self.finish_simulation(simulation),
            Record::Given(given) => {
                self.learn(&given.point, self.problem.goal.reply(&given.outcome), is_best);
            }
            Record::Close(close) => self.close(close),
            Record::Abandon(abandon) => self.abandon(EvalId(abandon.id)),
            _ => {}
        }
        self.settle_lengths(record, score.as_ref());
        while self.has_all_replies() && !self.must_wait() {
            self.advance();
        }
        Ok(())
    }

    fn begin_run(&mut self, run: &Run) {
        self.table.use_ids_to(run.next_id);
        // Nobody evaluates the late points of an earlier process any more.
        self.table.forget_stragglers();
        if self.start_failure().is_some() {
            // What was mended may have changed the other cases too, and no best point can show it.
            self.simulated.forget(self.incumbent.best().is_none() && self.heir.is_none());
            self.retire();
        }
    }

    fn launch(&mut self, launch: &Launch) -> Result<(), Error> {
        // After a late point has beaten the result, one search from there will do.
        let survey = self.survey().filter(|_| self.is_outdone());
        let starts = if survey.is_some() { 1 } else { self.problem.starts };
        let known = self.incumbent.best().map(|best| best.point.clone());
        self.retire();
        self.late_best = None;
        self.counters.end_batch();
        let Self { problem, table, counters, .. } = self;
        let search = self
            .sweep
            .is_none()
            .then(|| SearchTask::launch(launch, problem, (starts, known), table, counters));
        let asked = Point::new(launch.start.clone());
        let start = match &search {
            Some(Ok(search)) => search.start.clone(),
            Some(Err(_)) | None => asked.clone(),
        };
        self.launched =
            Some(Launched { width: launch.width, asked, start, start_failure: None, survey });
        self.search = search.transpose()?;
        Ok(())
    }

    /// Lets the search do without what it still lacks.
    fn close(&mut self, close: &Close) {
        self.number();
        for &id in &close.late {
            if let Some(place) = self.table.searched.place_of_id(EvalId(id)) {
                self.table.searched.note(place, |entry| entry.is_straggler = true);
            }
        }
        self.counters.late += close.late.len() as u64;
        self.search.iter_mut().for_each(|search| search.close(&self.table));
        self.clear_done();
        self.table.clear_late();
    }

    fn abandon(&mut self, id: EvalId) {
        if self.table.searched.place_of_id(id).is_none() {
            self.number();
        }
        if let Some(place) = self.table.searched.place_of_id(id) {
            self.table.searched.finish(place, Reply::Late);
        }
        self.counters.abandoned += 1;
    }

    fn finish_simulation(&mut self, simulation: &Simulation) {
        self.keep_simulation(simulation);
        self.count_simulation(simulation);
        if self.history.is_some() {
            let mut kept = simulation.clone();
            if let Outcome::Outputs(outputs) = &mut kept.outcome {
                outputs.retain(|(_, output)| self.keeps_outputs || output.is_short());
            }
            self.simulations.push(kept);
        }
    }

    fn finish(&mut self, evaluation: &Evaluation, is_best: bool) {
        let reply = self.problem.goal.reply(&evaluation.outcome);
        let culprit = |failure| Case::culprit(self.problem.goal.cases(), failure);
        if let Some(case) = evaluation.outcome.failure().and_then(culprit) {
            self.table.culprits.insert(evaluation.point.key(), case);
        }
        if evaluation.purpose == Purpose::Search {
            self.finish_searched(evaluation, reply, is_best);
        } else {
            self.finish_fixed(evaluation, reply, is_best);
        }
        self.table.use_ids_to(evaluation.id.0.saturating_add(1));
        self.counters.count(evaluation, self.has_cases());
        if evaluation.purpose == Purpose::Search
            && self.incumbent.goal().violation(&evaluation.outputs) == 0.0
        {
            self.approach.add(evaluation.id, reply);
        }
        if self.limits.is_uncounted.is_some_and(|is_uncounted| is_uncounted(evaluation)) {
            self.limits.evaluations = self.limits.evaluations.saturating_add(1);
        }
        self.sweep.iter_mut().for_each(|sweep| sweep.enter(evaluation));
        if let Some(history) = &mut self.history {
            let mut kept = evaluation.clone();
            kept.outputs.retain(|(_, output)| self.keeps_outputs || output.is_short());
            let goal = self.incumbent.goal();
            if goal.violation(&kept.outputs).is_infinite() {
                self.violations.insert(kept.id, goal.violation(&evaluation.outputs));
            }
            history.push(kept);
        }
        self.note_failure(evaluation, reply);
    }

    pub(super) fn note_failure(&mut self, evaluation: &Evaluation, reply: Reply) {
        if let Some(failed) = &mut self.failed {
            let Evaluation { id, purpose, ref point, .. } = *evaluation;
            match reply {
                Reply::Value(_) => drop(failed.remove(&point.key())),
                Reply::Failed if !purpose.is_replicate() && purpose != Purpose::Draw => {
                    failed.insert(point.key(), (id, point.clone()));
                }
                Reply::Failed | Reply::Late => {}
            }
        }
    }

    fn finish_searched(&mut self, evaluation: &Evaluation, reply: Reply, is_best: bool) {
        let Evaluation { id, ref point, ref outcome, .. } = *evaluation;
        let late = self.table.find(id).filter(|entry| entry.is_late);
        if let Some(entry) = late.filter(|_| is_best) {
            self.late_best = Some((id, entry.is_needed));
        }
        if let Some(failure) = outcome.failure().filter(|_| late.is_none())
            && let Some(launched) = self.launched.as_mut().filter(|one| one.start == *point)
        {
            launched.start_failure = Some(failure.clone());
        }
        while !self.table.finish(evaluation, reply, self.round_width()) {
            if self.has_all_replies() {
                // The journal went on where this run's limits would have stopped it.
                self.advance();
            } else {
                // Other options or another release asked for it, so the search cannot be followed.
                if !self.leave_sequel() {
                    self.retire();
                }
                return self.table.memo.insert(point.key(), reply);
            }
        }
    }

    fn finish_fixed(&mut self, evaluation: &Evaluation, reply: Reply, is_best: bool) {
        self.table.finish_fixed(evaluation.id, reply);
        if self.table.searched.place_of_id(evaluation.id).is_some() && !self.leave_sequel() {
            // The journal's search left this id free, so it had a shorter batch than this one.
            self.retire();
        }
        let streaks = self.search.iter_mut().map(|search| &mut search.streak);
        match (evaluation.purpose, reply) {
            (Purpose::Check, _) => streaks.for_each(|streak| streak.judge(reply != Reply::Failed)),
            (Purpose::Retry, Reply::Failed) => streaks.for_each(|streak| streak.end_outage()),
            (Purpose::Repeat | Purpose::Draw, _) => {}
            (Purpose::Given | Purpose::Sample, _) => self.learn(&evaluation.point, reply, is_best),
            _ => self.learn(&evaluation.point, reply, true),
        }
    }

    /// Takes a reply that no search asked for. If it `outdates` the search, a fresh one must set out.
    fn learn(&mut self, point: &Point, reply: Reply, outdates: bool) {
        if outdates {
            self.retire();
        }
        self.table.memo.insert(point.key(), reply);
    }

    /// Closes the search's batch, and takes its next one.
    fn advance(&mut self) {
        self.search.iter_mut().for_each(|search| search.close(&self.table));
        self.clear_done();
        self.incumbent.best().into_iter().for_each(|best| self.problem.goal.settle(&best.outputs));
        let Some(search) = &mut self.search else { return };
        self.counters.end_batch();
        search.advance(&mut self.table, &mut self.counters, self.lengths.counts());
        if let Some(belief) = search.belief().filter(|_| search.sequels.is_none()) {
            self.incumbent.heed(&belief);
            self.approach.drop_below(if belief.is_noisy {
                f64::NEG_INFINITY
            } else {
                belief.value
            });
        }
        for mut iteration in search.iterations() {
            iteration.f = self.problem.goal.value(iteration.f);
            self.iterations.push(iteration);
        }
    }

    /// Drops the search. What it has paid for goes into the memo.
    pub(super) fn retire(&mut self) {
        if self.search.take().is_some() {
            self.clear_done();
            self.table.clear_late();
        }
    }

    pub(super) fn clear_done(&mut self) {
        self.search.iter_mut().for_each(|search| search.collect(&self.table));
        self.table.clear_done(&self.search.iter().flat_map(SearchTask::awaited).collect());
    }

    pub(super) fn number(&mut self) {
        self.table.number(self.counters.rounds, self.round_width());
    }

    /// Whether the search runs, and lacks nothing.
    fn has_all_replies(&self) -> bool {
        self.table.searched.missing() == 0 && self.running().is_some()
    }

    /// Closes the complete batch, and says whether the run must stop or check before the next.
    fn must_wait(&mut self) -> bool {
        self.search.iter_mut().for_each(|search| search.close(&self.table));
        self.search.is_some() && self.start_failure().is_some()
            || self.reached_target().is_some()
            || self.reached_steps().is_some()
            || self.suspect().is_some()
    }
}

/// # Looking
impl Engine {
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    pub fn incumbent(&self) -> &Incumbent {
        &self.incumbent
    }

    pub fn next_id(&self) -> u64 {
        self.table.next_id()
    }

    /// What the memo holds for a point.
    pub fn recall(&self, point: &Point) -> Option<Reply> {
        self.table.memo.get(point.key())
    }

    /// What the search believes, if noise or a glitch have spoilt the best value.
    pub fn belief(&self) -> Option<Belief> {
        self.search.as_ref()?.belief()
    }

    /// Whether the search sees only values, and not the outputs behind them.
    pub fn ignores_rows(&self) -> bool {
        self.search.as_ref().is_some_and(|search| !search.method.needs_rows())
    }

    /// The width of the search, if the engine has one.
    pub fn search_width(&self) -> Option<usize> {
        self.search.as_ref().map(|search| search.width)
    }

    /// The width of the search's latest launch.
    pub fn launched_width(&self) -> Option<usize> {
        self.launched.as_ref().map(|launched| launched.width)
    }

    /// Whether the journal has evaluations that its search cannot take up here.
    pub fn has_departed(&self) -> bool {
        self.launched.is_some() && self.search.is_none() && self.start_failure().is_none()
    }

    /// The minima that many starts have found, with their scores.
    pub fn survey(&self) -> Option<Survey> {
        self.search.as_ref()?.survey().or_else(|| self.launched.as_ref()?.survey.clone())
    }

    /// Why the start has failed. Where there are other starts, that counts only once they have too.
    pub fn start_failure(&self) -> Option<&Failure> {
        let has_hope = self.incumbent.best().is_some() || self.running().is_some();
        self.launched
            .as_ref()?
            .start_failure
            .as_ref()
            .filter(|_| self.problem.starts == 1 || !has_hope)
    }

    /// The best value and the target, if the one has reached the other, and other values or the end
    /// of the search have borne it out.
    pub(super) fn reached_target(&self) -> Option<(f64, f64)> {
        let is_cleared =
            self.solution().is_some_and(|end| !matches!(end.reason, Reason::Jump { .. }));
        self.value_at_target().filter(|&(_, target)| {
            self.approach.is_borne_out(self.problem.goal.score(target))
                || is_cleared && !self.incumbent.is_isolated()
        })
    }

    /// The same, borne out or not.
    pub(super) fn value_at_target(&self) -> Option<(f64, f64)> {
        let best = self.incumbent.best().filter(|best| best.violation == 0.0);
        let best = best.filter(|_| !self.incumbent.goal().awaits_margins());
        let (target, best) = (self.limits.target?, best?.value);
        self.problem.goal.rank(best, target).is_le().then_some((best, target))
    }

    /// The limit on steps, if it has been reached.
    pub(super) fn reached_steps(&self) -> Option<u64> {
        self.limits.steps.filter(|&limit| self.counters.steps >= limit)
    }

    /// The limit that the search's failures in a row have broken, which puts the objective in doubt.
    pub(super) fn suspect(&self) -> Option<u64> {
        let search = self.search.as_ref()?;
        let default =
            20 + 3 * (self.problem.variables.len() + self.problem.points_in(search.width)) as u64;
        let usual = self.limits.failures_in_a_row.unwrap_or(default);
        search.streak.broken_limit(usual, search.verdict == Some(Verdict::Stalled))
    }

    pub(super) fn solution(&self) -> Option<&Solution> {
        self.search.as_ref()?.solution.as_ref()
    }

    fn running(&self) -> Option<&SearchTask> {
        self.search.as_ref().filter(|search| search.is_running())
    }

    /// How many evaluations make a round.
    fn round_width(&self) -> usize {
        self.running().map_or(1, |search| search.width)
    }
}
