//! A nonlinear program, stated on the numbers of a [row](super::row).
//!
//! An objective with kinks becomes rows of the same kind as limits, so that one QP holds them all.

use std::ops::Range;

use crate::{Fitting, Goal, Matrix, Reduce, Vector, linalg::dense};

#[derive(Clone)]
pub struct Program {
    pub objective: Objective,
    /// Those of the objective, and then the limits in the goal's order.
    pub rows: Vec<Row>,
}

#[derive(Clone)]
pub enum Objective {
    /// The first output.
    Score,
    /// The sum of the losses of these outputs.
    Squares(Range<usize>, Fitting),
    /// The largest of the pieces.
    Largest,
    /// The sum of the absolute values.
    AbsoluteSum,
}

/// A demand on factor·output.
#[derive(Clone, Copy)]
pub struct Row {
    pub kind: Kind,
    pub output: usize,
    pub factor: f64,
    pub lower: f64,
    pub upper: f64,
    /// How far a limit may be missed, and the span in which its violation is ranked.
    pub tolerance: f64,
    pub span: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It must lie between the ends.
    Limit,
    /// f is at least its excess over the upper end.
    Piece,
    /// Its distance from the ends adds to f.
    Absolute,
}

impl Row {
    pub fn value(&self, outputs: &Vector) -> f64 {
        self.factor * outputs[self.output]
    }

    /// How far it is outside its ends. Inside them, this is negative.
    pub fn excess(&self, outputs: &Vector) -> f64 {
        (self.value(outputs) - self.upper).max(self.lower - self.value(outputs))
    }

    pub fn sensitivity(&self, multiplier: f64) -> f64 {
        if self.kind == Kind::Absolute { 1.0 } else { (multiplier * self.factor).abs() }
    }

    pub fn is_equality(&self) -> bool {
        self.kind == Kind::Limit && self.lower == self.upper
    }

    /// By how much these outputs break it, or 0.
    pub fn violation(&self, outputs: &Vector) -> f64 {
        Some(self.excess(outputs)).filter(|&miss| miss > self.tolerance).unwrap_or(0.0)
    }

    pub fn piece(output: usize, factor: f64, end: f64) -> Self {
        let (lower, upper) = (f64::NEG_INFINITY, factor * end);
        Self { kind: Kind::Piece, output, factor, lower, upper, tolerance: 0.0, span: 1.0 }
    }
}

impl Program {
    /// For rows like this one.
    pub fn new(goal: &Goal, row: &[f64]) -> Self {
        let layout = goal.layout(row);
        let terms = layout.terms.clone();
        let piece = |factor: f64| move |output| Row::piece(output, factor, 0.0);
        let absolute =
            |output| Row { kind: Kind::Absolute, lower: 0.0, ..Row::piece(output, 1.0, 0.0) };
        // Only kinks that are valleys hold a search. The others are ridges.
        let (objective, mut rows): (_, Vec<Row>) = match (goal.reduction(), goal.maximize) {
            _ if goal.is_fit() => (Objective::Squares(terms, goal.fitting.clone()), Vec::new()),
            (Some(Reduce::Max), false) => (Objective::Largest, terms.map(piece(1.0)).collect()),
            (Some(Reduce::Min), true) => (Objective::Largest, terms.map(piece(-1.0)).collect()),
            (Some(Reduce::MaxAbs), false) => (
                Objective::Largest,
                terms.clone().map(piece(1.0)).chain(terms.map(piece(-1.0))).collect(),
            ),
            (Some(Reduce::AbsSum), false) => {
                (Objective::AbsoluteSum, terms.map(absolute).collect())
            }
            _ => (Objective::Score, Vec::new()),
        };
        for (limit, outputs) in goal.limits().iter().zip(&layout.limited) {
            rows.extend(outputs.clone().enumerate().map(|(index, output)| {
                let (lower, upper) = limit.ends(index);
                // Margins that overlap cannot be met, but the ends must not cross.
                let margin = limit.margin(index).min(0.499 * (upper - lower));
                let (lower, upper) = (lower + margin, upper - margin);
                let (tolerance, span) = (limit.tolerance(index), limit.span(index));
                Row { kind: Kind::Limit, output, factor: 1.0, lower, upper, tolerance, span }
            }));
        }
        Self { objective, rows }
    }

    /// The program that minimises the worst violation of these limits, each in its output's `unit`.
    pub fn restoration(&self, unit: impl Fn(&Row) -> f64) -> Self {
        let pieces = self.limits().flat_map(|(_, row)| {
            let factor = unit(row).recip();
            [Row::piece(row.output, factor, row.upper), Row::piece(row.output, -factor, row.lower)]
        });
        Self {
            objective: Objective::Largest,
            rows: pieces.filter(|row| row.upper.is_finite()).collect(),
        }
    }

    /// The outputs that are residuals.
    pub fn terms(&self) -> Range<usize> {
        if let Objective::Squares(terms, _) = &self.objective { terms.clone() } else { 0..0 }
    }

    /// Each limit, with its place among the rows.
    pub fn limits(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.rows.iter().enumerate().filter(|(_, row)| row.kind == Kind::Limit)
    }

    pub fn f(&self, outputs: &Vector) -> f64 {
        let own = self.rows.iter().filter(|row| row.kind != Kind::Limit);
        let excesses = own.map(|row| row.excess(outputs));
        match &self.objective {
            Objective::Score => outputs[0],
            Objective::Squares(terms, fitting) => fitting.sum(&outputs.as_slice()[terms.clone()]),
            Objective::Largest => excesses.fold(f64::NEG_INFINITY, f64::max),
            Objective::AbsoluteSum => excesses.sum(),
        }
    }

    /// f on one smooth side of its kinks, where each of its own rows counts with this share.
    pub fn smooth_f(&self, outputs: &Vector, shares: &Vector) -> f64 {
        match self.objective {
            Objective::Score | Objective::Squares(..) => self.f(outputs),
            Objective::Largest | Objective::AbsoluteSum => {
                let each = self.rows.iter().zip(shares);
                each.map(|(row, share)| share * (row.value(outputs) - row.upper))
                    .filter(|part| part.is_finite())
                    .sum()
            }
        }
    }

    /// f + Σ penalty·violation, with a penalty for each row.
    pub fn merit(&self, outputs: &Vector, penalties: &Vector) -> f64 {
        let each = self.limits().map(|(k, row)| penalties[k] * row.excess(outputs).max(0.0));
        let merit = self.f(outputs) + each.sum::<f64>();
        if merit.is_nan() { f64::INFINITY } else { merit }
    }

    /// ∂f/∂outputs, without what the rows add.
    pub fn slopes(&self, outputs: &Vector) -> Vector {
        let mut slopes = Vector::zeros(outputs.len());
        match &self.objective {
            Objective::Score => slopes[0] = 1.0,
            Objective::Squares(terms, fitting) => {
                let weights = fitting.weights(&outputs.as_slice()[terms.clone()]);
                for (i, (weight, _)) in terms.clone().zip(weights) {
                    slopes[i] = 2.0 * weight * outputs[i];
                }
            }
            Objective::Largest | Objective::AbsoluteSum => {}
        }
        slopes
    }

    /// For a sum of squares, its terms and the root of ∂²f/∂term² for each.
    pub fn stiffness(&self, outputs: &Vector) -> Option<(Range<usize>, Vector)> {
        let Objective::Squares(terms, fitting) = &self.objective else { return None };
        let weights = fitting.weights(&outputs.as_slice()[terms.clone()]);
        let each = weights.map(|(weight, curvature)| (2.0 * curvature.max(0.1 * weight)).sqrt());
        Some((terms.clone(), Vector::from_iterator(terms.len(), each)))
    }

    /// What a sum of squares has of curvature even if its terms are linear, with this `jacobian`.
    pub fn gauss_newton(&self, outputs: &Vector, jacobian: &Matrix) -> Matrix {
        let Some((terms, roots)) = self.stiffness(outputs) else {
            return Matrix::zeros(jacobian.ncols(), jacobian.ncols());
        };
        let rows = dense::scaled_rows(jacobian.rows_range(terms).into_owned(), &roots);
        dense::inner(&rows, &rows)
    }

    /// The Lagrangian with these `multipliers`, one for each row, but for a constant.
    pub fn lagrangian(&self, outputs: &Vector, multipliers: &Vector) -> f64 {
        let rows = self.rows.iter().zip(multipliers).map(|(row, m)| m * row.value(outputs));
        let is_smooth = matches!(self.objective, Objective::Score | Objective::Squares(..));
        rows.sum::<f64>() + if is_smooth { self.f(outputs) } else { 0.0 }
    }

    /// The same, with each inequality drawn in by its output's entry of `insets`.
    pub fn inset(&self, insets: &Vector) -> Self {
        let mut program = self.clone();
        for row in program.rows.iter_mut().filter(|row| row.kind == Kind::Limit) {
            let inset = insets[row.output].min((row.upper - row.lower) / 4.0);
            (row.lower, row.upper) = (row.lower + inset, row.upper - inset);
        }
        program
    }

    /// ∂L/∂outputs for the Lagrangian L with these `multipliers`, one for each row.
    pub fn weights(&self, outputs: &Vector, multipliers: &Vector) -> Vector {
        let mut weights = self.slopes(outputs);
        self.rows
            .iter()
            .zip(multipliers)
            .for_each(|(row, m)| weights[row.output] += m * row.factor);
        weights
    }

    /// What `errors` of the outputs are worth in the Lagrangian.
    pub fn worth(&self, outputs: &Vector, multipliers: &Vector, errors: &Vector) -> f64 {
        let each = self.sensitivities(outputs, multipliers).component_mul(errors);
        let Some((terms, roots)) = self.stiffness(outputs) else { return each.sum() };
        // Thousands of residuals do not all err one way, and near zero their squares err too.
        let squares = roots.component_mul(&errors.rows_range(terms.clone())).norm_squared();
        each.rows_range(terms.clone()).norm() + squares / 2.0 + each.rows_range(terms.end..).sum()
    }

    /// The most that f or the Lagrangian changes by for a unit change of each output. Unlike the
    /// weights, these do not cancel at a kink.
    pub fn sensitivities(&self, outputs: &Vector, multipliers: &Vector) -> Vector {
        let mut sensitivities = self.slopes(outputs).abs();
        for (row, multiplier) in self.rows.iter().zip(multipliers) {
            sensitivities[row.output] += row.sensitivity(*multiplier);
        }
        sensitivities
    }
}
