//! The files that each evaluation's folder is given: templates, links and copies.

use std::{
    collections::{HashMap, HashSet},
    env,
    fs::{self, File},
    io::Read,
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_128;

use super::{
    document::{Entry, Table, mistake_in},
    fields::Declared,
    wildcards::{self, has_wildcard},
};
use crate::scoring::Cases;
use crate::text::{
    self, suggestion,
    template::{Names, Template},
};

/// Scripts that are handed to an interpreter, and so need not be executable.
const SCRIPTS: &[&str] =
    &["awk", "bash", "jar", "jl", "js", "lua", "m", "pl", "py", "r", "rb", "sh", "tcl"];

#[derive(Debug, Default)]
pub struct Files {
    pub templates: Vec<TemplateFile>,
    /// Those of `link`, and the programs beside the problem file that the command names.
    pub links: Vec<Provided>,
    pub copies: Vec<Provided>,
    /// Files elsewhere that the command names, under the words that name them.
    pub elsewhere: Vec<Provided>,
    /// Files whose changes do not change a value.
    pub ignored: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct TemplateFile {
    pub name: PathBuf,
    pub template: Template,
    pub is_executable: bool,
    pub(super) digest: u128,
    /// Whether a placeholder in its path makes it a case's own.
    pub(super) is_of_case: bool,
}

/// One of the user's files or folders.
#[derive(Debug)]
pub struct Provided {
    /// What the simulator calls it.
    pub name: PathBuf,
    /// Where it really is.
    pub source: PathBuf,
    origin: Origin,
    /// Whether a placeholder in its path makes it a case's own.
    pub(super) is_of_case: bool,
}

/// How a folder reaches the evaluations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    /// The simulator can write into the user's own folder.
    Linked,
    Copied,
}

/// What asked for a file, with its place in the list of `link` or `copy`.
#[derive(Clone, Copy, Debug)]
enum Origin {
    Named(usize),
    Wildcard(usize),
    Command,
}

impl Provided {
    /// A file that the command needs, although nothing lists it.
    pub(super) fn new(name: PathBuf, source: &Path) -> Self {
        Self { name, source: source.to_owned(), origin: Origin::Command, is_of_case: false }
    }

    fn is_matched(&self) -> bool {
        matches!(self.origin, Origin::Wildcard(_))
    }
}

/// The files of every case. Cases whose paths come out the same share one set.
#[derive(Debug)]
pub struct FileSets {
    pub sets: Vec<Files>,
    places: Vec<usize>,
}

impl FileSets {
    /// Those of a problem without cases.
    pub(super) fn one(files: Files) -> Self {
        Self { sets: vec![files], places: vec![0] }
    }

    pub(super) fn read(
        top: &Table,
        (folder, problem): (&Path, &Path),
        names: &Names,
        cases: &Cases,
    ) -> Result<Self> {
        let templates = top.get("templates").map(Entry::entries).transpose()?.into_iter().flatten();
        let entries = ["link", "copy"].into_iter().flat_map(|key| top.items(key)).chain(templates);
        let varying: Vec<_> = entries.filter(|entry| entry.has_placeholder()).collect();
        let (mut all, mut known) = (Self { sets: Vec::new(), places: Vec::new() }, HashMap::new());
        for case in 0..cases.count() {
            let paths = varying.iter().map(|entry| entry.in_case(cases, case));
            let paths =
                Vec::from_iter(paths.map(|entry| (entry.fill(entry.key), entry.path().ok())));
            let place = *known.entry(paths).or_insert(all.sets.len());
            if place == all.sets.len() {
                all.sets.push(Files::read(&top.in_case(cases, case), folder, problem, names)?);
            }
            all.places.push(place);
        }
        Ok(all)
    }

    /// Gives each evaluation the `file` of a field, if it has one.
    pub(super) fn add_array(&mut self, field: &Declared, names: &Names) -> Result<()> {
        let Some(entry) = field.file else { return Ok(()) };
        let (name, text) =
            (name_inside(entry.text()?, entry)?, format!("{{{{{}}}}}\n", field.array.name));
        for files in &mut self.sets {
            if entry.has_placeholder() || files.templates.iter().any(|other| other.name == name) {
                return Err(entry.mistake("a field's `file` needs a plain name that no template and no other field writes"));
            }
            let template = Template::parse(text.as_bytes(), names)
                .map_err(|why| entry.mistake(why.message))?;
            let digest = digest(text.as_bytes(), &template);
            files.templates.push(TemplateFile {
                name: name.clone(),
                template,
                is_executable: false,
                digest,
                is_of_case: false,
            });
        }
        Ok(())
    }

    pub fn of(&self, case: usize) -> &Files {
        &self.sets[self.places[case]]
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.sets.iter().flat_map(|files| &files.templates).map(|file| &file.template)
    }

    /// One of the lists of each set, with each file once.
    pub fn all(&self, list: fn(&Files) -> &[Provided]) -> impl Iterator<Item = &Provided> {
        let mut seen = HashSet::new();
        self.sets.iter().flat_map(list).filter(move |file| seen.insert((&file.name, &file.source)))
    }
}

impl Files {
    fn read(top: &Table, folder: &Path, problem: &Path, names: &Names) -> Result<Self> {
        let list = |key| provided(&top.items(key), folder, problem);
        let templates = top.get("templates").map(Entry::entries).transpose()?.into_iter().flatten();
        let ignored = top.items("ignore").into_iter().map(|entry| Ok(folder.join(entry.text()?)));
        Ok(Self {
            templates: templates
                .map(|entry| template(entry, folder, names))
                .collect::<Result<_>>()?,
            links: list("link")?,
            copies: list("copy")?,
            elsewhere: Vec::new(),
            ignored: ignored.collect::<Result<_>>()?,
        })
    }

    /// Whether an evaluation's folder is given this path, or a folder above it.
    pub fn holds(&self, path: &Path) -> bool {
        inside(path).is_some_and(|path| self.names().any(|name| path.starts_with(name)))
    }

    /// Whether this path lies in a subfolder of which an evaluation is given nothing.
    pub(super) fn is_in_other_folder(&self, path: &Path) -> bool {
        let Some(path) = inside(path).filter(|path| path.iter().count() > 1) else { return false };
        self.names().all(|name| name.iter().next() != path.iter().next())
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        self.ignored.iter().any(|ignored| path.starts_with(ignored))
    }

    fn names(&self) -> impl Iterator<Item = &Path> {
        let provided = self.links.iter().chain(&self.copies).map(|file| &*file.name);
        provided.chain(self.templates.iter().map(|file| &*file.name))
    }

    /// A wildcard passes over what an evaluation gets in another way: a file that is named by
    /// itself, one that a template writes, one of the protocol's `own`, or a copy in place of a link.
    pub(super) fn make_way(&mut self, own: &[&Path]) {
        let named = self.links.iter().chain(&self.copies).filter(|file| !file.is_matched());
        let named =
            named.map(|file| &file.name).chain(self.templates.iter().map(|file| &file.name));
        let mut taken: HashSet<_> =
            named.cloned().chain(own.iter().map(|name| name.to_path_buf())).collect();
        for list in [&mut self.copies, &mut self.links] {
            list.retain(|file| !file.is_matched() || taken.insert(file.name.clone()));
        }
    }

    /// Links the programs among the command's `words`. Any other file beside the problem could be
    /// the output of an earlier run, which must be neither read nor overwritten.
    pub(super) fn add_named(&mut self, words: &[String], folder: &Path, replies: &[&Path]) {
        let (origin, is_of_case) = (Origin::Command, false);
        let values = words.iter().filter_map(|word| Some(word.split_once('=')?.1));
        for word in words.iter().map(String::as_str).chain(values) {
            let path = expand(word, folder);
            let source = folder.join(&path);
            match inside(&path) {
                _ if !source.is_file() || self.holds(&path) || is_stream(&source) => {}
                None => {
                    self.elsewhere.push(Provided { name: word.into(), source, origin, is_of_case })
                }
                Some(name) if is_program(&source) && !replies.contains(&&*name) => {
                    self.links.push(Provided { name, source, origin, is_of_case });
                }
                Some(_) => {}
            }
        }
    }

    /// Whatever is written at or below a link would land in the user's own files, shared by all
    /// evaluations.
    pub(super) fn check_overlaps(&self, top: &Table, replies: &[&Path]) -> Result<()> {
        let entries = top.items("link");
        // In this order, whatever lies at or below a name comes right after it.
        let mut names: Vec<_> = self.names().chain(replies.iter().copied()).collect();
        names.sort();
        for link in &self.links {
            let (Origin::Named(item) | Origin::Wildcard(item)) = link.origin else { continue };
            let next = names.get(names.partition_point(|name| *name < link.name) + 1).copied();
            let above = link.name.ancestors().skip(1).find(|up| names.binary_search(up).is_ok());
            if let Some(other) = next.filter(|next| next.starts_with(&link.name)).or(above) {
                let entry = entries[item];
                return Err(entry.mistake(format_args!(
                    "the link `{}` overlaps `{}`, which each evaluation needs for itself: take it \
                     out of `link`, or move it to `copy`",
                    link.name.display(),
                    other.display()
                )));
            }
        }
        Ok(())
    }
}

fn template(entry: Entry, folder: &Path, names: &Names) -> Result<TemplateFile> {
    let name = name_inside(&entry.fill(entry.key), entry)?;
    let source = existing(entry, folder).map_err(|mistake| match folder.join(entry.key).is_file() {
        true => entry.mistake(format_args!(
            "there is no template `{}`: the file to write stands on the left, its template on the right",
            entry.text().unwrap_or_default()
        )),
        false => mistake,
    })?;
    if !source.is_file() {
        return Err(entry.mistake("a template must be a regular file, not a folder or a FIFO"));
    }
    let bytes = text::read(&source).map_err(|error| entry.mistake(format_args!("{error:#}")))?;
    let written = &PathBuf::from(entry.path()?);
    let template = Template::parse(&bytes, names)
        .map_err(|mistake| mistake_in(written, &bytes, mistake.offset, mistake.message))?;
    Ok(TemplateFile {
        name,
        digest: digest(&bytes, &template),
        template,
        is_executable: is_executable(&source),
        is_of_case: entry.has_placeholder(),
    })
}

/// That of a template's `text`, and of how its arrays are laid out.
fn digest(text: &[u8], template: &Template) -> u128 {
    let layouts = template.layouts().iter().flat_map(|&per_line| (per_line as u64).to_le_bytes());
    xxh3_128(&Vec::from_iter(text.iter().copied().chain(layouts)))
}

/// The files of `link` or of `copy`.
fn provided(entries: &[Entry], folder: &Path, problem: &Path) -> Result<Vec<Provided>> {
    let mut files = Vec::new();
    let mut matched = HashMap::new();
    for (item, &entry) in entries.iter().enumerate() {
        let written = &entry.path()?;
        let path = expand(written, folder);
        if !has_wildcard(written) || folder.join(&path).exists() {
            files.push(named(entry, item, folder)?);
            continue;
        }
        let mut sources = wildcards::matches(folder, &path).map_err(|why| entry.mistake(why))?;
        sources.retain(|source| !is_zosahs(source, folder, problem));
        if sources.is_empty() {
            let from = folder.display();
            return Err(entry.mistake(format_args!("nothing matches `{written}` from {from}")));
        }
        for source in sources {
            let name = PathBuf::from(source.file_name().unwrap_or_default());
            let first = matched.entry(name.clone()).or_insert_with(|| source.clone());
            if *first != source {
                let (first, second, name) = (first.display(), source.display(), name.display());
                return Err(entry.mistake(format_args!(
                    "{first} and {second} would both be `{name}` in an evaluation's folder: narrow \
                     the wildcard"
                )));
            }
            files.push(Provided {
                name,
                source,
                origin: Origin::Wildcard(item),
                is_of_case: entry.has_placeholder(),
            });
        }
    }
    Ok(files)
}

/// The problem file and run folders change between calls, and are none of the simulator's inputs.
fn is_zosahs(path: &Path, folder: &Path, problem: &Path) -> bool {
    problem.file_name().is_some_and(|name| path == folder.join(name))
        || path.join("run.journal").exists()
}

/// A file inside the problem's folder keeps its relative path, and any other its last part.
fn named(entry: Entry, item: usize, folder: &Path) -> Result<Provided> {
    let source = existing(entry, folder)?;
    let written = &PathBuf::from(entry.path()?);
    let name = inside(written).or_else(|| written.file_name().map(PathBuf::from));
    let name = name.ok_or_else(|| entry.mistake("name the files one by one, not their folder"))?;
    Ok(Provided { name, source, origin: Origin::Named(item), is_of_case: entry.has_placeholder() })
}

pub(super) fn existing(entry: Entry, folder: &Path) -> Result<PathBuf> {
    let written = &entry.path()?;
    let path = folder.join(expand(written, folder));
    if path.exists() {
        return Ok(path);
    }
    let place = path.parent().unwrap_or(folder);
    let neighbours = fs::read_dir(place).into_iter().flatten().flatten();
    let neighbours: Vec<_> =
        neighbours.filter_map(|file| file.file_name().into_string().ok()).collect();
    let advice = match path.file_name().filter(|_| !neighbours.is_empty()) {
        Some(name) => suggestion(&name.to_string_lossy(), neighbours.iter().map(String::as_str)),
        None => "check the path".to_owned(),
    };
    Err(entry.mistake(format_args!("there is no `{written}` from {}: {advice}", folder.display())))
}

/// A path that is written or read in an evaluation's own folder.
pub(super) fn name_inside(name: &str, entry: Entry) -> Result<PathBuf> {
    inside(Path::new(name)).ok_or_else(|| {
        entry.mistake(format_args!(
            "`{name}` must be a relative path without `..`: each evaluation has a folder of its own"
        ))
    })
}

/// A file that outputs are read from. Its placeholders are filled for each simulation.
pub(super) fn reply_name(entry: Entry, cases: &Cases) -> Result<PathBuf> {
    for case in (0..cases.count()).filter(|_| entry.has_placeholder()) {
        let path = entry.in_case(cases, case).path()?;
        if !cases.is_empty() && path.contains("{{") {
            let advice = suggestion(&path, cases.columns.iter().map(String::as_str));
            return Err(entry.mistake(format_args!(
                "in a path, a placeholder names a column of the cases: {advice}"
            )));
        }
        name_inside(&path, entry)?;
    }
    name_inside(entry.text()?, entry)
}

/// The plain form of a path that stays below the folder that it starts from.
pub(super) fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|&part| part != Component::CurDir);
    let plain: PathBuf = parts.collect();
    let stays = plain.components().all(|part| matches!(part, Component::Normal(_)));
    (stays && plain.file_name().is_some()).then_some(plain)
}

/// Fills in a leading `~/`, `$NAME/` or `${NAME}/`, as the shell will.
fn expand(word: &str, folder: &Path) -> PathBuf {
    let expanded = word.split_once('/').and_then(|(first, rest)| {
        let name = if first == "~" { "HOME" } else { first.strip_prefix('$')? };
        let value = match name.trim_matches(['{', '}']) {
            "ZOSAH_PROBLEM_DIR" => folder.to_owned(),
            name => PathBuf::from(env::var_os(name)?),
        };
        Some(value.join(rest))
    });
    expanded.unwrap_or_else(|| word.into())
}

/// `/dev/stderr` passes for a file while zosah's own output goes to one.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|p| path.starts_with(p))
}

/// Whether a walk has met a link to nothing, such as an editor's lock.
pub fn is_dangling(entry: &Result<walkdir::DirEntry, walkdir::Error>) -> bool {
    let path = entry.as_ref().err().and_then(walkdir::Error::path);
    path.is_some_and(|path| path.is_symlink() && !path.exists())
}

pub fn is_executable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

pub(super) fn is_program(path: &Path) -> bool {
    let Some(extension) = path.extension() else { return is_executable(path) };
    // On a Windows drive every file is executable, data too.
    let mut magic = [0; 2];
    let mut is_code = || {
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut magic));
        read.is_ok() && [b"#!", b"\x7fE", b"MZ", b"\xcf\xfa"].contains(&&magic)
    };
    let is_script = SCRIPTS.iter().any(|script| extension.eq_ignore_ascii_case(script));
    (is_script && path.is_file()) || (is_executable(path) && is_code())
}
