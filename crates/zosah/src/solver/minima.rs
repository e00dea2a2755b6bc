//! The list of minima, made to agree with the run's result.

use zosah_core::{Goal, Minimum, Scaling, Survey, Variable};

use super::ask_tell::Solver;
use crate::report::{Progress, Stop, StopReason};

/// A result this near to a minimum, in units of the scales, was on its way there.
const NEAR: f64 = 0.05;

impl Solver {
    /// What the starts have found, if the user asked for any and there is a result. It comes first.
    pub(super) fn survey(&self, reason: &StopReason) -> Option<Survey> {
        let Progress { x, f, violation, .. } = self.progress();
        self.options.starts.filter(|_| !f.is_nan() && self.engine.sweep.is_none())?;
        let mut survey = self.engine.survey().unwrap_or_else(|| Survey::new(Vec::new(), 1, 1));
        let minima = &mut survey.minima;
        minima.iter_mut().for_each(|minimum| minimum.f = self.goal().value(minimum.f));
        let is_checked = matches!(reason.stop(), Stop::Converged | Stop::Good);
        let mut result = Minimum::new(x.to_vec(), f, violation, is_checked);

        // A run that was cut short may have its best point in a search that had not come to rest.
        let variables = &self.engine.problem.variables;
        let same = minima.iter().position(|minimum| minimum.x == result.x);
        let solved = (matches!(reason, StopReason::Solved(_)) && !minima.is_empty()).then_some(0);
        let near = || {
            minima
                .first()
                .filter(|best| is_near(&best.x, &result.x, variables, self.goal()))
                .map(|_| 0)
        };
        if let Some(place) = same.or(solved).or_else(near) {
            let listed = minima.remove(place);
            result.count = listed.count;
            result.is_checked |= listed.is_checked && same.is_some() && solved.is_none();
        }
        minima.retain(|minimum| minimum.violation == 0.0 || violation > 0.0);
        minima.insert(0, result);
        Some(survey)
    }
}

fn is_near(a: &[f64], b: &[f64], variables: &[Variable], goal: &Goal) -> bool {
    a.iter().zip(b).zip(goal.scaling(variables)).all(|((a, b), Scaling { scale, logarithmic })| {
        (if logarithmic { (a / b).ln() } else { a - b }).abs() <= NEAR * scale
    })
}
