//! Running one task, whichever thread it is on.

use std::{sync::Arc, time::Instant};

use zosah_core::Expander;

use crate::{
    Abort, Call, Completion, Event, Halt, Objective, Task,
    batch::{Batch, Cancellations},
};

/// A task in a queue.
pub(crate) struct Job {
    pub task: Task,
    batch: Arc<Batch>,
}

impl Job {
    /// The jobs of one submission.
    pub fn batch(tasks: Vec<Task>, cancellations: &Cancellations) -> impl Iterator<Item = Self> {
        let batch = Arc::new(Batch::new(cancellations));
        tasks.into_iter().map(move |task| Self { task, batch: Arc::clone(&batch) })
    }

    pub fn is_cancelled(&self) -> bool {
        self.batch.is_cancelled(self.task.id)
    }
}

/// What one worker owns.
pub(crate) struct Worker<'a, O: Objective> {
    objective: &'a O,
    index: usize,
    state: O::State,
    expander: Expander,
}

impl<'a, O: Objective> Worker<'a, O> {
    pub fn new(objective: &'a O, index: usize) -> Result<Self, Abort> {
        let state = Abort::catch(|| objective.state(index))??;
        Ok(Self { objective, index, state, expander: Expander::default() })
    }

    pub fn run(&mut self, Job { task, batch }: Job) -> Event {
        let Task { id, point, plane, case } = task;
        if batch.is_cancelled(id) {
            return Event::Cancelled(id);
        }
        let worker = self.index;
        let span = tracing::info_span!(parent: &batch.span, "evaluation", id = id.0, worker, plane);
        let call = Call { x: self.expander.expand(&point), id, worker, case, batch: &batch };
        let started = Instant::now();
        let evaluate = || self.objective.evaluate(&mut self.state, &call);
        match span.in_scope(|| Abort::catch(evaluate)?) {
            Ok(outcome) => {
                let duration = started.elapsed();
                Event::Completed(Completion { id, outcome, worker, started, duration })
            }
            Err(Halt::Cancelled) => Event::Cancelled(id),
            Err(Halt::Aborted(abort)) => {
                batch.cancellations.cancel(|| self.objective.interrupt());
                Event::Aborted(abort)
            }
        }
    }
}
