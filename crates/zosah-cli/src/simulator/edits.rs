//! Notices edits to the simulator's files during a run, so that no journal mixes two objectives.
//!
//! A simulator may itself write into a linked folder. It shows that in its first evaluations: a
//! folder that gains files in the first one, and a file that changes in each, are its own.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Metadata},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{
    problem::{Problem, Sharing},
    text::counted,
};

/// A look at the folders that is quicker than this follows every evaluation.
const QUICK: Duration = Duration::from_millis(50);

/// After a slower look, this many times its length passes before the next.
const PAUSE: u32 = 10;

/// A file's length, time of change and inode.
type Stamp = (u64, i64, i64, u64);

/// The linked and copied folders, and all that they hold.
type Listing = BTreeMap<PathBuf, Entry>;

#[derive(PartialEq)]
struct Entry {
    stamp: Stamp,
    is_folder: bool,
    sharing: Sharing,
}

pub struct Edits<'a> {
    problem: &'a Problem,
    run_folder: PathBuf,
    /// The files that are named one by one.
    files: Vec<(PathBuf, Option<Stamp>)>,
    folders: Mutex<Folders>,
}

struct Folders {
    listing: Listing,
    /// When the latest look began, and how long it took.
    looked: Instant,
    took: Duration,
    /// When the look after the first evaluation with a value ended.
    first_look: Option<Instant>,
    /// How many evaluations have ended since the latest look.
    unchecked: usize,
    /// Files that changed during the first evaluation, and have not changed again yet.
    suspects: BTreeSet<PathBuf>,
    /// Folders in which the simulator makes files.
    written_folders: BTreeSet<PathBuf>,
    /// What the simulator writes. It is watched no longer.
    written: BTreeSet<PathBuf>,
    /// Once an edit is found, it stays found.
    edit: Option<String>,
}

impl<'a> Edits<'a> {
    pub fn new(problem: &'a Problem, run_folder: &Path) -> Self {
        let files = problem.watched_files().into_iter().map(|path| (path.clone(), stamp_of(&path)));
        let looked = Instant::now();
        let listing = list(problem, run_folder);
        let folders = Folders {
            listing,
            looked,
            took: looked.elapsed(),
            first_look: None,
            unchecked: 0,
            suspects: BTreeSet::new(),
            written_folders: BTreeSet::new(),
            written: BTreeSet::new(),
            edit: None,
        };
        let run_folder = run_folder.to_owned();
        Self { problem, run_folder, files: files.collect(), folders: Mutex::new(folders) }
    }

    /// Whether the evaluation that has just ended may be kept. `started` is when it began, if it
    /// gave a value: one that did not may have ended before it wrote anything.
    pub fn check(&self, started: Option<Instant>) -> Result<(), String> {
        let ended = Instant::now();
        if let Some((path, _)) = self.files.iter().find(|(path, then)| stamp_of(path) != *then) {
            return Err(changed(self.problem, path));
        }
        let mut folders = self.folders.lock();
        let can_wait = folders.first_look.is_some()
            && folders.took > QUICK
            && folders.looked.elapsed() < (PAUSE + 1) * folders.took;
        // Workers that waited for the lock share a look that began after they had ended.
        if folders.looked < ended {
            match can_wait {
                true => folders.unchecked += 1,
                false => self.look(&mut folders, started),
            }
        }
        folders.edit.clone().map_or(Ok(()), Err)
    }

    /// At the end of a run, takes the look that huge folders may have put off.
    pub fn check_finally(&self) -> Result<(), String> {
        let mut folders = self.folders.lock();
        if folders.unchecked > 0 {
            self.look(&mut folders, None);
        }
        folders.edit.clone().map_or(Ok(()), Err)
    }

    /// A file that the simulator has written inside a linked folder.
    pub fn written(&self) -> Option<PathBuf> {
        let folders = self.folders.lock();
        let is_there = |path: &&PathBuf| path.exists();
        folders.written.iter().chain(&folders.suspects).find(is_there).cloned()
    }

    fn look(&self, folders: &mut Folders, started: Option<Instant>) {
        if folders.edit.is_some() {
            return;
        }
        folders.looked = Instant::now();
        let listing = list(self.problem, &self.run_folder);
        let edited = folders.compare(listing, started);
        folders.edit = edited.map(|path| match folders.unchecked {
            _ if folders.suspects.contains(&path) => format!(
                "{}. The first evaluations saw the change, and are journalled: if it affects the \
                 value, go on in a new run folder",
                changed(self.problem, &path)
            ),
            0 => changed(self.problem, &path),
            count => format!(
                "{}. The folder is too large to look at after each evaluation, so up to {} may \
                 have seen the change: if it affects the value, go on in a new run folder",
                changed(self.problem, &path),
                counted(count, "journalled evaluation")
            ),
        });
        folders.first_look = folders.first_look.or(started.map(|_| Instant::now()));
        (folders.took, folders.unchecked) = (folders.looked.elapsed(), 0);
    }
}

impl Folders {
    /// Takes in a new listing, and gives a file that someone other than the simulator has changed.
    fn compare(&mut self, listing: Listing, started: Option<Instant>) -> Option<PathBuf> {
        let before = std::mem::replace(&mut self.listing, listing);
        let is_first = self.first_look.is_none();
        let differing = self.listing.iter().filter(|&(path, now)| before.get(path) != Some(now));
        let removed = before.iter().filter(|(path, _)| !self.listing.contains_key(*path));
        // A folder comes before what it holds.
        for (path, entry) in differing.chain(removed) {
            let is_new = !before.contains_key(path);
            let is_in_written_folder =
                || path.ancestors().any(|p| self.written_folders.contains(p));
            if entry.is_folder {
                // Its time also tells of temporary files that are gone again.
                self.written_folders.extend(is_first.then(|| path.clone()));
            } else if entry.sharing == Sharing::Copied {
                return Some(path.clone());
            } else if is_new && (is_first || is_in_written_folder()) {
                self.written_folders.extend(path.parent().map(Path::to_owned));
                self.written.insert(path.clone());
            } else if is_first {
                self.suspects.insert(path.clone());
            } else if self.suspects.remove(path) {
                self.written.insert(path.clone());
            } else if !self.written.contains(path) {
                return Some(path.clone());
            }
        }
        // A whole evaluation has gone by without writing to it.
        let is_later = started.zip(self.first_look).is_some_and(|(started, look)| started > look);
        self.suspects.first().filter(|_| is_later).cloned()
    }
}

fn list(problem: &Problem, run_folder: &Path) -> Listing {
    let contents = problem.folder_contents(run_folder).filter(|(path, ..)| !is_litter(path));
    let entry =
        |file: Metadata, sharing| Entry { stamp: stamp(&file), is_folder: file.is_dir(), sharing };
    contents.map(|(path, metadata, sharing)| (path, entry(metadata, sharing))).collect()
}

/// What editors and file systems leave beside a file that is only being looked at.
fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".#", "#", ".~lock.", ".nfs", ".DS_Store"].iter().any(|start| name.starts_with(start))
        || (name.starts_with('.') && name.contains(".sw"))
        || name.ends_with('~')
}

fn stamp(file: &Metadata) -> Stamp {
    (file.len(), file.mtime(), file.mtime_nsec(), file.ino())
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(stamp)
}

fn changed(problem: &Problem, path: &Path) -> String {
    let link = match problem.pest() {
        Some(_) => "",
        None => " If the simulator writes to it, list it under `copy`, not `link`.",
    };
    format!(
        "{} changed during the run.{link} If it does not affect the value, list it {}",
        path.display(),
        problem.ignore_list()
    )
}
