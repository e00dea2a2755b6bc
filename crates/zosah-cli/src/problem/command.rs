//! The `command` key, and the files that it names.

use std::{
    env,
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process,
};

use anyhow::{Result, anyhow};
use regex::regex;

use super::{
    Files, Setting,
    document::Entry,
    files::{is_executable, is_program},
    shell_words::{self, Word},
};
use crate::text::{
    printable, quoted,
    template::{Names, Template, escape},
};

/// How to start the simulator.
#[derive(Debug)]
pub struct Command {
    /// The string or the array, as the user wrote it.
    pub written: Vec<String>,
    /// Its words that may name a file that the simulator reads.
    pub inputs: Vec<String>,
    /// `None` for a string, which goes to the shell.
    program: Option<PathBuf>,
    arguments: Vec<Template>,
}

impl Command {
    pub(super) fn read(entry: Entry, folder: &Path, names: &Names, files: &Files) -> Result<Self> {
        let written: Vec<_> =
            entry.items().into_iter().map(Entry::text_or_integer).collect::<Result<_>>()?;
        let Some((first, rest)) =
            written.split_first().filter(|(first, _)| !first.trim().is_empty())
        else {
            return Err(entry.mistake("`command` is empty: name the simulator"));
        };
        let parse = |text: &str| {
            Template::parse(text.as_bytes(), names)
                .map_err(|mistake| entry.mistake(mistake.message))
        };
        if entry.is_list() {
            let program = find_program(first, folder, files).map_err(|why| entry.mistake(why))?;
            let anchored = |word: &String| {
                parse(&anchor(word, folder, files).map_or(word.clone(), |path| escape(&path)))
            };
            let arguments = rest.iter().map(anchored).collect::<Result<_>>()?;
            return Ok(Self {
                inputs: written.clone(),
                written,
                program: Some(program),
                arguments,
            });
        }
        Self::for_shell(first, (folder, files), parse).map(|own| Self { written, ..own })
    }

    /// A line for the shell that has no placeholders.
    pub(super) fn of_script(script: String, folder: &Path, files: &Files) -> Result<Self> {
        let parse = |text: &str| {
            Template::parse(text.as_bytes(), &Names::new([])).map_err(|own| anyhow!(own.message))
        };
        Self::for_shell(&escape(&script), (folder, files), parse)
    }

    fn for_shell(
        script: &str,
        (folder, files): (&Path, &Files),
        parse: impl Fn(&str) -> Result<Template>,
    ) -> Result<Self> {
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            shell_words::split(script).into_iter().partition(|word| word.is_written);
        let arguments = vec![parse(&anchor_words(script, &inputs, folder, files)?)?];
        let is_read = |text: &String| outputs.iter().all(|output| output.text != *text);
        let inputs = inputs.into_iter().map(|word| word.text).filter(is_read).collect();
        Ok(Self { written: vec![script.to_owned()], inputs, program: None, arguments })
    }

    pub(super) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.arguments.iter()
    }

    /// The command of a simulation, for people to read.
    pub fn show(&self, setting: &Setting) -> String {
        let mut filled = self.filled(setting).map(|argument| printable(&argument));
        let Some(program) = &self.program else { return filled.next().unwrap_or_default() };
        let words = [quoted(program)].into_iter().chain(filled.map(|word| quoted(word.as_ref())));
        words.collect::<Vec<_>>().join(" ")
    }

    fn filled(&self, setting: &Setting) -> impl Iterator<Item = Vec<u8>> {
        self.arguments.iter().map(|argument| match self.program {
            Some(_) => argument.fill(|placeholder, _| setting.text(placeholder)),
            None => script(argument, setting),
        })
    }

    /// The process of a simulation, to be run in `folder`, with `extra` after its own arguments.
    pub fn build(&self, setting: &Setting, folder: &Path, extra: &[&str]) -> process::Command {
        let mut filled = self.filled(setting);
        let mut command;
        if let Some(program) = &self.program {
            command = process::Command::new(folder.join(program));
            command.args(filled.map(OsString::from_vec)).args(extra);
        } else {
            let mut script = filled.next().unwrap_or_default();
            if !extra.is_empty() {
                script = [script.trim_ascii_end(), br#" "$@""#].concat();
            }
            command = process::Command::new("/bin/sh");
            command.arg("-c").arg(OsString::from_vec(script));
            command.args(extra.first().map(|_| "sh")).args(extra);
        }
        command.current_dir(folder);
        command
    }
}

/// A script with its values. A cell that the shell could take for more than text comes through a
/// variable, which is never run, wherever in the script it stands.
fn script(template: &Template, setting: &Setting) -> Vec<u8> {
    let mut assignments = String::new();
    let script = template.fill(|placeholder, before| {
        let text = setting.text(placeholder);
        if placeholder.slot < setting.values.len() || regex!(r"^[\w.+/:@-]+$").is_match(&text) {
            return text;
        }
        let variable = format!("zosah_{}", before.len());
        assignments += &format!("{variable}={}; ", quoted(text.as_ref()));
        match shell_words::open_quote(before) {
            None => format!(r#""${variable}""#),
            Some(b'"') => format!("${{{variable}}}"),
            Some(_) => format!(r#"'"${variable}"'"#),
        }
    });
    [assignments.into_bytes(), script].concat()
}

/// The program of an array: one that is put in each evaluation's folder, or else an absolute path.
fn find_program(name: &str, folder: &Path, files: &Files) -> Result<PathBuf, String> {
    if files.holds(Path::new(name)) {
        return Ok(name.into());
    }
    let search_path = env::var_os("PATH").filter(|_| !name.contains('/')).unwrap_or_default();
    let folders = [folder.to_owned()].into_iter().chain(env::split_paths(&search_path));
    let found = folders.map(|place| folder.join(place).join(name)).find(|path| is_executable(path));
    found.ok_or_else(|| {
        if folder.join(name).is_file() {
            format!("`{name}` may not be run: allow it with `chmod +x`")
        } else if name.contains(' ') && !name.contains('/') {
            format!("there is no program `{name}`: give each word as an item, or all as one string")
        } else if name.contains('/') {
            format!("there is no program `{name}`; a relative path starts at {}", folder.display())
        } else {
            format!("there is no program `{name}` beside this file or on the PATH")
        }
    })
}

/// The absolute path for a word that no link can serve: `../mesh`, or a program such as
/// `venv/bin/python`, which looks for its neighbours.
fn anchor(word: &str, folder: &Path, files: &Files) -> Option<String> {
    let path = folder.join(word);
    let is_above = word.starts_with("../") && path.exists();
    let is_below = files.is_in_other_folder(word.as_ref()) && is_program(&path);
    path.to_str().filter(|_| is_above || is_below).map(str::to_owned)
}

fn anchor_words(script: &str, words: &[Word], folder: &Path, files: &Files) -> Result<String> {
    let mut script = script.to_owned();
    for word in words.iter().rev() {
        if let Some(path) = anchor(&word.text, folder, files) {
            script.replace_range(word.span.clone(), &escape(&shlex::try_quote(&path)?));
        }
    }
    Ok(script)
}
