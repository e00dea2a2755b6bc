//! `zosah sweep`

use std::{collections::HashSet, fs, io, path::Path};

use anyhow::{Result, bail};
use zosah::{Evaluation, Stop, Variable};

use super::{Exit, earlier, job::Job, points::Points, say};
use crate::{
    arguments::Sweep,
    problem::{Problem, objection},
    run_folder::{Ended, EvaluationTable, goal_of},
    text::{counted, shortened},
};

pub fn sweep(arguments: &Sweep, mut job: Job) -> Result<Exit> {
    let problem = job.problem;
    let points = read_points(&arguments.points, problem)?;
    let Ended { report, .. } =
        job.drive(true, |options| options.sweeper(problem.variables.clone(), points.clone()))?;

    let path = job.folder.sweep_table();
    let valued = report.swept.iter().flatten().find(|done| done.outcome.value().is_some());
    let sample = valued.map(|evaluation| evaluation.outputs.clone()).unwrap_or_default();
    let goal = goal_of(job.folder, problem.goal.clone())?;
    let mut table = EvaluationTable::create(&path, problem, &goal, &sample)?;
    for (x, evaluation) in points.iter().zip(&report.swept) {
        match evaluation {
            Some(evaluation) => table.add(evaluation)?,
            None => table.add_pending(x)?,
        }
    }
    table.flush()?;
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
