//! What a descent knows at its iterate.

use super::{
    bundle::Bundle,
    differences::Differencing,
    fitting::capacity,
    model::OutputModels,
    opening::FIRST_SPACING,
    step::{self, ELASTIC_PRICE, QPS, SqpStep},
    subproblem::{MARGIN, Multipliers, Subproblem},
};
use crate::{
    Matrix, Vector,
    differences::{CEILING, Roughness},
    model::{Archive, Lagrangian, Surrogate, Tuning},
    noise::{ROUGH, SIGNIFICANCE},
    problem::Program,
    search::{Oracle, Sample},
    space::{HiddenConstraint, Space},
    step::{DELIVERED, LINE_ROUNDS},
};

/// A penalty is this multiple of its multiplier, or of the next share of the strongest pull.
const PENALTY: f64 = 1.5;
const LEAST_PENALTY: f64 = 0.03;
/// It keeps this share of what it was, or steps could go round in circles.
const PENALTY_MEMORY: f64 = 0.3;
/// A linear variable's size is at most this share of its box.
const BOX_SHARE: f64 = 0.4;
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
    /// The points that the model may rest on.
    pub archive: Archive,
    pub tuning: Tuning,
    pub roughness: Roughness,
    pub differences: Differencing,
    /// It takes over once an output has shown a kink.
    pub bundle: Option<Bundle>,
    pub model: OutputModels,
    /// The model's units, and the factors by which those even out the curvature.
    pub sizes: Vector,
    pub balance: Vector,
    /// For each output, its σ and the error of its span.
    pub sigmas: Vector,
    pub errors: Vector,
    /// The length of the latest probes along each axis, as a share of its size.
    pub spacings: Vector,
    /// The step of each variable's rounding, or 0.
    pub roundings: Vector,
    pub multipliers: Multipliers,
    /// The merit's weight on each row.
    pub penalties: Vector,
    pub radius: f64,
    /// The edge of failures that steps keep behind, and their bounds.
    pub wall: Option<HiddenConstraint>,
    pub lower: Vector,
    pub upper: Vector,
}

impl State {
    /// One that knows nothing but the outputs at `centre`.
    pub fn new(oracle: &Oracle, centre: Sample, radius: f64) -> Self {
        let (program, space) = (Program::new(&oracle.goal, &centre.outputs), &oracle.space);
        let (m, n, sizes) = (centre.outputs.len(), centre.x.len(), sizes_at(space, &centre.x));
        let level = Surrogate::plane(centre.vector(), Matrix::zeros(m, n));
        let model = OutputModels::new(centre.x.clone(), level, sizes.clone());
        Self {
            archive: Archive::new(&model.jacobian, capacity(n, m), false),
            tuning: Tuning::default(),
            roughness: Roughness::default(),
            differences: Differencing::default(),
            bundle: None,
            sizes,
            balance: Vector::repeat(n, 1.0),
            sigmas: Vector::zeros(m),
            errors: Vector::zeros(m),
            spacings: Vector::repeat(n, FIRST_SPACING),
            roundings: space.rounding_steps(&centre.x),
            multipliers: Multipliers::at_rest(&program, &model.values),
            penalties: Vector::zeros(program.rows.len()),
            wall: None,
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

            errors: &self.errors,
            wall: self.wall.as_ref(),
        }
    }

    pub fn step(&self, radius: f64) -> SqpStep {
        step::solve(&self.subproblem(), radius, &self.multipliers, QPS)
    }

    /// Whether a wall of failures held the last step.
    pub fn is_walled(&self) -> bool {
        self.multipliers.wall.is_some()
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

    /// The point for which the models promise most: an iterate on a step's `path`, or else one short of them.
    pub fn lowest_on(&self, path: &[Vector]) -> Vector {
        let lowest = |steps: Vec<Vector>| {
            steps
                .into_iter()
                .map(|d| (self.predicted_merit(&d), d))
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let Some((merit, d)) = lowest(path.to_vec()) else { return &self.sizes * 0.0 };
        let arc = |k: i32| &path[0] * 0.5f64.powi(k) + (&d - &path[0]) * 0.25f64.powi(k);
        let shorter = (merit > self.merit_here())
            .then(|| lowest((1..=LINE_ROUNDS as i32).map(arc).collect()))
            .flatten();
        shorter.filter(|shorter| shorter.0 < self.merit_here()).map_or(d, |shorter| shorter.1)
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
        // Under roughness, the multipliers themselves are in doubt.
        let share =
            if self.sigma() > ROUGH * strongest { 10.0 * LEAST_PENALTY } else { LEAST_PENALTY };
        let least = share * if strongest > 0.0 { strongest } else { self.centre.f.abs().max(1.0) };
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

    pub fn lagrangian(&self) -> Lagrangian<'_> {
        let [lower, upper] =
            [&self.lower, &self.upper].map(|end| (end - &self.model.x).component_div(&self.sizes));
        let Multipliers { rows: multipliers, active, wall, .. } = &self.multipliers;
        Lagrangian {
            surrogate: &self.model.surrogate,
            program: &self.program,
            multipliers,
            active,
            wall: wall.as_ref(),
            lower,
            upper,
        }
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

    /// What a point may gain by missing its equalities within their tolerances.
    pub fn tolerated(&self) -> f64 {
        self.posed
            .limits()
            .map(|(k, row)| self.multipliers.rows.get(k).map_or(0.0, |m| m.abs()) * row.tolerance)
            .sum()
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
        self.worth(&self.sigmas)
    }

    /// What errors of this size in the outputs are worth in the Lagrangian.
    pub fn worth(&self, errors: &Vector) -> f64 {
        self.program.worth(&self.model.values, &self.multipliers.rows, errors)
    }

    /// How far each output moves for a step of every variable's rounding.
    pub fn rounding(&self) -> Vector {
        self.model.jacobian.abs() * &self.roundings
    }

    /// The gain that the variables' rounding keeps out of reach.
    pub fn unreachable(&self) -> f64 {
        if self.roundings.amax() == 0.0 {
            return 0.0;
        }
        let (weights, slopes) =
            (self.sensitivities(), self.program.slopes(&self.model.values).abs());
        let rises = self
            .curvatures()
            .component_mul(&self.roundings.component_div(&self.sizes).map(|step| step * step));
        rises.max() + (weights - slopes).dot(&self.rounding())
    }

    /// The least gain that counts.
    pub fn resolution(&self) -> f64 {
        SIGNIFICANCE * self.sigma() + self.unreachable()
    }

    /// Whether noise that is worth `sigma` is more than the digits explain.
    pub fn is_beyond_digits(&self, oracle: &Oracle, sigma: f64) -> bool {
        sigma > CEILING * self.worth(&self.visible_sigmas(oracle))
    }

    /// Whether close points have shown noise that is worth about `sigma`, or more.
    pub fn has_seen(&self, oracle: &Oracle, sigma: f64) -> bool {
        let (_, ceilings) =
            self.roughness.bounds(&self.model.values, &self.visible_sigmas(oracle), false);
        self.roughness.is_known_at(&self.centre, &self.sizes)
            && sigma <= CEILING * self.worth(&ceilings)
    }

    /// The size of the Lagrangian's curvature along each axis, in its size.
    pub fn curvatures(&self) -> Vector {
        let subproblem = self.subproblem();
        subproblem
            .hessian(&subproblem.at_centre(&self.multipliers), &self.multipliers)
            .diagonal()
            .abs()
    }
}

/// What steps and probes at `x` are measured against. A discrete variable's reaches its neighbours.
pub fn sizes_at(space: &Space, x: &Vector) -> Vector {
    let boxes = space.map(|j| {
        (space.upper[j] - space.lower[j]) * if space.axis(j).logarithmic { 1.0 } else { BOX_SHARE }
    });
    space.sizes(x).inf(&boxes).sup(&space.map(|j| space.gap(j, x[j])))
}
