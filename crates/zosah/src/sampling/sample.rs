//! A table of points and the numbers that they gave.

use zosah_cache::Purpose;
use zosah_core::{Effect, LocalEffect, Spread, local_effects};

use super::{FailureTrend, Share, Yield};
use crate::{Evaluation, Goal, LimitState, Variable};

/// What the objective's value is called.
const VALUE: &str = "f";

/// Points with their outputs, from [`Solver::sample`](crate::Solver::sample) or from any evaluations.
///
/// # Examples
///
/// ```
/// use zosah::{Options, Variable};
///
/// let options = Options::new().bounds(&[0.0; 2], &[1.0; 2]);
/// let mut solver = options.sampler(vec![Variable::new(0.5); 2], 20)?;
/// while let Some(tasks) = solver.ask() {
///     for task in tasks {
///         let x = task.point.to_vec();
///         solver.tell(task.id, 3.0 * x[0] - x[1])?;
///     }
/// }
/// let effect = &solver.sample().effects().outputs[0];
/// assert!((effect.indices.as_ref().unwrap()[0] - 0.9).abs() < 0.01 && effect.directions[1] < 0.0);
/// # Ok::<(), zosah::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sample {
    /// A name for each number: `f` for the objective's value, and then such as `gain` and `stress[3]`.
    pub names: Vec<String>,
    /// The points.
    pub x: Vec<Vec<f64>>,
    /// A row of numbers for each point. It is NaN if the point has no value.
    pub outputs: Vec<Vec<f64>>,
    /// Whether each point has a value and meets every limit.
    pub passes: Vec<bool>,
    variables: Vec<Variable>,
    goal: Goal,
    is_drawn: bool,
    /// Whether each point was simulated and failed, or `None` if it was not simulated.
    has_failed: Vec<Option<bool>>,
    /// Each limit at the first point with a value, and how many points meet it.
    limits: Vec<(LimitState, usize)>,
}

/// What the variables do over a whole [`Sample`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effects {
    /// One for each of the sample's `names`.
    pub outputs: Vec<Effect>,
    /// The variables that go with failures beyond chance, the strongest first.
    pub failures: Vec<FailureTrend>,
    /// Whether the indices are over each variable's logarithm.
    pub logarithmic: Vec<bool>,
}

impl Sample {
    /// One without points.
    pub fn new(variables: &[Variable], goal: &Goal) -> Self {
        Self {
            names: Vec::new(),
            x: Vec::new(),
            outputs: Vec::new(),
            passes: Vec::new(),
            variables: variables.to_vec(),
            // A part passes by the limits themselves.
            goal: goal.clone().margin(0.0),
            is_drawn: false,
            has_failed: Vec::new(),
            limits: Vec::new(),
        }
    }

    /// Adds an evaluation that the goal has judged. One of another dimension is left out.
    pub fn add(&mut self, evaluation: &Evaluation) {
        let Evaluation { point, outcome, outputs, purpose, .. } = evaluation;
        if point.dimension() != self.variables.len() {
            return;
        }
        self.is_drawn = *purpose == Purpose::Draw;
        let Some(value) = outcome.value() else {
            return self.push(point.to_vec(), Vec::new(), false, Some(true));
        };
        let states = self.goal.limit_states(outputs);
        let value = (!outputs.iter().any(|(name, _)| name == VALUE)).then_some(value);
        if self.names.is_empty() {
            let labels = outputs.iter().flat_map(|(name, output)| self.goal.labels(name, output));
            self.names = value.map(|_| VALUE.into()).into_iter().chain(labels).collect();
            self.limits = states.iter().map(|state| (state.clone(), 0)).collect();
            self.outputs.fill(vec![f64::NAN; self.names.len()]);
        }
        for ((_, count), state) in self.limits.iter_mut().zip(&states) {
            *count += usize::from(holds(state));
        }
        let numbers = outputs.iter().filter_map(|(_, output)| output.numbers()).flatten().copied();
        let passes = states.iter().all(holds);
        self.push(point.to_vec(), value.into_iter().chain(numbers).collect(), passes, Some(false));
    }

    /// Adds a draw that breaks a limit on parameters alone.
    pub fn add_unsimulated(&mut self, x: Vec<f64>) {
        self.is_drawn = true;
        self.push(x, Vec::new(), false, None);
    }

    fn push(&mut self, x: Vec<f64>, row: Vec<f64>, passes: bool, has_failed: Option<bool>) {
        let width = self.names.len();
        self.x.push(x);
        self.outputs.push(if row.len() == width { row } else { vec![f64::NAN; width] });
        self.passes.push(passes);
        self.has_failed.push(has_failed);
    }

    /// Keeps the numbers with some names only. It comes after the last [`add`](Self::add).
    pub fn retain_outputs(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let wanted: Vec<usize> =
            (0..self.names.len()).filter(|&k| is_wanted(&self.names[k])).collect();
        self.names = wanted.iter().map(|&k| self.names[k].clone()).collect();
        self.outputs.iter_mut().for_each(|row| *row = wanted.iter().map(|&k| row[k]).collect());
    }

    /// The total Sobol indices over the bounds, or over the scatter if the points are draws. The ends of the
    /// points stand in for bounds that are missing. Many outputs take up to a minute.
    pub fn effects(&self) -> Effects {
        let bounded = |(i, variable): (usize, &Variable)| {
            let (mut bounded, values) = (variable.clone(), self.x.iter().map(|x| x[i]));
            if !(variable.upper - variable.lower).is_finite() {
                bounded.lower = values.clone().fold(f64::INFINITY, f64::min);
                bounded.upper = values.fold(f64::NEG_INFINITY, f64::max);
            }
            bounded
        };
        let spread = match self.is_drawn {
            true => Spread::scatter(&self.variables).ok(),
            false if self.x.is_empty() => None,
            false => {
                Spread::bounds(&Vec::from_iter(self.variables.iter().enumerate().map(bounded))).ok()
            }
        };
        let simulated = self.x.iter().zip(&self.has_failed);
        let simulated: Vec<_> =
            simulated.filter_map(|(x, failed)| Some((&x[..], (*failed)?))).collect();
        let (failures, count) = (FailureTrend::all(&simulated), self.names.len());
        let (outputs, logarithmic) = match spread {
            Some(spread) => (spread.effects(&self.x, &self.outputs, count), spread.logarithmic),
            None => (vec![Effect::UNKNOWN; count], vec![false; self.variables.len()]),
        };
        Effects { outputs, failures, logarithmic }
    }

    /// For each output and each variable, what its step does at the point `x`, which should be among the points.
    /// A variable has none if no point nearby has moved it.
    pub fn local_effects(&self, x: &[f64], steps: &[f64]) -> Vec<Vec<Option<LocalEffect>>> {
        let points = if x.len() == self.variables.len() { &self.x[..] } else { &[] };
        local_effects(points, &self.outputs, self.names.len(), x, steps)
    }

    /// The shares of the points that pass.
    pub fn yields(&self) -> Yield {
        let share = |count: usize| Share::new(count, self.x.len());
        let count = |kind| self.has_failed.iter().filter(|&&failed| failed == kind).count();
        Yield {
            passed: share(self.passes.iter().filter(|&&passes| passes).count()),
            failed: count(Some(true)),
            unsimulated: count(None),
            limits: self
                .limits
                .iter()
                .map(|(state, count)| (state.clone(), share(*count)))
                .collect(),
        }
    }
}

/// By the ends as they were stated. A margin is for the design, and not for the parts that are built to it.
fn holds(state: &LimitState) -> bool {
    (state.lower - state.value).max(state.value - state.upper) <= state.tolerance
}
