//! The curvature that an output's slopes imply, if it is of a kind that engineering is full of.
//!
//! With φ(d) = (e^βd − 1)/β for a logarithm and d otherwise, t = Σ Gⱼφ(dⱼ) is exact for a sum of equal
//! powers: a mass has β = 1 and a deflection −1. And (e^αt − 1)/α is exact for a product of powers. Two
//! numbers for each output are soon learnt, where a Hessian has n²/2.

use nalgebra::{Matrix2, Vector2};

use crate::{Matrix, Vector};

/// The largest exponent that is followed.
const MOST_EXPONENT: f64 = 8.0;
/// The largest exponent of a power law, and the weight of its last fit in the next.
const MOST_POWER: f64 = 4.5;
const LAW_RIDGE: f64 = 0.01;

#[derive(Clone)]
pub struct PowerLaws {
    /// α and β of each output.
    pub growths: Vector,
    pub powers: Vector,
    pub is_logarithm: Vec<bool>,
}

/// One output's change at a step.
pub struct Expansion {
    pub change: f64,
    /// Its first two derivatives by t.
    pub slope: f64,
    pub bend: f64,
    /// ∂t/∂dⱼ.
    pub partials: Vector,
}

impl PowerLaws {
    pub fn linear(outputs: usize, is_logarithm: Vec<bool>) -> Self {
        Self { growths: Vector::zeros(outputs), powers: Vector::zeros(outputs), is_logarithm }
    }

    pub fn expand(&self, jacobian: &Matrix, i: usize, d: &Vector) -> Expansion {
        let (growth, power, mut t) = (self.growths[i], self.powers[i], 0.0);
        let partials = Vector::from_fn(d.len(), |j, _| {
            let (change, slope) = match self.is_logarithm[j] && jacobian[(i, j)] != 0.0 {
                true => exponential(power, d[j]),
                false => (d[j], 1.0),
            };
            t += jacobian[(i, j)] * change;
            jacobian[(i, j)] * slope
        });
        let (change, slope) = exponential(growth, t);
        Expansion { change, slope, bend: growth * slope, partials }
    }

    /// The entry (j, k) of every output's Hessian at the centre.
    pub fn entry(&self, jacobian: &Matrix, (j, k): (usize, usize)) -> Vector {
        let mut entry =
            self.growths.component_mul(&jacobian.column(j)).component_mul(&jacobian.column(k));
        if j == k && self.is_logarithm[j] {
            entry += self.powers.component_mul(&jacobian.column(j));
        }
        entry
    }

    /// Before anything else is known, β is the output's degree by Euler's theorem, ΣGⱼ/v, up to ±1.
    pub fn presume(&mut self, values: &Vector, jacobian: &Matrix) {
        let logarithms = Vector::from_iterator(
            self.is_logarithm.len(),
            self.is_logarithm.iter().map(|&is| f64::from(u8::from(is))),
        );
        let degrees = (jacobian * logarithms).component_div(values);
        self.powers = degrees
            .map(|degree| if degree.abs() < MOST_POWER { degree.clamp(-1.0, 1.0) } else { 0.0 });
    }

    /// The laws that fit the `evidence`, and these ones where it is silent. A law that explains only a
    /// part of it shrinks to that part.
    pub fn fitted(&self, evidence: &Curvatures, jacobian: &Matrix, spans: &Vector) -> Self {
        let (mut laws, most) = (self.clone(), MOST_POWER);
        for (i, &(mut sums)) in evidence.0.iter().enumerate().filter(|&(i, _)| spans[i] > 0.0) {
            // With a linear variable, α would make up couplings that the output does not have.
            if (0..jacobian.ncols()).any(|j| !self.is_logarithm[j] && jacobian[(i, j)] != 0.0) {
                (sums.aa, sums.ab, sums.ay, laws.growths[i]) = (0.0, 0.0, 0.0, 0.0);
            }
            // In units of the span, α is of the order of 1 too.
            let span = spans[i];
            let (aa, ab, ay) = (sums.aa / (span * span), sums.ab / span, sums.ay / span);
            let ridge = LAW_RIDGE * (aa + sums.bb) + sums.noise + 1e-6 * span * span;
            let normal = Matrix2::new(aa, ab, ab, sums.bb);
            let (pull, old) =
                (Vector2::new(ay, sums.by), Vector2::new(laws.growths[i] * span, laws.powers[i]));
            let Some(law) =
                (normal + Matrix2::identity() * ridge).lu().solve(&(pull + old * ridge))
            else {
                continue;
            };
            let explained = law.dot(&(2.0 * pull - normal * law));
            let law = law * ((explained + sums.noise) / (sums.yy + sums.noise)).clamp(0.0, 1.0);
            if law.iter().all(|number| number.is_finite()) {
                (laws.growths[i], laws.powers[i]) =
                    (law[0].clamp(-most, most) / span, law[1].clamp(-most, most));
            }
        }
        laws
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

/// For each output, the normal equations of curvatures y ≈ αa + βb.
pub struct Curvatures(Vec<Sums>);

#[derive(Clone, Copy, Default)]
struct Sums {
    aa: f64,
    ab: f64,
    bb: f64,
    ay: f64,
    by: f64,
    yy: f64,
    noise: f64,
}

impl Curvatures {
    pub fn new(outputs: usize) -> Self {
        Self(vec![Sums::default(); outputs])
    }

    /// One equation for each output, all of them times `weight`.
    pub fn add(&mut self, weight: f64, a: &Vector, b: &Vector, y: &Vector, noise: &Vector) {
        for (i, sums) in self.0.iter_mut().enumerate() {
            let [a, b, y, noise] = [a[i], b[i], y[i], noise[i]].map(|number| number * weight);
            sums.aa += a * a;
            sums.ab += a * b;
            sums.bb += b * b;
            sums.ay += a * y;
            sums.by += b * y;
            sums.yy += y * y;
            sums.noise += noise * noise;
        }
    }
}
