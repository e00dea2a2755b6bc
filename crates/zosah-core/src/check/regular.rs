//! The test of a regular minimum: the Hessian is positive, f is a parabola well beyond the Newton step,
//! and that step gains as predicted. None of this depends on the variables' scales.

use super::{
    floor::may_be_walled,
    inspection::Inspection,
    lanczos,
    smoothness::{WIDE, WideProbes, find_kink},
};
use crate::{
    model::{Depth, Model},
    search::Oracle,
    space::{Iterate, Offset, Space},
    step::{DELIVERED, LineSearch, VANISHING},
};

/// The parabola must hold for this many Newton steps.
const WITHIN_RADIUS: f64 = 6.0;
/// The least curvature must be this many times the error that cubic terms cause.
const ABOVE_ERROR: f64 = 20.0;
/// Where f was heading for zero, the last step may leave this share of it, and of each variable.
pub const LEFT: f64 = 1e-3;
/// Rays serve for the wide probes if their scaled Hessian has no eigenvalue below this.
pub const CONJUGATE: f64 = 0.3;

/// A stencil, with the Newton step that it gave.
pub struct Evidence {
    pub inspection: Inspection,
    pub line: LineSearch,
    /// Whether the whole Hessian is known.
    pub is_whole: bool,
    /// Whether the first stencil of the check has failed to show a bowl, or several checks have before.
    pub is_troubled: bool,
    /// Conjugate probes with their second differences, and a wider one along each.
    pub probes: Vec<(Offset, f64)>,
    pub wide: WideProbes,
}

impl Evidence {
    /// Whether the first stencil has shown no bowl, or the walls of a valley could pass for this one.
    pub fn may_be_valley(&self, space: &Space) -> bool {
        self.is_troubled
            || may_be_walled(self.inspection.condition(space), self.inspection.widest(space))
    }

    /// Whether the point is a regular minimum in all variables that have an effect.
    pub async fn is_regular(&self, oracle: &mut Oracle) -> bool {
        let Self { inspection, line, is_whole, .. } = self;
        let (f, predicted) = (line.origin.f, line.predicted_decrease());
        // Without the whole Hessian, the true step may be `times` longer.
        let is_last = |oracle: &Oracle, times: f64| {
            let thresholds = oracle.thresholds().lenient();
            times * predicted <= oracle.noise.significant_change(f)
                || thresholds.is_last_step(f, times * line.share, times * predicted, *is_whole)
        };
        let is_delivered = !is_whole
            || line.is_kept(&oracle.thresholds()) && leaves_little(oracle, inspection, line);
        // Heavy noise blurs a curved valley into a bowl. A step that gains much of f is still on its way.
        let is_under_way = oracle.thresholds().is_coarse(f)
            && predicted > oracle.noise.significant_change(f)
            && !line.is_vanishing();
        if is_under_way
            || !is_last(oracle, 1.0)
            || !is_delivered
            || inspection.is_too_wide(&oracle.space)
            || inspection.uncertain_ray(&oracle.thresholds()).is_some()
        {
            return false;
        }
        let Some(error) = self.parabola_error(oracle).await else {
            return false;
        };
        let least = match inspection.model.depth {
            _ if *is_whole && inspection.conjugacy < CONJUGATE => Some(1.0),
            _ if *is_whole => Some(inspection.conjugacy),
            Depth::Slopes | Depth::Lines => None,
            _ => lanczos::least_curvature(oracle, inspection)
                .await
                .filter(|least| is_last(oracle, 0.5 / least)),
        };
        match least {
            Some(least) if least >= ABOVE_ERROR * error && !oracle.thresholds().is_coarse(f) => {
                true
            }
            // On one side alone, a cubic and a quartic term may cancel.
            Some(least) if least >= error => {
                find_kink(oracle, inspection, &self.probes, false).await.is_none()
            }
            _ => false,
        }
    }

    /// The relative error of the second differences, if all are clearly positive and f is a parabola
    /// well beyond the step.
    pub async fn parabola_error(&self, oracle: &mut Oracle) -> Option<f64> {
        let Self { inspection, line, .. } = self;
        if inspection.lost.is_some() || !inspection.is_convex(inspection.resolution(&oracle.noise))
        {
            return None;
        }
        let parabola = self.wide.test(oracle, inspection, &self.probes).await?;
        let is_within = line.predicted_decrease() <= oracle.noise.significant_change(line.origin.f)
            || WITHIN_RADIUS * line.norm() <= parabola.radius;
        (is_within && parabola.error * WIDE <= 1.0).then_some(parabola.error)
    }
}

/// Whether a step that was judged by its length, because f was heading for zero, has come near zero.
fn leaves_little(oracle: &Oracle, inspection: &Inspection, line: &LineSearch) -> bool {
    let (f, gain) = (line.origin.f, line.gain());
    // What the step was foretold to leave is no zero, and so has digits of its own to be settled.
    let (left, miss) = (line.best().f.abs(), (gain - line.predicted_decrease()).abs());
    let is_foretold = miss < DELIVERED * left && miss > oracle.thresholds().least_real_gain(left);
    gain < VANISHING * f.abs()
        || left <= LEFT * f.abs()
            && !is_foretold
            && settles_digits(oracle, &inspection.model, &line.best_iterate(&oracle.space))
            // A step down the wall of a bent valley takes nearly all of f too.
            && !may_be_walled(inspection.condition(&oracle.space), line.share)
        || oracle.thresholds().is_negligible(f, line.share, gain)
}

/// Whether what is left of f holds each variable within the tolerance, or close to its own value, which
/// may be far below its size: δxᵢ = √(2f·(H⁻¹)ᵢᵢ).
fn settles_digits(oracle: &Oracle, model: &Model, Iterate { x, f }: &Iterate) -> bool {
    let error = model.hessian.extents() * (2.0 * f.abs()).sqrt();
    let sizes = oracle.space.modest_sizes(x);
    error <= (&sizes * oracle.tolerance()).sup(&(x.abs().inf(&sizes) * LEFT))
}
