//! A file of allowed values: a list of numbers, or a column of a table.

use anyhow::{Result, anyhow, bail, ensure};
use zosah::MAX_CATALOGUE;

use super::{
    dates::Kind,
    list, shortened,
    table::{Author, Table, names},
};

/// The values, of which `start` should be one.
pub fn parse(text: &str, column: Option<&str>, start: f64) -> Result<Vec<f64>> {
    let text = without_total(text);
    let values = match column {
        Some(wanted) => {
            let table = Table::parse(text, &[wanted], Author::Person)?;
            let column =
                names::locate(&table.names(), wanted).map_err(|why| anyhow!("it has {why}"))?;
            cells(&table, &[column])?
        }
        None => match lone_comma(text) {
            None => all_numbers(text)?,
            // Only decimal commas can give a start that is not whole.
            Some(_) if start.fract() != 0.0 => all_numbers(&text.replace(',', "."))?,
            Some((number, line)) => bail!(
                "line {number}: `{line}` could be one number or two: write a decimal point, or a \
                 blank after the comma"
            ),
        },
    };
    ensure!(
        values.len() <= MAX_CATALOGUE,
        "there are more than the limit of {MAX_CATALOGUE} values"
    );
    Ok(values)
}

/// A spreadsheet's last row may be the sum of the others.
fn without_total(text: &str) -> &str {
    let (rows, last) = text.trim_end().rsplit_once('\n').unwrap_or_default();
    let word = last.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    let is_total = |word: &str| ["total", "sum"].contains(&&*word.to_lowercase());
    if word.is_some_and(is_total) { rows } else { text }
}

/// The first line like `1,62`, if every line of numbers is like that or like `16`.
fn lone_comma(text: &str) -> Option<(usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut rows = lines.filter(|(_, line)| unsigned(line).starts_with(char::is_numeric));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_like = |(_, line)| unsigned(line).splitn(2, ',').all(is_digits);
    rows.clone().all(is_like).then(|| rows.find(|(_, line)| line.contains(',')))?
}

fn unsigned(line: &str) -> &str {
    line.trim_start_matches(['+', '-', '−'])
}

fn all_numbers(text: &str) -> Result<Vec<f64>> {
    // Lines of different lengths, brackets and comments make no table, but may make a list.
    let as_list = |fault| list::parse(text, MAX_CATALOGUE).map_err(|_| fault);
    let table = match Table::parse(text, &[], Author::Person) {
        Ok(table) => table,
        Err(fault) => return as_list(fault),
    };
    // A first value with a slip in it would pass for a title.
    for (number, line) in (1..table.lines[0]).zip(text.lines().map(str::trim)) {
        let is_slip = unsigned(line).starts_with(char::is_numeric)
            && line.split_whitespace().count() <= 2
            && table.columns.len() == 1;
        ensure!(!is_slip, "line {number}: `{}` is neither a number nor a title", shortened(line));
    }
    let has_numbers = |&at: &usize| table.columns[at].values.iter().any(|value| !value.is_nan());
    let columns: Vec<_> = (0..table.columns.len()).filter(has_numbers).collect();
    if let ([first, _, others @ ..], [_, _, ..]) = (&*columns, &*table.lines) {
        let numbers = &table.columns[*first].values;
        let counts_rows = numbers[0] <= 1.0 && numbers.windows(2).all(|two| two[1] == two[0] + 1.0);
        ensure!(
            table.header_line.is_none() && !counts_rows,
            "it is a table with {} columns of numbers: name one with `column`",
            others.len() + 2
        );
    }
    match list::parse(text, MAX_CATALOGUE) {
        Ok(values) if columns.len() != 1 || table.lines.len() == 1 => Ok(values),
        _ => cells(&table, &columns).or_else(as_list),
    }
}

/// The numbers in these columns. Empty cells are left out.
fn cells(table: &Table, columns: &[usize]) -> Result<Vec<f64>> {
    table.check_marks(columns.iter().copied())?;
    for &column in columns {
        table.fault(column).map_or(Ok(()), |fault| Err(anyhow!(fault)))?;
        let kind = table.columns[column].kind;
        ensure!(kind == Kind::Number, "{} holds {}", table.title(column), kind.plural());
    }
    let values = columns.iter().flat_map(|&column| &table.columns[column].values);
    Ok(values.copied().filter(|value| !value.is_nan()).collect())
}
