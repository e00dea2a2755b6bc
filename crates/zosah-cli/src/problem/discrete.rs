//! The keys `integer`, `values` and `column` of a parameter.

use std::path::Path;

use anyhow::Result;
use zosah::{Discrete, MAX_CATALOGUE, Variable};

use super::{
    document::{Entry, Table},
    lists,
    source::{self, Source},
};
use crate::text::{
    self, number,
    spelling::Spelling,
    table::{Keys, NOTHING},
};

/// The values that a parameter may take, in rising order, and how they are written.
pub(super) fn read(
    table: &Table,
    start: Entry,
    folder: &Path,
) -> Result<(Option<Discrete>, Spelling)> {
    let is_integer = table.flag("integer")?;
    let values = table.get("values");
    if let Some(column) = table.get("column").filter(|_| !values.is_some_and(Entry::names_file)) {
        return Err(column.mistake("`column` needs the name of a file under `values`"));
    }
    let Some(entry) = values else {
        return Ok(match is_integer {
            Some(true) => (Some(Discrete::Integer), Spelling::Integer),
            _ => (None, Spelling::Real),
        });
    };
    let values = catalogue(entry, table.get("column"), start.number()?, folder)?;
    let spelling =
        match (is_integer, values.iter().find(|&&value| !Discrete::Integer.allows(value))) {
            (Some(true), Some(value)) => Err(entry.mistake(format_args!(
                "{value:?} among the `values` is no integer: remove it, or remove `integer`"
            )))?,
            (Some(true), None) => Spelling::Integer,
            (None, None) if start.is_integer() => Spelling::Whole,
            _ => Spelling::Real,
        };
    Ok((Some(Discrete::Catalogue(values)), spelling))
}

fn catalogue(entry: Entry, column: Option<Entry>, start: f64, folder: &Path) -> Result<Vec<f64>> {
    let mut values = match entry.names_file() {
        true => in_file(entry, column, start, folder)?,
        false => entry.items().into_iter().map(Entry::number).collect::<Result<_>>()?,
    };
    if values.is_empty() {
        return Err(entry.mistake("`values` is empty: list the values that are allowed"));
    }
    if !values.iter().all(|value| value.is_finite()) {
        return Err(entry.mistake("`values` must hold finite numbers"));
    }
    values.sort_by(f64::total_cmp);
    values.dedup();
    Ok(values)
}

fn in_file(entry: Entry, column: Option<Entry>, start: f64, folder: &Path) -> Result<Vec<f64>> {
    let mut source = Source::read(entry, &["column"], folder)?;
    source.keys.wanted.extend(column.map(source::wanted).transpose()?);
    source.keys.counts_totals.get_or_insert(false);
    let read = |keys: &Keys| lists::choose(&source.text, keys, MAX_CATALOGUE, true);
    // Only decimal commas give lines like `1,62` a start that is not whole.
    let with_commas = |why| {
        let keys = Keys { separator: Some(NOTHING), decimal: Some(','), ..source.keys.clone() };
        let has_start =
            |(table, at): &(text::table::Table, usize)| table.columns[*at].values.contains(&start);
        (start.fract() != 0.0).then(|| read(&keys).ok()).flatten().filter(has_start).ok_or(why)
    };
    let (table, column) = read(&source.keys)
        .or_else(with_commas)
        .map_err(|why| entry.mistake(source.mistake(why)))?;
    entry.account(lists::account(&source, &table, column));
    Ok(table.columns[column].values.iter().copied().filter(|value| !value.is_nan()).collect())
}

/// The values of a catalogue that lie within the bounds, in rising order.
pub fn catalogue_of(variable: &Variable) -> Option<&[f64]> {
    let Some(Discrete::Catalogue(values)) = &variable.discrete else { return None };
    let values = &values[values.partition_point(|&value| value < variable.lower)..];
    Some(&values[..values.partition_point(|&value| value <= variable.upper)])
}

/// The value nearest to `value` that the bounds, and the catalogue or the integers, allow.
pub fn nearest_allowed(variable: &Variable, value: f64) -> Option<f64> {
    let &Variable { lower, upper, .. } = variable;
    match &variable.discrete {
        Some(discrete) => discrete.nearest(value, lower, upper),
        None => Some(value.clamp(lower, upper)),
    }
}

/// Why a value within the bounds is not allowed, if it is not.
pub fn objection(variable: &Variable, value: f64) -> Option<String> {
    let discrete = variable.discrete.as_ref().filter(|discrete| !discrete.allows(value))?;
    let kind = if *discrete == Discrete::Integer { "an integer" } else { "among its `values`" };
    let nearest = nearest_allowed(variable, value).map(|nearest| number::rounded(nearest, 17));
    Some(format!(
        "is not {kind}{}",
        nearest.map(|nearest| format!(": the nearest is {nearest}")).unwrap_or_default()
    ))
}
