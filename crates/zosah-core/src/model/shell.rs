//! The ellipsoid around a model's optimum on which the merit is higher by a level R:
//!
//! ½dᵀ∇²L·d + Σ(λᵢ∇cᵢ·d)²/R + R‖d‖²/cap² = R.
//!
//! It is long where a step is free to go, and thin across active limits, bounds and kinks. Its axes
//! and the diagonals of their planes are ZO-SAH's probes, in the frame that matters.

use rand::{rngs::ChaCha8Rng, seq::SliceRandom};

use super::process::Surrogate;
use crate::{
    Matrix, Vector,
    linalg::dense,
    problem::{Kind, Program},
};

/// The most planes whose diagonals are on the rim.
const PLANES: usize = 60;

/// A program on a surrogate, with what holds its optimum. All is in the surrogate's offsets.
#[derive(Clone)]
pub struct Lagrangian<'a> {
    pub surrogate: &'a Surrogate,
    pub program: &'a Program,
    /// One for each row, and the rows that hold with equality.
    pub multipliers: &'a Vector,
    pub active: &'a [usize],
    /// The push of a wall of failures.
    pub wall: Option<&'a Vector>,
    pub lower: Vector,
    pub upper: Vector,
}

pub struct Shell {
    pub centre: Vector,
    pub level: f64,

    /// ∇²L, and a column for the slope of the merit across each limit, bound or kink.
    pub hessian: Matrix,
    pub walls: Matrix,
    /// The slope of L that the bounds and failures hold.
    pub pressure: Vector,
    /// The half-axes, the longest first.
    pub axes: Vec<Vector>,
}

impl Lagrangian<'_> {
    pub fn at(&self, s: &Vector) -> f64 {
        self.program.lagrangian(&self.surrogate.at(s), self.multipliers)
    }

    /// ∂L/∂outputs.
    pub fn weights_at(&self, s: &Vector) -> Vector {
        self.program.weights(&self.surrogate.at(s), self.multipliers)
    }

    /// The shell around `centre`, which is no longer than `cap`.
    pub fn shell(&self, centre: &Vector, level: f64, cap: f64) -> Option<Shell> {
        let Self { surrogate, program, multipliers, .. } = *self;
        let (outputs, jacobian, n) =
            (surrogate.at(centre), surrogate.jacobian_at(centre), centre.len());
        let weights = program.weights(&outputs, multipliers);
        let hessian =
            surrogate.hessian_at(centre, &weights) + program.gauss_newton(&outputs, &jacobian);
        let push = self.wall.cloned().unwrap_or_else(|| centre * 0.0);
        let gradient = jacobian.tr_mul(&weights) + &push;
        let room = |j: usize| {
            if gradient[j] > 0.0 { centre[j] - self.lower[j] } else { self.upper[j] - centre[j] }
        };
        let pressure = Vector::from_fn(n, |j, _| if room(j) < 1e-9 { gradient[j] } else { 0.0 });

        let normal =
            |k: usize| jacobian.row(program.rows[k].output).transpose() * program.rows[k].factor;
        let pieces = (0..program.rows.len())
            .filter(|&k| program.rows[k].kind == Kind::Piece && multipliers[k] != 0.0);
        let top = pieces.fold(Vector::zeros(n), |sum, k| sum + normal(k) * multipliers[k]);
        let firm = 10.0 * (level * hessian.norm()).sqrt() + level / cap;
        let wall = |k: usize| match program.rows[k].kind {
            Kind::Piece => (normal(k) - &top) * multipliers[k],
            Kind::Absolute => normal(k) * (1.0 - multipliers[k].abs()),
            Kind::Limit if program.rows[k].is_equality() => {
                normal(k) * (multipliers[k].abs() + firm / (normal(k).norm() + 1e-300))
            }
            Kind::Limit => normal(k) * multipliers[k],
        };
        let rows = (0..program.rows.len())
            .filter(|&k| program.rows[k].is_equality() || self.active.contains(&k));
        let bounds =
            (0..n).filter(|&j| pressure[j] != 0.0).map(|j| dense::unit_vector(n, j) * pressure[j]);
        let walls: Vec<Vector> = rows.map(wall).chain(bounds).chain(self.wall.cloned()).collect();
        let walls = Matrix::from_fn(n, walls.len(), |j, k| walls[k][j]);

        let (curvatures, directions) =
            dense::eigen(&hessian / 2.0 + &walls * walls.transpose() / level)?;
        let axis =
            |k: usize| directions.column(k) / (curvatures[k].abs() / level + cap.powi(-2)).sqrt();
        let mut axes: Vec<Vector> = (0..n).map(axis).collect();
        axes.sort_by(|a, b| b.norm().total_cmp(&a.norm()));
        Some(Shell {
            centre: centre.clone(),
            level,
            hessian,
            walls,
            pressure: pressure - push,
            axes,
        })
    }

    /// By how much the merit is higher at this offset from the shell's centre, as if the walls were soft.
    pub fn rise(&self, shell: &Shell, d: &Vector) -> f64 {
        self.at(&(&shell.centre + d)) - self.at(&shell.centre) - shell.pressure.dot(d)
            + shell.walls.tr_mul(d).norm_squared() / shell.level
    }

    /// `centre + offset`, with each part that would leave the bounds turned back.
    pub fn beside(&self, centre: &Vector, offset: &Vector) -> Vector {
        Vector::from_fn(centre.len(), |j, _| {
            let fits = (self.lower[j]..=self.upper[j]).contains(&(centre[j] + offset[j]));
            (centre[j] + offset[j] * if fits { 1.0 } else { -0.7 })
                .max(self.lower[j])
                .min(self.upper[j])
        })
    }

    /// Up to `count` of the `offsets` from `centre`: those at which L is least sure, once the
    /// `planned` points are known.
    pub fn probes(
        &self,
        centre: &Vector,
        offsets: &[Vector],
        planned: &[Vector],
        count: usize,
    ) -> Vec<Vector> {
        let places: Vec<Vector> = planned
            .iter()
            .cloned()
            .chain(offsets.iter().map(|offset| self.beside(centre, offset)))
            .collect();
        let Some(weights) = places.last().filter(|_| count > 0).map(|last| self.weights_at(last))
        else {
            return Vec::new();
        };
        // Where L leaves an output out, all count alike.
        let weights = if weights.amax() > 0.0 { weights } else { weights.add_scalar(1.0) };
        let chosen =
            self.surrogate.posterior(&places, &weights).least_sure(&weights, planned.len(), count);
        chosen.into_iter().map(|k| places[k].clone()).collect()
    }
}

/// Both ends of each of the `axes`, and then the diagonals of some of their planes.
pub fn rim(axes: &[Vector], rng: &mut ChaCha8Rng) -> Vec<Vector> {
    let mut planes: Vec<(usize, usize)> =
        (0..axes.len()).flat_map(|j| (0..j).map(move |i| (i, j))).take(4 * PLANES).collect();
    planes.shuffle(rng);
    let diagonals = planes.into_iter().take(PLANES).map(|(i, j)| {
        (&axes[i] + &axes[j] * if (i + j) % 3 == 0 { -1.0 } else { 1.0 }) / 2f64.sqrt()
    });
    axes.iter().cloned().chain(axes.iter().map(|axis| -axis)).chain(diagonals).collect()
}
