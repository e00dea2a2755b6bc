//! What one evaluation gives: how many numbers of each kind, and whether that suits the run.

use zosah::{Goal, MAX_LIMITS, MAX_RESIDUALS, Outcome};

use crate::status::{Fault, Result};

/// The numbers of one evaluation of a design.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// How many make up the objective.
    pub m: usize,
    /// How many have limits.
    pub k: usize,
}

impl Form {
    /// A mismatch is the program's mistake, and must not cost a point.
    pub fn check(self, goal: &Goal) -> Result<()> {
        let Self { m, k } = self;
        let limit = goal.limits().first();
        let ends = limit.filter(|limit| limit.is_each).map(|limit| limit.lower.len());
        Err(Fault::input(match ends {
            _ if !is_vector(goal) && m != 1 => {
                format!("m is {m}, and must be 1 without the option residuals or reduce")
            }
            _ if !(1..=MAX_RESIDUALS).contains(&m) => {
                format!("m is {m}, and must be 1 to {MAX_RESIDUALS}")
            }
            _ if k > MAX_LIMITS => format!("k is {k}, and must be at most {MAX_LIMITS}"),
            _ if k > 0 && limit.is_none() => {
                format!("k is {k}, but neither lower_limits nor upper_limits is set")
            }
            Some(ends) if ends != k => format!("k is {k}, but there are limits for {ends}"),
            None if k == 0 && limit.is_some() => "k is 0, but there are limits".into(),
            _ => return Ok(()),
        }))
    }
}

fn is_vector(goal: &Goal) -> bool {
    goal.is_fit() || goal.reduction().is_some()
}

/// A fit's `m` numbers end in its `p` predictions.
pub(crate) fn check_predictions(m: usize, p: usize) -> Result<()> {
    match p > 0 && m <= p {
        true => Err(Fault::input(format!(
            "m is {m}, but it must count the residuals and the {p} predictions after them"
        ))),
        false => Ok(()),
    }
}

/// The outcome of numbers whose form has been checked. The last `p` of `f` are predictions.
pub(crate) fn outcome(goal: &Goal, mut f: Vec<f64>, c: Vec<f64>, p: usize) -> Outcome {
    let predicted = f.split_off(f.len() - p);
    let mut outcome = match (is_vector(goal), goal.limits().is_empty()) {
        (true, true) => f.into(),
        (true, false) => (f, c).into(),
        (false, true) => f[0].into(),
        (false, false) => (f[0], c).into(),
    };
    if let (Outcome::Outputs(outputs), 1..) = (&mut outcome, p) {
        outputs.push(("predictions".into(), predicted.into()));
    }
    outcome
}

/// For the calls that have no place for limited numbers or terms.
pub(crate) fn refuse_design(goal: &Goal, instead: &str) -> Result<()> {
    match !goal.limits().is_empty() || goal.reduction().is_some() {
        true => Err(Fault::input(format!("with limits or the option reduce, call {instead}"))),
        false => Ok(()),
    }
}
