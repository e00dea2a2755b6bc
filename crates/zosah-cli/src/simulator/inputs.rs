//! Fills an evaluation's folder.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, symlink},
    path::Path,
    process::{Command, Stdio},
};

use rustix::fs::{CWD, Mode, mkfifoat};
use walkdir::{WalkDir, os::unix::FileTypeExt};
use zosah::EvalId;

use super::{dakota, nomad, pest, process::SPAWNING};
use crate::problem::{Nomad, Protocol, Provided, Setting, is_dangling, is_executable};

/// A file, unlike a pipe, never blocks, and stays with the other inputs of the best point.
const STDIN_FILE: &str = "zosah-stdin.txt";

/// Makes `folder`, writes the inputs of a simulation in it, and returns the command that reads them.
pub fn write_inputs(setting: &Setting, folder: &Path, id: EvalId) -> io::Result<Command> {
    fs::create_dir(folder)?;
    let (problem, files, folder) = (setting.problem, setting.files(), Folder(folder));
    for link in &files.links {
        folder.make_room(&link.name)?;
        symlink(&link.source, folder.0.join(&link.name))?;
    }
    for copy in &files.copies {
        folder.copy(copy)?;
    }
    for reply in problem.output_files().chain(problem.protocol.reply_file_of(id).as_deref()) {
        // A copied folder may hold the answer of an earlier run.
        folder.make_room(&setting.path(reply))?;
    }
    for file in &files.templates {
        let text = file.template.fill(|placeholder, _| setting.text(placeholder));
        folder.write(&file.name, &text, file.is_executable)?;
    }
    hand_over(setting, &folder, id)
}

/// Gives the values to the command in the way of its protocol.
fn hand_over(setting: &Setting, folder: &Folder, id: EvalId) -> io::Result<Command> {
    let problem = setting.problem;
    let build = |extra: &[&str]| problem.command.build(setting, folder.0, extra);
    let mut stdin = Stdio::null();
    let mut command = match &problem.protocol {
        Protocol::Plain { uses_stdin: false, .. } => build(&[]),
        Protocol::Plain { uses_stdin: true, .. } => {
            let words = setting.parameters().map(|(own, value)| own.spelling.exact(value));
            fs::write(folder.0.join(STDIN_FILE), Vec::from_iter(words).join(" ") + "\n")?;
            stdin = File::open(folder.0.join(STDIN_FILE))?.into();
            build(&[])
        }
        Protocol::Dakota(options) => {
            let [parameters, results] = &[&options.parameters_file, &options.results_file]
                .map(|name| options.tagged(name, id));
            let text = dakota::parameters_file(options, setting, id);
            folder.write(parameters.as_ref(), text.as_bytes(), false)?;
            let mut command = build(&[parameters, results]);
            command.env("DAKOTA_PARAMETERS_FILE", parameters).env("DAKOTA_RESULTS_FILE", results);
            command
        }
        Protocol::Pest(own) => {
            pest::complete(own, &problem.folder, folder.0)?;
            build(&[])
        }
        Protocol::Nomad(_) => {
            let text = nomad::input_file(setting);
            folder.write(Nomad::INPUT_FILE.as_ref(), text.as_bytes(), false)?;
            build(&[Nomad::INPUT_FILE])
        }
    };
    command
        .stdin(stdin)
        .envs(problem.scope.cases.name(setting.case).map(|name| ("ZOSAH_CASE", name)));
    Ok(command)
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    /// Makes the folders above `name`, and removes a file that stands in its place.
    fn make_room(&self, name: &Path) -> io::Result<()> {
        if let Some(above) = name.parent().filter(|above| above.file_name().is_some()) {
            fs::create_dir_all(self.0.join(above))?;
        }
        match fs::remove_file(self.0.join(name)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    fn write(&self, name: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
        self.make_room(name)?;
        let _no_spawning = is_executable.then(|| SPAWNING.write());
        let mode = if is_executable { 0o777 } else { 0o666 };
        OpenOptions::new()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(self.0.join(name))?
            .write_all(bytes)
    }

    fn copy(&self, Provided { name, source, .. }: &Provided) -> io::Result<()> {
        self.make_room(name)?;
        // A copied folder may hold the run folder, and with it this one.
        let is_ours = |path: &Path| path != source && self.0.starts_with(path);
        let walk = WalkDir::new(source).follow_links(true).into_iter();
        for entry in
            walk.filter_entry(|entry| !is_ours(entry.path())).filter(|entry| !is_dangling(entry))
        {
            let entry = entry?;
            let below = entry.path().components().skip(source.components().count());
            let mut target = self.0.join(name);
            target.extend(below);
            if entry.file_type().is_dir() {
                fs::create_dir_all(target)?;
            } else if entry.file_type().is_fifo() {
                // Opening it would wait for a writer.
                mkfifoat(CWD, target, Mode::from_raw_mode(0o666))?;
            } else if entry.file_type().is_file() {
                let _no_spawning = is_executable(entry.path()).then(|| SPAWNING.write());
                fs::copy(entry.path(), target)?;
            }
        }
        Ok(())
    }
}
