//! The `zosah` command as a program of its own.

use std::{env, process::ExitCode};

#[global_allocator]
static ALLOCATOR: zosah::Allocator = zosah::Allocator;

fn main() -> ExitCode {
    zosah_cli::main(env::args_os().collect(), None).into()
}
