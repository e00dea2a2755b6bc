//! The one error type.

use std::{error, fmt};

use zosah_cache::{JournalError, JournalFault};
use zosah_exec::Abort;

use crate::Report;

type Source = Box<dyn error::Error + Send + Sync>;

/// Why a run could not begin, or could not go on. A point that fails is not an error.
pub struct Error {
    kind: ErrorKind,
    source: Source,
    report: Option<Box<Report>>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong variable, option, point or id.
    Input,
    /// The journal or the trace cannot be read or written, as on a full disk.
    Io,
    /// Another run is using the journal.
    Locked,
    /// The journal is damaged, has a later format, or is no journal.
    Damaged,
    /// The journal belongs to another objective.
    OtherObjective,
    /// The objective panicked, or the evaluator gave up.
    Aborted,
}

impl Error {
    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the run had reached, if it had begun.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_deref()
    }

    /// The error inside, if it is a `T`: a [`JournalError`], or what an evaluator aborted with.
    pub fn downcast_ref<T: error::Error + 'static>(&self) -> Option<&T> {
        self.source.downcast_ref()
    }

    pub(crate) fn new(kind: ErrorKind, source: impl Into<Source>) -> Self {
        Self { kind, source: source.into(), report: None }
    }

    pub(crate) fn input(source: impl Into<Source>) -> Self {
        Self::new(ErrorKind::Input, source)
    }

    pub(crate) fn with_report(self, report: Report) -> Self {
        Self { report: Some(Box::new(report)), ..self }
    }
}

impl From<JournalError> for Error {
    fn from(error: JournalError) -> Self {
        let kind = match error.fault {
            JournalFault::Io(_) | JournalFault::Replaced(_) | JournalFault::Overwritten { .. } => {
                ErrorKind::Io
            }
            JournalFault::Locked => ErrorKind::Locked,
            JournalFault::Changed(_) => ErrorKind::OtherObjective,
            _ => ErrorKind::Damaged,
        };
        Self::new(kind, error)
    }
}

impl From<crate::InvalidInput> for Error {
    fn from(error: crate::InvalidInput) -> Self {
        Self::input(error)
    }
}

impl From<Abort> for Error {
    fn from(abort: Abort) -> Self {
        match abort {
            Abort::Error(error) => Self::new(ErrorKind::Aborted, error),
            Abort::Panic(_) => Self::new(ErrorKind::Aborted, abort.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

/// This is what `main` and `unwrap` show, so it leaves the report out.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl error::Error for Error {
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        self.source.source()
    }
}
