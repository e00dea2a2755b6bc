//! The cuts as a program of their own, in which each plane of an output is one more output and one more row.

use super::cut::Cut;
use crate::{
    Matrix, Vector,
    descent::sqp::{
        model::OutputModels,
        state::State,
        step,
        subproblem::{Multipliers, Subproblem},
    },
    linalg::dense,
    model::Surrogate,
    problem::{Kind, Objective, Program, Row},
};

/// A piece may bend away from its plane. So at the distance s, a cut is lowered by this times its span times s².
const LOCALITY: f64 = 0.05;
/// The proximal term's curvature, times the radius, over the objective's slope.
const PROXIMITY: f64 = 0.15;

pub struct Pieces {
    program: Program,
    model: OutputModels,
    /// For each row, the one of the state's own program that it stands for. Those of a plain objective have none.
    owners: Vec<Option<usize>>,
}

impl Pieces {
    /// Also gives the `state` its model: for each output, the plane that comes nearest to it at the centre.
    pub fn new(state: &mut State, cuts: &[Cut]) -> Self {
        let (centre, sizes) = (state.centre.vector(), state.sizes.clone());
        let slopes = Vec::from_iter(cuts.iter().map(|cut| dense::scaled(&cut.jacobian, &sizes)));
        let errors = Vec::from_iter(cuts.iter().map(|cut| cut.errors(&state.centre)));
        let doubts = Vec::from_iter(cuts.iter().zip(&slopes).map(|(cut, slopes)| {
            let distance = (&cut.at.x - &state.centre.x).component_div(&sizes).norm();
            dense::row_norms(slopes) * (LOCALITY * distance * distance)
        }));
        let nearest = Vec::from_iter((0..centre.len()).map(|i| {
            let key =
                |k: usize| (!cuts[k].is_pure[i], (errors[k][i].abs() + doubts[k][i]).to_bits());
            (0..cuts.len()).min_by_key(|&k| key(k)).unwrap_or(0)
        }));
        let own = Matrix::from_fn(centre.len(), sizes.len(), |i, j| slopes[nearest[i]][(i, j)]);
        let plane = |values, slopes| {
            OutputModels::new(
                state.centre.x.clone(),
                Surrogate::plane(values, slopes),
                sizes.clone(),
            )
        };

        let (mut program, f) = (state.program.clone(), state.program.f(&centre));
        let mut owners = Vec::from_iter((0..program.rows.len()).map(Some));
        if matches!(program.objective, Objective::Score) {
            program.objective = Objective::Largest;
            program.rows.push(Row::piece(0, 1.0, 0.0));
            owners.push(None);
        }
        let (mut values, mut rows) = (
            Vec::from(centre.as_slice()),
            Vec::from_iter(own.row_iter().map(|row| row.into_owned())),
        );
        for (row, owner) in program.rows.clone().into_iter().zip(owners.clone()) {
            let level = if row.kind == Kind::Piece { f } else { 0.0 };
            let has_held = owner.is_none_or(|k| state.multipliers.rows[k] != 0.0)
                || cuts.iter().any(|cut| row.excess(&cut.at.vector()) >= level);
            if !has_held || row.lower == row.upper {
                continue;
            }
            // A largest number has valleys below an upper end, and a smallest one above a lower end.
            let (i, value) = (row.output, row.value(&centre));
            let (sign, side) = match row.upper - value < value - row.lower {
                true => (row.factor.signum(), Row { lower: f64::NEG_INFINITY, ..row }),
                false => (-row.factor.signum(), Row { upper: f64::INFINITY, ..row }),
            };
            for k in (0..cuts.len()).filter(|&k| k != nearest[i] && cuts[k].is_pure[i]) {
                // A plane that passes above the centre is taken to lie as far below it.
                let error = sign * errors[k][i];
                program.rows.push(Row { output: values.len(), ..side });
                owners.push(owner);
                values.push(centre[i] - sign * (error + doubts[k][i]).max(-error));
                rows.push(slopes[k].row(i).into_owned());
            }
        }
        let model = plane(values.into(), Matrix::from_rows(&rows));
        state.model = plane(centre, own);
        Self { program, model, owners }
    }

    /// The step within `radius` and each output's `inset` inside its limits, with its multipliers for the state's own rows.
    pub fn step(&mut self, state: &State, radius: f64, insets: &Vector) -> step::SqpStep {
        let (n, own) = (state.sizes.len(), &state.program.rows);
        let at_rest = Multipliers::at_rest(&self.program, &self.model.values);
        let slope = self
            .model
            .surrogate
            .jacobian
            .tr_mul(&self.program.weights(&self.model.values, &at_rest.rows));
        self.model.remainder = Some(Matrix::identity(n, n) * (PROXIMITY * slope.norm() / radius));
        let (mut each, errors) = (&self.model.values * 0.0, &self.model.values * 0.0);
        for (row, owner) in self.program.rows.iter().zip(&self.owners) {
            each[row.output] = owner.map_or(0.0, |k| insets[own[k].output]);
        }
        let program = self.program.inset(&each);
        let subproblem = Subproblem {
            program: &program,
            model: &self.model,
            errors: &errors,
            ..state.subproblem()
        };
        let mut found = step::solve(&subproblem, radius, &at_rest, 1);

        let fold = |all: &Vector| {
            let mut sums = Vector::zeros(own.len());
            self.owners
                .iter()
                .zip(all)
                .for_each(|(owner, part)| owner.iter().for_each(|&k| sums[k] += part));
            sums
        };
        (found.multipliers.rows, found.prices) =
            (fold(&found.multipliers.rows), fold(&found.prices));
        found.multipliers.active =
            (0..own.len()).filter(|&k| found.multipliers.rows[k] != 0.0).collect();
        found
    }

    /// What the planes' slopes leave unbalanced at the end of the step `d`, which only the proximal term holds.
    pub fn aggregate_slope(&self, d: &Vector) -> f64 {
        self.model.extra_slope(d).norm()
    }

    /// The state's merit at the step `d`, if each output is the largest of its planes.
    pub fn merit(&self, state: &State, d: &Vector) -> f64 {
        let (outputs, mut worst) = (self.model.at(d), &state.penalties * 0.0);
        for (k, row) in self.program.limits() {
            self.owners[k]
                .iter()
                .for_each(|&own| worst[own] = row.excess(&outputs).max(worst[own]));
        }
        self.program.f(&outputs) + worst.dot(&state.penalties)
    }
}
