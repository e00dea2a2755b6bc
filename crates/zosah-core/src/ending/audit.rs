//! The tests that a point must pass to be called a minimum: noise, curvature, a last step, kinks
//! and a walk.

use super::{
    Doubt,
    smoothness::{self, WIDE},
    walk::{FIRST_STRIDE, Walk, walk},
};
use crate::{
    Ending, Verdict,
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
const WELL_WITHIN: f64 = 0.03;
const PASSES: usize = 5;
/// Probes this many times too wide, or too narrow to show anything, are taken again.
const MISJUDGED: f64 = 30.0;
/// The objective may round its inputs to this share of their size without saying so.
const HIDDEN_GRAIN: f64 = 3e-5;
/// Below this relative noise, no flat direction can hide a gain that matters.
const PRECISE: f64 = 1e-13;
/// A wall this near, in the variables' sizes, is what ended the descent.
const AT_WALL: f64 = 1e-3;
const MAX_NAMES: usize = 10;

pub enum Finding {
    Minimum(Ending),
    /// A lower point, from which the audited metric can go on.
    Lower(Site),
    /// A lower point so far off that the metric says nothing about it.
    Elsewhere(Site),
    Doubt(Doubt),
}

/// Audits `model`'s point, and leaves in `model` what was measured.
pub async fn audit(run: &mut Run, model: &mut Model) -> Finding {
    if run.wall.take().is_some_and(|wall| wall.distance(&model.site.x) < AT_WALL) {
        return Finding::Doubt(Doubt::Failures);
    }
    measure_noise(run, model).await;
    let inspection = measure_curvature(run, model).await;
    let (site, sigma) = (&model.site, run.noise.level(model.site.f));

    let mut line = model.line(run);
    if line.promise() > 0.3 * sigma {
        line.search(run).await;
    }
    let doubt = match judge_step(run, model, &line) {
        Some(Finding::Doubt(doubt)) => Some(doubt),
        Some(finding) => return finding,
        None => doubt_in(run, &inspection).await,
    };

    let is_noisy = run.is_noisy(site.f) && !is_sharp(&inspection, sigma);
    let floor = line.best().f;
    let flat = inspection.principal.into_iter().filter(|(_, second)| *second < RESOLVED * sigma);
    match (walk(run, model, floor, flat.map(|(direction, _)| direction).collect()).await, doubt) {
        (Walk::Lower(site), _) => Finding::Elsewhere(site),
        _ if is_noisy => Finding::Doubt(Doubt::Noise),
        (_, Some(doubt)) | (Walk::Doubt(doubt), _) => Finding::Doubt(doubt),
        (Walk::Enclosed { idle }, None) => {
            match run.lowest().filter(|lowest| is_another(run, &line, lowest)) {
                Some(lowest) => Finding::Lower(lowest),
                None => Finding::Minimum(converged(run, &line, &idle)),
            }
        }
    }
}

fn is_precise(run: &Run, f: f64) -> bool {
    run.noise.level(f) <= PRECISE * (run.first - f).max(f.abs())
}

/// The second difference that the probes aim at. Precise values allow wider probes, which resolve
/// flatter directions.
fn probe_rise(run: &Run, f: f64) -> f64 {
    let sigma = run.noise.level(f);
    let aim = AIM * (run.space.dimension() as f64 / 10.0).max(1.0).sqrt();
    sigma * (f.abs().min(run.first - f) / sigma).cbrt().max(aim)
}

/// Whether the minimum is expected well among an audit's probes, so that its own step will get there.
pub fn is_within_reach(run: &Run, line: &Line) -> bool {
    let f = line.origin.f;
    line.direction.len() <= FEW_VARIABLES
        && is_precise(run, f)
        && line.promise() <= WELL_WITHIN * probe_rise(run, f)
}

/// Surveys the point until the curvature is plain in every direction.
async fn measure_curvature(run: &mut Run, model: &mut Model) -> Inspection {
    let f = model.site.f;
    let n = model.site.x.len();
    let is_whole = n <= FEW_VARIABLES
        || n <= WHOLE_IF_NEEDED && (!is_precise(run, f) || f >= run.first)
        || n <= WHOLE_IF_CHEAP && n * n <= run.evaluations;
    // Probes outreach a step within the tolerance, so that they straddle any kink that it would meet.
    let least_share = (10.0 * run.tolerance).clamp(1e-7, 1e-3);
    let mut spacing = Spacing { length: probe_rise(run, f).sqrt(), least_share, clearance: WIDE };
    if model.maturity == Maturity::Blank {
        inspect(run, model, Spacing { length: 1e-4, ..spacing }, Depth::Lines).await;
    }
    for pass in 1.. {
        let inspection =
            inspect(run, model, spacing, if is_whole { Depth::Whole } else { Depth::Planes }).await;
        if !is_precise(run, f) && run.noise.scatter(f) > 3.0 * run.noise.rounding(f) {
            // Scatter may grow with the spacing, so it is measured again at the one just used.
            measure_noise(run, model).await;
            spacing.length = probe_rise(run, f).sqrt();
        }
        let sigma = run.noise.level(f);
        let measured =
            || inspection.rays.iter().filter_map(|(ray, second)| Some((ray, (*second)?)));
        let is_unresolved = |second: f64| second.abs() < RESOLVED * sigma;
        let is_flat = measured().all(|(_, second)| is_unresolved(second));
        let is_narrow = is_flat
            || is_whole
                && is_blurred(
                    run,
                    &inspection,
                    if is_precise(run, f) { HIDDEN_GRAIN } else { FIRST_STRIDE },
                );
        let is_grainy = spacing.least_share < HIDDEN_GRAIN
            && measured().any(|(ray, second)| ray.is_shared() && is_unresolved(second));
        let can_widen = measured().any(|(ray, _)| ray.is_shared() && !ray.is_capped);
        let is_wide = measured().any(|(ray, second)| {
            ray.reach.abs() == model.spacing && second > MISJUDGED * ray.reach.powi(2)
        });
        if !((is_narrow || is_grainy) && can_widen && pass < PASSES || is_wide && pass < 3) {
            return inspection;
        } else if is_flat || is_grainy {
            spacing.least_share = HIDDEN_GRAIN.max(MISJUDGED * spacing.least_share);
        }
    }
    unreachable!("the passes are limited")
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

/// Whether noise hides the curvature along a direction that was probed at less than `share` of the sizes.
fn is_blurred(run: &Run, inspection: &Inspection, share: f64) -> bool {
    let Site { x, f } = &inspection.model.site;
    let (sizes, resolved) = (run.space.sizes(x), RESOLVED * run.noise.level(*f));
    inspection
        .principal
        .iter()
        .any(|(direction, second)| *second < resolved && direction.share_of(&sizes) < share)
}

/// Whether even probes as short as the tolerance allows rise far above the noise, every way.
fn is_sharp(inspection: &Inspection, sigma: f64) -> bool {
    let along_rays = inspection.rays.iter().map(|(_, second)| second.unwrap_or(0.0));
    along_rays
        .chain(inspection.principal.iter().map(|(_, second)| *second))
        .all(|second| second >= SHARP * sigma)
}

/// What the searched Newton step says against the point, if anything.
fn judge_step(run: &Run, model: &Model, line: &Line) -> Option<Finding> {
    let (site, promise) = (&model.site, line.promise());
    let gain = site.f - line.best().f;
    // A step that gains as promised, and stays among the probes, ends where they vouch for the model.
    let is_vouched = (0.8..1.25).contains(&(gain / promise))
        && -line.slope <= model.spacing.powi(2)
        && is_precise(run, site.f);
    let is_minute =
        line.share <= run.tolerance || promise <= run.tolerance.powi(3) * (run.first - site.f);
    if is_vouched {
        None
    } else if !run.is_negligible(site, &line.direction, gain) {
        Some(Finding::Lower(line.best_site(&run.space)))
    } else if promise.is_nan() || !is_minute && promise > 4.0 * run.noise.nothing(site.f) {
        Some(Finding::Doubt(Doubt::Promise(promise)))
    } else {
        None
    }
}

async fn doubt_in(run: &mut Run, inspection: &Inspection) -> Option<Doubt> {
    let Model { site: Site { f, .. }, depth, .. } = inspection.model;
    let sigma = run.noise.level(f);
    if !inspection.is_complete {
        return Some(Doubt::Failures);
    } else if !is_precise(run, f)
        && !is_sharp(inspection, sigma)
        && (depth < Depth::Whole || is_blurred(run, inspection, FIRST_STRIDE))
    {
        return Some(Doubt::Blur);
    }
    smoothness::check(run, inspection, is_precise(run, f)).await
}

/// Whether `lowest`, which is what the run will report, is not the point that was audited.
fn is_another(run: &Run, line: &Line, lowest: &Site) -> bool {
    let site = &line.origin;
    let gain = line.best().f - lowest.f - 2.0 * run.noise.level(site.f);
    gain > -line.slope && !run.is_negligible(site, &(&lowest.x - &site.x), gain)
}

fn converged(run: &Run, line: &Line, idle: &[usize]) -> Ending {
    let (site, tolerance) = (&line.origin, run.tolerance);
    let (share, nothing) = (line.share, run.noise.nothing(site.f));
    let (mut message, value, threshold) = if share <= tolerance && line.promise() > nothing {
        (
            format!(
                "the last step, {share:.1e} of the variables' sizes, is within the tolerance {tolerance:.1e}"
            ),
            share,
            tolerance,
        )
    } else {
        // A larger promise was either kept by the last step, or shown by it to be empty.
        let left = if line.promise() > nothing { 0.0 } else { line.promise().max(0.0) };
        (
            format!(
                "the gain left, {left:.1e}, is within four times the noise of f, {nothing:.1e}"
            ),
            left,
            nothing,
        )
    };
    let (idle_variables, names): (Vec<usize>, Vec<String>) =
        idle.iter().map(|&i| run.space.identify(i)).unzip();
    if !names.is_empty() {
        let more = if names.len() > MAX_NAMES {
            format!(" and {} more", names.len() - MAX_NAMES)
        } else {
            String::new()
        };
        message +=
            &format!("; {}{more} had no effect", names[..names.len().min(MAX_NAMES)].join(", "));
    }
    Ending { idle_variables, ..Ending::new(Verdict::Converged, message, value, threshold) }
}
