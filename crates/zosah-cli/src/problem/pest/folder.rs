//! Finds the files that a control file names, also where they were named on Windows.

use std::{
    cell::RefCell,
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::{
    pest::{Line, Matrix},
    problem::files::inside,
    text::{self, shortened},
};

/// The largest binary matrix.
const MAX_BYTES: u64 = 4 << 30;

/// The folder of the control file.
pub struct Folder {
    pub path: PathBuf,
    /// The files that have been read as PEST's own, and the matrices among them.
    pub read: RefCell<HashSet<PathBuf>>,
    pub matrices: RefCell<HashSet<PathBuf>>,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path, read: RefCell::default(), matrices: RefCell::default() }
    }

    /// A path with `\` for `/`, and each part in the letter case of the one entry that has it.
    pub fn resolve(&self, written: &str) -> PathBuf {
        let mut path = PathBuf::new();
        for part in Path::new(&written.replace('\\', "/")) {
            let (above, lower) = (self.path.join(&path), part.to_string_lossy().to_lowercase());
            let entries = (!above.join(part).exists()).then(|| fs::read_dir(above));
            let names =
                entries.into_iter().flatten().flatten().flatten().map(|own| own.file_name());
            match &Vec::from_iter(names.filter(|own| own.to_string_lossy().to_lowercase() == lower))
                [..]
            {
                [only] => path.push(only),
                _ => path.push(part),
            }
        }
        path
    }

    /// The absolute path of one of PEST's own files.
    pub fn find(&self, Line { place, text }: &Line) -> Result<PathBuf> {
        let path = self.path.join(self.resolve(text));
        if !path.is_file() {
            let (name, folder) = (shortened(text), self.path.display());
            return Err(place.mistake(format_args!("there is no file `{name}` from {folder}")));
        }
        self.read.borrow_mut().insert(path.clone());
        Ok(path)
    }

    pub fn text(&self, line: &Line) -> Result<String> {
        text::read_plain(&self.find(line)?)
    }

    /// Its ending tells its layout.
    pub fn matrix(&self, line: &Line) -> Result<Matrix> {
        let (path, name) = (self.find(line)?, &line.text);
        self.matrices.borrow_mut().insert(path.clone());
        match &*ending(name) {
            "jcb" | "jco" | "bin" if fs::metadata(&path)?.len() > MAX_BYTES => {
                Err(line.place.mistake(format_args!("{name} is larger than the limit of 4 GiB")))
            }
            "jcb" | "jco" | "bin" => Matrix::from_binary(name, &fs::read(path)?),
            "csv" => Matrix::from_csv(name, &text::read_plain(&path)?),
            _ => Matrix::from_text(name, &text::read_plain(&path)?),
        }
    }

    /// An input or an output of the model.
    pub fn model_file(&self, Line { place, text }: &Line) -> Result<PathBuf> {
        let has_drive = text.as_bytes().get(1) == Some(&b':');
        inside(&self.resolve(text)).filter(|_| !has_drive).ok_or_else(|| {
            place.mistake(format_args!(
                "`{}` must be a relative path without `..`: each evaluation runs in a copy of the \
                 control file's folder",
                shortened(text)
            ))
        })
    }
}

/// The extension of a file's name, in lower case.
pub fn ending(name: impl AsRef<Path>) -> String {
    name.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
