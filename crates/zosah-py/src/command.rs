//! The `zosah` command, for `python/_zosah_command`.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
};

use pyo3::prelude::*;
use zosah_cli::Host;

/// Runs the command, and gives its exit status. The other arguments say how to start it again.
#[pyfunction]
pub fn command(
    py: Python<'_>,
    arguments: Vec<OsString>,
    python: PathBuf,
    first: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
) -> u8 {
    let host = Host { program: python, arguments: first, environment };
    let status = py.detach(|| zosah_cli::main(arguments, Some(host)));
    // As a Rust program does when it ends.
    let _ = io::stdout().flush();
    status
}
