//! The choices that shape a search.

use crate::{Goal, GoodTo};

/// Everything besides the variables and the outcomes that decides which points are asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The method and its own options.
    pub method: Method,
    /// How many points are evaluated at once.
    pub width: usize,
    /// The workers for each of those points, which with cases are more than 1.
    pub(crate) workers_per_point: f64,
    /// Fixes every random choice.
    pub seed: u64,
    /// About how far each variable may end from the minimum, as a share of its size.
    pub tolerance: f64,
    /// Stop, with success, once less than this is left to gain.
    pub good_to: Option<GoodTo>,
    /// Whether a fit must end with a whole Jacobian, as intervals need, even where the prior's modes would be quicker.
    pub needs_jacobian: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            width: 1,
            workers_per_point: 1.0,
            seed: 0,
            tolerance: 1e-8,
            good_to: None,
            needs_jacobian: false,
        }
    }
}

impl Settings {
    /// The same for so many simulations at once, of which a point takes one for each case of the `goal`.
    #[must_use]
    pub fn at_width(self, simulations: usize, goal: &Goal) -> Self {
        let width = (simulations / goal.cases().len().max(1)).max(simulations.min(1));
        Self { width, workers_per_point: simulations as f64 / width as f64, ..self }
    }
}

/// The two methods.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// Finite-difference quasi-Newton, whose spare workers measure ZO-SAH's planes. It needs no tuning.
    Adaptive(Adaptive),
    /// ZO-SAH itself.
    Classic(Classic),
}

impl Default for Method {
    fn default() -> Self {
        Self::Adaptive(Adaptive::default())
    }
}

/// Switches that leave a part of the adaptive method out, to measure what it buys. All are on by default.
#[derive(Clone, Debug, PartialEq)]
pub struct Adaptive {
    /// Measure curvature in planes and larger blocks.
    pub planes: bool,
    /// Learn curvature from the change of the gradient along each step.
    pub secant: bool,
    /// Send a trial point together with the probes around it.
    pub speculation: bool,
}

impl Default for Adaptive {
    fn default() -> Self {
        Self { planes: true, secant: true, speculation: true }
    }
}

/// The options of ZO-SAH.
#[derive(Clone, Debug, PartialEq)]
pub struct Classic {
    /// η, the share of the summed Newton step to take. Without it, a line search chooses.
    pub step_size: Option<f64>,
    /// ε, the difference step, in units of each variable's scale.
    pub difference_step: f64,
    /// m, the number of directions that the planes span: even, or all of them, which is the default.
    pub dimension: Option<usize>,
    /// T, the number of steps for which the planes are kept.
    pub period: usize,
    /// λ, the ridge of each plane's fit.
    pub ridge: f64,
    /// How the planes are drawn.
    pub planes: Planes,
}

impl Default for Classic {
    fn default() -> Self {
        Self {
            step_size: None,
            difference_step: 1e-4,
            dimension: None,
            period: 5,
            ridge: 1e-10,
            planes: Planes::Coordinate,
        }
    }
}

/// How [`Classic`] draws its planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planes {
    /// Random pairs of variables.
    Coordinate,
    /// Pairs from a random orthonormal frame.
    Orthonormal,
}
