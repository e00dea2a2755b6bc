//! What a descent knows at its iterate.

use super::{secant::Secants, study::Study};
use crate::{
    Vector,
    probing::sampler::Sample,
    problem::program::Program,
    step::sqp::{Forces, Step, Subproblem},
    surrogate::quadratic::Quadratic,
    tuning,
};

pub struct State {
    /// The user's program, or that of a restoration.
    pub program: Program,
    pub centre: Sample,
    pub model: Quadratic,
    pub sizes: Vector,
    /// For each output, its σ and the error of its span.
    pub sigmas: Vector,
    pub errors: Vector,
    /// The length of the last probes along each axis.
    pub spacings: Vector,
    /// For each entry of the model, the gradients since it was measured.
    pub ages: Vec<f64>,
    /// Whether all of the curvature that matters was just measured.
    pub is_whole: bool,
    pub secants: Secants,
    pub forces: Forces,
    /// The merit's weight on each row.
    pub penalties: Vector,
    pub radius: f64,
}

impl State {
    /// One that knows nothing but the outputs at `centre`.
    pub fn new(study: &Study, program: Program, centre: Sample, radius: f64) -> Self {
        let is_logarithm = (0..centre.x.len()).map(|j| study.space().axis(j).logarithmic).collect();
        let model = Quadratic::new(centre.x.clone(), centre.vector(), is_logarithm);
        Self {
            sizes: study.sizes(&centre.x),
            sigmas: study.sigmas(&model),
            errors: Vector::zeros(model.values.len()),
            spacings: Vector::zeros(centre.x.len()),
            ages: vec![f64::INFINITY; model.entries.len()],
            is_whole: false,
            secants: Secants::default(),
            forces: Forces::at_rest(&program, &model.values),
            penalties: Vector::zeros(program.rows.len()),
            program,
            centre,
            model,
            radius,
        }
    }

    /// Turns to another program on the same outputs.
    pub fn pose(&mut self, program: Program) {
        self.forces = Forces::at_rest(&program, &self.model.values);
        self.penalties = Vector::zeros(program.rows.len());
        self.program = program;
    }

    /// Drops all that differences of the wrong spacing may have spoilt.
    pub fn forget_curvature(&mut self) {
        self.model.second.fill(0.0);
        self.model.laws.growths.fill(0.0);
        self.model.laws.powers.fill(0.0);
        self.ages.fill(f64::INFINITY);
        self.secants = Secants::default();
    }

    /// Whether the centre misses none of the user's limits by more than a last small step mends.
    pub fn is_nearly_feasible(&self, study: &Study) -> bool {
        let spans = self.model.spans(&self.sizes);
        let rounding = self.model.jacobian.abs() * study.space().rounding_steps(&self.model.x);
        study.program.limits().all(|(_, row)| {
            let (i, excess) = (row.output, row.excess(&self.model.values));
            excess
                <= (tuning::DESIGN_NEARLY_FEASIBLE * spans[i] + 10.0 * self.sigmas[i] + rounding[i])
                    .max(study.tolerances()[i])
        })
    }

    /// How far the Lagrangian at these `outputs` is above that at the centre.
    pub fn rise(&self, outputs: &Vector) -> f64 {
        self.program.rise(&self.model.values, outputs, &self.forces.multipliers)
    }

    pub fn subproblem(&self, study: &Study) -> Subproblem<'_> {
        Subproblem {
            program: &self.program,
            model: &self.model,
            sizes: &self.sizes,
            lower: &study.space().lower - &self.model.x,
            upper: &study.space().upper - &self.model.x,
            insets: Vector::zeros(self.sigmas.len()),
            errors: &self.errors,
        }
    }

    pub fn step(&self, study: &Study, radius: f64) -> Step {
        self.subproblem(study).solve(radius, &self.forces, 6.0_f64 as usize)
    }

    /// ∂L/∂outputs at the centre.
    pub fn weights(&self) -> Vector {
        self.program.weights(&self.model.values, &self.forces.multipliers)
    }

    /// The σ of the Lagrangian.
    pub fn sigma(&self) -> f64 {
        let Some((terms, roots)) = self.program.stiffness(&self.model.values) else {
            return self.weights().abs().dot(&self.sigmas);
        };
        // Thousands of residuals do not all err one way, and near zero their squares err too.
        let each = self.weights().abs().component_mul(&self.sigmas);
        let squares = roots.component_mul(&self.sigmas.rows_range(terms.clone())).norm_squared();
        each.rows_range(terms.clone()).norm() + squares + each.rows_range(terms.end..).sum()
    }

    /// Whether the noise is well above round-off.
    pub fn is_coarse(&self) -> bool {
        self.sigma() > 1e-11 * self.force()
    }

    /// Σ|yᵢ|·spanᵢ: the size of the forces that balance at a solution.
    pub fn force(&self) -> f64 {
        self.weights().abs().dot(&self.model.spans(&self.sizes))
    }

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
        let least = 0.03_f64 * pulls.fold(slope.component_mul(&self.sizes).norm(), f64::max);
        for (k, row) in self.program.limits() {
            let span = spans[row.output];
            self.penalties[k] =
                1.5_f64 * prices[k].max(if span > 0.0 { least / span } else { 0.0 });
        }
    }

    pub fn merit(&self, outputs: &Vector) -> f64 {
        self.program.merit(outputs, &self.penalties)
    }

    pub fn predicted_merit(&self, d: &Vector) -> f64 {
        self.merit(&self.model.at(d)) + self.model.extra(d)
    }

    /// The iterate on a step's `path` for which the models promise most.
    pub fn lowest_on(&self, path: &[Vector]) -> Vector {
        let merits = path.iter().map(|d| (self.predicted_merit(d), d));
        merits
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or_else(|| &self.sizes * 0.0, |(_, d)| d.clone())
    }

    /// The largest change of a variable in `d`, as a share of its size.
    pub fn share(&self, d: &Vector) -> f64 {
        d.component_div(&self.sizes).amax()
    }

    /// The change of the merit that is lost in the noise, and in the margins inside the limits.
    pub fn resolution(&self) -> f64 {
        tuning::SIGNIFICANCE * self.sigma()
    }
}
