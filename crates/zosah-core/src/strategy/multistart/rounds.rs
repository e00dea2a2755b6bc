//! The loop of many starts. Each batch is filled from the tests for ridges, then from the searches,
//! the best first, and then from the sample.

use super::{
    draws::{FIRST_SCREENED, Origin, Starts},
    launcher::Launcher,
    local_search::{LocalSearch, Stage},
    race::Race,
    visit::Visit,
};
use crate::{
    Belief, Goal, Iteration, Need, Point, Query, Reason, Reply, Solution, Survey, Variable,
    driver::scheduler::{Job, Pending, moved_to, run_round},
    search::{NARROWEST, Oracle, WATCHED},
    space::Cube,
};

/// The run ends once so many screenings in a row have given no start.
const BARREN: u64 = 20;
/// The best point is varied once so many searches have come to rest in different places.
const VARY_AFTER: usize = 3;
/// While starts are left, the searches that were made to wait get this share of the evaluations.
const REFINING: f64 = 0.1;
/// No more starts are made once the odds that one leads somewhere new are below this.
const THOROUGH: f64 = 0.0025;

/// Searches from at most so many `starts`, and then from the `known` point unless a better one was found.
pub async fn from_many_starts(
    oracle: Oracle,
    variables: Vec<Variable>,
    cube: Cube,
    starts: u64,
    known: Option<Point>,
) -> Solution {
    let mut strategy = Multistart {
        launcher: Launcher::new(&oracle, cube.dimension()),
        sample: Starts::new(cube.dimension(), oracle.settings.seed),
        race: Race::default(),
        drawn: Vec::new(),
        stray: None,
        left: starts,
        counts: Counts::default(),
        is_noisy: None,
        oracle,
        variables,
        cube,
    };
    strategy.launch(strategy.users_start());
    strategy.search().await;
    if let Some(known) = known {
        let mut pending = Pending::new(vec![known.into()]);
        strategy.publish();
        run_round(&mut strategy.oracle, vec![&mut pending]).await;
        // It was evaluated before all others, so it wins a tie.
        pending.orders.fill(0);
        let is_new = |known: &Visit| strategy.race.searches[0].best.point != known.point;
        strategy.stray = Visit::best_of(&pending, &strategy.oracle, &strategy.cube).filter(is_new);
        strategy.search().await;
    }
    strategy.publish();
    match strategy.race.searches.swap_remove(0) {
        LocalSearch { stage: Stage::Ended(solution), .. } => solution,
        local => Solution::new(Reason::FailedStart, local.best.point, f64::NAN),
    }
}

struct Multistart {
    oracle: Oracle,
    variables: Vec<Variable>,
    cube: Cube,
    launcher: Launcher,
    sample: Starts,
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
}

#[derive(Default)]
struct Counts {
    starts: u64,
    /// The queries of searches that were resumed.
    refined: u64,
    /// The times in a row that the sample had no start to give.
    barren: u64,
    /// Whether the search that one start would make has been launched.
    has_users: bool,
}

/// # The loop
impl Multistart {
    async fn search(&mut self) {
        while self.plan() {
            self.publish();
            let ridges = self.race.ridges.iter_mut().map(|ridge| &mut ridge.pending);
            let jobs = self.race.searches.iter_mut().flat_map(|local| &mut local.job);
            let drawn = self.drawn.iter_mut().map(|(_, pending)| pending);
            run_round(
                &mut self.oracle,
                ridges.chain(jobs.map(|job| &mut job.pending)).chain(drawn).collect(),
            )
            .await;
            self.take_sample();
            self.take_steps();
        }
    }

    fn users_start(&self) -> Visit {
        Visit::unknown(
            &self.cube,
            Point::new(self.variables.iter().map(|variable| variable.start).collect()),
        )
    }

    /// Tells the owner of the minima, and what the leader has to say.
    fn publish(&mut self) {
        let mut mail = self.oracle.mailbox.lock();
        let (starts, doubtful) =
            (self.counts.starts, self.race.lone_starts() + self.race.under_way());
        mail.survey = Some(Survey::new(self.race.minima(), starts, doubtful));
        let Some(leader) = self.race.searches.first_mut().filter(|t| t.best.has_value()) else {
            return;
        };
        let renumber = |iteration| Iteration { index: self.oracle.step, ..iteration };
        mail.iterations = leader.iterations.drain(..).map(renumber).collect();
        let best = self.stray.as_ref().filter(|stray| stray.beats(&leader.best));
        let own = leader.belief.clone().filter(|_| best.is_none());
        let Visit { point, rank, .. } = best.unwrap_or(&leader.best);
        mail.belief = self.is_noisy.map(|is_noisy| match own {
            Some(belief) => Belief { is_noisy, ..belief },
            None => Belief {
                x: point.clone(),
                value: rank.score,
                excess: rank.excess,
                is_noisy,
                is_modelled: false,
            },
        });
    }
}

/// # Filling a batch
impl Multistart {
    /// Says what is due in the next batch. False once nothing is left to do.
    fn plan(&mut self) -> bool {
        let had_starts = self.left > 0;
        // The first search was narrowed and may have been merged, so it need not have ended as it would alone.
        if !had_starts
            && self.race.leader().is_some()
            && !std::mem::replace(&mut self.counts.has_users, true)
        {
            let mut local = LocalSearch::aside(self.race.next_id(), self.users_start());
            local.is_users = true;
            self.race.searches.push(local);
        }
        self.resume();
        let tests: usize = self.race.ridges.iter().map(|ridge| ridge.pending.due).sum();
        let (mut room, mut is_idle) =
            (self.room().saturating_sub(tests), self.race.ridges.is_empty());
        self.race
            .searches
            .iter_mut()
            .flat_map(|local| &mut local.job)
            .for_each(|job| job.pending.due = 0);
        let mut k = 0;
        while room > 0 && (k < self.race.searches.len() || self.launch_next(is_idle)) {
            let LocalSearch { job, best, is_running, is_resumed, .. } = &mut self.race.searches[k];
            if let Some(Job { pending, .. }) = job.as_mut().filter(|_| *is_running) {
                (pending.due, is_idle) = (fitting(pending, best, &mut room), false);
                self.counts.refined += if *is_resumed { pending.due as u64 } else { 0 };
            }
            k += 1;
        }
        // Before that, too little is known for the best minimum to be worth varying.
        let is_explored = self.race.searches.len() - self.race.running() >= VARY_AFTER;
        let best = self.race.leader().filter(|_| is_explored).map(|leader| &leader.best.place);
        for _ in (0..room).filter(|_| self.left > 0) {
            let (kind, point) = self.sample.draw(&self.cube, best);
            self.drawn.push((kind, Pending::new(vec![Query::from(point).with(Need::Spare)])));
        }
        !is_idle || self.left > 0 || had_starts && self.plan()
    }

    /// One round, or as many as the first in line can fill: workers wait at the end of each batch.
    fn room(&self) -> usize {
        let width = self.launcher.workers;
        let free = width.saturating_sub(self.oracle.busy()).max(width.div_ceil(NARROWEST));
        let wanted = match self
            .race
            .searches
            .iter()
            .filter(|local| local.is_running)
            .find_map(|local| local.job.as_ref())
        {
            Some(first) => first.pending.open().len(),
            None => self.sample.lacks(self.counts.starts).min(FIRST_SCREENED) as usize,
        };
        free.max(wanted - wanted % free)
    }

    /// While starts are left, paused searches get a small share of the evaluations. Then they get all.
    fn resume(&mut self) {
        if self.left == 0 {
            self.race.resume(self.launcher.most_searches(), self.launcher.checked());
        } else {
            let is_due = self.counts.refined as f64 <= REFINING * self.oracle.evaluations as f64;
            self.race.resume(is_due.into(), 1);
        }
        let share =
            if self.left == 0 { self.launcher.workers / self.race.running().max(1) } else { 0 };
        for rank in 0..self.race.searches.len() {
            let (local, width) =
                (&mut self.race.searches[rank], self.launcher.width(rank == 0).max(share));
            match &mut local.job {
                _ if !local.is_running => {}
                Some(_) if local.is_users => {}
                Some(job) => job.search.allot(width),
                None => self.equip(rank, width),
            }
        }
    }

    /// Adds a search if one is due, and says whether it did. If the run `is_idle`, a stray's is.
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
            if self.counts.barren >= BARREN || self.race.leader().is_none() {
                self.left = 0;
            }
            return false;
        };
        self.launch(start);
        true
    }

    /// Gives the search at this `rank` a fresh job from its best point.
    fn equip(&mut self, rank: usize, width: usize) {
        let local = &mut self.race.searches[rank];
        local.job = match local.is_users {
            true => Job::spawn(&self.oracle, &self.variables, self.launcher.workers),
            false => Job::spawn(&self.oracle, &moved_to(&self.variables, &local.best.point), width),
        };
        if local.job.is_none() {
            let solution = Solution::new(Reason::FailedStart, local.best.point.clone(), f64::NAN);
            (local.stage, local.is_running) = (Stage::Ended(solution), false);
        }
        local.advance(&mut self.oracle, &self.cube, self.launcher.window());
    }

    fn launch(&mut self, start: Visit) {
        let count = self.left.min(1);
        self.sample.shade(&start);
        let width = self.launcher.width(self.race.is_led_by(&start));
        let local = LocalSearch::new(self.race.next_id(), start, count);
        self.race.searches.push(local);
        self.equip(self.race.searches.len() - 1, width);
        let counts = &mut self.counts;
        (counts.starts, counts.barren) = (counts.starts + count, 0);
        let ended = counts.starts.saturating_sub(self.race.under_way());
        let is_thorough = Survey::unseen(ended, self.race.lone_starts()) < THOROUGH;
        self.left = if is_thorough { 0 } else { self.left - count };
    }
}

/// # Taking the answers
impl Multistart {
    fn take_sample(&mut self) {
        for (kind, mut pending) in std::mem::take(&mut self.drawn) {
            if pending.answers[0].reply == Reply::Late {
                let watched = pending.queries.remove(0).with(Need::Watched);
                self.drawn.push((kind, Pending::new(vec![watched])));
                continue;
            }
            let visit = Visit::best_of(&pending, &self.oracle, &self.cube);
            self.note_stray(visit.clone());
            self.sample.add(kind, visit, self.race.searches.iter().map(|local| &local.best));
        }
        self.drawn.drain(..self.drawn.len().saturating_sub(WATCHED));
    }

    fn take_steps(&mut self) {
        let (window, mut moved) = (self.launcher.window(), Vec::new());
        for local in self.race.searches.iter_mut() {
            if !local.is_running
                || local.job.as_ref().is_none_or(|job| !job.pending.open().is_empty())
            {
                continue;
            }
            let (before, steps) = (local.best.rank, local.steps);
            local.advance(&mut self.oracle, &self.cube, window);
            self.oracle.step += local.steps.saturating_sub(steps);
            self.is_noisy = self.is_noisy.max(local.belief.as_ref().map(|belief| belief.is_noisy));
            if !local.is_running || local.is_descending() && local.best.rank < before {
                self.sample.shade(&local.best);
                moved.push(local.id);
            }
        }
        self.turn_to_sums_if_one_has();
        self.race.rank(window);
        moved.into_iter().for_each(|id| self.race.compare(id, &self.cube));
        let met = self.race.conclude_tests(&self.oracle, &self.cube);
        self.note_stray(met);
        self.race.trim(&self.launcher);
    }

    fn note_stray(&mut self, visit: Option<Visit>) {
        let is_better = |visit: &Visit| self.stray.as_ref().is_none_or(|stray| visit.beats(stray));
        self.stray = visit.filter(is_better).or(self.stray.take());
    }

    /// A fit that has too many residuals minimises their sum, and so must all the others.
    fn turn_to_sums_if_one_has(&mut self) {
        let row = self.oracle.history.best().and_then(|best| best.outputs.as_ref());
        self.launcher.row_length = row.map_or(0, |row| row.len());
        let has_turned = |job: &Job| !job.search.needs_rows();
        if self.oracle.goal.is_fit()
            && self.race.searches.iter().flat_map(|local| &local.job).any(has_turned)
        {
            (self.oracle.goal, self.oracle.mailbox.lock().ignores_rows) = (Goal::default(), true);
            for local in &mut self.race.searches {
                local.job.take_if(|job| !has_turned(job));
            }
        }
    }
}

/// How many open queries fit in `room`, which they then take. The `known` point and some others need no worker.
fn fitting(pending: &Pending, known: &Visit, room: &mut usize) -> usize {
    let is_known = |query: &Query| known.has_value() && query.point == known.point;
    let fits = |query: &&Query| {
        let cost = usize::from(query.need.is_paid() && !is_known(query));
        // An alternative must stay right behind the query that it may answer for.
        let fits = cost <= *room || query.need.is_alternative();
        *room = room.saturating_sub(cost);
        fits
    };
    pending.open().iter().take_while(fits).count()
}
