//! The main loop: step, probe, fit, until a step promises nothing.

use super::{
    model::{Depth, Maturity, Model},
    survey::{Spacing, Survey},
};
use crate::{
    Adaptive, Query, Vector,
    line::Line,
    noise::{self, twins},
    run::{Run, Site},
};

const MAX_IDLE_NOISY: usize = 10;
const LEVEL: f64 = 1.0;
const BLIND: f64 = 0.0;
const AVERAGE: f64 = 0.0;
const BLIND_RISE: f64 = 4.0;
const IDLE_WIDEN: f64 = 1.0;
const FIRST_SPACING: f64 = 0.0234567891;
const FIRST_SPACING_QUIET: f64 = 0.0000987654321;
const FIRST_NOISE: f64 = 3.0;
const FIRST_DEPTH: usize = 0;
const FIRST_DEPTH_ROUNDS: usize = 100;
const NOISE_SPACING: f64 = 10.0;
const NOISE_SPACING_FORWARD: f64 = 4.0;
const STEP_SHARE: f64 = 1e-4;
const STEP_SHARE_DEEP: f64 = 1e-4;
const PERIOD: usize = 12;
const SPARE_STEPS: usize = 4;
const MIN_SCOUTS: usize = 0;
const THREAT: f64 = 44.0;
const THREAT_DEPTH: usize = 2;
const WHOLE_RATIO: f64 = 1.0;
const WHOLE_RENT: f64 = 0.0;
const WHOLE_RENT_NOISE: f64 = 0.0;
const MAX_CENTRES: usize = 1;
const HOPE: f64 = 1.0;
const MAX_DEBT: usize = 1;
const MAX_RISE: f64 = 1e9;
const TRUST_LOW: f64 = 0.1;
const TRUST_HIGH: f64 = 100.0;
const LEARN_LENGTH: f64 = 0.0;
const LEARN_LENGTH_WHOLE: f64 = 0.5;
const SHORT_STEP: f64 = 0.1;
const SPECULATE_ROUNDS: usize = 100;
const ABORT_SHARE: f64 = 0.5;
const MAX_FAILURES: usize = 3;
const MAX_IDLE: usize = 10;
const NOISE_ACCEPT: f64 = 2.0;
const FIRST_TRUST: usize = 1;
const TWINS: usize = 3;

pub struct Descent<'a> {
    options: &'a Adaptive,
    pub model: Model,
    /// The line through the lowest point so far, and its model, while the descent is above it.
    refuge: Option<(Model, Line)>,
    debt: usize,
    expected: f64,
    trusted: bool,
    planes_due: bool,
    steps_since_planes: usize,
    whole_at: usize,
    failures: usize,
    idle: usize,
    blocked: usize,
    mark: f64,
}

fn depth_from(level: usize) -> Depth {
    [Depth::Slopes, Depth::Lines, Depth::Planes, Depth::Whole][level]
}

/// The first model at `x`, from a fresh metric; `None` if `x` has no value.
pub async fn first_model(run: &mut Run, options: &Adaptive, x: Vector) -> Option<Model> {
    let mut blank = Model::blank(&run.space, Site { x: x.clone(), f: f64::NAN });
    let mut spacing = FIRST_SPACING;
    let centre: Query = run.space.point(&x).into();
    if run.width <= 2 && !run.noise.is_measured() {
        let mut queries = vec![centre.clone()];
        queries.extend(twins(run, &x, 1));
        let mut values = run.evaluate(queries).await;
        let f = values.remove(0);
        if f.is_infinite() {
            return None;
        }
        if (values[0] - f).abs() > 1e-8 * f.abs() {
            let more = twins(run, &x, TWINS);
            values.extend(run.evaluate(more).await);
        }
        run.noise.read_twins(f, &values);
        blank.site.f = f;
        spacing = (FIRST_NOISE * (run.noise.level(f).min(run.noise.scatter(f).max(1e-6 * f.abs())) / f.abs()).sqrt()).min(0.1).max(FIRST_SPACING_QUIET) * 1.0123456789;
    }
    let mut survey = Survey::new(run, &blank, x.clone(), Spacing::of(spacing));
    let known = blank.site.f.is_finite();
    let base = survey.len() + usize::from(!known);
    let mut depth = if run.width > 1 && options.planes { depth_from(FIRST_DEPTH) } else { Depth::Slopes };
    if run.rounds_for(base + survey.cost_of(depth)) > FIRST_DEPTH_ROUNDS && x.len() <= 1500 {
        depth = Depth::Slopes;
    }
    if options.planes && run.width > 1 && run.rounds_for(base + survey.cost_of(Depth::Whole)) as f64 <= WHOLE_RATIO * run.rounds_for(base) as f64 {
        depth = Depth::Whole;
    }
    let cost = survey.cost_of(depth);
    let room = cost + run.spare_slots(base + cost);
    let reserved = if run.noise.is_measured() { 0 } else { (room - cost).min(1) };
    if options.planes {
        survey.deepen(run, room - reserved);
    }
    let probes = survey.len();
    let twin_count = if run.noise.is_measured() { 0 } else { run.spare_slots(probes + usize::from(!known)).min(8) };
    let mut queries = if known { Vec::new() } else { vec![centre] };
    queries.extend(survey.queries(run));
    queries.extend(twins(run, &x, twin_count));
    let mut values = run.evaluate(queries).await;
    let f = if known { blank.site.f } else { values.remove(0) };
    if f.is_infinite() {
        return None;
    }
    run.noise.read_twins(f, &values.split_off(probes));
    Some(survey.finish(run, &blank, f, values, options.secant).await)
}

impl<'a> Descent<'a> {
    pub fn new(run: &Run, options: &'a Adaptive, model: Model) -> Self {
        Self {
            options,
            refuge: None,
            debt: 0,
            expected: 1.0,
            trusted: model.depth >= depth_from(FIRST_TRUST),
            planes_due: false,
            steps_since_planes: 0,
            whole_at: run.rounds,
            failures: 0,
            idle: 0,
            blocked: 0,
            mark: model.site.f,
            model,
        }
    }

    pub async fn run(mut self, run: &mut Run) -> Model {
        loop {
            let mut line = self.model.line(run);
            //DBG if crate::dbg() { eprintln!("step {} rounds {} f {:.6e} slope {:.2e} sigma {:.1e} h {:.1e} {:?} exp {:.2} ref {} tr {}", run.step, run.rounds, self.model.site.f, line.slope, run.noise.level(self.model.site.f), self.model.spacing, self.model.depth, self.expected, self.refuge.is_some(), self.trusted); }
            if self.halt(run, &line) {
    match self.refuge.take() {
        Some((model, line)) => { self.model = model; self.settle(run, &line).await; continue; }
        None => return self.model,
    }
}
            run.step += 1;
            if !self.speculate(run, &mut line).await {
                let sigma = run.noise.level(line.origin.f);
                if run.is_noisy(line.origin.f) && -0.5 * line.slope < BLIND * sigma && line.best().0 == 0.0 {
                    let length = 1.0 / (1.0 + AVERAGE * self.idle as f64);
                    let x = line.at(&run.space, length);
                    let f = run.value_at(&x).await;
                    if f < line.origin.f + BLIND_RISE * sigma {
                        self.model = self.survey_at(run, Site { x, f }, -line.slope).await;
                        continue;
                    }
                    line.record(&[length], &[f]);
                }
                line.search(run).await;
                self.settle(run, &line).await;
            }
        }
    }

    fn halt(&mut self, run: &Run, line: &Line) -> bool {
        let Site { x, f } = &self.model.site;
        if self.model.depth >= Depth::Planes {
            self.steps_since_planes = 0;
            self.planes_due = false;
        } else {
            self.steps_since_planes += 1;
        }
        if self.model.depth == Depth::Whole {
            self.whole_at = run.rounds;
        }
        if run.is_negligible(x, *f, &(x * 0.0).add_scalar(f64::INFINITY), self.mark - f) {
            self.idle += 1;
        } else {
            (self.mark, self.idle) = (*f, 0);
        }
        let is_stuck = !(line.slope < 0.0) || self.failures >= MAX_FAILURES || self.idle > if run.is_noisy(*f) { MAX_IDLE_NOISY } else { MAX_IDLE };
        let is_level = self.model.guessed == 0 && !run.is_noisy(*f) && run.is_negligible(x, *f, &line.direction, -0.5 * line.slope * LEVEL);
        is_stuck || is_level || super::ending::unbounded(run, &self.model.site).is_some()
    }

    /// How deep the next survey must go, whatever it costs.
    fn required_depth(&self, run: &Run, survey: &Survey, base: usize, gain: f64) -> Depth {
        if !self.options.planes {
            return Depth::Slopes;
        }
        let n = survey.rays.len() as f64;
        let threatened = THREAT * n * run.noise.level(self.model.site.f) > gain;
        let whole = run.rounds_for(base + survey.cost_of(Depth::Whole)) as f64;
        let rent = if threatened { WHOLE_RENT_NOISE } else { WHOLE_RENT };
        if whole <= (WHOLE_RATIO * run.rounds_for(base) as f64).max(rent * (run.rounds - self.whole_at) as f64) && n <= 300.0 {
            Depth::Whole
        } else if self.planes_due || self.steps_since_planes + 1 >= PERIOD {
            Depth::Planes
        } else if threatened {
            depth_from(THREAT_DEPTH)
        } else {
            Depth::Slopes
        }
    }

    /// A survey around `x` with the depth that is due, and what that depth costs.
    fn plan(&self, run: &Run, x: Vector, f: f64, gain: f64, others: usize) -> (Survey, usize) {
        let n = x.len() as f64;
        let spacing = |deep: bool| {
            let (noise, share) = if deep { (NOISE_SPACING * if run.is_noisy(f) { IDLE_WIDEN.powi(self.idle.min(6) as i32) } else { 1.0 }, STEP_SHARE_DEEP) } else { (NOISE_SPACING_FORWARD, STEP_SHARE) };
            Spacing::of((noise * run.noise.level(f).sqrt()).max(share * (gain / n).sqrt()))
        };
        let mut survey = Survey::new(run, &self.model, x.clone(), spacing(false));
        let depth = self.required_depth(run, &survey, survey.len() + others, gain);
        if depth > Depth::Slopes {
            survey = Survey::new(run, &self.model, x, spacing(true));
        }
        let cost = survey.cost_of(depth);
        (survey, cost)
    }

    /// Sends trial points together with the probes around them. Tells whether one became the model.
    async fn speculate(&mut self, run: &mut Run, line: &mut Line) -> bool {
        let n = line.direction.len();
        let twin_count = if run.noise.is_measured() { 0 } else { 2.min(run.width / 2) };
        let is_on = self.options.speculation && run.width > 1 && run.rounds_for(n + 1) <= SPECULATE_ROUNDS;
        if !(is_on && (self.trusted || self.refuge.is_some())) {
            if twin_count > 0 {
                let lengths = line.ladder(1.0, run.width - twin_count);
                let mut queries: Vec<Query> = lengths.iter().map(|&t| run.space.point(&line.at(&run.space, t)).into()).collect();
                queries.extend(twins(run, &line.origin.x, twin_count));
                let values = run.evaluate(queries).await;
                line.record(&lengths, &values);
                run.noise.read_twins(line.origin.f, &values[lengths.len()..]);
            }
            return false;
        }
        let gain = -line.slope;
        let rungs = line.ladder(self.expected, 64);
        let (mut survey, cost) = self.plan(run, line.at(&run.space, rungs[0]), line.origin.f, gain, 1);
        let base = 1 + MIN_SCOUTS + twin_count + survey.len();
        let spare = run.spare_slots(base + cost);
        let whole = survey.cost_of(Depth::Whole);
        let scouts = if cost + spare >= whole { 0 } else { SPARE_STEPS.min(spare) };
        if self.options.planes {
            survey.deepen(run, cost + spare - scouts);
        }
        let mut used = 1 + twin_count + survey.len();
        let total = (used + MIN_SCOUTS).next_multiple_of(run.width);
        let mut surveys = vec![survey];
        while surveys.len() < MAX_CENTRES.min(rungs.len()) && total == run.width && used + 1 + n + whole + SPARE_STEPS <= total {
            let (mut survey, _) = self.plan(run, line.at(&run.space, rungs[surveys.len()]), line.origin.f, gain, 1);
            if self.options.planes {
                survey.deepen(run, whole);
            }
            used += 1 + survey.len();
            surveys.push(survey);
        }
        let lengths = &rungs[..(surveys.len() + total - used).min(rungs.len()).min(run.width - twin_count)];
        let mut queries: Vec<Query> = lengths.iter().map(|&t| run.space.point(&line.at(&run.space, t)).into()).collect();
        queries.extend(twins(run, &line.origin.x, twin_count));
        queries.extend(surveys.iter().flat_map(|survey| survey.queries(run)));
        let later = queries.split_off(queries.len().min(run.width));
        let mut values = run.evaluate(queries).await;
        line.record(lengths, &values);
        run.noise.read_twins(line.origin.f, &values[lengths.len()..][..twin_count]);
        let sigma = run.noise.level(line.origin.f);
        let (best_length, best_f) = line.best();

        if self.refuge.as_ref().is_none_or(|(_, old)| best_f < old.best().1) {
            self.refuge = Some((self.model.clone(), line.clone()));
            self.debt = 0;
        }
        let lowest = self.refuge.as_ref().map_or(best_f, |(_, line)| line.best().1);
        let worth_finishing = later.is_empty() || line.origin.f - values[0] + NOISE_ACCEPT * sigma > ABORT_SHARE * (line.origin.f - best_f).max(0.0);
        let mut choice: Option<(f64, Model, f64)> = None;
        if worth_finishing {
            values.extend(run.evaluate(later).await);
            let mut rest = &values[lengths.len() + twin_count..];
            for (k, survey) in surveys.into_iter().enumerate() {
                let own;
                (own, rest) = rest.split_at(survey.len());
                if values[k].is_finite() && values[k] - line.origin.f < MAX_RISE * gain {
                    let model = survey.finish(run, &self.model, values[k], own.to_vec(), self.options.secant).await;
                    let mut promise = -0.5 * HOPE * model.line(run).slope;
                    if model.site.f > lowest + NOISE_ACCEPT * sigma && self.debt >= MAX_DEBT {
                        promise = 0.0;
                    }
                    let forecast = model.site.f - promise;
                    if forecast <= lowest + NOISE_ACCEPT * sigma && choice.as_ref().is_none_or(|best| forecast < best.0) {
                        choice = Some((forecast, model, lengths[k]));
                    }
                }
            }
        }
        if let Some((_, model, _)) = choice {
            if model.site.f <= lowest + NOISE_ACCEPT * sigma {
                self.refuge = None;
                self.failures = 0;
            }
            self.debt += 1;
            self.learn_length(best_length);
            self.model = model;
            return true;
        }
        if let Some((model, best_line)) = self.refuge.take() {
            (self.model, *line) = (model, best_line);
        }
        false
    }

    fn learn_length(&mut self, length: f64) {
        let power = if self.model.depth == Depth::Whole { LEARN_LENGTH_WHOLE } else { LEARN_LENGTH };
        self.expected = if length > 0.0 { length.clamp(0.3, 4.0).powf(power) } else { 1.0 };
    }

    /// Takes the best point of a searched line, and probes around it.
    async fn settle(&mut self, run: &mut Run, line: &Line) {
        let (length, _) = line.best();
        let mut site = line.best_site(&run.space);
        let mut gain = -line.slope * length.min(1.0).powi(2);
        self.trusted = (TRUST_LOW..=TRUST_HIGH).contains(&length);
        self.planes_due |= length < SHORT_STEP && self.model.maturity == Maturity::Learned;
        self.learn_length(length);
        if length > 0.0 {
            self.failures = 0;
        } else {
            self.failures += 1;
            gain = -line.slope * 1e-2;
            let stride = self.model.stride(run);
            if line.blocked_from().is_none() {
                noise::measure(run, &mut site, &stride).await;
            }
        }
        self.blocked = if line.blocked_from().is_some() { self.blocked + 1 } else { 0 };
        if self.blocked >= 2 || self.blocked == 1 && length == 0.0 {
            run.wall = crate::wall::Wall::find(run, &site.x).await;
            self.blocked = 0;
        }
        self.model = self.survey_at(run, site, gain).await;
    }

    pub async fn survey_at(&self, run: &mut Run, site: Site, gain: f64) -> Model {
        let (mut survey, cost) = self.plan(run, site.x, site.f, gain, 0);
        if self.options.planes {
            survey.deepen(run, cost + run.spare_slots(survey.len() + cost));
        }
        let values = run.evaluate(survey.queries(run)).await;
        survey.finish(run, &self.model, site.f, values, self.options.secant).await
    }
}
