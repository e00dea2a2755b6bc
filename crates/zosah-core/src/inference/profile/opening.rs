//! What a fit leaves to its intervals: its points, and the shape of its region.

use super::{quest::FAR, region::Known, warp::Coordinates};
use crate::{
    Goal, Matrix, Uncertainty, Vector, linalg::dense, problem::Program, search::Sample,
    space::Space,
};

/// A logarithm stands for zero at this share of its best value.
const ALL_BUT_ZERO: f64 = 1e-6;

/// The free variables of the point that has the coordinates `z`, in the user's units.
pub fn outward(space: &Space, z: &Vector) -> Vector {
    let point = space.point(z).to_vec();
    space.map(|i| point[space.axis(i).index])
}

/// From the `samples` in the search's coordinates, of which the first is the best fit, and the `slopes` of
/// their outputs there.
pub fn evidence(
    space: &Space,
    goal: &Goal,
    known: &Uncertainty,
    samples: &[Sample],
    slopes: &Matrix,
    rise: f64,
) -> Option<Known> {
    let (centre, n, own) =
        (outward(space, &samples[0].x), space.dimension(), goal.split(&samples[0].outputs).0);
    let (program, variable) = (Program::new(goal, own), |i: usize| &space.axis(i).variable);
    let is_logarithmic = |i: usize| space.axis(i).logarithmic;
    let far = space.map(|i| {
        let (index, start) = (space.axis(i).index, variable(i).typical().abs());
        let is_loose = known.undetermined.iter().flatten().any(|&j| j == index);
        let error = known.standard_errors[index].filter(|_| !is_loose).unwrap_or(0.0);
        FAR * centre[i].abs().max(0.1 * if start == 0.0 { 1.0 } else { start }).max(error)
    });
    let sizes = space.map(|i| if is_logarithmic(i) { centre[i] } else { far[i] / FAR });
    let lower = space.map(|i| match variable(i).lower {
        lower if lower <= 0.0 && is_logarithmic(i) => ALL_BUT_ZERO * centre[i],
        lower => lower.max(centre[i] - FAR * far[i]),
    });
    let upper = space.map(|i| variable(i).upper.min(centre[i] + FAR * far[i]));
    let knees = space.map(|i| match lower[i] {
        lower if is_logarithmic(i) => (lower / centre[i]).clamp(ALL_BUT_ZERO, 0.01),
        lower if lower > 0.0 => 0.01,
        lower => {
            if lower == 0.0 {
                0.1
            } else {
                1.0
            }
        }
    });

    let units = space.map(|i| if is_logarithmic(i) { 1.0 } else { sizes[i] });
    let slopes = dense::scaled(slopes, &units);
    let scatter = known.ellipsoid.scatter?;
    let weights = &known.ellipsoid.weights * (scatter.unit / scatter.variance).sqrt();
    let weighted = dense::scaled_rows(slopes.rows_range(program.terms()).into(), &weights);
    let (values, axes) =
        dense::eigen(dense::inner(&weighted, &weighted) / rise + Matrix::identity(n, n))?;
    let stiffness = values.map(|value| value.max(1.0).sqrt());
    let ellipsoid = dense::scaled(&axes, &stiffness.map(f64::recip));
    let (spreads, spans) =
        (dense::row_norms(&ellipsoid), dense::row_norms(&(slopes * ellipsoid)).add_scalar(1e-300));
    let share = scatter.is_scaled().then(|| rise / samples[0].f);
    let predicted = own.len()..own.len() + goal.split(&samples[0].outputs).1.len();
    let samples =
        samples.iter().map(|one| Sample { x: outward(space, &one.x), ..one.clone() }).collect();
    let frame = Coordinates {
        centre,
        sizes,
        far,
        lower,
        upper,
        knees: knees.map(f64::ln),
        axes,
        stiffness,
        spreads,
    };
    let mut evidence = Known { frame, program, samples, rise, share, weights, spans, predicted };
    evidence.thin_out();
    Some(evidence)
}
