//! A hidden constraint: the edge of a region in which the objective fails, as a plane.

use crate::Vector;

/// The objective is expected to fail where normal·x > offset.
pub struct HiddenConstraint {
    pub normal: Vector,
    offset: f64,
}

impl HiddenConstraint {
    /// The plane through x + tᵢeᵢ for each crossing (i, tᵢ), if there is one. Distances from it are
    /// in `sizes`.
    pub fn through(
        x: &Vector,
        crossings: impl Iterator<Item = (usize, f64)>,
        sizes: &Vector,
    ) -> Option<Self> {
        let mut normal = Vector::zeros(x.len());
        for (i, t) in crossings {
            normal[i] += t.recip();
        }
        Self::new(x, normal, 1.0, sizes)
    }

    /// The plane at normal·d = `distance` for steps d from `x`.
    pub fn new(x: &Vector, normal: Vector, distance: f64, sizes: &Vector) -> Option<Self> {
        let length = normal.component_mul(sizes).norm();
        (length > 0.0)
            .then(|| Self { offset: (normal.dot(x) + distance) / length, normal: normal / length })
    }

    /// How far normal·x may still grow from `x`.
    pub fn distance(&self, x: &Vector) -> f64 {
        (self.offset - self.normal.dot(x)).max(0.0)
    }
}
