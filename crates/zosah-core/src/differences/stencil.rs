//! The finite-difference stencil around a point: a probe along each column of L, and more for curvature.

use rand::{rngs::ChaCha8Rng, seq::SliceRandom};

use super::{blocks, quotients::Differences};
use crate::{
    Need, Query, Reply, Vector,
    linalg::Spectrum,
    model::{
        Depth, Maturity, Model,
        hessian::{Direction, Hessian},
    },
    search::{Oracle, RETRY_SHARE},
    space::{Centre, Offset, Space},
};

/// No probe changes a variable by more than this share of its size.
pub const MAX_PROBE: f64 = 0.2;
/// The least spacing of a first stencil under noise. Its digits keep the probes off round numbers.
pub const LEAST_FIRST_SPACING: f64 = 0.0000987654321;
/// Probes shrink to this share to stay clear of a bound. A nearer variable gets a probe of its own.
const NEAR_BOUND: f64 = 0.03;

pub struct Stencil {
    pub centre: Centre,
    pub hessian: Hessian,
    pub spacing: f64,
    /// One for each column of L.
    pub rays: Vec<Ray>,
    /// A ray that needs no probe, and the slope along its direction.
    pub known_slope: Option<(usize, f64)>,
    /// Groups of rays among which all curvature is measured: lines, planes and larger ones.
    pub blocks: Vec<Vec<usize>>,
    pub probes: Vec<Probe>,
}

/// A direction with the length at which it is probed.
#[derive(Clone)]
pub struct Ray {
    pub direction: Direction,
    /// The first probe's offset, as a signed multiple of the direction.
    pub h: f64,
    /// Whether the variables' sizes, and not the spacing, set h.
    pub is_capped: bool,
    /// The second difference that the model expects.
    pub expected: f64,
}

/// A multiple of one ray, or of the sum of two.
#[derive(Clone, Copy)]
pub struct Probe {
    ray: usize,
    across: Option<usize>,
    times: f64,
}

/// How far apart probes lie.
#[derive(Clone, Copy)]
pub struct Spacing {
    /// In the Hessian's norm, so that f rises by half its square.
    pub length: f64,
    /// The least share of some variable's size that each probe spans.
    pub least_share: f64,
    /// The most share of any variable's size.
    pub most_share: f64,
    /// The share down to which probes shrink to stay clear of a bound.
    pub near_share: f64,
    /// How many times its h a ray must be free of the bounds.
    pub clearance: f64,
}

impl Spacing {
    pub fn of(length: f64) -> Self {
        Self {
            length,
            least_share: 0.0,
            most_share: MAX_PROBE,
            near_share: NEAR_BOUND,
            clearance: 2.0,
        }
    }
}

impl Ray {
    /// The offset of its first probe.
    pub fn probe(&self) -> Offset {
        self.direction.unit.clone().scaled(self.h)
    }

    /// Whether it is probed on both sides, and may be part of a plane: it is not beside a bound.
    pub fn is_shared(&self) -> bool {
        self.direction.own_variable.is_none()
    }
}

impl Probe {
    fn first(ray: usize) -> Self {
        Self { ray, across: None, times: 1.0 }
    }
}

impl Stencil {
    /// One probe along each column of `parent`'s factor, around `x`.
    pub fn new(oracle: &Oracle, parent: &Model, x: Vector, spacing: Spacing) -> Self {
        Self::along_columns(oracle, parent.hessian.clone(), parent.maturity, x, spacing)
    }

    /// The same, less the probe along the step from `parent`, on which f has `slope` at `x`.
    pub fn after_step(
        oracle: &Oracle,
        parent: &Model,
        x: Vector,
        spacing: Spacing,
        slope: f64,
    ) -> Self {
        let step = &x - &parent.iterate.x;
        let mut hessian = parent.hessian.clone();
        let facing = hessian.face(&step);
        let mut stencil = Self::along_columns(oracle, hessian, parent.maturity, x, spacing);
        let is_intact = stencil
            .rays
            .iter()
            .all(|ray| ray.direction.own_variable.is_none_or(|i| step[i] == 0.0));
        if let Some((ray, length)) =
            facing.filter(|&(ray, _)| is_intact && stencil.rays[ray].is_shared())
        {
            stencil.known_slope = Some((ray, slope / length));
            stencil.probes.remove(ray);
        }
        stencil
    }

    fn along_columns(
        oracle: &Oracle,
        mut hessian: Hessian,
        maturity: Maturity,
        x: Vector,
        spacing: Spacing,
    ) -> Self {
        let (space, hidden) = (&oracle.space, oracle.hidden.as_ref());
        let (sizes, grain) = (space.sizes(&x), space.grain(&x));
        let resolvable =
            if maturity == Maturity::Blank { 0.0 } else { hessian.length_of_grain(&grain) };
        let length = spacing.length.max(resolvable);
        let margins = space.map(|i| space.margin(i, x[i]) / spacing.clearance);
        let limits = sizes.zip_map(&margins, |size, margin| {
            let near = if margin > 0.0 { spacing.near_share } else { NEAR_BOUND };
            margin.clamp(near * size, spacing.most_share * size)
        });
        let h_of = |unit: &Offset| {
            let wanted = if spacing.least_share > 0.0 {
                length.max(spacing.least_share / unit.share_of(&sizes))
            } else {
                length
            };
            // The factor keeps round-off from taking a probe past its limit.
            let h = wanted.min(0.999 / unit.share_of(&limits));
            let is_resolved = resolvable > 0.0 && h >= resolvable;
            (if is_resolved { h } else { h.max(unit.share_of(&grain).recip()) }, h < wanted)
        };
        let directions = hessian.directions(&margins, |unit| h_of(unit).0);
        let ray = |direction: Direction| {
            let (mut h, is_capped) = h_of(&direction.unit);
            if let (Some(i), &Offset::Axis(_, unit)) = (direction.own_variable, &direction.unit) {
                let side = space.roomier_side(i, x[i]);
                h = side * h.min(0.5 * space.room(i, x[i], side) / unit);
            } else if hidden.is_some_and(|edge| direction.unit.dot(&edge.normal) > 0.0) {
                h = -h;
            }
            Ray { direction, h, is_capped, expected: h * h }
        };
        let rays: Vec<Ray> = directions.into_iter().map(ray).collect();
        let probes = (0..rays.len()).map(Probe::first).collect();
        Self {
            centre: Centre::new(space, x),
            hessian,
            spacing: length,
            rays,
            known_slope: None,
            blocks: Vec::new(),
            probes,
        }
    }

    pub fn len(&self) -> usize {
        self.probes.len()
    }

    /// How many more probes it takes to measure to `depth`.
    pub fn cost_of(&self, depth: Depth) -> usize {
        let size = match depth {
            Depth::Slopes => return 0,
            Depth::Lines => 1,
            Depth::Planes => 2,
            Depth::Whole => self.hessian.largest_block(),
        };
        let shared = self.rays.iter().filter(|ray| ray.is_shared()).count();
        let beside_bounds = if depth == Depth::Planes { 0 } else { self.rays.len() - shared };
        blocks::cost_of_cover(size, shared) + beside_bounds
    }

    /// Spends up to `slots` more probes on curvature: in blocks of random rays, then beside the bounds.
    pub fn deepen(&mut self, rng: &mut ChaCha8Rng, slots: usize) {
        let (mut shared, own): (Vec<usize>, Vec<usize>) =
            (0..self.rays.len()).partition(|&c| self.rays[c].is_shared());
        shared.shuffle(rng);
        let total = self.probes.len() + slots;
        let mut unused = shared.as_slice();
        for size in blocks::sizes(shared.len(), self.hessian.largest_block(), slots) {
            let block;
            (block, unused) = unused.split_at(size);
            for (k, &ray) in block.iter().enumerate() {
                self.probes.push(self.second_probe(ray));
                self.probes.extend(
                    block[..k]
                        .iter()
                        .map(|&other| Probe { across: Some(other), ..Probe::first(ray) }),
                );
            }
            self.blocks.push(block.to_vec());
        }
        for ray in own.into_iter().take(total - self.probes.len()) {
            self.probes.push(self.second_probe(ray));
        }
    }

    /// Scales the columns of L so that every shared ray has the same h. The eigenvalues of a block are
    /// then second differences, and share one noise level.
    pub fn equalise(&mut self) {
        for (c, ray) in self.rays.iter_mut().enumerate().filter(|(_, ray)| ray.is_shared()) {
            let factor = ray.h.abs() / self.spacing;
            if factor != 1.0 && factor.powi(2).is_normal() {
                self.hessian.rescale_block(&[c], &Spectrum::line(factor.powi(-2)));
                ray.direction.unit = ray.direction.unit.clone().scaled(factor);
                ray.h = self.spacing.copysign(ray.h);
            }
        }
    }

    /// Measures to `depth`, and takes a second probe beside each bound.
    pub fn deepen_to(&mut self, rng: &mut ChaCha8Rng, depth: Depth) {
        if depth == Depth::Lines {
            self.blocks.extend(
                (0..self.rays.len()).filter(|&c| self.rays[c].is_shared()).map(|c| vec![c]),
            );
        } else {
            self.deepen(rng, self.cost_of(depth));
        }
        let lacks_second = |&c: &usize| {
            depth == Depth::Lines || depth == Depth::Planes && !self.rays[c].is_shared()
        };
        let seconds: Vec<Probe> =
            (0..self.rays.len()).filter(lacks_second).map(|ray| self.second_probe(ray)).collect();
        self.probes.extend(seconds);
    }

    /// Behind the centre or, beside a bound, twice as far ahead.
    pub fn second_probe(&self, ray: usize) -> Probe {
        Probe { times: if self.rays[ray].is_shared() { -1.0 } else { 2.0 }, ..Probe::first(ray) }
    }

    pub fn terms(&self, probe: Probe) -> Vec<(&Offset, f64)> {
        let rays = std::iter::once(probe.ray).chain(probe.across).map(|c| &self.rays[c]);
        rays.map(|ray| (&ray.direction.unit, probe.times * ray.h)).collect()
    }

    pub fn queries(&self, space: &Space) -> Vec<Query> {
        let mut planes = vec![None; self.rays.len()];
        for (plane, block) in self.blocks.iter().enumerate() {
            for &ray in block {
                planes[ray] = Some(plane as u32);
            }
        }
        let query = |&probe: &Probe| Query {
            plane: planes[probe.ray],
            ..self.centre.probe(space, &self.terms(probe)).into()
        };
        self.probes.iter().map(query).collect()
    }

    /// The same for a step, which wants a slope along each ray and can do without curvature.
    pub fn queries_for_step(&self, space: &Space) -> Vec<Query> {
        let is_first = |probe: &Probe| probe.across.is_none() && probe.times == 1.0;
        let need = |probe| if is_first(probe) { Need::Wanted } else { Need::Spare };
        let queries = self.queries(space).into_iter().zip(&self.probes);
        queries.map(|(query, probe)| query.with(need(probe))).collect()
    }

    /// Gives a late backward probe the value that the forward one and the expected curvature imply, so
    /// that its ray keeps its place in a block: f(x − d) = 2f(x) − f(x + d) + dᵀHd.
    pub fn mirror_late(&self, f: f64, replies: &[Reply], values: &mut [f64]) {
        let mut mirrored = vec![None; self.rays.len()];
        for ((probe, &reply), value) in self.probes.iter().zip(replies).zip(values) {
            match (probe.across, probe.times, reply) {
                (None, 1.0, Reply::Value(ahead)) => {
                    // A probe that changes nothing at all shows no curvature.
                    let second = if ahead == f { 0.0 } else { self.rays[probe.ray].expected };
                    mirrored[probe.ray] = Some(2.0 * f - ahead + second);
                }
                (None, -1.0, Reply::Late) => *value = mirrored[probe.ray].unwrap_or(*value),
                _ => {}
            }
        }
    }

    /// Adds `probes`, each a little nearer than one that failed, and gives their queries.
    pub fn add_retries(&mut self, space: &Space, probes: Vec<Probe>) -> Vec<Query> {
        let first = self.probes.len();
        let nearer = |probe: Probe| Probe { times: RETRY_SHARE * probe.times, ..probe };
        self.probes.extend(probes.into_iter().map(nearer));
        let query = |&probe: &Probe| self.centre.probe(space, &self.terms(probe)).into();
        self.probes[first..].iter().map(query).collect()
    }

    /// `f` is the value at the centre, and `values` are those of the probes.
    pub fn differences(&self, f: f64, values: &[f64]) -> Differences {
        let mut differences = Differences::new(self.rays.len());
        for (probe, value) in self.probes.iter().zip(values).filter(|(_, value)| value.is_finite())
        {
            differences.record(probe.ray, probe.across, probe.times, value - f);
        }
        differences
    }

    /// The rays whose slope is unknown, because their probes failed.
    pub fn lost_rays(&self, differences: &Differences) -> Vec<usize> {
        let is_known = |c: usize| self.known_slope.is_some_and(|(ray, _)| ray == c);
        let is_lost = |&c: &usize| differences.slope(c, 0.0).is_none() && !is_known(c);
        (0..self.rays.len()).filter(is_lost).collect()
    }
}
