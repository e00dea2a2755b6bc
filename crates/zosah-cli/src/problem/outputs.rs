//! `[outputs]`: what to read from each evaluation, and what it should be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use zosah::{MAX_RESIDUALS, journal::Numbers};

use super::{
    document::{Entry, Table},
    files::name_inside,
    limits,
    lists::finite_numbers,
    sigma::{Sigma, is_estimate},
    source::{self, SETTINGS},
};
use crate::{
    scoring::{Scoring, Target},
    text::{
        counted,
        labelled::Label,
        table::{Keys, Wanted},
    },
};

/// One named output, and where it stands.
#[derive(Debug)]
pub struct Reading {
    pub name: String,
    /// `None` for standard output.
    pub file: Option<PathBuf>,
    pub form: Form,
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

/// Reads an output, and adds its target and its limits to the `scoring`.
pub(super) fn read(entry: Entry, folder: &Path, scoring: &mut Scoring) -> Result<Reading> {
    let name = entry.key;
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(entry.mistake(format_args!("{name:?} cannot be the name of an output")));
    }
    if !entry.is_table() {
        return Err(entry.mistake(format_args!(r#"write `{name} = {{ label = "{name} =" }}`"#)));
    }
    let own = ["label", "whole", "file", "column", "target", "sigma", "lower", "upper"];
    let table = entry.table(&[&own[..], &SETTINGS].concat())?;
    let form = form(name, Some(&table))?;
    let file = table.get("file").map(|entry| name_inside(entry.text()?, entry)).transpose()?;
    match (table.get("target"), table.get("sigma")) {
        (None, Some(sigma)) => Err(sigma.mistake("`sigma` is the error of a `target`: add one"))?,
        (None, None) => {}
        (Some(_), _) => scoring.targets.push(target(name, &table, folder)?),
    }
    scoring.absolute_errors |= table.get("sigma").is_some();
    let ends = ["lower", "upper"].map(|key| table.get(key));
    if ends.iter().any(Option::is_some) {
        let limit = limits::read(name, ends, [f64::NEG_INFINITY, f64::INFINITY], folder)?;
        if matches!(form, Form::Labelled(_)) && limit.length() > 1 {
            return Err(entry.mistake("a `label` gives one number, so its limits cannot be lists"));
        }
        scoring.limits.push(limit);
    }
    Ok(Reading { name: name.to_owned(), file, form })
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
        return Ok(Target { output, values, sigma: Numbers::from_iter([1.0]), level });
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
    Ok(Target { output, values, sigma, level: None })
}
