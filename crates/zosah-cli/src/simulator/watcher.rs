//! A second process that ends the simulators when zosah ends, even by SIGKILL.
//!
//! zosah writes the id of each process group to the watcher's standard input. However zosah ends,
//! the system closes that pipe. A process that has left its group, as under `timeout`, `setsid` or
//! `mpirun`, is found on Linux by a tag in its environment.

use std::{
    collections::HashSet,
    env, fs,
    io::{self, BufRead, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{self, Child, Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant, SystemTime},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};
use zosah::EvalId;

pub const TAG_VARIABLE: &str = "ZOSAH_TAG";

/// The time between SIGTERM and SIGKILL, in which a simulator may return its licence.
pub const GRACE: Duration = Duration::from_secs(1);

/// The watcher's name lacks "zosah", so that it survives `killall -9 zosah`.
const NAME: &str = "simulator-watcher";

/// zosah's end of the watcher.
pub struct Watcher {
    child: Child,
    run_tag: String,
}

impl Watcher {
    pub fn start() -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let run_tag = format!("{}-{}/", process::id(), now.as_nanos());
        let program = if cfg!(target_os = "linux") {
            PathBuf::from("/proc/self/exe")
        } else {
            env::current_exe()?
        };
        let mut command = Command::new(program);
        command.arg0(NAME).arg(&run_tag).process_group(0);
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { child, run_tag })
    }

    /// What marks every process of one evaluation.
    pub fn tag(&self, id: EvalId) -> String {
        format!("{}{id}/", self.run_tag)
    }

    pub fn watch(&self, group: Pid) {
        self.send(group.as_raw_pid());
    }

    pub fn forget(&self, group: Pid) {
        self.send(-group.as_raw_pid());
    }

    fn send(&self, message: i32) {
        if let Some(mut pipe) = self.child.stdin.as_ref() {
            // One short write is atomic. If the watcher was killed, the run can go on without it.
            let _ = pipe.write_all(format!("{message}\n").as_bytes());
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.child.wait();
    }
}

/// If this process was started as the watcher, does its work and returns true.
pub fn serve_if_asked() -> bool {
    let mut arguments = env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let (Some(NAME), Some(run_tag)) = (arguments.next().as_deref(), arguments.next()) else {
        return false;
    };
    for signal in [SIGHUP, SIGINT, SIGTERM, SIGUSR1] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    let mut groups = groups_left_open();
    signal_all(groups.iter().copied(), &run_tag, Signal::TERM);
    let started = Instant::now();
    loop {
        groups.retain(|&group| test_kill_process_group(group).is_ok());
        if (groups.is_empty() && tagged(&run_tag).next().is_none()) || started.elapsed() > GRACE {
            break;
        }
        thread::sleep(Duration::from_millis(20));
    }
    signal_all(groups, &run_tag, Signal::KILL);
    true
}

fn groups_left_open() -> HashSet<Pid> {
    let mut groups = HashSet::new();
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    for message in lines.filter_map(|line| line.parse::<i32>().ok()) {
        match Pid::from_raw(message.abs()) {
            Some(group) if message > 0 => groups.insert(group),
            Some(group) => groups.remove(&group),
            None => false,
        };
    }
    groups
}

/// Signals these groups, and the processes outside them whose tag begins with `tag`.
pub fn signal_all(groups: impl IntoIterator<Item = Pid>, tag: &str, signal: Signal) {
    let groups: Vec<_> = groups.into_iter().collect();
    // An error means that the process has ended already.
    for &group in &groups {
        let _ = kill_process_group(group, signal);
    }
    for process in tagged(tag) {
        if rustix::process::getpgid(Some(process)).is_ok_and(|group| !groups.contains(&group)) {
            let _ = kill_process(process, signal);
        }
    }
}

fn tagged(tag: &str) -> impl Iterator<Item = Pid> {
    let setting = format!("{TAG_VARIABLE}={tag}");
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        let mut settings = environment.split(|&byte| byte == 0);
        settings.any(|other| other.starts_with(setting.as_bytes())).then_some(process)
    })
}
