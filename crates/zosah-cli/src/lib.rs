//! The `zosah` command.
//!
//! `problem` reads the user's file, `simulator` evaluates one point of it, and `scoring` compares
//! the outputs with measurements. `commands` join that to a solver and a `run_folder`, of which `report` makes a page.

mod arguments;
mod commands;
mod pest;
mod problem;
mod report;
mod run_folder;
mod scoring;
mod simulator;
mod study;
mod text;

use std::ffi::OsString;

use clap::Parser;

pub use crate::simulator::watcher::Host;

/// Runs the command, and gives its exit status. The first of the `arguments` is its own name.
///
/// A `host` is needed where this process is another program, such as Python.
pub fn main(arguments: Vec<OsString>, host: Option<Host>) -> u8 {
    if simulator::watcher::serve_if_asked(&arguments) {
        return 0;
    }
    if let Some(host) = host {
        host.starts_watchers();
    }
    let exit = commands::dispatch::execute(arguments::Arguments::parse_from(arguments).command);
    exit.unwrap_or_else(|error| commands::Exit::after(&error)) as u8
}
