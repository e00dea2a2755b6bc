//! A quadratic model of f around one point.

use super::metric::Metric;
use crate::{
    Vector,
    line::Line,
    run::{Run, Site},
    space::Space,
};

const WALL_TOLL: f64 = 0.1;
const STRIDE: f64 = 0.1;
const MAX_STRIDE: f64 = 1e-3;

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
    /// How many slopes were guessed because their probes failed.
    pub guessed: usize,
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
        Self {
            gradient: Vector::zeros(site.x.len()),
            metric: Metric::diagonal(&space.sizes(&site.x).zip_map(&space.scale, |size, scale| scale.max(1e-3 * size))),
            site,
            maturity: Maturity::Blank,
            depth: Depth::Slopes,
            spacing: 1e-5,
            guessed: 0,
        }
    }

    /// The line of the Newton step: the sum of the planes' steps, inside the bounds.
    pub fn line(&self, run: &Run) -> Line {
        let Site { x, .. } = &self.site;
        let step_within = |wall| self.metric.step(&run.space, x, &self.gradient, wall);
        let mut step = step_within(run.wall.as_ref().map(|wall| (&wall.normal, wall.distance(x))));
        if let Some(wall) = &run.wall {
            // The wall may curve, so give up a part of the gain to stay clear of it.
            let sizes = run.space.sizes(x);
            let pressure = -self.gradient.component_mul(&sizes).dot(&wall.normal.component_mul(&sizes));
            let clearance = WALL_TOLL * -self.gradient.dot(&step) / pressure;
            if clearance > 0.0 && wall.normal.dot(&step) > 0.99 * wall.distance(x) - 1e-9 * clearance {
                step = step_within(Some((&wall.normal, wall.distance(x) - clearance)));
            }
        }
        let slope = self.gradient.dot(&step);
        Line::new(&run.space, self.site.clone(), step, slope)
    }

    /// A random offset, a little shorter than the probes.
    pub fn stride(&self, run: &mut Run) -> Vector {
        let n = self.site.x.len();
        let stride = self.metric.combine(&run.random_vector(n)) * (STRIDE * self.spacing / (n as f64).sqrt());
        let share = stride.component_div(&run.space.sizes(&self.site.x)).amax();
        stride * (MAX_STRIDE / share).min(1.0)
    }

    /// The gradient that the model expects at `x`.
    pub fn gradient_at(&self, x: &Vector) -> Vector {
        &self.gradient + self.metric.gradient_change(&(x - &self.site.x))
    }
}
