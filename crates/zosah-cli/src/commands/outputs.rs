//! The outputs at a point, as `check` and the summary list them.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use zosah::{Output, Outputs};

use super::summary::LISTED;
use crate::{problem::Problem, scoring::Estimate, text::number};

/// The parameters that have a formula.
pub fn print_tied(out: &mut impl Write, problem: &Problem, x: &[f64]) -> io::Result<()> {
    let all = problem.tied(x);
    if !all.is_empty() {
        writeln!(out, "By their formulas:")?;
    }
    for (name, value) in all.iter().take(LISTED) {
        writeln!(out, "  {name} = {}", number::rounded(*value, 10))?;
    }
    print_more(out, all.len(), LISTED)
}

/// The end of a list that would have had so many items, and shows the first of them.
pub fn print_more(out: &mut impl Write, count: usize, shown: usize) -> io::Result<()> {
    match count.saturating_sub(shown) {
        0 => Ok(()),
        more => writeln!(out, "  and {more} more"),
    }
}

/// A row for each case, and a column for each output that is one number.
fn print_grid(
    out: &mut impl Write,
    problem: &Problem,
    outputs: &Outputs,
    shown: impl Fn(&String, f64) -> String,
) -> io::Result<()> {
    let (cases, unlabel) = (&problem.scope.cases, problem.scope.cases.unlabeller());
    let mut rows =
        Vec::from_iter(["case"].into_iter().chain(cases.names()).map(|name| vec![name.to_owned()]));
    for (label, output) in outputs {
        if let (Some((name, case)), &Output::Number(value)) = (unlabel(label), output) {
            rows[0].extend((case == 0).then(|| name.to_owned()));
            rows[case + 1].push(shown(label, value));
        }
    }
    rows.truncate(if rows[0].len() > 1 { LISTED + 1 } else { 0 });
    print_columns(out, &rows)?;
    print_more(out, if rows.is_empty() { 0 } else { cases.count() }, LISTED)
}

pub fn print_columns(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let width = |at: usize| rows.iter().filter_map(|row| Some(row.get(at)?.chars().count())).max();
    for row in rows {
        let cells =
            row.iter().enumerate().map(|(at, cell)| format!("  {cell:0$}", width(at).unwrap_or(0)));
        writeln!(out, "{}", String::from_iter(cells).trim_end())?;
    }
    Ok(())
}

/// The outputs that are numbers or vectors, if there are any. Predictions have their errors.
pub fn print_outputs(
    out: &mut impl Write,
    problem: &Problem,
    outputs: &Outputs,
    predictions: &[Estimate],
) -> io::Result<()> {
    const SHOWN: usize = 6;
    let estimates: HashMap<_, _> = predictions.iter().map(|own| (&own.name, own)).collect();
    let shown = |name: &String, value: f64, digits: usize| {
        let with_error = estimates.get(name).and_then(|estimate| estimate.with_error());
        with_error.unwrap_or_else(|| number::rounded(value, digits))
    };
    let line = |(name, output): &(String, Output)| match output {
        Output::Number(_) if problem.has_cases() => None,
        Output::Number(value) => Some(format!("{name} = {}", shown(name, *value, 10))),
        Output::Vector(values) => {
            let first = (1..=SHOWN).zip(values.iter());
            let first = first.map(|(number, &value)| shown(&format!("{name}[{number}]"), value, 6));
            let more = if values.len() > SHOWN {
                format!(", … ({} numbers)", values.len())
            } else {
                String::new()
            };
            Some(format!("{name} = {}{more}", Vec::from_iter(first).join(", ")))
        }
        Output::Table { .. } => None,
    };
    let lines: Vec<_> = outputs.iter().filter_map(line).collect();
    if outputs.iter().any(|(_, output)| output.numbers().is_some()) {
        writeln!(out, "Outputs:")?;
    }
    if problem.has_cases() {
        print_grid(out, problem, outputs, |label, value| shown(label, value, 6))?;
    }
    lines.iter().take(LISTED).try_for_each(|line| writeln!(out, "  {line}"))?;
    print_more(out, lines.len(), LISTED)
}
