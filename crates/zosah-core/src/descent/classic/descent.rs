//! ZO-SAH's loop: draw planes, take up to T steps in them, and check the point where that gains nothing.

use super::{
    fit::{self, REUSED_STEPS},
    planes::Frame,
    stencil::{self, PlaneReading, PlaneStencil},
};
use crate::{
    Classic, Reason, Vector,
    check::{Candidate, Checked, Finding, unbounded::unbounded},
    descent::method::Descent,
    linalg::fit_each,
    model::Model,
    search::{Oracle, RETRIES},
    space::Iterate,
    step::{LineSearch, search_line},
};

pub struct ZoSah {
    options: Classic,
    /// Where the next descent begins, if not at the start.
    from: Option<Vector>,
    /// A model that goes straight back to the check: its point is too near for probes of ε to find.
    near: Option<Model>,
}

impl ZoSah {
    pub fn new(options: Classic) -> Self {
        Self { options, from: None, near: None }
    }
}

impl Descent for ZoSah {
    /// Steps until new planes bring nothing.
    async fn descend(&mut self, oracle: &mut Oracle) -> Result<Candidate, Reason> {
        if let Some(model) = self.near.take() {
            return Ok(Candidate::Number { model, ratio: None });
        }
        let n = oracle.space.dimension();
        let switches_to_see_all = n.div_ceil(self.options.dimension.unwrap_or(n));
        let x = self.from.take().unwrap_or_else(|| oracle.space.start());
        let (mut here, mut idle) = (Iterate { x, f: f64::NAN }, 0);
        while idle < RETRIES * switches_to_see_all {
            let frame = Frame::draw(oracle, &self.options);
            let gained = step_in(oracle, &self.options, &frame, &mut here).await?;
            idle = if gained { 0 } else { idle + 1 };
        }
        Ok(Candidate::Number { model: Model::blank(&oracle.space, here), ratio: None })
    }

    async fn resume(&mut self, oracle: &mut Oracle, checked: &mut Checked) {
        self.near = checked.model.take();
        if let (Finding::Lower(lower) | Finding::Elsewhere(lower), Some(model)) =
            (&checked.finding, &mut self.near)
        {
            match scaled_distance(oracle, &lower.x, &model.iterate.x)
                > 100.0 * self.options.difference_step
            {
                true => (self.from, self.near) = (Some(lower.x.clone()), None),
                false => model.iterate = lower.clone(),
            }
        }
    }
}

/// Takes up to T steps in one set of planes, and tells whether any of them gained.
async fn step_in(
    oracle: &mut Oracle,
    options: &Classic,
    frame: &Frame,
    here: &mut Iterate,
) -> Result<bool, Reason> {
    // The switching step's stencil, with its grid, then those of the latest steps.
    let mut stencils: Vec<PlaneStencil> = Vec::new();
    for steps_taken in 0..options.period {
        if stencils.len() > REUSED_STEPS + 1 {
            stencils.remove(1);
        }
        stencils.push(PlaneStencil::plan(
            &oracle.space,
            frame,
            options,
            here.x.clone(),
            steps_taken == 0,
        ));
        let readings = stencil::evaluate(oracle, frame, &stencils).await;
        here.f = readings[readings.len() - 1].f;
        if here.f.is_infinite() {
            return retreat(oracle, here);
        }
        if let Some(reason) = unbounded(&oracle.space, here) {
            return Err(reason);
        }
        let (step, slope) = sum_newton_steps(oracle, options, frame, &readings, &here.x);
        let (from, share) = (here.x.clone(), oracle.space.share(&here.x, &step));
        let moved = take_step(oracle, options, here, step, slope).await;
        oracle.step += 1;
        let gradient = frame.gradient(&oracle.space, &readings[readings.len() - 1].gradient);
        let length = oracle.space.share(&from, &(&here.x - &from)) / share;
        oracle.summarise(&from, here, &gradient, length, oracle.noise.level(here.f));
        if !moved {
            return Ok(steps_taken > 0);
        }
    }
    Ok(true)
}

/// v = −Σ P⁻¹(H⁻¹g) over the planes, and the slope of f along it.
fn sum_newton_steps(
    oracle: &Oracle,
    options: &Classic,
    frame: &Frame,
    readings: &[PlaneReading],
    x: &Vector,
) -> (Vector, f64) {
    let sizes = oracle.space.sizes(x);
    let steps = fit_each(frame.plane_count(), |plane| {
        let longest =
            1.0 / frame.plane(plane).iter().map(|axis| axis.share_of(&sizes)).fold(0.0, f64::max);
        let is_held = |k: usize, slope: f64| frame.is_held(&oracle.space, x, 2 * plane + k, slope);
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

/// Moves `here` along `step`, unless that predicts or gains nothing.
async fn take_step(
    oracle: &mut Oracle,
    options: &Classic,
    here: &mut Iterate,
    step: Vector,
    slope: f64,
) -> bool {
    let share = oracle.space.share(&here.x, &step);
    let noise = oracle.noise.significant_change(here.f);
    if !(share.is_finite() && share > oracle.tolerance() && -slope > noise) {
        return false;
    }
    let mut line = LineSearch::new(&oracle.space, here.clone(), step, slope);
    if let Some(step_size) = options.step_size {
        here.x = line.at(&oracle.space, step_size);
        return here.x != line.origin.x;
    }
    search_line(oracle, &mut line).await;
    *here = line.best_iterate(&oracle.space);
    // Forward differences are off by ε/2, so shorter moves only circle the minimum.
    line.origin.f - here.f > noise
        && scaled_distance(oracle, &here.x, &line.origin.x) > 0.1 * options.difference_step
}

/// The largest change of a variable, in units of its scale, as ε is.
fn scaled_distance(oracle: &Oracle, a: &Vector, b: &Vector) -> f64 {
    (a - b).component_div(&oracle.space.scale).amax()
}

/// A fixed step size has led to a failed point: go back half-way to the best one.
fn retreat(oracle: &mut Oracle, here: &mut Iterate) -> Result<bool, Reason> {
    let Some(lowest) = oracle.lowest().filter(|_| oracle.step > 0) else {
        return Err(Reason::FailedStart);
    };
    oracle.step += 1;
    here.x = oracle.space.settle(&here.x.lerp(&lowest.x, 0.5));
    Ok(false)
}
