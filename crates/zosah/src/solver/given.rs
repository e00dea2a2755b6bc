//! Evaluations that the user brought along. None is used until the objective confirms the best.

use zosah_cache::Given;
use zosah_core::{Outcome, Outputs, Point};

use super::agreement::{Agreement, is_same, judge};
use crate::{error::Error, problem::Problem};

/// The rows that lie inside the bounds, the best first and the failures last.
pub(super) struct GivenTable {
    pub rows: Vec<Given>,
    /// Whether this is a fit or a design, and some rows have only a value.
    lacks_residuals: bool,
    /// The outputs that have limits.
    limited: Vec<String>,
}

impl GivenTable {
    pub fn new(known: Vec<(Point, Outcome)>, problem: &Problem) -> Result<Self, Error> {
        let (mut rows, mut lacks_residuals) = (Vec::new(), false);
        let limited = problem.goal.limits().iter().map(|limit| limit.output.clone());
        let limited = Vec::from_iter(limited.filter(|name| !problem.goal.works_out(name)));
        for (number, (point, outcome)) in (1..).zip(known) {
            problem.check_point(&format!("known evaluation {number}"), point.base())?;
            if let Outcome::Outputs(outputs) = &outcome
                && let Some(name) = limited.iter().find(|name| named(outputs, name).is_none())
                && outputs.iter().flat_map(|(_, o)| o.numbers()).flatten().all(|x| x.is_finite())
            {
                let message = format!("known evaluation {number} lacks `{name}`, which has limits");
                return Err(Error::input(message));
            }
            if problem.contains(&point) {
                let point = problem.rounded(point.to_vec());
                let (mut outcome, mut outputs) = (outcome.checked(), Vec::new());
                match outcome {
                    Outcome::Value(_)
                        if problem.goal.needs_outputs() || !problem.goal.has_formulas() =>
                    {
                        lacks_residuals |= problem.goal.needs_outputs()
                    }
                    _ => drop(problem.judge(&point, &mut outcome, &mut outputs)),
                }
                rows.push(Given { point, outcome, outputs });
            }
        }
        let score = |row: &Given| {
            (row.outcome.value().unwrap_or(f64::NAN), problem.goal.violation(&row.outputs))
        };
        rows.sort_by(|a, b| problem.goal.rank_scores(score(a), score(b)));
        Ok(Self { rows, lacks_residuals, limited })
    }

    pub fn best(&self) -> Option<(&Point, f64)> {
        let best = self.rows.first()?;
        Some((&best.point, best.outcome.value()?))
    }

    /// Takes the objective's own value at the best row, and its outputs if they are at hand. If
    /// those are others, or there is no value, it drops all rows and gives a note for the user.
    pub fn confirm(&mut self, fresh: Option<f64>, outputs: &Outputs) -> Result<(), String> {
        let Some((_, given)) = self.best() else { return Ok(()) };
        if self.lacks_residuals {
            self.rows.clear();
            return Err(
                "the given evaluations have no residuals or other outputs, so the search used \
                 only the point of the best of them"
                    .into(),
            );
        }
        let found = match fresh {
            Some(fresh) if is_same(given, fresh) => return self.confirm_limited(outputs),
            Some(fresh) => format!("gives {fresh:?}"),
            None => "fails".to_owned(),
        };
        self.rows.clear();
        Err(format!(
            "the given evaluations were set aside: the best of them has the value {given:?}, but \
             this objective {found} at its point"
        ))
    }

    /// With the same value, other limited numbers would make a row feasible that is not.
    fn confirm_limited(&mut self, fresh: &Outputs) -> Result<(), String> {
        let differs = |name: &&String| match [&self.rows[0].outputs, fresh].map(|o| named(o, name))
        {
            [Some(given), Some(fresh)] => {
                given.len() != fresh.len() || judge(name, given, 1, &[fresh], 1) != Agreement::Same
            }
            _ => false,
        };
        let Some(name) = self.limited.iter().find(differs) else { return Ok(()) };
        self.rows.clear();
        Err(format!(
            "the given evaluations were set aside: at the best of them, this objective gives other \
             numbers for `{name}`"
        ))
    }
}

fn named<'a>(outputs: &'a Outputs, name: &str) -> Option<&'a [f64]> {
    outputs.iter().find(|(other, _)| other == name)?.1.numbers()
}
