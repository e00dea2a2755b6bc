//! How well a fit's parameters are known at the result, given that the active limits hold.

use super::linear::Linear;
use crate::{
    Matrix, Uncertainty, Vector,
    differences::{
        Jacobian, LEAST_SPACING, REAL_CHANGE, feasible, measure_jacobian, measure_rays,
        resolve_faint,
    },
    linalg::dense,
    model::Weights,
    noise::{AIM, SIGNIFICANCE},
    search::{Oracle, Sample},
    space::NEARBY,
};

/// The most directions whose curvature is measured. Where more are weak, the fit is simply sloppy.
const MOST_WEAK: usize = 3;

/// From the `jacobian` of the last check, or else from one that is measured now. The outputs in
/// `held` are on their limits.
pub async fn standard_errors(
    oracle: &mut Oracle,
    jacobian: Option<Jacobian>,
    held: &[usize],
) -> Option<Uncertainty> {
    let (best, fitting) = (oracle.best()?, oracle.goal.fitting.clone());
    let terms = oracle.goal.layout(&best.outputs).terms;
    let mut jacobian = match jacobian {
        Some(jacobian) => jacobian,
        None => {
            let importance = Weights::among(&fitting, &best.outputs, terms.clone()).roots;
            let spacings = oracle.space.reaches(&best.x) * LEAST_SPACING;
            let mut jacobian = measure_jacobian(oracle, &best, importance, spacings).await.ok()?;
            resolve_faint(oracle, &best, &mut jacobian, AIM).await;
            jacobian
        }
    };
    if terms.len() < best.outputs.len() {
        jacobian = jacobian.restricted(terms.clone(), held, &oracle.space.sizes(&best.x))?;
    }
    let mut linear = Linear::new(&oracle.space, &best.x, jacobian, &fitting, &best.outputs[terms])?;
    if held.is_empty() {
        stiffen(oracle, &best, &mut linear).await;
    }
    linear.uncertainty(&oracle.space)
}

/// Where J is singular or nearly so, χ² may still be curved by Σψᵢ∇²rᵢ, as when two rates coincide. This
/// measures that term along the weak axes, and takes it in if it outweighs JᵀJ.
async fn stiffen(oracle: &mut Oracle, best: &Sample, linear: &mut Linear<'_>) -> Option<()> {
    let (jacobian, n) = (&linear.jacobian, best.x.len());
    let (weak, strong): (Vec<Vector>, Vec<Vector>) = (linear.axes.column_iter().map(Vector::from))
        .partition(|axis| linear.deviation() * axis.component_div(&linear.sizes).amax() > 1.0);
    let ways = weak.into_iter().chain(linear.null.column_iter().map(Vector::from));
    let reaches = oracle.space.reaches(&best.x);
    let shortened = |way: Vector| &way * (NEARBY / way.component_div(&reaches).amax());
    let offsets: Vec<Vector> = ways.map(shortened).filter(|way| way.norm().is_finite()).collect();
    let offsets: Vec<Vector> = offsets.iter().map(|way| feasible(oracle, &best.x, way)).collect();

    // Only what the strong axes cannot make up for counts.
    let made_up = jacobian.changes(&dense::columns(n, &strong));
    let left = |changes: Vector| &changes - &made_up * made_up.tr_mul(&changes);
    let weights = Weights::new(linear.fitting, linear.terms, 1.0);
    let misses = left(weights.slopes.component_div(&weights.roots));
    let noise = SIGNIFICANCE
        * REAL_CHANGE
        * misses.component_mul(&jacobian.noise).component_mul(&jacobian.importance).norm();
    let is_free = offsets.iter().all(|offset| offset.amax() > 0.0);
    (is_free
        && (1..=MOST_WEAK).contains(&offsets.len())
        && misses.norm() > AIM * jacobian.noise_length())
    .then_some(())?;
    let terms = oracle.goal.layout(&best.outputs).terms;
    let mut curvatures = async |offsets: &[Vector]| -> Option<Vec<f64>> {
        let each = measure_rays(oracle, best, offsets, None).await.into_iter().map(|ray| {
            let second = ray?.second.rows_range(terms.clone()).component_mul(&jacobian.importance);
            // Along a curved valley that is level, nearly all of it is made up for.
            let (whole, own) = (second.norm(), left(second));
            Some(if own.norm() > 0.01 * whole { misses.dot(&own) } else { 0.0 })
        });
        each.collect()
    };

    let ways = dense::columns(n, &offsets);
    let (changes, own) = (jacobian.changes(&ways), curvatures(&offsets).await?);
    let mut hessian = dense::inner(&changes, &changes);
    (0..own.len()).find(|&i| own[i] > noise.max(REAL_CHANGE * hessian[(i, i)]))?;
    let pairs: Vec<(usize, usize)> =
        (0..own.len()).flat_map(|i| (0..i).map(move |j| (i, j))).collect();
    let diagonals: Vec<Vector> =
        pairs.iter().map(|&(i, j)| (&offsets[i] + &offsets[j]) / 2.0).collect();
    hessian += Matrix::from_diagonal(&own.clone().into());
    for (&(i, j), both) in pairs.iter().zip(curvatures(&diagonals).await?) {
        hessian[(i, j)] += (4.0 * both - own[i] - own[j]) / 2.0;
        hessian[(j, i)] = hessian[(i, j)];
    }
    let (values, vectors) = dense::eigen(hessian)?;
    let (mut axes, mut null) = (strong, Vec::new());
    for (&value, way) in values.iter().zip((ways * vectors).column_iter()) {
        match value > noise.max(0.01 * values.max()) {
            true => axes.push(way / value.sqrt()),
            false => null.push(way.zip_map(&reaches, |part, size| {
                part * f64::from(part.abs() > 0.03 * NEARBY * size)
            })),
        }
    }
    (linear.axes, linear.null, linear.is_curved) =
        (dense::columns(n, &axes), dense::columns(n, &null), true);
    Some(())
}
