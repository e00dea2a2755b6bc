//! The append-only file of a run's evaluations. `docs/journal.md` describes its format.

mod error;
mod line;
mod reader;
mod stored;
mod writer;

pub use error::{JournalError, JournalFault};
pub use reader::Reader;
pub use writer::Journal;

/// The first line of a journal is this, and then the version of its format.
const SIGNATURE: &str = "zosah journal ";
const VERSION: u32 = 1;

fn first_line() -> String {
    format!("{SIGNATURE}{VERSION}\n")
}
