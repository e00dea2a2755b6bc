//! Giving outputs their value under this run's goal, whether they are new or from the journal.

use zosah_cache::{Evaluation, Given, Record};
use zosah_core::{Outcome, Outputs, Point, Reply, Score};

use super::{lengths::Shape, state::Engine};

impl Engine {
    /// Gives the record the outcome that it has under the goal, and gives its score.
    pub fn score(&self, record: &mut Record) -> Option<Score> {
        match record {
            Record::Evaluation(evaluation) => self.judge_new(evaluation),
            Record::Given(Given { point, outcome, outputs }) => self.judge(point, outcome, outputs),
            _ => None,
        }
    }

    /// The same for an evaluation.
    pub fn judge_new(&self, evaluation: &mut Evaluation) -> Option<Score> {
        let score = self.judge(&evaluation.point, &mut evaluation.outcome, &mut evaluation.outputs);
        if evaluation.outputs.is_empty() {
            evaluation.simulations.clear();
        }
        score
    }

    /// Moves what was simulated from `outcome` to `outputs`, and leaves a value or a failure.
    fn judge(&self, point: &Point, outcome: &mut Outcome, outputs: &mut Outputs) -> Option<Score> {
        let score = self.problem.judge(point, outcome, outputs);
        let shape = self.shape(outcome, outputs, score.as_ref());
        if let Some(Err(failure)) = shape.map(|shape| self.lengths.admit(&shape)) {
            // No goal can mend this, so no reader should be tempted to score it.
            (*outcome, *outputs) = (Outcome::Failed(failure), Vec::new());
            return None;
        }
        score
    }

    /// Learns the outputs' lengths from a record that has been applied.
    pub(super) fn settle_lengths(&mut self, record: &Record, score: Option<&Score>) {
        if self.lengths.is_settled() || !self.problem.goal.scores_outputs() {
            return;
        }
        match record {
            Record::Evaluation(evaluation) => {
                let shape = self.shape(&evaluation.outcome, &evaluation.outputs, score);
                self.lengths.enter(evaluation, shape);
            }
            Record::Given(Given { outcome, outputs, .. }) => {
                let shape = self.shape(outcome, outputs, score);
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

    fn shape(&self, outcome: &Outcome, outputs: &Outputs, score: Option<&Score>) -> Option<Shape> {
        (outcome.value().is_some() && !outputs.is_empty())
            .then(|| Shape::of(outputs, score.map_or(&[], |score| &score.counts)))
    }

    /// Takes the last word on an evaluation that has been counted with a value.
    fn revise(&mut self, evaluation: Evaluation) {
        if let Some(failure) = evaluation.outcome.failure() {
            self.counters.count_failure(failure, true);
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
