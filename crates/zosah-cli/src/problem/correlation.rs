//! How the cells of a field are correlated: by a `kernel`, a `covariance` or an `ensemble`.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, bail, ensure};

use super::{
    cells::{Cells, distances},
    document::{Entry, Table as Entries},
    source::{Account, Source},
};
use crate::{
    scoring::Correlation,
    text::{
        counted,
        dates::Kind,
        shortened,
        table::{Keys, Table, names},
    },
};

/// The most numbers in a covariance matrix or an ensemble.
const MAX_NUMBERS: usize = 25_000_000;

const KERNELS: [&str; 2] = ["exponential", "gaussian"];

/// That of the `free` cells.
pub(super) fn read(
    keys: &Entries,
    (cells, free): (&Cells, &[usize]),
    is_logarithmic: bool,
    folder: &Path,
) -> Result<Correlation> {
    let given = ["length", "covariance", "ensemble"].map(|key| keys.get(key));
    if let Some(kernel) = keys.get("kernel").filter(|_| given[0].is_none()) {
        return Err(kernel.mistake("a `kernel` needs a `length`, in the units of the coordinates"));
    }
    match given {
        [None, None, None] => Ok(Correlation::Independent),
        [Some(length), None, None] => kernel(length, keys, cells),
        [None, Some(entry), None] => Matrix::read(entry, cells, folder, |own| own.covariance(free)),
        [None, None, Some(entry)] => {
            Matrix::read(entry, cells, folder, |own| own.ensemble(free, is_logarithmic))
        }
        [_, Some(entry), _] | [_, _, Some(entry)] => {
            Err(entry.mistake("give only one of `length`, `covariance` and `ensemble`"))
        }
    }
}

fn kernel(length: Entry, keys: &Entries, cells: &Cells) -> Result<Correlation> {
    if cells.axes.is_empty() {
        return Err(length.mistake(
            r#"a `length` needs coordinates: call their columns `x`, `y` and `z`, or name them, as in `coordinates = ["east", "north"]`"#,
        ));
    }
    if keys.get("shape").is_some() && keys.get("spacing").is_none() {
        return Err(length.mistake("a `length` needs the `spacing` of the grid, in the same units"));
    }
    let kernel = keys.get("kernel").map_or(Ok(0), |entry| entry.choice(&KERNELS))?;
    let lengths = distances(length, cells.axes.len())?;
    Ok(Correlation::Kernel { kernel: KERNELS[kernel].to_owned(), lengths })
}

/// A table of finite numbers with a column for each cell.
struct Matrix {
    table: Table,
    places: Vec<usize>,
}

impl Matrix {
    fn read(
        entry: Entry,
        cells: &Cells,
        folder: &Path,
        interpret: impl FnOnce(&Self) -> Result<Correlation>,
    ) -> Result<Correlation> {
        let source = Source::read(entry, &[], folder)?;
        let keys = Keys { most: Some(MAX_NUMBERS), ..source.keys.clone() };
        let matrix =
            Self::of(&source.text, &keys, &cells.names).map_err(|why| source.mistake(why))?;
        let Self { table, places } = &matrix;
        entry.account(Account {
            name: source.name.clone(),
            amount: table.describe(),
            left_out: table
                .left_out(&source.text)
                .into_iter()
                .chain(table.other_columns(places))
                .collect(),
        });
        interpret(&matrix).map_err(|why| source.mistake(why))
    }

    fn of(text: &str, keys: &Keys, cells: &[String]) -> Result<Self> {
        let table = Table::read(text, keys)?;
        table.check_totals(keys)?;
        let places = columns(&table, cells)?;
        table.check_numbers(&places, keys)?;
        for &place in &places {
            if let Some(row) = table.columns[place].values.iter().position(|own| !own.is_finite()) {
                bail!("line {}: {} lacks a number", table.lines[row], table.title(place));
            }
        }
        Ok(Self { table, places })
    }

    fn get(&self, row: usize, cell: usize) -> f64 {
        self.table.columns[self.places[cell]].values[row]
    }

    /// Its rows are in the order of its columns.
    fn covariance(&self, free: &[usize]) -> Result<Correlation> {
        let (rows, count) = (self.table.lines.len(), self.places.len());
        ensure!(
            rows == count,
            "it has {}, and the field {}",
            counted(rows, "row"),
            counted(count, "cell")
        );
        let mut sorted = self.places.clone();
        sorted.sort_unstable();
        let rows = free.iter().map(|&cell| sorted.partition_point(|&own| own < self.places[cell]));
        let numbers = rows.flat_map(|row| free.iter().map(move |&cell| self.get(row, cell)));
        Ok(Correlation::Covariance(numbers.collect()))
    }

    fn ensemble(&self, free: &[usize], is_logarithmic: bool) -> Result<Correlation> {
        let mut numbers = Vec::with_capacity(self.table.lines.len() * free.len());
        for (row, line) in self.table.lines.iter().enumerate() {
            for value in free.iter().map(|&cell| self.get(row, cell)) {
                ensure!(
                    value > 0.0 || !is_logarithmic,
                    "line {line} has {value:?}, and a log-normal field is above zero: give its values, not their logarithms"
                );
                numbers.push(if is_logarithmic { value.ln() } else { value });
            }
        }
        Ok(Correlation::Ensemble(numbers.into()))
    }
}

/// The column of each cell: by its name if the header has any of those, and else in order.
fn columns(table: &Table, cells: &[String]) -> Result<Vec<usize>> {
    let header = table.names();
    let exact: HashMap<_, _> = header.iter().copied().zip(0..).collect();
    let alike: HashMap<_, _> = header.iter().map(|name| name.to_lowercase()).zip(0..).collect();
    let find = |name: &String| {
        let name = names::plain(name);
        exact.get(name).or_else(|| alike.get(&name.to_lowercase())).copied()
    };
    if cells.iter().any(|name| find(name).is_some()) {
        let lack = |name: &str| {
            anyhow::anyhow!("its header names some cells, but not `{}`", shortened(name))
        };
        return cells.iter().map(|name| find(name).ok_or_else(|| lack(name))).collect();
    }
    // The rows may be labelled, by words or in a column without a name.
    let is_label = table.columns[0].kind == Kind::Name
        || (table.header_line.is_some() && header[0].is_empty() && header.len() > cells.len());
    let filled = (usize::from(is_label)..header.len()).filter(|&at| !table.columns[at].is_empty());
    let places = Vec::from_iter(filled);
    ensure!(
        places.len() == cells.len(),
        "it has {} of numbers, and the field {}: give a column for each",
        counted(places.len(), "column"),
        counted(cells.len(), "cell")
    );
    Ok(places)
}
