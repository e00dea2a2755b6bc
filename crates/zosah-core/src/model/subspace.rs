//! The Gaussian process of a fit's residuals where the runs are fewer than the modes.
//!
//! No trend can be fitted there, so the slopes are random too. For offsets a and b from the centre, the kernel is
//! Σpᵢaᵢbᵢ + bend·[v(a) + v(b) − v(a − b)]/2. The variogram v lets the slopes of old runs go stale.

use std::collections::HashMap;

use super::{
    kernel::LocalKernel,
    likelihood::walk,
    regression::{Points, Regression},
};
use crate::{Matrix, Vector, linalg::dense};

/// How far the curvature holds, in draws of the prior.
const REACH: f64 = 2.0;
/// Noise beyond this power is as large as all that the prior does.
const MOST_NUGGET: i32 = 9;

/// How much each coordinate is presumed to matter: p for its slopes, and q for its part in a distance.
#[derive(Clone)]
pub struct Relevance {
    pub slopes: Vector,
    pub distances: Vector,
}

/// The bend as 0.1 times a power of 3, and the nugget as 1e-11 times one of 10.
#[derive(Clone, Copy, Default)]
pub struct Powers {
    bend: i32,
    nugget: i32,
    /// The least nugget that explains the noise that was measured.
    floor: i32,
    is_sharp: bool,
}

pub struct SubspaceModel {
    /// The residuals at the centre.
    pub centre: Vector,
    pub relevance: Relevance,
    /// A column for each run: its offset sⱼ. And Σqᵢsᵢⱼ².
    offsets: Matrix,
    squares: Vector,
    regression: Regression,
}

impl Powers {
    /// A walk from these. `judge` gives −2 ln L and the length of the noise that go with any powers.
    ///
    /// The likelihood alone takes noise for curvature, and curvature for noise. So the nugget stays near the measured `noise`.
    fn likelier(self, noise: f64, judge: impl Fn(Self) -> Option<(f64, f64)>) -> Self {
        let mut known = HashMap::new();
        let mut judge = |bend: i32, nugget: i32| {
            let fresh = || judge(Self { bend, nugget, ..self }).unwrap_or((f64::INFINITY, 0.0));
            *known.entry((bend, nugget)).or_insert_with(fresh)
        };
        let share = if self.is_sharp { 0.1 } else { 0.3 };
        let explains = |&nugget: &i32| judge(self.bend, nugget).1 >= share * noise;
        let floor = ((self.floor - 1).max(0)..MOST_NUGGET).find(explains).unwrap_or(MOST_NUGGET);
        let ceiling = MOST_NUGGET.min(floor + 2);
        let nugget = self.nugget.clamp(floor, ceiling);
        let bend = walk(self.bend, -6..=5, 1.0, |bend| judge(bend, nugget).0);
        Self {
            bend,
            floor,
            is_sharp: self.is_sharp,
            nugget: walk(nugget, floor..=ceiling, 1.0, |nugget| judge(bend, nugget).0),
        }
    }

    /// One nugget for all residuals blurs their steepest combinations too much. This lowers it, unless
    /// that has been done or there is no noise, and says whether it has.
    pub fn sharpen(&mut self) -> bool {
        self.floor > 0 && !std::mem::replace(&mut self.is_sharp, true)
    }

    pub fn kernel(self) -> LocalKernel {
        LocalKernel { bend: 0.1 * 3f64.powi(self.bend), nugget: 1e-11 * 10f64.powi(self.nugget) }
    }
}

impl Relevance {
    /// Σqᵢsᵢ² of each column.
    pub fn squares(&self, offsets: &Matrix) -> Vector {
        offsets.component_mul(offsets).tr_mul(&self.distances)
    }

    /// The linear and the curved part of the covariance between the columns of `a` and of `b`.
    fn covariances(&self, a: &Matrix, b: &Matrix) -> [Matrix; 2] {
        let products = |by: &Vector| dense::inner(&dense::scaled_rows(a.clone(), by), b);
        let ([from_a, from_b], mut curved) =
            ([a, b].map(|s| self.squares(s)), products(&self.distances));
        let [own_a, own_b] = [&from_a, &from_b].map(|squares| squares.map(variogram));
        for (j, mut column) in curved.column_iter_mut().enumerate() {
            for (i, entry) in column.iter_mut().enumerate() {
                let apart = (from_a[i] + from_b[j] - 2.0 * *entry).max(0.0);
                *entry = (own_a[i] + own_b[j] - variogram(apart)) / 2.0;
            }
        }
        [products(&self.slopes), curved]
    }
}

impl SubspaceModel {
    /// From the `offsets` of the runs and the `changes` of their residuals. With a few `mixtures` of
    /// those and the length of their noise, it first walks the `powers` to likelier ones.
    pub fn fit(
        centre: Vector,
        (offsets, changes): (Matrix, &Matrix),
        relevance: Relevance,
        powers: &mut Powers,
        mixtures: Option<(&Matrix, f64)>,
    ) -> Option<Self> {
        let [linear, curved] = relevance.covariances(&offsets, &offsets);
        let regress = |outputs: &Matrix, powers: Powers| {
            let kernel = powers.kernel();
            Points::without_trend(&curved * kernel.bend + &linear).regress(outputs, kernel)
        };
        if let Some((mixtures, noise)) = mixtures {
            *powers = powers.likelier(noise, |powers| {
                let Regression { left, volume, kernel, .. } = regress(mixtures, powers)?;
                let (count, squares) = (left.ncols() as f64, left.norm_squared());
                Some((
                    count * squares.ln() + 2.0 * volume,
                    (kernel.nugget * squares / count).sqrt(),
                ))
            });
        }
        let (regression, squares) = (regress(changes, *powers)?, relevance.squares(&offsets));
        Some(Self { centre, relevance, offsets, squares, regression })
    }

    /// What each run added to those before it, as a column. Under the model, all have one covariance Ω.
    pub fn innovations(&self) -> &Matrix {
        &self.regression.left
    }

    /// The residuals at each column of `offsets`, and their variances in units of Ω.
    pub fn at(&self, offsets: &Matrix) -> (Matrix, Vector) {
        let ([linear, curved], bend) =
            (self.relevance.covariances(offsets, &self.offsets), self.regression.kernel.bend);
        let known = self.regression.whiten(linear + curved * bend);
        let prior = offsets.component_mul(offsets).tr_mul(&self.relevance.slopes)
            + self.relevance.squares(offsets).map(variogram) * bend;
        let residuals = dense::shifted(dense::outer(self.innovations(), &known), &self.centre);
        (residuals, prior - dense::row_norms(&known).map(|length| length * length))
    }

    /// The variance of each slope before any run, in units of Ω.
    pub fn presumed(&self) -> Vector {
        &self.relevance.slopes + &self.relevance.distances * self.regression.kernel.bend
    }

    /// F at an `offset`. There the Jacobian is the innovations times Fᵀ, and the covariance of its rows
    /// is what was [presumed](Self::presumed), less FFᵀ.
    pub fn knowledge(&self, offset: &Vector) -> Matrix {
        let Relevance { slopes, distances } = &self.relevance;
        let (weighted, bend) = (offset.component_mul(distances), self.regression.kernel.bend);
        let own = weighted.dot(offset);
        let apart = (&self.squares - self.offsets.tr_mul(&weighted) * 2.0).add_scalar(own);
        let (near, each) =
            (variogram_slope(own), apart.map(|square| variogram_slope(square.max(0.0))));
        self.regression.whiten(Matrix::from_fn(offset.len(), each.len(), |i, j| {
            let s = self.offsets[(i, j)];
            slopes[i] * s + bend * distances[i] * (near * offset[i] + each[j] * (s - offset[i]))
        }))
    }
}

/// Of the squared distance. It is that at first, and grows as the distance itself beyond the reach.
fn variogram(square: f64) -> f64 {
    square / (1.0 + square / (REACH * REACH)).sqrt()
}

fn variogram_slope(square: f64) -> f64 {
    let w = 1.0 + square / (REACH * REACH);
    (1.0 + w) / (2.0 * w * w.sqrt())
}
