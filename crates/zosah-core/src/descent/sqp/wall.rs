//! The edge of a region of failures, as the plane that best parts them from the points with a value.
//!
//! Steps go up to it, halfway between the two kinds, so that each narrows the gap or turns the plane.

use std::collections::VecDeque;

use super::{opening::FIRST_SPACING, state::State};
use crate::{
    Matrix, Vector,
    linalg::{Qp, Range, dense},
    search::RETRIES,
    space::HiddenConstraint,
};

/// The most failures that are kept.
const REMEMBERED: usize = 200;
/// The price of a failure on the wrong side. A lone crash is left there.
const STRAY_PRICE: f64 = 1e8;

#[derive(Default)]
pub struct Failed {
    /// Each point, and whether it was a trial.
    points: VecDeque<(Vector, bool)>,
    /// How far past a limit the model put each of the others, in spans.
    excesses: Vec<f64>,
}

impl Failed {
    pub fn add(&mut self, state: &State, x: &Vector, is_trial: bool, is_rough: bool) {
        let excess = past_limits(state, &(x - &state.model.x));
        if excess > 0.0 {
            self.excesses.insert(self.excesses.partition_point(|&other| other < excess), excess);
        }
        // Where outputs are rough, the model cannot tell that a point is only just past a limit.
        if excess == 0.0 || is_rough {
            self.points.push_front((x.clone(), is_trial && excess == 0.0));
        }
        self.points.truncate(REMEMBERED);
    }

    /// Drops the `offsets` from `centre` that lie as far past a limit as several failures did, but keeps so many as are `wanted`.
    pub fn spare(&self, state: &State, centre: &Vector, offsets: &mut Vec<Vector>, wanted: usize) {
        if let Some(wall) = &state.wall {
            // A probe that would pass the wall is mirrored in the plane through its centre.
            let (normal, room) =
                (wall.normal.component_mul(&state.sizes), wall.distance(&state.model.x));
            for offset in
                offsets.iter_mut().filter(|offset| normal.dot(&(centre + &**offset)) > room)
            {
                offset.axpy(-2.0 * normal.dot(offset).max(0.0), &normal, 1.0);
            }
        }
        if let Some(&most) = self.excesses.get(RETRIES - 1) {
            let mut ranked: Vec<(f64, Vector)> = offsets
                .drain(..)
                .map(|offset| {
                    (past_limits(state, &(centre + &offset).component_mul(&state.sizes)), offset)
                })
                .collect();
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            let count = ranked.partition_point(|(excess, _)| *excess < most / 2.0).max(2 * wanted);
            offsets.extend(ranked.into_iter().take(count).map(|(_, offset)| offset));
        }
    }

    /// The plane with the widest margin, if several trials near the centre have failed beyond it.
    pub fn wall(&self, state: &State) -> Option<HiddenConstraint> {
        let offset = |x: &Vector| (x - &state.model.x).component_div(&state.sizes);
        let reach = (2.0 * state.radius).max(FIRST_SPACING);
        let failed: Vec<(Vector, bool)> = self
            .points
            .iter()
            .map(|(x, is_trial)| (offset(x), *is_trial))
            .filter(|(s, _)| s.amax() < reach)
            .collect();
        (failed.iter().filter(|(_, is_trial)| *is_trial).count() >= RETRIES).then_some(())?;
        let valued: Vec<Vector> = state
            .archive
            .samples()
            .map(|sample| offset(&sample.x))
            .filter(|s| s.amax() < reach)
            .collect();

        // The least ‖w‖ with w·s − b ≥ 1 at each failure, and ≤ −1 at each value.
        let (n, all) =
            (state.sizes.len(), Vec::from_iter(failed.iter().map(|(s, _)| s).chain(&valued)));
        let normals =
            Matrix::from_fn(n + 1, all.len(), |j, k| if j < n { all[k][j] / reach } else { -1.0 });
        let mut ranges = vec![Range::OPEN; n + 1];
        ranges.resize(
            n + 1 + failed.len(),
            Range { lower: 1.0, upper: f64::INFINITY, price: STRAY_PRICE },
        );
        ranges.resize(n + 1 + all.len(), Range::hard(f64::NEG_INFINITY, -1.0));
        let (inverse_root, gradient) = (Matrix::identity(n + 1, n + 1), Vector::zeros(n + 1));
        let found = Qp {
            inverse_root: &inverse_root,
            gradient: &gradient,
            normals: &normals,
            ranges: &ranges,
        }
        .solve()?
        .x;
        let sides = normals.tr_mul(&found);
        let beyond = failed
            .iter()
            .zip(&sides)
            .filter(|((_, is_trial), side)| *is_trial && **side > 0.0)
            .count();
        let normal = (found.rows(0, n) / reach).component_div(&state.sizes);
        (beyond >= RETRIES)
            .then(|| HiddenConstraint::new(&state.model.x, normal, found[n], &state.sizes))?
    }
}

/// How much further outside an inequality the step `d` leads than the centre is, in spans. A point
/// that fails there says nothing that the limit does not.
fn past_limits(state: &State, d: &Vector) -> f64 {
    let (outputs, spans) = (state.model.at(d), dense::row_norms(&state.model.surrogate.jacobian));
    let rows = state.program.limits().map(|(_, row)| row).filter(|row| !row.is_equality());
    rows.map(|row| {
        (row.excess(&outputs) - row.excess(&state.model.values).max(0.0)) / spans[row.output]
    })
    .fold(0.0, f64::max)
}
