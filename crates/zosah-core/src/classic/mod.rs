//! ZO-SAH: a gradient and a 2×2 Hessian in each of several orthogonal planes, and the sum of the
//! planes' Newton steps.

mod fit;
mod planes;
mod stencil;

use std::ops::ControlFlow;

use crate::{
    Classic, Ending, Vector,
    ending::{self, Finding, Strikes, audit},
    line::Line,
    model::Model,
    run::{Run, Site},
    spectrum::fit_each,
};
use planes::Frame;
use stencil::{Reading, Stencil};

/// How many of the latest steps lend their gradients to a fit.
const REUSED_STEPS: usize = 2;
/// After this many sets of planes in a row that gain nothing, ZO-SAH has done what it can.
const IDLE_SWITCHES: usize = 3;

pub async fn minimize(run: &mut Run, options: &Classic) -> Ending {
    let mut x = run.space.start();
    let mut strikes = Strikes::default();
    loop {
        let next = match descend(run, options, x).await {
            ControlFlow::Continue(site) => conclude(run, options, site, &mut strikes).await,
            ControlFlow::Break(ending) => ControlFlow::Break(ending),
        };
        match next {
            ControlFlow::Continue(site) => x = site.x,
            ControlFlow::Break(ending) => return ending,
        }
    }
}

/// Audits `site`, and each lower point that is too near for probes of ε to find.
async fn conclude(
    run: &mut Run,
    options: &Classic,
    site: Site,
    strikes: &mut Strikes,
) -> ControlFlow<Ending, Site> {
    let mut model = Model::blank(&run.space, site);
    loop {
        let finding = audit(run, &mut model).await;
        if let Some(ending) = strikes.ending_after(run, &finding) {
            return ControlFlow::Break(ending);
        }
        let (Finding::Lower(lower) | Finding::Elsewhere(lower)) = finding else { continue };
        if scaled_distance(run, &lower.x, &model.site.x) > 100.0 * options.difference_step {
            return ControlFlow::Continue(lower);
        }
        model.site = lower;
    }
}

/// Steps from `x` until new planes bring nothing.
async fn descend(run: &mut Run, options: &Classic, x: Vector) -> ControlFlow<Ending, Site> {
    let n = run.space.dimension();
    let switches_to_see_all = n.div_ceil(options.dimension.unwrap_or(n));
    let mut here = Site { x, f: f64::NAN };
    let mut idle = 0;
    while idle < IDLE_SWITCHES * switches_to_see_all {
        let frame = Frame::draw(run, options);
        let gained = step_in(run, options, &frame, &mut here).await?;
        idle = if gained { 0 } else { idle + 1 };
    }
    ControlFlow::Continue(here)
}

/// Takes up to T steps in one set of planes, and tells whether any of them gained.
async fn step_in(
    run: &mut Run,
    options: &Classic,
    frame: &Frame,
    here: &mut Site,
) -> ControlFlow<Ending, bool> {
    // The switching step's stencil, with its grid, then those of the latest steps.
    let mut stencils: Vec<Stencil> = Vec::new();
    for steps_taken in 0..options.period {
        if stencils.len() > REUSED_STEPS + 1 {
            stencils.remove(1);
        }
        stencils.push(Stencil::plan(&run.space, frame, options, here.x.clone(), steps_taken == 0));
        let readings = stencil::evaluate(run, frame, &stencils).await;
        here.f = readings[readings.len() - 1].f;
        if here.f.is_infinite() {
            return retreat(run, here);
        }
        if let Some(ending) = ending::unbounded(run, here) {
            return ControlFlow::Break(ending);
        }
        let (step, slope) = sum_newton_steps(run, options, frame, &readings, &here.x);
        let moved = take_step(run, options, here, step, slope).await;
        run.step += 1;
        if !moved {
            return ControlFlow::Continue(steps_taken > 0);
        }
    }
    ControlFlow::Continue(true)
}

/// v = −Σ P⁻¹(H⁻¹g) over the planes, and the slope of f along it.
fn sum_newton_steps(
    run: &Run,
    options: &Classic,
    frame: &Frame,
    readings: &[Reading],
    x: &Vector,
) -> (Vector, f64) {
    let sizes = run.space.sizes(x);
    let steps = fit_each(frame.plane_count(), |plane| {
        let longest =
            1.0 / frame.plane(plane).iter().map(|axis| axis.share_of(&sizes)).fold(0.0, f64::max);
        let is_held = |k: usize, slope: f64| frame.is_held(&run.space, x, 2 * plane + k, slope);
        fit::newton_step(readings, plane, options.ridge, longest, is_held)
    });
    let mut sum = Vector::zeros(x.len());
    let mut slope = 0.0;
    for (plane, (step, plane_slope)) in steps.iter().enumerate() {
        for (direction, &length) in frame.plane(plane).iter().zip(step) {
            direction.add_to(&mut sum, length);
        }
        slope += plane_slope;
    }
    (sum, slope)
}

/// Moves `here` along `step`, unless that promises or gains nothing.
async fn take_step(
    run: &mut Run,
    options: &Classic,
    here: &mut Site,
    step: Vector,
    slope: f64,
) -> bool {
    let share = run.space.share(&here.x, &step);
    let noise = run.noise.nothing(here.f);
    if !(share.is_finite() && share > run.tolerance && -slope > noise) {
        return false;
    }
    let mut line = Line::new(&run.space, here.clone(), step, slope);
    if let Some(step_size) = options.step_size {
        here.x = line.at(&run.space, step_size);
        return here.x != line.origin.x;
    }
    line.search(run).await;
    *here = line.best_site(&run.space);
    // Forward differences are off by ε/2, so shorter moves only circle the minimum.
    line.origin.f - here.f > noise
        && scaled_distance(run, &here.x, &line.origin.x) > 0.1 * options.difference_step
}

/// The largest change of a variable, in units of its scale, as ε is.
fn scaled_distance(run: &Run, a: &Vector, b: &Vector) -> f64 {
    (a - b).component_div(&run.space.scale).amax()
}

/// A fixed step size has led to a failed point: go back half-way to the best one.
fn retreat(run: &mut Run, here: &mut Site) -> ControlFlow<Ending, bool> {
    let Some(lowest) = run.lowest().filter(|_| run.step > 0) else {
        return ControlFlow::Break(Ending::failed_start());
    };
    run.step += 1;
    here.x = run.space.settle(&here.x.lerp(&lowest.x, 0.5));
    ControlFlow::Continue(false)
}
