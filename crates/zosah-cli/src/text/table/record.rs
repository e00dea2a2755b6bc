//! One line of cells, and what sort of line it is.

use std::{borrow::Cow, ops::Range};

use super::{
    Keys,
    cells::{BLANKS, Records, SEPARATORS},
    column::{is_among, is_error, is_value, value},
    names::plain,
};
use crate::text::{number, shortened};

#[derive(Clone)]
pub struct Record<'a> {
    /// Several, if a cell in quotes has a line break.
    pub lines: Range<usize>,
    /// Its first line, and all the text from there on.
    pub text: &'a str,
    pub rest: &'a str,
    /// At least one is not empty.
    pub cells: Vec<Cow<'a, str>>,
    /// Whether an empty line stands above it.
    pub follows_gap: bool,
}

impl<'a> Record<'a> {
    /// The records from this one on, as another separator cuts them.
    pub fn again(&self, separator: char) -> Records<'a> {
        Records::new(self.rest, self.lines.start, separator)
    }

    /// Each separator that the line holds, and blanks.
    pub fn separators(&self) -> impl Iterator<Item = char> + use<'a> {
        let line = self.rest.lines().next().unwrap_or_default();
        SEPARATORS.into_iter().map(|(mark, _)| mark).filter(|&m| m == BLANKS || line.contains(m))
    }

    /// The line as cut by the first separator that sets a value free, and leaves none stuck
    /// together.
    pub fn cut(&self, given: Option<char>) -> (char, Self) {
        let cut = |separator| Some((separator, self.again(separator).next()?));
        let is_clean = |(separator, record): &(char, Self)| {
            let is_stuck = |cell: &str| {
                let parts = cell.split([' ', '\t', ';', '|', '(', ')']).filter(|p| !p.is_empty());
                let numbers =
                    Vec::from_iter(parts.take(9).map(|part| number::parse(part).is_some()));
                let is_one = is_value(cell) && *separator != ',';
                !is_one && numbers.windows(2).any(|two| two[0] && two[1])
            };
            let is_cut = record.values() > 0 && !record.cells.iter().any(|cell| is_stuck(cell));
            *separator == BLANKS || (record.cells.len() > 1 && is_cut)
        };
        let found =
            given.and_then(cut).or_else(|| self.separators().filter_map(cut).find(is_clean));
        found.unwrap_or_else(|| (BLANKS, self.clone()))
    }

    /// Between blanks, joins each time to its date, as long as there are more than `width` cells.
    pub fn joined(mut self, separator: char, width: usize) -> Self {
        let mut spare = self.cells.len().saturating_sub(width);
        self.cells.dedup_by(|cell, before| {
            let is_clock = || cell.contains(':') || cell.ends_with(['M', 'm']);
            let whole = (separator == BLANKS && spare > 0 && is_clock())
                .then(|| format!("{before} {cell}"));
            let Some(whole) = whole.filter(|whole| is_value(whole)) else { return false };
            (*before, spare) = (whole.into(), spare - 1);
            true
        });
        self
    }

    /// The cells as names. Between blanks, a `#` is none, and a unit in brackets goes with its
    /// name.
    pub fn names(&self, separator: char) -> Vec<String> {
        let mut names = Vec::from_iter(self.cells.iter().map(|cell| plain(cell).to_owned()));
        names[0] = plain(names[0].trim_start_matches(['#', '%', '!'])).to_owned();
        if separator == BLANKS {
            names.retain(|name| !name.is_empty());
            names.dedup_by(|name, last| {
                let is_open = last.rfind(['(', '[']) > last.rfind([')', ']']);
                let is_unit =
                    is_open || (name.starts_with(['(', '[']) && !last.ends_with([')', ']']));
                (is_unit && last.len() < 100).then(|| *last += &format!(" {name}")).is_some()
            });
        }
        names
    }

    /// The names of a header that has blanks within them, and wider gaps between them.
    pub fn spaced_names(&self) -> Option<Vec<String>> {
        let text = self.text.trim_start_matches(['#', '%', '!']).replace('\t', "  ");
        let names = text.split("  ").map(str::trim).filter(|name| !name.is_empty());
        text.contains("  ").then(|| names.map(String::from).collect())
    }

    /// The cells as units, one for each of `width` columns. A `#` may be the first one.
    pub fn units(&self, separator: char, width: usize) -> Vec<String> {
        let cells = Vec::from_iter(self.cells.iter().map(|cell| cell.to_string()));
        let units = if cells.len() == width { cells } else { self.names(separator) };
        units.iter().map(|unit| unit.trim_matches(['#', '(', ')', '[', ']', ' ']).into()).collect()
    }

    pub fn shown(&self) -> String {
        format!("line {} (`{}`)", self.lines.start, shortened(self.text))
    }

    /// The first cell that is not empty.
    pub fn start(&self) -> &str {
        self.cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell)
    }

    pub fn values(&self) -> usize {
        self.cells.iter().filter(|cell| is_value(cell)).count()
    }

    /// Whether it could be a row. Between blanks, a few numbers among words make a sentence.
    pub fn has_data(&self, separator: char) -> bool {
        let least = if separator == BLANKS { self.cells.len().div_ceil(2) } else { 1 };
        self.values() >= least && !self.is_warning()
    }

    /// Whether it holds numbers and nothing else, though they may touch or be garbled.
    pub fn is_numeric(&self) -> bool {
        self.text.contains(char::is_numeric)
            && self.text.chars().all(|c| !c.is_alphabetic() || "eEdD".contains(c))
    }

    /// Whether no word of it begins with a digit, but that of `1/s`.
    pub fn is_words(&self) -> bool {
        let words = self.cells.iter().flat_map(|cell| cell.split_whitespace());
        let mut words = words.map(|word| word.trim_start_matches(|c: char| !c.is_alphanumeric()));
        !words.any(|word| word.trim_start_matches("1/").starts_with(char::is_numeric))
    }

    /// `mm` and `[10^3 kg]`, or `15s` as RDB gives a column's width, but no value with a slip in
    /// it.
    pub fn is_units(&self, keys: &Keys) -> bool {
        let mut cells = self.cells.iter().filter(|cell| !cell.is_empty());
        let is_format = |cell: &str| {
            cell.strip_suffix(['s', 'n', 'd']).is_some_and(|w| w.parse::<u8>().is_ok())
        };
        let is_marked =
            |cell: &str| cell.starts_with(['(', '[']) || (self.cells.len() > 1 && is_format(cell));
        let is_word = |cell: &str| !is_value(cell) && !is_among(cell, &keys.missing);
        (self.is_words() || cells.clone().all(|cell| is_marked(cell)))
            && cells.all(|cell| is_word(cell))
    }

    /// Whether it begins with a name such as `#3`.
    pub fn is_numbered(&self) -> bool {
        self.cells[0].strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok())
    }

    /// The same for a first row. Above like rows that begin with a number, it is one made a
    /// comment.
    pub fn begins_names(&self, separator: char) -> bool {
        let is_plain = |row: Self| {
            row.cells.len() == self.cells.len()
                && is_value(row.start())
                && row.values() > self.values()
        };
        self.is_numbered() && self.values() > 0 && !self.again(separator).take(50).any(is_plain)
    }

    /// Whether it could be the first row below a header, though perhaps a garbled one.
    pub fn could_begin(&self, separator: char, is_full: bool, keys: &Keys) -> bool {
        let is_like =
            |next: Self| (next.cells.len(), next.values()) == (self.cells.len(), self.values());
        let has_like =
            || self.cells.len() == 1 || self.again(separator).nth(1).is_some_and(is_like);
        self.has_data(separator)
            || self.is_numeric()
            || (is_value(self.start()) && !keys.is_simulated)
            || (is_full && (separator != BLANKS || has_like()))
    }

    pub fn is_aside(&self) -> bool {
        self.is_comment() || self.is_rule() || self.is_warning()
    }

    pub fn is_comment(&self) -> bool {
        let is_marked = self.rest.trim_start_matches(' ').starts_with(['#', '%', '!']);
        let is_cell =
            || is_error(&self.cells[0]) || (is_value(&self.cells[0]) && self.values() > 1);
        (is_marked && !is_cell()) || self.text.starts_with("```")
    }

    /// A line that is drawn, as under a header.
    pub fn is_rule(&self) -> bool {
        self.text.len() > 1 && self.text.chars().all(|c| "-=_+:|,; \t".contains(c))
    }

    /// Whether a program marks it as a message.
    pub fn is_warning(&self) -> bool {
        let start = self.text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut words = start.split_whitespace().take(3);
        let is_marked = words.any(|word| is_among(word, &["warning:", "error:", "note:", "info:"]));
        let is_warned = start.get(..4).is_some_and(|word| is_among(word, &["warn"]));
        (is_marked && value(self.start()).is_none())
            || (is_warned && 2 * self.values() < self.cells.len())
    }
}
