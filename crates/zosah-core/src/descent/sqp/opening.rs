//! Jacobians that come with no step: the first of a run or of a restart, and one at other spacings.

use super::{
    model::entries,
    state::{State, sizes_at},
    stencil::AxisStencil,
};
use crate::{
    Reason,
    differences::first_samples,
    noise::OutputNoise,
    search::{Oracle, Sample},
    space::Space,
};

/// Measures the Jacobian at the centre of a new state. Tells whether every axis had a value.
pub async fn measure_opening(oracle: &mut Oracle, state: &mut State) -> bool {
    let room = oracle.width.spare_slots(state.sizes.len());
    let stencil = AxisStencil::opening(
        &oracle.space,
        &state.model.x,
        &state.sizes,
        &state.model.entries,
        room,
    );
    stencil.complete(oracle, state, state.centre.clone(), Vec::new()).await
}

/// Measures it at `centre`, at the spacings that suit what the state knows, and at least so many
/// `entries` of the Hessians with it.
pub async fn remeasure(oracle: &mut Oracle, state: &mut State, centre: Sample, entries: usize) {
    let room = entries + oracle.width.spare_slots(state.sizes.len() + entries);
    let stencil =
        AxisStencil::plan(oracle, state, &centre.x, room, entries > 0 || state.is_coarse());
    stencil.complete(oracle, state, centre, Vec::new()).await;
}

/// Evaluates the start, together with as many of its probes as the first round holds.
pub async fn first_state(oracle: &mut Oracle) -> Result<State, Reason> {
    let (start, width) = (oracle.space.start(), oracle.width);
    let (n, sizes) = (start.len(), sizes_at(&oracle.space, &start));
    let plan = |space: &Space, entries: &[_]| {
        AxisStencil::opening(space, &start, &sizes, entries, width.spare_slots(n + 1))
    };
    let (first, mut samples) =
        first_samples(oracle, &plan(&oracle.space, &entries(n, 1)).places, n).await?;
    let mut noise = OutputNoise::new(&first.vector());
    samples.iter().flatten().chain([&first]).for_each(|sample| noise.read(&sample.outputs));
    oracle.noise.outputs = Some(noise);
    let radius = if width.0 > n * (n + 3) / 2 { 2.0 } else { 1.0 };
    let mut state = State::new(oracle, first.clone(), radius);
    let stencil = plan(&oracle.space, &state.model.entries);
    samples.truncate(stencil.places.len());
    stencil.complete(oracle, &mut state, first.clone(), samples).await;
    // Each output is held against its own size.
    let spans = state.model.spans(&state.sizes).sup(&state.model.values.abs()).add_scalar(1e-300);
    let slopes = oracle.space.map(|j| state.model.jacobian.column(j).component_div(&spans).amax());
    if oracle.space.raise_idle_scales(&slopes, 1.0) {
        state = State::new(oracle, first, radius);
        measure_opening(oracle, &mut state).await;
    }
    Ok(state)
}
