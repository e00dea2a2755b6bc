//! Tells when a fit only crawls along a valley in which the data fix next to nothing.

use crate::{
    Reason,
    search::{Oracle, RETRIES},
    space::Space,
};

/// The gains that count as crawling and as a promise, and what may then be left, all in what one
/// standard error gains.
const CRAWL: f64 = 0.02;
const PROMISE: f64 = 0.03;
const LEFT: f64 = 0.1;
/// The gradients' worth of rounds over which it is judged.
const WINDOW: usize = 4;

/// Whether each parameter has both bounds. Without them, a valley may lead anywhere.
pub fn is_fenced(space: &Space) -> bool {
    (&space.upper - &space.lower).max().is_finite()
}

/// The end of a fit that has had this f after each round, if it has hardly gained of late. Its model must
/// `promise` as little, or have long failed to keep its promises.
pub fn crawl(
    oracle: &Oracle,
    progress: &[f64],
    promise: impl FnOnce() -> f64,
    unit: f64,
) -> Option<Reason> {
    let rounds = oracle.width.rounds_for(WINDOW * (oracle.space.dimension() + 1)).max(WINDOW);
    let gained_in =
        |rounds: usize| Some((progress.iter().rev().nth(rounds)? - progress.last()?) / unit);
    (gained_in(rounds)? < CRAWL).then_some(())?;
    let is_unkept = gained_in((progress.len() / 4).max(RETRIES * rounds))
        .is_some_and(|gained| gained < PROMISE);
    (is_unkept || promise() < PROMISE * unit)
        .then_some(Reason::Sloppy { left: LEFT * unit, limit: CRAWL * unit })
}
