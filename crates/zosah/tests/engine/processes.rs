//! Real processes: killed, out of disk, or two on one journal.
#![cfg(unix)]

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
    time::Duration,
};

use zosah::{ErrorKind, Options, Report};

use crate::{START, Scratch, essence, journalled, valley};

const WORKERS: u64 = 4;

fn options() -> Options {
    Options::new().workers(WORKERS as usize).max_evaluations(150)
}

fn unbroken() -> Report {
    options().minimize(valley, &START).unwrap()
}

/// The other tests run this as a process. It adds a byte to `calls` for each call, and one of its
/// calls hangs, so that it is still there to be killed however slow the test is.
#[test]
#[ignore = "the other tests run it"]
fn simulation() {
    let Some(journal) = env::var_os("JOURNAL").map(PathBuf::from) else { return };
    let hanging_call: u64 = env::var("HANGING_CALL").unwrap().parse().unwrap();
    let log = File::options().append(true).create(true).open(journal.with_file_name("calls"));
    let (log, calls) = (log.unwrap(), AtomicU64::new(0));
    let objective = |x: &[f64]| {
        (&log).write_all(b".").unwrap();
        if calls.fetch_add(1, SeqCst) == hanging_call {
            println!("\nsays hanging");
            thread::sleep(Duration::from_secs(600));
        }
        valley(x)
    };
    match options().journal(journal).minimize(objective, &START) {
        Ok(report) => println!("\nsays {}", essence(&report)),
        Err(error) => println!("\nsays {:?} {}", error.kind(), error.report().unwrap().f),
    }
}

/// Dropping it is a SIGKILL.
struct Simulation(Child);

impl Simulation {
    /// Starts one after the shell commands `setup`, and waits for what it has to say.
    fn start(scratch: &Scratch, hanging_call: u64, setup: &str) -> (Self, String) {
        let script = format!(r#"{setup} exec "$0" --ignored --nocapture processes::simulation"#);
        let mut child = Command::new("sh")
            .args(["-c", &script])
            .arg(env::current_exe().unwrap())
            .env("JOURNAL", &scratch.journal)
            .env("HANGING_CALL", hanging_call.to_string())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let said = lines.find_map(|line| Some(line.ok()?.strip_prefix("says ")?.to_owned()));
        (Self(child), said.unwrap())
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn calls(scratch: &Scratch) -> u64 {
    fs::metadata(scratch.folder.path().join("calls")).unwrap().len()
}

#[test]
fn a_kill_costs_the_evaluations_in_flight_and_one_check() {
    let (scratch, unbroken) = (Scratch::new(), unbroken());
    let mut wasted = 0;
    for hanging_call in [2, 17, 0, 1, 23, 9] {
        assert_eq!(Simulation::start(&scratch, hanging_call, "").1, "hanging");
        let wasted_now = calls(&scratch) - journalled(&scratch.journal).len() as u64;
        assert!((1..=WORKERS + 1).contains(&(wasted_now - wasted)));
        wasted = wasted_now;
    }
    assert_eq!(Simulation::start(&scratch, u64::MAX, "").1, essence(&unbroken));
    assert_eq!(calls(&scratch), unbroken.evaluations + wasted + 1);
}

#[test]
fn a_full_disk_stops_the_run_and_the_journal_resumes() {
    let scratch = Scratch::new();
    let (_, said) = Simulation::start(&scratch, u64::MAX, "trap '' XFSZ; ulimit -f 8;");
    let best: f64 = said.strip_prefix("Io ").unwrap().parse().unwrap();
    assert!(best <= valley(&START));
    let kept = journalled(&scratch.journal).len() as u64;
    assert!(kept > 5 && calls(&scratch) <= kept + WORKERS, "{kept} of {}", calls(&scratch));
    assert_eq!(Simulation::start(&scratch, u64::MAX, "").1, essence(&unbroken()));
}

#[test]
fn a_second_process_is_refused_but_may_read() {
    let scratch = Scratch::new();
    let running = Simulation::start(&scratch, 20, "");
    let second = || options().journal(&scratch.journal).solver(&START);
    assert_eq!(second().unwrap_err().kind(), ErrorKind::Locked);
    assert!(journalled(&scratch.journal).len() > 10);
    drop(running);
    assert!(second().unwrap().progress().resumed > 10);
}
