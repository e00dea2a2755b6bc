//! `--mpi`: every rank runs simulators, and rank 0 also owns the run.

use anyhow::Result;
use zosah::{
    Evaluator, default_workers,
    exec::{Abort, Threads},
};
use zosah_mpi::Cluster;

use super::{
    Exit,
    job::{self, Host, Job},
    say,
};
use crate::{
    arguments,
    problem::{Problem, Purpose},
    simulator::{Environment, Simulator},
    text::counted,
};

pub fn start(
    arguments: &arguments::Job,
    purpose: Purpose,
    owner: impl FnOnce(Job) -> Result<Exit>,
) -> Result<Exit> {
    #[cfg(target_os = "linux")]
    undo_default_binding();
    let mut cluster = Cluster::initialize().map_err(zosah::Error::from)?;
    match job::start_on(&mut cluster, arguments, purpose, owner) {
        // One rank speaks for all, so that a mistake is shown once.
        Err(error) if !cluster.leads() => {
            cluster.decline(format!("{error:#}"));
            Ok(Exit::Done)
        }
        exit => exit,
    }
}

impl Host for Cluster {
    fn plan(&self, problem: &Problem, arguments: &arguments::Job) -> (usize, Environment) {
        let (workers, cores) = (arguments.workers.map_or(1, Into::into), default_workers());
        if self.leads() && cores < workers && !arguments.quiet {
            say(format_args!(
                "note: rank 0 may use {} for its {workers} workers. If mpirun has bound it, \
                 add `--bind-to none`",
                counted(cores, "core")
            ));
        }
        (workers, Environment::of_rank(problem, workers))
    }

    fn leads(&self) -> bool {
        self.rank() == 0
    }

    fn lend(
        &mut self,
        threads: &Threads,
        simulator: &Simulator,
        owner: impl FnOnce(&mut dyn Evaluator) -> Result<Exit>,
    ) -> Result<Result<Exit>, Abort> {
        Ok(self.run(threads, simulator, owner)?.unwrap_or(Ok(Exit::Done)))
    }
}

/// Unasked, Open MPI 4 binds a rank to one core or one socket, and so all its simulators too.
#[cfg(target_os = "linux")]
fn undo_default_binding() {
    use rustix::{process::getppid, thread};

    let setting = |name| std::env::var(format!("OMPI_MCA_{name}"));
    let choices =
        ["hwloc_base_binding_policy", "hwloc_base_cpu_set", "hwloc_base_cpu_list", "orte_rankfile"];
    let was_chosen = choices.into_iter().any(|name| setting(name).is_ok())
        || setting("rmaps_base_mapping_policy").is_ok_and(|map| map.to_lowercase().contains("pe="));
    if setting("orte_bound_at_launch").is_ok() && !was_chosen {
        // The launcher has the job's cores on this node. If this fails, `plan` says what to do.
        let _ = thread::sched_getaffinity(getppid())
            .and_then(|cores| thread::sched_setaffinity(None, &cores));
    }
}
