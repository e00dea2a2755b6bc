//! Regions of failure that begin at a value of one variable. A descent takes them for bounds.

use super::state::State;
use crate::{Vector, search::Oracle, step::LINE_ROUNDS};

/// Looks for a wall along each variable of the failed step `d`, and tells whether it found one.
pub async fn draw_in(oracle: &mut Oracle, state: &mut State, d: &Vector) -> bool {
    let x = state.model.x.clone();
    let along =
        |j: usize, t: f64| Vector::from_fn(x.len(), |i, _| if i == j { t * d[j] } else { 0.0 });
    // A point that fails past a limit says nothing about its variable.
    let breaks_a_limit = |j: usize| {
        let outputs = state.model.at(&along(j, 1.0));
        state.program.limits().any(|(_, row)| {
            !row.is_equality() && row.excess(&outputs) > row.excess(&state.model.values).max(0.0)
        })
    };
    let moves = |j: usize| d[j].abs() > 1e-3 * state.share(d) * state.sizes[j];
    // For each variable, the shares of its step at which a point last had a value and last failed.
    let mut brackets: Vec<(usize, f64, f64)> =
        (0..x.len()).filter(|&j| moves(j) && !breaks_a_limit(j)).map(|j| (j, 0.0, 1.0)).collect();
    for t in [1.0, 0.97] {
        let places: Vec<Vector> = brackets.iter().map(|&(j, ..)| &x + along(j, t)).collect();
        let mut samples = oracle.samples(&places).await.into_iter();
        brackets.retain(|_| samples.next().flatten().is_none());
    }
    for _ in 0..LINE_ROUNDS {
        let places: Vec<Vector> =
            brackets.iter().map(|&(j, good, bad)| &x + along(j, (good + bad) / 2.0)).collect();
        for ((_, good, bad), sample) in brackets.iter_mut().zip(oracle.samples(&places).await) {
            *(if sample.is_some() { &mut *good } else { &mut *bad }) = (*good + *bad) / 2.0;
        }
    }
    for &(j, good, _) in &brackets {
        let bounds = if d[j] > 0.0 { &mut state.upper } else { &mut state.lower };
        bounds[j] = x[j] + good * d[j];
    }
    !brackets.is_empty()
}
