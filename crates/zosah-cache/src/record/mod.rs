//! What a journal says. `docs/journal.md` describes each record.

mod defaults;
mod evaluation;
mod header;
mod records;
mod run;
mod simulation;

pub(crate) use defaults::is_default;
pub use evaluation::{Evaluation, Given, Purpose};
pub use header::Header;
pub use records::{Abandon, Close, Launch, Record, Tolerate};
pub use run::Run;
pub use simulation::Simulation;
pub use zosah_core::{Numbers, Output, Outputs};
