//! The walk from design to design, and its end: no neighbour, and none of the models' choices, is better.

use std::collections::{HashMap, HashSet};

use super::{candidates, interpolation::interpolate, polish::polish};
use crate::{
    Goal, Need, Point, PointKey, Reason, Settings, Solution, Variable, Vector, Verdict,
    check::unbounded::unbounded,
    descent::sqp::{
        opening::{open, resurvey},
        restoration::Conflict,
        smoothness::measure_output_noise,
        state::State,
        study::Study,
    },
    search::{oracle::Oracle, sampler::Sample},
    space::domain::Space,
    tuning,
};

/// A design is the values of the discrete variables.
type Design = PointKey;

struct Walk<'a> {
    study: Study<'a>,
    state: State,
    variables: Vec<Variable>,
    settings: Settings,
    is_mixed: bool,
    /// The latest samples, each once.
    archive: Vec<Sample>,
    filed: HashSet<PointKey>,
    /// The points that were centres, to which only the best one's right leads back.
    centres: HashSet<PointKey>,
    /// How often each design was evaluated from the present centre. Without continuous variables, ever.
    tries: HashMap<Design, usize>,
    /// The end of the continuous search, for each design that has had one.
    polished: HashMap<Design, Option<Solution>>,
    /// The merit's penalties, over those of the relaxation.
    harshness: f64,
    /// How many of the models' choices have proved no better than the centre.
    rejected: usize,
    /// The centre at which the noise was last measured.
    tabled: Option<PointKey>,
}

pub async fn minimize(
    mut oracle: Oracle,
    goal: Goal,
    variables: Vec<Variable>,
    settings: Settings,
) -> Solution {
    let (study, state) = match open(&mut oracle, &goal).await {
        Ok(opened) => opened,
        Err(reason) => return oracle.solution(reason),
    };
    let is_mixed = study.space().discrete().count() < state.sizes.len();
    let (archive, filed, centres, tries, polished) = Default::default();
    let harshness = tuning::DISCRETE_HARSHNESS[usize::from(is_mixed)];
    let mut walk = Walk {
        study,
        state,
        variables,
        settings,
        is_mixed,
        archive,
        filed,
        centres,
        tries,
        polished,
        harshness,
        rejected: 0,
        tabled: None,
    };
    let mut centre = walk.state.centre.clone();
    loop {
        if let Some(reason) = unbounded(walk.study.space(), &centre.iterate())
            .filter(|_| walk.study.violation(&centre) == 0.0)
        {
            return walk.study.solution(reason);
        }
        // A centre has its cheap models first. Only if those fail does it get all that can be bought.
        let design = walk.design(&centre.x);
        if !walk.polished.contains_key(&design) {
            walk.move_to(centre.clone(), false).await;
            if let Some(better) = walk.improve().await {
                centre = better;
                continue;
            }
            if !is_mixed {
                walk.polished.insert(design, None);
            } else if walk.finds_other_noise().await {
                continue;
            } else {
                centre = walk.polish(&centre.x).await.unwrap_or(centre);
                // The merit has led to a design that no continuous variables can mend.
                if walk.study.has_feasible_point() && walk.study.violation(&centre) > 0.0 {
                    centre = walk.retreat();
                    continue;
                }
            }
        }
        walk.study.sampler.oracle.announce_check();
        walk.move_to(centre, true).await;
        let steps = candidates::neighbours(walk.study.space(), &walk.state);
        let neighbours = walk.try_steps(&steps, Need::Needed).await;
        let mut better = walk.improve().await;
        if better.is_none() && is_mixed {
            for x in walk.retry(&neighbours).await {
                walk.polish(&x).await;
            }
            better = walk.lowest();
        }
        let is_best = walk.design(&walk.study.best.x) == design;
        centre = match better {
            Some(better) => better,
            None if is_best
                && (walk.study.has_feasible_point()
                    || walk.harshness > tuning::DISCRETE_MOST_HARSHNESS) =>
            {
                return walk.solution(design, &neighbours);
            }
            // The merit has led to a design that breaks a limit, or away from the best one.
            None => walk.retreat(),
        };
    }
}

fn design_of(space: &Space, x: &Vector) -> Design {
    Point::new(space.discrete().map(|j| space.settle_one(j, x[j])).collect()).key()
}

fn key(sample: &Sample) -> PointKey {
    Point::new(sample.x.as_slice().to_vec()).key()
}

impl Walk<'_> {
    fn design(&self, x: &Vector) -> Design {
        design_of(self.study.space(), x)
    }

    /// Measures both neighbours on each axis, and every plane too if it `is_thorough` and they are few.
    async fn move_to(&mut self, centre: Sample, is_thorough: bool) {
        let (n, entries, from) =
            (centre.x.len(), self.state.model.entries.len(), self.state.model.x.clone());
        if self.centres.insert(key(&centre)) {
            self.rejected = 0;
            self.tries.retain(|_, _| !self.is_mixed);
        }
        let entries = if is_thorough && n <= tuning::DESIGN_WHOLE_HESSIAN { entries } else { n };
        resurvey(&mut self.study, &mut self.state, centre, entries).await;
        self.learn();
        self.study.sampler.oracle.step += 1;
        self.study.sampler.oracle.summarise(
            &from,
            &self.state.centre.iterate(),
            &self.state.gradient(),
            1.0,
        );
    }

    /// Measures the noise before the first polish, and before each other if there is any. Probes that
    /// were spaced for other noise have spoilt the models.
    async fn finds_other_noise(&mut self) -> bool {
        let (centre, is_noisy) = (key(&self.state.centre), self.study.noise.exceeds_digits());
        if self.tabled.is_some_and(|tabled| tabled == centre || !is_noisy) {
            return false;
        }
        self.tabled = Some(centre);
        let is_other = measure_output_noise(&mut self.study, &mut self.state).await;
        if is_other {
            self.state.forget_curvature();
            self.tries.clear();
        }
        is_other
    }

    /// Gives the design at `x` its search over the continuous variables, and returns where that ends.
    async fn polish(&mut self, x: &Vector) -> Option<Sample> {
        let found = polish(&mut self.study, &self.variables, &self.settings, x).await;
        let (solution, sample) = found.unzip();
        self.polished.insert(self.design(x), solution);
        sample
    }

    /// Makes violations weigh more, and gives the best point to go on from.
    fn retreat(&mut self) -> Sample {
        self.harshness *= 10.0;
        self.state.radius = self.state.radius.max(1.0);
        self.study.best.clone()
    }

    /// Files the new samples, and draws the models through them.
    fn learn(&mut self) {
        let fresh = self.study.archive.replace(Vec::new()).unwrap_or_default();
        for sample in fresh.into_iter().filter(|sample| self.filed.insert(key(sample))) {
            if !self.is_mixed {
                self.tries.insert(design_of(self.study.space(), &sample.x), 1);
            }
            self.archive.push(sample);
        }
        let n = self.state.sizes.len();
        let most = (tuning::DESIGN_KEPT_NUMBERS / self.state.sigmas.len())
            .min(tuning::DISCRETE_ARCHIVE)
            .max(4 * n);
        self.archive.drain(..self.archive.len().saturating_sub(most));
        interpolate(self.study.space(), &mut self.state, &self.archive);
    }

    async fn try_steps(&mut self, steps: &[Vector], need: Need) -> Vec<Option<Sample>> {
        let places: Vec<Vector> = steps.iter().map(|d| &self.state.model.x + d).collect();
        places
            .iter()
            .for_each(|x| *self.tries.entry(design_of(self.study.space(), x)).or_default() += 1);
        let samples =
            self.study.at_eagerly(&places, |k| if k == 0 { Need::Needed } else { need }).await;
        self.learn();
        samples
    }

    /// Tries the `neighbours` again with corrected models. It gives a point of each that stays in doubt.
    async fn retry(&mut self, neighbours: &[Option<Sample>]) -> Vec<Vector> {
        let mut steps = self.corrections(neighbours);
        for _ in 0..tuning::DISCRETE_CORRECTIONS {
            if steps.is_empty() {
                break;
            }
            let samples = self.try_steps(&steps, Need::Needed).await;
            steps = self.corrections(&samples);
        }
        steps.iter().map(|d| &self.state.model.x + d).collect()
    }

    /// Other continuous variables for those of the `samples` that may gain by them, unless one has gained.
    fn corrections(&mut self, samples: &[Option<Sample>]) -> Vec<Vector> {
        if self.lowest().is_some() {
            return Vec::new();
        }
        let space = self.study.space();
        let is_open = |sample: &&Sample| !self.polished.contains_key(&design_of(space, &sample.x));
        let open = samples.iter().flatten().filter(is_open);
        open.filter_map(|sample| candidates::corrected(space, &mut self.state, sample)).collect()
    }

    /// Rounds of the models' choices, until one gains or they promise no more. It gives the next centre.
    async fn improve(&mut self) -> Option<Sample> {
        let (n, mut spent) = (self.state.sizes.len(), 0);
        loop {
            self.study.sampler.oracle.narrow();
            let (space, width) = (self.study.space(), self.study.sampler.oracle.width.0);
            let most = if self.is_mixed { tuning::DISCRETE_TRIES } else { 1 };
            let is_wanted = |x: &Vector| {
                let design = design_of(space, x);
                !self.polished.contains_key(&design)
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
                    promise <= 0.0 && spent >= n.max(tuning::DISCRETE_FEWEST_CHOICES)
                        || spent >= tuning::DISCRETE_PATIENCE * n.max(width).max(3)
                }
            };
            if is_spent {
                return better;
            }
            let sample = self.try_steps(&steps, Need::Spare).await.remove(0);
            (spent, self.rejected) = (spent + steps.len(), self.rejected + steps.len());
            let gained =
                sample.map_or(f64::NEG_INFINITY, |sample| reached - self.state.merit(&sample));
            self.state.radius = match gained / promise {
                _ if promise <= 0.0 => self.state.radius,
                0.5.. => self
                    .state
                    .radius
                    .max(tuning::DESIGN_GROWTH * length)
                    .min(tuning::DESIGN_MOST_RADIUS),
                0.0.. => self.state.radius,
                _ => (0.6 * length).min(self.state.radius),
            };
        }
    }

    /// The sample with the least merit, if that is below the centre's and it is somewhere new.
    fn lowest(&self) -> Option<Sample> {
        let (state, own) = (&self.state, self.design(&self.state.model.x));
        let is_new = |sample: &&Sample| {
            let design = self.design(&sample.x);
            let is_far = design != own
                || state.share(&(&sample.x - &state.model.x)) > tuning::DISCRETE_LEAST_MOVE;
            is_far && !self.centres.contains(&key(sample)) && !self.polished.contains_key(&design)
        };
        let lower = self.archive.iter().filter(|sample| state.merit(sample) < state.merit_here());
        lower.filter(is_new).min_by(|a, b| state.merit(a).total_cmp(&state.merit(b))).cloned()
    }

    fn solution(mut self, design: Design, neighbours: &[Option<Sample>]) -> Solution {
        if !self.study.has_feasible_point() {
            let conflict = Conflict::among(&self.study, &self.archive);
            return self.study.solution(conflict.reason(&self.study));
        }
        let reason = Reason::Neighbours {
            neighbours: neighbours.len(),
            failed: neighbours.iter().filter(|sample| sample.is_none()).count(),
            others: self.rejected,
            is_mixed: self.is_mixed,
        };
        let solution = self.study.solution(reason);
        match self.polished.remove(&design).flatten() {
            Some(polished)
                if matches!(polished.reason.verdict(), Verdict::Converged | Verdict::Good) =>
            {
                Solution { reason: solution.reason, value: solution.value, ..polished }
            }
            Some(polished) if polished.violation == 0.0 => polished,
            _ if self.is_mixed => self.study.solution(Reason::Crawl { checks: 1, limit: 0.0 }),
            _ => solution,
        }
    }
}
