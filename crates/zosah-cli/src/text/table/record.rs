//! One line of cells, and what sort of line it is.

use std::{borrow::Cow, ops::Range};

use regex::regex;

use super::{
    Keys,
    cells::{BLANKS, Records, SEPARATORS, has_open_quote},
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
    pub separator: char,
    /// At least one is not empty.
    pub cells: Vec<Cow<'a, str>>,
    /// Whether an empty line stands above it.
    pub follows_gap: bool,
}

impl<'a> Record<'a> {
    /// The records from this one on.
    pub fn onward(&self) -> Records<'a> {
        Records::new(self.rest, self.lines.start, self.separator)
    }

    /// The line as another separator cuts it.
    pub fn by(&self, separator: char) -> Option<Self> {
        Records::new(self.rest, self.lines.start, separator).next()
    }

    /// The line as cut by each separator that it may hold, and by blanks.
    pub fn cuts(&self) -> impl Iterator<Item = Self> {
        let line = self.rest.lines().next().unwrap_or_default();
        let is_held = move |&m: &char| m == BLANKS || line.contains(m) || has_open_quote(line);
        SEPARATORS.map(|(mark, _)| mark).into_iter().filter(is_held).filter_map(|m| self.by(m))
    }

    /// The first of those that sets a value free, and leaves none stuck together.
    pub fn cut(&self, given: Option<char>) -> Self {
        let is_stuck = |cell: &str| {
            let parts = cell.split([' ', '\t', ';', '|', '(', ')']).filter(|part| !part.is_empty());
            let numbers = Vec::from_iter(parts.take(9).map(|part| number::parse(part).is_some()));
            numbers.windows(2).any(|two| two[0] && two[1])
        };
        let is_clean = |cut: &Self| {
            let mut cells = cut.cells.iter().filter(|c| cut.separator == ',' || !is_value(c));
            let is_cut = cut.cells.len() > 1 && cut.values() > 0;
            cut.separator == BLANKS || (is_cut && !cells.any(|cell| is_stuck(cell)))
        };
        let given = given.and_then(|separator| self.by(separator));
        given.or_else(|| self.cuts().find(is_clean)).unwrap_or_else(|| self.clone())
    }

    /// Between blanks, joins each time to its date, as long as there are more than `width` cells.
    pub fn joined(mut self, width: usize) -> Self {
        let mut spare = self.cells.len().saturating_sub(width);
        self.cells.dedup_by(|cell, before| {
            let is_clock = || cell.contains(':') || cell.ends_with(['M', 'm']);
            let may_join = self.separator == BLANKS && spare > 0 && is_clock();
            let whole = may_join.then(|| format!("{before} {cell}"));
            let Some(whole) = whole.filter(|whole| is_value(whole)) else { return false };
            (*before, spare) = (whole.into(), spare - 1);
            true
        });
        self
    }

    /// The cells as names. Between blanks, a `#` is none, and a unit in brackets goes with its
    /// name.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.cells.iter().map(|c| plain(c).replace('\n', " ")));
        names[0] = plain(names[0].trim_start_matches(['#', '%', '!'])).to_owned();
        if self.separator == BLANKS {
            names.retain(|name| !name.is_empty());
            names.dedup_by(|name, last| {
                let is_open = last.rfind(['(', '[']) > last.rfind([')', ']']);
                let opens = name.starts_with(['(', '[']) && !last.ends_with([')', ']']);
                let is_unit = (is_open || opens) && last.len() < 100;
                is_unit.then(|| *last += &format!(" {name}")).is_some()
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

    /// The names of a header that ends each of them where a row ends a cell, as pandas and R print
    /// it. They leave the first one blank, or give it in a line of its own.
    pub fn aligned_names(&self) -> Option<Vec<String>> {
        let near = Vec::from_iter(self.onward().skip(1).take(2));
        let row = near.iter().find(|row| row.values() > 0)?.clone().joined(0);
        // A header that is too wide for pandas ends in a backslash.
        let mut above = self.rest.lines().next()?.trim_end_matches([' ', '\\']).chars();
        let (mut names, mut rest) = (Vec::<String>::new(), row.rest);
        for cell in &row.cells {
            let (field, after) = rest.split_at(rest.find(&**cell)? + cell.len());
            rest = after;
            let name: String = field.chars().map(|_| above.next()).collect::<Option<_>>()?;
            // A tibble has types such as `<dbl>` below its names.
            let is_aligned = regex!(r"^ +[^\s<]\S*( \S+)*$").is_match(&name);
            names.push(Some(name.trim()).filter(|_| is_aligned || names.is_empty())?.into());
        }
        if names[0].is_empty() && near[0].values() == 0 && !near[0].rest.starts_with(' ') {
            names[0] = near[0].text.into();
        }
        above.next().is_none().then_some(names)
    }

    /// The cells as units, one for each of `width` columns. A `#` may be the first one.
    pub fn units(&self, width: usize) -> Vec<String> {
        let cells = Vec::from_iter(self.cells.iter().map(|cell| cell.to_string()));
        let units = if cells.len() == width { cells } else { self.names() };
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
    pub fn has_data(&self) -> bool {
        let least = if self.separator == BLANKS { self.cells.len().div_ceil(2) } else { 1 };
        self.values() >= least && !self.is_warning()
    }

    /// Whether it holds numbers and nothing else, though they may touch or be garbled.
    pub fn is_numeric(&self) -> bool {
        let is_letter = |c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E' | 'd' | 'D');
        let is_name = self.start().starts_with(char::is_alphabetic);
        !is_name && self.text.contains(char::is_numeric) && !self.text.contains(is_letter)
    }

    /// Whether no word of it begins with a digit, but that of `1/s`.
    pub fn is_words(&self) -> bool {
        let words = self.cells.iter().flat_map(|cell| cell.split_whitespace());
        let mut words = words.map(|word| word.trim_start_matches(|c: char| !c.is_alphanumeric()));
        !words.any(|word| word.trim_start_matches("1/").starts_with(char::is_numeric))
    }

    /// `mm`, `[10^3 kg]`, or `15s` as RDB gives a column's width, but no value with a slip in it.
    pub fn is_units(&self, keys: &Keys) -> bool {
        let mut cells = self.cells.iter().filter(|cell| !cell.is_empty());
        let is_format = |cell| self.cells.len() > 1 && regex!("^[0-9]{1,3}[snd]$").is_match(cell);
        let is_marked = cells.clone().all(|cell| cell.starts_with(['(', '[']) || is_format(cell));
        (self.is_words() || is_marked) && !cells.any(|c| is_value(c) || is_among(c, &keys.missing))
    }

    /// Whether it begins with a name such as `#3`.
    pub fn is_numbered(&self) -> bool {
        self.cells[0].strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok())
    }

    /// The same for a first row. Above like rows that begin with a number, it is one made a
    /// comment.
    pub fn begins_names(&self) -> bool {
        let is_like = |row: &Self| row.cells.len() == self.cells.len() && is_value(row.start());
        let is_plain = |row: Self| is_like(&row) && row.values() > self.values();
        self.is_numbered() && self.values() > 0 && !self.onward().take(50).any(is_plain)
    }

    /// Whether it could be the first row below a header, though perhaps a garbled one.
    pub fn could_begin(&self, is_full: bool, keys: &Keys) -> bool {
        let shape = |row: &Self| (row.cells.len(), row.values());
        let has_like = || self.onward().nth(1).is_some_and(|next| shape(&next) == shape(self));
        self.has_data()
            || self.is_numeric()
            || (is_value(self.start()) && !keys.is_simulated)
            || (is_full && (self.separator != BLANKS || self.cells.len() == 1 || has_like()))
    }

    /// Whether its name, before or after a row's number, says that it sums up other rows.
    pub fn is_total(&self) -> bool {
        let total = regex!(r"(?i)^\W*(\d+\W+)?((grand |sub-?)?totals?|sum|mean|average)\W*(\d|$)");
        total.is_match(self.text)
    }

    pub fn is_aside(&self) -> bool {
        self.is_comment() || self.is_rule() || self.is_warning()
    }

    pub fn is_comment(&self) -> bool {
        let is_marked = self.rest.trim_start_matches(' ').starts_with(['#', '%', '!']);
        let is_cell = |cell| is_error(cell) || (is_value(cell) && self.values() > 1);
        (is_marked && !is_cell(&self.cells[0])) || self.text.starts_with("```")
    }

    /// A line that is drawn, as under a header.
    pub fn is_rule(&self) -> bool {
        self.text.len() > 1 && self.text.chars().all(|c| "-=_+:|,; \t".contains(c))
    }

    /// Whether a program marks it as a message.
    pub fn is_warning(&self) -> bool {
        let start = self.text.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mark = regex!(r"(?i)^(\S+\s+){0,2}(warning|error|note|info):(\s|$)");
        let is_warned = start.get(..4).is_some_and(|word| is_among(word, &["warn"]));
        (mark.is_match(start) && value(self.start()).is_none())
            || (is_warned && 2 * self.values() < self.cells.len())
    }
}
