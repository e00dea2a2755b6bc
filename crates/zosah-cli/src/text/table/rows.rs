//! Cells to a table: which lines are its rows.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::{
    Column, Keys, Table,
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
    /// How many values the row below that header has.
    values: usize,
    /// The first cells of the first row and of the last two.
    starts: [String; 3],
    pause: Pause,
    /// Whether another table has begun since the latest header.
    has_ended: bool,
}

pub fn read<'a>(layout: Layout<'a>, keys: &'a Keys) -> Result<Table> {
    let mut records = layout.first.onward();
    let header_line = layout.header.as_ref().map(|header| header.lines.start);
    let table = Table { header_line, separator: layout.first.separator, ..Table::default() };
    let (places, values, starts, pause, has_ended) = Default::default();
    let mut rows = Rows { table, keys, layout, places, values, starts, pause, has_ended };
    rows.begin()?;
    while let Some(record) = records.next() {
        let record = record.joined(rows.places.len());
        let is_first = record.lines == rows.layout.first.lines;
        // Nearly all lines are full rows of numbers that follow a row.
        let follows = rows.pause.start.is_none() && !rows.has_ended;
        let is_full = record.cells.len() == rows.places.len();
        if follows && is_full && record.is_numeric() && !record.is_comment() {
            rows.push(&record)?;
        } else if let Some(layout) = rows.next_header(&record)? {
            (records, rows.layout) = (layout.first.onward(), layout);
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
        let Layout { header, names, units, first, .. } = &self.layout;
        let columns = &mut self.table.columns;
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        for (at, column) in columns.iter().enumerate().rev() {
            known.entry(column.name.to_lowercase()).or_default().push(at);
        }
        self.table.used.extend([header, units].into_iter().flatten().flat_map(|r| r.lines.clone()));
        let units = units.as_ref().map(|units| units.units(names.len()));
        self.places.clear();
        for (at, name) in names.iter().enumerate() {
            let unit = units.as_ref().map_or("", |units| &units[at]);
            let known = known.get_mut(&name.to_lowercase()).and_then(Vec::pop);
            let place = known.unwrap_or(columns.len());
            columns.extend(known.is_none().then(|| Column::new(name, unit)));
            let (own, line) = (&columns[place].unit, first.lines.start);
            let is_same = unit.is_empty() || own.is_empty() || unit == own;
            ensure!(is_same, "`{name}` is in `{own}` at first, and in `{unit}` from line {line}");
            self.places.push(place);
        }
        (self.values, self.pause, self.has_ended) = (first.values(), Pause::default(), false);
        Ok(())
    }

    /// The header again, as on a new page, or that of a later stage with the wanted names.
    fn next_header(&self, record: &Record<'a>) -> Result<Option<Layout<'a>>> {
        let (Layout { names, header, found, .. }, keys) = (&self.layout, self.keys);
        if header.is_none() || is_value(record.start()) {
            return Ok(None);
        }
        let own = record.names();
        let is_same = own == *names || header.as_ref().is_some_and(|h| h.text == record.text);
        let front = own.get(..keys.least_width().max(2));
        let begins_alike = *found == 0 && front.is_some_and(|front| names.starts_with(front));
        // As many of the wanted names will not do: it must lack none that this header has.
        let lacks_none = |n: &Layout| n.found >= keys.found_in(&[&names[..], &n.names].concat());
        let next = match *found {
            _ if !is_same && (keys.goes_on == Some(false) || record.values() > 0) => None,
            _ if is_same || begins_alike => Layout::below(record.clone(), keys, 0),
            0 => None,
            least => Layout::headed_by(record, keys, least).filter(lacks_none),
        };
        let Some(next) = next else { return Ok(None) };
        let follows = next.names[0] == names[0] && growth(&next.first, &self.starts) >= 0.0;
        let is_clear = is_same || follows || keys.goes_on.is_some();
        ensure!(is_clear, self.doubt(&record.shown(), &next.first));
        Ok(Some(next))
    }

    /// Whether a line has the table's shape, or is a row that is garbled and must not be passed
    /// over.
    fn is_row(&self, record: &Record) -> Result<bool> {
        let (Layout { first, names, .. }, cells) = (&self.layout, &record.cells);
        let (is_full, is_blank) = (cells.len() == names.len(), record.separator == BLANKS);
        let is_progress = record.start().ends_with('%') && !first.start().ends_with('%');
        let leads = is_value(record.start()) && !record.is_warning() && !is_progress;
        let has_second = || cells[1..].iter().any(|cell| is_value(cell));
        if is_full && leads && !record.is_comment() {
            // `100 steps done` is a message.
            return Ok(!is_blank || !self.keys.is_simulated || self.values < 3 || has_second());
        }
        let is_named = !is_value(first.start());
        let is_label = record.text.split_whitespace().take(2).any(|word| word.ends_with(':'));
        let is_like = is_named && is_full && !is_label;
        if record.is_comment() {
            let is_like = is_like && has_second() && !record.text[1..].starts_with([' ', '#']);
            let doubt =
                "could be a row or a comment: put its name in quotes, or a blank after the mark";
            ensure!(!is_like || record.is_numbered(), "{} {doubt}", record.shown());
            return Ok(is_like);
        }
        // Gamry indents its tables, and not the settings below them.
        let is_indented =
            record.separator == '\t' && first.cells[0].is_empty() && names[0].is_empty();
        let (has_data, adjoins) = (record.has_data(), self.pause.others == 0);
        let has_two = leads && cells.get(1).is_some_and(|cell| is_value(cell));
        Ok(match self.keys.is_simulated {
            _ if record.is_rule() || (is_indented && !cells[0].is_empty()) => false,
            _ if is_like && (has_data || record.values() >= self.values.max(1)) => true,
            true => adjoins && (record.is_numeric() || has_two),
            false if is_like => cells[0] != names[0] && cells[1..].iter().any(|c| !c.is_empty()),
            false if record.separator == NOTHING => {
                !record.is_words() || !record.text.contains(' ')
            }
            false if is_full => has_data || leads,
            false => adjoins && (leads || (has_data && (is_named || is_blank))),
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
        let advice = self.keys.advice(&[r#"after_text = "continue""#, r#"after_text = "stop""#]);
        format!("the table could end at {text}, or go on with {}: {advice}", row.shown())
    }

    fn push(&mut self, row: &Record) -> Result<()> {
        let (line, width, separator) = (row.lines.start, self.places.len(), row.separator);
        if row.is_total() && self.keys.counts_totals == Some(false) {
            return Ok(());
        }
        self.table.totals.extend(row.is_total().then_some(line));
        let is_first = self.table.lines.is_empty();
        let is_wider = row.cells.iter().skip(width).any(|cell| !cell.is_empty());
        if is_wider || (row.cells.len() < width && separator == BLANKS) {
            let advice = match separator {
                BLANKS if !is_wider => ". Between blanks, write NaN for an empty cell",
                ',' => ". If it has decimal commas, separate the cells with semicolons",
                _ if is_first => ". If the header leaves out the first column, set `row_names`",
                _ => "",
            };
            let cells = counted(row.cells.len(), "cell");
            bail!("line {line} has {cells}, and the table {width}{advice}");
        }
        self.keys.allow((self.table.lines.len() + 1) * self.table.columns.len())?;
        for (&place, cell) in self.places.iter().zip(&row.cells) {
            self.table.columns[place].push(cell, self.table.lines.len(), self.keys);
        }
        if is_first {
            self.starts[0] = row.start().to_owned();
        }
        self.starts.swap(1, 2);
        row.start().clone_into(&mut self.starts[2]);
        self.table.lines.push(line);
        self.table.used.extend(row.lines.clone());
        Ok(())
    }
}
