//! `history.csv`, which each call writes anew from the journal.

use std::{fs, path::Path};

use anyhow::{Context, Result};

use super::{
    folder::RunFolder,
    rescoring::{Rescorer, evaluations},
    table::EvaluationTable,
};
use crate::{problem::Problem, text::counted};

/// The history, open for more rows. An old one with values that the journal has lost is kept under
/// another name, and the note says so.
pub fn rewrite(folder: &RunFolder, problem: &Problem) -> Result<(EvaluationTable, Option<String>)> {
    let (draft, path) = (folder.path().join(".history"), folder.path().join("history.csv"));
    let rescorer =
        problem.scoring.as_ref().map(|scoring| Rescorer::new(folder, scoring)).transpose()?;
    let sample = rescorer.as_ref().map(|rescorer| rescorer.sample.clone()).unwrap_or_default();
    let goal = rescorer.as_ref().map_or(&problem.goal, |rescorer| &rescorer.goal);
    let (mut history, mut values) = (EvaluationTable::create(&draft, problem, goal, &sample)?, 0);
    for evaluation in evaluations(folder)? {
        let mut evaluation = evaluation?;
        values +=
            usize::from(evaluation.outcome.value().is_some() || !evaluation.outputs.is_empty());
        rescorer.iter().for_each(|rescorer| rescorer.rescore(&mut evaluation));
        history.add(&evaluation)?;
    }
    history.flush()?;

    // Points that lack a new case are in the journal still.
    let lost =
        if problem.has_cases() { 0 } else { count_values(&path, problem).saturating_sub(values) };
    let note = (lost > 0).then(|| keep(&path, lost)).transpose()?;
    fs::rename(&draft, &path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok((history, note))
}

/// A missing file has none.
fn count_values(history: &Path, problem: &Problem) -> usize {
    let Ok(reader) = csv::Reader::from_path(history) else { return 0 };
    let status = problem.variables.len() + 1;
    reader.into_byte_records().flatten().filter(|row| row.get(status) == Some(b"ok")).count()
}

fn keep(history: &Path, lost: usize) -> Result<String> {
    let mut names = (1..).map(|number| history.with_file_name(format!("history-{number}.csv")));
    let kept = names.find(|name| !name.exists()).expect("the numbers do not end");
    fs::rename(history, &kept).with_context(|| format!("cannot write {}", kept.display()))?;
    Ok(format!(
        "the journal lacks {} that history.csv had. That file is kept as {}, which --evaluations \
         can read",
        counted(lost, "value"),
        kept.display()
    ))
}
