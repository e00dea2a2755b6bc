//! The environment in which a simulator runs.

use std::{env, ffi::OsString, path::Path, process::Command};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use zosah::{EvalId, default_workers};

use super::launcher;
use crate::problem::{Problem, Protocol};

/// Left alone, each of these libraries starts a thread for every core, in every simulator.
const THREAD_COUNTS: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// Changes to zosah's own environment, in order. `None` removes a variable.
pub struct Environment(Vec<(OsString, Option<OsString>)>);

impl Environment {
    /// For `workers` simulators at once on this machine, which share its cores.
    pub fn new(problem: &Problem, workers: usize) -> Self {
        Self::with(problem, workers, default_workers() / workers.max(1), false)
    }

    /// For one rank of an MPI job. Other ranks may share its cores, so a simulator gets one thread.
    #[cfg(feature = "mpi")]
    pub fn of_rank(problem: &Problem, workers: usize) -> Self {
        Self::with(problem, workers, 1, true)
    }

    /// With `threads` for each simulator, unless the user chose.
    fn with(problem: &Problem, workers: usize, threads: usize, is_rank: bool) -> Self {
        let removed = launcher::leftovers(is_rank);
        allow_open_files(workers);
        let threads = chosen_threads(problem).unwrap_or(threads).max(1).to_string();
        let defaults = (THREAD_COUNTS.map(|name| (name, threads.as_str())).into_iter())
            .chain(launcher::defaults(is_rank));
        let is_unset =
            |name| env::var_os(name).is_none() || removed.iter().any(|gone| gone == name);
        let unset = defaults.filter(|&(name, _)| is_unset(name));
        let mut settings: Vec<(_, OsString)> =
            unset.map(|(name, value)| (name, value.into())).collect();

        let mut search_path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        if problem.pest().is_some() {
            // The evaluation's own copy of a script, which may write beside itself.
            search_path = [".:".as_ref(), &*search_path].into_iter().collect();
        } else {
            search_path.extend([":".as_ref(), problem.folder.as_os_str()]);
        }
        if matches!(problem.protocol, Protocol::Dakota(_)) {
            // Dakota puts the work folder and its own before all others.
            let first = [".:".as_ref(), problem.folder.as_os_str(), ":".as_ref()];
            search_path = first.into_iter().chain([&*search_path]).collect();
        }
        settings.push(("PATH", search_path));
        settings.push(("ZOSAH_PROBLEM_DIR", problem.folder.clone().into()));
        settings
            .extend(problem.environment.iter().map(|(name, value)| (name.as_str(), value.into())));
        let settings = settings.into_iter().map(|(name, value)| (name.into(), Some(value)));
        Self(removed.into_iter().map(|name| (name, None)).chain(settings).collect())
    }

    /// As many workers as fill the cores, given the threads that the user has set for each.
    pub fn default_workers(problem: &Problem) -> usize {
        (default_workers() / chosen_threads(problem).unwrap_or(1)).max(1)
    }

    pub(super) fn apply(&self, command: &mut Command, folder: &Path, id: EvalId, worker: usize) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env("PWD", folder);
        command.env("ZOSAH_EVALUATION", id.to_string()).env("ZOSAH_WORKER", worker.to_string());
    }
}

fn chosen_threads(problem: &Problem) -> Option<usize> {
    let in_file = problem.environment.iter().find(|(name, _)| name == THREAD_COUNTS[0]);
    let text =
        in_file.map(|(_, value)| value.clone()).or_else(|| env::var(THREAD_COUNTS[0]).ok())?;
    text.trim().parse().ok().filter(|&threads| threads > 0)
}

/// The usual soft limit of 1,024 open files is too few for a large node's workers.
fn allow_open_files(workers: usize) {
    let needed = 64 + 8 * workers as u64;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < needed) {
        let current = Some(maximum.map_or(needed, |maximum| maximum.min(needed)));
        // If this is refused, the spawn that runs out of files says so.
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
}
