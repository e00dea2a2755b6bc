//! Status codes and their messages.

use std::{
    cell::RefCell,
    ffi::{CString, c_char},
};

use zosah::ErrorKind;

/// What a call returns. Errors are negative, and `zosah_last_error` explains them.
/// No release changes these numbers.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum zosah_status {
    /// The call succeeded. For how a run ended, see its report.
    ZOSAH_OK = 0,
    /// From `zosah_ask`: the run has ended.
    ZOSAH_FINISHED = 1,
    /// A null pointer, a wrong size, an unknown id or option, or a value that makes no sense.
    ZOSAH_ERROR_INPUT = -1,
    /// The journal or the trace cannot be read or written.
    ZOSAH_ERROR_IO = -2,
    /// Another run is using the journal.
    ZOSAH_ERROR_LOCKED = -3,
    /// The journal is damaged, has a later format, or is no journal.
    ZOSAH_ERROR_DAMAGED = -4,
    /// The journal belongs to another objective.
    ZOSAH_ERROR_OTHER_OBJECTIVE = -5,
    /// The objective returned `ZOSAH_ABORT`, or a worker could not be started.
    ZOSAH_ERROR_ABORTED = -6,
    /// A bug in zosah.
    ZOSAH_ERROR_INTERNAL = -7,
}

pub(crate) struct Fault {
    pub status: zosah_status,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

impl Fault {
    pub fn input(message: impl Into<String>) -> Self {
        Self { status: zosah_status::ZOSAH_ERROR_INPUT, message: message.into() }
    }

    /// Leaves the message for `zosah_last_error`.
    pub fn publish(self) -> zosah_status {
        // A destructor of the host may call in after this thread's storage has gone.
        let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&self.message)));
        self.status
    }
}

impl From<zosah::Error> for Fault {
    fn from(error: zosah::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Input => zosah_status::ZOSAH_ERROR_INPUT,
            ErrorKind::Io => zosah_status::ZOSAH_ERROR_IO,
            ErrorKind::Locked => zosah_status::ZOSAH_ERROR_LOCKED,
            ErrorKind::Damaged => zosah_status::ZOSAH_ERROR_DAMAGED,
            ErrorKind::OtherObjective => zosah_status::ZOSAH_ERROR_OTHER_OBJECTIVE,
            _ => zosah_status::ZOSAH_ERROR_ABORTED,
        };
        Self { status, message: error.to_string() }
    }
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's latest error, or "". It lasts until this thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn zosah_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.3.0".
#[unsafe(no_mangle)]
pub extern "C" fn zosah_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
