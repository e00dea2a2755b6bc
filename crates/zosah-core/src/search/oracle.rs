//! A method's only way to values, and what those values have shown so far.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{
    exchange::{Answer, Exchange},
    mailbox::Mailbox,
    query::values_of,
    width::Width,
};
use crate::{
    Belief, GoodTo, Iteration, Point, PointKey, Query, Reason, Reply, Settings, Solution, Vector,
    differences::stencil::Region,
    model::quadratic::Model,
    noise::level::Noise,
    space::{
        domain::Space,
        hidden_constraint::HiddenConstraint,
        iterate::{FAILED, Iterate},
        offset::{Centre, Offset},
    },
    step::{line_search::LineSearch, newton::newton_line, thresholds::Thresholds},
    tuning,
};

/// How many of the lowest points are kept.
const KEPT: usize = 16;

pub struct Oracle {
    pub space: Space,
    pub noise: Noise,
    pub width: Width,
    pub tolerance: f64,
    pub rng: ChaCha8Rng,
    pub step: u64,
    pub evaluations: usize,
    pub failures: usize,
    /// The value at the start.
    pub first: f64,
    /// Whether any value has differed from the first.
    pub varied: bool,
    /// The edge of failures that steps must keep behind, if one was met.
    pub hidden: Option<HiddenConstraint>,
    good_to: Option<GoodTo>,
    /// The lowest value after each batch that lowered it, with the evaluations so far.
    progress: Vec<(usize, f64)>,
    /// The latest iterate, and whether any value was disowned.
    iterate: Option<Iterate>,
    has_disowned: bool,
    /// The way from the start to the lowest point, as a share of the sizes.
    travel: f64,
    /// The lowest values so far, the lowest first. More than one is kept, for some may be disowned.
    lowest: Vec<(Point, f64)>,
    /// Points that will be asked for soon, and may ride in spare slots.
    ahead: Vec<Query>,
    /// The values of those that have ridden, and of points that were disowned.
    known: HashMap<PointKey, Reply>,
    /// The vectors behind the values of the last batch.
    outputs: Vec<Option<Arc<[f64]>>>,
    exchange: Exchange,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Oracle {
    pub fn new(space: Space, settings: &Settings, mailbox: Arc<Mutex<Mailbox>>) -> Self {
        Self {
            space,
            noise: Noise::default(),
            width: Width(settings.width),
            tolerance: settings.tolerance,
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            step: 0,
            evaluations: 0,
            failures: 0,
            first: FAILED,
            varied: false,
            hidden: None,
            good_to: settings.good_to,
            progress: Vec::new(),
            iterate: None,
            has_disowned: false,
            travel: 0.0,
            lowest: Vec::new(),
            ahead: Vec::new(),
            known: HashMap::new(),
            outputs: Vec::new(),
            exchange: Exchange::new(Arc::clone(&mailbox), settings.width),
            mailbox,
        }
    }

    /// The value at each point, all of which are needed. It suspends the method until they are in.
    pub async fn evaluate(&mut self, queries: Vec<Query>) -> Vec<f64> {
        match self.known.is_empty() && self.ahead.is_empty() {
            true => self.ask(queries).await,
            false => values_of(&self.evaluate_eagerly(queries).await),
        }
    }

    /// As [`Self::evaluate`], but a point that is not needed may be late.
    pub async fn evaluate_eagerly(&mut self, mut queries: Vec<Query>) -> Vec<Reply> {
        if self.known.is_empty() && self.ahead.is_empty() {
            return self.ask_eagerly(queries).await;
        }
        let keys: Vec<PointKey> = queries.iter().map(|query| query.point.key()).collect();
        queries.retain(|query| !self.known.contains_key(&query.point.key()));
        let asked: HashSet<PointKey> = keys.iter().copied().collect();
        self.ahead.retain(|query| !asked.contains(&query.point.key()));
        let riders: Vec<Query> = self
            .ahead
            .drain(..self.width.spare_slots(queries.len()).min(self.ahead.len()))
            .collect();
        let count = queries.len();
        queries.extend(riders.iter().cloned());
        let mut replies = self.ask_eagerly(queries).await;
        let ridden = replies.split_off(count);
        let mut fresh = replies.into_iter();
        let reply = |key| self.known.get(key).copied().or_else(|| fresh.next());
        let replies = keys.iter().map(reply).map(|reply| reply.unwrap_or(Reply::Failed)).collect();
        self.known.extend(riders.iter().map(|query| query.point.key()).zip(ridden));
        replies
    }

    /// Names the points that may ride in the spare slots of the next batches, in place of any before.
    pub fn send_ahead(&mut self, queries: Vec<Query>) {
        self.ahead = queries;
        self.ahead.retain(|query| !self.known.contains_key(&query.point.key()));
    }

    /// Takes the points that gave `value` for failed ones from now on.
    pub fn disown(&mut self, value: f64) {
        for (point, _) in self.lowest.extract_if(.., |(_, f)| *f == value) {
            self.known.insert(point.key(), Reply::Failed);
        }
        self.progress.retain(|&(_, f)| f > value);
        self.has_disowned = true;
    }

    /// As [`Self::evaluate`], but the batch is exactly these points.
    pub async fn ask(&mut self, queries: Vec<Query>) -> Vec<f64> {
        values_of(&self.ask_eagerly(queries).await)
    }

    /// As [`Self::ask`], but a point whose [`Need`](crate::Need) allows it may be late.
    pub async fn ask_eagerly(&mut self, queries: Vec<Query>) -> Vec<Reply> {
        if queries.is_empty() {
            return Vec::new();
        }
        self.publish_belief();
        let answers = self.exchange.ask(&self.space, self.step, queries).await;
        self.evaluations += answers.len();
        let echoes = std::mem::take(&mut self.exchange.echoes);
        self.take_in(answers.iter().chain(&echoes));
        let replies;
        (replies, self.outputs) =
            answers.into_iter().map(|answer| (answer.reply, answer.outputs)).unzip();
        replies
    }

    /// The points that the method went on without, and that have had a value since it last looked.
    pub fn take_late(&mut self) -> Vec<Answer> {
        let arrived = std::mem::take(&mut self.exchange.arrived);
        if !arrived.is_empty() {
            self.take_in(&arrived);
        }
        arrived
    }

    /// The lowest of those points, if it lies below `f`. If not, they are left for later.
    pub fn take_late_below(&mut self, f: f64) -> Option<Iterate> {
        let is_below = |answer: &Answer| matches!(answer.reply, Reply::Value(value) if value < f);
        self.exchange.arrived.iter().any(is_below).then(|| self.take_late())?;
        self.lowest()
    }

    /// Shapes the next batches for the workers that late points and other searches leave free.
    pub fn narrow(&mut self) {
        self.narrow_beside(0);
    }

    /// The same, less room for so many `twins` where times are uneven.
    pub fn narrow_beside(&mut self, twins: usize) {
        self.exchange.workers = self.mailbox.lock().allotted.unwrap_or(self.exchange.workers);
        self.width = Width(self.exchange.width_beside(twins));
    }

    /// A variable without effect shows in values that are exactly equal, which twins would spoil.
    pub fn heed_idle(&mut self, gradient: &Vector) {
        self.exchange.allows_twins = !gradient.as_slice().contains(&0.0);
    }

    /// Whether many points of the latest batches were late.
    pub fn is_uneven(&self) -> bool {
        self.exchange.is_uneven()
    }

    fn take_in<'a>(&mut self, answers: impl IntoIterator<Item = &'a Answer>) {
        for Answer { point, reply, .. } in answers {
            match *reply {
                Reply::Value(value) => self.observe(point, value),
                Reply::Failed => self.failures += 1,
                Reply::Late => {}
            }
        }
        if self.lowest_value() < self.lowest_after(usize::MAX) {
            self.progress.push((self.evaluations, self.lowest_value()));
        }
        if let Some(Iterate { x, .. }) = self.lowest().filter(|_| self.travel < tuning::FINER) {
            self.travel = self.space.share(&x, &(&x - self.space.start()));
        }
    }

    pub async fn values_at(&mut self, places: &[Vector]) -> Vec<f64> {
        let queries = places.iter().map(|x| self.space.point(x).into()).collect();
        self.evaluate(queries).await
    }

    /// The values at a multiple of each offset from `centre`.
    pub async fn values_around(&mut self, centre: &Centre, offsets: &[(&Offset, f64)]) -> Vec<f64> {
        let probes = offsets.iter().map(|&offset| centre.probe(&self.space, &[offset]).into());
        self.evaluate(probes.collect()).await
    }

    pub async fn value_at(&mut self, x: &Vector) -> f64 {
        self.values_at(std::slice::from_ref(x)).await[0]
    }

    /// The vectors behind the values of the last batch.
    pub fn take_outputs(&mut self) -> Vec<Option<Arc<[f64]>>> {
        std::mem::take(&mut self.outputs)
    }

    fn observe(&mut self, point: &Point, value: f64) {
        if self.lowest.is_empty() {
            self.first = value;
        }
        self.varied |= value != self.first;
        self.noise.digits.read(value);
        let place = self.lowest.partition_point(|&(_, f)| f <= value);
        if place < KEPT {
            self.lowest.truncate(KEPT - 1);
            self.lowest.insert(place, (point.clone(), value));
        }
    }

    pub fn lowest_value(&self) -> f64 {
        self.lowest.first().map_or(FAILED, |&(_, value)| value)
    }

    /// The lowest of all points evaluated, probes included.
    pub fn lowest(&self) -> Option<Iterate> {
        self.lowest.first().map(|(point, f)| Iterate { x: self.space.locate(point), f: *f })
    }

    /// The lowest value among the first so many `evaluations`.
    pub fn lowest_after(&self, evaluations: usize) -> f64 {
        let known = self.progress.partition_point(|&(count, _)| count <= evaluations);
        self.progress[..known].last().map_or(FAILED, |&(_, f)| f)
    }

    /// The lowest point, unless that beats `iterate` by luck alone.
    pub fn believed(&self, iterate: &Iterate) -> Iterate {
        let luck = if self.noise.is_random {
            tuning::CLEARLY_WORSE * self.noise.level(iterate.f)
        } else {
            0.0
        };
        self.lowest()
            .filter(|lowest| lowest.f <= iterate.f - luck)
            .unwrap_or_else(|| iterate.clone())
    }

    /// Tells the search's owner which point to report, if not that with the lowest value.
    pub fn publish_belief(&self) {
        let is_noisy = self.noise.is_random;
        let believed = match &self.iterate {
            Some(iterate) if is_noisy => {
                let Iterate { x, f } = self.believed(iterate);
                Some((self.exchange.evaluated(self.space.point(&x)), f))
            }
            _ => self.lowest.first().filter(|_| self.has_disowned).cloned(),
        };
        self.mailbox.lock().belief = believed.map(|(x, value)| Belief { x, value, is_noisy });
    }

    pub fn publish_tolerances(&self, tolerances: crate::Tolerances) {
        self.mailbox.lock().tolerances = Some(tolerances);
    }

    /// The gain from `f` that the user has declared not to matter.
    pub fn margin(&self, f: f64) -> f64 {
        self.good_to.map_or(0.0, |good_to| good_to.margin(f))
    }

    pub fn region(&self) -> Region<'_> {
        Region { space: &self.space, hidden: self.hidden.as_ref() }
    }

    /// The line along `model`'s Newton step.
    pub fn newton_line(&self, model: &Model) -> LineSearch {
        newton_line(model, &self.space, self.hidden.as_ref())
    }

    pub fn thresholds(&self) -> Thresholds<'_> {
        Thresholds {
            space: &self.space,
            noise: &self.noise,
            step: self.tolerance,
            travel: self.travel,
            slack: 1.0,
        }
    }

    /// Components of mean 0 and variance 1.
    pub fn random_vector(&mut self, length: usize) -> Vector {
        Vector::from_fn(length, |_, _| self.rng.random_range(-1.0..1.0) * 3f64.sqrt())
    }

    /// Reports a move from `from` to `to`, by `length` times the model's step.
    pub fn summarise(&mut self, from: &Vector, to: &Iterate, gradient: &Vector, length: f64) {
        // What was given up lies behind a step, so no verdict can rest on it.
        self.exchange.has_given_up &= *from == to.x;
        let iteration = Iteration {
            index: self.step,
            f: to.f,
            step: self.space.share(from, &(&to.x - from)),
            gradient: self.space.projected(&to.x, gradient).amax(),
            noise: self.noise.level(to.f),
            length,
            check: None,
        };
        self.mailbox.lock().iterations.push(iteration);
        self.iterate = Some(to.clone());
    }

    /// Reports that a descent has come to rest, and that the check of a minimum is next.
    pub fn announce_check(&self) {
        self.mailbox.lock().has_settled = true;
    }

    /// Reports what the check of a minimum found at `iterate`.
    pub fn summarise_check(&mut self, iterate: &Iterate, gradient: &Vector, finding: String) {
        self.summarise(&iterate.x, iterate, gradient, 0.0);
        if let Some(iteration) = self.mailbox.lock().iterations.last_mut() {
            iteration.check = Some(finding);
        }
    }

    /// Puts a method's own estimate of σ into the last summary.
    pub fn amend_noise(&self, sigma: f64) {
        if let Some(iteration) = self.mailbox.lock().iterations.last_mut() {
            iteration.noise = sigma;
        }
    }

    /// The end of the search, at its lowest point. Nothing is shown of it if values were given up.
    pub fn solution(&self, reason: Reason) -> Solution {
        self.publish_belief();
        let at_start = || (self.space.point(&self.space.start()), f64::NAN);
        let (x, value) = self.lowest.first().cloned().unwrap_or_else(at_start);
        let reason = if self.exchange.has_given_up { Reason::Unanswered } else { reason };
        Solution::new(reason, x, value)
    }
}
