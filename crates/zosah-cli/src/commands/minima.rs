//! The minima that several starts have found, for people and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};
use zosah::Minimum;

use crate::{problem::Problem, text::number::rounded};

/// The most minima and parameters in the table.
const ROWS: usize = 10;
const COLUMNS: usize = 6;

/// A table of the best few, if there are several.
pub fn print(out: &mut impl Write, problem: &Problem, minima: &[Minimum]) -> io::Result<()> {
    if minima.len() < 2 {
        return Ok(());
    }
    let free = problem.names().enumerate().filter(|&(at, _)| !problem.is_fixed(at));
    let free: Vec<_> = free.collect();
    let shown = &free[..free.len().min(COLUMNS)];
    let titles = ["f", "starts", "checked"].into_iter().chain(shown.iter().map(|&(_, name)| name));
    let row = |minimum: &Minimum| {
        let checked = if minimum.is_checked { "yes" } else { "no" };
        let own = [rounded(minimum.f, 6), minimum.count.to_string(), checked.into()];
        own.into_iter().chain(shown.iter().map(|&(at, _)| rounded(minimum.x[at], 5))).collect()
    };
    let mut rows: Vec<Vec<String>> = vec![titles.map(String::from).collect()];
    rows.extend(minima.iter().take(ROWS).map(row));
    let width = |k: usize| rows.iter().map(|row| row[k].chars().count()).max().unwrap_or(0);
    match minima[0].violation > 0.0 {
        true => writeln!(out, "Where the starts ended, none of them within the limits:")?,
        false => writeln!(out, "Minima:")?,
    }
    for row in &rows {
        let cells = row.iter().enumerate().map(|(k, cell)| format!("  {cell:>0$}", width(k)));
        writeln!(out, "{}", String::from_iter(cells))?;
    }
    if minima.len() > ROWS || free.len() > COLUMNS {
        writeln!(out, "  This is a part: --json gives all of them, with every parameter.")?;
    }
    Ok(())
}

pub fn json(problem: &Problem, minima: &[Minimum]) -> Value {
    let object = |minimum: &Minimum| {
        let mut object = json!({
            "x": point(problem, &minimum.x),
            "f": minimum.f,
            "count": minimum.count,
            "checked": minimum.is_checked,
        });
        if problem.has_limits() {
            object["violation"] = json!(minimum.violation);
        }
        object
    };
    minima.iter().map(object).collect()
}

/// The parameters by name. Integers have no point.
pub fn point(problem: &Problem, x: &[f64]) -> Value {
    let value = |at: usize| problem.spellings[at].integer(x[at]).map_or(json!(x[at]), Value::from);
    Value::Object(problem.names().enumerate().map(|(at, name)| (name.into(), value(at))).collect())
}
