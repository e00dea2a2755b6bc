//! The coordinates in which a fit's outputs are nearly linear over its whole region of confidence.
//!
//! uᵢ = asinh(xᵢ/cᵢ), shifted and scaled to be 0 at the best fit with a slope of one for each size. So u
//! is linear below the knee cᵢ, and logarithmic above. The model measures distances in s = Mu.

use crate::{Matrix, Vector, linalg::dense, model::likelihood::walk};

/// For the knees, the weights of the variables, the weight of all, the power of the stiffness and the nugget:
/// the step of the search, and the σ of the prior. All but the power are logarithms.
const STEPS: [(f64, f64); 5] = [(1.5, 2.0), (0.5, 0.7), (0.5, 1.5), (0.125, 0.3), (3.0, 10.0)];
/// The likeliest values of the last three. The nugget is no less, for round-off.
const PRESUMED: [f64; 3] = [-1.1, 0.25, -30.0];
/// With more variables than this, they keep the knees and the weights that are presumed.
const MOST_TUNED: usize = 30;

/// The free variables around the best fit, in the user's units.
pub struct Coordinates {
    pub centre: Vector,
    pub sizes: Vector,
    /// The way beyond which an end is open.
    pub far: Vector,
    pub lower: Vector,
    pub upper: Vector,
    /// The logarithm of each likeliest knee, in sizes.
    pub knees: Vector,
    /// The eigenvectors of JᵀJ/Δ + I in the sizes, and the roots of its eigenvalues.
    pub axes: Matrix,
    pub stiffness: Vector,
    /// How far each variable moves within the ellipsoid of those, in its size.
    pub spreads: Vector,
}

pub struct Warp {
    /// How many steps each tuned number is from its presumed value.
    moves: Vec<i32>,
    knees: Vector,
    units: Vector,
    origin: Vector,
    pub metric: Matrix,
    pub nugget: f64,
    /// The bounds of u.
    pub lower: Vector,
    pub upper: Vector,
}

impl Warp {
    pub fn presumed(frame: &Coordinates) -> Self {
        Self::new(frame, vec![0; 2 * frame.centre.len() + PRESUMED.len()])
    }

    fn new(frame: &Coordinates, moves: Vec<i32>) -> Self {
        let n = frame.centre.len();
        let change = |k: usize| f64::from(moves[k]) * STEPS[kind(k, n)].0;
        let [weight, power, nugget] = [0, 1, 2].map(|k| PRESUMED[k] + change(2 * n + k));
        let knees = Vector::from_fn(n, |i, _| frame.sizes[i] * (frame.knees[i] + change(i)).exp());
        let stretches = (&frame.stiffness / frame.stiffness.min()).map(|ratio| ratio.powf(power));
        let weights = Vector::from_fn(n, |i, _| (weight + change(n + i)).exp());
        let mut warp = Self {
            units: frame.sizes.component_div(&frame.centre.zip_map(&knees, f64::hypot)),
            origin: frame.centre.component_div(&knees).map(f64::asinh),
            metric: dense::scaled(&dense::scaled(&frame.axes, &stretches).transpose(), &weights),
            nugget: nugget.exp(),
            lower: Vector::zeros(0),
            upper: Vector::zeros(0),
            knees,
            moves,
        };
        (warp.lower, warp.upper) = (warp.inward(&frame.lower), warp.inward(&frame.upper));
        warp
    }

    /// One with a lower `cost`, after two sweeps over its numbers.
    pub fn tuned(&self, frame: &Coordinates, cost: impl Fn(&Self) -> f64) -> Self {
        let (n, mut moves) = (frame.centre.len(), self.moves.clone());
        let sweep = (if n > MOST_TUNED { 2 * n } else { 0 }..moves.len()).rev();
        for k in sweep.clone().chain(sweep) {
            let (step, sigma) = STEPS[kind(k, n)];
            let range = [-8..=8, -8..=8, -12..=12, -2..=6, 0..=12][kind(k, n)].clone();
            moves[k] = walk(moves[k], range, 0.2, |count| {
                let mut moves = moves.clone();
                moves[k] = count;
                cost(&Self::new(frame, moves)) + (f64::from(count) * step / sigma).powi(2) / 2.0
            });
        }
        Self::new(frame, moves)
    }

    pub fn inward(&self, x: &Vector) -> Vector {
        (x.component_div(&self.knees).map(f64::asinh) - &self.origin).component_div(&self.units)
    }

    /// A point that is all but on a bound ends exactly on it.
    pub fn outward(&self, frame: &Coordinates, u: &Vector) -> Vector {
        Vector::from_fn(u.len(), |i, _| match u[i] {
            u if u < self.lower[i] + 1e-7 => frame.lower[i],
            u if u > self.upper[i] - 1e-7 => frame.upper[i],
            u => self.knees[i] * (u * self.units[i] + self.origin[i]).sinh(),
        })
    }

    /// dx/du of a variable that has this `value`.
    pub fn slope(&self, i: usize, value: f64) -> f64 {
        self.units[i] * value.hypot(self.knees[i])
    }
}

/// The place in `STEPS` of a tuned number.
fn kind(k: usize, variables: usize) -> usize {
    if k < 2 * variables { k / variables } else { k - 2 * variables + 2 }
}
