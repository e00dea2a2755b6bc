//! A stencil for the check: every failed probe is tried again, and the raw curvatures are kept.

use std::sync::OnceLock;

use super::passes::WHOLE_IF_NEEDED;
use crate::{
    Matrix, Vector,
    differences::{Block, Measurement, Probe, Purpose, Ray, Stencil, retry},
    linalg::{Spectrum, dense},
    model::{KEPT, Model, hessian::Hessian},
    noise::{Noise, RESOLVED},
    search::{Oracle, RETRIES},
    space::{Iterate, MISJUDGED, NEARBY, Offset, Space},
    step::Thresholds,
};

/// A flat direction is probed this many times further out in the next stencil.
const LENGTHENING: f64 = 15.0;

pub struct Inspection {
    pub model: Model,
    /// Each ray with its second difference, f(x + d) − 2f(x) + f(x − d).
    pub rays: Vec<(Ray, Option<f64>)>,
    /// Each principal direction of the blocks, as long as a probe, with its second difference.
    pub principal: Vec<(Offset, f64)>,
    /// The least eigenvalue of the blocks, each scaled to a unit diagonal: 1 if the rays are conjugate.
    pub conjugacy: f64,
    /// The variables whose own probes changed nothing.
    pub idle: Vec<usize>,
    /// The way to a probe that has no value, even when it is tried again.
    pub lost: Option<Vector>,
    axes: OnceLock<Vec<(Vector, f64)>>,
}

impl Inspection {
    /// Evaluates `stencil`, which lies around `parent`'s own iterate.
    pub async fn of(oracle: &mut Oracle, mut stencil: Stencil, parent: &Model) -> Self {
        let mut values = oracle.evaluate(stencil.queries(&oracle.space)).await;
        let mut newest = 0;
        for _ in 0..RETRIES {
            let tried = stencil.probes[newest..].iter().zip(&values[newest..]);
            let lost: Vec<Probe> =
                tried.filter(|(_, value)| value.is_infinite()).map(|(&probe, _)| probe).collect();
            let is_region = lost.len() > 4 + (values.len() - newest) / 2;
            if is_region {
                break;
            }
            newest = values.len();
            values.extend(retry(oracle, &mut stencil, lost).await);
        }
        let lost = (newest..values.len()).find(|&k| values[k].is_infinite());
        let lost = lost
            .map(|k| stencil.centre.moved(&stencil.terms(stencil.probes[k])) - &stencil.centre.x);
        let f = parent.iterate.f;
        let fit = Measurement::new(&oracle.space, stencil, parent, f, &values);
        let rays = &fit.stencil.rays;
        let blocks = if rays.len() <= WHOLE_IF_NEEDED { fit.blocks() } else { Vec::new() };
        let is_level = |&c: &usize| {
            fit.differences.second(c) == Some(0.0)
                && fit.differences.slope(c, 0.0) == Some(0.0)
                && !blocks.iter().any(|block| block.rays.contains(&c))
        };
        Self {
            conjugacy: blocks.iter().map(conjugacy).fold(1.0, f64::min),
            idle: (0..rays.len())
                .filter(is_level)
                .filter_map(|c| rays[c].direction.unit.only_variable())
                .collect(),
            principal: blocks.iter().flat_map(|block| principal_directions(rays, block)).collect(),
            rays: (0..rays.len()).map(|c| (rays[c].clone(), fit.differences.second(c))).collect(),
            lost,
            axes: OnceLock::new(),
            model: fit.into_model(parent, oracle.noise.level(f), Purpose::Check),
        }
    }

    /// The rays that have a second difference, with it.
    pub fn measured(&self) -> impl Iterator<Item = (&Ray, f64)> {
        self.rays.iter().filter_map(|(ray, second)| Some((ray, (*second)?)))
    }

    /// The least second difference that stands clear of the noise of the probes.
    pub fn resolution(&self, noise: &Noise) -> f64 {
        let shared = self.measured().filter(|(ray, _)| ray.is_shared());
        let rise = shared.map(|(_, second)| second / 2.0).fold(0.0, f64::max);
        let f = self.model.iterate.f;
        // The noise of n² entries moves an eigenvalue by √n times that of one.
        let many = (self.rays.len() as f64 / 10.0).max(1.0).sqrt();
        many * RESOLVED * noise.level(f).max(noise.rounding(f + rise))
    }

    /// The principal directions whose second difference is below `resolved`.
    pub fn flat(&self, resolved: f64) -> impl Iterator<Item = &Offset> {
        let flat = self.principal.iter().filter(move |(_, second)| *second < resolved);
        flat.map(|(direction, _)| direction)
    }

    /// Whether no direction is flat, and f is nearly straight beside each bound. If it bends there
    /// far more than along the other probes, those beside the bound are too long, or show noise.
    pub fn is_convex(&self, resolved: f64) -> bool {
        let shared = self.measured().filter(|(ray, _)| ray.is_shared());
        let most = MISJUDGED * shared.map(|(_, second)| second).fold(0.0, f64::max);
        let is_straight = |(ray, second): (&Ray, f64)| {
            let slack =
                resolved + 0.1 * (ray.h * ray.direction.unit.dot(&self.model.gradient)).abs();
            (-slack..=slack + most).contains(&second)
        };
        self.flat(resolved).next().is_none() && self.measured().all(is_straight)
    }

    /// Lengthens `model`'s rays along each flat direction, for the next stencil.
    pub fn lengthen_flat(&self, model: &mut Model, resolved: f64) {
        let lost = self.flat(resolved);
        for direction in lost {
            if let (Hessian::Dense(factor), Offset::Dense(direction)) =
                (&mut model.hessian, direction)
            {
                factor.lengthen(direction, LENGTHENING);
            }
        }
    }

    /// Whether the second differences are still those of the Hessian that placed the rays. If one of its
    /// eigenvalues had fallen to zero, their sum would be short by one of them.
    pub fn is_unchanged(&self) -> bool {
        let shared = || self.measured().filter(|(ray, _)| ray.is_shared());
        let misses = || shared().map(|(ray, second)| second / ray.expected - 1.0);
        misses().sum::<f64>().abs() <= 0.5 && misses().all(|miss| miss.abs() <= KEPT)
    }

    /// Whether a long probe has met far more curvature than was expected. Its mixed differences are then
    /// biased, even if f is a parabola along each ray.
    pub fn is_too_wide(&self, space: &Space) -> bool {
        let sizes = space.sizes(&self.model.iterate.x);
        self.measured().any(|(ray, second)| {
            second > MISJUDGED.powi(2) * ray.expected && ray.probe().share_of(&sizes) > NEARBY
        })
    }

    /// Whether a flat direction was probed at less than `share` of the sizes.
    pub fn is_unresolved_within(&self, space: &Space, resolved: f64, share: f64) -> bool {
        let sizes = space.sizes(&self.model.iterate.x);
        self.flat(resolved).any(|direction| direction.share_of(&sizes) < share)
    }

    /// The longest probe that changed f, as a share of the sizes.
    pub fn widest(&self, space: &Space) -> f64 {
        let sizes = space.sizes(&self.model.iterate.x);
        let effective = self.measured().filter(|&(_, second)| second != 0.0);
        effective
            .map(|(ray, _)| ray.h.abs() * ray.direction.unit.share_of(&sizes))
            .fold(0.0, f64::max)
    }

    /// The longest probe, in the measured Hessian's norm.
    pub fn widest_norm(&self) -> f64 {
        self.measured().map(|(_, second)| second).fold(0.0, f64::max).sqrt()
    }

    /// A ray along which the noise of a coarse f blurs the point.
    pub fn uncertain_ray(&self, thresholds: &Thresholds) -> Option<Offset> {
        let Iterate { x, f } = &self.model.iterate;
        let sizes = thresholds.space.sizes(x);
        let is_uncertain = |&(ray, second): &(&Ray, f64)| {
            let unit = &ray.direction.unit;
            let rise = (ray.h * unit.dot(&self.model.gradient)).abs() + second.abs() / 2.0;
            second != 0.0 && thresholds.is_noisy(*f, ray.h.abs() * unit.share_of(&sizes), rise)
        };
        self.measured().find(is_uncertain).map(|(ray, _)| ray.probe())
    }

    /// The axes of the measured Hessian among the variables that no bound holds, the flattest first. Each
    /// is as long as the sizes, and comes with its second difference.
    pub fn axes(&self, space: &Space) -> &[(Vector, f64)] {
        self.axes.get_or_init(|| self.eigenvectors(space))
    }

    /// The most curvature along those over the least.
    pub fn condition(&self, space: &Space) -> f64 {
        match self.axes(space) {
            [(_, least), .., (_, most)] => most / least.max(0.0),
            _ => 0.0,
        }
    }

    fn eigenvectors(&self, space: &Space) -> Vec<(Vector, f64)> {
        let (sizes, n) = (space.sizes(&self.model.iterate.x), self.rays.len());
        let owned: Vec<usize> =
            self.rays.iter().filter_map(|(ray, _)| ray.direction.own_variable).collect();
        let is_free =
            |i: &usize| n <= WHOLE_IF_NEEDED && !owned.contains(i) && !self.idle.contains(i);
        let frame: Vec<Vector> =
            (0..n).filter(is_free).map(|i| dense::unit_vector(n, i) * sizes[i]).collect();
        let pulls: Vec<Vector> = frame.iter().map(|way| self.model.hessian.times(way)).collect();
        let hessian = Matrix::from_fn(frame.len(), frame.len(), |a, b| frame[a].dot(&pulls[b]));
        let Some((seconds, turns)) = dense::eigen(hessian) else { return Vec::new() };
        let axis = |turn: nalgebra::DVectorView<f64>| {
            frame.iter().zip(&turn).map(|(way, &part)| way * part).sum()
        };
        turns.column_iter().map(axis).zip(seconds.iter().copied()).collect()
    }

    /// The first probe of each shared ray, with its second difference.
    pub fn probes(&self) -> Vec<(Offset, f64)> {
        let shared = self.rays.iter().filter(|(ray, _)| ray.is_shared());
        shared.map(|(ray, second)| (ray.probe(), second.unwrap_or(0.0))).collect()
    }

    /// The part of the Hessian's diagonal that comes from second differences above `resolved`.
    pub fn resolved_diagonal(&self, resolved: f64) -> Vector {
        let mut diagonal = Vector::zeros(self.rays.len());
        for (direction, _) in self.principal.iter().filter(|&&(_, second)| second >= resolved) {
            let d = direction.to_vector(diagonal.len());
            let pull = self.model.hessian.times(&d);
            diagonal += (&pull / pull.dot(&d).sqrt()).map(|part| part * part);
        }
        for (ray, second) in self.measured().filter(|&(_, second)| second.abs() >= resolved) {
            if let (Some(i), &Offset::Axis(_, unit)) =
                (ray.direction.own_variable, &ray.direction.unit)
            {
                diagonal[i] = second.abs() / (ray.h * unit).powi(2);
            }
        }
        diagonal
    }
}

fn conjugacy(block: &Block) -> f64 {
    let hessian = block.spectrum.power(1.0);
    let scale = Matrix::from_diagonal(&hessian.diagonal().map(|entry| entry.sqrt().recip()));
    Spectrum::of(&scale * hessian * &scale).map_or(0.0, |spectrum| spectrum.curvatures.min())
}

fn principal_directions(rays: &[Ray], block: &Block) -> impl Iterator<Item = (Offset, f64)> {
    let directions = block.spectrum.directions.column_iter().zip(&block.spectrum.curvatures);
    directions.map(|(weights, curvature)| {
        let parts = || block.rays.iter().map(|&c| &rays[c]).zip(weights.iter());
        let h = parts().fold(0.0, |sum: f64, (ray, weight)| sum.hypot(weight / ray.h)).recip();
        let mut sum = Vector::zeros(rays.len());
        parts().for_each(|(ray, weight)| ray.direction.unit.add_to(&mut sum, weight * h));
        (Offset::Dense(sum), curvature * h * h)
    })
}
