//! From the values of a stencil to a model: the gradient, and the Hessian of each block.

use super::{
    quotients::Differences,
    rescaling::{Block, Purpose, Rescaling},
    stencil::{Probe, Ray, Stencil},
};
use crate::{
    Matrix, Vector,
    linalg::{Spectrum, fit_each},
    model::{Depth, Maturity, Model},
    search::RETRIES,
    space::{Iterate, Space},
};

/// A stencil with its values.
pub struct Measurement {
    pub stencil: Stencil,
    pub differences: Differences,
    f: f64,
    /// The slope along each ray's direction.
    slopes: Vector,
}

impl Measurement {
    /// `f` is the value at the centre, and `values` are those of the probes.
    pub fn new(space: &Space, stencil: Stencil, parent: &Model, f: f64, values: &[f64]) -> Self {
        let differences = stencil.differences(f, values);
        let slopes = slopes(&stencil, parent, &differences);
        let mut fit = Self { stencil, differences, f, slopes };
        for _ in 0..if space.is_rounded { RETRIES } else { 0 } {
            fit.differences = fit.stencil.differences(f, &fit.without_rounding(space, values));
            fit.slopes = self::slopes(&fit.stencil, parent, &fit.differences);
        }
        fit
    }

    /// `sigma` is the noise level at the centre.
    pub fn into_model(self, parent: &Model, sigma: f64, purpose: Purpose) -> Model {
        let (gradient, depth, blocks) = (self.gradient(), self.depth(), self.blocks());
        let Self { stencil, differences, f, slopes } = self;
        let is_measured = stencil.lost_rays(&differences).is_empty();
        let Stencil { centre, mut hessian, spacing, rays, blocks: planned, .. } = stencil;
        let rescaling = Rescaling {
            rays: &rays,
            planned: &planned,
            differences: &differences,
            slopes: &slopes,
            parent,
            sigma,
            purpose,
        };
        let maturity = rescaling.apply(&mut hessian, blocks);
        let iterate = Iterate { x: centre.x, f };
        Model { iterate, gradient, hessian, maturity, depth, spacing, is_measured }
    }

    /// The measured Hessian of each block.
    pub fn blocks(&self) -> Vec<Block> {
        let blocks = &self.stencil.blocks;
        fit_each(blocks.len(), |k| self.block(&blocks[k])).into_iter().flatten().collect()
    }

    /// A mixed curvature whose probe failed is 0, as the model expects.
    fn block(&self, block: &[usize]) -> Option<Block> {
        let (all, differences) = (&self.stencil.rays, &self.differences);
        let entry = |a: usize, b: usize| {
            let difference =
                if a == b { differences.second(a) } else { differences.mixed(a.min(b), a.max(b)) };
            difference.unwrap_or(0.0) / (all[a].h * all[b].h)
        };
        let has_effect = |a: usize| {
            differences.slope(a, 0.0) != Some(0.0)
                || all[a].direction.unit.only_variable().is_none()
                || block.iter().any(|&b| entry(a, b) != 0.0)
        };
        let is_kept = |&a: &usize| differences.second(a).is_some() && has_effect(a);
        let rays: Vec<usize> = block.iter().copied().filter(is_kept).collect();
        let spectrum =
            Spectrum::of(Matrix::from_fn(rays.len(), rays.len(), |j, k| entry(rays[j], rays[k])))?;
        Some(Block { rays, spectrum })
    }

    fn depth(&self) -> Depth {
        let rays = &self.stencil.rays;
        let mut shared = (0..rays.len()).filter(|&c| rays[c].is_shared());
        match self.stencil.blocks.as_slice() {
            _ if shared.any(|c| self.differences.second(c).is_none()) => Depth::Slopes,
            [] | [_] => Depth::Whole,
            [.., before_last, _] if before_last.len() > 1 => Depth::Planes,
            _ => Depth::Lines,
        }
    }

    fn gradient(&self) -> Vector {
        let directions = self.stencil.rays.iter().map(|ray| &ray.direction);
        self.stencil.hessian.gradient(directions, &self.slopes)
    }

    /// The values that the probes would have had at the offsets asked for, and not those really used.
    fn without_rounding(&self, space: &Space, values: &[f64]) -> Vec<f64> {
        let (stencil, gradient) = (&self.stencil, self.gradient());
        let correct = |(&probe, value): (&Probe, &f64)| {
            let asked = stencil.centre.moved(&stencil.terms(probe));
            value - gradient.dot(&(space.settle(&asked) - asked))
        };
        stencil.probes.iter().zip(values).map(correct).collect()
    }
}

/// With one probe on a ray, the model's curvature stands in for a second; with none, `parent`'s guess.
fn slopes(stencil: &Stencil, parent: &Model, differences: &Differences) -> Vector {
    let curvature = if parent.maturity == Maturity::Learned { 1.0 } else { 0.0 };
    let mut guess = None;
    Vector::from_fn(stencil.rays.len(), |c, _| {
        let Ray { direction, h, .. } = &stencil.rays[c];
        match (differences.slope(c, curvature * h * h), stencil.known_slope) {
            (Some(slope), _) => slope / h,
            (None, Some((ray, slope))) if ray == c => slope,
            (None, _) => direction
                .unit
                .dot(guess.get_or_insert_with(|| parent.gradient_at(&stencil.centre.x))),
        }
    })
}
