//! Takes a stencil's differences into the models.

use super::{
    curvature::{self, Displacement, Measured},
    outputs::{scale_limits, sigmas_at},
    state::{State, sizes_at},
};
use crate::{
    Vector,
    search::{Oracle, Sample},
};

/// The spacing of a probe, and the change of the outputs there.
type Rise = (f64, Vector);

/// Moves the state to `centre`. `axes` has a probe on each axis, and `extra` the probes of
/// curvature, each with its entry. An axis without a probe keeps the slopes that the model predicts.
pub fn fit(
    oracle: &mut Oracle,
    state: &mut State,
    centre: Sample,
    axes: &[Option<Sample>],
    extra: &[(usize, Sample)],
) {
    state.model.unbend();
    let (step, spacings_before) = (&centre.x - &state.model.x, state.spacings.clone());
    let mut jacobian = state.model.jacobian_at(&step);
    (state.model.x, state.model.values) = (centre.x.clone(), centre.vector());
    (state.sizes, state.sigmas) =
        (sizes_at(&oracle.space, &centre.x), sigmas_at(oracle, &state.model));
    state.roundings = oracle.space.rounding_steps(&centre.x);
    state.ages.iter_mut().for_each(|age| *age += 1.0);

    let rise = |(j, sample): (usize, &Option<Sample>)| {
        sample.as_ref().map(|sample| (sample.x[j] - centre.x[j], sample.change_from(&centre)))
    };
    let rises: Vec<Option<Rise>> = axes.iter().enumerate().map(rise).collect();
    let measured: Vec<Measured> = extra
        .iter()
        .filter_map(|(entry, sample)| second_difference(state, &centre, &rises, *entry, sample))
        .collect();
    for (j, (h, rise)) in rises.iter().enumerate().filter_map(|(j, rise)| Some((j, rise.as_ref()?)))
    {
        let (own, old) = (
            measured.iter().take(axes.len()).find(|measured| measured.entry == j),
            state.model.curvature(j),
        );
        let curvature = own.map(|own| own.settle(&old)).unwrap_or(old);
        jacobian.set_column(j, &(rise / *h - curvature * (h / 2.0)));
        state.spacings[j] = h.abs();
    }
    // Values so large that their differences overflow have no slope to offer.
    jacobian.apply(|slope| *slope = if slope.is_finite() { *slope } else { 0.0 });

    if spacings_before.amax() == 0.0 {
        state.model.laws.presume(&state.model.values, &jacobian);
    }
    curvature::update(
        state,
        &Displacement { step: &step, jacobian: &jacobian, spacings_before: &spacings_before },
        &measured,
    );
    let sharpness =
        state.sizes.zip_map(&state.spacings, |size, h| if h > 0.0 { size / h } else { 0.0 }).norm();
    let errors = &state.sigmas * sharpness;
    if state.share(&step) > state.share(&state.spacings) / 2.0 {
        state.secants.push(step, &jacobian - &state.model.jacobian, errors.sup(&state.errors));
    }
    (state.model.jacobian, state.errors) = (jacobian, errors);
    state.sigmas = sigmas_at(oracle, &state.model);
    state.centre = centre;
    scale_limits(oracle, state, false);
}

fn second_difference(
    state: &State,
    centre: &Sample,
    rises: &[Option<Rise>],
    entry: usize,
    sample: &Sample,
) -> Option<Measured> {
    let (j, k) = state.model.entries[entry];
    let ((hj, along_j), (hk, along_k)) = (rises[j].as_ref()?, rises[k].as_ref()?);
    let (back, rise) = (sample.x[j] - centre.x[j], sample.change_from(centre));
    let values = match j == k {
        true => (rise / back - along_j / *hj) * (2.0 / (back - hj)),
        false => (rise - along_j - along_k) / (hj * hk),
    };
    let noise = &state.sigmas * (3.0 / (hj * hk).abs());
    values.iter().all(|value| value.is_finite()).then_some(Measured { entry, values, noise })
}
