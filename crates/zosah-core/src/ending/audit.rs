//! The tests that a point must pass to be called a minimum: noise, curvature, a last step, kinks
//! and a walk.

use super::{
    Doubt,
    curvature::{self, RESOLVED, is_blurred, is_sharp},
    smoothness,
    verdicts::converged,
    walk::{FIRST_STRIDE, Walk, walk},
};
use crate::{
    Ending,
    line::Line,
    model::{Depth, Model},
    run::{Run, Site},
    survey::Inspection,
};

/// A wall this near, in the variables' sizes, is what ended the descent.
const AT_WALL: f64 = 1e-3;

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
    run.space.lower_scales(&model.site.x);
    let inspection = curvature::measure(run, model).await;
    let (site, sigma) = (&model.site, run.noise.level(model.site.f));

    let mut line = model.line(run);
    if line.promise() > 0.3 * sigma {
        line.search(run).await;
    }
    let doubt = match judge_step(run, &inspection, &line) {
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

/// What the searched Newton step says against the point, if anything.
fn judge_step(run: &Run, inspection: &Inspection, line: &Line) -> Option<Finding> {
    let (site, promise) = (&line.origin, line.promise());
    let gain = site.f - line.best().f;
    // A step that gains as promised, and stays among the probes, ends where they vouch for the model.
    let is_vouched = (0.8..1.25).contains(&(gain / promise))
        && -line.slope <= inspection.model.spacing.powi(2)
        && run.is_precise(site.f);
    // Without curvature at its minimum, f promises a trifle to the end. The test of smoothness must
    // then speak for the point, and it does not reach variables beside a bound.
    let is_trifle = promise <= run.tolerance.powi(3) * (run.first - site.f)
        && inspection.rays.iter().all(|(ray, _)| ray.is_shared());
    let is_minute = line.share <= run.tolerance || is_trifle;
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
    } else if !run.is_precise(f)
        && !is_sharp(inspection, sigma)
        && (depth < Depth::Whole || is_blurred(run, inspection, FIRST_STRIDE))
    {
        return Some(Doubt::Blur);
    }
    smoothness::check(run, inspection).await
}

/// Whether `lowest`, which is what the run will report, is not the point that was audited.
fn is_another(run: &Run, line: &Line, lowest: &Site) -> bool {
    let site = &line.origin;
    let gain = line.best().f - lowest.f - 2.0 * run.noise.level(site.f);
    gain > -line.slope && !run.is_negligible(site, &(&lowest.x - &site.x), gain)
}
