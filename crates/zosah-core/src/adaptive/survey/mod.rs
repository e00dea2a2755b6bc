//! The probes around one point: which to take, and the model that their values give.

mod blocks;
mod fit;
mod rises;

use rand::seq::SliceRandom;

use super::{
    metric::{Direction, Metric},
    model::{Depth, Maturity, Model},
};
use crate::{
    Query, Vector,
    run::Run,
    shift::{Centre, Shift},
};
pub use fit::Fit;

/// No probe changes a variable by more than this share of its size.
const MAX_SHARE: f64 = 0.2;
const ORDER: usize = 0;
const REST: usize = 3;

pub struct Survey {
    pub centre: Centre,
    metric: Metric,
    spacing: f64,
    /// One for each column of the metric.
    pub rays: Vec<Ray>,
    /// Groups of rays among which the whole curvature is measured: lines, planes and larger ones.
    blocks: Vec<Vec<usize>>,
    probes: Vec<Probe>,
}

/// A direction of the metric with the length at which it is probed.
pub struct Ray {
    pub direction: Direction,
    /// The first probe's offset, as a signed multiple of the direction.
    pub reach: f64,
    /// Whether the variables' sizes, and not the spacing, set the reach.
    pub is_capped: bool,
}

/// A multiple of one ray, or of the sum of two.
#[derive(Clone, Copy)]
pub struct Probe {
    ray: usize,
    across: Option<usize>,
    times: f64,
}

impl Probe {
    fn first(ray: usize) -> Self {
        Self { ray, across: None, times: 1.0 }
    }
}

/// How far apart probes lie.
#[derive(Clone, Copy)]
pub struct Spacing {
    /// In the metric, so that f rises by half its square.
    pub length: f64,
    /// The least share of some variable's size that each probe spans.
    pub least_share: f64,
    /// How many times its reach each ray must be free of the bounds.
    pub clearance: f64,
}

impl Spacing {
    pub fn of(length: f64) -> Self {
        Self { length, least_share: 0.0, clearance: 2.0 }
    }
}

impl Survey {
    /// One probe along each direction of `parent`'s metric, around `x`.
    pub fn new(run: &Run, parent: &Model, x: Vector, spacing: Spacing) -> Self {
        let space = &run.space;
        let (sizes, grain) = (space.sizes(&x), space.grain(&x));
        let mut metric = parent.metric.clone();
        let length = if parent.maturity == Maturity::Blank { spacing.length } else { spacing.length.max(metric.length_of_grain(&grain)) };
        let wanted = |unit: &Shift| {
            let (share, least) = (unit.share_of(&sizes), unit.share_of(&grain).recip());
            let reach = length.max(spacing.least_share / share);
            (reach.min(MAX_SHARE / share).max(least), reach * share > MAX_SHARE)
        };
        let margins = space.map(|i| space.margin(i, x[i]) / spacing.clearance);
        let directions = metric.directions(&margins, |unit| wanted(unit).0);
        let rays: Vec<Ray> = (directions.into_iter())
            .map(|direction| {
                let (mut reach, is_capped) = wanted(&direction.unit);
                if let Shift::Axis(i, unit) = direction.unit
                    && direction.own_variable.is_some()
                {
                    let side = space.roomier_side(i, x[i]);
                    reach = side * reach.min(0.5 * space.room(i, x[i], side) / unit);
                } else if run.wall.as_ref().is_some_and(|wall| direction.unit.dot(&wall.normal) > 0.0) {
                    reach = -reach;
                }
                Ray { direction, reach, is_capped }
            })
            .collect();
        // A variable that stays pressed against its bound need not be probed at every step.
        let rests = |ray: &Ray| {
            let stays = |i: usize| x[i] == parent.site.x[i] && space.is_held(i, x[i], parent.gradient[i]);
            ray.direction.own_variable.is_some_and(stays) && run.step % REST as u64 != 0
        };
        let probes = (0..rays.len()).filter(|&c| !rests(&rays[c])).map(Probe::first).collect();
        Self { centre: Centre::new(space, x), metric, spacing: length, rays, blocks: Vec::new(), probes }
    }

    pub fn len(&self) -> usize {
        self.probes.len()
    }

    fn shared_rays(&self) -> Vec<usize> {
        (0..self.rays.len()).filter(|&c| self.rays[c].direction.own_variable.is_none()).collect()
    }

    /// How many more probes it takes to measure to `depth`.
    pub fn cost_of(&self, depth: Depth) -> usize {
        let count = self.shared_rays().len();
        let size = match depth {
            Depth::Slopes => return 0,
            Depth::Lines => 1,
            Depth::Planes => 2,
            Depth::Whole => self.metric.largest_block(),
        };
        blocks::cost_in_blocks_of(size, count)
    }

    /// Spends up to `slots` more probes on curvature, in blocks as large as they pay for.
    pub fn deepen(&mut self, run: &mut Run, slots: usize) {
        let mut order = self.shared_rays();
        match ORDER {
            0 => order.shuffle(&mut run.rng),
            1 => {}
            _ => order.reverse(),
        }
        let firsts = self.probes.len();
        let mut rest = order.as_slice();
        for size in blocks::sizes(order.len(), self.metric.largest_block(), slots) {
            let block;
            (block, rest) = rest.split_at(size);
            for (k, &a) in block.iter().enumerate() {
                self.probes.push(self.second_probe(a));
                self.probes.extend(block[..k].iter().map(|&b| Probe { across: Some(b), ..Probe::first(a) }));
            }
            self.blocks.push(block.to_vec());
        }
        let left = slots - (self.probes.len() - firsts);
        self.attend_to_bounds(firsts, left);
    }

    /// Spends up to `slots` probes on the variables near their bounds: resting ones first, then curvature.
    fn attend_to_bounds(&mut self, firsts: usize, slots: usize) {
        let mut is_probed = vec![false; self.rays.len()];
        for probe in &self.probes[..firsts] {
            is_probed[probe.ray] = true;
        }
        let own = self.own_rays();
        let woken = own.iter().filter(|&&c| !is_probed[c]).map(|&c| Probe::first(c));
        let probes: Vec<Probe> = woken.chain(own.iter().map(|&c| self.second_probe(c))).take(slots).collect();
        self.probes.extend(probes);
    }

    pub fn own_rays(&self) -> Vec<usize> {
        (0..self.rays.len()).filter(|&c| self.rays[c].direction.own_variable.is_some()).collect()
    }

    /// Behind the centre or, beside a bound, twice as far ahead.
    fn second_probe(&self, ray: usize) -> Probe {
        let times = if self.rays[ray].direction.own_variable.is_some() { 2.0 } else { -1.0 };
        Probe { times, ..Probe::first(ray) }
    }

    fn offset(&self, probe: Probe) -> Vec<(&Shift, f64)> {
        let rays = std::iter::once(probe.ray).chain(probe.across).map(|c| &self.rays[c]);
        rays.map(|ray| (&ray.direction.unit, probe.times * ray.reach)).collect()
    }

    pub fn queries(&self, run: &Run) -> Vec<Query> {
        let mut planes = vec![None; self.rays.len()];
        for (plane, block) in self.blocks.iter().enumerate() {
            for &c in block {
                planes[c] = Some(plane as u32);
            }
        }
        let query = |&probe: &Probe| {
            
            Query { point: self.centre.probe(&run.space, &self.offset(probe)), plane: planes[probe.ray] }
        };
        self.probes.iter().map(query).collect()
    }
}
