//! Digests of whatever decides a value, so that a journal never answers for another simulator.
//!
//! Journals store these names and digests, so neither may change from one release to the next.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File, Metadata},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};
use zosah::Case;

use super::{
    Files, Form, NomadOutput, Pest, Problem, Protocol, Provided, Reading, Sharing, Written,
    files::{is_dangling, is_program},
};
use crate::scoring::{Cases, Origin, Slot};
use crate::text::{labelled::Label, table::Keys};

/// Folders that tools fill behind the user's back.
pub(super) const CACHES: &[&str] = &["__pycache__", ".git"];

/// What the part of a linked or copied file is called, before its name.
pub(super) const FILE_PART: &str = "the file ";

impl Problem {
    /// Each part's name and digest. Of the files elsewhere, only those in `named` count.
    pub fn fingerprint(
        &self,
        named: &[PathBuf],
        run_folder: &Path,
    ) -> Result<Vec<(String, String)>> {
        let mut environment = self.environment.clone();
        environment.sort();
        // Named outputs can be scored anew, so with them the direction is free to change.
        let maximise = self.maximise && self.scoring.is_none();
        let settings = [
            ("the command", json!(self.command.written)),
            ("[objective]", json!([maximise, describe(&self.protocol)])),
            ("[environment]", json!(environment)),
            ("the parameters' names", self.written.iter().map(Written::name).collect()),
        ];
        let digest = |value: Value| xxh3_128(value.to_string().as_bytes());
        let mut parts = Vec::from(settings.map(|(name, value)| (name.to_owned(), digest(value))));
        for reading in &self.readings {
            parts.push((format!("the output {}", reading.name), digest(describe_output(reading))));
        }
        for &slot in &self.given {
            if let Slot { name, origin: Origin::Worked(worked) } = &self.scope.slots[slot] {
                parts.push((
                    format!("the formula of {name}"),
                    digest(json!([worked.formula, worked.is_integer])),
                ));
            }
        }
        let files = self.files.of(0);
        let elsewhere = files.elsewhere.iter().filter(|file| named.contains(&file.name));
        parts.extend(self.file_parts(files, elsewhere, (false, run_folder))?);
        parts.extend(self.pest().into_iter().flat_map(Pest::parts));
        parts.sort();
        parts.dedup();
        Ok(parts.into_iter().map(|(name, digest)| (name, format!("{digest:032x}"))).collect())
    }

    /// The cases, each with a digest of the cells and the files that it alone gives the simulator.
    pub fn cases(&self, run_folder: &Path) -> Result<Vec<Case>> {
        let Cases { columns, rows } = &self.scope.cases;
        let paths = self.output_files().chain(self.protocol.reply_file());
        let paths: Vec<_> = paths.filter_map(Path::to_str).collect();
        let given = self.given.range(self.written.len()..self.written.len() + columns.len());
        let given: Vec<_> = given.map(|slot| slot - self.written.len()).collect();
        let with_digest = |(at, case): (usize, Case)| {
            let cells: BTreeMap<_, _> =
                given.iter().map(|&column| (&columns[column], &rows[at][column])).collect();
            let paths = Vec::from_iter(paths.iter().map(|path| self.scope.cases.fill(path, at)));
            let files = self.file_parts(self.files.of(at), [], (true, run_folder))?;
            let files =
                Vec::from_iter(files.iter().map(|(name, digest)| format!("{name} {digest:x}")));
            let all = json!([cells, BTreeSet::from_iter(paths), BTreeSet::from_iter(files)]);
            Ok(case.digest(format!("{:032x}", xxh3_128(all.to_string().as_bytes()))))
        };
        self.scope.solver_cases().into_iter().enumerate().map(with_digest).collect()
    }

    /// The parts for these `files`: those that are a case's own, or the others.
    fn file_parts<'a>(
        &self,
        files: &'a Files,
        elsewhere: impl IntoIterator<Item = &'a Provided>,
        (of_case, run_folder): (bool, &Path),
    ) -> Result<Vec<(String, u128)>> {
        let mut parts = Vec::new();
        for file in files.templates.iter().filter(|file| file.is_of_case == of_case) {
            parts.push((format!("the template of {}", file.name.display()), file.digest));
        }
        let provided = files.links.iter().chain(&files.copies).chain(elsewhere);
        for file in provided.filter(|file| file.is_of_case == of_case) {
            let cannot_read = || format!("cannot read {}", file.source.display());
            let digest = self.digest_files(file, run_folder).with_context(cannot_read)?;
            parts.push((format!("{FILE_PART}{}", file.name.display()), digest));
        }
        Ok(parts)
    }

    /// The files elsewhere that hold something now. The rest are logs that are yet to be written.
    pub fn named_inputs(&self) -> Vec<PathBuf> {
        let has_content = |file: &&Provided| fs::metadata(&file.source).is_ok_and(|m| m.len() > 0);
        self.files
            .of(0)
            .elsewhere
            .iter()
            .filter(has_content)
            .map(|file| file.name.clone())
            .collect()
    }

    /// The files that must not change while evaluations run.
    pub fn watched_files(&self) -> BTreeSet<PathBuf> {
        let Files { elsewhere, .. } = self.files.of(0);
        let source = |file: &Provided| file.source.clone();
        let words = self.command.inputs.iter().map(|word| self.folder.join(word));
        let programs = words.chain(elsewhere.iter().map(source)).filter(|path| is_program(path));
        let all = self.files.all(|own| &own.links).chain(self.files.all(|own| &own.copies));
        let all = all.map(source).chain(programs);
        all.filter(|path| path.is_file() && !self.files.of(0).is_ignored(path)).collect()
    }

    /// The linked and copied folders and all that they hold, as far as they can be read now.
    pub fn folder_contents<'a>(
        &'a self,
        run_folder: &'a Path,
    ) -> impl Iterator<Item = (PathBuf, Metadata, Sharing)> {
        let linked = self.files.all(|own| &own.links).map(|link| (link, Sharing::Linked));
        let copied = self.files.all(|own| &own.copies).map(|copy| (copy, Sharing::Copied));
        let is_run_folder = move |entry: &DirEntry| {
            entry.file_type().is_dir()
                && fs::canonicalize(entry.path()).is_ok_and(|path| path == run_folder)
        };
        copied.chain(linked).flat_map(move |(folder, sharing)| {
            let walk = WalkDir::new(&folder.source).follow_links(true).into_iter();
            walk.filter_entry(move |entry| self.counts(entry.path()) && !is_run_folder(entry))
                .flatten()
                .filter(|entry| {
                    entry.file_type().is_dir() || (entry.depth() > 0 && entry.file_type().is_file())
                })
                .filter_map(move |entry| {
                    let metadata = fs::metadata(entry.path()).ok()?;
                    Some((entry.into_path(), metadata, sharing))
                })
        })
    }

    /// Whether a change at this path may change a value.
    fn counts(&self, path: &Path) -> bool {
        !CACHES.iter().any(|cache| path.ends_with(cache)) && !self.files.of(0).is_ignored(path)
    }

    fn digest_files(&self, provided: &Provided, run_folder: &Path) -> Result<u128> {
        let mut digest = Xxh3::new();
        let walk = WalkDir::new(&provided.source).follow_links(true).sort_by_file_name();
        let counts = |entry: &DirEntry| self.counts(entry.path()) && entry.path() != run_folder;
        for entry in walk.into_iter().filter_entry(counts).filter(|entry| !is_dangling(entry)) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(&provided.source)?;
                digest.update(name.as_os_str().as_encoded_bytes());
                let length = io::copy(&mut File::open(entry.path())?, &mut digest)?;
                digest.update(&length.to_le_bytes());
            }
        }
        Ok(digest.digest128())
    }
}

/// A table is journalled whole, so its compared columns are no part of this.
fn describe_output(Reading { file, form, reduce, .. }: &Reading) -> Value {
    let (mut parts, keys) = match form {
        Form::Labelled(label) => return json!([file, "label", describe_label(label)]),
        Form::Numbers(keys) => (vec![json!(file), json!("numbers")], keys),
        Form::Column(keys) => {
            (vec![json!(file), json!("column"), json!(keys.wanted[0].to_string())], keys)
        }
        Form::Table(keys, _) => (vec![json!(file), json!("table")], keys),
    };
    // Journals that came before these keys were read as `after_text = "stop"` reads.
    let Keys { skip, separator, decimal, dates, goes_on, counts_totals, .. } = keys;
    let settings =
        json!([skip.filter(|&skip| skip > 0), separator, decimal, dates, goes_on.filter(|&on| on)]);
    if settings.as_array().is_some_and(|all| !all.iter().all(Value::is_null)) {
        parts.push(settings);
    }
    parts.extend((*counts_totals == Some(false)).then(|| json!("without totals")));
    parts.extend(reduce.map(|way| json!(way.name())));
    parts.into()
}

/// Journals that came before `whole` were read as `whole = false` reads.
fn describe_label(label: &Label) -> Value {
    if label.is_whole == Some(true) { json!([label.text, "whole"]) } else { json!(label.text) }
}

fn describe(protocol: &Protocol) -> Value {
    match protocol {
        Protocol::Plain { label, file, .. } => {
            json!(["plain", label.as_ref().map(describe_label), file])
        }
        Protocol::Dakota(dakota) => {
            let mut parts = vec![
                json!("dakota"),
                json!(dakota.aprepro),
                json!(dakota.parameters_file),
                json!(dakota.results_file),
                match dakota.calibration {
                    Some(_) => json!(dakota.responses),
                    None => json!(dakota.responses[0]),
                },
            ];
            // Without these keys, the digest is that of the journals that came before them.
            if dakota.file_tag || !dakota.analysis_components.is_empty() {
                parts.extend([json!(dakota.file_tag), json!(dakota.analysis_components)]);
            }
            if !dakota.constraints.is_empty() {
                let names = dakota.constraints.iter().map(|c| json!([c.limit.output, c.count]));
                parts.push(names.collect());
            }
            parts.into()
        }
        Protocol::Pest(_) => json!("pest"),
        Protocol::Nomad(nomad) => {
            let word = |output: &NomadOutput| match output {
                NomadOutput::Objective => "OBJ",
                NomadOutput::Constraint => "PB",
                NomadOutput::Barrier => "EB",
                NomadOutput::Count => "CNT_EVAL",
                NomadOutput::Ignored => "-",
            };
            json!(["nomad", nomad.redirection, nomad.outputs.iter().map(word).collect::<Value>()])
        }
    }
}
