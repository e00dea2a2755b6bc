//! The lowest points that a fit has paid for, with all that was simulated there.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    Goal, InvalidInput, MAX_FIT_VARIABLES, MAX_JACOBIAN, Point, PointKey, Settings, Variable,
    model::ARCHIVED_NUMBERS, search::Sample, space::Space,
};

/// The most points that are kept, beyond four for each variable.
const MOST_POINTS: usize = 1000;

/// What a fit's points tell once its search has ended: see [`conclude`](Self::conclude) and
/// [`intervals`](Self::intervals). It does not depend on the order in which they came.
#[derive(Clone)]
pub struct Ledger {
    pub(super) variables: Vec<Variable>,
    pub(super) settings: Settings,
    pub(super) goal: Goal,
    /// By the order of their values.
    entries: BTreeMap<(i64, PointKey), Simulated>,
}

#[derive(Clone)]
struct Simulated {
    point: Point,
    value: f64,
    row: Arc<[f64]>,
}

impl Ledger {
    /// An empty one, unless the `goal` is no fit or has too many variables for errors.
    pub fn new(variables: &[Variable], settings: &Settings, goal: &Goal) -> Option<Self> {
        let free = variables.iter().filter(|variable| variable.lower < variable.upper).count();
        (goal.is_fit() && (1..=MAX_FIT_VARIABLES).contains(&free)).then(|| Self {
            variables: variables.to_vec(),
            settings: settings.clone(),
            goal: goal.clone(),
            entries: BTreeMap::new(),
        })
    }

    /// Takes a point with its value and its [`Score::row`](crate::Score::row).
    pub fn enter(&mut self, point: &Point, value: f64, row: Arc<[f64]>) {
        let n = self.variables.len().min(MAX_FIT_VARIABLES);
        let capacity = (ARCHIVED_NUMBERS / 4 / row.len()).clamp(2 * n + 8, 4 * n + MOST_POINTS);
        let order = value.to_bits() as i64 ^ if value < 0.0 { i64::MAX } else { 0 };
        if n * row.len() <= MAX_JACOBIAN {
            self.entries
                .insert((order, point.key()), Simulated { point: point.clone(), value, row });
        }
        if self.entries.len() > capacity {
            self.entries.pop_last();
        }
    }

    /// It is, if its points were too large to keep.
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn goal(&self) -> Goal {
        let mut goal = self.goal.clone();
        goal.catch_up();
        goal
    }

    /// The space in which `x` is the start, and its discrete variables are pinned.
    pub(super) fn space_at(&self, x: &Point) -> Result<Space, InvalidInput> {
        let scaling = self.goal.scaling(&self.variables);
        let moved = |((variable, start), scaling): ((&Variable, f64), &crate::Scaling)| {
            let (reference, logarithmic) = (Some(variable.typical()), Some(scaling.logarithmic));
            match variable.discrete {
                Some(_) => Variable { lower: start, upper: start, ..Variable::new(start) },
                None => Variable { start, reference, logarithmic, ..variable.clone() },
            }
        };
        let each = self.variables.iter().zip(x.to_vec()).zip(&scaling);
        Space::new(&Vec::from_iter(each.map(moved)), &self.goal)
    }

    /// The points that lie in `space` and have a row like that at its start, which comes first. Their
    /// outputs end with the predictions.
    pub(super) fn samples(&self, space: &Space, row: &[f64], value: f64) -> Vec<Sample> {
        let (start, bounds) =
            (space.point(&space.start()), space.variables_at(&space.start(), |_| false));
        let is_inside = |entry: &&Simulated| {
            let within = |(x, of): (f64, &Variable)| (of.lower..=of.upper).contains(&x);
            entry.point != start
                && entry.row.len() == row.len()
                && entry.point.to_vec().into_iter().zip(&bounds).all(within)
        };
        let sample = |entry: &Simulated| {
            Sample::new(space.locate(&entry.point), entry.value, Some(entry.row.clone()))
        };
        let others = self.entries.values().filter(is_inside).map(sample);
        let centre = Sample::new(space.start(), value, Some(row.into()));
        [centre].into_iter().chain(others.filter(|one| one.x.norm().is_finite())).collect()
    }
}
