//! Probes along the axes, with which a run, a restart or a new discrete centre begins.

use super::{
    differences::OF_STEP,
    fitting::capacity,
    state::{State, sizes_at},
};
use crate::{
    Need, Reason, Vector,
    check::FEW_VARIABLES,
    differences::first_samples,
    model::MODEL_POINTS,
    noise::{OutputNoise, PRECISE},
    search::{Oracle, Sample},
    space::{NEARBY, Space},
};

/// The first probes, as a share of the sizes. Narrow ones would not show that a simulator is rough. It
/// has many digits, or exact outputs would look rounded.
pub const FIRST_SPACING: f64 = 0.150_566_479_164_91;
/// The multiples of a lost probe that are tried in turn.
const MULTIPLES: [f64; 4] = [-0.97, 0.43, -0.2, 0.01];

/// Evaluates the start, together with as many of its probes as the first round holds.
pub async fn first_state(oracle: &mut Oracle) -> Result<State, Reason> {
    let (start, n) = (oracle.space.start(), oracle.space.dimension());
    oracle.memory = oracle.memory.max(capacity(n, 1));
    let spacings = sizes_at(&oracle.space, &start)
        * FIRST_SPACING
        * if n > FEW_VARIABLES { NEARBY } else { 1.0 };
    let places = axis_probes(oracle, &start, &spacings, n + oracle.width.spare_slots(n + 1));
    let (first, samples) = first_samples(oracle, &places, n).await?;
    watch_outputs(oracle, &first);
    let changes = samples.iter().flatten().map(|sample| (sample.f - first.f).abs());
    let change = changes.fold(0.0, f64::max);
    let mut state = State::new(oracle, first.clone(), 1.0);
    complete(oracle, &mut state, first.clone(), &places, samples).await;

    // Each output is held against its own size.
    let spans = state.model.spans(&state.sizes).sup(&state.model.values.abs()).add_scalar(1e-300);
    let slopes = oracle.space.map(|j| state.model.jacobian.column(j).component_div(&spans).amax());

    let slopes =
        slopes.map(|slope| if slope * oracle.space.scale.max() < PRECISE { 0.0 } else { slope });
    if oracle.space.finds_shift(&start, change, first.f)
        || oracle.space.raise_idle_scales(&slopes, 1.0)
    {
        state = open_at(oracle, first, 1.0, FIRST_SPACING).await;
    }
    Ok(state)
}

/// Has the oracle keep its samples, and read the digits of their outputs.
fn watch_outputs(oracle: &mut Oracle, first: &Sample) {
    let mut noise = OutputNoise::new(&first.vector());
    oracle.recent.iter().chain([first]).for_each(|sample| noise.read(&sample.outputs));
    (oracle.noise.outputs, oracle.memory) =
        (Some(noise), capacity(first.x.len(), first.outputs.len()));
}

/// A state that knows only `centre`, and probes at this `spacing` around it.
pub async fn open_at(oracle: &mut Oracle, centre: Sample, radius: f64, spacing: f64) -> State {
    oracle.recent.clear();
    if oracle.noise.outputs.is_none() {
        watch_outputs(oracle, &centre);
    }
    let mut state = State::new(oracle, centre.clone(), radius);
    state.spacings.fill(if state.is_large() { spacing.min(OF_STEP) } else { spacing });
    probe_axes(oracle, &mut state, centre, 0).await;
    state
}

/// Moves to `centre`, with a probe on each axis and at least so many `more`.
pub async fn probe_axes(oracle: &mut Oracle, state: &mut State, centre: Sample, more: usize) {
    let (count, spacings) =
        (centre.x.len() + more, state.spacings.component_mul(&sizes_at(&oracle.space, &centre.x)));
    let places = axis_probes(oracle, &centre.x, &spacings, count + oracle.width.spare_slots(count));
    let samples = oracle
        .samples_eagerly(&places, |k| if k < count { Need::Wanted } else { Need::Spare })
        .await;
    complete(oracle, state, centre, &places, samples).await;
}

/// Tries again along each axis that has no sample, and fits the model.
pub async fn complete(
    oracle: &mut Oracle,
    state: &mut State,
    centre: Sample,
    places: &[Vector],
    samples: Vec<Option<Sample>>,
) {
    let moves = |sample: &Option<Sample>, j: usize| {
        sample.as_ref().is_some_and(|sample| sample.x[j] != centre.x[j])
    };
    let mut lost: Vec<usize> =
        (0..centre.x.len()).filter(|&j| !samples.iter().any(|sample| moves(sample, j))).collect();
    for times in MULTIPLES {
        let retry = |&j: &usize| {
            let offset = (&places[j] - &centre.x) * times;
            &centre.x
                + &offset * if oracle.space.reach(&centre.x, &offset) >= 1.0 { 1.0 } else { -1.0 }
        };
        let mut samples =
            oracle.samples(&lost.iter().map(retry).collect::<Vec<_>>()).await.into_iter();
        lost.retain(|&j| !moves(&samples.next().flatten(), j));
    }
    state.move_to(oracle, centre);
}

/// Up to `count` places: one on each axis, a second on each, and the diagonals of their planes.
/// Where all variables are continuous, random ones follow.
pub fn axis_probes(
    oracle: &mut Oracle,
    x: &Vector,
    spacings: &Vector,
    count: usize,
) -> Vec<Vector> {
    let (n, spacings) = (x.len(), spacings.sup(&oracle.space.grain(x)));
    let pairs: Vec<[f64; 2]> =
        (0..n).map(|j| axis_pair(&oracle.space, j, x[j], spacings[j])).collect();
    let moved = |changes: &[(usize, usize)]| {
        let mut place = x.clone();
        changes.iter().for_each(|&(j, which)| place[j] = pairs[j][which]);
        place
    };
    let axes = [0, 1].into_iter().flat_map(|which| (0..n).map(move |j| [(j, which); 2]));
    let planes = (1..n).flat_map(|gap| (0..n - gap).map(move |j| [(j, 0), (j + gap, 0)]));
    let mut places: Vec<Vector> =
        axes.chain(planes).take(count).map(|changes| moved(&changes)).collect();
    while places.len() < count.min(MODEL_POINTS) && !oracle.space.has_discrete() {
        let offset = oracle.random_vector(n).component_mul(&spacings);
        places.push(oracle.space.beside(x, &offset));
    }
    oracle.keep_within(&mut places, 0);
    places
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
