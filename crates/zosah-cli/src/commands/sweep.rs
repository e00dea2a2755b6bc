//! `zosah sweep`

use std::{collections::HashSet, fs, io, path::Path};

use anyhow::{Result, bail};
use zosah::{Evaluation, Goal, Stop, Variable};

use super::{Exit, earlier, job::Job, points::Points, say};
use crate::{
    arguments::Sweep,
    problem::{Problem, objection},
    run_folder::{Call, Ended, EvaluationTable, goal_of},
    text::{counted, shortened},
};

pub fn sweep(arguments: &Sweep, mut job: Job) -> Result<Exit> {
    let problem = job.problem;
    let points = read_points(&arguments.points, problem)?;
    let Ended { report, .. } = job.drive(Call::Sweep, true, |options| {
        options.sweeper(problem.variables.clone(), points.clone())
    })?;

    let rows = report.swept.iter().zip(&points).map(|(done, x)| done.as_ref().ok_or(&x[..]));
    let goal = write_table(&job, Call::Sweep, rows)?;
    let path = job.folder.path().join(Call::Sweep.table());
    io::copy(&mut fs::File::open(&path)?, &mut io::stdout())?;

    let done = report.swept.iter().flatten();
    let failed = done.clone().filter(|evaluation| evaluation.outcome.value().is_none()).count();
    let exit = if failed == points.len() { Exit::Failed } else { Exit::of(report.stop) };
    if report.stop != Stop::Swept {
        say(format_args!("{}: {}", report.stop, report.message));
    }
    let distinct = done.clone().map(|evaluation| evaluation.id).collect::<HashSet<_>>().len();
    let is_feasible =
        |done: &&Evaluation| done.outcome.value().is_some() && goal.violation(&done.outputs) == 0.0;
    let failed = match problem.has_limits() {
        true => format!("{failed} failed, {} feasible", done.clone().filter(is_feasible).count()),
        false => format!("{failed} failed"),
    };
    let (done, all, path) = (done.count(), counted(points.len(), "point"), path.display());
    if distinct < done {
        say(format_args!(
            "{done} of {all} have an outcome ({distinct} distinct, {failed}), in {path}\n\
             note: equal rows share one evaluation, so they show nothing of the simulator's noise"
        ));
    } else if exit != Exit::Done || !arguments.job.quiet {
        say(format_args!("{done} of {all} evaluated ({failed}), in {path}"));
    }
    Ok(exit)
}

/// Writes the table of a `call`, with each row's evaluation or else its point. It gives the goal that
/// judged them.
pub fn write_table<'a>(
    job: &Job,
    call: Call,
    rows: impl Iterator<Item = Result<&'a Evaluation, &'a [f64]>> + Clone,
) -> Result<Goal> {
    let valued = rows.clone().flatten().find(|done| done.outcome.value().is_some());
    let sample = valued.map(|evaluation| evaluation.outputs.clone()).unwrap_or_default();
    let goal = goal_of(job.folder, job.problem.goal.clone())?;
    let path = job.folder.path().join(call.table());
    let mut table = EvaluationTable::create(&path, (job.problem, None), &goal, &sample)?;
    for row in rows {
        match row {
            Ok(evaluation) => table.add(evaluation)?,
            Err(x) => table.add_pending(x)?,
        }
    }
    table.flush()?;
    Ok(goal)
}

fn read_points(path: &Path, problem: &Problem) -> Result<Vec<Vec<f64>>> {
    let points = earlier::read(path, problem)?;
    check_missing_columns(&points, problem, path)?;
    let point = |row| {
        let x = earlier::coordinates(row, &points, problem, path)?;
        for ((value, variable @ Variable { lower, upper, .. }), name) in
            x.iter().zip(&problem.variables).zip(problem.names())
        {
            let (path, line) = (path.display(), row.line);
            if !(lower..=upper).contains(&value) {
                bail!(
                    "{path}: line {line}: `{name}` is {value:?}, outside its bounds {lower:?} and {upper:?}"
                );
            }
            if let Some(why) = objection(variable, *value) {
                bail!("{path}: line {line}: `{name}` is {value:?}, which {why}");
            }
        }
        Ok(x)
    };
    points.rows.iter().map(point).collect()
}

fn check_missing_columns(points: &Points, problem: &Problem, path: &Path) -> Result<()> {
    let is_missing = |index: usize| !points.has_column[index] && !problem.is_fixed(index);
    let missing: Vec<_> = problem
        .names()
        .enumerate()
        .filter(|&(index, _)| is_missing(index))
        .map(|(_, name)| name)
        .collect();
    let (Some(first), path) = (missing.first(), path.display()) else { return Ok(()) };
    // Beside a column that nothing reads, a missing one is more likely misspelt than left out.
    if !points.other_columns.is_empty() {
        bail!("{path} has no column `{first}`{}", earlier::rename_advice(first, points));
    }
    say(format_args!(
        "note: {path} has no column for {}: the start is used",
        shortened(&missing.join(", "))
    ));
    Ok(())
}
