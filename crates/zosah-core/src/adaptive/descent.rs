//! The main loop: step along the model's line, survey the new point, learn, until nothing is left.

use super::{
    schedule::{Occasion, Schedule},
    speculation::{NOISE_ALLOWANCE, speculate},
};
use crate::{
    Adaptive,
    ending::{self, least_real_gain},
    line::{Line, MAX_ROUNDS},
    model::{Depth, Model},
    noise,
    run::{Run, Site},
    wall::Wall,
};

/// Where a gradient takes more rounds than this, a line search in a round of its own pays better.
const SPECULATION_ROUNDS: usize = 3;
/// How many tries along one line carry probes, if those fit in the round.
const SPECULATIONS: usize = 3;
/// How many steps in a row may stay above the lowest point.
const MAX_DETOUR: usize = 2;
/// A step is not expected to take a positive f below this share of itself.
const LEAST_REMAINDER: f64 = 0.2;
/// A descent is stuck after this many failed line searches, or steps within the noise, in a row.
const MAX_FAILURES: usize = 3;
const MAX_IDLE: usize = 15;
/// A rise of this many σ is real, although the point before may have been lucky.
const CLEARLY_WORSE: f64 = 6.0;

pub struct Descent<'a> {
    options: &'a Adaptive,
    model: Model,
    schedule: Schedule,
    /// The way back to the lowest point, while the descent is on a detour above it.
    refuge: Option<Refuge>,
    failures: usize,
    /// Line searches in a row that ended at failed points.
    blocked: usize,
    /// Steps since f last fell clearly, and its value then.
    idle: usize,
    mark: f64,
}

/// A line with the lowest point on it, and the model that it came from.
struct Refuge {
    model: Model,
    line: Line,
    steps_away: usize,
}

impl<'a> Descent<'a> {
    pub fn new(options: &'a Adaptive, model: Model) -> Self {
        let (schedule, mark) = (Schedule::default(), model.site.f);
        Self { options, model, schedule, refuge: None, failures: 0, blocked: 0, idle: 0, mark }
    }

    /// The model at the point where steps end.
    pub async fn descend(mut self, run: &mut Run) -> Model {
        loop {
            let line = self.model.line(run);
            self.note_progress(run);
            if !self.is_over(run, &line) {
                self.step_along(run, line).await;
                run.step += 1;
            } else if let Some(Refuge { model, line, .. }) = self.refuge.take() {
                self.model = model;
                self.settle(run, &line).await;
            } else {
                return self.model;
            }
        }
    }

    fn note_progress(&mut self, run: &Run) {
        let f = self.model.site.f;
        self.schedule.note(&self.model);
        if self.mark - f > run.noise.nothing(f) {
            (self.mark, self.idle) = (f, 0);
        } else {
            self.idle += 1;
        }
    }

    fn is_over(&self, run: &Run, line: &Line) -> bool {
        let site = &self.model.site;
        let max_failures = if line.share <= run.tolerance { 1 } else { MAX_FAILURES };
        let can_descend = line.slope < 0.0 && self.failures < max_failures && self.idle <= MAX_IDLE;
        // Under heavy noise, steps that promise less than the noise still close in on the minimum.
        let is_level = self.model.is_measured
            && !run.is_noisy(site.f)
            && (run.is_negligible(site, &line.direction, line.promise())
                || ending::is_within_reach(run, line));
        let is_at_wall = run.wall.is_some() && line.promise() < least_real_gain(run);
        !can_descend || is_level || is_at_wall || ending::unbounded(run, site).is_some()
    }

    /// Searches `line`, and leaves the model at the point that is taken.
    async fn step_along(&mut self, run: &mut Run, mut line: Line) {
        if let Some(site) = self.step_below_noise(run, &line).await {
            self.model = self.model_at(run, site, -line.slope, None).await;
            return;
        }
        for attempt in 0..MAX_ROUNDS {
            let lengths = line.next_lengths(run);
            if lengths.is_empty() {
                break;
            } else if !self.speculates(run, &line, attempt) {
                line.try_lengths(run, &lengths).await;
                continue;
            }
            let trial =
                speculate(run, self.options, &self.schedule, &self.model, &mut line, &lengths)
                    .await;
            let trial = trial.map(|trial| self.learn(run, trial));
            match self.choose(run, trial, line) {
                Some(lowest) => line = lowest,
                None => return,
            }
        }
        self.settle(run, &line).await;
    }

    /// Where the noise hides what a step gains, wide central differences still know the way, and a
    /// line search would only pick the luckiest value. Such steps shrink, so that their errors average out.
    async fn step_below_noise(&self, run: &mut Run, line: &Line) -> Option<Site> {
        let (origin, sigma) = (line.origin.f, run.noise.level(line.origin.f));
        let is_hidden = run.is_noisy(origin) && line.promise() < NOISE_ALLOWANCE * sigma;
        if !is_hidden || self.model.depth < Depth::Planes {
            return None;
        }
        let x = line.at(&run.space, 2.0 / (2.0 + self.idle as f64));
        let f = run.value_at(&x).await;
        (f < origin + CLEARLY_WORSE * sigma).then_some(Site { x, f })
    }

    fn speculates(&self, run: &Run, line: &Line, attempt: usize) -> bool {
        let rounds = run.rounds_for(line.direction.len() + 1);
        let pays = match attempt {
            0 => {
                self.refuge.is_some()
                    || rounds <= SPECULATION_ROUNDS && self.model.has_step_length()
            }
            _ => rounds == 1 && attempt < SPECULATIONS && !line.is_blocked(),
        };
        pays && self.options.speculation && run.width > 1 && run.noise.is_measured()
    }

    /// Moves to `trial` if it is the lowest point or promises to lead below it, as across a curved
    /// valley. Otherwise goes back to the lowest point's model, and returns its line.
    fn choose(&mut self, run: &Run, trial: Option<Model>, line: Line) -> Option<Line> {
        let older = self.refuge.take().filter(|refuge| refuge.line.best().f <= line.best().f);
        let (lowest, steps_away) = older
            .as_ref()
            .map_or((line.best().f, 0), |refuge| (refuge.line.best().f, refuge.steps_away));
        let goal = lowest + NOISE_ALLOWANCE * run.noise.level(lowest);
        let is_hopeful = |trial: &Model| {
            let f = trial.site.f;
            steps_away < MAX_DETOUR
                && f - trial.line(run).promise() <= goal
                && (goal <= 0.0 || LEAST_REMAINDER * f <= goal)
        };
        match (trial, older) {
            (Some(trial), _) if trial.site.f <= goal => (self.model, self.failures) = (trial, 0),
            (Some(trial), older) if is_hopeful(&trial) => {
                let model = std::mem::replace(&mut self.model, trial);
                self.refuge = Some(Refuge {
                    steps_away: steps_away + 1,
                    ..older.unwrap_or(Refuge { model, line, steps_away })
                });
            }
            (_, Some(refuge)) => {
                self.model = refuge.model;
                return Some(refuge.line);
            }
            (_, None) => return Some(line),
        }
        None
    }

    /// Takes the best point of a searched line. If that is its origin, finds out why.
    async fn settle(&mut self, run: &mut Run, line: &Line) {
        let length = line.best().length;
        let mut site = line.best_site(&run.space);
        self.failures = if length > 0.0 { 0 } else { self.failures + 1 };
        self.blocked = if line.is_blocked() { self.blocked + 1 } else { 0 };
        if self.blocked > 0 && self.blocked + self.failures > 1 {
            run.wall = Wall::find(run, &site.x).await;
            self.blocked = 0;
        } else if self.failures > 0 {
            let stride = self.model.stride(run);
            noise::measure(run, &mut site, &stride).await;
            self.schedule.demand_planes();
        }
        let share = if length > 0.0 { length.min(1.0) } else { 0.1 };
        let end_slope = line.end_slope(&run.space).filter(|_| self.model.has_step_length());
        self.model = self.model_at(run, site, -line.slope * share * share, end_slope).await;
    }

    /// Surveys `site`, which a step from the present model has reached.
    pub async fn model_at(
        &self,
        run: &mut Run,
        site: Site,
        gain: f64,
        end_slope: Option<f64>,
    ) -> Model {
        let (parent, f) = (&self.model, site.f);
        let survey = self.schedule.plan(
            run,
            self.options,
            Occasion { parent, site, gain, end_slope, others: 0 },
        );
        let values = run.evaluate(survey.queries(run)).await;
        let model = survey.into_model(run, parent, f, &values).await;
        self.learn(run, model)
    }

    fn learn(&self, run: &Run, mut model: Model) -> Model {
        if self.options.secant {
            model.learn_from(&self.model, run.noise.level(model.site.f));
        }
        model
    }
}
