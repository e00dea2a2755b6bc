//! L-BFGS for very many variables, with the planes' 2×2 blocks as its first matrix.

use std::{collections::VecDeque, sync::Arc};

use super::direction::Direction;
use crate::{Vector, linalg::Spectrum, space::Offset};

/// The secant pairs that are kept.
pub const MEMORY: usize = 20;

#[derive(Clone)]
pub struct Lbfgs {
    /// For each variable, the length along which the curvature is 1.
    lengths: Vector,
    /// For each variable, the other one of its plane and the plane's mixed curvature in those lengths.
    partners: Vec<(usize, f64)>,
    /// Steps and their changes of gradient, the newest first.
    history: VecDeque<Arc<(Vector, Vector)>>,
}

impl Lbfgs {
    pub fn diagonal(scale: &Vector) -> Self {
        Self {
            lengths: scale.clone(),
            partners: (0..scale.len()).map(|i| (i, 0.0)).collect(),
            history: VecDeque::new(),
        }
    }

    pub fn lengths(&self) -> &Vector {
        &self.lengths
    }

    pub fn directions(&self, margins: &Vector, reach: impl Fn(&Offset) -> f64) -> Vec<Direction> {
        let direction = |(i, &length): (usize, &f64)| {
            let unit = Offset::Axis(i, length);
            Direction { own_variable: (reach(&unit) * length > margins[i]).then_some(i), unit }
        };
        self.lengths.iter().enumerate().map(direction).collect()
    }

    pub fn rescale_block(&mut self, variables: &[usize], spectrum: &Spectrum) {
        let hessian = spectrum.power(1.0);
        for (k, &i) in variables.iter().enumerate() {
            self.lengths[i] /= hessian[(k, k)].sqrt();
            let (former, _) = std::mem::replace(&mut self.partners[i], (i, 0.0));
            self.partners[former] = (former, 0.0);
        }
        if let &[i, j] = variables {
            let coupling = (hessian[(0, 1)] / hessian[(0, 0)].sqrt() / hessian[(1, 1)].sqrt())
                .clamp(-0.99, 0.99);
            (self.partners[i], self.partners[j]) = ((j, coupling), (i, coupling));
        }
    }

    pub fn bfgs_update(&mut self, step: &Vector, change: &Vector, error: f64) -> bool {
        let least = (1e-8 * change.component_mul(&self.lengths).norm()).max(error);
        let is_sound = step.dot(change) > least * step.component_div(&self.lengths).norm();
        if is_sound {
            self.history.truncate(MEMORY - 1);
            self.history.push_front(Arc::new((step.clone(), change.clone())));
        }
        is_sound
    }

    /// The diagonal's part of H·step.
    pub fn times(&self, step: &Vector) -> Vector {
        step.zip_map(&self.lengths, |part, length| part / length / length)
    }

    /// H⁻¹·`gradient` by the two-loop recursion, among the variables for which `free` is 1.
    pub fn solve(&self, gradient: &Vector, free: &Vector) -> Vector {
        let dot = |a: &Vector, b: &Vector| a.zip_zip_map(b, free, |a, b, free| a * b * free).sum();
        let pairs: Vec<(&Vector, &Vector, f64)> = self
            .history
            .iter()
            .map(|pair| (&pair.0, &pair.1, dot(&pair.0, &pair.1)))
            .filter(|pair| pair.2 > 0.0)
            .collect();
        let mut step = gradient.clone();
        let mut weights = Vec::new();
        for &(s, y, curvature) in &pairs {
            let weight = dot(s, &step) / curvature;
            step.axpy(-weight, y, 1.0);
            weights.push(weight);
        }
        step = self.solve_planes(&step.component_mul(free));
        if let Some(&(_, y, curvature)) = pairs.first() {
            step *= curvature / dot(y, &self.solve_planes(&y.component_mul(free)));
        }
        for (&(s, y, curvature), weight) in pairs.iter().zip(weights).rev() {
            step.axpy(weight - dot(y, &step) / curvature, s, 1.0);
        }
        step.component_mul(free)
    }

    /// The inverse of the planes' blocks, times `vector`.
    fn solve_planes(&self, vector: &Vector) -> Vector {
        let scaled = vector.component_mul(&self.lengths);
        Vector::from_fn(vector.len(), |i, _| {
            let (j, coupling) = self.partners[i];
            self.lengths[i] * (scaled[i] - coupling * scaled[j]) / (1.0 - coupling * coupling)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_pair_meets_the_secant_equation() {
        let ones = Vector::repeat(4, 1.0);
        let mut lbfgs = Lbfgs::diagonal(&ones);
        for k in 0..30 {
            let s = Vector::from_fn(4, |i, _| ((k * k + 3 * i) as f64).sin());
            let y = Vector::from_fn(4, |i, _| (1 + i * i) as f64 * s[i] + s.sum());
            assert!(lbfgs.bfgs_update(&s, &y, 0.0));
            assert!((lbfgs.solve(&y, &ones) - s).amax() < 1e-10);
        }
    }
}
