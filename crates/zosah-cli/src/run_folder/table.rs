//! Evaluations as CSV.

use std::{fs::File, path::Path};

use anyhow::{Context, Result};
use csv::Writer;
use zosah::{
    Evaluation, Goal, Outcome,
    journal::{Output, Outputs},
};

use crate::{
    problem::Problem,
    scoring::Origin,
    text::{number, spelling::Spelling},
};

const OWN_COLUMNS: [&str; 7] =
    ["f", "status", "evaluation", "round", "worker", "seconds", "detail"];

/// How many of zosah's columns stand before the outputs.
const BEFORE_OUTPUTS: usize = 2;

/// The longest vector whose elements get columns.
const LONGEST: usize = 32;

/// The name of one of zosah's columns. It gives way to a parameter or an output of that name.
pub fn own_column(name: &str, problem: &Problem) -> String {
    let limited = problem.goal.limits().iter().map(|limit| &*limit.output);
    let others = problem.names().chain(
        problem
            .scope
            .slots
            .iter()
            .filter(|slot| !matches!(slot.origin, Origin::Column(_)))
            .map(|slot| &*slot.name),
    );
    let others = others.chain(limited);
    let rivals = others.filter(|other| other.trim_end_matches('_').eq_ignore_ascii_case(name));
    let length = rivals.map(|other| other.len() + 1).max().unwrap_or(0);
    format!("{name:_<length$}")
}

/// The columns by which points are ranked: the value and, with limits, the violation.
pub fn score_columns(problem: &Problem) -> Vec<String> {
    let names = ["f"].into_iter().chain(problem.has_limits().then_some("violation"));
    names.map(|name| own_column(name, problem)).collect()
}

/// Text for a cell. Without the apostrophe, a spreadsheet would run `=…` as a formula.
pub(super) fn text_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

/// The elements of an output that get columns.
fn elements(output: &Output) -> &[f64] {
    output.numbers().filter(|numbers| numbers.len() <= LONGEST).unwrap_or_default()
}

/// The whole of `best.csv`.
pub fn best(problem: &Problem, x: &[f64], f: f64, violation: f64) -> Result<Vec<u8>> {
    let mut writer = Writer::from_writer(Vec::new());
    writer.write_record(problem.names().map(text_cell).chain(score_columns(problem)))?;
    let score = [f].into_iter().chain(problem.has_limits().then_some(violation));
    writer.write_record(problem.spell(x).into_iter().chain(score.map(number::exact)))?;
    Ok(writer.into_inner()?)
}

/// The first `count` numbers of such a table's row.
pub(super) fn point_of(best: &[u8], count: usize) -> Vec<f64> {
    let table = String::from_utf8_lossy(best);
    let cells = table.lines().nth(1).unwrap_or_default().split(',');
    cells.take(count).filter_map(|cell| cell.parse().ok()).collect()
}

/// `history.csv`, or the points of one sweep or sample.
pub struct EvaluationTable {
    writer: Writer<File>,
    /// The place of each variable that has a column.
    spellings: Vec<(usize, Spelling)>,
    /// The goal, if it has limits.
    limited: Option<Goal>,
    /// Each output, and how many columns it has.
    widths: Vec<(String, usize)>,
}

impl EvaluationTable {
    /// The outputs get columns like those of the `sample`. Of the variables, all do or those `kept`.
    pub fn create(
        path: &Path,
        (problem, kept): (&Problem, Option<Vec<usize>>),
        goal: &Goal,
        sample: &Outputs,
    ) -> Result<Self> {
        let names = Vec::from_iter(problem.names());
        let kept = kept.unwrap_or_else(|| (0..names.len()).collect());
        let mut writer =
            Writer::from_path(path).with_context(|| format!("cannot write {}", path.display()))?;
        let titles = sample.iter().flat_map(|(name, output)| {
            (1..=elements(output).len()).map(move |number| match output {
                Output::Number(_) => text_cell(name),
                _ => text_cell(&format!("{name}[{number}]")),
            })
        });
        let own = OWN_COLUMNS.map(|name| own_column(name, problem));
        let mut header: Vec<_> = kept.iter().map(|&at| text_cell(names[at])).chain(own).collect();
        let at = kept.len() + BEFORE_OUTPUTS;
        header.splice(at..at, score_columns(problem).into_iter().skip(1).chain(titles));
        writer.write_record(header)?;
        Ok(Self {
            writer,
            spellings: kept.into_iter().map(|at| (at, problem.spellings[at])).collect(),
            limited: problem.has_limits().then(|| goal.clone()),
            widths: sample
                .iter()
                .map(|(name, output)| (name.clone(), elements(output).len()))
                .collect(),
        })
    }

    /// Whether it has no columns for outputs yet, and this evaluation is a sample of them.
    pub fn lacks(&self, evaluation: &Evaluation) -> bool {
        self.widths.is_empty()
            && !evaluation.outputs.is_empty()
            && evaluation.outcome.value().is_some()
    }

    pub fn add(&mut self, evaluation: &Evaluation) -> Result<()> {
        let Evaluation { id, point, outcome, outputs, round, worker, duration, .. } = evaluation;
        let (status, detail) = match outcome {
            Outcome::Failed(failure) => (failure.cause.name(), failure.detail.replace('\n', " ")),
            Outcome::Value(_) | Outcome::Outputs(_) => ("ok", String::new()),
        };
        let own = [
            outcome.value().map(number::exact).unwrap_or_default(),
            status.to_owned(),
            id.to_string(),
            round.to_string(),
            worker.map(|worker| worker.to_string()).unwrap_or_default(),
            format!("{:.6}", duration.as_secs_f64()),
            text_cell(&detail),
        ];
        self.row(&point.to_vec(), own, outputs)
    }

    /// A point of a sweep that was stopped before it.
    pub fn add_pending(&mut self, x: &[f64]) -> Result<()> {
        self.row(
            x,
            OWN_COLUMNS.map(|name| if name == "status" { "pending" } else { "" }.to_owned()),
            &Outputs::new(),
        )
    }

    fn row(&mut self, x: &[f64], own: [String; 7], outputs: &Outputs) -> Result<()> {
        let cells = self.widths.iter().enumerate().flat_map(|(at, &(ref name, width))| {
            // It is nearly always in the same place.
            let mut likely = outputs.get(at).into_iter().chain(outputs);
            let values = likely.find(|(other, _)| other == name).map(|(_, o)| elements(o));
            let values = values.filter(|values| values.len() == width).unwrap_or_default();
            (0..width).map(move |at| values.get(at).copied().map(number::exact).unwrap_or_default())
        });
        let (before, after) = own.split_at(BEFORE_OUTPUTS);
        let violation = self.limited.as_ref().map(|goal| match own[0].is_empty() {
            true => String::new(),
            false => number::exact(goal.violation(outputs)),
        });
        let point = self.spellings.iter().map(|&(at, spelling)| spelling.exact(x[at]));
        let front = point.chain(before.iter().cloned()).chain(violation);
        Ok(self.writer.write_record(front.chain(cells).chain(after.iter().cloned()))?)
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush()?)
    }
}
