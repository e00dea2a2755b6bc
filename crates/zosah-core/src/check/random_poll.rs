//! A poll of one stride along a few random directions, which sees past ripples around a regular minimum.

use crate::{
    Query, Vector,
    differences::Stencil,
    model::Model,
    search::{Oracle, values_of},
    space::{FIRST_STRIDE, Iterate, MISJUDGED},
};

/// The random directions that are polled around a regular minimum.
const DIRECTIONS: usize = 2;

pub struct RandomPoll {
    pub queries: Vec<Query>,
}

impl RandomPoll {
    pub fn new(oracle: &mut Oracle, stencil: &Stencil) -> Self {
        let x = &stencil.centre.x;
        let mut queries = Vec::new();
        for _ in 0..DIRECTIONS.min(x.len()) {
            let mut way = Vector::zeros(x.len());
            for (ray, weight) in stencil.rays.iter().zip(&oracle.random_vector(x.len())) {
                ray.direction
                    .unit
                    .add_to(&mut way, if ray.is_shared() { weight * ray.h } else { 0.0 });
            }
            let times = FIRST_STRIDE / oracle.space.share(x, &way);
            if times.is_finite() && times > MISJUDGED {
                queries.extend([times, -times].map(|t| oracle.space.point(&(x + t * &way)).into()));
            }
        }
        Self { queries }
    }

    /// The lowest of them, if it clearly beats `floor`. Where they lie far below the
    /// model, its minimum may be a ripple's, and the bottom of each pair's own parabola is tried too.
    pub async fn lower_than(
        mut self,
        oracle: &mut Oracle,
        model: &Model,
        floor: f64,
    ) -> Option<Iterate> {
        let mut values = values_of(&oracle.merits(self.queries.clone()).await);
        let x = &model.iterate.x;
        let bottom = |(pair, f): (&[Query], &[f64])| {
            let way = oracle.space.locate(&pair[0].point) - x;
            let second = f[0] + f[1] - 2.0 * floor;
            let is_ripple =
                second > 0.0 && MISJUDGED * second < way.dot(&model.hessian.times(&way));
            is_ripple
                .then(|| oracle.space.point(&(x + (f[1] - f[0]) / (2.0 * second) * way)).into())
        };
        let bottoms: Vec<Query> =
            self.queries.chunks(2).zip(values.chunks(2)).filter_map(bottom).collect();
        values.extend(values_of(&oracle.merits(bottoms.clone()).await));
        self.queries.extend(bottoms);
        let (query, f) = self.queries.iter().zip(values).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let is_lower = f < floor - oracle.noise.significant_change(floor);
        is_lower.then(|| Iterate { x: oracle.space.locate(&query.point), f })
    }
}
