//! Evaluating a list of points, with no optimiser.

use std::time::Duration;

use zosah_core::{EvalId, Outcome, Point};

use crate::{Evaluator, Event, Halt, Task};

/// The outcomes of `points`, in their order. The evaluator must have nothing pending.
///
/// # Errors
///
/// The first abort, or else a cancellation, once the running evaluations have ended. To keep the
/// outcomes that came before it, [`receive`](Evaluator::receive) them yourself.
pub fn sweep(
    evaluator: &mut dyn Evaluator,
    points: impl IntoIterator<Item = Vec<f64>>,
) -> Result<Vec<Outcome>, Halt> {
    let task = |(id, x)| Task::new(EvalId(id), Point::new(x));
    let tasks: Vec<_> = (0..).zip(points).map(task).collect();
    let mut outcomes = vec![None; tasks.len()];
    let mut first_abort = None;
    evaluator.submit(tasks);
    while evaluator.pending() > 0 {
        match evaluator.receive(Duration::from_secs(1)) {
            Some(Event::Completed(done)) => outcomes[done.id.0 as usize] = Some(done.outcome),
            Some(Event::Aborted(abort)) => {
                first_abort.get_or_insert(abort);
                evaluator.cancel();
            }
            Some(Event::Cancelled(_)) | None => {}
        }
    }
    match first_abort {
        Some(abort) => Err(abort.into()),
        None => outcomes.into_iter().collect::<Option<_>>().ok_or(Halt::Cancelled),
    }
}
