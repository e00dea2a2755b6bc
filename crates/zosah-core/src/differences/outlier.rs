//! Tells a glitch, a value that no neighbour comes near, from a real one.

use super::noise::REPLICATES;
use crate::{search::Oracle, space::Iterate};

/// A value stands out if it lies this many times the spread of the others from them.
pub const OUTLIER: f64 = 10.0;

/// Whether points right beside `iterate` bear out its value. If not, the oracle rejects it.
pub async fn is_confirmed(oracle: &mut Oracle, iterate: &Iterate) -> bool {
    let grain = oracle.space.grain(&iterate.x);
    let mut values: Vec<f64> = Vec::new();
    for count in [1, REPLICATES] {
        // At several distances, so that the values around a sharp minimum have a spread.
        let beside = |k: usize| {
            &iterate.x + (1 + k) as f64 * oracle.random_vector(grain.len()).component_mul(&grain)
        };
        let places: Vec<_> = (0..count).map(beside).collect();
        values.extend(oracle.values_at(&places).await);
        if !stands_out(iterate.f, &values, oracle.noise.level(iterate.f)) {
            return true;
        }
    }
    oracle.reject(iterate.f);
    false
}

/// Whether `f` lies far below all its `neighbours`, beside their spread and the noise `sigma`.
pub fn stands_out(f: f64, neighbours: &[f64], sigma: f64) -> bool {
    let known = || neighbours.iter().copied().filter(|value| value.is_finite());
    let (least, most) = (known().fold(f64::NAN, f64::min), known().fold(f64::NAN, f64::max));
    least - f > OUTLIER * (most - least + sigma)
}
