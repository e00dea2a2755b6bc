//! The Hessians of the planes and blocks, and what they do to the metric.

use super::{Survey, rises::Rises};
use crate::{
    Matrix, Vector,
    model::{Depth, Maturity, Model},
    spectrum::{Spectrum, fit_each},
};

/// Blocks that are measured step after step count at this power, so that they do not undo the secants.
const TEMPER: f64 = 0.6;
/// In units of the variables' scales: the first step if no curvature is known, and the longest
/// along any principal direction if it is.
const FIRST_STEP: f64 = 2.0;
const FIRST_RADIUS: f64 = 5.0;
/// How far one measurement may lower a curvature, if the next step will leave its probes far behind.
const MAX_GROWTH: f64 = 10.0;
/// The error of a second difference, in σ.
const BLUR: f64 = 2.5;
/// The power to which a fall in the measured curvatures is passed on to the directions left out.
const SPREAD: f64 = 0.25;

/// What a survey's curvature is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Step,
    Audit,
}

/// The rays of a block that have values and an effect, and the Hessian among them.
pub struct Block {
    pub rays: Vec<usize>,
    pub spectrum: Spectrum,
}

impl Survey {
    pub(super) fn depth(&self, rises: &Rises) -> Depth {
        let mut shared = (0..self.rays.len()).filter(|&c| self.rays[c].is_shared());
        match self.blocks.as_slice() {
            _ if shared.any(|c| rises.second_difference(c).is_none()) => Depth::Slopes,
            [] | [_] => Depth::Whole,
            [.., before_last, _] if before_last.len() > 1 => Depth::Planes,
            _ => Depth::Lines,
        }
    }

    pub(super) fn fit_blocks(&self, rises: &Rises) -> Vec<Block> {
        fit_each(self.blocks.len(), |k| self.fit_block(&self.blocks[k], rises))
            .into_iter()
            .flatten()
            .collect()
    }

    /// A mixed curvature whose probe failed is 0, as the metric expects.
    fn fit_block(&self, block: &[usize], rises: &Rises) -> Option<Block> {
        let entry = |a: usize, b: usize| {
            let difference = if a == b {
                rises.second_difference(a)
            } else {
                rises.mixed_difference(a.min(b), a.max(b))
            };
            difference.unwrap_or(0.0) / (self.rays[a].reach * self.rays[b].reach)
        };
        let has_effect = |a: usize| {
            rises.slope(a, 0.0) != Some(0.0) || block.iter().any(|&b| entry(a, b) != 0.0)
        };
        let rays: Vec<usize> = block
            .iter()
            .copied()
            .filter(|&a| rises.second_difference(a).is_some() && has_effect(a))
            .collect();
        let spectrum =
            Spectrum::of(Matrix::from_fn(rays.len(), rays.len(), |j, k| entry(rays[j], rays[k])))?;
        Some(Block { rays, spectrum })
    }

    /// L ← L·blockdiag(|H|^−½), with floors on the eigenvalues.
    pub(super) fn absorb_curvature(
        &mut self,
        parent: &Model,
        rises: &Rises,
        slopes: &Vector,
        sigma: f64,
        purpose: Purpose,
    ) -> Maturity {
        let is_blank = parent.maturity == Maturity::Blank;
        let floor = Floor { sigma, is_blank, purpose };
        let mut blocks = self.fit_blocks(rises);
        for Block { rays, spectrum } in &mut blocks {
            let shortest =
                rays.iter().map(|&c| self.rays[c].reach.abs()).fold(f64::INFINITY, f64::min);
            spectrum.safeguard(&slopes.select_rows(rays.iter()), |slope| floor.at(shortest, slope));
        }
        let curvatures = blocks.iter().flat_map(|block| block.spectrum.curvatures.iter().copied());
        let typical = median(curvatures.collect());

        // The first few curvatures say more about the size of all than about their own directions.
        let covered: usize = self.blocks.iter().map(Vec::len).sum();
        if is_blank && covered < self.rays.iter().filter(|ray| ray.is_shared()).count() {
            blocks.clear();
        }
        let is_routine = purpose == Purpose::Step && parent.depth >= Depth::Planes;
        let is_left = self.absorb_blocks(blocks, is_routine);
        let for_the_rest = match typical {
            Some(typical) if is_blank => typical,
            Some(typical) => typical.min(1.0).powf(SPREAD),
            None if is_blank => slopes.norm() / FIRST_STEP,
            None => 1.0,
        };
        for (c, ray) in self.rays.iter().enumerate().filter(|&(c, _)| is_left[c]) {
            match (ray.direction.own_variable, rises.second_difference(c)) {
                (Some(i), Some(second)) if second != 0.0 => {
                    let curvature = (second / ray.reach.powi(2)).abs();
                    self.metric.absorb_axis(i, curvature.max(floor.at(ray.reach, slopes[c].abs())));
                }
                _ if for_the_rest > 0.0 && for_the_rest != 1.0 && (is_blank || ray.is_shared()) => {
                    self.metric.absorb(&[c], &Spectrum::line(for_the_rest));
                }
                _ => {}
            }
        }
        let is_learned = typical.is_some() || parent.maturity == Maturity::Learned;
        if is_learned { Maturity::Learned } else { Maturity::Guessed }
    }

    /// Tells for each ray whether it was in none of the blocks.
    fn absorb_blocks(&mut self, blocks: Vec<Block>, is_routine: bool) -> Vec<bool> {
        let is_tempered = is_routine && self.blocks.len() > 1 && self.metric.is_dense();
        let mut is_left = vec![true; self.rays.len()];
        for Block { rays, mut spectrum } in blocks {
            if is_tempered {
                spectrum.curvatures.apply(|curvature| *curvature = curvature.powf(TEMPER));
            }
            self.metric.absorb(&rays, &spectrum);
            rays.iter().for_each(|&c| is_left[c] = false);
        }
        is_left
    }
}

/// The least curvature that a measurement is believed to show.
struct Floor {
    sigma: f64,
    is_blank: bool,
    purpose: Purpose,
}

impl Floor {
    fn at(&self, reach: f64, slope: f64) -> f64 {
        let blur = BLUR * self.sigma / (reach * reach);
        match self.purpose {
            _ if self.is_blank => blur.max(slope / FIRST_RADIUS),
            Purpose::Step => blur.clamp(1.0 / MAX_GROWTH, 1.0),
            Purpose::Audit => blur.clamp(0.0, 1.0),
        }
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
