//! The curvature that an output's slopes imply, if it is of a kind that engineering is full of.
//!
//! With φ(d) = (e^βd − 1)/β for a logarithm and d otherwise, t = Σ Gⱼφ(dⱼ) is exact for a sum of equal
//! powers: a mass has β = 1 and a deflection −1. And v·(e^(t/v) − 1) is exact for a product of powers. A
//! law is soon told from the others, where a Hessian has n²/2 numbers to learn.

use super::{kernel::LocalKernel, regression::Points};
use crate::{Matrix, Vector, linalg::dense};

/// The largest exponent that is followed.
const MOST_EXPONENT: f64 = 8.0;
/// The values of β.
const POWERS: [f64; 6] = [0.0, 1.0, -1.0, 2.0, -2.0, -3.0];
/// The presumed law is kept unless another leaves less than this share of its misfit.
const FAVOUR: f64 = 0.5;

/// A law for each output, through an anchor.
#[derive(Clone)]
pub struct Laws {
    pub anchor: Vector,
    /// The slopes G at the anchor.
    pub slopes: Matrix,
    /// The size of each logarithm, and 0 for each other variable.
    pub rates: Vector,
    /// For each output, the place of its β among the powers, and 1/v or 0.
    pub forms: Vec<(usize, f64)>,
}

impl Laws {
    /// The form to presume of an output with this `value`: a product if it `is_limited` to values of its
    /// own sign, as a stress is, and else a sum, as a mass is.
    pub fn presumed(value: f64, is_limited: bool) -> (usize, f64) {
        if is_limited { (0, value.recip()) } else { (1, 0.0) }
    }

    /// Gives each of these `outputs` the law that leaves least of its `changes` at the `points`. An
    /// output may grow exponentially if it has an entry in `growths`.
    pub fn choose(
        &mut self,
        outputs: &[usize],
        growths: &Vector,
        points: &Points,
        changes: &Matrix,
        kernel: LocalKernel,
    ) {
        let places = points.offsets.clone().insert_column(0, 0.0);
        let slopes = self.slopes.select_rows(outputs);
        let sums: Vec<Matrix> = POWERS
            .iter()
            .map(|&power| {
                &slopes
                    * Matrix::from_fn(places.nrows(), places.ncols(), |j, k| {
                        self.term(power, j, places[(j, k)]).0
                    })
            })
            .collect();
        let mut forms = Vec::new();
        for (k, &i) in outputs.iter().enumerate() {
            forms.extend((0..sums.len()).map(|power| (k, (power, 0.0))));
            forms.extend(
                (0..sums.len().min(3))
                    .filter(|_| growths[i] != 0.0)
                    .map(|power| (k, (power, growths[i]))),
            );
        }
        let rests = Matrix::from_fn(forms.len(), changes.ncols(), |row, j| {
            let (k, (power, growth)) = forms[row];
            let law = |place: usize| exponential(growth, sums[power][(k, place)]).0;
            changes[(outputs[k], j)] - law(j + 1) + law(0)
        });
        let Some(regression) = points.regress(&rests, kernel) else { return };
        let (presumed, mut least) = (self.forms.clone(), vec![f64::INFINITY; outputs.len()]);
        for ((k, form), length) in forms.into_iter().zip(&dense::row_norms(&regression.left)) {
            let misfit = length * length * if form == presumed[outputs[k]] { FAVOUR } else { 1.0 };
            if misfit < least[k] {
                (least[k], self.forms[outputs[k]]) = (misfit, form);
            }
        }
    }

    /// Each output at `s`, less its value at the anchor.
    pub fn at(&self, s: &Vector) -> Vector {
        let sums = self.sums(&self.terms(s));
        Vector::from_fn(sums.len(), |i, _| exponential(self.forms[i].1, sums[i]).0)
    }

    pub fn jacobian_at(&self, s: &Vector) -> Matrix {
        let terms = self.terms(s);
        let sums = self.sums(&terms);
        let outer = Vector::from_fn(sums.len(), |i, _| exponential(self.forms[i].1, sums[i]).1);
        Matrix::from_fn(sums.len(), s.len(), |i, j| {
            outer[i] * self.slopes[(i, j)] * terms[j][self.forms[i].0].1
        })
    }

    /// That of the sum of the outputs times these `weights`.
    pub fn hessian_at(&self, s: &Vector, weights: &Vector) -> Matrix {
        let (terms, mut hessian) = (self.terms(s), Matrix::zeros(s.len(), s.len()));
        let sums = self.sums(&terms);
        for (i, &(power, growth)) in
            self.forms.iter().enumerate().filter(|&(i, _)| weights[i] != 0.0)
        {
            let outer = weights[i] * exponential(growth, sums[i]).1;
            let partials = Vector::from_fn(s.len(), |j, _| self.slopes[(i, j)] * terms[j][power].1);
            if growth != 0.0 {
                hessian.ger(outer * growth, &partials, &partials, 1.0);
            }
            (0..s.len()).for_each(|j| {
                hessian[(j, j)] += outer * POWERS[power] * self.rates[j] * partials[j]
            });
        }
        hessian
    }

    /// φ and its slope for one variable.
    fn term(&self, power: f64, j: usize, s: f64) -> (f64, f64) {
        exponential(power * self.rates[j], s - self.anchor[j])
    }

    fn terms(&self, s: &Vector) -> Vec<[(f64, f64); POWERS.len()]> {
        (0..s.len()).map(|j| POWERS.map(|power| self.term(power, j, s[j]))).collect()
    }

    /// t for each output.
    fn sums(&self, terms: &[[(f64, f64); POWERS.len()]]) -> Vector {
        let mut sums = Vector::zeros(self.forms.len());
        for (slopes, terms) in self.slopes.column_iter().zip(terms) {
            for ((sum, slope), form) in sums.iter_mut().zip(&slopes).zip(&self.forms) {
                *sum += slope * terms[form.0].0;
            }
        }
        sums
    }
}

/// (e^rate·t − 1)/rate and its slope. Far out it goes on as a line, so that nothing overflows.
fn exponential(rate: f64, t: f64) -> (f64, f64) {
    if rate == 0.0 {
        return (t, 1.0);
    }
    let within = (rate * t).clamp(-MOST_EXPONENT, MOST_EXPONENT);
    let rise = within.exp_m1();
    ((rise + (1.0 + rise) * (rate * t - within)) / rate, 1.0 + rise)
}
