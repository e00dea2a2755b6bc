//! A method's only way to values. It knows no model, line search or threshold.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::{
    exchange::{Answer, Exchange},
    history::{Entry, History},
    mailbox::Mailbox,
    query::values_of,
    sample::Sample,
    view::View,
    width::Width,
};
use crate::{
    Goal, LimitScales, Need, PointKey, Query, Reply, Settings, Vector,
    noise::Noise,
    space::{Centre, FINER, HiddenConstraint, Iterate, Offset, Space},
};

pub struct Oracle {
    /// These three are those of the chart, while it is [in one](Self::enter).
    pub space: Space,
    pub noise: Noise,
    pub history: History,
    pub(super) view: Option<Box<View>>,
    /// Whether so many points have failed in a chart that its further ones lean inwards from the limits.
    pub(super) leans: bool,
    pub goal: Goal,
    /// What the search has found out about the limits. The goal has adopted it.
    pub scales: LimitScales,
    /// Where it has moved the margins of the limits.
    pub margin_places: Vec<Vector>,
    pub settings: Settings,
    pub width: Width,
    pub rng: ChaCha8Rng,
    pub step: u64,
    pub evaluations: usize,
    pub failures: usize,
    /// The checks of a minimum so far.
    pub checks: usize,
    /// The edge of failures that steps must keep behind, if one was met.
    pub hidden: Option<HiddenConstraint>,
    /// Those of each case, while the method can do with samples in which they are a little off.
    pub own_variables: Vec<Vec<usize>>,
    /// The latest samples, and how many of them are kept.
    pub recent: VecDeque<Sample>,
    pub memory: usize,
    /// Points that will be asked for soon and may ride in spare slots, and those that have ridden.
    riders: Vec<Query>,
    ridden: HashMap<PointKey, Answer>,
    /// Points whose values were false. They count as failed.
    pub(super) outliers: HashSet<PointKey>,
    /// Whether one of those was a zero. So are all further zeros then, for a script that masks one crash masks all.
    pub(super) distrusts_zeros: bool,
    pub(super) exchange: Exchange,
    pub mailbox: Arc<Mutex<Mailbox>>,
}

/// # Asking
impl Oracle {
    pub fn new(
        space: Space,
        goal: &Goal,
        settings: &Settings,
        mailbox: Arc<Mutex<Mailbox>>,
    ) -> Self {
        Self {
            space,
            noise: Noise::default(),
            history: History::default(),
            view: None,
            leans: false,
            goal: goal.clone(),
            scales: LimitScales::default(),
            margin_places: Vec::new(),
            settings: settings.clone(),
            width: Width(settings.width),
            rng: ChaCha8Rng::seed_from_u64(settings.seed),
            step: 0,
            evaluations: 0,
            failures: 0,
            checks: 0,
            hidden: None,
            own_variables: Vec::new(),
            recent: VecDeque::new(),
            memory: 0,
            riders: Vec::new(),
            ridden: HashMap::new(),
            outliers: HashSet::new(),
            distrusts_zeros: false,
            exchange: Exchange::new(Arc::clone(&mailbox), settings.width),
            mailbox,
        }
    }

    /// An answer for each query. It suspends the method until they are in, or may be late.
    pub async fn ask(&mut self, mut queries: Vec<Query>) -> Vec<Answer> {
        if self.ridden.is_empty() && self.riders.is_empty() {
            return self.send(queries).await;
        }
        let keys: Vec<PointKey> = queries.iter().map(|query| query.point.key()).collect();
        queries.retain(|query| !self.ridden.contains_key(&query.point.key()));
        let asked: HashSet<PointKey> = keys.iter().copied().collect();
        self.riders.retain(|query| !asked.contains(&query.point.key()));
        let count = queries.len();
        queries.extend(self.riders.drain(..self.width.spare_slots(count).min(self.riders.len())));
        let riders: Vec<PointKey> =
            queries[count..].iter().map(|query| query.point.key()).collect();
        let mut answers = self.send(queries).await;
        let ridden = answers.split_off(count);
        let mut fresh = answers.into_iter();
        let answer = |key| self.ridden.get(key).cloned().or_else(|| fresh.next());
        let answers = keys.iter().filter_map(answer).collect();
        self.ridden.extend(riders.into_iter().zip(ridden));
        answers
    }

    pub async fn replies(&mut self, queries: Vec<Query>) -> Vec<Reply> {
        self.ask(queries).await.into_iter().map(|answer| answer.reply).collect()
    }

    /// The value at each point, or [`FAILED`].
    pub async fn evaluate(&mut self, queries: Vec<Query>) -> Vec<f64> {
        values_of(&self.replies(queries).await)
    }

    pub async fn values_at(&mut self, places: &[Vector]) -> Vec<f64> {
        self.evaluate(places.iter().map(|x| self.space.point(x).into()).collect()).await
    }

    pub async fn value_at(&mut self, x: &Vector) -> f64 {
        self.values_at(std::slice::from_ref(x)).await[0]
    }

    /// The values at a multiple of each offset from `centre`.
    pub async fn values_around(&mut self, centre: &Centre, offsets: &[(&Offset, f64)]) -> Vec<f64> {
        let probes = offsets.iter().map(|&offset| centre.probe(&self.space, &[offset]).into());
        self.evaluate(probes.collect()).await
    }

    /// The samples at `places`, once these are inside the bounds and rounded.
    pub async fn samples(&mut self, places: &[Vector]) -> Vec<Option<Sample>> {
        self.samples_eagerly(places, |_| Need::Needed).await
    }

    pub async fn sample_at(&mut self, x: &Vector) -> Option<Sample> {
        match self.best().filter(|best| best.x == *x) {
            None => self.samples(std::slice::from_ref(x)).await.remove(0),
            known => known,
        }
    }

    /// The same, with the need of each place by its index. A late one has no sample.
    pub async fn samples_eagerly(
        &mut self,
        places: &[Vector],
        need_of: impl Fn(usize) -> Need,
    ) -> Vec<Option<Sample>> {
        let places: Vec<Vector> = places.iter().map(|x| self.space.settle(x)).collect();
        let mut samples = self.samples_as_they_are(&places, &need_of).await;
        if !self.own_variables.is_empty() {
            self.mend(&places, &mut samples, need_of).await;
        }
        samples
    }

    pub(super) async fn samples_as_they_are(
        &mut self,
        places: &[Vector],
        need_of: impl Fn(usize) -> Need,
    ) -> Vec<Option<Sample>> {
        let query = |(k, x)| Query::from(self.space.point(x)).with(need_of(k));
        let answers = self.ask(places.iter().enumerate().map(query).collect()).await;
        places.iter().zip(answers).map(|(x, answer)| self.sample_of(x.clone(), answer)).collect()
    }

    fn sample_of(&mut self, x: Vector, answer: Answer) -> Option<Sample> {
        let f = answer.value()?;
        self.history.locate(&answer.point, &x);
        let sample = Sample::new(x, f, answer.outputs);
        if self.view.is_none() {
            self.recent.push_back(sample.clone());
            self.recent.drain(..self.recent.len().saturating_sub(self.memory));
        }
        Some(sample)
    }

    /// Names the points that may ride in the spare slots of the next batches, in place of any before.
    pub fn send_ahead(&mut self, queries: Vec<Query>) {
        self.riders = queries;
        self.riders.retain(|query| !self.ridden.contains_key(&query.point.key()));
    }

    pub fn forget_riders(&mut self) {
        (self.riders, self.ridden) = Default::default();
    }

    async fn send(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        match self.view {
            _ if queries.is_empty() => Vec::new(),
            Some(_) => self.send_through_chart(queries).await,
            None => self.send_plain(queries).await,
        }
    }

    pub(super) async fn send_plain(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        match self.goal.limits_parameters() {
            true => self.send_within(queries).await,
            false => self.send_as_they_are(queries).await,
        }
    }

    pub(super) async fn send_as_they_are(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        self.publish_belief();
        let mut answers = self.exchange.ask(&self.space, self.step, queries).await;
        if !self.outliers.is_empty() {
            let is_false =
                |one: &&mut Answer| one.value().is_some_and(|f| self.is_false(&one.point, f));
            answers.iter_mut().filter(is_false).for_each(|answer| answer.reply = Reply::Failed);
        }
        self.evaluations += answers.len();
        let echoes = std::mem::take(&mut self.exchange.echoes);
        self.take_in(answers.iter().chain(&echoes));
        answers
    }

    /// Passes on the batch of other searches as it is. They see to their own late points.
    pub async fn relay(&mut self, queries: Vec<Query>) -> Vec<Answer> {
        let answers = self.exchange.post(self.step, queries).await;
        self.evaluations += answers.len();
        self.take_in(&answers);
        answers
    }

    pub(super) fn take_in<'a>(&mut self, answers: impl IntoIterator<Item = &'a Answer>) {
        self.goal.catch_up();
        for answer in answers {
            self.failures += usize::from(answer.reply == Reply::Failed);
            let Some(f) = answer.value() else { continue };
            let (Answer { point, outputs, .. }, rank) =
                (answer, self.rank(f, answer.outputs.as_deref()));
            self.noise.read(f, outputs.as_deref());
            let entry =
                || Entry { point: point.clone(), rank, outputs: outputs.clone(), place: None };
            self.history.offer(rank, entry);
        }
        self.history.mark(self.evaluations);
        if self.history.travel < FINER
            && let Some(Iterate { x, .. }) = self.lowest()
        {
            self.history.travel = self.space.share(&x, &(&x - self.space.start()));
        }
    }

    /// Components of mean 0 and variance 1.
    pub fn random_vector(&mut self, length: usize) -> Vector {
        Vector::from_fn(length, |_, _| self.rng.random_range(-1.0..1.0) * 3f64.sqrt())
    }
}

/// # Late points
impl Oracle {
    /// The points that the method went on without, and that have had a value since it last looked.
    pub fn take_late(&mut self) -> Vec<Sample> {
        if self.view.is_some() || self.exchange.arrived.is_empty() {
            return Vec::new();
        }
        let arrived = std::mem::take(&mut self.exchange.arrived);
        self.take_in(&arrived);
        let sample = |answer: Answer| self.sample_of(self.space.locate(&answer.point), answer);
        arrived.into_iter().filter_map(sample).collect()
    }

    /// The lowest of those points, if it lies below `f`. If not, they are left for later.
    pub fn take_late_below(&mut self, f: f64) -> Option<Iterate> {
        let is_below = |answer: &Answer| answer.value().is_some_and(|value| value < f);
        self.exchange.arrived.iter().any(is_below).then(|| self.take_late())?.first()?;
        self.lowest()
    }

    /// Shapes the next batches for the workers that late points and other searches leave free, less
    /// room for so many `duplicates` where times are uneven.
    pub fn narrow(&mut self, duplicates: usize) {
        self.exchange.workers = self.mailbox.lock().allotted.unwrap_or(self.exchange.workers);
        self.width = Width(self.exchange.width_beside(duplicates));
    }

    /// A variable without effect shows in values that are exactly equal, which duplicates would spoil.
    pub fn heed_idle(&mut self, gradient: &Vector) {
        self.exchange.allows_duplicates = !gradient.as_slice().contains(&0.0);
    }

    /// Whether many points of the latest batches were late.
    pub fn is_uneven(&self) -> bool {
        self.exchange.is_uneven()
    }

    /// How many workers are held by late points.
    pub fn busy(&self) -> usize {
        self.exchange.busy
    }
}
