//! A key that holds a number, a list of them, or the name of a file of them.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use zosah::{MAX_RESIDUALS, journal::Numbers};

use super::{
    document::Entry,
    source::{Account, Source},
};
use crate::text::{
    counted,
    dates::Kind,
    listed,
    table::{Keys, Table},
};

/// At least one number, and no NaN.
pub(super) fn numbers(entry: Entry, folder: &Path) -> Result<Numbers> {
    let numbers = match entry.names_file() {
        true => {
            let source = Source::read(entry, &["column"], folder)?;
            let read = choose(&source.text, &source.keys, MAX_RESIDUALS, false);
            let (table, column) = read.map_err(|why| source.mistake(why))?;
            let values = &table.columns[column].values;
            if let Some(row) = values.iter().position(|value| value.is_nan()) {
                return Err(
                    source.mistake(format_args!("line {} lacks a number", table.lines[row]))
                );
            }
            entry.account(account(&source, &table, column));
            values.clone()
        }
        false => entry.items().into_iter().map(Entry::number).collect::<Result<_>>()?,
    };
    if numbers.is_empty() {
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

/// Which numbers of a file are meant: the wanted column, the only one that holds numbers, or all.
/// In a catalogue no count shows a wrong choice, so there a grid must not look like a table.
pub(super) fn choose(
    text: &str,
    keys: &Keys,
    most: usize,
    is_catalogue: bool,
) -> Result<(Table, usize)> {
    let list = || Ok((Table::list(text, &Keys { most: Some(most), ..keys.clone() })?, 0));
    if !keys.wanted.is_empty() {
        return Table::column(text, keys);
    }
    let table = match Table::read(text, keys) {
        Ok(table) => table,
        Err(why) => {
            return list().map_err(|other: anyhow::Error| {
                match other.to_string() == why.to_string() {
                    true => other,
                    false => anyhow!("{other}. As a table: {why}"),
                }
            });
        }
    };
    let filled = (0..table.columns.len()).filter(|&at| !table.columns[at].is_empty());
    // pandas and R label their rows in a first column without a name.
    let has_index = table.header_line.is_some() && table.columns[0].name.is_empty();
    let (numbers, names): (Vec<_>, Vec<_>) =
        filled.partition(|&at| table.columns[at].kind == Kind::Number && (at > 0 || !has_index));
    let Some(&first) = numbers.first() else { return list() };
    if numbers.len() == 1 && table.columns.len() > 1 && (table.lines.len() > 1 || !names.is_empty())
    {
        let after = table.columns.get(first + 1).filter(|column| column.kind == Kind::Name);
        let has_units =
            after.is_some_and(|words| words.values.iter().any(|&word| word != words.values[0]));
        ensure!(
            !has_units || table.header_line.is_some() || first > 0,
            "the words after its numbers differ, and could be units: convert them, or write \
             `column = 1`"
        );
        ensure!(table.lines.len() <= most, "there are more than the limit of {most} values");
        table.check_totals(keys)?;
        return table.check_numbers(&numbers, keys).map(|()| (table, first));
    }
    let values = &table.columns[first].values;
    let counts_rows = values[0] <= 1.0 && values.windows(2).all(|two| two[1] == two[0] + 1.0);
    let is_table = is_catalogue && (table.header_line.is_some() || counts_rows);
    if numbers.len() > 1 && table.lines.len() > 1 && (is_table || !names.is_empty()) {
        bail!("it is a table with {} columns of numbers: name one with `column`", numbers.len());
    }
    list()
}

pub(super) fn account(source: &Source, table: &Table, column: usize) -> Account {
    let values = &table.columns[column].values;
    let gaps = table.lines.iter().zip(values).filter(|(_, value)| value.is_nan());
    let gaps = listed("line", gaps.map(|(line, _)| line));
    let gaps = gaps.map(|lines| format!("the gaps in {lines}"));
    Account {
        name: source.name.clone(),
        amount: counted(values.iter().filter(|value| !value.is_nan()).count(), "number"),
        left_out: table
            .left_out(&source.text)
            .into_iter()
            .chain(table.other_columns(&[column]))
            .chain(gaps)
            .collect(),
    }
}
