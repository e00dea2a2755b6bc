//! Among many variables, a model cannot rest on enough points to learn the curvature. Each new centre
//! then gets a short probe on each axis, and the model keeps only those and the latest trials.

use super::{
    opening::{axis_probes, complete},
    plan::Plan,
    secant::Secants,
    state::State,
};
use crate::{
    Need, Vector,
    check::FEW_VARIABLES,
    noise::AIM,
    search::{Oracle, Sample},
    space::FIRST_CHECK_SHARE,
};

/// The probes' spacing over the step, up to a step of one size.
pub const OF_STEP: f64 = 3e-3;
/// The trials that the model keeps.
const TRAIL: usize = 10;

#[derive(Default)]
pub struct Differencing {
    pub secants: Secants,
    trail: Vec<Vector>,
}

impl State {
    pub fn is_large(&self) -> bool {
        self.sizes.len() > FEW_VARIABLES
    }

    /// Lets the probes around the first of the `trials` ride in their round.
    pub fn speculate(&mut self, oracle: &mut Oracle, trials: &[Vector], plan: &Plan) {
        self.spacings = self
            .blurs(plan.precision.sigma)
            .map(|blur| blur.max(OF_STEP * plan.length.min(1.0)).max(FIRST_CHECK_SHARE));
        let ahead = self.axis_places(oracle, &trials[0], plan);
        oracle.send_ahead(
            ahead.iter().map(|x| oracle.space.point(&oracle.space.settle(x)).into()).collect(),
        );
        self.differences.trail.extend(trials.iter().cloned());
    }

    /// Moves to `centre`, with new probes.
    pub async fn difference_at(&mut self, oracle: &mut Oracle, centre: Sample, plan: &Plan) {
        let places = self.axis_places(oracle, &centre.x, plan);
        let trail = &mut self.differences.trail;
        trail.drain(..trail.len().saturating_sub(TRAIL));
        trail.push(self.centre.x.clone());
        self.archive.retain(|sample| trail.contains(&sample.x));
        oracle.recent.retain(|sample| trail.contains(&sample.x));
        let (step, before) = (&centre.x - &self.centre.x, self.model.jacobian.clone());
        let samples = oracle.samples_eagerly(&places, |_| Need::Wanted).await;
        oracle.forget_riders();
        complete(oracle, self, centre, &places, samples).await;
        if self.share(&step) > 3.0 * self.spacings.min() {
            self.differences.secants.push(step, &self.model.jacobian - before);
        }
    }

    /// Once the gain is near the noise, forward differences would mislead.
    fn axis_places(&self, oracle: &mut Oracle, x: &Vector, plan: &Plan) -> Vec<Vector> {
        let sides = if plan.precision.is_noisy() && plan.promise < AIM * plan.precision.sigma {
            2
        } else {
            1
        };
        axis_probes(oracle, x, &self.spacings.component_mul(&self.sizes), sides * x.len())
    }
}
