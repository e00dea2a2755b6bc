//! The check's stencils: one if the model was right, and more until the curvature stands clear of the noise.

use super::{inspection::Inspection, smoothness::WIDE};
use crate::{
    differences::{
        LEAST_FIRST_SPACING, Spacing, Stencil, TABLE_STRIDE, measure_noise, remeasure_noise,
    },
    model::{Depth, Maturity, Model},
    noise::{AIM, PRECISE},
    search::{Oracle, RETRIES},
    space::{Centre, FIRST_CHECK_SHARE, FIRST_STRIDE, HIDDEN_GRAIN, Iterate, MISJUDGED, Offset},
    step::{LineSearch, UNKEPT},
};

/// A second difference below this share of the resolved ones is lost in the noise.
const LOST_IN_NOISE: f64 = 0.3;
/// The whole Hessian is measured up to the first always, up to the second if planes could mislead,
/// and up to the third if it adds at most half to the cost of the run.
pub const FEW_VARIABLES: usize = 40;
pub const WHOLE_IF_NEEDED: usize = 300;
const MAX_WHOLE: usize = 1000;
/// The first stencil is this many times wider, for BFGS overrates the curvature of flat directions.
const FIRST_AIM: f64 = 1.7;
/// The most stencils of one check.
pub const PASSES: usize = 5;
/// The first stencil spans at least this share of the expected step.
const CHECK_SPACING: f64 = 0.5;

pub struct Passes {
    spacing: Spacing,
    depth: Depth,
    /// The stencils and the steps taken so far.
    count: usize,
    steps: usize,
    /// The widest spacing that is still allowed, after one gave a step that was not kept.
    widest: f64,
    /// Whether some stencil was too wide, and whether some stencil predicted no gain.
    has_overshot: bool,
    pub was_stationary: bool,
}

/// Whether the whole Hessian takes no more rounds than a Lanczos test would.
pub fn is_whole_cheap(oracle: &Oracle) -> bool {
    let (n, width) = (oracle.space.dimension(), oracle.width);
    n <= FEW_VARIABLES
        || n <= MAX_WHOLE && width.rounds_for(n * n / 2) <= FEW_VARIABLES / 2 * width.rounds_for(n)
}

/// The least spacing at which curvature stands clear of the noise.
fn narrowest_spacing(oracle: &Oracle, f: f64) -> f64 {
    let aim = AIM * (oracle.space.dimension() as f64 / 10.0).max(1.0).sqrt();
    (aim * oracle.noise.level(f)).sqrt()
}

/// Precise values allow wider probes, which resolve flatter directions: h² = σ^⅔·|f|^⅓.
pub fn least_spacing(oracle: &Oracle, f: f64) -> f64 {
    let sigma = oracle.noise.level(f);
    narrowest_spacing(oracle, f).max((sigma * (f.abs() / sigma).cbrt()).sqrt())
}

impl Passes {
    /// The first stencil is about as wide as the step that is left.
    pub async fn first(oracle: &mut Oracle, model: &mut Model) -> Self {
        let f = model.iterate.f;
        let mut spacing = Spacing {
            least_share: FIRST_CHECK_SHARE.max(10.0 * oracle.thresholds().finest()).min(1e-3),
            clearance: WIDE,
            ..Spacing::of(LEAST_FIRST_SPACING)
        };
        if model.maturity == Maturity::Blank {
            remeasure_noise(oracle, model).await;
            let stencil = plan(oracle, model, spacing, Depth::Lines);
            *model = Inspection::of(oracle, stencil, model).await.model;
        }
        let line = oracle.newton_line(model);
        let predicted = line.predicted_decrease();
        let is_last = oracle.thresholds().is_last_step(f, line.share, predicted, true)
            || predicted < oracle.margin(f);
        let step = if is_last { line.norm() } else { 0.0 };
        let narrowest = narrowest_spacing(oracle, f);
        let widest = if step > narrowest { WIDE * step } else { f64::INFINITY };
        spacing.length = least_spacing(oracle, f)
            .min(widest)
            .max(FIRST_AIM * narrowest)
            .max(CHECK_SPACING * step);
        let depth = if is_whole_cheap(oracle) { Depth::Whole } else { Depth::Planes };
        Self {
            spacing,
            depth,
            count: 0,
            steps: 0,
            widest: f64::INFINITY,
            has_overshot: false,
            was_stationary: false,
        }
    }

    /// Whether the check goes on from the end of `line`, a step that gained as predicted. It does if one
    /// more step will do, or if only flat directions are left.
    pub async fn follow(
        &mut self,
        oracle: &mut Oracle,
        model: &mut Model,
        inspection: &Inspection,
        line: &LineSearch,
    ) -> bool {
        let thresholds = oracle.thresholds().lenient();
        let has_flat = inspection.flat(inspection.resolution(&oracle.noise)).next().is_some();
        let ratio = if has_flat { 0.0 } else { line.ratio_at(line.best().f) };
        let is_near = if has_flat {
            thresholds.is_last_step(line.origin.f, line.share, line.gain(), true)
        } else {
            model.depth == Depth::Whole && line.is_last_but_one(&thresholds, ratio)
        };
        if !is_near || !line.is_kept(&thresholds) || self.steps == RETRIES {
            return false;
        }
        model.move_to(line.best_iterate(&oracle.space), ratio);
        (oracle.step, self.steps) = (oracle.step + 1, self.steps + 1);
        if has_flat {
            self.go_on(oracle, model, inspection, &oracle.newton_line(model)).await;
        } else {
            // It is enough to see that the Hessian is unchanged.
            let (n, width) = (oracle.space.dimension(), oracle.width);
            let saves = width.rounds_for(2 * n + 1) < width.rounds_for(n * (n + 3) / 2);
            let depth = if saves { Depth::Lines } else { Depth::Whole };
            *self = Self { depth, steps: self.steps, ..Self::first(oracle, model).await };
        }
        true
    }

    pub fn is_troubled(&self) -> bool {
        self.count > 1 || self.steps > 0
    }

    pub fn is_recheck(&self) -> bool {
        self.depth == Depth::Lines
    }

    pub fn stencil(&mut self, oracle: &mut Oracle, model: &Model) -> Stencil {
        self.count += 1;
        plan(oracle, model, self.spacing, self.depth)
    }

    /// Whether a variable whose probes changed nothing does so at the poll's first stride. Its ray is
    /// then lengthened for another stencil.
    pub async fn wakes(&mut self, oracle: &mut Oracle, model: &mut Model, idle: &[usize]) -> bool {
        let Iterate { x, f } = &model.iterate;
        let (sizes, centre) = (oracle.space.sizes(x), Centre::new(&oracle.space, x.clone()));
        let axis = |&i: &usize| Offset::Axis(i, oracle.space.roomier_side(i, x[i]) * sizes[i]);
        let axes: Vec<Offset> = idle.iter().map(axis).collect();
        let strides: Vec<_> = axes.iter().map(|axis| (axis, FIRST_STRIDE)).collect();
        let values = oracle.values_around(&centre, &strides).await;
        let (lengths, significant) =
            (model.hessian.axis_lengths(), oracle.noise.significant_change(*f));
        let mut has_woken = false;
        for (&i, value) in idle.iter().zip(values) {
            let change = (value - f).abs();
            if change > significant && change.is_finite() {
                let curvature = 2.0 * change * (lengths[i] / (FIRST_STRIDE * sizes[i])).powi(2);
                model.hessian.rescale_axis(i, curvature.min(MISJUDGED.recip()));
                (has_woken, self.spacing.least_share) = (true, 0.0);
            }
        }
        // Values that tie and then move may have been rounded on the way.
        if has_woken
            && oracle.noise.is_stale(model.iterate.f)
            && oracle.noise.rounding(model.iterate.f) <= PRECISE * model.iterate.f.abs()
        {
            remeasure_noise(oracle, model).await;
            self.spacing.length = least_spacing(oracle, model.iterate.f);
        }
        has_woken && self.count < PASSES
    }

    /// Whether another stencil would show more than `inspection` did. If so, it is planned.
    pub async fn go_on(
        &mut self,
        oracle: &mut Oracle,
        model: &mut Model,
        inspection: &Inspection,
        line: &LineSearch,
    ) -> bool {
        let is_settled = line.share <= oracle.thresholds().finest()
            && model.depth == Depth::Whole
            && line.predicted_decrease() > oracle.noise.significant_change(model.iterate.f);
        let (old, sigma) = (self.spacing, oracle.noise.level(model.iterate.f));
        // Scatter may grow with the spacing, so it is measured at the one just used.
        if self.count == 1 || oracle.thresholds().has_scatter(model.iterate.f) {
            remeasure_noise(oracle, model).await;
        } else if old.least_share >= HIDDEN_GRAIN && oracle.thresholds().is_precise(model.iterate.f)
        {
            // Shorter probes were blind, so a part of f may have been rounded on the way.
            let mut stride = &model.iterate.x * 0.0;
            inspection
                .probes()
                .iter()
                .for_each(|(probe, _)| probe.add_to(&mut stride, TABLE_STRIDE));
            measure_noise(oracle, &mut model.iterate, &stride).await;
        }
        let f = model.iterate.f;
        let is_unkept =
            !is_settled && line.predicted_decrease() > UNKEPT * oracle.noise.significant_change(f);
        let narrowest = narrowest_spacing(oracle, f);
        // Cubic terms bias a central difference by h².
        let is_biased = is_unkept && old.length > 2.0 * narrowest;
        if is_biased {
            self.widest = narrowest.max(old.length / MISJUDGED);
        }
        self.spacing.length = least_spacing(oracle, f).min(self.widest.max(narrowest));
        if old.least_share < HIDDEN_GRAIN {
            self.spacing.least_share = 10.0 * oracle.thresholds().finest();
        }
        let resolved = inspection.resolution(&oracle.noise);
        let is_blind = is_blind(inspection, old, resolved);
        if is_blind {
            self.spacing.least_share = HIDDEN_GRAIN.max(MISJUDGED * old.least_share);
        }
        let widest = oracle.thresholds().flat_share(f);
        let is_narrow =
            is_blind || inspection.is_unresolved_within(&oracle.space, resolved, widest);
        let can_widen = inspection.measured().any(|(ray, _)| ray.is_shared() && !ray.is_capped);
        let was_noisier = oracle.noise.level(f) * MISJUDGED < sigma;
        let is_wide = inspection.measured().any(|(ray, second)| {
            let is_by_share = ray.expected > inspection.model.spacing.powi(2);
            second.abs() > MISJUDGED * self.spacing.length.max(inspection.model.spacing).powi(2)
                && (!is_by_share || !is_settled && self.spacing.least_share < old.least_share)
        });
        let n = oracle.space.dimension();
        let is_affordable = n <= WHOLE_IF_NEEDED || n <= MAX_WHOLE && n * n <= oracle.evaluations;
        let deepens = self.depth < Depth::Whole && is_affordable && !is_settled;
        if deepens {
            self.depth = Depth::Whole;
        }
        let goes_on = deepens
            || (is_narrow && can_widen || is_wide || is_biased || was_noisier)
                && self.count < PASSES;
        self.has_overshot |= is_wide && self.count > 1;
        self.was_stationary |= line.predicted_decrease() <= oracle.noise.significant_change(f);
        if goes_on && is_narrow && !self.has_overshot {
            inspection.lengthen_flat(model, LOST_IN_NOISE * resolved);
        }
        goes_on
    }
}

fn plan(oracle: &mut Oracle, model: &Model, spacing: Spacing, depth: Depth) -> Stencil {
    let mut stencil = Stencil::new(oracle, model, model.iterate.x.clone(), spacing);
    stencil.equalise();
    stencil.deepen_to(&mut oracle.rng, depth);
    stencil
}

/// Whether no ray shows any curvature, or one shows none and may lie within a hidden rounding.
fn is_blind(inspection: &Inspection, spacing: Spacing, resolved: f64) -> bool {
    let is_unresolved = |second: f64| second.abs() < resolved;
    let mut shared = inspection.measured().filter(|(ray, _)| ray.is_shared() && !ray.is_capped);
    spacing.least_share < HIDDEN_GRAIN && shared.any(|(_, second)| is_unresolved(second))
        || inspection.measured().all(|(_, second)| is_unresolved(second))
}
