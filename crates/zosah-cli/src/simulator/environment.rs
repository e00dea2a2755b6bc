//! The environment in which a simulator runs.

use std::{env, ffi::OsString, path::Path, process::Command};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use zosah::EvalId;
use zosah::exec::default_workers;

use crate::problem::Problem;

/// Left alone, each of these libraries starts a thread for every core, in every simulator.
const THREAD_COUNTS: [&str; 3] = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"];

/// Changes to zosah's own environment, in order. `None` removes a variable.
pub struct Environment(Vec<(OsString, Option<OsString>)>);

impl Environment {
    /// For `workers` simulators at once on this machine, which share its cores.
    pub fn new(problem: &Problem, workers: usize) -> Self {
        allow_open_files(workers);
        let threads = chosen_threads(problem).unwrap_or(default_workers() / workers.max(1)).max(1);
        let unset = THREAD_COUNTS.into_iter().filter(|name| env::var_os(name).is_none());
        let mut settings: Vec<(_, OsString)> =
            unset.map(|name| (name, threads.to_string().into())).collect();

        let mut search_path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        search_path.extend([":".as_ref(), problem.folder.as_os_str()]);
        settings.push(("PATH", search_path));
        settings.push(("ZOSAH_PROBLEM_DIR", problem.folder.clone().into()));
        settings
            .extend(problem.environment.iter().map(|(name, value)| (name.as_str(), value.into())));
        Self(settings.into_iter().map(|(name, value)| (name.into(), Some(value))).collect())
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
