//! Probes of curvature along the active limits. Near the end, only that curvature decides the step,
//! and it has far fewer entries than a whole Hessian.

use super::{
    secant::{Product, Tangents},
    state::State,
    subproblem::{Multipliers, principal_directions},
};
use crate::{Matrix, Vector, search::Sample, space::Space};

/// A probe along the limits is this multiple of √(σ/κ), or this share of the last step.
const TANGENT_SPACING: f64 = 30.0;
const TANGENT_PACE: f64 = 0.1;

pub struct TangentProbes {
    offsets: Matrix,
    /// A probe at a + b for each pair, or at a if the two are the same. Those come first.
    pairs: Vec<(usize, usize)>,
}

impl TangentProbes {
    /// At most `room` of them at `x`, unless that is too few for one in each free direction.
    pub fn plan(space: &Space, state: &State, x: &Vector, room: usize) -> Option<Self> {
        let (subproblem, step) = (state.subproblem(), x - &state.model.x);
        let pace = state.share(&step);
        let linear =
            subproblem.at(step, &state.multipliers, &subproblem.at_centre(&state.multipliers));
        let held =
            (0..x.len()).filter(|&j| space.margin(j, x[j]) <= 1e-9 * state.sizes[j]).collect();
        let projector = subproblem
            .tangent_projector(&linear, &Multipliers { held, ..state.multipliers.clone() });
        let order =
            Some(projector.trace().round() as usize).filter(|order| (1..=room).contains(order))?;
        let (curvatures, mut offsets) =
            principal_directions(&subproblem.hessian(&linear, &state.multipliers), projector)?;
        let sigma = state.sigma();
        for (mut column, curvature) in offsets.column_iter_mut().zip(&curvatures) {
            let above_noise = TANGENT_SPACING * (sigma / curvature.abs()).sqrt();
            let spacing = above_noise.max(TANGENT_PACE * pace).clamp(1e-4, 0.1);
            let offset = column.component_mul(&state.sizes) * spacing;
            let [ahead, behind] =
                [1.0, -1.0].map(|side| (space.reach(x, &(&offset * side)) / 2.0).min(1.0));
            column.copy_from(&(offset * if ahead >= behind { ahead } else { -behind }));
        }
        let order = order.min(offsets.ncols());
        let pairs = (0..order).flat_map(|gap| (0..order - gap).map(move |a| (a, a + gap)));
        offsets
            .column_iter()
            .all(|offset| offset.amax() > 0.0)
            .then(|| Self { offsets, pairs: pairs.take(room).collect() })
    }

    pub fn places(&self, x: &Vector) -> Vec<Vector> {
        let place = |&(a, b): &(usize, usize)| {
            x + self.offsets.column(a) + self.offsets.column(b) * if a == b { 0.0 } else { 1.0 }
        };
        self.pairs.iter().map(place).collect()
    }

    /// What the `samples` at the places show, once the state has its Jacobian at their centre.
    pub fn products(self, state: &State, samples: Vec<Option<Sample>>) -> Tangents {
        let mut products: Vec<Product> = Vec::new();
        for (pair @ (a, b), sample) in self.pairs.into_iter().zip(samples) {
            let Some(sample) = sample else { continue };
            let d = &sample.x - &state.model.x;
            let second = (sample.change_from(&state.centre) - &state.model.jacobian * &d) * 2.0;
            let own = |c: usize| products.iter().find(|product| product.pair == (c, c));
            let (values, times) = match (own(a), own(b)) {
                _ if a == b => (second, 2.0 * (1.0 + d.component_div(&state.spacings).norm())),
                (Some(of_a), Some(of_b)) => ((second - &of_a.values - &of_b.values) / 2.0, 3.0),
                _ => continue,
            };
            if times.is_finite() {
                products.push(Product { pair, values, noise: &state.sigmas * times });
            }
        }
        Tangents { offsets: self.offsets, products }
    }
}
