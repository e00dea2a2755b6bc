//! The cells of a field: those of a regular grid, or the rows of a table.

use std::{collections::HashMap, fmt::Display, path::Path};

use anyhow::{Error, Result};

use super::{
    document::{Entry, Table as Entries},
    parameters::check_name,
    source::{self, Account, Source},
};
use crate::text::{
    counted, shortened,
    table::{Keys, Table, Wanted, names},
};

const MAX_CELLS: usize = 1_000_000;

/// The axes of a grid, and the columns of a table that are coordinates unless others are named.
const AXES: [&str; 3] = ["x", "y", "z"];

const NAME: &str = "name";

pub(super) struct Cells<'a> {
    pub names: Vec<String>,
    pub axes: Vec<String>,
    /// A row for each cell.
    pub coordinates: Vec<f64>,
    /// The cells in one line of a grid.
    pub per_line: usize,
    /// The columns that say something of each cell. An empty cell is NaN.
    columns: HashMap<&'static str, Vec<f64>>,
    /// A table's name, and the line of each cell.
    source: Option<(String, Vec<usize>)>,
    field: Entry<'a>,
}

impl<'a> Cells<'a> {
    /// Of a table, these `columns` are read if it has them.
    pub fn read(
        field: Entry<'a>,
        keys: &Entries<'a>,
        columns: &[&'static str],
        folder: &Path,
    ) -> Result<Self> {
        match ["shape", "spacing", "table", "coordinates"].map(|key| keys.get(key)) {
            [Some(shape), spacing, None, None] => Self::of_grid(field, shape, spacing),
            [None, None, Some(table), axes] => Self::of_table(field, (table, axes), columns, folder),
            _ => Err(field.mistake(
                r#"a field needs either a grid, as in `shape = [40, 20]` and `spacing = 250`, or `table = "cells.csv"`, whose `coordinates` may be named"#,
            )),
        }
    }

    fn numbered(field: Entry<'a>, count: usize) -> Self {
        let names = (1..=count).map(|number| format!("{}[{number}]", field.key)).collect();
        let (axes, coordinates, columns) = Default::default();
        Self { names, axes, coordinates, per_line: 1, columns, source: None, field }
    }

    /// The first axis runs fastest, and each cell is at its centre.
    fn of_grid(field: Entry<'a>, entry: Entry, spacing: Option<Entry>) -> Result<Self> {
        let shape: Vec<_> = entry.items().into_iter().map(Entry::count).collect::<Result<_>>()?;
        if !(1..=AXES.len()).contains(&shape.len()) {
            return Err(
                entry.mistake("`shape` needs the numbers of cells along one, two or three axes")
            );
        }
        let count = shape.iter().fold(1_usize, |count, &along| count.saturating_mul(along));
        if count > MAX_CELLS {
            return Err(
                entry.mistake(format_args!("there are more than the limit of {MAX_CELLS} cells"))
            );
        }
        let spacing =
            spacing.map_or(Ok(vec![1.0; shape.len()]), |own| distances(own, shape.len()))?;
        let mut cells = Self::numbered(field, count);
        for mut rest in 0..count {
            for (along, step) in shape.iter().zip(&spacing) {
                cells.coordinates.push(((rest % along) as f64 + 0.5) * step);
                rest /= along;
            }
        }
        let axes = AXES[..shape.len()].iter().map(|&axis| axis.to_owned()).collect();
        Ok(Self { axes, per_line: if shape.len() > 1 { shape[0] } else { 1 }, ..cells })
    }

    fn of_table(
        field: Entry<'a>,
        (entry, axes): (Entry, Option<Entry>),
        columns: &[&'static str],
        folder: &Path,
    ) -> Result<Self> {
        let source = Source::read(entry, &[], folder)?;
        let by_name = |name: &&str| Wanted::Name((*name).to_owned());
        let named = axes.map(|own| own.items().into_iter().map(source::wanted).collect());
        let named: Vec<_> = named.unwrap_or_else(|| Ok(AXES.iter().map(by_name).collect()))?;
        let wanted = named.iter().cloned().chain(columns.iter().chain([&NAME]).map(by_name));
        let keys = Keys { wanted: wanted.collect(), verbatim: Some(NAME), ..source.keys.clone() };
        let table = Table::read(&source.text, &keys).map_err(|why| source.mistake(why))?;
        if table.lines.len() > MAX_CELLS {
            return Err(
                source.mistake(format_args!("there are more than the limit of {MAX_CELLS} cells"))
            );
        }

        let header = table.names();
        let locate = |wanted: &Wanted, is_needed: bool| {
            let is_there = !names::matching(&header, std::slice::from_ref(wanted))[0].is_empty();
            let found = (is_there || is_needed).then(|| names::locate(&header, wanted));
            found.transpose().map_err(|why| source.mistake(format_args!("it has {why}")))
        };
        let mut cells = Self::numbered(field, table.lines.len());
        cells.source = Some((source.name.clone(), table.lines.clone()));
        let mut used = Vec::new();
        for axis in &named {
            let place = locate(axis, axes.is_some())?;
            cells.axes.extend(place.map(|_| axis.to_string()));
            used.extend(place);
        }
        let axes = used.len();
        for name in columns {
            let Some(place) = locate(&by_name(name), false)? else { continue };
            if *name == "sigma" && table.columns[place].unit == "%" {
                return Err(
                    source.mistake("`sigma` is in percent: give it in the field's own unit")
                );
            }
            cells.columns.insert(name, table.columns[place].values.clone());
            used.push(place);
        }
        let checked = table.check_totals(&keys).and_then(|()| table.check_numbers(&used, &keys));
        checked.map_err(|why| source.mistake(why))?;
        for row in 0..table.lines.len() {
            for &place in &used[..axes] {
                let value = table.columns[place].values[row];
                if !value.is_finite() {
                    return Err(
                        cells.mistake(row, format_args!("{} lacks a number", table.title(place)))
                    );
                }
                cells.coordinates.push(value);
            }
        }
        if let Some(place) = header.iter().position(|own| own.eq_ignore_ascii_case(NAME)) {
            table.check_bare_names(&source.text, place).map_err(|why| source.mistake(why))?;
            cells.rename(&table.columns[place].texts)?;
            used.push(place);
        }
        if used.is_empty() {
            let all = Vec::from_iter(keys.wanted.iter().map(Wanted::to_string)).join("`, `");
            return Err(source.mistake(format_args!("it needs a header with some of `{all}`")));
        }
        let titles = Vec::from_iter(used.iter().map(|&place| table.title(place))).join(", ");
        entry.account(Account {
            amount: format!("{}, with {titles}", counted(table.lines.len(), "cell")),
            left_out: table
                .left_out(&source.text)
                .into_iter()
                .chain(table.other_columns(&used))
                .collect(),
            name: source.name,
        });
        Ok(cells)
    }

    fn rename(&mut self, names: &[String]) -> Result<()> {
        let mut firsts = HashMap::new();
        for cell in 0..self.names.len() {
            let name = names.get(cell).map_or("", String::as_str);
            check_name(name).map_err(|why| self.mistake(cell, why))?;
            if firsts.insert(name, cell).is_some() {
                return Err(
                    self.mistake(cell, format_args!("the name `{}` stands twice", shortened(name)))
                );
            }
            name.clone_into(&mut self.names[cell]);
        }
        Ok(())
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    /// What a column gives this `cell`, if anything.
    pub fn get(&self, column: &str, cell: usize) -> Option<f64> {
        self.columns.get(column).map(|values| values[cell]).filter(|value| !value.is_nan())
    }

    /// An error at the line of a `cell`, or else of its field.
    pub fn mistake(&self, cell: usize, why: impl Display) -> Error {
        match &self.source {
            Some((name, lines)) => anyhow::anyhow!("{name}: line {}: {why}", lines[cell]),
            None => self.field.mistake(why),
        }
    }
}

/// One distance for all of so many `axes`, or one for each.
pub(super) fn distances(entry: Entry, axes: usize) -> Result<Vec<f64>> {
    let all: Vec<_> = entry.items().into_iter().map(Entry::number).collect::<Result<_>>()?;
    let is_fit =
        [1, axes].contains(&all.len()) && all.iter().all(|own| *own > 0.0 && own.is_finite());
    match is_fit {
        true => Ok(all.into_iter().cycle().take(axes).collect()),
        false => Err(entry.mistake(format_args!(
            "`{}` must be one distance above zero, or one for each of {}",
            entry.key,
            counted(axes, "coordinate")
        ))),
    }
}
