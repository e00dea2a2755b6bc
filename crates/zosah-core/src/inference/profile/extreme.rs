//! The furthest point of the region on its model, which costs no evaluations.
//!
//! Each step goes as far as it can inside a damped quadratic model of f. That is a QP for each price of f.

use super::region::Region;
use crate::{
    Matrix, Vector,
    linalg::{Qp, Range, dense},
};

const MOST_STEPS: usize = 40;
/// Steps end below this share of the reach, and f meets the level to this share of the rise.
const TOLERANCE: f64 = 1e-3;

/// What is pushed as far as it will go: a variable, or a prediction after them.
#[derive(Clone, Copy)]
pub struct Aim {
    pub quantity: usize,
    pub sign: f64,
}

pub struct Extreme {
    pub u: Vector,
    pub outputs: Vector,
    pub jacobian: Matrix,
    /// The slopes of the aim, and how far it moves for a unit of f.
    pub slopes: Vector,
    pub price: f64,
    /// How far it moves for a unit of each variable's bound, and of each output.
    pub pressures: Vector,
    pub weights: Vector,
}

/// A step, with the multipliers of its QP over the price of the aim.
struct Step {
    way: Vector,
    price: f64,
    multipliers: Vector,
    /// The f that is expected there.
    f: f64,
}

impl Region {
    /// The `aim`'s extreme between these `ends` of u, from the start `u`. With a sign of 0, it is the lowest point.
    /// Each square of the way from the `anchor` adds the share `pull` of the rise to f.
    pub fn extreme(
        &self,
        aim: Aim,
        [lower, upper]: [&Vector; 2],
        u: &Vector,
        (anchor, pull): (&Vector, f64),
    ) -> Extreme {
        let (n, known) = (u.len(), &self.known);
        let (program, rise) = (&known.program, known.rise);
        let output = aim.quantity.checked_sub(n).map(|k| known.predicted.start + k);
        let height =
            |u: &Vector, y: &Vector| aim.sign * output.map_or_else(|| u[aim.quantity], |i| y[i]);
        let origin = height(&(u * 0.0), &known.samples[0].vector());
        let value =
            |u: &Vector, y: &Vector| program.f(y) + pull * rise * (u - anchor).norm_squared();
        let u = u.sup(lower).inf(upper);
        let (outputs, jacobian, zero) = (self.at(&u), self.jacobian_at(&u), &u * 0.0);
        let weights = program.slopes(&outputs) * 0.0;
        let mut at = Extreme {
            u,
            outputs,
            jacobian,
            slopes: zero.clone(),
            price: 0.0,
            pressures: zero,
            weights,
        };
        let mut damping = 0.3 / (upper - lower).amax().powi(2).max(1e-6);
        let mut penalty = 0.0;
        for count in 0.. {
            let Extreme { u, outputs, jacobian, .. } = &at;
            let slopes = aim.sign
                * output.map_or_else(
                    || dense::unit_vector(n, aim.quantity),
                    |i| jacobian.row(i).transpose(),
                );
            let (f, gradient) = (
                value(u, outputs),
                jacobian.tr_mul(&program.slopes(outputs)) + (u - anchor) * (2.0 * pull * rise),
            );
            let pulls =
                if at.price > 0.0 { &at.weights / at.price } else { program.slopes(outputs) };
            let plain = program.gauss_newton(outputs, jacobian)
                + Matrix::identity(n, n) * (2.0 * (damping + pull) * rise);
            let Some(root) = inverse_root(&plain + self.hessian_at(u, &pulls), &plain) else {
                break;
            };
            let bounds = (0..n).map(|i| Range::hard(lower[i] - u[i], upper[i] - u[i]));
            let limits = program.limits().map(|(_, row)| {
                Range::hard(row.lower - outputs[row.output], row.upper - outputs[row.output])
            });
            let limited: Vec<usize> = program.limits().map(|(_, row)| row.output).collect();
            let (normals, ranges) =
                (jacobian.select_rows(&limited).transpose(), Vec::from_iter(bounds.chain(limits)));
            let qp =
                Qp { inverse_root: &root, gradient: &gradient, normals: &normals, ranges: &ranges };
            let Some(step) = self.step(&qp, &slopes, f) else { break };

            let (gain, reach) = (slopes.dot(&step.way), (height(u, outputs) - origin).abs());
            let scale = (reach + gain.abs()).max(if aim.sign == 0.0 { rise } else { 1e-300 });
            let floor = if aim.sign == 0.0 { f64::MIN } else { self.level };
            // A step back towards the region must pay.
            let retreat = -gain / (f.max(floor) - step.f.max(floor)).max(TOLERANCE * rise);
            penalty = (2.0 * step.price.min(30.0 * scale / rise).max(retreat))
                .max(scale / rise)
                .max(0.7 * penalty);
            let fine = (10.0 * scale).max(
                -2.0 * gain / known.excess(outputs).max(TOLERANCE * TOLERANCE)
                    * f64::from(f <= floor),
            );
            let merit = |u: &Vector, y: &Vector| {
                penalty * value(u, y).max(floor) + fine * known.excess(y) - height(u, y)
            };
            let promise =
                gain + penalty * (f.max(floor) - step.f.max(floor)) + fine * known.excess(outputs);
            let (here, tangent) = (merit(u, outputs), outputs + jacobian * &step.way);
            let mut next = (u + &step.way).sup(lower).inf(upper);
            let mut found = self.at(&next);
            if merit(&next, &found) > here - 0.5 * promise {
                // The second-order correction, which brings a step back into a curved valley.
                let gradient = &gradient
                    + jacobian.tr_mul(&(program.slopes(&found) - program.slopes(&tangent)));
                let bent = self.step(&Qp { gradient: &gradient, ..qp }, &slopes, f);
                let other =
                    bent.map(|bent| (u + bent.way).sup(lower).inf(upper)).map(|u| (self.at(&u), u));
                if let Some((y, u)) = other.filter(|(y, u)| merit(u, y) < merit(&next, &found)) {
                    (next, found) = (u, y);
                }
            }
            let delivered = here - merit(&next, &found);
            let mut weights = program.slopes(outputs) * step.price;
            output.into_iter().for_each(|i| weights[i] -= aim.sign);
            limited.iter().enumerate().for_each(|(k, &i)| weights[i] += step.multipliers[n + k]);
            at = Extreme {
                slopes,
                price: step.price,
                pressures: step.multipliers.rows(0, n).abs(),
                weights,
                ..at
            };
            if delivered > 0.0 {
                (at.jacobian, at.outputs, at.u) = (self.jacobian_at(&next), found, next);
            }
            if promise < TOLERANCE * scale || count == MOST_STEPS {
                break;
            }
            damping *= if delivered > 0.6 * promise {
                0.2
            } else if delivered > 0.1 * promise {
                1.0
            } else {
                8.0
            };
        }
        at
    }

    /// The solution of the `qp`, less t times the `slopes`, for the t at which its value takes `f` to the level.
    fn step(&self, qp: &Qp, slopes: &Vector, f: f64) -> Option<Step> {
        let solve = |t: f64| {
            let pulled = Qp { gradient: &(qp.gradient - slopes * t), ..*qp };
            let found = pulled.solve()?;
            let f = f + pulled.value(&found) + t * slopes.dot(&found.x);
            Some(Step { way: found.x, price: t.recip(), multipliers: found.multipliers / t, f })
        };
        let first = (2.0 * self.known.rise).sqrt() / qp.inverse_root.tr_mul(slopes).norm();
        if !first.is_finite() {
            return solve(1.0).map(|lowest| Step { price: 0.0, ..lowest });
        }
        // Each end of the bracket is a t and its f. While the same bounds hold, f is linear in t².
        let mut step = solve(1e-6 * first)?;
        let (mut low, mut high) = ((1e-6 * first, step.f), None);
        for count in 0..MOST_STEPS {
            if low.1 >= self.level
                || (step.f - self.level).abs() < TOLERANCE * self.known.rise / 4.0
            {
                break;
            }
            let t = match high {
                None if low.0 > 1e5 * first => break,
                None => first.max(4.0 * low.0),
                Some((t, _)) if count % 3 == 0 => f64::midpoint(low.0, t),
                Some((t, f)) => {
                    let share: f64 = (self.level - low.1) / (f - low.1);
                    (share * t * t + (1.0 - share) * low.0 * low.0).sqrt()
                }
            };
            step = solve(t)?;
            if step.f < self.level { low = (t, step.f) } else { high = Some((t, step.f)) }
        }
        Some(step)
    }
}

/// A J with JJᵀ = B⁻¹, where B is the `hessian`, raised where it is under a tenth of the `plain` one.
fn inverse_root(hessian: Matrix, plain: &Matrix) -> Option<Matrix> {
    let n = plain.nrows();
    let white =
        dense::divide_by_lower(Matrix::identity(n, n), &dense::cholesky_over(plain.clone())?)
            .transpose();
    let (values, vectors) = dense::eigen(white.tr_mul(&(hessian * &white)))?;
    Some(dense::scaled(&(white * vectors), &values.map(|value| value.max(0.1).sqrt().recip())))
}
