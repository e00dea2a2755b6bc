//! The check by a surrogate: its posterior must leave no room for a gain on the shell around its
//! optimum, and fresh points must bear it out. It shows only bowls and what roughness leaves of them.
//! All else is left to the check by differences.

use rand::{RngExt, rngs::ChaCha8Rng};

use super::run_off::far_variables;
use crate::{
    Reason, Vector,
    differences::{LEAST_SPACING, RETRIES},
    model::{Lagrangian, Shell},
    search::Oracle,
    space::Space,
};

knob!(
/// The shell's level over a negligible gain.
pub SHELL = 4.0);
knob!(
/// The shell's cap where outputs are smooth, and where they are rough, in the sizes.
pub SMOOTH_CAP = 0.1);
knob!(pub ROUGH_CAP = 0.5);
knob!(
/// The most error on the shell, and the most that a fresh point may miss by, over the level.
SURE = 0.5);
knob!(SMOOTH_DOUBT = 2.0);
knob!(pub LEFT_DOUBT = 1.0);
knob!(pub LEFT_NOISE = 1.5);
knob!(DOUBT_SHARE = 1.0);
knob!(
/// The fresh points that must agree.
WITNESSES = 2.0);
knob!(
/// In a bowl, the squares of the longest and the shortest free axis are within this factor.
CONDITION = 1e8);
knob!(
/// Outputs are rough if their noise is worth this share of the Lagrangian's terms.
pub ROUGH = 2e-5);
knob!(
/// Nor is any axis longer than this share of the cap, and the rise at each end is within the next factor of the level.
LONGEST = 0.3);
knob!(LOPSIDED = 2.5);
knob!(
/// The model's optimum stays put: the step to it gains at most this share of the shell's level. On an
/// asymptote that makes the shell long and lopsided.
pub SETTLED = 0.034);

/// A run that leaves more than this share of |f| has stalled.
const MOST_LEFT: f64 = 0.1;

/// The level of the shell on which to look for a gain above `negligible`. A bowl must stand well clear of the noise.
pub fn shell_level(negligible: f64, sigma: f64, is_rough: bool) -> f64 {
    knob!(CLEAR = 30.0);
    (*SHELL * negligible).max(if is_rough { 0.0 } else { *CLEAR * sigma })
}

/// What a surrogate shows around its optimum.
pub struct Assessment {
    /// Whether its errors are too small to hide a gain that matters.
    pub is_sure: bool,
    /// The gain that they may hide.
    pub doubt: f64,
    /// Whether the merit rises every way, as a well-conditioned parabola or across a wall.
    pub is_bowl: bool,
}

impl Assessment {
    /// At the offsets of the shell's `rim`, which begin with both ends of each axis.
    pub fn of(
        lagrangian: &Lagrangian,
        shell: &Shell,
        rim: &[Vector],
        negligible: f64,
        is_rough: bool,
    ) -> Self {
        let n = shell.axes.len();
        let ends = rim
            .iter()
            .take(if is_rough { 2 * n } else { usize::MAX })
            .map(|d| (&shell.centre + d).sup(&lagrangian.lower).inf(&lagrangian.upper));
        let places: Vec<Vector> = [shell.centre.clone()].into_iter().chain(ends).collect();
        let weights: Vec<Vector> = places.iter().map(|s| lagrangian.weights_at(s)).collect();
        let posterior = lagrangian
            .surrogate
            .posterior(&places, &(weights[0].abs() + weights[1].abs() + weights[1 + n].abs()));
        let errors: Vec<f64> =
            (1..places.len()).map(|k| posterior.error(&weights[k], k, Some(0))).collect();
        let rises: Vec<f64> = rim[..2 * n].iter().map(|d| lagrangian.rise(shell, d)).collect();

        // An error e of the slope hides e²/4R under a parabola that rises by R, and 0.8e where it is flat.
        let hidden = |k: usize| {
            let (error, rise) = (
                errors[k].hypot(errors[n + k]) / 2f64.sqrt(),
                f64::midpoint(rises[k], rises[n + k]),
            );
            (error * error / (4.0 * rise.max(0.0) + 1e-300)).min(0.8 * error)
        };
        let doubt = (0..n).map(hidden).sum::<f64>() + posterior.error(&weights[0], 0, None) / 2.0;
        let is_sure = match is_rough {
            true => doubt < *DOUBT_SHARE * negligible && lagrangian.surrogate.freedom() > n + 2,
            false => {
                errors.iter().all(|&error| error < *SURE * shell.level)
                    && doubt < *SMOOTH_DOUBT * negligible
                    && lagrangian.surrogate.freedom() > 0
            }
        };

        trace!(
            "   assess doubt {:.2} worst {:.2} least rise {:.2} longest {:.1e} cond {:.1e}",
            doubt / shell.level * *SHELL,
            errors.iter().fold(0.0f64, |a, &b| a.max(b)) / shell.level,
            rises.iter().fold(1e9f64, |a, &b| a.min(b)) / shell.level,
            shell.axes[0].norm(),
            shell.axes[0].norm_squared() * shell.hessian.norm() / shell.level
        );
        Self {
            is_sure,
            doubt,
            is_bowl: rises
                .iter()
                .all(|&rise| (LOPSIDED.recip()..*LOPSIDED).contains(&(rise / shell.level))),
        }
    }
}

/// The fresh points that have agreed with the surrogate, since the last that did not.
#[derive(Default)]
pub struct Witnesses {
    agreed: usize,
    /// How often those that were called to a model that was sure have not. Asking on would find a few that agree by luck.
    refusals: usize,
    were_called: bool,
}

impl Witnesses {
    pub fn are_enough(&self) -> bool {
        self.agreed >= *WITNESSES as usize
    }

    pub fn are_against(&self) -> bool {
        self.refusals >= RETRIES
    }

    pub fn dismiss(&mut self) {
        self.agreed = 0;
    }

    /// Up to `count` points on the shell: ahead along its longest axis, and then in random directions.
    /// Each also crosses every wall in full, so that any multiplier of the wrong sign shows.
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
            let weight = |j: usize, _| match (k, j) {
                (0, 0) => along[0].dot(&shell.centre).signum(),
                (0, _) => 0.0,
                _ => rng.random_range(-1.0..1.0),
            };
            let weights = Vector::from_fn(along.len(), weight).normalize();
            let mut offset = along
                .iter()
                .zip(&weights)
                .fold(&shell.centre * 0.0, |sum, (&axis, &weight)| sum + axis * weight);
            across.iter().for_each(|&axis| offset += axis * if rng.random() { 1.0 } else { -1.0 });
            lagrangian.beside(&shell.centre, &offset)
        };
        (self.agreed..self.agreed + count.min(2 * shell.axes.len() + 2)).map(place).collect()
    }

    /// Takes the L that was `found` at some offsets. Each may miss by a share of its rise from the
    /// `origin` or of the `stake`, and by the noise `sigma`. Unless they were called, they count only
    /// if they are as many as `needed`.
    pub fn hear(
        &mut self,
        lagrangian: &Lagrangian,
        origin: &Vector,
        found: &[(Vector, f64)],
        (stake, sigma): (f64, f64),
        needed: usize,
    ) {
        let (base, were_called) = (lagrangian.at(origin), std::mem::take(&mut self.were_called));
        let agrees = |(s, found): &&(Vector, f64)| {
            let predicted = lagrangian.at(s);
            (found - predicted).abs()
                <= *SURE * stake.max(if were_called { 0.0 } else { (predicted - base).abs() })
                    + 3.0 * sigma
        };
        // Rough outputs have a few large jumps.
        let count = found.iter().filter(agrees).count();
        let do_agree = 10 * count >= 9 * found.len();
        self.agreed = if do_agree {
            self.agreed + if were_called || count >= needed { count } else { 0 }
        } else {
            0
        };
        self.refusals += usize::from(were_called && !do_agree);
    }
}

/// Whether a surrogate could show a bowl on this `shell`: its axes are not too unlike for that, and no
/// variable may be running off along the longest.
pub fn may_be_bowl(space: &Space, x: &Vector, shell: &Shell) -> bool {
    let longest = shell.axes[0].norm();
    longest * longest * shell.hessian.norm() < *CONDITION * shell.level
        && longest < *LONGEST * shell.cap
        && (longest < LEAST_SPACING || far_variables(space, x).is_empty())
}

/// The end of a run at `f`, whose noise `sigma` may hide the gain that is `left`.
pub fn rough_end(oracle: &Oracle, f: f64, left: f64, sigma: f64) -> Reason {
    match most_left(oracle, f) {
        limit if left <= limit => Reason::Rough { left, sigma },
        limit => Reason::Noise { sigma, limit },
    }
}

/// The most that a good point with the value `f` may leave.
pub fn most_left(oracle: &Oracle, f: f64) -> f64 {
    (MOST_LEFT * f.abs()).max(oracle.margin(f))
}
