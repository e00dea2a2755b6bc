//! Where evaluations run, and which of their folders are kept.

use std::{
    collections::{HashMap, HashSet},
    fs,
    hash::{DefaultHasher, Hasher},
    io,
    path::{Path, PathBuf},
    process,
    sync::mpsc::{self, SyncSender, TrySendError},
    thread,
};

use parking_lot::Mutex;
use zosah::{EvalId, Goal, Outcome};

use super::Finished;
use crate::problem::Problem;

/// How many folders of failed evaluations are kept: the latest ones.
const KEPT_FAILURES: usize = 20;

/// The folders `work` and `failed` of a run folder.
pub struct Scratch {
    work: PathBuf,
    failed: PathBuf,
    /// `None` with limits or cases, where only the solver can tell which point is better.
    goal: Option<Goal>,
    /// The best value on this machine, by the lengths of the outputs: the solver will accept only
    /// one set of those.
    records: Mutex<HashMap<Vec<usize>, f64>>,
    /// A hash of each point so far. A run repeats only its result, which noise or a glitch may have
    /// kept from setting a record.
    seen: Mutex<HashSet<u64>>,
    janitor: SyncSender<PathBuf>,
}

impl Scratch {
    /// `run_folder` must be absolute, and its `work` folder must exist before any evaluation.
    pub fn new(run_folder: &Path, problem: &Problem) -> Self {
        let (janitor, unwanted) = mpsc::sync_channel(8);
        // If the thread cannot start, the channel closes and each caller removes its own folder.
        let _ = thread::Builder::new().spawn(move || unwanted.into_iter().for_each(remove));
        Self {
            janitor,
            work: run_folder.join("work"),
            failed: run_folder.join("failed"),
            goal: (!problem.has_limits() && !problem.has_cases())
                .then(|| Goal::new(problem.maximise)),
            records: Mutex::default(),
            seen: Mutex::default(),
        }
    }

    pub(super) fn run_folder(&self) -> &Path {
        self.work.parent().unwrap_or(&self.work)
    }

    pub fn work(&self) -> &Path {
        &self.work
    }

    pub fn failed(&self) -> &Path {
        &self.failed
    }

    /// The process id keeps it apart from what a killed run's simulators may still be writing.
    pub fn folder(&self, id: EvalId) -> PathBuf {
        self.work.join(format!("{id}-{}", process::id()))
    }

    /// Where a folder that may be the best waits for the owner of the run to take or remove it.
    pub fn candidate(&self, id: EvalId) -> PathBuf {
        self.work.join(format!("{id}-candidate"))
    }

    /// Removes a folder, in the background unless that has fallen behind. Even an empty one takes
    /// milliseconds on some file systems, in which the next simulator could be running.
    pub fn discard(&self, folder: PathBuf) {
        if let Err(TrySendError::Full(folder) | TrySendError::Disconnected(folder)) =
            self.janitor.try_send(folder)
        {
            remove(folder);
        }
    }

    /// Keeps or removes the folder of a finished evaluation.
    pub(super) fn put_away(
        &self,
        (id, x): (EvalId, &[f64]),
        outcome: &Outcome,
        lengths: Vec<usize>,
        finished: &Finished,
    ) {
        let folder = self.folder(id);
        let mut hasher = DefaultHasher::new();
        x.iter().for_each(|x| hasher.write_u64(x.to_bits()));
        let is_repeat = !self.seen.lock().insert(hasher.finish());
        // A paid outcome is never lost over its folder. What stays behind goes with `work`.
        let _ = match outcome.value() {
            None => self.keep_failure(id, finished),
            Some(value) if self.is_record(value, lengths) || is_repeat => {
                keep(&folder, &self.candidate(id), finished)
            }
            Some(_) => return self.discard(folder),
        };
    }

    fn is_record(&self, value: f64, lengths: Vec<usize>) -> bool {
        let Some(goal) = &self.goal else { return true };
        let mut records = self.records.lock();
        let record = records.entry(lengths).or_insert(value);
        let is_record = goal.rank(value, *record).is_le();
        *record = if is_record { value } else { *record };
        is_record
    }

    fn keep_failure(&self, id: EvalId, finished: &Finished) -> io::Result<()> {
        fs::create_dir_all(&self.failed)?;
        keep(&self.folder(id), &self.failed.join(id.to_string()), finished)?;
        let names = fs::read_dir(&self.failed)?.flatten().map(|entry| entry.file_name());
        let mut ids: Vec<u64> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
        ids.sort_unstable();
        for old in ids.iter().rev().skip(KEPT_FAILURES) {
            fs::remove_dir_all(self.failed.join(old.to_string()))?;
        }
        Ok(())
    }
}

/// What cannot be removed now goes with `work`.
fn remove(folder: PathBuf) {
    let _ = fs::remove_dir_all(folder);
}

fn keep(folder: &Path, target: &Path, finished: &Finished) -> io::Result<()> {
    finished.save_output(folder)?;
    if target.exists() {
        fs::remove_dir_all(target)?;
    }
    fs::rename(folder, target)
}

impl Finished {
    /// Writes the ends of both output streams beside the simulator's own files.
    pub fn save_output(&self, folder: &Path) -> io::Result<()> {
        let streams = [("zosah-stdout.txt", &self.stdout), ("zosah-stderr.txt", &self.stderr)];
        let mut used = streams.into_iter().filter(|(_, tail)| !tail.bytes().is_empty());
        used.try_for_each(|(name, tail)| fs::write(folder.join(name), tail.bytes()))
    }
}
