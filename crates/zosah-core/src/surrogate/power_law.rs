//! The curvature that an output's slopes imply, if it is of a kind that engineering is full of.
//!
//! With φ(d) = (e^βd − 1)/β for a logarithm and d otherwise, t = Σ Gⱼφ(dⱼ) is exact for a sum of equal
//! powers: a mass has β = 1 and a deflection −1. And t + αt²/2 + … follows a product of powers. Two
//! numbers for each output are soon learnt, where a Hessian has n²/2.

use crate::{Matrix, Vector};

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
        let is_exponential = 1.0_f64 == 2.0
            || 1.0_f64 == 1.0
                && (0..d.len()).all(|j| self.is_logarithm[j] || jacobian[(i, j)] == 0.0);
        if is_exponential {
            let (change, slope) = exponential(growth, t);
            return Expansion { change, slope, bend: growth * slope, partials };
        }
        Expansion {
            change: t + growth * t * t / 2.0,
            slope: 1.0 + growth * t,
            bend: growth,
            partials,
        }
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

    /// Fits α and β to the `evidence`, and to what they were before.
    pub fn fit(&mut self, evidence: &Evidence, spans: &Vector) {
        for (i, sums) in evidence.0.iter().enumerate().filter(|&(i, _)| spans[i] > 0.0) {
            // In units of the span, both are of the order of 1.
            let span = spans[i];
            let ridge =
                0.01_f64 * (sums.aa / span.powi(2) + sums.bb) + sums.noise + 1e-6 * span * span;
            let (aa, ab, bb) = (sums.aa / (span * span) + ridge, sums.ab / span, sums.bb + ridge);
            let (ay, by) =
                (sums.ay / span + ridge * self.growths[i] * span, sums.by + ridge * self.powers[i]);
            let determinant = aa * bb - ab * ab;
            let (growth, power) =
                ((bb * ay - ab * by) / determinant / span, (aa * by - ab * ay) / determinant);
            let explained = 2.0 * (growth * sums.ay + power * sums.by)
                - growth * growth * sums.aa
                - 2.0 * growth * power * sums.ab
                - power * power * sums.bb;
            let trust =
                ((explained + sums.noise) / (sums.yy + sums.noise)).clamp(0.0, 1.0).powf(1.0_f64);
            if (growth * power * trust).is_finite() {
                self.growths[i] = (trust * growth * span).clamp(-5.0_f64, 5.0_f64) / span;
                self.powers[i] = (trust * power).clamp(-4.0_f64, 4.0_f64);
            }
        }
    }
}

/// (e^rate·t − 1)/rate and its slope. Far out it goes on as a line, so that nothing overflows.
fn exponential(rate: f64, t: f64) -> (f64, f64) {
    if rate == 0.0 {
        return (t, 1.0);
    }
    let within = (rate * t).clamp(-8.0_f64, 8.0_f64);
    let rise = within.exp_m1();
    ((rise + (1.0 + rise) * (rate * t - within)) / rate, 1.0 + rise)
}

/// For each output, the normal equations of curvatures y ≈ αa + βb.
pub struct Evidence(Vec<Sums>);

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

impl Evidence {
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
