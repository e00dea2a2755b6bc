//! What a descent knows at its iterate.

use super::{
    model::OutputModels,
    outputs::sigmas_at,
    secant::Secants,
    step::{self, ELASTIC_PRICE, QPS, SqpStep},
    subproblem::{MARGIN, Multipliers, Subproblem},
};
use crate::{
    Vector,
    noise::SIGNIFICANCE,
    problem::Program,
    search::{Oracle, Sample},
    space::Space,
    step::DELIVERED,
};

/// A penalty is this multiple of its multiplier, or of the next share of the strongest pull.
const PENALTY: f64 = 1.5;
const LEAST_PENALTY: f64 = 0.03;
/// It keeps this share of what it was, or steps could go round in circles.
const PENALTY_MEMORY: f64 = 0.3;
/// A step of this share of the sizes counts as none, and so does what it gains.
pub const NEGLIGIBLE_SHARE: f64 = 1e-10;
/// A centre that misses no limit by more than this share of its span needs no restoration.
const NEARLY_FEASIBLE: f64 = 1e-4;

pub struct State {
    /// The user's program, or that of a restoration.
    pub program: Program,
    /// The user's own, with the tolerances that are known.
    pub posed: Program,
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
    pub multipliers: Multipliers,
    /// The merit's weight on each row.
    pub penalties: Vector,
    pub radius: f64,

    /// The bounds, drawn in to where failures begin.
    pub lower: Vector,
    pub upper: Vector,
}

impl State {
    /// One that knows nothing but the outputs at `centre`.
    pub fn new(oracle: &Oracle, centre: Sample, radius: f64) -> Self {
        let program = Program::new(&oracle.goal, &centre.outputs);
        let space = &oracle.space;
        let is_logarithm = (0..centre.x.len()).map(|j| space.axis(j).logarithmic).collect();
        let model = OutputModels::new(centre.x.clone(), centre.vector(), is_logarithm);
        Self {
            sizes: sizes_at(&oracle.space, &centre.x),
            sigmas: sigmas_at(oracle, &model),
            errors: Vector::zeros(model.values.len()),
            spacings: Vector::zeros(centre.x.len()),
            roundings: space.rounding_steps(&centre.x),
            ages: vec![f64::INFINITY; model.entries.len()],
            is_whole: false,
            secants: Secants::default(),
            multipliers: Multipliers::at_rest(&program, &model.values),
            penalties: Vector::zeros(program.rows.len()),

            lower: space.lower.clone(),
            upper: space.upper.clone(),
            posed: program.clone(),
            program,
            centre,
            model,
            radius,
        }
    }

    /// Turns to another program on the same outputs.
    pub fn pose(&mut self, program: Program) {
        self.multipliers = Multipliers::at_rest(&program, &self.model.values);
        self.penalties = Vector::zeros(program.rows.len());
        self.program = program;
    }

    /// Drops all that differences of the wrong spacing may have spoilt.
    pub fn forget_curvature(&mut self) {
        self.model.flatten();
        self.ages.fill(f64::INFINITY);
        self.secants = Secants::default();
    }

    /// Where the step `d` leads. One to a bound, x + (bound − x), would miss it by round-off.
    pub fn place(&self, space: &Space, d: &Vector) -> Vector {
        let x = &self.model.x + d;
        space.settle(&space.map(|j| {
            let is_near =
                |bound: &f64| (x[j] - bound).abs() <= 1e-14 * self.model.x[j].abs().max(d[j].abs());
            [space.lower[j], space.upper[j]].into_iter().find(is_near).unwrap_or(x[j])
        }))
    }

    /// The largest change of a variable in `d`, as a share of its size.
    pub fn share(&self, d: &Vector) -> f64 {
        d.component_div(&self.sizes).amax()
    }
}

/// # Steps
impl State {
    pub fn subproblem(&self) -> Subproblem<'_> {
        Subproblem {
            program: &self.program,
            model: &self.model,
            sizes: &self.sizes,
            lower: &self.lower - &self.model.x,
            upper: &self.upper - &self.model.x,
            insets: Vector::zeros(self.sigmas.len()),
            errors: &self.errors,
        }
    }

    pub fn step(&self, radius: f64) -> SqpStep {
        step::solve(&self.subproblem(), radius, &self.multipliers, QPS)
    }

    /// Makes violations weigh more, if the step along `path` promises too little of what it takes off
    /// them: Byrd, Nocedal and Waltz's steering.
    pub fn steer(&mut self, path: &[Vector]) {
        let (d, f) = (self.lowest_on(path), self.program.f(&self.model.values));
        let cost = self.program.f(&self.model.at(&d)) + self.model.extra(&d) - f;
        let promise = self.merit_here() - self.predicted_merit(&d);
        let (relief, least) = (promise + cost, DELIVERED);
        if relief > (0.01 * (self.merit_here() - f)).max(self.sigma()) && promise < least * relief {
            self.penalties *= (cost / relief / (1.0 - 2.0 * least)).min(ELASTIC_PRICE);
        }
    }

    /// The iterate on a step's `path` for which the models promise most.
    pub fn lowest_on(&self, path: &[Vector]) -> Vector {
        let merits = path.iter().map(|d| (self.predicted_merit(d), d));
        merits
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or_else(|| &self.sizes * 0.0, |(_, d)| d.clone())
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
        let least =
            LEAST_PENALTY * if strongest > 0.0 { strongest } else { self.centre.f.abs().max(1.0) };
        for (k, row) in self.program.limits() {
            let span = spans[row.output].max(1e-3 * row.excess(&self.model.values).abs());
            let price = prices[k].max(if span > 0.0 { least / span } else { 0.0 });
            self.penalties[k] = (PENALTY * price).max(PENALTY_MEMORY * self.penalties[k]);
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
        self.program.weights(&self.model.values, &self.multipliers.rows)
    }

    pub fn sensitivities(&self) -> Vector {
        self.program.sensitivities(&self.model.values, &self.multipliers.rows)
    }

    pub fn gradient(&self) -> Vector {
        self.model.jacobian.tr_mul(&self.weights())
    }

    /// Σ|yᵢ|·spanᵢ: the size of the Lagrangian's terms, whose slopes balance at a solution.
    pub fn magnitude(&self) -> f64 {
        self.sensitivities().dot(&self.model.spans(&self.sizes))
    }

    /// What the margins inside the active limits add to f, at most.
    pub fn margin_cost(&self) -> f64 {
        let linear = self.subproblem().at_centre(&self.multipliers);
        let pulls = self
            .program
            .limits()
            .map(|(k, _)| self.multipliers.rows[k].abs() * linear.row_units[k]);
        MARGIN * pulls.map(|pull| pull.min(linear.unit)).sum::<f64>()
    }

    /// For each output, how far it may be from a limit for a last small step to take it there.
    pub fn nearness(&self) -> Vector {
        self.model.spans(&self.sizes) * NEARLY_FEASIBLE + &self.sigmas * 10.0 + self.rounding()
    }

    /// Whether the centre misses none of the user's limits by more than that.
    pub fn is_nearly_feasible(&self) -> bool {
        let (nearness, values) = (self.nearness(), &self.model.values);
        self.posed.limits().all(|(_, row)| row.violation(values) <= nearness[row.output])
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

    /// Whether an output that may matter soon has noise well above its round-off.
    pub fn is_coarse(&self) -> bool {
        let (spans, weights, values) =
            (self.model.spans(&self.sizes), self.sensitivities(), &self.model.values);
        let near = self
            .program
            .limits()
            .map(|(_, row)| row)
            .filter(|row| row.excess(values) > -spans[row.output]);
        let mut outputs =
            near.map(|row| row.output).chain((0..weights.len()).filter(|&i| weights[i] != 0.0));
        outputs.any(|i| self.sigmas[i] > 1e-11 * spans[i].max(values[i].abs()) + f64::MIN_POSITIVE)
    }

    /// The least gain that counts: 4σ, and what the variables' rounding keeps out of reach.
    pub fn resolution(&self) -> f64 {
        let (weights, slopes) =
            (self.sensitivities(), self.program.slopes(&self.model.values).abs());
        let rise =
            |j: usize| self.model.curvature(j).abs().dot(&weights) * self.roundings[j].powi(2);
        let unreachable = (&weights - slopes).dot(&self.rounding());
        SIGNIFICANCE * self.sigma()
            + (0..self.sizes.len()).map(rise).fold(0.0, f64::max)
            + unreachable
    }
}

/// What steps and probes at `x` are measured against. A discrete variable's reaches its neighbours.
pub fn sizes_at(space: &Space, x: &Vector) -> Vector {
    space.reaches(x).sup(&space.map(|j| space.gap(j, x[j])))
}
