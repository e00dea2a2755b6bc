//! The curvature at an audited point, measured until it stands clear of the noise.

use super::{smoothness::WIDE, walk::FIRST_STRIDE};
use crate::{
    line::Line,
    model::{Depth, Maturity, Model},
    noise,
    run::{FEW_VARIABLES, Run, Site},
    survey::{Inspection, Spacing, Survey},
};

/// Second differences in σ: what probes aim at, what is clearly there although the centre may be
/// the luckiest of many values, and what makes the noise beside the point.
const AIM: f64 = 100.0;
pub const RESOLVED: f64 = 30.0;
const SHARP: f64 = 1e5;
/// The whole Hessian is measured up to the first if planes could mislead, and up to the second if it
/// adds at most half to the cost of the run.
const WHOLE_IF_NEEDED: usize = 300;
const WHOLE_IF_CHEAP: usize = 1000;
/// A gain of this share of the probes' second difference is found well among them.
const WELL_WITHIN: f64 = 0.03;
/// The most surveys: while probes are too narrow, and while they are too wide.
const WIDENING_PASSES: usize = 5;
const NARROWING_PASSES: usize = 3;
/// The factor by which probes must be too wide to be taken again, and by which blind ones grow.
const MISJUDGED: f64 = 30.0;
/// The objective may round its inputs to this share of their size without saying so.
const HIDDEN_GRAIN: f64 = 3e-5;
/// The spacing of a first look, in units of the scales, for a model that has no metric yet.
const BLANK_SPACING: f64 = 1e-4;

/// Measures the noise and the curvature at `model`'s point, and leaves both in `model`.
pub async fn measure(run: &mut Run, model: &mut Model) -> Inspection {
    measure_noise(run, model).await;
    let f = model.site.f;
    let depth = depth_needed(run, f);
    // Probes outreach a step within the tolerance, so that they straddle any kink that it would meet.
    let least_share = (10.0 * run.tolerance).clamp(1e-7, 1e-3);
    let mut spacing = Spacing { length: probe_rise(run, f).sqrt(), least_share, clearance: WIDE };
    if model.maturity == Maturity::Blank {
        inspect(run, model, Spacing { length: BLANK_SPACING, ..spacing }, Depth::Lines).await;
    }
    let mut passes = 0;
    loop {
        passes += 1;
        let inspection = inspect(run, model, spacing, depth).await;
        if !run.is_precise(f) && run.noise.scatter(f) > 3.0 * run.noise.rounding(f) {
            // Scatter may grow with the spacing, so it is measured again at the one just used.
            measure_noise(run, model).await;
            spacing.length = probe_rise(run, f).sqrt();
        }
        let is_blind = is_blind(&inspection, spacing, run.noise.level(f));
        let widest_doubt = if run.is_precise(f) { HIDDEN_GRAIN } else { FIRST_STRIDE };
        let is_narrow =
            is_blind || depth == Depth::Whole && is_blurred(run, &inspection, widest_doubt);
        let can_widen = inspection.measured().any(|(ray, _)| ray.is_shared() && !ray.is_capped);
        let again = is_narrow && can_widen && passes < WIDENING_PASSES
            || is_wide(&inspection) && passes < NARROWING_PASSES;
        if !again {
            return inspection;
        } else if is_blind {
            spacing.least_share = HIDDEN_GRAIN.max(MISJUDGED * spacing.least_share);
        }
    }
}

/// Whether the minimum is expected well among an audit's probes, so that its own step will get there.
pub fn is_within_reach(run: &Run, line: &Line) -> bool {
    let f = line.origin.f;
    line.direction.len() <= FEW_VARIABLES
        && run.is_precise(f)
        && line.promise() <= WELL_WITHIN * probe_rise(run, f)
}

/// Whether even probes as short as the tolerance allows rise far above the noise, every way.
pub fn is_sharp(inspection: &Inspection, sigma: f64) -> bool {
    let along_rays = inspection.rays.iter().map(|(_, second)| second.unwrap_or(0.0));
    let principal = inspection.principal.iter().map(|(_, second)| *second);
    along_rays.chain(principal).all(|second| second >= SHARP * sigma)
}

/// Whether noise hides the curvature along a direction that was probed at less than `share` of the sizes.
pub fn is_blurred(run: &Run, inspection: &Inspection, share: f64) -> bool {
    let Site { x, f } = &inspection.model.site;
    let (sizes, resolved) = (run.space.sizes(x), RESOLVED * run.noise.level(*f));
    let mut principal = inspection.principal.iter();
    principal.any(|(direction, second)| *second < resolved && direction.share_of(&sizes) < share)
}

/// Whether no ray shows any curvature, or one shows none and may lie within a hidden rounding.
fn is_blind(inspection: &Inspection, spacing: Spacing, sigma: f64) -> bool {
    let is_unresolved = |second: f64| second.abs() < RESOLVED * sigma;
    let has_unresolved =
        inspection.measured().any(|(ray, second)| ray.is_shared() && is_unresolved(second));
    has_unresolved && spacing.least_share < HIDDEN_GRAIN
        || inspection.measured().all(|(_, second)| is_unresolved(second))
}

/// Whether a probe that the metric placed met far more curvature than it expected.
fn is_wide(inspection: &Inspection) -> bool {
    let spacing = inspection.model.spacing;
    inspection
        .measured()
        .any(|(ray, second)| ray.reach.abs() == spacing && second > MISJUDGED * spacing.powi(2))
}

fn depth_needed(run: &Run, f: f64) -> Depth {
    let n = run.space.dimension();
    let may_mislead = !run.is_precise(f) || f >= run.first;
    let is_whole = n <= FEW_VARIABLES
        || n <= WHOLE_IF_NEEDED && may_mislead
        || n <= WHOLE_IF_CHEAP && n * n <= run.evaluations;
    if is_whole { Depth::Whole } else { Depth::Planes }
}

/// The second difference that the probes aim at. Precise values allow wider probes, which resolve
/// flatter directions.
fn probe_rise(run: &Run, f: f64) -> f64 {
    let sigma = run.noise.level(f);
    let aim = AIM * (run.space.dimension() as f64 / 10.0).max(1.0).sqrt();
    sigma * (f.abs().min(run.first - f) / sigma).cbrt().max(aim)
}

async fn measure_noise(run: &mut Run, model: &mut Model) {
    let stride = model.stride(run);
    noise::measure(run, &mut model.site, &stride).await;
}

async fn inspect(run: &mut Run, model: &mut Model, spacing: Spacing, depth: Depth) -> Inspection {
    let mut survey = Survey::new(run, model, model.site.x.clone(), spacing);
    survey.deepen(run, survey.cost_of(depth));
    let inspection = survey.inspect(run, model, model.site.f).await;
    model.clone_from(&inspection.model);
    inspection
}
