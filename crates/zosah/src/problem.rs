//! The variables and settings of a run, once they are checked.

use std::collections::BTreeMap;

use zosah_cache::{Header, Launch};
use zosah_core::{
    Cause, Failure, Goal, Ledger, MAX_DRAWN_NUMBERS, MAX_DRAWS, MAX_ENDS, MAX_FIT_VARIABLES,
    MAX_JACOBIAN, Outcome, Outputs, Score, Search, Settings,
};

use crate::{Error, Method, Options, Point, Variable};

/// More workers are worth a hint if the speed grows by this factor more than their number does.
const WORTH_A_HINT: f64 = 1.2;

pub(crate) struct Problem {
    pub variables: Vec<Variable>,
    pub start: Point,
    pub default_budget: u64,
    pub goal: Goal,
    /// Whether its searches begin by looking at residuals, and not only at their sum.
    pub needs_residuals: bool,
    /// The most starts to search from.
    pub starts: u64,
    /// The level of the intervals that are to follow a fit.
    pub intervals: Option<f64>,
    /// How many draws from the posterior are to follow it.
    pub samples: Option<usize>,
    width: usize,
    pub settings: Settings,
}

impl Problem {
    pub fn new(variables: Vec<Variable>, options: &Options) -> Result<Self, Error> {
        let width = options.width.unwrap_or_else(|| options.threads().workers());
        let goal = options.goal.for_run(&variables);
        let mut settings = options.settings.clone().at_width(width, &goal);
        settings.needs_jacobian = options.intervals.is_some();
        let starts = options.starts.unwrap_or(1);
        let search = Search::with_starts(&variables, &settings, &goal, starts, None)
            .map_err(Error::input)?;
        let (default_budget, needs_residuals) =
            (search.default_budget().saturating_mul(cost_of_a_point(&goal)), search.needs_rows());
        let start = Point::new(variables.iter().map(|variable| variable.start).collect());
        let intervals = options.intervals;
        let problem = Self {
            variables,
            start,
            default_budget,
            goal,
            needs_residuals,
            starts,
            intervals,
            samples: options.samples,
            width,
            settings,
        };
        problem.check_intervals().and(problem.check_samples()).map(|()| problem)
    }

    fn check_intervals(&self) -> Result<(), Error> {
        let free = self.variables.iter().filter(|v| v.lower < v.upper).count();
        let ends = 2 * (free + self.goal.least_predictions());
        Err(Error::input(match self.intervals {
            Some(_) if !self.goal.is_fit() => "intervals are for a fit, which has residuals".into(),
            Some(_) if ends > MAX_ENDS => {
                format!(
                    "intervals may have {MAX_ENDS} ends, two for each variable and prediction, and these have {ends}"
                )
            }
            Some(_) if !self.needs_residuals => "intervals need the adaptive method".into(),
            _ => return Ok(()),
        }))
    }

    fn check_samples(&self) -> Result<(), Error> {
        let (Some(count), n) = (self.samples, self.variables.len()) else { return Ok(()) };
        let most = MAX_DRAWS.min(MAX_DRAWN_NUMBERS / n);
        Err(Error::input(if self.goal.fitting.priors.is_empty() {
            "samples are drawn from the posterior of a fit, which needs priors".into()
        } else if self.goal.is_design() || self.variables.iter().any(|v| v.discrete.is_some()) {
            "samples cannot be drawn within limits, or of discrete variables".into()
        } else if count > most {
            format!("samples must be at most {most} for {n} variables, not {count}")
        } else if !self.needs_residuals {
            format!(
                "samples need the adaptive method, and past {MAX_FIT_VARIABLES} variables a prior for each"
            )
        } else {
            return Ok(());
        }))
    }

    /// What a fit loses by being too large: by its variables, or once it `has_many_residuals`.
    pub fn note_on_size(&self, has_many_residuals: bool) -> Option<String> {
        let is_fit = self.goal.is_fit() && matches!(self.settings.method, Method::Adaptive(_));
        let size = match (self.needs_residuals, has_many_residuals) {
            (false, false) => format!("{MAX_FIT_VARIABLES} variables"),
            (true, true) => format!("{MAX_JACOBIAN} variables times residuals"),
            _ => return None,
        };
        is_fit.then(|| format!(
            "past {size}, this fit sees only its sum of squares. It takes many more rounds, and gives no standard errors, \
             intervals or draws. With a prior on every variable, it would be searched in the prior's modes, and have errors and draws"
        ))
    }

    /// An empty one, if this is a fit that can have errors.
    pub fn ledger(&self) -> Option<Ledger> {
        Ledger::new(&self.variables, &self.settings, &self.goal).filter(|_| self.needs_residuals)
    }

    /// What the goal makes of the `outputs` at `point`.
    pub fn score(&self, point: &Point, outputs: &Outputs) -> Result<Score, Failure> {
        let x = if self.goal.fitting.priors.is_empty() { Vec::new() } else { point.to_vec() };
        self.goal.judge_at(&x, outputs)
    }

    /// The width, unless a journal has another and the user gave none.
    pub fn width(&self) -> usize {
        self.width
    }

    /// How many simulations a point takes at most.
    pub fn cost(&self) -> u64 {
        cost_of_a_point(&self.goal)
    }

    /// How many whole points so many workers take at once, or 1.
    pub fn points_in(&self, workers: usize) -> usize {
        (workers / self.cost() as usize).max(1)
    }

    /// A search from so many `starts`, which must beat the `known` point or else end there.
    pub fn search(
        &self,
        launch: &Launch,
        starts: u64,
        known: Option<Point>,
    ) -> Result<Search, Error> {
        let mut variables = self.variables.clone();
        for (variable, &start) in variables.iter_mut().zip(&launch.start) {
            variable.start = start;
        }
        let settings = self.settings.clone().at_width(launch.width, &self.goal);
        Search::with_starts(&variables, &settings, &self.goal, starts, known).map_err(Error::input)
    }

    /// Moves what was simulated from `outcome` to `outputs`, leaves the value or the failure that
    /// it has under the goal, and gives its score.
    pub fn judge(
        &self,
        point: &Point,
        outcome: &mut Outcome,
        outputs: &mut Outputs,
    ) -> Option<Score> {
        if self.goal.has_formulas()
            && !self.goal.needs_outputs()
            && outputs.is_empty()
            && outcome.value().is_some()
        {
            *outcome = outcome.clone().of_case();
        }
        match outcome {
            Outcome::Outputs(simulated) => *outputs = std::mem::take(simulated),
            _ if self.goal.scores_outputs() && !outputs.is_empty() => {}
            Outcome::Value(_) if self.goal.is_fit() => {
                let detail = "the objective gave a value, but a fit needs its residuals";
                *outcome = Outcome::failed(Cause::Unreadable, detail);
                return None;
            }
            Outcome::Value(_) if self.goal.needs_outputs() => {
                let detail =
                    "the objective gave a bare value, but limits and `reduce` need outputs";
                *outcome = Outcome::failed(Cause::Unreadable, detail);
                return None;
            }
            Outcome::Value(_) | Outcome::Failed(_) => return None,
        }
        let completed = match self.goal.has_formulas() {
            true => self.goal.complete(&point.to_vec(), outputs),
            false => Ok(()),
        };
        let score = completed.and_then(|()| self.score(point, outputs));
        *outcome = score.as_ref().map_or_else(
            |failure| Outcome::Failed(failure.clone()),
            |score| Outcome::Value(score.value),
        );
        score.ok()
    }

    /// A gradient takes n + 1 evaluations, and so a whole round more if the width is just short.
    pub fn advice_on(&self, width: usize) -> Option<String> {
        let cost = 1 + self.variables.iter().filter(|v| v.lower < v.upper).count();
        let rounds = cost.div_ceil(width);
        let wider = cost.div_ceil(rounds.checked_sub(1).filter(|&fewer| fewer > 0)?);
        let (speedup, growth) = (rounds as f64 / (rounds - 1) as f64, wider as f64 / width as f64);
        let is_adaptive =
            matches!(self.settings.method, Method::Adaptive(_)) && !self.needs_residuals;
        (is_adaptive && self.starts == 1 && self.cost() == 1 && speedup > WORTH_A_HINT * growth).then(|| {
            format!(
                "each step needs {cost} evaluations, which take {rounds} rounds at width {width}; \
                 with {wider} workers they would take {}",
                rounds - 1
            )
        })
    }

    pub fn header(&self, fingerprint: BTreeMap<String, String>) -> Header {
        let (dimension, has_cases) = (self.variables.len(), !self.goal.cases().is_empty());
        Header { dimension, names: self.names(), fingerprint, has_cases }
    }

    /// The variables' names, or none of them.
    pub fn names(&self) -> Vec<String> {
        let names: Option<_> =
            self.variables.iter().map(|variable| variable.name.clone()).collect();
        names.unwrap_or_default()
    }

    pub fn contains(&self, point: &Point) -> bool {
        let x = point.to_vec();
        self.first_outside(&x).or_else(|| self.first_disallowed(&x)).is_none()
            && self.goal.allows(&x)
    }

    /// Checks a point that the user gave, which messages call `what`.
    pub fn check_point(&self, what: &str, x: &[f64]) -> Result<(), Error> {
        check_length(what, x.len(), self.variables.len())?;
        match x.iter().position(|value| !value.is_finite()) {
            Some(index) => {
                Err(Error::input(format!("{what}: {} is {}", self.name(index), x[index])))
            }
            None => Ok(()),
        }
    }

    /// The point that the objective is given when the user asks for `x`.
    pub fn admit(&self, what: &str, x: Vec<f64>) -> Result<Point, Error> {
        self.check_point(what, &x)?;
        if let Some(index) = self.first_outside(&x) {
            let (name, value) = (self.name(index), x[index]);
            let Variable { lower, upper, .. } = self.variables[index];
            let message = format!("{what}: {name} = {value:?} is outside [{lower:?}, {upper:?}]");
            return Err(Error::input(message));
        }
        if let Some(index) = self.first_disallowed(&x) {
            let (name, value) = (self.name(index), x[index]);
            return Err(Error::input(format!(
                "{what}: {name} = {value:?} is not an allowed value"
            )));
        }
        let point = self.rounded(x);
        match self.goal.broken_by(point.base()) {
            Some(name) => Err(Error::input(format!("{what} breaks the limit on `{name}`"))),
            None => Ok(point),
        }
    }

    pub fn rounded(&self, mut x: Vec<f64>) -> Point {
        for (value, variable) in x.iter_mut().zip(&self.variables) {
            *value = variable.rounding.as_ref().map_or(*value, |rounding| rounding.apply(*value));
        }
        Point::new(x)
    }

    fn first_outside(&self, x: &[f64]) -> Option<usize> {
        let mut pairs = x.iter().zip(&self.variables);
        pairs.position(|(value, variable)| !(variable.lower..=variable.upper).contains(value))
    }

    fn first_disallowed(&self, x: &[f64]) -> Option<usize> {
        let mut pairs = x.iter().zip(&self.variables);
        pairs.position(|(&value, v)| v.discrete.as_ref().is_some_and(|only| !only.allows(value)))
    }

    fn name(&self, index: usize) -> String {
        self.variables[index].name.clone().unwrap_or_else(|| format!("x[{index}]"))
    }
}

fn cost_of_a_point(goal: &Goal) -> u64 {
    goal.cases().len().max(1) as u64
}

fn check_length(what: &str, length: usize, dimension: usize) -> Result<(), Error> {
    if length == dimension {
        return Ok(());
    }
    Err(Error::input(format!(
        "{what}: the length is {length}, but there are {dimension} variables"
    )))
}
