//! Evaluates one point on this machine: a fresh folder, its input files, a process, a value.
//!
//! It knows nothing of the solver or the journal, so any machine that sees the run folder can do it.

mod dakota;
mod edits;
mod environment;
mod inputs;
mod launcher;
mod nomad;
mod outcome;
mod output;
mod outputs;
mod pest;
mod process;
mod reply;
mod scratch;
mod scripts;
mod sources;
pub mod watcher;

use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use zosah::{
    EvalId, Outcome,
    exec::{Abort, Call, Halt, Objective},
};

use self::{
    edits::Edits,
    process::{Ending, Group},
    watcher::Watcher,
};
pub use self::{
    environment::Environment, inputs::write_inputs, nomad::is_uncounted, outputs::Evidence,
    process::Finished, reply::Reply, scratch::Scratch,
};
use crate::{
    problem::{Problem, Setting},
    scoring::{At, lengths},
};

/// The user's program, as an [`Objective`].
pub struct Simulator<'a> {
    problem: &'a Problem,
    scratch: Scratch,
    environment: Environment,
    stop: Arc<AtomicBool>,
    watcher: Watcher,
    edits: Edits<'a>,
}

impl<'a> Simulator<'a> {
    /// Nothing that ends after `stop` is set has an outcome: the same signal may have hit it.
    pub fn new(
        problem: &'a Problem,
        scratch: Scratch,
        environment: Environment,
        stop: Arc<AtomicBool>,
    ) -> Result<Self> {
        let edits = Edits::new(problem, scratch.run_folder());
        let watcher =
            Watcher::start().context("cannot start the process that watches simulators")?;
        Ok(Self { problem, scratch, environment, stop, watcher, edits })
    }

    /// Runs the simulator in a new `folder`, which is left as it is. `x` has the variables that the
    /// `setting` was made from. `None` if it was stopped.
    pub fn run_in(
        &self,
        folder: &Path,
        (setting, x): (&Setting, &[f64]),
        (id, worker): (EvalId, usize),
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<(Reply, Finished)>> {
        let is_stopped = || self.stop.load(Ordering::SeqCst) || is_cancelled();
        let mut command = write_inputs(setting, folder, id)
            .with_context(|| format!("cannot write the input files in {}", folder.display()))?;
        self.environment.apply(&mut command, folder, id, worker);

        let started = Instant::now();
        let mut excerpt = sources::excerpt(self.problem, None, id);
        let group = Group::spawn(&mut command, &self.watcher, id)
            .map_err(|error| cannot_start(&error, command.get_program().as_ref()))?;
        let finished =
            group.wait(self.problem.timeout, &is_stopped, &mut |bytes| excerpt.push(bytes))?;
        let reply = reply::read(setting, (folder, id, x), &finished, excerpt, &is_stopped);

        if reply.outcome.value().is_none() {
            wait_for_stop(finished.ending, started.elapsed(), &is_stopped);
        }
        let is_cut_short = matches!(finished.ending, Ending::Stopped)
            || self.stop.load(Ordering::SeqCst)
            || (reply.outcome.value().is_none() && is_cancelled());
        Ok((!is_cut_short).then_some((reply, finished)))
    }

    /// A value from an edited simulator must not join those from before the edit.
    pub fn check_unchanged(&self, started: Instant, reply: Option<&Reply>) -> Result<(), String> {
        self.edits.check(reply.and_then(|reply| reply.outcome.value()).map(|_| started))
    }

    /// The same for a whole run, once it has ended.
    pub fn check_run(&self) -> Result<(), String> {
        self.edits.check_finally()
    }

    /// Advice for a simulator that has written inside a linked folder.
    pub fn advice_on_writes(&self) -> Option<String> {
        self.edits.written().map(|path| {
            format!(
                "the simulator wrote {}, which all evaluations share. A run can be resumed only if \
                 its folder is under `copy`, not `link`, or if what is written is under `ignore`",
                path.display()
            )
        })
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
        let setting = match self.problem.setting(At::Own(call.x), call.case.unwrap_or(0)) {
            Ok(setting) => setting,
            Err(failure) => return Ok(Outcome::Failed(failure)),
        };
        let folder = self.scratch.folder(call.id);
        let started = Instant::now();
        // A folder or process that cannot be made is this machine's fault, and not the point's.
        let ran = self
            .run_in(&folder, (&setting, call.x), (call.id, call.worker), &|| call.is_cancelled());
        let reply = ran.as_ref().ok().and_then(Option::as_ref).map(|(reply, _)| reply);
        self.check_unchanged(started, reply).map_err(Abort::error)?;
        let ran = ran.map_err(|error| Abort::error(format!("{error:#}")))?;
        let Some((Reply { outcome, outputs, .. }, finished)) = ran else {
            // At once, because an evaluation that was ended may be begun again.
            let _ = std::fs::remove_dir_all(folder);
            return Err(Halt::Cancelled);
        };
        self.scratch.put_away((call.id, call.x), &outcome, lengths(&outputs), &finished);
        Ok(if outputs.is_empty() { outcome } else { Outcome::Outputs(outputs) })
    }
}

fn cannot_start(error: &io::Error, program: &Path) -> anyhow::Error {
    let advice = match error.raw_os_error().map(rustix::io::Errno::from_raw_os_error) {
        Some(rustix::io::Errno::NOENT) if program.exists() => {
            ". Its `#!` line names a missing interpreter, or has a Windows line ending (CR LF)"
        }
        Some(rustix::io::Errno::NOEXEC) => {
            ". A script must begin with a line such as `#!/bin/sh`, with no byte-order mark"
        }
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
