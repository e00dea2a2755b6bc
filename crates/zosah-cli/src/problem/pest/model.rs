//! The model's folder, of which each evaluation gets a copy, and its commands.
//!
//! A control file does not say which files the model reads. So all are copied, and those that were
//! there when the run began must stay as they were.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, Metadata},
    io,
    os::{fd::AsFd, unix::fs::MetadataExt},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, ensure};
use glob::Pattern;
use walkdir::{DirEntry, WalkDir};
use zosah::journal::Reader;

use super::{
    Exchange, Purpose,
    folder::{Folder, ending},
};
use crate::{
    pest::Line,
    problem::{
        Files, Provided,
        files::{TemplateFile, is_dangling, is_program},
        fingerprint::{CACHES, FILE_PART},
        shell_words,
    },
    text,
};

/// It has a name or a wildcard in each line, for what the model does not need.
pub const IGNORE_FILE: &str = ".zosahignore";

/// What no model needs: the logs of Slurm and `nohup`, notebooks, and what zosah, editors and PEST leave.
const IGNORED: [&str; 12] = [
    IGNORE_FILE,
    ".zosah-check*",
    "slurm-*.out",
    "nohup.out",
    "*.ipynb",
    ".ipynb_checkpoints",
    ".*.sw?",
    ".nfs*",
    "*~",
    "*.rec",
    "*.rns",
    "*.rmr",
];

const MOST_FILES: usize = 100_000;

#[derive(Debug, Default)]
pub struct Model {
    /// Those that an evaluation's folder has within it.
    pub folders: Vec<PathBuf>,
    /// Files that are copied and may change: PEST's own, logs, and those that came after the run began.
    pub unwatched: Vec<PathBuf>,
    /// The journal's digests of files that have been put on the list of ignored ones since.
    pub(super) carried: Vec<(String, u128)>,
    bytes: u64,
}

impl Model {
    pub(super) fn list(
        folder: &Folder,
        (exchange, templates): (&Exchange, Vec<TemplateFile>),
        purpose: &Purpose,
    ) -> Result<(Self, Files)> {
        let (root, ignored) = (&folder.path, Ignored::read(&folder.path)?);
        ensure!(
            purpose.run_folder.as_ref() != Some(root),
            "the run folder cannot be the model's own, which each evaluation gets a copy of"
        );
        let outputs = exchange.reports.iter().map(|own| &own.name);
        let mut left_out: HashSet<_> = outputs.clone().map(|name| root.join(name)).collect();
        left_out.extend(templates.iter().map(|own| root.join(&own.name)));
        left_out.extend(folder.matrices.take().into_iter().chain(purpose.run_folder.clone()));
        let is_wanted = |entry: &DirEntry| {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let is_run_folder =
                entry.file_type().is_dir() && entry.path().join("run.journal").exists();
            entry.depth() == 0
                || !(ignored.has(name) || is_run_folder || left_out.contains(entry.path()))
        };
        let (mut model, mut files) = (Self::default(), Files { templates, ..Files::default() });
        let (recorded, read, streams) =
            (recorded_files(purpose), folder.read.take(), own_streams());
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        let walk = walk.filter_entry(is_wanted).filter(|entry| !is_dangling(entry));
        for (count, entry) in walk.enumerate().skip(1) {
            ensure!(
                count <= MOST_FILES,
                "{} holds more than the limit of {MOST_FILES} files, and each evaluation gets a copy of it: \
                 list in `{IGNORE_FILE}` what the model does not need",
                root.display()
            );
            let entry = entry.map_err(|why| {
                anyhow!("{why}. If the model does not need that, list it in `{IGNORE_FILE}`")
            })?;
            let (source, name) = (entry.path(), entry.path().strip_prefix(root)?.to_owned());
            let is_new =
                recorded.as_ref().is_some_and(|all| !all.contains_key(&*name.to_string_lossy()));
            let file = fs::metadata(source)?;
            // A log may still be written to, and one that `tee` has just begun is empty.
            let may_change = is_new || file.len() == 0 || ["pst", "log"].contains(&&*ending(&name));
            if file.is_dir() {
                model.folders.push(name);
            } else if is_linked_binary(source, root) {
                files.links.push(Provided::new(name, source));
            } else if file.is_file() && !streams.contains(&identity(&file)) {
                model.bytes += file.len();
                match may_change || read.contains(source) {
                    true => model.unwatched.push(name),
                    false => files.copies.push(Provided::new(name, source)),
                }
            }
        }
        model.folders.extend(outputs.filter_map(|name| name.parent()).map(Path::to_owned));
        let carried = recorded.into_iter().flatten().filter(|(name, _)| ignored.has(name.as_ref()));
        model.carried =
            carried.map(|(name, digest)| (format!("{FILE_PART}{name}"), digest)).collect();
        Ok((model, files))
    }

    /// Advice on a folder that takes long to copy.
    pub(super) fn note(&self) -> Option<String> {
        let size = self.bytes >> 20;
        (size >= 100).then(|| format!(
            "each evaluation gets a copy of {size} MiB: list in `{IGNORE_FILE}` what the model does not need"
        ))
    }
}

struct Ignored(Vec<Pattern>);

impl Ignored {
    fn read(root: &Path) -> Result<Self> {
        let path = root.join(IGNORE_FILE);
        let listed =
            path.exists().then(|| text::read_plain(&path)).transpose()?.unwrap_or_default();
        let lines =
            listed.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let pattern = |line: &str| {
            let plain = line.trim_start_matches("./").trim_matches('/');
            Pattern::new(plain).map_err(|why| anyhow!("{IGNORE_FILE}: in `{line}`, {}", why.msg))
        };
        lines
            .chain(IGNORED)
            .chain(CACHES.iter().copied())
            .map(pattern)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// A pattern matches the path, a folder above it, or the last part of either.
    fn has(&self, name: &Path) -> bool {
        let mut forms = name.ancestors().chain(name.iter().map(Path::new));
        forms.any(|form| self.0.iter().any(|pattern| pattern.matches_path(form)))
    }
}

/// The digest of each file that the run began with, if it has a value already.
fn recorded_files(purpose: &Purpose) -> Option<HashMap<String, u128>> {
    let run_folder = purpose.run_folder.as_ref().filter(|own| own.join("best.csv").exists())?;
    let journal = Reader::open(run_folder.join("run.journal")).ok()?;
    let file = |(part, digest): (&String, &String)| {
        Some((part.strip_prefix(FILE_PART)?.to_owned(), u128::from_str_radix(digest, 16).ok()?))
    };
    Some(journal.header()?.fingerprint.iter().filter_map(file).collect())
}

/// The files that this call's own output goes to.
fn own_streams() -> Vec<(u64, u64)> {
    let streams =
        [io::stdout().as_fd().try_clone_to_owned(), io::stderr().as_fd().try_clone_to_owned()];
    let files = streams.into_iter().flatten().map(fs::File::from);
    files.flat_map(|file| file.metadata()).map(|file| identity(&file)).collect()
}

fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// A program that is installed elsewhere looks for its libraries there, so a copy would not start.
/// Every other link is copied as what it points to, or the model could write through it.
fn is_linked_binary(path: &Path, root: &Path) -> bool {
    let mut start = [0; 2];
    let mut is_script = || {
        fs::File::open(path)
            .and_then(|mut file| io::Read::read_exact(&mut file, &mut start))
            .is_err()
            || &start == b"#!"
    };
    path.is_symlink()
        && fs::canonicalize(path).is_ok_and(|real| !real.starts_with(root))
        && is_program(path)
        && !is_script()
}

/// One line for the shell, in which each command runs if the one before it has succeeded.
pub(super) fn script(commands: &[Line], folder: &Folder) -> String {
    let each = Vec::from_iter(commands.iter().map(|line| command(&line.text, folder)));
    if let [only] = &each[..] { only.clone() } else { format!("( {} )", each.join(" ) && ( ")) }
}

/// Without the quotes that PEST allows around the whole, and with `/` in the paths that exist.
fn command(written: &str, folder: &Folder) -> String {
    let exists = |word: &str| folder.path.join(folder.resolve(word)).exists();
    let inside = written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let is_wrapped = |own: &&str| (own.starts_with('"') || !own.contains('"')) && !exists(own);
    let mut command = inside.filter(is_wrapped).unwrap_or(written).to_owned();
    // The shell would take a backslash for an escape, so the words are found without those.
    for word in shell_words::split(&command.replace('\\', "/")).into_iter().rev() {
        let has_backslash = command.get(word.span.clone()).is_some_and(|own| own.contains('\\'));
        if has_backslash && word.text.contains(char::is_alphanumeric) && exists(&word.text) {
            command.replace_range(word.span, &text::quoted(&folder.resolve(&word.text)));
        }
    }
    command
}
