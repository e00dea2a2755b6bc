//! Matrices with named rows and columns: PEST's text and binary layouts, and CSV.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{
    lines::{Line, lines, words},
    records::rows,
};
use crate::text::decode;

#[derive(Debug)]
pub struct Matrix {
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// The row, the column and the value of each entry that is not 0. All are finite.
    pub entries: Vec<(u32, u32, f64)>,
}

impl Matrix {
    /// The layout of `.cov` and `.mat`: a line of sizes, the numbers, and the names.
    pub fn from_text(file: &str, text: &str) -> Result<Self> {
        let mut lines = lines(file, text).peekable();
        let Line { place, text } = lines.next().ok_or_else(|| anyhow!("{file} is empty"))?;
        let (height, width, code) = match words(&text)[..] {
            [height, width, code @ ("1" | "2" | "-1")] => {
                (height.parse().ok(), width.parse().ok(), code)
            }
            _ => (None, None, ""),
        };
        let (Some(height @ 1..), Some(width @ 1..)): (Option<u32>, Option<u32>) = (height, width)
        else {
            return Err(place.mistake("a matrix begins with its rows, its columns, and 1, 2 or -1"));
        };
        let (mut entries, mut count) = (Vec::new(), 0_u64);
        let each_row = if code == "-1" { 1 } else { u64::from(width) };
        while let Some(line) = lines.next_if(|line| !line.text.starts_with('*')) {
            for word in line.text.split_whitespace() {
                let (row, value) =
                    ((count / each_row) as u32, line.place.number(word, "an entry")?);
                let column = if code == "-1" { row } else { (count % each_row) as u32 };
                entries.extend((value != 0.0).then_some((row, column, value)));
                count += 1;
            }
        }
        let wanted = u64::from(height) * each_row;
        if count != wanted {
            return Err(place.mistake(format_args!("{wanted} numbers must follow, and {count} do")));
        }
        let mut names = || {
            let _title = lines.next();
            let listed = std::iter::from_fn(|| lines.next_if(|line| !line.text.starts_with('*')));
            Vec::from_iter(listed.map(|line| line.text.to_lowercase()))
        };
        let rows = names();
        let columns = if code == "2" { names() } else { rows.clone() };
        if (rows.len(), columns.len()) != (height as usize, width as usize) {
            let (rows, columns) = (rows.len(), columns.len());
            return Err(place.mistake(format_args!("{rows} rows and {columns} columns are named")));
        }
        Ok(Self { rows, columns, entries })
    }

    /// The first row names the columns, and the first column the rows.
    pub fn from_csv(file: &str, text: &str) -> Result<Self> {
        let mut all = rows(file, text, None)?.into_iter();
        let (_, titles) = all.next().ok_or_else(|| anyhow!("{file} is empty"))?;
        let mut columns = Vec::from_iter(titles.iter().skip(1).map(|name| name.to_lowercase()));
        columns.truncate(columns.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1));
        let (mut rows, mut entries) = (Vec::new(), Vec::new());
        for (row, (place, cells)) in (0..).zip(all) {
            let count = cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
            if count != columns.len() {
                let wanted = columns.len();
                return Err(
                    place.mistake(format_args!("this row has {count} values for {wanted} names"))
                );
            }
            for (column, (cell, name)) in (0..).zip(cells[1..].iter().zip(&columns)) {
                let value = place.number(cell, format_args!("the value of `{name}`"))?;
                entries.extend((value != 0.0).then_some((row, column, value)));
            }
            rows.push(cells[0].to_lowercase());
        }
        Ok(Self { rows, columns, entries })
    }

    /// The layouts of `.jcb`, `.jco` and `.bin`, which the first number tells apart.
    pub fn from_binary(file: &str, bytes: &[u8]) -> Result<Self> {
        let read = || {
            let mut bytes = Bytes(bytes);
            let matrix = match [bytes.integer()?, bytes.integer()?, bytes.integer()?] {
                [0, width, _] => bytes.dense(width.unsigned_abs())?,
                [width, height, count] => {
                    bytes.sparse([height, width].map(i32::unsigned_abs), count, width < 0)?
                }
            };
            let is_sound = |&(row, column, value): &(u32, u32, f64)| {
                (row as usize) < matrix.rows.len()
                    && (column as usize) < matrix.columns.len()
                    && value.is_finite()
            };
            ensure!(matrix.entries.iter().all(is_sound), "an entry is outside it, or not finite");
            Ok(matrix)
        };
        read().with_context(|| format!("{file} is no binary matrix of PEST"))
    }
}

/// What is left of a binary file.
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).context("it ends too early")
    }

    fn integer(&mut self) -> Result<i32> {
        Ok(i32::from_le_bytes(self.take(4)?.try_into()?))
    }

    fn number(&mut self) -> Result<f64> {
        Ok(f64::from_le_bytes(self.take(8)?.try_into()?))
    }

    fn name(&mut self, length: usize) -> Result<String> {
        let name = self.take(length)?;
        let name =
            if name.is_ascii() { String::from_utf8_lossy(name) } else { decode::characters(name) };
        Ok(name.trim_matches([' ', '\0']).to_lowercase())
    }

    /// The old layout has one index for an entry, and short names.
    fn sparse(&mut self, [height, width]: [u32; 2], count: i32, is_old: bool) -> Result<Matrix> {
        let mut entries = Vec::new();
        for _ in 0..count {
            let first = self.integer()?.cast_unsigned();
            let (row, column) = match first.checked_sub(1).filter(|_| height > 0) {
                _ if !is_old => (first, self.integer()?.cast_unsigned()),
                Some(index) => (index % height, index / height),
                None => bail!("an entry is outside it"),
            };
            entries.extend(Some((row, column, self.number()?)).filter(|entry| entry.2 != 0.0));
        }
        let [of_column, of_row] = if is_old { [12, 20] } else { [200, 200] };
        let columns = (0..width).map(|_| self.name(of_column)).collect::<Result<_>>()?;
        let rows = (0..height).map(|_| self.name(of_row)).collect::<Result<_>>()?;
        Ok(Matrix { rows, columns, entries })
    }

    /// The lengths of the columns' names, those names, and then each row after its own name.
    fn dense(&mut self, width: u32) -> Result<Matrix> {
        let lengths: Vec<_> = (0..width).map(|_| self.integer()).collect::<Result<_>>()?;
        let columns =
            lengths.iter().map(|&length| self.name(length as usize)).collect::<Result<_>>()?;
        let (mut rows, mut entries) = (Vec::new(), Vec::new());
        while !self.0.is_empty() {
            let (row, length) = (rows.len() as u32, self.integer()?);
            rows.push(self.name(length as usize)?);
            for column in 0..width {
                entries.extend(Some((row, column, self.number()?)).filter(|entry| entry.2 != 0.0));
            }
        }
        Ok(Matrix { rows, columns, entries })
    }
}
