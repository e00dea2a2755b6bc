//! A quadratic model of each output: qᵢ(d) = vᵢ + Gᵢd + ½dᵀHᵢd.
//!
//! One probe gives every output, so the probes that measure the curvature of f measure that of each
//! limit too. What the Hᵢ lack of the Lagrangian's curvature is one more matrix, the remainder.

use super::power_law::PowerLaws;
use crate::{Matrix, Vector, linalg::dense};

/// The most numbers in the Hessians of all outputs, and in any list of secants or samples.
/// Past it, only the Hessians' diagonals are kept.
pub const KEPT_NUMBERS: usize = 4_000_000;

#[derive(Clone)]
pub struct OutputModels {
    /// The centre, and the outputs there.
    pub x: Vector,
    pub values: Vector,
    pub jacobian: Matrix,
    /// The curvature that the slopes imply. `second` holds the rest.
    pub laws: PowerLaws,
    /// The entries (j, k) of the Hᵢ that are kept: the diagonal, and then every plane if there is room.
    pub entries: Vec<(usize, usize)>,
    /// A column for each entry, with a number for each output.
    pub second: Matrix,
    /// It adds ½dᵀ·remainder·d to f.
    pub remainder: Matrix,
    /// Each (u, c) adds cᵢ(u·d)²/2 to output i.
    bends: Vec<(Vector, Vector)>,
}

impl OutputModels {
    /// A constant one.
    pub fn new(x: Vector, values: Vector, is_logarithm: Vec<bool>) -> Self {
        let (n, m) = (x.len(), values.len());
        let entries = entries(n, m);
        Self {
            jacobian: Matrix::zeros(m, n),
            second: Matrix::zeros(m, entries.len()),
            remainder: Matrix::zeros(n, n),
            laws: PowerLaws::linear(m, is_logarithm),
            bends: Vec::new(),
            entries,
            x,
            values,
        }
    }

    /// The outputs at the centre plus `d`.
    pub fn at(&self, d: &Vector) -> Vector {
        let product = |&(j, k): &(usize, usize)| d[j] * d[k] * if j == k { 0.5 } else { 1.0 };
        let products = Vector::from_iterator(self.entries.len(), self.entries.iter().map(product));
        let mut values = &self.values + &self.second * products;
        values
            .iter_mut()
            .enumerate()
            .for_each(|(i, value)| *value += self.laws.expand(&self.jacobian, i, d).change);
        self.bends.iter().for_each(|(u, c)| values.axpy(u.dot(d).powi(2) / 2.0, c, 1.0));
        values
    }

    pub fn jacobian_at(&self, d: &Vector) -> Matrix {
        let mut jacobian = self.jacobian.clone();
        for i in 0..self.values.len() {
            let law = self.laws.expand(&self.jacobian, i, d);
            jacobian.row_mut(i).tr_copy_from(&(law.partials * law.slope));
        }
        for (&(j, k), second) in self.entries.iter().zip(self.second.column_iter()) {
            jacobian.column_mut(j).axpy(d[k], &second, 1.0);
            if j != k {
                jacobian.column_mut(k).axpy(d[j], &second, 1.0);
            }
        }
        self.bends.iter().for_each(|(u, c)| jacobian.ger(u.dot(d), c, u, 1.0));
        jacobian
    }

    /// Σ weightsᵢ·Hᵢ at `d`, without the remainder.
    pub fn hessian(&self, d: &Vector, weights: &Vector) -> Matrix {
        let mut hessian = Matrix::zeros(self.x.len(), self.x.len());
        for (&(j, k), &entry) in self.entries.iter().zip(&self.second.tr_mul(weights)) {
            (hessian[(j, k)], hessian[(k, j)]) = (entry, entry);
        }
        for (i, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            let law = self.laws.expand(&self.jacobian, i, d);
            hessian.ger(weight * law.bend, &law.partials, &law.partials, 1.0);
            for j in (0..d.len()).filter(|&j| self.laws.is_logarithm[j]) {
                hessian[(j, j)] += weight * law.slope * self.laws.powers[i] * law.partials[j];
            }
        }
        self.bends.iter().for_each(|(u, c)| hessian.ger(c.dot(weights), u, u, 1.0));
        hessian
    }

    /// What the remainder adds to f.
    pub fn extra(&self, d: &Vector) -> f64 {
        (&self.remainder * d).dot(d) / 2.0
    }

    /// Makes the model pass through the outputs that were `found` at `d`, but for their `noise`. This
    /// is line search, extrapolation and second-order correction in one.
    pub fn bend(&mut self, d: &Vector, found: &Vector, noise: &Vector, sizes: &Vector) {
        let u = d.component_div(sizes).component_div(sizes);
        let u = &u / u.dot(d);
        let miss = (found - self.at(d))
            .zip_map(noise, |miss, noise| miss - miss.clamp(-2.0 * noise, 2.0 * noise));
        if miss.iter().chain(&u).all(|number| number.is_finite()) {
            self.remainder.ger(-2.0 * self.extra(d), &u, &u, 1.0);
            self.add_bend(u, 2.0 * miss);
        }
    }

    /// Adds amountsᵢ(u·d)²/2 to each output, until the model is unbent.
    pub fn add_bend(&mut self, u: Vector, amounts: Vector) {
        self.bends.push((u, amounts));
    }

    /// Makes each output linear.
    pub fn flatten(&mut self) {
        self.second.fill(0.0);
        self.laws = PowerLaws::linear(self.values.len(), self.laws.is_logarithm.clone());
    }

    pub fn has_planes(&self) -> bool {
        self.entries.len() == self.x.len() * (self.x.len() + 1) / 2
    }

    pub fn unbend(&mut self) {
        self.bends.clear();
    }

    /// The entry at this place among the entries, for each output, at the centre.
    pub fn curvature(&self, entry: usize) -> Vector {
        self.laws.entry(&self.jacobian, self.entries[entry]) + self.second.column(entry)
    }

    /// ‖Gᵢ·sizes‖ for each output: how far the variables' sizes move it.
    pub fn spans(&self, sizes: &Vector) -> Vector {
        dense::row_norms(&dense::scaled(&self.jacobian, sizes))
    }
}

/// The entries that are kept for `n` variables and so many `outputs`.
pub fn entries(n: usize, outputs: usize) -> Vec<(usize, usize)> {
    let gaps = if outputs * n * (n + 1) / 2 <= KEPT_NUMBERS { n } else { 1 };
    (0..gaps).flat_map(|gap| (0..n - gap).map(move |j| (j, j + gap))).collect()
}
