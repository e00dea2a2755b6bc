//! What a descent knows at its iterate.

use super::{
    model::OutputModels,
    secant::Secants,
    step::{self, SqpStep},
    study::Study,
    subproblem::{Multipliers, Subproblem},
};
use crate::{
    Vector,
    problem::program::{Kind, Program},
    search::sampler::Sample,
    tuning,
};

pub struct State {
    /// The user's program, or that of a restoration.
    pub program: Program,
    pub centre: Sample,
    pub model: OutputModels,
    pub sizes: Vector,
    /// For each output, its σ and the error of its span.
    pub sigmas: Vector,
    pub errors: Vector,
    /// The length of the last probes along each axis.
    pub spacings: Vector,
    /// The step of each variable's rounding, or 0.
    pub roundings: Vector,
    /// For each entry of the model, the Jacobians since it was measured.
    pub ages: Vec<f64>,
    /// Whether all of the curvature that matters was just measured.
    pub is_whole: bool,
    pub secants: Secants,
    pub forces: Multipliers,
    /// The merit's weight on each row.
    pub penalties: Vector,
    pub radius: f64,
    /// The gain of the last step, over the predicted one.
    pub ratio: f64,
    /// The bounds, drawn in to where failures begin.
    pub lower: Vector,
    pub upper: Vector,
}

impl State {
    /// One that knows nothing but the outputs at `centre`.
    pub fn new(study: &Study, program: Program, centre: Sample, radius: f64) -> Self {
        let space = study.space();
        let is_logarithm = (0..centre.x.len()).map(|j| space.axis(j).logarithmic).collect();
        let model = OutputModels::new(centre.x.clone(), centre.vector(), is_logarithm);
        Self {
            sizes: study.sizes(&centre.x),
            sigmas: study.sigmas(&model),
            errors: Vector::zeros(model.values.len()),
            spacings: Vector::zeros(centre.x.len()),
            roundings: space.rounding_steps(&centre.x),
            ages: vec![f64::INFINITY; model.entries.len()],
            is_whole: false,
            secants: Secants::default(),
            forces: Multipliers::at_rest(&program, &model.values),
            penalties: Vector::zeros(program.rows.len()),
            ratio: 1.0,
            lower: space.lower.clone(),
            upper: space.upper.clone(),
            program,
            centre,
            model,
            radius,
        }
    }

    /// Turns to another program on the same outputs.
    pub fn pose(&mut self, program: Program) {
        self.forces = Multipliers::at_rest(&program, &self.model.values);
        self.penalties = Vector::zeros(program.rows.len());
        self.program = program;
    }

    /// Drops all that differences of the wrong spacing may have spoilt.
    pub fn forget_curvature(&mut self) {
        self.model.flatten();
        self.ages.fill(f64::INFINITY);
        self.secants = Secants::default();
    }

    /// The largest change of a variable in `d`, as a share of its size.
    pub fn share(&self, d: &Vector) -> f64 {
        d.component_div(&self.sizes).amax()
    }
}

/// # Steps
impl State {
    pub fn subproblem(&self) -> Subproblem<'_> {
        // A logarithm that falls through many decades at once loses its slope, and never comes back.
        let fall = |j: usize, _| match self.model.laws.is_logarithm[j]
            && self.upper[j] - self.lower[j] > tuning::DESIGN_WIDE_LOG
        {
            true => -tuning::DESIGN_LOG_FALL,
            false => f64::NEG_INFINITY,
        };
        Subproblem {
            program: &self.program,
            model: &self.model,
            sizes: &self.sizes,
            lower: (&self.lower - &self.model.x).sup(&Vector::from_fn(self.sizes.len(), fall)),
            upper: &self.upper - &self.model.x,
            insets: Vector::zeros(self.sigmas.len()),
            errors: &self.errors,
        }
    }

    pub fn step(&self, radius: f64) -> SqpStep {
        step::solve(&self.subproblem(), radius, &self.forces, tuning::DESIGN_QPS)
    }

    /// The iterate on a step's `path` for which the models promise most.
    pub fn lowest_on(&self, path: &[Vector]) -> Vector {
        let merits = path.iter().map(|d| (self.predicted_merit(d), d));
        merits
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or_else(|| &self.sizes * 0.0, |(_, d)| d.clone())
    }

    /// The `path`, or another for which the models promise a gain. To that end violations may come to
    /// weigh more, as in Byrd, Nocedal and Waltz's steering, and the radius may shrink.
    pub fn promising(&mut self, mut path: Vec<Vector>) -> Vec<Vector> {
        for _ in 0..tuning::DESIGN_STEERINGS {
            let (d, f) = (self.lowest_on(&path), self.program.f(&self.model.values));
            let cost = self.program.f(&self.model.at(&d)) + self.model.extra(&d) - f;
            let promise = self.merit_here() - self.predicted_merit(&d);
            let (relief, least) = (promise + cost, tuning::DESIGN_STEERING_SHARE);
            if relief > (0.01 * (self.merit_here() - f)).max(self.sigma())
                && promise < least * relief
            {
                self.penalties *= (cost / relief / (1.0 - 2.0 * least)).min(100.0);
            } else if promise < -self.resolution() && self.share(&d) > 1e-5 {
                self.radius = tuning::DESIGN_SHRINK * self.share(&d);
                path = self.step(self.radius).path;
            } else {
                break;
            }
        }
        path
    }
}

/// # The merit and the Lagrangian
impl State {
    /// Weighs each violation by more than its price, and none by next to nothing.
    pub fn set_penalties(&mut self, prices: &Vector) {
        let spans = self.model.spans(&self.sizes);
        let slope = self.model.jacobian.tr_mul(&self.program.slopes(&self.model.values));
        let pulls = self
            .program
            .rows
            .iter()
            .zip(prices)
            .map(|(row, price)| price * row.factor.abs() * spans[row.output]);
        let strongest = pulls.fold(slope.component_mul(&self.sizes).norm(), f64::max);
        let least = tuning::DESIGN_LEAST_PENALTY
            * if strongest > 0.0 { strongest } else { self.centre.f.abs().max(1.0) };
        for (k, row) in self.program.limits() {
            let span = spans[row.output].max(1e-3 * row.excess(&self.model.values).abs());
            let price = prices[k].max(if span > 0.0 { least / span } else { 0.0 });
            self.penalties[k] = (tuning::DESIGN_PENALTY * price)
                .max(tuning::DESIGN_PENALTY_MEMORY * self.penalties[k]);
        }
    }

    pub fn merit(&self, sample: &Sample) -> f64 {
        self.program.merit(&sample.vector(), &self.penalties)
    }

    pub fn merit_here(&self) -> f64 {
        self.program.merit(&self.model.values, &self.penalties)
    }

    pub fn predicted_merit(&self, d: &Vector) -> f64 {
        self.program.merit(&self.model.at(d), &self.penalties) + self.model.extra(d)
    }

    /// ∂L/∂outputs at the centre.
    pub fn weights(&self) -> Vector {
        self.program.weights(&self.model.values, &self.forces.multipliers)
    }

    pub fn sensitivities(&self) -> Vector {
        self.program.sensitivities(&self.model.values, &self.forces.multipliers)
    }

    pub fn gradient(&self) -> Vector {
        self.model.jacobian.tr_mul(&self.weights())
    }

    /// How far the Lagrangian at these `outputs` is above that at the centre.
    pub fn rise(&self, outputs: &Vector) -> f64 {
        self.program.rise(&self.model.values, outputs, &self.forces.multipliers)
    }

    /// Σ|yᵢ|·spanᵢ: the size of the forces that balance at a solution.
    pub fn force(&self) -> f64 {
        self.sensitivities().dot(&self.model.spans(&self.sizes))
    }

    /// How far noise in the Jacobian may have moved any of those forces.
    pub fn force_error(&self) -> f64 {
        3.0 * self.weights().abs().dot(&self.errors)
    }

    /// What the margins inside the active limits add to f, at most.
    pub fn margin_cost(&self) -> f64 {
        let linear = self.subproblem().at_centre(&self.forces);
        let pulls = self
            .program
            .limits()
            .map(|(k, _)| self.forces.multipliers[k].abs() * linear.row_units[k]);
        tuning::DESIGN_MARGIN * pulls.map(|pull| pull.min(linear.unit)).sum::<f64>()
    }

    /// Whether the centre misses none of the user's limits by more than a last small step mends.
    pub fn is_nearly_feasible(&self, study: &Study) -> bool {
        let slack = self.model.spans(&self.sizes) * tuning::DESIGN_NEARLY_FEASIBLE
            + &self.sigmas * 10.0
            + self.rounding();
        let slack = slack.sup(study.tolerances());
        study.program.limits().all(|(_, row)| row.excess(&self.model.values) <= slack[row.output])
    }
}

/// # Noise
impl State {
    /// The σ of the Lagrangian.
    pub fn sigma(&self) -> f64 {
        let each = self.sensitivities().component_mul(&self.sigmas);
        let Some((terms, roots)) = self.program.stiffness(&self.model.values) else {
            return each.sum();
        };
        // Thousands of residuals do not all err one way, and near zero their squares err too.
        let squares = roots.component_mul(&self.sigmas.rows_range(terms.clone())).norm_squared();
        each.rows_range(terms.clone()).norm() + squares + each.rows_range(terms.end..).sum()
    }

    /// How far each output moves for a step of every variable's rounding.
    pub fn rounding(&self) -> Vector {
        self.model.jacobian.abs() * &self.roundings
    }

    /// Whether the noise is well above round-off.
    pub fn is_coarse(&self) -> bool {
        self.coarseness() > 1e-11
    }

    /// The largest σ, as a share of its output's size, among the outputs that may matter soon.
    pub fn coarseness(&self) -> f64 {
        let (spans, weights, values) =
            (self.model.spans(&self.sizes), self.sensitivities(), &self.model.values);
        let near = self
            .program
            .limits()
            .map(|(_, row)| row)
            .filter(|row| row.excess(values) > -spans[row.output]);
        let outputs =
            near.map(|row| row.output).chain((0..weights.len()).filter(|&i| weights[i] != 0.0));
        let shares = outputs.map(|i| self.sigmas[i] / spans[i].max(values[i].abs()));
        shares.filter(|share| share.is_finite()).fold(0.0, f64::max)
    }

    /// The least gain that counts: 4σ, and what f rises by over a negligible step in its stiffest variable.
    pub fn resolution(&self) -> f64 {
        let mut own = self.forces.multipliers.clone();
        own.iter_mut()
            .zip(&self.program.rows)
            .filter(|(_, row)| row.kind == Kind::Limit)
            .for_each(|(m, _)| *m = 0.0);
        let weights = self.program.weights(&self.model.values, &own).abs();
        let rise = |j: usize| {
            let size = self.sizes[j].min(self.model.x[j].abs().max(1e-3 * self.sizes[j]));
            self.model.curvature(j).abs().dot(&weights)
                * (tuning::DESIGN_NEGLIGIBLE_STEP * size).max(self.roundings[j]).powi(2)
        };
        // Rounded variables cannot come nearer to a limit than their own last digit.
        let limited = self.sensitivities() - self.program.slopes(&self.model.values).abs();
        let unreachable = limited.dot(&self.rounding());
        tuning::SIGNIFICANCE * self.sigma()
            + unreachable
            + (0..self.sizes.len()).map(rise).fold(0.0, f64::max)
    }
}
