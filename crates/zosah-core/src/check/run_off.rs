//! Whether a variable is on its way to infinity. There the fall of f fades below any threshold, and
//! a stencil sees a bowl whose bottom keeps its distance.

use super::inspection::Inspection;
use crate::{
    Vector,
    differences::MAX_PROBE,
    noise::{AIM, COARSE},
    search::Oracle,
    space::{Iterate, NEARBY, Space},
};

/// A variable that has come this many times its start, or 1, may be running off. Noise hides the fall
/// of f far sooner, so then it is the second.
const FAR: [f64; 2] = [10.0, 2.5];

/// A variable that has come far and has no bound ahead, if it moves along a direction that hardly
/// matters. Only its profile can tell whether f rises again further out.
pub fn suspect(oracle: &Oracle, inspection: &Inspection) -> Option<usize> {
    let Iterate { x, f } = &inspection.model.iterate;
    let (space, x) = oracle.outer_place(x);
    let far = Some(far_variables(space, x, false)).filter(|far| !far.is_empty())?;
    let (flattest, second) = inspection.axes(&oracle.space).first()?;
    let way = oracle.chart().map_or(flattest.clone(), |chart| chart.frame() * flattest);
    let shares = way.component_div(&space.sizes(x)).abs();
    let lead = far.into_iter().max_by(|&a, &b| shares[a].total_cmp(&shares[b]))?;
    // What a fit's Jacobian has left in the chart is weak, however a bent valley makes it look.
    let is_weak = oracle.goal.is_fit()
        && oracle.chart().is_some_and(|chart| !chart.elimination.basic.is_empty());
    let rise = if is_weak && shares[lead] > MAX_PROBE {
        0.0
    } else {
        second / 2.0 * (MAX_PROBE / shares[lead]).powi(2)
    };
    (rise <= (COARSE * f.abs()).max(AIM * oracle.noise.level(*f))).then_some(lead)
}

/// The far variable that has gone furthest outwards since a check failed at `before`, if one has clearly done so.
/// A bent valley gives any straight probe some curvature, so that alone cannot clear it.
pub fn drifter(space: &Space, before: &Vector, x: &Vector) -> Option<usize> {
    let (way, shares) = (x - space.start(), (x - before).component_div(&space.sizes(x)));
    let outwards = |i: usize| shares[i] * way[i].signum();
    let drifting = far_variables(space, x, false).into_iter().filter(|&i| outwards(i) > NEARBY);
    drifting.max_by(|&a, &b| outwards(a).total_cmp(&outwards(b)))
}

/// Those that have come far and have no bound ahead.
pub fn far_variables(space: &Space, x: &Vector, is_noisy: bool) -> Vec<usize> {
    let (start, far) = (space.start(), FAR[usize::from(is_noisy)]);
    let has_come_far = |&i: &usize| {
        let is_far = match space.axis(i).logarithmic {
            true => x[i].abs() > FAR[0].ln(),
            false => (x[i] - start[i]).abs() > far * start[i].abs().max(1.0),
        };
        is_far && space.room(i, x[i], x[i] - start[i]).is_infinite()
    };
    (0..x.len()).filter(has_come_far).collect()
}
