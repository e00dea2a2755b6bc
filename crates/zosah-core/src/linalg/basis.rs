//! An orthonormal basis that grows to hold each vector it is shown, kept as Householder reflections.
//! Coordinates in it have the same lengths and angles as the vectors, and are far shorter.

use super::dense::{dot, subtract};

/// Long mirrors come from memory. So each is used on so many vectors at once, in parts that stay in the cache.
const TOGETHER: usize = 8;
const PART: usize = 2048;

#[derive(Default)]
pub struct Basis {
    /// The k-th is a unit vector that acts on the entries from k on.
    mirrors: Vec<Vec<f64>>,
}

impl Basis {
    pub fn dimension(&self) -> usize {
        self.mirrors.len()
    }

    /// The coordinates of each of the `vectors`. Those along directions that come later are 0.
    pub fn absorb(&mut self, vectors: &[&[f64]]) -> Vec<Vec<f64>> {
        let mut all = Vec::new();
        for group in vectors.chunks(TOGETHER) {
            let mut turned = Vec::from_iter(group.iter().map(|vector| vector.to_vec()));
            self.mirrors.iter().for_each(|mirror| reflect(&mut turned, mirror));
            while !turned.is_empty() {
                let known = self.dimension();
                all.push(self.extend(turned.remove(0)));
                self.mirrors[known..].iter().for_each(|mirror| reflect(&mut turned, mirror));
            }
        }
        all
    }

    /// Takes in a vector that all mirrors have turned.
    fn extend(&mut self, mut mirror: Vec<f64>) -> Vec<f64> {
        let mut coordinates = Vec::from_iter(mirror.drain(..self.dimension()));
        let length = dot(&mirror, &mirror).sqrt();
        if length > 0.0 {
            let signed = length.copysign(mirror[0]);
            mirror[0] += signed;
            let unit = ((2.0 * length).sqrt() * mirror[0].abs().sqrt()).recip();
            mirror.iter_mut().for_each(|entry| *entry *= unit);
            self.mirrors.push(mirror);
            coordinates.push(-signed);
        }
        coordinates
    }

    /// The vectors of this `length` that have these `coordinates`, one after the other.
    pub fn expand(&self, coordinates: &[&[f64]], length: usize) -> Vec<f64> {
        let mut all = Vec::with_capacity(coordinates.len() * length);
        for group in coordinates.chunks(TOGETHER) {
            let mut vectors = Vec::from_iter(group.iter().map(|own| own.to_vec()));
            vectors.iter_mut().for_each(|vector| vector.resize(length, 0.0));
            self.mirrors.iter().rev().for_each(|mirror| reflect(&mut vectors, mirror));
            all.extend(vectors.into_iter().flatten());
        }
        all
    }
}

/// v ← v − 2(uᵀv)u for the `mirror` u, on the last entries of each of the `vectors`.
fn reflect(vectors: &mut [Vec<f64>], mirror: &[f64]) {
    let Some(first) = vectors.first().map(|vector| vector.len() - mirror.len()) else { return };
    let parts = || mirror.chunks(PART).enumerate().map(|(k, part)| (first + k * PART, part));
    let mut overlaps = [0.0; TOGETHER];
    for (start, part) in parts() {
        for (vector, overlap) in vectors.iter().zip(&mut overlaps) {
            *overlap += dot(part, &vector[start..start + part.len()]);
        }
    }
    for (start, part) in parts().rev() {
        for (vector, overlap) in vectors.iter_mut().zip(overlaps) {
            subtract(&mut vector[start..], 2.0 * overlap, part);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn coordinates_keep_the_lengths_and_lead_back_to_the_vectors() {
        for (length, count) in [(5, 12), (40, 11), (2 * PART + 3, 19)] {
            let (vectors, mut basis) = (random(length, count, 0), Basis::default());
            let found = basis.absorb(&Vec::from_iter(vectors.as_slice().chunks(length)));
            assert_eq!(basis.dimension(), count.min(length));
            for (own, vector) in found.iter().zip(vectors.column_iter()) {
                assert!((dot(own, own).sqrt() / vector.norm() - 1.0).abs() < 1e-13);
            }
            let back = basis.expand(&Vec::from_iter(found.iter().map(Vec::as_slice)), length);
            assert!(back.iter().zip(&vectors).all(|(a, b)| (a - b).abs() < 1e-13));
        }
    }
}
