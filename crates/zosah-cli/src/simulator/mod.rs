//! Evaluates one point on this machine: a fresh folder, its input files, a process, a value.
//!
//! It knows nothing of the solver or the journal, so any machine that sees the run folder can do it.

mod dakota;
mod environment;
mod inputs;
mod nomad;
mod output;
mod process;
mod reply;
mod scratch;
pub mod watcher;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result};
use zosah::{
    EvalId, Outcome,
    exec::{Abort, Call, Halt, Objective},
};

pub use self::{
    environment::Environment, inputs::write_inputs, process::Finished, scratch::Scratch,
};
use self::{
    output::Excerpt,
    process::{Ending, Group},
    watcher::Watcher,
};
use crate::problem::Problem;

/// The user's program, as an [`Objective`].
pub struct Simulator<'a> {
    problem: &'a Problem,
    scratch: Scratch,
    environment: Environment,
    stop: Arc<AtomicBool>,
    watcher: Watcher,
    watched_files: Vec<(Option<SystemTime>, PathBuf)>,
}

impl<'a> Simulator<'a> {
    /// Nothing that ends after `stop` is set has an outcome: the same signal may have hit it.
    pub fn new(
        problem: &'a Problem,
        scratch: Scratch,
        environment: Environment,
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        let watched = problem.watched_files().into_iter();
        let watched_files = watched.map(|path| (modified(&path), path)).collect();
        let watcher =
            Watcher::start().context("cannot start the process that watches simulators")?;
        Ok(Self { problem, scratch, environment, stop, watcher, watched_files })
    }

    /// Runs the simulator at `x` in a new `folder`, which is left as it is. `None` if it was stopped.
    pub fn run_in(
        &self,
        folder: &Path,
        x: &[f64],
        (id, worker): (EvalId, usize),
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<(Outcome, Finished)>> {
        let is_stopped = || self.stop.load(Ordering::SeqCst) || is_cancelled();
        let mut command = write_inputs(self.problem, folder, x, id)
            .with_context(|| format!("cannot write the input files in {}", folder.display()))?;
        self.environment.apply(&mut command, folder, id, worker);

        let started = Instant::now();
        let mut excerpt = Excerpt::new(&self.problem.protocol);
        let group = Group::spawn(&mut command, &self.watcher, id)
            .map_err(|error| cannot_start(&error, command.get_program().as_ref()))?;
        let finished =
            group.wait(self.problem.timeout, &is_stopped, &mut |bytes| excerpt.push(bytes))?;
        let outcome = reply::outcome(self.problem, folder, &finished, excerpt);

        if outcome.value().is_none() {
            wait_for_stop(finished.ending, started.elapsed(), &is_stopped);
        }
        let is_cut_short =
            matches!(finished.ending, Ending::Stopped) || self.stop.load(Ordering::SeqCst);
        Ok((!is_cut_short).then_some((outcome, finished)))
    }

    /// A value from an edited simulator must not join those from before the edit.
    pub fn check_unchanged(&self) -> Result<(), String> {
        match self.watched_files.iter().find(|(then, path)| modified(path) != *then) {
            None => Ok(()),
            Some((_, path)) => Err(format!(
                "{} changed during the run. If the simulator writes to it, list it under `copy`, \
                 not `link`. If it does not affect the value, list it under `ignore`",
                path.display()
            )),
        }
    }
}

impl Objective for Simulator<'_> {
    type State = ();

    fn state(&self, _worker: usize) -> Result<(), Abort> {
        Ok(())
    }

    fn evaluate(&self, (): &mut (), call: &Call<'_>) -> Result<Outcome, Halt> {
        if self.stop.load(Ordering::SeqCst) {
            return Err(Halt::Cancelled);
        }
        let folder = self.scratch.folder(call.id);
        // A folder or process that cannot be made is this machine's fault, and not the point's.
        let ran = self.run_in(&folder, call.x, (call.id, call.worker), &|| call.is_cancelled());
        self.check_unchanged().map_err(Abort::error)?;
        let ran = ran.map_err(|error| Abort::error(format!("{error:#}")))?;
        let (outcome, finished) = ran.ok_or(Halt::Cancelled)?;
        self.scratch.put_away(call.id, &outcome, &finished);
        Ok(outcome)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn cannot_start(error: &io::Error, program: &Path) -> anyhow::Error {
    let advice = match error.raw_os_error().map(rustix::io::Errno::from_raw_os_error) {
        Some(rustix::io::Errno::NOENT) if program.exists() => {
            ". Its `#!` line names a missing interpreter, or ends with Windows' CR LF"
        }
        Some(rustix::io::Errno::NOEXEC) => ". A script must begin with a line such as `#!/bin/sh`",
        _ => "",
    };
    anyhow::anyhow!("cannot start {}: {error}{advice}", program.display())
}

/// A batch system signals all of a job's processes, and may reach the simulator before zosah.
fn wait_for_stop(ending: Ending, ran_for: Duration, is_stopped: &dyn Fn() -> bool) {
    const LONGEST: Duration = Duration::from_secs(1);
    let patience = if ending.looks_like_a_stop() { LONGEST } else { LONGEST.min(ran_for / 20) };
    let until = Instant::now() + patience;
    while !is_stopped() && Instant::now() < until {
        thread::sleep(patience.min(Duration::from_millis(10)));
    }
}
