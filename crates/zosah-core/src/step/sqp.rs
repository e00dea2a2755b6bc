//! The step to the solution of the models' own program, by sequential quadratic programming.
//!
//! It costs no evaluations. Inside, each variable has the size 1 and each row the length 1, so the
//! units of the outputs do not matter.

use super::dual_qp::{Minimum, Qp, Range};
use crate::{
    Matrix, Vector, dense,
    problem::program::{Kind, Objective, Program},
    surrogate::quadratic::{Quadratic, row_lengths, scaled, scaled_twice},
    tuning,
};

pub struct Subproblem<'a> {
    pub program: &'a Program,
    pub model: &'a Quadratic,
    pub sizes: &'a Vector,
    /// The bounds of the step.
    pub lower: Vector,
    pub upper: Vector,
    /// For each output, how far inside an inequality to aim beyond the least margin.
    pub insets: Vector,
    /// For each output, the error of its span.
    pub errors: &'a Vector,
}

/// What holds a solution in place.
#[derive(Clone)]
pub struct Forces {
    /// One for each row of the program.
    pub multipliers: Vector,
    /// The rows that hold with equality, and the variables that a bound or the radius holds.
    pub active: Vec<usize>,
    pub held: Vec<usize>,
}

impl Forces {
    /// No limit is active yet, and the objective's rows weigh as they do at these `outputs`.
    pub fn at_rest(program: &Program, outputs: &Vector) -> Self {
        let (f, mut multipliers) = (program.f(outputs), Vector::zeros(program.rows.len()));
        if let Some(top) =
            program.rows.iter().position(|row| row.kind == Kind::Piece && row.excess(outputs) == f)
        {
            multipliers[top] = 1.0;
        }
        for (k, row) in
            program.rows.iter().enumerate().filter(|(_, row)| row.kind == Kind::Absolute)
        {
            multipliers[k] = row.value(outputs).signum();
        }
        Self { multipliers, active: Vec::new(), held: Vec::new() }
    }
}

pub struct Step {
    /// The iterates, from the first QP's on.
    pub path: Vec<Vector>,
    /// With least-squares multipliers, since a QP's can run away.
    pub forces: Forces,
    /// The size of each of the last QP's own multipliers.
    pub prices: Vector,
    /// Whether the linearised limits contradict each other.
    pub is_elastic: bool,
}

/// The program's linear form at one iterate. Under the variables comes the level of the largest
/// piece, if there are pieces.
pub struct Linear {
    pub step: Vector,
    pub outputs: Vector,
    pub jacobian: Matrix,
    /// What f and each row were divided by.
    pub unit: f64,
    pub row_units: Vector,
    pub gradient: Vector,
    pub normals: Matrix,
}

impl Subproblem<'_> {
    /// Takes at most so many QPs, within `radius` of the centre in each variable's size.
    pub fn solve(&self, radius: f64, forces: &Forces, qps: usize) -> Step {
        let n = self.sizes.len();
        let (mut d, mut forces) = (Vector::zeros(n), forces.clone());
        let centre = self.linearise(&d, &forces, None);
        let ends = self.ends(&centre, &forces, radius);
        let lower = self.lower.component_div(self.sizes).map(|end| end.max(-radius));
        let upper = self.upper.component_div(self.sizes).map(|end| end.min(radius));
        let (mut path, mut prices, mut is_elastic) = (Vec::new(), forces.multipliers.abs(), false);
        let (mut reach, mut last) = (2.0 * radius, f64::INFINITY);
        for _ in 0..qps {
            let moved = (!path.is_empty()).then(|| self.linearise(&d, &forces, Some(&centre)));
            let linear = moved.as_ref().unwrap_or(&centre);
            let Some(inverse_root) = self.inverse_root(linear, &forces, radius) else { break };
            let bounds = (0..n)
                .map(|j| Range::hard((lower[j] - d[j]).max(-reach), (upper[j] - d[j]).min(reach)));
            let mut ranges = self.ranges(linear, bounds, &ends);
            let solve = |ranges: &[Range]| {
                Qp {
                    inverse_root: &inverse_root,
                    gradient: &linear.gradient,
                    normals: &linear.normals,
                    ranges,
                }
                .solve()
            };
            let found = solve(&ranges).or_else(|| {
                is_elastic |= path.is_empty();
                let first = linear.gradient.len();
                for (k, _) in self.program.limits() {
                    let range = &mut ranges[first + k];
                    if range.lower > 0.0 || range.upper < 0.0 {
                        range.price = 100.0_f64;
                    }
                }
                solve(&ranges)
            });
            let Some(found) = found else { break };
            (forces, prices) = self.forces(linear, &found);
            let length = found.x.rows(0, n).amax();
            d = (d + found.x.rows(0, n)).sup(&lower).inf(&upper);
            path.push(d.component_mul(self.sizes));
            if length < 1e-3_f64 * d.amax() {
                break;
            }
            // Iterates that do not close in are reined in.
            (reach, last) = (if length > 0.7 * last { length / 2.0 } else { reach }, length);
        }
        if path.is_empty() {
            path.push(d);
        }
        Step { path, forces, prices, is_elastic }
    }

    /// The shortest step that meets the linearised limits.
    pub fn correction(&self, forces: &Forces) -> Option<Vector> {
        let centre = self.linearise(&(self.sizes * 0.0), forces, None);
        let step = self.shortest(&centre, &self.ends(&centre, forces, 1e-3))?;
        Some(step.rows(0, self.sizes.len()).component_mul(self.sizes))
    }

    /// At the scaled step `d`. No unit falls far below that at the `centre`.
    pub fn linearise(&self, d: &Vector, forces: &Forces, centre: Option<&Linear>) -> Linear {
        let Self { program, model, sizes, .. } = *self;
        let (n, step) = (d.len(), d.component_mul(sizes));
        let (outputs, jacobian) = match centre {
            Some(_) => (model.at(&step), scaled(&model.jacobian_at(&step), sizes)),
            None => (model.values.clone(), scaled(&model.jacobian, sizes)),
        };
        let spans = row_lengths(&jacobian);
        let slope = jacobian.tr_mul(&program.slopes(&outputs))
            + (&model.remainder * &step).component_mul(sizes);
        let own =
            program.rows.iter().zip(&forces.multipliers).filter(|(row, _)| row.kind != Kind::Limit);
        let pull: f64 =
            own.map(|(row, multiplier)| (multiplier * row.factor).abs() * spans[row.output]).sum();
        let or_one = |unit: f64| if unit > 0.0 { unit } else { 1.0 };
        let unit =
            or_one((slope.norm() + pull).max(centre.map_or(0.0, |centre| 0.1 * centre.unit)));

        let levels = usize::from(matches!(program.objective, Objective::Largest));
        let mut normals = Matrix::zeros(n + levels, program.rows.len());
        let mut row_units = Vector::zeros(program.rows.len());
        for (k, (row, mut normal)) in program.rows.iter().zip(normals.column_iter_mut()).enumerate()
        {
            let level = if row.kind == Kind::Piece { unit } else { 0.0 };
            let least = centre.map_or(0.0, |centre| 0.1 * centre.row_units[k]);
            row_units[k] = or_one((row.factor * spans[row.output]).hypot(level).max(least));
            (0..n).for_each(|j| normal[j] = row.factor * jacobian[(row.output, j)] / row_units[k]);
            normal.rows_mut(n, levels).fill(-level / row_units[k]);
        }
        let gradient = (slope / unit).resize_vertically(n + levels, 1.0);
        Linear { step, outputs, jacobian, unit, row_units, gradient, normals }
    }

    /// The Lagrangian's Hessian in the scaled variables.
    pub fn hessian(&self, linear: &Linear, forces: &Forces) -> Matrix {
        let weights = self.program.weights(&linear.outputs, &forces.multipliers);
        let curvature = scaled_twice(
            &(self.model.hessian(&linear.step, &weights) + &self.model.remainder),
            self.sizes,
        );
        curvature + self.gauss_newton(linear)
    }

    /// What a sum of squares has of curvature even if its terms are linear.
    pub fn gauss_newton(&self, linear: &Linear) -> Matrix {
        let Some((terms, roots)) = self.program.stiffness(&linear.outputs) else {
            return Matrix::zeros(self.sizes.len(), self.sizes.len());
        };
        let mut rows = linear.jacobian.rows_range(terms).into_owned();
        rows.column_iter_mut().for_each(|mut column| column.component_mul_assign(&roots));
        dense::inner(&rows, &rows)
    }

    /// The ends that the step aims for, for each row.
    fn ends(&self, centre: &Linear, forces: &Forces, radius: f64) -> Vec<(f64, f64)> {
        let mut ends: Vec<_> = self.program.rows.iter().map(|row| (row.lower, row.upper)).collect();
        let mut equalities = dense::Span::default();
        for (k, row) in self.program.limits() {
            let unit = centre.row_units[k];
            let error = self.errors[row.output] / unit;
            let margin = match row.is_equality() {
                true if equalities
                    .extend(centre.normals.column(k).into(), (3.0 * error).min(0.03))
                    .is_some() =>
                {
                    0.0
                }
                // Noise would make a repeated equality cut the plane that the others leave.
                true => -(3.0 * error).min(0.03) * unit * radius,
                false => {
                    let cheap = unit.min(centre.unit / forces.multipliers[k].abs());
                    (tuning::DESIGN_MARGIN * cheap + self.insets[row.output])
                        .min((row.upper - row.lower) / 4.0)
                }
            };
            ends[k] = (row.lower + margin, row.upper - margin);
        }

        // If the limits are further off than the radius allows, only a share of each gap is asked for.
        let gap = |k: usize| {
            let value = self.program.rows[k].value(&centre.outputs);
            value.clamp(ends[k].0, ends[k].1) - value
        };
        let gaps: Vec<(usize, f64)> =
            self.program.limits().map(|(k, _)| (k, gap(k))).filter(|gap| gap.1 != 0.0).collect();
        if let Some(shortest) = (!gaps.is_empty()).then(|| self.shortest(centre, &ends)).flatten() {
            let kept = (1.0 - 0.8_f64 * radius / shortest.amax()).max(0.0);
            for (k, gap) in gaps {
                ends[k] = (ends[k].0 - kept * gap, ends[k].1 - kept * gap);
            }
        }
        ends
    }

    /// The shortest scaled step that meets the linearised limits.
    fn shortest(&self, linear: &Linear, ends: &[(f64, f64)]) -> Option<Vector> {
        let order = linear.gradient.len();
        let bounds = (0..self.sizes.len())
            .map(|j| Range::hard(self.lower[j] / self.sizes[j], self.upper[j] / self.sizes[j]));
        let mut ranges = self.ranges(linear, bounds, ends);
        for (range, _) in ranges[order..]
            .iter_mut()
            .zip(&self.program.rows)
            .filter(|(_, row)| row.kind != Kind::Limit)
        {
            *range = Range::hard(f64::NEG_INFINITY, f64::INFINITY);
        }
        let (identity, zero) = (Matrix::identity(order, order), Vector::zeros(order));
        Some(
            Qp {
                inverse_root: &identity,
                gradient: &zero,
                normals: &linear.normals,
                ranges: &ranges,
            }
            .solve()?
            .x,
        )
    }

    fn ranges(
        &self,
        linear: &Linear,
        bounds: impl Iterator<Item = Range>,
        ends: &[(f64, f64)],
    ) -> Vec<Range> {
        let mut ranges: Vec<Range> = bounds.collect();
        ranges.resize(linear.gradient.len(), Range::hard(f64::NEG_INFINITY, f64::INFINITY));
        let f = self.program.f(&linear.outputs);
        ranges.extend(self.program.rows.iter().zip(ends).zip(&linear.row_units).map(
            |((row, ends), unit)| {
                let value =
                    row.value(&linear.outputs) - if row.kind == Kind::Piece { f } else { 0.0 };
                let price =
                    if row.kind == Kind::Absolute { unit / linear.unit } else { f64::INFINITY };
                Range { lower: (ends.0 - value) / unit, upper: (ends.1 - value) / unit, price }
            },
        ));
        ranges
    }

    /// An orthonormal basis of the directions of the variables that the `forces` fix.
    pub fn fixed_directions(&self, linear: &Linear, forces: &Forces) -> Matrix {
        let n = self.sizes.len();
        let mut span = dense::Span::default();
        for &j in &forces.held {
            span.extend(Vector::from_fn(n, |i, _| f64::from(u8::from(i == j))), 0.0);
        }
        // Pieces fix only their differences, since their common level is free.
        let mut first_piece: Option<Vector> = None;
        for &k in &forces.active {
            let mut normal: Vector = linear.normals.column(k).rows(0, n).into();
            if self.program.rows[k].kind == Kind::Piece {
                normal *= linear.row_units[k] / linear.unit;
                normal -= &*first_piece.get_or_insert_with(|| normal.clone());
            }
            span.extend(normal, 1e-8);
        }
        for (k, _) in
            self.program.limits().filter(|(k, row)| row.is_equality() && !forces.active.contains(k))
        {
            span.extend(linear.normals.column(k).rows(0, n).into(), 0.03);
        }
        span.into_matrix(n)
    }

    /// J with JJᵀ = B⁻¹, where B is the Lagrangian's Hessian made positive.
    fn inverse_root(&self, linear: &Linear, forces: &Forces, radius: f64) -> Option<Matrix> {
        let (n, order) = (self.sizes.len(), linear.gradient.len());
        let fixed = self.fixed_directions(linear, forces);
        let across = &fixed * fixed.transpose();
        let along = Matrix::identity(n, n) - &across;
        let mut hessian = self.hessian(linear, forces) / linear.unit;
        let (mut values, mut vectors) = dense::eigen(hessian.clone())?;
        // A free direction's floor follows the slope that is left along it, so that it fades at the end.
        let floor = 1e-3_f64 / radius.max(1.0);
        let pushes = forces.multipliers.component_mul(&linear.row_units) / linear.unit;
        let left = (&along * (&linear.gradient + &linear.normals * pushes).rows(0, n)).norm();
        let free_floor = floor * left.clamp(1e-7, 1.0);
        if values[0] < floor && !fixed.is_empty() {
            // Only the curvature along the limits need be upward, so that across them must not spoil it.
            if values[0] < 0.0 {
                hessian = &across * &hessian * &across + &along * &hessian * &along;
            }
            (values, vectors) = dense::eigen(hessian)?;
            let positive = scaled(&vectors, &values.abs()) * vectors.transpose();
            (values, vectors) = dense::eigen(positive + across * floor)?;
        }
        let least = free_floor.max(1e-13 * values.amax());
        let mut root = scaled(&vectors, &values.map(|value| value.abs().max(least).sqrt().recip()))
            .resize(order, order, 0.0);
        (n..order).for_each(|level| root[(level, level)] = floor.sqrt().recip());
        Some(root)
    }

    /// The forces at a QP's solution, and the sizes of its own multipliers.
    fn forces(&self, linear: &Linear, found: &Minimum) -> (Forces, Vector) {
        let order = linear.gradient.len();
        let mut pushes: Vector = found.multipliers.rows(order, self.program.rows.len()).into();
        let unscaled = |pushes: &Vector| pushes.component_div(&linear.row_units) * linear.unit;
        let prices = unscaled(&pushes).abs();
        let held: Vec<usize> =
            found.active.iter().copied().filter(|&index| index < order).collect();
        let mut active: Vec<usize> =
            found.active.iter().filter_map(|index| index.checked_sub(order)).collect();
        active.extend(
            self.program
                .limits()
                .map(|(k, _)| k)
                .filter(|&k| pushes[k] != 0.0 && !found.active.contains(&(k + order))),
        );

        let mut normals = linear.normals.select_columns(&active);
        let mut rest = pushes.clone();
        active.iter().for_each(|&k| rest[k] = 0.0);
        let gradient = &linear.gradient + &linear.normals * rest;
        held.iter().for_each(|&j| normals.row_mut(j).fill(0.0));
        let gram = dense::inner(&normals, &normals)
            + Matrix::identity(active.len(), active.len()) * 1e-12_f64;
        if let Some(factor) = gram.cholesky() {
            for (&k, &push) in active.iter().zip(&factor.solve(&-normals.tr_mul(&gradient))) {
                let row = &self.program.rows[k];
                pushes[k] = match row.kind {
                    Kind::Absolute => push.clamp(
                        -linear.row_units[k] / linear.unit,
                        linear.row_units[k] / linear.unit,
                    ),
                    _ if push * pushes[k] > 0.0 || row.is_equality() => push,
                    _ => -0.01 * push,
                };
            }
        }
        (Forces { multipliers: unscaled(&pushes), active, held }, prices)
    }
}
