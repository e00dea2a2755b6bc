//! The lowest point of a loss over a surrogate of the residuals, which costs no evaluations.

use crate::{
    Fitting, Matrix, Vector,
    check::FEW_VARIABLES,
    linalg::dense,
    model::{LEAST_WEIGHT, STEP_WORK, Surrogate, Weights},
    step::{GOOD_RATIO, Quadratic, TrustRegion},
};

/// The shares of each inner step that are tried on the surrogate.
pub const LENGTHS: [f64; 6] = [1.0, 0.6, 0.3, 0.1, 0.03, 0.003];
/// The most Newton steps on the surrogate.
const INNER_STEPS: usize = 30;

/// f on a surrogate.
#[derive(Clone, Copy)]
pub struct Misfit<'a> {
    pub surrogate: &'a Surrogate,
    pub fitting: &'a Fitting,
}

impl Misfit<'_> {
    pub fn at(&self, s: &Vector) -> f64 {
        self.sum(&self.surrogate.at(s))
    }

    /// f at the centre, less f at `s`.
    pub fn predicted_decrease(&self, s: &Vector) -> f64 {
        self.sum(&self.surrogate.centre) - self.at(s)
    }

    fn sum(&self, residuals: &Vector) -> f64 {
        self.fitting.sum(residuals.as_slice()).min(f64::INFINITY)
    }

    /// The lowest point in `region`, from `s`: a Gauss-Newton step, and then Newton's.
    pub fn lowest(&self, region: &TrustRegion, mut s: Vector) -> Vector {
        let (mut f, first) = (self.at(&s), self.sum(&self.surrogate.centre));
        for iteration in 0..self.iterations() {
            let (before, from, tangent) = (f, s.clone(), self.surrogate.plane_at(&s));
            let quadratic = self.quadratic(&s, &tangent, iteration > 0, None);
            let target = region.minimise(&quadratic, &s);
            let mut arcs = vec![&s * 0.0];
            if before - self.at(&target) < GOOD_RATIO * (quadratic.at(&s) - quadratic.at(&target))
                && self.surrogate.points() > 0
            {
                // A valley bends away from the tangent. The same step again, with what that has missed, follows it.
                let miss = self.surrogate.at(&target) - tangent.at(&(&target - &s));
                let corrected = self.quadratic(&s, &tangent, iteration > 0, Some(&miss));
                arcs.insert(0, region.minimise(&corrected, &target) - &target);
            }
            for arc in arcs {
                let mut last = f64::INFINITY;
                for length in LENGTHS {
                    let straight =
                        if length == 1.0 { target.clone() } else { from.lerp(&target, length) };
                    let trial = region.clamp(&(straight + &arc * (length * length)));
                    let value = self.at(&trial);
                    if value < f {
                        (s, f) = (trial, value);
                    } else if last < before && value >= last {
                        break;
                    }
                    last = value;
                }
            }
            if f >= before || before - f < 1e-3 * f.min(first - f) {
                break;
            }
        }
        s
    }

    /// As many as pay, or as many as the budget of arithmetic allows.
    fn iterations(&self) -> usize {
        let ((m, n), points) = (self.surrogate.jacobian.shape(), self.surrogate.points());
        let is_quadratic =
            points == 0 && self.fitting.is_linear() && !self.fitting.estimates_noise();
        let work = 2 * n * (m * (points + n) + 30 * n * n);
        if is_quadratic { 1 } else { (STEP_WORK / work).clamp(2, INNER_STEPS) }
    }

    /// The model of f around `s`, where the surrogate has this `tangent`, if the residuals were off it by a `miss`.
    fn quadratic(
        &self,
        s: &Vector,
        tangent: &Surrogate,
        is_newton: bool,
        miss: Option<&Vector>,
    ) -> Quadratic {
        let (floor, jacobian) = (if is_newton { LEAST_WEIGHT } else { 1.0 }, &tangent.jacobian);
        let mut weights = Weights::new(self.fitting, tangent.centre.as_slice(), floor);
        let weighted = weights.apply(jacobian.clone());
        let mut hessian = dense::inner(&weighted, &weighted);
        let newton = is_newton.then(|| &hessian + self.surrogate.hessian_at(s, &weights.slopes));
        if let Some(miss) = miss {
            weights.slopes += miss.zip_map(&weights.roots, |miss, root| miss * root * root);
        }
        match newton.filter(is_positive) {
            Some(newton) => hessian = newton,
            None if s.len() <= FEW_VARIABLES && !is_positive(&hessian) => {
                let (a, b) = weights.reduce(jacobian.clone());
                return Quadratic::Squares { b: b - &a * s, a };
            }
            None => {}
        }
        Quadratic::General { gradient: jacobian.tr_mul(&weights.slopes) - &hessian * s, hessian }
    }
}

/// Whether every eigenvalue stands clear of the round-off of the largest.
fn is_positive(hessian: &Matrix) -> bool {
    let mut shifted = hessian.clone();
    shifted.set_diagonal(&hessian.diagonal().add_scalar(-1e-14 * hessian.diagonal().amax()));
    dense::cholesky_over(shifted).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{linalg::dense::tests::random, model::process::tests::fitted};

    #[test]
    fn one_step_follows_a_curved_valley_to_its_end() {
        let at = |s: &Vector| Vector::from(vec![1e3 * (s[1] - s[0] * s[0]), 1.0 - s[0]]);
        let surrogate = &fitted(at, random(2, 12, 0), true);
        let open = Vector::repeat(2, f64::INFINITY);
        let region = TrustRegion { radius: 2.0, lower: -&open, upper: open };
        let s =
            Misfit { surrogate, fitting: &Fitting::default() }.lowest(&region, Vector::zeros(2));
        assert!(s.add_scalar(-1.0).amax() < 1e-3);
    }
}
