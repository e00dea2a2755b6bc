//! A quadratic model of f around one point: the steps that it offers, and what it learns from them.

use crate::{
    Vector,
    line::Line,
    metric::{Metric, Unexplored},
    run::{Run, Site},
    space::Space,
};

/// A restart takes this share of the way come so far for a variable's scale, if that is more.
const TRAVELLED: f64 = 0.1;
/// The share of a step's slope that is given up to stay clear of a wall, which may curve.
const WALL_TOLL: f64 = 0.1;
/// The spacing at which noise is measured: as a share of the probes', and at most of the variables' sizes.
const STRIDE: f64 = 0.25;
const MAX_STRIDE: f64 = 1e-3;
/// The error of a change of slope, in σ over the spacing.
const SLOPE_ERROR: f64 = 4.0;
/// How far the cubic term along a step may change the curvature that is learned from it.
const MAX_CUBIC: f64 = 3.0;
/// For each variable, the share of a step's curvature that may be cubic if its lowest point is to be inferred.
const NEARLY_QUADRATIC: f64 = 0.0005;
const MAX_INFERENCE: f64 = 3.0;

#[derive(Clone)]
pub struct Model {
    pub site: Site,
    pub gradient: Vector,
    pub metric: Metric,
    pub maturity: Maturity,
    /// How much of the curvature was measured at this very point.
    pub depth: Depth,
    /// The spacing of the probes that it was fitted to.
    pub spacing: f64,
    /// False if a slope had to be guessed, because its probes failed.
    pub is_measured: bool,
    /// The lowest point along the last step, with its gradient, where both could be inferred. A
    /// secant from there keeps the steps conjugate, as an exact line search would.
    pub anchor: Option<(Site, Vector)>,
}

/// How far the metric has come from the variables' scales.
#[derive(Clone, Copy, PartialEq)]
pub enum Maturity {
    /// No probe has been taken.
    Blank,
    /// There is a gradient, but no curvature has been seen.
    Guessed,
    Learned,
}

/// How much curvature a survey measures in every direction.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Depth {
    Slopes,
    Lines,
    Planes,
    Whole,
}

impl Model {
    pub fn blank(space: &Space, site: Site) -> Self {
        let travelled = (&site.x - space.start()).abs() * TRAVELLED;
        Self {
            gradient: Vector::zeros(site.x.len()),
            metric: Metric::diagonal(&space.scale.sup(&travelled)),
            site,
            maturity: Maturity::Blank,
            depth: Depth::Slopes,
            spacing: MAX_STRIDE * MAX_STRIDE,
            is_measured: true,
            anchor: None,
        }
    }

    /// Whether the length of its step rests on more than the scales.
    pub fn has_step_length(&self) -> bool {
        self.maturity == Maturity::Learned
    }

    /// The line of the Newton step: the sum of the planes' steps, inside the bounds.
    pub fn line(&self, run: &Run) -> Line {
        let x = &self.site.x;
        let step_within = |wall| self.metric.step(&run.space, x, &self.gradient, wall);
        let mut step = step_within(run.wall.as_ref().map(|wall| (&wall.normal, wall.distance(x))));
        if let Some(wall) = &run.wall {
            let sizes = run.space.sizes(x);
            let pressure =
                -self.gradient.component_mul(&sizes).dot(&wall.normal.component_mul(&sizes));
            let clearance = WALL_TOLL * -self.gradient.dot(&step) / pressure;
            if clearance > 0.0 && wall.normal.dot(&step) > wall.distance(x) - clearance {
                step = step_within(Some((&wall.normal, wall.distance(x) - clearance)));
            }
        }
        self.line_along(&run.space, step)
    }

    /// The line of steepest descent in the scaled variables, to the model's lowest point on it.
    pub fn steepest_line(&self, run: &Run) -> Line {
        let (space, gradient) = (&run.space, &self.gradient);
        let is_free = |i: usize| !space.is_held(i, self.site.x[i], gradient[i]);
        let downhill =
            space.map(|i| if is_free(i) { -gradient[i] * space.scale[i].powi(2) } else { 0.0 });
        let length =
            -gradient.dot(&downhill) / downhill.dot(&self.metric.gradient_change(&downhill));
        self.line_along(space, downhill * length)
    }

    fn line_along(&self, space: &Space, step: Vector) -> Line {
        let slope = self.gradient.dot(&step);
        Line::new(space, self.site.clone(), step, slope)
    }

    /// A random offset, well within the probes.
    pub fn stride(&self, run: &mut Run) -> Vector {
        let weights = run.random_vector(self.site.x.len()).normalize();
        let stride = self.metric.combine(&weights) * (STRIDE * self.spacing);
        let share = run.space.share(&self.site.x, &stride);
        stride * (MAX_STRIDE / share).min(1.0)
    }

    /// The gradient that the model expects at `x`.
    pub fn gradient_at(&self, x: &Vector) -> Vector {
        &self.gradient + self.metric.gradient_change(&(x - &self.site.x))
    }

    /// The secant update, from the way between `parent` and this model.
    pub fn learn_from(&mut self, parent: &Self, sigma: f64) {
        if self.depth == Depth::Whole {
            return;
        }
        let unexplored =
            if self.has_step_length() { Unexplored::Adjust } else { Unexplored::Resize };
        let (from, old_gradient) = parent
            .anchor
            .as_ref()
            .map_or((&parent.site, &parent.gradient), |(site, gradient)| (site, gradient));
        let step = &self.site.x - &from.x;
        let mut change = &self.gradient - old_gradient;
        let curvature = step.dot(&change);
        if curvature > 1e3 * SLOPE_ERROR * sigma {
            // The two values and two slopes fix a cubic, which tells the curvature at this end.
            let cubic = (6.0 * (from.f - self.site.f)
                + 3.0 * (&self.gradient + old_gradient).dot(&step))
                / curvature;
            let overshoot = self.gradient.dot(&step) / curvature;
            if (cubic * overshoot).abs() < NEARLY_QUADRATIC * step.len() as f64
                && overshoot.abs() < MAX_INFERENCE
            {
                let lowest = Site {
                    x: &self.site.x - overshoot * &step,
                    f: self.site.f - 0.5 * overshoot * overshoot * curvature,
                };
                self.anchor = Some((lowest, &self.gradient - overshoot * &change));
            }
            change *= (1.0 + cubic).clamp(1.0 / MAX_CUBIC, MAX_CUBIC);
        }
        if self.metric.learn(&step, &change, SLOPE_ERROR * sigma / self.spacing, unexplored) {
            self.maturity = Maturity::Learned;
        }
    }
}
