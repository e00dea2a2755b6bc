//! The directions that a model offers: its Newton step, and steepest descent.

use super::line_search::LineSearch;
use crate::{
    Vector,
    linalg::pivoting,
    model::{hessian::approximation::Hessian, quadratic::Model},
    space::{domain::Space, hidden_constraint::HiddenConstraint},
    tuning,
};

/// The line to the model's lowest point inside the bounds, a little clear of a `hidden` constraint.
pub fn newton_line(model: &Model, space: &Space, hidden: Option<&HiddenConstraint>) -> LineSearch {
    let Model { iterate, gradient, .. } = model;
    let x = &iterate.x;
    let mut step = step_within(
        model,
        &space.lower,
        &space.upper,
        hidden.map(|edge| (&edge.normal, edge.distance(x))),
    );
    if let Some(edge) = hidden {
        let sizes = space.sizes(x);
        let pressure = -gradient.component_mul(&sizes).dot(&edge.normal.component_mul(&sizes));
        let clearance = tuning::EDGE_TOLL * -gradient.dot(&step) / pressure;
        if clearance > 0.0 && edge.normal.dot(&step) > edge.distance(x) - clearance {
            step = step_within(
                model,
                &space.lower,
                &space.upper,
                Some((&edge.normal, edge.distance(x) - clearance)),
            );
        }
    }
    line_along(model, space, step)
}

/// The line of steepest descent in the scaled variables, to the model's lowest point on it.
pub fn cauchy_line(model: &Model, space: &Space) -> LineSearch {
    let gradient = &model.gradient;
    let is_free = |i: usize| !space.is_held(i, model.iterate.x[i], gradient[i]);
    let downhill =
        space.map(|i| if is_free(i) { -gradient[i] * space.scale[i].powi(2) } else { 0.0 });
    let length = -gradient.dot(&downhill) / downhill.dot(&model.hessian.times(&downhill));
    line_along(model, space, downhill * length)
}

fn line_along(model: &Model, space: &Space, step: Vector) -> LineSearch {
    let slope = model.gradient.dot(&step);
    LineSearch::new(space, model.iterate.clone(), step, slope)
}

/// The step to the model's lowest point in a box. `edge` is a normal and a distance: the step keeps
/// normal·step ≤ distance.
pub fn step_within(
    model: &Model,
    lower: &Vector,
    upper: &Vector,
    edge: Option<(&Vector, f64)>,
) -> Vector {
    let (x, gradient) = (&model.iterate.x, &model.gradient);
    let is_held =
        |i: usize| gradient[i] > 0.0 && x[i] <= lower[i] || gradient[i] < 0.0 && x[i] >= upper[i];
    let step = match &model.hessian {
        Hessian::Limited(lbfgs) => {
            let free = Vector::from_fn(x.len(), |i, _| f64::from(!is_held(i)));
            let mut step = -lbfgs.solve(gradient, &free);
            // One active row a has the multiplier (aᵀs − distance) / aᵀH⁻¹a.
            if let Some((normal, distance)) = edge.filter(|(a, distance)| a.dot(&step) > *distance)
            {
                let across = lbfgs.solve(normal, &free);
                step -= (normal.dot(&step) - distance) / normal.dot(&across) * across;
            }
            step
        }
        Hessian::Dense(factor) => {
            // With the step L·u, the model is ‖u + Lᵀg‖²/2 and each bound is a row of L.
            let columns = factor.columns();
            let bound = |i: usize| pivoting::Limit {
                lower: lower[i] - x[i],
                upper: upper[i] - x[i],
                side: if is_held(i) { -gradient[i].signum() } else { 0.0 },
            };
            let mut limits: Vec<pivoting::Limit> = (0..x.len()).map(bound).collect();
            let extended = edge.map(|(normal, distance)| {
                limits.push(pivoting::Limit {
                    lower: f64::NEG_INFINITY,
                    upper: distance,
                    side: 0.0,
                });
                let mut rows = columns.clone().insert_row(x.len(), 0.0);
                rows.set_row(x.len(), &normal.tr_mul(columns));
                rows
            });
            let rows = extended.as_ref().unwrap_or(columns);
            pivoting::project(&-columns.tr_mul(gradient), rows, &mut limits)
        }
    };
    Vector::from_fn(x.len(), |i, _| step[i].clamp(lower[i] - x[i], upper[i] - x[i]))
}
