//! How much each mode is presumed to matter. Long waves matter most, and the runs show which fields
//! and which independent variables the data see.

use rand::rngs::ChaCha8Rng;

use crate::{Vector, model::Relevance, space::Modes};

/// The powers of a mode's share of its field's variance that weigh its slopes, and its distances.
const SLOPES: f64 = 1.5;
const DISTANCES: f64 = 2.0;
/// However little a group has shown, it keeps this share of its first weight.
const FLOOR: f64 = 0.1;

/// A factor for each independent variable, and then one for each field. All are 1 at first.
pub struct Groups(Vec<f64>);

/// The weights of the coordinates, and of the modes that are not in use. Together they are 1.
pub struct Shares {
    pub each: Vector,
    pub beyond: f64,
}

impl Groups {
    pub fn new(modes: &Modes) -> Self {
        Self(vec![1.0; modes.independent() + modes.in_use().count()])
    }

    /// Brings so many more modes into use.
    pub fn extend(&self, modes: &mut Modes, count: usize, rng: &mut ChaCha8Rng) {
        let fields = &self.0[modes.independent()..];
        modes.extend(count, |field, share| fields[field] * share.powf(SLOPES), rng);
    }

    /// Those of the slopes, and of the distances.
    pub fn weights(&self, modes: &Modes) -> [Shares; 2] {
        [SLOPES, DISTANCES].map(|power| weights(modes, power, |group| self.0[group]))
    }

    pub fn relevance([slopes, distances]: [Shares; 2]) -> Relevance {
        Relevance { slopes: slopes.each, distances: distances.each }
    }

    /// From the `leverage` of each coordinate, and the share of its slope that is `known`. A group's
    /// weight is its leverage over the weight that is known of it.
    pub fn learn(&mut self, modes: &Modes, leverage: &Vector, known: &Vector) {
        let (known, [now, _]) = (known.map(|share| share.clamp(1e-6, 1.0)), self.weights(modes));
        let seen = known.dot(&now.each) / (leverage.sum() + 1e-300);
        let known = weights(modes, SLOPES, |_| 1.0).each.component_mul(&known);
        let factor = |places: &[usize]| {
            let sum = |of: &Vector| places.iter().map(|&i| of[i]).sum::<f64>();
            if places.is_empty() { 1.0 } else { seen * sum(leverage) / sum(&known) + FLOOR }
        };
        let alone = (0..modes.independent()).map(|i| factor(&[i]));
        self.0 = alone.chain(modes.in_use().map(|(places, _)| factor(places))).collect();
    }
}

/// Each mode's share of its field's variance to this `power`, times its group's `factor`. So fields
/// count alike whatever their numbers of cells, and all independent variables count as one more.
pub fn weights(modes: &Modes, power: f64, factor: impl Fn(usize) -> f64) -> Shares {
    let (mut each, alone) = (Vector::zeros(modes.dimension()), modes.independent());
    (0..alone).for_each(|i| each[i] = factor(i) * (alone as f64).powf(-power));
    for (field, (places, shares)) in modes.in_use().enumerate() {
        places
            .iter()
            .zip(shares)
            .for_each(|(&i, share)| each[i] = factor(alone + field) * share.powf(power));
    }
    let beyond: f64 =
        modes.beyond(power).enumerate().map(|(field, rest)| factor(alone + field) * rest).sum();
    let total = each.sum() + beyond;
    Shares { each: each / total, beyond: beyond / total }
}
