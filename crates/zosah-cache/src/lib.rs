//! Remembers evaluations: the [`Memo`] table and the [`Store`]s within a run, and the
//! [`Journal`] across runs.
//!
//! A [`Reader`] streams the [`Record`]s of a journal, also while a run is writing it.

mod journal;
mod memo;
mod record;
mod store;

pub use journal::{Journal, JournalError, JournalFault, Reader};
pub use memo::Memo;
pub use record::{
    Abandon, Close, Evaluation, Given, Header, Launch, Numbers, Output, Outputs, Purpose, Record,
    Run, Simulation, Tolerate,
};
pub use store::{Bulk, OutputStore, ResidualStore, Store};
