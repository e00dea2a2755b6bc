//! What `run`, `sweep` and `sample` share: the workers, and the one owner of the solver and the run folder.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, anyhow};
use zosah::{
    ErrorKind, Evaluator, Options, Report, Solver, Stop, StopReason, Trace,
    exec::{Abort, Threads},
    journal::{JournalError, JournalFault},
};

use super::{Exit, long_numbers::LongNumbers, progress::Display, say, signals};
use crate::{
    arguments,
    problem::{Problem, Purpose},
    run_folder::{Call, Ended, Results, RunFolder},
    scoring::Scoring,
    simulator::{Environment, Scratch, Simulator},
    text::quoted,
};

/// A problem whose workers are ready. Nothing has been written yet.
pub struct Job<'a> {
    pub problem: &'a Problem,
    pub folder: &'a RunFolder,
    arguments: &'a arguments::Job,
    evaluator: &'a mut dyn Evaluator,
    simulator: &'a Simulator<'a>,
    stop: &'a AtomicBool,
}

/// Where the workers are.
pub trait Host {
    /// The number of workers in this process, and the environment of their simulators.
    fn plan(&self, problem: &Problem, arguments: &arguments::Job) -> (usize, Environment);

    /// Whether this is the one process that owns the run.
    fn leads(&self) -> bool;

    /// Starts the workers and, in the process that leads, lends all of them to `owner`.
    fn lend(
        &mut self,
        threads: &Threads,
        simulator: &Simulator,
        owner: impl FnOnce(&mut dyn Evaluator) -> Result<Exit>,
    ) -> Result<Result<Exit>, Abort>;
}

pub struct ThisMachine;

impl Host for ThisMachine {
    fn plan(&self, problem: &Problem, arguments: &arguments::Job) -> (usize, Environment) {
        let workers =
            arguments.workers.map_or_else(|| Environment::default_workers(problem), Into::into);
        (workers, Environment::new(problem, workers))
    }

    fn leads(&self) -> bool {
        true
    }

    fn lend(
        &mut self,
        threads: &Threads,
        simulator: &Simulator,
        owner: impl FnOnce(&mut dyn Evaluator) -> Result<Exit>,
    ) -> Result<Result<Exit>, Abort> {
        threads.run(simulator, owner)
    }
}

pub fn start_on(
    host: &mut impl Host,
    arguments: &arguments::Job,
    purpose: Purpose,
    owner: impl FnOnce(Job) -> Result<Exit>,
) -> Result<Exit> {
    let stop = signals::stop_flag()?;
    let folder =
        &RunFolder::at(arguments.out.clone().unwrap_or(RunFolder::beside(&arguments.problem)))?;
    let purpose = Purpose { run_folder: Some(folder.absolute().to_owned()), ..purpose };
    let problem = &Problem::read(&arguments.problem, &purpose)?;
    let (workers, environment) = host.plan(problem, arguments);
    let scratch = Scratch::new(folder.absolute(), problem);
    let simulator = Simulator::new(problem, scratch, environment, Arc::clone(&stop))?;

    let trace = arguments.trace.as_ref().filter(|_| host.leads());
    let threads = Threads::new(workers).acknowledged(true);
    let work = || {
        host.lend(&threads, &simulator, |evaluator| {
            owner(Job { problem, folder, arguments, evaluator, simulator: &simulator, stop: &stop })
        })
        .map_err(zosah::Error::from)?
    };
    let Some(path) = trace else { return work() };
    let trace = Trace::create(path)?;
    let exit = trace.record(work)?;
    trace.finish()?;
    Ok(exit)
}

impl Job<'_> {
    /// Runs the solver that `make` builds, and keeps the run folder up to date.
    pub fn drive(
        &mut self,
        call: Call,
        has_end: bool,
        make: impl FnOnce(Options) -> Result<Solver, zosah::Error>,
    ) -> Result<Ended> {
        let mut manifest = self.folder.prepare(self.problem, call)?;
        manifest.cases = signals::abandonable(|| self.problem.cases(self.folder.absolute()))??;
        let digest = || self.problem.fingerprint(&manifest.named_inputs, self.folder.absolute());
        let options = self.options(signals::abandonable(digest)??).cases(manifest.cases.clone());
        let mut solver = make(options).map_err(|error| self.explain(error))?;
        let mut results = Results::open(self.folder, self.problem, manifest, &solver.progress())?;
        self.problem
            .notes()
            .iter()
            .chain(results.notes())
            .for_each(|note| say(format_args!("note: {note}")));
        let mut display = Display::new(self.arguments.quiet, self.arguments.verbose, has_end);
        display.begin(&solver, self.evaluator.workers(), self.folder.path());

        let (mut unrecorded, mut long_numbers) = (Ok(()), LongNumbers::new(self.problem));
        let ran = solver.run(self.evaluator, |progress| {
            display.update(progress);
            let advice = progress.latest.and_then(|latest| long_numbers.watch(latest));
            advice.iter().for_each(|advice| display.note(advice));
            if unrecorded.is_ok() {
                unrecorded = results.record(progress);
            }
            match self.stop.load(Ordering::SeqCst) || unrecorded.is_err() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        display.show_notes(solver.notes());
        drop(display);

        let mut report = solver.report();
        self.reword(&mut report);
        if let Err(edit) = self.simulator.check_run() {
            (report.stop, report.message) = (Stop::Failed, edit);
        } else if let Some(advice) = self.simulator.advice_on_writes() {
            say(format_args!("note: {advice}"));
        }
        let mut ended = results.ended(report, call.is_sample().then(|| solver.sample()));
        if let Err(error) = unrecorded.and(results.close(&solver.progress(), &ended)) {
            (ended.report.stop, ended.report.message) = (Stop::Failed, format!("{error:#}"));
        }
        match ran {
            Err(error) if error.kind() == ErrorKind::OtherObjective => Err(self.explain(error)),
            _ => Ok(ended),
        }
    }

    fn options(&self, fingerprint: Vec<(String, String)>) -> Options {
        let mut options = Options::new()
            .journal(self.folder.journal())
            .goal(self.problem.scoring.as_ref().map(Scoring::stated_goal).unwrap_or_default())
            .maximize(self.problem.maximise)
            .retry_failed(self.arguments.retry_failed)
            .default_workers(self.evaluator.workers());
        // A resumed run keeps its width, unless the user gives workers.
        if self.arguments.workers.is_some() {
            options = options.width(self.evaluator.workers());
        }
        if let Some(limit) = signals::time_limit(self.arguments.max_time) {
            options = options.max_time(limit);
        }
        fingerprint
            .into_iter()
            .fold(options, |options, (part, digest)| options.fingerprint(part, digest))
    }

    /// Says what to do next in the command's own terms.
    fn explain(&self, error: zosah::Error) -> anyhow::Error {
        let folder = quoted(self.folder.path());
        let afresh =
            format!("add `--out NEW_FOLDER --start-from {folder}` to go on from its best point");
        match (error.kind(), error.downcast_ref::<JournalError>().map(|error| &error.fault)) {
            (_, Some(JournalFault::Changed(parts))) => anyhow!(
                "the values in {folder} belong to another simulator. What changed: {}.\nUndo that to \
                 resume, or {afresh}. A file that does not affect the value can be listed {}.",
                parts.join(", "),
                self.problem.ignore_list()
            ),
            (ErrorKind::OtherObjective, _) => {
                anyhow!("{error}\nIf the simulator was changed on purpose, {afresh}.")
            }
            _ => error.into(),
        }
    }

    fn reword(&self, report: &mut Report) {
        let message = &mut report.message;
        match report.reason {
            _ if report.stop == Stop::Interrupted => {
                *message = "a signal stopped the run; the same command goes on with it".into()
            }
            StopReason::Budget { .. } if self.problem.protocol.has_count() => {
                *message += ", to which each `CNT_EVAL` of 0 has added one"
            }
            StopReason::Time { .. } => *message += "; the same command goes on with the run",
            _ if report.stop == Stop::Failed && report.f.is_nan() => {
                *message += &self.problem.advice_on(message)
            }
            StopReason::Outage { .. } => {
                *message += "\nOnce that is mended, run the same command with --retry-failed.";
            }
            _ => {}
        }
    }
}
