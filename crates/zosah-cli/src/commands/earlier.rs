//! What a run takes from earlier work: a start, or evaluations already made.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use zosah::{Goal, Outcome, Variable};

use super::{
    points::{Points, Row},
    recorded, say,
};
use crate::{
    problem::{Problem, nearest_allowed},
    run_folder::{RunFolder, own_column, score_columns},
    text::{listed, suggestion},
};

/// The most parameters that get a note of their own.
const NOTES: usize = 20;

/// The variables, starting at the best row of a CSV file or the best point of a run folder.
pub fn starting_at_best(source: &Path, problem: &Problem) -> Result<Vec<Variable>> {
    let path =
        if source.is_dir() { RunFolder::at(source.into())?.best_table() } else { source.into() };
    ensure!(path.exists() || !source.is_dir(), "{} holds no run with a value", source.display());
    let points = read(&path, problem)?;
    let row = best(points.rows.iter(), problem)
        .or(points.rows.first().filter(|_| points.rows.len() == 1))
        .with_context(|| {
            format!(
                "{} has several rows, and no value in a column `f` to choose by",
                path.display()
            )
        })?;

    let (mut variables, mut notes) = (problem.variables.clone(), Vec::new());
    for ((variable, cell), name) in variables.iter_mut().zip(&row.cells).zip(problem.names()) {
        match *cell {
            _ if variable.lower == variable.upper => {}
            None => {
                notes.push(format!("{} has no `{name}`, which keeps its start", path.display()))
            }
            Some(value) => {
                variable.start = nearest_allowed(variable, value).unwrap_or(variable.start);
                if variable.start != value {
                    let nearest =
                        if variable.discrete.is_some() { "allowed value" } else { "bound" };
                    notes.push(format!(
                        "`{name}` was {value:?}, and starts at its nearest {nearest}"
                    ));
                }
            }
        }
    }
    notes.iter().take(NOTES).for_each(|note| say(format_args!("note: {note}")));
    if notes.len() > NOTES {
        say(format_args!("note: so it is with {} more", notes.len() - NOTES));
    }
    Ok(variables)
}

/// Each row that has a value, or `nan` for a failure. A fixed parameter may be left out.
pub fn evaluations(path: &Path, problem: &Problem) -> Result<Vec<(Vec<f64>, Outcome)>> {
    let points = read(path, problem)?;
    let f = own_column("f", problem);
    let mut columns = problem.names().chain([&*f]).zip(&points.has_column).enumerate();
    if let Some((_, (name, _))) =
        columns.find(|&(index, (_, &is_there))| !is_there && !problem.is_fixed(index))
    {
        bail!("{} has no column `{name}`{}", path.display(), rename_advice(name, &points));
    }
    let outputs = match problem.goal.is_design() {
        true => recorded::outputs(path, &points, problem)?,
        false => vec![None; points.rows.len()],
    };
    let mut all = Vec::new();
    for (row, outputs) in points.rows.iter().zip(outputs) {
        let Some(value) = value(row, problem) else { continue };
        let outcome =
            outputs.filter(|_| value.is_finite()).map_or(Outcome::Value(value), Outcome::Outputs);
        all.push((row, coordinates(row, &points, problem, path)?, outcome));
    }
    ensure!(!all.is_empty(), "no row of {} has a value under `{f}`", path.display());
    let empty = points.rows.iter().filter(|row| value(row, problem).is_none()).map(|row| row.line);
    if let Some(lines) = listed("line", empty) {
        say(format_args!("note: left out of {}, for want of `{f}`: {lines}", path.display()));
    }
    let is_bare = |outcome: &Outcome| outcome.value().is_some();
    if problem.has_limits() && all.iter().any(|(.., outcome)| is_bare(outcome)) {
        // Of bare values the solver would take the least, whatever limits it breaks.
        let is_allowed = |x: &[f64]| {
            x.iter().zip(&problem.variables).all(|(&x, v)| nearest_allowed(v, x) == Some(x))
        };
        let allowed = all.iter().filter(|(_, x, _)| is_allowed(x));
        let line = best(allowed.map(|&(row, ..)| row), problem).map(|row| row.line);
        all.retain(|(row, ..)| Some(row.line) == line);
    }
    Ok(all.into_iter().map(|(_, x, outcome)| (x, outcome)).collect())
}

/// The row with the least violation, and of those the one with the best value.
fn best<'a>(rows: impl Iterator<Item = &'a Row>, problem: &Problem) -> Option<&'a Row> {
    let goal = Goal::new(problem.maximise);
    let violation = |row: &Row| row.cells.get(problem.variables.len() + 1).copied().flatten();
    let score = |row| {
        Some((
            value(row, problem).filter(|f| f.is_finite())?,
            violation(row).unwrap_or(f64::INFINITY),
        ))
    };
    let scored = rows.filter_map(|row| Some((row, score(row)?)));
    scored.min_by(|a, b| goal.rank_scores(a.1, b.1)).map(|(row, _)| row)
}

/// The point of a row. A parameter without a column has its start.
pub fn coordinates(row: &Row, points: &Points, problem: &Problem, path: &Path) -> Result<Vec<f64>> {
    let coordinate = |(index, name): (usize, _)| match row.cells[index] {
        None if !points.has_column[index] => Ok(problem.variables[index].start),
        Some(value) if f64::is_finite(value) => Ok(value),
        _ => bail!("{}: line {}: `{name}` has no finite value", path.display(), row.line),
    };
    problem.names().enumerate().map(coordinate).collect()
}

/// Which column might be the missing one.
pub fn rename_advice(name: &str, points: &Points) -> String {
    if points.other_columns.is_empty() {
        return String::new();
    }
    let others = points.other_columns.iter().map(String::as_str);
    format!(". Add it, or rename a column: {}", suggestion(name, others))
}

/// The parameters' columns, then the value's, and with limits the violation's.
pub fn read(path: &Path, problem: &Problem) -> Result<Points> {
    let own = score_columns(problem);
    let points = Points::read(
        path,
        &problem.names().chain(own.iter().map(String::as_str)).collect::<Vec<_>>(),
    )?;
    let has_parameter = points.has_column[..problem.variables.len()].contains(&true);
    ensure!(has_parameter, "{} has no column for any parameter of this problem", path.display());
    // A table that zosah wrote has columns of its own.
    let is_own = points.other_columns.contains(&own_column("status", problem))
        && points.other_columns.contains(&own_column("evaluation", problem));
    let others = points.other_columns.iter().filter(|_| !is_own).map(|name| format!("`{name}`"));
    let left_out = Vec::from_iter(points.left_out.iter().cloned().chain(listed("column", others)));
    if !left_out.is_empty() {
        say(format_args!("note: left out of {}: {}", path.display(), left_out.join("; ")));
    }
    Ok(points)
}

fn value(row: &Row, problem: &Problem) -> Option<f64> {
    row.cells[problem.variables.len()]
}
