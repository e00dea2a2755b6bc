//! The probes of a descent: how far out they lie, and which of them teach the model most.

use super::{opening::FIRST_SPACING, pace::Pace, plan::Plan, state::State};
use crate::{
    Matrix, Vector,
    check::{Precision, WIDEST_SHELL},
    linalg::order::median,
    model::{MODEL_POINTS, rim},
    noise::SIGNIFICANCE,
    search::Oracle,
};

/// Their spacing over the step.
const FOLLOW: f64 = 0.3;
/// It falls at most by these factors in a gradient's worth of probes: the second if the model predicts well.
const NARROWING: [f64; 2] = [0.7, 0.1];
/// The power of an axis's curvature by which its size shrinks.
const SKEW: f64 = 0.35;

impl State {
    /// The spacing along each axis at which its curvature stands clear of the noise `sigma`.
    pub fn blurs(&self, sigma: f64) -> Vector {
        self.bends().map(|bend| (2.0 * SIGNIFICANCE * sigma / bend).sqrt().min(WIDEST_SHELL))
    }

    /// Spaces the probes of a round of this `width`, around a step of this `length`.
    pub fn space_probes(&mut self, plan: &Plan, pace: &Pace, length: f64, width: usize) {
        let narrowing = NARROWING[usize::from(pace.predicts_well)]
            .powf((width as f64 / self.sizes.len() as f64).min(1.0));
        let (blurs, radius) = (self.blurs(plan.precision.sigma), self.radius);
        self.spacings.zip_apply(&blurs, |spacing, blur| {
            let followed = (FOLLOW * length).max(narrowing * *spacing).min(FIRST_SPACING);
            *spacing = blur.min(2.0 * *spacing).max(followed).min(radius).max(1e-14);
        });
    }

    /// Lets the sizes drift to where the curvatures are more even.
    pub fn rebalance(&mut self) {
        let bends = self.bends().component_div(&self.balance.component_mul(&self.balance));
        let median = median(bends.iter().map(|bend| bend.ln())).exp();
        self.balance.zip_apply(&bends, |factor, bend| {
            *factor = (*factor * (bend / median).powf(-SKEW).clamp(0.2, 3.0)).sqrt()
        });
    }

    /// The curvature that each axis has, or may have beside its slope.
    fn bends(&self) -> Vector {
        let slopes = self.model.surrogate.jacobian.abs().tr_mul(&self.sensitivities());
        (self.curvatures() + 0.1 * slopes).add_scalar(1e-100)
    }
}

/// Fills the `offsets`, which hold the trials, up to so many `slots`: with probes around the first trial,
/// and around the others if those leave room. Under roughness they go out to the shell, within `reach`.
pub fn add_probes(
    oracle: &mut Oracle,
    state: &State,
    precision: Precision,
    pace: &Pace,
    offsets: &mut Vec<Vector>,
    slots: usize,
    reach: f64,
) {
    let (lagrangian, n) = (state.lagrangian(), state.sizes.len());
    let mut centres = offsets.clone();
    centres.insert(if pace.lost > 0 { 0 } else { centres.len() }, Vector::zeros(n));
    for centre in &centres {
        let room = (slots - offsets.len()).min(if precision.is_rough {
            slots
        } else {
            n * (n + 3) / 2 + 2
        });
        let Some(shell) = (room > 0)
            .then(|| lagrangian.shell(centre, SIGNIFICANCE * precision.negligible(), WIDEST_SHELL))
            .flatten()
        else {
            break;
        };
        let stretch = |axis: &Vector| {
            let spacing = axis.normalize().component_mul(&state.spacings).norm();
            axis.normalize()
                * spacing.max(if precision.is_rough { axis.norm().min(reach) } else { 0.0 })
        };
        let axes: Vec<Vector> = shell.axes.iter().map(stretch).collect();
        let mut rim = rim(&axes, &mut oracle.rng);
        while rim.len() < 2 * room.min(MODEL_POINTS) {
            rim.push(Matrix::from_columns(&axes) * oracle.random_vector(n).normalize());
        }
        pace.failed.spare(state, centre, &mut rim, room);
        offsets.extend(lagrangian.probes(centre, &rim, offsets, room));
    }
}
