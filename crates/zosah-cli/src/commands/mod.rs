//! The subcommands, and what they share.

mod check;
mod comparison;
pub mod dispatch;
mod earlier;
mod init;
mod job;
mod json;
mod left_out;
mod limits;
mod long_numbers;
mod minima;
#[cfg(feature = "mpi")]
mod mpi;
mod outputs;
mod points;
mod progress;
mod recorded;
mod report;
mod run;
mod sample;
mod signals;
mod summary;
mod sweep;

use std::{
    fmt::Display,
    io::{self, Write},
};

use zosah::{ErrorKind, Stop};

use crate::text::printable;

/// The exit statuses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    WrongCall = 2,
    /// `EX_TEMPFAIL`: the same command goes on with the run.
    Stopped = 75,
}

impl Exit {
    fn of(stop: Stop) -> Self {
        match stop {
            Stop::Time | Stop::Interrupted => Self::Stopped,
            Stop::Failed => Self::Failed,
            Stop::Converged
            | Stop::Good
            | Stop::Target
            | Stop::Swept
            | Stop::Budget
            | Stop::Stalled
            | Stop::Infeasible
            | Stop::Unbounded => Self::Done,
        }
    }

    /// Shows the error. It is the caller's mistake, unless the machine or the simulator failed.
    pub fn after(error: &anyhow::Error) -> Self {
        let system = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if system != Some(io::ErrorKind::BrokenPipe) {
            say(format_args!("error: {error:#}"));
        }
        match (error.downcast_ref::<zosah::Error>().map(zosah::Error::kind), system) {
            (Some(ErrorKind::Input | ErrorKind::OtherObjective), _) => Self::WrongCall,
            (None, None | Some(io::ErrorKind::NotFound | io::ErrorKind::IsADirectory)) => {
                Self::WrongCall
            }
            _ => Self::Failed,
        }
    }
}

/// Writes a line to standard error. A log that is closed or full must not end a run.
fn say(line: impl Display) {
    let _ = io::stderr().write_all(printable(format!("{line}\n").as_bytes()).as_bytes());
}
