//! The lower and upper limits of an output.

use std::path::Path;

use anyhow::Result;
use zosah::journal::Numbers;

use super::{document::Entry, lists};
use crate::{scoring::Limit, text::counted};

/// Each end is a number, a list or the name of a file. An end that is not given has its `default`.
pub(super) fn read(
    output: &str,
    ends: [Option<Entry>; 2],
    default: [f64; 2],
    folder: &Path,
) -> Result<Limit> {
    let end = |at: usize| match ends[at] {
        Some(entry) => lists::numbers(entry, folder),
        None => Ok(Numbers::from_iter([default[at]])),
    };
    let limit = Limit { output: output.to_owned(), lower: end(0)?, upper: end(1)? };
    match (ends[1].or(ends[0]), fault(&limit)) {
        (Some(entry), Some(fault)) => Err(entry.mistake(fault)),
        _ => Ok(limit),
    }
}

fn fault(limit: &Limit) -> Option<String> {
    let (Limit { output, lower, upper }, length) = (limit, limit.length());
    if [lower.len(), upper.len()].iter().any(|&count| count != 1 && count != length) {
        let (lower, upper) = (counted(lower.len(), "lower limit"), upper.len());
        return Some(format!("`{output}` has {lower} and {upper} upper ones"));
    }
    (0..length).find_map(|at| {
        let name = if length == 1 { output.clone() } else { format!("{output}[{}]", at + 1) };
        match limit.ends(at) {
            [lower, upper] if lower > upper => Some(format!(
                "the lower limit of `{name}` ({lower:?}) is above its upper limit ({upper:?})"
            )),
            [f64::INFINITY, _] | [_, f64::NEG_INFINITY] => {
                Some(format!("no number meets the limits of `{name}`: change the sign of `inf`"))
            }
            _ => None,
        }
    })
}
