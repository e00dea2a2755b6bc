//! The quadratic model f + gᵀs + sᵀHs/2 around an iterate, and its quasi-Newton update.

use super::hessian::{Factor, Hessian, SelfScaling};
use crate::{
    Matrix, Vector,
    linalg::dense,
    noise::SIGNIFICANCE,
    space::{Iterate, MAX_TABLE_STRIDE, Space},
};

/// A prediction is kept if it misses by at most this share. That of a quartic misses by 0.2.
pub const KEPT: f64 = 0.18;

/// The cubic term along a step is believed if sᵀy is this many times that error.
const CUBIC_SIGNAL: f64 = 1e3;
/// The factor by which the cubic term may change the curvature that a step shows.
const MAX_CUBIC: f64 = 3.0;

#[derive(Clone)]
pub struct Model {
    pub iterate: Iterate,
    pub gradient: Vector,
    pub hessian: Hessian,
    pub maturity: Maturity,
    /// How much of the curvature was measured at this very point.
    pub depth: Depth,
    /// The spacing of the probes that it was fitted to.
    pub spacing: f64,
    /// False if a slope had to be guessed, because its probes failed.
    pub is_measured: bool,
}

/// How far the Hessian has come from the variables' scales.
#[derive(Clone, Copy, PartialEq)]
pub enum Maturity {
    /// No probe has been taken.
    Blank,
    /// There is a gradient, but no curvature has been seen.
    Guessed,
    Learned,
}

/// How much curvature a stencil measures in every direction.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    Slopes,
    Lines,
    Planes,
    Whole,
}

impl Model {
    /// No gradient, and L = diag(scales).
    pub fn blank(space: &Space, iterate: Iterate) -> Self {
        Self {
            gradient: Vector::zeros(iterate.x.len()),
            hessian: Hessian::diagonal(&space.scale),
            iterate,
            maturity: Maturity::Blank,
            depth: Depth::Slopes,
            spacing: MAX_TABLE_STRIDE * MAX_TABLE_STRIDE,
            is_measured: true,
        }
    }

    /// From what another model knows at `iterate`. Without a usable `hessian` it is blank. A
    /// curvature counts as at least `sigma` over a whole size.
    pub fn given(
        space: &Space,
        iterate: Iterate,
        gradient: Vector,
        hessian: &Matrix,
        (sigma, spacing): (f64, f64),
    ) -> Self {
        let (sizes, blank) = (space.sizes(&iterate.x), Self::blank(space, iterate));
        // Along a variable that a bound holds, probes need only be long enough for its slope.
        let slopes = gradient.component_mul(&sizes).abs();
        let held = space.map(|i| {
            if space.is_held(i, blank.iterate.x[i], gradient[i]) {
                slopes[i] + sigma
            } else {
                sigma
            }
        });
        let hessian = dense::scaled_twice(hessian, &sizes) + Matrix::from_diagonal(&held);
        match Factor::of(hessian, &sizes).filter(|_| slopes.sum().is_finite()) {
            Some(factor) => Self {
                gradient,
                hessian: Hessian::Dense(factor),
                maturity: Maturity::Learned,
                spacing,
                ..blank
            },
            None => blank,
        }
    }

    /// Whether the length of its step rests on more than the scales.
    pub fn has_step_length(&self) -> bool {
        self.maturity == Maturity::Learned
    }

    /// Moves to `iterate` without a gradient there, but with one that predicts `ratio` times the decrease.
    pub fn move_to(&mut self, iterate: Iterate, ratio: f64) {
        self.iterate = iterate;
        self.gradient *= ratio.sqrt();
    }

    /// The gradient that the model expects at `x`.
    pub fn gradient_at(&self, x: &Vector) -> Vector {
        &self.gradient + self.hessian.times(&(x - &self.iterate.x))
    }

    /// Makes Hs = y for the step s from `parent` to this model, and its change of gradient y.
    pub fn secant_update(&mut self, parent: &Self, sigma: f64) {
        if self.depth == Depth::Whole {
            return;
        }
        let scaling = if self.has_step_length() { SelfScaling::Later } else { SelfScaling::First };
        let (from, old_gradient) = (&parent.iterate, &parent.gradient);
        let s = &self.iterate.x - &from.x;
        let mut y = &self.gradient - old_gradient;
        let curvature = s.dot(&y);
        if curvature > CUBIC_SIGNAL * SIGNIFICANCE * sigma {
            // The two values and two slopes fix a cubic, whose curvature at this end is
            // (1 + cubic)·sᵀy: the modified secant equation of Zhang, Deng and Chen.
            let cubic = (6.0 * (from.f - self.iterate.f)
                + 3.0 * (&self.gradient + old_gradient).dot(&s))
                / curvature;
            y *= (1.0 + cubic).clamp(1.0 / MAX_CUBIC, MAX_CUBIC);
        }
        if self.hessian.bfgs_update(&s, &y, SIGNIFICANCE * sigma / self.spacing, scaling) {
            self.maturity = Maturity::Learned;
        }
    }
}
