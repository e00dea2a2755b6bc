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
    let kept = problem.scoring.as_ref().and_then(|scoring| scoring.kept(problem.variables.len()));
    let mut history = EvaluationTable::create(&draft, (problem, kept), goal, &sample)?;
    let mut values = 0;
    for evaluation in evaluations(folder)? {
        let mut evaluation = evaluation?;
        values +=
            usize::from(evaluation.outcome.value().is_some() || !evaluation.outputs.is_empty());
        rescorer.iter().for_each(|rescorer| rescorer.rescore(&mut evaluation));
        history.add(&evaluation)?;
    }
    history.flush()?;

    let lost = count_values(&path).saturating_sub(values);
    let note = (lost > 0).then(|| keep(&path, lost, problem)).transpose()?;
    fs::rename(&draft, &path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok((history, note))
}

/// A missing file has none.
fn count_values(history: &Path) -> usize {
    let Ok(mut reader) = csv::Reader::from_path(history) else { return 0 };
    // A case with parameters of its own may have been added since.
    let header = reader.headers().cloned().unwrap_or_default();
    let columns = Vec::from_iter(header.iter().map(|name| name.trim_end_matches('_')));
    let status = columns.windows(2).position(|two| two == ["f", "status"]).map_or(0, |at| at + 1);
    reader.into_byte_records().flatten().filter(|row| row.get(status) == Some(b"ok")).count()
}

fn keep(history: &Path, lost: usize, problem: &Problem) -> Result<String> {
    let mut names = (1..).map(|number| history.with_file_name(format!("history-{number}.csv")));
    let kept = names.find(|name| !name.exists()).expect("the numbers do not end");
    fs::rename(history, &kept).with_context(|| format!("cannot write {}", kept.display()))?;
    if problem.has_cases() {
        let (lost, kept) = (counted(lost, "earlier point"), kept.display());
        return Ok(format!(
            "history.csv had {lost} that the journal lacks in some case, and is kept as {kept}"
        ));
    }
    Ok(format!(
        "the journal lacks {} that history.csv had. That file is kept as {}, which --evaluations \
         can read",
        counted(lost, "value"),
        kept.display()
    ))
}
