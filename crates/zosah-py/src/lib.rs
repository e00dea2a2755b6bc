//! `zosah._native`: the solver and the scheduler, for the Python package in `python/zosah`.

#[cfg(feature = "command")]
mod command;
mod design;
mod errors;
mod field;
mod fit;
mod inline;
mod observer;
mod options;
mod report;
mod run;
mod sample;
mod workers;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: zosah::Allocator = zosah::Allocator;

#[pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;

    #[cfg(feature = "command")]
    #[pymodule_export]
    use crate::command::command;
    #[pymodule_export]
    use crate::{errors::JournalError, field::Field, run::Run, sample::Table};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The names of the options in Rust's table.
    #[pyfunction]
    fn option_names() -> Vec<&'static str> {
        zosah::Options::names().collect()
    }

    /// The number of cores that this process may really use.
    #[pyfunction]
    fn default_workers() -> usize {
        zosah::default_workers()
    }
}
