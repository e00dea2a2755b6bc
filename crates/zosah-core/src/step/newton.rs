//! The directions that a model offers: its Newton step, and steepest descent.

use super::line_search::LineSearch;
use crate::{
    Matrix, Vector,
    linalg::{Qp, Range},
    model::{
        Model,
        hessian::{Factor, Hessian},
    },
    search::Oracle,
    space::Space,
};

/// The share of a step's slope that is given up to stay clear of the edge, which may curve.
const EDGE_TOLL: f64 = 0.1;

impl Oracle {
    /// The line to the model's lowest point inside the bounds, a little clear of a hidden constraint.
    pub fn newton_line(&self, model: &Model) -> LineSearch {
        let (space, hidden) = (&self.space, self.hidden.as_ref());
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
            let clearance = EDGE_TOLL * -gradient.dot(&step) / pressure;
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
            let free = -(factor.columns() * factor.columns().tr_mul(gradient));
            let is_inside =
                (0..x.len()).all(|i| (lower[i] - x[i]..=upper[i] - x[i]).contains(&free[i]));
            match is_inside && edge.is_none() {
                true => free,
                false => constrained(model, factor, lower, upper, edge).unwrap_or(free),
            }
        }
    };
    Vector::from_fn(x.len(), |i, _| step[i].clamp(lower[i] - x[i], upper[i] - x[i]))
}

/// The same by a QP, in which each variable is measured by its extent and f by the free step's gain.
fn constrained(
    model: &Model,
    factor: &Factor,
    lower: &Vector,
    upper: &Vector,
    edge: Option<(&Vector, f64)>,
) -> Option<Vector> {
    let (x, extents) = (&model.iterate.x, model.hessian.extents());
    // The slopes that bounds hold may dwarf all that is left to gain.
    let pull = |i: usize, _| {
        let slope = model.gradient[i];
        let room = if slope > 0.0 { x[i] - lower[i] } else { upper[i] - x[i] };
        (slope.abs() * extents[i]).min(room.abs() / extents[i])
    };
    let length = Vector::from_fn(x.len(), pull).norm().max(1e-150);
    let units = &extents * length;
    let mut ranges: Vec<Range> = (0..x.len())
        .map(|i| Range::hard((lower[i] - x[i]) / units[i], (upper[i] - x[i]) / units[i]))
        .collect();
    let mut normals = Matrix::zeros(x.len(), usize::from(edge.is_some()));
    if let Some((normal, distance)) = edge {
        normals.set_column(0, &normal.component_mul(&units));
        ranges.push(Range::hard(f64::NEG_INFINITY, distance / normals.normalize_mut()));
    }
    let mut inverse_root = factor.columns().clone();
    inverse_root.column_iter_mut().for_each(|mut column| column.component_div_assign(&extents));
    let gradient = model.gradient.component_mul(&extents) / length;
    let found =
        Qp { inverse_root: &inverse_root, gradient: &gradient, normals: &normals, ranges: &ranges }
            .solve()?;
    Some(Vector::from_fn(x.len(), |i, _| match found.multipliers[i] {
        0.0 => found.x[i] * units[i],
        push => (if push > 0.0 { upper[i] } else { lower[i] }) - x[i],
    }))
}
