//! Standard output and the files of an evaluation, each read once however many outputs it holds.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rustix::fs::{Mode, OFlags};
use zosah::{EvalId, Outcome};

use super::{
    outcome::unreadable,
    output::{Excerpt, Kept},
};
use crate::problem::{Form, Problem, Protocol, Setting};

/// How much is kept of a text that should be one value, and of one that holds tables or vectors.
const SHORT: usize = 64 << 10;
pub const LONG: usize = 256 << 20;
/// The room for each number of a reply.
const WORD: usize = 64;

/// An excerpt for all that is read from this `file`, or from standard output.
pub fn excerpt<'a>(problem: &'a Problem, file: Option<&Path>, id: EvalId) -> Excerpt<'a> {
    let (mut labels, mut most) = (Vec::new(), SHORT);
    if problem.protocol.reply_file_of(id).as_deref() == file {
        match &problem.protocol {
            Protocol::Plain { label, .. } => labels.extend(label),
            Protocol::Dakota(_) => most = LONG,
            Protocol::Nomad(nomad) => most += WORD * nomad.outputs.len(),
            Protocol::Pest(_) => {}
        }
    }
    for reading in problem.readings.iter().filter(|reading| reading.file.as_deref() == file) {
        match &reading.form {
            Form::Labelled(label) => labels.push(label),
            _ => most = LONG,
        }
    }
    Excerpt::new(labels.into_iter(), most)
}

/// What a message calls a file, or standard output.
pub fn place(file: Option<&Path>) -> String {
    file.map_or("the output".to_owned(), |name| format!("`{}`", name.display()))
}

pub struct Sources<'a> {
    pub problem: &'a Problem,
    pub setting: &'a Setting<'a>,
    pub id: EvalId,
    pub folder: &'a Path,
    is_stopped: &'a dyn Fn() -> bool,
    stdout: Kept<'a>,
    files: HashMap<PathBuf, Kept<'a>>,
}

impl<'a> Sources<'a> {
    pub fn new(
        setting: &'a Setting<'a>,
        (folder, id): (&'a Path, EvalId),
        stdout: Excerpt<'a>,
        is_stopped: &'a dyn Fn() -> bool,
    ) -> Self {
        let stdout = stdout.finish(&place(None));
        Self {
            problem: setting.problem,
            setting,
            id,
            folder,
            is_stopped,
            stdout,
            files: HashMap::new(),
        }
    }

    pub fn get(&mut self, file: Option<&Path>) -> Result<&Kept<'a>, Outcome> {
        let Some(name) = file else { return Ok(&self.stdout) };
        if !self.files.contains_key(name) {
            let path = self.setting.path(name);
            let (mut excerpt, place) = (excerpt(self.problem, file, self.id), place(Some(&path)));
            stream(&self.folder.join(path), self.is_stopped, &mut |bytes| excerpt.push(bytes))
                .map_err(|error| match error.kind() {
                    io::ErrorKind::NotFound => {
                        unreadable(format!("the simulator wrote no {place}"))
                    }
                    _ => unreadable(format!("cannot read {place}: {error}")),
                })?;
            self.files.insert(name.to_owned(), excerpt.finish(&place));
        }
        Ok(&self.files[name])
    }
}

/// Hands on an ordinary file in pieces. A FIFO or a device might never open, or never end.
fn stream(
    path: &Path,
    is_stopped: &dyn Fn() -> bool,
    take: &mut dyn FnMut(&[u8]),
) -> io::Result<()> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is a FIFO, a device or a folder, not a regular file"));
    }
    // A process that has outlived the simulator may still be adding to it.
    let mut file = file.take(metadata.len());
    let mut buffer = vec![0; 64 << 10];
    while !is_stopped() {
        match file.read(&mut buffer)? {
            0 => return Ok(()),
            length => take(&buffer[..length]),
        }
    }
    Err(io::ErrorKind::Interrupted.into())
}
