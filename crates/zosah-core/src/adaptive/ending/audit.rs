//! The tests that a point must pass to be called a minimum: noise, curvature, kinks and a walk.

use super::{Doubt, walk::{self, Walk}};
use crate::{
    Ending, Query, Verdict,
    adaptive::{
        model::{Depth, Maturity, Model},
        survey::{Fit, Spacing, Survey},
    },
    noise,
    run::{Run, Site},
    shift::{Centre, Shift},
};

/// A smooth second difference grows 16 times from h to 4h, and one across a kink 4 times.
pub const SMOOTH_GROWTH: f64 = 8.0;
const WIDE: f64 = 4.0;
/// A second difference of this many σ is clearly there.
const RESOLVED: f64 = 10.0;
/// Up to here the whole Hessian is always measured, and up to the second only if planes leave a doubt.
const ALWAYS_WHOLE: usize = 40;
const EVER_WHOLE: usize = 300;
const PASSES: usize = 5;
const PRECISE: f64 = 1e-13;
const QUARTIC: f64 = 1e9;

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
    run.step += 1;
    run.wall = None;
    let stride = model.stride(run);
    noise::measure(run, &mut model.site, &stride).await;

    let fit = measure_curvature(run, model).await;
    let site = model.site.clone();
    let sigma = run.noise.level(site.f);
    let mut line = model.line(run);
    let promise = -0.5 * line.slope;
    let mut doubt = None;
    if !promise.is_finite() {
        doubt = Some(Doubt::Promise(promise));
    } else if promise > 4.0 * sigma {
        line.search(run).await;
        let gain = site.f - line.best().1;
        let is_short = line.direction.component_div(&run.space.sizes(&site.x)).amax() <= run.tolerance;
        // A step that stays among the probes ends where they vouch for the model.
        let is_vouched = (0.5..2.0).contains(&(gain / promise)) && promise <= 0.5 * model.spacing.powi(2) && is_precise(run, site.f);
        if !is_vouched && !run.is_negligible(&site.x, site.f, &line.direction, gain) {
            return Finding::Lower(line.best_site(&run.space));
        } else if !is_vouched && !is_short && promise > 16.0 * sigma {
            doubt = Some(Doubt::Promise(promise));
        }
    }
    let floor = line.best().1;

    let doubt = match doubt.or(doubt_in(run, &fit)) {
        None => find_kink(run, &fit).await,
        doubt => doubt,
    };
    let unsure = fit.principal.into_iter().filter(|(_, second)| *second < RESOLVED * sigma).map(|(direction, _)| direction);
    let walked = walk::walk(run, model, floor, unsure.collect()).await;
    match (walked, doubt) {
        (Walk::Lower(site), _) => Finding::Elsewhere(site),
        _ if run.is_noisy(site.f) => Finding::Doubt(Doubt::Noise),
        (_, Some(doubt)) | (Walk::Doubt(doubt), _) => Finding::Doubt(doubt),
        (Walk::Enclosed { idle }, None) => match run.lowest() {
            Some(lowest) if !run.is_negligible(&site.x, site.f, &(&lowest.x - &site.x), floor - lowest.f - 2.0 * sigma) && floor - lowest.f > 2.0 * promise => Finding::Lower(lowest),
            _ => Finding::Minimum(converged(run, model, &idle)),
        },
    }
}

/// Whether the noise is so far below the gains that no flat direction can hide one that matters.
fn is_precise(run: &Run, f: f64) -> bool {
    run.noise.level(f) <= PRECISE * (run.first - f).max(f.abs())
}

/// Surveys the point until the curvature is plain in every direction, or a step promises something.
async fn measure_curvature(run: &mut Run, model: &mut Model) -> Fit {
    let Site { x, f } = model.site.clone();
    let sigma = run.noise.level(f);
    let is_whole = x.len() <= ALWAYS_WHOLE || x.len() <= EVER_WHOLE && (!is_precise(run, f) || f >= run.first);
    // Precise values allow wider probes, which resolve flatter directions.
    let rise = (100.0 * sigma).max(sigma * (f.abs().min(run.first - f) / sigma).cbrt());
    let mut spacing = Spacing { length: rise.sqrt(), least_share: (10.0 * run.tolerance).clamp(1e-7, 1e-3), clearance: WIDE };
    if model.maturity == Maturity::Blank {
        spacing.length = 1e-4;
        let mut survey = Survey::new(run, model, x.clone(), spacing);
        survey.deepen(run, survey.cost_of(Depth::Lines) + survey.own_rays().len());
        *model = survey.take_thoroughly(run, model, f).await.model;
        spacing.length = rise.sqrt();
    }
    let mut pass = 1;
    loop {
        let mut survey = Survey::new(run, model, x.clone(), spacing);
        survey.deepen(run, survey.cost_of(if is_whole { Depth::Whole } else { Depth::Planes }) + 2 * survey.own_rays().len());
        let fit = survey.take_thoroughly(run, model, f).await;
        *model = fit.model.clone();
        let is_flat = !fit.second_differences.iter().any(|second| second.is_finite() && second.abs() >= RESOLVED * sigma);
        let may_widen = fit.rays.iter().any(|ray| !ray.is_capped && ray.direction.own_variable.is_none());
        let is_unsettled = is_flat || is_whole && !is_precise(run, f) && is_blurred(&fit, sigma);
        let is_coarse = fit.rays.iter().zip(&fit.second_differences).any(|(ray, second)| ray.reach.abs() == fit.model.spacing && second.is_finite() && *second > 30.0 * ray.reach.powi(2));
        if pass == PASSES || !(may_widen && is_unsettled || is_coarse && pass < 3) {
            return fit;
        }
        if is_flat {
            spacing.least_share *= 30.0;
        }
        pass += 1;
    }
}

/// Whether noise hides the curvature along a direction that wider probes could still resolve.
fn is_blurred(fit: &Fit, sigma: f64) -> bool {
    let flat = fit.principal.iter().filter(|(_, second)| *second < RESOLVED * sigma).count();
    flat > fit.rays.iter().filter(|ray| ray.is_capped).count()
}

fn doubt_in(run: &Run, fit: &Fit) -> Option<Doubt> {
    let f = fit.model.site.f;
    let has_shared = fit.rays.iter().any(|ray| ray.direction.own_variable.is_none());
    if fit.lost > 0 {
        Some(Doubt::Failures)
    } else if has_shared && !is_precise(run, f) && (fit.model.depth < Depth::Whole || is_blurred(fit, run.noise.level(f))) {
        Some(Doubt::Blur)
    } else {
        None
    }
}

/// Takes each second difference again at four times the spacing.
async fn find_kink(run: &mut Run, fit: &Fit) -> Option<Doubt> {
    let Site { x, f } = &fit.model.site;
    let centre = Centre::new(&run.space, x.clone());
    let least = RESOLVED * run.noise.level(*f);
    let rays = fit.rays.iter().zip(&fit.second_differences);
    let curved: Vec<(&Shift, f64, f64)> = rays
        .filter(|(ray, second)| ray.direction.own_variable.is_none() && **second >= least)
        .map(|(ray, second)| (&ray.direction.unit, WIDE * ray.reach, *second))
        .collect();
    let probes = curved.iter().flat_map(|&(unit, reach, _)| [reach, -reach].map(|reach| centre.probe(&run.space, &[(unit, reach)])));
    let values = run.evaluate(probes.map(Query::from).collect()).await;
    let growths: Vec<f64> = values.chunks(2).zip(&curved).map(|(pair, (_, _, second))| ((pair[0] - f) + (pair[1] - f)) / (second - 0.4 * least)).collect();
    if !is_precise(run, *f) && growths.iter().any(|g| g.is_finite() && *g > QUARTIC) {
        return Some(Doubt::Blur);
    }
    let slowest = growths.into_iter().fold(f64::INFINITY, f64::min);
    (slowest < SMOOTH_GROWTH).then_some(Doubt::Kink(slowest))
}

fn converged(run: &Run, model: &Model, idle: &[usize]) -> Ending {
    let line = model.line(run);
    let (promise, nothing) = ((-0.5 * line.slope).max(0.0), 4.0 * run.noise.level(model.site.f));
    let share = line.direction.component_div(&run.space.sizes(&model.site.x)).amax();
    let (mut message, value, threshold) = if promise > nothing && share <= run.tolerance {
        (format!("the last step, {share:.1e} of the variables' sizes, is within the tolerance {:.1e}", run.tolerance), share, run.tolerance)
    } else {
        let left = if promise > nothing { (promise - (model.site.f - run.lowest_value())).clamp(0.0, nothing) } else { promise };
        (format!("the gain left, {left:.1e}, is within four times the noise of f, {nothing:.1e}"), left, nothing)
    };
    let (idle_variables, names): (Vec<usize>, Vec<String>) = idle.iter().map(|&i| run.space.identify(i)).unzip();
    if !names.is_empty() {
        let more = if names.len() > 10 { format!(" and {} more", names.len() - 10) } else { String::new() };
        message += &format!("; {}{more} had no effect", names[..names.len().min(10)].join(", "));
    }
    Ending { idle_variables, ..Ending::new(Verdict::Converged, message, value, threshold) }
}
