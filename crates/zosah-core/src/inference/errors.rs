//! How well a fit's parameters are known at the result, given that the active limits hold.

use super::covariance::uncertainty;
use crate::{
    Uncertainty,
    differences::{Jacobian, LEAST_SPACING, measure_jacobian, resolve_faint},
    linalg::dense,
    model::Weights,
    search::Oracle,
};

/// From the `jacobian` of the last check, or else from one that is measured now. The outputs in
/// `held` are on their limits.
pub async fn standard_errors(
    oracle: &mut Oracle,
    jacobian: Option<Jacobian>,
    held: &[usize],
) -> Option<Uncertainty> {
    let (best, fitting) = (oracle.best()?, oracle.goal.fitting.clone());
    let (terms, sizes) = (oracle.goal.layout(&best.outputs).terms, oracle.space.sizes(&best.x));
    let mut jacobian = match jacobian {
        Some(jacobian) => jacobian,
        None => {
            let importance = Weights::among(&fitting, &best.outputs, terms.clone()).roots;
            let spacings = oracle.space.reaches(&best.x) * LEAST_SPACING;
            let mut jacobian = measure_jacobian(oracle, &best, importance, spacings).await.ok()?;
            resolve_faint(oracle, &best, &mut jacobian).await;
            jacobian
        }
    };
    let freedoms = dense::row_norms(&jacobian.frame);
    if terms.len() < best.outputs.len() {
        jacobian = jacobian.restricted(terms.clone(), held)?;
    }
    let left = dense::row_norms(&jacobian.frame);
    let mut known =
        uncertainty(&oracle.space, &best.x, &sizes, jacobian, &fitting, &best.outputs[terms])?;
    // A variable that the limits fix has no error, like one on a bound.
    for j in (0..left.len()).filter(|&j| left[j] < 1e-6 * freedoms[j]) {
        let index = oracle.space.axis(j).index;
        known.standard_errors[index] = None;
        for table in [&mut known.covariance, &mut known.correlations] {
            table[index].fill(None);
            table.iter_mut().for_each(|row| row[index] = None);
        }
    }
    Some(known)
}
