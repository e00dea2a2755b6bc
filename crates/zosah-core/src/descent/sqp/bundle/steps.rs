//! The bundle's iteration. A trial that gains becomes the centre, and one that does not still leaves its cut.

use super::{
    cut::{Cut, Simplex},
    pieces::Pieces,
};
use crate::{
    Reason, Vector,
    check::{PATIENCE, Precision, precision::most_left},
    descent::{
        method::Ending,
        sqp::state::{State, sizes_at},
    },
    differences::WEAK,
    model::ARCHIVED_NUMBERS,
    search::{Oracle, Sample},
    space::NEARBY,
    step::DELIVERED,
};

/// Planes converge slowly, so a gain of this share of the Lagrangian's terms does not matter, nor one of so many σ.
const COARSE_GAIN: f64 = 3e-4;
const NOISE_GAIN: f64 = 8.0;
/// Planes that promise a negligible gain leave up to so many times as much.
const UNSEEN: f64 = 4.0;
/// The share of its promise that a step gives up to stay inside the limits.
const INSET: f64 = 0.3;
/// The radius and the inset of each trial of a round, as multiples of the first one's.
const RIVALS: [(f64, f64); 4] = [(1.0, 1.0), (0.3, 1.0), (1.0, 3.0), (3.0, 1.0)];

pub struct Bundle {
    /// The one that has shown a kink.
    pub output: usize,
    /// The oldest comes first.
    cuts: Vec<Cut>,
    /// The latest first trials in a row whose probes have crossed a kink.
    impure: i32,
    /// The outputs at the centre after each round, and the last of them that was a real gain.
    trail: Vec<Vector>,
    mark: usize,
    /// The gradients since then.
    idle: f64,
    /// The Lagrangian's magnitude at the outset.
    first: f64,
    /// What the cuts have promised last, and the gain that would not have mattered.
    unkept: (f64, f64),
}

/// What the cuts promise within the radius.
struct Outlook {
    pieces: Pieces,
    promise: f64,
    length: f64,
    /// The length of the aggregate subgradient: what a step of one size may gain beyond the promise.
    slope: f64,
    precision: Precision,
}

impl Bundle {
    pub fn new(state: &State, output: usize) -> Self {
        Self {
            output,
            cuts: Vec::new(),
            impure: 0,
            trail: Vec::new(),
            mark: 0,
            idle: 0.0,
            first: state.magnitude(),
            unkept: (0.0, 0.0),
        }
    }

    /// Drops what it has gathered, and returns the doubt on which it got stuck.
    pub fn forget(&mut self) -> Reason {
        (self.cuts, self.trail, self.impure, self.mark) = Default::default();
        Reason::Unsmooth { by: self.unkept.0, limit: self.unkept.1 }
    }

    /// Unless it `may_show` what its point is, it comes to rest as soon as its cuts promise nothing.
    pub async fn descend(
        &mut self,
        oracle: &mut Oracle,
        state: &mut State,
        may_show: bool,
        halts: impl Fn(&Oracle, &State) -> bool,
    ) -> Ending {
        (state.wall, state.radius, self.idle) = (None, state.radius.clamp(NEARBY, WEAK), 0.0);
        state.balance.fill(1.0);
        move_to(oracle, state, state.centre.clone());
        self.probe(oracle, state, &[&state.sizes * 0.0], state.radius).await;
        while !self.cuts.is_empty() {
            oracle.narrow(0);
            oracle.take_late();
            oracle.recent.clear();
            if may_show {
                state.follow_margins(oracle);
            }
            let mut outlook = self.look(oracle, state);
            if halts(oracle, state) || oracle.space.runaway(&state.centre.x).is_some() {
                return Ending::Halted;
            }
            let negligible = outlook.precision.negligible();
            self.unkept = (outlook.promise, negligible);
            let lowest = state.merit_here() - outlook.promise;
            let left = if oracle.has_feasible_point() {
                oracle.lowest_value() - lowest
            } else {
                f64::INFINITY
            };
            let is_at_rest = left.max(outlook.promise) < negligible && self.trail.len() > 1;
            let left = UNSEEN * negligible + self.late_gain(state) + outlook.slope;
            if outlook.promise < negligible && !may_show {
                return Ending::Settled;
            } else if is_at_rest && self.drop_remote(oracle, state).await {
                continue;
            } else if is_at_rest && left < most_left(oracle, state.centre.f) {
                return Ending::Cornered { left, negligible };
            } else if outlook.precision.is_spent() {
                break;
            }
            self.try_round(oracle, state, &mut outlook).await;
        }
        Ending::Stuck
    }

    /// What the last fifth of the way has gained. As much may be still to come.
    fn late_gain(&self, state: &State) -> f64 {
        let earlier = self.trail.get(4 * self.trail.len().saturating_sub(1) / 5);
        let merit = |outputs| state.program.merit(outputs, &state.penalties);
        earlier.map_or(0.0, |outputs| (merit(outputs) - state.merit_here()).abs())
    }

    /// Brings the multipliers and the merit up to date, and widens a radius within which nothing is promised.
    fn look(&mut self, oracle: &Oracle, state: &mut State) -> Outlook {
        let (m, n) = state.model.jacobian.shape();
        let most = (4 * n + 10 + 2 * oracle.width.0 / (n + 2)).min(ARCHIVED_NUMBERS / (m * n));
        self.cuts.drain(..self.cuts.len().saturating_sub(most.max(2)));
        let mut pieces = Pieces::new(state, &self.cuts);
        loop {
            let step = pieces.step(state, state.radius, &Vector::zeros(m));
            state.multipliers = step.multipliers;
            state.set_penalties(&step.prices);
            let (here, d) = (state.merit_here(), &step.path[0]);
            let magnitude = state.magnitude().max(NEARBY * self.first);
            let terms = state.worth(&state.model.values.abs()).min(magnitude);
            let fine = (COARSE_GAIN * terms)
                .max(state.spacings[0] * NEARBY * magnitude)
                .max(state.unreachable());
            let precision = Precision::new(oracle, here, fine, NOISE_GAIN * state.sigma(), false);
            let (precision, promise) = (
                Precision { idle: self.idle, is_rough: true, ..precision },
                here - pieces.merit(state, d),
            );
            if promise > precision.negligible() || state.radius >= WEAK {
                let (length, slope) = (state.share(d), pieces.aggregate_slope(d));
                return Outlook { promise, length, slope, precision, pieces };
            }
            state.radius = (2.0 * state.radius).min(WEAK);
        }
    }

    /// Where a piece bends the other way, its plane from afar hides a gain. So only cuts nearby may end a descent.
    async fn drop_remote(&mut self, oracle: &mut Oracle, state: &mut State) -> bool {
        let known = self.cuts.len();
        self.cuts.retain(|cut| state.share(&(&cut.at.x - &state.centre.x)) < 2.0 * NEARBY);
        if self.cuts.len() == known {
            return false;
        } else if self.cuts.is_empty() {
            self.probe(oracle, state, &[&state.sizes * 0.0], NEARBY).await;
        }
        state.radius = NEARBY;
        true
    }

    async fn try_round(&mut self, oracle: &mut Oracle, state: &mut State, outlook: &mut Outlook) {
        let (n, here, radius) = (state.sizes.len(), state.merit_here(), state.radius);
        let insets = insets(state, outlook);
        // Those that leave no cut of their own take the slots that whole simplices leave free.
        let slots = (n + 2).next_multiple_of(oracle.width.0);
        let rivals = RIVALS.iter().take(
            slots / (n + 2) + slots % (n + 2) - usize::from(self.impure > 0 && slots % (n + 2) > 0),
        );
        let steps = Vec::from_iter(rivals.map(|(wider, deeper)| {
            outlook.pieces.step(state, wider * radius, &(&insets * *deeper)).path.swap_remove(0)
        }));
        let known = self.cuts.len();
        let trials = self.probe(oracle, state, &steps, outlook.length).await;

        let gain = |trial: &Option<Sample>| {
            trial.as_ref().map_or(f64::NEG_INFINITY, |trial| here - state.merit(trial))
        };
        let promised = |k: usize| (here - outlook.pieces.merit(state, &steps[k])).max(1e-300);
        let best = (0..steps.len())
            .max_by(|&a, &b| gain(&trials[a]).total_cmp(&gain(&trials[b])))
            .unwrap_or(0);
        let (ratio, length) = (gain(&trials[best]) / promised(best), state.share(&steps[best]));
        // A cut that is far off at the centre says little of what lies near it.
        let is_remote = self.cuts.get(known).is_none_or(|cut| {
            state.sensitivities().dot(&cut.errors(&state.centre).abs()) > outlook.promise
        });
        if ratio > 0.5 {
            state.radius = (2.0 * length).min(1.0).max(radius);
        } else if gain(&trials[0]) < 0.0 && is_remote {
            state.radius =
                (0.6 * outlook.length.clamp(radius / 2.0, radius)).max(3.0 * state.spacings[0]);
        }

        let earlier = self
            .trail
            .get(self.mark)
            .map_or(here, |outputs| state.program.merit(outputs, &state.penalties));
        let base = Precision { idle: 0.0, ..outlook.precision }.negligible();
        let has_gained = earlier - here > 2.0 * base;
        // Each variable may bring a piece of its own.
        self.idle += PATIENCE / (n as f64 / 2.0 + PATIENCE);
        if has_gained {
            (self.mark, self.idle) = (self.trail.len().saturating_sub(1), 0.0);
        }
        if let Some(next) = trials[best].clone().filter(|_| ratio > DELIVERED / 2.0) {
            oracle.step += 1;
            oracle.summarise(
                &state.centre.x,
                &next.iterate(),
                &state.gradient(),
                1.0,
                state.sigma(),
            );
            move_to(oracle, state, next);
        }
        self.trail.push(state.centre.vector());
    }

    /// The samples at the `steps`. As many of them leave a cut as the round has room for. Where it has more,
    /// points around the first, at a third of its `length`, show the pieces that the next steps would meet.
    async fn probe(
        &mut self,
        oracle: &mut Oracle,
        state: &State,
        steps: &[Vector],
        length: f64,
    ) -> Vec<Option<Sample>> {
        let (n, spacing) = (state.sizes.len(), state.spacings[0]);
        let trials = Vec::from_iter(steps.iter().map(|d| state.place(&oracle.space, d)));
        // A trial lies where planes meet, so near the end its probes cross a kink.
        let aside = if self.impure > 0 {
            (1.5 * spacing * 2f64.powi(self.impure)).min(NEARBY)
        } else {
            0.0
        };
        let slots =
            (n + 2).next_multiple_of(oracle.width.0) - if aside > 0.0 { trials.len() } else { 0 };
        let count = (slots / (n + 2)).clamp(1, 2 * n + RIVALS.len());
        let simplices = Vec::from_iter((0..count).map(|k| {
            let (base, share) = trials
                .get(k)
                .map_or((&trials[0], (0.3 * length).max(10.0 * spacing)), |trial| (trial, aside));
            let x = base + oracle.random_vector(n).component_mul(&state.sizes) * share;
            Simplex::new(oracle, &x, &(&state.sizes * spacing))
        }));
        let bare = trials
            .iter()
            .skip(if aside > 0.0 { 0 } else { count })
            .map(|x| oracle.space.point(x).into());
        oracle.send_ahead(
            simplices.iter().flat_map(|simplex| simplex.queries(oracle)).chain(bare).collect(),
        );
        let (known, weights) = (self.cuts.len(), state.sensitivities());
        for simplex in simplices {
            self.cuts.extend(simplex.cut(oracle, &state.sigmas).await);
        }
        let is_pure = |cut: &Cut| {
            cut.is_pure.iter().zip(&weights).all(|(&is_pure, &weight)| is_pure || weight == 0.0)
        };
        self.impure = if self.cuts.get(known).is_none_or(is_pure) { 0 } else { self.impure + 1 };
        let samples = oracle.samples(&trials).await;
        oracle.forget_riders();
        samples
    }
}

fn move_to(oracle: &Oracle, state: &mut State, centre: Sample) {
    (state.sizes, state.centre) = (sizes_at(&oracle.space, &centre.x), centre);
    let (visible, noise) = (state.visible_sigmas(oracle), oracle.noise.outputs.as_ref());
    state.sigmas = noise.iter().fold(visible, |visible, noise| visible.sup(&noise.measured));
    // Shorter probes would be lost in the noise, and longer ones would often cross a kink.
    let spacing = 0.4 * (state.sigma() / state.magnitude().max(f64::MIN_POSITIVE)).sqrt();
    state.spacings.fill(spacing.clamp(1e-6, NEARBY));
}

/// Planes lie below a convex piece, so trials would all land outside the limits. Each that holds gets an equal part of the inset.
fn insets(state: &State, outlook: &Outlook) -> Vector {
    let (pulls, spans) = (&state.multipliers.rows, state.model.spans(&state.sizes));
    let held = || state.program.limits().filter(|&(k, _)| pulls[k] != 0.0);
    let each = INSET * outlook.promise.max(outlook.precision.negligible()) / held().count() as f64;
    let mut insets = &spans * 0.0;
    for (k, row) in held() {
        let most = 0.1 * spans[row.output] * outlook.length.max(state.spacings[0]);
        insets[row.output] = (each / pulls[k].abs()).min(most).max(state.sigmas[row.output]);
    }
    insets
}
