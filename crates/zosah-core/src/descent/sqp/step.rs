//! The step to the solution of the models' own program, by sequential quadratic programming. It
//! costs no evaluations.

use super::{
    state::NEGLIGIBLE_SHARE,
    subproblem::{Ends, Linearisation, MARGIN, Multipliers, Subproblem},
};
use crate::{
    Matrix, Vector,
    linalg::{Qp, QpSolution, Range, dense},
    noise::PRECISE,
    problem::Kind,
};

/// The most QPs for one step, which ends once one of them adds less than this share to it.
pub const QPS: usize = 6;
const QP_TOLERANCE: f64 = 1e-3;
/// The least curvature of a QP whose slope is 1.
const LEAST_CURVATURE: f64 = 1e-3;
/// The price of violation in an elastic QP, and the largest multiplier, where rows have the length 1.
pub const ELASTIC_PRICE: f64 = 100.0;
const MOST_MULTIPLIER: f64 = 1e7;

pub struct SqpStep {
    /// The iterates, from the first QP's on.
    pub path: Vec<Vector>,
    /// With least-squares multipliers, since a QP's can run away.
    pub multipliers: Multipliers,
    /// The size of each of the last QP's own multipliers.
    pub prices: Vector,
    /// Whether the linearised limits contradict each other.
    pub is_elastic: bool,
}

/// Takes at most so many QPs, within `radius` of the centre in each variable's size.
pub fn solve(whole: &Subproblem, radius: f64, multipliers: &Multipliers, qps: usize) -> SqpStep {
    let (sizes, n) = (whole.sizes, whole.sizes.len());
    let centre = whole.at_centre(multipliers);
    let (ends, bare_ends) = relaxed_ends(whole, &centre, multipliers, radius);
    let (lower, upper) = (whole.lower.sup(&(sizes * -radius)), whole.upper.inf(&(sizes * radius)));
    let near = Subproblem { lower, upper, ..whole.clone() };
    let mut step = SqpStep {
        path: Vec::new(),
        multipliers: multipliers.clone(),
        prices: multipliers.rows.abs(),
        is_elastic: false,
    };
    let (mut reach, mut last) = (2.0 * radius, f64::INFINITY);
    for _ in 0..qps {
        let moved = step.path.last().map(|d| near.at(d.clone(), &step.multipliers, &centre));
        let linear = moved.as_ref().unwrap_or(&centre);
        let Some(inverse_root) = inverse_root(&near, linear, &step.multipliers, radius) else {
            break;
        };
        let minimum = |ranges: &[Range]| {
            behind_wall(
                whole,
                linear,
                Qp {
                    inverse_root: &inverse_root,
                    gradient: &linear.gradient,
                    normals: &linear.normals,
                    ranges,
                },
            )
        };
        // The limits may leave no room for margins, or none at all.
        let found = minimum(&near.ranges(linear, &ends, reach)).or_else(|| {
            let ranges = near.ranges(linear, &bare_ends, reach);
            minimum(&ranges).or_else(|| {
                step.is_elastic |= moved.is_none();
                minimum(&elastic(ranges, linear.gradient.len()))
            })
        });
        let Some((found, push)) = found else { break };

        let d = (&linear.step + found.x.rows(0, n).component_mul(sizes))
            .sup(&near.lower)
            .inf(&near.upper);
        let is_on_bound =
            |j: usize| (d[j] - whole.lower[j]).min(whole.upper[j] - d[j]) <= 1e-9 * sizes[j];
        (step.multipliers, step.prices) = multipliers_at(whole, linear, &found, push, is_on_bound);
        let (length, share) = (found.x.rows(0, n).amax(), d.component_div(sizes).amax());
        step.path.push(d);
        if length < (QP_TOLERANCE * share).max(10.0 * NEGLIGIBLE_SHARE) {
            break;
        }
        // Iterates that do not close in are reined in.
        (reach, last) = (if length > 0.7 * last { length / 2.0 } else { reach }, length);
    }
    if step.path.is_empty() {
        step.path.push(centre.step);
    }
    step
}

/// The solution of `qp` that keeps behind the subproblem's wall, and the push of that wall.
fn behind_wall(
    subproblem: &Subproblem,
    linear: &Linearisation,
    qp: Qp,
) -> Option<(QpSolution, Vector)> {
    let (order, last) = (qp.gradient.len(), qp.ranges.len());
    let Some(wall) = subproblem.wall else { return Some((qp.solve()?, Vector::zeros(order))) };
    let normal = wall.normal.component_mul(subproblem.sizes).resize_vertically(order, 0.0);
    let room = wall.distance(&subproblem.model.x) - wall.normal.dot(&linear.step);
    let mut normals = qp.normals.clone().insert_column(last - order, 0.0);
    normals.set_column(last - order, &normal);
    let ranges = [qp.ranges, &[Range::hard(f64::NEG_INFINITY, room)]].concat();
    let mut found = Qp { normals: &normals, ranges: &ranges, ..qp }.solve()?;
    found.active.retain(|&index| index != last);
    let push = normal * found.multipliers[last];
    Some((found, push))
}

/// The step nearest to `d` that meets the limits, as they are linearised there.
pub fn projection(subproblem: &Subproblem, d: Vector, multipliers: &Multipliers) -> Option<Vector> {
    let linear = subproblem.at(d, multipliers, &subproblem.at_centre(multipliers));
    // Beside a large constant in f, the usual margin would cost more than the last digits of the variables gain.
    let ends = subproblem.ends(&linear, multipliers, 1e-3, PRECISE);
    let shift = shortest(subproblem, &linear, &ends)
        .or_else(|| shortest(subproblem, &linear, &subproblem.bare_ends()))?;
    Some(linear.step + shift.component_mul(subproblem.sizes))
}

/// Whether a step within the variables' sizes meets the linearised limits with their margins.
pub fn has_room(subproblem: &Subproblem, multipliers: &Multipliers) -> bool {
    let linear = subproblem.at_centre(multipliers);
    shortest(subproblem, &linear, &subproblem.ends(&linear, multipliers, 1e-3, MARGIN))
        .is_some_and(|step| step.amax() < 1.0)
}

/// The shortest scaled step that meets the linearised limits.
fn shortest(subproblem: &Subproblem, linear: &Linearisation, ends: &Ends) -> Option<Vector> {
    let order = linear.gradient.len();
    let mut ranges = subproblem.ranges(linear, ends, f64::INFINITY);
    let rows = ranges[order..].iter_mut().zip(&subproblem.program.rows);
    rows.filter(|(_, row)| row.kind != Kind::Limit).for_each(|(range, _)| *range = Range::OPEN);
    // In units of the worst violation, so that one of a few bits is still seen.
    let worst =
        ranges.iter().map(|range| range.lower.max(-range.upper)).fold(1e-100, f64::max).min(1.0);
    ranges
        .iter_mut()
        .for_each(|range| (range.lower, range.upper) = (range.lower / worst, range.upper / worst));
    let (identity, zero) = (Matrix::identity(order, order), Vector::zeros(order));
    let found =
        Qp { inverse_root: &identity, gradient: &zero, normals: &linear.normals, ranges: &ranges }
            .solve()?;
    Some(found.x.rows(0, subproblem.sizes.len()) * worst)
}

/// The ends with margins and without. If the limits are further off than the radius allows, only a
/// share of each gap is asked for, as in Byrd and Omojokun's method.
fn relaxed_ends(
    subproblem: &Subproblem,
    centre: &Linearisation,
    multipliers: &Multipliers,
    radius: f64,
) -> (Ends, Ends) {
    let (mut ends, mut bare) =
        (subproblem.ends(centre, multipliers, radius, MARGIN), subproblem.bare_ends());
    let mut gaps = Vec::new();
    for (k, row) in subproblem.program.limits() {
        let value = row.value(&centre.outputs);
        bare[k] = (bare[k].0.min(ends[k].0), bare[k].1.max(ends[k].1));
        gaps.extend(
            Some((k, value.max(ends[k].0).min(ends[k].1) - value)).filter(|gap| gap.1 != 0.0),
        );
    }
    if let Some(shortest) =
        (!gaps.is_empty()).then(|| shortest(subproblem, centre, &bare)).flatten()
    {
        let kept = (1.0 - radius / shortest.amax()).max(0.0);
        for (k, gap) in gaps {
            for ends in [&mut ends, &mut bare] {
                ends[k] = (ends[k].0 - kept * gap, ends[k].1 - kept * gap);
            }
        }
    }
    (ends, bare)
}

/// The same ranges, in which the violated rows may stay so at a price. A variable that must move,
/// as a discrete one to its next value, may violate any row.
fn elastic(mut ranges: Vec<Range>, order: usize) -> Vec<Range> {
    let excludes_zero = |range: &Range| range.lower > 0.0 || range.upper < 0.0;
    let must_move = ranges[..order].iter().any(excludes_zero);
    for range in ranges[order..].iter_mut().filter(|range| must_move || excludes_zero(range)) {
        range.price = range.price.min(ELASTIC_PRICE);
    }
    ranges
}

/// J with JJᵀ = B⁻¹, where B is the Lagrangian's Hessian made positive.
pub fn inverse_root(
    subproblem: &Subproblem,
    linear: &Linearisation,
    multipliers: &Multipliers,
    radius: f64,
) -> Option<Matrix> {
    let (n, order) = (subproblem.sizes.len(), linear.gradient.len());
    let along = subproblem.tangent_projector(linear, multipliers);
    let across = Matrix::identity(n, n) - &along;
    let hessian = subproblem.hessian(linear, multipliers) / linear.unit;
    let (mut values, mut vectors) = dense::eigen(hessian.clone())?;
    let floor = LEAST_CURVATURE / radius.max(1.0);
    if values[0] < floor && across.trace() > 0.5 {
        // Only the curvature along the limits need be upward, so that across them must not spoil it.
        if values[0] < 0.0 {
            (values, vectors) =
                dense::eigen(&across * &hessian * &across + &along * &hessian * &along)?;
        }
        (values, vectors) =
            dense::eigen(dense::from_spectrum(&values.abs(), &vectors) + across * floor)?;
    }
    // A free direction's floor follows the slope that is left along it, so that it fades at the end.
    let pushes = multipliers.rows.component_mul(&linear.row_units) / linear.unit;
    let left = (along * (&linear.gradient + &linear.normals * pushes).rows(0, n)).norm();
    let least = (floor * left.clamp(1e-7, 1.0)).max(1e-13 * values.amax());
    let roots = values.map(|value| value.abs().max(least).sqrt().recip());
    let mut root = dense::scaled(&vectors, &roots).resize(order, order, 0.0);
    (n..order).for_each(|level| root[(level, level)] = floor.sqrt().recip());
    Some(root)
}

/// The multipliers at a QP's solution, and the sizes of its own multipliers.
fn multipliers_at(
    subproblem: &Subproblem,
    linear: &Linearisation,
    found: &QpSolution,
    push: Vector,
    is_on_bound: impl Fn(usize) -> bool,
) -> (Multipliers, Vector) {
    let (program, order) = (subproblem.program, linear.gradient.len());
    let mut pushes: Vector = found.multipliers.rows(order, program.rows.len()).into();
    let unscaled = |pushes: &Vector| {
        let most = MOST_MULTIPLIER;
        pushes.map(|push| push.clamp(-most, most)).component_div(&linear.row_units) * linear.unit
    };
    let prices = unscaled(&pushes).abs();
    let held: Vec<usize> = found.active.iter().copied().filter(|&index| index < order).collect();
    let mut active: Vec<usize> =
        found.active.iter().filter_map(|index| index.checked_sub(order)).collect();
    active.extend(
        program
            .limits()
            .map(|(k, _)| k)
            .filter(|&k| pushes[k] != 0.0 && !found.active.contains(&(k + order))),
    );

    let mut normals = linear.normals.select_columns(&active);
    let mut rest = pushes.clone();
    active.iter().for_each(|&k| rest[k] = 0.0);
    let mut gradient = &linear.gradient + &linear.normals * rest + &push;
    held.iter().filter(|&&j| is_on_bound(j)).for_each(|&j| normals.row_mut(j).fill(0.0));
    // The pieces' multipliers must sum to 1, so the level's equation outweighs the others.
    let n = subproblem.sizes.len();
    normals.rows_range_mut(n..).scale_mut(ELASTIC_PRICE);
    gradient.rows_range_mut(n..).scale_mut(ELASTIC_PRICE);
    if let Some(fitted) = dense::least_squares(&normals, &-gradient) {
        for (&k, &push) in active.iter().zip(&fitted) {
            let (row, price) = (&program.rows[k], linear.row_units[k] / linear.unit);
            pushes[k] = match row.kind {
                Kind::Absolute => push.max(-price).min(price),
                _ if push * pushes[k] > 0.0 || row.is_equality() => push,
                // The row is active, so it keeps a small multiplier of the right sign.
                _ => -0.01 * push,
            };
        }
    }
    let mut multipliers = unscaled(&pushes);
    let pieces = || (0..program.rows.len()).filter(|&k| program.rows[k].kind == Kind::Piece);
    match pieces().map(|k| multipliers[k]).sum::<f64>() {
        sum if sum > 0.0 => pieces().for_each(|k| multipliers[k] /= sum),
        _ => {
            let at_rest = Multipliers::at_rest(program, &linear.outputs).rows;
            pieces().for_each(|k| multipliers[k] = at_rest[k]);
        }
    }
    (
        Multipliers {
            rows: multipliers,
            active,
            held,
            wall: (push.amax() > 0.0).then(|| push.rows(0, n) * linear.unit),
        },
        prices,
    )
}
