//! `cases`, and the table that it names. Its cells stay text.

use std::{collections::HashMap, path::Path};

use anyhow::{Error, Result, anyhow, bail, ensure};
use regex::regex;
use zosah::MAX_CASES;

use super::{document::Entry, parameters::check_name, source::Source};
use crate::{
    scoring::Cases,
    text::{
        counted,
        dates::Kind,
        number, shortened,
        table::{Column, Keys, NOTHING, Record, Records, SEPARATORS},
    },
};

/// The placeholder for a case's name, and the column of measurements that holds it.
pub const CASE: &str = "case";

const MAX_COLUMNS: usize = 2_000;

/// The cases, and where they stand.
#[derive(Debug, Default)]
pub struct Sheet {
    pub file: String,
    pub cases: Cases,
    /// The lines that are no rows.
    pub left_out: Vec<String>,
    lines: Vec<usize>,
    /// Whether a comma in a number is a decimal one, if that is known.
    has_decimal_commas: Option<bool>,
    /// Whether `1.500` is known to be 1500.
    groups_by_points: bool,
}

impl Sheet {
    pub fn read(entry: Option<Entry>, folder: &Path) -> Result<Self> {
        let Some(entry) = entry else { return Ok(Self::default()) };
        let source = Source::read(entry, &[], folder)?;
        let sheet = Self::of(&source.text, &source.keys).map_err(|why| source.mistake(why))?;
        Ok(Self { file: source.name, ..sheet })
    }

    fn of(text: &str, keys: &Keys) -> Result<Self> {
        let separator = keys.separator.unwrap_or_else(|| separator(text, keys));
        let records = Vec::from_iter(records(text, separator, keys).take(2 * MAX_CASES));
        let header = header(&records)
            .ok_or_else(|| anyhow!("there is no header: name each column, as in `case,load`"))?;
        let mut columns = records[header].names();
        columns.truncate(filled(&records[header]).min(columns.len()));
        ensure!(
            columns.len() <= MAX_COLUMNS,
            "there are more than the limit of {MAX_COLUMNS} columns"
        );
        // pandas and R number the rows in a first column without a name.
        let is_numbered = |row: &Record| {
            row.is_comment() || row.cells[0].bytes().all(|byte| byte.is_ascii_digit())
        };
        let has_index = columns.len() > 1 && columns[0].is_empty();
        let first = usize::from(has_index && records[header + 1..].iter().all(is_numbered));
        let has_decimal_commas =
            keys.decimal.map(|mark| mark == ',').or((separator == ';').then_some(true));
        if separator == ';' && keys.decimal.is_none() {
            check_one_mark(&records[header + 1..], keys)?;
        }
        let mut sheet = Self {
            groups_by_points: keys.decimal == Some(','),
            has_decimal_commas,
            ..Self::default()
        };
        for (at, record) in records.iter().enumerate().filter(|&(at, _)| at != header) {
            let is_units = at == header + 1
                && record.cells.get(first).is_some_and(|name| name.is_empty())
                && record.values() == 0;
            let is_comment = record.is_comment() && !record.is_numbered();
            if at < header || is_units || is_comment {
                sheet.left_out.push(record.shown());
            } else {
                sheet.push(record, first..columns.len())?;
            }
        }
        sheet.left_out.truncate(20);
        ensure!(
            !sheet.cases.is_empty(),
            "there is no case below the header in line {}",
            records[header].lines.start
        );
        ensure!(
            sheet.lines.len() <= MAX_CASES && records.len() < 2 * MAX_CASES,
            "there are more than the limit of {MAX_CASES} cases"
        );
        sheet.name_columns(columns.split_off(first), records[header].lines.start)?;
        sheet.check_names().map(|()| sheet)
    }

    fn push(&mut self, record: &Record, columns: std::ops::Range<usize>) -> Result<()> {
        let (line, width) = (record.lines.start, columns.end);
        let is_short = record.cells.len() < width;
        if is_short || filled(record) > width {
            let advice = if is_short {
                "If it is a note, put `#` before it"
            } else {
                "Put a cell that holds the separator in quotes"
            };
            bail!(
                "line {line} has {}, and the header {width}. {advice}",
                counted(record.cells.len(), "cell")
            );
        }
        let cells = Vec::from_iter(record.cells[columns].iter().map(|cell| self.plain(cell)));
        self.cases.rows.push(cells);
        self.lines.push(line);
        Ok(())
    }

    /// A cell as it is, but a number without marks of thousands, and with a decimal point.
    fn plain(&self, cell: &str) -> String {
        let mut column = Column::default();
        let decimal = self.has_decimal_commas.map(|has| if has { ',' } else { '.' });
        column.push(cell, 0, &Keys { decimal, ..Keys::default() });
        // Between blanks, there may be several numbers.
        let is_open =
            (decimal.is_none() && has_comma(cell)) || (decimal != Some(',') && cell.contains(' '));
        let is_marked = cell.contains(|c: char| ",'’−".contains(c) || c.is_whitespace())
            && !cell.ends_with('%');
        let is_marked = is_marked || (self.groups_by_points && may_be_grouped(cell));
        match column.values[0] {
            value if column.kind == Kind::Number && value.is_finite() && is_marked && !is_open => {
                // With a point, Fortran reads it the same in any field.
                if cell.contains(decimal.unwrap_or('.')) {
                    number::exact(value)
                } else {
                    value.to_string()
                }
            }
            _ => cell.to_owned(),
        }
    }

    fn name_columns(&mut self, mut columns: Vec<String>, line: usize) -> Result<()> {
        for (at, name) in columns.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            check_name(name).map_err(|why| anyhow!("line {line}: {why}"))?;
            ensure!(!columns[..at].contains(name), "line {line} has `{}` twice", shortened(name));
        }
        let naming = self.naming_column(&columns);
        self.cases.rows.iter_mut().for_each(|row| row.push(row[naming].clone()));
        columns.push(CASE.to_owned());
        // No placeholder can mean a column without a name, and the last has the cells of `case`.
        let is_kept = |at: usize| !columns[at].is_empty() && (at != naming || columns[at] != CASE);
        let kept = |all: &[String]| {
            (0..all.len()).filter(|&at| is_kept(at)).map(|at| all[at].clone()).collect()
        };
        self.cases = Cases {
            columns: kept(&columns),
            rows: self.cases.rows.iter().map(|row| kept(row)).collect(),
        };
        Ok(())
    }

    /// The column `case`, or else the first. A later `Case` may be an input beside a column of names.
    fn naming_column(&self, columns: &[String]) -> usize {
        let starts_with_names = self.cases.rows.iter().all(|row| number::parse(&row[0]).is_none());
        let alike = columns.iter().position(|name| name.eq_ignore_ascii_case(CASE));
        let exact = columns.iter().position(|name| name == CASE);
        exact.or(alike.filter(|_| !starts_with_names)).unwrap_or(0)
    }

    fn check_names(&self) -> Result<()> {
        let mut firsts = HashMap::new();
        for (name, &line) in self.cases.names().zip(&self.lines) {
            ensure!(!name.is_empty(), "line {line}: the case has no name");
            ensure!(
                !name.contains(char::is_control),
                "line {line}: a case's name must be one line, without tabs"
            );
            ensure!(!name.contains("]["), "line {line}: a case's name must not hold `][`");
            if let Some(first) = firsts.insert(name.to_lowercase(), line) {
                bail!(
                    "line {line}: the case `{}` stands in line {first} too. The column `{CASE}`, or else the first, must name each case",
                    shortened(name)
                );
            }
        }
        Ok(())
    }

    /// Refuses the first cell of a column that is not as it should be, with this `fault`.
    pub fn check_cells(
        &self,
        column: usize,
        is_fit: impl Fn(&str) -> bool,
        fault: &str,
    ) -> Result<()> {
        let mut cells = self.cases.rows.iter().map(|row| &*row[column]).enumerate();
        let has_numbers = cells.clone().any(|(_, cell)| number::parse(cell).is_some());
        // A gap, a spreadsheet's error, or a number as only people write it.
        let slip = regex!(r"^((?i)nan?|n/a|#\S+[!?A]|\([\d.,]+\)|[\d.,]+-|.*[\d--0-9].*)$");
        cells.try_for_each(|(row, cell)| match cell {
            "" => Err(self.mistake(row, column, "is empty")),
            _ if self.has_decimal_commas.is_none() && has_comma(cell) => Err(self.mistake(row, column, &format!(
                "is `{cell}`: for a decimal comma write `cases = {{ file = {:?}, decimal = \",\" }}`, and to keep the text `decimal = \".\"`",
                self.file
            ))),
            _ if has_numbers && slip.is_match(cell) => Err(self.mistake(row, column, &format!("is `{}`, which is not a plain number as others are", shortened(cell)))),
            _ if !is_fit(cell) => Err(self.mistake(row, column, &format!("is `{}`, which {fault}", shortened(cell)))),
            _ => Ok(()),
        })
    }

    fn mistake(&self, row: usize, column: usize, what: &str) -> Error {
        anyhow!("{}: line {}: `{}` {what}", self.file, self.lines[row], self.cases.columns[column])
    }
}

fn has_comma(cell: &str) -> bool {
    regex!(r"^[-+−]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?$").is_match(cell)
}

fn may_be_grouped(cell: &str) -> bool {
    regex!(r"^[-+−]?[1-9][0-9]{0,2}\.[0-9]{3}$").is_match(cell)
}

/// Beside decimal commas, `1.500` could be 1500.
fn check_one_mark(rows: &[Record], keys: &Keys) -> Result<()> {
    let first = |test: fn(&str) -> bool| {
        rows.iter().find(|row| !row.is_comment() && row.cells.iter().any(|cell| test(cell)))
    };
    let Some((_, row)) = first(has_comma).zip(first(may_be_grouped)) else { return Ok(()) };
    let advice = keys.advice(&[r#"decimal = ",""#]);
    bail!("{} has a point, and others decimal commas. If it marks thousands, {advice}", row.shown())
}

fn records<'a>(text: &'a str, separator: char, keys: &Keys) -> impl Iterator<Item = Record<'a>> {
    Records::new(text, 1, separator)
        .filter(|record| Some(record.lines.start) > keys.skip && !record.is_rule())
}

/// How many cells a record has, up to the last that is not empty.
fn filled(record: &Record) -> usize {
    record.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The mark that cuts the most lines into equally many cells. One column has none.
fn separator(text: &str, keys: &Keys) -> char {
    let cut = |&(separator, _): &(char, &str)| {
        let records = records(text, separator, keys).filter(|record| !record.is_comment());
        let widths = Vec::from_iter(records.take(200).map(|record| record.cells.len()));
        let like =
            |&width: &usize| widths.iter().filter(|&&other| other == width && width > 1).count();
        let most = widths.iter().map(like).max().unwrap_or(0);
        // Names and titles may hold blanks, so those part cells only if a header shows it.
        let is_shown = separator != ' ' || (widths.first() > Some(&1) && 2 * most > widths.len());
        (most > 1 && is_shown).then_some((separator != ' ', most))
    };
    let best = SEPARATORS.iter().rev().filter_map(|own| Some((cut(own)?, own.0)));
    best.max_by_key(|&(rank, _)| rank).map_or(NOTHING, |(_, separator)| separator)
}

/// The place of the first record that has a word for each column, which only NumPy makes a comment.
fn header(records: &[Record]) -> Option<usize> {
    let mut widths = Vec::from_iter(records.iter().filter(|own| !own.is_comment()).map(filled));
    widths.sort_unstable();
    let width = *widths.get(widths.len() / 2)?;
    let is_header =
        |own: &Record| own.values() == 0 && own.names().len() >= width && filled(own) >= width;
    let first = records.iter().position(|own| !own.is_comment() && filled(own) >= width)?;
    [Some(first), first.checked_sub(1)].into_iter().flatten().find(|&at| is_header(&records[at]))
}
