//! The journal's evaluations with the values that the latest measurements give them.

use anyhow::Result;
use zosah::{
    Cause, Evaluation, Failure, Goal, Outcome, Outputs,
    journal::{Reader, Recast, Record},
};

use super::folder::RunFolder;
use crate::scoring::{Scoring, lengths};

/// Scores evaluations as the solver does.
pub struct Rescorer {
    pub goal: Goal,
    /// The outputs of the first evaluation with a value, whose lengths all others must have.
    pub sample: Outputs,
}

impl Rescorer {
    pub fn new(folder: &RunFolder, scoring: &Scoring) -> Result<Self> {
        let (goal, mut first) = (goal_of(folder, scoring.goal())?, None::<Evaluation>);
        for evaluation in evaluations(folder)? {
            let mut evaluation = evaluation?;
            match &first {
                // The journal is in the order in which they ended, which is nearly that of the ids.
                Some(first) if evaluation.round > first.round + 1 => break,
                Some(first) if evaluation.id > first.id => {}
                _ if evaluation.outputs.is_empty() => {}
                _ if judge(&goal, &mut evaluation).is_ok() => first = Some(evaluation),
                _ => {}
            }
        }
        Ok(Self { goal, sample: first.map(|first| first.outputs).unwrap_or_default() })
    }

    pub fn rescore(&self, evaluation: &mut Evaluation) {
        if evaluation.outputs.is_empty() {
            return;
        }
        evaluation.outcome = match judge(&self.goal, evaluation) {
            Err(failure) => Outcome::Failed(failure),
            Ok(_)
                if !self.sample.is_empty()
                    && lengths(&evaluation.outputs) != lengths(&self.sample) =>
            {
                let detail = "an output has another length than at the first point";
                Outcome::failed(Cause::Unreadable, detail)
            }
            Ok(value) => Outcome::Value(value),
        };
    }
}

/// The `goal`, with the tolerances and the spans of its limits that the run found last.
pub fn goal_of(folder: &RunFolder, mut goal: Goal) -> Result<Goal> {
    if !goal.limits().is_empty() {
        for record in Reader::open(folder.journal())? {
            if let Record::Tolerate(found) = record? {
                goal.adopt(&found.scales());
            }
        }
    }
    Ok(goal)
}

/// The journal, as far as it holds for the latest cases.
pub fn records(folder: &RunFolder) -> Result<impl Iterator<Item = Result<Record>>> {
    let with_cases = folder.manifest()?.filter(|manifest| !manifest.cases.is_empty());
    let mut recast = with_cases.map(|manifest| Recast::new(&manifest.cases, &manifest.start));
    Ok(Reader::open(folder.journal())?.filter_map(move |record| match (record, &mut recast) {
        (Ok(record), Some(recast)) => recast.apply(record).map(Ok),
        (record, _) => Some(record.map_err(Into::into)),
    }))
}

pub fn evaluations(folder: &RunFolder) -> Result<impl Iterator<Item = Result<Evaluation>>> {
    Ok(records(folder)?.filter_map(|record| match record {
        Ok(Record::Evaluation(evaluation)) => Some(Ok(evaluation)),
        Ok(_) => None,
        Err(error) => Some(Err(error)),
    }))
}

/// Adds what the formulas give to an evaluation's outputs, and gives its value.
fn judge(goal: &Goal, Evaluation { point, outputs, .. }: &mut Evaluation) -> Result<f64, Failure> {
    let x = point.to_vec();
    goal.complete(&x, outputs)?;
    Ok(goal.judge_at(&x, outputs)?.value)
}
