//! The append-only file of a run's evaluations. `docs/journal.md` describes its format.

mod coordinates;
mod error;
mod file;
mod line;
mod lock;
mod place;
mod reader;
mod signature;
mod stored;
mod writer;

pub use error::{JournalError, JournalFault};
pub use reader::Reader;
pub use writer::Journal;
