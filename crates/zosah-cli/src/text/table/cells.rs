//! Text to cells.

use std::{
    borrow::Cow,
    io::{Cursor, SeekFrom},
};

use csv::{Position, Reader, ReaderBuilder, StringRecord};
use memchr::{memchr, memchr2};
use regex::regex;

use super::{column::is_value, record::Record};
use crate::text::number;

/// A line is cut no further: with so many cells, it is past every limit.
const MOST_CELLS: usize = 1 << 20;

/// How many lines a cell in quotes may span.
const QUOTED_LINES: usize = 100;

/// What may stand between cells, and its name. Where several would do, the earliest is meant.
pub const SEPARATORS: [(char, &str); 5] =
    [(';', "semicolons"), ('\t', "tabs"), ('|', "bars"), (',', "commas"), (BLANKS, "blanks")];
pub const BLANKS: char = ' ';
/// No plain text holds this separator, so with it each line is one cell.
pub const NOTHING: char = '\0';

/// The records of a text that are not empty.
pub struct Records<'a> {
    rest: &'a str,
    line: usize,
    separator: char,
    /// It is slow to make, and only lines with a quote need it.
    csv: Option<Reader<Cursor<String>>>,
}

impl<'a> Records<'a> {
    /// The `text` begins in this `line` of its file.
    pub fn new(text: &'a str, line: usize, separator: char) -> Self {
        Self { rest: text, line, separator, csv: None }
    }

    /// The cells of the next record, and its length. `None` if a quote is left open, or closed only
    /// in another row: CSV would take the rows between for one cell, and say nothing.
    fn quoted(&mut self, first: &str) -> Option<(Vec<Cow<'a, str>>, usize)> {
        let separator = self.separator;
        let may_go_on = has_open_quote(first) && ![BLANKS, NOTHING].contains(&separator);
        let most = if may_go_on { QUOTED_LINES } else { 1 };
        let length = self.rest.split_inclusive('\n').take(most).map(str::len).sum();
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator as u8).has_headers(false).flexible(true).buffer_capacity(256);
        let csv = self.csv.get_or_insert_with(|| builder.from_reader(Cursor::default()));
        // CSV knows a quote only at the very start of a cell. Neither change moves an offset.
        let (from, to) = match separator {
            BLANKS => ("\t".to_owned(), " ".to_owned()),
            _ => (format!("{separator} \""), format!("{separator}\" ")),
        };
        *csv.get_mut() = Cursor::new(self.rest[..length].replace(&from, &to));
        let mut cells = StringRecord::new();
        csv.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        csv.read_record(&mut cells).ok()?;
        let text = self.rest.get(..csv.position().byte() as usize)?;
        let is_row = |line: &&str| {
            let mut parts = line.split(separator);
            may_go_on && parts.clone().count() >= cells.len() && parts.any(is_value)
        };
        let is_sound = !has_open_quote(text) && text.lines().filter(is_row).count() <= 1;
        let cells = cells.iter().take(MOST_CELLS).map(|cell| unwrapped(cell).to_owned().into());
        is_sound.then(|| (cells.collect(), text.len()))
    }

    fn split(&self, text: &'a str) -> Vec<Cow<'a, str>> {
        let cell = |cell| Cow::from(unwrapped(cell));
        match self.separator {
            BLANKS => text.split_ascii_whitespace().take(MOST_CELLS).map(cell).collect(),
            separator => text.split([separator]).take(MOST_CELLS).map(cell).collect(),
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let (first, separator) = (self.line, self.separator);
        loop {
            let (line, rest) = (self.line, Some(self.rest).filter(|rest| !rest.is_empty())?);
            let whole = &rest[..memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1)];
            let is_plain = memchr2(b'#', b'"', whole.as_bytes()).is_none();
            let text = if is_plain { whole } else { without_remark(whole) };
            let quoted = (!is_plain && text.contains('"')).then(|| self.quoted(text)).flatten();
            let (mut cells, length) = quoted.unwrap_or_else(|| (self.split(text), whole.len()));
            self.line += if is_plain { 1 } else { rest[..length].lines().count() };
            self.rest = &rest[length..];
            cells.retain(|cell| separator != BLANKS || !cell.is_empty());
            if cells.iter().any(|cell| !cell.is_empty()) {
                let (lines, text, follows_gap) = (line..self.line, text.trim(), line > first);
                return Some(Record { lines, text, rest, separator, cells, follows_gap });
            }
        }
    }
}

pub fn has_open_quote(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

/// A line without a `#` comment after its numbers.
fn without_remark(line: &str) -> &str {
    let Some((before, after)) = line.split_once('#') else { return line };
    let follows_numbers = regex!(r"^(\PL|[eEdD])*\d[ ,\]]*$").is_match(before);
    // `#3` is a name, and `###` and `#N/A` stand for values.
    if follows_numbers && !regex!(r"^([\d#]|[A-Z/]{3}|$)").is_match(after) { before } else { line }
}

/// A cell without its quotes, or the brackets of a vector. `(5)` keeps them: it may mean −5.
fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim();
    if !cell.starts_with(['"', '(', '[']) && !cell.ends_with([')', ']']) {
        return cell;
    }
    // The `csv` crate keeps the quotes of a cell that has a space before it.
    let cell = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell);
    let bare = cell.trim_start_matches(['(', '[']).trim_end_matches([')', ']']).trim();
    let is_part = bare.len() < cell.len() && !(cell.starts_with('(') && cell.ends_with(')'));
    if is_part && (bare.is_empty() || number::parse(bare).is_some()) { bare } else { cell.trim() }
}
