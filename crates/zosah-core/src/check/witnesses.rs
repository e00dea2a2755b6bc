//! Fresh points that bear a surrogate out, or do not.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::precision::Precision;
use crate::{
    Vector,
    differences::REAL_CHANGE,
    linalg::dense,
    model::{Lagrangian, Shell},
    noise::SIGNIFICANCE,
    search::RETRIES,
};

/// The fresh points that must agree.
const WITNESSES: usize = 2;
/// The most that one may miss by, and the most error on a shell, over its level.
pub const SURE: f64 = 0.5;

#[derive(Default)]
pub struct Witnesses {
    /// Those since the last that did not agree, and the miss that had to be excused.
    agreed: usize,
    leeway: f64,
    /// How often those that were called have not agreed. Asking on would find a few that do by luck.
    refusals: usize,
    were_called: bool,
    /// How many of those that have agreed were called.
    called: usize,
}

impl Witnesses {
    /// For a shell at this `level`.
    pub fn are_enough(&self, level: f64) -> bool {
        self.agreed >= WITNESSES && self.leeway <= SIGNIFICANCE * level
    }

    /// Whether enough were called to the shell itself, and did not merely fall near it.
    pub fn were_called(&self) -> bool {
        self.called >= WITNESSES
    }

    pub fn have_refused(&self) -> bool {
        self.refusals > 0
    }

    pub fn are_against(&self) -> bool {
        self.refusals >= RETRIES
    }

    pub fn dismiss(&mut self) {
        (self.agreed, self.called) = (0, 0);
    }

    /// Up to `count` points on the shell: ahead along its longest axis, then half behind, since one side
    /// of a slope looks like a bowl's, and then in random directions. Each also crosses every wall in full, so
    /// that any multiplier of the wrong sign shows.
    pub fn call(
        &mut self,
        lagrangian: &Lagrangian,
        shell: &Shell,
        count: usize,
        rng: &mut ChaCha8Rng,
    ) -> Vec<Vector> {
        self.were_called = count > 0;
        let (across, along): (Vec<&Vector>, Vec<&Vector>) =
            shell.axes.iter().partition(|axis| shell.walls.tr_mul(axis).norm() > 0.7 * shell.level);
        let place = |k: usize| {
            let ahead = || along[0].dot(&shell.centre).signum();
            let weight = |j: usize, _| match (k, j) {
                (0, 0) => ahead(),
                (0, _) => 0.0,
                (1, 0) => -ahead() * (along.len() as f64 / 3.0).sqrt(),
                // No part is small, or a saddle in its planes would not show.
                _ => rng.random_range(0.5..1.0) * dense::sign(rng),
            };
            let weights = Vector::from_fn(along.len(), weight).normalize();
            let mut offset = along
                .iter()
                .zip(&weights)
                .fold(&shell.centre * 0.0, |sum, (&axis, &weight)| sum + axis * weight);
            across.iter().for_each(|&axis| offset += axis * dense::sign(rng));
            lagrangian.beside(&shell.centre, &offset)
        };
        (self.called..self.called + count.min(2 * shell.axes.len() + 2)).map(place).collect()
    }

    /// Takes the L that was `found` at offsets near `origin`. Each may miss by the noise, and by a share
    /// of the shell's level or of the `promise` of the step that led there. Unless they were called,
    /// they count only if they are as many as `needed`.
    pub fn hear(
        &mut self,
        lagrangian: &Lagrangian,
        origin: &Vector,
        found: &[(Vector, f64)],
        precision: Precision,
        promise: f64,
        needed: usize,
    ) {
        let (base, level, were_called) =
            (lagrangian.at(origin), precision.level(), std::mem::take(&mut self.were_called));
        // A fit's curvature follows from its slopes. Without that, a miss that a long step excuses may hide a gain on the shell.
        let pardoned = if lagrangian.program.terms().is_empty() { 0.0 } else { SURE };
        let (mut count, mut worst) = (0, 0.0);
        for (s, found) in found {
            let predicted = lagrangian.at(s);
            let stake =
                promise.max(level).max(if were_called { 0.0 } else { (predicted - base).abs() });
            let miss = (found - predicted).abs();
            if miss - SURE * stake <= REAL_CHANGE * precision.sigma {
                (count, worst) = (count + 1, (miss - pardoned * stake).max(worst));
            }
        }
        // Rough outputs have a few large jumps.
        let do_agree = 10 * count >= 9 * found.len();
        if !do_agree || promise > 0.0 || self.leeway > SIGNIFICANCE * level {
            self.dismiss();
        }
        self.agreed += if do_agree && (were_called || count >= needed || precision.is_rough) {
            count
        } else {
            0
        };
        self.called += if do_agree && were_called { count } else { 0 };
        self.leeway = if promise > 0.0 { worst } else { level };
        self.refusals += usize::from(were_called && !do_agree);
    }
}
