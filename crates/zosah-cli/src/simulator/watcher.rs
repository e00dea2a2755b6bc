//! A second process that ends the simulators when zosah ends, even by SIGKILL.
//!
//! zosah writes the id of each process group to the watcher's standard input, its negative when the
//! group is over, and 0 at an orderly end. However zosah ends, the system closes that pipe. On Linux,
//! a tag in the environment shows the other groups: one that zosah had no time to tell of, and those
//! that `timeout`, `setsid` or `mpirun` make.

use std::{
    collections::HashSet,
    env,
    ffi::OsString,
    fs,
    io::{self, BufRead, Write},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{self, Child, Command, Stdio},
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant, SystemTime},
};

use rustix::process::{Pid, Signal, getpgid, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};
use zosah::EvalId;

pub const TAG_VARIABLE: &str = "ZOSAH_TAG";

/// The time between SIGTERM and SIGKILL, in which a simulator may return its licence.
pub const GRACE: Duration = Duration::from_secs(1);

/// The watcher's name lacks "zosah", so that it survives `killall -9 zosah`.
const NAME: &str = "simulator-watcher";

static HOST: OnceLock<Host> = OnceLock::new();

/// How to start the command once more, where it is a library inside another program.
pub struct Host {
    /// That program.
    pub program: PathBuf,
    /// Its first arguments. It must pass the further ones to [`main`](crate::main).
    pub arguments: Vec<OsString>,
    /// What it needs in its environment.
    pub environment: Vec<(OsString, OsString)>,
}

impl Host {
    pub(crate) fn starts_watchers(self) {
        HOST.get_or_init(|| self);
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // An interpreter would take files of the user's folder for its own modules.
        command.current_dir("/").envs(self.environment.clone()).args(&self.arguments).arg(NAME);
        command
    }
}

fn this_program() -> io::Result<Command> {
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? };
    let mut command = Command::new(program);
    command.arg0(NAME);
    Ok(command)
}

/// zosah's end of the watcher.
pub struct Watcher {
    child: Child,
    run_tag: String,
}

impl Watcher {
    pub fn start() -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let run_tag = format!("{}-{}/", process::id(), now.as_nanos());
        let mut command = HOST.get().map_or_else(this_program, |host| Ok(host.command()))?;
        command.arg(&run_tag).process_group(0);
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
        self.send(0);
        // Waiting closes the pipe first.
        let _ = self.child.wait();
    }
}

/// If this process was started as the watcher, does its work and returns true.
pub fn serve_if_asked(arguments: &[OsString]) -> bool {
    let mut arguments = arguments.iter().map(|argument| argument.to_string_lossy());
    let (Some(NAME), Some(run_tag)) = (arguments.next().as_deref(), arguments.next()) else {
        return false;
    };
    for signal in [SIGHUP, SIGINT, SIGTERM, SIGUSR1] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    let (told, is_complete) = listen();
    end_all(told, &run_tag, is_complete);
    true
}

/// The groups that were open when the pipe closed, and whether zosah had told of all.
fn listen() -> (HashSet<Pid>, bool) {
    let mut groups = HashSet::new();
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    for message in lines.filter_map(|line| line.parse::<i32>().ok()) {
        match Pid::from_raw(message.abs()) {
            Some(group) if message > 0 => groups.insert(group),
            Some(group) => groups.remove(&group),
            None => return (groups, true),
        };
    }
    (groups, false)
}

/// A kill can come between a simulator's start and the word of it, and a process shows no tag while
/// it loads a program. So unless the list `is_complete`, the search lasts for the whole grace.
fn end_all(told: HashSet<Pid>, tag: &str, is_complete: bool) {
    let mut groups = told;
    signal_groups(&groups, Signal::TERM);
    let started = Instant::now();
    loop {
        // Judged before the search, so that a watcher that was held up looks once more.
        let is_late = started.elapsed() > GRACE;
        let found: HashSet<_> = tagged_groups(tag).collect();
        signal_groups(found.difference(&groups), Signal::TERM);
        groups.extend(found);
        groups.retain(|&group| test_kill_process_group(group).is_ok());
        if is_late || (is_complete && groups.is_empty()) {
            return signal_groups(&groups, Signal::KILL);
        }
        thread::sleep(Duration::from_millis(20));
    }
}

/// Signals this group, and those of the processes that have left it.
pub fn signal_all(group: Pid, tag: &str, signal: Signal) {
    let groups: HashSet<_> = tagged_groups(tag).chain([group]).collect();
    signal_groups(&groups, signal);
}

fn signal_groups<'a>(groups: impl IntoIterator<Item = &'a Pid>, signal: Signal) {
    for &group in groups {
        // An error means that the group has ended already.
        let _ = kill_process_group(group, signal);
    }
}

/// The group of each process whose tag begins with `tag`. A group also holds the children that are
/// just starting, or have cleared their environment.
fn tagged_groups(tag: &str) -> impl Iterator<Item = Pid> {
    let setting = format!("{TAG_VARIABLE}={tag}");
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        let mut settings = environment.split(|&byte| byte == 0);
        settings.find(|other| other.starts_with(setting.as_bytes()))?;
        getpgid(Some(process)).ok()
    })
}
