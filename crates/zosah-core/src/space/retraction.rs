//! The way back from a point that breaks a limit on the variables alone.

use super::domain::Space;
use crate::{
    Goal, Matrix, Vector,
    linalg::{Qp, Range},
    problem::formulas::KnownLimit,
};

/// The most of Newton's steps, and the longest, in the sizes.
const STEPS: i32 = 30;
const LONGEST: f64 = 2.0;
/// Each step aims further inside than the last, from round-off up to this share of the sizes.
const MOST_INSET: f64 = 1e-9;
/// The spacing of a formula's differences, as a share of the sizes.
const SPACING: f64 = 1e-7;
/// What a step pays for a limit that its tangent cannot meet.
const PRICE: f64 = 1e4;

impl Space {
    /// A point near `x` that the `goal` allows, as it does the one so many `times` as far from `x`.
    /// Discrete variables stay as they are.
    pub fn retract(&self, goal: &Goal, x: &Vector, times: f64) -> Option<Vector> {
        let (limits, sizes, n) = (goal.known_limits(), self.reaches(x), x.len());
        let (mut way, mut has_broken) = (x * 0.0, vec![false; limits.len()]);
        let multiples = if times == 1.0 { &[1.0][..] } else { &[1.0, times] };
        for step in 0..STEPS {
            let places =
                Vec::from_iter(multiples.iter().map(|&far| self.settle(&(x + &way * far))));
            let points = Vec::from_iter(places.iter().map(|place| self.point(place)));
            if points.iter().all(|point| goal.allows(point.base())) {
                return places.into_iter().next();
            }
            let room = |i: usize, end: f64| ((end - x[i]) / times - way[i]) / sizes[i];
            let bounds = |i: usize| match self.is_discrete(i) {
                true => Range::hard(0.0, 0.0),
                false => Range::hard(room(i, self.lower[i]), room(i, self.upper[i])),
            };
            let (mut normals, mut ranges) = (Vec::new(), Vec::from_iter((0..n).map(bounds)));
            for (limit, has_broken) in limits.iter().zip(&mut has_broken) {
                *has_broken |= points.iter().any(|point| !limit.holds_at(point.base()));
                for (place, far) in places.iter().zip(multiples).filter(|_| *has_broken) {
                    let (value, slopes) = self.tangent(limit, place, &sizes);
                    let length =
                        Some(slopes.norm()).filter(|&length| length > 0.0 && value.is_finite())?;
                    let rounding =
                        slopes.abs().dot(&self.rounding_steps(place).component_div(&sizes));
                    let inset =
                        (f64::EPSILON * 4f64.powi(step)).min(MOST_INSET) * length + rounding / 2.0;
                    let inset = inset.min((limit.upper - limit.lower) / 2.0);
                    let [lower, upper] = [limit.lower - value + inset, limit.upper - value - inset]
                        .map(|end| end / (length * far));
                    ranges.push(Range { lower, upper, price: PRICE });
                    normals.push(slopes / length);
                }
            }
            // The QP's tolerance must be a share of the miss, however small that is.
            let miss = ranges[n..]
                .iter()
                .map(|range| range.lower.max(-range.upper))
                .fold(1e-100, f64::max);
            ranges.iter_mut().for_each(|range| {
                (range.lower, range.upper) = (range.lower / miss, range.upper / miss)
            });
            let (inverse_root, gradient, normals) =
                (&Matrix::identity(n, n), &(x * 0.0), &Matrix::from_columns(&normals));
            let change = Qp { inverse_root, gradient, normals, ranges: &ranges }.solve()?.x * miss;
            let change = change.cap_magnitude(LONGEST).component_mul(&sizes);
            way += self.map(|i| if self.is_discrete(i) { 0.0 } else { change[i] });
        }
        None
    }

    /// The value of a `limit` at `x`, and its slopes in these `sizes` along the continuous variables.
    fn tangent(&self, limit: &KnownLimit, x: &Vector, sizes: &Vector) -> (f64, Vector) {
        let (mut point, spacings) = (self.point(x).to_vec(), (sizes * SPACING).sup(&self.grain(x)));
        let value = (limit.value)(&point);
        let slopes = self.map(|i| {
            if self.is_discrete(i) {
                return 0.0;
            }
            let to = self.settle_one(i, x[i] + spacings[i] * self.roomier_side(i, x[i]));
            let own = std::mem::replace(&mut point[self.axes[i].index], self.outward(i, to));
            let slope = ((limit.value)(&point) - value) / (to - x[i]) * sizes[i];
            point[self.axes[i].index] = own;
            if slope.is_finite() { slope } else { 0.0 }
        });
        (value, slopes)
    }
}
