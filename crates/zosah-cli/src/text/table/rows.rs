//! Cells to a table: which lines are its rows.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::{
    CONTINUE, Column, Keys, STOP, Table,
    cells::{BLANKS, NOTHING},
    column::is_value,
    layout::Layout,
    pause::{Pause, growth},
    record::Record,
};
use crate::text::counted;

struct Rows<'a> {
    table: Table,
    keys: &'a Keys,
    /// That of the latest header, and the table's column for each cell under it.
    layout: Layout<'a>,
    places: Vec<usize>,
    /// How many wanted names that header has, and how many values the row below it.
    found: usize,
    values: usize,
    /// Whether that row begins with a name.
    is_named: bool,
    /// The first cells of the first row and of the last two.
    starts: [String; 3],
    pause: Pause,
    /// Whether another table has begun since the latest header.
    has_ended: bool,
}

pub fn read<'a>(layout: Layout<'a>, keys: &'a Keys) -> Result<Table> {
    let mut records = layout.first.again(layout.separator);
    let header_line = layout.header.as_ref().map(|header| header.lines.start);
    let table = Table { header_line, separator: layout.separator, ..Table::default() };
    let (places, found, values, is_named, starts, pause, has_ended) = Default::default();
    let mut rows =
        Rows { table, keys, layout, places, found, values, is_named, starts, pause, has_ended };
    rows.begin()?;
    while let Some(record) = records.next() {
        let record = record.joined(rows.layout.separator, rows.places.len());
        let is_first = record.lines == rows.layout.first.lines;
        if rows.is_usual(&record) {
            rows.push(&record)?;
        } else if let Some(layout) = rows.next_header(&record)? {
            (records, rows.layout) = (layout.first.again(layout.separator), layout);
            rows.begin()?;
        } else if is_first || (!rows.has_ended && rows.is_row(&record)? && rows.goes_on(&record)?) {
            rows.push(&record)?;
        } else if !rows.has_ended {
            rows.pause.add(&record, &rows.layout);
        }
    }
    Ok(rows.table)
}

impl<'a> Rows<'a> {
    /// Gives each name of the latest header its column.
    fn begin(&mut self) -> Result<()> {
        let Layout { header, names, units, separator, first } = &self.layout;
        (self.found, self.values) = (self.keys.found_in(names), first.values());
        self.is_named = !is_value(first.start());
        let columns = &mut self.table.columns;
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        for (at, column) in columns.iter().enumerate().rev() {
            known.entry(column.name.to_lowercase()).or_default().push(at);
        }
        self.table.used.extend([header, units].into_iter().flatten().flat_map(|r| r.lines.clone()));
        let units = units.as_ref().map(|units| units.units(*separator, names.len()));
        self.places.clear();
        for (at, name) in names.iter().enumerate() {
            let unit = units.as_ref().map_or("", |units| &units[at]);
            let place =
                known.get_mut(&name.to_lowercase()).and_then(Vec::pop).unwrap_or(columns.len());
            if place == columns.len() {
                columns.push(Column::new(name, unit));
            }
            let (own, line) = (&columns[place].unit, first.lines.start);
            ensure!(
                unit.is_empty() || own.is_empty() || unit == own,
                "`{name}` is in `{own}` at first, and in `{unit}` from line {line}"
            );
            self.places.push(place);
        }
        (self.pause, self.has_ended) = Default::default();
        Ok(())
    }

    /// Nearly all lines are rows that follow a row and begin with two plain numbers.
    fn is_usual(&self, record: &Record) -> bool {
        let is_plain = record.cells.iter().take(2).all(|cell| cell.parse::<f64>().is_ok());
        is_plain
            && record.cells.len() == self.places.len()
            && self.pause.start.is_none()
            && !self.has_ended
    }

    /// The header again, as on a new page, or that of a later stage with the wanted names.
    fn next_header(&self, record: &Record<'a>) -> Result<Option<Layout<'a>>> {
        let Layout { separator, names, header, .. } = &self.layout;
        if header.is_none() || is_value(record.start()) {
            return Ok(None);
        }
        let own = record.names(*separator);
        let is_same = own == *names || header.as_ref().is_some_and(|h| h.text == record.text);
        let may_be_stage = self.keys.goes_on != Some(false) && record.values() == 0;
        let front = self.keys.least_width().max(2);
        let next = if is_same
            || (may_be_stage
                && self.found == 0
                && own.get(..front).is_some_and(|own| names.starts_with(own)))
        {
            Layout::below(record, *separator, self.keys, 0)
        } else if may_be_stage && self.found > 0 {
            // As many of the wanted names will not do: it must lack none that this header has.
            let found = |names: &[String]| self.keys.found_in(names);
            let next = Layout::headed_by(record, self.keys, self.found);
            next.filter(|next| found(&next.names) >= found(&[&names[..], &next.names].concat()))
        } else {
            None
        };
        let Some(next) = next else { return Ok(None) };
        let follows = next.names[0] == names[0] && growth(&next.first, &self.starts) >= 0.0;
        let is_clear = is_same || follows || self.keys.goes_on.is_some();
        ensure!(is_clear, self.doubt(&record.shown(), &next.first));
        Ok(Some(next))
    }

    /// Whether a line has the table's shape, or is a row that is garbled and must not be passed
    /// over.
    fn is_row(&self, record: &Record) -> Result<bool> {
        let (&Layout { separator, ref first, ref names, .. }, cells) =
            (&self.layout, &record.cells);
        let (is_full, leads) =
            (cells.len() == names.len(), is_value(record.start()) && !record.is_warning());
        let has_second = || cells[1..].iter().any(|cell| is_value(cell));
        if is_full && leads && !record.is_comment() {
            // `100 steps done` is a message.
            return Ok(separator != BLANKS
                || !self.keys.is_simulated
                || self.values < 3
                || has_second());
        }
        let is_like = self.is_named
            && is_full
            && !record.text.split_whitespace().take(2).any(|word| word.ends_with(':'));
        if record.is_comment() {
            let is_like = is_like && has_second() && !record.text[1..].starts_with([' ', '#']);
            let doubt =
                "could be a row or a comment: put its name in quotes, or a blank after the mark";
            ensure!(!is_like || record.is_numbered(), "{} {doubt}", record.shown());
            return Ok(is_like);
        }
        let is_outdented = separator == '\t'
            && first.cells[0].is_empty()
            && names[0].is_empty()
            && !cells[0].is_empty();
        let has_data = record.has_data(separator);
        Ok(match self.keys.is_simulated {
            _ if record.is_rule() || is_outdented => false,
            _ if is_like && (has_data || record.values() >= self.values.max(1)) => true,
            true => {
                self.pause.others == 0
                    && (record.is_numeric() || (leads && cells.get(1).is_some_and(|c| is_value(c))))
            }
            false if is_like => {
                cells[0] != names[0] && cells[1..].iter().any(|cell| !cell.is_empty())
            }
            false if separator == NOTHING => !record.is_words() || !record.text.contains(' '),
            false if is_full => has_data || leads,
            false => {
                self.pause.others == 0
                    && (leads || (has_data && (self.is_named || separator == BLANKS)))
            }
        })
    }

    fn goes_on(&mut self, row: &Record) -> Result<bool> {
        let Some(start) = &self.pause.start else { return Ok(true) };
        let shown = self.pause.goes_on(row, &self.starts, self.keys.is_simulated);
        let goes_on = match (self.keys.goes_on, shown) {
            (Some(true), Some(false)) => !self.pause.is_akin,
            (given, shown) => given.or(shown).with_context(|| self.doubt(start, row))?,
        };
        (self.pause, self.has_ended) = (Pause::default(), !goes_on);
        Ok(goes_on)
    }

    fn doubt(&self, text: &str, row: &Record) -> String {
        let (row, advice) = (row.shown(), self.keys.advice(&[CONTINUE, STOP]));
        format!("the table could end at {text}, or go on with {row}: {advice}")
    }

    fn push(&mut self, row: &Record) -> Result<()> {
        let (line, width, separator) = (row.lines.start, self.places.len(), self.layout.separator);
        let is_wider = row.cells.iter().skip(width).any(|cell| !cell.is_empty());
        if is_wider || (row.cells.len() < width && separator == BLANKS) {
            let advice = match separator {
                BLANKS if !is_wider => ". Between blanks, write NaN for an empty cell",
                ',' => ". If it has decimal commas, separate the cells with semicolons",
                _ => "",
            };
            bail!(
                "line {line} has {}, and the table {width}{advice}",
                counted(row.cells.len(), "cell")
            );
        }
        self.keys.allow((self.table.lines.len() + 1) * self.table.columns.len())?;
        for (&place, cell) in self.places.iter().zip(&row.cells) {
            self.table.columns[place].push(cell, (self.table.lines.len(), line), self.keys);
        }
        if self.table.lines.is_empty() {
            self.starts[0] = row.start().to_owned();
        }
        self.starts.swap(1, 2);
        row.start().clone_into(&mut self.starts[2]);
        self.table.lines.push(line);
        self.table.used.extend(row.lines.clone());
        Ok(())
    }
}
