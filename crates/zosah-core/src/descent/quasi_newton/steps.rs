//! The inner loop: step along the Newton line, take a gradient there, update the Hessian.

use super::{
    schedule::{Occasion, Schedule},
    speculation::speculate,
    trigger::{SUPERLINEAR, Trigger},
    watchdog::{Move, Watchdog},
};
use crate::{
    Adaptive, Need,
    check::{is_whole_cheap, unbounded::unbounded},
    descent::method::{MAX_IDLE, SPECULATION_ROUNDS},
    differences::{TABLE_POINTS, fit_model, measure_noise, remeasure_noise, table_stride},
    model::{Depth, Model},
    noise::{CLEARLY_WORSE, NOISE_ALLOWANCE},
    search::{Oracle, RETRIES},
    space::Iterate,
    step::{DELIVERED, LINE_ROUNDS, LineSearch, find_hidden_constraint, try_lengths},
};

/// It is measured once the run has taken this many times the rounds of a table.
const TABLE_WAIT: usize = 28;
/// Where times are uneven, a step leaves room for so many duplicates of each point of a gradient.
const DUPLICATES: usize = 3;
/// Probes go out with a trial point only within this share of a step that was late, for they would
/// all be late with it. That reach grows so with each step.
const SAFE_REACH: f64 = 0.3;
const REACH_GROWTH: f64 = 1.2;

/// The steps between two checks.
pub struct Leg<'a> {
    options: &'a Adaptive,
    trigger: &'a Trigger,
    model: Model,
    schedule: Schedule,
    watchdog: Watchdog,
    /// Line searches in a row that gained nothing, and that ended at failed points.
    failures: usize,
    blocked: usize,

    /// Whether the check is due, so that no gradient was taken at the iterate.
    is_due: bool,
    /// Steps since f last fell significantly, and its value then.
    idle: usize,
    mark: f64,
    /// The latest significant fall of f.
    last_gain: f64,
    /// Longer steps, as a share of the sizes, have led to points that were late.
    reach: f64,
}

impl<'a> Leg<'a> {
    pub fn new(options: &'a Adaptive, trigger: &'a Trigger, model: Model) -> Self {
        let (schedule, watchdog, mark) =
            (Schedule::default(), Watchdog::default(), model.iterate.f);
        Self {
            options,
            trigger,
            model,
            schedule,
            watchdog,
            failures: 0,
            blocked: 0,
            last_gain: 0.0,
            reach: f64::INFINITY,

            is_due: false,
            idle: 0,
            mark,
        }
    }

    /// The model at the point where steps end. If the step that is left is expected to lead to a point
    /// worth checking, its expected ratio of convergence comes too.
    pub async fn descend(mut self, oracle: &mut Oracle) -> (Model, Option<f64>) {
        let mut previous = f64::NAN;
        loop {
            oracle.heed_idle(&self.model.gradient);
            self.catch_up(oracle).await;
            self.test_presumed_noise(oracle).await;
            let line = oracle.newton_line(&self.model);
            self.note_progress(oracle);
            if !self.is_over(oracle, &line) {
                let is_steady = self.model.is_measured
                    && self.model.depth == Depth::Whole
                    && !self.watchdog.is_on_detour()
                    && self.failures == 0
                    && oracle.hidden.is_none()
                    && !oracle.thresholds().has_scatter(line.origin.f);
                if let Some(ratio) =
                    self.trigger.forecast(oracle, &line, previous).filter(|_| is_steady)
                {
                    return (self.model, Some(ratio));
                }
                previous = line.predicted_decrease();
                let (from, share) = (line.origin.x.clone(), line.share);
                self.step_along(oracle, line).await;
                oracle.step += 1;
                self.reach *= REACH_GROWTH;
                let Model { iterate, gradient, .. } = &self.model;
                let length = oracle.space.share(&from, &(&iterate.x - &from)) / share;
                oracle.summarise(&from, iterate, gradient, length, oracle.noise.level(iterate.f));
            } else if let Some(line) = self.watchdog.go_back(&mut self.model) {
                self.accept_best(oracle, &line).await;
            } else {
                return (self.model, None);
            }
        }
    }

    /// Moves to a late point that gains more than the latest step did.
    async fn catch_up(&mut self, oracle: &mut Oracle) {
        let lowest = oracle.lowest_value();
        let worth = self.last_gain.max(oracle.noise.significant_change(lowest));
        if let Some(lower) = oracle.take_late_below(lowest - worth) {
            let gain = self.model.iterate.f - lower.f;
            self.model = self.model_at(oracle, lower, gain, None).await;
            (self.watchdog, self.failures, self.is_due) = (Watchdog::default(), 0, false);
        }
    }

    /// Noise that was only presumed is measured once that adds little to the run.
    async fn test_presumed_noise(&mut self, oracle: &mut Oracle) {
        let rounds = |points: usize| oracle.width.rounds_for(points);
        let is_cheap = rounds(oracle.evaluations) >= TABLE_WAIT * rounds(TABLE_POINTS);
        if oracle.noise.is_presumed() && is_cheap && !self.watchdog.is_on_detour() && !self.is_due {
            remeasure_noise(oracle, &mut self.model).await;
            oracle.noise.stop_presuming();
        }
    }

    fn note_progress(&mut self, oracle: &Oracle) {
        let f = self.model.iterate.f;
        self.schedule.note(&self.model);
        if self.mark - f > oracle.noise.significant_change(f) {
            (self.last_gain, self.mark, self.idle) = (self.mark - f, f, 0);
        } else {
            self.idle += 1;
        }
    }

    fn is_over(&self, oracle: &Oracle, line: &LineSearch) -> bool {
        let (iterate, thresholds) = (&self.model.iterate, oracle.thresholds());
        let predicted = line.predicted_decrease();
        let max_failures = if line.share <= oracle.tolerance() { 1 } else { RETRIES };
        let can_descend = line.slope < 0.0 && self.failures < max_failures && self.idle <= MAX_IDLE;
        // Under heavy noise, steps that predict less than the noise still close in on the minimum.
        let is_level = self.model.is_measured
            && !thresholds.is_noisy(iterate.f, line.share, predicted)
            && (thresholds.is_negligible(iterate.f, line.share, predicted)
                || self.model.has_step_length()
                    && self.trigger.is_due(oracle, &self.model, line, self.last_gain));
        let least_gain = oracle.thresholds().least_real_gain(oracle.lowest_value());
        let is_at_edge = oracle.hidden.is_some() && line.predicted_decrease() < least_gain;
        self.is_due
            || !can_descend
            || is_level
            || is_at_edge
            || oracle.is_past_chart(iterate.f.min(oracle.lowest_value()))
            || unbounded(&oracle.space, iterate).is_some()
    }

    /// Searches `line`, and leaves the model at the point that is taken.
    async fn step_along(&mut self, oracle: &mut Oracle, mut line: LineSearch) {
        if let Some(iterate) = self.step_below_noise(oracle, &line).await {
            self.model = self.model_at(oracle, iterate, -line.slope, None).await;
            return;
        }
        for attempt in 0..LINE_ROUNDS {
            narrow(oracle);
            let mut lengths = line.next_lengths(&oracle.thresholds(), oracle.width);
            let first = lengths.first().copied();
            lengths.retain(|&length| Some(length) == first || length * line.share <= self.reach);
            if lengths.is_empty() {
                break;
            } else if !self.speculates(oracle, &line, attempt)
                || lengths[0] * line.share > SAFE_REACH * self.reach
            {
                try_lengths(oracle, &mut line, &lengths, [Need::Wanted, Need::Spare]).await;
                self.shorten_reach(&line);
                continue;
            }
            let trial =
                speculate(oracle, self.options, &self.schedule, &self.model, &mut line, &lengths)
                    .await;
            self.shorten_reach(&line);
            let trial = trial.map(|trial| self.updated(oracle, trial));
            let predicted = |model: &Model| oracle.newton_line(model).predicted_decrease();
            match self.watchdog.judge(&mut self.model, line, trial, &oracle.noise, predicted) {
                Move::Down => return self.failures = 0,
                Move::Detour => return,
                Move::Back(lowest) => line = lowest,
            }
        }
        self.accept_best(oracle, &line).await;
    }

    fn shorten_reach(&mut self, line: &LineSearch) {
        self.reach = self.reach.min(line.slow_share().unwrap_or(f64::INFINITY));
    }

    /// Where the noise hides what a step gains, wide central differences still know the way, and a
    /// line search would only pick the luckiest value. Such steps shrink, so that their errors average out.
    async fn step_below_noise(&self, oracle: &mut Oracle, line: &LineSearch) -> Option<Iterate> {
        let (origin, sigma) = (line.origin.f, oracle.noise.level(line.origin.f));
        let is_hidden = oracle.thresholds().is_noisy(origin, line.share, line.predicted_decrease())
            && line.predicted_decrease() < NOISE_ALLOWANCE * sigma;
        if !is_hidden || self.model.depth < Depth::Planes {
            return None;
        }
        let x = line.at(&oracle.space, 2.0 / (2.0 + self.idle as f64));
        let f = oracle.value_at(&x).await;
        (f < origin + CLEARLY_WORSE * sigma).then_some(Iterate { x, f })
    }

    fn speculates(&self, oracle: &Oracle, line: &LineSearch, attempt: usize) -> bool {
        let rounds = oracle.width.rounds_for(line.direction.len() + 1);
        let pays = match attempt {
            0 => {
                self.watchdog.is_on_detour()
                    || rounds <= SPECULATION_ROUNDS && self.model.has_step_length()
            }
            _ => rounds == 1 && attempt < RETRIES && !line.is_blocked(),
        };
        pays && self.options.speculation && oracle.width.0 > 1 && oracle.noise.is_measured()
    }

    /// Takes the best point of a searched line. If that is its origin, finds out why.
    async fn accept_best(&mut self, oracle: &mut Oracle, line: &LineSearch) {
        let length = line.best().length;
        let mut iterate = line.best_iterate(&oracle.space);
        self.failures = if length > 0.0 { 0 } else { self.failures + 1 };
        // A short step suggests noise that has not been measured at this value of f.
        let is_short = length < DELIVERED && self.model.has_step_length();

        self.blocked = if line.is_blocked() { self.blocked + 1 } else { 0 };
        if self.blocked > 0 && self.blocked + self.failures > 1 {
            oracle.hidden = find_hidden_constraint(oracle, &iterate.x).await;
            self.blocked = 0;
        } else if self.failures > 0
            || is_short && oracle.noise.has_rounded_parts && oracle.noise.is_stale(iterate.f)
        {
            let stride = table_stride(oracle, &self.model);
            measure_noise(oracle, &mut iterate, &stride).await;
            self.schedule.demand_planes();
        }
        if length > 0.0 && iterate.f >= 0.0 && iterate.f < SUPERLINEAR * line.origin.f {
            // What is left of a vanishing f tells the size of the next step, without a gradient.
            let mut next = self.model.clone();
            next.move_to(iterate.clone(), iterate.f / line.predicted_decrease());
            if line.is_vanishing()
                && next.has_step_length()
                && is_whole_cheap(oracle)
                && self.trigger.is_due(oracle, &next, &oracle.newton_line(&next), line.gain())
            {
                (self.model, self.is_due) = (next, true);
                return;
            }
        }
        let share = if length > 0.0 { length.min(1.0) } else { 1.0 };
        let end_slope = line.end_slope(&oracle.space).filter(|_| self.model.has_step_length());
        self.model = self.model_at(oracle, iterate, -line.slope * share * share, end_slope).await;
    }

    /// The model at `iterate`, which a step from the present model has reached.
    pub async fn model_at(
        &self,
        oracle: &mut Oracle,
        iterate: Iterate,
        gain: f64,
        end_slope: Option<f64>,
    ) -> Model {
        let (parent, f) = (&self.model, iterate.f);
        narrow(oracle);
        let stencil = self.schedule.plan(
            oracle,
            self.options,
            Occasion { parent, iterate, gain, end_slope, others: 0 },
        );
        let replies = oracle.replies(stencil.queries_for_step(&oracle.space)).await;
        let model = fit_model(oracle, stencil, parent, f, &replies).await;
        self.updated(oracle, model)
    }

    fn updated(&self, oracle: &Oracle, mut model: Model) -> Model {
        if self.options.secant {
            model.secant_update(&self.model, oracle.noise.level(model.iterate.f));
        }
        model
    }
}

fn narrow(oracle: &mut Oracle) {
    oracle.narrow(DUPLICATES * (oracle.space.dimension() + 1));
}
