//! From the arguments to a subcommand.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use clap::CommandFactory;

use super::{
    Exit, check, init,
    job::{Job, ThisMachine, start_on},
    report, run, sample, sweep,
};
use crate::{
    arguments::{self, Arguments, Command},
    problem::Purpose,
};

pub fn execute(command: Command) -> Result<Exit> {
    match command {
        Command::Init { problem, fit } => init::init(&problem, fit)?,
        Command::Check(arguments) => return check::check(&arguments),
        Command::Run(arguments) => {
            return start(&arguments.job, run::purpose(&arguments), |job| {
                run::run(&arguments, job)
            });
        }
        Command::Sweep(arguments) => {
            return start(&arguments.job, Purpose::default(), |job| sweep::sweep(&arguments, job));
        }
        Command::Sample(arguments) => {
            return start(&arguments.job, Purpose::default(), |job| {
                sample::sample(&arguments, job)
            });
        }
        Command::Report(arguments) => report::report(&arguments)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "zosah", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(Exit::Done)
}

/// Reads the problem, starts its workers, and lends them to `owner`.
fn start(
    arguments: &arguments::Job,
    purpose: Purpose,
    owner: impl FnOnce(Job) -> Result<Exit>,
) -> Result<Exit> {
    #[cfg(feature = "mpi")]
    if arguments.mpi {
        return super::mpi::start(arguments, purpose, owner);
    }
    ensure!(!arguments.mpi, "--mpi needs a zosah that was installed with `--features mpi`");
    start_on(&mut ThisMachine, arguments, purpose, owner)
}
