//! The ways in which a run is told to stop: signals, `--max-time` and the end of a Slurm job.

use std::{
    env, io,
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, SystemTime},
};

use signal_hook::{
    consts::{SIGINT, SIGTERM, SIGUSR1},
    flag,
};

use super::Exit;

/// A flag that Ctrl-C, SIGTERM and SIGUSR1 set.
pub fn stop_flag() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM, SIGUSR1] {
        flag::register(signal, Arc::clone(&stop))?;
    }
    Ok(stop)
}

/// Does work that loses nothing if it is cut off, such as reading a large mesh, during which Ctrl-C
/// ends the process at once.
pub fn abandonable<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let always = Arc::new(AtomicBool::new(true));
    let handler = flag::register_conditional_shutdown(SIGINT, Exit::Stopped as i32, always)?;
    let result = work();
    signal_hook::low_level::unregister(handler);
    Ok(result)
}

/// The time that a run has. It ends before its Slurm job does, so that the script can requeue.
pub fn time_limit(max_time: Option<Duration>) -> Option<Duration> {
    const MARGIN: Duration = Duration::from_secs(60);
    let end = env::var("SLURM_JOB_END_TIME").ok().and_then(|seconds| seconds.trim().parse().ok());
    // An end in the past is stale: the job was extended, or its environment was copied.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let left = end.and_then(|end| Duration::from_secs(end).checked_sub(now));
    left.map(|left| left - MARGIN.min(left / 2)).into_iter().chain(max_time).min()
}
