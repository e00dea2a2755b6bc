//! Explains a script that fails because of how it was saved. The shell only says "not found".

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use memchr::memmem;

use super::process::{Ending, Finished};
use crate::problem::Problem;

/// How many of a folder's files are looked at.
const MOST_FILES: usize = 200;

/// Advice on a script that the command or the error output names, or that lies in `folder`.
pub fn advice(problem: &Problem, folder: &Path, finished: &Finished) -> Option<String> {
    let errors = finished.stderr.last_lines();
    let names_a_return = errors.contains(r"\r'") || errors.contains("^M");
    let did_not_start = matches!(finished.ending, Ending::Exited(126 | 127))
        || names_a_return
        || ["not found", "#!"].iter().any(|sign| errors.contains(sign));

    let words = errors.split(|c: char| c.is_whitespace() || "'\"`:".contains(c));
    let names = problem.command.inputs.iter().map(String::as_str).chain(words);
    let named = names.flat_map(|name| {
        [folder, &problem.folder].map(|place| (PathBuf::from(name), place.join(name)))
    });
    let elsewhere =
        problem.files.of(0).elsewhere.iter().map(|f| (f.name.clone(), f.source.clone()));
    let beside = did_not_start.then(|| fs::read_dir(folder)).into_iter().flatten().flatten();
    let beside = beside.flatten().take(MOST_FILES).map(|f| (f.file_name().into(), f.path()));

    let explain = |(name, path): (PathBuf, PathBuf)| {
        let fault = fault(&path, did_not_start)?;
        Some(format!("The script `{}` {fault}.", name.display()))
    };
    let unnamed = || format!("A script {WINDOWS_ENDINGS}.");
    named.chain(elsewhere).chain(beside).find_map(explain).or_else(|| names_a_return.then(unnamed))
}

const WINDOWS_ENDINGS: &str =
    "has Windows line endings (CR LF): save it with LF alone, as `dos2unix` does";

/// Only a shell minds CR LF, unless the `#!` line is what starts the script.
fn fault(path: &Path, did_not_start: bool) -> Option<&'static str> {
    let mut start = Vec::new();
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    file.take(4096).read_to_end(&mut start).ok()?;
    let unmarked = start.strip_prefix("\u{feff}".as_bytes());
    let first_line = unmarked.unwrap_or(&start).split(|&byte| byte == b'\n').next()?;
    let has_interpreter = first_line.starts_with(b"#!");
    let is_for_shell = path.extension().is_some_and(|ending| ending == "sh" || ending == "bash")
        || (has_interpreter && memmem::find(first_line, b"sh").is_some());
    let has_returns = first_line.contains(&b'\r') || memmem::find(&start, b"\r\n").is_some();
    if (is_for_shell && has_returns)
        || (has_interpreter && did_not_start && first_line.contains(&b'\r'))
    {
        Some(WINDOWS_ENDINGS)
    } else if has_interpreter && did_not_start && unmarked.is_some() {
        Some("has a byte-order mark before its `#!`: save it without one")
    } else {
        None
    }
}
