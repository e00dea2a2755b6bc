//! `[outputs]`: what to read from each evaluation, and what it should be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use zosah::{MAX_RESIDUALS, Reduce, journal::Numbers};

use super::{
    document::{Entry, Table},
    files::reply_name,
    formulas::{self, Binder},
    limits,
    lists::finite_numbers,
    sigma::{Sigma, is_estimate},
    source::{self, SETTINGS},
};
use crate::{
    scoring::{Origin, Scoring, Target, reduction},
    text::{
        counted,
        labelled::Label,
        table::{Keys, Wanted},
    },
};

/// The keys of an output that do not say where it is read.
const JUDGING: [&str; 6] = ["formula", "reduce", "target", "sigma", "lower", "upper"];

/// One named output, and where it stands.
#[derive(Debug)]
pub struct Reading {
    pub name: String,
    /// `None` for standard output.
    pub file: Option<PathBuf>,
    pub form: Form,
    /// What makes one number of it, before it is recorded.
    pub reduce: Option<Reduce>,
}

#[derive(Debug)]
pub enum Form {
    /// The number after this label.
    Labelled(Label),
    /// All the numbers of the file.
    Numbers(Keys),
    /// The one wanted column of a table.
    Column(Keys),
    /// A whole table, and its columns of text that are recorded because measurements have them too.
    Table(Keys, Vec<Wanted>),
}

/// The keys of an output that say where it stands in its file.
pub(super) fn form(name: &str, table: Option<&Table>) -> Result<Form> {
    let keys = Keys { is_simulated: true, ..source::keys(table, format!("{name} = {{ …, "))? };
    let mut others = ["column"].into_iter().chain(SETTINGS).filter_map(|key| table?.get(key));
    Ok(match (label(table)?, others.next()) {
        (Some(_), Some(other)) => {
            Err(other.mistake(format_args!("give `label` or `{}`, not both", other.key)))?
        }
        (Some(label), None) => Form::Labelled(label),
        (None, _) if keys.wanted.is_empty() => {
            Form::Numbers(Keys { most: Some(MAX_RESIDUALS), ..keys })
        }
        (None, _) => Form::Column(keys),
    })
}

pub(super) fn reduce(entry: Entry) -> Result<Reduce> {
    reduction(entry.text()?).ok_or_else(|| {
        let ways = Reduce::ALL.map(|way| way.name()).join("`, `");
        entry.mistake(format_args!("`reduce` must be one of `{ways}`"))
    })
}

/// Adds an output to the `binder`, and its target and its limits to the `scoring`. Gives where it is
/// read, unless it has a formula.
pub(super) fn read<'a>(
    entry: Entry<'a>,
    folder: &Path,
    scoring: &mut Scoring,
    binder: &mut Binder<'a>,
) -> Result<Option<Reading>> {
    let name = entry.key;
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(entry.mistake(format_args!("{name:?} cannot be the name of an output")));
    }
    if !entry.is_table() {
        return Err(entry.mistake(format_args!(r#"write `{name} = {{ label = "{name} =" }}`"#)));
    }
    let table =
        entry.table(&[&["label", "whole", "file", "column"][..], &JUDGING, &SETTINGS].concat())?;
    let reduce = table.get("reduce").map(reduce).transpose()?;
    let reading = match (table.get("formula"), table.other_than(&JUDGING)) {
        (Some(_), Some(other)) => {
            Err(other.mistake(format_args!("give `formula` or `{}`, not both", other.key)))?
        }
        (Some(formula), None) => {
            let worked = formulas::worked(formula, reduce.map(|way| way.name().to_owned()), false)?;
            scoring.derived.push(binder.add(name, worked, Some(entry)));
            None
        }
        (None, _) => {
            binder.add(name, Origin::Read, None);
            let file = table.get("file").map(|entry| reply_name(entry, &binder.scope.cases));
            let (file, form) = (file.transpose()?, form(name, Some(&table))?);
            Some(Reading { name: name.to_owned(), file, form, reduce })
        }
    };
    let is_labelled = table.get("label").is_some();
    if let Some(entry) = table.get("reduce").filter(|_| is_labelled) {
        return Err(entry.mistake("a `label` gives one number, so there is nothing to `reduce`. To reduce over the cases, put `reduce` under [objective]"));
    }
    match (table.get("target"), table.get("sigma")) {
        (None, Some(sigma)) => Err(sigma.mistake("`sigma` is the error of a `target`: add one"))?,
        (None, None) => {}
        (Some(entry), _) => {
            let cases = &binder.scope.cases;
            let shared =
                (!entry.has_placeholder()).then(|| target(name, &table, folder)).transpose()?;
            for case in 0..cases.count() {
                let own = shared
                    .clone()
                    .map_or_else(|| target(name, &table.in_case(cases, case), folder), Ok)?;
                scoring.targets.push(Target { case, ..own });
            }
        }
    }
    scoring.absolute_errors |= table.get("sigma").is_some();
    let ends = ["lower", "upper"].map(|key| table.get(key));
    if ends.iter().any(Option::is_some) {
        let limit = limits::read(name, ends, [f64::NEG_INFINITY, f64::INFINITY], folder)?;
        if (is_labelled || reduce.is_some()) && limit.length() > 1 {
            let key = if is_labelled { "a `label`" } else { "`reduce`" };
            return Err(entry
                .mistake(format_args!("{key} gives one number, so its limits cannot be lists")));
        }
        scoring.limits.push(limit);
    }
    Ok(reading)
}

pub(super) fn label(table: Option<&Table>) -> Result<Option<Label>> {
    let Some(table) = table else { return Ok(None) };
    match (table.get("label"), table.get("whole")) {
        (None, None) => Ok(None),
        (None, Some(whole)) => Err(whole.mistake("`whole` needs a `label`")),
        (Some(entry), _) if entry.text()?.trim().is_empty() => {
            Err(entry.mistake("`label` is empty: remove it if the output is one number"))
        }
        (Some(entry), _) => {
            Ok(Some(Label { text: entry.text()?.into(), is_whole: table.flag("whole")? }))
        }
    }
}

/// The keys `target` and `sigma` of a table. The target is 0 if it is left out.
pub(super) fn target(name: &str, table: &Table, folder: &Path) -> Result<Target> {
    let values = table.get("target").map(|entry| finite_numbers(entry, folder)).transpose()?;
    let values = values.unwrap_or_else(|| Numbers::from_iter([0.0]));
    let (output, given) = (name.to_owned(), table.get("sigma"));
    let Some(entry) = given.filter(|&entry| !is_estimate(entry)) else {
        let level = given.map(|_| output.clone());
        return Ok(Target {
            output,
            values,
            sigma: Numbers::from_iter([1.0]),
            level,
            case: 0,
            group: None,
        });
    };
    let given: Vec<_> = entry.items().into_iter().map(Sigma::read).collect::<Result<_>>()?;
    let length = values.len().max(given.len());
    if [values.len(), given.len()].iter().any(|&count| count != 1 && count != length) {
        let (given, values) = (counted(given.len(), "error"), counted(values.len(), "target"));
        return Err(entry.mistake(format_args!("`sigma` has {given} for {values}")));
    }
    let sigma: Numbers =
        (0..length).map(|at| given[at % given.len()].of(values[at % values.len()])).collect();
    if sigma.contains(&0.0) {
        return Err(entry.mistake("a percentage of a `target` of 0 is no error: give a number"));
    }
    Ok(Target { output, values, sigma, level: None, case: 0, group: None })
}
