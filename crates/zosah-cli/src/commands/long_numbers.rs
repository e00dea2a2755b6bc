//! Notices a simulator that fails whenever it is given a long number.

use zosah::Evaluation;

use crate::problem::Problem;

/// So many failures are no longer chance.
const ENOUGH: usize = 3;

/// How many evaluations with a long number have failed, until one succeeds.
pub struct LongNumbers<'a>(Option<(&'a Problem, usize)>);

impl<'a> LongNumbers<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self(Some((problem, 0)))
    }

    /// Takes an evaluation, and gives advice once.
    pub fn watch(&mut self, evaluation: &Evaluation) -> Option<String> {
        let (problem, failures) = self.0.as_mut()?;
        if !problem.has_long_number(&evaluation.point.to_vec()) {
            return None;
        }
        *failures += 1;
        let has_failed = evaluation.outcome.failure().is_some();
        let (problem, _) = self.0.take_if(|(_, failures)| !has_failed || *failures == ENOUGH)?;
        let advice = problem.advice_on_long_numbers().filter(|_| has_failed)?;
        Some(format!("each point with a long number has failed: {advice}"))
    }
}
