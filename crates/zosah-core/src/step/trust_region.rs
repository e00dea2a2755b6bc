//! The least of a convex quadratic in a ball and a box, by an active-set method around Moré and
//! Sorensen's iteration for the damping.

use crate::{Matrix, Vector, linalg::dense, space::Space};

/// The most changes of the active set. Each leaves a feasible step that is no worse than the last.
const MOST_CHANGES: usize = 40;

/// ‖s‖ ≤ radius and lower ≤ s ≤ upper.
#[derive(Clone)]
pub struct TrustRegion {
    pub radius: f64,
    pub lower: Vector,
    pub upper: Vector,
}

pub enum Quadratic {
    /// 2gᵀs + sᵀHs. Negative eigenvalues of H count as zero.
    General { hessian: Matrix, gradient: Vector },
    /// ‖As + b‖² − ‖b‖², which stays accurate when AᵀA is singular to a double.
    Squares { a: Matrix, b: Vector },
}

impl Quadratic {
    pub fn at(&self, s: &Vector) -> f64 {
        match self {
            Self::General { hessian, gradient } => s.dot(&(2.0 * gradient + hessian * s)),
            Self::Squares { a, b } => {
                let change = a * s;
                change.dot(&(2.0 * b + &change))
            }
        }
    }

    /// Half the gradient.
    fn slope_at(&self, s: &Vector) -> Vector {
        match self {
            Self::General { hessian, gradient } => gradient + hessian * s,
            Self::Squares { a, b } => a.tr_mul(&(a * s + b)),
        }
    }

    /// Over the `free` variables, with the others at `held`: the eigenvalues, the eigenvectors, and
    /// half the gradient along each.
    fn spectrum(&self, free: &[usize], held: &Vector) -> Option<(Vector, Matrix, Vector)> {
        let (values, vectors, slopes, least) = match self {
            Self::General { hessian, .. } => {
                let (values, vectors) =
                    dense::eigen(hessian.select_rows(free).select_columns(free))?;
                let slopes = vectors.tr_mul(&self.slope_at(held).select_rows(free));
                (values, vectors, slopes, 1e-15)
            }
            Self::Squares { a, b } => {
                let (turned, vectors) = dense::orthogonalise(a.select_columns(free))?;
                let values = dense::column_norms(&turned).map(|length| length * length);
                (values, vectors, turned.tr_mul(&(a * held + b)), 1e-30)
            }
        };
        let floor = least * values.amax() + 1e-300;
        Some((values.map(|value| value.max(floor)), vectors, slopes))
    }
}

impl TrustRegion {
    /// The region around `x`, for steps in units of these `sizes`.
    pub fn around(space: &Space, x: &Vector, sizes: &Vector, radius: f64) -> Self {
        let [lower, upper] = [&space.lower, &space.upper].map(|end| (end - x).component_div(sizes));
        Self { radius, lower, upper }
    }

    /// Where `step` leads from `x`. A step to a bound ends exactly on it.
    pub fn place(space: &Space, x: &Vector, sizes: &Vector, step: &Vector) -> Vector {
        let Self { lower, upper, .. } = Self::around(space, x, sizes, 0.0);
        space.settle(&space.map(|i| match step[i] {
            s if s <= lower[i] => space.lower[i],
            s if s >= upper[i] => space.upper[i],
            s => x[i] + s * sizes[i],
        }))
    }

    pub fn with_radius(&self, radius: f64) -> Self {
        Self { radius, ..self.clone() }
    }

    pub fn clamp(&self, s: &Vector) -> Vector {
        s.zip_zip_map(&self.lower, &self.upper, |s, lower, upper| s.max(lower).min(upper))
    }

    /// The lowest point of `quadratic`, from a `start` in the box.
    pub fn minimise(&self, quadratic: &Quadratic, start: &Vector) -> Vector {
        let mut s = start.clone();
        let mut free = self.not_pressed(&s, &quadratic.slope_at(&s));
        for _ in 0..MOST_CHANGES {
            let Some((target, damping)) = self.in_ball(quadratic, &free, &s) else { break };
            let clamped = self.clamp(&target);
            if clamped == target {
                s = target;
                let loose = self.not_pressed(&s, &(quadratic.slope_at(&s) + damping * &s));
                if loose.iter().all(|i| free.contains(i)) {
                    break;
                }
                free = loose;
            } else {
                let edge = self.first_bound(&s, &target);
                s = if quadratic.at(&clamped) < quadratic.at(&edge) { clamped } else { edge };
                let is_stopped = |i: usize| {
                    target[i] < s[i] && s[i] <= self.lower[i]
                        || target[i] > s[i] && s[i] >= self.upper[i]
                };
                free.retain(|&i| !is_stopped(i));
            }
        }
        s
    }

    /// The variables that this slope does not press against a bound.
    pub fn not_pressed(&self, s: &Vector, slope: &Vector) -> Vec<usize> {
        let is_pressed = |i: usize| {
            s[i] <= self.lower[i] && slope[i] > 0.0 || s[i] >= self.upper[i] && slope[i] < 0.0
        };
        (0..s.len()).filter(|&i| !is_pressed(i)).collect()
    }

    /// Where the way from `s` to a `target` outside the box leaves it.
    fn first_bound(&self, s: &Vector, target: &Vector) -> Vector {
        let ends = self.clamp(target);
        let share_of = |i: usize| {
            if ends[i] == target[i] { 1.0 } else { (ends[i] - s[i]) / (target[i] - s[i]) }
        };
        let share = (0..s.len()).map(share_of).fold(1.0, f64::min);
        let entry =
            |i, _| if share_of(i) <= share { ends[i] } else { s[i] + share * (target[i] - s[i]) };
        self.clamp(&Vector::from_fn(s.len(), entry))
    }

    /// The lowest point in the ball that differs from `s` only in the `free` variables, and its damping.
    fn in_ball(&self, quadratic: &Quadratic, free: &[usize], s: &Vector) -> Option<(Vector, f64)> {
        let mut target = s.clone();
        free.iter().for_each(|&i| target[i] = 0.0);
        let (values, vectors, slopes) = quadratic.spectrum(free, &target)?;
        let room = (self.radius.powi(2) - target.norm_squared()).sqrt().max(0.01 * self.radius);
        // No smaller damping could bring every component within the ball.
        let mut damping = (slopes.abs() / room - &values).fold(0.0, f64::max);
        let mut z = Vector::zeros(0);
        for _ in 0..30 {
            let damped = values.add_scalar(damping);
            z = slopes.component_div(&damped);
            let length = z.norm();
            if length <= 1.01 * room {
                break;
            }
            damping += (length / room - 1.0) * length * length / z.dot(&z.component_div(&damped));
        }
        free.iter().zip(&(vectors * z)).for_each(|(&i, step)| target[i] = -step);
        target.iter().all(|entry| entry.is_finite()).then_some((target, damping))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn no_feasible_point_is_lower() {
        let (mut on_ball, mut on_box) = (0, 0);
        for seed in 0..300 {
            let n = 1 + seed as usize % 6;
            let (a, draws) = (random(4, n, seed), random(n.max(4), 3, seed + 999));
            let b: Vector = draws.view((0, 0), (4, 1)).column(0).into();
            let (lower, upper) =
                (-draws.column(1).rows(0, n).abs(), draws.column(2).rows(0, n).abs());
            let region = TrustRegion { radius: [0.4, 9.0][seed as usize / 6 % 2], lower, upper };
            let general = Quadratic::General { hessian: a.tr_mul(&a), gradient: a.tr_mul(&b) };
            for quadratic in [general, Quadratic::Squares { a, b }] {
                let s = region.minimise(&quadratic, &Vector::zeros(n));
                assert!(region.clamp(&s) == s && s.norm() <= 1.02 * region.radius);
                on_ball += usize::from(s.norm() > 0.99 * region.radius);
                on_box += usize::from(s[0] == region.lower[0]);
                for nudge in random(n, 50, seed).column_iter() {
                    let other = region.clamp(&(&s + 0.05 * nudge)).cap_magnitude(region.radius);
                    assert!(quadratic.at(&other) > quadratic.at(&s) - 1e-9, "seed {seed}");
                }
            }
        }
        assert!(on_ball > 100 && on_box > 50);
    }

    #[test]
    fn squares_resolve_what_their_normal_equations_lose() {
        let a = Matrix::from_row_slice(2, 2, &[1.0, 1.0, 1.0, 1.0 + 1e-10]);
        let (answer, open) = (Vector::from(vec![2.0, -1.0]), Vector::repeat(2, f64::INFINITY));
        let region = TrustRegion { radius: 9.0, lower: -&open, upper: open };
        let s = region.minimise(&Quadratic::Squares { b: -&a * &answer, a }, &Vector::zeros(2));
        assert!((s - answer).amax() < 1e-3);
    }
}
