//! Tells a glitch, a value that no neighbour comes near, from a real one.

use super::noise::REPLICATES;
use crate::{
    noise::PRECISE,
    search::{Oracle, RETRIES},
    space::Iterate,
};

/// A value stands out if it lies this many times the spread of the others from them.
pub const OUTLIER: f64 = 10.0;

/// Whether points right beside `iterate` bear out its value. If not, the oracle rejects it.
pub async fn is_confirmed(oracle: &mut Oracle, iterate: &Iterate) -> bool {
    if oracle.history.confirmed.as_ref() == Some(&iterate.x) {
        return true;
    }
    let grain = oracle.space.grain(&iterate.x);
    let (mut places, mut values) = (Vec::new(), Vec::new());
    // A zero beside a zero may be a second masked crash, so it takes more than two in three.
    let (shift, least) = (oracle.shift(), PRECISE * oracle.first().abs());
    let is_zero = |f: &f64| (f - shift).abs() <= least;
    for count in [if is_zero(&iterate.f) { RETRIES } else { 1 }, REPLICATES] {
        // At several distances, so that the values around a sharp minimum have a spread.
        let beside = |k: usize| {
            &iterate.x + (1 + k) as f64 * oracle.random_vector(grain.len()).component_mul(&grain)
        };
        places = (0..count).map(beside).collect();
        values.extend(oracle.values_at(&places).await);
        if is_zero(&iterate.f)
            && 3 * values.iter().filter(|f| is_zero(f)).count() <= 2 * values.len()
        {
            values.retain(|f| !is_zero(f));
        }
        if !stands_out(iterate.f, &values, oracle.noise.level(iterate.f)) {
            oracle.history.confirmed = Some(iterate.x.clone());
            return true;
        }
    }
    let (glitch, sigma) = (oracle.space.point(&iterate.x).to_vec(), oracle.noise.level(iterate.f));
    oracle.reject(iterate.f);
    // With cases, other points may rest on the same simulation. They may have pushed all true ones out of mind.
    while let Some(other) = oracle.lowest().filter(|other| stands_out(other.f, &values, sigma)) {
        let point = oracle.space.point(&other.x).to_vec();
        if oracle.chart().is_some()
            || oracle.goal.cases().iter().all(|case| case.own(&point) != case.own(&glitch))
        {
            break;
        }
        oracle.reject(other.f);
    }
    if oracle.lowest().is_none() {
        oracle.values_at(&places).await;
    }
    false
}

/// Whether the lowest value is not borne out. The oracle has then rejected it.
pub async fn is_lowest_a_glitch(oracle: &mut Oracle) -> bool {
    let Some(lowest) = oracle.lowest() else { return false };
    !is_confirmed(oracle, &lowest).await
}

/// Whether `f` lies far below all its `neighbours`, beside their spread and the noise `sigma`.
pub fn stands_out(f: f64, neighbours: &[f64], sigma: f64) -> bool {
    let known = || neighbours.iter().copied().filter(|value| value.is_finite());
    let (least, most) = (known().fold(f64::NAN, f64::min), known().fold(f64::NAN, f64::max));
    least - f > OUTLIER * (most - least + sigma)
}
