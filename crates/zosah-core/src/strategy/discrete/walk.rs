//! The walk from design to design, and its end: no neighbour, and none of the models' choices, is better.

use std::collections::{HashMap, HashSet};

use super::{
    candidates,
    continuous::{Design, Solved, design_of, solve_designs},
    ending::{closest_stride, conclude_walk},
    lone::{Isolation, isolation},
};
use crate::{
    Need, Point, PointKey, Reason, Solution, Vector,
    check::unbounded::unbounded,
    descent::sqp::{State, finds_other_noise, first_state, probe_axes, short_stride},
    differences::{FEW_DIRECTIONS, is_confirmed},
    driver::solution_for,
    noise::{CLEARLY_WORSE, COARSE},
    search::{Oracle, RETRIES, Sample},
    space::NEARBY,
    step::{MAX_STEP, next_radius},
};

/// The merit's penalties over the relaxation's, without and with continuous variables. They grow up
/// to the next while no design is feasible.
const HARSHNESS: [f64; 2] = [10.0, 2.0];
const MOST_HARSHNESS: f64 = 5e3;
/// Continuous variables that move by less than this share of their sizes make no new centre.
pub const LEAST_MOVE: f64 = 0.06;
/// Before a centre is given up, at least so many of the models' choices are tried, or n.
const FEWEST_CHOICES: usize = 8;

pub struct Walk<'a> {
    pub oracle: &'a mut Oracle,
    pub state: State,

    pub is_mixed: bool,

    /// The points that were centres, to which only the best one's right leads back.
    centres: HashSet<PointKey>,
    /// How often each design was evaluated from the present centre. Without continuous variables, ever.
    tries: HashMap<Design, usize>,
    /// The designs whose continuous variables have been solved for.
    pub solved: HashMap<Design, Solved>,
    /// The merit's penalties, over those of the relaxation.
    harshness: f64,
    /// How many of the models' choices have proved no better than the centre.
    pub rejected: usize,
    /// The centre at which the noise was last measured, and whether it exceeds the digits there.
    tabled: Option<PointKey>,
    pub is_noisy: bool,
}

pub async fn walk_designs(oracle: &mut Oracle) -> Solution {
    let state = match first_state(oracle).await {
        Ok(state) => state,
        Err(reason) => return oracle.solution(reason),
    };
    let is_mixed = oracle.space.discrete().count() < state.sizes.len();
    let (centres, tries, solved, rejected, tabled, is_noisy) = Default::default();
    let (mut centre, harshness) = (state.centre.clone(), HARSHNESS[usize::from(is_mixed)]);
    let mut walk = Walk {
        oracle,
        state,
        is_mixed,
        centres,
        tries,
        solved,
        harshness,
        rejected,
        tabled,
        is_noisy,
    };
    loop {
        let runaway = unbounded(&walk.oracle.space, &centre.iterate());
        if let Some(reason) = runaway.filter(|_| walk.oracle.rank_of(&centre).is_feasible()) {
            return solution_for(walk.oracle, reason.into());
        }
        centre = match walk.go_on_from(centre).await {
            Ok(next) => next,

            Err(neighbours) => {
                let isolation = match walk.is_mixed || !walk.oracle.has_feasible_point() {
                    true => Isolation::Slight,
                    false => isolation(&mut walk, &neighbours).await,
                };
                let own = walk.design(&walk.state.centre.x);
                if matches!(isolation, Isolation::Outlier) {
                    walk.reject_centre().await;
                }
                match walk.oracle.best().filter(|best| walk.design(&best.x) != own) {
                    Some(best) => best,
                    None => return conclude_walk(walk, &neighbours, isolation).await,
                }
            }
        };
    }
}

fn key(sample: &Sample) -> PointKey {
    Point::new(sample.x.as_slice().to_vec()).key()
}

impl Walk<'_> {
    /// The next centre, or else each neighbour of this one, which is the best point.
    async fn go_on_from(
        &mut self,
        mut centre: Sample,
    ) -> Result<Sample, Vec<(Vector, Option<Sample>)>> {
        let design = self.design(&centre.x);
        if self.solved.get(&design).is_none_or(|solved| solved.solution.is_none() && self.is_mixed)
        {
            // A centre has its cheap models first. Only if those fail does it get all that can be bought.
            self.move_to(centre.clone(), false).await;
            if let Some(better) = self.improve().await {
                return Ok(better);
            }
            let stride = self.is_mixed.then(|| short_stride(self.oracle, &self.state));
            if self.finds_other_noise(stride).await {
                return Ok(centre);
            }
            centre = self.solve(centre).await;
            // The merit has led to a design that no continuous variables can mend.
            if self.is_mixed
                && self.oracle.has_feasible_point()
                && !self.oracle.rank_of(&centre).is_feasible()
            {
                return Ok(self.retreat(centre));
            }
        }
        self.oracle.announce_check();
        self.move_to(centre.clone(), true).await;
        let steps = candidates::neighbours(&self.oracle.space, &self.state);
        let samples = self.try_steps(&steps, Need::Needed).await;
        let neighbours: Vec<_> =
            steps.iter().map(|d| &self.state.model.x + d).zip(samples).collect();
        if let Some(better) = self.improve().await {
            return Ok(better);
        }
        let is_best =
            |walk: &Self| walk.oracle.lowest().is_none_or(|best| walk.design(&best.x) == design);
        if !is_best(self) || !self.oracle.has_feasible_point() && self.harshness <= MOST_HARSHNESS {
            // The merit has led to a design that breaks a limit, or away from the best one.
            return Ok(self.retreat(centre));
        } else if self.is_mixed {
            self.solve_neighbours(&neighbours).await;
        } else if self.finds_other_noise(closest_stride(self, &neighbours)).await {
            return Ok(centre);
        }
        match self.oracle.best() {
            Some(best) if !is_best(self) || self.is_unchecked(&best).await => {
                Ok(self.oracle.best().unwrap_or(best))
            }
            _ => Err(neighbours),
        }
    }

    pub fn design(&self, x: &Vector) -> Design {
        design_of(&self.oracle.space, x)
    }

    /// Gives the design at `centre` its whole search over the continuous variables, and returns where that ends.
    async fn solve(&mut self, centre: Sample) -> Sample {
        let (design, rank) = (self.design(&centre.x), self.oracle.rank_of(&centre));
        self.solved.insert(design, Solved { rank, sigma: self.state.sigma(), solution: None });
        if !self.is_mixed {
            return centre;
        }
        self.solved
            .extend(solve_designs(self.oracle, std::slice::from_ref(&centre.x), false).await);
        self.state.archive.retain(|sample| {
            sample.f >= self.oracle.lowest_value() || !self.oracle.rank_of(sample).is_feasible()
        });
        let failed =
            || Solution::new(Reason::FailedStart, self.oracle.space.point(&centre.x), f64::NAN);
        let Some(solved) = self.solved.get_mut(&design) else { return centre };
        let point = solved.solution.get_or_insert_with(failed).x.clone();
        let answer = self.oracle.ask(vec![point.clone().into()]).await.remove(0);
        answer
            .value()
            .map_or(centre, |f| Sample::new(self.oracle.space.locate(&point), f, answer.outputs))
    }

    /// A neighbour is ruled out only once its continuous variables have been solved for. The most
    /// promising come first. One that failed where the models would have it starts from the centre's.
    async fn solve_neighbours(&mut self, neighbours: &[(Vector, Option<Sample>)]) {
        let (space, centre) = (&self.oracle.space, &self.state.model.x);
        let start = |(x, sample): &(Vector, Option<Sample>)| match sample {
            Some(sample) => (self.state.merit(sample), sample.x.clone()),
            None => {
                (f64::INFINITY, space.map(|j| if space.is_discrete(j) { x[j] } else { centre[j] }))
            }
        };
        let mut open: Vec<_> = neighbours
            .iter()
            .filter(|(x, _)| !self.solved.contains_key(&self.design(x)))
            .map(start)
            .collect();
        open.sort_by(|a, b| a.0.total_cmp(&b.0));
        let places: Vec<Vector> = open.into_iter().map(|(_, x)| x).collect();
        self.solved.extend(solve_designs(self.oracle, &places, true).await);
    }

    /// Whether the `best` point is clearly better than where its design's search ended. It is then an
    /// outlier, or else that search is due again.
    async fn is_unchecked(&mut self, best: &Sample) -> bool {
        let design = self.design(&best.x);
        let Some(Solved { solution: Some(solution), sigma, .. }) = self.solved.get(&design) else {
            return false;
        };
        let slack = (CLEARLY_WORSE * sigma)
            .max(COARSE * solution.value.abs())
            .max(self.state.unreachable() + self.state.tolerated());
        let is_unchecked = solution.reason.is_success()
            && self.oracle.has_feasible_point()
            && best.f < solution.value - slack;
        if is_unchecked && is_confirmed(self.oracle, &best.iterate()).await {
            self.solved.remove(&design);
        }
        is_unchecked
    }

    /// Measures the noise along a `stride`, at the first centre that asks, and at each other if there is any.
    async fn finds_other_noise(&mut self, stride: Option<Vector>) -> bool {
        let centre = key(&self.state.centre);
        let is_due = self.tabled.is_none_or(|tabled| tabled != centre && self.is_noisy);
        let Some(stride) = stride.filter(|_| is_due) else { return false };
        self.tabled = Some(centre);
        let is_other = finds_other_noise(self.oracle, &mut self.state, &stride).await;
        self.is_noisy = self.oracle.noise.has_noisy_outputs();
        self.tries.retain(|_, _| !(is_other && self.is_mixed));
        is_other
    }

    async fn reject_centre(&mut self) {
        self.oracle.reject(self.state.centre.f);
        self.solved.remove(&self.design(&self.state.centre.x));
        // Other outliers may have pushed all true values out of mind.
        let known = Vec::from_iter(self.state.archive.samples().map(|sample| sample.x.clone()));
        self.oracle.samples(&known).await;
    }

    /// Makes violations weigh more, and gives the best point to go on from.
    fn retreat(&mut self, centre: Sample) -> Sample {
        self.harshness *= 10.0;
        self.state.radius = self.state.radius.max(1.0);
        self.oracle.best().unwrap_or(centre)
    }

    /// Measures both neighbours on each axis, and every plane too if it `is_thorough` and they are few.
    async fn move_to(&mut self, centre: Sample, is_thorough: bool) {
        let (n, from) = (centre.x.len(), self.state.model.x.clone());
        if self.centres.insert(key(&centre)) {
            self.rejected = 0;
            self.tries.retain(|_, _| !self.is_mixed);
        }

        let is_whole = is_thorough && n <= FEW_DIRECTIONS;
        self.state.spacings.fill(NEARBY);
        probe_axes(
            self.oracle,
            &mut self.state,
            centre,
            if is_whole { n * (n + 1) / 2 } else { n },
        )
        .await;
        self.note_tries();
        if self.state.follow_margins(self.oracle) {
            self.solved.clear();
        }
        self.oracle.step += 1;
        self.oracle.summarise(
            &from,
            &self.state.centre.iterate(),
            &self.state.gradient(),
            1.0,
            self.state.sigma(),
        );
    }

    /// Files the new samples, and draws the models through them.
    fn learn(&mut self) {
        self.oracle.take_late();
        self.state.move_to(self.oracle, self.state.centre.clone());
        self.note_tries();
    }

    fn note_tries(&mut self) {
        for sample in self.state.archive.samples().filter(|_| !self.is_mixed) {
            self.tries.insert(design_of(&self.oracle.space, &sample.x), 1);
        }
    }

    async fn try_steps(&mut self, steps: &[Vector], need: Need) -> Vec<Option<Sample>> {
        let mut places: Vec<Vector> =
            steps.iter().map(|d| self.state.place(&self.oracle.space, d)).collect();
        self.oracle.keep_within(&mut places, steps.len());
        places
            .iter()
            .for_each(|x| *self.tries.entry(design_of(&self.oracle.space, x)).or_default() += 1);
        let samples = self
            .oracle
            .samples_eagerly(&places, |k| if k == 0 { Need::Needed } else { need })
            .await;
        self.learn();
        samples
    }

    /// Rounds of the models' choices, until one gains or they promise no more. It gives the next centre.
    async fn improve(&mut self) -> Option<Sample> {
        let (n, mut spent) = (self.state.sizes.len(), 0);
        loop {
            self.oracle.narrow(0);
            let (space, width) = (&self.oracle.space, self.oracle.width.0);
            let most = if self.is_mixed { RETRIES } else { 1 };
            let is_wanted = |x: &Vector| {
                let design = design_of(space, x);
                !self.solved.contains_key(&design)
                    && self.tries.get(&design).is_none_or(|&tries| tries < most)
            };
            let steps = candidates::best(space, &mut self.state, self.harshness, width, is_wanted);
            let better = self.lowest();
            let reached = better
                .as_ref()
                .map_or_else(|| self.state.merit_here(), |better| self.state.merit(better));
            let Some(first) = steps.first() else { return better };
            let (promise, length) =
                (reached - self.state.predicted_merit(first), self.state.share(first));
            // New models cost 2n evaluations, so a round must promise its share of what these have gained.
            let least = (self.state.merit_here() - reached) * width as f64 / (2 * n) as f64;
            let is_spent = match better {
                Some(_) => spent > 0 && promise <= least || spent >= n.max(width),
                None => {
                    promise <= 0.0 && spent >= n.max(FEWEST_CHOICES)
                        || spent >= RETRIES * n.max(width).max(3)
                }
            };
            if is_spent {
                return better;
            }
            let sample = self.try_steps(&steps, Need::Spare).await.remove(0);
            (spent, self.rejected) = (spent + steps.len(), self.rejected + steps.len());
            let gained =
                sample.map_or(f64::NEG_INFINITY, |sample| reached - self.state.merit(&sample));
            if promise > 0.0 {
                let (radius, ratio) = (self.state.radius, gained / promise);
                self.state.radius = next_radius(radius, length, ratio)
                    .unwrap_or(radius.min(length / 2.0))
                    .min(MAX_STEP);
            }
        }
    }

    /// The sample with the least merit, if that is below the centre's and it is somewhere new.
    fn lowest(&self) -> Option<Sample> {
        let (state, own) = (&self.state, self.design(&self.state.model.x));
        let is_new = |sample: &&Sample| {
            let design = self.design(&sample.x);
            let is_far = design != own || state.share(&(&sample.x - &state.model.x)) > LEAST_MOVE;
            // The outputs beyond a limit on the variables are only a guess.
            let is_real = self.oracle.goal.allows(self.oracle.space.point(&sample.x).base());
            is_far
                && is_real
                && !self.centres.contains(&key(sample))
                && !self.solved.contains_key(&design)
        };
        let lower =
            self.state.archive.samples().filter(|sample| state.merit(sample) < state.merit_here());
        lower.filter(is_new).min_by(|a, b| state.merit(a).total_cmp(&state.merit(b))).cloned()
    }
}
