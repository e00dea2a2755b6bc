//! One column of numbers, dates, times or names, read cell by cell.

use regex::regex;
use xxhash_rust::xxh3::xxh3_64;

use super::{Keys, decimal};
use crate::text::{
    dates::{self, Kind, Readings},
    shortened,
};

/// What R, pandas and spreadsheets write where there is no value, besides nothing and `NaN`.
const GAPS: [&str; 4] = ["NA", "<NA>", "N/A", "#N/A"];

#[derive(Debug, Default)]
pub struct Column {
    /// Empty if the table has no header.
    pub name: String,
    /// What a row of units, or a `%` after each number, gives it.
    pub unit: String,
    pub kind: Kind,
    /// One for each row: NaN where the cell is empty or unreadable. A name is its digest.
    pub values: Vec<f64>,
    /// Its cells up to the last that a row has, if the keys ask for them.
    pub texts: Vec<String>,
    /// The row of the first unreadable cell, and what is wrong with it.
    pub fault: Option<(usize, String)>,
    pub(super) marks: decimal::Marks,
    readable: usize,
    /// `10%` and `0.2` in one column could be on two scales.
    has_percent_signs: bool,
    /// The rows that say `NaN`, which is not the same as saying nothing.
    nans: Vec<usize>,
    /// The row and the digest of each unreadable cell.
    words: Vec<(usize, f64)>,
    /// The dates whose order is open, each with its row.
    dates: Vec<(usize, Readings)>,
}

impl Column {
    pub(super) fn new(name: &str, unit: &str) -> Self {
        Self { name: name.to_owned(), unit: unit.to_owned(), ..Self::default() }
    }

    pub fn push(&mut self, cell: &str, row: usize, keys: &Keys) {
        self.values.resize(row + 1, f64::NAN);
        if keys.verbatim.is_some_and(|name| self.name.eq_ignore_ascii_case(name)) {
            self.texts.resize(row, String::new());
            self.texts.push(cell.to_owned());
        }
        if cell.is_empty() || is_among(cell, &GAPS) || is_among(cell, &keys.missing) {
            return;
        }
        let number = decimal::parse(cell, keys.decimal);
        number.inspect(|&(_, mark)| self.marks.add(cell, mark, row));
        if number.is_some() && self.readable == 0 && cell.ends_with('%') {
            (self.unit, self.has_percent_signs) = ("%".to_owned(), true);
        }
        let is_like = |n: &f64| n.is_nan() || cell.ends_with('%') == self.has_percent_signs;
        let read = number.map(|(value, _)| value).filter(is_like).map(|n| (Kind::Number, [n; 3]));
        match read.or_else(|| dates::parse(cell, keys.dates)) {
            Some((Kind::Number, [value, ..])) if value.is_nan() => self.nans.push(row),
            Some((kind, readings)) if self.readable == 0 || kind == self.kind => {
                (self.kind, self.values[row]) = (kind, readings[0]);
                self.readable += 1;
                if readings != [readings[0]; 3] {
                    self.dates.push((row, readings));
                }
            }
            _ => {
                self.words.push((row, (xxh3_64(cell.to_lowercase().as_bytes()) >> 16) as f64));
                self.fault.get_or_insert_with(|| (row, format!("is `{}`", shortened(cell))));
            }
        }
    }

    pub(super) fn finish(&mut self, rows: usize, keys: &Keys) {
        self.values.resize(rows, f64::NAN);
        if let Some((_, fault)) = &mut self.fault {
            let kind = if self.has_percent_signs { "percentages" } else { self.kind.plural() };
            *fault += &format!(", which is not a {}", kind.replacen('s', "", 1));
        }
        let in_doubt = self.dates.iter().find(|(_, [a, b, c])| a != b || !c.is_nan());
        if self.words.len() > self.readable {
            self.kind = Kind::Name;
            self.words.iter().for_each(|&(row, digest)| self.values[row] = digest);
        } else if let Some(order) = dates::order(&self.dates) {
            self.dates.iter().for_each(|&(row, readings)| self.values[row] = readings[order]);
        } else if let Some(&(row, readings)) = in_doubt {
            self.dates.iter().for_each(|&(row, _)| self.values[row] = f64::NAN);
            let (days, settings) = dates::choices(self.kind, readings);
            let (days, advice) = (days.join(" or "), keys.advice(&settings));
            let doubt = "no row shows whether the day or the month or the year comes first";
            self.fault.get_or_insert((row, format!("could be {days}, and {doubt}: {advice}")));
        }
    }

    pub fn cell(&self, row: usize) -> Option<f64> {
        Some(self.values[row]).filter(|v| !v.is_nan() || self.nans.binary_search(&row).is_ok())
    }

    /// What tells the cells apart, be they words or numbers. NaN if one is empty.
    pub fn identities(&self) -> Vec<f64> {
        let mut all = self.values.clone();
        self.words.iter().for_each(|&(row, digest)| all[row] = digest);
        all
    }

    pub fn is_empty(&self) -> bool {
        self.fault.is_none() && self.values.iter().all(|value| value.is_nan())
    }
}

pub(super) fn is_among(cell: &str, words: &[impl AsRef<str>]) -> bool {
    words.iter().any(|word| word.as_ref().eq_ignore_ascii_case(cell))
}

/// The number, date or time in a cell, by its likeliest reading.
pub(super) fn value(cell: &str) -> Option<f64> {
    let date = || dates::parse(cell, None)?.1.into_iter().find(|seconds| !seconds.is_nan());
    decimal::parse(cell, None).map(|(value, _)| value).or_else(date)
}

/// A value, or what programs write in place of one, such as the stars of a field that is too
/// narrow.
pub(super) fn is_value(cell: &str) -> bool {
    let stand_in = regex!(r"^((?i)null|none|failed|n\.d\.|\?|\*{3,29}|#{3,29})$");
    value(cell).is_some() || is_among(cell, &GAPS) || is_error(cell) || stand_in.is_match(cell)
}

/// A spreadsheet's `#N/A`, `#DIV/0!` or `#NAME?`.
pub(super) fn is_error(cell: &str) -> bool {
    cell.starts_with('#') && regex!(r"^#(N/A|[^\p{Ll} ]+[!?])$").is_match(cell)
}
