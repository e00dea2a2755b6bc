//! Follows instructions through a model's output.

use std::ops::Range;

use memchr::memmem;

use super::{Extent, Instructions, Item};
use crate::{
    pest::lines::{Place, raw_lines},
    text::{number, printable, shortened},
};

struct Cursor<'a, Lines> {
    below: Lines,
    line: &'a [u8],
    /// The line's number from 1, and how many of its bytes have been passed.
    number: usize,
    column: usize,
    delimiters: &'a [u8],
}

impl Instructions {
    /// Puts each observation at its place among the `values`. The `delimiters` end a word too.
    pub fn read(&self, output: &[u8], delimiters: &[u8], values: &mut [f64]) -> Result<(), String> {
        let mut cursor =
            Cursor { below: raw_lines(output), line: &[], number: 0, column: 0, delimiters };
        for items in &self.lines {
            let markers = Vec::from_iter(items.iter().map_while(|(_, item)| item.marker()));
            if !markers.is_empty() {
                cursor.search(&markers).map_err(|why| format!("{why} ({})", items[0].0))?;
            }
            for (at, (place, item)) in items.iter().enumerate().skip(markers.len()) {
                let next = items.get(at + 1).and_then(|(_, next)| next.marker());
                cursor.follow(item, next, values).map_err(|why| cursor.fault(&why, place))?;
            }
        }
        Ok(())
    }
}

impl Item {
    fn marker(&self) -> Option<&[u8]> {
        if let Self::Marker(text) = self { Some(text) } else { None }
    }
}

impl<'a, Lines: Iterator<Item = &'a [u8]>> Cursor<'a, Lines> {
    fn fault(&self, why: &str, instruction: &Place) -> String {
        format!("in line {}, {why} ({instruction})", self.number)
    }

    fn down(&mut self) -> Option<()> {
        (self.line, self.number, self.column) = (self.below.next()?, self.number + 1, 0);
        Some(())
    }

    fn pass(&mut self, marker: &[u8]) -> Option<()> {
        self.column += memmem::find(&self.line[self.column..], marker)? + marker.len();
        Some(())
    }

    /// Goes to the next line that has all these `markers`, in their order.
    fn search(&mut self, markers: &[&[u8]]) -> Result<(), String> {
        let from = self.number + 1;
        while self.down().is_some() {
            if markers.iter().all(|marker| self.pass(marker).is_some()) {
                return Ok(());
            }
        }
        let markers = Vec::from_iter(markers.iter().map(|marker| shown(marker)));
        Err(format!("from line {from} on, no line has `{}`", markers.join("` and then `")))
    }

    fn follow(
        &mut self,
        item: &Item,
        next: Option<&[u8]>,
        values: &mut [f64],
    ) -> Result<(), String> {
        match item {
            Item::Down(count) => {
                (0..*count).try_for_each(|_| self.down()).ok_or("the file ends too early")?
            }
            Item::Marker(text) => self.pass(text).ok_or_else(|| {
                format!("there is no `{}` after column {}", shown(text), self.column)
            })?,
            Item::Space => {
                let end = self.first(self.column, |byte| self.is_blank(byte));
                self.column = self.first(end, |byte| !self.is_blank(byte));
            }
            Item::Tab(column) => self.tab(*column)?,
            Item::Read(observation, extent) => {
                let range = match extent {
                    Extent::Columns(range) => self.within(range),
                    Extent::WordIn(range) => self.word_in(self.within(range)),
                    Extent::NextWord => self.next_word(observation.is_some(), next),
                };
                let (text, column) = (self.line[range.clone()].trim_ascii(), range.start + 1);
                self.column = range.end;
                match (observation, self.value(range).filter(|value| value.is_finite())) {
                    (None, _) => {}
                    (&Some(at), Some(value)) => values[at] = value,
                    _ if text.is_empty() => Err(format!("there is no number at column {column}"))?,
                    _ => Err(format!("`{}` at column {column} is not a number", shown(text)))?,
                }
            }
        }
        Ok(())
    }

    /// Reading goes on after the `column`, unless that would cut the first character off a number.
    fn tab(&mut self, column: usize) -> Result<(), String> {
        if !(self.column..=self.line.len()).contains(&column) {
            return Err(format!("column {column} is already passed, or beyond the end"));
        }
        let word = self.word_at(column - 1);
        let cuts = word.start + 1 == column && word.len() > 1 && self.value(word).is_some();
        self.column = column - usize::from(cuts);
        Ok(())
    }

    fn within(&self, columns: &Range<usize>) -> Range<usize> {
        columns.start.min(self.line.len())..columns.end.min(self.line.len())
    }

    /// The whole of the first word that reaches into the `columns`. If that is no number, as in
    /// `x=1.5`, what lies before them is cut off.
    fn word_in(&self, columns: Range<usize>) -> Range<usize> {
        let found = self.first(columns.start, |byte| !self.ends_word(byte));
        if found >= columns.end {
            return columns;
        }
        let word = self.word_at(found);
        let whole = word.start.max(self.column).min(found)..word.end;
        if self.value(whole.clone()).is_some() { whole } else { found..word.end }
    }

    /// The `marker` that comes next may end the word, as `%` does in `11%`.
    fn next_word(&self, is_number: bool, marker: Option<&[u8]>) -> Range<usize> {
        let start = self.first(self.column, |byte| !self.is_blank(byte));
        let is_empty_cell =
            self.line[..self.column].ends_with(b",") && self.line[start..].starts_with(b",");
        if is_empty_cell {
            return start..start;
        }
        let start = self.first(start, |byte| !self.ends_word(byte));
        let end = self.first(start, |byte| self.ends_word(byte));
        let find = |from: usize| Some(from + memmem::find(self.line.get(from..)?, marker?)?);
        let is_whole = self.value(start..end).is_some() || (!is_number && find(end).is_some());
        start..if is_whole { end } else { find(start + 1).map_or(end, |at| at.min(end)) }
    }

    fn word_at(&self, column: usize) -> Range<usize> {
        let before = self.line[..column].iter().rposition(|&byte| self.ends_word(byte));
        before.map_or(0, |at| at + 1)..self.first(column, |byte| self.ends_word(byte))
    }

    /// The first column from this one on that passes the `test`, or the line's end.
    fn first(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        (from..self.line.len()).find(|&at| test(self.line[at])).unwrap_or(self.line.len())
    }

    fn value(&self, range: Range<usize>) -> Option<f64> {
        number::parse(std::str::from_utf8(&self.line[range]).ok()?.trim())
    }

    fn is_blank(&self, byte: u8) -> bool {
        byte.is_ascii_whitespace() || self.delimiters.contains(&byte)
    }

    fn ends_word(&self, byte: u8) -> bool {
        byte == b',' || self.is_blank(byte)
    }
}

fn shown(text: &[u8]) -> String {
    shortened(&printable(text))
}
