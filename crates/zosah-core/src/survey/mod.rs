//! The probes around one point: which to take, and the model that their values give.

mod blocks;
mod curvature;
mod fit;
mod inspection;
mod rises;

use rand::seq::SliceRandom;

use crate::{
    Query, Vector,
    metric::{Direction, Metric},
    model::{Depth, Maturity, Model},
    run::Run,
    shift::{Centre, Shift},
};
pub use blocks::probes_for_all_curvatures;
pub use inspection::Inspection;

/// No probe changes a variable by more than this share of its size.
const MAX_SHARE: f64 = 0.2;
/// Probes shrink to this share to stay clear of a bound. A nearer variable gets a probe of its own.
const NEAR_SHARE: f64 = 0.03;

pub struct Survey {
    pub centre: Centre,
    metric: Metric,
    spacing: f64,
    /// One for each column of the metric.
    rays: Vec<Ray>,
    /// A ray that needs no probe, and the slope along its direction.
    known_slope: Option<(usize, f64)>,
    /// Groups of rays among which all curvature is measured: lines, planes and larger ones.
    blocks: Vec<Vec<usize>>,
    probes: Vec<Probe>,
}

/// A direction of the metric with the length at which it is probed.
#[derive(Clone)]
pub struct Ray {
    pub direction: Direction,
    /// The first probe's offset, as a signed multiple of the direction.
    pub reach: f64,
    /// Whether the variables' sizes, and not the spacing, set the reach.
    pub is_capped: bool,
}

/// A multiple of one ray, or of the sum of two.
#[derive(Clone, Copy)]
struct Probe {
    ray: usize,
    across: Option<usize>,
    times: f64,
}

/// How far apart probes lie.
#[derive(Clone, Copy)]
pub struct Spacing {
    /// In the metric, so that f rises by half its square.
    pub length: f64,
    /// The least share of some variable's size that each probe spans.
    pub least_share: f64,
    /// How many times its reach a ray must be free of the bounds.
    pub clearance: f64,
}

impl Spacing {
    pub fn of(length: f64) -> Self {
        Self { length, least_share: 0.0, clearance: 2.0 }
    }
}

impl Ray {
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

impl Survey {
    /// One probe along each direction of `parent`'s metric, around `x`.
    pub fn new(run: &Run, parent: &Model, x: Vector, spacing: Spacing) -> Self {
        Self::in_metric(run, parent.metric.clone(), parent.maturity, x, spacing)
    }

    /// The same, less the probe along the step from `parent`, on which f has `slope` at `x`.
    pub fn after_step(run: &Run, parent: &Model, x: Vector, spacing: Spacing, slope: f64) -> Self {
        let step = &x - &parent.site.x;
        let mut metric = parent.metric.clone();
        let facing = metric.face(&step);
        let mut survey = Self::in_metric(run, metric, parent.maturity, x, spacing);
        let is_intact =
            survey.rays.iter().all(|ray| ray.direction.own_variable.is_none_or(|i| step[i] == 0.0));
        if let Some((ray, length)) =
            facing.filter(|&(ray, _)| is_intact && survey.rays[ray].is_shared())
        {
            survey.known_slope = Some((ray, slope / length));
            survey.probes.remove(ray);
        }
        survey
    }

    fn in_metric(
        run: &Run,
        mut metric: Metric,
        maturity: Maturity,
        x: Vector,
        spacing: Spacing,
    ) -> Self {
        let space = &run.space;
        let (sizes, grain) = (space.sizes(&x), space.grain(&x));
        let resolvable =
            if maturity == Maturity::Blank { 0.0 } else { metric.length_of_grain(&grain) };
        let length = spacing.length.max(resolvable);
        let margins = space.map(|i| space.margin(i, x[i]) / spacing.clearance);
        let limits = sizes
            .zip_map(&margins, |size, margin| margin.clamp(NEAR_SHARE * size, MAX_SHARE * size));
        let reach_of = |unit: &Shift| {
            let wanted = if spacing.least_share > 0.0 {
                length.max(spacing.least_share / unit.share_of(&sizes))
            } else {
                length
            };
            // The factor keeps round-off from taking a probe past its limit.
            let reach = wanted.min(0.999 / unit.share_of(&limits));
            let is_resolved = resolvable > 0.0 && reach >= resolvable;
            (
                if is_resolved { reach } else { reach.max(unit.share_of(&grain).recip()) },
                reach < wanted,
            )
        };
        let directions = metric.directions(&margins, |unit| reach_of(unit).0);
        let ray = |direction: Direction| {
            let (mut reach, is_capped) = reach_of(&direction.unit);
            if let (Some(i), &Shift::Axis(_, unit)) = (direction.own_variable, &direction.unit) {
                let side = space.roomier_side(i, x[i]);
                reach = side * reach.min(0.5 * space.room(i, x[i], side) / unit);
            } else if run.wall.as_ref().is_some_and(|wall| direction.unit.dot(&wall.normal) > 0.0) {
                reach = -reach;
            }
            Ray { direction, reach, is_capped }
        };
        let rays: Vec<Ray> = directions.into_iter().map(ray).collect();
        let probes = (0..rays.len()).map(Probe::first).collect();
        Self {
            centre: Centre::new(space, x),
            metric,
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
            Depth::Whole => self.metric.largest_block(),
        };
        let shared = self.rays.iter().filter(|ray| ray.is_shared()).count();
        let beside_bounds = if depth == Depth::Planes { 0 } else { self.rays.len() - shared };
        blocks::cost_of_cover(size, shared) + beside_bounds
    }

    /// Spends up to `slots` more probes on curvature: in blocks of random rays, then beside the bounds.
    pub fn deepen(&mut self, run: &mut Run, slots: usize) {
        let (mut shared, own): (Vec<usize>, Vec<usize>) =
            (0..self.rays.len()).partition(|&c| self.rays[c].is_shared());
        shared.shuffle(&mut run.rng);
        let total = self.probes.len() + slots;
        let mut unused = shared.as_slice();
        for size in blocks::sizes(shared.len(), self.metric.largest_block(), slots) {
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

    /// Behind the centre or, beside a bound, twice as far ahead.
    fn second_probe(&self, ray: usize) -> Probe {
        Probe { times: if self.rays[ray].is_shared() { -1.0 } else { 2.0 }, ..Probe::first(ray) }
    }

    fn offset(&self, probe: Probe) -> Vec<(&Shift, f64)> {
        let rays = std::iter::once(probe.ray).chain(probe.across).map(|c| &self.rays[c]);
        rays.map(|ray| (&ray.direction.unit, probe.times * ray.reach)).collect()
    }

    pub fn queries(&self, run: &Run) -> Vec<Query> {
        let mut planes = vec![None; self.rays.len()];
        for (plane, block) in self.blocks.iter().enumerate() {
            for &ray in block {
                planes[ray] = Some(plane as u32);
            }
        }
        let query = |&probe: &Probe| Query {
            point: self.centre.probe(&run.space, &self.offset(probe)),
            plane: planes[probe.ray],
        };
        self.probes.iter().map(query).collect()
    }

    /// Evaluates further probes, each at a slightly other spacing than one that failed.
    async fn retry(&mut self, run: &mut Run, probes: Vec<Probe>) -> Vec<f64> {
        let probes: Vec<Probe> =
            probes.into_iter().map(|probe| Probe { times: 0.9 * probe.times, ..probe }).collect();
        let queries = probes
            .iter()
            .map(|&probe| self.centre.probe(&run.space, &self.offset(probe)).into())
            .collect();
        self.probes.extend(probes);
        run.evaluate(queries).await
    }
}
