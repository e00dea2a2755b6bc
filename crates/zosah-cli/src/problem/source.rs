//! A file of numbers that the problem file names, and the keys that settle how it is read.

use std::{fmt::Display, path::Path};

use anyhow::{Error, Result, anyhow};

use super::{
    document::{Entry, Table},
    files::existing,
};
use crate::text::{
    self,
    dates::ORDERS,
    table::{Keys, MAX_CELLS, Wanted},
};

/// The keys that settle a doubt.
pub(super) const SETTINGS: [&str; 7] =
    ["skip", "separator", "decimal", "dates", "after_text", "row_names", "totals"];

/// What was read from a file of cases, targets, limits or allowed values.
#[derive(Clone, Debug)]
pub struct Account {
    pub name: String,
    /// As in "12 numbers".
    pub amount: String,
    /// The lines and columns that were not.
    pub left_out: Vec<String>,
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
    pub keys: Keys,
}

impl Source {
    /// The `entry` is the file's name, or a table of `file`, the settings and these `others`.
    pub fn read(entry: Entry, others: &[&'static str], folder: &Path) -> Result<Self> {
        let (file, table) = parts(entry, others)?;
        let file =
            file.ok_or_else(|| entry.mistake(format_args!("`{}` needs a `file`", entry.key)))?;
        let (name, path) = (file.path()?, existing(file, folder)?);
        if !path.is_file() {
            let key = entry.key;
            return Err(entry
                .mistake(format_args!("`{key}` must be a regular file, not a folder or a FIFO")));
        }
        let keys = keys(table.as_ref(), format!("{} = {{ file = {name:?}, ", entry.key))?;
        Ok(Self { name, text: text::read_plain(&path)?, keys })
    }

    pub fn mistake(&self, why: impl Display) -> Error {
        anyhow!("{}: {why}", self.name)
    }
}

/// The name of a file, and the table that holds it, if there is one.
pub(super) fn parts<'a>(
    entry: Entry<'a>,
    others: &[&'static str],
) -> Result<(Option<Entry<'a>>, Option<Table<'a>>)> {
    if !entry.is_table() {
        return Ok((Some(entry), None));
    }
    let table = entry.table(&[&["file"], others, &SETTINGS].concat())?;
    Ok((table.get("file"), Some(table)))
}

/// The settings and the `column` in a `table`. Advice shows a setting after the text `written`.
pub(super) fn keys(table: Option<&Table>, written: String) -> Result<Keys> {
    let get = |key| table.and_then(|table| table.get(key));
    let choice = |key, words: &[&str]| get(key).map(|entry| entry.choice(words)).transpose();
    let count = |entry: Entry| {
        let count = entry.text_or_integer().ok().and_then(|text| text.parse().ok());
        count.ok_or_else(|| entry.mistake("`skip` must be a number of lines"))
    };
    let separator = choice("separator", &[",", ";", "\t", "|", " ", "\n"])?;
    Ok(Keys {
        wanted: get("column").into_iter().map(wanted).collect::<Result<_>>()?,
        most: Some(MAX_CELLS),
        skip: get("skip").map(count).transpose()?,
        separator: separator.map(|at| [',', ';', '\t', '|', ' ', text::table::NOTHING][at]),
        decimal: choice("decimal", &[".", ","])?.map(|at| ['.', ','][at]),
        dates: choice("dates", &ORDERS)?,
        goes_on: choice("after_text", &["continue", "stop"])?.map(|at| at == 0),
        counts_totals: choice("totals", &["count", "skip"])?.map(|at| at == 0),
        row_names: get("row_names").map(Entry::flag).transpose()?.unwrap_or(false),
        written: Some(written),
        ..Keys::default()
    })
}

/// A column's name in quotes, or its number.
pub(super) fn wanted(entry: Entry) -> Result<Wanted> {
    let text = entry.text_or_integer()?;
    Ok(text.parse().ok().filter(|_| entry.is_integer()).map_or(Wanted::Name(text), Wanted::Number))
}
