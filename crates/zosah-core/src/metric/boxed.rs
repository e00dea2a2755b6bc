//! The lowest point of the quadratic model inside the bounds, by block principal pivoting.

use crate::{Matrix, Vector, space::Space};

const MAX_PIVOTS: usize = 40;
/// Block changes can cycle. After this many without fewer faults, one limit changes at a time.
const PATIENCE: usize = 3;
const RIDGE: f64 = 1e-14;

/// lower ≤ row·u ≤ upper, for the step L·u.
struct Limit {
    lower: f64,
    upper: f64,
    /// −1 or +1 while the step is held at the lower or the upper end, else 0.
    side: f64,
}

/// `wall` is a normal and a distance: the step keeps normal·step ≤ distance.
pub fn step(
    columns: &Matrix,
    space: &Space,
    x: &Vector,
    gradient: &Vector,
    wall: Option<(&Vector, f64)>,
) -> Vector {
    let n = x.len();
    let mut limits: Vec<Limit> = (0..n)
        .map(|i| Limit {
            lower: space.lower[i] - x[i],
            upper: space.upper[i] - x[i],
            side: if space.is_held(i, x[i], gradient[i]) { -gradient[i].signum() } else { 0.0 },
        })
        .collect();
    let extended = wall.map(|(normal, distance)| {
        limits.push(Limit { lower: f64::NEG_INFINITY, upper: distance, side: 0.0 });
        let mut rows = columns.clone().insert_row(n, 0.0);
        rows.set_row(n, &normal.tr_mul(columns));
        rows
    });
    let rows = extended.as_ref().unwrap_or(columns);

    let newton = -columns.tr_mul(gradient);
    let (mut fewest_faults, mut patience) = (usize::MAX, PATIENCE);
    let mut reached = Vector::zeros(limits.len());
    for _ in 0..MAX_PIVOTS {
        let Some((u, forces)) = held_minimum(rows, &limits, &newton) else { break };
        reached = rows * u;
        let mut faults = Vec::new();
        for (i, limit) in limits.iter().enumerate() {
            if limit.side != 0.0 {
                reached[i] = limit.end();
                if forces[i] * limit.side < 0.0 {
                    faults.push((i, 0.0));
                }
            } else if !(limit.lower..=limit.upper).contains(&reached[i]) {
                faults.push((i, if reached[i] < limit.lower { -1.0 } else { 1.0 }));
            }
        }
        if faults.is_empty() {
            break;
        }
        patience = if faults.len() < fewest_faults { PATIENCE } else { patience.saturating_sub(1) };
        fewest_faults = fewest_faults.min(faults.len());
        let changes = if patience > 0 { faults.len() } else { 1 };
        for &(i, side) in &faults[..changes] {
            limits[i].side = side;
        }
    }
    reached.rows(0, n).into_owned()
}

impl Limit {
    fn end(&self) -> f64 {
        if self.side < 0.0 { self.lower } else { self.upper }
    }
}

/// The u nearest to `newton` that meets the held limits, and the force with which it presses on each.
fn held_minimum(rows: &Matrix, limits: &[Limit], newton: &Vector) -> Option<(Vector, Vector)> {
    let held: Vec<usize> = (0..limits.len()).filter(|&i| limits[i].side != 0.0).collect();
    let mut forces = Vector::zeros(limits.len());
    if held.is_empty() {
        return Some((newton.clone(), forces));
    }
    let mut normals = rows.select_rows(&held).transpose();
    let mut ends = Vector::zeros(held.len());
    for (k, mut normal) in normals.column_iter_mut().enumerate() {
        ends[k] = limits[held[k]].end() / normal.normalize_mut();
    }
    let gram = normals.transpose() * &normals + Matrix::identity(held.len(), held.len()) * RIDGE;
    let factor = gram.cholesky()?;
    let mut u = newton.clone();
    // The second pass removes the round-off of forces that dwarf the step.
    for _ in 0..2 {
        let push = factor.solve(&(normals.tr_mul(&u) - &ends));
        u -= &normals * &push;
        for (&i, force) in held.iter().zip(&push) {
            forces[i] += force;
        }
    }
    Some((u, forces))
}
