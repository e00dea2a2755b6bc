//! Digests of whatever decides a value, so that a journal never answers for another simulator.
//!
//! Journals store these names and digests, so neither may change from one release to the next.

use std::{
    collections::BTreeSet,
    fs::{self, File, Metadata},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{
    Files, Form, NomadOutput, Problem, Protocol, Provided, Reading, Sharing,
    files::{is_dangling, is_program},
};
use crate::text::{labelled::Label, table::Keys};

/// Folders that tools fill behind the user's back.
const CACHES: &[&str] = &["__pycache__", ".git"];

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
            ("the parameters' names", self.names().collect()),
        ];
        let digest = |value: Value| xxh3_128(value.to_string().as_bytes());
        let mut parts = Vec::from(settings.map(|(name, value)| (name.to_owned(), digest(value))));
        for reading in &self.readings {
            parts.push((format!("the output {}", reading.name), digest(describe_output(reading))));
        }
        for file in &self.files.templates {
            parts.push((format!("the template of {}", file.name.display()), file.digest));
        }
        let elsewhere = self.files.elsewhere.iter().filter(|file| named.contains(&file.name));
        for file in self.files.links.iter().chain(&self.files.copies).chain(elsewhere) {
            let cannot_read = || format!("cannot read {}", file.source.display());
            let digest = self.digest_files(file, run_folder).with_context(cannot_read)?;
            parts.push((format!("the file {}", file.name.display()), digest));
        }
        parts.sort();
        parts.dedup();
        Ok(parts.into_iter().map(|(name, digest)| (name, format!("{digest:032x}"))).collect())
    }

    /// The files elsewhere that hold something now. The rest are logs that are yet to be written.
    pub fn named_inputs(&self) -> Vec<PathBuf> {
        let has_content = |file: &&Provided| fs::metadata(&file.source).is_ok_and(|m| m.len() > 0);
        self.files.elsewhere.iter().filter(has_content).map(|file| file.name.clone()).collect()
    }

    /// The files that must not change while evaluations run.
    pub fn watched_files(&self) -> BTreeSet<PathBuf> {
        let Files { links, copies, elsewhere, .. } = &self.files;
        let source = |file: &Provided| file.source.clone();
        let words = self.command.inputs.iter().map(|word| self.folder.join(word));
        let programs = words.chain(elsewhere.iter().map(source)).filter(|path| is_program(path));
        let all = links.iter().chain(copies).map(source).chain(programs);
        all.filter(|path| path.is_file() && !self.files.is_ignored(path)).collect()
    }

    /// The linked and copied folders and all that they hold, as far as they can be read now.
    pub fn folder_contents<'a>(
        &'a self,
        run_folder: &'a Path,
    ) -> impl Iterator<Item = (PathBuf, Metadata, Sharing)> {
        let linked = self.files.links.iter().map(|link| (link, Sharing::Linked));
        let copied = self.files.copies.iter().map(|copy| (copy, Sharing::Copied));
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
        !CACHES.iter().any(|cache| path.ends_with(cache)) && !self.files.is_ignored(path)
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
fn describe_output(Reading { file, form, .. }: &Reading) -> Value {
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
