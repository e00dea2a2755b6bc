//! Finite differences for all outputs at once: a probe on each axis, and curvature in spare slots.

use super::{
    differences,
    state::{State, sizes_at},
    tangent::TangentProbes,
};
use crate::{
    Need, Vector,
    search::{Oracle, Sample},
    space::Space,
};

/// The multiples of a lost probe that are tried in turn.
const MULTIPLES: [f64; 4] = [-0.97, 0.93, -0.3, 0.03];
/// A spacing with few digits would make exact outputs look rounded.
const UNEVEN: f64 = 1.030_056_647_916_491;
/// The first spacing of an axis with one probe and with two, as shares of its size.
pub const FIRST_SPACINGS: [f64; 2] = [3e-3, 2e-2];
/// Later ones: a multiple of √(σ/κ), or else a share of the last step, between a floor and a ceiling.
const SPACINGS: [(f64, f64, f64, f64); 2] = [(3.0, 1e-3, 1e-7, 1e-3), (15.0, 1e-2, 1e-4, 1e-2)];
/// Under noise, none is wider than this.
const WIDEST_SPACING: f64 = 0.05;
/// After a step of this share of the sizes, the model's forecast may stand in for one lost probe.
const GUESSABLE: f64 = 1e-3;

pub struct AxisStencil {
    /// The probes: one on each axis, one for each of the `entries`, and the `tangents`.
    pub places: Vec<Vector>,
    /// The model's entries that it measures, by their places there.
    entries: Vec<usize>,
    tangents: Option<TangentProbes>,
    is_whole: bool,
    is_central: bool,
}

/// # Planning
impl AxisStencil {
    /// The first one, which knows nothing of noise or curvature.
    pub fn opening(
        space: &Space,
        x: &Vector,
        sizes: &Vector,
        entries: &[(usize, usize)],
        room: usize,
    ) -> Self {
        let chosen: Vec<usize> = (0..entries.len().min(room)).collect();
        let share = |j: usize| FIRST_SPACINGS[usize::from(j < chosen.len())];
        let places =
            probes(space, x, &space.map(|j| share(j) * sizes[j] * UNEVEN), entries, &chosen);
        let is_whole = chosen.len() == x.len() * (x.len() + 1) / 2;
        Self { places, entries: chosen, tangents: None, is_whole, is_central: false }
    }

    /// One at `x` with `room` for so many probes of curvature, the stalest first. If it `is_central`,
    /// each axis has both probes whatever the room.
    pub fn plan(oracle: &Oracle, state: &State, x: &Vector, room: usize, is_central: bool) -> Self {
        let (space, model, sizes) = (&oracle.space, &state.model, sizes_at(&oracle.space, x));
        let pace = state.share(&(x - &model.x));
        let is_free = |j: usize| space.is_discrete(j) || space.margin(j, x[j]) > 1e-9 * sizes[j];
        let mut chosen: Vec<usize> = (0..model.entries.len())
            .filter(|&e| is_free(model.entries[e].0) && is_free(model.entries[e].1))
            .collect();
        let (diagonals, wanted) = (chosen.partition_point(|&e| e < x.len()), chosen.len());
        let is_closing = pace > 0.0 && pace < state.radius.min(1.0) && !is_central;
        let tangents = (is_closing && (1..wanted).contains(&room))
            .then(|| TangentProbes::plan(space, state, x, room))
            .flatten();
        let along = tangents.as_ref().map(|tangents| tangents.places(x)).unwrap_or_default();
        let room = room - along.len();

        let (axes, planes) = chosen.split_at_mut(diagonals);
        for entries in [axes, planes] {
            entries.sort_by_cached_key(|&e| std::cmp::Reverse(state.ages[e].to_bits()));
        }
        chosen.truncate(room.max(if is_central { diagonals } else { 0 }));

        let spacings = spacings(state, &chosen, pace).component_mul(&sizes);
        let places = [probes(space, x, &spacings, &model.entries, &chosen), along].concat();
        let is_whole = model.has_planes() && wanted > 0 && chosen.len() == wanted;
        Self { places, entries: chosen, tangents, is_whole, is_central }
    }

    /// How much the probe at this place is worth waiting for.
    pub fn need(&self, place: usize) -> Need {
        let n = self.places[0].len();
        if place < n * (1 + usize::from(self.is_central)) { Need::Wanted } else { Need::Spare }
    }
}

/// The spacing on each axis as a share of its size, after a step of this `pace`.
fn spacings(state: &State, chosen: &[usize], pace: f64) -> Vector {
    let (weights, sigma, sizes) = (state.sensitivities(), state.sigma(), &state.sizes);
    let slopes = state.model.jacobian.abs().tr_mul(&weights);

    let widest = if state.is_coarse() { WIDEST_SPACING } else { 1e-2 };
    Vector::from_fn(sizes.len(), |j, _| {
        // Noise σ and curvature κ balance at about √(σ/κ). Far from the end a wider probe does no
        // harm, and it is safe from noise that no digit shows.
        let curvature = state.model.curvature(j).abs().dot(&weights) + 0.1 * slopes[j] / sizes[j];
        let (times, of_pace, floor, ceiling) = SPACINGS[usize::from(chosen.contains(&j))];
        let balanced = times * (sigma / curvature).sqrt() / sizes[j];
        balanced.max((of_pace * pace).max(floor).min(ceiling)).min(widest)
    })
}

/// A probe on each axis, and one for each of the `chosen` entries.
fn probes(
    space: &Space,
    x: &Vector,
    spacings: &Vector,
    entries: &[(usize, usize)],
    chosen: &[usize],
) -> Vec<Vector> {
    let spacings = spacings.sup(&space.grain(x));
    let pairs: Vec<[f64; 2]> =
        (0..x.len()).map(|j| axis_pair(space, j, x[j], spacings[j])).collect();
    let moved = |changes: &[(usize, usize)]| {
        let mut place = x.clone();
        changes.iter().for_each(|&(j, which)| place[j] = pairs[j][which]);
        place
    };
    let second = |&e: &usize| match entries[e] {
        (j, k) if j == k => moved(&[(j, 1)]),
        (j, k) => moved(&[(j, 0), (k, 0)]),
    };
    (0..x.len()).map(|j| moved(&[(j, 0)])).chain(chosen.iter().map(second)).collect()
}

/// The first and the second probe from `z`: on both sides if there is room. A discrete variable moves
/// to another allowed value.
fn axis_pair(space: &Space, j: usize, z: f64, spacing: f64) -> [f64; 2] {
    if space.is_discrete(j) {
        let next = |from: f64, side: f64| {
            Some(space.settle_one(j, from + side * spacing))
                .filter(|&to| to != from)
                .or_else(|| space.neighbour(j, from, side))
        };
        let side = if next(z, 1.0).is_some() { 1.0 } else { -1.0 };
        let first = next(z, side).unwrap_or(z);
        return [first, next(z, -side).or_else(|| next(first, side)).unwrap_or(first)];
    }
    let h = spacing.min((space.upper[j] - space.lower[j]) / 4.0);
    let ahead = if space.room(j, z, 1.0) < (2.0 * h).min(space.room(j, z, -1.0)) { -h } else { h };
    [z + ahead, z + ahead * if space.room(j, z, -ahead) < h { 2.0 } else { -1.0 }]
}

/// # Measuring
impl AxisStencil {
    /// Moves the state to `centre`, given the `samples` at the first of the places. Tells whether
    /// the probes with a value span the variables.
    pub async fn complete(
        self,
        oracle: &mut Oracle,
        state: &mut State,
        centre: Sample,
        mut samples: Vec<Option<Sample>>,
    ) -> bool {
        let (n, known) = (centre.x.len(), samples.len());
        samples
            .extend(oracle.samples_eagerly(&self.places[known..], |k| self.need(known + k)).await);
        let along = samples.split_off(n + self.entries.len());
        let mut extra: Vec<(usize, Sample)> = self
            .entries
            .iter()
            .zip(samples.split_off(n))
            .filter_map(|(&e, sample)| Some((e, sample?)))
            .collect();
        let mut axes = samples;
        for (j, axis) in axes.iter_mut().enumerate() {
            let moves = |sample: &Sample| sample.x[j] != centre.x[j];
            if !axis.as_ref().is_some_and(moves) {
                *axis = extra
                    .iter()
                    .find(|(e, sample)| *e == j && moves(sample))
                    .map(|(_, sample)| sample.clone());
                extra.retain(|&(e, _)| {
                    state.model.entries[e].0 != j && state.model.entries[e].1 != j
                });
            }
        }
        // In a wide round, the old model's guess at one slope is cheaper than another round.
        let is_far = state.share(&(&centre.x - &state.model.x)) > GUESSABLE;
        let may_guess = usize::from(oracle.width.0 > 1 && is_far);
        let lost = |axes: &[Option<Sample>]| -> Vec<usize> {
            (0..n).filter(|&j| axes[j].is_none()).collect()
        };
        for times in MULTIPLES {
            let Some(lost) = Some(lost(&axes)).filter(|lost| lost.len() > may_guess) else { break };
            let retry = |&j: &usize| {
                let offset = (&self.places[j] - &centre.x) * times;
                let fits = oracle.space.reach(&centre.x, &offset) >= 1.0;
                &centre.x + offset * if fits { 1.0 } else { -1.0 }
            };
            let places: Vec<Vector> = lost.iter().map(retry).collect();
            for (j, sample) in lost.into_iter().zip(oracle.samples(&places).await) {
                axes[j] = sample.filter(|sample| sample.x[j] != centre.x[j]);
            }
        }
        differences::fit(oracle, state, centre, &axes, &extra);
        state.is_whole = self.is_whole && self.entries.iter().all(|&e| state.ages[e] <= 1.0);
        state.secants.tangents = self.tangents.map(|tangents| tangents.products(state, along));
        lost(&axes).len() <= may_guess
    }
}
