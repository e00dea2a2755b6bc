//! What measured curvature does to the factor: L ← L·blockdiag(|H|^−½), with floors on the eigenvalues.

use super::{quotients::Differences, stencil::Ray};
use crate::{
    Vector,
    linalg::Spectrum,
    linalg::order::ranked,
    model::{
        Depth, Maturity, Model,
        hessian::{Hessian, MAX_GROWTH},
    },
};

/// In scales: the first step if no curvature is known, and its longest principal component if it is.
const FIRST_STEP: f64 = 2.0;
const FIRST_RADIUS: f64 = 5.0;
/// The error of a second difference in σ: √6.
const SECOND_ERROR: f64 = 2.5;

/// What a stencil's curvature is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Step,
    Check,
}

/// The rays of a block that have values and an effect, and the Hessian among them.
pub struct Block {
    pub rays: Vec<usize>,
    pub spectrum: Spectrum,
}

/// What one stencil measured.
pub struct Rescaling<'a> {
    pub rays: &'a [Ray],
    /// The rays of each block, before any probe failed.
    pub planned: &'a [Vec<usize>],
    pub differences: &'a Differences,
    pub slopes: &'a Vector,
    pub parent: &'a Model,
    pub sigma: f64,
    pub purpose: Purpose,
}

impl Rescaling<'_> {
    pub fn apply(&self, hessian: &mut Hessian, mut blocks: Vec<Block>) -> Maturity {
        let is_blank = self.parent.maturity == Maturity::Blank;
        for Block { rays, spectrum } in &mut blocks {
            let shortest = rays.iter().map(|&c| self.rays[c].h.abs()).fold(f64::INFINITY, f64::min);
            let slopes = self.slopes.select_rows(rays.iter());
            spectrum.safeguard(&slopes, |slope| self.floor(shortest, slope));
        }
        let curvatures = blocks.iter().flat_map(|block| block.spectrum.curvatures.iter().copied());
        let typical = ranked(curvatures, 0.5);

        // The first few curvatures say more about the size of all than about their own directions.
        let covered: usize = self.planned.iter().map(Vec::len).sum();
        if is_blank && covered < self.rays.iter().filter(|ray| ray.is_shared()).count() {
            blocks.clear();
        }
        let is_left = self.rescale_blocks(hessian, blocks);
        let for_the_rest = match typical {
            Some(typical) if is_blank => typical,
            Some(typical) => typical.min(1.0).sqrt(),
            None if is_blank => self.slopes.norm() / FIRST_STEP,
            None => 1.0,
        };
        for (c, ray) in self.rays.iter().enumerate().filter(|&(c, _)| is_left[c]) {
            match (ray.direction.own_variable, self.differences.second(c)) {
                (Some(i), Some(second)) if second != 0.0 => {
                    let floor = self.floor(ray.h, self.slopes[c].abs());
                    hessian.rescale_axis(i, (second / ray.h.powi(2)).abs().max(floor));
                }
                _ if for_the_rest > 0.0 && for_the_rest != 1.0 && (is_blank || ray.is_shared()) => {
                    hessian.rescale_block(&[c], &Spectrum::line(for_the_rest));
                }
                _ => {}
            }
        }
        let is_learned = typical.is_some() || self.parent.maturity == Maturity::Learned;
        if is_learned { Maturity::Learned } else { Maturity::Guessed }
    }

    /// Tells for each ray whether it was in none of the blocks.
    fn rescale_blocks(&self, hessian: &mut Hessian, blocks: Vec<Block>) -> Vec<bool> {
        let is_routine = self.purpose == Purpose::Step && self.parent.depth >= Depth::Planes;
        // Blocks that are measured step after step count by half, so that they do not undo the secants.
        let is_tempered = is_routine && self.planned.len() > 1 && hessian.is_dense();
        let mut is_left = vec![true; self.rays.len()];
        for Block { rays, mut spectrum } in blocks {
            if is_tempered {
                spectrum.curvatures.apply(|curvature| *curvature = curvature.sqrt());
            }
            hessian.rescale_block(&rays, &spectrum);
            rays.iter().for_each(|&c| is_left[c] = false);
        }
        is_left
    }

    /// The least curvature that a second difference at `h` is believed to show.
    fn floor(&self, h: f64, slope: f64) -> f64 {
        let error = SECOND_ERROR * self.sigma / (h * h);
        match self.purpose {
            _ if self.parent.maturity == Maturity::Blank => error.max(slope / FIRST_RADIUS),
            Purpose::Step => error.clamp(1.0 / MAX_GROWTH, 1.0),
            Purpose::Check => error.clamp(0.0, 1.0),
        }
    }
}
