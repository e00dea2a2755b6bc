//! The models' own program near their centre, and its linear form at a step from there.
//!
//! In that form each variable has the size 1 and each row the length 1, so no unit matters.

use super::model::OutputModels;
use crate::{
    Matrix, Vector,
    linalg::{Range, dense},
    problem::{Kind, Objective, Program},
    space::HiddenConstraint,
};

/// An equality that noise cannot tell from the others repeats them, if it is within this angle.
pub const DEPENDENT: f64 = 0.03;
/// A step aims this share of an output's span inside an inequality. An equality may be missed by as much.
pub const MARGIN: f64 = 1e-9;

#[derive(Clone)]
pub struct Subproblem<'a> {
    pub program: &'a Program,
    pub model: &'a OutputModels,
    pub sizes: &'a Vector,
    /// The bounds of the step.
    pub lower: Vector,
    pub upper: Vector,

    /// For each output, the error of its span.
    pub errors: &'a Vector,
    pub wall: Option<&'a HiddenConstraint>,
}

/// What holds a solution in place.
#[derive(Clone)]
pub struct Multipliers {
    /// One for each row of the program.
    pub rows: Vector,
    /// The rows that hold with equality, and the variables that a bound or the radius holds.
    pub active: Vec<usize>,
    pub held: Vec<usize>,
    /// The push of a wall of failures, in the scaled variables.
    pub wall: Option<Vector>,
}

impl Multipliers {
    /// No limit is active yet, and the objective's rows weigh as they do at these `outputs`.
    pub fn at_rest(program: &Program, outputs: &Vector) -> Self {
        let f = program.f(outputs);
        let top =
            program.rows.iter().position(|row| row.kind == Kind::Piece && row.excess(outputs) == f);
        let rows = Vector::from_fn(program.rows.len(), |k, _| match program.rows[k].kind {
            Kind::Absolute => program.rows[k].value(outputs).signum(),
            Kind::Piece if top == Some(k) => 1.0,
            Kind::Piece | Kind::Limit => 0.0,
        });
        Self { rows, active: Vec::new(), held: Vec::new(), wall: None }
    }
}

/// After the variables comes the level of the largest piece, if there are pieces.
pub struct Linearisation {
    pub step: Vector,
    pub outputs: Vector,
    pub jacobian: Matrix,
    /// What f and each row were divided by.
    pub unit: f64,
    pub row_units: Vector,
    pub gradient: Vector,
    /// A column for each row.
    pub normals: Matrix,
}

/// The lower and the upper end that a step aims for, for each row.
pub type Ends = Vec<(f64, f64)>;

impl Subproblem<'_> {
    pub fn at_centre(&self, multipliers: &Multipliers) -> Linearisation {
        let (step, jacobian) = (self.sizes * 0.0, self.model.surrogate.jacobian.clone());
        self.linear(step, self.model.values.clone(), jacobian, multipliers, None)
    }

    /// No unit falls far below that at the `centre`.
    pub fn at(
        &self,
        step: Vector,
        multipliers: &Multipliers,
        centre: &Linearisation,
    ) -> Linearisation {
        let (outputs, jacobian) = (self.model.at(&step), self.model.jacobian_at(&step));
        self.linear(step, outputs, jacobian, multipliers, Some(centre))
    }

    fn linear(
        &self,
        step: Vector,
        outputs: Vector,
        jacobian: Matrix,
        multipliers: &Multipliers,
        centre: Option<&Linearisation>,
    ) -> Linearisation {
        let program = self.program;
        let (n, spans) = (step.len(), dense::row_norms(&jacobian));
        let slope = jacobian.tr_mul(&program.slopes(&outputs)) + self.model.extra_slope(&step);
        let own =
            program.rows.iter().zip(&multipliers.rows).filter(|(row, _)| row.kind != Kind::Limit);
        let pull: f64 =
            own.map(|(row, multiplier)| row.sensitivity(*multiplier) * spans[row.output]).sum();
        let or_one = |unit: f64| if unit.is_normal() { unit } else { 1.0 };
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
        Linearisation { step, outputs, jacobian, unit, row_units, gradient, normals }
    }

    /// The Lagrangian's Hessian in the scaled variables.
    pub fn hessian(&self, linear: &Linearisation, multipliers: &Multipliers) -> Matrix {
        let weights = self.program.weights(&linear.outputs, &multipliers.rows);
        let known = self.model.hessian(&linear.step, &weights)
            + self.program.gauss_newton(&linear.outputs, &linear.jacobian);
        self.model.remainder.iter().fold(known, |sum, remainder| sum + remainder)
    }

    /// The rows' own ends.
    pub fn bare_ends(&self) -> Ends {
        self.program.rows.iter().map(|row| (row.lower, row.upper)).collect()
    }

    /// The same, with this `share` of its span as a margin inside each inequality, for a step of at most `radius`.
    pub fn ends(
        &self,
        linear: &Linearisation,
        multipliers: &Multipliers,
        radius: f64,
        share: f64,
    ) -> Ends {
        let (mut ends, mut equalities) = (self.bare_ends(), dense::Span::default());
        for (k, row) in self.program.limits() {
            let unit = linear.row_units[k];
            let error = (3.0 * self.errors[row.output] / unit).min(DEPENDENT);
            let margin = match row.is_equality() {
                true if equalities.extend(linear.normals.column(k).into(), error).is_some() => 0.0,
                // Noise would make a repeated equality cut the plane that the others leave.
                true => -error * unit * radius,
                false => {
                    let cheap = unit.min(linear.unit / multipliers.rows[k].abs());
                    (share * cheap).min((row.upper - row.lower) / 4.0)
                }
            };
            ends[k] = (row.lower + margin, row.upper - margin);
        }
        ends
    }

    /// The ranges of a QP at `linear`, in which no variable moves by more than `reach`.
    pub fn ranges(&self, linear: &Linearisation, ends: &Ends, reach: f64) -> Vec<Range> {
        let bound = |j: usize| {
            let [lower, upper] =
                [self.lower[j], self.upper[j]].map(|end| (end - linear.step[j]) / self.sizes[j]);
            Range::hard(lower.max(-reach).min(upper), upper.min(reach).max(lower))
        };
        let mut ranges: Vec<Range> = (0..self.sizes.len()).map(bound).collect();
        ranges.resize(linear.gradient.len(), Range::OPEN);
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

    /// The orthogonal projector on the directions of the variables that the `multipliers` leave free.
    pub fn tangent_projector(&self, linear: &Linearisation, multipliers: &Multipliers) -> Matrix {
        let n = self.sizes.len();
        let mut span = dense::Span::default();
        for &j in &multipliers.held {
            span.extend(dense::unit_vector(n, j), 0.0);
        }
        // Pieces fix only their differences, since their common level is free.
        let mut first_piece: Option<Vector> = None;
        for &k in &multipliers.active {
            let mut normal: Vector = linear.normals.column(k).rows(0, n).into();
            if self.program.rows[k].kind == Kind::Piece {
                normal *= linear.row_units[k] / linear.unit;
                normal -= &*first_piece.get_or_insert_with(|| normal.clone());
            }
            span.extend(normal, 1e-8);
        }
        for (k, _) in self
            .program
            .limits()
            .filter(|(k, row)| row.is_equality() && !multipliers.active.contains(k))
        {
            span.extend(linear.normals.column(k).rows(0, n).into(), DEPENDENT);
        }
        let fixed = span.into_matrix(n);
        Matrix::identity(n, n) - &fixed * fixed.transpose()
    }
}
