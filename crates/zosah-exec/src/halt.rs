//! The ways in which an evaluation ends without an outcome.

use std::{
    any::Any,
    error::Error,
    fmt,
    panic::{self, AssertUnwindSafe},
};

/// Why an evaluation has no outcome. A *failure* is an outcome, and is not among these.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// It was stopped from outside.
    #[error("the evaluation was cancelled")]
    Cancelled,
    /// The run cannot go on.
    #[error(transparent)]
    Aborted(#[from] Abort),
}

/// A fault of the program or its host, not of a point. It ends the run.
#[derive(Debug)]
pub enum Abort {
    /// The objective panicked, with this payload.
    Panic(Box<dyn Any + Send>),
    /// An I/O error of the host, or an exception of another language.
    Error(Box<dyn Error + Send + Sync>),
}

impl Abort {
    /// An abort from an error or a message.
    pub fn error(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Error(error.into())
    }

    /// The error. A panic goes on unwinding in this thread instead.
    pub fn resume_panic(self) -> Box<dyn Error + Send + Sync> {
        match self {
            Self::Panic(payload) => panic::resume_unwind(payload),
            Self::Error(error) => error,
        }
    }

    /// Runs the user's code. After a panic the run ends, so no broken state is relied on.
    pub(crate) fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Self> {
        panic::catch_unwind(AssertUnwindSafe(body)).map_err(Self::Panic)
    }
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Error(error) => error.fmt(f),
            Self::Panic(payload) => {
                let owned = payload.downcast_ref::<String>().map(String::as_str);
                let message = owned.or(payload.downcast_ref::<&str>().copied());
                write!(f, "the objective panicked: {}", message.unwrap_or("no message"))
            }
        }
    }
}

impl Error for Abort {}
