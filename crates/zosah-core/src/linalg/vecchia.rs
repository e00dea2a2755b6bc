//! Vecchia's sparse root of a kernel's matrix: each point depends only on its nearest forerunners.
//!
//! In some order, uᵢ = Σⱼ wᵢⱼuⱼ + dᵢzᵢ with z standard normal. So the root is L = (I − W)⁻¹D.

use kdtree::{KdTree, distance::squared_euclidean};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rayon::prelude::*;

use super::{dense, root::Power};
use crate::Matrix;

/// The forerunners of each point.
const NEIGHBOURS: usize = 30;

pub struct Vecchia {
    conditionals: Vec<Conditional>,
}

struct Conditional {
    index: usize,
    deviation: f64,
    weights: Vec<(usize, f64)>,
}

impl Vecchia {
    /// `None` if the `correlation` of two of these `points`, by their indices, is singular.
    pub fn new(
        points: &[&[f64]],
        correlation: impl Fn(usize, usize) -> f64 + Sync,
    ) -> Option<Self> {
        // In a random order, the early points carry the long waves (Guinness, 2018).
        let mut order = Vec::from_iter(0..points.len());
        order.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
        let mut tree = KdTree::new(points[0].len());
        let mut families = Vec::with_capacity(points.len());
        for index in order {
            let nearest = tree.nearest(points[index], NEIGHBOURS, &squared_euclidean).ok()?;
            families.push(Vec::from_iter(nearest.iter().map(|(_, j)| **j).chain([index])));
            tree.add(points[index], index).ok()?;
        }
        let conditional = |family: Vec<usize>| {
            let last = family.len() - 1;
            let lower = |a, b| if a < b { 0.0 } else { correlation(family[a], family[b]) };
            let factor = dense::cholesky_over(Matrix::from_fn(last + 1, last + 1, lower))?;
            let weights = dense::divide_by_lower(factor.view((last, 0), (1, last)).into(), &factor);
            Some(Conditional {
                index: family[last],
                deviation: factor[(last, last)],
                weights: family.iter().copied().zip(weights.iter().copied()).collect(),
            })
        };
        let conditionals = families.into_par_iter().map(conditional).collect::<Option<_>>()?;
        Some(Self { conditionals })
    }

    /// That `power` of L times each of the `rows`.
    pub fn apply(&self, power: Power, mut rows: Matrix) -> Matrix {
        let count = rows.nrows();
        let (all, mut own) = (rows.as_mut_slice(), vec![0.0; count]);
        let place = |index: usize| index * count..(index + 1) * count;
        let is_forward = matches!(power, Power::Root | Power::InverseTransposed);
        for k in 0..self.conditionals.len() {
            let k = if is_forward { k } else { self.conditionals.len() - 1 - k };
            let Conditional { index, deviation, ref weights } = self.conditionals[k];
            let (before, sign, after) = match power {
                Power::Root => (deviation, -1.0, 1.0),
                Power::Inverse => (1.0, 1.0, deviation.recip()),
                Power::Transposed => (1.0, -1.0, deviation),
                Power::InverseTransposed => (deviation.recip(), 1.0, 1.0),
            };
            own.iter_mut().zip(&all[place(index)]).for_each(|(to, from)| *to = before * from);
            for &(j, weight) in weights {
                match power {
                    Power::Root | Power::Inverse => {
                        dense::subtract(&mut own, sign * weight, &all[place(j)])
                    }
                    _ => dense::subtract(&mut all[place(j)], sign * weight, &own),
                }
            }
            all[place(index)].iter_mut().zip(&own).for_each(|(to, from)| *to = after * from);
        }
        rows
    }
}
