//! Regions of failure that begin at a value of one variable. A descent takes them for bounds.

use super::{state::State, study::Study};
use crate::Vector;

/// How often the way to a wall is halved.
const BISECTIONS: usize = 8;

/// Looks for a wall along each variable of the failed step `d`, and tells whether it found one.
pub async fn draw_in(study: &mut Study<'_>, state: &mut State, d: &Vector) -> bool {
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
        let mut samples = study.at(&places).await.into_iter();
        brackets.retain(|_| samples.next().flatten().is_none());
    }
    for _ in 0..BISECTIONS {
        let places: Vec<Vector> =
            brackets.iter().map(|&(j, good, bad)| &x + along(j, (good + bad) / 2.0)).collect();
        for ((_, good, bad), sample) in brackets.iter_mut().zip(study.at(&places).await) {
            *(if sample.is_some() { &mut *good } else { &mut *bad }) = (*good + *bad) / 2.0;
        }
    }
    for &(j, good, _) in &brackets {
        let bounds = if d[j] > 0.0 { &mut state.upper } else { &mut state.lower };
        bounds[j] = x[j] + good * d[j];
    }
    !brackets.is_empty()
}

/// Whether the centre is at a wall that is no bound of the user's.
pub fn is_at_wall(study: &Study, state: &State) -> bool {
    let (space, x) = (study.space(), &state.model.x);
    let touches = |j: usize, wall: f64, bound: f64| {
        wall != bound && (x[j] - wall).abs() <= 1e-6 * state.sizes[j]
    };
    (0..x.len()).any(|j| {
        touches(j, state.lower[j], space.lower[j]) || touches(j, state.upper[j], space.upper[j])
    })
}
