//! The loop of many starts. Each batch is filled from the tests for ridges, then from the searches,
//! the best first, and then from the sample.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;

use super::{
    draws::{Draws, Origin},
    launcher::Launcher,
    local_search::{LocalSearch, Stage},
    race::Race,
    visit::{Merit, Visit},
};
use crate::{
    Batch, Belief, Goal, InvalidInput, Iteration, Need, Point, Query, Reason, Search, Settings,
    Solution, Survey, Variable,
    search::mailbox::{Mailbox, suspend},
    space::cube::Cube,
    strategy::pending::{Outcome2, Pending},
    tuning,
};

impl Search {
    /// As [`Self::for_goal`], from at most so many `starts`: that of the variables, and others inside
    /// their bounds. It ends at the best minimum, and its [`survey`](Self::survey) lists them all.
    ///
    /// A point that is `known` to be good is searched from at the end, unless a better one was found.
    ///
    /// # Errors
    ///
    /// As [`Self::for_goal`], or if there are several starts and a variable lacks a bound.
    pub fn with_starts(
        variables: &[Variable],
        settings: &Settings,
        goal: &Goal,
        starts: u64,
        known: Option<Point>,
    ) -> Result<Self, InvalidInput> {
        let single = Self::for_goal(variables, settings, goal)?;
        let cube = (starts > 1).then(|| Cube::new(variables)).transpose()?;
        let Some(cube) = cube.filter(|cube| cube.dimension() > 0) else { return Ok(single) };
        let start = Point::new(variables.iter().map(|variable| variable.start).collect());
        Ok(single.steered(starts, |mailbox, needs_rows| {
            let strategy = Multistart {
                launcher: Launcher::new(variables, settings, goal, cube.dimension()),
                sample: Draws::new(cube.dimension(), settings.seed),
                cube,
                race: Race::default(),
                drawn: Vec::new(),
                stray: None,
                left: starts,
                counts: Counts::default(),
                is_noisy: None,
                mailbox,
                needs_rows,
            };
            strategy.run(start, known)
        }))
    }
}

struct Multistart {
    cube: Cube,
    launcher: Launcher,
    sample: Draws,
    race: Race,
    /// The points of the sample that are in the batch, or late.
    drawn: Vec<(Origin, Pending)>,
    /// The best point that belongs to no search. The run may not end while it beats them all.
    stray: Option<Visit>,
    /// How many more starts may be made.
    left: u64,
    counts: Counts,
    /// Once a search has had a belief: whether any found noise, or else only glitches.
    is_noisy: Option<bool>,
    mailbox: Arc<Mutex<Mailbox>>,
    needs_rows: Arc<AtomicBool>,
}

#[derive(Default)]
struct Counts {
    starts: u64,
    steps: u64,
    /// All queries, and those of locals that were resumed.
    asked: u64,
    refined: u64,
    /// The times in a row that the sample had no start to give.
    barren: u64,
    /// The workers that late points hold.
    busy: usize,
}

/// Whose pending some queries of a batch belong to.
#[derive(Clone, Copy)]
enum Owner {
    Ridge(usize),
    LocalSearch(usize),
    Drawn(usize),
}

/// The owners of a batch, each with its number of queries.
type Shares = Vec<(Owner, usize)>;

/// # The loop
impl Multistart {
    async fn run(mut self, start: Point, known: Option<Point>) -> Solution {
        self.launch(Visit { place: self.cube.place(&start), point: start, merit: Merit::NONE });
        self.search().await;
        if let Some(known) = known {
            let mut pending = Pending::new(vec![known.into()]);
            pending.answers = self.ask(pending.queries.clone()).await;
            // It was evaluated before all others, so it wins a tie.
            pending
                .answers
                .iter_mut()
                .flat_map(|one| &mut one.merit)
                .for_each(|merit| merit.order = 0);
            let is_new = |known: &Visit| self.race.locals[0].best.point != known.point;
            self.stray = pending.best(&self.cube).filter(is_new);
            self.search().await;
        }
        self.publish();
        match self.race.locals.swap_remove(0) {
            LocalSearch { stage: Stage::Ended(solution), .. } => solution,
            local => Solution::new(Reason::FailedStart, local.best.point, f64::NAN),
        }
    }

    async fn search(&mut self) {
        while let Some(plan) = self.plan() {
            let mut queries = Vec::new();
            for &(owner, count) in &plan {
                queries.extend_from_slice(&self.pending(owner).open()[..count]);
            }
            let mut answers = self.ask(queries).await.into_iter();
            for (owner, count) in plan {
                self.pending(owner).answers.extend(answers.by_ref().take(count));
            }
            self.take_sample();
            self.take_steps();
        }
    }

    async fn ask(&mut self, queries: Vec<Query>) -> Vec<Outcome2> {
        let count = queries.len();
        self.publish();
        self.mailbox.lock().batch = Batch { step: self.counts.steps, queries };
        suspend().await;
        let mail = std::mem::take(&mut *self.mailbox.lock());
        let answer = |k: usize| {
            let value = mail.values.get(k).copied().filter(|value| value.is_finite());
            let row = value.and_then(|_| mail.outputs.get(k).cloned().flatten());
            let violation =
                row.as_ref().map_or(0.0, |row| self.launcher.goal.violation_of_row(row));
            let order = self.counts.asked + 1 + k as u64;
            let merit = value.map(|value| Merit { value, violation, order });
            Outcome2 { merit, row, is_late: mail.late.contains(&k) }
        };
        let answers: Vec<Outcome2> = (0..count).map(answer).collect();
        let length = answers.iter().find_map(|answer| Some(answer.row.as_ref()?.len()));
        self.launcher.row_length = length.unwrap_or(self.launcher.row_length);
        (self.counts.asked, self.counts.busy) = (self.counts.asked + count as u64, mail.busy);
        answers
    }

    fn pending(&mut self, owner: Owner) -> &mut Pending {
        match owner {
            Owner::Ridge(k) => &mut self.race.ridges[k].pending,
            Owner::LocalSearch(k) => &mut self.race.locals[k].pending,
            Owner::Drawn(k) => &mut self.drawn[k].1,
        }
    }

    /// Tells the owner of the minima, and what the leader has to say.
    fn publish(&mut self) {
        let mut mail = self.mailbox.lock();
        let (starts, doubtful) =
            (self.counts.starts, self.race.lone_starts() + self.race.under_way());
        mail.survey = Some(Survey::new(self.race.minima(), starts, doubtful));
        let Some(leader) = self.race.locals.first_mut().filter(|t| t.best.has_value()) else {
            return;
        };
        let renumber = |iteration| Iteration { index: self.counts.steps, ..iteration };
        mail.iterations = leader.iterations.drain(..).map(renumber).collect();
        let best = self.stray.as_ref().filter(|stray| stray.beats(&leader.best));
        let own = leader.belief.clone().filter(|_| best.is_none());
        let Visit { point, merit, .. } = best.unwrap_or(&leader.best);
        mail.belief = self.is_noisy.map(|is_noisy| match own {
            Some(belief) => Belief { is_noisy, ..belief },
            None => Belief { x: point.clone(), value: merit.value, is_noisy },
        });
        if let Some(found) =
            leader.search.as_ref().map(Search::tolerances).filter(|t| !t.is_empty())
        {
            self.launcher.goal.tolerate(found);
            mail.tolerances = Some(found.clone());
        }
    }
}

/// # Filling a batch
impl Multistart {
    /// `None` once nothing is left to do.
    fn plan(&mut self) -> Option<Shares> {
        let had_starts = self.left > 0;
        self.resume();
        let ridges = self.race.ridges.iter().map(|ridge| ridge.pending.open().len());
        let mut plan: Shares =
            ridges.enumerate().map(|(k, count)| (Owner::Ridge(k), count)).collect();
        let mut room = self.room().saturating_sub(plan.iter().map(|&(_, count)| count).sum());
        let mut k = 0;
        while room > 0 && (k < self.race.locals.len() || self.launch_next(plan.is_empty())) {
            let local = &self.race.locals[k];
            if local.is_running {
                let count = fitting(local, &mut room);
                self.counts.refined += if local.is_resumed { count as u64 } else { 0 };
                plan.push((Owner::LocalSearch(k), count));
            }
            k += 1;
        }
        // Before that, too little is known for the best minimum to be worth varying.
        let is_explored = self.race.locals.len() - self.race.running() >= tuning::VARY_AFTER;
        let best = self.race.leader().filter(|_| is_explored).map(|leader| &leader.best.place);
        for _ in (0..room).filter(|_| self.left > 0) {
            let (kind, point) = self.sample.draw(&self.cube, best);
            self.drawn.push((kind, Pending::new(vec![Query::from(point).with(Need::Spare)])));
        }
        if plan.is_empty() && self.left == 0 {
            return if had_starts { self.plan() } else { None };
        }
        plan.extend((0..self.drawn.len()).map(|k| (Owner::Drawn(k), 1)));
        Some(plan)
    }

    /// One round, or as many as the first in line can fill: workers wait at the end of each batch.
    fn room(&self) -> usize {
        let width = self.launcher.settings.width;
        let free = width.saturating_sub(self.counts.busy).max(width.div_ceil(tuning::NARROWEST));
        let wanted = match self.race.locals.iter().find(|local| local.is_running) {
            Some(first) => first.pending.open().len(),
            None => self.sample.lacks(self.counts.starts).min(tuning::FIRST_SCREENED) as usize,
        };
        free.max(wanted - wanted % free)
    }

    /// While starts are left, paused locals get a small share of the evaluations. Then they get all.
    fn resume(&mut self) {
        if self.left == 0 {
            self.race.resume(self.launcher.most_searches(), self.launcher.checked());
        } else {
            let is_due = self.counts.refined as f64 <= tuning::REFINING * self.counts.asked as f64;
            let overdue = self.race.backlog().saturating_sub(tuning::BACKLOG);
            self.race.resume(overdue.max(is_due.into()), 1);
        }
        let share = if self.left == 0 {
            self.launcher.settings.width / self.race.running().max(1)
        } else {
            0
        };
        for (rank, local) in self.race.locals.iter_mut().enumerate().filter(|(_, t)| t.is_running) {
            let width = self.launcher.width(rank == 0).max(share);
            match &mut local.search {
                Some(search) => search.allot(width),
                None => equip(local, width, &self.launcher, &self.cube),
            }
        }
    }

    /// Adds a local if one is due, and says whether it did. If the run `is_idle`, a stray's is.
    fn launch_next(&mut self, is_idle: bool) -> bool {
        let is_due = self.left > 0
            && self.sample.lacks(self.counts.starts + self.counts.barren) == 0
            && self.race.running() < self.launcher.most_searches();
        if !(is_due || is_idle && self.left == 0) {
            return false;
        }
        let stray = self.stray.take().filter(|stray| self.race.is_led_by(stray));
        let Some(start) = stray.or_else(|| is_due.then(|| self.sample.take()).flatten()) else {
            self.counts.barren += 1;
            if self.counts.barren >= tuning::BARREN || self.race.leader().is_none() {
                self.left = 0;
            }
            return false;
        };
        self.launch(start);
        true
    }

    fn launch(&mut self, start: Visit) {
        let count = self.left.min(1);
        self.sample.shade(&start);
        let width = self.launcher.width(self.race.is_led_by(&start));
        let mut local = LocalSearch::new(self.race.next_id(), start, count);
        equip(&mut local, width, &self.launcher, &self.cube);
        self.race.locals.push(local);
        let counts = &mut self.counts;
        (counts.starts, counts.barren) = (counts.starts + count, 0);
        let ended = counts.starts.saturating_sub(self.race.under_way());
        let is_thorough = Survey::unseen(ended, self.race.lone_starts()) < tuning::THOROUGH;
        self.left = if is_thorough { 0 } else { self.left - count };
    }
}

/// # Taking the answers
impl Multistart {
    fn take_sample(&mut self) {
        for (kind, mut pending) in std::mem::take(&mut self.drawn) {
            if pending.answers[0].is_late {
                let watched = pending.queries.remove(0).with(Need::Watched);
                self.drawn.push((kind, Pending::new(vec![watched])));
                continue;
            }
            let visit = pending.visit(0, &self.cube);
            self.note_stray(visit.clone());
            self.sample.add(kind, visit, self.race.locals.iter().map(|local| &local.best));
        }
        self.drawn.drain(..self.drawn.len().saturating_sub(tuning::WATCHED));
    }

    fn take_steps(&mut self) {
        let (window, mut moved) = (self.launcher.window(), Vec::new());
        for local in self.race.locals.iter_mut() {
            if !local.is_running || !local.pending.open().is_empty() {
                continue;
            }
            let (before, steps) = (local.best.merit, local.steps);
            local.advance(&self.cube, window);
            self.counts.steps += local.steps.saturating_sub(steps);
            self.is_noisy = self.is_noisy.max(local.belief.as_ref().map(|belief| belief.is_noisy));
            if !local.is_running || local.is_descending() && local.best.merit.rank(&before).is_lt()
            {
                self.sample.shade(&local.best);
                moved.push(local.id);
            }
        }
        self.turn_to_sums_if_one_has();
        self.race.rank(window);
        moved.into_iter().for_each(|id| self.race.compare(id, &self.cube));
        let met = self.race.conclude_tests(&self.cube);
        self.note_stray(met);
        self.race.trim(&self.launcher);
    }

    fn note_stray(&mut self, visit: Option<Visit>) {
        let is_better = |visit: &Visit| self.stray.as_ref().is_none_or(|stray| visit.beats(stray));
        self.stray = visit.filter(is_better).or(self.stray.take());
    }

    /// A fit that has too many residuals minimises their sum, and so must all the others.
    fn turn_to_sums_if_one_has(&mut self) {
        let has_turned =
            |local: &LocalSearch| local.search.as_ref().is_some_and(|one| !one.needs_rows());
        if self.race.locals.iter().any(has_turned) && self.needs_rows.swap(false, Ordering::Relaxed)
        {
            (self.launcher.goal, self.launcher.row_length) = (Goal::default(), 0);
            for local in &mut self.race.locals {
                local.search.take_if(|search| search.needs_rows());
            }
        }
    }
}

/// Gives `local` a fresh search from its best point.
fn equip(local: &mut LocalSearch, width: usize, launcher: &Launcher, cube: &Cube) {
    (local.search, local.pending) = (launcher.search(&local.best.point, width), Pending::default());
    if local.search.is_none() {
        let solution = Solution::new(Reason::FailedStart, local.best.point.clone(), f64::NAN);
        (local.stage, local.is_running) = (Stage::Ended(solution), false);
    }
    local.advance(cube, launcher.window());
}

/// How many of `local`'s open queries fit in `room`, which they then take. Some need no worker.
fn fitting(local: &LocalSearch, room: &mut usize) -> usize {
    let is_known = |query: &Query| local.best.has_value() && query.point == local.best.point;
    let fits = |query: &&Query| {
        let cost = usize::from(query.need.is_paid() && !is_known(query));
        // An alternative must stay right behind the query that it may answer for.
        let fits = cost <= *room || query.need.is_alternative();
        *room = room.saturating_sub(cost);
        fits
    };
    local.pending.open().iter().take_while(fits).count()
}
