//! Remembers evaluations: the [`Memo`] table and the [`ResidualStore`] within a run, and the
//! [`Journal`] across runs.
//!
//! A [`Reader`] streams the [`Record`]s of a journal, also while a run is writing it.

mod journal;
mod memo;
mod record;
mod residuals;

pub use journal::{Journal, JournalError, JournalFault, Reader};
pub use memo::Memo;
pub use record::{
    Abandon, Close, Evaluation, Given, Header, Launch, Numbers, Output, Outputs, Purpose, Record,
    Run, Tolerate,
};
pub use residuals::ResidualStore;
