//! The noise of each output of a vector.

use super::digits::Digits;
use crate::Vector;

const ROUND_OFF: f64 = 1e-16;

#[derive(Clone)]
pub struct OutputNoise {
    digits: Vec<Digits>,
    /// Each at the start, or its first value that was not zero.
    pub first: Vector,
    /// A constant is short without having been rounded.
    has_varied: Vec<bool>,
    /// What a difference table showed beyond the digits, or 0.
    pub measured: Vector,
}

impl OutputNoise {
    pub fn new(first: &Vector) -> Self {
        let count = first.len();
        let (digits, has_varied) = (vec![Digits::default(); count], vec![false; count]);
        Self { digits, first: first.clone(), has_varied, measured: Vector::zeros(count) }
    }

    pub fn read(&mut self, outputs: &[f64]) {
        for (i, &value) in outputs.iter().enumerate() {
            self.digits[i].read(value);
            // A zero has no digits, and may be no more than a crash.
            self.first[i] = if self.first[i] == 0.0 { value } else { self.first[i] };
            self.has_varied[i] |= value != self.first[i] && value != 0.0;
        }
    }

    pub fn has_varied(&self, output: usize) -> bool {
        self.has_varied[output]
    }

    /// The σ that the digits show at these `outputs`, which are sums of terms of these `sizes`.
    pub fn visible(&self, outputs: &Vector, sizes: &Vector) -> Vector {
        Vector::from_fn(outputs.len(), |i, _| match self.has_varied[i] {
            true => self.digits[i].sigma(outputs[i]) + ROUND_OFF * sizes[i],
            false => ROUND_OFF * outputs[i].abs(),
        })
    }
}
