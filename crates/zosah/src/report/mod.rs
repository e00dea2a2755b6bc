//! What a run tells its user.

mod reason;
mod stop;
mod summary;

pub use reason::StopReason;
pub use stop::Stop;
pub use summary::{Overdue, Progress, Report};
