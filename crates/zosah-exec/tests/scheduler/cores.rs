//! The default number of workers.

use std::{env, process::Command, thread};

use zosah_exec::default_workers;

/// The environment belongs to the whole process, so the test calls itself with each one.
#[test]
fn slurm_lowers_the_default_but_never_raises_it() {
    if let Ok(expected) = env::var("EXPECTED_WORKERS") {
        return assert_eq!(default_workers().to_string(), expected);
    }
    let cores = thread::available_parallelism().unwrap().get();
    for (name, value, expected) in [
        ("SLURM_CPUS_PER_TASK", "1", 1),
        ("SLURM_CPUS_ON_NODE", "1", 1),
        ("SLURM_CPUS_PER_TASK", "100000", cores),
        ("SLURM_CPUS_PER_TASK", "0", cores),
        ("SLURM_CPUS_PER_TASK", "", cores),
    ] {
        let output = Command::new(env::current_exe().unwrap())
            .arg("slurm_lowers_the_default")
            .env_remove("SLURM_CPUS_PER_TASK")
            .env_remove("SLURM_CPUS_ON_NODE")
            .env(name, value)
            .env("EXPECTED_WORKERS", expected.to_string())
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{name}={value}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn affinity_lowers_the_default() {
    let pinned = thread::spawn(|| {
        assert!(core_affinity::set_for_current(core_affinity::get_core_ids().unwrap()[0]));
        default_workers()
    });
    assert_eq!(pinned.join().unwrap(), 1);
}
