//! Finite differences for all outputs at once: a probe on each axis, and curvature in spare slots.

use super::{differences::fit, state::State, study::Study};
use crate::{Vector, probing::sampler::Sample, space::domain::Space};

/// The multiples of a lost probe that are tried in turn.
const RETRIES: [f64; 4] = [-0.97, 0.93, -0.3, 0.03];
/// A spacing with few digits would make exact outputs look rounded.
const UNEVEN: f64 = 0.618_033_988_749_895;

pub struct Stencil {
    /// The probes: one on each axis, and then one for each of the `entries`.
    pub places: Vec<Vector>,
    /// The model's entries that it measures, by their places there.
    entries: Vec<usize>,
    is_whole: bool,
}

/// How a stencil is to be spaced.
#[derive(Clone, Copy)]
pub struct Need {
    /// The length of the step to its centre, as a share of the sizes.
    pub pace: f64,
    /// Whether each axis must have both probes.
    pub is_central: bool,
}

impl Stencil {
    /// The first one, which knows nothing of noise or curvature.
    pub fn opening(
        space: &Space,
        x: &Vector,
        sizes: &Vector,
        entries: &[(usize, usize)],
        room: usize,
    ) -> Self {
        let chosen: Vec<usize> = (0..entries.len().min(room)).collect();
        let share = |j: usize| if j < chosen.len() { 2e-2_f64 } else { 3e-3_f64 };
        let spacings = space.map(|j| share(j) * sizes[j] * UNEVEN / 0.6);
        Self::new(space, x, &spacings, entries, chosen, entries.len())
    }

    /// One at `x` with `room` for so many probes of curvature, the stalest first.
    pub fn plan(study: &Study, state: &State, x: &Vector, room: usize, need: Need) -> Self {
        let (space, sizes, model) = (study.space(), study.sizes(x), &state.model);
        let is_free = |j: usize| space.margin(j, x[j]) > 1e-9 * sizes[j];
        let mut chosen: Vec<usize> = (0..model.entries.len())
            .filter(|&e| is_free(model.entries[e].0) && is_free(model.entries[e].1))
            .collect();
        let (free, wanted) = (chosen.partition_point(|&e| e < x.len()), chosen.len());
        chosen[..free].sort_by(|&a, &b| state.ages[b].total_cmp(&state.ages[a]));
        if room > free {
            chosen[free..].sort_by(|&a, &b| state.ages[b].total_cmp(&state.ages[a]));
        }
        chosen.truncate(room.max(if need.is_central { free } else { 0 }));

        // Noise σ and curvature κ balance at a spacing of about √(σ/κ).
        let (weights, sigma) = (state.weights().abs(), state.sigma());
        let bends = space.map(|j| model.curvature(j).abs().dot(&weights));
        let slopes = model.jacobian.abs().tr_mul(&weights);
        let spacings = space.map(|j| {
            let balanced = (sigma / (bends[j] + 0.1 * slopes[j] / sizes[j])).sqrt() / sizes[j];
            let balanced = if balanced.is_nan() { 0.0 } else { balanced };
            // Far from the end a wide probe does no harm, and it is safe from noise that no digit shows.
            let share = match chosen.contains(&j) {
                true => (15.0_f64 * balanced).max((0.01_f64 * need.pace).clamp(1e-4, 1e-2)),
                false => (3.0_f64 * balanced).max((1e-3_f64 * need.pace).clamp(1e-7, 1e-3)),
            };
            let widest = if state.is_coarse() { 0.05_f64 } else { 1e-2 };
            share.min(widest) * sizes[j]
        });
        Self::new(space, x, &spacings, &model.entries, chosen, wanted)
    }

    fn new(
        space: &Space,
        x: &Vector,
        spacings: &Vector,
        entries: &[(usize, usize)],
        chosen: Vec<usize>,
        wanted: usize,
    ) -> Self {
        let (n, grain) = (x.len(), space.grain(x));
        let ahead = space.map(|j| {
            let h = spacings[j].max(grain[j]).min((space.upper[j] - space.lower[j]) / 4.0);
            if space.room(j, x[j], 1.0) < (2.0 * h).min(space.room(j, x[j], -1.0)) { -h } else { h }
        });
        let moved = |changes: &[(usize, f64)]| {
            let mut place = x.clone();
            changes.iter().for_each(|&(j, times)| place[j] += times * ahead[j]);
            place
        };
        let second = |&e: &usize| match entries[e] {
            (j, k) if j != k => moved(&[(j, 1.0), (k, 1.0)]),
            (j, _) if space.room(j, x[j], -ahead[j]) < ahead[j].abs() => moved(&[(j, 2.0)]),
            (j, _) => moved(&[(j, -1.0)]),
        };
        let places = (0..n).map(|j| moved(&[(j, 1.0)])).chain(chosen.iter().map(second)).collect();
        let is_dense = entries.len() == n * (n + 1) / 2;
        Self { places, is_whole: is_dense && wanted > 0 && chosen.len() == wanted, entries: chosen }
    }

    /// Moves the state to `centre`, given the `samples` at the first of the places. Tells whether
    /// every axis had a probe with a value.
    pub async fn complete(
        self,
        study: &mut Study<'_>,
        state: &mut State,
        centre: Sample,
        mut samples: Vec<Option<Sample>>,
    ) -> bool {
        let n = centre.x.len();
        samples.extend(study.at(&self.places[samples.len()..]).await);
        let mut extra: Vec<(usize, Sample)> = self
            .entries
            .iter()
            .zip(samples.split_off(n))
            .filter_map(|(&e, sample)| Some((e, sample?)))
            .collect();
        let mut axes = samples;
        for j in 0..n {
            axes[j].take_if(|sample| sample.x[j] == centre.x[j]);
            if axes[j].is_none() {
                axes[j] = extra
                    .iter()
                    .find(|(e, sample)| *e == j && sample.x[j] != centre.x[j])
                    .map(|(_, sample)| sample.clone());
                extra.retain(|&(e, _)| {
                    state.model.entries[e].0 != j && state.model.entries[e].1 != j
                });
            }
        }
        // In a wide round, the old model's guess at one slope is cheaper than another round.
        let step = &centre.x - &state.model.x;
        let may_guess = usize::from(study.width() > 1 && state.share(&step) > 1e-3_f64);
        for times in RETRIES {
            let lost: Vec<usize> = (0..n).filter(|&j| axes[j].is_none()).collect();
            if lost.len() <= may_guess {
                break;
            }
            let retry = |&j: &usize| {
                let offset = (&self.places[j] - &centre.x) * times;
                let fits = study.space().reach(&centre.x, &offset) >= 1.0;
                &centre.x + offset * if fits { 1.0 } else { -1.0 }
            };
            let places: Vec<Vector> = lost.iter().map(retry).collect();
            for (j, sample) in lost.into_iter().zip(study.at(&places).await) {
                axes[j] = sample.filter(|sample| sample.x[j] != centre.x[j]);
            }
        }
        let is_spanned = axes.iter().filter(|sample| sample.is_none()).count() <= may_guess;
        fit(study, state, centre, &axes, &extra);
        state.is_whole = self.is_whole && self.entries.iter().all(|&e| state.ages[e] <= 1.0);
        is_spanned
    }
}
