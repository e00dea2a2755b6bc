//! Tells when a fit only crawls along a valley in which the data fix next to nothing.

use super::{method::LEAST_RESTART, misfit::Misfit, model::LocalModel};
use crate::{
    Reason, Vector, check::Conclusion, differences::RETRIES, linalg::dense, model::Shell,
    search::Oracle, space::Space, step::TrustRegion,
};

/// The gains that count as crawling and as a promise, and what may then be left, all in what one
/// standard error gains.
const CRAWL: f64 = 0.02;
const PROMISE: f64 = 0.03;
const LEFT: f64 = 0.1;
/// The gradients' worth of rounds over which it is judged.
const WINDOW: usize = 4;
/// The strides along each flat axis, in the sizes.
const STRIDES: [f64; 4] = [0.5, -0.5, 5.0, -5.0];

/// Whether each parameter has both bounds. Without them, a valley may lead anywhere.
pub fn is_fenced(space: &Space) -> bool {
    (&space.upper - &space.lower).max().is_finite()
}

/// Offsets far out along the axes of the `shell` that are about as long as any, to see past a plateau.
pub fn poll(shell: &Shell) -> Vec<Vector> {
    let flat = shell.axes.iter().filter(|axis| 2.0 * axis.norm() > shell.axes[0].norm());
    flat.flat_map(|axis| STRIDES.map(|stride| &shell.centre + axis.normalize() * stride)).collect()
}

/// The end of a fit that has had this f after each round, if it has hardly gained of late. Its model must
/// promise as little, or have long failed to keep its promises.
pub fn crawl(
    oracle: &Oracle,
    model: &LocalModel,
    misfit: Misfit,
    region: &TrustRegion,
    progress: &[f64],
    unit: f64,
) -> Option<Conclusion> {
    let (space, n) = (&oracle.space, model.x.len());
    let rounds = oracle.width.rounds_for(WINDOW * (n + 1)).max(WINDOW);
    let gained_in =
        |rounds: usize| Some((progress.iter().rev().nth(rounds)? - progress.last()?) / unit);
    (gained_in(rounds)? < CRAWL).then_some(())?;
    let step =
        misfit.lowest(&region.with_radius(region.radius.max(LEAST_RESTART)), Vector::zeros(n));
    let is_unkept = gained_in((progress.len() / 4).max(RETRIES * rounds))
        .is_some_and(|gained| gained < PROMISE);
    (misfit.predicted_decrease(&step) < PROMISE * unit || is_unkept).then_some(())?;
    let weakest =
        dense::singular(&model.surrogate.jacobian)?.1.column(0).component_mul(&model.sizes);
    Some(Conclusion::along(
        Reason::Sloppy { left: LEFT * unit, limit: CRAWL * unit },
        space,
        &model.x,
        &weakest,
    ))
}
