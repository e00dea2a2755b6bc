//! How many cores this process may really use.

use std::{env, num::NonZero, thread};

/// The cores that affinity, the cgroup's quota and Slurm's allocation all allow.
///
/// Affinity is that of the calling thread, so ask before pinning it.
pub fn default_workers() -> usize {
    let allowed = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
    // A cluster need not enforce its allocation by affinity or cgroup.
    let allocated = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
        .into_iter()
        .filter_map(|name| env::var(name).ok()?.trim().parse().ok());
    allocated.fold(allowed, Ord::min).get()
}
