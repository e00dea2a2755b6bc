//! Tries again where probes have failed.

use super::{
    measurement::Measurement,
    rescaling::Purpose,
    stencil::{Probe, Stencil},
};
use crate::{
    Reply, Vector,
    model::Model,
    search::{Oracle, RETRIES, RETRY_SHARE, Sample, values_of},
};

/// The model from `stencil`, whose centre has the value `f` and whose probes have `replies`.
///
/// A ray whose probes failed or are late is tried on its other side. Where that round would double the cost of
/// the step, a few failed slopes are guessed instead, though not twice running.
pub async fn fit_model(
    oracle: &mut Oracle,
    mut stencil: Stencil,
    parent: &Model,
    f: f64,
    replies: &[Reply],
) -> Model {
    let mut values = values_of(replies);
    let has_late = replies.contains(&Reply::Late);
    if has_late && parent.has_step_length() {
        stencil.mirror_late(f, replies, &mut values);
    }
    let lost = stencil.lost_rays(&stencil.differences(f, &values));
    let width = oracle.width.0;
    let may_guess = stencil.len() <= width
        && width > 1
        && !has_late
        && parent.is_measured
        && 4 * lost.len() <= stencil.rays.len() + 1;
    if !may_guess {
        let other_sides = lost.into_iter().map(|ray| stencil.second_probe(ray)).collect();
        values.extend(retry(oracle, &mut stencil, other_sides).await);
    }
    let fit = Measurement::new(&oracle.space, stencil, parent, f, &values);
    fit.into_model(parent, oracle.noise.level(f), Purpose::Step)
}

/// Adds `probes` to `stencil`, each at a slightly other spacing than one that failed, and evaluates them.
pub async fn retry(oracle: &mut Oracle, stencil: &mut Stencil, probes: Vec<Probe>) -> Vec<f64> {
    let queries = stencil.add_retries(&oracle.space, probes);
    oracle.evaluate(queries).await
}

/// The samples at `x`, unless that fails, and at the `offsets` from it. Of those, the first so many
/// that are `needed` are tried again the other way if they fail.
pub async fn samples_around(
    oracle: &mut Oracle,
    x: &Vector,
    offsets: &[Vector],
    needed: usize,
) -> Option<Vec<Option<Sample>>> {
    let probes = offsets.iter().map(|offset| oracle.space.beside(x, offset));
    let places = Vec::from_iter([x.clone()].into_iter().chain(probes));
    let mut samples = oracle.samples(&places).await;
    samples[0].as_ref()?;
    for pass in 1..=RETRIES as i32 {
        let lost = Vec::from_iter((0..needed).filter(|&k| samples[1 + k].is_none()));
        let place = |&k: &usize| oracle.space.beside(x, &(&offsets[k] * (-RETRY_SHARE).powi(pass)));
        let places = Vec::from_iter(lost.iter().map(place));
        for (k, sample) in lost.into_iter().zip(oracle.samples(&places).await) {
            samples[1 + k] = sample;
        }
    }
    Some(samples)
}
