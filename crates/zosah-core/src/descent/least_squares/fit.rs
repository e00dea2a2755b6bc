//! What the parts of the method share, and how much of it a problem's size allows.

use super::model::LocalModel;
use crate::{
    Fitting, Matrix, Vector,
    linalg::{dense, order::median},
    model::{ARCHIVED_NUMBERS, Archive, MODEL_POINTS},
    problem::{Objective, Program, likelihood::Levels},
    search::Sample,
    space::Space,
};

/// A point that raises χ² by this factor is kept out of the surrogate.
pub const WILD: f64 = 100.0;
/// A size is multiplied by the root of the median response over its own, within these limits.
pub const LEAST_BALANCE: f64 = 0.03;
const MOST_BALANCE: f64 = 2.5;
/// The most m·n·N for which each residual of a robust fit has a model of its own.
const ROBUST_WORK: usize = 20_000_000;

pub struct Fit {
    pub fitting: Fitting,
    pub budget: Budget,

    /// Whether steps are kept short, because long ones have led astray.
    pub is_cautious: bool,
}

/// How the surrogate is kept within its budgets of memory and arithmetic.
pub struct Budget {
    /// The most points behind one surrogate, and the most that are kept.
    pub neighbours: usize,
    pub capacity: usize,
    /// Whether the residuals are too many to be modelled one by one. Each is then replaced by the
    /// signed root of its loss, so that f is a plain sum of squares, which no rotation changes.
    pub is_rotated: bool,
    /// The loss of the surrogate's outputs.
    pub fitting: Fitting,
}

impl Budget {
    pub fn new(n: usize, m: usize, width: usize, fitting: &Fitting) -> Self {
        let affordable = (ARCHIVED_NUMBERS / m).max(2 * n + 8);
        let wanted = (4 * n + 20).min(2 * (n + MODEL_POINTS)).max(MODEL_POINTS);
        let neighbours = (n * (n + 5) / 2 + 8).max(width).min(wanted).min(affordable);
        let is_rotated = m > 2 * neighbours + n
            && !fitting.estimates_noise()
            && (fitting.is_linear() || m * n * neighbours > ROBUST_WORK);
        let fitting = if is_rotated { Fitting::default() } else { fitting.clone() };
        Self { neighbours, capacity: (3 * neighbours).min(affordable) + 1, is_rotated, fitting }
    }
}

impl Fit {
    /// An archive of these `samples`, which starts from a Jacobian of the residuals near `centre`.
    pub fn archive(&self, centre: &Sample, mut jacobian: Matrix, samples: &[Sample]) -> Archive {
        if self.takes_roots() {
            let slopes =
                self.fitting.losses().zip(centre.outputs.iter()).map(|(loss, &r)| loss.root(r).1);
            jacobian =
                dense::scaled_rows(jacobian, &Vector::from_iterator(centre.outputs.len(), slopes));
        }
        let mut archive = Archive::new(&jacobian, self.budget.capacity, self.budget.is_rotated);
        samples.iter().for_each(|sample| self.file(&mut archive, sample));
        archive
    }

    pub fn file(&self, archive: &mut Archive, sample: &Sample) {
        let roots = self.fitting.losses().zip(sample.outputs.iter());
        archive.add(&sample.x, || match self.takes_roots() {
            true => Sample {
                outputs: roots.map(|(loss, &r)| loss.root(r).0).collect(),
                ..sample.clone()
            },
            false => sample.clone(),
        });
    }

    /// The sum of the losses of the `model`'s outputs.
    pub fn program(&self, model: &LocalModel) -> Program {
        Program {
            objective: Objective::Squares(
                0..model.surrogate.centre.len(),
                self.budget.fitting.clone(),
            ),
            rows: Vec::new(),
        }
    }

    /// Tells whether a sample is fit for a surrogate: its χ², at the noise levels of the `centre`, must
    /// not be wildly above that of the centre and what was `expected`.
    pub fn admits(&self, centre: &Sample, expected: f64) -> impl Fn(&Sample) -> bool + use<'_> {
        let fitting = &self.fitting;
        let levels = fitting.estimates_noise().then(|| fitting.levels(&centre.outputs));
        let most = WILD * fitting.chi_square(&centre.outputs, centre.f).max(expected);
        move |sample| {
            let terms = fitting.losses().zip(sample.outputs.iter()).enumerate();
            let at = |levels: &Levels| {
                terms.map(|(i, (loss, &r))| levels.precision(i) * loss.of(r)).sum()
            };
            levels.as_ref().map_or(sample.f, at) < most
        }
    }

    pub fn takes_roots(&self) -> bool {
        self.budget.is_rotated && !self.fitting.is_linear()
    }

    /// The units of the surrogate's offsets at `x`. A variable that moves the residuals more than the
    /// others, by its entry of `responses`, gets a smaller one.
    pub fn sizes(&self, space: &Space, x: &Vector, responses: &Vector) -> Vector {
        let sizes = space.reaches(x);
        let pulls = responses.component_mul(&sizes).add_scalar(1e-300);
        let median = median(pulls.iter().copied());
        sizes.zip_map(&pulls, |size, pull| {
            size * (median / pull).sqrt().clamp(LEAST_BALANCE, MOST_BALANCE)
        })
    }
}
