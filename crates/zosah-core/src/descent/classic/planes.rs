//! Drawing mutually orthogonal planes.

use rand::seq::index;

use crate::{
    Classic, Matrix, Planes, Vector,
    search::Oracle,
    space::{Offset, Space},
};

/// m directions, orthonormal in scaled variables. Each pair is a plane, and an odd last one a line.
pub struct Frame {
    pub directions: Vec<Offset>,
}

impl Frame {
    pub fn draw(oracle: &mut Oracle, options: &Classic) -> Self {
        let n = oracle.space.dimension();
        let m = options.dimension.unwrap_or(n).min(n);
        let directions = match options.planes {
            Planes::Coordinate => {
                let chosen = index::sample(&mut oracle.rng, n, m);
                chosen.into_iter().map(|i| Offset::Axis(i, oracle.space.scale[i])).collect()
            }
            Planes::Orthonormal => {
                let random =
                    Matrix::from_column_slice(n, m, oracle.random_vector(n * m).as_slice());
                let scale = &oracle.space.scale;
                random
                    .qr()
                    .q()
                    .column_iter()
                    .map(|q| Offset::Dense(q.component_mul(scale)))
                    .collect()
            }
        };
        Self { directions }
    }

    pub fn plane_count(&self) -> usize {
        self.directions.len().div_ceil(2)
    }

    pub fn plane(&self, plane: usize) -> &[Offset] {
        &self.directions[2 * plane..(2 * plane + 2).min(self.directions.len())]
    }

    /// Whether direction `k` is a variable that `slope` presses against its bound.
    pub fn is_held(&self, space: &Space, x: &Vector, k: usize, slope: f64) -> bool {
        matches!(self.directions[k], Offset::Axis(i, _) if space.is_held(i, x[i], slope))
    }

    /// The part of the gradient that the finite `slopes` along the directions show.
    pub fn gradient(&self, space: &Space, slopes: &[f64]) -> Vector {
        let mut sum = Vector::zeros(space.dimension());
        for (direction, &slope) in self.directions.iter().zip(slopes).filter(|(_, s)| s.is_finite())
        {
            direction.add_to(&mut sum, slope);
        }
        sum.component_div(&space.scale).component_div(&space.scale)
    }

    /// P(to − from) for direction `k`, where `to(i)` is a coordinate.
    pub fn project(
        &self,
        space: &Space,
        k: usize,
        from: &Vector,
        to: impl Fn(usize) -> f64,
    ) -> f64 {
        let terms = self.directions[k].components();
        terms.map(|(i, part)| (part / space.scale[i]) * ((to(i) - from[i]) / space.scale[i])).sum()
    }
}
