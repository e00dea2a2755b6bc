//! A stencil for the check: every failed probe is tried again, and the raw curvatures are kept.

use crate::{
    Matrix, Vector,
    differences::{
        measurement::Measurement,
        rescaling::{Block, Purpose},
        retries::retry,
        stencil::{Probe, Ray, Stencil},
    },
    linalg::spectrum::Spectrum,
    model::{hessian::approximation::Hessian, quadratic::Model},
    noise::level::Noise,
    search::oracle::Oracle,
    space::{domain::Space, iterate::Iterate, offset::Offset},
    step::thresholds::Thresholds,
    tuning,
};

/// Above this many variables, the principal directions are too many to hold.
const MAX_PRINCIPAL: usize = 300;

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
    /// Whether every probe, or a retry of it, has a value.
    pub is_complete: bool,
}

impl Inspection {
    /// Evaluates `stencil`, which lies around `parent`'s own iterate.
    pub async fn of(oracle: &mut Oracle, mut stencil: Stencil, parent: &Model) -> Self {
        let mut values = oracle.evaluate(stencil.queries(&oracle.space)).await;
        let mut newest = 0;
        for _ in 0..tuning::RETRIES {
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
        let f = parent.iterate.f;
        let fit = Measurement::new(&oracle.space, stencil, parent, f, &values);
        let rays = &fit.stencil.rays;
        let blocks = if rays.len() <= MAX_PRINCIPAL { fit.blocks() } else { Vec::new() };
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
            is_complete: values[newest..].iter().all(|value| value.is_finite()),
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
        many * tuning::RESOLVED * noise.level(f).max(noise.rounding(f + rise))
    }

    /// The principal directions whose second difference is below `resolved`.
    pub fn flat(&self, resolved: f64) -> impl Iterator<Item = &Offset> {
        let flat = self.principal.iter().filter(move |(_, second)| *second < resolved);
        flat.map(|(direction, _)| direction)
    }

    /// Whether no direction is flat, and f does not level off beside a bound.
    pub fn is_convex(&self, resolved: f64) -> bool {
        let slope = |ray: &Ray| ray.h * ray.direction.unit.dot(&self.model.gradient);
        self.flat(resolved).next().is_none()
            && self.measured().all(|(ray, second)| second > -resolved - 0.1 * slope(ray).abs())
    }

    /// Lengthens `model`'s rays along each flat direction, for the next stencil.
    pub fn lengthen_flat(&self, model: &mut Model, resolved: f64) {
        let lost = self.flat(resolved);
        for direction in lost {
            if let (Hessian::Dense(factor), Offset::Dense(direction)) =
                (&mut model.hessian, direction)
            {
                factor.lengthen(direction, tuning::LENGTHENING);
            }
        }
    }

    /// Whether the second differences are still those of the Hessian that placed the rays. If one of its
    /// eigenvalues had fallen to zero, their sum would be short by one of them.
    pub fn is_unchanged(&self) -> bool {
        let shared = || self.measured().filter(|(ray, _)| ray.is_shared());
        let misses = || shared().map(|(ray, second)| second / ray.expected - 1.0);
        misses().sum::<f64>().abs() <= 0.5 && misses().all(|miss| miss.abs() <= tuning::KEPT)
    }

    /// Whether a flat direction was probed at less than `share` of the sizes.
    pub fn is_blurred(&self, space: &Space, resolved: f64, share: f64) -> bool {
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

    /// Whether f is coarse, and its noise blurs the point along some ray.
    pub fn is_noisy(&self, thresholds: &Thresholds) -> bool {
        let Iterate { x, f } = &self.model.iterate;
        let sizes = thresholds.space.sizes(x);
        self.measured().filter(|&(_, second)| second != 0.0).any(|(ray, second)| {
            let unit = &ray.direction.unit;
            let rise = (ray.h * unit.dot(&self.model.gradient)).abs() + second.abs() / 2.0;
            thresholds.is_noisy(*f, ray.h.abs() * unit.share_of(&sizes), rise)
        })
    }

    /// The first probe of each shared ray, with its second difference.
    pub fn probes(&self) -> Vec<(Offset, f64)> {
        let shared = self.rays.iter().filter(|(ray, _)| ray.is_shared());
        shared.map(|(ray, second)| (ray.probe(), second.unwrap_or(0.0))).collect()
    }

    /// Whether the resolved curvature alone makes f rise clearly along every variable that has an
    /// effect, within the poll's first stride.
    pub fn do_axes_rise(&self, space: &Space, noise: &Noise) -> bool {
        let resolved = self.resolution(noise);
        let (diagonal, sizes) =
            (self.resolved_diagonal(resolved), space.sizes(&self.model.iterate.x));
        let rises = |i: usize| {
            diagonal[i] * (tuning::FIRST_STRIDE * sizes[i]).powi(2) > tuning::MISJUDGED * resolved
        };
        self.flat(resolved).next().is_some()
            && (0..sizes.len()).all(|i| rises(i) || self.idle.contains(&i))
    }

    /// The part of the Hessian's diagonal that comes from second differences above `resolved`.
    pub fn resolved_diagonal(&self, resolved: f64) -> Vector {
        let mut diagonal = Vector::zeros(self.rays.len());
        for (direction, _) in self.principal.iter().filter(|&&(_, second)| second >= resolved) {
            let mut d = Vector::zeros(diagonal.len());
            direction.add_to(&mut d, 1.0);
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
