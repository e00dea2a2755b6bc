//! The reader of every file of numbers, as people save it or a simulator prints it.
//!
//! `cells` cuts text into records, `layout` finds where the table begins, `rows` gathers its rows,
//! and `column` reads their values. Each line is used or listed as left out. What has two readings
//! is refused, unless one of the `keys` settles it.

mod cells;
mod column;
mod decimal;
mod keys;
mod layout;
mod list;
pub mod names;
mod pause;
mod record;
mod rows;

use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow, bail, ensure};

pub use self::cells::{NOTHING, Records, SEPARATORS};
use self::layout::Layout;
pub use self::{column::Column, keys::Keys, names::Wanted, record::Record};
use super::{counted, dates::Kind, listed, shortened};

/// The most cells in a table that is compared or recorded.
pub const MAX_CELLS: usize = 4_000_000;

/// How many runs of lines that are left out are shown.
const LISTED: usize = 20;

#[derive(Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    /// The line of each row.
    pub lines: Vec<usize>,
    pub header_line: Option<usize>,
    /// The lines of its headers, units and rows, in order.
    used: Vec<usize>,
    separator: char,
    /// The lines of the rows that are named as a total or a mean of the others is.
    totals: Vec<usize>,
}

impl Table {
    /// Reads every column of plain `text`.
    pub fn read(text: &str, keys: &Keys) -> Result<Self> {
        layout::check_first_line(text, keys)?;
        layout::check_lone_zero(text, keys, true)?;
        let mut table = rows::read(Layout::find(text, keys)?, keys)?;
        ensure!(!table.lines.is_empty(), "there is no row but totals");
        if table.header_line.is_none() && keys.least_width() <= 1 && table.separator == ',' {
            table.check_not_one_a_line(text, keys)?;
        }
        table.columns.iter_mut().for_each(|column| column.finish(table.lines.len(), keys));
        // ngspice repeats the time before each vector. A copy needs no name.
        let mut firsts = HashMap::new();
        for at in 0..table.columns.len() {
            let first = *firsts.entry(table.columns[at].name.clone()).or_insert(at);
            if first < at && table.columns[first].values == table.columns[at].values {
                table.columns[at].name.clear();
            }
        }
        Ok(table)
    }

    /// The table, and the place of its first wanted column, which holds numbers.
    pub fn column(text: &str, keys: &Keys) -> Result<(Self, usize)> {
        let table = Self::read(text, keys)?;
        table.check_totals(keys)?;
        let column = names::locate(&table.names(), &keys.wanted[0]);
        let column = column.map_err(|why| anyhow!("it has {why}"))?;
        let (own, wanted) = (&table.columns[column].name, keys.wanted[0].to_string());
        let [a, b] = [own, &wanted].map(|name| names::without_unit(name).1);
        let agree = a.is_empty() || b.is_empty() || a == b || own.eq_ignore_ascii_case(&wanted);
        ensure!(agree, "it has no column `{wanted}`, only `{own}`");
        table.check_numbers(&[column], keys).map(|()| (table, column))
    }

    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| &*column.name).collect()
    }

    /// What to call a column in a message.
    pub fn title(&self, column: usize) -> String {
        let name = shortened(&self.columns[column].name);
        if name.is_empty() { format!("column {}", column + 1) } else { format!("`{name}`") }
    }

    /// The first unreadable cell of a column, with its line.
    pub fn fault(&self, column: usize) -> Option<String> {
        let (row, fault) = self.columns[column].fault.as_ref()?;
        Some(format!("line {}: {} {fault}", self.lines[*row], self.title(column)))
    }

    /// Refuses these columns unless they hold plain numbers and gaps.
    pub fn check_numbers(&self, used: &[usize], keys: &Keys) -> Result<()> {
        for &at in used {
            let kind = self.columns[at].kind;
            self.fault(at).map_or(Ok(()), |fault| Err(anyhow!(fault)))?;
            ensure!(kind == Kind::Number, "{} holds {}", self.title(at), kind.plural());
        }
        self.check_marks(used, keys)
    }

    /// Refuses a row that could be a value or sum up the others.
    pub fn check_totals(&self, keys: &Keys) -> Result<()> {
        let is_open = keys.counts_totals.is_none() && self.totals.len() < self.lines.len();
        let Some(line) = self.totals.first().filter(|_| is_open) else { return Ok(()) };
        let advice = keys.advice(&[r#"totals = "skip""#, r#"totals = "count""#]);
        bail!("line {line} could be a row of totals, or one more value: {advice}")
    }

    /// Refuses a line with a name in this `column` and no number, which has passed for units or a note.
    pub fn check_bare_names(&self, text: &str, column: usize) -> Result<()> {
        let is_name = |cell: &str| {
            let is_other = names::is_common_unit(cell) || cell == self.columns[column].name;
            !(cell.is_empty() || cell.contains(' ') || is_other)
        };
        let is_bare = |record: &Record| {
            Some(record.lines.start) > self.header_line
                && self.lines.binary_search(&record.lines.start).is_err()
                && record.cells.len() == self.columns.len()
                && !(record.is_aside() || record.is_total())
                && is_name(&record.cells[column])
        };
        let Some(bare) = Records::new(text, 1, self.separator).find(is_bare) else { return Ok(()) };
        bail!("{} could be a row or a note: give it a number, or put `#` before it", bare.shown())
    }

    /// How it was read, for people.
    pub fn describe(&self) -> String {
        let header = self.header_line.map(|line| format!("the header in line {line}"));
        let header = header.unwrap_or("no header".into());
        let rows = counted(self.lines.len(), "row");
        let columns = counted(self.columns.len(), "column");
        let (first, last) = (self.lines[0], self.lines[self.lines.len() - 1]);
        let separator = SEPARATORS.iter().find(|(mark, _)| *mark == self.separator);
        let between = separator.map(|(_, name)| format!(" between {name}")).unwrap_or_default();
        format!("{rows} in lines {first} to {last}, {columns}{between}, {header}")
    }

    /// The columns besides those `used`, if any holds something.
    pub fn other_columns(&self, used: &[usize]) -> Option<String> {
        let used = HashSet::<_>::from_iter(used);
        let is_other = |&at: &usize| !used.contains(&at) && !self.columns[at].is_empty();
        let others = (0..self.columns.len()).filter(is_other);
        listed("column", others.map(|at| self.title(at).replace("column ", "")))
    }

    /// Each run of lines of its `text` that it leaves out, but for those without a letter or digit.
    pub fn left_out(&self, text: &str) -> Vec<String> {
        let mut used = self.used.iter().peekable();
        let lines = (1..).zip(text.lines()).filter_map(|(number, line)| {
            let is_used = used.next_if_eq(&&number).is_some();
            (!is_used && line.contains(char::is_alphanumeric)).then(|| (used.len(), number, line))
        });
        let lines: Vec<_> = lines.collect();
        let mut runs = lines.chunk_by(|a, b| a.0 == b.0);
        let shown = |run: &[(usize, usize, &str)]| match (run[0].1, shortened(run[0].2.trim())) {
            (first, text) if run.len() == 1 => format!("line {first} (`{text}`)"),
            (first, text) => format!("lines {first} to {}, from `{text}`", run[run.len() - 1].1),
        };
        let mut listed: Vec<_> = runs.by_ref().take(LISTED).map(shown).collect();
        let more: usize = runs.map(<[_]>::len).sum();
        listed.extend((more > 0).then(|| counted(more, "more line")));
        listed
    }
}
