//! What the parts of the method share, and how much of it a problem's size allows.

use std::sync::Arc;

use crate::{
    Fitting, Matrix, Vector,
    model::archive::Archive,
    search::sampler::{Sample, Sampler},
    space::sizes::Sizes,
    tuning,
};

pub struct Fit<'a> {
    pub sampler: Sampler<'a>,
    pub fitting: &'a Fitting,
    pub sizes: Sizes,
    pub plan: Plan,
    /// For each variable, whether its first probe changed the residuals.
    pub had_effect: Vec<bool>,
    /// Whether steps are kept short, because long ones have led astray.
    pub is_cautious: bool,
}

/// How the surrogate is kept within its budgets of memory and arithmetic.
pub struct Plan {
    /// The most points behind one surrogate, and the most that are kept.
    pub neighbours: usize,
    pub capacity: usize,
    /// Whether the residuals are too many to be modelled one by one. Each is then replaced by the
    /// signed root of its loss, so that f is a plain sum of squares, which no rotation changes.
    pub is_rotated: bool,
    /// The loss of the surrogate's outputs.
    pub fitting: Fitting,
}

impl Plan {
    pub fn new(n: usize, m: usize, width: usize, fitting: &Fitting) -> Self {
        let affordable = (tuning::FIT_KEPT_NUMBERS / m).max(2 * n + 8);
        let wanted = (4 * n + 20).min(2 * n + tuning::FIT_EXTRA_POINTS).max(tuning::FIT_POINTS);
        let neighbours = (n * (n + 5) / 2 + 8).max(width).min(wanted).min(affordable);
        let is_rotated = m > 2 * neighbours + n
            && (fitting.is_linear() || m * n * neighbours > tuning::FIT_ROBUST_WORK);
        let fitting = if is_rotated { Fitting::default() } else { fitting.clone() };
        Self { neighbours, capacity: (3 * neighbours).min(affordable) + 1, is_rotated, fitting }
    }
}

impl Fit<'_> {
    /// An archive of these `samples`, which starts from a Jacobian of the residuals near the best point.
    pub fn archive(&self, jacobian: &Matrix, samples: &[Sample]) -> Archive {
        let (centre, mut jacobian) = (&self.sampler.best, jacobian.clone());
        if self.takes_roots() {
            let slopes = self.fitting.losses().zip(centre.outputs.iter()).map(|(loss, &r)| {
                let slope = loss.weights(r).0 * r.abs() / loss.of(r).sqrt();
                if slope.is_finite() { slope } else { 1.0 }
            });
            let slopes = Vector::from_iterator(centre.outputs.len(), slopes);
            jacobian.column_iter_mut().for_each(|mut column| column.component_mul_assign(&slopes));
        }
        let mut archive = Archive::new(&jacobian, self.plan.capacity, self.plan.is_rotated);
        samples.iter().for_each(|sample| self.file(&mut archive, sample));
        archive
    }

    pub fn file(&self, archive: &mut Archive, sample: &Sample) {
        let roots = self.fitting.losses().zip(sample.outputs.iter());
        archive.add(&sample.x, || match self.takes_roots() {
            true => roots.map(|(loss, &r)| loss.of(r).sqrt().copysign(r)).collect(),
            false => Arc::clone(&sample.outputs),
        });
    }

    fn takes_roots(&self) -> bool {
        self.plan.is_rotated && !self.fitting.is_linear()
    }

    /// Whether `step` from `x` is within the tolerance for steps.
    pub fn is_small(&self, x: &Vector, step: &Vector) -> bool {
        self.strict_share(x, step) <= self.sampler.oracle.tolerance
    }

    pub fn strict_share(&self, x: &Vector, step: &Vector) -> f64 {
        step.component_div(&self.sizes.strict(self.sampler.space(), x)).amax()
    }

    /// The predicted gain from `f` below which the point is good enough for the user.
    pub fn margin(&self, f: f64) -> f64 {
        tuning::FIT_MARGIN_SHARE * self.sampler.oracle.margin(f)
    }
}
