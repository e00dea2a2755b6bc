//! The quadratic program min ‖u − target‖² with lower ≤ A·u ≤ upper, by an active-set method: block
//! principal pivoting, after Júdice and Pires.

use crate::{Matrix, Vector};

const MAX_PIVOTS: usize = 40;
/// Block changes can cycle. After this many without fewer violations, one limit changes at a time.
const PATIENCE: usize = 3;
const RIDGE: f64 = 1e-14;

/// lower ≤ row·u ≤ upper.
pub struct Limit {
    pub lower: f64,
    pub upper: f64,
    /// −1 or +1 while it is active at the lower or the upper end, else 0.
    pub side: f64,
}

/// A·u at the solution. The sides of `limits` are a guess at the active set, and are left at the true one.
pub fn project(target: &Vector, rows: &Matrix, limits: &mut [Limit]) -> Vector {
    let (mut fewest, mut patience) = (usize::MAX, PATIENCE);
    let mut reached = Vector::zeros(limits.len());
    for _ in 0..MAX_PIVOTS {
        let Some((u, multipliers)) = solve_active(rows, limits, target) else { break };
        reached = rows * u;
        let mut violations = Vec::new();
        for (i, limit) in limits.iter().enumerate() {
            if limit.side != 0.0 {
                reached[i] = limit.end();
                if multipliers[i] * limit.side < 0.0 {
                    violations.push((i, 0.0));
                }
            } else if !(limit.lower..=limit.upper).contains(&reached[i]) {
                violations.push((i, if reached[i] < limit.lower { -1.0 } else { 1.0 }));
            }
        }
        if violations.is_empty() {
            break;
        }
        patience = if violations.len() < fewest { PATIENCE } else { patience.saturating_sub(1) };
        fewest = fewest.min(violations.len());
        let changes = if patience > 0 { violations.len() } else { 1 };
        for &(i, side) in &violations[..changes] {
            limits[i].side = side;
        }
    }
    reached
}

impl Limit {
    fn end(&self) -> f64 {
        if self.side < 0.0 { self.lower } else { self.upper }
    }
}

/// The u nearest to `target` that meets the active limits, and the multiplier of each unit row.
fn solve_active(rows: &Matrix, limits: &[Limit], target: &Vector) -> Option<(Vector, Vector)> {
    let active: Vec<usize> = (0..limits.len()).filter(|&i| limits[i].side != 0.0).collect();
    let mut multipliers = Vector::zeros(limits.len());
    if active.is_empty() {
        return Some((target.clone(), multipliers));
    }
    let mut normals = rows.select_rows(&active).transpose();
    let mut ends = Vector::zeros(active.len());
    for (k, mut normal) in normals.column_iter_mut().enumerate() {
        ends[k] = limits[active[k]].end() / normal.normalize_mut();
    }
    let ridge = Matrix::identity(active.len(), active.len()) * RIDGE;
    let factor = (normals.transpose() * &normals + ridge).cholesky()?;
    let mut u = target.clone();
    // The second pass removes the round-off of multipliers that dwarf the step.
    for _ in 0..2 {
        let push = factor.solve(&(normals.tr_mul(&u) - &ends));
        u -= &normals * &push;
        for (&i, multiplier) in active.iter().zip(&push) {
            multipliers[i] += multiplier;
        }
    }
    Some((u, multipliers))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn the_solution_meets_the_optimality_conditions() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut active = 0;
        for n in (1..=8).cycle().take(200) {
            let mut draw = || rng.random_range(-1.0..1.0);
            let rows = Matrix::from_fn(n, n, |i, j| draw() + if i == j { 2.0 } else { 0.0 });
            let target = Vector::from_fn(n, |_, _| draw());
            let limit = |_| Limit { lower: -draw().abs(), upper: draw().abs(), side: 0.0 };
            let mut limits: Vec<Limit> = (0..n).map(limit).collect();
            let reached = project(&target, &rows, &mut limits);

            // Stationarity, target − u = Aᵀλ, gives the multipliers.
            let inverse = rows.try_inverse().unwrap();
            let multipliers = inverse.tr_mul(&(target - &inverse * &reached));
            for ((limit, &value), &multiplier) in limits.iter().zip(&reached).zip(&multipliers) {
                assert!((limit.lower..=limit.upper).contains(&value));
                assert!(multiplier < 1e-9 || value == limit.upper);
                assert!(multiplier > -1e-9 || value == limit.lower);
                active += usize::from(multiplier.abs() > 1e-9);
            }
        }
        assert!(active > 200);
    }
}
