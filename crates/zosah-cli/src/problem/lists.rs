//! A key that holds a number, a list of them, or the name of a file of them.

use std::path::Path;

use anyhow::Result;
use zosah::{MAX_RESIDUALS, journal::Numbers};

use super::{document::Entry, files::existing};
use crate::text::{self, list};

/// At least one number, and no NaN.
pub(super) fn numbers(entry: Entry, folder: &Path) -> Result<Numbers> {
    let numbers = match entry.file_name() {
        Some(name) => {
            let bytes = text::read(&existing(entry, folder)?)?;
            let numbers = list::parse(&String::from_utf8_lossy(&bytes), MAX_RESIDUALS);
            numbers.map_err(|why| anyhow::anyhow!("{name}: {why}"))?
        }
        None => entry.items().into_iter().map(Entry::number).collect::<Result<_>>()?,
    };
    if numbers.is_empty() || numbers.iter().any(|number| number.is_nan()) {
        return Err(entry.mistake(format_args!("`{}` must hold numbers", entry.key)));
    }
    Ok(numbers.into())
}

pub(super) fn finite_numbers(entry: Entry, folder: &Path) -> Result<Numbers> {
    let numbers = numbers(entry, folder)?;
    match numbers.iter().all(|number| number.is_finite()) {
        true => Ok(numbers),
        false => Err(entry.mistake(format_args!("`{}` must hold finite numbers", entry.key))),
    }
}
