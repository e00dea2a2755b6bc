//! A survey for an audit: every lost probe is tried again, and the raw curvatures are kept.

use super::{
    Probe, Ray, Survey,
    curvature::{Block, Purpose},
};
use crate::{Vector, model::Model, run::Run, shift::Shift};

const RETRIES: usize = 3;
/// Above this many variables, the principal directions are too many to hold.
const MAX_PRINCIPAL: usize = 300;

pub struct Inspection {
    pub model: Model,
    /// Each ray with its second difference, f(x + d) − 2f(x) + f(x − d).
    pub rays: Vec<(Ray, Option<f64>)>,
    /// Each principal direction of the blocks, as long as a probe, with its second difference.
    pub principal: Vec<(Shift, f64)>,
    /// Whether every probe, or a retry of it, has a value.
    pub is_complete: bool,
}

impl Inspection {
    /// The rays that have a second difference, with it.
    pub fn measured(&self) -> impl Iterator<Item = (&Ray, f64)> {
        self.rays.iter().filter_map(|(ray, second)| Some((ray, (*second)?)))
    }
}

impl Survey {
    /// `f` is the value at the centre.
    pub async fn inspect(mut self, run: &mut Run, parent: &Model, f: f64) -> Inspection {
        let mut values = run.evaluate(self.queries(run)).await;
        let mut newest = 0;
        for _ in 0..RETRIES {
            let tried = self.probes[newest..].iter().zip(&values[newest..]);
            let lost: Vec<Probe> =
                tried.filter(|(_, value)| value.is_infinite()).map(|(&probe, _)| probe).collect();
            let is_wall = lost.len() > 4 + (values.len() - newest) / 2;
            if is_wall {
                break;
            }
            newest = values.len();
            values.extend(self.retry(run, lost).await);
        }
        let is_complete = values[newest..].iter().all(|value| value.is_finite());
        let (rises, slopes) = self.read(run, parent, f, &values);
        let blocks =
            if self.rays.len() <= MAX_PRINCIPAL { self.fit_blocks(&rises) } else { Vec::new() };
        let principal = blocks.iter().flat_map(|block| self.principal_directions(block)).collect();
        let rays = self
            .rays
            .iter()
            .enumerate()
            .map(|(c, ray)| (ray.clone(), rises.second_difference(c)))
            .collect();
        Inspection {
            model: self.fit(run, parent, f, &rises, &slopes, Purpose::Audit),
            rays,
            principal,
            is_complete,
        }
    }

    fn principal_directions<'a>(
        &'a self,
        block: &'a Block,
    ) -> impl Iterator<Item = (Shift, f64)> + 'a {
        let directions = block.spectrum.directions.column_iter().zip(&block.spectrum.curvatures);
        directions.map(|(weights, curvature)| {
            let parts = || block.rays.iter().map(|&c| &self.rays[c]).zip(weights.iter());
            let reach =
                parts().fold(0.0, |sum: f64, (ray, weight)| sum.hypot(weight / ray.reach)).recip();
            let mut sum = Vector::zeros(self.rays.len());
            parts().for_each(|(ray, weight)| ray.direction.unit.add_to(&mut sum, weight * reach));
            (Shift::Dense(sum), curvature * reach * reach)
        })
    }
}
