//! Jacobians that come with no step: the first of a run or of a restart, and one at other spacings.

use super::{model::entries, sizes, state::State, stencil::AxisStencil, study::Study};
use crate::{
    Goal, MAX_JACOBIAN, Need, Reason,
    search::{
        oracle::Oracle,
        sampler::{Sample, Sampler},
    },
    tuning,
};

/// Evaluates the start, together with as many of its probes as the first round holds.
pub async fn open<'a>(
    oracle: &'a mut Oracle,
    goal: &'a Goal,
) -> Result<(Study<'a>, State), Reason> {
    let (start, width) = (oracle.space.start(), oracle.width);
    let (n, sizes) =
        (start.len(), sizes::at(&oracle.space, &sizes::typical(&oracle.space), &start));
    let plan = |oracle: &Oracle, entries: &[_]| {
        AxisStencil::opening(&oracle.space, &start, &sizes, entries, width.spare_slots(n + 1))
    };
    let places = plan(oracle, &entries(n, 1)).places;
    let need_of = |k: usize| if k < n { Need::Wanted } else { Need::Spare };
    let sampler =
        Sampler::open_eagerly(oracle, &places[..places.len().min(width.0 - 1)], need_of).await;
    let mut sampler = sampler.ok_or(Reason::FailedStart)?;
    let first =
        sampler.at(std::slice::from_ref(&start)).await.remove(0).ok_or(Reason::FailedStart)?;
    let numbers = first.outputs.len() * n;
    if numbers > MAX_JACOBIAN {
        return Err(Reason::TooLarge { numbers, limit: MAX_JACOBIAN });
    }

    let mut study = Study::new(sampler, first.clone(), goal);
    let is_discrete = study.space().discrete().count() > 0;
    study.archive = is_discrete.then(|| vec![first.clone()]);
    let radius = tuning::DESIGN_FIRST_RADII[usize::from(width.0 > n * (n + 3) / 2)];
    let mut state = State::new(&study, study.program.clone(), first.clone(), radius);
    let stencil = plan(study.sampler.oracle, &state.model.entries);
    stencil.complete(&mut study, &mut state, first.clone(), Vec::new()).await;
    // The engine remembers every point, and these rows may be long.
    study.sampler.memory = 0;
    for _ in 0..tuning::FIT_OPENING_PASSES {
        if !raise_tiny_sizes(&mut study, &state) {
            break;
        }
        state = State::new(&study, study.program.clone(), first.clone(), radius);
        survey(&mut study, &mut state).await;
    }
    Ok((study, state))
}

/// Measures the Jacobian at the centre of a new state. Tells whether every axis had a value.
pub async fn survey(study: &mut Study<'_>, state: &mut State) -> bool {
    let room = study.sampler.oracle.width.spare_slots(state.sizes.len());
    let stencil = AxisStencil::opening(
        study.space(),
        &state.model.x,
        &state.sizes,
        &state.model.entries,
        room,
    );
    stencil.complete(study, state, state.centre.clone(), Vec::new()).await
}

/// Measures it at `centre`, at the spacings that suit what the state knows, and at least so many
/// `entries` of the Hessians with it.
pub async fn resurvey(study: &mut Study<'_>, state: &mut State, centre: Sample, entries: usize) {
    let room = entries + study.sampler.oracle.width.spare_slots(state.sizes.len() + entries);
    let stencil =
        AxisStencil::plan(study, state, &centre.x, room, entries > 0 || state.is_coarse());
    stencil.complete(study, state, centre, Vec::new()).await;
}

/// A tiny start to which no output responds, or none well above its noise, is a zero in disguise.
/// Tells whether there was one.
pub fn raise_tiny_sizes(study: &mut Study, state: &State) -> bool {
    let (model, mut raised) = (&state.model, false);
    let spans = model.spans(&state.sizes).sup(&model.values.abs());
    let clear = &spans * tuning::DESIGN_FAINT + &study.noise.measured * tuning::DESIGN_CLEAR;
    // Noise can hide what a size that is only somewhat too small does.
    let tiny = if study.noise.exceeds_digits() { 0.2 } else { 0.01 };
    for j in 0..state.sizes.len() {
        let space = study.sampler.space();
        let ceiling = (space.upper[j] - space.lower[j]).min(1.0);
        let is_guess = space.axis(j).variable.scale.is_none() && !space.axis(j).logarithmic;
        let changes = model.jacobian.column(j).abs() * state.sizes[j];
        let is_faint = changes.iter().zip(&clear).all(|(change, clear)| change <= clear);
        if is_guess && is_faint && study.typical[j] < tiny * ceiling {
            let response = changes.component_div(&spans).iter().copied().fold(0.0, f64::max);
            (study.typical[j], raised) =
                ((study.typical[j] * (0.1 / response).clamp(10.0, 1e4)).min(ceiling), true);
        }
    }
    raised
}
