//! The outputs in a table of evaluations, in columns named as those of `history.csv` are.

use std::{collections::HashSet, path::Path};

use anyhow::Result;
use zosah::{Output, Outputs};

use super::points::{Points, Row};
use crate::problem::Problem;

/// Each row's outputs, if it has them all. `points` is the same file, as its parameters were read.
pub fn outputs(path: &Path, points: &Points, problem: &Problem) -> Result<Vec<Option<Outputs>>> {
    let header: HashSet<_> = points.other_columns.iter().map(|name| name.to_lowercase()).collect();
    let is_there = |column: &String| header.contains(&column.to_lowercase());
    let columns_of = |name: &String| match is_there(name) {
        true => vec![name.clone()],
        false => (1..).map(|number| format!("{name}[{number}]")).take_while(is_there).collect(),
    };
    let names = problem.output_names();
    let columns: Vec<Vec<String>> = names.iter().map(columns_of).collect();
    if columns.iter().any(Vec::is_empty) {
        return Ok(vec![None; points.rows.len()]);
    }
    // With the parameters among them, the same line is the header.
    let wanted = problem.names().chain(columns.iter().flatten().map(String::as_str));
    let table = Points::read(path, &wanted.collect::<Vec<_>>())?;
    let of_row = |row: &Row| {
        let mut cells = row.cells[problem.variables.len()..].iter().copied();
        let output = |(name, columns): (&String, &Vec<String>)| {
            let numbers: Vec<f64> = cells.by_ref().take(columns.len()).collect::<Option<_>>()?;
            let output =
                if columns[0] == *name { Output::Number(numbers[0]) } else { numbers.into() };
            Some((name.clone(), output))
        };
        names.iter().zip(&columns).map(output).collect()
    };
    Ok(table.rows.iter().map(of_row).collect())
}
