//! Tests for an objective that is heading for zero, and so has no size of its own to be held against.

use crate::{
    model::{Maturity, Model},
    search::Oracle,
    space::Iterate,
    step::VANISHING,
};

/// A variable that has come far below its scale is either heading for zero, or lives at a smaller
/// scale. Either way zero is a short cut, so this gives the point with zeros if f is far lower there.
pub async fn try_zeros(oracle: &mut Oracle, model: &Model) -> Option<Iterate> {
    let (line, Iterate { x, f }) = (oracle.newton_line(model), &model.iterate);
    let zeroed = oracle.space.zeroed(x, &line.direction);
    if model.maturity != Maturity::Learned || zeroed == *x || !line.is_vanishing() {
        return None;
    }
    let value = oracle.value_at(&zeroed).await;
    (value.abs() < VANISHING * f).then_some(())?;
    oracle.space.shrink_scales(x, &zeroed, value.abs() / f);
    Some(Iterate { x: zeroed, f: value })
}

/// Whether f is zero within the tolerance: a change of the variables that does not count doubles it.
/// A steep wall does so only one way, and a size that is far too large only beyond a variable's own digits.
pub async fn is_zero(oracle: &mut Oracle, model: &Model, iterate: &Iterate) -> bool {
    let Iterate { x, f } = iterate;
    if !oracle.thresholds().may_be_zero(model, iterate) {
        return false;
    }
    let signs = oracle.random_vector(x.len()).map(f64::signum);
    let offset =
        3.0 * signs.component_mul(&oracle.space.own_digits(x, oracle.thresholds().finest()));
    let sides = [oracle.space.beside(x, &offset), oracle.space.beside(x, &-offset)];
    let is_doubled = |value: &f64| (2.0 * f..f64::INFINITY).contains(value);
    *f == 0.0 || oracle.values_at(&sides).await.iter().all(is_doubled)
}
