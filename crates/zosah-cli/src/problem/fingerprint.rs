//! Digests of whatever decides a value, so that a journal never answers for another simulator.
//!
//! Journals store these names and digests, so neither may change from one release to the next.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::{Files, NomadOutput, Problem, Protocol, Provided, files::is_program};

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
        let settings = [
            ("the command", json!(self.command.written)),
            ("[objective]", json!([self.maximise, describe(&self.protocol)])),
            ("[environment]", json!(environment)),
            ("the parameters' names", self.names().collect()),
        ];
        let digest = |value: Value| xxh3_128(value.to_string().as_bytes());
        let mut parts = Vec::from(settings.map(|(name, value)| (name.to_owned(), digest(value))));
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

    fn digest_files(&self, provided: &Provided, run_folder: &Path) -> Result<u128> {
        let mut digest = Xxh3::new();
        let walk = WalkDir::new(&provided.source).follow_links(true).sort_by_file_name();
        let counts = |path: &Path| {
            let is_cache = CACHES.iter().any(|cache| path.ends_with(cache));
            !is_cache && path != run_folder && !self.files.is_ignored(path)
        };
        for entry in walk.into_iter().filter_entry(|entry| counts(entry.path())) {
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

fn describe(protocol: &Protocol) -> Value {
    match protocol {
        Protocol::Plain { label, file, .. } => json!(["plain", label, file]),
        Protocol::Dakota(dakota) => json!([
            "dakota",
            dakota.aprepro,
            dakota.parameters_file,
            dakota.results_file,
            dakota.response
        ]),
        Protocol::Nomad(nomad) => {
            let word = |output: &NomadOutput| match output {
                NomadOutput::Objective => "OBJ",
                NomadOutput::Barrier => "EB",
                NomadOutput::Ignored => "-",
            };
            json!(["nomad", nomad.redirection, nomad.outputs.iter().map(word).collect::<Value>()])
        }
    }
}
