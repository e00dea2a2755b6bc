//! The columns of a table that are a problem's parameters and values.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::text::{
    self, suggestion,
    table::{Keys, MAX_CELLS, Table, Wanted, names},
};

pub struct Points {
    /// Whether each wanted column is there.
    pub has_column: Vec<bool>,
    /// The header's other names.
    pub other_columns: Vec<String>,
    /// The lines that are no rows.
    pub left_out: Vec<String>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: usize,
    /// One for each wanted column: `None` if the cell is empty or the column is missing.
    pub cells: Vec<Option<f64>>,
}

impl Points {
    /// Reads the columns with these names, in this order.
    pub fn read(path: &Path, wanted: &[&str]) -> Result<Self> {
        let wanted = wanted.iter().map(|&name| Wanted::Name(name.to_owned())).collect();
        let text = text::read_plain(path)?;
        // A long history has more cells than other tables may, but not more than it has bytes.
        let most = Some(text.len().max(MAX_CELLS));
        let keys = Keys { wanted, most, counts_totals: Some(false), ..Keys::default() };
        Self::of(&text, &keys).with_context(|| path.display().to_string())
    }

    fn of(text: &str, keys: &Keys) -> Result<Self> {
        let table = Table::read(text, keys)?;
        let mut names = table.names();
        if table.header_line.is_none() {
            let wanted: Vec<_> = keys.wanted.iter().map(Wanted::to_string).collect();
            let choices = suggestion("", wanted.iter().map(String::as_str));
            bail!("there is no header row. Name the columns, with commas between them: {choices}");
        }
        // A parameter that is called `2` is not the second column.
        let only = |(found, name): (&Vec<usize>, &Wanted)| match found[..] {
            [_, _, ..] => bail!("the header has more than one column for `{name}`"),
            [at] if name.number().is_none() || names[at] == name.to_string() => Ok(Some(at)),
            _ => Ok(None),
        };
        let found = names::matching(&names, &keys.wanted);
        let columns: Vec<_> = found.iter().zip(&keys.wanted).map(only).collect::<Result<_>>()?;
        let used: Vec<_> = columns.iter().flatten().copied().collect();
        table.check_numbers(&used, keys)?;
        let row = |(row, &line)| Row {
            line,
            cells: columns.iter().map(|at| table.columns[(*at)?].cell(row)).collect(),
        };
        used.iter().for_each(|&at| names[at] = "");
        Ok(Self {
            has_column: columns.iter().map(Option::is_some).collect(),
            other_columns: names.into_iter().filter(|n| !n.is_empty()).map(String::from).collect(),
            left_out: table.left_out(text),
            rows: table.lines.iter().enumerate().map(row).collect(),
        })
    }
}
