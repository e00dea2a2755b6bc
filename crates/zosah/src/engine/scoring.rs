//! Giving outputs their value under this run's goal, whether they are new or from the journal.

use zosah_cache::{Evaluation, Given, Record};
use zosah_core::{Numbers, Outcome, Outputs, Point, Reply};

use super::{lengths::Shape, state::Engine};

impl Engine {
    /// Gives the record the outcome that it has under the goal, and gives its residuals.
    pub fn score(&self, record: &mut Record) -> Option<Numbers> {
        match record {
            Record::Evaluation(Evaluation { point, outcome, outputs, .. })
            | Record::Given(Given { point, outcome, outputs }) => {
                self.judge(point, outcome, outputs)
            }
            _ => None,
        }
    }

    /// Moves what was simulated from `outcome` to `outputs`, and leaves a value or a failure.
    pub fn judge(
        &self,
        point: &Point,
        outcome: &mut Outcome,
        outputs: &mut Outputs,
    ) -> Option<Numbers> {
        let residuals = self.problem.judge(point, outcome, outputs);
        let shape = self.shape(outcome, outputs, residuals.as_ref());
        if let Some(Err(failure)) = shape.map(|shape| self.lengths.admit(&shape)) {
            // No goal can mend this, so no reader should be tempted to score it.
            (*outcome, *outputs) = (Outcome::Failed(failure), Vec::new());
            return None;
        }
        residuals
    }

    /// Learns the outputs' lengths from a record that has been applied.
    pub(super) fn settle_lengths(&mut self, record: &Record, residuals: Option<&Numbers>) {
        if self.lengths.is_settled() || !self.problem.goal.scores_outputs() {
            return;
        }
        match record {
            Record::Evaluation(evaluation) => {
                let shape = self.shape(&evaluation.outcome, &evaluation.outputs, residuals);
                self.lengths.enter(evaluation, shape);
            }
            Record::Given(Given { outcome, outputs, .. }) => {
                let shape = self.shape(outcome, outputs, residuals);
                shape.into_iter().for_each(|shape| self.lengths.settle_on(shape));
            }
            Record::Run(_) | Record::Launch(_) | Record::Close(_) | Record::Abandon(_) => {
                self.lengths.skip_to(self.table.lowest_open_id());
            }
            _ => {}
        }
        let verdicts = self.lengths.verdicts();
        if verdicts.iter().any(|evaluation| evaluation.outcome.failure().is_some()) {
            self.incumbent.forget_among(&verdicts);
            verdicts.into_iter().for_each(|evaluation| self.revise(evaluation));
        }
    }

    fn shape(
        &self,
        outcome: &Outcome,
        outputs: &Outputs,
        residuals: Option<&Numbers>,
    ) -> Option<Shape> {
        (outcome.value().is_some() && !outputs.is_empty())
            .then(|| Shape::of(outputs, residuals.map_or(0, |residuals| residuals.len())))
    }

    /// Takes the last word on an evaluation that has been counted with a value.
    fn revise(&mut self, evaluation: Evaluation) {
        if let Some(failure) = evaluation.outcome.failure() {
            self.counters.failures += 1;
            self.counters.last_failure = Some(failure.clone());
            self.table.fail(&evaluation);
            let history = self.history.iter_mut().flatten();
            history
                .filter(|kept| kept.id == evaluation.id)
                .for_each(|kept| kept.clone_from(&evaluation));
            self.sweep.iter_mut().for_each(|sweep| sweep.enter(&evaluation));
            self.note_failure(&evaluation, Reply::Failed);
        }
        self.incumbent.offer(&Record::Evaluation(evaluation));
    }
}
