//! A strictly convex quadratic program, by the dual active-set method of Goldfarb and Idnani.
//!
//! It starts from the free minimum and takes in one violated row at a time, so dependent rows do no
//! harm. A row may have a price, which caps its multiplier: that is an ℓ₁ penalty without a slack.

use super::dense;
use crate::{Matrix, Vector};

/// A row of length 1 may be missed by this much.
const FEASIBILITY: f64 = 1e-11;
/// A row with less than this share outside the active ones depends on them.
const DEPENDENCE: f64 = 1e-11;
/// The most changes of the active set, for each variable and each row.
const CHANGES: usize = 10;

/// The most rows that are priced anew for each change.
const PRICED: usize = 200;

/// lower ≤ row·x ≤ upper, or else `price` for each unit of violation.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub lower: f64,
    pub upper: f64,
    pub price: f64,
}

impl Range {
    pub const OPEN: Self = Self::hard(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn hard(lower: f64, upper: f64) -> Self {
        Self { lower, upper, price: f64::INFINITY }
    }
}

/// Minimise gradient·x + ½xᵀBx.
pub struct Qp<'a> {
    /// Any J with JJᵀ = B⁻¹.
    pub inverse_root: &'a Matrix,
    pub gradient: &'a Vector,
    /// A column for each row.
    pub normals: &'a Matrix,
    /// The bounds of each variable, and then the range of each row.
    pub ranges: &'a [Range],
}

pub struct QpSolution {
    pub x: Vector,
    /// One for each range, with Bx + gradient + Σ multiplier·row = 0. So it is positive at an upper end.
    pub multipliers: Vector,
    /// The ranges that hold with equality. Their rows are independent.
    pub active: Vec<usize>,
}

/// A row on its way into the active set.
struct Entering {
    index: usize,
    /// The end to which it is taken, and the sign of the change of its multiplier.
    end: f64,
    sign: f64,
    /// The multipliers that it may have there.
    allowed: (f64, f64),
}

/// JᵀN = [R; 0] for the active normals N.
struct Factors {
    j: Matrix,
    r: Matrix,
    active: Vec<Entering>,
}

impl Qp<'_> {
    /// `None` if the rows without a price contradict each other.
    pub fn solve(&self) -> Option<QpSolution> {
        let n = self.gradient.len();
        let mut x = -(self.inverse_root * self.inverse_root.tr_mul(self.gradient));
        let mut multipliers = Vector::zeros(self.ranges.len());
        let mut factors =
            Factors { j: self.inverse_root.clone(), r: Matrix::zeros(n, n), active: Vec::new() };

        for _ in 0..CHANGES * (n + self.ranges.len()) {
            let mut values = self.values(&x);
            factors.active.iter().for_each(|row| values[row.index] = f64::NAN);
            let faults = values
                .into_iter()
                .enumerate()
                .filter_map(|(index, value)| self.fault(index, value, multipliers[index]));
            let mut faults: Vec<(f64, Entering)> = faults.collect();
            if faults.is_empty() {
                let active = factors.active.iter().map(|row| row.index).collect();
                debug_assert!(factors.active.len() <= n, "the active rows are independent");
                return x.iter().all(|x| x.is_finite()).then_some(QpSolution {
                    x,
                    multipliers,
                    active,
                });
            }
            // The worst row enters. So do all equalities, which must anyway, and among very many, all rows.
            let worst = faults.iter().map(|fault| fault.0).fold(0.0, f64::max);
            let is_fixed = |range: Range| range.lower == range.upper && range.price.is_infinite();
            let are_many = faults.len().max(self.normals.ncols()) > PRICED;
            faults.retain(|(by, row)| *by == worst || are_many || is_fixed(self.ranges[row.index]));
            faults.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            if faults.len() > PRICED {
                faults.sort_by_cached_key(|(_, row)| factors.rotations(row.index));
            }
            for (_, Entering { index, .. }) in faults {
                if let Some((_, row)) =
                    self.fault(index, self.normal(index).dot(&x), multipliers[index])
                {
                    self.take_in(row, &mut x, &mut multipliers, &mut factors)?;
                }
            }
        }
        None
    }

    /// The objective at a minimum, with the prices that it pays.
    pub fn value(&self, minimum: &QpSolution) -> f64 {
        let values = self.values(&minimum.x);
        let paid = self.ranges.iter().zip(values).filter(|(range, _)| range.price.is_finite());
        let paid = paid.map(|(range, value)| {
            range.price * (value - range.upper).max(range.lower - value).max(0.0)
        });
        self.gradient.dot(&minimum.x) + self.quadratic_part(minimum) + paid.sum::<f64>()
    }

    /// ½xᵀBx at a minimum, where Bx balances the gradient and the rows.
    fn quadratic_part(&self, minimum: &QpSolution) -> f64 {
        let pushed: f64 = self
            .values(&minimum.x)
            .iter()
            .zip(&minimum.multipliers)
            .map(|(value, push)| value * push)
            .sum();
        -(self.gradient.dot(&minimum.x) + pushed) / 2.0
    }

    /// The variables, and then each row.
    fn values(&self, x: &Vector) -> Vec<f64> {
        x.iter().chain(&self.normals.tr_mul(x)).copied().collect()
    }

    fn normal(&self, index: usize) -> Vector {
        let n = self.gradient.len();
        match index.checked_sub(n) {
            Some(row) => self.normals.column(row).into(),
            None => dense::unit_vector(n, index),
        }
    }

    /// By how much an inactive row with this `value` is at fault, if it is. One that pays its price is
    /// at fault once it is no longer violated.
    fn fault(&self, index: usize, value: f64, multiplier: f64) -> Option<(f64, Entering)> {
        let Range { lower, upper, price } = self.ranges[index];
        let at_upper = if multiplier == 0.0 { value > upper } else { multiplier > 0.0 };
        let (end, side) = if at_upper { (upper, 1.0) } else { (lower, -1.0) };
        let sign = if multiplier == 0.0 { side } else { -side };
        let allowed = match () {
            () if lower == upper => (-price, price),
            () if at_upper => (0.0, price),
            () => (-price, 0.0),
        };
        let by = sign * (value - end);
        (by > FEASIBILITY).then_some((by, Entering { index, end, sign, allowed }))
    }

    /// Moves the row's multiplier until the row holds, or until the multiplier can go no further.
    fn take_in(
        &self,
        row: Entering,
        x: &mut Vector,
        multipliers: &mut Vector,
        factors: &mut Factors,
    ) -> Option<()> {
        let (normal, n) = (self.normal(row.index), x.len());
        let end_of = |(least, most): (f64, f64), rate: f64| if rate > 0.0 { most } else { least };
        loop {
            let q = factors.active.len();
            let mut turned = if row.index < n {
                factors.j.row(row.index).transpose()
            } else {
                factors.j.tr_mul(&normal)
            };
            let outside = factors.gather(&mut turned);
            let rates = factors.rates(&turned) * -row.sign;
            let is_independent = outside.abs() > DEPENDENCE * turned.norm();
            let gap = (row.sign * (normal.dot(x) - row.end)).max(0.0);
            let to_hold = if is_independent { gap / (outside * outside) } else { f64::INFINITY };
            let to_price = (end_of(row.allowed, row.sign) - multipliers[row.index]).abs();
            let to_leave = |k: usize| {
                let held = &factors.active[k];
                (
                    k,
                    ((end_of(held.allowed, rates[k]) - multipliers[held.index]) / rates[k])
                        .max(0.0),
                )
            };
            let moving = (0..q).filter(|&k| rates[k] != 0.0);
            let leaving = moving.map(to_leave).min_by(|a, b| a.1.total_cmp(&b.1));
            let length = to_hold.min(to_price).min(leaving.map_or(f64::INFINITY, |(_, t)| t));
            if !length.is_finite() {
                return None;
            }

            if is_independent {
                x.axpy(-row.sign * length * outside, &factors.j.column(q), 1.0);
            }
            multipliers[row.index] += row.sign * length;
            for (held, rate) in factors.active.iter().zip(&rates) {
                multipliers[held.index] += rate * length;
            }
            match leaving {
                _ if length == to_hold => {
                    factors.r.set_column(q, &turned);
                    factors.active.push(row);
                    return Some(());
                }
                Some((k, _)) if length < to_price => {
                    let left = factors.remove(k);
                    multipliers[left.index] = end_of(left.allowed, rates[k]);
                }
                _ => {
                    multipliers[row.index] = end_of(row.allowed, row.sign);
                    return Some(());
                }
            }
        }
    }
}

impl Factors {
    /// About how many it takes to gather the row with this `index`. Where J is triangular among the bounds,
    /// as a stencil leaves it, each takes one if the cheapest enter first.
    fn rotations(&self, index: usize) -> usize {
        let n = self.j.nrows();
        if index < n { self.j.row(index).iter().filter(|&&part| part != 0.0).count() } else { n }
    }

    /// R⁻¹ times the head of `turned`. For a bound, that is often nearly all zeros.
    fn rates(&self, turned: &Vector) -> Vector {
        let mut rates = turned.rows(0, self.active.len()).into_owned();
        for k in (0..rates.len()).rev() {
            if rates[k] != 0.0 {
                rates[k] /= self.r[(k, k)];
                let (above, own) = rates.as_mut_slice().split_at_mut(k);
                dense::subtract(above, own[0], self.r.column(k).as_slice());
            }
        }
        rates
    }

    /// Turns the free columns of J so that only the first has a part along a row, and gives that part.
    /// `turned` is Jᵀ times the row.
    fn gather(&mut self, turned: &mut Vector) -> f64 {
        let q = self.active.len();
        for k in q + 1..turned.len() {
            if turned[k] != 0.0 {
                let (cos, sin, length) = givens(turned[q], turned[k]);
                (turned[q], turned[k]) = (length, 0.0);
                self.rotate_j(q, k, cos, sin);
            }
        }
        turned.get(q).copied().unwrap_or(0.0)
    }

    fn remove(&mut self, k: usize) -> Entering {
        let q = self.active.len() - 1;
        (k..q).for_each(|column| self.r.swap_columns(column, column + 1));
        for i in k..q {
            let (cos, sin, _) = givens(self.r[(i, i)], self.r[(i + 1, i)]);
            for column in i..q {
                let (a, b) = (self.r[(i, column)], self.r[(i + 1, column)]);
                (self.r[(i, column)], self.r[(i + 1, column)]) =
                    (cos * a + sin * b, cos * b - sin * a);
            }
            self.rotate_j(i, i + 1, cos, sin);
        }
        self.active.remove(k)
    }

    fn rotate_j(&mut self, first: usize, second: usize, cos: f64, sin: f64) {
        let (mut left, mut right) = self.j.columns_range_pair_mut(first, second);
        for (a, b) in left.as_mut_slice().iter_mut().zip(right.as_mut_slice()) {
            (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a);
        }
    }
}

/// The cosine and the sine that turn (a, b) into (length, 0), and that length.
fn givens(a: f64, b: f64) -> (f64, f64, f64) {
    match (a * a + b * b).sqrt() {
        0.0 => (1.0, 0.0, 0.0),
        length => (a / length, b / length, length),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::dense::tests::random;

    #[test]
    fn the_solution_meets_the_optimality_conditions_with_dependent_rows_and_prices() {
        let (mut holding, mut paying) = (0, 0);
        for seed in 0..300 {
            let (n, m) = (1 + seed as usize % 6, 2 + seed as usize % 11);
            let root = random(n, n, seed) + Matrix::identity(n, n) * 3.0;
            let mut normals = random(n, m, seed + 1000);
            normals.set_column(1, &(normals.column(0) * -2.0));
            let (gradient, draws) =
                (random(n, 1, seed + 2000).column(0).into(), random(n + m, 2, seed));
            let range = |i: usize| match (draws[(i, 0)], draws[(i, 1)].abs()) {
                (at, price) if i >= n && i.is_multiple_of(3) => {
                    Range { lower: at, upper: at, price }
                }
                (at, price) if i >= n && i % 3 == 1 => Range { lower: at, upper: at + 0.1, price },
                (below, above) => Range::hard(-below.abs(), above),
            };
            let ranges: Vec<Range> = (0..n + m).map(range).collect();
            let qp =
                Qp { inverse_root: &root, gradient: &gradient, normals: &normals, ranges: &ranges };
            let QpSolution { x, multipliers, .. } = qp.solve().unwrap();

            let force = multipliers.rows(0, n) + &normals * multipliers.rows(n, m) + &gradient;
            assert!((&root * root.tr_mul(&force) + &x).amax() < 1e-9);
            for (i, range) in ranges.iter().enumerate() {
                let (value, multiplier) = (qp.normal(i).dot(&x), multipliers[i]);
                assert!(multiplier.abs() <= range.price + 1e-9);
                assert!(value < range.upper + 1e-9 || multiplier == range.price);
                assert!(value > range.lower - 1e-9 || multiplier == -range.price);
                assert!(multiplier < 1e-9 || value > range.upper - 1e-9);
                assert!(multiplier > -1e-9 || value < range.lower + 1e-9);
                paying += usize::from(multiplier.abs() == range.price);
                holding += usize::from(multiplier != 0.0 && multiplier.abs() < range.price);
            }
        }
        assert!(holding > 300 && paying > 300);
    }

    #[test]
    fn a_thousand_priced_rows_give_their_median() {
        let ends = (0..1001).map(|k| f64::from(k * 37 % 1001));
        let rows = ends.map(|end| Range { lower: end, upper: end, price: 1.0 });
        let ranges: Vec<Range> = [Range::OPEN].into_iter().chain(rows).collect();
        let (inverse_root, normals) = (Matrix::repeat(1, 1, 1e3), Matrix::repeat(1, 1001, 1.0));
        let qp = Qp {
            inverse_root: &inverse_root,
            gradient: &Vector::zeros(1),
            normals: &normals,
            ranges: &ranges,
        };
        assert!((qp.solve().unwrap().x[0] - 500.0).abs() < 1e-6);
    }

    #[test]
    fn contradicting_rows_have_no_solution() {
        let open = Range::OPEN;
        let ranges = [open, open, Range { lower: 3.0, ..open }, Range { upper: 2.0, ..open }];
        let (root, gradient, normals) =
            (Matrix::identity(2, 2), Vector::zeros(2), Matrix::repeat(2, 2, 1.0));
        assert!(
            Qp { inverse_root: &root, gradient: &gradient, normals: &normals, ranges: &ranges }
                .solve()
                .is_none()
        );
    }
}
