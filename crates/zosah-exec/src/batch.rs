//! The tasks of one submission, which are cancelled together.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering},
};

use parking_lot::Mutex;
use tracing::Span;
use zosah_core::EvalId;

/// What an evaluator has cancelled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancellations(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// Each of these cancels the batches that are older than it.
    count: AtomicU64,
    /// The tasks that were cancelled one by one. The flag spares most runs the lock.
    singles: Mutex<Vec<EvalId>>,
    has_singles: AtomicBool,
}

impl Cancellations {
    /// Cancels, and then has `interrupt` end the calls that are running.
    pub fn cancel(&self, interrupt: impl FnOnce()) {
        self.0.count.fetch_add(1, Ordering::SeqCst);
        interrupt();
    }

    /// Cancels one task, and then has `interrupt` end its call.
    pub fn cancel_one(&self, id: EvalId, interrupt: impl FnOnce()) {
        self.0.singles.lock().push(id);
        self.0.has_singles.store(true, Ordering::SeqCst);
        interrupt();
    }

    /// Lets a task with this id run again.
    pub fn forget(&self, id: Option<EvalId>) {
        if self.0.has_singles.load(Ordering::SeqCst) {
            self.0.singles.lock().retain(|&single| Some(single) != id);
        }
    }

    fn has_single(&self, id: EvalId) -> bool {
        self.0.has_singles.load(Ordering::SeqCst) && self.0.singles.lock().contains(&id)
    }

    fn count(&self) -> u64 {
        self.0.count.load(Ordering::SeqCst)
    }
}

/// What the tasks of one submission share.
#[derive(Debug)]
pub(crate) struct Batch {
    pub span: Span,
    pub cancellations: Cancellations,
    earlier_cancellations: u64,
}

impl Batch {
    /// The spans of its tasks will be children of the current one.
    pub fn new(cancellations: &Cancellations) -> Self {
        let earlier_cancellations = cancellations.count();
        Self { span: Span::current(), cancellations: cancellations.clone(), earlier_cancellations }
    }

    pub fn is_cancelled(&self, id: EvalId) -> bool {
        self.cancellations.count() != self.earlier_cancellations
            || self.cancellations.has_single(id)
    }
}
