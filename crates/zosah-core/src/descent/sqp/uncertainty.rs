//! How well a fit's parameters are known, given that the active limits hold.

use std::sync::Arc;

use super::{state::State, study::Study};
use crate::{
    Uncertainty, Vector,
    differences::rays::{measure_jacobian, resolve_faint},
    inference::covariance,
    linalg::dense,
    model::weights::Weights,
    problem::program::Row,
    space::sizes::Sizes,
};

/// From a Jacobian that is measured afresh at the best point, as for a fit without limits.
pub async fn constrained_uncertainty(
    study: &mut Study<'_>,
    state: &State,
) -> Option<Arc<Uncertainty>> {
    let (centre, terms, fitting) =
        (study.best.clone(), study.layout.terms.clone(), &study.goal.fitting);
    let residuals = &centre.outputs[terms.clone()];
    let mut importance = Vector::zeros(centre.outputs.len());
    importance
        .rows_range_mut(terms.clone())
        .copy_from(&Weights::new(fitting, residuals, 1.0).roots);
    let mut sizes = Sizes::new(study.space());
    let spacings = state.spacings.sup(&(&state.sizes * 1e-4));
    let mut jacobian =
        measure_jacobian(&mut study.sampler, &centre, importance, spacings, &mut sizes)
            .await
            .ok()?
            .jacobian;
    resolve_faint(&mut study.sampler, &centre, &mut jacobian, &sizes).await;

    let is_active =
        |&(k, row): &(usize, &Row)| row.is_equality() || state.forces.multipliers[k] != 0.0;
    let held: Vec<usize> =
        study.program.limits().filter(is_active).map(|(_, row)| row.output).collect();
    let freedoms = dense::row_norms(&jacobian.frame);
    let jacobian = jacobian.restricted(terms, &held)?;
    let left = dense::row_norms(&jacobian.frame);
    let sizes = Sizes::new(study.space()).natural(study.space(), &centre.x);
    let mut known =
        covariance::uncertainty(study.space(), &centre.x, &sizes, jacobian, fitting, residuals)?;
    // A variable that the limits fix has no error, like one on a bound.
    for j in (0..left.len()).filter(|&j| left[j] < 1e-6 * freedoms[j]) {
        let index = study.space().axis(j).index;
        known.standard_errors[index] = None;
        for table in [&mut known.covariance, &mut known.correlations] {
            table[index].fill(None);
            table.iter_mut().for_each(|row| row[index] = None);
        }
    }
    Some(Arc::new(known))
}
